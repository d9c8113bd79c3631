/* Whether a fusion that is legal should also make the program faster: fuse{for-speed}. */
#ifndef PLOOPT_PASSES_FUSE_PROFIT_H
#define PLOOPT_PASSES_FUSE_PROFIT_H

#include "analysis/fusion.h"
#include "passes/pass.h"

/* Objects to what the cost model expects to be slower. */
FusionCritic profit_critic(PassRun *run);

#endif
