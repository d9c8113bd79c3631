/* Contractions: nests like a matrix product or a convolution, whatever they compute. Each result
 * gathers its terms along the sum loops, and some operand of the terms is read again for many
 * results. Such a nest gains more from blocking than from fusion.
 *
 *   for b, i, j, k:  C[b, i, j] = f(C[b, i, j], A[b, i, k], B[b, k, j])
 *       batch, row, column, sum */
#ifndef PLOOPT_ANALYSIS_CONTRACTION_H
#define PLOOPT_ANALYSIS_CONTRACTION_H

#include "analysis/nest.h"

typedef enum {
    ROLE_BATCH,  /* no operand stays while it runs, or it runs once */
    ROLE_ROW,    /* some operands stay */
    ROLE_COLUMN, /* the same, and they are those that stay along the densest such level */
    ROLE_SUM,    /* it carries a dependence, or a value */
} LoopRole;

typedef struct {
    LoopRole *roles;    /* for each level of the band; sums may also stand in its body */
    AccessVec operands; /* the loads that move along a sum */
    bool has_reuse;     /* there are two levels of results, and one is a row or a column */
    bool writes_along_sum;
} Contraction;

/* `is_free` says which levels carry no dependence. Where it is NULL, the parallel ones do not. */
Contraction contraction_of(Analysis *analysis, Nest *nest, const bool *is_free);

/* Whether it has reuse, and its sums only gather into results that stay in place. */
static inline bool contraction_is_product(Contraction contraction) {
    return contraction.has_reuse && !contraction.writes_along_sum;
}

/* Whether its outermost levels are parallel, and make a contraction with reuse. */
bool nest_is_contraction(Analysis *analysis, Nest *nest);

#endif
