/* Sums and their like: a cell that is combined with one value after another. */
#ifndef PLOOPT_ANALYSIS_UPDATE_H
#define PLOOPT_ANALYSIS_UPDATE_H

#include "analysis/access.h"

typedef struct {
    Op *load, *combiner, *store; /* NULL if it is no update */
} Update;

/* Whether the op gives the same result in any order and grouping. Floats count under -fast-math. */
bool op_may_reorder(const Op *op, bool fast_math);

/* The update `cell = cell OP x` that this load or store is part of, if its op may be reordered
 * and nothing else sees the cell's values on the way. */
Update update_of(Analysis *analysis, const Op *access, bool fast_math);

#endif
