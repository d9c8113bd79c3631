/* Runs linalg.softmax, pack and unpack, and tensor.gather and scatter, by their definitions. */
#include "interp/compute.h"
#include "interp/program.h"
#include "ir/tensor_layouts.h"

#include <math.h>

/* What the op writes: its output if that is a memref, or else a copy, which is its result. */
static const Array *output_of(Interpreter *m, const Instruction *in, size_t operand) {
    Array *output = operand_array(m, in, operand);
    if (in->op->result_count) {
        output = array_clone(m, output);
        set_array_result(m, in, output);
    }
    return output;
}

static Slot shifted_exponential(Interpreter *m, const Type *type, Slot x, Slot largest) {
    Slot difference = compute_binary(m, OP_ARITH_SUBF, type, x, largest);
    ScalarOp exp = {.kind = OP_MATH_EXP, .operand = type, .result = type};
    return compute_scalar(m, &exp, &difference, 1);
}

/* In the steps that MLIR decomposes it into. */
static void run_softmax(Interpreter *m, const Instruction *in) {
    const Array *x = operand_array(m, in, 0), *y = output_of(m, in, 1);
    const Type *type = x->element;
    if (type->kind != TYPE_FLOAT || !scalar_type_is_supported(type))
        interp_fault_unsupported(m);
    array_need_same_shape(m, x, y);
    int64_t sizes[MAX_RANK], dim = in->attrs[0]->integer, length = x->dims[dim].size;
    array_sizes(x, sizes);
    sizes[dim] = 1;
    for (Cursor c = cursor_in(m, x->rank, sizes); c.left; cursor_next(&c)) {
        int64_t *i = &c.at[dim];
        Slot largest = slot_of_bits(attr_float(m->program->cx, type, NAN)->bits);
        Slot sum = slot_of_bits(0);
        interp_spend(m, (uint64_t)length);
        for (*i = 0; *i < length; ++*i)
            largest = compute_binary(m, OP_ARITH_MAXNUMF, type, array_read(m, x, c.at), largest);
        for (*i = 0; *i < length; ++*i) {
            array_write(m, y, c.at, shifted_exponential(m, type, array_read(m, x, c.at), largest));
            sum = compute_binary(m, OP_ARITH_ADDF, type, array_read(m, y, c.at), sum);
        }
        for (*i = 0; *i < length; ++*i)
            array_write(m, y, c.at,
                        compute_binary(m, OP_ARITH_DIVF, type, array_read(m, y, c.at), sum));
        *i = 0;
    }
}

/* Goes through the packed tensor, whose last tiles may reach past the plain one. */
static void run_packing(Interpreter *m, const Instruction *in) {
    bool packs = op_is(in->op, OP_LINALG_PACK), pads = packs && op_segment(in->op, 2).count;
    const Array *source = operand_array(m, in, 0), *result = output_of(m, in, 1);
    const Array *plain = packs ? source : result, *packed = packs ? result : source;
    Packing packing;
    if (!packing_describe(in->op, &packing))
        interp_fault_unsupported(m);
    int64_t at[MAX_RANK], tiles[MAX_RANK];
    for (int d = 0; d < plain->rank; d++) {
        tiles[d] = packing.inner[d] == NO_DIMENSION ? 1 : packed->dims[packing.inner[d]].size;
        if (tiles[d] == 0 ||
            (plain->dims[d].size + tiles[d] - 1) / tiles[d] > packed->dims[packing.outer[d]].size)
            interp_fault(m, FAULT_UNDEFINED, "the tiles do not cover the tensor");
    }
    for (Cursor c = cursor_over(m, packed); c.left; cursor_next(&c)) {
        bool is_inside = true;
        for (int d = 0; d < plain->rank; d++) {
            at[d] = c.at[packing.outer[d]] * tiles[d] +
                    (packing.inner[d] == NO_DIMENSION ? 0 : c.at[packing.inner[d]]);
            is_inside &= at[d] < plain->dims[d].size;
        }
        if (packs)
            array_write(m, packed, c.at,
                        is_inside || !pads ? array_read(m, plain, at) : operand_slot(m, in, 2));
        else if (is_inside)
            array_write(m, plain, at, array_read(m, packed, c.at));
    }
}

static void locate(Interpreter *m, const Gathering *gathering, const Array *indices,
                   const int64_t *in_parts, int rank, int64_t *in_whole) {
    int64_t at[MAX_RANK];
    memcpy(at, in_parts, (size_t)gathering->batch_rank * sizeof *at);
    for (int d = 0; d < rank; d++) {
        at[gathering->batch_rank] = gathering->coordinate[d];
        in_whole[d] = gathering->coordinate[d] == NO_DIMENSION
                          ? in_parts[gathering->part[d]]
                          : interp_need(m, array_read(m, indices, at), "a coordinate");
    }
}

static void run_gather(Interpreter *m, const Instruction *in) {
    const Array *whole = operand_array(m, in, 0), *indices = operand_array(m, in, 1);
    Gathering gathering;
    if (!gathering_describe(in->op, &gathering))
        interp_fault_unsupported(m);
    int64_t sizes[MAX_RANK], at[MAX_RANK];
    for (int d = 0; d < result_type(in)->rank; d++)
        sizes[d] = d < gathering.batch_rank ? indices->dims[d].size : 1;
    for (int d = 0; d < whole->rank; d++)
        if (gathering.part[d] != NO_DIMENSION)
            sizes[gathering.part[d]] = whole->dims[d].size;
    Array *parts = array_create(m, STORAGE_VALUE, whole->element, result_type(in)->rank, sizes);
    set_array_result(m, in, parts);
    for (Cursor c = cursor_over(m, parts); c.left; cursor_next(&c)) {
        locate(m, &gathering, indices, c.at, whole->rank, at);
        array_write(m, parts, c.at, array_read(m, whole, at));
    }
}

static void run_scatter(Interpreter *m, const Instruction *in) {
    const Array *parts = operand_array(m, in, 0), *whole = output_of(m, in, 1);
    Gathering gathering;
    if (!gathering_describe(in->op, &gathering))
        interp_fault_unsupported(m);
    int64_t at[MAX_RANK];
    for (Cursor c = cursor_over(m, parts); c.left; cursor_next(&c)) {
        locate(m, &gathering, operand_array(m, in, 2), c.at, whole->rank, at);
        array_write(m, whole, at, array_read(m, parts, c.at));
    }
}

const Rule layout_rules[] = {
    {OP_LINALG_SOFTMAX, run_softmax, NULL, {"dimension"}},
    {OP_LINALG_PACK, run_packing, NULL, {0}},
    {OP_LINALG_UNPACK, run_packing, NULL, {0}},
    {OP_TENSOR_GATHER, run_gather, NULL, {0}},
    {OP_TENSOR_SCATTER, run_scatter, NULL, {0}},
    {0},
};
