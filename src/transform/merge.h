/* Carries out a fusion. */
#ifndef PLOOPT_TRANSFORM_MERGE_H
#define PLOOPT_TRANSFORM_MERGE_H

#include "analysis/fusion.h"

/* The two nests must stand next to each other. The host's summary becomes that of the result.
 * Returns whether the function now needs function_repair. */
bool nests_merge(Analysis *analysis, const FusionPlan *plan);

/* Gives the uses of a level's variable its one value. The level must be a unit. */
void level_fix_variable(Context *cx, Op *outermost, const Level *level);

#endif
