/* Evaluates operands into dense buffers, in the order in which the tiles read them.
 *
 *   panels  [tile of columns][step of the sum][column of the tile]
 *   rows    [row of the tile][step of the sum], or the other way round, as the source lies
 *   window  [one dimension for each axis] */
#include "passes/block/tiler.h"

#include "ir/vector.h"
#include "support/checked.h"

/* The side of a square that is transposed in registers. 8 vectors fit any machine's, twice over. */
enum { MAX_TRANSPOSED = 8 };

static LoopSet depth_loops(const Tiler *tiler, const TileOperand *operand) {
    return operand->loops & tiler->product->sums[operand->sum].loops;
}

static bool is_packed_whole(const TileOperand *operand) {
    return operand->packed_before || operand->is_constant;
}

/* The steps of the operand's sum in one block: their count, or the bound on it. */
static Value *depth_of(const Tiler *tiler, Builder *b, const TileOperand *operand, bool is_bound) {
    Value *depth = build_index(b, 1);
    for (int i = 0; i < tiler->product->loop_count; i++)
        if (loop_set_has(depth_loops(tiler, operand), i))
            depth =
                count_mul(b, depth, is_bound ? tiler->ranges[i].capacity : tiler->ranges[i].count);
    return depth;
}

/* Enters the loops of the sum that the operand varies with, and returns their steps as one. */
static Value *enter_depth(const Tiler *tiler, Builder *b, const TileOperand *operand,
                          Iteration *iteration, bool is_innermost) {
    Value *step = build_index(b, 0);
    LoopSet loops = depth_loops(tiler, operand);
    for (int i = 0; loops; i++) {
        if (!loop_set_has(loops, i))
            continue;
        loops -= loop_set_of(i);
        const BlockRange *range = &tiler->ranges[i];
        Value *at = is_innermost && !loops ? enter_parallel(b, tiler->zero, range->count, "step")
                                           : enter_for(b, range->count, "step");
        iteration->at[i] = count_add(b, range->start, at);
        step = count_add(b, count_mul(b, step, range->count), at);
    }
    return step;
}

/* Panels */

static int64_t transposed_side(const Tiler *tiler, const TileOperand *operand) {
    const TilePlan *plan = tiler->plan;
    if (!plan->uses_vectors || operand->column_stride != DYNAMIC || !operand->is_dense_along_sum)
        return 0;
    return plan->lanes < MAX_TRANSPOSED ? plan->lanes : MAX_TRANSPOSED;
}

static Value *panel_depth(const Tiler *tiler, Builder *b, const TileOperand *operand) {
    Value *depth = depth_of(tiler, b, operand, true);
    int64_t side = transposed_side(tiler, operand);
    return side ? count_times(b, count_ceil_div(b, depth, side), side) : depth;
}

static bool is_padded(const Tiler *tiler) {
    int64_t size;
    return !plan_overlaps_tiles(tiler->product, tiler->plan) &&
           !(value_as_integer(tiler->columns.size, &size) && size % tiler->plan->columns.tile == 0);
}

/* In round n, the elements whose row and column differ in bit n change places. */
static void transpose_vectors(Builder *b, Value **vectors, int64_t side) {
    for (int64_t bit = 1; bit < side; bit *= 2) {
        int64_t low[MAX_TRANSPOSED], high[MAX_TRANSPOSED];
        for (int64_t lane = 0; lane < side; lane++) {
            low[lane] = lane & bit ? side + lane - bit : lane;
            high[lane] = low[lane] + bit;
        }
        for (int64_t row = 0; row < side; row++) {
            if (row & bit)
                continue;
            Value *first = vectors[row], *second = vectors[row + bit];
            vectors[row] = build_shuffle(b, first, second, low, (size_t)side);
            vectors[row + bit] = build_shuffle(b, first, second, high, (size_t)side);
        }
    }
}

/* A few columns of one panel, as many as a square has. */
typedef struct {
    Value *panels, *panel, *first_lane;
    Value *first_column;
    int64_t side;
} ColumnGroup;

/* A lane past the last column repeats it. */
static Iteration column_iteration(const Tiler *tiler, Builder *b, const ColumnGroup *group,
                                  Value *lane) {
    Iteration iteration = iteration_fork(&tiler->task);
    Value *column = count_add(b, group->first_column, lane);
    iteration.at[tiler->plan->kernel.axes.column] =
        is_padded(tiler) ? count_min(b, column, count_plus(b, tiler->columns.size, -1)) : column;
    return iteration;
}

static Value *load_vector(Iteration *iteration, Builder *b, const Value *value, int64_t lanes) {
    const Op *load = value_op(value);
    ValueList subscripts = iteration_subscripts(iteration, b, load);
    return build_vector_load(b, type_vector(b->cx, value->type, lanes),
                             iteration_value(iteration, b, op_memref(load)), subscripts, NULL);
}

static void store_transposed(Builder *b, const ColumnGroup *group, Value **vectors, Value *step) {
    transpose_vectors(b, vectors, group->side);
    for (int64_t i = 0; i < group->side; i++)
        build_vector_store(b, vectors[i], group->panels,
                           VALUES(group->panel, count_plus(b, step, i), group->first_lane), NULL);
}

/* For a load that runs along the sum's one loop. What fills no square is copied one by one. */
static void transpose_loads(const Tiler *tiler, Builder b, const TileOperand *operand,
                            const ColumnGroup *group) {
    assert(operand->vector_loop >= 0);
    const BlockRange *range = &tiler->ranges[operand->vector_loop];
    Value *squares = count_div(&b, range->count, build_index(&b, group->side));
    Value *vectors[MAX_TRANSPOSED], *end = count_times(&b, squares, group->side);
    Builder inner = b;
    Value *step = count_times(&inner, enter_for(&inner, squares, "square"), group->side);
    for (int64_t lane = 0; lane < group->side; lane++) {
        Iteration iteration = column_iteration(tiler, &inner, group, build_index(&inner, lane));
        iteration.at[operand->vector_loop] = count_add(&inner, range->start, step);
        vectors[lane] = load_vector(&iteration, &inner, operand->value, group->side);
    }
    store_transposed(&inner, group, vectors, step);
    Value *rest = count_sub(&b, range->count, end);
    if (value_is_integer(rest, 0))
        return;
    step = count_add(&b, end, enter_for(&b, rest, "step"));
    Value *lane = enter_for(&b, build_index(&b, group->side), "lane");
    Iteration iteration = column_iteration(tiler, &b, group, lane);
    iteration.at[operand->vector_loop] = count_add(&b, range->start, step);
    build_store(&b, iteration_value(&iteration, &b, operand->value), group->panels,
                VALUES(group->panel, step, count_add(&b, group->first_lane, lane)));
}

/* For any formula: evaluates each column along the sum, as it lies in memory, into `lines`. */
static void transpose_lines(const Tiler *tiler, Builder b, const TileOperand *operand,
                            const ColumnGroup *group, Value *lines) {
    const Type *element = operand->value->type, *vector = type_vector(b.cx, element, group->side);
    Value *depth = depth_of(tiler, &b, operand, false), *side = build_index(&b, group->side);
    Builder copy = b;
    Value *line = enter_for(&copy, side, "lane");
    Iteration iteration = column_iteration(tiler, &copy, group, line);
    if (!value_is_integer(count_rem(&copy, depth, side), 0))
        build_vector_store(&copy, build_broadcast(&copy, build_zero(&copy, element), group->side),
                           lines, VALUES(line, depth), NULL);
    Value *step = enter_depth(tiler, &copy, operand, &iteration, true);
    build_store(&copy, iteration_value(&iteration, &copy, operand->value), lines,
                VALUES(line, step));

    Value *vectors[MAX_TRANSPOSED], *squares = count_ceil_div(&b, depth, group->side);
    step = count_times(&b, enter_for(&b, squares, "square"), group->side);
    for (int64_t i = 0; i < group->side; i++)
        vectors[i] = build_vector_load(&b, vector, lines, VALUES(build_index(&b, i), step), NULL);
    store_transposed(&b, group, vectors, step);
}

static void fill_transposed(const Tiler *tiler, Builder b, const TileOperand *operand,
                            Value *panels, Value *first_panel) {
    ColumnGroup group = {.panels = panels, .side = transposed_side(tiler, operand)};
    Value *lines = NULL;
    if (!operand_loads_along_sum(tiler->product, operand)) {
        Value *length = count_plus(&b, panel_depth(tiler, &b, operand), group.side);
        lines = build_scratch(&b, tiler->arena, operand->value->type,
                              VALUES(build_index(&b, group.side), length), "columns");
    }
    Builder inner = b;
    Value *tile = enter_for(&inner, tiler->columns.tiles.count, "panel");
    Value *first =
        tiler_first_column(tiler, &inner, count_add(&inner, tiler->columns.tiles.start, tile));
    Value *groups = build_index(&inner, tiler->plan->columns.tile / group.side);
    group.panel = count_add(&inner, first_panel, tile);
    group.first_lane = count_times(&inner, enter_for(&inner, groups, "lanes"), group.side);
    group.first_column = count_add(&inner, first, group.first_lane);
    if (!lines) {
        transpose_loads(tiler, inner, operand, &group);
        return;
    }
    transpose_lines(tiler, inner, operand, &group, lines);
    build_op(&b, OP_MEMREF_DEALLOC, VALUES(lines));
}

/* A whole row of a panel. A compiler might make it a call of memcpy, or use narrower vectors. */
static void copy_vectors(const Tiler *tiler, Builder b, const TileOperand *operand,
                         const Iteration *row, Value *first, Value *panels, Value *const *place) {
    const TilePlan *plan = tiler->plan;
    for (int64_t lane = 0; lane < plan->columns.tile; lane += plan->lanes) {
        Iteration iteration = iteration_fork(row);
        iteration.at[plan->kernel.axes.column] = count_plus(&b, first, lane);
        build_vector_store(&b, load_vector(&iteration, &b, operand->value, plan->lanes), panels,
                           VALUES(place[0], place[1], build_index(&b, lane)), NULL);
    }
}

/* A lane past the last column repeats the panel's first, so that it computes nothing undefined. */
static void fill_panels(const Tiler *tiler, Builder b, const TileOperand *operand, Value *panels,
                        Value *first_panel) {
    if (transposed_side(tiler, operand)) {
        fill_transposed(tiler, b, operand, panels, first_panel);
        return;
    }
    Iteration iteration = iteration_fork(&tiler->task);
    bool runs_along_columns = operand->column_stride != DYNAMIC;
    Value *step = runs_along_columns ? enter_depth(tiler, &b, operand, &iteration, false) : NULL;
    Value *tile = enter_for(&b, tiler->columns.tiles.count, "panel");
    step = step ? step : enter_depth(tiler, &b, operand, &iteration, false);
    Value *panel = count_add(&b, first_panel, tile);
    Value *first = tiler_first_column(tiler, &b, count_add(&b, tiler->columns.tiles.start, tile));
    Value *width = build_index(&b, tiler->plan->columns.tile), *end = width;
    if (is_padded(tiler))
        end = count_min(&b, count_sub(&b, tiler->columns.size, first), width);
    if (tiler->plan->uses_vectors && operand->vector_loop == tiler->plan->kernel.axes.column) {
        Builder whole = b;
        if (is_padded(tiler))
            enter_if(&whole, CMPI_EQ, end, width);
        copy_vectors(tiler, whole, operand, &iteration, first, panels, (Value *[]){panel, step});
        if (!is_padded(tiler))
            return;
        enter_if(&b, CMPI_NE, end, width);
    }
    Builder copy = b;
    Value *lane = enter_parallel(&copy, tiler->zero, end, "lane");
    iteration.at[tiler->plan->kernel.axes.column] = count_add(&copy, first, lane);
    build_store(&copy, iteration_value(&iteration, &copy, operand->value), panels,
                VALUES(panel, step, lane));
    if (!is_padded(tiler))
        return;
    Value *padding = build_load(&b, panels, VALUES(panel, step, tiler->zero));
    lane = enter_parallel(&b, end, width, "lane");
    build_store(&b, padding, panels, VALUES(panel, step, lane));
}

static Value *allocate_panels(const Tiler *tiler, Builder *b, const TileOperand *operand,
                              Value *count) {
    return build_scratch(
        b, tiler->arena, operand->value->type,
        VALUES(count, panel_depth(tiler, b, operand), build_index(b, tiler->plan->columns.tile)),
        "packed");
}

Value *pack_block_panels(const Tiler *tiler, Builder *b, const TileOperand *operand) {
    Value *panels = allocate_panels(tiler, b, operand, tiler->columns.tiles.capacity);
    fill_panels(tiler, *b, operand, panels, tiler->zero);
    return panels;
}

/* Among panels that are packed whole: they are ordered by the other levels, and then by tile. */
static Value *whole_panel_number(const Tiler *tiler, Builder *b, const TileOperand *operand,
                                 Value *tile) {
    const Product *product = tiler->product;
    Value *number = build_index(b, 0);
    for (int i = 0; i < product->level_count; i++)
        if (loop_set_has(operand->loops, i) && i != tiler->plan->kernel.axes.column)
            number =
                count_add(b, count_times(b, number, product->loops[i].trips), tiler->task.at[i]);
    return count_add(b, count_mul(b, number, tiler->columns.tile_count), tile);
}

/* Each panel is a task of its own, whose one block is the whole sum. */
Value *pack_whole_panels(const Tiler *tiler, Builder *b, const TileOperand *operand) {
    const Product *product = tiler->product;
    const Op *loop = operand->packed_before;
    int column = tiler->plan->kernel.axes.column, levels = product->level_count;
    Tiler whole = *tiler;
    whole.zero = build_index(b, 0);
    whole.one = build_index(b, 1);
    whole.task = iteration_fork(&tiler->task);
    whole.task.copied = loop;
    whole.columns.size = build_index(b, product->loops[column].trips);
    whole.columns.tile_count = count_ceil_div(b, whole.columns.size, tiler->plan->columns.tile);
    Value *counts[MAX_PRODUCT_LOOPS], *count = whole.one;
    for (int i = 0; i < product->loop_count; i++) {
        counts[i] = i == column                       ? whole.columns.tile_count
                    : loop_set_has(operand->loops, i) ? build_index(b, product->loops[i].trips)
                                                      : whole.one;
        whole.ranges[i] = (BlockRange){whole.zero, counts[i], counts[i]};
        count = i < levels ? count_mul(b, count, counts[i]) : count;
    }
    Value *panels = allocate_panels(&whole, b, operand, count);
    Builder fill = *b;
    enter_if(&fill, CMPI_SLT, op_operand(loop, 0), op_operand(loop, 1));
    enter_parallel_nest(&fill, tiler->arena, (ValueList){counts, (size_t)levels}, whole.task.at);
    whole.columns.tiles = (BlockRange){whole.task.at[column], whole.one, whole.one};
    fill_panels(&whole, fill, operand, panels,
                whole_panel_number(&whole, &fill, operand, whole.task.at[column]));
    return panels;
}

/* Rows */

static ValueList row_subscripts(const Tiler *tiler, const TileOperand *operand, Value *row,
                                Value *step) {
    Value **subscripts = ARENA_ARRAY(tiler->arena, Value *, 2);
    subscripts[!operand->is_dense_along_sum] = row;
    subscripts[operand->is_dense_along_sum] = step;
    return (ValueList){subscripts, 2};
}

Value *pack_rows(const Tiler *tiler, Builder *b, const TileOperand *operand,
                 const RegisterTile *tile) {
    int64_t rows = operand_has_rows(&tiler->plan->kernel, operand) ? tiler->plan->rows.tile : 1;
    ValueList sizes =
        row_subscripts(tiler, operand, build_index(b, rows), depth_of(tiler, b, operand, true));
    Value *buffer = build_scratch(b, tiler->arena, operand->value->type, sizes, "packed_rows");
    Builder copy = *b;
    Iteration depth = iteration_fork(&tiler->task);
    Value *step = enter_depth(tiler, &copy, operand, &depth, operand->is_dense_along_sum);
    for (int64_t row = 0; row < rows; row++) {
        Iteration iteration = iteration_fork(&tile->rows[row]);
        for (int i = tiler->product->level_count; i < tiler->product->loop_count; i++)
            iteration.at[i] = depth.at[i];
        build_store(&copy, iteration_value(&iteration, &copy, operand->value), buffer,
                    row_subscripts(tiler, operand, build_index(&copy, row), step));
    }
    return buffer;
}

/* Windows */

static Value *axis_size(const Tiler *tiler, Builder *b, const WindowAxis *axis, bool is_bound) {
    Value *size = tiler->one;
    for (int i = 0; i < tiler->product->loop_count; i++) {
        if (!loop_set_has(axis->loops, i))
            continue;
        Value *count =
            is_bound ? count_max(b, tiler->ranges[i].capacity, tiler->one) : tiler->ranges[i].count;
        size = count_add(
            b, size,
            count_times(b, count_plus(b, count, -1), (int64_t)magnitude(axis->factors[i])));
    }
    return size;
}

/* The step of a loop at which the axis is least, within the block. */
static Value *axis_origin(const Tiler *tiler, Builder *b, const WindowAxis *axis, int loop) {
    const BlockRange *range = &tiler->ranges[loop];
    return axis->factors[loop] > 0 ? range->start
                                   : count_add(b, range->start, count_plus(b, range->count, -1));
}

/* The formula sees only the sum along each axis, so one loop of it can do all the moving. */
Value *pack_window(const Tiler *tiler, Builder *b, const TileOperand *operand) {
    const Product *product = tiler->product;
    size_t rank = operand->window.count;
    Value *sizes[MAX_PRODUCT_LOOPS], *place[MAX_PRODUCT_LOOPS];
    for (size_t d = 0; d < rank; d++)
        sizes[d] = axis_size(tiler, b, &operand->window.items[d], true);
    Value *buffer =
        build_scratch(b, tiler->arena, operand->value->type, (ValueList){sizes, rank}, "window");
    Builder copy = *b;
    for (int i = product->level_count; i < product->loop_count; i++)
        if (loop_set_has(operand->loops, i) && product->loops[i].least_trips == 0)
            enter_if(&copy, CMPI_SGT, tiler->ranges[i].count, tiler->zero);
    Iteration iteration = iteration_fork(&tiler->task);
    for (size_t d = 0; d < rank; d++) {
        const WindowAxis *axis = &operand->window.items[d];
        for (int i = 0; i < product->loop_count; i++)
            if (loop_set_has(axis->loops, i))
                iteration.at[i] = axis_origin(tiler, &copy, axis, i);
        Value *size = axis_size(tiler, &copy, axis, false);
        place[d] = d + 1 < rank ? enter_for(&copy, size, "place")
                                : enter_parallel(&copy, tiler->zero, size, "place");
        Value **moving = &iteration.at[axis->unit_loop];
        *moving = axis->factors[axis->unit_loop] > 0 ? count_add(&copy, *moving, place[d])
                                                     : count_sub(&copy, *moving, place[d]);
    }
    build_store(&copy, iteration_value(&iteration, &copy, operand->value), buffer,
                (ValueList){place, rank});
    return buffer;
}

static ValueList window_subscripts(const Tiler *tiler, Builder *b, const TileOperand *operand,
                                   const RegisterTile *tile, Value *const *steps, int64_t row,
                                   Value *lane) {
    Value **place = ARENA_ARRAY(tiler->arena, Value *, operand->window.count);
    for (size_t d = 0; d < operand->window.count; d++) {
        const WindowAxis *axis = &operand->window.items[d];
        place[d] = tiler->zero;
        for (int i = 0; i < tiler->product->loop_count; i++) {
            if (!loop_set_has(axis->loops, i))
                continue;
            const BlockRange *range = &tiler->ranges[i];
            Value *step = steps[i];
            if (i == tiler->plan->kernel.axes.column)
                step = count_add(b, count_sub(b, tile->first_column, range->start), lane);
            else if (i < tiler->product->level_count)
                step = count_sub(b, tile->rows[row].at[i], range->start);
            if (axis->factors[i] < 0)
                step = count_sub(b, count_plus(b, range->count, -1), step);
            place[d] =
                count_add(b, place[d], count_times(b, step, (int64_t)magnitude(axis->factors[i])));
        }
    }
    return (ValueList){place, operand->window.count};
}

ValueList packed_subscripts(const Tiler *tiler, Builder *b, const TileOperand *operand,
                            const RegisterTile *tile, Value *const *steps, int64_t row,
                            Value *lane) {
    if (operand->source == SOURCE_WINDOW)
        return window_subscripts(tiler, b, operand, tile, steps, row, lane);
    Value *step = tiler->zero;
    for (int i = 0; i < tiler->product->loop_count; i++) {
        if (!loop_set_has(depth_loops(tiler, operand), i))
            continue;
        const BlockRange *range = &tiler->ranges[i];
        if (is_packed_whole(operand))
            step = count_add(b, count_times(b, step, tiler->product->loops[i].trips),
                             count_add(b, range->start, steps[i]));
        else
            step = count_add(b, count_mul(b, step, range->count), steps[i]);
    }
    if (operand->source == SOURCE_ROWS)
        return row_subscripts(tiler, operand, build_index(b, row), step);
    Value *panel = tile->column_tile;
    if (is_packed_whole(operand))
        panel =
            whole_panel_number(tiler, b, operand, count_add(b, tiler->columns.tiles.start, panel));
    Value *place[] = {panel, step, lane};
    return (ValueList){arena_copy(tiler->arena, place, sizeof place), COUNT_OF(place)};
}
