/* Tiles a time loop together with the sweeps in its body. Each sweep is shifted behind those that
 * it reads from, and each step behind the last, until no dependence points to an earlier tile.
 * Tiles that are far enough apart in time and in space are independent, and run as one wavefront.
 *
 *   for t                         for wave
 *     for i in 1..n                 parallel for each tile (t0, x) of the wave
 *       B[i] = f(A[i-1..i+1])  ->     for t in t0..t0+steps,  with at = x - 2 * (t - t0)
 *     for i in 1..n                     for i in max(1, at)..min(n, at+side)
 *       A[i] = f(B[i-1..i+1])             B[i] = f(A[i-1..i+1])
 *                                       for i in max(1, at-1)..min(n, at-1+side)
 *                                         A[i] = f(B[i-1..i+1])
 *
 * A sweep's place in space is that of the element which it stores, so one that updates a single
 * row, such as a boundary, runs in the one tile that holds the row. */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_TIME_TILE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_TIME_TILE_H

#include "analysis/dependence_graph.h"
#include "transform/primitives/primitive.h"

enum { MAX_SPACE_RANK = 3 };

/* Where a sweep works in one dimension of space: at `iv` + `offset`, or without one at `offset`. */
typedef struct {
    Value *iv;
    const Linear *offset;
    int64_t shift;
} SweepPosition;

typedef struct {
    Op *op; /* in the body of the time loop */
    SweepPosition at[MAX_SPACE_RANK];
} Sweep;

typedef struct {
    int64_t skew;              /* how far a tile moves back with each step of time */
    const Linear *first, *end; /* of the shifted positions of all the sweeps */
} SpaceDimension;

typedef struct {
    Refusal refusal; /* for dimension `rank`, or for the loop as a whole */
    Op *time;
    VEC(Sweep) sweeps;
    size_t rank; /* how many of the outer dimensions of space may be tiled */
    SpaceDimension space[MAX_SPACE_RANK];
} TimeTiling;

/* The graph's root is the time loop. */
TimeTiling time_tiling_plan(const DependenceGraph *graph);

/* The sides are for the first `rank` dimensions, at least one. No size is over MAX_TIME_TILE. */
enum { MAX_TIME_TILE = 1 << 14 };
void nest_time_tile(Analysis *analysis, const TimeTiling *plan, int64_t steps, const int64_t *sides,
                    size_t rank);

#endif
