/* The meaning of a structured linalg op: an iteration space, a map from it to each operand, and
 * a body on elements. A named op has the same region as in MLIR's generic form. */
#ifndef PLOOPT_IR_LINALG_H
#define PLOOPT_IR_LINALG_H

#include "ir/limits.h"
#include "ir/op.h"

typedef struct {
    size_t input_count, output_count; /* operands are the inputs, then the outputs */
    size_t loop_count;
    bool is_reduction[MAX_RANK];
    const AffineMap *const *maps; /* one for each operand, without symbols; in the context */
    Block *body;                  /* an argument for each operand; ends in linalg.yield */
} Structured;

/* For a verified op with the trait STRUCTURED. */
Structured linalg_describe(Context *cx, const Op *op);

/* Gives an op whose custom form has no body the one that it implies, in its empty region.
 * Fails with a located error where the operand types allow none. */
void linalg_build_body(Context *cx, Op *op);

/* An operand and a dimension of it whose size is the trip count of `loop`; a static one if any. */
typedef struct {
    size_t operand, dimension;
} OperandDim;

OperandDim linalg_loop_extent(const Op *op, const Structured *structured, size_t loop);

#endif
