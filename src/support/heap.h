/* The one source of memory. A heap knows every block that it gave out, so an arena or a buffer
 * that a raised error left behind is still freed with it. */
#ifndef PLOOPT_SUPPORT_HEAP_H
#define PLOOPT_SUPPORT_HEAP_H

#include "support/trap.h"

#include <stddef.h>

/* Behaves as realloc does, and as free does when `size` is 0. */
typedef void *(*Reallocate)(void *data, void *memory, size_t size);

typedef struct HeapBlock HeapBlock;

typedef struct {
    Trap *trap;
    HeapBlock *blocks;
    Reallocate reallocate; /* NULL for the C library's allocator */
    void *reallocate_data;
} Heap;

/* Never returns NULL: failure raises STATUS_NO_MEMORY. `memory` is NULL for a new block. */
void *heap_resize(Heap *heap, void *memory, size_t size);
void heap_free(Heap *heap, void *memory);
void heap_free_all(Heap *heap);

#endif
