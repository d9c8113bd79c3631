/* Rewrites the ops that compute whole tensors in terms of structured linalg ops, tensor.empty,
 * slices and reshapes, so that later steps know only those. */
#ifndef PLOOPT_TRANSFORM_DECOMPOSE_H
#define PLOOPT_TRANSFORM_DECOMPOSE_H

#include "ir/builder.h"

/* Whether any op makes or reads a tensor, other than to pass it on or to convert a buffer. */
bool function_has_tensor_work(const Op *function);

/* Whether a memref could hold each tensor among its operands and results. */
bool op_has_plain_tensors(const Op *op, bool may_lack_rank);

/* Whether the attribute gives a tensor's elements in a form that memref.global takes. */
bool constant_has_elements(const Attr *value);

/* The one value of all the elements; NULL if they may differ. */
Value *build_splat_element(Builder *b, const Attr *elements);

/* Returns how many ops it replaced. */
size_t decompose_ops(Context *cx, Arena *arena, Op *function);

#endif
