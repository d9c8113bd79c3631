/* The rules of the ops that give a memref or tensor another shape or type. */
#include "ir/verify/verify.h"

static const char *const slice_lists[] = {"static_offsets", "static_sizes", "static_strides"};

typedef struct {
    const int64_t *offsets, *sizes, *strides;
} SliceLists;

static SliceLists check_slice_lists(const Verifier *v, size_t first_group, size_t offset_count,
                                    size_t rank) {
    const int64_t *lists[COUNT_OF(slice_lists)];
    for (size_t i = 0; i < COUNT_OF(slice_lists); i++) {
        const Attr *list = op_attr(v->op, slice_lists[i]);
        require_count(v, slice_lists[i] + strlen("static_"), list->count, i ? rank : offset_count);
        require_mixed_list(v, slice_lists[i], first_group + i);
        for (size_t d = 0; i < 2 && d < list->count; d++)
            require(v, list->numbers[d] >= 0 || list->numbers[d] == DYNAMIC,
                    "offsets and sizes that are not negative");
        lists[i] = list->numbers;
    }
    return (SliceLists){lists[0], lists[1], lists[2]};
}

static void require_same_space(const Verifier *v, const Type *source, const Type *result) {
    require(v, source->memory_space == result->memory_space, "the same memory space on both sides");
}

static void require_same_elements(const Verifier *v, const Type *source, const Type *result) {
    require_type(v, "elements", result->element, source->element);
    require_same_space(v, source, result);
}

static void check_in_bounds(const Verifier *v, const Type *whole, const SliceLists *slice, int d) {
    int64_t size = slice->sizes[d];
    int64_t last =
        dynamic_add(slice->offsets[d], dynamic_mul(dynamic_add(size, -1), slice->strides[d]));
    if (size != 0 && last != DYNAMIC && whole->shape[d] != DYNAMIC &&
        (last >= whole->shape[d] || slice->offsets[d] >= whole->shape[d]))
        reject(v, "reaches past the end of dimension %d of %s", d, whole->text.chars);
}

/* The part has the sizes of the slice, less some that are 1. */
static SliceLists check_slice(const Verifier *v, const Type *whole, const Type *part,
                              size_t first_group) {
    SliceLists slice = check_slice_lists(v, first_group, (size_t)whole->rank, (size_t)whole->rank);
    require_same_elements(v, whole, part);
    int kept = 0;
    bool fits = true;
    for (int d = 0; d < whole->rank; d++) {
        bool is_kept = kept < part->rank && part->shape[kept] == slice.sizes[d];
        fits &= is_kept || slice.sizes[d] == 1;
        kept += is_kept;
        check_in_bounds(v, whole, &slice, d);
    }
    if (!fits || kept != part->rank)
        reject(v, "has sizes that do not make a %s", part->text.chars);
    return slice;
}

typedef struct {
    bool is_strided;
    int64_t offset, strides[MAX_RANK];
} Layout;

static Layout layout_of(const Type *memref) {
    Layout layout;
    layout.is_strided = type_strides(memref, layout.strides, &layout.offset);
    return layout;
}

/* The stride of a dimension of size 1 is never used. */
static void require_layout(const Verifier *v, const Type *type, const Layout *wanted,
                           bool compares_strides) {
    Layout found = layout_of(type);
    if (!found.is_strided || !wanted->is_strided)
        return;
    bool may_match = sizes_may_match(found.offset, wanted->offset);
    for (int d = 0; compares_strides && d < type->rank; d++)
        may_match &= type->shape[d] == 1 || sizes_may_match(found.strides[d], wanted->strides[d]);
    if (!may_match)
        reject(v, "gives another offset or other strides than those of %s", type->text.chars);
}

static void check_subview(const Verifier *v, const Type *source, const Type *result) {
    SliceLists slice = check_slice(v, source, result, 1);
    Layout layout = layout_of(source);
    require(v, layout.is_strided, "a source with a strided layout");
    for (int d = 0; d < source->rank; d++) {
        layout.offset =
            dynamic_add(layout.offset, dynamic_mul(slice.offsets[d], layout.strides[d]));
        layout.strides[d] = dynamic_mul(layout.strides[d], slice.strides[d]);
    }
    require_layout(v, result, &layout, result->rank == source->rank);
}

static void check_reinterpret_cast(const Verifier *v, const Type *source, const Type *result) {
    SliceLists slice = check_slice_lists(v, 1, 1, (size_t)result->rank);
    require_same_elements(v, source, result);
    Layout layout = {.is_strided = true, .offset = slice.offsets[0]};
    for (int d = 0; d < result->rank; d++) {
        require(v, sizes_may_match(result->shape[d], slice.sizes[d]),
                "a result of the given sizes");
        layout.strides[d] = slice.strides[d];
    }
    require_layout(v, result, &layout, true);
}

static void check_cast(const Verifier *v, const Type *source, const Type *result) {
    require_compatible_shapes(v, source, result);
    if (op_is(v->op, OP_MEMREF_CAST))
        require_same_elements(v, source, result);
    if (type_is_memref(source) && source->rank != UNRANKED && result->rank != UNRANKED) {
        Layout layout = layout_of(source);
        require_layout(v, result, &layout, true);
    }
}

static void check_bitcast(const Verifier *v, const Type *source, const Type *result) {
    Type converted = *source;
    converted.element = result->element;
    require(v,
            type_is_scalar(source->element) && type_is_scalar(result->element) &&
                source->element->width == result->element->width,
            "elements of the same width");
    require_compatible_shapes(v, type_get(v->cx, &converted), result);
}

static void check_reassociation(const Verifier *v, const Type *expanded, const Type *collapsed) {
    const Attr *groups = op_attr(v->op, "reassociation");
    require_same_elements(v, expanded, collapsed);
    require_count(v, "groups of dimensions", groups->count, (size_t)collapsed->rank);
    int next = 0;
    for (size_t g = 0; g < groups->count; g++) {
        const Attr *group = groups->items[g];
        int64_t size = 1;
        require(v, group->count > 0, "a dimension in each group");
        for (size_t i = 0; i < group->count; i++) {
            require(v, next < expanded->rank && group->items[i]->integer == next,
                    "its groups to list each dimension once, in order");
            size = dynamic_mul(size, expanded->shape[next++]);
        }
        require(v, sizes_may_match(size, collapsed->shape[g]),
                "the sizes of each group to multiply to the collapsed size");
    }
    for (; next < expanded->rank; next++)
        require(v, collapsed->rank == 0 && expanded->shape[next] == 1,
                "its groups to list each dimension once, in order");
}

/* Each group's stride is that of its innermost dimension, and the others must follow from it. */
static void check_group_strides(const Verifier *v, const Type *expanded, const Type *collapsed) {
    const Attr *groups = op_attr(v->op, "reassociation");
    if (!type_is_memref(expanded))
        return;
    Layout parts = layout_of(expanded), whole = parts;
    int end = 0;
    for (size_t g = 0; parts.is_strided && g < groups->count; g++) {
        int start = end;
        int64_t stride = DYNAMIC;
        end += (int)groups->items[g]->count;
        whole.strides[g] = DYNAMIC;
        for (int d = end - 1, seen = 0; d >= start; d--) {
            if (expanded->shape[d] == 1)
                continue;
            require(v, sizes_may_match(parts.strides[d], stride),
                    "each group of dimensions to be contiguous");
            if (!seen++ && expanded->shape[d] != DYNAMIC)
                whole.strides[g] = parts.strides[d];
            stride = expanded->shape[d] > 0 ? dynamic_mul(parts.strides[d], expanded->shape[d])
                                            : DYNAMIC;
        }
    }
    require_layout(v, collapsed, &whole, true);
}

static void check_expand_shape(const Verifier *v, const Type *source, const Type *result) {
    const Attr *shape = op_attr(v->op, "static_output_shape");
    check_reassociation(v, result, source);
    check_group_strides(v, result, source);
    require_count(v, "output sizes", shape->count, (size_t)result->rank);
    require_mixed_list(v, "static_output_shape", 1);
    for (int d = 0; d < result->rank; d++)
        require(v, sizes_may_match(shape->numbers[d], result->shape[d]),
                "a result of the output shape");
}

static void check_transpose(const Verifier *v, const Type *source, const Type *result) {
    const AffineMap *map = op_attr(v->op, "permutation")->map;
    size_t rank = (size_t)source->rank;
    require_same_elements(v, source, result);
    require(v,
            map->dim_count == rank && map->result_count == rank && map->symbol_count == 0 &&
                result->rank == source->rank,
            "a permutation and a result of its operand's rank");
    bool is_seen[MAX_RANK] = {0};
    Layout given = layout_of(source), permuted = given;
    for (size_t d = 0; d < rank; d++) {
        const AffineExpr *from = map->results[d];
        require(v, from->kind == AFFINE_DIM && !is_seen[from->value], "a permutation");
        require(v, result->shape[d] == source->shape[from->value],
                "a result of the permuted shape");
        is_seen[from->value] = true;
        if (given.is_strided)
            permuted.strides[d] = given.strides[from->value];
    }
    require_layout(v, result, &permuted, true);
}

static void check_view(const Verifier *v, const Type *source, const Type *result) {
    require(v,
            source->rank == 1 && source->element == type_integer(v->cx, 8) &&
                has_identity_layout(source),
            "a source of type memref<Nxi8>");
    require_same_space(v, source, result);
    require_dynamic_sizes(v, 2);
    Layout layout = layout_of(result);
    require(v, layout.is_strided && layout.offset == 0, "a result without a layout");
}

static void check_reshape(const Verifier *v, const Type *source, const Type *result) {
    const Type *shape = operand_type(v->op, 1);
    require_type(v, "elements", result->element, source->element);
    require(v,
            !type_is_memref(source) || (has_identity_layout(source) && has_identity_layout(result)),
            "memrefs without a layout");
    require(v, shape->rank == 1 && type_is_integer_or_index(shape->element),
            "a list of integers as its shape");
    require(v, result->rank == UNRANKED || shape->shape[0] == result->rank,
            "a size for each dimension of its result");
}

static void check_metadata(const Verifier *v, const Type *source, const Type *base) {
    require_count(v, "results", v->op->result_count, 2 + 2 * (size_t)source->rank);
    require(v, base->rank == 0, "a base buffer of rank 0");
    require_same_elements(v, source, base);
}

void verify_view_op(Verifier *v) {
    const Op *op = v->op;
    if (op_is(op, OP_TENSOR_INSERT_SLICE) || op_is(op, OP_TENSOR_PARALLEL_INSERT_SLICE))
        check_slice(v, operand_type(op, 1), operand_type(op, 0), 2);
    if (op->operand_count == 0 || op->result_count == 0)
        return;
    const Type *source = operand_type(op, 0), *result = result_type(op, 0);
    switch (op_kind(op)) {
    case OP_MEMREF_SUBVIEW:
        check_subview(v, source, result);
        break;
    case OP_TENSOR_EXTRACT_SLICE:
        check_slice(v, source, result, 1);
        break;
    case OP_MEMREF_REINTERPRET_CAST:
        check_reinterpret_cast(v, source, result);
        break;
    case OP_MEMREF_CAST:
    case OP_MEMREF_MEMORY_SPACE_CAST:
    case OP_TENSOR_CAST:
        check_cast(v, source, result);
        break;
    case OP_TENSOR_BITCAST:
        check_bitcast(v, source, result);
        break;
    case OP_MEMREF_COLLAPSE_SHAPE:
    case OP_TENSOR_COLLAPSE_SHAPE:
        check_reassociation(v, source, result);
        check_group_strides(v, source, result);
        break;
    case OP_MEMREF_EXPAND_SHAPE:
    case OP_TENSOR_EXPAND_SHAPE:
        check_expand_shape(v, source, result);
        break;
    case OP_MEMREF_TRANSPOSE:
        check_transpose(v, source, result);
        break;
    case OP_MEMREF_VIEW:
        check_view(v, source, result);
        break;
    case OP_MEMREF_RESHAPE:
    case OP_TENSOR_RESHAPE:
        check_reshape(v, source, result);
        break;
    case OP_MEMREF_EXTRACT_STRIDED_METADATA:
        check_metadata(v, source, result);
        break;
    default:
        break;
    }
}
