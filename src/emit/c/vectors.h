/* Values of vector types. In C each is a struct of as many of the machine's own vectors as it
 * takes, or of plain numbers (vector_helpers.c). Arithmetic, loads and stores have helpers on
 * those. Any other op stores its operands to arrays and loops over the lanes, with the same C as
 * for scalars, which compilers vectorize. */
#ifndef PLOOPT_EMIT_C_VECTORS_H
#define PLOOPT_EMIT_C_VECTORS_H

#include "emit/c/memory.h"
#include "ir/vector.h"

/* vectors.c */

/* Writes the op if it is on vectors, maybe with some that follow it, and returns the last of them.
 * NULL for any other op. */
const Op *emit_vector_ops(Emitter *e, const Op *op);

/* An array for the lanes of a vector, or for a scalar. */
Memref declare_lanes(Emitter *e, const Value *value);

/* The same, holding the value. */
Memref spill_lanes(Emitter *e, const Value *value);
void define_from_lanes(Emitter *e, const Value *value, const Memref *lanes);

/* The mask that the vector.mask around the op has, or NULL. */
static inline Value *enclosing_mask(const Op *op) {
    return op_is(op_parent(op), OP_VECTOR_MASK) ? op_operand(op_parent(op), 0) : NULL;
}

/* These return false for an op that is not theirs. */
bool emit_vector_access(Emitter *e, const Op *op);    /* vector_accesses.c */
bool emit_vector_reduction(Emitter *e, const Op *op); /* vector_reductions.c */

#endif
