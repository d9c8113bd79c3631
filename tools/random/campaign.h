/* Runs pipelines over random programs, and checks what comes out. */
#ifndef PLOOPT_RANDOM_CAMPAIGN_H
#define PLOOPT_RANDOM_CAMPAIGN_H

#include "program.h"

typedef struct {
    uint64_t first_seed, count;
    const char *pipeline; /* NULL for a random one with random settings for each program */
    const char *target;   /* NULL for the default, or a random one with a random pipeline */
    ProgramOptions program;
    bool fast_math, args_may_alias;
    bool checks_ends; /* compares only the input and the output, not each pass's */
    bool must_fire;   /* a pass that never changes a program fails the campaign */
    bool trace;       /* prints each command before it runs, to find the one that crashes */
} Campaign;

/* Prints each failure, and then a table of the passes. Returns whether all went well. */
bool campaign_run(Arena *arena, const Campaign *campaign);

#endif
