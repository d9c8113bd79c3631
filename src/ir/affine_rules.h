/* MLIR's rules for what an affine op may take as a dimension or a symbol. A pass that moves or
 * builds affine ops must keep to them, or use the arith, memref and scf forms instead. */
#ifndef PLOOPT_IR_AFFINE_RULES_H
#define PLOOPT_IR_AFFINE_RULES_H

#include "ir/op.h"

/* For an op that stands, or will stand, in `block`. */
bool affine_is_valid_symbol(const Value *value, const Block *block);
bool affine_is_valid_dim(const Value *value, const Block *block);

#endif
