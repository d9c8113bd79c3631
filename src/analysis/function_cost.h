/* The nests of a function and the buffers that they use, with the cost model's figures for them.
 * It serves reports; no pass decides by it. */
#ifndef PLOOPT_ANALYSIS_FUNCTION_COST_H
#define PLOOPT_ANALYSIS_FUNCTION_COST_H

#include "analysis/cost.h"

typedef struct {
    Value *root;
    bool reads, writes;
} BufferUse;

/* An outermost op that iterates: a loop, an op on whole arrays, or a copy. A time loop is none: it
 * is a sequential loop around several nests, one of which writes the same elements at every step.
 */
typedef struct {
    Op *op;
    Op *time_loop;       /* the outermost around it, or NULL */
    VEC(BufferUse) uses; /* of the buffers that are made outside it */
} NestCost;

typedef VEC(NestCost) NestCosts;

NestCosts nests_of_function(Analysis *analysis, const Op *function);

/* A tensor has no memory yet. Each that is computed and not returned counts as a temporary, and the
 * traffic is unknown. */
typedef struct {
    size_t nests;
    Estimate temporaries; /* all that it allocates and the caller does not see */
    Estimate traffic;     /* past the last cache, which each outermost loop finds empty */
} FunctionCost;

FunctionCost cost_of_function(Analysis *analysis, const Op *function);

/* "1.5 MiB", "at most 1.5 MiB" or "unknown". */
const char *bytes_describe(Arena *arena, Estimate bytes);

/* The same for a count of ops: "2.1 G". */
const char *count_describe(Arena *arena, Estimate count);

#endif
