/* Scalar arithmetic on slots, which may be undefined. */
#ifndef PLOOPT_INTERP_COMPUTE_H
#define PLOOPT_INTERP_COMPUTE_H

#include "interp/interpreter.h"
#include "ir/scalar.h"

/* Faults on a division by zero or by an undefined value. */
Slot compute_scalar(Interpreter *m, const ScalarOp *scalar, const Slot *operands, size_t count);

/* For ops whose operands and result have one type. */
Slot compute_binary(Interpreter *m, OpKind kind, const Type *type, Slot left, Slot right);

/* `kind` is a value of MLIR's AtomicRMWKind, as in memref.atomic_rmw and affine.parallel. */
Slot compute_reduction(Interpreter *m, int64_t kind, const Type *type, Slot total, Slot value);
Slot reduction_identity(Interpreter *m, int64_t kind, const Type *type);

#endif
