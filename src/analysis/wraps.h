/* Subscripts that wrap around, such as (i + 1) mod n, and tests of whether one has reached an edge.
 */
#ifndef PLOOPT_ANALYSIS_WRAPS_H
#define PLOOPT_ANALYSIS_WRAPS_H

#include "analysis/linear.h"

/* Whether it is a quotient with only two values, so that one cut of a loop makes it a constant. */
static inline bool quotient_steps_once(const Atom *atom) {
    return atom->kind == ATOM_QUOTIENT && atom->interval.max > INT64_MIN &&
           atom->interval.max - 1 == atom->interval.min;
}

/* The term in the one loop variable of a form that has nothing else but sizes of buffers and a
 * constant, or NULL. One cut of that loop decides the form's sign. Wraps are passed over. */
static inline const LinearTerm *boundary_variable(const Linear *form) {
    const LinearTerm *found = NULL;
    for (size_t i = 0; i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        if (atom->kind == ATOM_SIZE || quotient_steps_once(atom))
            continue;
        if (found || atom->kind != ATOM_IV || !linear_is(atom->span.step, 1))
            return NULL;
        found = &form->terms[i];
    }
    return found;
}

#endif
