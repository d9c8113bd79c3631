#include "analysis/view.h"

#include "ir/slice.h"

Value *view_source(const Value *memref) {
    const Op *op = value_op(memref);
    if (op)
        return op_has(op, VIEW) && memref->index == 0 ? op_operand(op, 0) : NULL;
    const Op *owner = block_parent(memref->owner.block);
    if (!op_is(owner, OP_GML_ST_LOOP))
        return NULL;
    return op_operand(owner, 2 * op_segment(owner, 0).count + memref->index);
}

bool view_is_identity(const Value *memref) {
    const Op *op = value_op(memref);
    bool keeps_elements = !op || op_is(op, OP_MEMREF_CAST) ||
                          op_is(op, OP_MEMREF_MEMORY_SPACE_CAST) ||
                          op_is(op, OP_MEMREF_ASSUME_ALIGNMENT);
    return keeps_elements && view_source(memref)->type->rank == memref->type->rank;
}

MixedIndex mixed_list_entry(const Op *op, const int64_t *list, size_t position,
                            size_t first_operand) {
    if (list[position] != DYNAMIC)
        return (MixedIndex){.constant = list[position]};
    for (size_t i = 0; i < position; i++)
        first_operand += list[i] == DYNAMIC;
    return (MixedIndex){.value = op_operand(op, first_operand)};
}

Slice slice_describe(const Op *op) {
    static const char *const names[] = {"static_offsets", "static_sizes", "static_strides"};
    Slice slice;
    MixedIndex *lists[] = {slice.offsets, slice.sizes, slice.strides};
    bool inserts = op_is(op, OP_TENSOR_INSERT_SLICE) || op_is(op, OP_TENSOR_PARALLEL_INSERT_SLICE);
    const Type *whole = op_operand(op, inserts)->type;
    size_t rank = (size_t)whole->rank;
    for (size_t k = 0; k < COUNT_OF(lists); k++) {
        const int64_t *list = op_attr(op, names[k])->numbers;
        size_t first_operand = op_segment(op, k + 1 + inserts).start;
        for (size_t d = 0; d < rank; d++)
            lists[k][d] = mixed_list_entry(op, list, d, first_operand);
    }
    slice_find_dropped(whole, (inserts ? op_operand(op, 0) : op_result(op, 0))->type,
                       op_attr(op, "static_sizes")->numbers, op_attr(op, "static_strides")->numbers,
                       slice.is_dropped);
    return slice;
}

DimensionGroup reshape_group(const Op *op, size_t dimension) {
    const Attr *group = op_attr(op, "reassociation")->items[dimension];
    return (DimensionGroup){(size_t)attr_list_integer(group, 0), attr_list_length(group)};
}
