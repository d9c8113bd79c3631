/* MLIR's rules for what an affine op may take as a dimension or a symbol. A pass that moves or
 * builds affine ops must keep to them, or use the arith, memref and scf forms instead. */
#ifndef PLOOPT_IR_AFFINE_RULES_H
#define PLOOPT_IR_AFFINE_RULES_H

#include "ir/op.h"

/* For an op that stands, or will stand, in `block`. False also where that depends on an unknown op
 * or on a very long chain of definitions. */
bool affine_is_valid_symbol(const Value *value, const Block *block);
bool affine_is_valid_dim(const Value *value, const Block *block);

bool affine_is_induction_variable(const Value *value);

/* Each role allows what those before it allow. */
typedef enum { ROLE_NONE = 1, ROLE_DIM, ROLE_SYMBOL } AffineRole;

/* For the verifier, so it gives the benefit of any doubt. `known` starts empty, and keeps the time
 * for a whole module linear. */
AffineRole affine_possible_role(const Value *value, const Block *block, Map *known);

#endif
