#include "passes/block/transposition.h"

#include "analysis/locality.h"
#include "transform/loops.h"

/* The lines that one row of a tile strides through must outlast the rows that use the rest of them.
 */
enum { TILE_SIDE = 32, LEAST_ROW = 4 * TILE_SIDE };

/* The level along which a large buffer is dense, if the innermost strides through it. Otherwise the
 * innermost. */
static size_t crossing_level(const Nest *nest) {
    const Band *band = &nest->band;
    size_t inner = band->count - 1;
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *access = &nest->footprint.accesses.items[i];
        if (access_stride(access, band->levels[inner].dim.iv) != STRIDE_FAR ||
            estimated_bytes(access->base->type) <= NEAR_CACHE_BYTES)
            continue;
        for (size_t level = 0; level < inner; level++)
            if (access_stride(access, band->levels[level].dim.iv) == STRIDE_UNIT &&
                level_estimated_trips(&band->levels[level]) > 1)
                return level;
    }
    return inner;
}

bool block_transposition(PassRun *run, Analysis *analysis, Nest *nest) {
    const Band *band = &nest->band;
    const size_t cut[] = {crossing_level(nest), band->count - 1};
    if (cut[0] == cut[1] || level_estimated_trips(&band->levels[cut[1]]) < LEAST_ROW)
        return false;
    pass_explain(run, nest->op, "blocked into tiles of %d by %d, since it transposes", TILE_SIDE,
                 TILE_SIDE);
    LoopDim *outer = band_dims(run->arena, band), inner[] = {outer[cut[0]], outer[cut[1]]};
    for (size_t i = 0; i < COUNT_OF(cut); i++) {
        outer[cut[i]].iv = NULL;
        outer[cut[i]].step = (MixedIndex){.constant = TILE_SIDE};
    }
    Builder b = builder_before(run->cx, nest->op);
    Op *tiles = build_loop(&b, run->arena, OP_SCF_PARALLEL, outer, band->count);
    b = builder_at_end(run->cx, tiles);
    for (size_t i = 0; i < COUNT_OF(cut); i++) {
        Value *start = op_body(tiles)->args[cut[i]];
        Value *end = build_binary(&b, OP_ARITH_ADDI, start, build_index(&b, TILE_SIDE));
        start->name = inner[i].iv->name;
        inner[i].lower.value = start;
        inner[i].upper.value = build_binary(&b, OP_ARITH_MINSI, end, inner[i].upper.value);
    }
    b = builder_at_end(run->cx,
                       build_loop(&b, run->arena, OP_SCF_PARALLEL, inner, COUNT_OF(inner)));
    block_move_body(op_body(nest->op), b.block, b.before);
    op_erase(nest->op);
    linears_forget(&analysis->linears, tiles);
    return true;
}
