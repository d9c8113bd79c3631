/* What the ops of the vector dialect mean, and builders for those that a register tile needs. */
#ifndef PLOOPT_IR_VECTOR_H
#define PLOOPT_IR_VECTOR_H

#include "ir/builder.h"

/* vector<LANESxELEMENT> */
const Type *type_vector(Context *cx, const Type *element, int64_t lanes);

/* 1 for a scalar. A scalable vector has a multiple of it. */
static inline int64_t lane_count(const Type *type) {
    return type->kind == TYPE_VECTOR ? type_element_count(type) : 1;
}

/* A load or store of a box of elements that starts at the subscripts. */
typedef struct {
    Value *base;
    OperandRange subscripts; /* for an affine op, the operands of its map */
    const Type *vector;
    Value *stored;  /* NULL for a load */
    Value *mask;    /* NULL if every lane is on */
    Value *padding; /* what a lane that is off reads: a vector, or for a transfer a scalar */
} VectorAccess;

/* The loads and stores of vector and affine, plain or masked, and the transfers. */
static inline bool op_is_vector_access(const Op *op) {
    return (op_kind(op) >= OP_VECTOR_LOAD && op_kind(op) <= OP_VECTOR_TRANSFER_WRITE) ||
           op_is(op, OP_AFFINE_VECTOR_LOAD) || op_is(op, OP_AFFINE_VECTOR_STORE);
}

static inline bool op_is_transfer(const Op *op) {
    return op_is(op, OP_VECTOR_TRANSFER_READ) || op_is(op, OP_VECTOR_TRANSFER_WRITE);
}

VectorAccess vector_access_of(const Op *op);

/* How many dimensions of the vector run along the base. Any others are those of its elements. */
int vector_access_rank(const VectorAccess *access);

enum { BROADCAST_DIMENSION = -1 };

/* The dimension of the base that a dimension of the vector runs along, or BROADCAST_DIMENSION. */
int vector_access_dimension(const Op *op, int vector_dimension);

/* Whether lanes past the end of the base in this dimension of the vector count as off. */
bool vector_access_is_clipped(const Op *op, int vector_dimension);

/* The type of a transfer's mask, which lists the dimensions in the order of the base's. */
const Type *transfer_mask_type(Context *cx, const Op *transfer);

/* (d0, ..., dn) -> (the last `count` of them): the map of a transfer that has none. */
const Attr *attr_minor_identity_map(Context *cx, size_t dim_count, size_t count);

/* With a NULL mask, vector.load and vector.store. Otherwise their masked forms, where a lane that
 * is off loads zero. */
Value *build_vector_load(Builder *b, const Type *vector, Value *memref, ValueList subscripts,
                         Value *mask);
Op *build_vector_store(Builder *b, Value *value, Value *memref, ValueList subscripts, Value *mask);

Value *build_broadcast(Builder *b, Value *scalar, int64_t lanes);
Value *build_shuffle(Builder *b, Value *first, Value *second, const int64_t *lanes, size_t count);

#endif
