/* What the picture of one function shows. */
#ifndef PLOOPT_EMIT_DOT_GRAPH_H
#define PLOOPT_EMIT_DOT_GRAPH_H

#include "analysis/function_cost.h"
#include "analysis/nest.h"

typedef struct Box Box;

/* A nest of the input. */
typedef struct {
    const NestCost *cost;
    Box *box; /* NULL if nothing is left of it */
} NestNode;

typedef struct {
    Value *root;
    size_t number;
    bool is_temporary;
    Value *remains; /* of a temporary: its allocation in the result, or NULL */
    Box *box;       /* of a temporary that one box alone uses */
} BufferNode;

/* A nest of the result. */
struct Box {
    const NestCost *cost;
    VEC(NestNode *) nests;
    VEC(BufferNode *) buffers;
    NestNode *origin; /* one that it holds a part of, though that may belong to another box */
    Nest summary;     /* if it is a loop */
    const Box *last_partner;
};

typedef struct {
    const NestNode *from, *to;
    const char *reason;
} Obstacle;

typedef struct {
    NestNode *nests;
    Box *boxes;
    size_t nest_count, box_count;
    VEC(BufferNode *) buffers;
    Map buffer_of; /* root -> BufferNode */
    VEC(Obstacle) obstacles;
} Graph;

/* Each analysis is that of the function after it. */
Graph graph_build(Analysis *before, const Op *input, Analysis *after, const Op *result);

#endif
