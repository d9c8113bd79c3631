#include "support/arena.h"

#include <stdint.h>

/* Sanitized builds give each allocation a block of its own, so that overruns are seen. */
#ifdef PLOOPT_EXACT_CHUNKS
enum { FIRST_CHUNK = 0, LARGEST_CHUNK = 0 };
#else
enum { FIRST_CHUNK = 16 << 10, LARGEST_CHUNK = 1 << 20 };
#endif

struct ArenaChunk {
    ArenaChunk *older;
    size_t size;
};

static size_t next_chunk_size(const Arena *arena, size_t needed) {
    size_t size = arena->chunk ? 2 * arena->chunk->size : FIRST_CHUNK;
    if (size > LARGEST_CHUNK)
        size = LARGEST_CHUNK;
    return size > needed ? size : needed;
}

void arena_grow(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 4)
        trap_raise(arena->heap->trap, STATUS_NO_MEMORY);
    size = (size + ARENA_ALIGN - 1) / ARENA_ALIGN * ARENA_ALIGN;
    ArenaChunk *chunk = arena->spare;
    if (chunk && chunk->size >= size) {
        arena->spare = NULL;
    } else {
        size = next_chunk_size(arena, size);
        chunk = heap_resize(arena->heap, NULL, sizeof *chunk + size);
        chunk->size = size;
    }
    chunk->older = arena->chunk;
    arena->chunk = chunk;
    arena->next = (char *)(chunk + 1);
    arena->left = chunk->size;
}

void *arena_alloc_array(Arena *arena, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / size)
        trap_raise(arena->heap->trap, STATUS_NO_MEMORY);
    return arena_alloc(arena, count * size);
}

void *arena_copy(Arena *arena, const void *memory, size_t size) {
    void *copy = arena_alloc_uninitialized(arena, size);
    return size ? memcpy(copy, memory, size) : copy;
}

void arena_release(Arena *arena, ArenaMark mark) {
    while (arena->chunk != mark.chunk) {
        ArenaChunk *chunk = arena->chunk;
        arena->chunk = chunk->older;
        if (chunk->size <= LARGEST_CHUNK) {
            heap_free(arena->heap, arena->spare);
            arena->spare = chunk;
        } else {
            heap_free(arena->heap, chunk);
        }
    }
    arena->next = mark.next;
    arena->left = mark.left;
}

void arena_free(Arena *arena) {
    arena_release(arena, (ArenaMark){0});
    heap_free(arena->heap, arena->spare);
    arena->spare = NULL;
}
