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
#include "transform/primitives/unroll.h"

#include <math.h>

/* With 4 rows, shared loads are a fifth of all, and more rows gain little. But 4 sums in order
 * would fill a vector, which LLVM then feeds by slow gathers. */
enum { SHARING_ROWS = 4, ORDERED_ROWS = 3 };

/* The processor overlaps shorter sums by itself, as its window holds several. A shorter loop of
 * updates is unrolled by the compiler. */
enum { LEAST_ORDERED_TERMS = 48, LEAST_SHARED_TERMS = 12 };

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
        bool is_update = op_is_store(access->op) && op_is(loop, OP_SCF_PARALLEL);
        bool is_term = op_is_load(access->op) && op_is(loop, OP_SCF_FOR) && loop->result_count &&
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

bool block_rows(PassRun *run, Analysis *analysis, Nest *nest, int64_t rows) {
    const Level *level = row_level(analysis, nest);
    bool fast_math = run->settings.fast_math;
    bool waits =
        longest_run(analysis, level->op, level->op, keeps_order, fast_math) >= LEAST_ORDERED_TERMS;
    bool shares =
        rows_share_array(nest, level) && !calls_functions(run->machine, level->op) &&
        longest_run(analysis, level->op, level->op, NULL, fast_math) >= LEAST_SHARED_TERMS;
    rows = rows ? rows : waits ? ORDERED_ROWS : SHARING_ROWS;
    /* A few sums that wait go through the loop together, which gains as much as threads would. */
    int64_t trips;
    bool takes_all = waits && linear_as_constant(level->trips, &trips) && trips <= rows;
    rows = takes_all ? trips : rows;
    if (rows < 2 || !(waits || shares) ||
        (!takes_all && cost_trips(analysis, level->span).value < 2 * (double)rows) ||
        jam_check(analysis, level->dim.iv, rows, false).reason)
        return false;
    pass_explain(run, level->op, "blocked: %lld iterations share each inner loop", (long long)rows);
    loop_unroll_and_jam(analysis, level->dim.iv, rows);
    return true;
}
