/* Sources, and the ops that only move elements. Broadcasts and transposes become views that their
 * consumers read through; slices and reshapes become the tensor ops that need no copy. */
#include "passes/legalize/legalize.h"

void legalize_constant(Legalizer *l, Op *op) {
    const Attr *value = op_attr(op, "value");
    if (value->kind == ATTR_DENSE && value->count == 1) {
        replace_result(l, op, 0,
                       build_bits(&l->b, value->type->element, attr_dense_bits(value, 0)));
        return;
    }
    Attr signless = *value;
    signless.type = type_without_sign(l->cx, value->type);
    if (signless.type != value->type)
        value = attr_get(l->cx, &signless);
    replace_result(l, op, 0, build_constant(&l->b, value));
}

void legalize_iota(Legalizer *l, Op *op) {
    View view = {.follows = {1, {op_attr(op, "iota_dimension")->integer}}};
    replace_result(l, op, 0, build_view(l, &view, op_result(op, 0)->type));
}

void legalize_dimension_size(Legalizer *l, Op *op) {
    int64_t size = op_operand(op, 0)->type->shape[op_attr(op, "dimension")->integer];
    replace_result(l, op, 0, build_number(&l->b, element_type(op_result(op, 0)), size));
}

/* Views */

/* The view of the op's result, where each dimension of its operand follows one of the result's. */
static View view_through(Legalizer *l, const Op *op, const DimList *follows) {
    Value *operand = op_operand(op, 0);
    if (type_element_count(operand->type) == 1) {
        Value *zeros[MAX_RANK] = {0};
        for (int d = 0; d < operand->type->rank; d++)
            zeros[d] = build_index(&l->b, 0);
        return (View){.source = element_at(l, operand, zeros)};
    }
    View view = view_of(l, operand);
    for (int d = 0; d < view.follows.count; d++)
        if (view.follows.items[d] != AT_ZERO)
            view.follows.items[d] = follows->items[view.follows.items[d]];
    return view;
}

static void replace_by_view(Legalizer *l, Op *op, const DimList *follows) {
    View view = view_through(l, op, follows);
    replace_result(l, op, 0, build_view(l, &view, op_result(op, 0)->type));
}

void legalize_broadcast(Legalizer *l, Op *op) {
    const Type *from = op_operand(op, 0)->type, *to = op_result(op, 0)->type;
    DimList follows =
        hlo_list(op, op_is(op, OP_HLO_BROADCAST) ? "broadcast_sizes" : "broadcast_dimensions");
    for (int d = 0; d < from->rank; d++) {
        if (op_is(op, OP_HLO_BROADCAST))
            follows.items[d] = to->rank - from->rank + d;
        if (from->shape[d] != to->shape[follows.items[d]])
            follows.items[d] = AT_ZERO;
    }
    replace_by_view(l, op, &follows);
}

void legalize_transpose(Legalizer *l, Op *op) {
    DimList permutation = hlo_list(op, "permutation"), follows = permutation;
    for (int d = 0; d < permutation.count; d++)
        follows.items[permutation.items[d]] = d;
    replace_by_view(l, op, &follows);
}

/* Whether the shapes differ only in dimensions of size 1. */
static bool match_dimensions(const Type *from, const Type *to, DimList *follows) {
    for (int d = 0, next = 0; d < from->rank; d++) {
        while (next < to->rank && to->shape[next] == 1)
            next++;
        if (from->shape[d] != 1 && (next == to->rank || from->shape[d] != to->shape[next]))
            return false;
        follows->items[d] = from->shape[d] == 1 ? AT_ZERO : next++;
    }
    return true;
}

/* Moving the elements of a splat changes nothing. */
static bool replace_if_splat(Legalizer *l, Op *op) {
    Value *splat = splat_of(l, op_operand(op, 0));
    if (splat)
        replace_result(l, op, 0, splat);
    return splat != NULL;
}

void legalize_reshape(Legalizer *l, Op *op) {
    Value *operand = op_operand(op, 0);
    DimList shape = dim_list_of_shape(op_result(op, 0)->type), follows = {0};
    if (replace_if_splat(l, op))
        return;
    bool is_view = match_dimensions(operand->type, op_result(op, 0)->type, &follows);
    if (type_element_count(operand->type) == 1) {
        replace_by_view(l, op, &follows);
        return;
    }
    Value *reshaped = reshaped_tensor(l, operand, &shape);
    if (is_view && operand->type != op_result(op, 0)->type) {
        View view = view_through(l, op, &follows);
        remember_view(l, reshaped, &view);
    }
    replace_result(l, op, 0, reshaped);
}

void legalize_reverse(Legalizer *l, Op *op) {
    DimList dimensions = hlo_list(op, "dimensions");
    if (!replace_if_splat(l, op))
        replace_result(l, op, 0, reversed_tensor(l, op_operand(op, 0), &dimensions));
}

/* Parts */

/* A part of one element is that scalar. */
static void replace_by_part(Legalizer *l, Op *op, const TensorPart *part) {
    Value *operand = op_operand(op, 0), *subscripts[MAX_RANK] = {0};
    if (replace_if_splat(l, op))
        return;
    if (type_element_count(op_result(op, 0)->type) > 1) {
        replace_result(l, op, 0, part_of(l, tensor_of(l, operand), part));
        return;
    }
    for (int d = 0; d < operand->type->rank; d++) {
        const MixedIndex *offset = &part->offsets[d];
        subscripts[d] = offset->value ? offset->value : build_index(&l->b, offset->constant);
    }
    replace_result(l, op, 0, element_at(l, operand, subscripts));
}

void legalize_slice(Legalizer *l, Op *op) {
    DimList starts = hlo_list(op, "start_indices"), strides = hlo_list(op, "strides");
    TensorPart part = whole_part(op_result(op, 0)->type);
    for (int d = 0; d < starts.count; d++) {
        part.offsets[d].constant = starts.items[d];
        part.strides[d].constant = part.sizes[d].constant > 1 ? strides.items[d] : 1;
    }
    replace_by_part(l, op, &part);
}

/* The start indices, which are the op's last operands, are clamped so that the part fits. */
static TensorPart dynamic_part(Legalizer *l, const Op *op, const Type *shape) {
    const Type *whole = op_operand(op, 0)->type;
    TensorPart part = whole_part(shape);
    for (int d = 0; d < whole->rank; d++) {
        Value *start = op_operand(op, op->operand_count - (size_t)(whole->rank - d));
        Value *offset = clamped_index(l, scalar_of(l, start), element_type(start), 0,
                                      whole->shape[d] - shape->shape[d]);
        if (!value_as_integer(offset, &part.offsets[d].constant))
            part.offsets[d].value = offset;
    }
    return part;
}

void legalize_dynamic_slice(Legalizer *l, Op *op) {
    TensorPart part = dynamic_part(l, op, op_result(op, 0)->type);
    replace_by_part(l, op, &part);
}

void legalize_dynamic_update_slice(Legalizer *l, Op *op) {
    Value *whole = tensor_of(l, op_operand(op, 0)), *update = op_operand(op, 1);
    TensorPart part = dynamic_part(l, op, update->type);
    if (type_element_count(update->type) > 0)
        whole = with_part(l, whole, &part, tensor_of(l, update));
    replace_result(l, op, 0, whole);
}

void legalize_pad(Legalizer *l, Op *op) {
    DimList low = hlo_list(op, "edge_padding_low"), high = hlo_list(op, "edge_padding_high");
    DimList interior = hlo_list(op, "interior_padding");
    TensorPadding padding = {0};
    for (int d = 0; d < low.count; d++) {
        padding.low[d] = low.items[d];
        padding.high[d] = high.items[d];
        padding.step[d] = interior.items[d] + 1;
    }
    Value *scalar = scalar_of(l, op_operand(op, 1));
    replace_result(l, op, 0, padded_tensor(l, op_operand(op, 0), scalar, &padding));
}

void legalize_concatenate(Legalizer *l, Op *op) {
    ValueVec parts = {0};
    for (size_t i = 0; i < op->operand_count; i++)
        if (type_element_count(op_operand(op, i)->type) > 0)
            VEC_PUSH(l->arena, &parts, tensor_of(l, op_operand(op, i)));
    assert(parts.count > 0);
    Value *whole = parts.items[0];
    if (parts.count > 1) {
        whole = build_value(&l->b, OP_TENSOR_CONCAT, LIST_OF(parts),
                            type_without_sign(l->cx, op_result(op, 0)->type));
        op_set_attr(l->cx, value_op(whole), "dim", op_attr(op, "dimension"));
    }
    replace_result(l, op, 0, whole);
}
