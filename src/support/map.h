/* A hash map from pointers to pointers, in an arena. It starts as `(Map){.arena = arena}`.
 * It cannot be iterated, so addresses never decide the order of any output. */
#ifndef PLOOPT_SUPPORT_MAP_H
#define PLOOPT_SUPPORT_MAP_H

#include "support/arena.h"

#include <stddef.h>

typedef struct MapEntry MapEntry;

typedef struct {
    Arena *arena;
    MapEntry *entries;
    size_t count, capacity;
} Map;

/* NULL for a missing key. */
void *map_get(const Map *map, const void *key);

/* Where the key's value lives, NULL at first. Valid until the next new key. */
void **map_slot(Map *map, const void *key);

static inline void map_put(Map *map, const void *key, void *value) { *map_slot(map, key) = value; }

#endif
