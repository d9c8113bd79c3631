/* The parts of the simplify pass. Each looks at one op whose operands are already simplified. */
#ifndef PLOOPT_PASSES_SIMPLIFY_SIMPLIFY_H
#define PLOOPT_PASSES_SIMPLIFY_SIMPLIFY_H

#include "analysis/access.h"

/* What the op's one result always equals: a constant, a value that is there already, or neither. */
typedef struct {
    const Attr *constant;
    Value *value;
} Folded;

Folded fold_op(Analysis *analysis, const Op *op);

/* Takes constants and affine.apply ops into the op's maps. Returns whether there were any. */
bool compose_maps(Analysis *analysis, Op *op);

/* Makes a load or store name the buffer beneath its views. Returns whether it did. */
bool bypass_views(Analysis *analysis, Op *op);

/* Replaces a loop that runs once or never, or a conditional whose outcome is known, with the ops
 * that do run, and drops the unit dimensions of a parallel loop. Returns whether it did. */
bool resolve_control(Analysis *analysis, Op *op);

/* Drops the values that a sequential loop carries unchanged. Returns how many. */
size_t drop_idle_carried(Analysis *analysis, Op *op);

/* Drops the results of the function's loops and branches that no effect needs, with all that
 * computes them. Returns how many ops it erased or changed. */
size_t drop_dead_results(Context *cx, Arena *arena, Op *function);

#endif
