#include "analysis/function_cost.h"

#include "analysis/traffic.h"

static bool is_nest(const Op *op) { return op_iterates(op) || op_is(op, OP_LMHLO_FUSION); }

static NestCost cost_of_nest(Analysis *analysis, Op *op) {
    NestCost nest = {.op = op};
    Map uses = {.arena = analysis->arena};
    VEC(BufferUse *) in_order = {0};
    AccessVec accesses = footprint_of(analysis, op).accesses;
    for (size_t i = 0; i < accesses.count; i++) {
        const Access *access = &accesses.items[i];
        Value *root = aliases_representative(analysis->aliases, memref_root(access->memref));
        if (value_is_inside(root, op) && !op_is(value_op(root), OP_MEMREF_GET_GLOBAL))
            continue;
        BufferUse *use = map_get(&uses, root);
        if (!use) {
            map_put(&uses, root, use = ARENA_NEW(analysis->arena, BufferUse));
            use->root = root;
            VEC_PUSH(analysis->arena, &in_order, use);
        }
        use->reads |= (access->effects & EFFECT_READ) != 0;
        use->writes |= (access->effects & EFFECT_WRITE) != 0;
    }
    for (size_t i = 0; i < in_order.count; i++)
        VEC_PUSH(analysis->arena, &nest.uses, *in_order.items[i]);
    return nest;
}

FunctionCost cost_of_function(Analysis *analysis, const Op *function) {
    FunctionCost cost = {0};
    for (Op *op = walk_next(function, function); op;
         op = is_nest(op) ? walk_past(function, op) : walk_next(function, op)) {
        if (!is_nest(op))
            continue;
        NestCost nest = cost_of_nest(analysis, op);
        VEC_PUSH(analysis->arena, &cost.nests, nest);
        cost.traffic = estimate_add(
            cost.traffic, cost_traffic(analysis, op, (double)analysis->machine->l3_bytes));
    }
    for (const Op *op = function; op; op = walk_next(function, op)) {
        const Storage *storage =
            op_has(op, ALLOCATES) ? aliases_storage(analysis->aliases, op_result(op, 0)) : NULL;
        if (storage && !storage->is_visible)
            cost.temporaries =
                estimate_add(cost.temporaries, cost_bytes(analysis, op_result(op, 0)));
    }
    return cost;
}

/* In whole numbers, because the decimal point of printf depends on the locale. */
static const char *describe_bytes(Arena *arena, double bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && unit < COUNT_OF(units); unit++)
        bytes /= 1024;
    if (unit == COUNT_OF(units))
        return "over 1 EiB";
    unsigned tenths = (unsigned)(bytes * 10 + 0.5);
    if (tenths >= 1000 || tenths % 10 == 0)
        return text_format(arena, "%u %s", (tenths + 5) / 10, units[unit]);
    return text_format(arena, "%u.%u %s", tenths / 10, tenths % 10, units[unit]);
}

const char *bytes_describe(Arena *arena, Estimate bytes) {
    if (bytes.certainty == SIZES_ASSUMED)
        return "unknown";
    return text_format(arena, "%s%s", bytes.certainty == SIZES_BOUNDED ? "at most " : "",
                       describe_bytes(arena, bytes.value));
}
