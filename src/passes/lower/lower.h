/* What the parts of the lowering share. */
#ifndef PLOOPT_PASSES_LOWER_LOWER_H
#define PLOOPT_PASSES_LOWER_LOWER_H

#include "analysis/access.h"
#include "ir/limits.h"
#include "passes/lower/extents.h"
#include "passes/pass.h"

typedef struct {
    PassRun *run;
    Analysis *analysis;
    bool is_sequential; /* scf.for alone is wanted */
    Map constants;      /* Block -> those at its start */
    Extents extents;
    /* For lmhlo ops */
    Map shapes;       /* Block -> BlockShapes */
    Map content_uses; /* an output -> their number in the input */
    ValueVec temporaries;
} Lowering;

/* An index constant at the start of the block, shared by all the nests there. */
Value *lowering_index(Lowering *lowering, Block *block, int64_t number);

typedef struct {
    Value *lower, *upper, *step;
    bool is_parallel;
    Value *iv; /* set by lowering_build_nest */
} NestLevel;

/* Builds the levels in order, neighbouring parallel ones as one scf.parallel. Returns a builder in
 * the innermost body, or `b` itself if there are no levels. */
Builder lowering_build_nest(const Lowering *lowering, Builder b, NestLevel *levels, size_t count);

/* Each replaces the op with loops and returns NULL, or leaves it and returns the reason. */
const char *lower_structured(Lowering *lowering, Op *op);
const char *lower_tiled_loop(Lowering *lowering, Op *op);
const char *lower_lmhlo(Lowering *lowering, Op *op);
const char *lower_fusion(Lowering *lowering, Op *fusion);

/* Before the first lmhlo op of a function is lowered, and after the last. */
void lmhlo_prepare(Lowering *lowering, Op *function);
void lmhlo_finish(Lowering *lowering);

#endif
