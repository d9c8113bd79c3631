/* Sliding windows. The input of a convolution depends on its loops only through sums such as
 * 2 * row + tap, so a block of results needs a small box of it, and not a copy for each tap. */
#ifndef PLOOPT_PASSES_BLOCK_WINDOW_H
#define PLOOPT_PASSES_BLOCK_WINDOW_H

#include "passes/block/product.h"

/* A sum of multiples of loop variables that takes every value between its least and its greatest.
 * No loop is in two axes of a window. */
typedef struct {
    int64_t factors[MAX_PRODUCT_LOOPS];
    LoopSet loops;
    int unit_loop; /* one whose factor is 1 or -1 */
} WindowAxis;

/* Its axes are in the order of the buffer that the formula reads. */
typedef VEC(WindowAxis) WindowAxes;

/* The axes along which the formula varies with `loops`, the others being fixed. Empty unless there
 * are such axes and one of them slides, which is to say that it has several loops. The axis of the
 * loop `last`, if there is one, comes last and has a positive factor for it. */
WindowAxes window_of(const Product *product, const OpVec *formula, LoopSet loops, int last);

#endif
