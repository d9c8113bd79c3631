#include "transform/primitives/split.h"

#include "analysis/extremes.h"
#include "ir/clone.h"
#include "support/checked.h"
#include "transform/indices.h"
#include "transform/loops.h"

/* Strips stay far below MAX_EXTENT, so that a number of them and their width multiply safely. */
enum { MAX_STRIP_WIDTH = INT32_MAX };

Refusal split_check(Analysis *analysis, Value *iv, int64_t size) {
    Refusal refusal = loop_check_plain(analysis, iv);
    int64_t width;
    if (!refusal.reason &&
        (size < 1 || !checked_mul(loop_span(analysis, iv).step->constant, size, &width) ||
         width > MAX_STRIP_WIDTH))
        return refuse("the strips would be too wide");
    return refusal;
}

bool split_is_direct(Analysis *analysis, Value *iv, int64_t size) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, iv);
    const Linear *past = linear_offset(linears, span.upper, size * span.step->constant);
    /* The end of a strip is a minimum that holds both bounds, so there must be room for one. */
    return linear_fits(linears, past, &span, 1) && linear_has_room(span.lower, span.upper);
}

static bool has_whole_strips(Linears *linears, Span span, int64_t size) {
    return linear_is(linear_mod(linears, span_trip_count(linears, span), size), 0);
}

/* The distance from the lower bound to the upper, or 0. It is right as an unsigned number. */
static Value *build_length(Builder *b, Value *lower, Value *upper) {
    return build_binary(b, OP_ARITH_SUBI, build_binary(b, OP_ARITH_MAXSI, upper, lower), lower);
}

/* A loop around `loop` that hands its carried values on. */
static Value *wrap_in_strips(Analysis *analysis, Op *loop, Span strips) {
    Arena *arena = analysis->arena;
    Value *iv = op_body(loop)->args[0];
    Value *strip = loop_wrap(analysis, loop, strips, iv_is_parallel(iv), strip_name(analysis, iv));
    if (loop->result_count == 0)
        return strip;
    OperandRange inits = loop_view(arena, loop).inits;
    Op *outer = loop_add_carried(analysis->cx, arena, value_loop(strip),
                                 op_operand_list(arena, loop, inits));
    for (size_t i = 0; i < inits.count; i++) {
        value_replace_uses(op_result(loop, i), op_result(outer, i));
        use_set(&loop->operands[inits.start + i], op_body(outer)->args[1 + i]);
        use_set(&op_body(outer)->last->operands[i], op_result(loop, i));
    }
    return strip;
}

static Value *split_directly(Analysis *analysis, Value *iv, int64_t size) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, iv), strips = span;
    strips.step = linear_scale(linears, span.step, size);
    Value *strip = wrap_in_strips(analysis, value_loop(iv), strips);
    const Linear *start = linear_of(linears, strip);
    const Linear *end = linear_add(linears, start, strips.step);
    if (!has_whole_strips(linears, span, size))
        end = linear_tighten(linears, linear_min(linears, end, span.upper), END_LEAST);
    loop_set_span(analysis, iv, start, end);
    return strip;
}

/* No value here passes the upper bound: a strip ends after its width or after what is left. */
static Value *split_by_number(Analysis *analysis, Value *iv, int64_t size) {
    Linears *linears = &analysis->linears;
    Op *loop = value_loop(iv);
    Builder b = builder_before(analysis->cx, loop);
    LoopDim dim = *loop_view(analysis->arena, loop).dims;
    Value *lower = build_bound_value(&b, dim.lower, BOUND_LOWER);
    Value *upper = build_bound_value(&b, dim.upper, BOUND_UPPER);
    Value *width = build_index(&b, loop_span(analysis, iv).step->constant * size);
    Value *count = build_binary(&b, OP_ARITH_CEILDIVUI, build_length(&b, lower, upper), width);
    Span numbers = {linear_constant(linears, 0), linear_of(linears, count),
                    linear_constant(linears, 1)};
    Value *strip = wrap_in_strips(analysis, loop, numbers);
    b = builder_before(b.cx, loop);
    Value *start =
        build_binary(&b, OP_ARITH_ADDI, lower, build_binary(&b, OP_ARITH_MULI, strip, width));
    Value *left = build_binary(&b, OP_ARITH_SUBI, upper, start);
    Value *end =
        build_binary(&b, OP_ARITH_ADDI, start, build_binary(&b, OP_ARITH_MINUI, left, width));
    loop_set_bound(b.cx, analysis->arena, loop, 0, BOUND_LOWER, bound_of_value(start));
    loop_set_bound(b.cx, analysis->arena, loop, 0, BOUND_UPPER, bound_of_value(end));
    linears_forget(linears, loop);
    return strip;
}

Value *loop_split(Analysis *analysis, Value *iv, int64_t size) {
    primitive_count(analysis, PRIMITIVE_SPLIT);
    loop_isolate(analysis, iv);
    return split_is_direct(analysis, iv, size) ? split_directly(analysis, iv, size)
                                               : split_by_number(analysis, iv, size);
}

Refusal cut_check(Analysis *analysis, Value *iv, const Linear *point) {
    Linears *linears = &analysis->linears;
    Refusal refusal = loop_check_plain(analysis, iv);
    if (refusal.reason)
        return refusal;
    Span span = loop_span(analysis, iv);
    if (!linear_is(linear_mod(linears, linear_sub(linears, point, span.lower), span.step->constant),
                   0))
        return refuse("the point to cut at may lie between two of its steps");
    if (!linear_is_invariant(point, value_loop(iv)) || !linear_min(linears, point, span.upper) ||
        !linear_max(linears, point, span.lower))
        return refuse("the point to cut at is not known before the loop");
    if (!linear_fits(linears, point, &span, 1))
        return refuse("the point to cut at may overflow");
    return (Refusal){0};
}

/* Memrefs among the outs of a gml_st.loop have no results. */
Op *loop_add_sequel(Analysis *analysis, Op *loop) {
    primitive_count(analysis, PRIMITIVE_CUT);
    Builder b = builder_after(analysis->cx, loop);
    Op *sequel = build_clone(&b, loop, &(Map){.arena = analysis->arena});
    size_t init = loop_view(analysis->arena, loop).inits.start;
    for (size_t i = 0; i < loop->result_count; i++, init++) {
        while (op_operand(sequel, init)->type != op_result(loop, i)->type)
            init++;
        value_replace_uses(op_result(loop, i), op_result(sequel, i));
        use_set(&sequel->operands[init], op_result(loop, i));
    }
    return sequel;
}

void loop_cut_between(Analysis *analysis, Op *loop, Op *sequel, size_t dim, Bound end,
                      Bound start) {
    loop_set_bound(analysis->cx, analysis->arena, loop, dim, BOUND_UPPER, end);
    loop_set_bound(analysis->cx, analysis->arena, sequel, dim, BOUND_LOWER, start);
    linears_forget(&analysis->linears, loop);
    linears_forget(&analysis->linears, sequel);
}

static Value *add_sequel(Analysis *analysis, Value *iv) {
    return op_body(loop_add_sequel(analysis, loop_isolate(analysis, iv)))->args[0];
}

Cut loop_cut(Analysis *analysis, Value *iv, const Linear *point) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, iv);
    if (linear_proves_at_most(linears, span.upper, point))
        return (Cut){.before = iv};
    if (linear_proves_at_most(linears, point, span.lower))
        return (Cut){.after = iv};
    /* Both parts name the point by one form where they can, which is how the solver tells them
     * apart. */
    const Linear *end = linear_tight_extreme(linears, point, span.upper, END_LEAST);
    const Linear *start = linear_tight_extreme(linears, point, span.lower, END_GREATEST);
    Cut cut = {iv, add_sequel(analysis, iv)};
    loop_set_span(analysis, cut.after, start, NULL);
    loop_set_span(analysis, cut.before, NULL, end);
    return cut;
}

Refusal band_cut_check(Analysis *analysis, const Band *band, size_t level, const Linear *point) {
    for (size_t i = 0; i <= level; i++)
        if (!band->levels[i].dim.is_parallel || band->levels[i].op->result_count)
            return refuse("a loop around it is not parallel");
    if (!linear_is_invariant(point, band->outer))
        return refuse("the point to cut at is not known before the nest");
    return cut_check(analysis, band->levels[level].dim.iv, point);
}

Op *band_cut(Analysis *analysis, const Band *band, size_t level, const Linear *point) {
    Linears *linears = &analysis->linears;
    Span span = band->levels[level].span;
    const Linear *end = linear_tighten(linears, linear_min(linears, point, span.upper), END_LEAST);
    const Linear *start =
        linear_tighten(linears, linear_max(linears, point, span.lower), END_GREATEST);
    Band sequel = band_of(analysis, loop_add_sequel(analysis, band->outer));
    loop_set_span(analysis, sequel.levels[level].dim.iv, start, NULL);
    loop_set_span(analysis, band->levels[level].dim.iv, NULL, end);
    return value_loop(sequel.levels[0].dim.iv);
}

/* Where the last whole group of iterations ends. As a form, it keeps an affine loop affine. */
static Bound build_end_of_groups(Analysis *analysis, Op *loop, Span span, int64_t width) {
    Linears *linears = &analysis->linears;
    Builder b = builder_before(analysis->cx, loop);
    const Linear *length = linear_sub(linears, span.upper, span.lower);
    const Linear *end =
        linear_add_scaled(linears, span.lower, linear_floor_div(linears, length, width), width);
    if (end && linear_interval(length).min >= 0 && linear_fits(linears, length, &span, 1)) {
        Bound bound = build_bound(&b, analysis->arena, op_kind(loop), BOUND_UPPER, end);
        if (bound.value || bound.map.result_count == 1)
            return bound;
    }
    LoopDim dim = *loop_view(analysis->arena, loop).dims;
    Value *lower = build_bound_value(&b, dim.lower, BOUND_LOWER);
    Value *exact = build_length(&b, lower, build_bound_value(&b, dim.upper, BOUND_UPPER));
    Value *size = build_index(&b, width);
    Value *whole =
        build_binary(&b, OP_ARITH_MULI, build_binary(&b, OP_ARITH_DIVUI, exact, size), size);
    return bound_of_value(build_binary(&b, OP_ARITH_ADDI, lower, whole));
}

Cut loop_cut_rest(Analysis *analysis, Value *iv, int64_t size) {
    Span span = loop_span(analysis, iv);
    if (has_whole_strips(&analysis->linears, span, size))
        return (Cut){.before = iv};
    Cut cut = {iv, add_sequel(analysis, iv)};
    Bound point = build_end_of_groups(analysis, value_loop(iv), span, span.step->constant * size);
    loop_cut_between(analysis, value_loop(iv), value_loop(cut.after), 0, point, point);
    return cut;
}
