/* Runs the tensor ops that make new values. */
#include "interp/program.h"
#include "ir/scalar.h"
#include "support/checked.h"

static void run_empty(Interpreter *m, const Instruction *in) {
    create_result(m, in, STORAGE_VALUE, 0);
}

static void run_splat(Interpreter *m, const Instruction *in) {
    array_fill(m, create_result(m, in, STORAGE_VALUE, 1), operand_slot(m, in, 0));
}

static void run_from_elements(Interpreter *m, const Instruction *in) {
    const Array *result = create_result(m, in, STORAGE_VALUE, 0);
    for (size_t i = 0; i < in->op->operand_count; i++)
        array_store(m, result, i, operand_slot(m, in, i));
}

static Array *clone_as_result(Interpreter *m, const Instruction *in, size_t operand) {
    Array *result = array_clone(m, operand_array(m, in, operand));
    set_array_result(m, in, result);
    return result;
}

static void run_insert(Interpreter *m, const Instruction *in) {
    const Array *result = clone_as_result(m, in, 1);
    array_store(m, result, operand_position(m, in, result, 2), operand_slot(m, in, 0));
}

static void run_bitcast(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0);
    Array *result = array_create_like(m, source, result_type(in)->element);
    for (Cursor c = cursor_over(m, source); c.left; cursor_next(&c)) {
        Slot value = array_read(m, source, c.at);
        value.bits = scalar_from_bits(result->element, value.bits);
        array_write(m, result, c.at, value);
    }
    set_array_result(m, in, result);
}

static Array *tensor_slice_of(Interpreter *m, const Instruction *in, const Array *whole,
                              size_t first, const Type *part) {
    bool leaves;
    Array *slice = slice_of(m, in, whole, first, part, &leaves);
    if (leaves)
        interp_fault(m, FAULT_BOUNDS, "access out of bounds: the slice exceeds its tensor");
    return slice;
}

static void run_extract_slice(Interpreter *m, const Instruction *in) {
    Array *slice = tensor_slice_of(m, in, operand_array(m, in, 0), 1, result_type(in));
    set_array_result(m, in, array_clone(m, slice));
    array_discard(m, slice);
}

static void run_insert_slice(Interpreter *m, const Instruction *in) {
    const Array *whole = in->op->result_count ? clone_as_result(m, in, 1) : operand_array(m, in, 1);
    Array *slice = tensor_slice_of(m, in, whole, 2, op_operand(in->op, 0)->type);
    array_copy(m, operand_array(m, in, 0), slice);
    array_discard(m, slice);
}

/* The element that the op's region yields for these subscripts. */
static Slot generate(Interpreter *m, const Instruction *in, const int64_t *subscripts) {
    const Code *body = in->regions[0];
    for (size_t d = 0; d < body->argument_count; d++)
        m->slots[body->first_argument + d] = slot_of_integer(subscripts[d]);
    return operand_slot(m, run_region(m, body), 0);
}

static void run_generate(Interpreter *m, const Instruction *in) {
    const Array *result = create_result(m, in, STORAGE_VALUE, 0);
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c))
        array_write(m, result, c.at, generate(m, in, c.at));
}

static int64_t add_sizes(Interpreter *m, int64_t a, int64_t b) {
    if (!checked_add(a, b, &a))
        interp_fault(m, FAULT_UNDEFINED, "a size overflows");
    return a;
}

static void run_pad(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0);
    int64_t low[MAX_RANK], sizes[MAX_RANK], from[MAX_RANK];
    size_t rank = (size_t)source->rank, next = 1;
    read_mixed(m, in, in->attrs[0]->numbers, rank, &next, low);
    read_mixed(m, in, in->attrs[1]->numbers, rank, &next, sizes);
    for (size_t d = 0; d < rank; d++)
        sizes[d] = add_sizes(m, add_sizes(m, low[d], source->dims[d].size), sizes[d]);
    Array *result = array_create(m, STORAGE_VALUE, source->element, source->rank, sizes);
    set_array_result(m, in, result);
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        bool is_inside = true;
        for (size_t d = 0; d < rank; d++) {
            from[d] = (int64_t)((uint64_t)c.at[d] - (uint64_t)low[d]);
            is_inside &= from[d] >= 0 && from[d] < source->dims[d].size;
        }
        array_write(m, result, c.at,
                    is_inside ? array_read(m, source, from) : generate(m, in, c.at));
    }
}

void concatenate_operands(Interpreter *m, const Instruction *in, size_t count, int64_t dim,
                          const Array *whole) {
    if (dim < 0 || dim >= whole->rank)
        interp_fault_unsupported(m);
    Array *part = array_view(m, whole, whole->rank);
    memcpy(part->dims, whole->dims, (size_t)whole->rank * sizeof(ArrayDim));
    int64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        const Array *input = operand_array(m, in, i);
        array_need_rank(m, input, (size_t)whole->rank);
        part->offset =
            (int64_t)((uint64_t)whole->offset + (uint64_t)done * (uint64_t)whole->dims[dim].stride);
        part->dims[dim].size = input->dims[dim].size;
        done = add_sizes(m, done, input->dims[dim].size);
        if (done <= whole->dims[dim].size)
            array_copy(m, input, part);
    }
    array_discard(m, part);
    if (done != whole->dims[dim].size)
        interp_fault(m, FAULT_UNDEFINED, "the sizes of the parts do not add up to the whole");
}

static void run_concat(Interpreter *m, const Instruction *in) {
    const Array *first = operand_array(m, in, 0);
    int64_t sizes[MAX_RANK] = {0}, dim = in->attrs[0]->integer;
    if (dim < 0 || dim >= first->rank)
        interp_fault_unsupported(m);
    array_sizes(first, sizes);
    for (size_t i = 1; i < in->op->operand_count; i++) {
        array_need_rank(m, operand_array(m, in, i), (size_t)first->rank);
        sizes[dim] = add_sizes(m, sizes[dim], operand_array(m, in, i)->dims[dim].size);
    }
    Array *result = array_create(m, STORAGE_VALUE, first->element, first->rank, sizes);
    set_array_result(m, in, result);
    concatenate_operands(m, in, in->op->operand_count, dim, result);
}

const Rule tensor_rules[] = {
    {OP_TENSOR_EMPTY, run_empty, NULL, {0}},
    {OP_TENSOR_SPLAT, run_splat, NULL, {0}},
    {OP_TENSOR_FROM_ELEMENTS, run_from_elements, NULL, {0}},
    {OP_TENSOR_INSERT, run_insert, NULL, {0}},
    {OP_TENSOR_BITCAST, run_bitcast, NULL, {0}},
    {OP_TENSOR_EXTRACT_SLICE, run_extract_slice, NULL, SLICE_ATTRS},
    {OP_TENSOR_INSERT_SLICE, run_insert_slice, NULL, SLICE_ATTRS},
    {OP_TENSOR_PARALLEL_INSERT_SLICE, run_insert_slice, NULL, SLICE_ATTRS},
    {OP_TENSOR_GENERATE, run_generate, NULL, {0}},
    {OP_TENSOR_PAD, run_pad, NULL, {"static_low", "static_high"}},
    {OP_TENSOR_CONCAT, run_concat, NULL, {"dim"}},
    {0},
};
