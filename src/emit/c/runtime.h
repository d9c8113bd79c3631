/* The helper functions, types and macros that emitted code may mention. */
#ifndef PLOOPT_EMIT_C_RUNTIME_H
#define PLOOPT_EMIT_C_RUNTIME_H

#include "support/text.h"
#include "support/vec.h"

/* A name that ends in `$N` stands for one helper for each scalar type, as in ploopt_max_i32. In its
 * text $N is that ending, $T the C type, $U the unsigned type of its size, $S that size, and $M the
 * largest finite float.
 *
 * One that ends in `$V` does so for vector types, as in ploopt_add_f32x16. There the above describe
 * a lane, and $L is the number of lanes, $E the type that they are held in, and $B the most bytes
 * that a part may have. $F and $X are the float of the size of a lane, and x86's name for it.
 * $I is `i0, i1, ...`, one for each lane, and $P the lanes of `a` and `b` that those pick. */
typedef struct {
    const char *name, *text;
} Helper;

enum { MOST_SHUFFLED_LANES = 64 }; /* $I and $P are for no more; no register has more */

/* A NULL name ends each list. */
extern const Helper fast_math_helpers[], fast_function_helpers[], memory_helpers[],
    interface_helpers[], vector_helpers[];

typedef struct {
    const char *text;
    VEC(Text) needs; /* our own names in it */
} RuntimeDefinition;

/* False if no helper has this name. */
bool runtime_definition(Arena *arena, Text name, RuntimeDefinition *definition);

#endif
