/* Hashing, and a set that finds an item by its content: the base of all interning. */
#ifndef PLOOPT_SUPPORT_HASH_H
#define PLOOPT_SUPPORT_HASH_H

#include "support/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

typedef struct {
    uint64_t hash;
    void *item;
} HashEntry;

/* Starts as `(HashSet){.arena = arena}`. */
typedef struct {
    Arena *arena;
    HashEntry *entries;
    size_t count, capacity;
} HashSet;

typedef bool (*HashMatch)(const void *item, const void *key);

/* The item with this hash that `matches` the key, or NULL. */
static inline void *hash_set_find(const HashSet *set, uint64_t hash, HashMatch matches,
                                  const void *key) {
    if (set->count == 0)
        return NULL;
    size_t mask = set->capacity - 1;
    for (size_t at = hash & mask; set->entries[at].item; at = (at + 1) & mask)
        if (set->entries[at].hash == hash && matches(set->entries[at].item, key))
            return set->entries[at].item;
    return NULL;
}

void hash_set_add(HashSet *set, uint64_t hash, void *item);

#endif
