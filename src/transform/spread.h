/* Moves a short parallel loop inside the sequential loops of its body, where it becomes vector
 * lanes. What a lane carries or keeps for later goes into a small array, which a compiler holds in
 * registers. */
#ifndef PLOOPT_TRANSFORM_SPREAD_H
#define PLOOPT_TRANSFORM_SPREAD_H

#include "ir/op.h"

/* Whether the loop's body holds nothing but loads, stores, pure ops on scalars, and scf.for loops
 * of the same whose bounds come from outside `nest`. */
bool can_spread(const Op *loop, const Op *nest);

/* Replaces such an scf.parallel, which counts from 0 to at least 1 and at most `lanes`. */
void spread(Context *cx, Arena *arena, Op *loop, int64_t lanes);

#endif
