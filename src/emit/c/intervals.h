/* Arithmetic on integer terms. Their intervals tell where C's own operators are safe; elsewhere a
 * helper wraps around or rounds down as the IR does. */
#ifndef PLOOPT_EMIT_C_INTERVALS_H
#define PLOOPT_EMIT_C_INTERVALS_H

#include "emit/c/term.h"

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
