/* C expressions. An integer one carries the interval that holds its value, which tells where C's
 * own operators are safe; elsewhere a helper wraps around or rounds down as the IR does. */
#ifndef PLOOPT_EMIT_C_TERM_H
#define PLOOPT_EMIT_C_TERM_H

#include "ir/floats.h"
#include "support/text.h"
#include "support/vec.h"

typedef enum { BINDS_LOOSELY, BINDS_AS_SUM, BINDS_AS_PRODUCT, BINDS_TIGHTLY } Binding;

typedef struct {
    const char *text;
    Binding binding;
    int64_t low, high;
} CTerm;

typedef VEC(CTerm) CTermVec;

/* A name, call or cast of which nothing is known. */
static inline CTerm term_of(const char *text) {
    return (CTerm){text, BINDS_TIGHTLY, INT64_MIN, INT64_MAX};
}

static inline bool term_is_constant(CTerm term) { return term.low == term.high; }
static inline bool term_is(CTerm term, int64_t n) { return term.low == n && term.high == n; }

CTerm term_integer(Arena *arena, int64_t value);

/* An f16 or bf16 is its bits. A NaN is not a constant expression of C; all else is. */
CTerm term_float(Arena *arena, FloatFormat format, uint64_t bits);

/* Its text, in parentheses if it binds more loosely than `needed`. */
const char *term_operand(Arena *arena, CTerm term, Binding needed);

/* `a + b`, `a - b` or `a * b`, for a caller who knows that it does not overflow. */
CTerm term_plain(Arena *arena, CTerm a, char sign, CTerm b);

/* The same, but wrapping around at `width`, which is 32 or 64. */
CTerm term_wrapping(Arena *arena, CTerm a, char sign, CTerm b, unsigned width);

/* These work at `width` too. The divisor of term_mod is positive, and no other is zero. */
CTerm term_floor_div(Arena *arena, CTerm a, CTerm b, unsigned width);
CTerm term_ceil_div(Arena *arena, CTerm a, CTerm b, unsigned width);
CTerm term_mod(Arena *arena, CTerm a, CTerm b, unsigned width);
CTerm term_min(Arena *arena, CTerm a, CTerm b, unsigned width);
CTerm term_max(Arena *arena, CTerm a, CTerm b, unsigned width);

/* Whether its value surely fits a signed integer of `width` bits. */
bool term_fits(CTerm term, unsigned width);

static inline int64_t largest_signed(unsigned width) { return INT64_MAX >> (64 - width); }

#endif
