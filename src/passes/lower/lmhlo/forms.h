/* Reads the attributes of lmhlo ops, and finds the ops that can't be lowered. The verifier checks
 * little more than their operands' kinds, so the rest of the lowering trusts only what passed here.
 */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_FORMS_H
#define PLOOPT_PASSES_LOWER_LMHLO_FORMS_H

#include "analysis/lmhlo.h"
#include "ir/limits.h"

/* Why the op can't be lowered, or NULL. Does not look into a reduction's body. */
const char *form_refusal(const Op *op);

/* For a broadcast or a transpose: the dimension of the output that each one of the input follows.
 * False if the attribute does not fit. */
bool form_dimension_map(const Op *op, int64_t *followed);

/* A bit for each dimension of the input that an lmhlo.reduce folds. */
uint32_t form_reduced_dimensions(const Op *op);

/* Whether all the elements of an lmhlo.constant are one. */
bool form_is_splat(const Op *op);

/* The bits of an lmhlo.constant's element at a row-major position. */
uint64_t form_constant_bits(const Op *op, size_t position);

#endif
