/* Random pipelines of the library's passes. */
#ifndef PLOOPT_RANDOM_PIPELINES_H
#define PLOOPT_RANDOM_PIPELINES_H

#include "support/arena.h"
#include "support/random.h"

const char *random_pipeline(Arena *arena, Random *random, bool is_on_tensors);

#endif
