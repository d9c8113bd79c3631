/* Whether one parallel loop should get threads, and how they should share it. */
#ifndef PLOOPT_PASSES_THREADS_SHARES_H
#define PLOOPT_PASSES_THREADS_SHARES_H

#include "analysis/cost.h"
#include "ir/execution.h"

typedef struct {
    Analysis *analysis;
    bool fast_math;
    double start_work;   /* the least work that pays for starting the threads */
    double barrier_work; /* and for only waiting for threads that are running anyway */
    Map *callees;        /* a function that was searched -> whether it makes an atomic update */
} ThreadPolicy;

typedef struct {
    const char *refusal; /* NULL if the loop may be shared */
    Execution execution;
    bool pays_alone;   /* with threads of its own, after the test of `min_trips` if it has one */
    bool pays_in_team; /* without any test */
} Shares;

Shares shares_of(const ThreadPolicy *policy, const Op *loop);

#endif
