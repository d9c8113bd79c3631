/* Linear forms back to ops. The values in a form must be available at the insertion point. */
#ifndef PLOOPT_TRANSFORM_INDICES_H
#define PLOOPT_TRANSFORM_INDICES_H

#include "analysis/linear.h"

/* An index. It is an affine.apply directly inside affine loops and for divisions, and arith ops
 * otherwise. */
Value *build_linear(Builder *b, Arena *arena, const Linear *linear);

/* The same for an expression over the operands of a map. */
Value *build_expression(Builder *b, const AffineExpr *expr, const AffineMap *map,
                        ValueList operands);

/* The same with arith ops alone. */
Value *build_arithmetic(Builder *b, const AffineExpr *expr, size_t dim_count, ValueList operands);

/* Of the value's type, which is an index or an integer that holds the form. */
Value *build_linear_like(Builder *b, Arena *arena, const Linear *linear, const Value *value);

/* A map with a result for each form, and its operands. Builds the atoms that a map can't hold. */
AffineMap build_linear_map(Builder *b, Arena *arena, const Linear *const *forms, size_t count,
                           ValueList *operands);

/* Gives a load or store another memref and subscripts, one for each of its dimensions. */
void access_redirect(Context *cx, Arena *arena, Op *op, Value *memref,
                     const Linear *const *subscripts);

#endif
