/* Loop nests that copy a whole temporary over another buffer, or over a box of it. */
#ifndef PLOOPT_ANALYSIS_COPIES_H
#define PLOOPT_ANALYSIS_COPIES_H

#include "analysis/nest.h"
#include "ir/limits.h"

/* The nest may do other things too. The temporary is allocated in the nest's block, and the
 * other buffer comes from outside that block. */
typedef struct {
    Op *nest, *store;
    Value *from, *to;
    int64_t offsets[MAX_RANK]; /* of the box */
} WholeCopy;

typedef VEC(WholeCopy) WholeCopies;

/* Those that stand directly in the block, in order. */
WholeCopies whole_copies_in(Analysis *analysis, const Block *block);

/* Whether the load or store is in the band's body, and the levels are the dimensions of its memref,
 * in order and whole. */
bool band_covers(Analysis *analysis, const Band *band, const Op *access);

#endif
