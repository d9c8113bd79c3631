/* Runs StableHLO's sources, elementwise ops and control flow, and finds the handlers of the rest.
 */
#include "interp/constants.h"
#include "interp/hlo.h"
#include "ir/scalar.h"
#include "support/checked.h"

const Array *hlo_result(Interpreter *m, const Instruction *in, size_t index) {
    const Type *type = op_result(in->op, index)->type;
    Array *result = array_create(m, STORAGE_VALUE, type->element, type->rank, type->shape);
    set_result(m, in, index, slot_of_array(result));
    return result;
}

Slot hlo_read_as(Interpreter *m, const Array *array, const int64_t *subscripts, const Type *to) {
    return hlo_convert(m, array->element, to, array_read(m, array, subscripts));
}

int64_t hlo_read_index(Interpreter *m, const Array *array, const int64_t *subscripts) {
    Slot element = hlo_read_as(m, array, subscripts, type_index(m->program->cx));
    int64_t index = interp_need(m, element, "an index");
    return index < 0 && hlo_element_class(array->element) != HLO_SIGNED ? INT64_MAX : index;
}

void hlo_apply(Interpreter *m, const Instruction *in, size_t region, const Slot *arguments,
               Slot *results) {
    const Code *code = in->regions[region];
    const Block *block = op_region(in->op, region)->first;
    for (size_t i = 0; i < code->argument_count; i++) {
        Array *scalar = array_create(m, STORAGE_VALUE, block->args[i]->type->element, 0, NULL);
        slot_assign(m, &m->slots[code->first_argument + i], slot_of_array(scalar));
        array_write(m, scalar, NULL, arguments[i]);
    }
    const Instruction *end = run_region(m, code);
    for (size_t i = 0; i < end->op->operand_count; i++)
        results[i] = array_read(m, operand_array(m, end, i), NULL);
}

bool hlo_undo_padding(int64_t place, int64_t low, int64_t step, int64_t size, int64_t *subscript) {
    if (step <= 0 || !checked_sub(place, low, &place) || place < 0)
        return false;
    *subscript = place / step;
    return place % step == 0 && *subscript < size;
}

static void run_constant(Interpreter *m, const Instruction *in) {
    constant_write(m, op_attr(in->op, "value"), hlo_result(m, in, 0));
}

static void run_iota(Interpreter *m, const Instruction *in) {
    const Array *result = hlo_result(m, in, 0);
    const Type *index = type_index(m->program->cx);
    int64_t dimension = op_attr(in->op, "iota_dimension")->integer;
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c))
        array_write(m, result, c.at,
                    hlo_convert(m, index, result->element, slot_of_integer(c.at[dimension])));
}

static void run_dimension_size(Interpreter *m, const Instruction *in) {
    const Array *result = hlo_result(m, in, 0);
    int64_t size = operand_array(m, in, 0)->dims[op_attr(in->op, "dimension")->integer].size;
    array_fill(m, result, slot_of_bits(scalar_from_bits(result->element, (uint64_t)size)));
}

/* An operand of rank 0 takes no subscripts, so it goes with every element. */
static void run_each_element(Interpreter *m, const Instruction *in) {
    size_t count = in->op->operand_count;
    const Array *result = hlo_result(m, in, 0);
    ArenaMark mark = arena_mark(&m->stack);
    Slot *elements = ARENA_ARRAY(&m->stack, Slot, count);
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        for (size_t i = 0; i < count; i++)
            elements[i] = array_read(m, operand_array(m, in, i), c.at);
        if (op_is(in->op, OP_HLO_MAP))
            hlo_apply(m, in, 0, elements, elements);
        else
            elements[0] = hlo_compute(m, in->data, elements, count);
        array_write(m, result, c.at, elements[0]);
    }
    arena_release(&m->stack, mark);
}

static int64_t scalar_operand(Interpreter *m, const Instruction *in, const char *use) {
    return interp_need(m, array_read(m, operand_array(m, in, 0), NULL), use);
}

static void run_while(Interpreter *m, const Instruction *in) {
    const Code *condition = in->regions[0], *body = in->regions[1];
    size_t count = in->op->operand_count;
    for (const Instruction *source = in;; source = run_region(m, body)) {
        assign_slots(m, in->first_result, source->operands, count);
        for (size_t i = 0; i < count; i++) {
            slot_assign(m, &m->slots[condition->first_argument + i],
                        m->slots[in->first_result + i]);
            slot_assign(m, &m->slots[body->first_argument + i], m->slots[in->first_result + i]);
        }
        if (!scalar_operand(m, run_region(m, condition), "a condition"))
            return;
    }
}

static void run_branches(Interpreter *m, const Instruction *in) {
    int64_t selector = scalar_operand(m, in, "a branch"), last = in->op->region_count - 1;
    int64_t chosen = op_is(in->op, OP_HLO_IF)          ? selector == 0
                     : selector < 0 || selector > last ? last
                                                       : selector;
    const Instruction *end = run_region(m, in->regions[chosen]);
    assign_slots(m, in->first_result, end->operands, in->op->result_count);
}

static void run_identity(Interpreter *m, const Instruction *in) {
    assign_slots(m, in->first_result, in->operands, in->op->result_count);
}

static Handler *const handlers[OP_KIND_COUNT] = {
    [OP_HLO_CONSTANT] = run_constant,
    [OP_CHLO_CONSTANT] = run_constant,
    [OP_HLO_IOTA] = run_iota,
    [OP_HLO_GET_DIMENSION_SIZE] = run_dimension_size,
    [OP_HLO_BITCAST_CONVERT] = run_hlo_bitcast,
    [OP_HLO_BROADCAST] = run_hlo_rearrangement,
    [OP_HLO_BROADCAST_IN_DIM] = run_hlo_rearrangement,
    [OP_HLO_RESHAPE] = run_hlo_reshape,
    [OP_HLO_TRANSPOSE] = run_hlo_rearrangement,
    [OP_HLO_REVERSE] = run_hlo_rearrangement,
    [OP_HLO_SLICE] = run_hlo_rearrangement,
    [OP_HLO_PAD] = run_hlo_pad,
    [OP_HLO_CONCATENATE] = run_hlo_concatenate,
    [OP_HLO_DYNAMIC_SLICE] = run_hlo_rearrangement,
    [OP_HLO_DYNAMIC_UPDATE_SLICE] = run_hlo_dynamic_update_slice,
    [OP_HLO_GATHER] = run_hlo_gather,
    [OP_HLO_DOT] = run_hlo_dot,
    [OP_HLO_DOT_GENERAL] = run_hlo_dot,
    [OP_HLO_CONVOLUTION] = run_hlo_convolution,
    [OP_HLO_REDUCE] = run_hlo_reduce,
    [OP_HLO_REDUCE_WINDOW] = run_hlo_reduce_window,
    [OP_HLO_SELECT_AND_SCATTER] = run_hlo_select_and_scatter,
    [OP_HLO_SCATTER] = run_hlo_scatter,
    [OP_HLO_SORT] = run_hlo_sort,
    [OP_HLO_MAP] = run_each_element,
    [OP_CHLO_TOP_K] = run_hlo_sort,
    [OP_HLO_BATCH_NORM_INFERENCE] = run_hlo_batch_norm,
    [OP_HLO_BATCH_NORM_TRAINING] = run_hlo_batch_norm,
    [OP_HLO_WHILE] = run_while,
    [OP_HLO_IF] = run_branches,
    [OP_HLO_CASE] = run_branches,
    [OP_HLO_OPTIMIZATION_BARRIER] = run_identity,
};

static void prepare(Program *program, Instruction *in) {
    OpKind kind = hlo_meaning(in->op);
    if (hlo_find_other_type(in->op))
        return;
    if (hlo_is_elementwise(kind)) {
        HloFunction function = hlo_function(in->op);
        in->data = arena_copy(program->arena, &function, sizeof function);
        in->run = run_each_element;
    } else if (handlers[kind]) {
        in->run = handlers[kind];
    }
}

const Rule hlo_rule = {OP_UNKNOWN, run_unsupported, prepare, {0}};
