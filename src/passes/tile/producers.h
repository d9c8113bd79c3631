/* Finds the producers that can run tile by tile in the nest of a consumer. */
#ifndef PLOOPT_PASSES_TILE_PRODUCERS_H
#define PLOOPT_PASSES_TILE_PRODUCERS_H

#include "passes/pass.h"
#include "transform/tiles.h"

enum { MAX_MEMBERS = 64 };

/* Fills `members` with the producers and then the consumer, in the order of their block, and
 * returns how many that makes. Explains each producer that stays outside. */
size_t find_producers(PassRun *run, Analysis *analysis, const Tiled *consumer, Tiled *members);

#endif
