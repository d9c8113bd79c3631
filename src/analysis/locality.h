/* The cost model: how loops go through memory, and what their arithmetic costs. */
#ifndef PLOOPT_ANALYSIS_LOCALITY_H
#define PLOOPT_ANALYSIS_LOCALITY_H

#include "analysis/contraction.h"
#include "analysis/stride.h"

/* What is assumed of the machine, and of a size that is not known. */
enum { CACHE_LINE_BYTES = 64, NEAR_CACHE_BYTES = 256 * 1024, ASSUMED_SIZE = 1024 };

/* In the time of one vector addition. A temporary too large for the cache costs MEMORY_COST for
 * each element, which goes out to memory and comes back. */
enum { DIVISION_COST = 8, FUNCTION_COST = 24, MEMORY_COST = 16 };

/* ASSUMED_SIZE, or an upper bound below that, where it is not a constant. */
int64_t level_estimated_trips(const Level *level);

/* Saturates. */
int64_t estimated_bytes(const Type *memref);

/* Of the op itself. Constants and index arithmetic are free. */
int64_t op_arithmetic_cost(const Op *op);

/* The number of levels, units too, that are parallel from the outermost on. */
size_t band_parallel_depth(const Band *band);

#endif
