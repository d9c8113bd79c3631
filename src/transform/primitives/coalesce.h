/* Gives loops the simplest variable that counts their iterations. Their order does not change.
 *
 *   for i in 2..n step 3    ->    for k in 0..ceil((n-2)/3)
 *     S(i)                          S(2 + 3k)
 *
 *   for i in 0..n                 for k in 0..n*m
 *     for j in 0..m         ->      S(k / m, k % m)
 *       S(i, j)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_COALESCE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_COALESCE_H

#include "transform/primitives/primitive.h"

/* Makes the loop count from 0 in steps of 1. */
Refusal renumber_check(Analysis *analysis, Value *iv);
void loop_renumber(Analysis *analysis, Value *iv);

/* Puts the body of a loop that runs exactly once in its place. It must be movable. */
void loop_dissolve(Analysis *analysis, Value *iv);

typedef struct {
    /* The variables of the outermost loops of the perfect nest that can become one. */
    ValueVec ivs;
    Refusal refusal; /* why there are no more, if the perfect nest has more */
} Coalescing;

Coalescing coalescing_plan(Analysis *analysis, Op *outer);

/* For a plan of two variables or more. Returns the new loop, which is parallel if they all are. */
Op *nest_coalesce(Analysis *analysis, const Coalescing *plan);

#endif
