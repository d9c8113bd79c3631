/* One pass over a block, which offers each loop to the earlier loops that it might join. */
#ifndef PLOOPT_PASSES_FUSE_SWEEP_H
#define PLOOPT_PASSES_FUSE_SWEEP_H

#include "analysis/fusion.h"
#include "passes/pass.h"
#include "transform/block_graph.h"

typedef struct {
    PassRun *run;
    Analysis *analysis;
    bool may_shift, for_speed;
    bool explains_refusals; /* only the last sweep of a block does, since the next may succeed */
    Map why_not_shifted;    /* the later loop of a pair -> the reason, a clause */
    Map chain_at; /* under -explain: a place of the input -> the chain that took its loop */
    BlockGraph graph;
} Fuser;

/* Joins the two if it can, and returns the node that remains, or NULL. The graph has just found a
 * clear path between them. */
typedef Node *(*Join)(Fuser *fuser, Node *first, Node *second);

/* Returns the number of joins. Leaves the block's nodes in `fuser->graph`. */
size_t sweep_block(Fuser *fuser, Block *block, Join join);

/* The key of an op's place in `chain_at`. */
const Name *place_key(const Fuser *fuser, const Op *op);

void explain_refusal(Fuser *fuser, const Node *first, const Node *second, const char *reason);

/* From shift.c: fuses loops of the block by delaying the later ones. */
size_t shift_block(Fuser *fuser, Block *block);

#endif
