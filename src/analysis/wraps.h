/* Subscripts that wrap around, such as (i + 1) mod n. */
#ifndef PLOOPT_ANALYSIS_WRAPS_H
#define PLOOPT_ANALYSIS_WRAPS_H

#include "analysis/linear.h"

/* Whether it is a quotient with only two values, so that one cut of a loop makes it a constant. */
static inline bool quotient_steps_once(const Atom *atom) {
    return atom->kind == ATOM_QUOTIENT && atom->interval.max > INT64_MIN &&
           atom->interval.max - 1 == atom->interval.min;
}

#endif
