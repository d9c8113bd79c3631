/* What the other files of linear.h need from its proofs about overflow. */
#ifndef PLOOPT_ANALYSIS_LINEAR_LIMITS_H
#define PLOOPT_ANALYSIS_LINEAR_LIMITS_H

#include "analysis/linear.h"

/* For an atom that is being made, and has its interval. */
void atom_find_limits(Linears *linears, Atom *atom);

/* The form of a value that is known to be at most `ceiling`. It loses its wrap if it could only
 * wrap around to something greater, as `n - 1` can. */
const Linear *linear_unwrap_below(Linears *linears, const Linear *form, int64_t ceiling);

/* Likewise the upper bound of a loop that the program reaches, whose length has a ceiling. */
const Linear *span_exact_upper(Linears *linears, Span span);

/* The upper bound without its wrap where it is the lower bound plus a length, and otherwise NULL.
 * Should that sum wrap, the loop has no iterations or far too many. */
const Linear *span_running_end(Linears *linears, Span span);

#endif
