/* The order in which a grouped block is left. */
#ifndef PLOOPT_PASSES_GROUP_ORDER_H
#define PLOOPT_PASSES_GROUP_ORDER_H

#include "transform/block_graph.h"

/* Reorders the block whose nodes, merged or not, are listed in their first order. A group goes to
 * the place of its last op, and an op keeps its place unless it must wait for a group. */
void order_block(Arena *arena, const NodeVec *nodes);

#endif
