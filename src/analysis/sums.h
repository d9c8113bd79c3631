/* Loops whose iterations are tied only by reductions that may be reordered. Threads can share such
 * a loop if each gathers partial sums of its own. */
#ifndef PLOOPT_ANALYSIS_SUMS_H
#define PLOOPT_ANALYSIS_SUMS_H

#include "analysis/reduction.h"
#include "ir/limits.h"

/* An update of the same box of cells in every iteration. Each cell of the box is updated. */
typedef struct {
    Update update;
    Value *target;
    const Linear *lower[MAX_RANK], *extent[MAX_RANK]; /* an extent fits, and is not negative */
} CellSum;

/* Each sum takes one more search for a dependence. */
enum { MAX_CELL_SUMS = 8 };

typedef struct {
    bool are_all_ties; /* nothing else ties the iterations; if false, the rest means nothing */
    CellSum in_cells[MAX_CELL_SUMS]; /* none if the loop has results, which are then the sums */
    size_t cell_sum_count;
} LoopSums;

/* For a sequential loop of one dimension. */
LoopSums sums_of(Analysis *analysis, const Op *loop, bool fast_math);

#endif
