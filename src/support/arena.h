/* Bump allocation. An arena starts as `(Arena){.heap = heap}` and never returns NULL. */
#ifndef PLOOPT_SUPPORT_ARENA_H
#define PLOOPT_SUPPORT_ARENA_H

#include "support/heap.h"

#include <stddef.h>
#include <string.h>

enum { ARENA_ALIGN = 8 };

typedef struct ArenaChunk ArenaChunk;

typedef struct {
    Heap *heap;
    ArenaChunk *chunk;
    ArenaChunk *spare; /* so that marking and releasing at a chunk's edge does not thrash */
    char *next;
    size_t left; /* a multiple of ARENA_ALIGN, so rounding a size up cannot overrun */
} Arena;

typedef struct {
    ArenaChunk *chunk;
    char *next;
    size_t left;
} ArenaMark;

void arena_grow(Arena *arena, size_t size);

static inline void *arena_alloc_uninitialized(Arena *arena, size_t size) {
    if (size >= arena->left)
        arena_grow(arena, size);
    size = (size + ARENA_ALIGN - 1) / ARENA_ALIGN * ARENA_ALIGN;
    void *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memory;
}

/* The memory is zeroed. */
static inline void *arena_alloc(Arena *arena, size_t size) {
    return memset(arena_alloc_uninitialized(arena, size), 0, size);
}

void *arena_alloc_array(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *memory, size_t size);

#define ARENA_NEW(arena, T) ((T *)arena_alloc(arena, sizeof(T)))
#define ARENA_ARRAY(arena, T, count) ((T *)arena_alloc_array(arena, count, sizeof(T)))

static inline ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->chunk, arena->next, arena->left};
}

/* Frees all that came after the mark, including storage of older vectors that grew since. */
void arena_release(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);

#endif
