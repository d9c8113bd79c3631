/* What the parts of `legalize` share.
 *
 * An op is replaced by values without signs: a tensor, or a scalar that stands for each of its
 * elements, as every tensor of rank 0 does. Each is wrapped in a value of the old type, so the IR
 * is valid after every step. Later ops look through the wrappers, and through broadcasts and
 * transposes, and what nothing needs in the end is erased. */
#ifndef PLOOPT_PASSES_LEGALIZE_LEGALIZE_H
#define PLOOPT_PASSES_LEGALIZE_LEGALIZE_H

#include "ir/tensor_builder.h"
#include "ir/value_map.h"
#include "passes/pass.h"
#include "transform/hlo_elements.h"

typedef struct {
    PassRun *run;
    Context *cx;
    Arena *arena;
    Builder b;
    ValueMap views;    /* a tensor -> the View that has its elements */
    ValueMap signless; /* a tensor of `si` or `ui` elements -> the same without the sign */
} Legalizer;

/* Each builds what stands for the op, and ends in replace_result for each result. */
typedef void Legalization(Legalizer *l, Op *op);

Legalization legalize_elementwise, legalize_map, legalize_bitcast, legalize_batch_norm;
Legalization legalize_constant, legalize_iota, legalize_dimension_size, legalize_broadcast,
    legalize_transpose, legalize_reshape, legalize_reverse, legalize_slice, legalize_pad,
    legalize_concatenate, legalize_dynamic_slice, legalize_dynamic_update_slice;
Legalization legalize_gather, legalize_scatter;
Legalization legalize_dot, legalize_convolution;
Legalization legalize_reduce, legalize_reduce_window, legalize_select_and_scatter;
Legalization legalize_sort, legalize_top_k;
Legalization legalize_while, legalize_branches, legalize_composite;

/* The ops from `first` up to `end`, which may be NULL. Keeps the insertion point: legalize.c */
void legalize_ops(Legalizer *l, Op *first, Op *end);

/* Builds what a region of one block returns for these scalars, as scalars. */
ValueList apply_region(Legalizer *l, const Region *region, ValueList arguments);

/* Values: values.c. Those that are asked about may have signs, and those returned have none. */

enum { AT_ZERO = -1 };

/* Where the elements of a tensor are. */
typedef struct {
    Value *source; /* a tensor or a scalar; NULL for an iota, whose element is its one subscript */
    DimList follows; /* for each subscript of the source, one of the tensor's own, or AT_ZERO */
} View;

View view_of(const Legalizer *l, Value *value);

/* The tensor of this type that the view gives. */
Value *build_view(Legalizer *l, const View *view, const Type *type);

/* Notes that the view has the tensor's elements. */
void remember_view(Legalizer *l, const Value *tensor, const View *view);

/* The scalar that each element is known to be, or NULL. Builds nothing. */
Value *splat_of(const Legalizer *l, Value *value);

Value *tensor_of(Legalizer *l, Value *value);
Value *scalar_of(Legalizer *l, Value *value);

/* A scalar for rank 0, and otherwise a tensor. */
Value *unwrap(Legalizer *l, Value *value);
const Type *unwrapped_type(const Legalizer *l, const Type *type);

/* A value of the type, which is a tensor's and may have a sign. */
Value *wrap(Legalizer *l, Value *value, const Type *type);
void replace_result(Legalizer *l, Op *op, size_t index, Value *value);
void replace_results(Legalizer *l, Op *op, ValueList values);

Value *element_at(Legalizer *l, Value *tensor, Value *const *subscripts);
Value *with_element(Legalizer *l, Value *tensor, Value *const *subscripts, Value *element);

/* An integer of the type as an index, brought into a range that holds 0. */
Value *clamped_index(Legalizer *l, Value *integer, const Type *type, int64_t least, int64_t most);

static inline const Type *element_type(const Value *value) { return value->type->element; }

static inline const Type *shaped_type(const Legalizer *l, const Type *element,
                                      const DimList *shape) {
    return type_tensor(l->cx, type_without_sign(l->cx, element), shape->count, shape->items);
}

/* Whole tensors: tensors.c */

Value *empty_tensor(Builder *b, const Type *type);
Value *filled_tensor(Legalizer *l, Value *scalar, const DimList *shape);
Value *converted_tensor(Legalizer *l, Value *tensor, const Type *element);
Value *reshaped_tensor(Legalizer *l, Value *tensor, const DimList *shape);
Value *reversed_tensor(Legalizer *l, Value *tensor, const DimList *dimensions);

/* A strided box in a tensor. */
typedef struct {
    MixedIndex offsets[MAX_RANK], sizes[MAX_RANK], strides[MAX_RANK];
} TensorPart;

/* At offset 0, with stride 1. */
TensorPart whole_part(const Type *shaped);
Value *part_of(Legalizer *l, Value *tensor, const TensorPart *part);
Value *with_part(Legalizer *l, Value *tensor, const TensorPart *part, Value *elements);

/* The elements stand `step` apart. A negative edge cuts some off. */
typedef struct {
    int64_t low[MAX_RANK], high[MAX_RANK], step[MAX_RANK];
} TensorPadding;

/* What the window asks for in these dimensions, and none in the others. */
TensorPadding padding_for(const HloWindow *window, const DimList *dimensions);
Value *padded_tensor(Legalizer *l, Value *tensor, Value *scalar, const TensorPadding *padding);

/* linalg.generic: generic.c. Open it, read its inputs, name its outputs, and close it. Meanwhile
 * the insertion point is in its body. */

typedef struct {
    const AffineExpr *at[MAX_RANK];
} LoopSubscripts;

typedef struct {
    Legalizer *l;
    Builder outside;
    DimList extents;
    bool is_reduction[MAX_RANK];
    bool has_extent[MAX_RANK]; /* whether an operand's size gives it */
    ValueVec operands;
    VEC(const Attr *) maps;
    size_t output_count;
} Generic;

/* With a parallel loop for each dimension of the shape. */
Generic generic_open(Legalizer *l, const DimList *shape);

/* Adds a loop inside the others, before any operand is named, and returns its variable. */
const AffineExpr *generic_add_loop(Generic *g, int64_t extent, bool is_reduction);

/* The first loops, in order. */
LoopSubscripts generic_identity(const Generic *g);

Value *generic_read(Generic *g, Value *tensor, const LoopSubscripts *subscripts);

/* Makes the tensor an output, and returns its element so far. */
Value *generic_update(Generic *g, Value *tensor, const LoopSubscripts *subscripts);

/* Yields an element for each output, and returns the results. */
ValueList generic_close(Generic *g, ValueList elements);

/* Both, for one new tensor with an element for each iteration. */
Value *generic_collect(Generic *g, Value *element);

/* scf ops that carry values: carrying.c. Opening one moves the insertion point into it, and makes
 * `carried` the values there. Closing the innermost yields `carried`, moves the insertion point
 * behind it, and makes `carried` its results. */

/* Returns the induction variable. */
Value *open_loop(Legalizer *l, Value *lower, Value *upper, ValueVec *carried);
Value *open_counted_loop(Legalizer *l, int64_t count, ValueVec *carried);

/* The values stay as they are unless the condition holds. */
void open_condition(Legalizer *l, Value *condition, const ValueVec *carried);

/* An scf.while: open it, build the test, then enter its body. */
void open_while(Legalizer *l, ValueVec *carried);
void enter_while_body(Legalizer *l, Value *condition, ValueVec *carried);

void close_scopes(Legalizer *l, int count, ValueVec *carried);

#endif
