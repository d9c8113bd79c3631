/* Builds the loops of lmhlo ops with a NestBuilder. The ops themselves are left for the caller to
 * erase. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_NESTS_H
#define PLOOPT_PASSES_LOWER_LMHLO_NESTS_H

#include "passes/lower/lmhlo/plan.h"

/* Unless `is_safe`, every read and write keeps the order that it has in the nest's one op. */
void build_planned_nest(NestBuilder *builder, const PlannedNest *nest, bool is_safe);

/* Whether no plan takes the op: a constant with several values, or a reduction over windows. */
bool op_stands_alone(const Op *op);

/* For those, and for a concatenation, which by itself needs no conditionals. */
void build_alone(NestBuilder *builder, const Op *op);

#endif
