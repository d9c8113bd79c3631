#include "ir/scalar.h"

#include "ir/builder.h"
#include "support/checked.h"

#include <float.h>
#include <math.h>
#include <string.h>

bool scalar_type_is_supported(const Type *type) {
    if (type->kind == TYPE_FLOAT)
        return type->format != FLOAT_OTHER;
    return type_is_integer_or_index(type) && type->width >= 1 && type->width <= 64;
}

uint64_t scalar_from_bits(const Type *type, uint64_t bits) {
    return type->kind == TYPE_FLOAT ? zero_extend(bits, type->width)
                                    : (uint64_t)sign_extend(bits, type->width);
}

bool scalar_describe(const Op *op, size_t result, ScalarOp *scalar) {
    if (!op_has(op, ELEMENTWISE) || !op_has(op, PURE) || op_is(op, OP_ARITH_SCALING_EXTF) ||
        op_is(op, OP_ARITH_SCALING_TRUNCF))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (!scalar_type_is_supported(type_element_or_self(op_operand(op, i)->type)))
            return false;
    *scalar = (ScalarOp){
        .kind = op_kind(op),
        .operand = type_element_or_self(op_operand(op, 0)->type),
        .result = type_element_or_self(op_result(op, result)->type),
        .is_second_result = result == 1,
    };
    if (op->attrs) {
        const Attr *rounding = op_attr(op, "roundingmode"), *predicate = op_attr(op, "predicate");
        const Attr *overflow = op_attr(op, "overflowFlags");
        if (rounding && rounding->integer != 0)
            return false;
        scalar->predicate = predicate ? (int)predicate->integer : 0;
        scalar->is_exact = op_attr(op, "isExact") != NULL;
        if (overflow && overflow->kind == ATTR_OPAQUE) {
            scalar->no_signed_wrap = strstr(overflow->text.chars, "nsw") != NULL;
            scalar->no_unsigned_wrap = strstr(overflow->text.chars, "nuw") != NULL;
        }
    }
    return scalar_type_is_supported(scalar->result);
}

/* Integers */

static int64_t as_signed(uint64_t bits) { return sign_extend(bits, 64); }

static bool fits_signed(uint64_t bits, unsigned width) {
    return sign_extend(bits, width) == as_signed(bits);
}

static uint64_t shift_right_signed(uint64_t bits, uint64_t amount) {
    return as_signed(bits) < 0 ? ~(~bits >> amount) : bits >> amount;
}

/* Bits `width` and up of the product of two extended numbers. */
static uint64_t multiply_high(uint64_t a, uint64_t b, unsigned width, bool is_signed) {
    uint64_t a_low = a & UINT32_MAX, a_high = a >> 32, b_low = b & UINT32_MAX, b_high = b >> 32;
    uint64_t first = a_high * b_low + (a_low * b_low >> 32);
    uint64_t second = a_low * b_high + (first & UINT32_MAX);
    uint64_t high = a_high * b_high + (first >> 32) + (second >> 32);
    if (is_signed)
        high -= (as_signed(a) < 0 ? b : 0) + (as_signed(b) < 0 ? a : 0);
    return width == 64 ? high : high << (64 - width) | (a * b) >> width;
}

static bool wraps_signed(const ScalarOp *scalar, const uint64_t *operands) {
    unsigned width = scalar->result->width;
    int64_t a = as_signed(operands[0]), exact = a;
    bool fits = true;
    if (scalar->kind == OP_ARITH_ADDI)
        fits = checked_add(a, as_signed(operands[1]), &exact);
    else if (scalar->kind == OP_ARITH_SUBI)
        fits = checked_sub(a, as_signed(operands[1]), &exact);
    else if (scalar->kind == OP_ARITH_MULI)
        fits = checked_mul(a, as_signed(operands[1]), &exact);
    else if (scalar->kind == OP_ARITH_SHLI)
        width -= (unsigned)zero_extend(operands[1], width);
    return !fits || !fits_signed((uint64_t)exact, width);
}

static bool wraps_unsigned(const ScalarOp *scalar, const uint64_t *operands) {
    unsigned width = scalar->result->width;
    uint64_t a = zero_extend(operands[0], scalar->operand->width);
    if (scalar->kind == OP_ARITH_TRUNCI)
        return zero_extend(a, width) != a;
    uint64_t b = zero_extend(operands[1], width);
    switch (scalar->kind) {
    case OP_ARITH_ADDI:
        return zero_extend(a + b, width) < a;
    case OP_ARITH_SUBI:
        return a < b;
    case OP_ARITH_MULI:
        return multiply_high(a, b, width, false) != 0;
    default:
        return zero_extend(a << b, width) >> b != a;
    }
}

static ScalarStatus check_wrap(const ScalarOp *scalar, const uint64_t *operands) {
    bool is_broken = (scalar->no_signed_wrap && wraps_signed(scalar, operands)) ||
                     (scalar->no_unsigned_wrap && wraps_unsigned(scalar, operands));
    return is_broken ? SCALAR_POISON : SCALAR_OK;
}

static ScalarStatus shift(const ScalarOp *scalar, const uint64_t *operands, uint64_t *result) {
    unsigned width = scalar->result->width;
    uint64_t bits = operands[0], amount = zero_extend(operands[1], width);
    if (amount >= width)
        return SCALAR_POISON;
    if (scalar->kind == OP_ARITH_SHLI) {
        *result = bits << amount;
        return check_wrap(scalar, operands);
    }
    *result = scalar->kind == OP_ARITH_SHRSI ? shift_right_signed(bits, amount)
                                             : zero_extend(bits, width) >> amount;
    return scalar->is_exact && bits >> amount << amount != bits ? SCALAR_POISON : SCALAR_OK;
}

static ScalarStatus divide_signed(const ScalarOp *scalar, const uint64_t *operands,
                                  uint64_t *result) {
    int64_t a = as_signed(operands[0]), b = as_signed(operands[1]);
    unsigned width = scalar->result->width;
    if (b == 0)
        return SCALAR_DIVISION_BY_ZERO;
    if (b == -1 && a == sign_extend(UINT64_C(1) << (width - 1), width))
        return SCALAR_DIVISION_OVERFLOW;
    int64_t quotient = a / b, rest = a % b;
    if (scalar->kind == OP_ARITH_CEILDIVSI)
        quotient += rest != 0 && (a < 0) == (b < 0);
    else if (scalar->kind == OP_ARITH_FLOORDIVSI)
        quotient -= rest != 0 && (a < 0) != (b < 0);
    *result = (uint64_t)(scalar->kind == OP_ARITH_REMSI ? rest : quotient);
    return scalar->is_exact && rest != 0 ? SCALAR_POISON : SCALAR_OK;
}

static ScalarStatus divide_unsigned(const ScalarOp *scalar, const uint64_t *operands,
                                    uint64_t *result) {
    unsigned width = scalar->result->width;
    uint64_t a = zero_extend(operands[0], width), b = zero_extend(operands[1], width);
    if (b == 0)
        return SCALAR_DIVISION_BY_ZERO;
    uint64_t quotient = a / b, rest = a % b;
    quotient += scalar->kind == OP_ARITH_CEILDIVUI && rest != 0;
    *result = scalar->kind == OP_ARITH_REMUI ? rest : quotient;
    return scalar->is_exact && rest != 0 ? SCALAR_POISON : SCALAR_OK;
}

static ScalarStatus integer_power(uint64_t base, uint64_t exponent, uint64_t *result) {
    bool is_reciprocal = as_signed(exponent) < 0;
    if (is_reciprocal && base == 0)
        return SCALAR_DIVISION_BY_ZERO;
    *result = !is_reciprocal || magnitude(as_signed(base)) == 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1)
            *result *= base;
    return SCALAR_OK;
}

static uint64_t count_bits(OpKind kind, uint64_t bits, unsigned width) {
    uint64_t count = 0;
    for (unsigned i = 0; i < width; i++) {
        bool is_set = bits >> (kind == OP_MATH_CTLZ ? width - 1 - i : i) & 1;
        if (is_set && kind != OP_MATH_CTPOP)
            break;
        count += is_set || kind != OP_MATH_CTPOP;
    }
    return count;
}

/* Sign extension keeps the unsigned order too. */
static bool compare_integers(int predicate, uint64_t a, uint64_t b) {
    switch (predicate) {
    case CMPI_EQ:
        return a == b;
    case CMPI_NE:
        return a != b;
    case CMPI_SLT:
        return as_signed(a) < as_signed(b);
    case CMPI_SLE:
        return as_signed(a) <= as_signed(b);
    case CMPI_SGT:
        return as_signed(a) > as_signed(b);
    case CMPI_SGE:
        return as_signed(a) >= as_signed(b);
    case CMPI_ULT:
        return a < b;
    case CMPI_ULE:
        return a <= b;
    case CMPI_UGT:
        return a > b;
    default:
        return a >= b;
    }
}

static uint64_t extended_result(const ScalarOp *scalar, uint64_t a, uint64_t b) {
    unsigned width = scalar->operand->width;
    if (scalar->kind == OP_ARITH_MULSI_EXTENDED)
        return scalar->is_second_result ? multiply_high(a, b, width, true) : a * b;
    a = zero_extend(a, width);
    b = zero_extend(b, width);
    if (scalar->kind == OP_ARITH_MULUI_EXTENDED)
        return scalar->is_second_result ? multiply_high(a, b, width, false) : a * b;
    return scalar->is_second_result ? zero_extend(a + b, width) < a : a + b;
}

/* Rounds once. On the way to a narrower format, a double that can't hold the number keeps a set bit
 * for the digits that it loses, which is all that the rounding needs of them. */
static uint64_t integer_to_float(FloatFormat format, uint64_t size, bool is_negative) {
    const uint64_t lost = UINT64_MAX >> DBL_MANT_DIG;
    if (format != FLOAT_F64 && size >> DBL_MANT_DIG && size & lost)
        size = (size & ~lost) | (lost + 1);
    double value = (double)size;
    return float_encode(format, is_negative ? -value : value);
}

/* The ops on integers that are defined for all operands. */
static uint64_t total_on_integers(const ScalarOp *scalar, const uint64_t *operands) {
    uint64_t a = operands[0];
    unsigned width = scalar->operand->width;
    switch (scalar->kind) {
    case OP_ARITH_ANDI:
        return a & operands[1];
    case OP_ARITH_ORI:
        return a | operands[1];
    case OP_ARITH_XORI:
        return a ^ operands[1];
    case OP_ARITH_MAXSI:
        return as_signed(a) > as_signed(operands[1]) ? a : operands[1];
    case OP_ARITH_MINSI:
        return as_signed(a) < as_signed(operands[1]) ? a : operands[1];
    case OP_ARITH_MAXUI:
        return a > operands[1] ? a : operands[1];
    case OP_ARITH_MINUI:
        return a < operands[1] ? a : operands[1];
    case OP_ARITH_CMPI:
        return compare_integers(scalar->predicate, a, operands[1]);
    case OP_ARITH_SELECT:
        return a ? operands[1] : operands[2];
    case OP_ARITH_ADDUI_EXTENDED:
    case OP_ARITH_MULSI_EXTENDED:
    case OP_ARITH_MULUI_EXTENDED:
        return extended_result(scalar, a, operands[1]);
    case OP_ARITH_EXTUI:
    case OP_ARITH_INDEX_CASTUI:
        return zero_extend(a, width);
    case OP_ARITH_SITOFP:
        return integer_to_float(scalar->result->format, magnitude(as_signed(a)), as_signed(a) < 0);
    case OP_ARITH_UITOFP:
        return integer_to_float(scalar->result->format, zero_extend(a, width), false);
    case OP_MATH_ABSI:
        return magnitude(as_signed(a));
    case OP_MATH_CTLZ:
    case OP_MATH_CTPOP:
    case OP_MATH_CTTZ:
        return count_bits(scalar->kind, a, width);
    default: /* bitcast, extsi and index_cast */
        return a;
    }
}

static ScalarStatus on_integers(const ScalarOp *scalar, const uint64_t *operands,
                                uint64_t *result) {
    switch (scalar->kind) {
    case OP_ARITH_ADDI:
        *result = operands[0] + operands[1];
        return check_wrap(scalar, operands);
    case OP_ARITH_SUBI:
        *result = operands[0] - operands[1];
        return check_wrap(scalar, operands);
    case OP_ARITH_MULI:
        *result = operands[0] * operands[1];
        return check_wrap(scalar, operands);
    case OP_ARITH_TRUNCI:
        *result = operands[0];
        return check_wrap(scalar, operands);
    case OP_ARITH_SHLI:
    case OP_ARITH_SHRSI:
    case OP_ARITH_SHRUI:
        return shift(scalar, operands, result);
    case OP_ARITH_DIVSI:
    case OP_ARITH_CEILDIVSI:
    case OP_ARITH_FLOORDIVSI:
    case OP_ARITH_REMSI:
        return divide_signed(scalar, operands, result);
    case OP_ARITH_DIVUI:
    case OP_ARITH_CEILDIVUI:
    case OP_ARITH_REMUI:
        return divide_unsigned(scalar, operands, result);
    case OP_MATH_IPOWI:
        return integer_power(operands[0], operands[1], result);
    default:
        *result = total_on_integers(scalar, operands);
        return SCALAR_OK;
    }
}

/* Floats. A double has over twice the precision of the narrower formats, so a sum, product,
 * quotient or root that is computed in one and then rounded is rounded correctly. */

static double rounded(FloatFormat format, double value) {
    return float_decode(format, float_encode(format, value));
}

/* As in LLVM, the formats narrower than f64 use the `float` function. */
static const struct {
    double (*wide)(double);
    float (*narrow)(float);
} library_functions[OP_KIND_COUNT] = {
    [OP_MATH_ACOS] = {acos, acosf},    [OP_MATH_ACOSH] = {acosh, acoshf},
    [OP_MATH_ASIN] = {asin, asinf},    [OP_MATH_ASINH] = {asinh, asinhf},
    [OP_MATH_ATAN] = {atan, atanf},    [OP_MATH_ATANH] = {atanh, atanhf},
    [OP_MATH_CBRT] = {cbrt, cbrtf},    [OP_MATH_CEIL] = {ceil, ceilf},
    [OP_MATH_COS] = {cos, cosf},       [OP_MATH_COSH] = {cosh, coshf},
    [OP_MATH_ERF] = {erf, erff},       [OP_MATH_ERFC] = {erfc, erfcf},
    [OP_MATH_EXP] = {exp, expf},       [OP_MATH_EXP2] = {exp2, exp2f},
    [OP_MATH_EXPM1] = {expm1, expm1f}, [OP_MATH_FLOOR] = {floor, floorf},
    [OP_MATH_LOG] = {log, logf},       [OP_MATH_LOG10] = {log10, log10f},
    [OP_MATH_LOG1P] = {log1p, log1pf}, [OP_MATH_LOG2] = {log2, log2f},
    [OP_MATH_ROUND] = {round, roundf}, [OP_MATH_ROUNDEVEN] = {nearbyint, nearbyintf},
    [OP_MATH_SIN] = {sin, sinf},       [OP_MATH_SINH] = {sinh, sinhf},
    [OP_MATH_SQRT] = {sqrt, sqrtf},    [OP_MATH_TAN] = {tan, tanf},
    [OP_MATH_TANH] = {tanh, tanhf},    [OP_MATH_TRUNC] = {trunc, truncf},
};

static double call_library(OpKind kind, FloatFormat format, double x) {
    return format == FLOAT_F64 ? library_functions[kind].wide(x)
                               : library_functions[kind].narrow((float)x);
}

/* A NaN wins, and -0 is below +0. */
static double maximum(double a, double b) {
    return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
}

static double minimum(double a, double b) { return -maximum(-a, -b); }

/* By repeated squaring, as llvm.powi does it. */
static double float_power(FloatFormat format, double base, int64_t exponent) {
    FloatFormat working = format == FLOAT_F64 ? FLOAT_F64 : FLOAT_F32;
    double power = 1;
    for (uint64_t rest = magnitude(exponent); rest; rest >>= 1) {
        if (rest & 1)
            power = rounded(working, power * base);
        base = rounded(working, base * base);
    }
    return exponent < 0 ? 1 / power : power;
}

static double binary_on_floats(OpKind kind, FloatFormat format, double a, double b) {
    switch (kind) {
    case OP_ARITH_ADDF:
        return a + b;
    case OP_ARITH_SUBF:
        return a - b;
    case OP_ARITH_MULF:
        return a * b;
    case OP_ARITH_DIVF:
        return a / b;
    case OP_ARITH_REMF:
        return fmod(a, b);
    case OP_ARITH_MAXIMUMF:
        return maximum(a, b);
    case OP_ARITH_MINIMUMF:
        return minimum(a, b);
    case OP_ARITH_MAXNUMF:
        return isnan(a) ? b : isnan(b) ? a : maximum(a, b);
    case OP_ARITH_MINNUMF:
        return isnan(a) ? b : isnan(b) ? a : minimum(a, b);
    case OP_MATH_ATAN2:
        return format == FLOAT_F64 ? atan2(a, b) : atan2f((float)a, (float)b);
    default:
        return format == FLOAT_F64 ? pow(a, b) : powf((float)a, (float)b);
    }
}

static double ternary_on_floats(OpKind kind, FloatFormat format, double a, double b, double c) {
    if (kind == OP_MATH_CLAMPF)
        return maximum(minimum(a, c), b);
    return format == FLOAT_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
}

static double float_to_float(const ScalarOp *scalar, const uint64_t *operands) {
    FloatFormat format = scalar->operand->format;
    double a = float_decode(format, operands[0]);
    switch (scalar->kind) {
    case OP_ARITH_EXTF:
    case OP_ARITH_TRUNCF:
        return a;
    case OP_MATH_RSQRT:
        return 1 / rounded(format, sqrt(a));
    case OP_MATH_SINCOS:
        return call_library(scalar->is_second_result ? OP_MATH_COS : OP_MATH_SIN, format, a);
    case OP_MATH_FPOWI:
        return float_power(format, a, as_signed(operands[1]));
    case OP_MATH_FMA:
    case OP_MATH_CLAMPF:
        return ternary_on_floats(scalar->kind, format, a, float_decode(format, operands[1]),
                                 float_decode(format, operands[2]));
    default:
        return library_functions[scalar->kind].wide
                   ? call_library(scalar->kind, format, a)
                   : binary_on_floats(scalar->kind, format, a, float_decode(format, operands[1]));
    }
}

static bool compare_floats(int predicate, double a, double b) {
    if (isnan(a) || isnan(b))
        return predicate >= CMPF_UEQ;
    switch (predicate) {
    case CMPF_OEQ:
    case CMPF_UEQ:
        return a == b;
    case CMPF_OGT:
    case CMPF_UGT:
        return a > b;
    case CMPF_OGE:
    case CMPF_UGE:
        return a >= b;
    case CMPF_OLT:
    case CMPF_ULT:
        return a < b;
    case CMPF_OLE:
    case CMPF_ULE:
        return a <= b;
    case CMPF_ONE:
    case CMPF_UNE:
        return a != b;
    default:
        return predicate == CMPF_ORD || predicate == CMPF_TRUE;
    }
}

static bool test_float(const ScalarOp *scalar, const uint64_t *operands) {
    static const double least_normal[] = {[FLOAT_F16] = 0x1p-14,
                                          [FLOAT_BF16] = 0x1p-126,
                                          [FLOAT_F32] = 0x1p-126,
                                          [FLOAT_F64] = 0x1p-1022};
    FloatFormat format = scalar->operand->format;
    double a = float_decode(format, operands[0]);
    switch (scalar->kind) {
    case OP_MATH_ISFINITE:
        return isfinite(a);
    case OP_MATH_ISINF:
        return isinf(a);
    case OP_MATH_ISNAN:
        return isnan(a);
    case OP_MATH_ISNORMAL:
        return isfinite(a) && fabs(a) >= least_normal[format];
    default:
        return compare_floats(scalar->predicate, a, float_decode(format, operands[1]));
    }
}

static ScalarStatus float_to_integer(const ScalarOp *scalar, uint64_t bits, uint64_t *result) {
    bool is_signed = scalar->kind == OP_ARITH_FPTOSI;
    double whole = trunc(float_decode(scalar->operand->format, bits));
    double limit = ldexp(1, (int)scalar->result->width - is_signed);
    if (!(whole < limit && whole >= (is_signed ? -limit : 0)))
        return SCALAR_POISON;
    *result = whole < 0 ? 0 - (uint64_t)-whole : (uint64_t)whole;
    return SCALAR_OK;
}

static ScalarStatus on_floats(const ScalarOp *scalar, const uint64_t *operands, uint64_t *result) {
    uint64_t sign = UINT64_C(1) << (scalar->operand->width - 1);
    switch (scalar->kind) {
    case OP_ARITH_FPTOSI:
    case OP_ARITH_FPTOUI:
        return float_to_integer(scalar, operands[0], result);
    case OP_ARITH_BITCAST:
        *result = operands[0];
        break;
    case OP_ARITH_NEGF:
        *result = operands[0] ^ sign;
        break;
    case OP_MATH_ABSF:
        *result = operands[0] & ~sign;
        break;
    case OP_MATH_COPYSIGN:
        *result = (operands[0] & ~sign) | (operands[1] & sign);
        break;
    default:
        *result = scalar->result->kind == TYPE_FLOAT
                      ? float_encode(scalar->result->format, float_to_float(scalar, operands))
                      : test_float(scalar, operands);
    }
    return SCALAR_OK;
}

ScalarStatus scalar_evaluate(const ScalarOp *scalar, const uint64_t *operands, uint64_t *result) {
    uint64_t bits = 0;
    ScalarStatus status = scalar->operand->kind == TYPE_FLOAT
                              ? on_floats(scalar, operands, &bits)
                              : on_integers(scalar, operands, &bits);
    *result = scalar_from_bits(scalar->result, bits);
    return status;
}
