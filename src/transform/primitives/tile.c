#include "transform/primitives/tile.h"

#include "analysis/dependence_graph.h"
#include "analysis/extremes.h"
#include "transform/primitives/split.h"

static Refusal check_edge(const DependenceGraph *graph, const Edge *edge, Tiling *plan) {
    for (size_t depth = edge->carrier; depth < plan->count; depth++) {
        if (plan->loops[depth].size == 0)
            continue;
        /* A load that stands outside the loop runs again in each of its tiles. */
        Range distance = depth < edge->common ? edge_distance(graph, edge, depth) : (Range){0};
        plan->loops[depth].is_parallel &= range_within(distance, (Interval){0, 0});
        if (!range_within(distance, (Interval){0, INT64_MAX}) && !edge->is_reduction)
            return (Refusal){"a dependence would point to an earlier tile",
                             {&edge->source->access, &edge->sink->access, distance}};
    }
    return (Refusal){0};
}

/* All the values that the loop takes in one run of `scope`. */
static Span hull_over(Analysis *analysis, Value *iv, const Op *scope) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, iv);
    return (Span){linear_extreme_over(linears, span.lower, scope, END_LEAST),
                  linear_extreme_over(linears, span.upper, scope, END_GREATEST), span.step};
}

static Refusal check_bounds(Analysis *analysis, const Op *outer, Value *iv, int64_t size) {
    Linears *linears = &analysis->linears;
    Refusal refusal = split_check(analysis, iv, size);
    if (refusal.reason)
        return refusal;
    Span span = loop_span(analysis, iv), hull = hull_over(analysis, iv, outer);
    Span reached[] = {span, loop_span(analysis, op_body(outer)->args[0])};
    if (!hull.lower || !hull.upper || (hull.lower != span.lower && !linear_is(span.step, 1)))
        return refuse("a bound depends on more than the loops around it");
    const Linear *past = linear_offset(linears, hull.upper, size * span.step->constant);
    if (!linear_fits(linears, hull.lower, reached, 2) ||
        !linear_fits(linears, hull.upper, reached, 2) || !linear_fits(linears, past, reached, 2) ||
        !linear_has_room(span.lower, span.upper))
        return refuse("the bounds of its tiles may overflow");
    return (Refusal){0};
}

Tiling tiling_plan(Analysis *analysis, Op *outer, const int64_t *sizes, size_t count,
                   bool fast_math) {
    ValueVec nest = perfect_nest_of(analysis->arena, outer);
    assert(count <= nest.count);
    Tiling plan = {.refusal = refuse(outer->result_count ? "it carries values" : NULL),
                   .outer = outer,
                   .count = count};
    bool is_all_parallel = true;
    for (size_t i = 0; i < count; i++) {
        plan.loops[i].iv = nest.items[i];
        plan.loops[i].size = sizes[i];
        is_all_parallel &= plan.loops[i].is_parallel = iv_is_parallel(nest.items[i]);
        for (const Op *op = value_loop(nest.items[i])->prev; i > 0 && op; op = op->prev)
            is_all_parallel &= value_loop(nest.items[i]) == outer || !op_is_load(op);
        if (!plan.refusal.reason)
            plan.refusal = sizes[i] ? check_bounds(analysis, outer, nest.items[i], sizes[i])
                                    : loop_check_movable(nest.items[i]);
    }
    if (plan.refusal.reason || is_all_parallel)
        return plan;
    const DependenceGraph *graph = dependence_graph_of(analysis, outer, fast_math);
    plan.refusal = refuse(graph->statements.obstacle);
    for (size_t i = 0; !plan.refusal.reason && i < graph->edges.count; i++)
        plan.refusal = check_edge(graph, &graph->edges.items[i], &plan);
    return plan;
}

/* The nest stays as it is inside the tile, and each loop is clipped to its part of it. */
ValueVec nest_tile(Analysis *analysis, const Tiling *plan) {
    primitive_count(analysis, PRIMITIVE_TILE);
    Linears *linears = &analysis->linears;
    ValueVec tiles = {0};
    Span hulls[MAX_NEST_DEPTH];
    for (size_t i = 0; i < plan->count; i++)
        hulls[i] = hull_over(analysis, plan->loops[i].iv, plan->outer);
    for (size_t i = 0; i < plan->count; i++) {
        Value *iv = plan->loops[i].iv;
        if (plan->loops[i].size == 0)
            continue;
        Op *points = value_loop(plan->loops[0].iv);
        Span span = loop_span(analysis, iv), hull = hulls[i],
             near = hull_over(analysis, iv, points);
        if (linear_fits(linears, near.upper, NULL, 0))
            hull.upper = near.upper;
        if (linear_fits(linears, near.lower, NULL, 0) && linear_is(span.step, 1))
            hull.lower = near.lower;
        hull.step = linear_scale(linears, span.step, plan->loops[i].size);
        Value *tile =
            loop_wrap(analysis, points, hull, plan->loops[i].is_parallel, strip_name(analysis, iv));
        const Linear *start = linear_of(linears, tile);
        const Linear *end = linear_add(linears, start, hull.step);
        loop_set_span(analysis, iv, linear_tight_extreme(linears, start, span.lower, END_GREATEST),
                      linear_tight_extreme(linears, end, span.upper, END_LEAST));
        VEC_PUSH(analysis->arena, &tiles, tile);
    }
    return tiles;
}

void separate_full_tiles(Analysis *analysis, Value *tile, Value *iv) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, tile);
    const Linear *length = linear_sub(linears, span.upper, span.lower);
    const Linear *point = linear_add_scaled(linears, span.lower,
                                            linear_floor_div(linears, length, span.step->constant),
                                            span.step->constant);
    if (linear_of(linears, tile) == span.lower || !point || cut_check(analysis, tile, point).reason)
        return;
    if (loop_cut(analysis, tile, point).before)
        loop_set_span(analysis, iv, NULL,
                      linear_tighten(linears, loop_span(analysis, iv).upper, END_LEAST));
}
