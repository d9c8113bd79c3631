#include "transform/primitives/permute.h"

#include "analysis/dependence_graph.h"
#include "analysis/extremes.h"
#include "transform/dead_code.h"
#include "transform/loops.h"

static size_t position_of(ValueList ivs, const Value *iv) {
    size_t at = 0;
    while (at < ivs.count && ivs.items[at] != iv)
        at++;
    return at;
}

/* Dependences */

/* The first loop of the new order in which the runs differ must still find the source first. */
static Refusal check_edge(const DependenceGraph *graph, const Edge *edge, ValueList old,
                          Permutation *plan) {
    bool is_hoisted = edge->common < plan->count;
    if (is_hoisted && edge->carrier == edge->common)
        return (Refusal){"a load between its loops can't move into them",
                         edge_evidence(graph, edge, edge->common)};
    for (size_t i = 0; edge->carrier < plan->count && i < plan->count; i++) {
        size_t depth = position_of(old, plan->loops[i].iv);
        Range distance = depth < edge->common ? edge_distance(graph, edge, depth) : (Range){0};
        if (range_within(distance, (Interval){0, 0}))
            continue;
        plan->loops[i].is_parallel = false;
        if (range_within(distance, (Interval){1, INT64_MAX}))
            break;
        if (!range_within(distance, (Interval){0, INT64_MAX}) && !edge->is_reduction)
            return (Refusal){"it would reverse a dependence",
                             {&edge->source->access, &edge->sink->access, distance}};
    }
    return (Refusal){0};
}

static bool has_loads_between(const Permutation *plan) {
    for (const Op *loop = plan->inner; loop != plan->outer; loop = op_parent(loop))
        for (const Op *op = loop->prev; op; op = op->prev)
            if (op_is_load(op))
                return true;
    return false;
}

static Refusal check_dependences(Analysis *analysis, ValueList old, bool fast_math,
                                 Permutation *plan) {
    bool is_all_parallel = true, is_same_order = true;
    for (size_t i = 0; i < plan->count; i++) {
        is_all_parallel &= plan->loops[i].is_parallel;
        is_same_order &= plan->loops[i].iv == old.items[i];
    }
    if ((is_all_parallel || is_same_order) && !has_loads_between(plan))
        return (Refusal){0};
    const DependenceGraph *graph = dependence_graph_of(analysis, plan->outer, fast_math);
    Refusal refusal = refuse(graph->statements.obstacle);
    for (size_t i = 0; !refusal.reason && i < graph->edges.count; i++)
        refusal = check_edge(graph, &graph->edges.items[i], old, plan);
    return refusal;
}

/* Bounds */

typedef struct {
    Linears *linears;
    Value *outer_iv;
    const Linear *inner_iv;
    Span outer;       /* as it was */
    Span *now_inside; /* the outer loop's new span */
} Exchange;

/* Narrows the loop that moves inside by `factor` * its variable <= `limit`. */
static void constrain(Exchange *x, int64_t factor, const Linear *limit) {
    Linears *linears = x->linears;
    Span *span = x->now_inside;
    if (factor > 0) {
        const Linear *last = linear_floor_div(linears, limit, factor);
        span->upper = linear_min(linears, span->upper, linear_offset(linears, last, 1));
    } else {
        const Linear *first = linear_ceil_div(linears, linear_scale(linears, limit, -1), -factor);
        span->lower = linear_is(span->step, 1) ? linear_max(linears, span->lower, first) : NULL;
    }
}

/* One step of Fourier-Motzkin elimination: each candidate that names the outer variable becomes a
 * bound of that, and is replaced by its loosest value. The bound is the `end` of its candidates. */
static const Linear *free_bound(Exchange *x, const Linear *bound, End end) {
    Linears *linears = x->linears;
    if (!linear_mentions(bound, x->outer_iv))
        return bound;
    LinearVec candidates = linear_candidates(linears, bound, end);
    const Linear *loosest = NULL, *zero = linear_constant(linears, 0);
    for (size_t i = 0; i < candidates.count; i++) {
        const Linear *rest = candidates.items[i];
        int64_t factor = linear_factor(rest, x->outer_iv);
        for (size_t k = 0; k < candidates.items[i]->count; k++)
            if (candidates.items[i]->terms[k].atom->value == x->outer_iv)
                rest = linear_without(linears, rest, candidates.items[i]->terms[k].atom);
        if (linear_mentions(rest, x->outer_iv))
            return NULL;
        if (factor && end == END_GREATEST)
            constrain(x, factor, linear_sub(linears, x->inner_iv, rest));
        else if (factor)
            constrain(x, -factor,
                      linear_offset(linears, linear_sub(linears, rest, x->inner_iv), -1));
        const Linear *at = !factor                                 ? zero
                           : (factor > 0) == (end == END_GREATEST) ? x->outer.lower
                                                                   : span_last(linears, x->outer);
        rest = linear_add_scaled(linears, rest, at, factor);
        loosest = i == 0 ? rest : linear_extreme(linears, loosest, rest, end);
    }
    return loosest;
}

static bool exchange_spans(Linears *linears, Value *outer_iv, const Linear *inner_iv, Span *outer,
                           Span *inner) {
    Exchange x = {linears, outer_iv, inner_iv, *outer, outer};
    if (linear_mentions(inner->lower, outer_iv) && !linear_is(inner->step, 1))
        return false;
    inner->lower = free_bound(&x, inner->lower, END_GREATEST);
    inner->upper = free_bound(&x, inner->upper, END_LEAST);
    return inner->lower && inner->upper && outer->lower && outer->upper;
}

static bool is_known_in(const Linear *form, const Op *nest, ValueList ivs) {
    for (size_t i = 0; form && i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        if (atom->value
                ? !atom_is_invariant(atom, nest) && position_of(ivs, atom->value) == ivs.count
                : !is_known_in(atom->left, nest, ivs) || !is_known_in(atom->right, nest, ivs))
            return false;
    }
    return true;
}

/* The variable as a value of its own, since what its span says of it is about to change. */
static const Linear *without_span(Linears *linears, Value *iv) {
    const Atom *atom = linear_as_atom(linear_of(linears, iv));
    Interval values = linear_interval(linear_of(linears, iv));
    if (atom && atom->value == iv)
        values = (Interval){atom->limits[END_LEAST].value, atom->limits[END_GREATEST].value};
    return linear_of_atom(linears, (Atom){.kind = ATOM_VALUE, .value = iv, .interval = values});
}

/* Each loop in turn moves out to its place, past one loop at a time. */
static Refusal solve_bounds(Analysis *analysis, ValueList old, Permutation *plan) {
    Linears *linears = &analysis->linears;
    Value *ivs[MAX_NEST_DEPTH];
    const Linear *variables[MAX_NEST_DEPTH];
    Span spans[MAX_NEST_DEPTH], was[MAX_NEST_DEPTH];
    for (size_t i = 0; i < plan->count; i++) {
        Refusal refusal = loop_check_plain(analysis, ivs[i] = old.items[i]);
        if (refusal.reason)
            return refusal;
        Span span = loop_span(analysis, ivs[i]);
        variables[i] = without_span(linears, ivs[i]);
        span.lower = linear_substitute(linears, span.lower, (ValueList){ivs, i}, variables);
        span.upper = linear_substitute(linears, span.upper, (ValueList){ivs, i}, variables);
        if (!span.lower || !span.upper || !is_known_in(span.lower, plan->outer, old) ||
            !is_known_in(span.upper, plan->outer, old))
            return refuse("a bound depends on more than the loops around it");
        spans[i] = was[i] = span;
    }
    for (size_t i = 0; i < plan->count; i++) {
        Value *iv = plan->loops[i].iv;
        size_t from = position_of(old, iv);
        for (size_t at = position_of((ValueList){ivs, plan->count}, iv); at > i; at--) {
            Span inside = spans[at - 1], outside = spans[at];
            if (!exchange_spans(linears, ivs[at - 1], variables[from], &inside, &outside))
                return refuse("its bounds can't be solved for the new order");
            spans[at] = inside, spans[at - 1] = outside;
            ivs[at] = ivs[at - 1], ivs[at - 1] = iv;
        }
        Span span = plan->loops[i].span = spans[i];
        if ((span.lower != was[from].lower && !linear_fits(linears, span.lower, was, 1)) ||
            (span.upper != was[from].upper && !linear_fits(linears, span.upper, was, 1)))
            return refuse("its new bounds may overflow");
    }
    return (Refusal){0};
}

/* A step below 1 is undefined only where its loop is reached, and the rebuilt nest may reach it
 * before the loops that stood around it. */
static Refusal check_steps(Analysis *analysis, const Permutation *plan) {
    Linears *linears = &analysis->linears;
    bool has_doubtful_step = false;
    for (const Op *op = plan->inner; op != op_parent(plan->outer); op = op_parent(op)) {
        Loop loop = loop_view(analysis->arena, op);
        if (has_doubtful_step && !linear_loop_runs(linears, &loop))
            return refuse("a step may be below 1 where the loops around it do not run");
        has_doubtful_step |= !linear_steps_are_positive(linears, &loop);
    }
    return (Refusal){0};
}

Permutation permutation_plan(Analysis *analysis, Op *outer, ValueList order, bool fast_math) {
    ValueVec nest = perfect_nest_of(analysis->arena, outer);
    ValueList old = {nest.items, order.count};
    assert(order.count > 0 && order.count <= nest.count);
    Permutation plan = {.outer = outer,
                        .inner = value_loop(old.items[old.count - 1]),
                        .count = order.count,
                        .is_rectangular = true};
    for (size_t i = 0; i < order.count; i++) {
        assert(position_of(old, order.items[i]) < old.count);
        plan.loops[i].iv = order.items[i];
        plan.loops[i].is_parallel = iv_is_parallel(order.items[i]);
        plan.is_rectangular &= !op_has_operand_from(value_loop(order.items[i]), outer);
        if (!plan.refusal.reason)
            plan.refusal = loop_check_movable(order.items[i]);
    }
    if (!plan.refusal.reason)
        plan.refusal = check_steps(analysis, &plan);
    if (!plan.refusal.reason && !plan.is_rectangular)
        plan.refusal = solve_bounds(analysis, old, &plan);
    if (!plan.refusal.reason)
        plan.refusal = check_dependences(analysis, old, fast_math, &plan);
    return plan;
}

/* Into the innermost body, where all the variables are known in any order. */
static void sink_ops_between(const Permutation *plan) {
    for (Op *loop = plan->inner; loop != plan->outer; loop = op_parent(loop))
        while (loop->prev)
            op_move_before(loop->prev, op_body(plan->inner)->first);
}

Op *nest_permute(Analysis *analysis, const Permutation *plan) {
    assert(plan->count > 0);
    primitive_count(analysis, PRIMITIVE_PERMUTE);
    Arena *arena = analysis->arena;
    Builder b = builder_before(analysis->cx, plan->outer);
    const Linear *zero = linear_constant(&analysis->linears, 0);
    LoopDim dims[MAX_NEST_DEPTH];
    for (size_t i = 0; i < plan->count; i++) {
        Value *iv = plan->loops[i].iv;
        dims[i] = loop_view(arena, value_loop(iv)).dims[iv->index];
        if (!plan->is_rectangular) {
            dims[i] = build_range(&b, arena, op_kind(value_loop(iv)), zero, zero);
            dims[i].step.constant = plan->loops[i].span.step->constant;
        }
        dims[i].iv = iv;
        dims[i].is_parallel = plan->loops[i].is_parallel;
    }
    sink_ops_between(plan);
    nest_rebuild(b.cx, arena, plan->outer, plan->inner, dims, plan->count, 0);
    /* Bounds that name another loop can only be built once that stands in its place. */
    for (size_t i = 0; !plan->is_rectangular && i < plan->count; i++)
        loop_set_span(analysis, dims[i].iv, plan->loops[i].span.lower, plan->loops[i].span.upper);
    for (size_t i = 0; !plan->is_rectangular && i < plan->count; i++)
        loop_tighten(analysis, dims[i].iv);
    return value_loop(dims[0].iv);
}

Op *nest_close_up(Analysis *analysis, Op *outer) {
    ValueVec ivs = perfect_nest_of(analysis->arena, outer);
    bool has_ops_between = false;
    for (size_t i = 0; i < ivs.count; i++) {
        Span span = loop_span(analysis, ivs.items[i]);
        if (!linear_is_invariant(span.lower, outer) || !linear_is_invariant(span.upper, outer))
            return outer;
        has_ops_between |= value_loop(ivs.items[i]) != outer && value_loop(ivs.items[i])->prev;
    }
    if (!has_ops_between)
        return outer;
    Permutation same = permutation_plan(analysis, outer, LIST_OF(ivs), false);
    if (same.refusal.reason)
        return outer;
    outer = nest_permute(analysis, &same);
    erase_dead_ops(analysis->arena, outer);
    return outer;
}
