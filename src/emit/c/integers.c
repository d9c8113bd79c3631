/* Ops on integers. An i1 is a bool, and any other integer is held sign-extended in the smallest
 * signed type that fits it. What may overflow is computed without sign and converted back. */
#include "emit/c/emitter.h"

#include "ir/builder.h"
#include "ir/scalar.h"

static unsigned working_width(const Type *type) { return type->width > 32 ? 64 : 32; }

CTerm signed_view(Emitter *e, const Type *type, CTerm term) {
    if (type->width != 1)
        return term;
    if (term_is_constant(term))
        return term_integer(e->arena, -term.low);
    return (CTerm){FORMAT(e, "-(int)%s", term.text), BINDS_TIGHTLY, -1, 0};
}

const char *unsigned_view(Emitter *e, const Type *type, CTerm term) {
    unsigned width = type->width, working = working_width(type);
    const char *text = term_operand(e->arena, term, BINDS_TIGHTLY);
    if (term.low >= 0 || width == working)
        return FORMAT(e, "(uint%u_t)%s", working, text);
    return FORMAT(e, "((uint%u_t)%s & 0x%llxu)", working, text,
                  (unsigned long long)zero_extend(UINT64_MAX, width));
}

CTerm wrap_to(Emitter *e, const Type *type, const char *expression) {
    if (type->width == 1)
        return term_of(FORMAT(e, "(bool)((%s) & 1)", expression));
    if (type->width == held_width(type))
        return term_of(FORMAT(e, "(%s)(%s)", c_type(e, type), expression));
    return term_of(
        FORMAT(e, "(%s)ploopt_extend(%s, %u)", c_type(e, type), expression, type->width));
}

/* A signed term that is known to be a value of the type. */
static CTerm exact(Emitter *e, const Type *type, CTerm term) {
    return type->width == 1 ? wrap_to(e, type, term.text) : term;
}

static CTerm signed_operand(Emitter *e, const Computation *c, size_t index) {
    return signed_view(e, c->operand, c->terms[index]);
}

static const char *unsigned_operand(Emitter *e, const Computation *c, size_t index) {
    return unsigned_view(e, c->operand, c->terms[index]);
}

static CTerm without_sign(Emitter *e, const Computation *c, const char *sign) {
    return wrap_to(
        e, c->result,
        FORMAT(e, "%s %s %s", unsigned_operand(e, c, 0), sign, unsigned_operand(e, c, 1)));
}

static CTerm helper_without_sign(Emitter *e, const Computation *c, const char *helper) {
    return wrap_to(e, c->result,
                   FORMAT(e, "ploopt_%s_u%u(%s, %s)", helper, working_width(c->operand),
                          unsigned_operand(e, c, 0), unsigned_operand(e, c, 1)));
}

static CTerm arithmetic(Emitter *e, const Computation *c, const char *sign) {
    unsigned width = c->operand->width, working = working_width(c->operand);
    CTerm result = term_wrapping(e->arena, c->terms[0], *sign, c->terms[1], working);
    return width > 1 && term_fits(result, width) ? result : without_sign(e, c, sign);
}

static CTerm bitwise(Emitter *e, const Computation *c, char sign) {
    CTerm a = c->terms[0], b = c->terms[1];
    CTerm result = term_of(FORMAT(e, "%s %c %s", a.text, sign, b.text));
    result.binding = BINDS_LOOSELY;
    if (sign == '^' && term_is_constant(b) && c->operand->width == 1)
        return b.low ? term_of(FORMAT(e, "!%s", a.text)) : a;
    if (sign == '&' && (a.low >= 0 || b.low >= 0)) {
        result.low = 0;
        result.high = b.low < 0 || (a.low >= 0 && a.high < b.high) ? a.high : b.high;
    }
    return result;
}

/* Shifting too far is poison, so any answer will do that C defines. */
static CTerm shift(Emitter *e, const Computation *c) {
    unsigned width = c->operand->width, mask = working_width(c->operand) - 1;
    CTerm by = c->terms[1], a = c->terms[0];
    if (width == 1 || by.high < 0 || by.low >= width)
        return a;
    const char *amount =
        by.low >= 0 && by.high <= mask ? by.text : FORMAT(e, "(%s & %u)", by.text, mask);
    if (c->kind == OP_ARITH_SHLI)
        return wrap_to(e, c->result, FORMAT(e, "%s << %s", unsigned_operand(e, c, 0), amount));
    if (c->kind == OP_ARITH_SHRUI && a.low < 0)
        return wrap_to(e, c->result, FORMAT(e, "%s >> %s", unsigned_operand(e, c, 0), amount));
    const char *cast = term_is_constant(a) ? FORMAT(e, "(%s)", c_type(e, c->operand)) : "";
    return (CTerm){FORMAT(e, "%s%s >> %s", cast, a.text, amount), BINDS_LOOSELY,
                   a.low < 0 ? a.low : 0, a.high > 0 ? a.high : 0};
}

static CTerm divide(Emitter *e, const Computation *c) {
    CTerm a = signed_operand(e, c, 0), b = signed_operand(e, c, 1);
    unsigned working = working_width(c->operand);
    bool is_remainder = c->kind == OP_ARITH_REMSI || c->kind == OP_ARITH_REMUI;
    if (term_is(b, 0)) /* undefined if it runs */
        return c->terms[0];
    if (c->kind == OP_ARITH_CEILDIVSI)
        return exact(e, c->result, term_ceil_div(e->arena, a, b, working));
    if (c->kind == OP_ARITH_CEILDIVUI)
        return helper_without_sign(e, c, "ceildivu");
    if (c->kind == OP_ARITH_FLOORDIVSI || (a.low >= 0 && b.low >= 0))
        return exact(e, c->result,
                     (is_remainder ? term_mod : term_floor_div)(e->arena, a, b, working));
    if (c->kind == OP_ARITH_DIVSI || c->kind == OP_ARITH_REMSI)
        return exact(e, c->result,
                     term_of(FORMAT(e, "%s %c %s", a.text, is_remainder ? '%' : '/', b.text)));
    CTerm result = without_sign(e, c, is_remainder ? "%" : "/");
    if (is_remainder && b.low > 0) {
        result.low = 0;
        result.high = b.high - 1;
    }
    return result;
}

static CTerm extreme(Emitter *e, const Computation *c, bool is_max, bool is_signed) {
    CTerm a = signed_operand(e, c, 0), b = signed_operand(e, c, 1);
    if (!is_signed && (a.low < 0 || b.low < 0))
        return helper_without_sign(e, c, is_max ? "max" : "min");
    return exact(e, c->result,
                 (is_max ? term_max : term_min)(e->arena, a, b, working_width(c->operand)));
}

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

/* How `a` may lie to `b`, as signed numbers or as unsigned ones. */
static unsigned possible_orders(CTerm a, CTerm b, bool is_unsigned) {
    if (strcmp(a.text, b.text) == 0)
        return EQUAL;
    unsigned equal = a.low <= b.high && b.low <= a.high ? EQUAL : 0;
    if (!is_unsigned)
        return (a.low < b.high ? BELOW : 0) | equal | (a.high > b.low ? ABOVE : 0);
    uint64_t lows[2], highs[2];
    for (int i = 0; i < 2; i++) {
        CTerm term = i ? b : a;
        bool straddles = term.low < 0 && term.high >= 0;
        lows[i] = straddles ? 0 : (uint64_t)term.low;
        highs[i] = straddles ? UINT64_MAX : (uint64_t)term.high;
    }
    return (lows[0] < highs[1] ? BELOW : 0) | equal | (highs[0] > lows[1] ? ABOVE : 0);
}

/* Compilers warn of a comparison that has only one outcome, so those are decided here. */
static CTerm compare(Emitter *e, const Computation *c) {
    static const struct {
        const char *sign;
        unsigned orders;
    } predicates[] = {[CMPI_EQ] = {"==", EQUAL}, [CMPI_NE] = {"!=", BELOW | ABOVE},
                      [CMPI_SLT] = {"<", BELOW}, [CMPI_SLE] = {"<=", BELOW | EQUAL},
                      [CMPI_SGT] = {">", ABOVE}, [CMPI_SGE] = {">=", ABOVE | EQUAL},
                      [CMPI_ULT] = {"<", BELOW}, [CMPI_ULE] = {"<=", BELOW | EQUAL},
                      [CMPI_UGT] = {">", ABOVE}, [CMPI_UGE] = {">=", ABOVE | EQUAL}};
    CTerm a = signed_operand(e, c, 0), b = signed_operand(e, c, 1);
    bool is_unsigned = c->predicate >= CMPI_ULT && (a.low < 0 || b.low < 0);
    unsigned possible = possible_orders(a, b, is_unsigned);
    unsigned passing = possible & predicates[c->predicate].orders;
    if (passing == 0 || passing == possible)
        return literal(e, c->result, passing != 0);
    return term_of(FORMAT(e, "%s %s %s", is_unsigned ? unsigned_operand(e, c, 0) : a.text,
                          predicates[c->predicate].sign,
                          is_unsigned ? unsigned_operand(e, c, 1) : b.text));
}

static CTerm extended(Emitter *e, const Computation *c) {
    bool is_signed = c->kind == OP_ARITH_MULSI_EXTENDED, adds = c->kind == OP_ARITH_ADDUI_EXTENDED;
    if (!c->is_second_result)
        return arithmetic(e, c, adds ? "+" : "*");
    const char *a = is_signed ? signed_operand(e, c, 0).text : unsigned_operand(e, c, 0);
    const char *b = is_signed ? signed_operand(e, c, 1).text : unsigned_operand(e, c, 1);
    if (adds)
        return term_of(FORMAT(e, "ploopt_carries(%s, %s, %u)", a, b, c->operand->width));
    return wrap_to(e, c->result,
                   FORMAT(e, "ploopt_mul_high(%s, %s, %u, %s)", a, b, c->operand->width,
                          is_signed ? "true" : "false"));
}

static CTerm resize(Emitter *e, const Computation *c, bool is_signed) {
    CTerm a = is_signed ? signed_operand(e, c, 0) : c->terms[0];
    if (!is_signed && a.low < 0 && c->operand->width < c->result->width) {
        int64_t largest = (int64_t)zero_extend(UINT64_MAX, c->operand->width);
        return (CTerm){unsigned_operand(e, c, 0), BINDS_TIGHTLY, 0, largest};
    }
    return c->result->width > 1 && term_fits(a, c->result->width) ? a
                                                                  : wrap_to(e, c->result, a.text);
}

static CTerm to_float(Emitter *e, const Computation *c) {
    if (c->kind == OP_ARITH_BITCAST)
        return term_of(c->result->width == 16
                           ? FORMAT(e, "(uint16_t)%s", c->terms[0].text)
                           : FORMAT(e, "ploopt_from_bits_f%u(%s)", c->result->width,
                                    unsigned_operand(e, c, 0)));
    CTerm a = signed_operand(e, c, 0);
    const char *text = c->kind == OP_ARITH_UITOFP && a.low < 0 ? unsigned_operand(e, c, 0) : a.text;
    /* Few vector units convert 64-bit integers. */
    if (text == a.text && c->operand->width > 32 && term_fits(a, 32))
        text = FORMAT(e, "(int32_t)%s", text);
    if (c->result->width == 16)
        return narrow_double(e, c->result, FORMAT(e, "(double)%s", text));
    return term_of(FORMAT(e, "(%s)%s", c_type(e, c->result), text));
}

static CTerm math_on_integers(Emitter *e, const Computation *c) {
    const char *a = signed_operand(e, c, 0).text, *bits = unsigned_operand(e, c, 0);
    switch (c->kind) {
    case OP_MATH_ABSI:
        return wrap_to(e, c->result, FORMAT(e, "ploopt_abs_i%u(%s)", working_width(c->operand), a));
    case OP_MATH_CTPOP:
        return wrap_to(e, c->result, FORMAT(e, "ploopt_ctpop(%s)", bits));
    case OP_MATH_IPOWI:
        return wrap_to(e, c->result,
                       FORMAT(e, "ploopt_ipowi(%s, %s)", a, signed_operand(e, c, 1).text));
    default:
        return wrap_to(e, c->result,
                       FORMAT(e, "ploopt_%s(%s, %u)", c->kind == OP_MATH_CTLZ ? "ctlz" : "cttz",
                              bits, c->operand->width));
    }
}

CTerm compute_on_integers(Emitter *e, const Computation *c) {
    if (c->result->kind == TYPE_FLOAT)
        return to_float(e, c);
    switch (c->kind) {
    case OP_ARITH_ADDI:
        return arithmetic(e, c, "+");
    case OP_ARITH_SUBI:
        return arithmetic(e, c, "-");
    case OP_ARITH_MULI:
        return arithmetic(e, c, "*");
    case OP_ARITH_ANDI:
        return bitwise(e, c, '&');
    case OP_ARITH_ORI:
        return bitwise(e, c, '|');
    case OP_ARITH_XORI:
        return bitwise(e, c, '^');
    case OP_ARITH_SHLI:
    case OP_ARITH_SHRSI:
    case OP_ARITH_SHRUI:
        return shift(e, c);
    case OP_ARITH_MAXSI:
    case OP_ARITH_MINSI:
        return extreme(e, c, c->kind == OP_ARITH_MAXSI, true);
    case OP_ARITH_MAXUI:
    case OP_ARITH_MINUI:
        return extreme(e, c, c->kind == OP_ARITH_MAXUI, false);
    case OP_ARITH_CMPI:
        return compare(e, c);
    case OP_ARITH_ADDUI_EXTENDED:
    case OP_ARITH_MULSI_EXTENDED:
    case OP_ARITH_MULUI_EXTENDED:
        return extended(e, c);
    case OP_ARITH_EXTUI:
    case OP_ARITH_INDEX_CASTUI:
        return resize(e, c, false);
    case OP_ARITH_BITCAST:
    case OP_ARITH_EXTSI:
    case OP_ARITH_INDEX_CAST:
    case OP_ARITH_TRUNCI:
        return resize(e, c, true);
    case OP_MATH_ABSI:
    case OP_MATH_CTLZ:
    case OP_MATH_CTPOP:
    case OP_MATH_CTTZ:
    case OP_MATH_IPOWI:
        return math_on_integers(e, c);
    default:
        return divide(e, c);
    }
}
