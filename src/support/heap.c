#include "support/heap.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>

struct HeapBlock {
    alignas(max_align_t) HeapBlock *prev;
    HeapBlock *next;
};

static void release(Heap *heap, HeapBlock *block) {
    if (heap->reallocate)
        heap->reallocate(heap->reallocate_data, block, 0);
    else
        free(block);
}

void *heap_resize(Heap *heap, void *memory, size_t size) {
    if (size > SIZE_MAX / 2)
        trap_raise(heap->trap, STATUS_NO_MEMORY);
    HeapBlock *old = memory ? (HeapBlock *)memory - 1 : NULL;
    size += sizeof(HeapBlock);
    HeapBlock *block =
        heap->reallocate ? heap->reallocate(heap->reallocate_data, old, size) : realloc(old, size);
    if (!block)
        trap_raise(heap->trap, STATUS_NO_MEMORY);
    if (!memory)
        *block = (HeapBlock){.next = heap->blocks};
    *(block->prev ? &block->prev->next : &heap->blocks) = block;
    if (block->next)
        block->next->prev = block;
    return block + 1;
}

void heap_free(Heap *heap, void *memory) {
    if (!memory)
        return;
    HeapBlock *block = (HeapBlock *)memory - 1;
    *(block->prev ? &block->prev->next : &heap->blocks) = block->next;
    if (block->next)
        block->next->prev = block->prev;
    release(heap, block);
}

void heap_free_all(Heap *heap) {
    while (heap->blocks) {
        HeapBlock *block = heap->blocks;
        heap->blocks = block->next;
        release(heap, block);
    }
}
