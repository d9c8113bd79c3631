#include "transform/primitives/factor.h"

Refusal factor_check(Analysis *analysis, Value *iv, int64_t inner_trips) {
    Refusal refusal = loop_check_plain(analysis, iv);
    if (refusal.reason)
        return refusal;
    if (value_loop(iv)->result_count)
        return refuse("it carries values");
    Span span = loop_span(analysis, iv);
    int64_t trips;
    if (iv->type->kind != TYPE_INDEX || !linear_is(span.lower, 0) || !linear_is(span.step, 1) ||
        !linear_as_constant(span.upper, &trips))
        return refuse("it does not count from 0 to a constant");
    if (inner_trips <= 1 || trips <= inner_trips || trips % inner_trips != 0)
        return refuse("its trip count is no multiple of that");
    return (Refusal){0};
}

Value *loop_factor(Analysis *analysis, Value *iv, int64_t inner_trips) {
    Linears *linears = &analysis->linears;
    primitive_count(analysis, PRIMITIVE_SPLIT);
    Span span = loop_span(analysis, iv);
    span.upper = linear_floor_div(linears, span.upper, inner_trips);
    Op *loop = loop_isolate(analysis, iv);
    Value *outer = loop_wrap(analysis, loop, span, iv_is_parallel(iv), strip_name(analysis, iv));
    loop_set_span(analysis, iv, NULL, linear_constant(linears, inner_trips));
    Builder b = builder_at_start(analysis->cx, value_loop(iv));
    Value *start = build_binary(&b, OP_ARITH_MULI, outer, build_index(&b, inner_trips));
    Value *whole = build_binary(&b, OP_ARITH_ADDI, start, start);
    value_replace_uses(iv, whole);
    use_set(&value_op(whole)->operands[1], iv);
    linears_forget(linears, value_loop(outer));
    return outer;
}
