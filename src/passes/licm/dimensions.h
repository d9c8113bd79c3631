/* Finds arithmetic that does not change along the inner dimensions of a parallel loop. */
#ifndef PLOOPT_PASSES_LICM_DIMENSIONS_H
#define PLOOPT_PASSES_LICM_DIMENSIONS_H

#include "ir/op.h"

/* The innermost dimension before which to split the loop, so that arithmetic can be hoisted to
 * between the parts; or 0. */
size_t find_hoisting_cut(Arena *arena, const Op *loop);

#endif
