/* What must run before what in a loop nest, which may be imperfect and whose bounds may depend on
 * its outer loops.
 *
 * The nodes are statements. An edge stands for all the pairs of runs of two accesses that may touch
 * one element, where at least one writes, and that first differ in the same loop. Loops around the
 * nest are at one iteration for both. Whatever is not disproved has an edge. */
#ifndef PLOOPT_ANALYSIS_DEPENDENCE_GRAPH_H
#define PLOOPT_ANALYSIS_DEPENDENCE_GRAPH_H

#include "analysis/dependence.h"
#include "analysis/statements.h"

typedef struct {
    const Reference *source, *sink; /* the source runs first */
    size_t common;                  /* the loops around both */
    size_t carrier; /* the first of them in which the runs differ; `common` if there is none */
    Range carried;  /* the distance in that loop */
    /* Both belong to updates of one kind, which may run in any order, though not at once. */
    bool is_reduction;
} Edge;

typedef struct {
    Analysis *analysis;
    Statements statements; /* if they have an obstacle, there are no edges to trust */
    VEC(Edge) edges;
} DependenceGraph;

/* The root is a loop. The graph holds until the nest changes. */
const DependenceGraph *dependence_graph_of(Analysis *analysis, Op *root, bool fast_math);

/* The sink's variable minus the source's, in the common loop at this depth. */
Range edge_distance(const DependenceGraph *graph, const Edge *edge, size_t depth);

/* The same for any quantity, as each end sees it. */
Range edge_difference(const DependenceGraph *graph, const Edge *edge, LinearPair quantity);

/* An edge that this loop of the nest carries, or NULL if its iterations are independent. */
const Edge *graph_carried_by(const DependenceGraph *graph, const Value *iv);

/* For a remark, with the distance at this depth. */
Dependence edge_evidence(const DependenceGraph *graph, const Edge *edge, size_t depth);

typedef VEC(StatementSet) StatementGroups;

/* The strongly connected components, in an order that keeps every edge but those of reductions,
 * and otherwise follows the text. The statements of each set in `tied` stay together. */
StatementGroups graph_components(const DependenceGraph *graph, StatementGroups tied);

#endif
