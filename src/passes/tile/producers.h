/* Finds the producers that can run tile by tile in the nest of a consumer. */
#ifndef PLOOPT_PASSES_TILE_PRODUCERS_H
#define PLOOPT_PASSES_TILE_PRODUCERS_H

#include "passes/pass.h"
#include "transform/tiles.h"

/* One serves all the consumers of a function, so that its memory is used again. */
typedef struct ProducerSearch ProducerSearch;

ProducerSearch *producer_search_create(PassRun *run, Analysis *analysis);

/* The producers and then the consumer, in the order of their block. They last until the next call.
 * Explains each producer that stays outside. */
Tiled *find_producers(ProducerSearch *search, const Tiled *consumer, size_t *count);

#endif
