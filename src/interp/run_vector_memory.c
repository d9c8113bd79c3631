/* Runs the vector ops that read and write buffers and tensors. Each lane is an access of its own,
 * so bounds and races are checked by lane, and a lane that is off touches nothing. */
#include "interp/formula.h"
#include "interp/vector.h"
#include "ir/vector.h"

static size_t operand_index(const Op *op, const Value *value) {
    size_t index = 0;
    while (op_operand(op, index) != value)
        index++;
    return index;
}

static Slot slot_of_operand(const Interpreter *m, const Instruction *in, const Value *value) {
    return operand_slot(m, in, operand_index(in->op, value));
}

/* What is written to a tensor goes to a copy, which is the result. */
static const Array *destination(Interpreter *m, const Instruction *in, const Array *base) {
    if (in->op->result_count == 0)
        return base;
    Array *copy = array_clone(m, base);
    set_array_result(m, in, copy);
    return copy;
}

static void read_subscripts(Interpreter *m, const Instruction *in, size_t first, int rank,
                            int64_t *subscripts) {
    for (size_t d = 0; d < (size_t)rank; d++)
        subscripts[d] = in->attrs[0] ? formula_evaluate(m, in->data, d)
                                     : operand_integer(m, in, first + d, "a subscript");
}

/* A transfer's mask has the dimensions in the order of the base, without those broadcast. */
static bool is_transfer_lane_on(Interpreter *m, const Op *op, Slot mask, const Cursor *lane,
                                int base_rank) {
    int64_t at[MAX_RANK] = {0};
    int count = 0;
    for (int d = 0; d < base_rank; d++)
        for (int i = 0; i < lane->rank; i++)
            if (vector_access_dimension(op, i) == d)
                at[count++] = lane->at[i];
    return is_lane_on(m, mask, at);
}

/* Sets the subscripts of a lane. False if it lies past the end of a dimension that is clipped. */
static bool locate_lane(Interpreter *m, const Op *op, const Array *base, const Cursor *lane,
                        int64_t *subscripts) {
    bool is_inside = true;
    for (int i = 0; i < lane->rank; i++) {
        int d = vector_access_dimension(op, i);
        if (d == BROADCAST_DIMENSION) {
            if (lane->at[i] && !op_is(op, OP_VECTOR_TRANSFER_READ))
                interp_fault(m, FAULT_BOUNDS, "the vector has more dimensions than the buffer");
            continue;
        }
        subscripts[d] = (int64_t)((uint64_t)subscripts[d] + (uint64_t)lane->at[i]);
        is_inside &= subscripts[d] < base->dims[d].size || !vector_access_is_clipped(op, i);
    }
    return is_inside;
}

static void run_access(Interpreter *m, const Instruction *in) {
    const Op *op = in->op;
    VectorAccess access = vector_access_of(op);
    const Array *base = operand_array(m, in, operand_index(op, access.base));
    if (base->element != access.vector->element)
        interp_fault_unsupported(m);
    const Array *lanes = access.stored ? operand_array(m, in, operand_index(op, access.stored))
                                       : create_vector(m, in, 0);
    base = access.stored ? destination(m, in, base) : base;
    int64_t start[MAX_RANK], at[MAX_RANK];
    read_subscripts(m, in, access.subscripts.start, base->rank, start);
    const Slot *mask = access.mask ? &m->slots[in->operands[operand_index(op, access.mask)]]
                                   : enclosing_mask(m, in);
    for (Cursor c = cursor_over(m, lanes); c.left; cursor_next(&c)) {
        memcpy(at, start, (size_t)base->rank * sizeof *at);
        bool is_on =
            !mask || (op_is_transfer(op) ? is_transfer_lane_on(m, op, *mask, &c, base->rank)
                                         : is_lane_on(m, *mask, c.at));
        is_on = is_on && locate_lane(m, op, base, &c, at);
        if (!access.stored)
            array_write(m, lanes, c.at,
                        is_on ? array_read(m, base, at)
                              : lane_of(m, slot_of_operand(m, in, access.padding), c.at));
        else if (is_on)
            array_write(m, base, at, array_read(m, lanes, c.at));
    }
}

static void prepare_affine(Program *program, Instruction *in) {
    size_t first = vector_access_of(in->op).subscripts.start;
    in->data = formulas_of(program->arena, in->attrs[0]->map, in->operands + first);
}

/* Gathers and scatters move each lane by its offset. Expanding loads and compressing stores give
 * the lanes that are on consecutive elements. */
static void run_scattered(Interpreter *m, const Instruction *in) {
    size_t count = in->op->operand_count;
    bool has_offsets = op_is(in->op, OP_VECTOR_GATHER) || op_is(in->op, OP_VECTOR_SCATTER);
    bool loads = op_has(in->op, LOADS);
    const Array *base = operand_array(m, in, 0), *given = operand_array(m, in, count - 1);
    if (base->rank < 1 || base->rank > MAX_RANK || (!has_offsets && given->rank != 1))
        interp_fault_unsupported(m);
    const Array *result = loads ? create_vector(m, in, 0) : destination(m, in, base);
    int64_t at[MAX_RANK];
    read_subscripts(m, in, 1, base->rank, at);
    uint64_t start = (uint64_t)at[base->rank - 1], taken = 0;
    for (Cursor c = cursor_over(m, given); c.left; cursor_next(&c)) {
        Slot value = array_read(m, given, c.at);
        if (is_lane_on(m, operand_slot(m, in, count - 2), c.at)) {
            Slot offset = has_offsets ? lane_of(m, operand_slot(m, in, count - 3), c.at)
                                      : slot_of_bits(taken++);
            at[base->rank - 1] = (int64_t)(start + (uint64_t)interp_need(m, offset, "a subscript"));
            if (loads)
                value = array_read(m, base, at);
            else
                array_write(m, result, at, value);
        }
        if (loads)
            array_write(m, result, c.at, value);
    }
}

const Rule vector_memory_rules[] = {
    {OP_VECTOR_LOAD, run_access, NULL, {0}},
    {OP_VECTOR_STORE, run_access, NULL, {0}},
    {OP_VECTOR_MASKEDLOAD, run_access, NULL, {0}},
    {OP_VECTOR_MASKEDSTORE, run_access, NULL, {0}},
    {OP_VECTOR_TRANSFER_READ, run_access, NULL, {0}},
    {OP_VECTOR_TRANSFER_WRITE, run_access, NULL, {0}},
    {OP_AFFINE_VECTOR_LOAD, run_access, prepare_affine, {"map"}},
    {OP_AFFINE_VECTOR_STORE, run_access, prepare_affine, {"map"}},
    {OP_VECTOR_GATHER, run_scattered, NULL, {0}},
    {OP_VECTOR_SCATTER, run_scattered, NULL, {0}},
    {OP_VECTOR_EXPANDLOAD, run_scattered, NULL, {0}},
    {OP_VECTOR_COMPRESSSTORE, run_scattered, NULL, {0}},
    {0},
};
