/* IR to self-contained C11. docs/c-output.md gives the signatures that users rely on. */
#ifndef PLOOPT_EMIT_C_H
#define PLOOPT_EMIT_C_H

#include "ir/op.h"

#include <stdbool.h>

typedef struct ModuleFacts ModuleFacts;

typedef struct {
    bool fast_math;
    bool header; /* the declarations alone, for C and C++ */
    /* Unless it is NULL, it is called now and then to write the buffer out and empty it. */
    void (*drain)(void *data, Buffer *out);
    void *drain_data;
} EmitOptions;

/* Appends the C text of a verified module that is lowered to loops on buffers, and placed.
 * Reports the first op or type that has no C form and raises STATUS_BAD_INPUT. */
void emit_c(Context *cx, Arena *arena, Op *module, ModuleFacts *facts, const EmitOptions *options,
            Buffer *out);

#endif
