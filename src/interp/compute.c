#include "interp/compute.h"

#include <math.h>

Slot compute_scalar(Machine *m, const ScalarOp *scalar, const Slot *operands, size_t count) {
    if (scalar->kind == OP_ARITH_SELECT)
        return operands[0].kind != SLOT_DEFINED ? operands[0] : operands[operands[0].bits ? 1 : 2];
    uint64_t bits[SCALAR_MAX_OPERANDS] = {0}, result;
    const Slot *undefined = NULL;
    for (size_t i = count; i-- > 0;) {
        if (operands[i].kind == SLOT_DEFINED)
            bits[i] = operands[i].bits;
        else
            undefined = &operands[i];
    }
    if (undefined && op_info(scalar->kind)->traits & MAY_TRAP)
        machine_need(m, operands[count - 1], "a divisor");
    ScalarStatus status = scalar_evaluate(scalar, bits, &result);
    if (status == SCALAR_DIVISION_BY_ZERO)
        machine_fault(m, FAULT_UNDEFINED, "division by zero");
    if (status == SCALAR_DIVISION_OVERFLOW)
        machine_fault(m, FAULT_UNDEFINED, "signed division overflows");
    if (undefined)
        return *undefined;
    return status == SCALAR_OK ? slot_of_bits(result) : machine_undefined(m, SLOT_POISON);
}

Slot compute_unary(Machine *m, OpKind kind, const Type *type, Slot operand) {
    return compute_scalar(m, &(ScalarOp){.kind = kind, .operand = type, .result = type}, &operand,
                          1);
}

Slot compute_binary(Machine *m, OpKind kind, const Type *type, Slot left, Slot right) {
    return compute_scalar(m, &(ScalarOp){.kind = kind, .operand = type, .result = type},
                          (Slot[]){left, right}, 2);
}

/* OP_UNKNOWN stands for `assign`. */
static OpKind reduction_op(Machine *m, int64_t kind, const Type *type) {
    static const OpKind ops[] = {
        OP_ARITH_ADDF,     OP_ARITH_ADDI,    OP_ARITH_ANDI,  OP_UNKNOWN,
        OP_ARITH_MAXIMUMF, OP_ARITH_MAXNUMF, OP_ARITH_MAXSI, OP_ARITH_MAXUI,
        OP_ARITH_MINIMUMF, OP_ARITH_MINNUMF, OP_ARITH_MINSI, OP_ARITH_MINUI,
        OP_ARITH_MULF,     OP_ARITH_MULI,    OP_ARITH_ORI,   OP_ARITH_XORI};
    if ((uint64_t)kind >= COUNT_OF(ops) || !scalar_type_is_supported(type) ||
        op_info(ops[kind])->traits & (type->kind == TYPE_FLOAT ? ON_INTEGERS : ON_FLOATS))
        machine_fault_unsupported(m);
    return ops[kind];
}

Slot compute_reduction(Machine *m, int64_t kind, const Type *type, Slot total, Slot value) {
    OpKind op = reduction_op(m, kind, type);
    return op == OP_UNKNOWN ? value : compute_binary(m, op, type, total, value);
}

static Slot slot_of_float(const Type *type, double value) {
    return slot_of_bits(float_encode(type->format, value));
}

Slot reduction_identity(Machine *m, int64_t kind, const Type *type) {
    switch (reduction_op(m, kind, type)) {
    case OP_UNKNOWN:
        return machine_undefined(m, SLOT_POISON);
    case OP_ARITH_MULF:
        return slot_of_float(type, 1);
    case OP_ARITH_MAXIMUMF:
        return slot_of_float(type, -(double)INFINITY);
    case OP_ARITH_MINIMUMF:
        return slot_of_float(type, INFINITY);
    case OP_ARITH_MAXNUMF:
    case OP_ARITH_MINNUMF:
        return slot_of_float(type, NAN);
    case OP_ARITH_MULI:
        return slot_of_bits(scalar_from_bits(type, 1));
    case OP_ARITH_ANDI:
    case OP_ARITH_MINUI:
        return slot_of_integer(-1);
    case OP_ARITH_MAXSI:
        return slot_of_bits(UINT64_MAX << (type->width - 1));
    case OP_ARITH_MINSI:
        return slot_of_bits(~(UINT64_MAX << (type->width - 1)));
    default:
        return slot_of_bits(0);
    }
}
