/* The loops that fuse{shift} has decided to run as one, before they are rewritten. */
#ifndef PLOOPT_PASSES_FUSE_CHAIN_H
#define PLOOPT_PASSES_FUSE_CHAIN_H

#include "passes/fuse/sweep.h"
#include "transform/primitives/stages.h"

typedef struct {
    Nest nest;
    Level level; /* the outermost that is no unit */
    int64_t delay;
} Member;

typedef VEC(Member) Chain;

/* The iterations by which the sink of any dependence between the two follows its source, leaving
 * out their delays. */
Range members_distance(Analysis *analysis, Member *source, Member *sink);

/* From strips.c */

typedef struct {
    /* For each stage that only feeds later ones: the iterations that it repeats before a strip.
     * Negative for the others. */
    int64_t *warm_up;
    ValueVec buffers; /* what those stages write; each strip gets its own */
} StripPlan;

/* Whether runs of times can go in parallel, if each computes again what it needs of those before.
 * `holder` holds just the members. */
bool strips_plan(Analysis *analysis, Chain *members, const Op *holder, StripPlan *plan);

/* Moves the stages into a new parallel loop over strips, and cuts their times down to one strip.
 * Changes nothing if one strip would hold them all. */
void strips_cut(Analysis *analysis, Stage *stages, size_t count, const StripPlan *plan,
                int64_t length);

#endif
