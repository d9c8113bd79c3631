/* A temporary whose elements are all given by one formula, and the loads that read them. */
#ifndef PLOOPT_PASSES_FORWARD_PRODUCER_H
#define PLOOPT_PASSES_FORWARD_PRODUCER_H

#include "passes/forward/forward.h"

typedef struct {
    Access load;
    const Linear **point; /* the values of the producer's variables that wrote its element */
} Consumer;

typedef struct {
    Access store;
    Op *nest;      /* around the store, in the innermost block that also holds every load */
    Op *last;      /* the last op of that block that holds a load */
    ValueVec ivs;  /* of the loops from the nest down to the store */
    OpVec formula; /* the ops of the nest that give the stored value, each after its operands */
    VEC(Consumer) consumers;
} Producer;

/* Whether running the formula at each load should be faster than going through the buffer. */
bool inlining_pays(Analysis *analysis, const Producer *producer, bool fast_math);

#endif
