/* Makes a loop that only sums parallel. */
#ifndef PLOOPT_PASSES_PARALLELIZE_PARTIAL_H
#define PLOOPT_PASSES_PARALLELIZE_PARTIAL_H

#include "passes/pass.h"

#include "analysis/access.h"

/* For a sequential loop. Returns whether it did, which it does only where threads would pay. */
bool parallelize_sums(PassRun *run, Analysis *analysis, Op *loop);

#endif
