/* Moves a short parallel loop inside the sequential loops of its body, where a compiler makes its
 * iterations the lanes of vectors. What a lane carries or keeps for later goes into a small array,
 * which the compiler holds in registers.
 *
 *   parallel l in 0..8               parallel l in 0..8: s[l] = 0
 *     s = for k: s + x[k, l]   ->    for k
 *     y[l] = s                         parallel l in 0..8: s[l] += x[k, l]
 *                                    parallel l in 0..8: y[l] = s[l]
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_VECTORIZE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_VECTORIZE_H

#include "transform/primitives/primitive.h"

/* The loop must be an scf.parallel of one dimension from 0 to a constant. Its body may hold loads,
 * stores, pure ops on scalars, and scf.for loops of the same whose bounds come from outside it. */
Refusal vectorize_check(const Value *iv);
void loop_vectorize(Analysis *analysis, Value *iv);

#endif
