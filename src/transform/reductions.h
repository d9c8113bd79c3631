/* Parallel loops with results. */
#ifndef PLOOPT_TRANSFORM_REDUCTIONS_H
#define PLOOPT_TRANSFORM_REDUCTIONS_H

#include "analysis/reduction.h"
#include "ir/builder.h"
#include "ir/reduction.h"

/* The value that changes nothing when this op combines it with another. */
Value *build_neutral(Builder *b, OpKind combiner, const Type *type);

/* An scf.reduce that combines each value with the op at its position. */
Op *build_reduce(Builder *b, ValueList values, const OpKind *combiners);

/* Replaces a parallel loop with one that also has the reductions of `other`, a loop of its kind
 * whose body has moved into it. The results of `other` become the last ones. */
Op *parallel_add_reductions(Context *cx, Arena *arena, Op *loop, Op *other);

/* Replaces a sequential loop over an index with an scf.parallel. All its results are reductions
 * that may be reordered, and it carries no dependence through memory. */
void loop_to_parallel_reduction(Analysis *analysis, Op *loop);

#endif
