#include "interp/compute.h"

#include "ir/reduction.h"

Slot compute_scalar(Interpreter *m, const ScalarOp *scalar, const Slot *operands, size_t count) {
    if (scalar->kind == OP_ARITH_SELECT) {
        assert(count == 3);
        return operands[0].kind != SLOT_DEFINED ? operands[0] : operands[operands[0].bits ? 1 : 2];
    }
    uint64_t bits[SCALAR_MAX_OPERANDS] = {0}, result;
    const Slot *undefined = NULL;
    for (size_t i = count; i-- > 0;) {
        if (operands[i].kind == SLOT_DEFINED)
            bits[i] = operands[i].bits;
        else
            undefined = &operands[i];
    }
    if (undefined && op_info(scalar->kind)->traits & MAY_TRAP)
        interp_need(m, operands[count - 1], "a divisor");
    ScalarStatus status = scalar_evaluate(scalar, bits, &result);
    if (status == SCALAR_DIVISION_BY_ZERO)
        interp_fault(m, FAULT_UNDEFINED, "division by zero");
    if (status == SCALAR_DIVISION_OVERFLOW)
        interp_fault(m, FAULT_UNDEFINED, "signed division overflows");
    if (undefined)
        return *undefined;
    return status == SCALAR_OK ? slot_of_bits(result) : interp_undefined(m, SLOT_POISON);
}

Slot compute_binary(Interpreter *m, OpKind kind, const Type *type, Slot left, Slot right) {
    return compute_scalar(m, &(ScalarOp){.kind = kind, .operand = type, .result = type},
                          (Slot[]){left, right}, 2);
}

static OpKind combiner(Interpreter *m, int64_t kind, const Type *type) {
    OpKind op = reduction_op(kind);
    if (!scalar_type_is_supported(type) ||
        op_info(op)->traits & (type->kind == TYPE_FLOAT ? ON_INTEGERS : ON_FLOATS))
        interp_fault_unsupported(m);
    return op;
}

Slot compute_reduction(Interpreter *m, int64_t kind, const Type *type, Slot total, Slot value) {
    OpKind op = combiner(m, kind, type);
    return op == OP_UNKNOWN ? value : compute_binary(m, op, type, total, value);
}

Slot reduction_identity(Interpreter *m, int64_t kind, const Type *type) {
    OpKind op = combiner(m, kind, type);
    return op == OP_UNKNOWN ? interp_undefined(m, SLOT_POISON)
                            : slot_of_bits(reduction_neutral(op, type));
}
