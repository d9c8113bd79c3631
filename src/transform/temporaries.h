/* Buffers that a pass adds. */
#ifndef PLOOPT_TRANSFORM_TEMPORARIES_H
#define PLOOPT_TRANSFORM_TEMPORARIES_H

#include "analysis/access.h"

/* Allocates a buffer of at least these sizes, which are not negative, and frees it after `last`.
 * Its shape is static if the greatest that the sizes can be fit in the cache. */
Value *build_temporary(Builder *b, Analysis *analysis, const Type *element,
                       const Linear *const *sizes, size_t rank, Op *last);

#endif
