/* Fuses loops after shifting each by a constant, its delay: a stage runs its iteration i at time
 * i + delay. The times at which every stage is active make one loop. The earlier and the later ones
 * run stage by stage before and after it, so no body tests a bound.
 *
 *   for i in 0..n                   S(0)
 *     S(i)                          for j in 0..n-1
 *   for j in 0..n-1  (delay 1)  ->    S(j + 1)
 *     T(j)                            T(j)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_STAGES_H
#define PLOOPT_TRANSFORM_PRIMITIVES_STAGES_H

#include "transform/primitives/primitive.h"

typedef struct {
    Op *loop; /* of one dimension, with step 1 and no results */
    int64_t delay;
    const Linear *start, *end; /* in time */
    Span span;                 /* of the loop as it was */
} Stage;

/* Bounds may be built this far before a stage's start, or past its end. */
enum { MAX_STAGE_MARGIN = 1 << 28 };

Stage stage_of(Analysis *analysis, Op *loop, Span span, int64_t delay);

/* Whether their bounds allow it. That the delays keep every dependence is the caller's to show. */
Refusal stages_check(Analysis *analysis, const Stage *stages, size_t count);

/* The loops stand together, in this order. The result takes their place. */
void stages_fuse(Analysis *analysis, const Stage *stages, size_t count, bool is_parallel);

/* Only gives the loop the bounds of its stage. */
void stage_set_bounds(Analysis *analysis, const Stage *stage);

#endif
