/* Rewrites the ops that compute whole tensors in terms of structured linalg ops, tensor.empty,
 * slices and reshapes, so that later steps know only those. */
#ifndef PLOOPT_TRANSFORM_DECOMPOSE_H
#define PLOOPT_TRANSFORM_DECOMPOSE_H

#include "ir/builder.h"

/* Whether it makes or reads a tensor, other than to pass it on or to convert a buffer. */
bool op_works_on_tensors(const Op *op);

/* Whether it holds such an op, or another that bufferizing replaces. */
bool function_has_tensor_work(const Op *function);

/* Whether a memref could hold each tensor among its operands and results. */
bool op_has_plain_tensors(const Op *op, bool may_lack_rank);

/* Whether the attribute gives a tensor's elements in a form that memref.global takes. */
bool constant_has_elements(const Attr *value);

/* The one value of all the elements; NULL if they may differ. */
Value *build_splat_element(Builder *b, const Attr *elements);

/* Whether a new buffer of its shape can be cast to the type. */
bool memref_holds_any_buffer(const Type *memref);

/* A new buffer of that type with the source's elements. NULL if the source has no rank, or the type
 * does not hold any buffer. */
Value *build_buffer_copy(Builder *b, Value *source, const Type *type);

/* Replaces a linalg.softmax, on tensors or on buffers. False if its types allow none. */
bool decompose_softmax(Context *cx, Op *op);

/* Returns how many ops it replaced. */
size_t decompose_ops(Context *cx, Arena *arena, Op *function);

#endif
