/* What the files that build a product's tiles share. tasks.c shows the loops that they make. */
#ifndef PLOOPT_PASSES_BLOCK_TILER_H
#define PLOOPT_PASSES_BLOCK_TILER_H

#include "passes/block/counts.h"
#include "passes/block/iteration.h"
#include "passes/block/plan.h"

/* The steps of a loop that the current block covers. `capacity` is a bound on `count`, and is a
 * constant wherever one is known. */
typedef struct {
    Value *start, *count, *capacity;
} BlockRange;

/* The rows or the columns, and the tiles of them that the current block covers. */
typedef struct {
    Value *size, *tile_count, *block_count;
    BlockRange tiles;
} BlockedAxis;

typedef struct {
    const Product *product;
    const TilePlan *plan;
    Context *cx;
    Arena *arena;
    Value *zero, *one;
    Iteration task; /* it has the levels that are neither rows nor columns */
    BlockedAxis rows, columns;
    BlockRange ranges[MAX_PRODUCT_LOOPS];
    Value **packed; /* a buffer for each operand of the kernel that has one */
    Map sums;       /* a result of a sum -> the buffer that holds it for the tiles */
} Tiler;

/* One register tile. */
typedef struct {
    Iteration rows[MAX_TILE_ROWS]; /* those past the last row repeat it */
    Value *first_row, *first_column;
    Value *column_tile; /* counted within the block */
    Value *sums_row;    /* where its rows start in the buffers of sums */
} RegisterTile;

static inline Value **tiler_packed(const Tiler *tiler, const TileOperand *operand) {
    return &tiler->packed[operand - tiler->plan->kernel.operands.items];
}

/* From tasks.c */

/* Replaces the product's nest. */
void tiles_replace_nest(const Product *product, const TilePlan *plan);

/* Of a tile of columns, counted over the whole nest. */
Value *tiler_first_column(const Tiler *tiler, Builder *b, Value *tile);

/* From pack.c. Each returns the buffer, which the caller frees. */

Value *pack_block_panels(const Tiler *tiler, Builder *b, const TileOperand *operand);
Value *pack_whole_panels(const Tiler *tiler, Builder *b, const TileOperand *operand);
Value *pack_window(const Tiler *tiler, Builder *b, const TileOperand *operand);
Value *pack_rows(const Tiler *tiler, Builder *b, const TileOperand *operand,
                 const RegisterTile *tile);

/* The subscripts in its buffer of an operand's element. `steps` has the loops of its sum, counted
 * within the block. */
ValueList packed_subscripts(const Tiler *tiler, Builder *b, const TileOperand *operand,
                            const RegisterTile *tile, Value *const *steps, int64_t row,
                            Value *lane);

/* From kernel.c */

/* Runs the block's part of a sum for the tile, from and to the buffers of its results. With
 * `starts`, it begins from the initial values, which are the same for the whole tile. */
void kernel_build(const Tiler *tiler, Builder *b, const RegisterTile *tile, int sum, bool starts);

#endif
