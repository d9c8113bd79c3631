/* Builds the tensor ops that make, cut and pad whole tensors. */
#include "passes/legalize/legalize.h"
#include "support/checked.h"

Value *empty_tensor(Builder *b, const Type *type) {
    return build_value(b, OP_TENSOR_EMPTY, (ValueList){0}, type);
}

Value *filled_tensor(Legalizer *l, Value *scalar, const DimList *shape) {
    const Type *type = type_tensor(l->cx, scalar->type, shape->count, shape->items);
    if (shape->count == 0)
        return build_value(&l->b, OP_TENSOR_FROM_ELEMENTS, VALUES(scalar), type);
    return build_fill(&l->b, scalar, empty_tensor(&l->b, type));
}

Value *converted_tensor(Legalizer *l, Value *tensor, const Type *element) {
    if (element_type(tensor) == element)
        return tensor_of(l, tensor);
    DimList shape = dim_list_of_shape(tensor->type);
    Generic g = generic_open(l, &shape);
    LoopSubscripts each = generic_identity(&g);
    Value *old = generic_read(&g, tensor, &each);
    return generic_collect(&g, build_hlo_conversion(&l->b, old, element_type(tensor), element));
}

Value *reversed_tensor(Legalizer *l, Value *tensor, const DimList *dimensions) {
    if (dimensions->count == 0)
        return tensor_of(l, tensor);
    DimList shape = dim_list_of_shape(tensor->type);
    Generic g = generic_open(l, &shape);
    LoopSubscripts mirrored = generic_identity(&g);
    for (int i = 0; i < dimensions->count; i++) {
        int64_t d = dimensions->items[i];
        mirrored.at[d] =
            affine_sub(l->cx, affine_constant(l->cx, shape.items[d] - 1), mirrored.at[d]);
    }
    return generic_collect(&g, generic_read(&g, tensor, &mirrored));
}

/* Reshapes */

/* The finest shape without dimensions of size 1 that both shapes can collapse into. */
static DimList common_shape(const DimList *a, const DimList *b) {
    DimList common = {0};
    for (int i = 0, j = 0; i < a->count;) {
        int64_t a_size = a->items[i++], b_size = 1;
        while (a_size != b_size) {
            if (a_size < b_size)
                a_size *= a->items[i++];
            else
                b_size *= b->items[j++];
        }
        if (a_size > 1)
            common.items[common.count++] = a_size;
    }
    return common;
}

static const Attr *reassociation(Context *cx, const DimList *fine, const DimList *coarse) {
    size_t counts[MAX_RANK] = {0};
    for (int group = 0, d = 0; group < coarse->count; group++) {
        bool is_last = group == coarse->count - 1;
        for (int64_t size = 1; is_last ? d < fine->count : size < coarse->items[group];
             counts[group]++)
            size *= fine->items[d++];
    }
    return attr_reassociation(cx, counts, (size_t)coarse->count);
}

Value *reshaped_tensor(Legalizer *l, Value *tensor, const DimList *shape) {
    const Type *element = element_type(tensor), *type = shaped_type(l, element, shape);
    tensor = tensor_of(l, tensor);
    if (tensor->type == type)
        return tensor;
    DimList old = dim_list_of_shape(tensor->type), common = common_shape(&old, shape);
    if (common.count < old.count)
        tensor = build_collapse(&l->b, tensor, reassociation(l->cx, &old, &common),
                                shaped_type(l, element, &common));
    if (common.count < shape->count)
        tensor = build_expand(&l->b, tensor, reassociation(l->cx, shape, &common), type, NULL);
    return tensor;
}

/* Parts */

TensorPart whole_part(const Type *shaped) {
    TensorPart part = {0};
    for (int d = 0; d < shaped->rank; d++) {
        part.sizes[d].constant = shaped->shape[d];
        part.strides[d].constant = 1;
    }
    return part;
}

/* A part as large as the whole is the whole. */
Value *part_of(Legalizer *l, Value *tensor, const TensorPart *part) {
    for (int d = 0; d < tensor->type->rank; d++)
        if (part->sizes[d].constant != tensor->type->shape[d])
            return build_extract_slice(&l->b, tensor, part->offsets, part->sizes, part->strides);
    return tensor;
}

Value *with_part(Legalizer *l, Value *tensor, const TensorPart *part, Value *elements) {
    if (elements->type == tensor->type)
        return elements;
    return build_insert_slice(&l->b, elements, tensor, part->offsets, part->sizes, part->strides);
}

/* Padding */

TensorPadding padding_for(const HloWindow *window, const DimList *dimensions) {
    TensorPadding padding = {0};
    for (int d = 0; d < MAX_RANK; d++) {
        int at = dim_list_find(dimensions, d);
        padding.low[d] = at < 0 ? 0 : window->low.items[at];
        padding.high[d] = at < 0 ? 0 : window->high.items[at];
        padding.step[d] = at < 0 ? 1 : window->base_dilation.items[at];
    }
    return padding;
}

static Value *pad_edges(Legalizer *l, Value *tensor, Value *scalar, const TensorPart *place,
                        const Type *type) {
    int64_t low[MAX_RANK], high[MAX_RANK];
    size_t rank = (size_t)type->rank;
    Op *pad = build(&l->b, (OpSpec){.info = op_info(OP_TENSOR_PAD),
                                    .operands = VALUES(tensor),
                                    .results = {&type, 1},
                                    .region_count = 1});
    Builder body = {l->cx, block_create(l->cx), NULL, l->b.offset};
    region_append(op_region(pad, 0), body.block);
    build_op(&body, OP_TENSOR_YIELD, VALUES(scalar));
    for (size_t d = 0; d < rank; d++) {
        block_add_argument(l->cx, body.block, type_index(l->cx));
        low[d] = place->offsets[d].constant;
        high[d] = type->shape[d] - low[d] - tensor->type->shape[d];
    }
    op_set_attr(l->cx, pad, "static_low", attr_dense_array(l->cx, 64, low, rank));
    op_set_attr(l->cx, pad, "static_high", attr_dense_array(l->cx, 64, high, rank));
    op_set_segments(l->cx, pad, (int64_t[]){1, 0, 0}, 3);
    return op_result(pad, 0);
}

Value *padded_tensor(Legalizer *l, Value *tensor, Value *scalar, const TensorPadding *padding) {
    DimList shape = dim_list_of_shape(tensor->type);
    TensorPart kept = whole_part(tensor->type), place = kept;
    bool keeps_any = true, has_gaps = false;
    for (int d = 0; d < shape.count; d++) {
        int64_t low = padding->low[d], high = padding->high[d], step = padding->step[d];
        int64_t first = low < 0 ? ceil_div(-low, step) : 0;
        int64_t count = shape.items[d] - first - (high < 0 ? ceil_div(-high, step) : 0);
        shape.items[d] = hlo_padded_size(shape.items[d], low, high, step - 1);
        kept.offsets[d].constant = first;
        kept.sizes[d].constant = place.sizes[d].constant = count;
        place.offsets[d].constant = low + first * step;
        place.strides[d].constant = step;
        keeps_any &= count > 0;
        has_gaps |= count > 1 && step > 1;
    }
    if (!keeps_any)
        return filled_tensor(l, scalar, &shape);
    tensor = part_of(l, tensor_of(l, tensor), &kept);
    const Type *type = shaped_type(l, scalar->type, &shape);
    if (has_gaps)
        return with_part(l, filled_tensor(l, scalar, &shape), &place, tensor);
    return type == tensor->type ? tensor : pad_edges(l, tensor, scalar, &place, type);
}
