/* Runs several loops as one, each a fixed number of iterations behind: the stages of a pipeline.
 *
 * A stage runs its iteration i at time i + delay. The times at which every stage is active make one
 * loop. The earlier and the later ones run stage by stage before and after it, so no body tests a
 * bound. */
#ifndef PLOOPT_TRANSFORM_STAGES_H
#define PLOOPT_TRANSFORM_STAGES_H

#include "analysis/access.h"

typedef struct {
    Op *loop; /* of one dimension, with step 1 and no results */
    int64_t delay;
    const Linear *start, *end; /* in time */
} Stage;

/* Whether the forms are small enough that nothing built from them can overflow. */
bool stages_are_modest(const Stage *stages, size_t count);

/* The loops stand together, in this order. The result takes their place. */
void stages_interleave(Analysis *analysis, const Stage *stages, size_t count, bool is_parallel);

/* Only gives the loop the bounds of its stage. */
void stage_set_bounds(Analysis *analysis, const Stage *stage);

#endif
