/* The threads of a workgroup must all reach the same copy of a barrier or a shuffle. */
#ifndef PLOOPT_PASSES_PEEL_DIVERGENCE_H
#define PLOOPT_PASSES_PEEL_DIVERGENCE_H

#include "analysis/access.h"
#include "analysis/loop.h"

/* Whether threads may meet in the loop, and may leave its first part after different counts. */
bool split_may_part_threads(Analysis *analysis, const Loop *loop);

#endif
