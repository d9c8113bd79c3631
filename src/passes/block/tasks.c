/* Builds the loops around a product's register tiles. A task is a block of rows and columns, and
 * packs what it needs for itself.
 *
 *   parallel i, j               parallel (other levels, block of rows, block of columns)
 *     s = start(i, j)             for each sum, for each block of its steps
 *     for k                         pack the panels of B, and any window
 *       s = f(s, A, B)     ->       for each tile of rows
 *     finish(i, j, s)                 pack the rows of A
 *                                     for each tile of columns
 *                                       in the first block: sums = start(i, j)
 *                                       for k: sums = f(sums, A, B), in registers
 *                                       in the last block: finish(i, j, sums)
 *
 * A tile is always whole. At an edge it repeats the last row, and pads its columns or overlaps its
 * neighbour's; only start and finish know which results are its own. */
#include "passes/block/tiler.h"

#include "ir/clone.h"
#include "passes/block/constants.h"
#include "support/checked.h"
#include "transform/dead_code.h"

/* The results of a tile that are its own. */
typedef struct {
    Value *rows, *first_lane, *end_lane;
} OwnPart;

static bool is_tile_level(const Tiler *tiler, int level) {
    TileAxes axes = tiler->plan->kernel.axes;
    return level == axes.column || loop_set_has(axes.rows, level);
}

static bool divides_evenly(const BlockedAxis *axis, const AxisCut *cut) {
    int64_t size;
    return value_as_integer(axis->size, &size) && size % cut->tile == 0;
}

static BlockedAxis tile_axis(Builder *b, Value *size, const AxisCut *cut) {
    return (BlockedAxis){.size = size, .tile_count = count_ceil_div(b, size, cut->tile)};
}

/* `is_large` is NULL, or says at run time whether there is enough work to cut it up for threads. */
static Value *count_blocks(Builder *b, const BlockedAxis *axis, const AxisCut *cut,
                           Value *is_large) {
    Value *fewest = count_ceil_div(b, axis->tile_count, cut->block_tiles);
    if (cut->block_multiple == 1)
        return fewest;
    Value *blocks =
        count_times(b, count_ceil_div(b, fewest, cut->block_multiple), cut->block_multiple);
    blocks = count_min(b, blocks, axis->tile_count);
    return is_large ? count_max(b, build_select(b, is_large, blocks, fewest), fewest) : blocks;
}

/* A bound that the nest computes for itself may be undefined where the nest does not run. */
static bool has_bounds_before_nest(const Product *product, const ProductLoop *loop) {
    return !value_is_inside(loop->lower, product->nest->op) &&
           !value_is_inside(loop->upper, product->nest->op);
}

/* NULL where the plan has settled it. */
static Value *has_work_for_threads(Tiler *tiler, Builder *b) {
    const Product *product = tiler->product;
    Value *steps = tiler->one;
    bool is_static = true;
    for (int i = 0; i < product->loop_count; i++) {
        bool is_level = i < product->level_count;
        if (!is_level && !loop_set_has(product->sums[0].loops, i))
            continue;
        is_static &= !is_level || product_loop_is_static(&product->loops[i]);
        steps = count_mul(b, steps,
                          has_bounds_before_nest(product, &product->loops[i])
                              ? iteration_trips(&tiler->task, b, i)
                              : build_index(b, product->loops[i].trips));
    }
    return is_static ? NULL
                     : build_cmpi(b, CMPI_UGE, steps,
                                  build_index(b, product->analysis->machine->thread_work));
}

/* Block n of m starts at tile n * tiles / m, which spreads the larger blocks evenly. */
static void enter_block(Builder *b, BlockedAxis *axis, const AxisCut *cut, Value *block) {
    int64_t tiles = 0, blocks = 0;
    bool is_static =
        value_as_integer(axis->tile_count, &tiles) && value_as_integer(axis->block_count, &blocks);
    Value *capacity = build_index(b, is_static ? ceil_div(tiles, blocks) : cut->block_tiles);
    if (is_static && tiles % blocks == 0) {
        axis->tiles = (BlockRange){count_mul(b, block, capacity), capacity, capacity};
        return;
    }
    Value *start = count_div(b, count_mul(b, block, axis->tile_count), axis->block_count);
    Value *next = count_mul(b, count_plus(b, block, 1), axis->tile_count);
    Value *count = count_sub(b, count_div(b, next, axis->block_count), start);
    /* These change nothing, but let later passes see the size of a block. */
    if (!is_static)
        count = count_max(b, count, count_div(b, axis->tile_count, axis->block_count));
    axis->tiles = (BlockRange){start, count_min(b, count, capacity), capacity};
}

Value *tiler_first_column(const Tiler *tiler, Builder *b, Value *tile) {
    int64_t width = tiler->plan->columns.tile;
    Value *first = count_times(b, tile, width);
    if (!plan_overlaps_tiles(tiler->product, tiler->plan))
        return first;
    return count_min(b, first, count_plus(b, tiler->columns.size, -width));
}

static Value *block_end(Builder *b, const BlockedAxis *axis, const AxisCut *cut) {
    Value *end = count_times(b, count_add(b, axis->tiles.start, axis->tiles.count), cut->tile);
    return divides_evenly(axis, cut) ? end : count_min(b, end, axis->size);
}

/* The steps of each level that the task's tiles reach. */
static void find_level_ranges(Tiler *tiler, Builder *b) {
    const TilePlan *plan = tiler->plan;
    Value *first = tiler_first_column(tiler, b, tiler->columns.tiles.start);
    Value *width = count_times(b, tiler->columns.tiles.capacity, plan->columns.tile);
    tiler->ranges[plan->kernel.axes.column] =
        (BlockRange){first,
                     divides_evenly(&tiler->columns, &plan->columns)
                         ? count_times(b, tiler->columns.tiles.count, plan->columns.tile)
                         : count_sub(b, block_end(b, &tiler->columns, &plan->columns), first),
                     width};

    int64_t inner = 1, tiles = 0;
    for (int i = tiler->product->level_count; i-- > 0;) {
        if (!loop_set_has(plan->kernel.axes.rows, i))
            continue;
        const ProductLoop *level = &tiler->product->loops[i];
        Value *trips = iteration_trips(&tiler->task, b, i);
        tiler->ranges[i] = (BlockRange){tiler->zero, trips, trips};
        if (plan->kernel.axes.rows & (loop_set_of(i) - 1)) {
            inner *= level->trips;
        } else if (!value_is_integer(tiler->rows.block_count, 1)) {
            value_as_integer(tiler->rows.tiles.capacity, &tiles);
            int64_t most = ceil_div(tiles * plan->rows.tile - 1, inner) + 1;
            Value *row = count_times(b, tiler->rows.tiles.start, plan->rows.tile);
            Value *start = count_div(b, row, build_index(b, inner));
            Value *end = count_ceil_div(b, block_end(b, &tiler->rows, &plan->rows), inner);
            tiler->ranges[i] =
                (BlockRange){start, count_sub(b, end, start),
                             build_index(b, most < level->most_trips ? most : level->most_trips)};
        }
    }
}

/* Takes a row's number apart into the steps of its levels. */
static Iteration row_iteration(const Tiler *tiler, Builder *b, Value *row) {
    Iteration iteration = iteration_fork(&tiler->task);
    LoopSet rows = tiler->plan->kernel.axes.rows;
    for (int i = tiler->product->level_count; i-- > 0;) {
        if (!loop_set_has(rows, i))
            continue;
        rows -= loop_set_of(i);
        iteration.at[i] = rows ? count_rem(b, row, tiler->ranges[i].count) : row;
        row = rows ? count_div(b, row, tiler->ranges[i].count) : row;
    }
    return iteration;
}

static OwnPart own_part(const Tiler *tiler, Builder *b, const RegisterTile *tile) {
    const TilePlan *plan = tiler->plan;
    OwnPart own = {build_index(b, plan->rows.tile), tiler->zero,
                   build_index(b, plan->columns.tile)};
    if (!divides_evenly(&tiler->rows, &plan->rows))
        own.rows = count_min(b, count_sub(b, tiler->rows.size, tile->first_row), own.rows);
    if (plan_overlaps_tiles(tiler->product, plan)) {
        Value *number = count_add(b, tiler->columns.tiles.start, tile->column_tile);
        own.first_lane =
            count_sub(b, count_times(b, number, plan->columns.tile), tile->first_column);
    } else if (!divides_evenly(&tiler->columns, &plan->columns)) {
        own.end_lane =
            count_min(b, count_sub(b, tiler->columns.size, tile->first_column), own.end_lane);
    }
    return own;
}

/* Enters loops over the tile's own results, and loads the first `sum_count` sums there. `place`
 * gets the result's subscripts in their buffers. */
static Iteration enter_results(const Tiler *tiler, Builder *b, const RegisterTile *tile,
                               int sum_count, Value **place) {
    OwnPart own = own_part(tiler, b, tile);
    Value *row = enter_for(b, own.rows, "row");
    Iteration iteration = row_iteration(tiler, b, count_add(b, tile->first_row, row));
    place[0] = count_add(b, tile->sums_row, row);
    place[1] = enter_parallel(b, own.first_lane, own.end_lane, "lane");
    iteration.at[tiler->plan->kernel.axes.column] = count_add(b, tile->first_column, place[1]);
    for (int sum = 0; sum < sum_count; sum++) {
        const Op *loop = tiler->product->sums[sum].op;
        for (size_t i = 0; i < loop->result_count; i++) {
            Value *result = op_result(loop, i);
            Value *value = build_load(b, map_get(&tiler->sums, result), (ValueList){place, 2});
            value->name = result->name;
            map_put(&iteration.values, result, value);
        }
    }
    return iteration;
}

/* The lanes that are not the tile's own compute too, so they must start from something. */
static void clear_partial_tile(const Tiler *tiler, Builder b, const RegisterTile *tile,
                               const Op *loop) {
    const TilePlan *plan = tiler->plan;
    OwnPart own = own_part(tiler, &b, tile);
    Value *results = count_mul(&b, own.rows, count_sub(&b, own.end_lane, own.first_lane));
    if (value_is_integer(results, plan->rows.tile * plan->columns.tile))
        return;
    enter_if(&b, CMPI_NE, results, build_index(&b, plan->rows.tile * plan->columns.tile));
    Value *row = enter_for(&b, build_index(&b, plan->rows.tile), "row");
    row = count_add(&b, tile->sums_row, row);
    Value *lane = enter_parallel(&b, tiler->zero, build_index(&b, plan->columns.tile), "lane");
    for (size_t i = 0; i < loop->result_count; i++) {
        Value *zero = build_zero(&b, op_result(loop, i)->type);
        build_store(&b, zero, map_get(&tiler->sums, op_result(loop, i)), VALUES(row, lane));
    }
}

static void start_sums(const Tiler *tiler, Builder b, const RegisterTile *tile, int sum) {
    const Op *loop = tiler->product->sums[sum].op;
    clear_partial_tile(tiler, b, tile, loop);
    Value *place[2];
    Iteration iteration = enter_results(tiler, &b, tile, sum, place);
    for (size_t i = 0; i < loop->result_count; i++)
        build_store(&b, iteration_value(&iteration, &b, op_operand(loop, FOR_FIRST_INIT + i)),
                    map_get(&tiler->sums, op_result(loop, i)), (ValueList){place, 2});
}

static void finish_results(const Tiler *tiler, Builder b, const RegisterTile *tile) {
    const Product *product = tiler->product;
    Value *place[2];
    Iteration iteration = enter_results(tiler, &b, tile, product->sum_count, place);
    for (const Op *op = product->body->first; op != product->body->last; op = op->next)
        if (product_sum_of(product, op) == NO_LOOP)
            iteration_copy(&iteration, &b, op);
}

static bool starts_uniformly(const Tiler *tiler, const Op *loop) {
    TileAxes axes = tiler->plan->kernel.axes;
    for (size_t i = FOR_FIRST_INIT; i < loop->operand_count; i++) {
        Variation variation = product_variation(tiler->product, op_operand(loop, i));
        if (variation.is_carried || (variation.loops & (axes.rows | loop_set_of(axes.column))))
            return false;
    }
    return true;
}

/* `block` and `last_block` are NULL unless the sum is cut. */
static void build_tile(const Tiler *tiler, Builder b, const RegisterTile *tile, int sum,
                       Value *block, Value *last_block) {
    bool starts = !block && starts_uniformly(tiler, tiler->product->sums[sum].op);
    if (!starts) {
        Builder first = b;
        if (block)
            enter_if(&first, CMPI_EQ, block, tiler->zero);
        start_sums(tiler, first, tile, sum);
    }
    kernel_build(tiler, &b, tile, sum, starts);
    if (sum + 1 < tiler->product->sum_count)
        return;
    if (block)
        enter_if(&b, CMPI_EQ, block, last_block);
    finish_results(tiler, b, tile);
}

static void free_buffers(Builder *b, const ValueVec *buffers) {
    for (size_t i = 0; i < buffers->count; i++)
        build_op(b, OP_MEMREF_DEALLOC, VALUES(buffers->items[i]));
}

/* With a tile, packs the operands that belong to its rows; without, those of the whole block. */
static ValueVec pack_operands(const Tiler *tiler, Builder *b, int sum, const RegisterTile *tile) {
    ValueVec buffers = {0};
    for (size_t i = 0; i < tiler->plan->kernel.operands.count; i++) {
        const TileOperand *operand = &tiler->plan->kernel.operands.items[i];
        if (operand->sum != sum || operand->packed_before || operand->is_constant)
            continue;
        if (tile && operand->source == SOURCE_ROWS)
            tiler->packed[i] = pack_rows(tiler, b, operand, tile);
        else if (!tile && operand->source == SOURCE_PANELS)
            tiler->packed[i] = pack_block_panels(tiler, b, operand);
        else if (!tile && operand->source == SOURCE_WINDOW)
            tiler->packed[i] = pack_window(tiler, b, operand);
        else
            continue;
        VEC_PUSH(tiler->arena, &buffers, tiler->packed[i]);
    }
    return buffers;
}

static void build_tiles(const Tiler *tiler, Builder b, int sum, Value *block, Value *last_block) {
    const TilePlan *plan = tiler->plan;
    RegisterTile *tile = ARENA_NEW(tiler->arena, RegisterTile);
    Value *row_tile = enter_for(&b, tiler->rows.tiles.count, "row_tile");
    tile->first_row =
        count_times(&b, count_add(&b, tiler->rows.tiles.start, row_tile), plan->rows.tile);
    int64_t size = 0, whole_rows = 1;
    if (value_as_integer(tiler->rows.size, &size))
        whole_rows = (size - 1) % plan->rows.tile + 1;
    for (int64_t r = 0; r < plan->rows.tile; r++) {
        Value *row = count_plus(&b, tile->first_row, r);
        if (r >= whole_rows)
            row = count_min(&b, row, count_plus(&b, tiler->rows.size, -1));
        tile->rows[r] = row_iteration(tiler, &b, row);
    }
    ValueVec buffers = pack_operands(tiler, &b, sum, tile);
    Builder inner = b;
    tile->column_tile = enter_for(&inner, tiler->columns.tiles.count, "column_tile");
    tile->first_column = tiler_first_column(
        tiler, &inner, count_add(&inner, tiler->columns.tiles.start, tile->column_tile));
    tile->sums_row = tiler->zero;
    if (plan_suspends_sums(tiler->product, plan)) {
        Value *before = count_mul(&inner, row_tile, tiler->columns.tiles.count);
        tile->sums_row =
            count_times(&inner, count_add(&inner, before, tile->column_tile), plan->rows.tile);
    }
    build_tile(tiler, inner, tile, sum, block, last_block);
    free_buffers(&b, &buffers);
}

/* One loop counts the blocks of all the sum's loops that are cut. A loop with no trips has one
 * block too, in which the results start and finish. */
static Value *enter_sum_blocks(Tiler *tiler, Builder *b, const SumNest *nest, Value **last_block) {
    Value *counts[MAX_PRODUCT_LOOPS], *total = tiler->one;
    const int64_t *sizes = tiler->plan->block_trips;
    int end = nest->outermost;
    for (; loop_set_has(nest->loops, end) && sizes[end]; end++) {
        counts[end] =
            count_max(b, count_ceil_div(b, tiler->ranges[end].count, sizes[end]), tiler->one);
        total = count_mul(b, total, counts[end]);
    }
    *last_block = count_plus(b, total, -1);
    Value *block = enter_for(b, total, "sum_block"), *rest = block;
    for (int i = end; i-- > nest->outermost;) {
        BlockRange *range = &tiler->ranges[i];
        range->start =
            count_times(b, i > nest->outermost ? count_rem(b, rest, counts[i]) : rest, sizes[i]);
        range->capacity = build_index(b, sizes[i]);
        int64_t trips;
        bool is_even = value_as_integer(range->count, &trips) && trips % sizes[i] == 0;
        range->count =
            is_even ? range->capacity
                    : count_min(b, count_sub(b, range->count, range->start), range->capacity);
        rest = count_div(b, rest, counts[i]);
    }
    return block;
}

static void build_sum(Tiler *tiler, Builder b, int sum) {
    const SumNest *nest = &tiler->product->sums[sum];
    Iteration iteration = iteration_fork(&tiler->task);
    for (int i = 0; i < tiler->product->loop_count; i++) {
        if (!loop_set_has(nest->loops, i))
            continue;
        const ProductLoop *loop = &tiler->product->loops[i];
        Value *trips = iteration_trips(&iteration, &b, i);
        bool is_near_bound = loop->most_trips == loop->trips ||
                             (i == nest->outermost && loop->most_trips <= INT16_MAX);
        tiler->ranges[i] = (BlockRange){tiler->zero, trips,
                                        is_near_bound ? build_index(&b, loop->most_trips) : trips};
    }
    Value *last_block = NULL;
    Value *block = tiler->plan->block_trips[nest->outermost]
                       ? enter_sum_blocks(tiler, &b, nest, &last_block)
                       : NULL;
    ValueVec buffers = pack_operands(tiler, &b, sum, NULL);
    build_tiles(tiler, b, sum, block, last_block);
    free_buffers(&b, &buffers);
}

static void build_task(Tiler *tiler, Builder *b) {
    const Product *product = tiler->product;
    const TilePlan *plan = tiler->plan;
    find_level_ranges(tiler, b);
    Value *tiles = plan_suspends_sums(product, plan)
                       ? count_mul(b, tiler->rows.tiles.capacity, tiler->columns.tiles.capacity)
                       : tiler->one;
    ValueList sizes =
        VALUES(count_times(b, tiles, plan->rows.tile), build_index(b, plan->columns.tile));
    ValueVec buffers = {0};
    for (int sum = 0; sum < product->sum_count; sum++) {
        const Op *loop = product->sums[sum].op;
        for (size_t i = 0; i < loop->result_count; i++) {
            Value *buffer = build_scratch(b, tiler->arena, op_result(loop, i)->type, sizes, "sums");
            map_put(&tiler->sums, op_result(loop, i), buffer);
            VEC_PUSH(tiler->arena, &buffers, buffer);
        }
        build_sum(tiler, *b, sum);
    }
    free_buffers(b, &buffers);
}

static void build_tasks(Tiler *tiler, Builder b) {
    const Product *product = tiler->product;
    const TilePlan *plan = tiler->plan;
    int levels = product->level_count;
    Value *counts[MAX_PRODUCT_LOOPS + 2], *variables[MAX_PRODUCT_LOOPS + 2], *rows = tiler->one;
    for (int i = 0; i < levels; i++) {
        Value *trips = iteration_trips(&tiler->task, &b, i);
        counts[i] = is_tile_level(tiler, i) ? tiler->one : trips;
        rows = loop_set_has(plan->kernel.axes.rows, i) ? count_mul(&b, rows, trips) : rows;
    }
    tiler->rows = tile_axis(&b, rows, &plan->rows);
    Value *is_large = has_work_for_threads(tiler, &b);
    counts[levels] = tiler->rows.block_count =
        count_blocks(&b, &tiler->rows, &plan->rows, is_large);
    counts[levels + 1] = tiler->columns.block_count =
        count_blocks(&b, &tiler->columns, &plan->columns, is_large);
    enter_parallel_nest(&b, tiler->arena, (ValueList){counts, (size_t)levels + 2}, variables);
    for (int i = 0; i < levels + 2; i++) {
        if (i < levels && !is_tile_level(tiler, i))
            tiler->task.at[i] = variables[i];
        if (variables[i]->is_argument && i < levels)
            variables[i]->name = product->loops[i].iv->name;
        else if (variables[i]->is_argument)
            value_named(b.cx, variables[i], i == levels ? "row_block" : "column_block");
    }
    enter_block(&b, &tiler->rows, &plan->rows, variables[levels]);
    enter_block(&b, &tiler->columns, &plan->columns, variables[levels + 1]);
    build_task(tiler, &b);
}

static void pack_invariant_operands(Tiler *tiler) {
    for (size_t i = 0; i < tiler->plan->kernel.operands.count; i++) {
        const TileOperand *operand = &tiler->plan->kernel.operands.items[i];
        if (operand->is_constant)
            tiler->packed[i] = constant_pack(tiler->product, tiler->plan, operand);
        if (!operand->packed_before)
            continue;
        Builder b = builder_before(tiler->cx, operand->packed_before);
        tiler->packed[i] = pack_whole_panels(tiler, &b, operand);
        b = builder_after(tiler->cx, operand->packed_before);
        build_op(&b, OP_MEMREF_DEALLOC, VALUES(tiler->packed[i]));
    }
}

void tiles_replace_nest(const Product *product, const TilePlan *plan) {
    Analysis *analysis = product->analysis;
    Op *nest = product->nest->op;
    Builder b = builder_before(analysis->cx, nest);
    b.offset = product->sums[0].op->offset;
    Tiler tiler = {.product = product,
                   .plan = plan,
                   .cx = analysis->cx,
                   .arena = analysis->arena,
                   .zero = build_index(&b, 0),
                   .one = build_index(&b, 1),
                   .task = {.product = product, .values.arena = analysis->arena, .copied = nest},
                   .packed = ARENA_ARRAY(analysis->arena, Value *, plan->kernel.operands.count),
                   .sums.arena = analysis->arena};
    int column = plan->kernel.axes.column;
    tiler.columns = tile_axis(&b, iteration_trips(&tiler.task, &b, column), &plan->columns);
    pack_invariant_operands(&tiler);
    if (!plan_overlaps_tiles(product, plan) ||
        product->loops[column].least_trips >= plan->columns.tile) {
        build_tasks(&tiler, b);
        op_erase(nest);
        return;
    }
    /* With fewer columns than one tile, the nest runs as it is. */
    Value *has_tile =
        build_cmpi(&b, CMPI_SGE, tiler.columns.size, build_index(&b, plan->columns.tile));
    Op *choice = build_if(&b, has_tile, (TypeList){0}, true);
    build_tasks(&tiler, builder_at_end(b.cx, choice));
    op_move_before(nest, op_region(choice, 1)->first->last);
}
