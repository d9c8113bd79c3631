/* What arith and math ops compute on scalars, as MLIR's lowering to LLVM and libm does.
 *
 * A scalar is held as in an attribute: an integer is sign-extended from its width, so `true` is
 * all ones, and a float is its bit pattern. */
#ifndef PLOOPT_IR_SCALAR_H
#define PLOOPT_IR_SCALAR_H

#include "ir/op.h"

#include <stdbool.h>
#include <stdint.h>

enum { SCALAR_MAX_OPERANDS = 3 };

typedef enum {
    SCALAR_OK,
    SCALAR_POISON, /* an oversized shift, a float out of an integer's range, a broken flag */
    SCALAR_DIVISION_BY_ZERO,
    SCALAR_DIVISION_OVERFLOW,
} ScalarStatus;

/* One result of an op, with its attributes decoded. */
typedef struct {
    OpKind kind;
    const Type *operand, *result; /* the element types of the first operand and of the result */
    int predicate;                /* of a comparison */
    bool is_second_result;
    bool no_signed_wrap, no_unsigned_wrap, is_exact;
} ScalarOp;

/* An index, an integer of up to 64 bits, f16, bf16, f32 or f64. */
bool scalar_type_is_supported(const Type *type);

/* Whether a pass can build an arith.constant of it: it is supported, and has no signedness. */
static inline bool scalar_type_has_constants(const Type *type) {
    return scalar_type_is_supported(type) && type->signedness == SIGNLESS;
}

/* Describes a result of an elementwise arith or math op; of a shaped one, each element.
 * False for any other op, and for types and rounding modes that are not supported. */
bool scalar_describe(const Op *op, size_t result, ScalarOp *scalar);

/* Reads as many operands as the op has. `result` is meaningful only with SCALAR_OK. */
ScalarStatus scalar_evaluate(const ScalarOp *scalar, const uint64_t *operands, uint64_t *result);

/* The scalar of this type that has these low bits. */
uint64_t scalar_from_bits(const Type *type, uint64_t bits);

/* The low `width` bits (1 to 64). */
static inline uint64_t zero_extend(uint64_t bits, unsigned width) {
    return bits & (UINT64_MAX >> (64 - width));
}

#endif
