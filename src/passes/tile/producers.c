/* The search goes back from the consumer. An op joins if it is the last to write a view that a
 * member reads, can sink past the ops between that stay, and can be interleaved with every member:
 * where two of them conflict, each level that they share must give them the same tile of one view,
 * so that no conflict crosses iterations. */
#include "passes/tile/producers.h"

#include "analysis/effects.h"

/* How many ops that touch memory the search looks at, which keeps the time linear. */
enum { MAX_DISTANCE = 256 };

/* Each new member is compared with all the others, so their number is bounded too. */
enum { MAX_MEMBERS = 64 };

/* An operand of a member whose last writer has not been met yet. */
typedef struct {
    const Tiled *member;
    size_t operand;
} Need;

struct ProducerSearch {
    PassRun *run;
    Analysis *analysis;
    Tiled members[MAX_MEMBERS]; /* the latest first */
    size_t count;
    VEC(Need) needs;
    Footprint current; /* of the op that is being looked at */
    Footprint passed;  /* of the ops that stay */
};

ProducerSearch *producer_search_create(PassRun *run, Analysis *analysis) {
    ProducerSearch *search = ARENA_NEW(run->arena, ProducerSearch);
    search->run = run;
    search->analysis = analysis;
    return search;
}

static void footprint_clear(Footprint *footprint) {
    footprint->accesses.count = 0;
    footprint->unknown = NULL;
}

static Value *needed_view(const Need *need) {
    return op_operand(need->member->space.op, need->operand);
}

static bool is_accumulator(const Need *need) {
    return need->operand >= need->member->space.form.input_count;
}

static void add_member(ProducerSearch *s, const Tiled *tiled) {
    Tiled *member = &s->members[s->count++];
    *member = *tiled;
    const Op *op = member->space.op;
    for (size_t i = 0; i < op->operand_count; i++)
        if (op_operand_effects(op, i) & EFFECT_READ)
            VEC_PUSH(s->analysis->arena, &s->needs, (Need){member, i});
}

/* Drops the needs that the footprint may write, and returns one that the op has as an output. */
static Need settle_needs(ProducerSearch *s, const Op *op, const Footprint *footprint) {
    Need found = {0};
    size_t kept = 0;
    for (size_t n = 0; n < s->needs.count; n++) {
        Need need = s->needs.items[n];
        bool is_written = false;
        for (size_t i = 0; i < footprint->accesses.count; i++) {
            const Access *access = &footprint->accesses.items[i];
            if (!access_writes(access) ||
                !aliases_may_overlap(s->analysis->aliases, access->memref, needed_view(&need)))
                continue;
            is_written = true;
            if (access->op == op && access->memref == needed_view(&need) &&
                (!found.member || (is_accumulator(&found) && !is_accumulator(&need))))
                found = need;
        }
        if (!is_written)
            s->needs.items[kept++] = need;
    }
    s->needs.count = kept;
    return found;
}

/* Cuts the producer's loops as the needed operand is cut. */
static const char *follow_tiles(Tiled *producer, const Need *need) {
    const Space *space = &producer->space;
    size_t output = space->form.input_count;
    while (op_operand(space->op, output) != needed_view(need))
        output++;
    const AffineMap *map = space->form.maps[output];
    bool is_used[MAX_RANK] = {0};
    for (size_t d = 0; d < map->result_count; d++) {
        const AffineExpr *subscript = map->results[d];
        if (subscript->kind != AFFINE_DIM ||
            space_dimension_of(space, output, (size_t)subscript->value) != (int)d)
            return "it does not write the whole view";
        int level = tiled_level_of(need->member, need->operand, d);
        if (level == NOT_TILED)
            continue;
        if (level == (int)need->member->depth || is_used[level])
            return "the tiles that are read overlap or leave gaps";
        if (!space->is_parallel[subscript->value])
            return space->obstacle ? space->obstacle : "a loop that would be cut is not parallel";
        const char *refusal = tile_loop_refusal(space, (size_t)subscript->value);
        if (refusal)
            return "a loop that would be cut cannot be";
        producer->levels[subscript->value] = level;
        is_used[level] = true;
        producer->depth++;
    }
    for (size_t level = 0; level < producer->depth; level++)
        if (!is_used[level])
            return "its tile would have to run more than once";
    return producer->depth ? NULL : "every tile reads all that it writes";
}

static bool are_cut_alike(const Tiled *a, size_t a_operand, const Tiled *b, size_t b_operand) {
    size_t rank = a->space.form.maps[a_operand]->result_count;
    for (int level = 0; level < (int)a->depth; level++) {
        size_t d = 0;
        while (d < rank && (tiled_level_of(a, a_operand, d) != level ||
                            tiled_level_of(b, b_operand, d) != level))
            d++;
        if (d == rank)
            return false;
    }
    return true;
}

static bool can_interleave(const ProducerSearch *s, const Tiled *early, const Tiled *late) {
    Aliases *aliases = s->analysis->aliases;
    for (size_t i = 0; i < early->space.op->operand_count; i++) {
        for (size_t j = 0; j < late->space.op->operand_count; j++) {
            Value *a = op_operand(early->space.op, i), *b = op_operand(late->space.op, j);
            bool writes = i >= early->space.form.input_count || j >= late->space.form.input_count;
            if (!writes || !type_is_memref(a->type) || !type_is_memref(b->type) ||
                !aliases_may_overlap(aliases, a, b))
                continue;
            if (a != b || early->depth > late->depth || !aliases_is_injective(aliases, a) ||
                !are_cut_alike(early, i, late, j))
                return false;
        }
    }
    return true;
}

/* An op that stays and that the footprint must not sink past, or NULL. */
static const Op *find_blocker(const ProducerSearch *s, const Footprint *footprint) {
    for (size_t i = 0; i < footprint->accesses.count; i++) {
        const Access *own = &footprint->accesses.items[i];
        if (s->passed.unknown && access_is_exposed(own))
            return s->passed.unknown;
        for (size_t j = 0; j < s->passed.accesses.count; j++) {
            const Access *other = &s->passed.accesses.items[j];
            if ((access_writes(own) || access_writes(other)) &&
                aliases_may_overlap(s->analysis->aliases, own->memref, other->memref))
                return other->op;
        }
    }
    return NULL;
}

static const char *place_of(const ProducerSearch *s, const Op *op) {
    if (!s->run->settings.explain)
        return "";
    Place place = diagnostics_place(&s->run->cx->diagnostics, op->offset);
    return text_format(s->analysis->arena, "'%s' at %u:%u", op->info->name.chars,
                       (unsigned)place.line, (unsigned)place.column);
}

static const char *try_to_join(ProducerSearch *s, Op *op, const Footprint *footprint,
                               const Need *need) {
    if (is_accumulator(need) && !op_is(op, OP_LINALG_FILL) && !op_is(op, OP_LINALG_COPY) &&
        !op_is(op, OP_MEMREF_COPY))
        return "it writes an accumulator, and is not a fill or a copy";
    Tiled producer = {.space = space_of(s->analysis, op)};
    for (size_t loop = 0; loop < MAX_RANK; loop++)
        producer.levels[loop] = NOT_TILED;
    if (!producer.space.has_pure_body)
        return "its body touches memory";
    const char *refusal = tile_refusal(&producer.space);
    refusal = refusal ? refusal : follow_tiles(&producer, need);
    if (refusal)
        return refusal;
    const Op *blocker = find_blocker(s, footprint);
    if (blocker)
        return text_format(s->analysis->arena, "it cannot move past %s", place_of(s, blocker));
    for (size_t i = 0; i < s->count; i++)
        if (!can_interleave(s, &producer, &s->members[i]))
            return text_format(s->analysis->arena, "a dependence with %s crosses tiles",
                               place_of(s, s->members[i].space.op));
    add_member(s, &producer);
    return NULL;
}

static void consider(ProducerSearch *s, Op *op, const Footprint *footprint) {
    Need need = settle_needs(s, op, footprint);
    if (need.member && !space_refusal(op)) {
        const char *refusal = try_to_join(s, op, footprint, &need);
        if (!refusal)
            return;
        pass_explain(s->run, op, "not fused into %s: %s", place_of(s, s->members[0].space.op),
                     refusal);
    }
    for (size_t i = 0; i < footprint->accesses.count; i++)
        VEC_PUSH(s->analysis->arena, &s->passed.accesses, footprint->accesses.items[i]);
    s->passed.unknown = s->passed.unknown ? s->passed.unknown : footprint->unknown;
}

Tiled *find_producers(ProducerSearch *s, const Tiled *consumer, size_t *count) {
    s->count = s->needs.count = 0;
    footprint_clear(&s->passed);
    add_member(s, consumer);
    size_t distance = 0;
    for (Op *op = consumer->space.op->prev;
         op && s->needs.count && s->count < MAX_MEMBERS && distance < MAX_DISTANCE; op = op->prev) {
        footprint_clear(&s->current);
        for (const Op *inner = op; inner; inner = walk_next(op, inner))
            footprint_add_op(s->analysis, &s->current, inner);
        distance += s->current.accesses.count > 0;
        consider(s, op, &s->current);
    }
    for (size_t i = 0; i < s->count / 2; i++) {
        Tiled latest = s->members[i];
        s->members[i] = s->members[s->count - 1 - i];
        s->members[s->count - 1 - i] = latest;
    }
    for (size_t i = 0; i + 1 < s->count; i++)
        pass_explain(s->run, s->members[i].space.op, "fused into %s",
                     place_of(s, consumer->space.op));
    *count = s->count;
    return s->members;
}
