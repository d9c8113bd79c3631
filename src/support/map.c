#include "support/map.h"

#include "support/hash.h"

#include <assert.h>
#include <stdint.h>

struct MapEntry {
    const void *key;
    void *value;
};

static MapEntry *find(const Map *map, const void *key) {
    size_t mask = map->capacity - 1;
    size_t at = hash_mix(0, (uintptr_t)key) & mask;
    while (map->entries[at].key && map->entries[at].key != key)
        at = (at + 1) & mask;
    return &map->entries[at];
}

static void grow(Map *map) {
    Map old = *map;
    size_t capacity = old.capacity ? 4 * old.capacity : 16;
    map->entries = ARENA_ARRAY(map->arena, MapEntry, capacity);
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *find(map, old.entries[i].key) = old.entries[i];
}

void *map_get(const Map *map, const void *key) { return map->count ? find(map, key)->value : NULL; }

void **map_slot(Map *map, const void *key) {
    assert(key);
    if (3 * map->count >= 2 * map->capacity)
        grow(map);
    MapEntry *entry = find(map, key);
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return &entry->value;
}
