/* Erases what nothing needs. */
#ifndef PLOOPT_TRANSFORM_DEAD_CODE_H
#define PLOOPT_TRANSFORM_DEAD_CODE_H

#include "ir/op.h"

/* Whether a pass may rewrite the ops in its regions. Those of a named linalg op are implied by its
 * name, a mask changes what its op means, and nothing is known of how an unknown op runs its own.
 */
static inline bool op_has_open_regions(const Op *op) {
    return (op_has(op, NESTED_EFFECTS) && !op_is(op, OP_VECTOR_MASK)) ||
           op_is(op, OP_LINALG_GENERIC) || op_is(op, OP_GPU_LAUNCH);
}

/* Each returns how many ops it erased. */

/* The op if it is removable and unused, and then likewise the ops that only it used. */
size_t erase_if_dead(Arena *arena, Op *op);

/* All such ops in the regions of `root`, loops that do nothing among them. */
size_t erase_dead_ops(Arena *arena, Op *root);

#endif
