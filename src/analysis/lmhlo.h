/* What grouping and lowering both know of lmhlo ops: their operands' roles, and the shapes that
 * they prove equal. */
#ifndef PLOOPT_ANALYSIS_LMHLO_H
#define PLOOPT_ANALYSIS_LMHLO_H

#include "analysis/linear.h"

/* An lmhlo op on buffers, so neither a fusion nor a terminator. */
static inline bool op_is_lmhlo(const Op *op) {
    return op_kind(op) >= OP_LMHLO_ABS && op_kind(op) < OP_LMHLO_FUSION;
}

static inline bool lmhlo_is_reduction(const Op *op) {
    return op_is(op, OP_LMHLO_REDUCE) || op_is(op, OP_LMHLO_REDUCE_WINDOW);
}

static inline bool lmhlo_is_reshape(const Op *op) {
    return op_is(op, OP_LMHLO_RESHAPE) || op_is(op, OP_LMHLO_DYNAMIC_RESHAPE);
}

/* The operands before this one are read, and the others are overwritten. */
static inline size_t lmhlo_first_output(const Op *op) {
    return op->operand_count - (lmhlo_is_reduction(op) ? op->operand_count / 3 : 1);
}

static inline Value *lmhlo_result(const Op *op) { return op_operand(op, lmhlo_first_output(op)); }

/* Reads an attribute of `count` integers, each `otherwise` if it is absent. False if it has
 * another length. */
bool lmhlo_integers(const Op *op, const char *name, int count, int64_t otherwise, int64_t *values);

/* The uses of a buffer that do more than measure or free it. */
size_t buffer_content_uses(const Value *buffer);

/* Equalities of sizes. Those that an op implies hold only where it is sure to run. */
typedef struct {
    Linears *linears;
    Map same_size;  /* classes of Linears */
    Map same_count; /* classes of buffers, and of the Linears of static counts */
} Shapes;

Shapes shapes_create(Linears *linears);

/* Adds what an lmhlo op requires of its operands. */
void shapes_learn(Shapes *shapes, const Op *op);

/* Stands for all the sizes that are known to equal this one, until more is learnt. */
const void *shapes_size_class(Shapes *shapes, Value *buffer, int dimension);

/* False means unknown. */
bool shapes_same_size(Shapes *shapes, Value *a, int a_dimension, Value *b, int b_dimension);
bool shapes_same_shape(Shapes *shapes, Value *a, Value *b);
bool shapes_same_count(Shapes *shapes, Value *a, Value *b);

#endif
