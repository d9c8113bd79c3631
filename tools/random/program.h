/* Random programs that are well defined and hard to optimize. */
#ifndef PLOOPT_RANDOM_PROGRAM_H
#define PLOOPT_RANDOM_PROGRAM_H

#include "support/text.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool with_main; /* adds `@main() -> i64`, a checksum of all that `@kernel` computes */
    bool upstream;  /* only ops that MLIR has, and whose results it defines to the bit */
    bool smooth;    /* a small rounding error stays small, as comparing under -fast-math needs */
} ProgramOptions;

/* The text depends on the seed and the options alone. It lives in the arena. */
Text random_program(Arena *arena, uint64_t seed, ProgramOptions options);

#endif
