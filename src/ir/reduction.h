/* The kinds of reduction of affine.parallel and memref.atomic_rmw. */
#ifndef PLOOPT_IR_REDUCTION_H
#define PLOOPT_IR_REDUCTION_H

#include "ir/op.h"

/* The op that a value of MLIR's AtomicRMWKind stands for, or OP_UNKNOWN for `assign`. */
OpKind reduction_op(int64_t kind);

/* The scalar, as ir/scalar.h holds it, that changes nothing when this op combines it with another.
 */
uint64_t reduction_neutral(OpKind combiner, const Type *type);

#endif
