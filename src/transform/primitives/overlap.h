/* Overlapped tiling: cuts the last of several nests into parallel strips, and has each strip
 * compute the part of the earlier nests that it needs, into temporaries of its own. Every nest
 * keeps its loops, so a contraction among them can still be blocked.
 *
 *   t = alloc(n+2, m)                     parallel s in 0..n step 8
 *   parallel i in 0..n+2, j                 t = alloc(n+2, m)
 *     t[i, j] = f(i, j)             ->      parallel i in s..s+10, j
 *   parallel i in 0..n, j                     t[i, j] = f(i, j)
 *     g(t[i..i+2, j])                       parallel i in s..s+8, j
 *                                             g(t[i..i+2, j])
 *
 * A strip runs every write that a read of its own may see, in the original order, so it computes
 * the same values. A temporary keeps its size until shrink contracts it; a thread has one at most,
 * and touches only its strip's part. */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_OVERLAP_H
#define PLOOPT_TRANSFORM_PRIMITIVES_OVERLAP_H

#include "analysis/nest.h"
#include "transform/primitives/primitive.h"

/* The iterations of one nest that a strip needs. If the strip has the iterations `first` to `last`
 * of the last nest, they are `scale * first + low` to `scale * last + high`. */
typedef struct {
    Nest *nest;
    Value *iv; /* of a parallel loop in it, with constant bounds and step 1 */
    int64_t scale, low, high;
} StripDemand;

/* The variables by which the nest, which has no results, can be cut: at most `most` outer ones. */
ValueVec overlap_variables(Analysis *analysis, Nest *nest, bool is_last, size_t most);

/* Completes `demands[0]`, whose nest and variable are set, from those of the nests after it. False
 * if they need no part of it that is in step with the strips. */
bool overlap_find_demand(Analysis *analysis, StripDemand *demands, size_t count);

/* The nests stand in one block in this order, with only pure ops, allocations and frees between.
 * `buffers` are all that any but the last writes; they are allocated and freed in that block, and
 * only the nests use them. Returns the loop over the strips. */
Op *nests_overlap(Analysis *analysis, const StripDemand *demands, size_t count, ValueList buffers,
                  int64_t length);

/* Moves a buffer's allocation into the body of a loop that holds all its accesses. */
void buffer_move_into(Context *cx, Value *buffer, Op *loop);

#endif
