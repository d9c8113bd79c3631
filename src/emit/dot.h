/* IR to a Graphviz picture of each function's nests and buffers, and of what keeps nests apart. */
#ifndef PLOOPT_EMIT_DOT_H
#define PLOOPT_EMIT_DOT_H

#include "ir/op.h"

#include <stdbool.h>

/* Why the loops at two places of the input were not fused, in the words of -explain. */
typedef struct {
    SourceOffset first, second;
    const char *reason;
} Separation;

typedef VEC(Separation) Separations;

typedef struct {
    Op *input; /* a second reading of the text that passes made `result` of */
    Op *result;
    Separations separations;
    bool args_may_alias;
} Picture;

void emit_dot(Context *cx, Arena *arena, const Picture *picture, Buffer *out);

#endif
