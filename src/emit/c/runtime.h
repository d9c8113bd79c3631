/* The helper functions, types and macros that emitted code may mention. */
#ifndef PLOOPT_EMIT_C_RUNTIME_H
#define PLOOPT_EMIT_C_RUNTIME_H

#include "support/text.h"

/* A name that ends in `_$N` stands for one helper for each type, as in ploopt_max_i32. In its text
 * $N is that ending, $T the C type, $U the unsigned type of its size, and $M the largest finite
 * float. */
typedef struct {
    const char *name, *text;
} Helper;

/* The approximations of -fast-math. A NULL name ends the list. */
extern const Helper fast_math_helpers[];

/* The definition of the helper with this name, or NULL. */
const char *runtime_text(Arena *arena, Text name);

#endif
