/* The rules of the interleave pass. Each returns whether it rewrote the loop. */
#ifndef PLOOPT_PASSES_INTERLEAVE_INTERLEAVE_H
#define PLOOPT_PASSES_INTERLEAVE_INTERLEAVE_H

#include "analysis/access.h"
#include "passes/pass.h"

/* For a parallel loop around sequential ones. */
bool interleave_columns(PassRun *run, Analysis *analysis, Value *iv);
bool interleave_rows(PassRun *run, Analysis *analysis, Value *iv);

/* For a sequential loop around a sequential one. */
bool interleave_wavefront(PassRun *run, Analysis *analysis, Op *loop);

#endif
