/* A sweep in which each cell needs those before it in both directions, as in Gauss-Seidel, has
 * independent cells along a diagonal. A strip of rows is skewed, so that each row trails the one
 * above, and then runs innermost.
 *
 *   for i                               for s step 8
 *     for j                     ->        for k
 *       A[i, j] = f(A[i, j-1],              parallel i in s..s+8, with j = k - 2 * (i - s) in range
 *                   A[i-1, j+1])              A[i, j] = f(A[i, j-1], A[i-1, j+1])
 */
#include "passes/interleave/interleave.h"

#include "analysis/cost.h"
#include "analysis/dependence_graph.h"
#include "support/checked.h"
#include "transform/primitives/permute.h"
#include "transform/primitives/shift.h"
#include "transform/primitives/split.h"
#include "transform/trial.h"

/* With a larger skew the rows of a strip are too far apart to share their cache lines. */
enum { MAX_SKEW = 16 };

/* An op in a chain takes several times as long as one that overlaps others. But the wavefront has
 * no vectors and longer subscripts, so it only gains if the chain is more than this part of the
 * work. */
enum { LEAST_CHAIN_SHARE = 4 };

/* The cost of the costliest chain of ops from `start` to `end` in one block, or 0. */
static int64_t chain_cost(Analysis *analysis, const Op *start, const Op *end) {
    Map reached = {.arena = analysis->arena};
    map_put(&reached, start, ARENA_NEW(analysis->arena, int64_t));
    for (const Op *op = start->next; op; op = op->next)
        for (size_t i = 0; i < op->operand_count; i++) {
            const Op *maker = value_op(op_operand(op, i));
            const int64_t *before = maker ? map_get(&reached, maker) : NULL;
            if (!before)
                continue;
            if (!map_get(&reached, op))
                map_put(&reached, op, ARENA_NEW(analysis->arena, int64_t));
            int64_t *cost = map_get(&reached, op);
            if (*before + cost_arithmetic(analysis->machine, op) > *cost)
                *cost = *before + cost_arithmetic(analysis->machine, op);
        }
    const int64_t *cost = map_get(&reached, end);
    return cost ? *cost : 0;
}

static bool waits_on_itself(const DependenceGraph *graph, const Op *inner) {
    Analysis *analysis = graph->analysis;
    double work = work_total(cost_iteration_work(analysis, inner));
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        const Op *store = edge->source->access.op, *load = edge->sink->access.op;
        if (edge->carrier != 1 || edge->carried.min != 1 || !op_is_store(store) ||
            !op_is_load(load) || load->block != store->block ||
            op_operand(store, 0)->type->kind != TYPE_FLOAT)
            continue;
        if ((double)(chain_cost(analysis, load, store) * LEAST_CHAIN_SHARE) > work)
            return true;
    }
    return false;
}

/* The least that puts the sink of every edge between rows on a later diagonal, or 0. */
static int64_t skew_for(const DependenceGraph *graph) {
    int64_t skew = 1;
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (edge->carrier > 0)
            continue;
        Range along = edge->common > 1 ? edge_distance(graph, edge, 1) : (Range){0};
        if (!range_within(along, (Interval){-MAX_SKEW, INT64_MAX}))
            return 0;
        if (!along.is_empty && along.min < 1 && ceil_div(1 - along.min, edge->carried.min) > skew)
            skew = ceil_div(1 - along.min, edge->carried.min);
    }
    return skew;
}

static bool skew_strips(Analysis *analysis, Value *row, Value *column, int64_t skew) {
    Linears *linears = &analysis->linears;
    loop_split(analysis, row, analysis->machine->ops_in_flight);
    const Linear *within =
        linear_sub(linears, linear_of(linears, row), loop_span(analysis, row).lower);
    const Linear *offset = linear_scale(linears, within, skew);
    if (shift_check(analysis, column, offset).reason)
        return false;
    loop_shift(analysis, column, offset);
    Permutation plan = permutation_plan(analysis, value_loop(row), VALUES(column, row), false);
    if (plan.refusal.reason)
        return false;
    nest_permute(analysis, &plan);
    const DependenceGraph *graph = dependence_graph_of(analysis, value_loop(row), false);
    if (graph->statements.obstacle || graph_carried_by(graph, row))
        return false;
    loop_set_parallel(analysis, row, true);
    return true;
}

bool interleave_wavefront(PassRun *run, Analysis *analysis, Op *loop) {
    Op *inner = loop_perfect_child(loop);
    Value *row = op_body(loop)->args[0];
    int64_t rows = run->machine->ops_in_flight;
    if (!inner || loop_dim_count(inner) != 1 || !op_is_flat(inner) ||
        split_check(analysis, row, rows).reason ||
        cost_iterations(analysis, loop).value < (double)rows / 2)
        return false;
    const DependenceGraph *graph = dependence_graph_of(analysis, loop, false);
    int64_t skew = waits_on_itself(graph, inner) ? skew_for(graph) : 0;
    /* The diagonals at both ends of a strip are not full. */
    if (skew == 0 || cost_iterations(analysis, inner).value < (double)(skew * rows))
        return false;
    Trial trial = trial_begin(analysis, loop);
    bool is_skewed = skew_strips(analysis, trial_twin(&trial, row),
                                 trial_twin(&trial, op_body(inner)->args[0]), skew);
    if (is_skewed)
        pass_explain(run, loop, "skewed strips of %lld rows by %lld, which now run as a wavefront",
                     (long long)rows, (long long)skew);
    trial_end(&trial, is_skewed);
    return is_skewed;
}
