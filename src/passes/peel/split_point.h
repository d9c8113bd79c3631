/* Where a loop's full steps end: `ub - (ub - lb) mod step`, and no lower than `lb`. */
#ifndef PLOOPT_PASSES_PEEL_SPLIT_POINT_H
#define PLOOPT_PASSES_PEEL_SPLIT_POINT_H

#include "analysis/linear.h"

typedef struct {
    Bound full_upper, partial_lower;
} SplitPoint;

/* Such a loop takes the split point as maps too, since a value might be no valid symbol. */
static inline bool dim_has_maps(const LoopDim *dim) { return dim->upper.map.result_count > 0; }

/* Whether the length of a loop that runs is sure to fit in an index. */
bool span_length_fits(Linears *linears, Span span);

/* Builds what it needs before the loop. The length of a dimension with maps must fit. */
SplitPoint split_point_build(Context *cx, Linears *linears, const Loop *loop, size_t dim);

#endif
