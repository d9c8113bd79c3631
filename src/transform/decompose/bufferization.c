/* The ops of the bufferization dialect that say no more than tensor, memref and scf ops can. */
#include "transform/decompose/decompose_ops.h"

bool memref_holds_any_buffer(const Type *memref) {
    int64_t strides[MAX_RANK], offset;
    if (!type_is_memref(memref) || memref->memory_space)
        return false;
    if (!memref->layout)
        return true;
    if (!type_strides(memref, strides, &offset) || (offset != 0 && offset != DYNAMIC))
        return false;
    int64_t contiguous_stride = 1;
    for (int d = memref->rank; d-- > 0;) {
        if (strides[d] != DYNAMIC && strides[d] != contiguous_stride)
            return false;
        contiguous_stride = dynamic_mul(contiguous_stride, memref->shape[d]);
    }
    return true;
}

Value *build_buffer_copy(Builder *b, Value *source, const Type *type) {
    if (source->type->rank == UNRANKED || !memref_holds_any_buffer(type))
        return NULL;
    MixedIndex sizes[MAX_RANK];
    build_sizes(b, source, sizes);
    Value *copy = build_sized_alloc(b, type->element, sizes, source->type->rank);
    build_op(b, OP_MEMREF_COPY, VALUES(source, copy));
    Type plain = *type;
    plain.layout = NULL;
    return build_shape_cast(b, build_shape_cast(b, copy, type_get(b->cx, &plain)), type);
}

static Value *decompose_alloc_tensor(Builder *b, Arena *arena, Op *op) {
    if (op_attr(op, "memory_space"))
        return NULL;
    if (op_segment(op, 1).count)
        return op_operand(op, 0);
    return build_value(b, OP_TENSOR_EMPTY, op_operand_list(arena, op, op_segment(op, 0)),
                       op_result(op, 0)->type);
}

/* A destination that stands for a memref has that memref written. */
static Value *decompose_materialize(Builder *b, Op *op) {
    Value *source = op_operand(op, 0);
    const Op *definition = value_op(op_operand(op, 1));
    if (!op->result_count)
        return NULL;
    if (op_is(definition, OP_BUFFERIZATION_TO_TENSOR) && op_attr(definition, "writable") &&
        type_is_memref(op_operand(definition, 0)->type))
        build_materialize(b, source, op_operand(definition, 0));
    return build_shape_cast(b, source, op_result(op, 0)->type);
}

/* A buffer is freed if it is ours, is not retained, and is not one that was listed before. */
static void decompose_dealloc(Builder *b, Arena *arena, Op *op) {
    size_t count = op_segment(op, 0).count, retained = op->result_count;
    Value **addresses = ARENA_ARRAY(arena, Value *, count + retained);
    Value **is_owned = ARENA_ARRAY(arena, Value *, retained);
    Value *no = build_integer(b, type_bool(b->cx), 0);
    for (size_t i = 0; count + retained > 1 && i < count + retained; i++)
        addresses[i] =
            build_value(b, OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX,
                        VALUES(op_operand(op, i < count ? i : count + i)), type_index(b->cx));
    for (size_t r = 0; r < retained; r++)
        is_owned[r] = no;
    for (size_t i = 0; i < count; i++) {
        Value *condition = op_operand(op, count + i), *frees = condition;
        for (size_t k = 0; k < i + retained; k++) {
            Value *is_same =
                build_cmpi(b, CMPI_EQ, addresses[i], addresses[k < i ? k : count + k - i]);
            if (k < i)
                is_same = build_binary(b, OP_ARITH_ANDI, is_same, op_operand(op, count + k));
            else
                is_owned[k - i] = build_binary(b, OP_ARITH_ORI, is_owned[k - i],
                                               build_binary(b, OP_ARITH_ANDI, is_same, condition));
            frees = build_select(b, is_same, no, frees);
        }
        Builder then = builder_at_end(b->cx, build_if(b, frees, (TypeList){0}, false));
        build_op(&then, OP_MEMREF_DEALLOC, VALUES(op_operand(op, i)));
    }
    for (size_t r = 0; r < retained; r++)
        value_replace_uses(op_result(op, r), is_owned[r]);
}

/* Every two buffers of a bufferization.dealloc are compared, so a long one would blow up. */
enum { MAX_DEALLOC_OPERANDS = 128 };

bool decompose_bufferization_op(Builder *b, Arena *arena, Op *op) {
    Value *replacement = NULL;
    if (op_is(op, OP_BUFFERIZATION_DEALLOC_TENSOR))
        return true;
    if (op_is(op, OP_BUFFERIZATION_DEALLOC) && op->operand_count <= MAX_DEALLOC_OPERANDS) {
        decompose_dealloc(b, arena, op);
        return true;
    }
    if (op_is(op, OP_BUFFERIZATION_CLONE))
        replacement = build_buffer_copy(b, op_operand(op, 0), op_result(op, 0)->type);
    else if (op_is(op, OP_BUFFERIZATION_ALLOC_TENSOR))
        replacement = decompose_alloc_tensor(b, arena, op);
    else if (op_is(op, OP_BUFFERIZATION_MATERIALIZE))
        replacement = decompose_materialize(b, op);
    if (replacement)
        value_replace_uses(op_result(op, 0), replacement);
    return replacement != NULL;
}
