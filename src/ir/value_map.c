#include "ir/value_map.h"

enum { FIRST_CAPACITY = 128 };

static void grow(ValueMap *map) {
    ValueMap old = *map;
    size_t capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
    map->entries = ARENA_ARRAY(map->arena, ValueMapEntry, capacity);
    map->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *value_map_find(map, old.entries[i].key) = old.entries[i];
}

void **value_map_slot(ValueMap *map, const Value *key) {
    if (3 * map->count >= 2 * map->capacity)
        grow(map);
    ValueMapEntry *entry = value_map_find(map, key);
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return &entry->data;
}
