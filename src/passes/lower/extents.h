/* The dynamic sizes that linalg ops require to be equal. Nests can fuse only if their bounds are
 * seen to be the same, so each class of sizes is measured on one argument of the function. */
#ifndef PLOOPT_PASSES_LOWER_EXTENTS_H
#define PLOOPT_PASSES_LOWER_EXTENTS_H

#include "analysis/structured.h"

/* Starts as `extents_create(analysis, function)`. */
typedef struct {
    Analysis *analysis;
    const Block *entry;
    Map equal_to;         /* Linear -> another of its class, nearer to the one that stands for it */
    Map is_read;          /* the ops of the entry block whose requirements are known */
    Map tensor_arguments; /* their buffers, which are made before any loop */
} Extents;

Extents extents_create(Analysis *analysis, const Op *function);

/* The number of iterations of one of the op's loops. Ops must be asked about in their order. */
Value *extents_build(Extents *extents, Builder *b, const Space *space, size_t loop);

#endif
