/* Runs the elementwise lmhlo ops. An integer is signed unless it is a `ui` or an `i1`. */
#include "interp/compute.h"
#include "interp/lmhlo.h"
#include "ir/builder.h"

#include <math.h>

static bool is_unsigned(const Type *type) {
    return type->signedness == UNSIGNED || type->width == 1;
}

/* The ops that are one op of arith or math, by the kind of their elements. */
static const struct {
    size_t operand_count;
    OpKind on_floats, on_signed, on_unsigned;
} equivalents[OP_KIND_COUNT] = {
    [OP_LMHLO_ABS] = {1, OP_MATH_ABSF, OP_MATH_ABSI, OP_ARITH_BITCAST},
    [OP_LMHLO_CEIL] = {1, OP_MATH_CEIL, 0, 0},
    [OP_LMHLO_COSINE] = {1, OP_MATH_COS, 0, 0},
    [OP_LMHLO_EXPONENTIAL] = {1, OP_MATH_EXP, 0, 0},
    [OP_LMHLO_FLOOR] = {1, OP_MATH_FLOOR, 0, 0},
    [OP_LMHLO_IS_FINITE] = {1, OP_MATH_ISFINITE, 0, 0},
    [OP_LMHLO_LOG] = {1, OP_MATH_LOG, 0, 0},
    [OP_LMHLO_NEGATE] = {1, OP_ARITH_NEGF, 0, 0},
    [OP_LMHLO_RSQRT] = {1, OP_MATH_RSQRT, 0, 0},
    [OP_LMHLO_SQRT] = {1, OP_MATH_SQRT, 0, 0},
    [OP_LMHLO_TANH] = {1, OP_MATH_TANH, 0, 0},
    [OP_LMHLO_ADD] = {2, OP_ARITH_ADDF, OP_ARITH_ADDI, OP_ARITH_ADDI},
    [OP_LMHLO_AND] = {2, 0, OP_ARITH_ANDI, OP_ARITH_ANDI},
    [OP_LMHLO_COMPARE] = {2, OP_ARITH_CMPF, OP_ARITH_CMPI, OP_ARITH_CMPI},
    [OP_LMHLO_DIVIDE] = {2, OP_ARITH_DIVF, OP_ARITH_DIVSI, OP_ARITH_DIVUI},
    [OP_LMHLO_MAXIMUM] = {2, OP_ARITH_MAXIMUMF, OP_ARITH_MAXSI, OP_ARITH_MAXUI},
    [OP_LMHLO_MINIMUM] = {2, OP_ARITH_MINIMUMF, OP_ARITH_MINSI, OP_ARITH_MINUI},
    [OP_LMHLO_MULTIPLY] = {2, OP_ARITH_MULF, OP_ARITH_MULI, OP_ARITH_MULI},
    [OP_LMHLO_OR] = {2, 0, OP_ARITH_ORI, OP_ARITH_ORI},
    [OP_LMHLO_POWER] = {2, OP_MATH_POWF, OP_MATH_IPOWI, 0},
    [OP_LMHLO_REMAINDER] = {2, OP_ARITH_REMF, OP_ARITH_REMSI, OP_ARITH_REMUI},
    [OP_LMHLO_SUBTRACT] = {2, OP_ARITH_SUBF, OP_ARITH_SUBI, OP_ARITH_SUBI},
};

/* The direction is a string, or the last word of an attribute of the mhlo dialect. */
static int predicate_of(Interpreter *m, const Attr *direction, const Type *type) {
    static const struct {
        const char *name;
        int on_floats, on_signed, on_unsigned;
    } directions[] = {{"EQ", CMPF_OEQ, CMPI_EQ, CMPI_EQ},   {"NE", CMPF_UNE, CMPI_NE, CMPI_NE},
                      {"LT", CMPF_OLT, CMPI_SLT, CMPI_ULT}, {"LE", CMPF_OLE, CMPI_SLE, CMPI_ULE},
                      {"GT", CMPF_OGT, CMPI_SGT, CMPI_UGT}, {"GE", CMPF_OGE, CMPI_SGE, CMPI_UGE}};
    bool has_text = direction && (direction->kind == ATTR_STRING || direction->kind == ATTR_OPAQUE);
    for (size_t i = 0; has_text && i < COUNT_OF(directions); i++)
        if (strstr(direction->text.chars, directions[i].name))
            return type->kind == TYPE_FLOAT ? directions[i].on_floats
                   : is_unsigned(type)      ? directions[i].on_unsigned
                                            : directions[i].on_signed;
    interp_fault_unsupported(m);
}

Slot lmhlo_convert(Interpreter *m, const Type *from, const Type *to, Slot value) {
    bool from_float = from->kind == TYPE_FLOAT, to_float = to->kind == TYPE_FLOAT;
    ScalarOp scalar = {.operand = from, .result = to};
    if (from == to)
        return value;
    if (to->width == 1) {
        scalar.kind = from_float ? OP_ARITH_CMPF : OP_ARITH_CMPI;
        scalar.predicate = from_float ? CMPF_UNE : CMPI_NE;
    } else if (from_float) {
        scalar.kind = to_float          ? OP_ARITH_TRUNCF
                      : is_unsigned(to) ? OP_ARITH_FPTOUI
                                        : OP_ARITH_FPTOSI;
    } else if (to_float) {
        scalar.kind = is_unsigned(from) ? OP_ARITH_UITOFP : OP_ARITH_SITOFP;
    } else {
        scalar.kind = is_unsigned(from) ? OP_ARITH_INDEX_CASTUI : OP_ARITH_INDEX_CAST;
    }
    return compute_scalar(m, &scalar, (Slot[]){value, slot_of_bits(0)}, 2);
}

/* Zeros and NaNs are their own signs. */
static Slot sign_of(const Type *type, Slot value) {
    if (type->kind == TYPE_FLOAT) {
        double number = float_decode(type->format, value.bits);
        if (number != 0 && !isnan(number))
            value.bits = float_encode(type->format, copysign(1, number));
    } else if (value.bits) {
        value.bits =
            scalar_from_bits(type, is_unsigned(type) || value.integer > 0 ? 1 : UINT64_MAX);
    }
    return value;
}

/* The ops with no equivalent. */
static Slot compute_other(Interpreter *m, const ScalarOp *scalar, Slot value) {
    const Type *type = scalar->operand;
    bool is_integer = type->kind != TYPE_FLOAT;
    if (op_is(m->op, OP_LMHLO_CONVERT) || op_is(m->op, OP_LMHLO_COPY))
        return lmhlo_convert(m, type, scalar->result, value);
    if (op_is(m->op, OP_LMHLO_SIGN))
        return sign_of(type, value);
    if (op_is(m->op, OP_LMHLO_NOT) && is_integer)
        return compute_binary(m, OP_ARITH_XORI, type, value, slot_of_integer(-1));
    if (op_is(m->op, OP_LMHLO_NEGATE))
        return compute_binary(m, OP_ARITH_SUBI, type, slot_of_bits(0), value);
    interp_fault_unsupported(m);
}

static void run_elementwise(Interpreter *m, const Instruction *in) {
    OpKind kind = op_kind(in->op);
    size_t count = equivalents[kind].operand_count == 2 ? 2 : 1;
    const Array *out = lmhlo_output(m, in, count);
    const Array *left = operand_array(m, in, 0), *right = operand_array(m, in, count - 1);
    const Type *type = left->element;
    array_need_same_shape(m, out, left);
    array_need_same_shape(m, out, right);
    ScalarOp scalar = {.kind = type->kind == TYPE_FLOAT ? equivalents[kind].on_floats
                               : is_unsigned(type)      ? equivalents[kind].on_unsigned
                                                        : equivalents[kind].on_signed,
                       .operand = type,
                       .result = out->element};
    bool is_test = kind == OP_LMHLO_COMPARE || kind == OP_LMHLO_IS_FINITE;
    if (right->element != type ||
        (is_test ? out->element->width != 1 : kind != OP_LMHLO_CONVERT && out->element != type))
        interp_fault_unsupported(m);
    if (kind == OP_LMHLO_COMPARE)
        scalar.predicate = predicate_of(m, in->attrs[0], type);
    for (Cursor c = cursor_over(m, out); c.left; cursor_next(&c)) {
        Slot operands[] = {array_read(m, left, c.at), array_read(m, right, c.at)};
        array_write(m, out, c.at,
                    scalar.kind == OP_UNKNOWN ? compute_other(m, &scalar, operands[0])
                                              : compute_scalar(m, &scalar, operands, count));
    }
}

const Rule lmhlo_elementwise_rule = {OP_UNKNOWN, run_elementwise, NULL, {"comparison_direction"}};
