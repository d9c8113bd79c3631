/* The tile pass on plain loops. */
#ifndef PLOOPT_PASSES_TILE_NESTS_H
#define PLOOPT_PASSES_TILE_NESTS_H

#include "passes/pass.h"

enum {
    OPTION_SIZES,
    OPTION_OP,
    OPTION_FROM,
    OPTION_TO,
    OPTION_SIZE,
    OPTION_LOOPS,
    OPTION_CACHE_SIZE
};

/* The tile size that the options give the loop at this depth, or 0. */
static inline int64_t tile_size_at(const PassRun *run, size_t depth) {
    const OptionValue *sizes = &run->options[OPTION_SIZES];
    return depth < sizes->count ? sizes->integers[depth] : pass_integer(run, OPTION_SIZE, 0);
}

void tile_nests(PassRun *run, Op *function);

#endif
