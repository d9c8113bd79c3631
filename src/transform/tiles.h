/* Cuts linalg ops on buffers into tiles: scf.for loops over the origins of the tiles, and the same
 * op on subviews within them. Several ops can share one nest. */
#ifndef PLOOPT_TRANSFORM_TILES_H
#define PLOOPT_TRANSFORM_TILES_H

#include "analysis/structured.h"

enum { NOT_TILED = -1 };

/* An op, and the level of the nest that cuts each of its loops. It uses the first `depth` levels,
 * each once, and stands in the last of them. */
typedef struct {
    Space space;
    int levels[MAX_RANK];
    size_t depth;
} Tiled;

/* Why none of the op's loops can be cut, and why this one can't. NULL if there is no such reason.
 * Neither looks at the order of the iterations. */
const char *tile_refusal(const Space *space);
const char *tile_loop_refusal(const Space *space, size_t loop);

/* The level that cuts a dimension of an operand into tiles that do not overlap; NOT_TILED if no
 * level touches it, and `depth` if one does in another way. */
int tiled_level_of(const Tiled *tiled, size_t operand, size_t dimension);

/* A name for the variable of one of an op's loops: i, j, k, or ii, jj, kk for a `length` of 2.
 * NULL once the letters run out. */
const Name *loop_letters(Context *cx, size_t loop, size_t length);

/* The ops are in the order of their block. The nest takes the place of the last, which uses all
 * its levels; `sizes` has the tile size of each. */
void tiles_build(Context *cx, Arena *arena, const Tiled *ops, size_t count, const int64_t *sizes);

#endif
