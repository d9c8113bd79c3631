#include "support/hash.h"

/* Loads that overlap cover the tail without a loop. The size goes in too, so none is ambiguous. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t word = 0;
    hash += size;
    if (size >= sizeof word) {
        const unsigned char *last = at + size - sizeof word;
        for (; at < last; at += sizeof word) {
            memcpy(&word, at, sizeof word);
            hash = hash_mix(hash, word);
        }
        memcpy(&word, last, sizeof word);
    } else if (size >= sizeof(uint32_t)) {
        uint32_t first, last;
        memcpy(&first, at, sizeof first);
        memcpy(&last, at + size - sizeof last, sizeof last);
        word = (uint64_t)first << 32 | last;
    } else if (size > 0) {
        word = (uint64_t)at[0] << 24 | (uint64_t)at[size / 2] << 16 | (uint64_t)at[size - 1] << 8;
    }
    return hash_mix(hash_mix(hash, word), 0);
}

static void place(HashSet *set, HashEntry entry) {
    size_t mask = set->capacity - 1;
    size_t at = entry.hash & mask;
    while (set->entries[at].item)
        at = (at + 1) & mask;
    set->entries[at] = entry;
}

void hash_set_add(HashSet *set, uint64_t hash, void *item) {
    if (2 * set->count >= set->capacity) {
        HashSet old = *set;
        size_t capacity = old.capacity ? 4 * old.capacity : 16;
        set->entries = ARENA_ARRAY(set->arena, HashEntry, capacity);
        set->capacity = capacity;
        for (size_t i = 0; i < old.capacity; i++)
            if (old.entries[i].item)
                place(set, old.entries[i]);
    }
    place(set, (HashEntry){hash, item});
    set->count++;
}
