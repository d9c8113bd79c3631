/* Puts scalars in private cells of memory, which expansion can then take out of a nest.
 *
 *   s = for k carrying (p = 0)        c = alloc(); c[] = 0
 *     yield p + x[k]            ->    for k: c[] = c[] + x[k]
 *                                     s = c[]
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_CELLS_H
#define PLOOPT_TRANSFORM_PRIMITIVES_CELLS_H

#include "transform/primitives/primitive.h"

/* Gives each scalar that a sequential loop in the nest carries a private cell in its place. That is
 * the form in which loops can be distributed and reordered. */
void carried_values_to_cells(Analysis *analysis, Op *nest);

/* The same for each computed scalar that several statements share across the head of a loop, which
 * would otherwise keep them together. */
void shared_values_to_cells(Analysis *analysis, Op *nest);

#endif
