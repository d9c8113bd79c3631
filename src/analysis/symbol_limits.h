/* How large a symbol can be, judged by the static sizes of the buffers that its loops go through:
 * with `for i in 0..n: A[i]` and 2000 elements in A, n is at most 2000. It is a guess for the cost
 * model, since the access might never run. */
#ifndef PLOOPT_ANALYSIS_SYMBOL_LIMITS_H
#define PLOOPT_ANALYSIS_SYMBOL_LIMITS_H

#include "analysis/access.h"

/* False if no buffer tells. The first call walks the function. */
bool symbol_limit(Analysis *analysis, const Atom *symbol, double *limit);

#endif
