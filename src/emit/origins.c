#include "emit/origins.h"

#include "analysis/function_cost.h"

Origins origins_create(Arena *arena) { return (Origins){{.arena = arena}, {.arena = arena}}; }

static const Name *place_of(Origins *origins, SourceOffset offset) {
    return name_intern(&origins->places, (Text){(const char *)&offset, sizeof offset});
}

void origins_add(Origins *origins, const Op *root, void *origin) {
    for (const Op *op = root; op; op = walk_next(root, op))
        map_put(&origins->at_place, place_of(origins, op->offset), origin);
}

Origins origins_of_nests(Context *cx, Arena *arena, ModuleFacts *facts, OpVec functions) {
    Origins origins = origins_create(arena);
    for (size_t i = 0; i < functions.count; i++) {
        Analysis *analysis = analysis_create(cx, arena, facts, functions.items[i]);
        NestCosts nests = nests_of_function(analysis, functions.items[i]);
        for (size_t k = 0; k < nests.count; k++)
            origins_add(&origins, nests.items[k].op, nests.items[k].op);
    }
    return origins;
}

void *origins_at(Origins *origins, SourceOffset offset) {
    return map_get(&origins->at_place, place_of(origins, offset));
}

/* Integer ops and constants are merged and moved between nests, and a loop outlives the work that
 * it came with, so they tell no origin. */
static bool shows_origin(const Op *op) {
    if (op_is(op, OP_ARITH_CONSTANT) || op_has(op, TERMINATOR | ALLOCATES | FREES) ||
        op_is_loop(op))
        return false;
    return !op_has(op, PURE) ||
           (op->result_count && op_result(op, 0)->type->kind != TYPE_INDEX && !op_has(op, VIEW));
}

OriginVec origins_in(Origins *origins, const Op *root) {
    Arena *arena = origins->at_place.arena;
    Map seen = {.arena = arena};
    OriginVec found = {0};
    void *own = origins_at(origins, root->offset);
    for (const Op *op = root; op; op = walk_next(root, op)) {
        void *origin = shows_origin(op) ? origins_at(origins, op->offset) : NULL;
        if (origin && !map_get(&seen, origin)) {
            map_put(&seen, origin, origin);
            VEC_PUSH(arena, &found, origin);
        }
    }
    /* A loop of integer ops alone has only its own place to go by. */
    if (own && found.count == 0)
        VEC_PUSH(arena, &found, own);
    return found;
}
