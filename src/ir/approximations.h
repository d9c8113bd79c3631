/* The CHLO functions that neither the math dialect nor C has. Each is defined by a formula, which
 * is written once over an abstract arithmetic: the interpreter computes it and `legalize` builds
 * it, so the two agree bit for bit. */
#ifndef PLOOPT_IR_APPROXIMATIONS_H
#define PLOOPT_IR_APPROXIMATIONS_H

#include "ir/op.h"

typedef union {
    Value *value;
    uint64_t bits;
} Real;

typedef struct Arithmetic Arithmetic;

struct Arithmetic {
    const Type *type; /* f32 or f64 */
    void *data;
    Real (*constant)(const Arithmetic *a, double number);
    /* An op of arith or math on one or two floats. */
    Real (*apply)(const Arithmetic *a, OpKind kind, const Real *operands, size_t count);
    /* x < y ? then : otherwise */
    Real (*if_less)(const Arithmetic *a, Real x, Real y, Real then, Real otherwise);
};

/* Whether `approximate` has the op: logistic, erf_inv, lgamma or digamma. */
bool is_approximated(OpKind kind);

/* What the formula computes in, for elements of type `element`. */
const Type *approximation_type(Context *cx, OpKind kind, const Type *element);

Real approximate(const Arithmetic *a, OpKind kind, Real x);

#endif
