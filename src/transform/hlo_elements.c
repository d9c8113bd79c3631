#include "transform/hlo_elements.h"

#include "ir/approximations.h"
#include "ir/scalar.h"

#include <math.h>

/* The op that does the work, or most of it. Booleans count as unsigned. */
static const struct {
    OpKind on_floats, on_signed, on_unsigned;
} equivalents[OP_KIND_COUNT] = {
    [OP_HLO_ABS] = {OP_MATH_ABSF, OP_MATH_ABSI, OP_UNKNOWN},
    [OP_HLO_ADD] = {OP_ARITH_ADDF, OP_ARITH_ADDI, OP_ARITH_ADDI},
    [OP_HLO_AND] = {OP_UNKNOWN, OP_ARITH_ANDI, OP_ARITH_ANDI},
    [OP_HLO_ATAN2] = {.on_floats = OP_MATH_ATAN2},
    [OP_HLO_CBRT] = {.on_floats = OP_MATH_CBRT},
    [OP_HLO_CEIL] = {.on_floats = OP_MATH_CEIL},
    [OP_HLO_COSINE] = {.on_floats = OP_MATH_COS},
    [OP_HLO_COUNT_LEADING_ZEROS] = {OP_UNKNOWN, OP_MATH_CTLZ, OP_MATH_CTLZ},
    [OP_HLO_DIVIDE] = {OP_ARITH_DIVF, OP_ARITH_DIVSI, OP_ARITH_DIVUI},
    [OP_HLO_EXPONENTIAL] = {.on_floats = OP_MATH_EXP},
    [OP_HLO_EXPONENTIAL_MINUS_ONE] = {.on_floats = OP_MATH_EXPM1},
    [OP_HLO_FLOOR] = {.on_floats = OP_MATH_FLOOR},
    [OP_HLO_LOG] = {.on_floats = OP_MATH_LOG},
    [OP_HLO_LOG_PLUS_ONE] = {.on_floats = OP_MATH_LOG1P},
    [OP_HLO_MAXIMUM] = {OP_ARITH_MAXIMUMF, OP_ARITH_MAXSI, OP_ARITH_MAXUI},
    [OP_HLO_MINIMUM] = {OP_ARITH_MINIMUMF, OP_ARITH_MINSI, OP_ARITH_MINUI},
    [OP_HLO_MULTIPLY] = {OP_ARITH_MULF, OP_ARITH_MULI, OP_ARITH_MULI},
    [OP_HLO_NEGATE] = {.on_floats = OP_ARITH_NEGF},
    [OP_HLO_OR] = {OP_UNKNOWN, OP_ARITH_ORI, OP_ARITH_ORI},
    [OP_HLO_POPCNT] = {OP_UNKNOWN, OP_MATH_CTPOP, OP_MATH_CTPOP},
    [OP_HLO_POWER] = {.on_floats = OP_MATH_POWF},
    [OP_HLO_REMAINDER] = {OP_ARITH_REMF, OP_ARITH_REMSI, OP_ARITH_REMUI},
    [OP_HLO_ROUND_NEAREST_AFZ] = {.on_floats = OP_MATH_ROUND},
    [OP_HLO_ROUND_NEAREST_EVEN] = {.on_floats = OP_MATH_ROUNDEVEN},
    [OP_HLO_RSQRT] = {.on_floats = OP_MATH_RSQRT},
    [OP_HLO_SHIFT_LEFT] = {OP_UNKNOWN, OP_ARITH_SHLI, OP_ARITH_SHLI},
    [OP_HLO_SHIFT_RIGHT_ARITHMETIC] = {OP_UNKNOWN, OP_ARITH_SHRSI, OP_ARITH_SHRSI},
    [OP_HLO_SHIFT_RIGHT_LOGICAL] = {OP_UNKNOWN, OP_ARITH_SHRUI, OP_ARITH_SHRUI},
    [OP_HLO_SINE] = {.on_floats = OP_MATH_SIN},
    [OP_HLO_SQRT] = {.on_floats = OP_MATH_SQRT},
    [OP_HLO_SUBTRACT] = {OP_ARITH_SUBF, OP_ARITH_SUBI, OP_ARITH_SUBI},
    [OP_HLO_TAN] = {.on_floats = OP_MATH_TAN},
    [OP_HLO_TANH] = {.on_floats = OP_MATH_TANH},
    [OP_HLO_XOR] = {OP_UNKNOWN, OP_ARITH_XORI, OP_ARITH_XORI},
    [OP_CHLO_ACOS] = {.on_floats = OP_MATH_ACOS},
    [OP_CHLO_ACOSH] = {.on_floats = OP_MATH_ACOSH},
    [OP_CHLO_ASIN] = {.on_floats = OP_MATH_ASIN},
    [OP_CHLO_ASINH] = {.on_floats = OP_MATH_ASINH},
    [OP_CHLO_ATAN] = {.on_floats = OP_MATH_ATAN},
    [OP_CHLO_ATANH] = {.on_floats = OP_MATH_ATANH},
    [OP_CHLO_COSH] = {.on_floats = OP_MATH_COSH},
    [OP_CHLO_ERF] = {.on_floats = OP_MATH_ERF},
    [OP_CHLO_ERFC] = {.on_floats = OP_MATH_ERFC},
    [OP_CHLO_MULHI] = {OP_UNKNOWN, OP_ARITH_MULSI_EXTENDED, OP_ARITH_MULUI_EXTENDED},
    [OP_CHLO_SINH] = {.on_floats = OP_MATH_SINH},
    [OP_CHLO_TAN] = {.on_floats = OP_MATH_TAN},
};

static bool is_signed(const Type *type) { return hlo_element_class(type) == HLO_SIGNED; }

static OpKind equivalent(OpKind kind, const Type *type) {
    return type->kind == TYPE_FLOAT ? equivalents[kind].on_floats
           : is_signed(type)        ? equivalents[kind].on_signed
                                    : equivalents[kind].on_unsigned;
}

/* Types and constants */

const Type *type_without_sign(Context *cx, const Type *type) {
    if (type_element_or_self(type)->signedness == SIGNLESS)
        return type;
    if (!type_is_shaped(type))
        return type_integer(cx, type->width);
    Type signless = *type;
    signless.element = type_integer(cx, type->element->width);
    return type_get(cx, &signless);
}

static Value *build_cast(Builder *b, OpKind kind, Value *value, const Type *type) {
    return value->type == type ? value : build_value(b, kind, VALUES(value), type);
}

Value *build_sign_cast(Builder *b, Value *value, const Type *type) {
    return build_cast(b, OP_BUILTIN_UNREALIZED_CONVERSION_CAST, value, type);
}

Value *build_without_sign(Builder *b, Value *value) {
    return build_sign_cast(b, value, type_without_sign(b->cx, value->type));
}

Value *build_bitcast(Builder *b, Value *value, const Type *type) {
    return build_cast(b, OP_ARITH_BITCAST, value, type);
}

Value *build_bits(Builder *b, const Type *type, uint64_t bits) {
    Attr key = {.kind = type->kind == TYPE_FLOAT ? ATTR_FLOAT : ATTR_INTEGER,
                .type = type_without_sign(b->cx, type),
                .bits = scalar_from_bits(type, bits)};
    return build_constant(b, attr_get(b->cx, &key));
}

Value *build_number(Builder *b, const Type *type, int64_t number) {
    return type->kind == TYPE_FLOAT ? build_float(b, type, (double)number)
                                    : build_bits(b, type, (uint64_t)number);
}

static uint64_t sign_bit(const Type *type) { return UINT64_C(1) << (type->width - 1); }

static Value *build_with_bits(Builder *b, OpKind kind, Value *x, uint64_t bits) {
    return build_binary(b, kind, x, build_bits(b, x->type, bits));
}

static Value *build_test(Builder *b, IntegerPredicate predicate, Value *x, uint64_t bits) {
    return build_cmpi(b, predicate, x, build_bits(b, x->type, bits));
}

static Value *build_bits_if(Builder *b, Value *condition, uint64_t bits, Value *otherwise) {
    return build_select(b, condition, build_bits(b, otherwise->type, bits), otherwise);
}

static Value *float_bits(Builder *b, Value *x) {
    return build_bitcast(b, x, type_integer(b->cx, x->type->width));
}

/* Conversions */

/* f16 and bf16 have one width, and both fit in f32. */
static Value *resize_float(Builder *b, Value *value, const Type *type) {
    if (value->type != type && value->type->width == type->width)
        value = build_cast(b, OP_ARITH_EXTF, value, type_float(b->cx, FLOAT_F32));
    return build_cast(b, value->type->width < type->width ? OP_ARITH_EXTF : OP_ARITH_TRUNCF, value,
                      type);
}

static Value *resize_integer(Builder *b, Value *value, bool has_sign, const Type *type) {
    if (value->type->kind == TYPE_INDEX || type->kind == TYPE_INDEX)
        return build_cast(b, has_sign ? OP_ARITH_INDEX_CAST : OP_ARITH_INDEX_CASTUI, value, type);
    OpKind extension = has_sign ? OP_ARITH_EXTSI : OP_ARITH_EXTUI;
    return build_cast(b, value->type->width < type->width ? extension : OP_ARITH_TRUNCI, value,
                      type);
}

/* As in XLA, a float out of range gives the nearest integer, and a NaN gives 0. */
static Value *float_to_integer(Builder *b, Value *x, bool has_sign, const Type *type) {
    double limit = ldexp(1, (int)type->width - has_sign);
    Value *low = build_float(b, x->type, has_sign ? -limit : 0);
    Value *high = build_float(b, x->type, limit), *zero = build_float(b, x->type, 0);
    Value *is_high = build_cmpf(b, CMPF_OGE, x, high);
    Value *safe = build_select(b, build_cmpf(b, CMPF_OGT, x, low), x, zero);
    safe = build_select(b, is_high, zero, safe);
    Value *result = build_cast(b, has_sign ? OP_ARITH_FPTOSI : OP_ARITH_FPTOUI, safe, type);
    if (has_sign)
        result = build_bits_if(b, build_cmpf(b, CMPF_OLE, x, low), sign_bit(type), result);
    return build_bits_if(b, is_high, has_sign ? sign_bit(type) - 1 : UINT64_MAX, result);
}

Value *build_hlo_conversion(Builder *b, Value *value, const Type *from, const Type *to) {
    const Type *type = type_without_sign(b->cx, to);
    if (value->type == type)
        return value;
    if (to->width == 1) {
        Value *zero = build_number(b, from, 0);
        return from->kind == TYPE_FLOAT ? build_cmpf(b, CMPF_UNE, value, zero)
                                        : build_cmpi(b, CMPI_NE, value, zero);
    }
    if (from->kind == TYPE_FLOAT && to->kind == TYPE_FLOAT)
        return resize_float(b, value, type);
    /* An index passes through i64 on its way to or from a float. */
    if (to->kind == TYPE_FLOAT) {
        value = resize_integer(b, value, true, type_integer(b->cx, from->width));
        return build_cast(b, is_signed(from) ? OP_ARITH_SITOFP : OP_ARITH_UITOFP, value, type);
    }
    if (from->kind == TYPE_FLOAT)
        value = float_to_integer(b, value, is_signed(to), type_integer(b->cx, to->width));
    return resize_integer(b, value, from->kind == TYPE_FLOAT || is_signed(from), type);
}

/* Comparisons */

/* An integer that is ordered as IEEE 754's totalOrder orders the float. */
static Value *total_order_key(Builder *b, Value *x) {
    Value *bits = float_bits(b, x), *is_negative = build_test(b, CMPI_SLT, bits, 0);
    Value *flipped = build_with_bits(b, OP_ARITH_XORI, bits, sign_bit(x->type) - 1);
    return build_select(b, is_negative, flipped, bits);
}

static Value *build_comparison(Builder *b, const HloFunction *function, Value *x, Value *y) {
    static const struct {
        FloatPredicate on_floats;
        IntegerPredicate on_signed, on_unsigned;
    } predicates[] = {
        [HLO_EQ] = {CMPF_OEQ, CMPI_EQ, CMPI_EQ},   [HLO_NE] = {CMPF_UNE, CMPI_NE, CMPI_NE},
        [HLO_LT] = {CMPF_OLT, CMPI_SLT, CMPI_ULT}, [HLO_LE] = {CMPF_OLE, CMPI_SLE, CMPI_ULE},
        [HLO_GT] = {CMPF_OGT, CMPI_SGT, CMPI_UGT}, [HLO_GE] = {CMPF_OGE, CMPI_SGE, CMPI_UGE}};
    HloDirection direction = function->direction;
    bool is_float = x->type->kind == TYPE_FLOAT;
    if (is_float && !function->is_total_order)
        return build_cmpf(b, predicates[direction].on_floats, x, y);
    if (is_float) {
        x = total_order_key(b, x);
        y = total_order_key(b, y);
    }
    return build_cmpi(b,
                      is_float || is_signed(function->operand) ? predicates[direction].on_signed
                                                               : predicates[direction].on_unsigned,
                      x, y);
}

/* Integers */

/* x / 0 has all bits set, and x % 0 is x. The least integer over -1 is itself, with no rest. */
static Value *build_division(Builder *b, OpKind kind, const Type *type, Value *x, Value *y) {
    int64_t divisor;
    if (value_as_integer(y, &divisor) && divisor != 0 && divisor != -1)
        return build_binary(b, equivalent(kind, type), x, y);
    Value *is_zero = build_test(b, CMPI_EQ, y, 0), *would_trap = is_zero;
    if (is_signed(type)) {
        Value *is_least = build_test(b, CMPI_EQ, x, sign_bit(type));
        Value *overflows =
            build_binary(b, OP_ARITH_ANDI, is_least, build_test(b, CMPI_EQ, y, UINT64_MAX));
        would_trap = build_binary(b, OP_ARITH_ORI, is_zero, overflows);
    }
    Value *result = build_binary(b, equivalent(kind, type), x, build_bits_if(b, would_trap, 1, y));
    return kind == OP_HLO_DIVIDE ? build_bits_if(b, is_zero, UINT64_MAX, result)
                                 : build_select(b, is_zero, x, result);
}

/* An amount of the width or more shifts every bit out. */
static Value *build_shift(Builder *b, OpKind kind, Value *x, Value *amount) {
    unsigned width = x->type->width;
    int64_t constant;
    if (value_as_integer(amount, &constant) && constant >= 0 && constant < width)
        return build_binary(b, kind, x, amount);
    Value *shifted =
        build_binary(b, kind, x, build_with_bits(b, OP_ARITH_MINUI, amount, width - 1));
    if (kind == OP_ARITH_SHRSI)
        return shifted;
    /* The amount is often the same for all elements, and gcc makes no vectors of a select on such a
     * condition. */
    Value *mask = build_cast(b, OP_ARITH_EXTSI, build_test(b, CMPI_ULT, amount, width), x->type);
    return build_binary(b, OP_ARITH_ANDI, shifted, mask);
}

/* math.ipowi divides by zero for 0 to a negative power, and knows no unsigned exponent. */
static Value *build_integer_power(Builder *b, const Type *type, Value *x, Value *exponent) {
    Value *has_top_bit = build_test(b, CMPI_SLT, exponent, 0);
    /* The top bit of the exponent changes nothing for 1 and -1, nor for any odd number modulo a
     * power of two. With it, every other base gives 0. */
    Value *rest = build_with_bits(b, OP_ARITH_ANDI, exponent, sign_bit(type) - 1);
    Value *power = build_binary(b, OP_MATH_IPOWI, x, rest);
    Value *telltale =
        is_signed(type) ? build_unary(b, OP_MATH_ABSI, x) : build_with_bits(b, OP_ARITH_ANDI, x, 1);
    Value *vanishes =
        build_binary(b, OP_ARITH_ANDI, has_top_bit, build_test(b, CMPI_NE, telltale, 1));
    return build_bits_if(b, vanishes, 0, power);
}

static Value *build_high_product(Builder *b, OpKind kind, Value *x, Value *y) {
    const Type *types[] = {x->type, x->type};
    OpSpec spec = {.info = op_info(kind), .operands = VALUES(x, y), .results = {types, 2}};
    return op_result(build(b, spec), 1);
}

static Value *build_on_integers(Builder *b, OpKind kind, const Type *type, Value *const *inputs) {
    Value *x = inputs[0];
    switch (kind) {
    case OP_HLO_ABS:
        return is_signed(type) ? build_unary(b, OP_MATH_ABSI, x) : x;
    case OP_HLO_ADD:
        return build_binary(b, type->width == 1 ? OP_ARITH_ORI : OP_ARITH_ADDI, x, inputs[1]);
    case OP_HLO_NEGATE:
        return build_binary(b, OP_ARITH_SUBI, build_number(b, type, 0), x);
    case OP_HLO_NOT:
        return build_with_bits(b, OP_ARITH_XORI, x, UINT64_MAX);
    case OP_HLO_SIGN:
        if (is_signed(type))
            x = build_with_bits(b, OP_ARITH_MAXSI, x, UINT64_MAX);
        return build_with_bits(b, equivalent(OP_HLO_MINIMUM, type), x, 1);
    case OP_HLO_DIVIDE:
    case OP_HLO_REMAINDER:
        return build_division(b, kind, type, x, inputs[1]);
    case OP_HLO_SHIFT_LEFT:
    case OP_HLO_SHIFT_RIGHT_ARITHMETIC:
    case OP_HLO_SHIFT_RIGHT_LOGICAL:
        return build_shift(b, equivalent(kind, type), x, inputs[1]);
    case OP_HLO_POWER:
        return build_integer_power(b, type, x, inputs[1]);
    case OP_CHLO_MULHI:
        return build_high_product(b, equivalent(kind, type), x, inputs[1]);
    default:
        return NULL;
    }
}

/* Floats */

/* Rounds the mantissa to nearest even, then flushes what the exponent can't hold to 0 or infinity.
 */
static Value *build_reduced_precision(Builder *b, const HloFunction *function, Value *x) {
    const Type *type = x->type;
    int64_t mantissa = float_mantissa_bits(type->format), exponent = type->width - 1 - mantissa;
    Value *bits = float_bits(b, x);
    if (function->mantissa_bits < mantissa) {
        uint64_t dropped = (uint64_t)(mantissa - function->mantissa_bits);
        uint64_t last = UINT64_C(1) << dropped;
        Value *kept = build_with_bits(b, OP_ARITH_SHRUI, bits, dropped);
        bits = build_binary(b, OP_ARITH_ADDI, bits, build_with_bits(b, OP_ARITH_ANDI, kept, 1));
        bits = build_with_bits(b, OP_ARITH_ADDI, bits, last / 2 - 1);
        bits = build_with_bits(b, OP_ARITH_ANDI, bits, ~(last - 1));
    }
    assert(function->exponent_bits > 0);
    if (function->exponent_bits < exponent) {
        uint64_t bias = (UINT64_C(1) << (exponent - 1)) - 1, infinity = (2 * bias + 1) << mantissa;
        uint64_t reach = (UINT64_C(1) << (function->exponent_bits - 1)) - 1;
        Value *field = build_with_bits(b, OP_ARITH_ANDI, bits, infinity);
        Value *zero = build_with_bits(b, OP_ARITH_ANDI, bits, sign_bit(type));
        Value *huge = build_with_bits(b, OP_ARITH_ORI, zero, infinity);
        bits =
            build_select(b, build_test(b, CMPI_UGT, field, (bias + reach) << mantissa), huge, bits);
        bits =
            build_select(b, build_test(b, CMPI_ULE, field, (bias - reach) << mantissa), zero, bits);
    }
    Value *reduced = build_bitcast(b, bits, type);
    return build_select(b, build_cmpf(b, CMPF_UNO, x, x), x, reduced);
}

/* Neighbouring floats of one sign have neighbouring bits. */
static Value *build_next_after(Builder *b, Value *x, Value *toward) {
    Value *zero = build_number(b, x->type, 0), *bits = float_bits(b, x);
    Value *rises = build_cmpf(b, CMPF_OLT, x, toward);
    Value *grows = build_cmpi(b, CMPI_EQ, rises, build_cmpf(b, CMPF_OGT, x, zero));
    Value *step = build_bits_if(b, grows, 1, build_bits(b, bits->type, UINT64_MAX));
    Value *next = build_bitcast(b, build_binary(b, OP_ARITH_ADDI, bits, step), x->type);
    Value *least = build_binary(b, OP_MATH_COPYSIGN, build_bits(b, x->type, 1), toward);
    next = build_select(b, build_cmpf(b, CMPF_OEQ, x, zero), least, next);
    next = build_select(b, build_cmpf(b, CMPF_ONE, x, toward), next, toward);
    return build_select(b, build_cmpf(b, CMPF_UNO, x, x), x, next);
}

static Real built_constant(const Arithmetic *a, double number) {
    return (Real){build_float(a->data, a->type, number)};
}

static Real built_op(const Arithmetic *a, OpKind kind, const Real *operands, size_t count) {
    Value *values[] = {operands[0].value, operands[count - 1].value};
    return (Real){build_value(a->data, kind, (ValueList){values, count}, a->type)};
}

static Real built_choice(const Arithmetic *a, Real x, Real y, Real then, Real otherwise) {
    Value *is_less = build_cmpf(a->data, CMPF_OLT, x.value, y.value);
    return (Real){build_select(a->data, is_less, then.value, otherwise.value)};
}

static Value *build_approximation(Builder *b, OpKind kind, Value *x) {
    Arithmetic arithmetic = {approximation_type(b->cx, kind, x->type), b, built_constant, built_op,
                             built_choice};
    Real result = approximate(&arithmetic, kind, (Real){resize_float(b, x, arithmetic.type)});
    return resize_float(b, result.value, x->type);
}

/* Zeros and NaNs are their own signs. */
static Value *build_float_sign(Builder *b, Value *x) {
    Value *one = build_number(b, x->type, 1);
    Value *has_sign = build_cmpf(b, CMPF_ONE, x, build_number(b, x->type, 0));
    return build_select(b, has_sign, build_binary(b, OP_MATH_COPYSIGN, one, x), x);
}

static Value *build_on_floats(Builder *b, const HloFunction *function, Value *const *inputs) {
    Value *x = inputs[0];
    switch (function->kind) {
    case OP_HLO_REAL:
        return x;
    case OP_HLO_IMAG:
        return build_number(b, x->type, 0);
    case OP_HLO_SIGN:
        return build_float_sign(b, x);
    case OP_HLO_IS_FINITE:
        return build_value(b, OP_MATH_ISFINITE, VALUES(x), type_bool(b->cx));
    case OP_CHLO_IS_INF:
        return build_value(b, OP_MATH_ISINF, VALUES(x), type_bool(b->cx));
    case OP_CHLO_IS_NEG_INF:
        return build_cmpf(b, CMPF_OEQ, x, build_float(b, x->type, -INFINITY));
    case OP_CHLO_IS_POS_INF:
        return build_cmpf(b, CMPF_OEQ, x, build_float(b, x->type, INFINITY));
    case OP_HLO_REDUCE_PRECISION:
        return build_reduced_precision(b, function, x);
    case OP_CHLO_NEXT_AFTER:
        return build_next_after(b, x, inputs[1]);
    default:
        return is_approximated(function->kind) ? build_approximation(b, function->kind, x) : NULL;
    }
}

Value *build_hlo_binary(Builder *b, OpKind kind, const Type *type, Value *left, Value *right) {
    HloFunction function = {.kind = kind, .operand = type, .result = type};
    return build_hlo_function(b, &function, (Value *[]){left, right, NULL});
}

Value *build_hlo_function(Builder *b, const HloFunction *function, Value *const *inputs) {
    const Type *type = function->operand;
    OpKind kind = function->kind;
    Value *x = inputs[0];
    if (kind == OP_HLO_CONVERT)
        return build_hlo_conversion(b, x, type, function->result);
    if (kind == OP_HLO_COMPARE)
        return build_comparison(b, function, x, inputs[1]);
    if (kind == OP_HLO_SELECT)
        return build_select(b, x, inputs[1], inputs[2]);
    if (kind == OP_CHLO_SQUARE)
        return build_binary(b, equivalent(OP_HLO_MULTIPLY, type), x, x);
    if (kind == OP_HLO_CLAMP) {
        Value *raised = build_binary(b, equivalent(OP_HLO_MAXIMUM, type), inputs[1], x);
        return build_binary(b, equivalent(OP_HLO_MINIMUM, type), raised, inputs[2]);
    }
    Value *result = type->kind == TYPE_FLOAT ? build_on_floats(b, function, inputs)
                                             : build_on_integers(b, kind, type, inputs);
    if (result)
        return result;
    return kind >= OP_HLO_ADD && kind <= OP_HLO_XOR
               ? build_binary(b, equivalent(kind, type), x, inputs[1])
               : build_unary(b, equivalent(kind, type), x);
}
