/* Rewrites a copy of a nest, so that a pass can judge a series of primitives by where it leads. */
#ifndef PLOOPT_TRANSFORM_TRIAL_H
#define PLOOPT_TRANSFORM_TRIAL_H

#include "analysis/access.h"

typedef struct {
    Analysis *analysis;
    Op *original, *copy;
    Op *end; /* the op after the original: all between the two belongs to the trial */
    Map twins;
    PrimitiveCounts applied;
} Trial;

/* The nest has no results. Its copy follows it until the trial ends. */
Trial trial_begin(Analysis *analysis, Op *nest);

/* The value in the copy that stands for one of the original. */
Value *trial_twin(const Trial *trial, Value *value);

/* Keeps what the copy has become in the place of the original, or else the original. */
void trial_end(Trial *trial, bool keeps_copy);

#endif
