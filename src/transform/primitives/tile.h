/* Tiles a band: loops of a perfect nest in which no dependence points backward. Bounds may depend
 * on the outer loops of the band.
 *
 *   for i in 0..n               for ii in 0..n step 32
 *     for j in 0..i       ->      for jj in 0..min(ii+32, n)-1 step 32
 *       S(i, j)                     for i in ii..min(ii+32, n)
 *                                     for j in jj..min(jj+32, i)
 *                                       S(i, j)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_TILE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_TILE_H

#include "transform/primitives/permute.h"

typedef struct {
    Refusal refusal;
    Op *outer;
    size_t count;
    struct {
        Value *iv;
        int64_t size;     /* 0 leaves the loop whole, inside the tile */
        bool is_parallel; /* whether its tiles may be */
    } loops[MAX_NEST_DEPTH];
} Tiling;

/* `sizes` are for the first `count` variables of the perfect nest at `outer`. */
Tiling tiling_plan(Analysis *analysis, Op *outer, const int64_t *sizes, size_t count,
                   bool fast_math);

/* Returns the variables of the loops over the tiles, one for each size that is not 0. The loops
 * within a tile keep their variables. */
ValueVec nest_tile(Analysis *analysis, const Tiling *plan);

/* Cuts a loop over tiles before its partial tile, if it may have one, so that `iv` has a constant
 * trip count in all the others. */
void separate_full_tiles(Analysis *analysis, Value *tile, Value *iv);

#endif
