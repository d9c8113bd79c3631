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
    return term_within(prefix(e, "-", cast(e, "int", term)), -1, 0);
}

CTerm unsigned_view(Emitter *e, const Type *type, CTerm term) {
    unsigned width = type->width, working = working_width(type);
    CTerm bits = cast(e, working == 64 ? "uint64_t" : "uint32_t", term);
    if (term.low >= 0 || width == working)
        return bits;
    return infix(e, bits, "&",
                 WORD(e, "0x%llxu", (unsigned long long)zero_extend(UINT64_MAX, width)));
}

CTerm wrap_to(Emitter *e, const Type *type, CTerm term) {
    if (type->width == 1)
        term = infix(e, term, "&", number(e, 1));
    else if (type->width != held_width(type))
        term = CALL(e, "ploopt_extend", term, number(e, type->width));
    return cast(e, c_type(e, type), term);
}

/* A signed term that is known to be a value of the type. */
static CTerm exact(Emitter *e, const Type *type, CTerm term) {
    return type->width == 1 ? wrap_to(e, type, term) : term;
}

static CTerm signed_operand(Emitter *e, const Computation *c, size_t index) {
    return signed_view(e, c->operand, c->terms[index]);
}

static CTerm unsigned_operand(Emitter *e, const Computation *c, size_t index) {
    return unsigned_view(e, c->operand, c->terms[index]);
}

static CTerm without_sign(Emitter *e, const Computation *c, const char *sign) {
    return wrap_to(e, c->result,
                   infix(e, unsigned_operand(e, c, 0), sign, unsigned_operand(e, c, 1)));
}

static CTerm helper_without_sign(Emitter *e, const Computation *c, const char *helper) {
    return wrap_to(e, c->result,
                   CALL(e, FORMAT(e, "ploopt_%s_u%u", helper, working_width(c->operand)),
                        unsigned_operand(e, c, 0), unsigned_operand(e, c, 1)));
}

static CTerm arithmetic(Emitter *e, const Computation *c, const char *sign) {
    unsigned width = c->operand->width, working = working_width(c->operand);
    CTerm result = term_wrapping(e->arena, c->terms[0], *sign, c->terms[1], working);
    return width > 1 && term_fits(result, width) ? result : without_sign(e, c, sign);
}

static CTerm bitwise(Emitter *e, const Computation *c, const char *sign) {
    CTerm a = c->terms[0], b = c->terms[1], result = infix(e, a, sign, b);
    if (*sign == '^' && term_is_constant(b) && c->operand->width == 1)
        return b.low ? prefix(e, "!", a) : a;
    if (*sign == '&' && (a.low >= 0 || b.low >= 0)) {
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
    if (by.low < 0 || by.high > mask)
        by = infix(e, by, "&", number(e, mask));
    if (c->kind == OP_ARITH_SHLI)
        return wrap_to(e, c->result, infix(e, unsigned_operand(e, c, 0), "<<", by));
    if (c->kind == OP_ARITH_SHRUI && a.low < 0)
        return wrap_to(e, c->result, infix(e, unsigned_operand(e, c, 0), ">>", by));
    CTerm typed = term_is_constant(a) ? cast(e, c_type(e, c->operand), a) : a;
    return term_within(infix(e, typed, ">>", by), a.low < 0 ? a.low : 0, a.high > 0 ? a.high : 0);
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
        return exact(e, c->result, infix(e, a, is_remainder ? "%" : "/", b));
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
    if (term_equal(a, b))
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
    return infix(e, is_unsigned ? unsigned_operand(e, c, 0) : a, predicates[c->predicate].sign,
                 is_unsigned ? unsigned_operand(e, c, 1) : b);
}

static CTerm extended(Emitter *e, const Computation *c) {
    bool is_signed = c->kind == OP_ARITH_MULSI_EXTENDED, adds = c->kind == OP_ARITH_ADDUI_EXTENDED;
    if (!c->is_second_result)
        return arithmetic(e, c, adds ? "+" : "*");
    CTerm a = is_signed ? signed_operand(e, c, 0) : unsigned_operand(e, c, 0);
    CTerm b = is_signed ? signed_operand(e, c, 1) : unsigned_operand(e, c, 1);
    CTerm width = number(e, c->operand->width);
    if (adds)
        return CALL(e, "ploopt_carries", a, b, width);
    return wrap_to(
        e, c->result,
        CALL(e, "ploopt_mul_high", a, b, width, term_word(is_signed ? "true" : "false")));
}

static CTerm resize(Emitter *e, const Computation *c, bool is_signed) {
    CTerm a = is_signed ? signed_operand(e, c, 0) : c->terms[0];
    if (!is_signed && a.low < 0 && c->operand->width < c->result->width)
        return term_within(unsigned_operand(e, c, 0), 0,
                           (int64_t)zero_extend(UINT64_MAX, c->operand->width));
    return c->result->width > 1 && term_fits(a, c->result->width) ? a : wrap_to(e, c->result, a);
}

static CTerm to_float(Emitter *e, const Computation *c) {
    if (c->kind == OP_ARITH_BITCAST)
        return c->result->width == 16
                   ? cast(e, "uint16_t", c->terms[0])
                   : HELPER_CALL(e, "from_bits", c->result, unsigned_operand(e, c, 0));
    if (c->operand->width ==
        1) { /* gcc 12 vectorizes this choice, but not the conversion of a bool */
        uint64_t one = float_encode(c->result->format, c->kind == OP_ARITH_UITOFP ? 1 : -1);
        return conditional(e, c->terms[0], literal(e, c->result, one), literal(e, c->result, 0));
    }
    CTerm a = signed_operand(e, c, 0);
    bool is_unsigned = c->kind == OP_ARITH_UITOFP && a.low < 0;
    bool is_wide = c->operand->width > 32 && (is_unsigned || !term_fits(a, 32));
    if (is_unsigned)
        a = unsigned_operand(e, c, 0);
    else if (c->operand->width > 32 && !is_wide) /* few vector units convert 64-bit integers */
        a = cast(e, "int32_t", a);
    if (c->result->width > 16)
        return cast(e, c_type(e, c->result), a);
    if (is_wide)
        a = CALL(e, is_unsigned ? "ploopt_sticky_u64" : "ploopt_sticky_i64", a);
    return narrow_double(e, c->result, cast(e, "double", a));
}

static CTerm math_on_integers(Emitter *e, const Computation *c) {
    CTerm a = signed_operand(e, c, 0), bits = unsigned_operand(e, c, 0);
    switch (c->kind) {
    case OP_MATH_ABSI:
        return CALL(e, FORMAT(e, "ploopt_abs_i%u", working_width(c->operand)), a);
    case OP_MATH_CTPOP:
        return CALL(e, "ploopt_ctpop", bits);
    case OP_MATH_IPOWI:
        return CALL(e, "ploopt_ipowi", a, signed_operand(e, c, 1));
    default:
        return CALL(e, c->kind == OP_MATH_CTLZ ? "ploopt_ctlz" : "ploopt_cttz", bits,
                    number(e, c->operand->width));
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
        return bitwise(e, c, "&");
    case OP_ARITH_ORI:
        return bitwise(e, c, "|");
    case OP_ARITH_XORI:
        return bitwise(e, c, "^");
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
        return wrap_to(e, c->result, math_on_integers(e, c));
    default:
        return divide(e, c);
    }
}
