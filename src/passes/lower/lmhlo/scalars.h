/* What lmhlo ops compute on one element, as arith and math ops. An integer is signed unless it is
 * a `ui` or an `i1`. Elements come and go in the types of their buffers. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_SCALARS_H
#define PLOOPT_PASSES_LOWER_LMHLO_SCALARS_H

#include "ir/builder.h"

/* Whether each element of the output comes from the inputs' elements at the same subscripts. */
static inline bool op_is_pointwise(const Op *op) {
    return (op_has(op, ELEMENTWISE) && op_has(op, COPIES)) || op_is(op, OP_LMHLO_SELECT);
}

/* Why a pointwise op has no meaning for its element types, or NULL. */
const char *pointwise_refusal(const Op *op);

Value *build_pointwise(Builder *b, const Op *op, Value *const *inputs);

/* As lmhlo.convert does. */
Value *build_conversion(Builder *b, Value *value, const Type *type);

/* An entry of a list of offsets or sizes, which is signed whatever its type. */
Value *build_entry_as_index(Builder *b, Value *entry);

Value *build_element(Builder *b, const Type *type, uint64_t bits);

#endif
