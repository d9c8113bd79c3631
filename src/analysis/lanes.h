/* Whether the iterations of a loop should run as the lanes of a vector. The pass `simd` marks loops
 * by this verdict, and -report words it. */
#ifndef PLOOPT_ANALYSIS_LANES_H
#define PLOOPT_ANALYSIS_LANES_H

#include "analysis/dependence.h"

/* Those up to LANES_EXACT_MATH go away under -fast-math. */
typedef enum {
    LANES_OK,
    LANES_FLOAT_ORDER, /* it carries a reduction of floats, which -fast-math would reorder */
    LANES_EXACT_MATH,  /* `op` has a vector form under -fast-math only */
    LANES_TOO_SHORT,
    LANES_STEP,
    LANES_CARRIED,   /* it carries a value that is no reduction that OpenMP has */
    LANES_SCALAR_OP, /* `op` has no vector form */
    LANES_STRIDE,    /* the access `op` is not contiguous */
    LANES_DEPENDENCE,
    LANES_EXPLICIT, /* `op` works on vectors already */
} LanesReason;

typedef struct {
    LanesReason reason;
    const Op *op;
    Dependence dependence;
} LanesVerdict;

/* Whether all of a loop's results may be gathered in parts and the parts combined: LANES_OK,
 * LANES_FLOAT_ORDER or LANES_CARRIED. */
LanesReason results_may_be_split(const Op *loop, bool fast_math);

/* For a loop with no other inside it: whether its last dimension should run as vector lanes. The
 * mark spares the C compiler the proof and overrides its judgement, so any doubt refuses it. */
LanesVerdict lanes_check(Analysis *analysis, const Op *loop, bool fast_math);

/* For a refusal: "it carries a sum of floats, whose order only -fast-math may change". */
const char *lanes_describe(Analysis *analysis, const LanesVerdict *verdict);

#endif
