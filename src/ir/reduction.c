#include "ir/reduction.h"

#include <math.h>

OpKind reduction_op(int64_t kind) {
    static const OpKind kinds[] = {
        OP_ARITH_ADDF,     OP_ARITH_ADDI,    OP_ARITH_ANDI,  OP_UNKNOWN,
        OP_ARITH_MAXIMUMF, OP_ARITH_MAXNUMF, OP_ARITH_MAXSI, OP_ARITH_MAXUI,
        OP_ARITH_MINIMUMF, OP_ARITH_MINNUMF, OP_ARITH_MINSI, OP_ARITH_MINUI,
        OP_ARITH_MULF,     OP_ARITH_MULI,    OP_ARITH_ORI,   OP_ARITH_XORI};
    return (uint64_t)kind < COUNT_OF(kinds) ? kinds[kind] : OP_UNKNOWN;
}

uint64_t reduction_neutral(OpKind combiner, const Type *type) {
    switch (combiner) {
    case OP_ARITH_MAXIMUMF:
        return float_encode(type->format, -(double)INFINITY);
    case OP_ARITH_MINIMUMF:
        return float_encode(type->format, INFINITY);
    case OP_ARITH_MAXNUMF:
    case OP_ARITH_MINNUMF:
        return float_encode(type->format, NAN);
    case OP_ARITH_MULF:
        return float_encode(type->format, 1);
    case OP_ARITH_MULI:
        return type->width == 1 ? UINT64_MAX : 1;
    case OP_ARITH_ANDI:
    case OP_ARITH_MINUI:
        return UINT64_MAX;
    case OP_ARITH_MAXSI:
        return UINT64_MAX << (type->width - 1);
    case OP_ARITH_MINSI:
        return ~(UINT64_MAX << (type->width - 1));
    default:
        return 0;
    }
}
