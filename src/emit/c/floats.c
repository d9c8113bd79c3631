/* Ops on floats. An f16 or bf16 is held as its bits and computed as a float, which has over twice
 * its precision, so rounding the result again is as good as rounding once. */
#include "emit/c/emitter.h"

#include "ir/builder.h"

#include <math.h>

static bool is_half(const Type *type) { return type->width == 16; }
static const char *working_suffix(const Type *type) { return type->width == 64 ? "f64" : "f32"; }
static const char *library_ending(const Type *type) { return type->width == 64 ? "" : "f"; }

static const char *widen(Emitter *e, const Type *type, const char *text) {
    return is_half(type) ? FORMAT(e, "ploopt_widen_%s(%s)", type->text.chars, text) : text;
}

static CTerm narrow(Emitter *e, const Type *type, const char *text) {
    return term_of(is_half(type) ? FORMAT(e, "ploopt_narrow_%s(%s)", type->text.chars, text)
                                 : text);
}

CTerm narrow_double(Emitter *e, const Type *type, const char *expression) {
    if (is_half(type))
        return narrow(e, type, FORMAT(e, "ploopt_round_to_odd(%s)", expression));
    return term_of(type->width == 32 ? FORMAT(e, "(float)%s", expression) : expression);
}

static const char *operand(Emitter *e, const Computation *c, size_t index) {
    return widen(e, c->operand, c->terms[index].text);
}

static const char *hidden(Emitter *e, const Type *type, const char *text) {
    return e->fast_math ? text : FORMAT(e, "ploopt_opaque_%s(%s)", working_suffix(type), text);
}

static const char *extreme(Emitter *e, const Type *type, const char *name, const char *a,
                           const char *b) {
    return FORMAT(e, "ploopt_%s%s_%s(%s, %s)", e->fast_math ? "fast_" : "", name,
                  working_suffix(type), a, b);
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
    [OP_MATH_CBRT] = {"cbrt", ROUNDED},         [OP_MATH_COS] = {"cos", ROUNDED},
    [OP_MATH_COSH] = {"cosh", ROUNDED},         [OP_MATH_ERFC] = {"erfc", ROUNDED},
    [OP_MATH_EXP2] = {"exp2", ROUNDED},         [OP_MATH_EXPM1] = {"expm1", ROUNDED},
    [OP_MATH_LOG10] = {"log10", ROUNDED},       [OP_MATH_LOG1P] = {"log1p", ROUNDED},
    [OP_MATH_LOG2] = {"log2", ROUNDED},         [OP_MATH_POWF] = {"pow", ROUNDED},
    [OP_MATH_SIN] = {"sin", ROUNDED},           [OP_MATH_SINH] = {"sinh", ROUNDED},
    [OP_MATH_TAN] = {"tan", ROUNDED},           [OP_MATH_ERF] = {"erf", APPROXIMATED},
    [OP_MATH_EXP] = {"exp", APPROXIMATED},      [OP_MATH_LOG] = {"log", APPROXIMATED},
    [OP_MATH_TANH] = {"tanh", APPROXIMATED},
};

static const char *library_call(Emitter *e, const Computation *c, OpKind kind) {
    const char *name = functions[kind].name, *a = operand(e, c, 0);
    Accuracy accuracy = functions[kind].accuracy;
    assert(name);
    if (accuracy == APPROXIMATED && e->fast_math)
        return FORMAT(e, "ploopt_%s_%s(%s)", name, working_suffix(c->operand), a);
    if (accuracy != EXACT)
        a = hidden(e, c->operand, a);
    if (kind == OP_MATH_COPYSIGN || kind == OP_ARITH_REMF)
        a = FORMAT(e, "%s, %s", a, operand(e, c, 1));
    else if (kind == OP_MATH_ATAN2 || kind == OP_MATH_POWF)
        a = FORMAT(e, "%s, %s", a, hidden(e, c->operand, operand(e, c, 1)));
    return FORMAT(e, "%s%s(%s)", name, library_ending(c->operand), a);
}

/* In the working type. */
static const char *unrounded(Emitter *e, const Computation *c) {
    static const char *const signs[OP_KIND_COUNT] = {
        [OP_ARITH_ADDF] = "+", [OP_ARITH_SUBF] = "-", [OP_ARITH_MULF] = "*", [OP_ARITH_DIVF] = "/"};
    const Type *type = c->operand;
    const char *a = operand(e, c, 0);
    if (signs[c->kind])
        return FORMAT(e, "%s %s %s", a, signs[c->kind], operand(e, c, 1));
    switch (c->kind) {
    case OP_ARITH_NEGF:
        return FORMAT(e, "-%s", a);
    case OP_ARITH_MAXIMUMF:
        return extreme(e, type, "maximum", a, operand(e, c, 1));
    case OP_ARITH_MINIMUMF:
        return extreme(e, type, "minimum", a, operand(e, c, 1));
    case OP_ARITH_MAXNUMF:
        return extreme(e, type, "maxnum", a, operand(e, c, 1));
    case OP_ARITH_MINNUMF:
        return extreme(e, type, "minnum", a, operand(e, c, 1));
    case OP_MATH_CLAMPF:
        return extreme(e, type, "maximum", extreme(e, type, "minimum", a, operand(e, c, 2)),
                       operand(e, c, 1));
    case OP_MATH_RSQRT:
        return FORMAT(e, "1 / %s",
                      widen(e, type, narrow(e, type, library_call(e, c, OP_MATH_SQRT)).text));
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
    const char *a = operand(e, c, 0), *b = operand(e, c, 1), *ordered;
    if (c->predicate == CMPF_FALSE || c->predicate == CMPF_TRUE)
        return literal(e, c->result, c->predicate == CMPF_TRUE);
    if (signs[c->predicate])
        ordered = FORMAT(e, "%s %s %s", a, signs[c->predicate], b);
    else if (c->predicate == CMPF_ONE || c->predicate == CMPF_UEQ)
        ordered = FORMAT(e, "%s < %s || %s > %s", a, b, a, b);
    else
        ordered = FORMAT(e, "%s == %s && %s == %s", a, a, b, b);
    return term_of(c->predicate >= CMPF_UEQ ? FORMAT(e, "!(%s)", ordered) : ordered);
}

static CTerm classify(Emitter *e, const Computation *c) {
    const char *a = operand(e, c, 0);
    const char *size = FORMAT(e, "fabs%s(%s)", library_ending(c->operand), a);
    const char *largest = c->operand->width == 64 ? "DBL_MAX" : "FLT_MAX";
    const char *least = c->operand->format == FLOAT_F16 ? "0x1p-14f"
                        : c->operand->width == 64       ? "DBL_MIN"
                                                        : "FLT_MIN";
    if (c->kind == OP_MATH_ISNAN)
        return term_of(FORMAT(e, "%s != %s", a, a));
    if (c->kind == OP_MATH_ISNORMAL)
        return term_of(FORMAT(e, "%s >= %s && %s <= %s", size, least, size, largest));
    return term_of(FORMAT(e, "%s %s %s", size, c->kind == OP_MATH_ISINF ? ">" : "<=", largest));
}

static CTerm to_integer(Emitter *e, const Computation *c) {
    bool is_signed = c->kind == OP_ARITH_FPTOSI;
    unsigned width = c->result->width;
    FloatFormat format = c->operand->width == 64 ? FLOAT_F64 : FLOAT_F32;
    double limit = ldexp(1, (int)width - is_signed);
    CTerm least = term_float(e->arena, format, float_encode(format, is_signed ? -limit : 0));
    const char *whole =
        FORMAT(e, "(%sint%u_t)ploopt_within_%s(%s, %s, %s)", is_signed || width < 32 ? "" : "u",
               width > 32 ? 64 : 32, working_suffix(c->operand), operand(e, c, 0), least.text,
               term_float(e->arena, format, float_encode(format, limit)).text);
    return is_signed && width > 1 ? term_of(whole) : wrap_to(e, c->result, whole);
}

static CTerm bitcast(Emitter *e, const Computation *c) {
    const char *bits = c->terms[0].text;
    if (c->result->kind == TYPE_FLOAT)
        return term_of(bits);
    if (!is_half(c->operand))
        bits = FORMAT(e, "ploopt_to_bits_%s(%s)", working_suffix(c->operand), bits);
    return term_of(FORMAT(e, "(%s)%s", c_type(e, c->result), bits));
}

static CTerm fused_multiply_add(Emitter *e, const Computation *c) {
    const char *all = FORMAT(e, "%s, %s, %s", operand(e, c, 0), operand(e, c, 1), operand(e, c, 2));
    if (is_half(c->operand))
        return narrow_double(e, c->result, FORMAT(e, "fma(%s)", all));
    return term_of(FORMAT(e, "fma%s(%s)", library_ending(c->operand), all));
}

CTerm compute_on_floats(Emitter *e, const Computation *c) {
    const char *bits = c->terms[0].text;
    if (is_half(c->operand) && c->kind == OP_ARITH_NEGF)
        return term_of(FORMAT(e, "%s ^ 0x8000", bits));
    if (is_half(c->operand) && c->kind == OP_MATH_ABSF)
        return term_of(FORMAT(e, "%s & 0x7fff", bits));
    if (is_half(c->operand) && c->kind == OP_MATH_COPYSIGN)
        return term_of(FORMAT(e, "(%s & 0x7fff) | (%s & 0x8000)", bits, c->terms[1].text));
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
        return c->operand->width == 64 ? narrow_double(e, c->result, bits)
                                       : narrow(e, c->result, operand(e, c, 0));
    case OP_MATH_FMA:
        return fused_multiply_add(e, c);
    case OP_MATH_FPOWI:
        return narrow_double(e, c->result,
                             FORMAT(e, "ploopt_powi_%s(%s, %s)", working_suffix(c->operand),
                                    operand(e, c, 0), c->terms[1].text));
    default:
        return narrow(e, c->result, unrounded(e, c));
    }
}
