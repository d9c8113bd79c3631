/* Cuts out the one iteration of a loop that all its dependences touch. The rest is parallel.
 *
 *   for j in 0..n                       for j in 0..k:    d[j] = f(d[j], d[k])
 *     d[j] = f(d[j], d[k])      ->      for j in k..k+1:  d[j] = f(d[j], d[k])
 *                                       for j in k+1..n:  d[j] = f(d[j], d[k])
 */
#include "passes/partition/partition.h"

#include "analysis/cost.h"
#include "analysis/dependence_graph.h"
#include "transform/primitives/split.h"

/* Each cut makes three loops of one, so only this many loops of a nest get one. */
enum { MAX_CUT_DEPTH = 3 };

/* The iteration in which `moving` passes the place where `fixed` stays, or NULL. */
static const Linear *meeting_point(Linears *linears, const Access *moving, const Access *fixed,
                                   Value *iv) {
    if (moving->base != fixed->base || !moving->subscripts || !fixed->subscripts)
        return NULL;
    for (size_t d = 0; d < access_rank(moving); d++) {
        const Linear *offset = linear_sub(linears, moving->subscripts[d], linear_of(linears, iv));
        if (linear_is_invariant(offset, value_loop(iv)) &&
            linear_is_invariant(fixed->subscripts[d], value_loop(iv)))
            return linear_sub(linears, fixed->subscripts[d], offset);
    }
    return NULL;
}

static const Linear *pivot_between(Linears *linears, const Access *a, const Access *b, Value *iv) {
    const Linear *point = meeting_point(linears, a, b, iv);
    return point ? point : meeting_point(linears, b, a, iv);
}

/* Cheaper than the graph, and true of few loops. */
static bool may_have_pivot(Analysis *analysis, Value *iv) {
    Footprint footprint = footprint_of(analysis, value_loop(iv));
    const AccessVec *all = &footprint.accesses;
    for (size_t i = 0; all->count <= MAX_REFERENCES && i < all->count; i++)
        for (size_t k = 0; access_writes(&all->items[i]) && k < all->count; k++)
            if (pivot_between(&analysis->linears, &all->items[i], &all->items[k], iv))
                return true;
    return false;
}

static const Linear *pivot_of(Analysis *analysis, Value *iv) {
    if (iv_is_parallel(iv) || value_loop(iv)->result_count || !may_have_pivot(analysis, iv))
        return NULL;
    const DependenceGraph *graph = dependence_graph_of(analysis, value_loop(iv), false);
    const Linear *pivot = NULL;
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (edge->carrier > 0)
            continue;
        const Linear *point =
            pivot_between(&analysis->linears, &edge->source->access, &edge->sink->access, iv);
        if (!point || (pivot && point != pivot))
            return NULL;
        pivot = point;
    }
    return pivot;
}

static void cut_pivots(PassRun *run, Analysis *analysis, Op *loop, size_t cuts_left);

static void cut_inner_pivots(PassRun *run, Analysis *analysis, Value *iv, size_t cuts_left) {
    OpVec inner = iv ? outermost_loops_in(run->arena, value_loop(iv)) : (OpVec){0};
    for (size_t i = 0; i < inner.count; i++)
        cut_pivots(run, analysis, inner.items[i], cuts_left);
}

static void cut_pivots(PassRun *run, Analysis *analysis, Op *loop, size_t cuts_left) {
    Value *iv = op_body(loop)->args[0];
    const Linear *pivot = cuts_left ? pivot_of(analysis, iv) : NULL;
    const Linear *next = linear_offset(&analysis->linears, pivot, 1);
    /* Each side should still fill the vectors or the pipeline. */
    if (!pivot || cost_iterations(analysis, loop).value < 2 * (double)run->machine->ops_in_flight ||
        cut_check(analysis, iv, pivot).reason || cut_check(analysis, iv, next).reason) {
        cut_inner_pivots(run, analysis, iv, cuts_left);
        return;
    }
    pass_explain(run, loop, "cut out the one iteration that its dependences go through");
    run->changes++;
    Cut first = loop_cut(analysis, iv, pivot), second = {0};
    if (first.after && !cut_check(analysis, first.after, next).reason)
        second = loop_cut(analysis, first.after, next);
    cut_inner_pivots(run, analysis, first.before, cuts_left - 1);
    cut_inner_pivots(run, analysis, second.before, cuts_left - 1);
    cut_inner_pivots(run, analysis, second.after, cuts_left - 1);
}

void partition_at_pivots(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    (void)function;
    cut_pivots(run, analysis, loop, MAX_CUT_DEPTH);
}
