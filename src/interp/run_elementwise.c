/* Runs arith and math ops, on scalars and on each element of tensors and vectors. */
#include "interp/compute.h"
#include "interp/program.h"

#include <math.h>

static void run_on_scalars(Interpreter *m, const Instruction *in) {
    const ScalarOp *scalars = in->data;
    Slot operands[SCALAR_MAX_OPERANDS] = {0};
    for (size_t i = 0; i < in->op->operand_count; i++)
        operands[i] = operand_slot(m, in, i);
    for (size_t r = 0; r < in->op->result_count; r++)
        m->slots[in->first_result + r] =
            compute_scalar(m, &scalars[r], operands, in->op->operand_count);
}

static void run_on_arrays(Interpreter *m, const Instruction *in) {
    const ScalarOp *scalars = in->data;
    size_t count = in->op->operand_count;
    if (pass_on_undefined(m, in))
        return;
    const Array *shape = operand_array(m, in, 0);
    for (size_t i = 1; i < count; i++)
        array_need_same_shape(m, shape, operand_array(m, in, i));
    for (size_t r = 0; r < in->op->result_count; r++) {
        Array *result = array_create_like(m, shape, scalars[r].result);
        for (Cursor c = cursor_over(m, shape); c.left; cursor_next(&c)) {
            Slot operands[SCALAR_MAX_OPERANDS] = {0};
            for (size_t i = 0; i < count; i++)
                operands[i] = array_read(m, operand_array(m, in, i), c.at);
            array_write(m, result, c.at, compute_scalar(m, &scalars[r], operands, count));
        }
        set_result(m, in, r, slot_of_array(result));
    }
}

/* Picks a whole value of any type. */
static void run_select(Interpreter *m, const Instruction *in) {
    Slot condition = operand_slot(m, in, 0);
    set_result(m, in, 0,
               condition.kind == SLOT_DEFINED ? operand_slot(m, in, condition.bits ? 1 : 2)
                                              : condition);
}

/* The commonest ops are done in place. An undefined operand or a NaN takes the general way. */
#define QUICK_HANDLER(name, Number, Bits, operator, is_plain)                                      \
    static void name(Interpreter *m, const Instruction *in) {                                      \
        Slot left = operand_slot(m, in, 0), right = operand_slot(m, in, 1);                        \
        union {                                                                                    \
            Bits bits;                                                                             \
            Number number;                                                                         \
        } a = {(Bits)left.bits}, b = {(Bits)right.bits}, result;                                   \
        result.number = a.number operator b.number;                                                \
        if (left.kind == SLOT_DEFINED && right.kind == SLOT_DEFINED && (is_plain))                 \
            m->slots[in->first_result] = slot_of_bits(result.bits);                                \
        else                                                                                       \
            run_on_scalars(m, in);                                                                 \
    }

QUICK_HANDLER(add_f32, float, uint32_t, +, !isnan(result.number))
QUICK_HANDLER(sub_f32, float, uint32_t, -, !isnan(result.number))
QUICK_HANDLER(mul_f32, float, uint32_t, *, !isnan(result.number))
QUICK_HANDLER(add_f64, double, uint64_t, +, !isnan(result.number))
QUICK_HANDLER(sub_f64, double, uint64_t, -, !isnan(result.number))
QUICK_HANDLER(mul_f64, double, uint64_t, *, !isnan(result.number))
QUICK_HANDLER(add_i64, uint64_t, uint64_t, +, true)
QUICK_HANDLER(sub_i64, uint64_t, uint64_t, -, true)
QUICK_HANDLER(mul_i64, uint64_t, uint64_t, *, true)

static Handler *scalar_handler(const ScalarOp *scalar) {
    static const struct {
        OpKind kind;
        unsigned width;
        Handler *run;
    } quick[] = {
        {OP_ARITH_ADDF, 32, add_f32}, {OP_ARITH_SUBF, 32, sub_f32}, {OP_ARITH_MULF, 32, mul_f32},
        {OP_ARITH_ADDF, 64, add_f64}, {OP_ARITH_SUBF, 64, sub_f64}, {OP_ARITH_MULF, 64, mul_f64},
        {OP_ARITH_ADDI, 64, add_i64}, {OP_ARITH_SUBI, 64, sub_i64}, {OP_ARITH_MULI, 64, mul_i64},
    };
    if (scalar->no_signed_wrap || scalar->no_unsigned_wrap)
        return run_on_scalars;
    for (size_t i = 0; i < COUNT_OF(quick); i++)
        if (quick[i].kind == scalar->kind && quick[i].width == scalar->result->width)
            return quick[i].run;
    return run_on_scalars;
}

static void prepare(Program *program, Instruction *in) {
    bool is_shaped = type_is_shaped(op_operand(in->op, 0)->type);
    if (op_is(in->op, OP_ARITH_SELECT) && !is_shaped) {
        in->run = run_select;
        return;
    }
    ScalarOp *scalars = ARENA_ARRAY(program->arena, ScalarOp, in->op->result_count);
    for (size_t r = 0; r < in->op->result_count; r++)
        if (!scalar_describe(in->op, r, &scalars[r]))
            return;
    in->data = scalars;
    if (!type_is_memref(result_type(in)))
        in->run = is_shaped ? run_on_arrays : scalar_handler(scalars);
}

const Rule elementwise_rule = {OP_UNKNOWN, run_unsupported, prepare, {0}};
