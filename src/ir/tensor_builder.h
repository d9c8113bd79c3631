/* Makes tensor and linalg ops. Those that say so take memrefs as well. */
#ifndef PLOOPT_IR_TENSOR_BUILDER_H
#define PLOOPT_IR_TENSOR_BUILDER_H

#include "ir/builder.h"

/* A constant where the size is static, otherwise the result of a dim op. Of a memref too. */
MixedIndex build_size(Builder *b, Value *shaped, size_t dimension);
void build_sizes(Builder *b, Value *shaped, MixedIndex *sizes);

Value *build_mixed_index(Builder *b, MixedIndex index);

/* Each is a constant if its operands are. */
MixedIndex build_size_sum(Builder *b, MixedIndex left, MixedIndex right);
MixedIndex build_size_product(Builder *b, const MixedIndex *factors, size_t count);

Value *build_empty(Builder *b, const Type *element, const MixedIndex *sizes, int rank);
Value *build_empty_like(Builder *b, Value *shaped, const Type *element);
Value *build_sized_alloc(Builder *b, const Type *element, const MixedIndex *sizes, int rank);

/* The memref of the same shape and elements, with the identity layout. */
const Type *buffer_type(Context *cx, const Type *shaped);

/* Writes the tensor to the memref. */
void build_materialize(Builder *b, Value *tensor, Value *memref);

/* Of an index or a signed integer. */
Value *build_as_index(Builder *b, Value *integer);

/* The result, or `output` itself if that is a memref. */
Value *build_fill(Builder *b, Value *scalar, Value *output);

typedef struct {
    ValueList inputs, outputs; /* tensors or memrefs */
    const Attr *const *maps;   /* one for each operand; NULL if all are the identity */
    const bool *is_reduction;  /* one for each loop; NULL if none is */
} GenericSpec;

/* A linalg.generic. `body` is set to its block, which has its arguments and lacks its yield. */
Op *build_generic(Builder *b, GenericSpec spec, Builder *body);
Value *build_linalg_index(Builder *b, size_t loop);

Value *build_extract(Builder *b, Value *tensor, ValueList indices);
Value *build_insert(Builder *b, Value *scalar, Value *tensor, ValueList indices);

/* Each array has an entry for each dimension of the whole. The rank is kept. */
Value *build_extract_slice(Builder *b, Value *whole, const MixedIndex *offsets,
                           const MixedIndex *sizes, const MixedIndex *strides);
Value *build_insert_slice(Builder *b, Value *part, Value *whole, const MixedIndex *offsets,
                          const MixedIndex *sizes, const MixedIndex *strides);

/* The `reassociation` of a reshape whose groups, in order, have these numbers of dimensions. */
const Attr *attr_reassociation(Context *cx, const size_t *group_sizes, size_t group_count);

/* Of a tensor or a memref, as `type` is. */
Value *build_collapse(Builder *b, Value *source, const Attr *reassociation, const Type *type);

/* `sizes` has an entry for each dimension of `type`; it may be NULL if they are all static. */
Value *build_expand(Builder *b, Value *source, const Attr *reassociation, const Type *type,
                    const MixedIndex *sizes);

/* A tensor.cast or memref.cast, unless the value has the type already. */
Value *build_shape_cast(Builder *b, Value *shaped, const Type *type);

#endif
