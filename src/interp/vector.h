/* What the files that run vector ops share. A vector is a contiguous array. */
#ifndef PLOOPT_INTERP_VECTOR_H
#define PLOOPT_INTERP_VECTOR_H

#include "interp/program.h"

/* Makes one of the op's results a new vector. */
Array *create_vector(Interpreter *m, const Instruction *in, size_t result);

/* A scalar, like a vector that is undefined as a whole, is the same in every lane. */
static inline Slot lane_of(Interpreter *m, Slot value, const int64_t *at) {
    return value.kind == SLOT_ARRAY ? array_read(m, value.array, at) : value;
}

static inline bool is_lane_on(Interpreter *m, Slot mask, const int64_t *at) {
    return interp_need(m, lane_of(m, mask, at), "a mask") != 0;
}

/* The mask of the vector.mask that the op stands in, or NULL. */
static inline const Slot *enclosing_mask(const Interpreter *m, const Instruction *in) {
    return op_is(op_parent(in->op), OP_VECTOR_MASK) ? &m->slots[*(const uint32_t *)in->data] : NULL;
}

#endif
