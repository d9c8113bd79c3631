/* Loop nests: which are perfect, and a summary of one that grows as others merge into it.
 *
 * A perfect nest may have loads and pure ops between its loops, and bounds that depend on its outer
 * loops. A Band is one that has neither, so that its loops can be rebuilt in any order as they are.
 */
#ifndef PLOOPT_ANALYSIS_NEST_H
#define PLOOPT_ANALYSIS_NEST_H

#include "analysis/access_index.h"

/* Keeps the work on a nest constant. */
enum { MAX_NEST_DEPTH = 16 };

/* The loop that is all of this one's body but for loads and pure ops before it, where neither has
 * results; otherwise NULL. */
Op *loop_perfect_child(const Op *loop);

/* The same with nothing before it. */
Op *loop_only_child(const Op *loop);

/* Why the loop may not be rebuilt as one of another kind, or at another depth; otherwise NULL. */
const char *loop_obstacle_to_moving(const Op *loop);

/* The variables of the loop and of its chain of perfect children, outermost first. */
ValueVec perfect_nest_of(Arena *arena, const Op *loop);

/* One dimension of one loop. */
typedef struct {
    Op *op;
    LoopDim dim;
    Span span;
    const Linear *trips; /* NULL unless the step is a constant */
    bool is_unit;        /* it runs exactly once */
    bool is_unsigned;
} Level;

/* Loops that each hold nothing but the next, and whose bounds all come from outside the first. The
 * steps of all but the first are sure to be positive. */
typedef struct {
    Op *outer, *inner;
    Level *levels; /* outermost first */
    size_t count;
} Band;

/* The scf and affine loops. */
static inline bool op_starts_band(const Op *op) {
    return op_is_loop(op) && !loop_is_opaque(op) && op_body(op)->arg_count > 0;
}

Band band_of(Analysis *analysis, Op *outer);

/* The outer loop of each band in the op's regions, each before those inside it. */
OpVec bands_in(Analysis *analysis, const Op *root);

/* The dimensions of its levels, in a new array. */
LoopDim *band_dims(Arena *arena, const Band *band);

/* The first level from `start` on that is not a unit, or the count. */
size_t band_skip_units(const Band *band, size_t start);

/* Whether its loop has no results and no obstacle to moving. */
bool level_is_movable(const Level *level);

typedef struct {
    Op *op;
    Footprint footprint;
    AccessIndex index; /* of the first `indexed` accesses */
    size_t indexed;
    size_t compared;       /* how many times one of its accesses was looked up in another nest */
    Band band;             /* empty until asked for */
    uint64_t known_serial; /* a bit for each level that was found to carry a dependence */
    size_t size, loop_count;
    bool makes_memrefs; /* it holds a view or an allocation */
    bool makes_views;
    const Op *affine_only; /* an op in it whose loops must stay affine, or NULL */
} Nest;

Nest nest_summarise(Analysis *analysis, Op *op);

/* Adds an op that has moved into the nest, with its regions. */
void nest_extend(Analysis *analysis, Nest *nest, const Op *op);

const Band *nest_band(Analysis *analysis, Nest *nest);

/* Whether no dependence crosses the level's iterations, so that it may run in parallel at any
 * depth of the band. */
bool nest_level_is_free(Analysis *analysis, Nest *nest, size_t level);

/* Whether a loop stands in the body of the band. */
bool nest_has_inner_loops(Analysis *analysis, Nest *nest);

struct AccessPair {
    const Access *first, *second;
};

typedef struct {
    AccessPairVec conflicts; /* they may overlap, and at least one writes */
    AccessPair shared_read;  /* the largest buffer that both read, if there is one */
    bool is_cut_short;       /* there were too many pairs to list */
} Sharing;

/* Takes time in the size of the smaller nest. The conflicts last until the next call. */
Sharing nests_share(Analysis *analysis, Nest *first, Nest *second);

#endif
