/* Rewrites affine loops, conditionals, loads and stores as scf, memref and arith ops. */
#ifndef PLOOPT_TRANSFORM_AFFINE_TO_SCF_H
#define PLOOPT_TRANSFORM_AFFINE_TO_SCF_H

#include "ir/op.h"

/* Rewrites those in the regions of `root` whose operands break the affine rules. */
void affine_repair(Context *cx, Arena *arena, Op *root);

/* Rewrites all of them, if the root is convertible, and returns how many. */
size_t affine_to_scf(Context *cx, Arena *arena, Op *root);

#endif
