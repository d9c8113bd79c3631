/* Computes the results of ops on tensors from constant operands. */
#ifndef PLOOPT_PASSES_PRECOMPUTE_EVALUATE_H
#define PLOOPT_PASSES_PRECOMPUTE_EVALUATE_H

#include "ir/op.h"
#include "ir/value_map.h"

typedef struct {
    Context *cx;
    Arena *arena;
    const Op *module;
    ValueMap
        elements; /* a tensor -> its bytes, in row-major order, as a dense attribute has them */
    uint64_t steps_left; /* a step is one scalar op, or the move of one element */
} Evaluator;

/* Whether the value is a constant whose elements are all in the file. */
bool is_readable_constant(const Op *module, const Value *value);

/* Whether `evaluate_op` takes the op, once it has the operands that `is_read_operand` names. The
 * result must be the same on every machine, so functions such as exp are not taken. */
bool is_evaluable(Context *cx, const Op *op);
bool is_read_operand(const Op *op, size_t operand);

/* Adds the op's results to `elements`. Each tensor that it reads must be there, or be a readable
 * constant. False if the steps run out or a result is undefined. */
bool evaluate_op(Evaluator *e, const Op *op);

#endif
