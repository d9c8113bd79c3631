/* The user's own arguments for a function, as -input gives them. */
#ifndef PLOOPT_IR_ARGUMENTS_H
#define PLOOPT_IR_ARGUMENTS_H

#include "ir/op.h"
#include "support/npy.h"

typedef struct {
    const char *parameter; /* its name without the %, or NULL for the one after the last */
    const char *text;      /* a number, a shape such as 30x40, or `_`; with `file`, its path */
    const NpyArray *file;
} UserInput;

typedef VEC(UserInput) UserInputVec;

typedef struct {
    Text function;
    const Type *type;
    /* For each parameter, NULL where all is left to the seed. One that has a shape and no `bytes`
     * leaves only its elements to the seed. A scalar has rank 0. */
    const NpyArray **values;
    /* The largest integer or dynamic size that was given, which stands for those that were not;
     * DYNAMIC if there is none. */
    int64_t size;
} CallArguments;

/* The function with a body that has this name. Where `name` is NULL, the one public function that
 * the inputs may be meant for. Fails with a list of the candidates if there is not just one. */
Op *arguments_find_function(Context *cx, Op *module, const char *name, UserInputVec inputs);

/* Fails, naming both sides, where an input does not fit its parameter. */
const CallArguments *arguments_bind(Context *cx, const Op *function, UserInputVec inputs);

/* As in "%x" or "argument 2". */
const char *parameter_label(Arena *arena, const Op *function, size_t index);

#endif
