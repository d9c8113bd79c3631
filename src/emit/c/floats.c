/* Ops on floats. An f16 or bf16 is held as its bits and computed as a float, which has over twice
 * its precision, so rounding the result again is as good as rounding once. */
#include "emit/c/emitter.h"

#include "ir/builder.h"

#include <math.h>

static bool is_half(const Type *type) { return type->width == 16; }
static const char *working_suffix(const Type *type) { return type->width == 64 ? "f64" : "f32"; }
static const char *library_ending(const Type *type) { return type->width == 64 ? "" : "f"; }

static CTerm widen(Emitter *e, const Type *type, CTerm term) {
    return is_half(type) ? CALL(e, FORMAT(e, "ploopt_widen_%s", type->text.chars), term) : term;
}

static CTerm narrow(Emitter *e, const Type *type, CTerm term) {
    return is_half(type) ? CALL(e, FORMAT(e, "ploopt_narrow_%s", type->text.chars), term) : term;
}

CTerm narrow_double(Emitter *e, const Type *type, CTerm term) {
    if (is_half(type))
        return narrow(e, type, CALL(e, "ploopt_round_to_odd", term));
    return type->width == 32 ? cast(e, "float", term) : term;
}

static CTerm operand(Emitter *e, const Computation *c, size_t index) {
    return widen(e, c->operand, c->terms[index]);
}

/* The name of a helper on the working type. */
static const char *helper(Emitter *e, const Type *type, const char *stem) {
    return FORMAT(e, "ploopt_%s_%s", stem, working_suffix(type));
}

static CTerm hidden(Emitter *e, const Type *type, CTerm term) {
    return e->fast_math ? term : CALL(e, helper(e, type, "opaque"), term);
}

static CTerm extreme(Emitter *e, const Type *type, const char *name, CTerm a, CTerm b) {
    return CALL(e, helper(e, type, e->fast_math ? FORMAT(e, "fast_%s", name) : name), a, b);
}

/* maxnumf or minnumf. A comparison with a NaN fails, and so chooses the operand that is none. */
static CTerm extreme_number(Emitter *e, const Computation *c, const char *name) {
    if (!e->fast_math || !(c->is_number[0] || c->is_number[1]))
        return extreme(e, c->operand, FORMAT(e, "%snum", name), operand(e, c, 0), operand(e, c, 1));
    size_t sure = c->is_number[1];
    return CALL(e, helper(e, c->operand, name), operand(e, c, !sure), operand(e, c, sure));
}

typedef enum { EXACT, ROUNDED, APPROXIMATED } Accuracy;

static const struct {
    const char *name;
    Accuracy accuracy;
} functions[OP_KIND_COUNT] = {
    [OP_MATH_ABSF] = {"fabs", EXACT},           [OP_MATH_CEIL] = {"ceil", EXACT},
    [OP_MATH_FLOOR] = {"floor", EXACT},         [OP_MATH_ROUND] = {"round", EXACT},
    [OP_MATH_ROUNDEVEN] = {"nearbyint", EXACT}, [OP_MATH_SQRT] = {"sqrt", EXACT},
    [OP_MATH_TRUNC] = {"trunc", EXACT},         [OP_MATH_COPYSIGN] = {"copysign", EXACT},
    [OP_ARITH_REMF] = {"fmod", EXACT},          [OP_MATH_ACOS] = {"acos", ROUNDED},
    [OP_MATH_ACOSH] = {"acosh", ROUNDED},       [OP_MATH_ASIN] = {"asin", ROUNDED},
    [OP_MATH_ASINH] = {"asinh", ROUNDED},       [OP_MATH_ATAN] = {"atan", ROUNDED},
    [OP_MATH_ATANH] = {"atanh", ROUNDED},       [OP_MATH_ATAN2] = {"atan2", ROUNDED},
    [OP_MATH_CBRT] = {"cbrt", ROUNDED},         [OP_MATH_COS] = {"cos", APPROXIMATED},
    [OP_MATH_COSH] = {"cosh", ROUNDED},         [OP_MATH_ERFC] = {"erfc", APPROXIMATED},
    [OP_MATH_EXP2] = {"exp2", ROUNDED},         [OP_MATH_EXPM1] = {"expm1", APPROXIMATED},
    [OP_MATH_LOG10] = {"log10", ROUNDED},       [OP_MATH_LOG1P] = {"log1p", APPROXIMATED},
    [OP_MATH_LOG2] = {"log2", ROUNDED},         [OP_MATH_POWF] = {"pow", APPROXIMATED},
    [OP_MATH_SIN] = {"sin", APPROXIMATED},      [OP_MATH_SINH] = {"sinh", ROUNDED},
    [OP_MATH_TAN] = {"tan", ROUNDED},           [OP_MATH_ERF] = {"erf", APPROXIMATED},
    [OP_MATH_EXP] = {"exp", APPROXIMATED},      [OP_MATH_LOG] = {"log", APPROXIMATED},
    [OP_MATH_TANH] = {"tanh", APPROXIMATED},
};

static CTerm library_call(Emitter *e, const Computation *c, OpKind kind) {
    const char *name = functions[kind].name;
    Accuracy accuracy = functions[kind].accuracy;
    assert(name);
    bool takes_two = kind == OP_MATH_COPYSIGN || kind == OP_ARITH_REMF || kind == OP_MATH_ATAN2 ||
                     kind == OP_MATH_POWF;
    CTermVec arguments = {0};
    for (size_t i = 0; i <= takes_two; i++) {
        CTerm argument = operand(e, c, i);
        VEC_PUSH(e->arena, &arguments,
                 accuracy == EXACT ? argument : hidden(e, c->operand, argument));
    }
    name = accuracy == APPROXIMATED && e->fast_math
               ? helper(e, c->operand, name)
               : FORMAT(e, "%s%s", name, library_ending(c->operand));
    return call_of(e, term_word(name), arguments);
}

/* In the working type. */
static CTerm unrounded(Emitter *e, const Computation *c) {
    static const char *const signs[OP_KIND_COUNT] = {
        [OP_ARITH_ADDF] = "+", [OP_ARITH_SUBF] = "-", [OP_ARITH_MULF] = "*", [OP_ARITH_DIVF] = "/"};
    const Type *type = c->operand;
    CTerm a = operand(e, c, 0);
    if (signs[c->kind])
        return infix(e, a, signs[c->kind], operand(e, c, 1));
    switch (c->kind) {
    case OP_ARITH_NEGF:
        return prefix(e, "-", a);
    case OP_ARITH_MAXIMUMF:
        return extreme(e, type, "maximum", a, operand(e, c, 1));
    case OP_ARITH_MINIMUMF:
        return extreme(e, type, "minimum", a, operand(e, c, 1));
    case OP_ARITH_MAXNUMF:
        return extreme_number(e, c, "max");
    case OP_ARITH_MINNUMF:
        return extreme_number(e, c, "min");
    case OP_MATH_CLAMPF:
        return extreme(e, type, "maximum", extreme(e, type, "minimum", a, operand(e, c, 2)),
                       operand(e, c, 1));
    case OP_MATH_RSQRT:
        return infix(e, number(e, 1), "/",
                     widen(e, type, narrow(e, type, library_call(e, c, OP_MATH_SQRT))));
    case OP_MATH_SINCOS:
        return library_call(e, c, c->is_second_result ? OP_MATH_COS : OP_MATH_SIN);
    default:
        return library_call(e, c, c->kind);
    }
}

static CTerm compare(Emitter *e, const Computation *c) {
    /* Each unordered predicate is the negation of an ordered one. */
    static const char *const signs[] = {
        [CMPF_OEQ] = "==", [CMPF_OGT] = ">",  [CMPF_OGE] = ">=", [CMPF_OLT] = "<",
        [CMPF_OLE] = "<=", [CMPF_UGT] = "<=", [CMPF_UGE] = "<",  [CMPF_ULT] = ">=",
        [CMPF_ULE] = ">",  [CMPF_UNE] = "==", [CMPF_TRUE] = NULL};
    CTerm a = operand(e, c, 0), b = operand(e, c, 1), ordered;
    if (c->predicate == CMPF_FALSE || c->predicate == CMPF_TRUE)
        return literal(e, c->result, c->predicate == CMPF_TRUE);
    if (signs[c->predicate])
        ordered = infix(e, a, signs[c->predicate], b);
    else if (c->predicate == CMPF_ONE || c->predicate == CMPF_UEQ)
        ordered = infix(e, infix(e, a, "<", b), "||", infix(e, a, ">", b));
    else
        ordered = infix(e, infix(e, a, "==", a), "&&", infix(e, b, "==", b));
    return c->predicate >= CMPF_UEQ ? prefix(e, "!", ordered) : ordered;
}

static CTerm classify(Emitter *e, const Computation *c) {
    bool is_double = c->operand->width == 64;
    CTerm a = operand(e, c, 0), size = CALL(e, is_double ? "fabs" : "fabsf", a);
    CTerm largest = term_word(is_double ? "DBL_MAX" : "FLT_MAX");
    CTerm least = term_word(c->operand->format == FLOAT_F16 ? "0x1p-14f"
                            : is_double                     ? "DBL_MIN"
                                                            : "FLT_MIN");
    if (c->kind == OP_MATH_ISNAN)
        return infix(e, a, "!=", a);
    if (c->kind == OP_MATH_ISNORMAL)
        return infix(e, infix(e, size, ">=", least), "&&", infix(e, size, "<=", largest));
    return infix(e, size, c->kind == OP_MATH_ISINF ? ">" : "<=", largest);
}

static CTerm to_integer(Emitter *e, const Computation *c) {
    bool is_signed = c->kind == OP_ARITH_FPTOSI;
    unsigned width = c->result->width;
    FloatFormat format = c->operand->width == 64 ? FLOAT_F64 : FLOAT_F32;
    double limit = ldexp(1, (int)width - is_signed);
    CTerm within = CALL(e, helper(e, c->operand, "within"), operand(e, c, 0),
                        term_float(e->arena, format, float_encode(format, is_signed ? -limit : 0)),
                        term_float(e->arena, format, float_encode(format, limit)));
    CTerm whole =
        cast(e, FORMAT(e, "%sint%u_t", is_signed || width < 32 ? "" : "u", width > 32 ? 64 : 32),
             within);
    return is_signed && width > 1 ? whole : wrap_to(e, c->result, whole);
}

static CTerm to_bits(Emitter *e, const Type *type, CTerm term) {
    return is_half(type) ? term : HELPER_CALL(e, "to_bits", type, term);
}

static CTerm from_bits(Emitter *e, const Type *type, CTerm bits) {
    return is_half(type) ? cast(e, "uint16_t", bits) : HELPER_CALL(e, "from_bits", type, bits);
}

static CTerm bitcast(Emitter *e, const Computation *c) {
    if (c->result->kind == TYPE_FLOAT)
        return c->terms[0];
    return cast(e, c_type(e, c->result), to_bits(e, c->operand, c->terms[0]));
}

static CTerm convert(Emitter *e, const Computation *c) {
    return c->operand->width == 64 ? narrow_double(e, c->result, c->terms[0])
                                   : narrow(e, c->result, operand(e, c, 0));
}

/* The result is the nearest value or one of its neighbours, whose bits differ from it by one. */
CTerm narrow_in_mode(Emitter *e, const Computation *c, int64_t mode) {
    const Type *type = c->result;
    CTerm nearest =
        initialize(e, declare_named(e, "nearest"), (CType){.name = c_type(e, type)}, convert(e, c));
    CTerm bits = to_bits(e, type, nearest);
    CTerm next = from_bits(e, type, infix(e, bits, "+", number(e, 1)));
    CTerm step = CALL(e, "ploopt_rounding_step", number(e, mode), operand(e, c, 0),
                      widen(e, type, nearest), widen(e, type, next));
    return from_bits(e, type, infix(e, bits, "+", step));
}

static CTerm fused_multiply_add(Emitter *e, const Computation *c) {
    bool is_single = c->operand->width == 32;
    CTerm sum =
        CALL(e, is_single ? "fmaf" : "fma", operand(e, c, 0), operand(e, c, 1), operand(e, c, 2));
    return is_single ? sum : narrow_double(e, c->result, sum);
}

CTerm compute_on_floats(Emitter *e, const Computation *c) {
    CTerm bits = c->terms[0], sign = term_word("0x8000"), size = term_word("0x7fff");
    if (is_half(c->operand) && c->kind == OP_ARITH_NEGF)
        return infix(e, bits, "^", sign);
    if (is_half(c->operand) && c->kind == OP_MATH_ABSF)
        return infix(e, bits, "&", size);
    if (is_half(c->operand) && c->kind == OP_MATH_COPYSIGN)
        return infix(e, infix(e, bits, "&", size), "|", infix(e, c->terms[1], "&", sign));
    switch (c->kind) {
    case OP_ARITH_CMPF:
        return compare(e, c);
    case OP_MATH_ISFINITE:
    case OP_MATH_ISINF:
    case OP_MATH_ISNAN:
    case OP_MATH_ISNORMAL:
        return classify(e, c);
    case OP_ARITH_FPTOSI:
    case OP_ARITH_FPTOUI:
        return to_integer(e, c);
    case OP_ARITH_BITCAST:
        return bitcast(e, c);
    case OP_ARITH_EXTF:
    case OP_ARITH_TRUNCF:
        return convert(e, c);
    case OP_MATH_FMA:
        return fused_multiply_add(e, c);
    case OP_MATH_FPOWI:
        return narrow_double(e, c->result,
                             CALL(e, helper(e, c->operand, "powi"), operand(e, c, 0), c->terms[1]));
    default:
        return narrow(e, c->result, unrounded(e, c));
    }
}
