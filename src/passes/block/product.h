/* Register tiles for nests like a matrix product: parallel levels around a loop that carries sums.
 *
 *     parallel (outer levels, tiles of the lane level)
 *       pack what every row reads
 *       parallel (other levels), parallel (groups of rows)
 *         for (the sums) parallel (lanes): one update for each row */
#ifndef PLOOPT_PASSES_BLOCK_PRODUCT_H
#define PLOOPT_PASSES_BLOCK_PRODUCT_H

#include "analysis/nest.h"

typedef struct {
    size_t lane_level, row_level; /* the row level is the band's count if there is none */
    int64_t lanes, rows;
} Tile;

/* Chooses the tile's levels, and cuts its sizes down to theirs. `lane_bytes` is the widest that a
 * row of it may be. False if no level can run in lanes. */
bool tile_choose(Analysis *analysis, Nest *nest, int64_t lane_bytes, int64_t rows, Tile *tile);

void tile_apply(Analysis *analysis, Op *nest, Tile tile);

/* From pack.c */

/* Whether the load stands in loops that carry values. */
bool load_is_summed(const Access *access, const Band *band);

/* Whether what the load reads for one tile of lanes can be gathered once for all rows. */
bool can_pack(Analysis *analysis, const Nest *nest, const Access *load, Tile tile);

/* Gathers it at `b`, makes the load read the result, and returns that buffer. `lanes`
 * is the parallel loop around the load.
 * Returns NULL, and changes nothing, if tiling took a subscript past the limits of linear forms. */
Value *pack(Analysis *analysis, Builder *b, Op *load, const Op *lanes, int64_t lane_count);

#endif
