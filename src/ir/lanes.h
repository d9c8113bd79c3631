/* Where each lane of a result comes from, for the vector ops that only move lanes. Lanes are
 * numbered in row-major order, and a scalar is a single lane. */
#ifndef PLOOPT_IR_LANES_H
#define PLOOPT_IR_LANES_H

#include "ir/op.h"

typedef struct {
    size_t operand;
    int64_t lane; /* POISON_LANE if there is no source */
} LaneSource;

/* A position or an entry of a shuffle's mask that asks for an undefined value. */
enum { POISON_LANE = -1 };

/* For ops on vectors of fixed length. */
bool op_moves_lanes(const Op *op);

/* `position` is that of vector.extract or vector.insert with its dynamic entries filled in. */
LaneSource lane_source(const Op *op, size_t result, int64_t lane, const int64_t *position);

/* The scalar op that the `kind` of a reduction, scan or product stands for. */
OpKind vector_combiner(const Op *op, const Type *element);

#endif
