#include "transform/primitives/primitive.h"

#include "analysis/extremes.h"
#include "ir/affine_rules.h"
#include "transform/loops.h"

#include <ctype.h>

const char *refusal_describe(Analysis *analysis, Refusal refusal) {
    Dependence evidence = refusal.dependence;
    if (!evidence.source)
        return refusal.reason;
    return text_format(analysis->arena, "%s: %s comes before %s (%s)", refusal.reason,
                       access_describe(analysis, evidence.source),
                       access_describe(analysis, evidence.sink),
                       distance_describe(analysis, evidence.distance));
}

Span loop_span(Analysis *analysis, Value *iv) {
    Loop loop = loop_view(analysis->arena, value_loop(iv));
    return linear_span(&analysis->linears, &loop, iv->index);
}

Refusal loop_check_plain(Analysis *analysis, Value *iv) {
    Refusal refusal = loop_check_movable(iv);
    Span span = loop_span(analysis, iv);
    int64_t step;
    if (refusal.reason)
        return refusal;
    if (!linear_as_constant(span.step, &step) || step <= 0)
        return refuse("its step is not a positive constant");
    if (!span.lower || !span.upper)
        return refuse("its bounds are too large to analyse");
    if (!affine_is_convertible(value_loop(iv)))
        return refuse("it holds an op that needs affine loops");
    return (Refusal){0};
}

/* Rebuilds a loop without results, with a new op that begins at dimension `cut`. */
static void rebuild(Analysis *analysis, Op *loop, size_t cut, Value *marked, bool is_parallel) {
    Loop view = loop_view(analysis->arena, loop);
    if (marked)
        view.dims[marked->index].is_parallel = is_parallel;
    nest_rebuild(analysis->cx, analysis->arena, loop, loop, view.dims, view.dim_count, cut);
}

Op *loop_isolate(Analysis *analysis, Value *iv) {
    if (iv->index > 0 || op_is(value_loop(iv), OP_SCF_FORALL))
        rebuild(analysis, value_loop(iv), iv->index, NULL, false);
    if (loop_dim_count(value_loop(iv)) > 1)
        rebuild(analysis, value_loop(iv), 1, NULL, false);
    return value_loop(iv);
}

/* Built before this op, a bound leaves the nest around its loop perfect. */
static Op *outermost_unchanged(Op *loop, const Linear *bound) {
    while (op_is_loop(op_parent(loop)) && linear_is_invariant(bound, op_parent(loop)))
        loop = op_parent(loop);
    return loop;
}

void loop_set_span(Analysis *analysis, Value *iv, const Linear *lower, const Linear *upper) {
    const Linear *bounds[] = {[BOUND_LOWER] = lower, [BOUND_UPPER] = upper};
    Op *loop = value_loop(iv);
    for (size_t d = 0; d < loop_dim_count(loop); d++)
        if (linear_mentions(lower, op_body(loop)->args[d]) ||
            linear_mentions(upper, op_body(loop)->args[d]) || op_is(loop, OP_SCF_FORALL))
            loop = loop_isolate(analysis, iv);
    for (BoundSide side = BOUND_LOWER; side <= BOUND_UPPER; side++) {
        if (!bounds[side])
            continue;
        Builder b = builder_before(analysis->cx, outermost_unchanged(loop, bounds[side]));
        loop_set_bound(b.cx, analysis->arena, loop, iv->index, side,
                       build_bound(&b, analysis->arena, op_kind(loop), side, bounds[side]));
    }
    linears_forget(&analysis->linears, loop);
}

void loop_tighten(Analysis *analysis, Value *iv) {
    Span span = loop_span(analysis, iv);
    const Linear *lower = linear_tighten(&analysis->linears, span.lower, END_GREATEST);
    const Linear *upper = linear_tighten(&analysis->linears, span.upper, END_LEAST);
    if (lower != span.lower || upper != span.upper)
        loop_set_span(analysis, iv, lower == span.lower ? NULL : lower,
                      upper == span.upper ? NULL : upper);
}

void loop_set_parallel(Analysis *analysis, Value *iv, bool is_parallel) {
    if (iv_is_parallel(iv) != is_parallel)
        rebuild(analysis, value_loop(iv), 0, iv, is_parallel);
}

Value *loop_wrap(Analysis *analysis, Op *op, Span span, bool is_parallel, const char *name) {
    Builder b = builder_before(analysis->cx, op);
    OpKind kind = loop_kind_like(op, is_parallel);
    LoopDim dim = build_range(&b, analysis->arena, kind, span.lower, span.upper);
    dim.step.constant = span.step->constant;
    Block *body = op_body(build_loop(&b, analysis->arena, kind, &dim, 1));
    op_move_before(op, body->last);
    body->args[0]->name = name ? context_name(b.cx, text_of(name)) : NULL;
    return body->args[0];
}

const char *strip_name(Analysis *analysis, const Value *iv) {
    bool is_word = iv->name && isalpha((unsigned char)iv->name->text.chars[0]);
    return is_word ? text_format(analysis->arena, "%s_strip", iv->name->text.chars) : "strip";
}

ValueVec loop_variables_in(Arena *arena, const Op *root) {
    ValueVec ivs = {0};
    for (const Op *op = root; op; op = walk_next(root, op))
        for (size_t d = 0; op_is_loop(op) && d < loop_dim_count(op); d++)
            VEC_PUSH(arena, &ivs, op_body(op)->args[d]);
    return ivs;
}
