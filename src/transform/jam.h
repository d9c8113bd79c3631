/* Unroll-and-jam: several iterations of an outer loop share each of its inner loops. */
#ifndef PLOOPT_TRANSFORM_JAM_H
#define PLOOPT_TRANSFORM_JAM_H

#include "analysis/access.h"

enum { MAX_JAM_FACTOR = 16 };

/* Whether `inner` is a loop that runs alike in every iteration of `outer`, so they can share it. */
bool loop_runs_alike(const Op *inner, const Op *outer);

/* Whether jamming keeps every dependence of a sequential loop. A parallel loop has none. */
bool jam_keeps_dependences(Analysis *analysis, const Op *loop);

/* Ends a dimension of step 1 where the last whole group of `group` iterations ends, and returns
 * a copy of the loop for the rest, or NULL if there is none. The loop has no results. */
Op *loop_split_rest(Analysis *analysis, Op *loop, size_t dim, int64_t group);

/* Replaces an scf loop of one dimension, step 1 and no results, whose trip count the factor
 * divides. */
Op *unroll_and_jam(Analysis *analysis, Op *loop, size_t factor);

#endif
