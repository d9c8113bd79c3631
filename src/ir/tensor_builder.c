#include "ir/tensor_builder.h"

#include "ir/linalg.h"

MixedIndex build_size(Builder *b, Value *shaped, size_t dimension) {
    int64_t size = shaped->type->shape[dimension];
    return size == DYNAMIC ? (MixedIndex){.value = build_dim(b, shaped, dimension)}
                           : (MixedIndex){.constant = size};
}

void build_sizes(Builder *b, Value *shaped, MixedIndex *sizes) {
    for (int d = 0; d < shaped->type->rank; d++)
        sizes[d] = build_size(b, shaped, (size_t)d);
}

Value *build_mixed_index(Builder *b, MixedIndex index) {
    return index.value ? index.value : build_index(b, index.constant);
}

static MixedIndex build_size_op(Builder *b, OpKind kind, MixedIndex left, MixedIndex right) {
    int64_t neutral = kind == OP_ARITH_MULI;
    int64_t folded = (neutral ? dynamic_mul : dynamic_add)(left.constant, right.constant);
    if (!left.value && !right.value && folded != DYNAMIC)
        return (MixedIndex){.constant = folded};
    if (!left.value && left.constant == neutral)
        return right;
    if (!right.value && right.constant == neutral)
        return left;
    Value *first = build_mixed_index(b, left);
    return (MixedIndex){.value = build_binary(b, kind, first, build_mixed_index(b, right))};
}

MixedIndex build_size_sum(Builder *b, MixedIndex left, MixedIndex right) {
    return build_size_op(b, OP_ARITH_ADDI, left, right);
}

MixedIndex build_size_product(Builder *b, const MixedIndex *factors, size_t count) {
    MixedIndex product = {.constant = 1};
    for (size_t i = 0; i < count; i++)
        product = build_size_op(b, OP_ARITH_MULI, product, factors[i]);
    return product;
}

Value *build_empty(Builder *b, const Type *element, const MixedIndex *sizes, int rank) {
    Value *operands[MAX_RANK];
    size_t count = 0;
    const Attr *shape = mixed_list_split(b->cx, sizes, (size_t)rank, operands, &count);
    return build_value(b, OP_TENSOR_EMPTY, (ValueList){operands, count},
                       type_tensor(b->cx, element, rank, shape->numbers));
}

Value *build_empty_like(Builder *b, Value *shaped, const Type *element) {
    MixedIndex sizes[MAX_RANK];
    build_sizes(b, shaped, sizes);
    return build_empty(b, element, sizes, shaped->type->rank);
}

Value *build_sized_alloc(Builder *b, const Type *element, const MixedIndex *sizes, int rank) {
    Value *operands[MAX_RANK];
    size_t count = 0;
    const Attr *shape = mixed_list_split(b->cx, sizes, (size_t)rank, operands, &count);
    return build_alloc(b, type_memref(b->cx, element, rank, shape->numbers),
                       (ValueList){operands, count});
}

const Type *buffer_type(Context *cx, const Type *shaped) {
    return type_memref(cx, shaped->element, shaped->rank, shaped->shape);
}

void build_materialize(Builder *b, Value *tensor, Value *memref) {
    Op *op = build_op(b, OP_BUFFERIZATION_MATERIALIZE, VALUES(tensor, memref));
    op_set_attr(b->cx, op, "writable", attr_unit(b->cx));
}

Value *build_as_index(Builder *b, Value *integer) {
    return integer->type->kind == TYPE_INDEX
               ? integer
               : build_value(b, OP_ARITH_INDEX_CAST, VALUES(integer), type_index(b->cx));
}

Value *build_fill(Builder *b, Value *scalar, Value *output) {
    bool has_result = !type_is_memref(output->type);
    Op *op = build(b, (OpSpec){.info = op_info(OP_LINALG_FILL),
                               .operands = VALUES(scalar, output),
                               .results = {&output->type, has_result},
                               .region_count = 1});
    op_set_segments(b->cx, op, (int64_t[]){1, 1}, 2);
    linalg_build_body(b->cx, op);
    return has_result ? op_result(op, 0) : output;
}

static const Attr *iterator_types(Context *cx, const bool *is_reduction, size_t count) {
    const Attr *items[MAX_RANK];
    for (size_t i = 0; i < count; i++)
        items[i] = attr_enum(cx, "linalg.iterator_type",
                             text_of(is_reduction && is_reduction[i] ? "reduction" : "parallel"));
    return attr_array(cx, items, count);
}

Op *build_generic(Builder *b, GenericSpec spec, Builder *body) {
    Context *cx = b->cx;
    size_t input_count = spec.inputs.count, count = input_count + spec.outputs.count;
    size_t result_count = 0;
    Value **operands = ARENA_ARRAY(&cx->arena, Value *, count);
    const Type **types = ARENA_ARRAY(&cx->arena, const Type *, spec.outputs.count);
    const Attr **maps = ARENA_ARRAY(&cx->arena, const Attr *, count);
    Block *block = block_create(cx);
    for (size_t i = 0; i < count; i++) {
        bool is_input = i < input_count;
        operands[i] = is_input ? spec.inputs.items[i] : spec.outputs.items[i - input_count];
        const Type *type = operands[i]->type;
        if (!is_input && !type_is_memref(type))
            types[result_count++] = type;
        maps[i] = spec.maps ? spec.maps[i] : attr_identity_map(cx, (size_t)type->rank);
        block_add_argument(cx, block, linalg_element_type(type))->name =
            context_name(cx, text_of(is_input ? "in" : "out"));
    }
    Op *op = build(b, (OpSpec){.info = op_info(OP_LINALG_GENERIC),
                               .operands = {operands, count},
                               .results = {types, result_count},
                               .region_count = 1});
    op_set_attr(cx, op, "indexing_maps", attr_array(cx, maps, count));
    op_set_attr(cx, op, "iterator_types",
                iterator_types(cx, spec.is_reduction, maps[0]->map->dim_count));
    op_set_segments(cx, op, (int64_t[]){(int64_t)input_count, (int64_t)spec.outputs.count}, 2);
    region_append(op_region(op, 0), block);
    *body = (Builder){cx, block, NULL, b->offset};
    return op;
}

Value *build_linalg_index(Builder *b, size_t loop) {
    Value *index = build_value(b, OP_LINALG_INDEX, (ValueList){0}, type_index(b->cx));
    op_set_attr(b->cx, value_op(index), "dim", attr_i64(b->cx, (int64_t)loop));
    return index;
}

static Value *build_subscripted(Builder *b, OpKind kind, ValueList first, ValueList indices,
                                const Type *type) {
    Value *operands[2 + MAX_RANK];
    for (size_t i = 0; i < first.count + indices.count; i++)
        operands[i] = i < first.count ? first.items[i] : indices.items[i - first.count];
    return build_value(b, kind, (ValueList){operands, first.count + indices.count}, type);
}

Value *build_extract(Builder *b, Value *tensor, ValueList indices) {
    return build_subscripted(b, OP_TENSOR_EXTRACT, VALUES(tensor), indices, tensor->type->element);
}

Value *build_insert(Builder *b, Value *scalar, Value *tensor, ValueList indices) {
    return build_subscripted(b, OP_TENSOR_INSERT, VALUES(scalar, tensor), indices, tensor->type);
}

Value *build_extract_slice(Builder *b, Value *whole, const MixedIndex *offsets,
                           const MixedIndex *sizes, const MixedIndex *strides) {
    int64_t shape[MAX_RANK];
    for (int d = 0; d < whole->type->rank; d++)
        shape[d] = sizes[d].value ? DYNAMIC : sizes[d].constant;
    const Type *type = type_tensor(b->cx, whole->type->element, whole->type->rank, shape);
    return op_result(build_slicing(b, OP_TENSOR_EXTRACT_SLICE, VALUES(whole),
                                   (const MixedIndex *[]){offsets, sizes, strides}, type),
                     0);
}

Value *build_insert_slice(Builder *b, Value *part, Value *whole, const MixedIndex *offsets,
                          const MixedIndex *sizes, const MixedIndex *strides) {
    return op_result(build_slicing(b, OP_TENSOR_INSERT_SLICE, VALUES(part, whole),
                                   (const MixedIndex *[]){offsets, sizes, strides}, whole->type),
                     0);
}

const Attr *attr_reassociation(Context *cx, const size_t *group_sizes, size_t group_count) {
    const Attr *groups[MAX_RANK], *members[MAX_RANK];
    int64_t next = 0;
    for (size_t g = 0; g < group_count; g++) {
        for (size_t i = 0; i < group_sizes[g]; i++)
            members[i] = attr_i64(cx, next++);
        groups[g] = attr_array(cx, members, group_sizes[g]);
    }
    return attr_array(cx, groups, group_count);
}

Value *build_collapse(Builder *b, Value *source, const Attr *reassociation, const Type *type) {
    OpKind kind = type_is_memref(type) ? OP_MEMREF_COLLAPSE_SHAPE : OP_TENSOR_COLLAPSE_SHAPE;
    Value *result = build_value(b, kind, VALUES(source), type);
    op_set_attr(b->cx, value_op(result), "reassociation", reassociation);
    return result;
}

Value *build_expand(Builder *b, Value *source, const Attr *reassociation, const Type *type,
                    const MixedIndex *sizes) {
    Value *operands[1 + MAX_RANK] = {source};
    size_t count = 1, rank = (size_t)type->rank;
    const Attr *shape = sizes ? mixed_list_split(b->cx, sizes, rank, operands, &count)
                              : attr_dense_array(b->cx, 64, type->shape, rank);
    OpKind kind = type_is_memref(type) ? OP_MEMREF_EXPAND_SHAPE : OP_TENSOR_EXPAND_SHAPE;
    Value *result = build_value(b, kind, (ValueList){operands, count}, type);
    op_set_attr(b->cx, value_op(result), "reassociation", reassociation);
    op_set_attr(b->cx, value_op(result), "static_output_shape", shape);
    return result;
}

Value *build_shape_cast(Builder *b, Value *shaped, const Type *type) {
    if (shaped->type == type)
        return shaped;
    return build_value(b, type_is_memref(type) ? OP_MEMREF_CAST : OP_TENSOR_CAST, VALUES(shaped),
                       type);
}
