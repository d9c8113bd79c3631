/* What a function costs, by a simple model: a nest moves the part of each buffer that it touches
 * through memory once for reading and once for writing, and a buffer made inside it stays in cache.
 * It serves reports; no pass decides by it. */
#ifndef PLOOPT_ANALYSIS_COST_H
#define PLOOPT_ANALYSIS_COST_H

#include "analysis/access.h"

typedef struct {
    double bytes;
    size_t dynamic_count; /* buffers whose size is not known, and is left out of `bytes` */
} Amount;

typedef struct {
    Value *root;
    bool reads, writes;
    Amount read, written;
} BufferUse;

/* An outermost op that iterates: a loop, a linalg or lmhlo op, or a copy. */
typedef struct {
    Op *op;
    VEC(BufferUse) uses; /* of the buffers that are made outside it */
} NestCost;

typedef struct {
    VEC(NestCost) nests;
    Amount temporaries; /* all that it allocates and the caller does not see */
    Amount traffic;
} FunctionCost;

FunctionCost cost_of_function(Analysis *analysis, const Op *function);
Amount cost_of_buffer(const Value *memref);

/* "1.5 MiB", or "4 KiB + 2 of dynamic size". */
const char *amount_describe(Arena *arena, Amount amount);

#endif
