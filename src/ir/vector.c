#include "ir/vector.h"

#include "ir/limits.h"

const Type *type_vector(Context *cx, const Type *element, int64_t lanes) {
    return type_get(cx,
                    &(Type){.kind = TYPE_VECTOR, .element = element, .rank = 1, .shape = &lanes});
}

static Value *optional_operand(const Op *op, size_t segment) {
    OperandRange range = op_segment(op, segment);
    return range.count ? op_operand(op, range.start) : NULL;
}

VectorAccess vector_access_of(const Op *op) {
    size_t count = op->operand_count;
    VectorAccess access = {.base = op_operand(op, 0)};
    switch (op_kind(op)) {
    case OP_VECTOR_LOAD:
    case OP_AFFINE_VECTOR_LOAD:
        access.subscripts = op_operands_from(op, 1);
        break;
    case OP_VECTOR_MASKEDLOAD:
    case OP_VECTOR_MASKEDSTORE:
        access.subscripts = (OperandRange){1, count - 3};
        access.mask = op_operand(op, count - 2);
        *(op->result_count ? &access.padding : &access.stored) = op_operand(op, count - 1);
        break;
    case OP_VECTOR_TRANSFER_READ:
        access.subscripts = op_segment(op, 1);
        access.padding = optional_operand(op, 2);
        access.mask = optional_operand(op, 3);
        break;
    default:
        access.stored = op_operand(op, 0);
        access.base = op_operand(op, 1);
        access.subscripts = op_is_transfer(op) ? op_segment(op, 2) : op_operands_from(op, 2);
        access.mask = op_is_transfer(op) ? optional_operand(op, 3) : NULL;
    }
    access.vector = (access.stored ? access.stored : op_result(op, 0))->type;
    return access;
}

int vector_access_rank(const VectorAccess *access) {
    const Type *element = access->base->type->element;
    return access->vector->rank - (element->kind == TYPE_VECTOR ? element->rank : 0);
}

int vector_access_dimension(const Op *op, int vector_dimension) {
    const Attr *permutation = op_is_transfer(op) ? op_attr(op, "permutation_map") : NULL;
    if (permutation) {
        const AffineExpr *expr = permutation->map->results[vector_dimension];
        return expr->kind == AFFINE_DIM ? (int)expr->value : BROADCAST_DIMENSION;
    }
    VectorAccess access = vector_access_of(op);
    int dimension = access.base->type->rank - vector_access_rank(&access) + vector_dimension;
    return dimension < 0 ? BROADCAST_DIMENSION : dimension;
}

bool vector_access_is_clipped(const Op *op, int vector_dimension) {
    if (!op_is_transfer(op))
        return false;
    const Attr *in_bounds = op_attr(op, "in_bounds");
    return !in_bounds || in_bounds->items[vector_dimension]->integer == 0;
}

const Type *transfer_mask_type(Context *cx, const Op *transfer) {
    VectorAccess access = vector_access_of(transfer);
    int64_t shape[MAX_RANK] = {1};
    Type mask = {.kind = TYPE_VECTOR, .element = type_bool(cx), .shape = shape};
    for (int d = 0; d < access.base->type->rank; d++) {
        for (int i = 0; i < vector_access_rank(&access); i++) {
            if (vector_access_dimension(transfer, i) != d)
                continue;
            mask.scalable |= (access.vector->scalable >> i & 1) << mask.rank;
            shape[mask.rank++] = access.vector->shape[i];
        }
    }
    mask.rank += mask.rank == 0;
    return type_get(cx, &mask);
}

const Attr *attr_minor_identity_map(Context *cx, size_t dim_count, size_t count) {
    const AffineExpr *results[MAX_RANK];
    for (size_t i = 0; i < count; i++)
        results[i] =
            i + dim_count < count ? affine_constant(cx, 0) : affine_dim(cx, dim_count - count + i);
    return attr_affine_map(
        cx, (AffineMap){.dim_count = dim_count, .results = results, .result_count = count});
}

/* The op's operands are the subscripts, between the two lists. */
static Op *build_access(Builder *b, OpKind kind, ValueList before, ValueList subscripts,
                        ValueList after, const Type *result) {
    Value *operands[MAX_RANK + 3];
    const ValueList lists[] = {before, subscripts, after};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++)
            operands[count++] = lists[i].items[j];
    return build(b, (OpSpec){.info = op_info(kind),
                             .operands = {operands, count},
                             .results = {&result, result != NULL}});
}

Value *build_vector_load(Builder *b, const Type *vector, Value *memref, ValueList subscripts,
                         Value *mask) {
    if (!mask)
        return op_result(
            build_access(b, OP_VECTOR_LOAD, VALUES(memref), subscripts, (ValueList){0}, vector), 0);
    static const unsigned char zeros[sizeof(uint64_t)];
    Attr splat = {.kind = ATTR_DENSE, .type = vector, .bytes = zeros, .count = 1};
    Value *zero = build_constant(b, attr_get(b->cx, &splat));
    return op_result(build_access(b, OP_VECTOR_MASKEDLOAD, VALUES(memref), subscripts,
                                  VALUES(mask, zero), vector),
                     0);
}

Op *build_vector_store(Builder *b, Value *value, Value *memref, ValueList subscripts, Value *mask) {
    if (mask)
        return build_access(b, OP_VECTOR_MASKEDSTORE, VALUES(memref), subscripts,
                            VALUES(mask, value), NULL);
    return build_access(b, OP_VECTOR_STORE, VALUES(value, memref), subscripts, (ValueList){0},
                        NULL);
}

Value *build_broadcast(Builder *b, Value *scalar, int64_t lanes) {
    return build_value(b, OP_VECTOR_BROADCAST, VALUES(scalar),
                       type_vector(b->cx, scalar->type, lanes));
}

Value *build_shuffle(Builder *b, Value *first, Value *second, const int64_t *lanes, size_t count) {
    const Type *type = type_vector(b->cx, first->type->element, (int64_t)count);
    Value *result = build_value(b, OP_VECTOR_SHUFFLE, VALUES(first, second), type);
    op_set_attr(b->cx, value_op(result), "mask", attr_dense_array(b->cx, 64, lanes, count));
    return result;
}
