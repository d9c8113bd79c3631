/* The parts of decompose.h. Each builds what takes the place of the op's result, or returns NULL,
 * having built nothing, where it can't. */
#ifndef PLOOPT_TRANSFORM_DECOMPOSE_DECOMPOSE_OPS_H
#define PLOOPT_TRANSFORM_DECOMPOSE_DECOMPOSE_OPS_H

#include "ir/limits.h"
#include "ir/tensor_builder.h"
#include "transform/decompose.h"

Value *decompose_pack(Builder *b, Op *op);
Value *decompose_unpack(Builder *b, Op *op);
Value *decompose_gather(Builder *b, Op *op);
Value *decompose_scatter(Builder *b, Op *op);

/* Replaces the uses of the results itself. False if the op stays. */
bool decompose_bufferization_op(Builder *b, Arena *arena, Op *op);

#endif
