/* Changes the results of an scf.if or an affine.if. */
#ifndef PLOOPT_TRANSFORM_BRANCHES_H
#define PLOOPT_TRANSFORM_BRANCHES_H

#include "ir/builder.h"

static inline bool op_is_branch(const Op *op) {
    return op_is(op, OP_SCF_IF) || op_is(op, OP_AFFINE_IF);
}

/* Replaces it with one that has a last result more. It gains an else region if it had none. */
Op *branch_add_result(Context *cx, Arena *arena, Op *branch, Value *if_true, Value *if_false);

/* Replaces it with one that lacks the marked results, which are unused. */
Op *branch_drop_results(Context *cx, Arena *arena, Op *branch, const bool *is_dropped);

#endif
