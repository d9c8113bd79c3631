#include "ir/tensor_layouts.h"

bool packing_describe(const Op *op, Packing *packing) {
    int rank = op_operand(op, op_is(op, OP_LINALG_PACK) ? 0 : 1)->type->rank;
    const Attr *order = op_attr(op, "outer_dims_perm"), *tiled = op_attr(op, "inner_dims_pos");
    bool is_permuted = order && order->count > 0;
    if (is_permuted && order->count != (size_t)rank)
        return false;
    for (int d = 0; d < rank; d++) {
        packing->outer[is_permuted ? order->numbers[d] : d] = d;
        packing->inner[d] = NO_DIMENSION;
    }
    for (size_t i = 0; i < tiled->count; i++)
        packing->inner[tiled->numbers[i]] = rank + (int)i;
    return true;
}

bool gathering_describe(const Op *op, Gathering *gathering) {
    bool gathers = op_is(op, OP_TENSOR_GATHER);
    const Type *whole = op_operand(op, gathers ? 0 : 1)->type;
    const Type *parts = gathers ? op_result(op, 0)->type : op_operand(op, 0)->type;
    const Type *indices = op_operand(op, gathers ? 1 : 2)->type;
    const Attr *picked = op_attr(op, gathers ? "gather_dims" : "scatter_dims");
    int batch_rank = gathering->batch_rank = indices->rank - 1;
    bool keeps_units = parts->rank == batch_rank + whole->rank;
    if (batch_rank < 0 || indices->shape[batch_rank] != (int64_t)picked->count ||
        !type_is_integer_or_index(indices->element) || indices->element->signedness != SIGNLESS ||
        parts->element != whole->element ||
        (!keeps_units && parts->rank != batch_rank + whole->rank - (int)picked->count))
        return false;
    for (int d = 0; d < whole->rank; d++)
        gathering->coordinate[d] = gathering->part[d] = NO_DIMENSION;
    for (size_t i = 0; i < picked->count; i++)
        gathering->coordinate[picked->numbers[i]] = (int)i;
    bool fits = true;
    for (int d = 0; d < batch_rank; d++)
        fits &= parts->shape[d] == indices->shape[d];
    for (int d = 0, next = batch_rank; d < whole->rank; d++) {
        if (gathering->coordinate[d] == NO_DIMENSION)
            fits &= parts->shape[gathering->part[d] = next++] == whole->shape[d];
        else if (keeps_units)
            fits &= parts->shape[next++] == 1;
    }
    return fits;
}
