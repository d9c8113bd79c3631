/* IR to self-contained C11. docs/c-output.md gives the signatures that users rely on. */
#ifndef PLOOPT_EMIT_C_H
#define PLOOPT_EMIT_C_H

#include "ir/op.h"

#include <stdbool.h>

typedef struct ModuleFacts ModuleFacts;

typedef struct {
    bool fast_math;
    uint64_t thread_work; /* ops that a loop must execute to get threads; 0 for the default */
} EmitOptions;

/* Appends the C text of a verified module whose linalg and lmhlo ops are already loops.
 * Reports the first op or type that has no C form and raises STATUS_BAD_INPUT. */
void emit_c(Context *cx, Arena *arena, Op *module, ModuleFacts *facts, const EmitOptions *options,
            Buffer *out);

#endif
