#include "analysis/nest.h"

#include "analysis/dependence.h"
#include "ir/affine_rules.h"
#include "ir/limits.h"

Op *loop_perfect_child(const Op *loop) {
    Op *child = op_body(loop)->first;
    while (child->next && child->region_count == 0 && (op_has(child, PURE) || op_is_load(child)))
        child = child->next;
    bool is_last = op_is_loop(child) && child->next == op_body(loop)->last;
    return is_last && loop->result_count == 0 && child->result_count == 0 ? child : NULL;
}

ValueVec perfect_nest_of(Arena *arena, const Op *loop) {
    ValueVec ivs = {0};
    for (; loop && ivs.count + loop_dim_count(loop) <= MAX_NEST_DEPTH;
         loop = loop_perfect_child(loop))
        for (size_t d = 0; d < loop_dim_count(loop); d++)
            VEC_PUSH(arena, &ivs, op_body(loop)->args[d]);
    return ivs;
}

Op *loop_only_child(const Op *loop) {
    return op_is_loop(op_body(loop)->first) ? loop_perfect_child(loop) : NULL;
}

const char *loop_obstacle_to_moving(const Op *loop) {
    const Value *iv = op_body(loop)->args[0];
    if (iv->type->kind != TYPE_INDEX || op_attr(loop, "unsignedCmp"))
        return "its variable is not a signed index";
    if (op_is(loop, OP_GML_ST_LOOP) || op_attr(loop, "mapping"))
        return "it is mapped to a device";
    if (loop->result_count && iv_is_parallel(iv))
        return "it is a parallel loop with results";
    return NULL;
}

static Op *next_in_band(Analysis *analysis, const Op *outer, const Op *loop) {
    Op *child = loop_only_child(loop);
    if (!op_starts_band(child) || loop_obstacle_to_moving(loop) || loop_obstacle_to_moving(child))
        return NULL;
    /* Rebuilding a band of two dialects may leave only scf loops. */
    if (loop_is_affine(child) != loop_is_affine(loop) && !affine_is_convertible(child))
        return NULL;
    if (op_has_operand_from(child, outer))
        return NULL;
    LoopDim dims[MAX_RANK];
    Loop view;
    loop_view_into(analysis->arena, child, &view, dims);
    return linear_steps_are_positive(&analysis->linears, &view) ? child : NULL;
}

static void add_levels(Analysis *analysis, Band *band, Op *op) {
    LoopDim dims[MAX_RANK];
    assert(loop_dim_count(op) <= MAX_RANK);
    Loop loop;
    loop_view_into(analysis->arena, op, &loop, dims);
    bool is_unsigned = loop.is_unsigned;
    loop.is_unsigned = false; /* its span still tells whether another loop has the same bounds */
    for (size_t d = 0; d < loop.dim_count; d++) {
        Span span = linear_span(&analysis->linears, &loop, d);
        const Linear *trips = is_unsigned ? NULL : span_trip_count(&analysis->linears, span);
        band->levels[band->count++] =
            (Level){op, loop.dims[d], span, trips, linear_is(trips, 1), is_unsigned};
    }
}

Band band_of(Analysis *analysis, Op *outer) {
    Op *loops[MAX_NEST_DEPTH] = {outer};
    size_t count = 1, dim_count = loop_dim_count(outer);
    for (; count < MAX_NEST_DEPTH; count++) {
        loops[count] = next_in_band(analysis, outer, loops[count - 1]);
        if (!loops[count])
            break;
        dim_count += loop_dim_count(loops[count]);
    }
    Band band = {outer, loops[count - 1], ARENA_ARRAY(analysis->arena, Level, dim_count), 0};
    for (size_t i = 0; i < count; i++)
        add_levels(analysis, &band, loops[i]);
    return band;
}

OpVec bands_in(Analysis *analysis, const Op *root) {
    OpVec bands = {0};
    for (Op *op = walk_next(root, root); op; op = walk_next(root, op))
        if (op_starts_band(op)) {
            VEC_PUSH(analysis->arena, &bands, op);
            op = band_of(analysis, op).inner;
        }
    return bands;
}

LoopDim *band_dims(Arena *arena, const Band *band) {
    LoopDim *dims = ARENA_ARRAY(arena, LoopDim, band->count);
    for (size_t i = 0; i < band->count; i++)
        dims[i] = band->levels[i].dim;
    return dims;
}

size_t band_skip_units(const Band *band, size_t start) {
    while (start < band->count && band->levels[start].is_unit)
        start++;
    return start;
}

bool level_is_movable(const Level *level) {
    return level->op->result_count == 0 && !loop_obstacle_to_moving(level->op);
}

void nest_extend(Analysis *analysis, Nest *nest, const Op *op) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner)) {
        footprint_add_op(analysis, &nest->footprint, inner);
        nest->size++;
        nest->loop_count += op_iterates(inner);
        nest->makes_memrefs |= op_has(inner, VIEW | ALLOCATES);
        nest->makes_views |= op_has(inner, VIEW);
        if (op_is_affine_only(inner))
            nest->affine_only = inner;
    }
}

Nest nest_summarise(Analysis *analysis, Op *op) {
    Nest nest = {.op = op, .index.by_storage.arena = analysis->arena};
    nest_extend(analysis, &nest, op);
    return nest;
}

const Band *nest_band(Analysis *analysis, Nest *nest) {
    if (!nest->band.outer)
        nest->band = band_of(analysis, nest->op);
    return &nest->band;
}

/* A vector that grows leaves its old items in the arena, so the index may point at those. */
static const AccessIndex *nest_index(Nest *nest) {
    for (; nest->indexed < nest->footprint.accesses.count; nest->indexed++)
        access_index_add(&nest->index, &nest->footprint.accesses.items[nest->indexed]);
    return &nest->index;
}

bool nest_level_is_free(Analysis *analysis, Nest *nest, size_t level) {
    const Level *levels = nest_band(analysis, nest)->levels;
    size_t parallel = 0;
    while (parallel <= level && (levels[parallel].dim.is_parallel || levels[parallel].is_unit))
        parallel++;
    if (!level_is_movable(&levels[level]))
        return false;
    if (parallel > level || levels[level].is_unit)
        return true;
    if (level >= 64 || nest->footprint.unknown || (nest->known_serial >> level & 1))
        return false;
    if (!dependence_across(analysis, &nest->footprint, nest->op, levels[level].dim.iv).source)
        return true;
    nest->known_serial |= UINT64_C(1) << level;
    return false;
}

bool nest_has_inner_loops(Analysis *analysis, Nest *nest) {
    size_t in_band = 1;
    for (const Op *op = nest_band(analysis, nest)->inner; op != nest->op; op = op_parent(op))
        in_band++;
    return nest->loop_count > in_band;
}

static void note_pair(Analysis *analysis, Sharing *sharing, AccessPair pair) {
    if (pair.first->base != pair.second->base &&
        !aliases_may_overlap(analysis->aliases, pair.first->memref, pair.second->memref))
        return;
    const Access *known = sharing->shared_read.first;
    if (access_writes(pair.first) || access_writes(pair.second))
        VEC_PUSH(analysis->arena, &sharing->conflicts, pair);
    else if (!known || known->base->type->rank < pair.first->base->type->rank)
        sharing->shared_read = pair;
}

/* Two large nests that stay apart would be compared again whenever either grows, in quadratic time.
 * So a large one is gone through only so often: twice for each partner that fuse offers it. */
enum { FEW_ACCESSES = 64, MAX_COMPARISONS = 32 };

Sharing nests_share(Analysis *analysis, Nest *first, Nest *second) {
    Sharing sharing = {.conflicts = analysis->pairs};
    sharing.conflicts.count = 0;
    bool first_is_larger = first->footprint.accesses.count >= second->footprint.accesses.count;
    const AccessIndex *index = nest_index(first_is_larger ? first : second);
    Nest *smaller = first_is_larger ? second : first;
    const AccessVec *listed = &smaller->footprint.accesses;
    if (listed->count > FEW_ACCESSES && smaller->compared > MAX_COMPARISONS * listed->count)
        return (Sharing){.is_cut_short = true};
    smaller->compared += listed->count;
    size_t budget = MAX_PAIRS_PER_ACCESS * (listed->count + 4);
    for (size_t i = 0; i < listed->count; i++) {
        const Access *access = &listed->items[i];
        AccessList rivals = access_index_rivals(index, access);
        if (rivals.count > budget) {
            sharing.is_cut_short = true;
            break;
        }
        budget -= rivals.count;
        for (size_t k = 0; k < rivals.count; k++)
            note_pair(analysis, &sharing,
                      first_is_larger ? (AccessPair){rivals.items[k], access}
                                      : (AccessPair){access, rivals.items[k]});
    }
    analysis->pairs = sharing.conflicts;
    return sharing;
}
