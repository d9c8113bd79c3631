#include "emit/c/term.h"

#include "support/checked.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }

CTerm term_integer(Arena *arena, int64_t value) {
    const char *text = value == INT64_MIN ? "INT64_MIN" : text_format(arena, "%" PRId64, value);
    return (CTerm){text, BINDS_TIGHTLY, value, value};
}

/* Few digits that read back as the same number, with a point whatever the locale. */
static const char *decimal(Arena *arena, double value, bool is_float) {
    char digits[48];
    for (int precision = 6; precision <= 17; precision++) {
        (void)snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (is_float ? strtof(digits, NULL) == (float)value : strtod(digits, NULL) == value)
            break;
    }
    size_t whole = strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    const char *point = *rest == 'e' ? "" : *rest ? "." : ".0";
    return text_format(arena, "%.*s%s%s%s", (int)whole, digits, point, rest, is_float ? "f" : "");
}

CTerm term_float(Arena *arena, FloatFormat format, uint64_t bits) {
    unsigned width = float_width(format);
    double value = float_decode(format, bits);
    if (width == 16)
        return term_of(text_format(arena, "0x%04" PRIx64, bits));
    if (isnan(value))
        return term_of(text_format(arena, "ploopt_from_bits_f%u(0x%" PRIx64 ")", width, bits));
    if (isinf(value))
        return term_of(text_format(arena, "%sPLOOPT_INFINITY_f%u", value < 0 ? "-" : "", width));
    return term_of(decimal(arena, value, width == 32));
}

const char *term_operand(Arena *arena, CTerm term, Binding needed) {
    return term.binding < needed ? text_format(arena, "(%s)", term.text) : term.text;
}

bool term_fits(CTerm term, unsigned width) {
    return term.low >= -largest_signed(width) - 1 && term.high <= largest_signed(width);
}

/* Sets the interval of `result`, unless the operation may overflow. */
static bool bound_result(CTerm a, char sign, CTerm b, CTerm *result) {
    bool (*apply)(int64_t, int64_t, int64_t *) =
        sign == '+' ? checked_add : (sign == '-' ? checked_sub : checked_mul);
    int64_t low = INT64_MAX, high = INT64_MIN, corner;
    for (int i = 0; i < 4; i++) {
        if (!apply(i & 1 ? a.high : a.low, i & 2 ? b.high : b.low, &corner))
            return false;
        low = least(low, corner);
        high = greatest(high, corner);
    }
    result->low = low;
    result->high = high;
    return true;
}

static CTerm infix(Arena *arena, CTerm a, char sign, CTerm b) {
    Binding binding = sign == '+' || sign == '-' ? BINDS_AS_SUM : BINDS_AS_PRODUCT;
    CTerm result = term_of(text_format(arena, "%s %c %s", term_operand(arena, a, binding), sign,
                                       term_operand(arena, b, binding + 1)));
    result.binding = binding;
    return result;
}

static CTerm call(Arena *arena, const char *helper, CTerm a, CTerm b, unsigned width) {
    return (CTerm){text_format(arena, "ploopt_%s_i%u(%s, %s)", helper, width, a.text, b.text),
                   BINDS_TIGHTLY, -largest_signed(width) - 1, largest_signed(width)};
}

static CTerm within(Arena *arena, CTerm term, int64_t low, int64_t high) {
    return low == high ? term_integer(arena, low) : (CTerm){term.text, term.binding, low, high};
}

CTerm term_plain(Arena *arena, CTerm a, char sign, CTerm b) {
    if (term_is(b, sign == '*'))
        return a;
    if (sign != '-' && term_is(a, sign == '*'))
        return b;
    CTerm bounds = term_of("");
    bool is_bounded = bound_result(a, sign, b, &bounds);
    if (!is_bounded && term_is_constant(a) && term_is_constant(b))
        return term_wrapping(arena, a, sign, b, 64);
    if (sign == '+' && term_is_constant(b) && b.low < 0 && b.low > INT32_MIN) {
        sign = '-';
        b = term_integer(arena, -b.low);
    }
    return within(arena, infix(arena, a, sign, b), bounds.low, bounds.high);
}

CTerm term_wrapping(Arena *arena, CTerm a, char sign, CTerm b, unsigned width) {
    CTerm bounds = term_of("");
    if (bound_result(a, sign, b, &bounds) && term_fits(bounds, width))
        return term_plain(arena, a, sign, b);
    return call(arena, sign == '+' ? "add" : (sign == '-' ? "sub" : "mul"), a, b, width);
}

static CTerm quotient(Arena *arena, CTerm a, CTerm b, CTerm text,
                      int64_t (*divide)(int64_t, int64_t)) {
    if (b.low <= 0)
        return text;
    return within(arena, text, least(divide(a.low, b.low), divide(a.low, b.high)),
                  greatest(divide(a.high, b.low), divide(a.high, b.high)));
}

CTerm term_floor_div(Arena *arena, CTerm a, CTerm b, unsigned width) {
    bool is_plain = a.low >= 0 && b.low >= 0;
    CTerm text = is_plain ? infix(arena, a, '/', b) : call(arena, "floordiv", a, b, width);
    return quotient(arena, a, b, text, floor_div);
}

CTerm term_ceil_div(Arena *arena, CTerm a, CTerm b, unsigned width) {
    return quotient(arena, a, b, call(arena, "ceildiv", a, b, width), ceil_div);
}

CTerm term_mod(Arena *arena, CTerm a, CTerm b, unsigned width) {
    if (a.low >= 0 && a.high < b.low)
        return a;
    if (term_is_constant(a) && term_is_constant(b))
        return term_integer(arena, floor_mod(a.low, b.low));
    CTerm text = a.low >= 0 ? infix(arena, a, '%', b) : call(arena, "mod", a, b, width);
    return within(arena, text, 0, b.high - 1);
}

CTerm term_min(Arena *arena, CTerm a, CTerm b, unsigned width) {
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? a : b;
    return within(arena, call(arena, "min", a, b, width), least(a.low, b.low),
                  least(a.high, b.high));
}

CTerm term_max(Arena *arena, CTerm a, CTerm b, unsigned width) {
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? b : a;
    return within(arena, call(arena, "max", a, b, width), greatest(a.low, b.low),
                  greatest(a.high, b.high));
}
