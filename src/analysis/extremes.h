/* The least and greatest values of linear forms, as forms. */
#ifndef PLOOPT_ANALYSIS_EXTREMES_H
#define PLOOPT_ANALYSIS_EXTREMES_H

#include "analysis/linear.h"

typedef VEC(const Linear *) LinearVec;

/* A bound on the form over a whole run of `scope`, made of values from outside it. NULL if the
 * form depends on more than the variables of the loops there. */
const Linear *linear_extreme_over(Linears *linears, const Linear *form, const Op *scope, End end);

/* linear_min or linear_max, but only one of the two where the solver shows which it is. */
const Linear *linear_tight_extreme(Linears *linears, const Linear *a, const Linear *b, End end);

/* Forms of which this one is the least or the greatest: itself, if it is no such thing. */
LinearVec linear_candidates(Linears *linears, const Linear *form, End end);

/* The same form without the candidates that the solver shows never to win. */
const Linear *linear_tighten(Linears *linears, const Linear *form, End end);

/* The upper bound less one, as a form that does not overflow even where the loop never runs. */
const Linear *span_last(Linears *linears, Span span);

/* A constant that the form never exceeds, or INT64_MAX. Unlike its interval, this sees that
 * min(i + 8, n) - i is at most 8. */
int64_t linear_greatest(Linears *linears, const Linear *form);

static inline const Linear *linear_extreme(Linears *linears, const Linear *a, const Linear *b,
                                           End end) {
    return end == END_LEAST ? linear_min(linears, a, b) : linear_max(linears, a, b);
}

#endif
