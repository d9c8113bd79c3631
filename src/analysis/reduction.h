/* Reductions: a carried value or a cell of memory that is combined with one term after another,
 * and whose partial results nothing else sees.
 *
 * A step is an associative and commutative op, a subtraction of the term, an fma, or a minimum or
 * maximum spelt as a comparison and a select. An iteration may take several steps of one kind, also
 * under a select, an scf.if or an inner loop. */
#ifndef PLOOPT_ANALYSIS_REDUCTION_H
#define PLOOPT_ANALYSIS_REDUCTION_H

#include "analysis/access.h"

typedef struct {
    OpKind combiner; /* the op that would join two partial results; OP_UNKNOWN for no reduction */
    const Type *type;
    bool may_overflow; /* a step has overflow flags, which another order could violate */
} Reduction;

/* The steps by which `start` becomes the operand `end`. */
Reduction reduction_between(const Value *start, const Use *end);

/* Of a result of any loop. */
Reduction reduction_of_result(const Op *loop, size_t result);

/* Whether its terms may be combined in any order and grouping. Floats may under -fast-math. */
bool reduction_may_reorder(Reduction reduction, bool fast_math);

/* A reduction in memory, `cell = cell OP term`. */
typedef struct {
    Op *load, *store; /* NULL if it is no update */
    OpKind combiner;
} Update;

/* The update that this load or store is part of, if it may be reordered. */
Update update_of(Analysis *analysis, const Op *access, bool fast_math);

#endif
