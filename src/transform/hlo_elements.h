/* What StableHLO, CHLO and lmhlo ops compute on one element, as arith and math ops. Those take no
 * `si` and `ui` types, so the values here are signless, and the types beside them give the sign. */
#ifndef PLOOPT_TRANSFORM_HLO_ELEMENTS_H
#define PLOOPT_TRANSFORM_HLO_ELEMENTS_H

#include "ir/builder.h"
#include "ir/hlo.h"

/* Of a scalar or shaped type. */
const Type *type_without_sign(Context *cx, const Type *type);

/* The same bits, in a scalar type that differs at most in its sign. */
Value *build_sign_cast(Builder *b, Value *value, const Type *type);
Value *build_without_sign(Builder *b, Value *value);

/* Signless constants. */
Value *build_bits(Builder *b, const Type *type, uint64_t bits);
Value *build_number(Builder *b, const Type *type, int64_t number);

/* For a function that is defined on its element types. */
Value *build_hlo_function(Builder *b, const HloFunction *function, Value *const *inputs);

/* The same for an op without attributes whose operands and result have one type. */
Value *build_hlo_binary(Builder *b, OpKind kind, const Type *type, Value *left, Value *right);

/* As `convert` does. Either type may also be index, which is signed. */
Value *build_hlo_conversion(Builder *b, Value *value, const Type *from, const Type *to);

/* arith.bitcast, unless the type is the value's. */
Value *build_bitcast(Builder *b, Value *value, const Type *type);

#endif
