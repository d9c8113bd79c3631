#include "support/vec.h"

void *vec_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size) {
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *grown = arena_alloc_uninitialized(arena, larger * item_size);
    if (*capacity)
        memcpy(grown, items, *capacity * item_size);
    *capacity = larger;
    return grown;
}
