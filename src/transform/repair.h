/* What the pass manager does to each function that a pass has changed. It lets the pass move, fold
 * and build ops without minding the rules that depend on where an operand comes from. */
#ifndef PLOOPT_TRANSFORM_REPAIR_H
#define PLOOPT_TRANSFORM_REPAIR_H

#include "ir/op.h"

void function_repair(Context *cx, Arena *arena, Op *function);

#endif
