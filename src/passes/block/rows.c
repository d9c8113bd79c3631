/* Unroll-and-jam of the last level that holds a loop, as in a matrix-vector product.
 *
 *   for i                       for i step 2
 *     s = for k: s + A[i, k] * x[k]   ->      s, t = for k: s + A[i, k] * x[k], t + A[i+1, k] *
 * x[k]
 *
 * Sums that keep their order wait for each addition, and other rows fill that time. Sums that run
 * in vectors share the loads that do not depend on the row, and so do updates of one array. */
#include "passes/block/rows.h"

#include "analysis/cost.h"
#include "analysis/reduction.h"
#include "analysis/stride.h"
#include "transform/primitives/tile.h"
#include "transform/primitives/unroll.h"

#include <math.h>

/* With 4 rows, shared loads are a fifth of all, and more rows gain little. But 4 sums in order
 * would fill a vector, which LLVM then feeds by slow gathers. */
enum { SHARING_ROWS = 4, ORDERED_ROWS = 3 };

/* A shorter loop of updates is unrolled by the C compiler. */
enum { LEAST_SHARED_TERMS = 12 };

/* The most iterations that a shareable loop of the body runs, with those inside it. */
static double longest_run(Analysis *analysis, const Op *op, const Op *outer,
                          bool (*counts)(const Op *, bool), bool fast_math) {
    double longest = 0;
    for (Op *inner = op_body(op)->first; inner; inner = inner->next) {
        if (!loop_is_shareable(inner, outer) || (counts && !counts(inner, fast_math)))
            continue;
        double below = longest_run(analysis, inner, outer, counts, fast_math);
        longest = fmax(longest, cost_iterations(analysis, inner).value * fmax(below, 1));
    }
    return longest;
}

static bool keeps_order(const Op *loop, bool fast_math) {
    for (size_t i = 0; i < loop->result_count; i++)
        if (!reduction_may_reorder(reduction_of_result(loop, i), fast_math))
            return true;
    return false;
}

/* Whether an inner loop goes through an array that is the same for every row: it updates it, as in
 * a sum of columns, or reads it for a sum. */
static bool rows_share_array(const Nest *nest, const Level *rows) {
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *access = &nest->footprint.accesses.items[i];
        const Op *loop = op_parent(access->op);
        bool is_update = op_is_store(access->op) && loop_is_parallel(loop);
        bool is_term = op_is_load(access->op) && loop_is_sequential(loop) && loop->result_count &&
                       access_stride(access, op_body(loop)->args[0]) != STRIDE_NONE;
        if ((rows->dim.is_parallel ? is_term : is_update) && loop != rows->op &&
            !value_is_inside(access->memref, rows->op) &&
            access_stride(access, rows->dim.iv) == STRIDE_NONE)
            return true;
    }
    return false;
}

static bool calls_functions(const Machine *machine, const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op))
        if (cost_arithmetic(machine, op) >= machine->function_cost)
            return true;
    return false;
}

static const Level *row_level(Analysis *analysis, Nest *nest) {
    const Band *band = &nest->band;
    const Level *level = &band->levels[band->count - 1];
    while (!nest_has_inner_loops(analysis, nest) && level->op == band->inner)
        level--;
    return level;
}

/* The level above, if it is short and would read another array again for each of its steps, as
 * the few rows of a product do. It is best taken whole, through the same inner loop. */
static const Level *few_sharing_rows(const Nest *nest, const Level *rows) {
    const Level *above = rows == nest->band.levels ? NULL : rows - 1;
    int64_t trips;
    return above && above->dim.is_parallel && rows->dim.is_parallel &&
                   linear_as_constant(above->trips, &trips) && trips > 1 && trips <= SHARING_ROWS &&
                   rows_share_array(nest, above)
               ? above
               : NULL;
}

/* Where sequential rows update one long array, each thread takes a strip of it through all the
 * rows, and need not wait for the others after each.
 *
 *   for k                         parallel strips
 *     parallel j           ->       for k
 *       y[j] += A[k, j]               parallel j in the strip
 */
static void strip_for_threads(PassRun *run, Analysis *analysis, const Level *rows) {
    const Machine *machine = run->machine;
    ValueVec nest = perfect_nest_of(run->arena, rows->op);
    for (const Op *op = rows->op; op; op = op_enclosing_loop(op))
        if (loop_is_parallel(op))
            return;
    if (nest.count != 2 || !iv_is_parallel(nest.items[1]) || machine->threads == 1 ||
        work_total(cost_work(analysis, rows->op)) < (double)run->machine->thread_work)
        return;
    double trips = cost_trips(analysis, loop_span(analysis, nest.items[1])).value;
    /* A multiple of a line's bytes is whole lines, whatever the elements are. */
    double lines = ceil(trips / (double)(machine->threads * machine->line_bytes));
    int64_t strip = (int64_t)fmin(fmax(lines, (double)machine->prefetch_lines), INT32_MAX) *
                    machine->line_bytes;
    if (trips <= (double)strip)
        return;
    Tiling tiling = tiling_plan(analysis, rows->op, (int64_t[]){0, strip}, 2, false);
    if (!tiling.refusal.reason && tiling.loops[1].is_parallel)
        nest_tile(analysis, &tiling);
}

/* The rows that are left over take a second copy of the nest, which a few microseconds of work in
 * all do not repay. */
static bool is_too_small_for_rest(Analysis *analysis, const Nest *nest, const Level *level,
                                  int64_t rows) {
    const Machine *machine = analysis->machine;
    int64_t trips;
    if (!linear_as_constant(level->trips, &trips) || trips % rows == 0 || op_is_repeated(nest->op))
        return false;
    Work work = cost_work(analysis, nest->op);
    return work.certainty == SIZES_KNOWN &&
           work_total(work) * (double)machine->barriers_per_start < (double)machine->thread_work;
}

bool block_rows(PassRun *run, Analysis *analysis, Nest *nest, int64_t rows) {
    const Level *level = row_level(analysis, nest);
    bool fast_math = run->settings.fast_math;
    bool waits = longest_run(analysis, level->op, level->op, keeps_order, fast_math) >=
                 (double)run->machine->overlapped_steps;
    bool shares =
        rows_share_array(nest, level) && !calls_functions(run->machine, level->op) &&
        longest_run(analysis, level->op, level->op, NULL, fast_math) >= LEAST_SHARED_TERMS;
    bool is_asked_for = rows != 0;
    rows = rows ? rows : waits ? ORDERED_ROWS : SHARING_ROWS;
    /* A few sums that wait go through the loop together, which gains as much as threads would. */
    int64_t trips;
    bool takes_all = waits && linear_as_constant(level->trips, &trips) && trips <= rows;
    rows = takes_all ? trips : rows;
    if (rows < 2 || !(waits || shares) ||
        (!takes_all && cost_trips(analysis, level->span).value < 2 * (double)rows) ||
        (!is_asked_for && is_too_small_for_rest(analysis, nest, level, rows)) ||
        jam_check(analysis, level->dim.iv, rows, false).reason)
        return false;
    pass_explain(run, level->op, "blocked: %lld iterations share each inner loop", (long long)rows);
    const Level *few = waits ? NULL : few_sharing_rows(nest, level);
    if (!waits)
        strip_for_threads(run, analysis, level);
    Value *iv = level->dim.iv;
    if (few && !jam_check(analysis, few->dim.iv, few->trips->constant, false).reason) {
        Cut cut = loop_unroll_and_jam(analysis, few->dim.iv, few->trips->constant);
        iv = loop_variables_in(run->arena, value_loop(cut.before)).items[1];
    }
    if (iv == level->dim.iv || (iv_is_parallel(iv) && !jam_check(analysis, iv, rows, false).reason))
        loop_unroll_and_jam(analysis, iv, rows);
    return true;
}
