/* What running an op may do, apart from which memory it touches: that is in access.h. */
#ifndef PLOOPT_ANALYSIS_EFFECTS_H
#define PLOOPT_ANALYSIS_EFFECTS_H

#include "analysis/alias.h"

/* Whether the op itself, leaving out its regions, is one that the op table describes. A call is
 * not: see facts_call_effects. */
bool op_has_known_effects(const Op *op);

/* Whether an op that STORES puts a memref, its operand 0, into another. */
static inline bool op_stores_memref(const Op *op) {
    return type_is_memref(op_operand(op, 0)->type) && type_is_memref(op_operand(op, 1)->type);
}

/* The Effects that such an op itself has on one of its operands. */
unsigned op_operand_effects(const Op *op, size_t operand);

/* Whether the op itself, leaving out the ops in its regions and what it calls, is sure to end. */
bool op_is_sure_to_end(const Op *op);

/* Whether it touches no memory, with all in its regions, and is sure to end. It may still trap. */
bool op_is_pure(const Op *op);

/* Whether it is pure and can't trap, so that it may run where it did not run before. */
bool op_is_speculatable(const Op *op);

/* Whether the op may go if nothing uses its results: it is pure, or only reads or allocates. */
bool op_is_removable(const Op *op);

#endif
