/* Runs the lmhlo ops. Their last operands are their outputs, whose
 * own shapes stand for any shape operand. Nothing about them is taken on trust. */
#include "interp/constants.h"
#include "interp/lmhlo.h"

static void run_constant(Interpreter *m, const Instruction *in) {
    constant_write(m, in->attrs[0], lmhlo_output(m, in, 0));
}

/* A predicate of rank 0 goes with every element. */
static void run_elementwise(Interpreter *m, const Instruction *in) {
    size_t count = in->op->operand_count - 1;
    const Array *out = lmhlo_output(m, in, count);
    HloFunction function = hlo_function(in->op);
    if (lmhlo_function_fault(in->op))
        interp_fault_unsupported(m);
    for (size_t i = function.kind == OP_HLO_SELECT && operand_array(m, in, 0)->rank == 0; i < count;
         i++)
        array_need_same_shape(m, out, operand_array(m, in, i));
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c)) {
        Slot inputs[HLO_MAX_INPUTS] = {0};
        for (size_t i = 0; i < count; i++)
            inputs[i] = array_read(m, operand_array(m, in, i), c.at);
        array_write(m, out, c.at, hlo_compute(m, &function, inputs, count));
    }
}

const Rule lmhlo_elementwise_rule = {OP_UNKNOWN, run_elementwise, NULL, {0}};

/* Each subscript of the input is `start + step * (a subscript of the output)`. */
typedef struct {
    int64_t dims[MAX_RANK], starts[MAX_RANK], steps[MAX_RANK];
} StridedSubscripts;

static void copy_selection(Interpreter *m, const Array *from, const Array *out,
                           const StridedSubscripts *s) {
    int64_t at[MAX_RANK];
    for (int d = 0; d < from->rank; d++)
        if (s->dims[d] < 0 || s->dims[d] >= out->rank)
            interp_fault_unsupported(m);
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c)) {
        for (int d = 0; d < from->rank; d++)
            at[d] = (int64_t)((uint64_t)s->starts[d] +
                              (uint64_t)s->steps[d] * (uint64_t)c.at[s->dims[d]]);
        array_write(m, out, c.at, array_read(m, from, at));
    }
}

static void run_broadcast(Interpreter *m, const Instruction *in) {
    bool is_dynamic = op_is(in->op, OP_LMHLO_DYNAMIC_BROADCAST_IN_DIM);
    const Array *out = lmhlo_output(m, in, 1 + is_dynamic), *from = operand_array(m, in, 0);
    StridedSubscripts selection = {0};
    if (!op_is(in->op, OP_LMHLO_BROADCAST))
        lmhlo_list(m, in->attrs[0], from->rank, 0, selection.dims);
    for (int d = 0; d < from->rank; d++) {
        if (op_is(in->op, OP_LMHLO_BROADCAST))
            selection.dims[d] = out->rank - from->rank + d;
        int64_t dim = selection.dims[d], size = from->dims[d].size;
        if (size != 1 && dim >= 0 && dim < out->rank && size != out->dims[dim].size)
            interp_fault(m, FAULT_UNDEFINED, "dimension %d cannot be broadcast to the output", d);
        selection.steps[d] = size != 1;
    }
    copy_selection(m, from, out, &selection);
}

static void run_transpose(Interpreter *m, const Instruction *in) {
    const Array *out = lmhlo_output(m, in, 1), *from = operand_array(m, in, 0);
    array_need_rank(m, from, (size_t)out->rank);
    int64_t permutation[MAX_RANK];
    lmhlo_list(m, in->attrs[0], out->rank, -1, permutation);
    StridedSubscripts selection = {0};
    for (int d = 0; d < out->rank; d++) {
        int64_t source = permutation[d];
        if (source < 0 || source >= out->rank || from->dims[source].size != out->dims[d].size)
            interp_fault(m, FAULT_UNDEFINED, "the output is not the transposed shape");
        selection.dims[source] = d;
        selection.steps[source] = 1;
    }
    copy_selection(m, from, out, &selection);
}

static void run_slice(Interpreter *m, const Instruction *in) {
    bool is_dynamic = op_is(in->op, OP_LMHLO_REAL_DYNAMIC_SLICE);
    const Array *out = lmhlo_output(m, in, is_dynamic ? 4 : 1), *from = operand_array(m, in, 0);
    array_need_rank(m, from, (size_t)out->rank);
    StridedSubscripts selection = {0};
    if (is_dynamic) {
        lmhlo_vector(m, operand_array(m, in, 1), out->rank, selection.starts);
        lmhlo_vector(m, operand_array(m, in, 3), out->rank, selection.steps);
    } else {
        lmhlo_list(m, in->attrs[0], out->rank, 0, selection.starts);
        lmhlo_list(m, in->attrs[1], out->rank, 1, selection.steps);
    }
    for (int d = 0; d < out->rank; d++)
        selection.dims[d] = d;
    copy_selection(m, from, out, &selection);
}

static void run_reshape(Interpreter *m, const Instruction *in) {
    const Array *out = lmhlo_output(m, in, op_is(in->op, OP_LMHLO_RESHAPE) ? 1 : 2);
    const Array *from = operand_array(m, in, 0);
    if (array_count(from) != array_count(out))
        interp_fault(m, FAULT_UNDEFINED, "the operands differ in their numbers of elements");
    uint64_t index = 0;
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c))
        array_write(m, out, c.at, array_load(m, from, array_flat_position(m, from, index++)));
}

static void run_concatenate(Interpreter *m, const Instruction *in) {
    size_t count = in->op->operand_count ? in->op->operand_count - 1 : 0;
    concatenate_operands(m, in, count, lmhlo_integer(m, in->attrs[0]), lmhlo_output(m, in, count));
}

static void run_iota(Interpreter *m, const Instruction *in) {
    const Array *out = lmhlo_output(m, in, 1);
    int64_t dim = lmhlo_integer(m, in->attrs[0]);
    if (dim < 0 || dim >= out->rank)
        interp_fault_unsupported(m);
    const Type *index = type_index(m->program->cx);
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c))
        array_write(m, out, c.at, hlo_convert(m, index, out->element, slot_of_integer(c.at[dim])));
}

static void run_pad(Interpreter *m, const Instruction *in) {
    const Array *out = lmhlo_output(m, in, 5), *from = operand_array(m, in, 0);
    const Array *padding = operand_array(m, in, 1);
    int64_t low[MAX_RANK], interior[MAX_RANK], at[MAX_RANK];
    array_need_rank(m, from, (size_t)out->rank);
    array_need_rank(m, padding, 0);
    lmhlo_vector(m, operand_array(m, in, 2), out->rank, low);
    lmhlo_vector(m, operand_array(m, in, 4), out->rank, interior);
    for (int d = 0; d < out->rank; d++)
        if (interior[d] < 0 || interior[d] == INT64_MAX)
            interp_fault(m, FAULT_UNDEFINED, "the interior padding is out of range");
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c)) {
        bool is_inside = true;
        for (int d = 0; d < out->rank; d++)
            is_inside &=
                hlo_undo_padding(c.at[d], low[d], interior[d] + 1, from->dims[d].size, &at[d]);
        array_write(m, out, c.at, array_read(m, is_inside ? from : padding, at));
    }
}

/* A reduction of `count` inputs has as many initial values and outputs. Its body takes a buffer of
 * rank 0 for each total, for each element and for each new total. Returns the first of those. */
static const Slot *start_reduction(Interpreter *m, const Instruction *in, size_t count) {
    const Code *body = in->op->region_count ? in->regions[0] : NULL;
    if (count == 0 || !body || body->argument_count != 3 * count)
        interp_fault_unsupported(m);
    const Array *first_output = lmhlo_output(m, in, 3 * count - 1);
    for (size_t i = 0; i < count; i++) {
        const Array *init = operand_array(m, in, count + i);
        array_need_rank(m, init, 0);
        array_need_same_shape(m, operand_array(m, in, 0), operand_array(m, in, i));
        array_need_same_shape(m, first_output, operand_array(m, in, 2 * count + i));
        array_fill(m, operand_array(m, in, 2 * count + i), array_read(m, init, NULL));
    }
    for (size_t i = 0; i < 3 * count; i++) {
        const Type *type = op_body(in->op)->args[i]->type;
        if (!type_is_memref(type) || type->rank != 0)
            interp_fault_unsupported(m);
        slot_assign(m, &m->slots[body->first_argument + i],
                    slot_of_array(array_create(m, STORAGE_STACK, type->element, 0, NULL)));
    }
    return &m->slots[body->first_argument];
}

/* Folds the inputs' elements at `from`, or the initial values if that is NULL, into the outputs. */
static void reduce_into(Interpreter *m, const Instruction *in, const Slot *cells,
                        const int64_t *from, const int64_t *to) {
    size_t count = in->op->operand_count / 3;
    for (size_t i = 0; i < count; i++) {
        const Array *input = operand_array(m, in, from ? i : count + i);
        array_store(m, cells[i].array, 0, array_read(m, operand_array(m, in, 2 * count + i), to));
        array_store(m, cells[count + i].array, 0, array_read(m, input, from ? from : to));
    }
    run_region(m, in->regions[0]);
    for (size_t i = 2 * count; i < 3 * count; i++)
        array_write(m, operand_array(m, in, i), to, array_load(m, cells[i].array, 0));
}

static void run_reduce(Interpreter *m, const Instruction *in) {
    size_t count = in->op->operand_count / 3;
    const Slot *cells = start_reduction(m, in, count);
    const Array *from = operand_array(m, in, 0), *out = operand_array(m, in, 2 * count);
    DimList reduced = {.count = from->rank - out->rank};
    lmhlo_list(m, in->attrs[0], reduced.count, -1, reduced.items);
    DimList kept = dim_list_others(from->rank, &reduced, NULL);
    int64_t to[MAX_RANK];
    int rank = kept.count;
    array_need_rank(m, out, (size_t)rank);
    for (int d = 0; d < rank; d++)
        if (out->dims[d].size != from->dims[kept.items[d]].size)
            interp_fault(m, FAULT_UNDEFINED, "the output is not the reduced shape");
    for (Cursor c = cursor_over(m, from); c.left; cursor_next(&c)) {
        for (int d = 0; d < rank; d++)
            to[d] = c.at[kept.items[d]];
        reduce_into(m, in, cells, c.at, to);
    }
}

static void run_reduce_window(Interpreter *m, const Instruction *in) {
    size_t count = in->op->operand_count / 3;
    const Slot *cells = start_reduction(m, in, count);
    const Array *from = operand_array(m, in, 0), *out = operand_array(m, in, 2 * count);
    int rank = out->rank;
    array_need_rank(m, from, (size_t)rank);
    int64_t window[MAX_RANK], strides[MAX_RANK], spacing[MAX_RANK], dilations[MAX_RANK];
    int64_t padding[2 * MAX_RANK], at[MAX_RANK];
    lmhlo_list(m, in->attrs[0], rank, 1, window);
    lmhlo_list(m, in->attrs[1], rank, 1, strides);
    lmhlo_list(m, in->attrs[2], 2 * rank, 0, padding);
    lmhlo_list(m, op_attr(in->op, "window_dilations"), rank, 1, spacing);
    lmhlo_list(m, op_attr(in->op, "base_dilations"), rank, 1, dilations);
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c))
        for (Cursor w = cursor_in(m, rank, window); w.left; cursor_next(&w)) {
            bool is_inside = true;
            for (size_t d = 0; d < (size_t)rank; d++) {
                uint64_t place = (uint64_t)c.at[d] * (uint64_t)strides[d] +
                                 (uint64_t)w.at[d] * (uint64_t)spacing[d];
                is_inside &= hlo_undo_padding((int64_t)place, padding[2 * d], dilations[d],
                                              from->dims[d].size, &at[d]);
            }
            reduce_into(m, in, cells, is_inside ? at : NULL, c.at);
        }
}

const Rule lmhlo_rules[] = {
    {OP_LMHLO_CONSTANT, run_constant, NULL, {"value"}},
    {OP_LMHLO_SELECT, run_elementwise, NULL, {0}},
    {OP_LMHLO_BROADCAST, run_broadcast, NULL, {0}},
    {OP_LMHLO_BROADCAST_IN_DIM, run_broadcast, NULL, {"broadcast_dimensions"}},
    {OP_LMHLO_DYNAMIC_BROADCAST_IN_DIM, run_broadcast, NULL, {"broadcast_dimensions"}},
    {OP_LMHLO_TRANSPOSE, run_transpose, NULL, {"permutation"}},
    {OP_LMHLO_SLICE, run_slice, NULL, {"start_indices", "strides"}},
    {OP_LMHLO_REAL_DYNAMIC_SLICE, run_slice, NULL, {0}},
    {OP_LMHLO_RESHAPE, run_reshape, NULL, {0}},
    {OP_LMHLO_DYNAMIC_RESHAPE, run_reshape, NULL, {0}},
    {OP_LMHLO_CONCATENATE, run_concatenate, NULL, {"dimension"}},
    {OP_LMHLO_DYNAMIC_IOTA, run_iota, NULL, {"iota_dimension"}},
    {OP_LMHLO_DYNAMIC_PAD, run_pad, NULL, {0}},
    {OP_LMHLO_GATHER, lmhlo_run_gather, NULL, {"slice_sizes"}},
    {OP_LMHLO_DYNAMIC_GATHER, lmhlo_run_gather, NULL, {0}},
    {OP_LMHLO_REDUCE, run_reduce, NULL, {"dimensions"}},
    {OP_LMHLO_REDUCE_WINDOW,
     run_reduce_window,
     NULL,
     {"window_dimensions", "window_strides", "padding"}},
    {0},
};
