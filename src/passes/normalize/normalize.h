/* The steps of the normalize pass. Each is given an outermost loop. */
#ifndef PLOOPT_PASSES_NORMALIZE_NORMALIZE_H
#define PLOOPT_PASSES_NORMALIZE_NORMALIZE_H

#include "analysis/access.h"
#include "passes/pass.h"

void convert_conditionals(PassRun *run, Analysis *analysis, Op *loop);
void privatize_scratch(PassRun *run, Analysis *analysis, Op *loop);
void expose_contractions(PassRun *run, Analysis *analysis, Op *loop);

#endif
