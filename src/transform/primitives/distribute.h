/* Gives groups of statements a copy of the nest each. What several of them need is computed again
 * in each, and a private buffer that they share is expanded.
 *
 *   for i                       for i
 *     S1(i)             ->        S1(i)
 *     for j                     for i
 *       S2(i, j)                  for j
 *                                   S2(i, j)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_DISTRIBUTE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_DISTRIBUTE_H

#include "analysis/dependence_graph.h"
#include "transform/primitives/primitive.h"

typedef struct {
    Refusal refusal;        /* there is one unless there are two groups */
    StatementGroups groups; /* the finest. Neighbours may be joined before the rewrite. */
} Distribution;

/* Without `may_expand`, statements that share a private buffer stay together, as those of each set
 * in `tied` always do. */
Distribution distribution_plan(const DependenceGraph *graph, StatementGroups tied, bool may_expand);

/* The sets of statements that share arithmetic, which distributing them would repeat. */
StatementGroups statements_sharing_work(const DependenceGraph *graph);

/* The same groups, with neighbours joined that stand in one block and so gain nothing apart. */
StatementGroups groups_joined_by_block(const DependenceGraph *graph, StatementGroups groups);

/* Returns the loops, one for each group. The last is the graph's root. */
OpVec nest_distribute(const DependenceGraph *graph, StatementGroups groups);

#endif
