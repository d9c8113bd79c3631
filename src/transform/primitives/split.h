/* Splits the iterations of a loop, and keeps their order. Carried values go through all the parts.
 *
 *                            for s in 0..n step 8            for i in 0..min(c, n)
 *   for i in 0..n     ->       for i in s..min(s+8, n)   or    S(i)
 *     S(i)                       S(i)                        for i in max(c, 0)..n
 *                                                              S(i)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_SPLIT_H
#define PLOOPT_TRANSFORM_PRIMITIVES_SPLIT_H

#include "analysis/nest.h"
#include "transform/primitives/primitive.h"

/* Strip-mining, with `size` iterations in a strip. */
Refusal split_check(Analysis *analysis, Value *iv, int64_t size);

/* Returns the variable of the new loop over the strips, which is parallel if the loop is. `iv`
 * keeps its values. The new variable is each strip's first value, unless the loop comes near the
 * end of its type: then it counts the strips. Either way, loop_span(iv) gives the strip. */
Value *loop_split(Analysis *analysis, Value *iv, int64_t size);

/* Whether the variable of the strips would be each strip's first value. */
bool split_is_direct(Analysis *analysis, Value *iv, int64_t size);

/* The variables of the two parts. One that would never run is not made, and is NULL. */
typedef struct {
    Value *before, *after;
} Cut;

/* Index-set splitting at a point that is available before the loop. */
Refusal cut_check(Analysis *analysis, Value *iv, const Linear *point);
Cut loop_cut(Analysis *analysis, Value *iv, const Linear *point);

/* The same for a level of a band that is parallel down to it. The whole band is copied, so both
 * parts stay perfect nests. Returns the outer loop of the part after the point. */
Refusal band_cut_check(Analysis *analysis, const Band *band, size_t level, const Linear *point);
Op *band_cut(Analysis *analysis, const Band *band, size_t level, const Linear *point);

/* Cuts a plain loop where its last whole group of `size` iterations ends. The part before is always
 * made, and keeps `iv`. split_check is the verdict. */
Cut loop_cut_rest(Analysis *analysis, Value *iv, int64_t size);

/* The two halves of a cut, for a caller that builds the point itself. They take any step and any
 * loop whose results have initial values. The sequel is a copy that follows the loop and goes on
 * from its results; then the loop is made to end, and the sequel to start, at the point. */
Op *loop_add_sequel(Analysis *analysis, Op *loop);
void loop_cut_between(Analysis *analysis, Op *loop, Op *sequel, size_t dim, Bound end, Bound start);

#endif
