/* A Map whose keys are values. It starts as `(ValueMap){.arena = arena}`.
 * Ids are dense, so they serve as hashes that rarely collide and keep neighbours in one cache line.
 */
#ifndef PLOOPT_IR_VALUE_MAP_H
#define PLOOPT_IR_VALUE_MAP_H

#include "ir/op.h"

typedef struct {
    const Value *key;
    void *data;
} ValueMapEntry;

typedef struct {
    Arena *arena;
    ValueMapEntry *entries;
    size_t count, capacity;
} ValueMap;

/* After a collision it jumps, since the entries nearby are likely to be taken too. */
static inline ValueMapEntry *value_map_find(const ValueMap *map, const Value *key) {
    size_t mask = map->capacity - 1, at = key->id & mask;
    while (map->entries[at].key != key && map->entries[at].key)
        at = (at + (hash_mix(0, key->id) | 1)) & mask;
    return &map->entries[at];
}

/* NULL for a missing key. */
static inline void *value_map_get(const ValueMap *map, const Value *key) {
    return map->count ? value_map_find(map, key)->data : NULL;
}

/* Where the key's data lives, NULL at first. Valid until the next new key. */
void **value_map_slot(ValueMap *map, const Value *key);

static inline void value_map_put(ValueMap *map, const Value *key, void *data) {
    *value_map_slot(map, key) = data;
}

#endif
