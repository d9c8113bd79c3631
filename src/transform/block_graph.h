/* What must stay before what among the ops of one block, and the moves that bring two together.
 *
 * Ops are added in order. For each storage the graph keeps the last writer and the readers since,
 * so an op costs time in its own size alone. */
#ifndef PLOOPT_TRANSFORM_BLOCK_GRAPH_H
#define PLOOPT_TRANSFORM_BLOCK_GRAPH_H

#include "analysis/nest.h"

typedef struct Node Node;
typedef VEC(Node *) NodeVec;

typedef enum { EARLIER, LATER } Direction;

struct Node {
    Nest nest;
    void *data;         /* the pass's own */
    uint64_t label;     /* grows along the block */
    Node *neighbour[2]; /* by Direction */
    NodeVec edges[2];   /* they may name nodes that have merged since */
    Node *merged_into;
    uint32_t stamp;
};

typedef struct {
    NodeVec readers;
    Node *writer;
} History;

/* Starts as `block_graph_create(analysis)`. */
typedef struct {
    Analysis *analysis;
    Node *last;
    ValueMap node_of; /* the first result of an op -> Node */
    Map history_of;   /* Storage -> History */
    History world;    /* unknown ops write it, and whatever is not free to run anywhere reads it */
    NodeVec partners, movers;
    Direction movers_go;
    uint32_t stamp;
} BlockGraph;

BlockGraph block_graph_create(Analysis *analysis);

/* Adds the op that follows all those added so far. Until the next call, `partners` holds recent
 * nodes that share memory with it: those it depends on, latest first, then fellow readers. */
Node *block_graph_add(BlockGraph *graph, Op *op);

/* The node that this one has become part of. */
Node *node_current(Node *node);

typedef struct {
    bool is_clear;
    const Node *blocker; /* must stay between the two; NULL if the search gave up */
} Path;

/* Whether the ops between the two can step aside. Moves nothing. */
Path block_graph_find_path(BlockGraph *graph, Node *first, Node *second);

/* Follows the clear path that was found last, so that `second` directly follows `first`. */
void block_graph_bring_together(BlockGraph *graph, Node *first, Node *second);

/* For neighbours whose ops have become the one op of `kept`. */
void block_graph_merge(BlockGraph *graph, Node *kept, Node *gone);

#endif
