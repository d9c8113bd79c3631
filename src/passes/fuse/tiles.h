/* fuse{tiles}: runs nests that pass large temporaries to each other strip by strip, so that what
 * passes stays in cache. It takes what could not fuse in step, such as a chain of contractions. */
#ifndef PLOOPT_PASSES_FUSE_TILES_H
#define PLOOPT_PASSES_FUSE_TILES_H

#include "analysis/access.h"
#include "passes/pass.h"

/* Returns the number of nests that joined a later one. */
size_t fuse_by_tiles(PassRun *run, Analysis *analysis, Block *block);

#endif
