/* Random programs that are well defined and hard to optimize. */
#ifndef PLOOPT_RANDOM_PROGRAM_H
#define PLOOPT_RANDOM_PROGRAM_H

#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    KIND_ANY,
    KIND_BUFFERS,
    KIND_NUMERICAL,
    KIND_TENSORS,
    KIND_STABLEHLO,
    KIND_COUNT
} ProgramKind;

/* As -kind spells them; NULL for KIND_ANY. */
extern const char *const program_kind_names[KIND_COUNT];

typedef struct {
    ProgramKind kind;
    bool with_main;  /* adds `@main() -> i64`, a checksum of all that `@kernel` computes */
    bool real_sizes; /* sizes of hundreds to millions of elements, too large to interpret */
    bool upstream;   /* only ops that MLIR has, and whose results it defines to the bit */
    bool smooth;     /* a small rounding error stays small, as comparing under -fast-math needs */
} ProgramOptions;

typedef struct {
    Text text;
    bool is_on_tensors;
    bool can_run; /* false if it has a type that the interpreter lacks; never so with a `@main` */
} RandomProgram;

/* The text depends on the seed and the options alone. It lives in the arena. */
RandomProgram random_program(Arena *arena, uint64_t seed, ProgramOptions options);

#endif
