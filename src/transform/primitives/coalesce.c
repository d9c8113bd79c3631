#include "transform/primitives/coalesce.h"

#include "ir/limits.h"
#include "support/checked.h"
#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/primitives/permute.h"

/* NULL where it may overflow. An upper bound far below the lower one is raised to it first. */
static const Linear *safe_trip_count(Linears *linears, Span span) {
    const Linear *length = linear_sub(linears, span.upper, span.lower);
    if (!linear_fits(linears, length, &span, 1)) {
        span.upper = linear_max(linears, span.upper, span.lower);
        length = linear_sub(linears, span.upper, span.lower);
    }
    const Linear *trips = span_trip_count(linears, span);
    return linear_fits(linears, length, &span, 1) && linear_fits(linears, trips, &span, 1) ? trips
                                                                                           : NULL;
}

Refusal renumber_check(Analysis *analysis, Value *iv) {
    Refusal refusal = loop_check_plain(analysis, iv);
    if (!refusal.reason && !safe_trip_count(&analysis->linears, loop_span(analysis, iv)))
        return refuse("its trip count may overflow");
    return refusal;
}

static void set_unit_step(Context *cx, Op *loop, size_t dim) {
    if (op_is(loop, OP_AFFINE_FOR)) {
        op_set_attr(cx, loop, "step", attr_integer(cx, type_index(cx), 1));
    } else if (op_is(loop, OP_AFFINE_PARALLEL)) {
        const Attr *steps[MAX_RANK];
        for (size_t d = 0; d < loop_dim_count(loop); d++)
            steps[d] = attr_i64(cx, d == dim ? 1 : attr_list_integer(op_attr(loop, "steps"), d));
        op_set_attr(cx, loop, "steps", attr_array(cx, steps, loop_dim_count(loop)));
    } else {
        Builder b = builder_before(cx, loop);
        use_set(&loop->operands[2 * loop_dim_count(loop) + dim], build_index(&b, 1));
    }
}

/* The value that a loop's variable has in the iteration of this number. */
static Value *build_position(Analysis *analysis, Builder *b, Span span, const Linear *number) {
    Arena *arena = analysis->arena;
    const Linear *position =
        linear_add_scaled(&analysis->linears, span.lower, number, span.step->constant);
    if (position)
        return build_linear(b, arena, position);
    Value *distance = build_binary(b, OP_ARITH_MULI, build_linear(b, arena, number),
                                   build_index(b, span.step->constant));
    return build_binary(b, OP_ARITH_ADDI, build_linear(b, arena, span.lower), distance);
}

void loop_renumber(Analysis *analysis, Value *iv) {
    Linears *linears = &analysis->linears;
    primitive_count(analysis, PRIMITIVE_SHIFT);
    Span old = loop_span(analysis, iv);
    Span counted = {linear_constant(linears, 0), safe_trip_count(linears, old),
                    linear_constant(linears, 1)};
    loop_set_span(analysis, iv, counted.lower, counted.upper);
    set_unit_step(analysis->cx, value_loop(iv), iv->index);
    VEC(Use *) uses = {0};
    for (Use *use = iv->uses; use; use = use->next)
        VEC_PUSH(analysis->arena, &uses, use);
    Builder b = builder_at_start(analysis->cx, value_loop(iv));
    const Linear *number =
        linear_of_atom(linears, (Atom){.kind = ATOM_IV, .value = iv, .span = counted});
    Value *position = build_position(analysis, &b, old, number);
    for (size_t i = 0; i < uses.count; i++)
        use_set(uses.items[i], position);
    linears_forget(linears, value_loop(iv));
}

void loop_dissolve(Analysis *analysis, Value *iv) {
    Op *op = loop_isolate(analysis, iv);
    Loop loop = loop_view(analysis->arena, op);
    Builder b = builder_before(analysis->cx, op);
    linears_forget(&analysis->linears, op);
    value_replace_uses(iv, build_bound_value(&b, loop.dims->lower, BOUND_LOWER));
    for (size_t i = 0; i < op->result_count; i++)
        value_replace_uses(loop.body->args[1 + i], op_operand(op, loop.inits.start + i));
    for (size_t i = 0; i < op->result_count; i++)
        value_replace_uses(op_result(op, i), op_operand(loop.body->last, i));
    block_move_body(loop.body, op->block, op);
    op_erase(op);
}

static Refusal check_member(Analysis *analysis, const Op *outer, Value *iv) {
    const Op *loop = value_loop(iv);
    Refusal refusal = renumber_check(analysis, iv);
    if (refusal.reason)
        return refusal;
    if (loop->result_count)
        return refuse("it carries values");
    if (loop != outer && op_parent(loop) != outer && !op_body(op_parent(loop))->arg_count)
        return refuse("a loop without dimensions stands between them");
    Span span = loop_span(analysis, iv);
    if (!linear_is_invariant(span.lower, outer) || !linear_is_invariant(span.upper, outer))
        return refuse("the bounds of an inner loop depend on an outer one");
    for (const Op *op = loop->prev; loop != outer && op; op = op->prev)
        if (!op_has(op, PURE))
            return refuse("a load stands between the loops");
    return (Refusal){0};
}

/* Where a trip count is not a constant the product may wrap, but only in a nest that never ends. */
Coalescing coalescing_plan(Analysis *analysis, Op *outer) {
    ValueVec nest = perfect_nest_of(analysis->arena, outer);
    Coalescing plan = {.ivs = nest};
    int64_t product = 1, trips;
    for (size_t i = 0; i < nest.count && !plan.refusal.reason; i++) {
        plan.refusal = check_member(analysis, outer, nest.items[i]);
        if (!plan.refusal.reason &&
            linear_as_constant(
                safe_trip_count(&analysis->linears, loop_span(analysis, nest.items[i])), &trips) &&
            !checked_mul(product, trips, &product))
            plan.refusal = refuse("the product of the trip counts overflows");
        if (plan.refusal.reason)
            plan.ivs.count = i - nest.items[i]->index; /* an op's dimensions go together */
    }
    return plan;
}

/* Both keep to linear forms while the trip counts are constants, so that affine ops stay so. */

static const Linear *multiply(Analysis *analysis, Builder *b, const Linear *total,
                              const Linear *trips) {
    Linears *linears = &analysis->linears;
    if (total->count == 0 && trips->count == 0)
        return linear_mul(linears, total, trips);
    if (linear_is(total, 1))
        return trips;
    return linear_of(linears,
                     build_binary(b, OP_ARITH_MULI, build_linear(b, analysis->arena, total),
                                  build_linear(b, analysis->arena, trips)));
}

/* Divides `*rest` by the trip count, and returns the remainder. */
static const Linear *take_digit(Analysis *analysis, Builder *b, const Linear **rest,
                                const Linear *trips) {
    Linears *linears = &analysis->linears;
    int64_t radix = 0;
    linear_as_constant(trips, &radix);
    const Linear *digit = radix > 0 ? linear_mod(linears, *rest, radix) : NULL;
    const Linear *quotient = radix > 0 ? linear_floor_div(linears, *rest, radix) : NULL;
    if (!digit || !quotient) {
        Value *dividend = build_linear(b, analysis->arena, *rest);
        Value *divisor = build_linear(b, analysis->arena, trips);
        digit = linear_of(linears, build_binary(b, OP_ARITH_REMUI, dividend, divisor));
        quotient = linear_of(linears, build_binary(b, OP_ARITH_DIVUI, dividend, divisor));
    }
    *rest = quotient;
    return digit;
}

Op *nest_coalesce(Analysis *analysis, const Coalescing *plan) {
    Linears *linears = &analysis->linears;
    primitive_count(analysis, PRIMITIVE_COALESCE);
    Value *const *ivs = plan->ivs.items;
    size_t count = plan->ivs.count;
    Op *outer = value_loop(ivs[0]), *inner = value_loop(ivs[count - 1]);
    Builder b = builder_before(analysis->cx, outer);
    Span spans[MAX_NEST_DEPTH];
    const Linear *trips[MAX_NEST_DEPTH];
    Span all = {linear_constant(linears, 0), linear_constant(linears, 1),
                linear_constant(linears, 1)};
    bool is_parallel = true;
    for (size_t i = 0; i < count; i++) {
        spans[i] = loop_span(analysis, ivs[i]);
        Value *own = build_linear(&b, analysis->arena, safe_trip_count(linears, spans[i]));
        if (linear_interval(linear_of(linears, own)).min < 0)
            own = build_binary(&b, OP_ARITH_MAXSI, own, build_index(&b, 0));
        trips[i] = linear_of(linears, own);
        all.upper = multiply(analysis, &b, all.upper, trips[i]);
        is_parallel &= iv_is_parallel(ivs[i]);
    }
    linears_forget(linears, outer);
    Value *flat = loop_wrap(analysis, outer, all, is_parallel, "flat");
    const Linear *rest = linear_of(linears, flat);
    b = builder_before(b.cx, outer);
    for (size_t i = count; i-- > 0;) {
        const Linear *number = i ? take_digit(analysis, &b, &rest, trips[i]) : rest;
        value_replace_uses(ivs[i], build_position(analysis, &b, spans[i], number));
    }
    for (Op *loop = inner, *parent; loop != value_loop(flat); loop = parent) {
        parent = op_parent(loop);
        block_move_body(op_body(loop), loop->block, loop);
        op_erase(loop);
    }
    return value_loop(flat);
}
