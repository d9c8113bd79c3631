/* Tiles a nest that reads a large buffer across the way that it writes another, so that each line
 * of the cache is used up while it is there.
 *
 *   parallel i, j               parallel ii, jj step 32
 *     y[i, j] = x[j, i]   ->      parallel i in ii..ii+32, j in jj..jj+32
 *                                   y[i, j] = x[j, i]
 */
#include "passes/block/transposition.h"

#include "analysis/cost.h"
#include "analysis/stride.h"
#include "transform/primitives/tile.h"

/* A row of up to this many tiles touches few enough lines that they outlast it anyway. */
enum { SHORT_ROW_TILES = 4 };

/* The level along which a large buffer is dense, if the innermost strides through it. Otherwise the
 * innermost. */
static size_t crossing_level(Analysis *analysis, const Nest *nest) {
    const Band *band = &nest->band;
    size_t inner = band->count - 1;
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *access = &nest->footprint.accesses.items[i];
        if (access_stride(access, band->levels[inner].dim.iv) != STRIDE_FAR ||
            cost_bytes(analysis, access->base).value <=
                (double)machine_near_bytes(analysis->machine))
            continue;
        for (size_t level = 0; level < inner; level++)
            if (access_stride(access, band->levels[level].dim.iv) == STRIDE_UNIT &&
                cost_trips(analysis, band->levels[level].span).value > 1)
                return level;
    }
    return inner;
}

bool block_transposition(PassRun *run, Analysis *analysis, Nest *nest) {
    const Band *band = &nest->band;
    /* Two lines of 4-byte elements, as processors fetch lines in pairs. */
    int64_t side = run->machine->line_bytes > 4 ? run->machine->line_bytes / 2 : 2;
    size_t crossing = crossing_level(analysis, nest), inner = band->count - 1;
    if (crossing == inner || band->count > MAX_NEST_DEPTH ||
        cost_trips(analysis, band->levels[inner].span).value < (double)(SHORT_ROW_TILES * side))
        return false;
    int64_t sizes[MAX_NEST_DEPTH] = {0};
    sizes[crossing] = sizes[inner] = side;
    if (tiling_plan(analysis, nest->op, sizes, band->count, false).refusal.reason)
        return false;
    ValueVec order = {0};
    for (size_t i = 0; i < inner; i++)
        if (i != crossing)
            VEC_PUSH(run->arena, &order, band->levels[i].dim.iv);
    Value *across = band->levels[crossing].dim.iv;
    VEC_PUSH(run->arena, &order, across);
    VEC_PUSH(run->arena, &order, band->levels[inner].dim.iv);
    Permutation permutation = permutation_plan(analysis, nest->op, LIST_OF(order), false);
    if (permutation.refusal.reason)
        return false;
    pass_explain(run, nest->op, "blocked into tiles of %lld by %lld, since it transposes",
                 (long long)side, (long long)side);
    nest_permute(analysis, &permutation);
    Tiling tiling =
        tiling_plan(analysis, loop_isolate(analysis, across), (int64_t[]){side, side}, 2, false);
    if (!tiling.refusal.reason)
        nest_tile(analysis, &tiling);
    return true;
}
