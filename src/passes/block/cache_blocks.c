/* Sizes the blocks of rows, columns and sums. They follow Goto and van de Geijn, except that the
 * packed block of the column operand lives in a core's own cache, so that threads share nothing. */
#include "passes/block/planner.h"

#include "support/checked.h"

double block_depth(const Product *product, const TilePlan *plan, const TileOperand *operand) {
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

/* A square block of the column operand would balance the passes over the row operand, one for each
 * block of columns, against those over the sums, one for each block of a sum. The latter cost
 * memory too, so a sum of up to three such sides stays whole. */
static void cut_sum_loop(const PlanSearch *search, TilePlan *plan, int sum, int position) {
    const Product *product = search->product;
    const ProductLoop *loop = &product->loops[position];
    double inner = product_trips(product, product->sums[sum].loops & ~loop->enclosing);
    double step_bytes = column_bytes(product, plan, sum) / (double)loop->trips;
    double budget = (double)machine_near_bytes(search->machine), whole, block;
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

double window_elements(const Product *product, const TilePlan *plan, const TileOperand *operand,
                       double rows, double columns) {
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

void limit_blocks(const PlanSearch *search, TilePlan *plan) {
    const Product *product = search->product;
    const Machine *machine = search->machine;
    TileAxes axes = plan->kernel.axes;
    double sum_bytes = 0, bytes = 0, budget = (double)machine_near_bytes(machine);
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
        lesser(at_least_1(columns / (double)plan->columns.tile),
               most_tiles(product, loop_set_of(axes.column), plan->columns.tile));
    rows = (double)machine->assumed_size;
    if (plan_suspends_sums(product, plan))
        rows = fmin(rows, (double)machine->l2_bytes / sum_bytes /
                              (double)(plan->columns.block_tiles * plan->columns.tile));
    plan->rows.block_tiles = lesser(at_least_1(ceil(rows / (double)plan->rows.tile)),
                                    most_tiles(product, axes.rows, plan->rows.tile));
    while (window_bytes(product, plan) > budget / 2) {
        AxisCut *cut = plan->rows.block_tiles > 1 ? &plan->rows : &plan->columns;
        if (cut->block_tiles == 1)
            break;
        cut->block_tiles = cut->block_tiles * 3 / 4;
    }
}
