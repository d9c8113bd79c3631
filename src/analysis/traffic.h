/* The cost model's view of memory: what a nest touches, and what that moves through a cache. */
#ifndef PLOOPT_ANALYSIS_TRAFFIC_H
#define PLOOPT_ANALYSIS_TRAFFIC_H

#include "analysis/cost.h"

typedef struct {
    const Value *iv;
    double trips;
} TileSide;

/* A part of an iteration space. The loops around it stand still in their middle iteration. */
typedef struct {
    const Op *op;         /* its loops run through all their iterations, but for those below */
    bool is_iteration;    /* `op` is a loop that stands still itself */
    const TileSide *tile; /* variables, of any loop, that take just so many steps */
    size_t tile_rank;
} Extent;

/* The bytes of the cache lines that the accesses touch there, each counted once. */
Estimate cost_working_set(Analysis *analysis, AccessVec accesses, Extent extent);

/* The bytes that one run of the op moves into and out of a cache of that size, which is empty at
 * the start. A loop whose iteration fits in the cache moves its working set once, and any other
 * pays for each iteration anew. A small buffer that is made inside the op stays in the cache. */
Estimate cost_traffic(Analysis *analysis, const Op *op, double cache_bytes);

#endif
