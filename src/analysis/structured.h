/* In what orders the iterations of a linalg op on buffers, or of a memref.copy, may run.
 *
 * Such an op means its loops run in order. A "parallel" among its iterator types is taken as a wish
 * to be proved, since operands that overlap or an output that ignores the loop make it false. */
#ifndef PLOOPT_ANALYSIS_STRUCTURED_H
#define PLOOPT_ANALYSIS_STRUCTURED_H

#include "analysis/access.h"
#include "ir/linalg.h"

typedef struct {
    Op *op;
    Structured form;           /* a memref.copy has no body */
    int64_t extents[MAX_RANK]; /* each may be DYNAMIC */
    /* Iterations that differ in such a loop share no element that either writes. */
    bool is_parallel[MAX_RANK];
    bool has_pure_body;
    const char *obstacle; /* why no loop that repeats is parallel, or NULL */
} Space;

/* NULL if the op has a Space, otherwise the reason why not. */
const char *space_refusal(const Op *op);

Space space_of(Analysis *analysis, Op *op);

/* The dimension of the operand that `loop` alone indexes, or -1. */
int space_dimension_of(const Space *space, size_t operand, size_t loop);

/* The trip count, as a constant or as the size of an operand. */
Value *build_extent(Builder *b, const Space *space, size_t loop);

/* Whether the iterations that meet in one output element may run in any order. */
bool space_is_reorderable(const Space *space, bool fast_math);

#endif
