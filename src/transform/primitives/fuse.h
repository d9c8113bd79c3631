/* Carries out a fusion, for which analysis/fusion.h gives the verdict and the plan. The guest's
 * body moves into the host, and keeps the loops that are in no pair.
 *
 *   for i in 0..n                 for i in 0..n
 *     S(i)                          S(i)
 *   for j in 1..n+1       ->        for k in 0..m
 *     for k in 0..m                   T(i + 1, k)
 *       T(j, k)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_FUSE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_FUSE_H

#include "analysis/fusion.h"

/* The two nests must stand next to each other. The host's summary becomes that of the result. */
void nests_fuse(Analysis *analysis, const FusionPlan *plan);

/* Gives the uses of a level's variable its one value. The level must be a unit. */
void level_fix_variable(Context *cx, Op *outermost, const Level *level);

#endif
