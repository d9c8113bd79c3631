/* Tries every axis and shape of a tile, and takes the cheapest. A cost is the time of one thread,
 * in units of one op on a vector or a scalar. The blocks follow Goto and van de Geijn, but that the
 * packed block of the column operand lives in a core's own cache, so threads share nothing. */
#include "passes/block/plan.h"

#include "analysis/cost.h"
#include "analysis/reduction.h"
#include "analysis/stride.h"
#include "passes/block/reuse.h"
#include "support/checked.h"

#include <math.h>

/* Unless the rows of a tile lie at fixed offsets, each takes one of about 16 address registers. */
enum { MAX_ADDRESSED_ROWS = 8, MAX_CHOSEN_ROWS = 12, MAX_TILE_VECTORS = 8 };

/* A shorter sum is unrolled by the C compiler, which then makes vectors of the level around it. */
enum { LEAST_STEPS = 4 };

/* Entering and leaving a tile, in latencies of one step: its last, and a mispredicted branch. */
enum { TILE_OVERHEAD = 5 };

/* Loads and arithmetic have their own units, but share the instruction stream. */
static const double LOAD_INTERFERENCE = 0.2;

/* For each byte: a square of 8 vectors of 32 bytes takes 24 shuffles and 8 stores. */
static const double TRANSPOSITION_COST = 32.0 / 256;

/* Processors have about twice as many units for scalars as for their widest vectors. */
static const double SCALAR_COST = 0.5;

/* Tiles take much more code, so they must win by more than the error of these estimates. */
static const double LEAST_SPEEDUP = 1.25;

typedef struct {
    const Product *product;
    const Machine *machine;
    TileOptions options;
    int64_t threads;
    int innermost;  /* the last level that is no unit */
    double results; /* of the whole nest */
    TilePlan best;
} PlanSearch;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t at_least_1(double a) { return a < 1 ? 1 : a < INT32_MAX ? (int64_t)a : INT32_MAX; }
static double tiles_of(double size, int64_t tile) { return ceil(size / (double)tile); }

bool plan_suspends_sums(const Product *product, const TilePlan *plan) {
    return product->sum_count > 1 || plan->block_trips[product->sums[0].outermost] != 0;
}

bool plan_overlaps_tiles(const Product *product, const TilePlan *plan) {
    const ProductLoop *column = &product->loops[plan->kernel.axes.column];
    return plan->kernel.reads_in_place &&
           !(product_loop_is_static(column) && column->trips % plan->columns.tile == 0);
}

static double element_bytes(const TileOperand *operand) {
    return (double)type_byte_size(operand->value->type);
}

/* The trips of the sum's loops that the operand varies with, in one block. */
static double block_depth(const Product *product, const TilePlan *plan,
                          const TileOperand *operand) {
    double depth = 1;
    for (int i = 0; i < product->loop_count; i++)
        if (loop_set_has(operand->loops & product->sums[operand->sum].loops, i))
            depth *=
                (double)(plan->block_trips[i] ? plan->block_trips[i] : product->loops[i].trips);
    return depth;
}

/* Whether the tiles read a column operand from many pages in turn, with little reuse. */
static bool streams_columns(const PlanSearch *search, const TileKernel *kernel, int sum) {
    for (size_t i = 0; i < kernel->operands.count; i++) {
        const TileOperand *operand = &kernel->operands.items[i];
        if (operand->sum == sum && operand->source == SOURCE_FORMULA && operand->is_scattered &&
            operand_has_columns(kernel, operand) &&
            operand->bytes > (double)machine_near_bytes(search->machine))
            return true;
    }
    return false;
}

/* The bytes of column operands for one column and a whole sum. */
static double column_bytes(const Product *product, const TilePlan *plan, int sum) {
    double bytes = 0;
    for (size_t i = 0; i < plan->kernel.operands.count; i++) {
        const TileOperand *operand = &plan->kernel.operands.items[i];
        if (operand->sum == sum && operand_has_columns(&plan->kernel, operand) &&
            !operand_has_rows(&plan->kernel, operand))
            bytes += element_bytes(operand) * block_depth(product, plan, operand);
    }
    return bytes;
}

static double block_budget(const Machine *machine) { return (double)machine_near_bytes(machine); }

/* A square block of the column operand would balance the passes over the row operand, one for each
 * block of columns, against those over the sums, one for each block of a sum. The latter cost
 * memory too, so a sum of up to three such sides stays whole. */
static void cut_sum_loop(const PlanSearch *search, TilePlan *plan, int sum, int position) {
    const Product *product = search->product;
    const ProductLoop *loop = &product->loops[position];
    double inner = product_trips(product, product->sums[sum].loops & ~loop->enclosing);
    double step_bytes = column_bytes(product, plan, sum) / (double)loop->trips;
    double budget = block_budget(search->machine), whole, block;
    if (streams_columns(search, &plan->kernel, sum)) {
        /* Each step is a stream of its own, and the other operands and the sums need some too. */
        whole = block = (double)search->machine->streams / 2 / inner;
    } else {
        double bytes = (double)type_byte_size(plan->kernel.widest_type);
        double side = sqrt(budget / bytes);
        double columns =
            tiles_of((double)product->loops[plan->kernel.axes.column].trips, plan->columns.tile) *
            (double)plan->columns.tile;
        bool has_row_tiles =
            product_trips(product, plan->kernel.axes.rows) > (double)plan->rows.tile;
        double width =
            fmax((double)plan->columns.tile, has_row_tiles ? fmin(columns, side / 3) : 0);
        whole = budget / width / fmax(step_bytes, bytes * inner / side);
        block = whole / 2;
        bool packs = false;
        for (size_t i = 0; i < plan->kernel.operands.count; i++)
            packs |= plan->kernel.operands.items[i].source != SOURCE_FORMULA;
        if (!packs && (step_bytes == 0 || !plan->kernel.axes.rows))
            return;
    }
    if ((double)loop->most_trips <= whole)
        return;
    int64_t most = at_least_1(block);
    bool is_static = product_loop_is_static(loop);
    plan->block_trips[position] =
        is_static ? ceil_div(loop->trips, ceil_div(loop->trips, most)) : most;
    if (whole < 1 && is_static && position + 1 < product->loop_count && (loop + 1)->continues_outer)
        cut_sum_loop(search, plan, sum, position + 1);
}

/* The elements of a window for a block of this many rows and columns. */
static double window_elements(const Product *product, const TilePlan *plan,
                              const TileOperand *operand, double rows, double columns) {
    double counts[MAX_PRODUCT_LOOPS], elements = 1;
    for (int i = product->loop_count; i-- > 0;) {
        counts[i] = (double)(plan->block_trips[i] ? plan->block_trips[i] : product->loops[i].trips);
        if (loop_set_has(plan->kernel.axes.rows, i) &&
            !(plan->kernel.axes.rows & (loop_set_of(i) - 1)))
            counts[i] = fmin(counts[i], ceil(rows));
        else if (loop_set_has(plan->kernel.axes.rows, i))
            rows /= counts[i];
    }
    counts[plan->kernel.axes.column] = columns;

    for (size_t k = 0; k < operand->window.count; k++) {
        double size = 1;
        for (int i = 0; i < product->loop_count; i++)
            size += (double)magnitude(operand->window.items[k].factors[i]) * (counts[i] - 1);
        elements *= size;
    }
    return elements;
}

static double window_bytes(const Product *product, const TilePlan *plan) {
    double bytes = 0;
    for (size_t i = 0; i < plan->kernel.operands.count; i++) {
        const TileOperand *operand = &plan->kernel.operands.items[i];
        if (operand->source == SOURCE_WINDOW)
            bytes += element_bytes(operand) *
                     window_elements(product, plan, operand,
                                     (double)(plan->rows.block_tiles * plan->rows.tile),
                                     (double)(plan->columns.block_tiles * plan->columns.tile));
    }
    return bytes;
}

static int64_t most_tiles(const Product *product, LoopSet loops, int64_t tile) {
    double size = 1;
    for (int i = 0; i < product->level_count; i++)
        size *= loop_set_has(loops, i) ? (double)product->loops[i].most_trips : 1;
    return at_least_1(tiles_of(size, tile));
}

/* The largest blocks that the cache allows. */
static void limit_blocks(const PlanSearch *search, TilePlan *plan) {
    const Product *product = search->product;
    const Machine *machine = search->machine;
    TileAxes axes = plan->kernel.axes;
    double sum_bytes = 0, bytes = 0, budget = block_budget(machine);
    for (int sum = 0; sum < product->sum_count; sum++) {
        cut_sum_loop(search, plan, sum, product->sums[sum].outermost);
        bytes = fmax(bytes, column_bytes(product, plan, sum));
        sum_bytes += (double)type_byte_size(plan->kernel.widest_type) *
                     (double)product->sums[sum].op->result_count;
    }
    /* A block with no more rows than an assumed size repays its packing, and leaves other tasks. */
    double rows = (double)machine->assumed_size, columns = budget / fmax(bytes, sum_bytes);
    if (plan_suspends_sums(product, plan)) {
        rows = fmin(rows, product_trips(product, axes.rows));
        double room = rows > (double)plan->rows.tile ? budget : (double)machine->l1_bytes / 2;
        columns = fmin(columns, fmax(room / sum_bytes / rows, sqrt(budget / sum_bytes) / 2));
    }
    plan->columns.block_tiles =
        least(at_least_1(columns / (double)plan->columns.tile),
              most_tiles(product, loop_set_of(axes.column), plan->columns.tile));
    rows = (double)machine->assumed_size;
    if (plan_suspends_sums(product, plan))
        rows = fmin(rows, (double)machine->l2_bytes / sum_bytes /
                              (double)(plan->columns.block_tiles * plan->columns.tile));
    plan->rows.block_tiles = least(at_least_1(ceil(rows / (double)plan->rows.tile)),
                                   most_tiles(product, axes.rows, plan->rows.tile));
    while (window_bytes(product, plan) > budget / 2) {
        AxisCut *cut = plan->rows.block_tiles > 1 ? &plan->rows : &plan->columns;
        if (cut->block_tiles == 1)
            break;
        cut->block_tiles = cut->block_tiles * 3 / 4;
    }
}

/* The registers that the tile needs beside its sums. */
static int64_t operand_registers(const TilePlan *plan) {
    int64_t vectors = plan->columns.tile / plan->lanes, count = 1;
    for (size_t i = 0; i < plan->kernel.operands.count; i++) {
        const TileOperand *operand = &plan->kernel.operands.items[i];
        if (operand_has_columns(&plan->kernel, operand) &&
            !operand_has_rows(&plan->kernel, operand))
            count += plan->rows.tile > 1 ? vectors : 0;
    }
    /* A row's one product can take the register of its factor. */
    bool needs_temporary = plan->kernel.tile_cost > plan->kernel.steps && vectors > 1;
    return count + needs_temporary;
}

/* Of loading one vector of the operand. */
static double load_cost(const PlanSearch *search, const TilePlan *plan,
                        const TileOperand *operand) {
    if (!operand_has_columns(&plan->kernel, operand))
        return operand->source == SOURCE_FORMULA ? fmax(1, operand->cost) : 1;
    int64_t stride = operand->source == SOURCE_FORMULA ? operand->column_stride
                     : operand->source == SOURCE_WINDOW
                         ? VEC_LAST(&operand->window).factors[plan->kernel.axes.column]
                         : 1;
    /* A block of the column operand is too large for the first cache. */
    double cost =
        (stride <= 1 ? 1 : 2 * (double)stride) +
        (operand_has_rows(&plan->kernel, operand) ? 0 : (double)search->machine->cache_cost);
    /* The vectors of a window start anywhere, so most of them straddle two lines. */
    cost += operand->source == SOURCE_WINDOW && operand->window.count &&
            VEC_LAST(&operand->window).loops != loop_set_of(plan->kernel.axes.column);
    bool is_far = operand->source == SOURCE_FORMULA && operand->is_scattered &&
                  operand->bytes > (double)search->machine->l1_bytes;
    return cost + (is_far ? (double)search->machine->gather_cost : 0);
}

/* Of one tile, through all the blocks of its sums. */
static double tile_cost(const PlanSearch *search, const TilePlan *plan) {
    const TileKernel *kernel = &plan->kernel;
    double rows = (double)plan->rows.tile,
           vectors = (double)plan->columns.tile / (double)plan->lanes;
    double arithmetic = (kernel->tile_cost * rows + kernel->column_cost) * vectors, loads = 0;
    for (size_t i = 0; i < kernel->operands.count; i++) {
        const TileOperand *operand = &kernel->operands.items[i];
        loads += operand->uses * load_cost(search, plan, operand) *
                 (operand_has_rows(kernel, operand) ? rows : 1) *
                 (operand_has_columns(kernel, operand) ? vectors : 1);
    }
    double latency = kernel->steps * (double)search->machine->ops_in_flight;
    double cost =
        fmax(fmax(arithmetic, latency), loads) + LOAD_INTERFERENCE * loads + kernel->steps;
    for (int sum = 0; sum < search->product->sum_count; sum++) {
        const SumNest *nest = &search->product->sums[sum];
        double blocks = 1;
        for (int i = 0; i < search->product->loop_count; i++)
            if (loop_set_has(nest->loops, i) && plan->block_trips[i])
                blocks *= tiles_of((double)search->product->loops[i].trips, plan->block_trips[i]);
        cost += blocks * ((double)(TILE_OVERHEAD * search->machine->ops_in_flight) +
                          (double)search->machine->cache_cost * rows * vectors *
                              (double)nest->op->result_count);
    }
    return cost;
}

/* Of bringing one element into the core, from an array of this size. */
static double fetch_cost(const Machine *machine, const Type *element, double bytes) {
    double size = (double)type_byte_size(element);
    if (bytes <= (double)machine_near_bytes(machine))
        return size * (double)machine->cache_cost / (double)machine->line_bytes;
    int64_t rate = bytes <= (double)machine->l3_bytes ? machine->l3_bytes_per_cycle
                                                      : machine->memory_bytes_per_cycle;
    return size * (double)machine->ops_per_cycle / (double)rate;
}

/* Reading in runs of this length is so much slower than reading straight on, since at the start of
 * each the prefetcher has yet to see it, and as long again to get ahead. */
static double restart_factor(const Machine *machine, double run_bytes) {
    double lead = (double)(2 * machine->prefetch_lines * machine->line_bytes);
    return 1 + lead / fmax(run_bytes, (double)machine->line_bytes);
}

/* Of preparing the operand for one task. */
static double operand_cost(const PlanSearch *search, const TilePlan *plan,
                           const TileOperand *operand, double rows, double columns) {
    const Product *product = search->product;
    const TileKernel *kernel = &plan->kernel;
    double lanes = (double)machine_lanes(search->machine, operand->value->type);
    double scalar = operand->cost + (double)search->machine->cache_cost;
    double depth = product_trips(product, operand->loops & product->sums[operand->sum].loops);
    double elements = depth * (operand_has_rows(kernel, operand) ? rows : 1) *
                      (operand_has_columns(kernel, operand) ? columns : 1);
    double fetch = fetch_cost(search->machine, operand->value->type, operand->bytes);
    switch (operand->source) {
    case SOURCE_PANELS:
        if (operand->is_constant || operand->packed_before)
            return elements * fetch;
        if (operand->column_stride == DYNAMIC || operand->is_scattered)
            fetch *= restart_factor(search->machine, element_bytes(operand) *
                                                         (operand->column_stride == DYNAMIC
                                                              ? block_depth(product, plan, operand)
                                                              : columns));
        if (operand->column_stride != DYNAMIC)
            return elements * (fetch + scalar * fmax(1, (double)operand->column_stride) / lanes);
        if (!operand->is_dense_along_sum || !plan->uses_vectors)
            return elements * (fetch + scalar);
        return elements * (fetch + TRANSPOSITION_COST * element_bytes(operand) +
                           (operand_loads_along_sum(product, operand) ? 0 : scalar / lanes));
    case SOURCE_ROWS:
        return elements * (fetch + (operand->is_dense_along_sum ? scalar / lanes : scalar));
    case SOURCE_WINDOW:
        return window_elements(product, plan, operand, rows, columns) * depth /
               block_depth(product, plan, operand) * (fetch + 2 * scalar / lanes);
    default:
        return operand->is_scattered || !(operand->loops & kernel->axes.rows) ? 0
                                                                              : elements * fetch;
    }
}

static double block_count(double tiles, const AxisCut *cut) {
    double multiple = (double)cut->block_multiple;
    return fmin(tiles, ceil(tiles_of(tiles, cut->block_tiles) / multiple) * multiple);
}

/* Deals the tasks to the threads: `split` ways along the columns, and the rest along the rows. */
static double threaded_cost(const PlanSearch *search, TilePlan *plan, int64_t split, double tile) {
    const Product *product = search->product;
    TileAxes axes = plan->kernel.axes;
    double rows = product_trips(product, axes.rows);
    double columns = (double)product->loops[axes.column].trips;
    double outer = search->results / rows / columns;
    double row_tiles = tiles_of(rows, plan->rows.tile);
    double column_tiles = tiles_of(columns, plan->columns.tile);
    plan->columns.block_multiple = split;
    double column_blocks = block_count(column_tiles, &plan->columns);
    double others = round(outer * column_blocks);
    /* Among many tasks, one more for some threads matters little. */
    plan->rows.block_multiple =
        others >= 8 * (double)search->threads
            ? 1
            : search->threads / (int64_t)gcd((uint64_t)others, (uint64_t)search->threads);
    double row_blocks = block_count(row_tiles, &plan->rows);
    double tasks = tiles_of(others * row_blocks, search->threads);
    /* Blocks differ by a tile. A thread with one task may have the largest; more even out. */
    double height = ceil(tasks * row_tiles / row_blocks) / tasks;
    double width = ceil(tasks * column_tiles / column_blocks) / tasks;
    double task = height * width * tile;
    for (size_t i = 0; i < plan->kernel.operands.count; i++)
        task += operand_cost(search, plan, &plan->kernel.operands.items[i],
                             height * (double)plan->rows.tile, width * (double)plan->columns.tile);
    return tasks * task;
}

static void try_shape(PlanSearch *search, TilePlan plan, double epilogue) {
    const Product *product = search->product;
    const ProductLoop *column = &product->loops[plan.kernel.axes.column];
    if (plan_overlaps_tiles(product, &plan) &&
        (!plan.kernel.may_overlap_tiles || column->trips < plan.columns.tile))
        return;
    limit_blocks(search, &plan);
    double tile =
        tile_cost(search, &plan) + epilogue * (double)(plan.rows.tile * plan.columns.tile);
    /* With a ragged edge, every row of every tile finishes in a loop of unknown length. */
    if (column->trips % plan.columns.tile)
        tile += (double)(plan.rows.tile * search->machine->ops_in_flight);
    for (int64_t split = search->threads; split > 0; split /= 2) {
        plan.cost = threaded_cost(search, &plan, split, tile);
        if (plan.cost < search->best.cost)
            search->best = plan;
    }
}

/* Of what the body does outside its sums, for one result, if vectors run along this level. */
static double epilogue_cost(const PlanSearch *search, int level, double lanes) {
    const Product *product = search->product;
    double cost = 0;
    for (const Op *op = product->body->first; op; op = op->next) {
        if (product_sum_of(product, op) != NO_LOOP)
            continue;
        cost += work_total(cost_work(product->analysis, op));
        lanes = op_iterates(op) ? 1 : lanes;
        if (op_is_load(op) || op_is_store(op)) {
            Access access = access_of(product->analysis, op);
            if (access_stride(&access, product->loops[level].iv) == STRIDE_FAR) {
                cost += (double)search->machine->cache_cost;
                lanes = 1;
            }
        }
    }
    return lanes > 1 ? cost / lanes : cost * SCALAR_COST;
}

static bool fits_registers(const PlanSearch *search, const TilePlan *plan) {
    const Product *product = search->product;
    LoopSet rows = plan->kernel.axes.rows;
    bool has_fixed_offsets = (rows & (rows - 1)) == 0;
    for (int i = 0; i < product->level_count; i++)
        has_fixed_offsets &=
            !loop_set_has(rows, i) || (product_loop_is_static(&product->loops[i]) &&
                                       product->loops[i].trips % plan->rows.tile == 0);
    if (plan->rows.tile > MAX_ADDRESSED_ROWS && !has_fixed_offsets)
        return false;
    /* A compiler may give plain loops narrower vectors, so they take only the sums that they need.
     */
    int64_t sums = plan->rows.tile * (plan->columns.tile / plan->lanes) * plan->kernel.live_sums;
    bool is_modest = plan->uses_vectors || sums <= 2 * search->machine->ops_in_flight;
    return sums == plan->kernel.live_sums ||
           (is_modest && sums + operand_registers(plan) <= search->machine->vector_registers);
}

static int64_t most_rows(const PlanSearch *search, TileAxes axes) {
    const Product *product = search->product;
    int64_t rows = at_least_1(product_trips(product, axes.rows));
    return least(rows, search->options.rows ? search->options.rows : MAX_CHOSEN_ROWS);
}

static void try_axes(PlanSearch *search, TileAxes axes) {
    const Product *product = search->product;
    TileOptions options = search->options;
    TilePlan plan = {.fuses_products = options.fast_math};
    if (!kernel_describe(product, axes, options.fast_math, &plan.kernel) ||
        plan.kernel.steps < LEAST_STEPS)
        return;
    reuse_find(product, &plan.kernel);
    int64_t columns = product->loops[axes.column].trips;
    int64_t bytes = (int64_t)type_byte_size(plan.kernel.widest_type);
    plan.lanes = machine_lanes(search->machine, plan.kernel.widest_type);
    int64_t width = options.row_bytes ? at_least_1((double)options.row_bytes / (double)bytes) : 0;
    while (plan.lanes > 1 && (width % plan.lanes || plan.lanes / 2 >= columns ||
                              (plan.kernel.reads_in_place && plan.lanes > columns)))
        plan.lanes /= 2;
    plan.uses_vectors = options.may_use_vectors && plan.kernel.has_vector_form && plan.lanes > 1;
    double epilogue = epilogue_cost(search, axes.column, (double)plan.lanes);
    int64_t most_vectors =
        least(ceil_div(width ? width : columns, plan.lanes), width ? INT64_MAX : MAX_TILE_VECTORS);
    for (int64_t vectors = width ? most_vectors : 1; vectors <= most_vectors; vectors++)
        for (int64_t rows = most_rows(search, axes); rows > 0; rows--) {
            plan.rows.tile = rows;
            plan.columns.tile = vectors * plan.lanes;
            if (options.rows || (width && rows == 1) || fits_registers(search, &plan))
                try_shape(search, plan, epilogue);
            if (options.rows)
                break;
        }
}

/* The innermost levels of this role, as many as make a block's worth of rows. */
static LoopSet rows_with_role(const PlanSearch *search, LoopRole role, int column) {
    const Product *product = search->product;
    LoopSet rows = 0;
    for (int i = product->level_count; i-- > 0;) {
        if (i == column || product->roles[i] != role || loop_set_has(product->bounding_levels, i) ||
            product->loops[i].most_trips == 1)
            continue;
        rows |= loop_set_of(i);
        if (!product_loop_is_static(&product->loops[i]) ||
            product_trips(product, rows) >= (double)search->machine->assumed_size)
            break;
    }
    return rows;
}

static void try_column(PlanSearch *search, int column) {
    const Product *product = search->product;
    LoopRole role = product->roles[column] == ROLE_COLUMN ? ROLE_ROW : ROLE_COLUMN;
    LoopSet rows = rows_with_role(search, role, column);
    if (rows)
        try_axes(search, (TileAxes){rows, column, true});
    else
        try_axes(search, (TileAxes){0, column, true});
    /* Rows that share nothing still give a narrow tile more sums to work on at once. */
    rows = rows ? rows : rows_with_role(search, product->roles[column], column);
    try_axes(search, (TileAxes){rows, column, false});
}

/* Of one result's sums as they are. Vectors run along a sum that may be reordered and reads
 * densely, and then its lanes are added up. Otherwise a few rows run at once, in scalars. */
static double untiled_cost(const PlanSearch *search, const SumNest *sum) {
    const Product *product = search->product;
    Work work = cost_work(product->analysis, sum->op);
    double lanes = (double)machine_lanes(search->machine, op_result(sum->op, 0)->type);
    int inner = sum->outermost;
    while (inner + 1 < product->loop_count && loop_set_has(sum->loops, inner + 1))
        inner++;
    const ProductLoop *loop = &product->loops[inner];
    bool has_vectors = true;
    for (size_t i = 0; i < loop->op->result_count; i++)
        has_vectors &=
            reduction_may_reorder(reduction_of_result(loop->op, i), search->options.fast_math);
    double fetch = 0;
    for (const Op *op = loop->op; op; op = walk_next(loop->op, op)) {
        if (!op_is_load(op))
            continue;
        Access access = access_of(product->analysis, op);
        has_vectors &= access_stride(&access, loop->iv) != STRIDE_FAR;
        if (loop_set_has(product_variation(product, op_result(op, 0)).loops, search->innermost))
            fetch += product_trips(product, sum->loops) *
                     fetch_cost(search->machine, op_result(op, 0)->type,
                                cost_bytes(product->analysis, access.base).value);
    }
    double scalar = fmax(work.arithmetic, work.accesses);
    if (!has_vectors)
        return fetch + scalar;
    double runs = product_trips(product, sum->loops) / (double)loop->trips;
    return fetch + fmin(scalar, scalar / lanes + runs * lanes * (double)loop->op->result_count);
}

static bool is_inside_parallel_loop(const Op *op) {
    for (op = op_enclosing_loop(op); op; op = op_enclosing_loop(op))
        if (loop_is_parallel(op))
            return true;
    return false;
}

bool plan_choose(const Product *product, TileOptions options, TilePlan *plan) {
    const Machine *machine = product->analysis->machine;
    PlanSearch search = {product, machine, options, .threads = machine->threads,
                         .results = product_trips(product, loop_set_of(product->level_count) - 1)};
    double work = work_total(cost_work(product->analysis, product->nest->op));
    if (work < (double)machine->assumed_size && !options.row_bytes)
        return false;
    if (work < (double)machine->thread_work || is_inside_parallel_loop(product->nest->op))
        search.threads = 1;
    for (int i = 0; i < product->level_count; i++)
        search.innermost = product->loops[i].trips > 1 ? i : search.innermost;
    double untiled = epilogue_cost(&search, search.innermost, 1);
    for (int sum = 0; sum < product->sum_count; sum++)
        untiled += untiled_cost(&search, &product->sums[sum]);
    double limit = untiled * tiles_of(search.results, search.threads) / LEAST_SPEEDUP;
    search.best.cost = limit = options.row_bytes ? INFINITY : limit;
    for (int column = product->level_count; column-- > 0;)
        if (product->loops[column].trips > 1 && !loop_set_has(product->bounding_levels, column))
            try_column(&search, column);
    *plan = search.best;
    return plan->cost < limit;
}
