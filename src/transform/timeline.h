/* Where in a function each storage is written, for asking whether it changes between two ops. */
#ifndef PLOOPT_TRANSFORM_TIMELINE_H
#define PLOOPT_TRANSFORM_TIMELINE_H

#include "analysis/access.h"

/* It knows the ops that were there when it was made, and stays true while no write is added. */
typedef struct Timeline Timeline;

Timeline *timeline_create(Analysis *analysis, const Op *function);

/* For two ops of one block. */
bool timeline_precedes(const Timeline *timeline, const Op *a, const Op *b);

/* Whether the access's storage keeps its contents from the start of `first` to the end of `last`,
 * which stand in one block. Deallocations in that block do not count, and are added to `frees`. */
bool timeline_is_quiet(Timeline *timeline, const Access *access, const Op *first, const Op *last,
                       OpVec *frees);

/* Moves deallocations to just after `last`. */
void timeline_postpone(Timeline *timeline, const OpVec *frees, Op *last);

/* Moves an allocation to just before an earlier one. From then on neither precedes the other. */
void timeline_advance(Timeline *timeline, Op *allocation, Op *earlier);

#endif
