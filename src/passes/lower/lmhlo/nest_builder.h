/* Builds the nest of some lmhlo ops at one place in a block, with its sizes and subscripts. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_NEST_BUILDER_H
#define PLOOPT_PASSES_LOWER_LMHLO_NEST_BUILDER_H

#include "analysis/lmhlo.h"
#include "passes/lower/lower.h"

/* What holds in a block from the op that is being lowered onward. */
typedef struct {
    Shapes shapes;
    Map sizes; /* a class of sizes -> Value. Sharing one lets the fuser see equal bounds. */
} BlockShapes;

/* Three sections of code, in this order, that can each grow at any time. */
typedef struct {
    Lowering *lowering;
    Arena *arena;
    BlockShapes *known;
    Builder setup;    /* sizes and offsets */
    Builder prologue; /* initial values */
    Builder loops;
} NestBuilder;

/* An op that only holds a place in a block, until the caller erases it. */
Op *build_marker(Builder *b);

/* Directly before `anchor`. New ops get its place in the source. */
NestBuilder nest_builder_open(Lowering *lowering, BlockShapes *known, Op *anchor);
void nest_builder_close(const NestBuilder *builder);

Value *shared_index(const NestBuilder *builder, int64_t number);
Value *shared_size(NestBuilder *builder, Value *buffer, int dimension);

/* From 0 to `size`. */
NestLevel loop_up_to(const NestBuilder *builder, Value *size, bool is_parallel);

/* Builds loops over the buffer's elements at `b`, sets `subscripts`, and returns their body. */
Builder build_loops_over(NestBuilder *builder, Builder b, Value *buffer, bool is_parallel,
                         Value **subscripts);

/* In the prologue. */
void fill_in_prologue(NestBuilder *builder, Value *buffer, Value *value);

static inline ValueList subscripts_of(const Value *buffer, Value *const *subscripts) {
    return (ValueList){subscripts, (size_t)buffer->type->rank};
}

/* These leave out what a constant 0 or 1 makes needless. */
Value *build_sum(Builder *b, Value *left, Value *right);
Value *build_product(Builder *b, Value *left, Value *right);

/* One dimension of a buffer whose elements are set `dilation` apart, after `low` of padding. */
typedef struct {
    Value *low, *dilation, *size;
} Padding;

/* The subscript of the element at `place`. Narrows `*is_inside`, which is NULL for true, to the
 * places that hold one. */
Value *build_unpadded_index(const NestBuilder *builder, Builder *b, Padding padding, Value *place,
                            Value **is_inside);

/* In the `then` (0) or `else` (1) region of an scf.if, before its terminator. */
Builder builder_in_branch(Context *cx, const Op *choice, size_t region);

#endif
