#include "support/hash.h"

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    const unsigned char *at = bytes;
    uint64_t word = size;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        hash = hash_mix(hash, word);
        memcpy(&word, at, sizeof word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < size; i++)
        tail = tail << 8 | at[i];
    return hash_mix(hash_mix(hash, word), tail);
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
