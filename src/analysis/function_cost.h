/* The nests of a function and the buffers that they use, with the cost model's figures for them.
 * It serves reports; no pass decides by it. */
#ifndef PLOOPT_ANALYSIS_FUNCTION_COST_H
#define PLOOPT_ANALYSIS_FUNCTION_COST_H

#include "analysis/cost.h"

typedef struct {
    Value *root;
    bool reads, writes;
} BufferUse;

/* An outermost op that iterates: a loop, a linalg or lmhlo op, or a copy. */
typedef struct {
    Op *op;
    VEC(BufferUse) uses; /* of the buffers that are made outside it */
} NestCost;

typedef struct {
    VEC(NestCost) nests;
    Estimate temporaries; /* the bytes of all that it allocates and the caller does not see */
    Estimate traffic;     /* past the last cache, which each nest finds empty */
} FunctionCost;

FunctionCost cost_of_function(Analysis *analysis, const Op *function);

/* "1.5 MiB", "at most 1.5 MiB" or "unknown". */
const char *bytes_describe(Arena *arena, Estimate bytes);

#endif
