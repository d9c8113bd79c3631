/* Puts hoisted ops under a test of whether their loop runs. */
#ifndef PLOOPT_PASSES_LICM_GUARD_H
#define PLOOPT_PASSES_LICM_GUARD_H

#include "analysis/loop.h"

/* Whether a zero can stand in for each result when the loop does not run. */
bool guard_can_hold(const Op *op);

/* Wraps `first` and the ops between it and the loop in an scf.if. */
void guard_build(Context *cx, Arena *arena, const Loop *loop, Op *first);

#endif
