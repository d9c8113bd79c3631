#include "passes/block/product.h"

#include "analysis/locality.h"
#include "transform/jam.h"
#include "transform/loops.h"
#include "transform/spread.h"

enum { VECTOR_BYTES = 32, FIRST_CACHE_BYTES = 32 * 1024, LEAST_PACKED_ROWS = 16 };

static bool is_contiguous(const Access *access, const Value *iv) {
    Stride stride = access_stride(access, iv);
    for (size_t d = 0; stride == STRIDE_UNIT && d < access_rank(access); d++)
        if (linear_mentions(access->subscripts[d], iv) &&
            linear_factor(access->subscripts[d], iv) != 1)
            return false;
    return stride != STRIDE_FAR;
}

/* The share of the machine's arithmetic that the tile keeps busy, roughly, or 0 if it won't do. */
static double rate_tile(Analysis *analysis, const Nest *nest, Tile tile, int64_t vector) {
    const Band *band = &nest->band;
    const Level *across = &band->levels[tile.lane_level];
    const Level *rows = tile.row_level < band->count ? &band->levels[tile.row_level] : NULL;
    bool is_reused = false, gathers = false, moves = false;
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *load = &nest->footprint.accesses.items[i];
        if (!load_is_summed(load, band) || access_stride(load, across->dim.iv) == STRIDE_NONE)
            continue;
        moves = true;
        is_reused |= rows && access_stride(load, rows->dim.iv) == STRIDE_NONE;
        gathers |= !is_contiguous(load, across->dim.iv);
        if (!is_contiguous(load, across->dim.iv) && !can_pack(analysis, nest, load, tile))
            return 0;
    }
    int64_t width = level_estimated_trips(across), height = rows ? level_estimated_trips(rows) : 1;
    if (!moves || width < vector || (rows && (!is_reused || height < 2)))
        return 0;
    int64_t steps = width / vector + width % vector;
    double rate = (double)width / (double)vector / (double)steps;
    rate *= width < tile.lanes ? 0.5 + 0.5 * (double)width / (double)tile.lanes : 1;
    rate *= (double)(height < tile.rows ? height : tile.rows) / (double)tile.rows;
    return gathers ? 0.8 * rate : rate;
}

static int64_t widest_sum_bytes(const Band *band) {
    int64_t bytes = 1;
    for (const Op *op = op_body(band->inner)->first; op; op = op->next)
        for (size_t i = 0; op_is_loop(op) && i < op->result_count; i++)
            if ((int64_t)type_byte_size(op_result(op, i)->type) > bytes)
                bytes = (int64_t)type_byte_size(op_result(op, i)->type);
    return bytes;
}

static int64_t sum_count(const Band *band) {
    int64_t most = 1;
    for (const Op *op = op_body(band->inner)->first; op; op = op->next)
        if (op_is_loop(op) && op->result_count > most)
            most = op->result_count;
    return most;
}

bool tile_choose(Analysis *analysis, Nest *nest, int64_t lane_bytes, int64_t rows, Tile *tile) {
    const Band *band = nest_band(analysis, nest);
    int64_t bytes = widest_sum_bytes(band), lanes = lane_bytes / bytes;
    double best = 0;
    /* Several sums in one loop divide the registers among them. */
    if (rows > 2 && sum_count(band) > 1)
        rows /= 2;
    for (size_t across = 0; bytes <= 8 && lanes > 1 && across < band->count; across++)
        for (size_t down = 0; down <= band->count; down++) {
            Tile candidate = {across, down, lanes, rows};
            double rate =
                down == across ? 0 : rate_tile(analysis, nest, candidate, VECTOR_BYTES / bytes);
            if (rate > 0 && rate >= best) {
                best = rate;
                *tile = candidate;
            }
        }
    if (best == 0)
        return false;
    /* Without rows to share the registers, the lanes take them all. */
    bool has_rows = tile->row_level < band->count;
    int64_t height = has_rows ? level_estimated_trips(&band->levels[tile->row_level]) : 1;
    int64_t width = level_estimated_trips(&band->levels[tile->lane_level]);
    tile->lanes *= has_rows ? 1 : 2;
    tile->lanes = width < tile->lanes ? width : tile->lanes;
    tile->rows = height < rows ? height : rows;
    return true;
}

static OpVec loads_to_pack(Analysis *analysis, const Nest *nest, Tile tile, bool *is_outer) {
    const Band *band = &nest->band;
    const Value *across = band->levels[tile.lane_level].dim.iv;
    OpVec loads = {0};
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *load = &nest->footprint.accesses.items[i];
        if (!load_is_summed(load, band) || access_stride(load, across) == STRIDE_NONE ||
            !can_pack(analysis, nest, load, tile))
            continue;
        if (is_contiguous(load, across) &&
            (estimated_bytes(load->base->type) <= FIRST_CACHE_BYTES ||
             level_estimated_trips(&band->levels[tile.row_level]) < LEAST_PACKED_ROWS))
            continue;
        VEC_PUSH(analysis->arena, &loads, load->op);
        for (size_t k = 0; k < band->count; k++)
            is_outer[k] |= access_stride(load, band->levels[k].dim.iv) != STRIDE_NONE;
    }
    for (size_t k = 0; loads.count == 0 && k < band->count; k++)
        is_outer[k] = true;
    return loads;
}

/* Packing reads what the rows would, so it may run only if there are rows. */
static void guard_levels(Analysis *analysis, Builder *b, const Band *band, const bool *is_outer) {
    for (size_t k = 0; k < band->count; k++) {
        const LoopDim *dim = &band->levels[k].dim;
        if (is_outer[k] || linear_interval(band->levels[k].trips).min > 0)
            continue;
        Value *runs = build_cmpi(b, CMPI_SLT, dim->lower.value, dim->upper.value);
        *b = builder_at_end(analysis->cx, build_if(b, runs, (TypeList){0}, false));
    }
}

static Op *enter_parallel(Analysis *analysis, Builder *b, const LoopDim *dims, size_t count) {
    if (count == 0)
        return NULL;
    Op *loop = build_loop(b, analysis->arena, OP_SCF_PARALLEL, dims, count);
    *b = builder_at_end(b->cx, loop);
    return loop;
}

/* Enters the levels on one side of the packing, but for the tile's own. `last` may be NULL. */
static Op *enter_levels(Analysis *analysis, Builder *b, const Band *band, Tile tile,
                        const bool *is_outer, const LoopDim *last) {
    VEC(LoopDim) dims = {0};
    for (size_t k = 0; k < band->count; k++)
        if (k != tile.lane_level && k != tile.row_level && is_outer[k] == (last != NULL))
            VEC_PUSH(analysis->arena, &dims, band->levels[k].dim);
    if (last)
        VEC_PUSH(analysis->arena, &dims, *last);
    return enter_parallel(analysis, b, dims.items, dims.count);
}

static void spread_lanes(Analysis *analysis, Op *holder, int64_t lanes) {
    spread(analysis->cx, analysis->arena, op_body(holder)->last->prev, lanes);
}

static void jam_rows(Analysis *analysis, Op *rows, Tile tile) {
    Op *rest = loop_split_rest(analysis, rows, 0, tile.rows);
    spread_lanes(analysis, unroll_and_jam(analysis, rows, (size_t)tile.rows), tile.lanes);
    if (rest)
        spread_lanes(analysis, rest, tile.lanes);
}

/* The lane level holds whole tiles, or else less than one. */
static void build_tiles(Analysis *analysis, Op *op, Tile tile, bool is_rest) {
    Nest nest = nest_summarise(analysis, op);
    const Band *band = nest_band(analysis, &nest);
    bool *is_outer = ARENA_ARRAY(analysis->arena, bool, band->count);
    OpVec packed = loads_to_pack(analysis, &nest, tile, is_outer);
    LoopDim across = band->levels[tile.lane_level].dim, tiles = across;
    tiles.iv = NULL;
    tiles.step = (MixedIndex){.constant = tile.lanes};

    Builder b = builder_before(analysis->cx, op);
    guard_levels(analysis, &b, band, is_outer);
    Value *width = is_rest ? build_binary(&b, OP_ARITH_SUBI, across.upper.value, across.lower.value)
                           : build_index(&b, tile.lanes);
    LoopDim lane = {.lower.value = build_index(&b, 0), .upper.value = width};
    lane.step.value = build_index(&b, 1);
    Op *outer = enter_levels(analysis, &b, band, tile, is_outer, &tiles);
    Value *start = op_body(outer)->args[op_body(outer)->arg_count - 1];
    enter_levels(analysis, &b, band, tile, is_outer, NULL);
    Op *rows = tile.row_level < band->count
                   ? enter_parallel(analysis, &b, &band->levels[tile.row_level].dim, 1)
                   : NULL;
    Op *lanes = enter_parallel(analysis, &b, &lane, 1);
    start->name = across.iv->name;
    op_body(lanes)->args[0]->name = context_name(b.cx, text_of("lane"));
    value_replace_uses(across.iv, build_binary(&b, OP_ARITH_ADDI, start, op_body(lanes)->args[0]));
    block_move_body(op_body(band->inner), b.block, b.before);
    op_erase(op);
    linears_forget(&analysis->linears, outer);

    for (size_t i = 0; i < packed.count; i++) {
        b = builder_at_start(b.cx, outer);
        Value *buffer = pack(analysis, &b, packed.items[i], lanes, tile.lanes);
        b = builder_at_end(b.cx, outer);
        if (buffer)
            build_op(&b, OP_MEMREF_DEALLOC, VALUES(buffer));
    }
    if (rows)
        jam_rows(analysis, rows, tile);
    else
        spread(b.cx, analysis->arena, lanes, tile.lanes);
}

void tile_apply(Analysis *analysis, Op *nest, Tile tile) {
    Band band = band_of(analysis, nest);
    nest = nest_rebuild(analysis->cx, analysis->arena, band.outer, band.inner,
                        band_dims(analysis->arena, &band), band.count, 0);
    Op *rest = loop_split_rest(analysis, nest, tile.lane_level, tile.lanes);
    build_tiles(analysis, nest, tile, false);
    if (rest)
        build_tiles(analysis, rest, tile, true);
}
