/* Distributes an imperfect nest if that gives a contraction a perfect nest of its own. Any other
 * nest stays whole, since fusion might not find the way back.
 *
 *   for i                               for i, j
 *     for j: C[i, j] *= b       ->        C[i, j] *= b
 *     for k                             for i, k, j
 *       a = A[i, k]                       C[i, j] += A[i, k] * B[k, j]
 *       for j: C[i, j] += a * B[k, j]
 */
#include "passes/normalize/normalize.h"

#include "analysis/contraction.h"
#include "analysis/cost.h"
#include "transform/primitives/distribute.h"
#include "transform/primitives/permute.h"
#include "transform/primitives/split.h"
#include "transform/trial.h"

/* Two loops for its results and one for its sum. */
enum { CONTRACTION_DEPTH = 3 };

static size_t depth_of(const Op *loop) {
    size_t deepest = 0;
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        size_t depth = 0;
        for (const Op *outer = op; op_is_loop(op) && outer != op_parent(loop);
             outer = op_parent(outer))
            depth += op_is_loop(outer) ? loop_dim_count(outer) : 0;
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest;
}

static bool is_contraction(Analysis *analysis, Op *loop) {
    if (!op_starts_band(loop))
        return false;
    Nest nest = nest_summarise(analysis, loop);
    const Band *band = nest_band(analysis, &nest);
    bool *is_free = ARENA_ARRAY(analysis->arena, bool, band->count);
    for (size_t i = 0; i < band->count; i++)
        is_free[i] = nest_level_is_free(analysis, &nest, i);
    return contraction_is_product(contraction_of(analysis, &nest, is_free));
}

static bool holds_private_array(const Op *loop) {
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (op_has(op, ALLOCATES) && op_result(op, 0)->type->rank > 0)
            return true;
    return false;
}

/* Private rows are expanded for a strip of iterations, which keeps them in the cache. */
static bool try_distributing(PassRun *run, Analysis *analysis, Op *loop, bool expands) {
    Trial trial = trial_begin(analysis, loop);
    Value *iv = op_body(trial.copy)->args[0];
    int64_t strip = machine_block_side(run->machine);
    if (expands && !split_check(analysis, iv, strip).reason)
        loop_split(analysis, iv, strip);
    const DependenceGraph *graph = dependence_graph_of(analysis, value_loop(iv), false);
    Distribution plan = distribution_plan(graph, statements_sharing_work(graph), expands);
    OpVec parts = {0};
    if (plan.refusal.reason)
        VEC_PUSH(run->arena, &parts, value_loop(iv));
    else
        parts = nest_distribute(graph, groups_joined_by_block(graph, plan.groups));
    bool is_exposed = false;
    for (size_t i = 0; i < parts.count; i++)
        is_exposed |= is_contraction(analysis, nest_close_up(analysis, parts.items[i]));
    if (is_exposed && parts.count > 1)
        pass_explain(run, loop, "distributed into %zu nests, so that a contraction stands alone",
                     parts.count);
    else if (is_exposed)
        pass_explain(run, loop, "made a perfect nest of a contraction");
    trial_end(&trial, is_exposed);
    run->changes += is_exposed;
    return is_exposed;
}

void expose_contractions(PassRun *run, Analysis *analysis, Op *loop) {
    if (depth_of(loop) < CONTRACTION_DEPTH || !op_starts_band(loop))
        return;
    Op *inner = band_of(analysis, loop).inner;
    if (op_is_flat(inner) || is_contraction(analysis, loop))
        return;
    if (loop->result_count == 0 && !statements_of(analysis, loop).obstacle &&
        (try_distributing(run, analysis, loop, false) ||
         (holds_private_array(loop) && try_distributing(run, analysis, loop, true))))
        return;
    OpVec children = outermost_loops_in(run->arena, loop);
    for (size_t i = 0; i < children.count; i++)
        expose_contractions(run, analysis, children.items[i]);
}
