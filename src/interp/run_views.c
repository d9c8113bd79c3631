/* Runs the ops that give another view of the same elements. None of them traps: a view that
 * contradicts its type or a subview that leaves its source is poison, and any other view that
 * leaves its buffer faults only when it is used. */
#include "interp/program.h"
#include "ir/scalar.h"
#include "ir/slice.h"
#include "support/checked.h"

typedef struct {
    size_t rank;
    int64_t offsets[MAX_RANK], sizes[MAX_RANK], strides[MAX_RANK];
} KnownSlice;

static void read_slice(Interpreter *m, const Instruction *in, size_t first, KnownSlice *slice) {
    slice->rank = in->attrs[1]->count;
    read_mixed(m, in, in->attrs[0]->numbers, in->attrs[0]->count, &first, slice->offsets);
    read_mixed(m, in, in->attrs[1]->numbers, slice->rank, &first, slice->sizes);
    read_mixed(m, in, in->attrs[2]->numbers, slice->rank, &first, slice->strides);
}

static void set_view(Interpreter *m, const Instruction *in, Array *view) {
    set_array_result(m, in, view);
    if (!array_has_type(view, result_type(in)))
        set_result(m, in, 0, interp_undefined(m, SLOT_POISON));
}

/* A row that is too long runs into the next one, so checking each address would not show it. */
static bool leaves_source(const KnownSlice *slice, const Array *source) {
    bool leaves = false;
    for (size_t d = 0; d < slice->rank; d++) {
        if (slice->sizes[d] <= 0)
            return false;
        int64_t first = slice->offsets[d], size = source->dims[d].size, last;
        leaves |= !checked_mul(slice->sizes[d] - 1, slice->strides[d], &last) ||
                  !checked_add(first, last, &last) || first < 0 || first >= size || last < 0 ||
                  last >= size;
    }
    return leaves;
}

Array *slice_of(Interpreter *m, const Instruction *in, const Array *whole, size_t first,
                const Type *part, bool *leaves) {
    KnownSlice slice = {0};
    read_slice(m, in, first, &slice);
    array_need_rank(m, whole, slice.rank);
    *leaves = leaves_source(&slice, whole);
    Array *view = array_view(m, whole, part->rank);
    bool is_dropped[MAX_RANK];
    slice_find_dropped(op_operand(in->op, first - 1)->type, part, in->attrs[1]->numbers,
                       in->attrs[2]->numbers, is_dropped);
    int kept = 0;
    for (int d = 0; d < whole->rank; d++) {
        uint64_t stride = (uint64_t)whole->dims[d].stride;
        view->offset = (int64_t)((uint64_t)view->offset + (uint64_t)slice.offsets[d] * stride);
        if (!is_dropped[d])
            view->dims[kept++] =
                (ArrayDim){slice.sizes[d], (int64_t)(stride * (uint64_t)slice.strides[d])};
    }
    return view;
}

static void run_subview(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    bool leaves;
    set_array_result(m, in, slice_of(m, in, operand_array(m, in, 0), 1, result_type(in), &leaves));
    if (leaves)
        set_result(m, in, 0, interp_undefined(m, SLOT_POISON));
}

static void run_reinterpret_cast(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    KnownSlice slice = {0};
    read_slice(m, in, 1, &slice);
    Array *view = array_view(m, operand_array(m, in, 0), (int)slice.rank);
    view->offset = slice.offsets[0];
    for (size_t d = 0; d < slice.rank; d++)
        view->dims[d] = (ArrayDim){slice.sizes[d], slice.strides[d]};
    set_view(m, in, view);
}

static void run_cast(Interpreter *m, const Instruction *in) {
    if (!pass_on_undefined(m, in))
        set_view(m, in, operand_array(m, in, 0));
}

static void run_identity(Interpreter *m, const Instruction *in) {
    assign_slots(m, in->first_result, in->operands, in->op->result_count);
}

/* A group takes the stride of its innermost dimension that has several elements. */
static void run_collapse(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Array *source = operand_array(m, in, 0);
    const Attr *groups = in->attrs[0];
    Array *view = array_view(m, source, (int)groups->count);
    const ArrayDim *dim = source->dims;
    bool is_contiguous = true;
    for (size_t g = 0; g < groups->count; g++) {
        ArrayDim merged = *dim++;
        for (size_t i = 1; i < attr_list_length(groups->items[g]); i++, dim++) {
            uint64_t length = (uint64_t)dim->size * (uint64_t)dim->stride;
            is_contiguous &=
                merged.size <= 1 || dim->size <= 1 || (uint64_t)merged.stride == length;
            merged.size = (int64_t)((uint64_t)merged.size * (uint64_t)dim->size);
            merged.stride = dim->size == 1 ? merged.stride : dim->stride;
        }
        view->dims[g] = merged;
    }
    set_array_result(m, in, view);
    if (!is_contiguous && array_count(view) > 0)
        set_result(m, in, 0, interp_undefined(m, SLOT_POISON));
}

static void run_expand(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Array *source = operand_array(m, in, 0);
    const Attr *groups = in->attrs[0];
    const Type *type = result_type(in);
    int64_t sizes[MAX_RANK] = {0};
    const int64_t *fixed_sizes = in->attrs[1] ? in->attrs[1]->numbers : type->shape;
    read_mixed(m, in, fixed_sizes, (size_t)type->rank, &(size_t){1}, sizes);
    Array *view = array_view(m, source, type->rank);
    array_set_contiguous(view, sizes);
    bool is_exact = true;
    for (size_t g = groups->count, d = (size_t)type->rank; g-- > 0;) {
        uint64_t inner = 1;
        for (size_t i = attr_list_length(groups->items[g]); i > 0; i--) {
            view->dims[--d].stride = (int64_t)(inner * (uint64_t)source->dims[g].stride);
            inner *= (uint64_t)sizes[d];
        }
        is_exact &= inner == (uint64_t)source->dims[g].size;
    }
    set_array_result(m, in, view);
    if (!is_exact)
        set_result(m, in, 0, interp_undefined(m, SLOT_POISON));
}

static void run_transpose(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Array *source = operand_array(m, in, 0);
    Array *view = array_view(m, source, source->rank);
    for (int d = 0; d < source->rank; d++)
        view->dims[d] = source->dims[in->attrs[0]->map->results[d]->value];
    set_array_result(m, in, view);
}

static void run_byte_view(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Type *type = result_type(in);
    if (!scalar_type_is_supported(type->element) || type->element->width % 8 != 0)
        interp_fault_unsupported(m);
    int64_t sizes[MAX_RANK];
    read_mixed(m, in, type->shape, (size_t)type->rank, &(size_t){2}, sizes);
    Array *view = array_view(m, operand_array(m, in, 0), type->rank);
    view->base += (uint64_t)view->offset + operand_slot(m, in, 1).bits;
    view->offset = 0;
    view->element = type->element;
    view->span = type->element->width / 8;
    array_set_contiguous(view, sizes);
    set_array_result(m, in, view);
}

static void run_reshape(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Array *source = operand_array(m, in, 0), *shape = operand_array(m, in, 1);
    int64_t sizes[MAX_RANK], rank = shape->dims[0].size;
    if (rank < 0 || rank > MAX_RANK)
        interp_fault_unsupported(m);
    for (int64_t d = 0; d < rank; d++)
        sizes[d] = interp_need(m, array_read(m, shape, &d), "a size");
    Array *view = array_view(m, source, (int)rank);
    array_set_contiguous(view, sizes);
    bool is_exact = array_count(view) == array_count(source);
    set_view(m, in, view);
    if (!is_exact)
        set_result(m, in, 0, interp_undefined(m, SLOT_POISON));
}

static void run_metadata(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Array *source = operand_array(m, in, 0);
    Array *base = array_view(m, source, 0);
    base->offset = 0;
    set_array_result(m, in, base);
    set_result(m, in, 1, slot_of_integer(source->offset));
    for (size_t d = 0, rank = (size_t)source->rank; d < rank; d++) {
        set_result(m, in, 2 + d, slot_of_integer(source->dims[d].size));
        set_result(m, in, 2 + rank + d, slot_of_integer(source->dims[d].stride));
    }
}

/* A tensor is always contiguous, so its reshapes are views too. */
const Rule view_rules[] = {
    {OP_MEMREF_SUBVIEW, run_subview, NULL, SLICE_ATTRS},
    {OP_MEMREF_REINTERPRET_CAST, run_reinterpret_cast, NULL, SLICE_ATTRS},
    {OP_MEMREF_CAST, run_cast, NULL, {0}},
    {OP_TENSOR_CAST, run_cast, NULL, {0}},
    {OP_MEMREF_MEMORY_SPACE_CAST, run_identity, NULL, {0}},
    {OP_MEMREF_ASSUME_ALIGNMENT, run_identity, NULL, {0}},
    {OP_MEMREF_DISTINCT_OBJECTS, run_identity, NULL, {0}},
    {OP_MEMREF_COLLAPSE_SHAPE, run_collapse, NULL, {"reassociation"}},
    {OP_TENSOR_COLLAPSE_SHAPE, run_collapse, NULL, {"reassociation"}},
    {OP_MEMREF_EXPAND_SHAPE, run_expand, NULL, {"reassociation", "static_output_shape"}},
    {OP_TENSOR_EXPAND_SHAPE, run_expand, NULL, {"reassociation", "static_output_shape"}},
    {OP_MEMREF_TRANSPOSE, run_transpose, NULL, {"permutation"}},
    {OP_MEMREF_VIEW, run_byte_view, NULL, {0}},
    {OP_MEMREF_RESHAPE, run_reshape, NULL, {0}},
    {OP_TENSOR_RESHAPE, run_reshape, NULL, {0}},
    {OP_MEMREF_EXTRACT_STRIDED_METADATA, run_metadata, NULL, {0}},
    {0},
};
