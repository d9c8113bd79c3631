/* What StableHLO, CHLO and lmhlo ops compute on one element. */
#include "interp/compute.h"
#include "interp/hlo.h"
#include "ir/approximations.h"

#include <math.h>

static bool is_signed(const Type *type) { return hlo_element_class(type) == HLO_SIGNED; }
static uint64_t sign_bit(const Type *type) { return UINT64_C(1) << (type->width - 1); }

/* Conversions */

/* As in XLA, a float out of range gives the nearest integer, and a NaN gives 0. */
static uint64_t saturate(double number, const Type *to) {
    uint64_t most = is_signed(to) ? sign_bit(to) - 1 : UINT64_MAX;
    double limit = ldexp(1, (int)to->width - is_signed(to));
    if (number >= limit)
        return most;
    if (number > 0)
        return (uint64_t)number;
    return is_signed(to) && number < 0 ? 0 - (uint64_t)fmin(-number, limit) : 0;
}

Slot hlo_convert(Interpreter *m, const Type *from, const Type *to, Slot value) {
    if (from == to || slot_is_undefined(value))
        return value;
    uint64_t bits;
    if (from->kind == TYPE_FLOAT) {
        double number = float_decode(from->format, value.bits);
        bits = to->kind == TYPE_FLOAT ? float_encode(to->format, number)
               : to->width == 1       ? number != 0
                                      : saturate(number, to);
    } else if (to->kind == TYPE_FLOAT) {
        ScalarOp scalar = {.kind = is_signed(from) ? OP_ARITH_SITOFP : OP_ARITH_UITOFP,
                           .operand = from,
                           .result = to};
        return compute_scalar(m, &scalar, &value, 1);
    } else {
        bits = to->width == 1    ? value.bits != 0
               : is_signed(from) ? value.bits
                                 : zero_extend(value.bits, from->width);
    }
    return slot_of_bits(scalar_from_bits(to, bits));
}

/* Comparisons */

typedef enum { BELOW = 1, EQUAL = 2, ABOVE = 4, UNORDERED = 8 } Order;

static Order order_of(const Type *type, bool is_total, Slot x, Slot y) {
    if (type->kind == TYPE_FLOAT && !is_total) {
        double a = float_decode(type->format, x.bits), b = float_decode(type->format, y.bits);
        return a < b ? BELOW : a > b ? ABOVE : a == b ? EQUAL : UNORDERED;
    }
    if (x.bits == y.bits)
        return EQUAL;
    bool is_below = is_signed(type) ? x.integer < y.integer : x.bits < y.bits;
    /* The bits of floats are a sign and a magnitude. */
    if (type->kind == TYPE_FLOAT && (x.bits | y.bits) & sign_bit(type))
        is_below = !is_below;
    return is_below ? BELOW : ABOVE;
}

static bool compare(const HloFunction *function, Slot x, Slot y) {
    static const unsigned passing[] = {[HLO_EQ] = EQUAL, [HLO_NE] = BELOW | ABOVE | UNORDERED,
                                       [HLO_LT] = BELOW, [HLO_LE] = BELOW | EQUAL,
                                       [HLO_GT] = ABOVE, [HLO_GE] = ABOVE | EQUAL};
    return (passing[function->direction] &
            order_of(function->operand, function->is_total_order, x, y)) != 0;
}

/* Integers */

static uint64_t divide(const Type *type, Slot x, Slot y) {
    if (y.bits == 0)
        return UINT64_MAX;
    if (!is_signed(type))
        return zero_extend(x.bits, type->width) / zero_extend(y.bits, type->width);
    return y.integer == -1 ? 0 - x.bits : (uint64_t)(x.integer / y.integer);
}

static uint64_t power(const Type *type, Slot x, Slot y) {
    if (is_signed(type) && y.integer < 0 && x.integer != 1 && x.integer != -1)
        return 0;
    uint64_t product = 1, square = x.bits;
    for (uint64_t rest = zero_extend(y.bits, type->width); rest; rest /= 2, square *= square)
        product *= rest % 2 ? square : 1;
    return product;
}

static uint64_t shift(OpKind kind, unsigned width, Slot x, Slot y) {
    uint64_t amount = zero_extend(y.bits, width);
    uint64_t fill = kind == OP_HLO_SHIFT_RIGHT_ARITHMETIC && x.integer < 0 ? UINT64_MAX : 0;
    if (amount >= width)
        return fill;
    return kind == OP_HLO_SHIFT_LEFT ? x.bits << amount
                                     : (zero_extend(x.bits ^ fill, width) >> amount) ^ fill;
}

static uint64_t high_product(Interpreter *m, const Type *type, Slot x, Slot y) {
    ScalarOp scalar = {is_signed(type) ? OP_ARITH_MULSI_EXTENDED : OP_ARITH_MULUI_EXTENDED, type,
                       type, .is_second_result = true};
    return compute_scalar(m, &scalar, (Slot[]){x, y}, 2).bits;
}

static uint64_t on_integers(Interpreter *m, OpKind kind, const Type *type, Slot x, Slot y) {
    bool is_negative = is_signed(type) && x.integer < 0;
    switch (kind) {
    case OP_HLO_ABS:
        return is_negative ? 0 - x.bits : x.bits;
    case OP_HLO_NEGATE:
        return 0 - x.bits;
    case OP_HLO_NOT:
        return ~x.bits;
    case OP_HLO_SIGN:
        return is_negative ? UINT64_MAX : x.bits != 0;
    case OP_HLO_COUNT_LEADING_ZEROS:
        return compute_binary(m, OP_MATH_CTLZ, type, x, x).bits;
    case OP_HLO_POPCNT:
        return compute_binary(m, OP_MATH_CTPOP, type, x, x).bits;
    case OP_HLO_ADD:
        return type->width == 1 ? x.bits | y.bits : x.bits + y.bits;
    case OP_HLO_SUBTRACT:
        return x.bits - y.bits;
    case OP_HLO_MULTIPLY:
    case OP_CHLO_SQUARE:
        return x.bits * y.bits;
    case OP_HLO_DIVIDE:
        return divide(type, x, y);
    case OP_HLO_REMAINDER:
        return x.bits - divide(type, x, y) * y.bits;
    case OP_HLO_POWER:
        return power(type, x, y);
    case OP_HLO_MAXIMUM:
        return order_of(type, false, x, y) == BELOW ? y.bits : x.bits;
    case OP_HLO_MINIMUM:
        return order_of(type, false, x, y) == BELOW ? x.bits : y.bits;
    case OP_HLO_AND:
        return x.bits & y.bits;
    case OP_HLO_OR:
        return x.bits | y.bits;
    case OP_HLO_XOR:
        return x.bits ^ y.bits;
    case OP_CHLO_MULHI:
        return high_product(m, type, x, y);
    default:
        return shift(kind, type->width, x, y);
    }
}

/* Floats */

/* IEEE 754's operations and C's functions, under their names in arith and math. */
static const OpKind float_operations[OP_KIND_COUNT] = {
    [OP_HLO_ABS] = OP_MATH_ABSF,
    [OP_HLO_ADD] = OP_ARITH_ADDF,
    [OP_HLO_ATAN2] = OP_MATH_ATAN2,
    [OP_HLO_CBRT] = OP_MATH_CBRT,
    [OP_HLO_CEIL] = OP_MATH_CEIL,
    [OP_HLO_COSINE] = OP_MATH_COS,
    [OP_HLO_DIVIDE] = OP_ARITH_DIVF,
    [OP_HLO_EXPONENTIAL] = OP_MATH_EXP,
    [OP_HLO_EXPONENTIAL_MINUS_ONE] = OP_MATH_EXPM1,
    [OP_HLO_FLOOR] = OP_MATH_FLOOR,
    [OP_HLO_LOG] = OP_MATH_LOG,
    [OP_HLO_LOG_PLUS_ONE] = OP_MATH_LOG1P,
    [OP_HLO_MAXIMUM] = OP_ARITH_MAXIMUMF,
    [OP_HLO_MINIMUM] = OP_ARITH_MINIMUMF,
    [OP_HLO_MULTIPLY] = OP_ARITH_MULF,
    [OP_HLO_NEGATE] = OP_ARITH_NEGF,
    [OP_HLO_POWER] = OP_MATH_POWF,
    [OP_HLO_REMAINDER] = OP_ARITH_REMF,
    [OP_HLO_ROUND_NEAREST_AFZ] = OP_MATH_ROUND,
    [OP_HLO_ROUND_NEAREST_EVEN] = OP_MATH_ROUNDEVEN,
    [OP_HLO_RSQRT] = OP_MATH_RSQRT,
    [OP_HLO_SINE] = OP_MATH_SIN,
    [OP_HLO_SQRT] = OP_MATH_SQRT,
    [OP_HLO_SUBTRACT] = OP_ARITH_SUBF,
    [OP_HLO_TAN] = OP_MATH_TAN,
    [OP_HLO_TANH] = OP_MATH_TANH,
    [OP_CHLO_ACOS] = OP_MATH_ACOS,
    [OP_CHLO_ACOSH] = OP_MATH_ACOSH,
    [OP_CHLO_ASIN] = OP_MATH_ASIN,
    [OP_CHLO_ASINH] = OP_MATH_ASINH,
    [OP_CHLO_ATAN] = OP_MATH_ATAN,
    [OP_CHLO_ATANH] = OP_MATH_ATANH,
    [OP_CHLO_COSH] = OP_MATH_COSH,
    [OP_CHLO_ERF] = OP_MATH_ERF,
    [OP_CHLO_ERFC] = OP_MATH_ERFC,
    [OP_CHLO_SINH] = OP_MATH_SINH,
    [OP_CHLO_SQUARE] = OP_ARITH_MULF,
    [OP_CHLO_TAN] = OP_MATH_TAN,
};

static uint64_t reduce_precision(const HloFunction *function, uint64_t bits) {
    const Type *type = function->operand;
    int mantissa = float_mantissa_bits(type->format), exponent = (int)type->width - 1 - mantissa;
    uint64_t sign = bits & sign_bit(type), size = bits ^ sign;
    if (function->mantissa_bits < mantissa) {
        uint64_t unit = UINT64_C(1) << (mantissa - function->mantissa_bits), rest = size % unit;
        size -= rest;
        if (2 * rest > unit || (2 * rest == unit && size / unit % 2))
            size += unit;
    }
    assert(function->exponent_bits > 0);
    if (function->exponent_bits < exponent) {
        int64_t power = (int64_t)(size >> mantissa) - (INT64_C(1) << (exponent - 1)) + 1;
        int64_t most = (INT64_C(1) << (function->exponent_bits - 1)) - 1;
        size = power <= -most ? 0 : power > most ? float_encode(type->format, INFINITY) : size;
    }
    return sign | size;
}

static uint64_t next_after(const Type *type, Slot x, Slot toward) {
    double from = float_decode(type->format, x.bits), to = float_decode(type->format, toward.bits);
    if (isnan(from))
        return x.bits;
    if (isnan(to) || from == to)
        return toward.bits;
    if (from == 0)
        return (toward.bits & sign_bit(type)) | 1;
    return (from < to) == (from > 0) ? x.bits + 1 : x.bits - 1;
}

static Real computed_constant(const Arithmetic *a, double number) {
    return (Real){.bits = float_encode(a->type->format, number)};
}

static Real computed_op(const Arithmetic *a, OpKind kind, const Real *operands, size_t count) {
    Slot x = slot_of_bits(operands[0].bits), y = slot_of_bits(operands[count - 1].bits);
    return (Real){.bits = compute_binary(a->data, kind, a->type, x, y).bits};
}

static Real computed_choice(const Arithmetic *a, Real x, Real y, Real then, Real otherwise) {
    FloatFormat format = a->type->format;
    return float_decode(format, x.bits) < float_decode(format, y.bits) ? then : otherwise;
}

static uint64_t compute_approximation(Interpreter *m, OpKind kind, const Type *type, double x) {
    Arithmetic a = {approximation_type(m->program->cx, kind, type), m, computed_constant,
                    computed_op, computed_choice};
    Real result = approximate(&a, kind, computed_constant(&a, x));
    return float_encode(type->format, float_decode(a.type->format, result.bits));
}

static uint64_t on_floats(Interpreter *m, const HloFunction *function, Slot x, Slot y) {
    const Type *type = function->operand;
    if (float_operations[function->kind] != OP_UNKNOWN)
        return compute_binary(m, float_operations[function->kind], type, x, y).bits;
    double number = float_decode(type->format, x.bits);
    switch (function->kind) {
    case OP_HLO_REAL:
        return x.bits;
    case OP_HLO_IMAG:
        return 0;
    case OP_HLO_SIGN:
        return number == 0 || isnan(number) ? x.bits
                                            : float_encode(type->format, copysign(1, number));
    case OP_HLO_IS_FINITE:
        return isfinite(number) != 0;
    case OP_CHLO_IS_INF:
        return isinf(number) != 0;
    case OP_CHLO_IS_NEG_INF:
        return number == -INFINITY;
    case OP_CHLO_IS_POS_INF:
        return number == INFINITY;
    case OP_HLO_REDUCE_PRECISION:
        return isnan(number) ? x.bits : reduce_precision(function, x.bits);
    case OP_CHLO_NEXT_AFTER:
        return next_after(type, x, y);
    default:
        return compute_approximation(m, function->kind, type, number);
    }
}

Slot hlo_binary(Interpreter *m, OpKind kind, const Type *type, Slot left, Slot right) {
    HloFunction function = {.kind = kind, .operand = type, .result = type};
    return hlo_compute(m, &function, (Slot[]){left, right, right}, 2);
}

Slot hlo_compute(Interpreter *m, const HloFunction *function, const Slot *inputs, size_t count) {
    const Type *type = function->operand;
    Slot x = inputs[0], y = inputs[count - 1];
    if (function->kind == OP_HLO_SELECT && !slot_is_undefined(x))
        return x.bits ? inputs[1] : y;
    for (size_t i = 0; i < count; i++)
        if (slot_is_undefined(inputs[i]))
            return inputs[i];
    if (function->kind == OP_HLO_CONVERT)
        return hlo_convert(m, type, function->result, x);
    if (function->kind == OP_HLO_CLAMP)
        return hlo_binary(m, OP_HLO_MINIMUM, type,
                          hlo_binary(m, OP_HLO_MAXIMUM, type, inputs[1], x), y);
    uint64_t bits = function->kind == OP_HLO_COMPARE ? compare(function, x, y)
                    : type->kind == TYPE_FLOAT       ? on_floats(m, function, x, y)
                                                     : on_integers(m, function->kind, type, x, y);
    return slot_of_bits(scalar_from_bits(function->result, bits));
}
