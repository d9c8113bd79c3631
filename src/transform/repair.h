/* The last step of a pass, which lets it move, fold and build ops without minding the rules that
 * depend on where an operand comes from. */
#ifndef PLOOPT_TRANSFORM_REPAIR_H
#define PLOOPT_TRANSFORM_REPAIR_H

#include "ir/op.h"

void function_repair(Context *cx, Arena *arena, Op *function);

#endif
