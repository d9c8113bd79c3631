/* Linear forms as constraints for the solver, with all that is known of their atoms. */
#ifndef PLOOPT_ANALYSIS_CONSTRAINTS_H
#define PLOOPT_ANALYSIS_CONSTRAINTS_H

#include "analysis/linear.h"
#include "solver/solver.h"

/* A form is seen from one of two sides. An atom that is defined in a side's scope is a variable of
 * that side alone, and any other is one variable for both. */
typedef enum { SIDE_FIRST, SIDE_SECOND } Side;

typedef struct {
    const Atom *atom;
    Side side;
    uint32_t variable;
} AtomVariable;

/* Lives in the arena of its Linears, and interns nothing, so the arena may be released after. */
typedef struct {
    System system;
    const Op *scopes[2];
    VEC(AtomVariable) variables;
} Constraints;

/* One part of a sum. A NULL form makes the constraint say nothing. */
typedef struct {
    const Linear *form;
    Side side;
    int64_t factor;
} Summand;

Constraints constraints_create(Arena *arena, const Op *first_scope, const Op *second_scope);

/* a + b + extra is 0, or at least 0. `extra` has at most two terms. */
void constraints_add(Constraints *constraints, Summand a, Summand b, Constraint extra);

/* The values that a + b can take under the constraints. */
Range constraints_range(Constraints *constraints, Summand a, Summand b);

#endif
