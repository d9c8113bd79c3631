/* The two rules of the partition pass. Each is given an outermost loop. */
#ifndef PLOOPT_PASSES_PARTITION_PARTITION_H
#define PLOOPT_PASSES_PARTITION_PARTITION_H

#include "analysis/access.h"
#include "passes/pass.h"

void partition_triangles(PassRun *run, Analysis *analysis, const Op *function, Op *loop);
void partition_at_pivots(PassRun *run, Analysis *analysis, const Op *function, Op *loop);

#endif
