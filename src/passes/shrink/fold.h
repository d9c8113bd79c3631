/* How much of one dimension of a temporary is live at a time. */
#ifndef PLOOPT_PASSES_SHRINK_FOLD_H
#define PLOOPT_PASSES_SHRINK_FOLD_H

#include "analysis/access.h"

typedef struct {
    int64_t size;         /* 0 if the dimension stays as it is */
    const Linear *origin; /* a subscript becomes its distance from this, or if NULL its remainder */
} Fold;

/* No value passes through the buffer from one run of `scope` to another, and that block holds all
 * the accesses. */
Fold find_fold(Analysis *analysis, const AccessVec *accesses, const Block *scope, size_t dimension);

#endif
