/* Estimates the time of a plan, and that of the nest without one. */
#include "passes/block/planner.h"

#include "analysis/cost.h"
#include "analysis/reduction.h"
#include "analysis/stride.h"
#include "support/checked.h"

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

double tile_cost(const PlanSearch *search, const TilePlan *plan) {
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
    double cost = fmax(fmax(arithmetic, latency), loads) +
                  search->machine->load_interference * loads + kernel->steps;
    for (int sum = 0; sum < search->product->sum_count; sum++) {
        const SumNest *nest = &search->product->sums[sum];
        double blocks = 1;
        for (int i = 0; i < search->product->loop_count; i++)
            if (loop_set_has(nest->loops, i) && plan->block_trips[i])
                blocks *= tiles_of((double)search->product->loops[i].trips, plan->block_trips[i]);
        cost +=
            blocks *
            ((double)(search->machine->loop_exit_waits * search->machine->ops_in_flight) +
             (double)search->machine->cache_cost * rows * vectors * (double)nest->op->result_count);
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
        return elements * (fetch + search->machine->transposition_cost * element_bytes(operand) +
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

double threaded_cost(const PlanSearch *search, TilePlan *plan, int64_t split, double tile) {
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

double epilogue_cost(const PlanSearch *search, int level, double lanes) {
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
    return lanes > 1 ? cost / lanes : cost * search->machine->scalar_op_cost;
}

double untiled_cost(const PlanSearch *search, const SumNest *sum) {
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
