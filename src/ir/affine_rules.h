/* MLIR's rules for what an affine op may take as a dimension or a symbol. A pass that moves or
 * builds affine ops must keep to them, or use the arith, memref and scf forms instead. */
#ifndef PLOOPT_IR_AFFINE_RULES_H
#define PLOOPT_IR_AFFINE_RULES_H

#include "ir/scalar.h"

/* For an op that stands, or will stand, in `block`. False also where that depends on an unknown op
 * or on a very long chain of definitions. */
bool affine_is_valid_symbol(const Value *value, const Block *block);
bool affine_is_valid_dim(const Value *value, const Block *block);

bool affine_is_induction_variable(const Value *value);

/* An scf.parallel needs constants to start from, and arith's ops to combine with. */
static inline bool affine_reductions_are_convertible(const Op *parallel) {
    for (size_t i = 0; i < parallel->result_count; i++)
        if (!scalar_type_has_constants(op_result(parallel, i)->type))
            return false;
    return true;
}

/* Whether no op of another dialect can stand in for it, should its operands break the rules. */
static inline bool op_is_affine_only(const Op *op) {
    return op_is(op, OP_AFFINE_VECTOR_LOAD) || op_is(op, OP_AFFINE_VECTOR_STORE) ||
           op_is(op, OP_AFFINE_PREFETCH) || op_is(op, OP_AFFINE_DMA_START) ||
           op_is(op, OP_AFFINE_DMA_WAIT) || op_has(op, NEEDS_AFFINE) ||
           (op_is(op, OP_AFFINE_PARALLEL) && !affine_reductions_are_convertible(op));
}

/* False where it holds such an op. Then a pass must leave every dimension a dimension. */
bool affine_is_convertible(const Op *root);

/* Each role allows what those before it allow. */
typedef enum { ROLE_NONE = 1, ROLE_DIM, ROLE_SYMBOL } AffineRole;

/* For the verifier, so it gives the benefit of any doubt. `known` starts empty, and keeps the time
 * for a whole module linear. */
AffineRole affine_possible_role(const Value *value, const Block *block, Map *known);

#endif
