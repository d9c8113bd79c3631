/* Chooses how a product is cut: the axes and shape of its register tile, the blocks that keep its
 * operands in the cache, and so the tasks that threads can share. It only estimates. */
#ifndef PLOOPT_PASSES_BLOCK_PLAN_H
#define PLOOPT_PASSES_BLOCK_PLAN_H

#include "passes/block/operands.h"

enum { MAX_TILE_ROWS = 16 };

typedef struct {
    bool fast_math, may_use_vectors;
    int64_t rows, row_bytes; /* of the tile, where the user has chosen them; otherwise 0 */
} TileOptions;

/* The rows or the columns. Their tiles are dealt evenly into as few blocks as these allow. */
typedef struct {
    int64_t tile;           /* the size of a tile */
    int64_t block_tiles;    /* the most tiles in a block */
    int64_t block_multiple; /* of which the number of blocks is one, if there are enough tiles */
} AxisCut;

typedef struct {
    TileKernel kernel;
    AxisCut rows, columns;
    int64_t lanes; /* of a vector; the columns of a tile are a multiple of it */
    /* For each loop of a sum, its trips in one block, or 0 if it is not cut. A loop is cut only if
     * those around it are static, and take one trip a block. */
    int64_t block_trips[MAX_PRODUCT_LOOPS];
    bool uses_vectors, fuses_products;
    double cost;
} TilePlan;

/* False if tiles are not expected to be faster than the sums as they are. */
bool plan_choose(const Product *product, TileOptions options, TilePlan *plan);

/* Whether sums are put aside between blocks, so that a task holds those of all its tiles. */
bool plan_suspends_sums(const Product *product, const TilePlan *plan);

/* Whether the last tile of columns is moved back to end with them. Otherwise it is padded. */
bool plan_overlaps_tiles(const Product *product, const TilePlan *plan);

#endif
