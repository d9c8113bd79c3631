#include "emit/c/intervals.h"

#include "support/checked.h"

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
        low = lesser(low, corner);
        high = greater(high, corner);
    }
    result->low = low;
    result->high = high;
    return true;
}

static CTerm infix(Arena *arena, CTerm a, char sign, CTerm b) {
    return term_node(arena, TERM_INFIX, text_copy(arena, (Text){&sign, 1}).chars, TERMS(a, b));
}

static CTerm call(Arena *arena, const char *helper, CTerm a, CTerm b, unsigned width) {
    CTerm name = term_word(text_format(arena, "ploopt_%s_i%u", helper, width));
    CTerm arguments = term_node(arena, TERM_LIST, ", ", TERMS(a, b));
    return term_within(term_node(arena, TERM_CALL, "", TERMS(name, arguments)),
                       -largest_signed(width) - 1, largest_signed(width));
}

static CTerm within(Arena *arena, CTerm term, int64_t low, int64_t high) {
    return low == high ? term_integer(arena, low) : term_within(term, low, high);
}

CTerm term_plain(Arena *arena, CTerm a, char sign, CTerm b) {
    if (term_is(b, sign == '*'))
        return a;
    if (sign != '-' && term_is(a, sign == '*'))
        return b;
    CTerm bounds = term_word("");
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
    CTerm bounds = term_word("");
    if (bound_result(a, sign, b, &bounds) && term_fits(bounds, width))
        return term_plain(arena, a, sign, b);
    return call(arena, sign == '+' ? "add" : (sign == '-' ? "sub" : "mul"), a, b, width);
}

static CTerm quotient(Arena *arena, CTerm a, CTerm b, CTerm term,
                      int64_t (*divide)(int64_t, int64_t)) {
    if (b.low <= 0)
        return term;
    return within(arena, term, lesser(divide(a.low, b.low), divide(a.low, b.high)),
                  greater(divide(a.high, b.low), divide(a.high, b.high)));
}

CTerm term_floor_div(Arena *arena, CTerm a, CTerm b, unsigned width) {
    bool is_plain = a.low >= 0 && b.low >= 0;
    CTerm term = is_plain ? infix(arena, a, '/', b) : call(arena, "floordiv", a, b, width);
    return quotient(arena, a, b, term, floor_div);
}

CTerm term_ceil_div(Arena *arena, CTerm a, CTerm b, unsigned width) {
    return quotient(arena, a, b, call(arena, "ceildiv", a, b, width), ceil_div);
}

CTerm term_mod(Arena *arena, CTerm a, CTerm b, unsigned width) {
    if (a.low >= 0 && a.high < b.low)
        return a;
    if (term_is_constant(a) && term_is_constant(b))
        return term_integer(arena, floor_mod(a.low, b.low));
    CTerm term = a.low >= 0 ? infix(arena, a, '%', b) : call(arena, "mod", a, b, width);
    return within(arena, term, 0, b.high - 1);
}

CTerm term_min(Arena *arena, CTerm a, CTerm b, unsigned width) {
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? a : b;
    return within(arena, call(arena, "min", a, b, width), lesser(a.low, b.low),
                  lesser(a.high, b.high));
}

CTerm term_max(Arena *arena, CTerm a, CTerm b, unsigned width) {
    if (a.high <= b.low || b.high <= a.low)
        return a.high <= b.low ? b : a;
    return within(arena, call(arena, "max", a, b, width), greater(a.low, b.low),
                  greater(a.high, b.high));
}
