/* Rewrites sequential scf loops, loads and stores as affine ops. */
#ifndef PLOOPT_TRANSFORM_SCF_TO_AFFINE_H
#define PLOOPT_TRANSFORM_SCF_TO_AFFINE_H

#include "analysis/access.h"

/* Rewrites those in `root` whose ids are at least `first_id`. The repair that follows a pass turns
 * back any whose operands break the affine rules. */
void scf_to_affine(Analysis *analysis, Op *root, uint32_t first_id);

#endif
