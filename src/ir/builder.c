#include "ir/builder.h"

#include "ir/limits.h"

#include <inttypes.h>
#include <stdio.h>

Builder builder_at_start(Context *cx, Op *parent) {
    Block *body = op_body(parent);
    return (Builder){cx, body, body->first, parent->offset};
}

Builder builder_at_end(Context *cx, Op *parent) {
    Block *body = op_body(parent);
    Op *terminator = body->last && op_has(body->last, TERMINATOR) ? body->last : NULL;
    return (Builder){cx, body, terminator, parent->offset};
}

Op *build(Builder *b, OpSpec spec) {
    spec.offset = b->offset;
    Op *op = op_create(b->cx, &spec);
    op_move(op, b->block, b->before);
    return op;
}

Op *build_op(Builder *b, OpKind kind, ValueList operands) {
    return build(b, (OpSpec){.info = op_info(kind), .operands = operands});
}

Value *build_value(Builder *b, OpKind kind, ValueList operands, const Type *type) {
    OpSpec spec = {.info = op_info(kind), .operands = operands, .results = {&type, 1}};
    return op_result(build(b, spec), 0);
}

/* The op's operands are the lists, one after another. */
static Op *build_joined(Builder *b, OpSpec spec, const ValueList *lists, size_t list_count) {
    size_t count = 0;
    for (size_t i = 0; i < list_count; i++)
        count += lists[i].count;
    Value *few[4 * MAX_RANK];
    Value **operands = count <= COUNT_OF(few) ? few : ARENA_ARRAY(&b->cx->arena, Value *, count);
    spec.operands = (ValueList){operands, count};
    for (size_t i = 0; i < list_count; i++)
        for (size_t j = 0; j < lists[i].count; j++)
            *operands++ = lists[i].items[j];
    return build(b, spec);
}

static Value *with_attr(Builder *b, Value *result, const char *name, const Attr *value) {
    op_set_attr(b->cx, value_op(result), name, value);
    return result;
}

static Value *with_name(Builder *b, Value *value, const char *name) {
    value->name = context_name(b->cx, text_of(name));
    return value;
}

Value *build_constant(Builder *b, const Attr *value) {
    const Type *type = value->type;
    Value *result = build_value(b, OP_ARITH_CONSTANT, (ValueList){0}, type);
    with_attr(b, result, "value", value);
    if (value->kind != ATTR_INTEGER)
        return with_name(b, result, "cst");
    if (type->width == 1)
        return with_name(b, result, value->integer ? "true" : "false");
    char name[48];
    bool is_index = type->kind == TYPE_INDEX;
    snprintf(name, sizeof name, "c%" PRId64 "%s%s", value->integer, is_index ? "" : "_",
             is_index ? "" : type->text.chars);
    return with_name(b, result, name);
}

Value *build_integer(Builder *b, const Type *type, int64_t value) {
    return build_constant(b, attr_integer(b->cx, type, value));
}

Value *build_index(Builder *b, int64_t value) { return build_integer(b, type_index(b->cx), value); }

Value *build_float(Builder *b, const Type *type, double value) {
    return build_constant(b, attr_float(b->cx, type, value));
}

Value *build_unary(Builder *b, OpKind kind, Value *operand) {
    return build_value(b, kind, VALUES(operand), operand->type);
}

Value *build_binary(Builder *b, OpKind kind, Value *left, Value *right) {
    return build_value(b, kind, VALUES(left, right), left->type);
}

static Value *build_comparison(Builder *b, OpKind kind, int predicate, Value *left, Value *right) {
    const Type *type = type_bool(b->cx);
    if (type_is_shaped(left->type)) {
        Type shaped = *left->type;
        shaped.element = type;
        type = type_get(b->cx, &shaped);
    }
    Value *result = build_value(b, kind, VALUES(left, right), type);
    return with_attr(b, result, "predicate", attr_i64(b->cx, predicate));
}

Value *build_cmpi(Builder *b, IntegerPredicate predicate, Value *left, Value *right) {
    return build_comparison(b, OP_ARITH_CMPI, (int)predicate, left, right);
}

Value *build_cmpf(Builder *b, FloatPredicate predicate, Value *left, Value *right) {
    return build_comparison(b, OP_ARITH_CMPF, (int)predicate, left, right);
}

Value *build_select(Builder *b, Value *condition, Value *if_true, Value *if_false) {
    return build_value(b, OP_ARITH_SELECT, VALUES(condition, if_true, if_false), if_true->type);
}

Value *build_affine(Builder *b, OpKind kind, AffineMap map, ValueList operands) {
    Value *result = build_value(b, kind, operands, type_index(b->cx));
    return with_attr(b, result, "map", attr_affine_map(b->cx, map));
}

Value *build_dim(Builder *b, Value *shaped, size_t dimension) {
    const Type *type = shaped->type;
    if (type->rank != UNRANKED && type->shape[dimension] != DYNAMIC)
        return build_index(b, type->shape[dimension]);
    OpKind kind = type_is_memref(type) ? OP_MEMREF_DIM : OP_TENSOR_DIM;
    Value *position = build_index(b, (int64_t)dimension);
    return with_name(b, build_value(b, kind, VALUES(shaped, position), position->type), "dim");
}

Value *build_alloc(Builder *b, const Type *type, ValueList dynamic_sizes) {
    Value *buffer = build_value(b, OP_MEMREF_ALLOC, dynamic_sizes, type);
    op_set_segments(b->cx, value_op(buffer), (int64_t[]){(int64_t)dynamic_sizes.count, 0}, 2);
    return with_name(b, buffer, "alloc");
}

Value *build_load(Builder *b, Value *memref, ValueList indices) {
    OpSpec spec = {.info = op_info(OP_MEMREF_LOAD), .results = {&memref->type->element, 1}};
    return op_result(build_joined(b, spec, (ValueList[]){VALUES(memref), indices}, 2), 0);
}

Op *build_store(Builder *b, Value *value, Value *memref, ValueList indices) {
    OpSpec spec = {.info = op_info(OP_MEMREF_STORE)};
    return build_joined(b, spec, (ValueList[]){VALUES(value, memref), indices}, 2);
}

const Attr *mixed_list_split(Context *cx, const MixedIndex *list, size_t count, Value **operands,
                             size_t *operand_count) {
    int64_t numbers[MAX_RANK];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = list[i].value ? DYNAMIC : list[i].constant;
        if (list[i].value)
            operands[(*operand_count)++] = list[i].value;
    }
    return attr_dense_array(cx, 64, numbers, count);
}

Op *build_slicing(Builder *b, OpKind kind, ValueList shaped, const MixedIndex *const lists[3],
                  const Type *type) {
    static const char *const names[] = {"static_offsets", "static_sizes", "static_strides"};
    size_t rank = (size_t)shaped.items[shaped.count - 1]->type->rank, count = 0;
    Value *operands[2 + 3 * MAX_RANK];
    int64_t segments[2 + 3];
    for (; count < shaped.count; count++) {
        operands[count] = shaped.items[count];
        segments[count] = 1;
    }
    OpSpec spec = {.info = op_info(kind), .results = {&type, 1}};
    for (size_t i = 0; i < 3; i++) {
        size_t start = count;
        const Attr *numbers = mixed_list_split(b->cx, lists[i], rank, operands, &count);
        spec.attrs = dictionary_with(b->cx, spec.attrs, names[i], numbers);
        segments[shaped.count + i] = (int64_t)(count - start);
    }
    spec.operands = (ValueList){operands, count};
    Op *op = build(b, spec);
    op_set_segments(b->cx, op, segments, shaped.count + 3);
    return op;
}

static int64_t known_number(MixedIndex index) { return index.value ? DYNAMIC : index.constant; }

Value *build_reduced_subview(Builder *b, Value *source, const MixedIndex *offsets,
                             const MixedIndex *sizes, const MixedIndex *strides,
                             const bool *is_dropped) {
    int64_t shape[MAX_RANK], layout[MAX_RANK], offset;
    bool is_strided = type_strides(source->type, layout, &offset);
    assert(is_strided);
    Type type = *source->type;
    type.rank = 0;
    for (int d = 0; d < source->type->rank; d++) {
        offset = dynamic_add(offset, dynamic_mul(known_number(offsets[d]), layout[d]));
        if (is_dropped && is_dropped[d])
            continue;
        layout[type.rank] = dynamic_mul(layout[d], known_number(strides[d]));
        shape[type.rank++] = known_number(sizes[d]);
    }
    type.shape = shape;
    type.layout = attr_strided(b->cx, layout, (size_t)type.rank, offset);
    Op *op = build_slicing(b, OP_MEMREF_SUBVIEW, VALUES(source),
                           (const MixedIndex *[]){offsets, sizes, strides}, type_get(b->cx, &type));
    return with_name(b, op_result(op, 0), "subview");
}

Value *build_subview(Builder *b, Value *source, const MixedIndex *offsets, const MixedIndex *sizes,
                     const MixedIndex *strides) {
    return build_reduced_subview(b, source, offsets, sizes, strides, NULL);
}

/* Gives the region an empty block, and returns a builder in it. */
static Builder open_region(const Builder *b, Op *op, size_t region) {
    Block *block = block_create(b->cx);
    region_append(op_region(op, region), block);
    return (Builder){b->cx, block, NULL, b->offset};
}

Op *build_for(Builder *b, Value *lower, Value *upper, Value *step, ValueList inits) {
    const Type **types = ARENA_ARRAY(&b->cx->arena, const Type *, inits.count);
    for (size_t i = 0; i < inits.count; i++)
        types[i] = inits.items[i]->type;
    OpSpec spec = {.info = op_info(OP_SCF_FOR), .results = {types, inits.count}, .region_count = 1};
    Op *loop = build_joined(b, spec, (ValueList[]){VALUES(lower, upper, step), inits}, 2);
    Builder body = open_region(b, loop, 0);
    block_add_argument(b->cx, body.block, lower->type);
    for (size_t i = 0; i < inits.count; i++)
        block_add_argument(b->cx, body.block, types[i]);
    build_op(&body, OP_SCF_YIELD, (ValueList){body.block->args + 1, inits.count});
    return loop;
}

Op *build_parallel(Builder *b, ValueList lowers, ValueList uppers, ValueList steps) {
    OpSpec spec = {.info = op_info(OP_SCF_PARALLEL), .region_count = 1};
    Op *loop = build_joined(b, spec, (ValueList[]){lowers, uppers, steps}, 3);
    int64_t rank = (int64_t)lowers.count;
    op_set_segments(b->cx, loop, (int64_t[]){rank, rank, rank, 0}, 4);
    Builder body = open_region(b, loop, 0);
    for (size_t i = 0; i < lowers.count; i++)
        block_add_argument(b->cx, body.block, type_index(b->cx));
    build_op(&body, OP_SCF_REDUCE, (ValueList){0});
    return loop;
}

Op *build_if(Builder *b, Value *condition, TypeList results, bool with_else) {
    Op *op = build(b, (OpSpec){.info = op_info(OP_SCF_IF),
                               .operands = VALUES(condition),
                               .results = results,
                               .region_count = 2});
    for (size_t i = 0; i < (with_else ? 2 : 1); i++) {
        Builder branch = open_region(b, op, i);
        build_op(&branch, OP_SCF_YIELD, (ValueList){0});
    }
    return op;
}

void op_set_segments(Context *cx, Op *op, const int64_t *sizes, size_t count) {
    op_set_attr(cx, op, "operandSegmentSizes", attr_dense_array(cx, 32, sizes, count));
}

Value *build_zero(Builder *b, const Type *scalar) {
    return scalar->kind == TYPE_FLOAT ? build_float(b, scalar, 0) : build_integer(b, scalar, 0);
}
