/* Settles the minima and maxima in the two parts of a peeled loop. */
#ifndef PLOOPT_PASSES_PEEL_EXTREMES_H
#define PLOOPT_PASSES_PEEL_EXTREMES_H

#include "analysis/linear.h"

/* Drops the candidates of each minimum, maximum and affine bound in `part` that can't win there.
 * `whole` is the range of dimension `dim` before it was split. */
void extremes_settle(Context *cx, Linears *linears, Op *part, size_t dim, Span whole,
                     bool is_partial);

#endif
