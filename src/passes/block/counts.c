#include "passes/block/counts.h"

#include "analysis/machine.h"
#include "support/checked.h"

static bool both_constant(const Value *left, const Value *right, int64_t *a, int64_t *b) {
    return value_as_integer(left, a) && value_as_integer(right, b);
}

Value *count_add(Builder *b, Value *left, Value *right) {
    int64_t x, y, sum;
    if (both_constant(left, right, &x, &y) && checked_add(x, y, &sum))
        return build_index(b, sum);
    return value_is_integer(left, 0)    ? right
           : value_is_integer(right, 0) ? left
                                        : build_binary(b, OP_ARITH_ADDI, left, right);
}

Value *count_sub(Builder *b, Value *left, Value *right) {
    int64_t x, y, difference;
    if (both_constant(left, right, &x, &y) && checked_sub(x, y, &difference))
        return build_index(b, difference);
    return left == right                ? build_index(b, 0)
           : value_is_integer(right, 0) ? left
                                        : build_binary(b, OP_ARITH_SUBI, left, right);
}

Value *count_mul(Builder *b, Value *left, Value *right) {
    int64_t x, y, product;
    if (both_constant(left, right, &x, &y) && checked_mul(x, y, &product))
        return build_index(b, product);
    if (value_is_integer(left, 0) || value_is_integer(right, 1))
        return left;
    if (value_is_integer(right, 0) || value_is_integer(left, 1))
        return right;
    return build_binary(b, OP_ARITH_MULI, left, right);
}

Value *count_min(Builder *b, Value *left, Value *right) {
    int64_t x, y;
    if (both_constant(left, right, &x, &y))
        return x < y ? left : right;
    return build_binary(b, OP_ARITH_MINSI, left, right);
}

Value *count_max(Builder *b, Value *left, Value *right) {
    int64_t x, y;
    if (both_constant(left, right, &x, &y))
        return x > y ? left : right;
    return build_binary(b, OP_ARITH_MAXSI, left, right);
}

Value *count_div(Builder *b, Value *left, Value *right) {
    int64_t x, y;
    if (both_constant(left, right, &x, &y) && x >= 0 && y > 0)
        return build_index(b, x / y);
    return value_is_integer(left, 0) || value_is_integer(right, 1)
               ? left
               : build_binary(b, OP_ARITH_DIVUI, left, right);
}

Value *count_rem(Builder *b, Value *left, Value *right) {
    int64_t x, y;
    if (both_constant(left, right, &x, &y) && x >= 0 && y > 0)
        return build_index(b, x % y);
    return value_is_integer(right, 1) ? build_index(b, 0)
                                      : build_binary(b, OP_ARITH_REMUI, left, right);
}

Value *count_ceil_div(Builder *b, Value *left, int64_t divisor) {
    return count_div(b, count_plus(b, left, divisor - 1), build_index(b, divisor));
}

Value *count_plus(Builder *b, Value *value, int64_t constant) {
    return count_add(b, value, build_index(b, constant));
}

Value *count_times(Builder *b, Value *value, int64_t constant) {
    return count_mul(b, value, build_index(b, constant));
}

Value *value_named(Context *cx, Value *value, const char *name) {
    value->name = context_name(cx, text_of(name));
    return value;
}

Value *enter_for(Builder *b, Value *count, const char *name) {
    Value *zero = build_index(b, 0);
    if (value_is_integer(count, 1))
        return zero;
    Op *loop = build_for(b, zero, count, build_index(b, 1), (ValueList){0});
    *b = builder_at_end(b->cx, loop);
    return value_named(b->cx, op_body(loop)->args[0], name);
}

Value *enter_parallel(Builder *b, Value *lower, Value *upper, const char *name) {
    Op *loop = build_parallel(b, VALUES(lower), VALUES(upper), VALUES(build_index(b, 1)));
    *b = builder_at_end(b->cx, loop);
    return value_named(b->cx, op_body(loop)->args[0], name);
}

void enter_parallel_nest(Builder *b, Arena *arena, ValueList counts, Value **variables) {
    Value *zero = build_index(b, 0), *one = build_index(b, 1);
    ValueVec lowers = {0}, uppers = {0}, steps = {0};
    for (size_t i = 0; i < counts.count; i++) {
        variables[i] = zero;
        if (value_is_integer(counts.items[i], 1))
            continue;
        VEC_PUSH(arena, &lowers, zero);
        VEC_PUSH(arena, &uppers, counts.items[i]);
        VEC_PUSH(arena, &steps, one);
    }
    if (uppers.count == 0)
        return;
    Op *loop = build_parallel(b, LIST_OF(lowers), LIST_OF(uppers), LIST_OF(steps));
    *b = builder_at_end(b->cx, loop);
    for (size_t i = 0, next = 0; i < counts.count; i++)
        if (!value_is_integer(counts.items[i], 1))
            variables[i] = op_body(loop)->args[next++];
}

void enter_if(Builder *b, IntegerPredicate predicate, Value *left, Value *right) {
    Value *condition = build_cmpi(b, predicate, left, right);
    *b = builder_at_end(b->cx, build_if(b, condition, (TypeList){0}, false));
}

Value *build_scratch(Builder *b, Arena *arena, const Type *element, ValueList sizes,
                     const char *name) {
    int64_t *shape = ARENA_ARRAY(arena, int64_t, sizes.count);
    ValueVec dynamic = {0};
    for (size_t i = 0; i < sizes.count; i++) {
        if (value_as_integer(sizes.items[i], &shape[i]))
            continue;
        shape[i] = DYNAMIC;
        VEC_PUSH(arena, &dynamic, sizes.items[i]);
    }
    Value *buffer =
        build_alloc(b, type_memref(b->cx, element, (int)sizes.count, shape), LIST_OF(dynamic));
    op_set_attr(b->cx, value_op(buffer), "alignment",
                attr_i64(b->cx, machine_of(b->cx)->line_bytes));
    return value_named(b->cx, buffer, name);
}
