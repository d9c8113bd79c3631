#include "passes/peel/split_point.h"

#include "support/checked.h"
#include "transform/loops.h"

static SplitPoint at_value(Value *value) {
    return (SplitPoint){bound_of_value(value), bound_of_value(value)};
}

/* Exact for any type and bounds, since the length of a range fits its type without a sign. */
static Value *build_with_arith(Builder *b, const Loop *loop, const LoopDim *dim, bool is_ordered) {
    Value *lower = build_bound_value(b, dim->lower, BOUND_LOWER);
    Value *upper = build_bound_value(b, dim->upper, BOUND_UPPER);
    Value *step = build_step_value(b, dim);
    int64_t low, high, stride;
    bool is_constant = value_as_integer(lower, &low) && value_as_integer(upper, &high) &&
                       value_as_integer(step, &stride) && stride > 0;
    if (is_constant && is_ordered)
        return build_integer(
            b, lower->type,
            (int64_t)((uint64_t)high - ((uint64_t)high - (uint64_t)low) % (uint64_t)stride));
    if (!is_ordered)
        upper = build_binary(b, loop->is_unsigned ? OP_ARITH_MAXUI : OP_ARITH_MAXSI, upper, lower);
    bool is_from_zero = value_as_integer(lower, &low) && low == 0;
    Value *length = is_from_zero ? upper : build_binary(b, OP_ARITH_SUBI, upper, lower);
    return build_binary(b, OP_ARITH_SUBI, upper, build_binary(b, OP_ARITH_REMUI, length, step));
}

typedef struct {
    Builder *b;
    Arena *arena;
    ValueVec dims, symbols;
} MapInputs;

static const AffineExpr *symbol_for(MapInputs *in, Value *value) {
    int64_t constant;
    if (value_as_integer(value, &constant))
        return affine_constant(in->b->cx, constant);
    VEC_PUSH(in->arena, &in->symbols, value);
    return affine_symbol(in->b->cx, in->symbols.count - 1);
}

/* A bound of several results is no expression, so it comes in as a value. */
static const AffineExpr *expression_for(MapInputs *in, Bound bound, BoundSide side) {
    if (bound.value || bound.map.result_count > 1)
        return symbol_for(in, build_bound_value(in->b, bound, side));
    if (bound.map.result_count == 0)
        return affine_constant(in->b->cx, bound.constant);
    const AffineExpr **inputs = ARENA_ARRAY(in->arena, const AffineExpr *, bound.operands.count);
    for (size_t i = 0; i < bound.operands.count; i++) {
        if (i >= bound.map.dim_count) {
            inputs[i] = symbol_for(in, bound.operands.items[i]);
            continue;
        }
        inputs[i] = affine_dim(in->b->cx, in->dims.count);
        VEC_PUSH(in->arena, &in->dims, bound.operands.items[i]);
    }
    return affine_substitute(in->b->cx, bound.map.results[0], inputs, inputs + bound.map.dim_count);
}

/* A map with three results: the upper bound, the formula and the lower bound. */
static Bound build_with_map(Builder *b, Arena *arena, const LoopDim *dim) {
    Context *cx = b->cx;
    MapInputs in = {.b = b, .arena = arena};
    const AffineExpr *upper = expression_for(&in, dim->upper, BOUND_UPPER);
    const AffineExpr *lower = expression_for(&in, dim->lower, BOUND_LOWER);
    const AffineExpr *step = dim->step.value ? symbol_for(&in, dim->step.value)
                                             : affine_constant(cx, dim->step.constant);
    const AffineExpr **results = ARENA_ARRAY(arena, const AffineExpr *, 3);
    results[0] = upper;
    results[1] =
        affine_sub(cx, upper, affine_binary(cx, AFFINE_MOD, affine_sub(cx, upper, lower), step));
    results[2] = lower;
    AffineMap map = {in.dims.count, in.symbols.count, 3, results, NULL};
    for (size_t i = 0; i < in.symbols.count; i++)
        VEC_PUSH(arena, &in.dims, in.symbols.items[i]);
    return (Bound){.map = map, .operands = LIST_OF(in.dims)};
}

static Bound results_of(Bound bound, size_t first, size_t last) {
    bound.map.results += first;
    bound.map.result_count = last - first + 1;
    return bound;
}

bool span_length_fits(Linears *linears, Span span) {
    const Linear *end = linear_max(linears, span.upper, span.lower);
    return linear_interval(span.lower).min >= 0 ||
           linear_fits(linears, linear_sub(linears, end, span.lower), &span, 1);
}

/* In a loop that does not run, the formula may fall below the least index. It can't if that index
 * is itself a whole number of steps from the lower bound. */
static bool may_underflow(Linears *linears, Span span) {
    int64_t lower, step;
    if (linear_as_constant(span.lower, &lower) && linear_as_constant(span.step, &step) &&
        step > 0 && floor_mod(INT64_MIN, step) == floor_mod(lower, step))
        return false;
    return !linear_fits(linears, linear_sub(linears, span.upper, span.step), &span, 1);
}

SplitPoint split_point_build(Context *cx, Linears *linears, const Loop *loop, size_t dim) {
    Builder b = builder_before(cx, loop->op);
    const LoopDim *d = &loop->dims[dim];
    Span span = linear_span(linears, loop, dim);
    bool is_ordered = linear_proves_at_most(linears, span.lower, span.upper);
    bool may_wrap = !is_ordered && may_underflow(linears, span);
    bool has_maps = dim_has_maps(d);
    if (!has_maps && (d->iv->type->kind != TYPE_INDEX || loop->is_unsigned || may_wrap ||
                      !span_length_fits(linears, span)))
        return at_value(build_with_arith(&b, loop, d, is_ordered));
    Bound all = build_with_map(&b, linears->arena, d);
    Bound lower = results_of(all, 1, is_ordered ? 1 : 2);
    if (!has_maps)
        return at_value(build_bound_value(&b, lower, BOUND_LOWER));
    return (SplitPoint){results_of(all, may_wrap ? 0 : 1, 1), lower};
}
