/* The elements of lmhlo ops, which come and go in the types of their buffers. What the ops compute
 * on them is transform/hlo_elements.h's. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_SCALARS_H
#define PLOOPT_PASSES_LOWER_LMHLO_SCALARS_H

#include "transform/hlo_elements.h"

/* Whether each element of the output comes from the inputs' elements at the same subscripts. */
static inline bool op_is_pointwise(const Op *op) {
    return (op_has(op, ELEMENTWISE) && op_has(op, COPIES)) || op_is(op, OP_LMHLO_SELECT);
}

static inline Value *build_pointwise(Builder *b, const Op *op, Value *const *inputs) {
    HloFunction function = hlo_function(op);
    Value *signless[HLO_MAX_INPUTS] = {0};
    for (size_t i = 0; i + 1 < op->operand_count && i < HLO_MAX_INPUTS; i++)
        signless[i] = build_without_sign(b, inputs[i]);
    return build_sign_cast(b, build_hlo_function(b, &function, signless), function.result);
}

static inline Value *build_element(Builder *b, const Type *type, uint64_t bits) {
    return build_sign_cast(b, build_bits(b, type, bits), type);
}

#endif
