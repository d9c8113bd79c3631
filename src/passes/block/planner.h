/* What the files that choose a product's plan share. A cost is the time of one thread, in units of
 * one op on a vector. */
#ifndef PLOOPT_PASSES_BLOCK_PLANNER_H
#define PLOOPT_PASSES_BLOCK_PLANNER_H

#include "passes/block/plan.h"
#include "support/checked.h"

#include <math.h>

typedef struct {
    const Product *product;
    const Machine *machine;
    TileOptions options;
    int64_t threads;
    int innermost;  /* the last level that is no unit */
    double results; /* of the whole nest */
    TilePlan best;
} PlanSearch;

static inline int64_t at_least_1(double a) {
    return a < 1 ? 1 : a < INT32_MAX ? (int64_t)a : INT32_MAX;
}
static inline double tiles_of(double size, int64_t tile) { return ceil(size / (double)tile); }

static inline double element_bytes(const TileOperand *operand) {
    return (double)type_byte_size(operand->value->type);
}

/* From cache_blocks.c */

/* The trips of the sum's loops that the operand varies with, in one block. */
double block_depth(const Product *product, const TilePlan *plan, const TileOperand *operand);

/* The elements of a window for a block of this many rows and columns. */
double window_elements(const Product *product, const TilePlan *plan, const TileOperand *operand,
                       double rows, double columns);

/* The largest blocks that the cache allows. */
void limit_blocks(const PlanSearch *search, TilePlan *plan);

/* From plan_cost.c */

/* Of one tile, through all the blocks of its sums. */
double tile_cost(const PlanSearch *search, const TilePlan *plan);

/* Deals the tasks to the threads: `split` ways along the columns, and the rest along the rows. */
double threaded_cost(const PlanSearch *search, TilePlan *plan, int64_t split, double tile);

/* Of what the body does outside its sums, for one result, if vectors run along this level. */
double epilogue_cost(const PlanSearch *search, int level, double lanes);

/* Of one result's sums as they are. Vectors run along a sum that may be reordered and reads
 * densely, and then its lanes are added up. Otherwise a few rows run at once, in scalars. */
double untiled_cost(const PlanSearch *search, const SumNest *sum);

#endif
