/* Makes ops at an insertion point. */
#ifndef PLOOPT_IR_BUILDER_H
#define PLOOPT_IR_BUILDER_H

#include "ir/op.h"

typedef struct {
    Context *cx;
    Block *block;
    Op *before;          /* NULL for the block's end */
    SourceOffset offset; /* given to each new op, so that remarks point at its origin */
} Builder;

static inline Builder builder_before(Context *cx, Op *op) {
    return (Builder){cx, op->block, op, op->offset};
}

static inline Builder builder_after(Context *cx, Op *op) {
    return (Builder){cx, op->block, op->next, op->offset};
}

/* At the start of the op's body, or at its end but before the terminator. */
Builder builder_at_start(Context *cx, Op *parent);
Builder builder_at_end(Context *cx, Op *parent);

/* The `predicate` attributes of arith.cmpi and arith.cmpf. */
typedef enum {
    CMPI_EQ,
    CMPI_NE,
    CMPI_SLT,
    CMPI_SLE,
    CMPI_SGT,
    CMPI_SGE,
    CMPI_ULT,
    CMPI_ULE,
    CMPI_UGT,
    CMPI_UGE
} IntegerPredicate;

typedef enum {
    CMPF_FALSE,
    CMPF_OEQ,
    CMPF_OGT,
    CMPF_OGE,
    CMPF_OLT,
    CMPF_OLE,
    CMPF_ONE,
    CMPF_ORD,
    CMPF_UEQ,
    CMPF_UGT,
    CMPF_UGE,
    CMPF_ULT,
    CMPF_ULE,
    CMPF_UNE,
    CMPF_UNO,
    CMPF_TRUE
} FloatPredicate;

/* Ignores the spec's offset. */
Op *build(Builder *b, OpSpec spec);

/* An op with no result, and one with a single result. */
Op *build_op(Builder *b, OpKind kind, ValueList operands);
Value *build_value(Builder *b, OpKind kind, ValueList operands, const Type *type);

/* Constants get names such as `c0`, `c1_i32` and `cst`, as in mlir-opt. */
Value *build_constant(Builder *b, const Attr *value);
Value *build_integer(Builder *b, const Type *type, int64_t value);
Value *build_index(Builder *b, int64_t value);
Value *build_float(Builder *b, const Type *type, double value);
Value *build_zero(Builder *b, const Type *scalar);

/* The result has the type of the first operand. */
Value *build_unary(Builder *b, OpKind kind, Value *operand);
Value *build_binary(Builder *b, OpKind kind, Value *left, Value *right);

Value *build_cmpi(Builder *b, IntegerPredicate predicate, Value *left, Value *right);
Value *build_cmpf(Builder *b, FloatPredicate predicate, Value *left, Value *right);
Value *build_select(Builder *b, Value *condition, Value *if_true, Value *if_false);

/* affine.apply, affine.min or affine.max. */
Value *build_affine(Builder *b, OpKind kind, AffineMap map, ValueList operands);

/* A constant where the size is static, otherwise memref.dim or tensor.dim. */
Value *build_dim(Builder *b, Value *shaped, size_t dimension);

Value *build_alloc(Builder *b, const Type *type, ValueList dynamic_sizes);
Value *build_load(Builder *b, Value *memref, ValueList indices);
Op *build_store(Builder *b, Value *value, Value *memref, ValueList indices);

/* An entry of a list such as a subview's sizes: `value`, or `constant` where that is NULL. */
typedef struct {
    Value *value;
    int64_t constant;
} MixedIndex;

/* Each array has an entry for each dimension of the source. The rank is kept. */
Value *build_subview(Builder *b, Value *source, const MixedIndex *offsets, const MixedIndex *sizes,
                     const MixedIndex *strides);

/* The same without the dimensions that `is_dropped` marks, which have size 1. */
Value *build_reduced_subview(Builder *b, Value *source, const MixedIndex *offsets,
                             const MixedIndex *sizes, const MixedIndex *strides,
                             const bool *is_dropped);

/* Any op whose operands are `shaped`, then the offsets, sizes and strides of the last of those. */
Op *build_slicing(Builder *b, OpKind kind, ValueList shaped, const MixedIndex *const lists[3],
                  const Type *type);

/* The list as an op holds it: an attribute with DYNAMIC wherever a value stands. The values are
 * appended to `operands`. */
const Attr *mixed_list_split(Context *cx, const MixedIndex *list, size_t count, Value **operands,
                             size_t *operand_count);

/* An scf.for has its bounds and its step, and then the initial values of what it carries. */
enum { FOR_FIRST_INIT = 3 };

/* Each body ends in its terminator. That of scf.for yields the carried values unchanged, and
 * those of scf.if yield nothing, until the caller sets their operands. */
Op *build_for(Builder *b, Value *lower, Value *upper, Value *step, ValueList inits);
Op *build_parallel(Builder *b, ValueList lowers, ValueList uppers, ValueList steps);
Op *build_if(Builder *b, Value *condition, TypeList results, bool with_else);

/* Sets `operandSegmentSizes`. */
void op_set_segments(Context *cx, Op *op, const int64_t *sizes, size_t count);

#endif
