/* Threads for a loop that only sums into its buffers: each strip of it sums into copies of its own,
 * and the copies are added up afterwards. */
#ifndef PLOOPT_PASSES_PARALLELIZE_PARTIAL_H
#define PLOOPT_PASSES_PARALLELIZE_PARTIAL_H

#include "analysis/nest.h"

/* Returns whether the loop, which is sequential and in no parallel loop, was such a one. */
bool split_into_partial_sums(Analysis *analysis, Op *loop, bool fast_math);

#endif
