/* Tries every axis and shape of a tile, and takes the cheapest. */
#include "passes/block/planner.h"

#include "analysis/cost.h"
#include "passes/block/reuse.h"
#include "support/checked.h"

/* Limits on the search. A larger tile would hardly load less for each multiply-add. */
enum { MAX_CHOSEN_ROWS = 12, MAX_TILE_VECTORS = 8 };

/* A shorter sum is unrolled by the C compiler, which then makes vectors of the level around it. */
enum { LEAST_STEPS = 4 };

/* Tiles take much more code, so they must win by more than the error of these estimates. */
static const double LEAST_SPEEDUP = 1.25;

bool plan_suspends_sums(const Product *product, const TilePlan *plan) {
    return product->sum_count > 1 || plan->block_trips[product->sums[0].outermost] != 0;
}

bool plan_overlaps_tiles(const Product *product, const TilePlan *plan) {
    const ProductLoop *column = &product->loops[plan->kernel.axes.column];
    return plan->kernel.reads_in_place &&
           !(product_loop_is_static(column) && column->trips % plan->columns.tile == 0);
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

static bool fits_registers(const PlanSearch *search, const TilePlan *plan) {
    const Product *product = search->product;
    LoopSet rows = plan->kernel.axes.rows;
    bool has_fixed_offsets = (rows & (rows - 1)) == 0;
    for (int i = 0; i < product->level_count; i++)
        has_fixed_offsets &=
            !loop_set_has(rows, i) || (product_loop_is_static(&product->loops[i]) &&
                                       product->loops[i].trips % plan->rows.tile == 0);
    /* A row at no fixed offset takes an address register, and the loops need half of those. */
    if (plan->rows.tile > search->machine->address_registers / 2 && !has_fixed_offsets)
        return false;
    /* A compiler may give plain loops narrower vectors, so they take only the sums that they need.
     */
    int64_t sums = plan->rows.tile * (plan->columns.tile / plan->lanes) * plan->kernel.live_sums;
    bool is_modest = plan->uses_vectors || sums <= 2 * search->machine->ops_in_flight;
    /* Where IR may have no vector ops, the machine is not known either. A tile that hides the
     * latency then does better than one of a single vector, whose loop LLVM unrolls into scalars.
     */
    if (!search->options.may_use_vectors && plan->rows.tile > 1 &&
        product->loops[plan->kernel.axes.column].trips >= 2 * plan->lanes)
        return plan->columns.tile > plan->lanes && sums <= search->machine->ops_in_flight;
    return sums == plan->kernel.live_sums ||
           (is_modest && sums + operand_registers(plan) <= search->machine->vector_registers);
}

static int64_t most_rows(const PlanSearch *search, TileAxes axes) {
    const Product *product = search->product;
    int64_t rows = at_least_1(product_trips(product, axes.rows));
    return lesser(rows, search->options.rows ? search->options.rows : MAX_CHOSEN_ROWS);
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
        lesser(ceil_div(width ? width : columns, plan.lanes), width ? INT64_MAX : MAX_TILE_VECTORS);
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

bool plan_choose(const Product *product, TileOptions options, TilePlan *plan) {
    const Machine *machine = product->analysis->machine;
    PlanSearch search = {product, machine, options, .threads = machine->threads,
                         .results = product_trips(product, loop_set_of(product->level_count) - 1)};
    double work = work_total(cost_work(product->analysis, product->nest->op));
    if (work < (double)machine->assumed_size && !options.row_bytes)
        return false;
    if (work < (double)machine->thread_work || op_is_in_parallel_loop(product->nest->op))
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
