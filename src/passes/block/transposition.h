/* Tiles for the cache, where no order of a nest's levels suits all its buffers. */
#ifndef PLOOPT_PASSES_BLOCK_TRANSPOSITION_H
#define PLOOPT_PASSES_BLOCK_TRANSPOSITION_H

#include "analysis/nest.h"
#include "passes/pass.h"

/* For one flat scf.parallel with steps of 1. Returns whether it tiled it. */
bool block_transposition(PassRun *run, Analysis *analysis, Nest *nest);

#endif
