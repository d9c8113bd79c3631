/* Renumbers the iterations of a loop. Their order does not change. Where the offset grows with an
 * outer loop this is skewing, after which dependences can point forward in both loops.
 *
 *   for t in 0..T               for t in 0..T
 *     for i in 1..N       ->      for k in 1+t..N+t
 *       S(t, i)                     S(t, k - t)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_SHIFT_H
#define PLOOPT_TRANSFORM_PRIMITIVES_SHIFT_H

#include "transform/primitives/primitive.h"

/* The offset may name the variables of the loops outside this one, in its own op too. */
Refusal shift_check(Analysis *analysis, Value *iv, const Linear *offset);
void loop_shift(Analysis *analysis, Value *iv, const Linear *offset);

#endif
