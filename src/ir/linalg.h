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

size_t linalg_output_count(const Op *op);

/* The maps, as an array, that a named op has when it is given no `indexing_maps`. Its output is
 * its last operand. NULL for linalg.generic and linalg.contract, which imply none. */
const Attr *linalg_default_maps(Context *cx, const Op *op);

/* The body sees elements of memrefs and tensors, and any other operand whole. */
static inline bool linalg_is_indexed(const Type *operand) {
    return operand->kind == TYPE_MEMREF || operand->kind == TYPE_TENSOR;
}

static inline const Type *linalg_element_type(const Type *operand) {
    return linalg_is_indexed(operand) ? operand->element : operand;
}

/* Gives an op whose custom form has no body the one that it implies, in its empty region.
 * Fails with a located error where the operand types allow none. */
void linalg_build_body(Context *cx, Op *op);

/* Whether a named op that is being read has a body that fits its operands. */
bool linalg_has_usable_body(const Op *op);

/* In a verified module, turns each named op whose body computes something else than its name
 * implies into a linalg.generic. */
void linalg_settle_written_bodies(Context *cx, Op *module);

/* An operand and a dimension of it whose size is the trip count of `loop`; a static one if any. */
typedef struct {
    size_t operand, dimension;
} OperandDim;

/* Before the op is verified there may be none: then `operand` is past the last. */
OperandDim linalg_loop_extent(const Op *op, const Structured *structured, size_t loop);

#endif
