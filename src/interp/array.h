/* The interpreter's memrefs, tensors and vectors: strided views of storage. Every access is checked
 * for bounds, lifetime and races. Both kinds of object are freed with their last reference. */
#ifndef PLOOPT_INTERP_ARRAY_H
#define PLOOPT_INTERP_ARRAY_H

#include "interp/interpreter.h"
#include "ir/limits.h"

typedef enum {
    STORAGE_HEAP,
    STORAGE_STACK,
    STORAGE_GLOBAL,
    STORAGE_CONSTANT,
    STORAGE_VALUE, /* of a tensor or vector */
} AllocationKind;

typedef struct RaceHistory RaceHistory;

/* Bytes of the workspace of one call of a function. */
typedef struct {
    const Slot *owner; /* the slots of that call */
    bool is_of_thread;
    uint64_t start, end;
} WorkspaceRange;

typedef struct Allocation {
    Slot *cells;
    uint64_t count;         /* 0 once it is freed, so that the bounds check covers that too */
    RaceHistory *histories; /* one for each cell, from its first access in a parallel loop */
    size_t references;
    AllocationKind kind;
    unsigned depth; /* the interpreter's, when it was made */
    bool is_freed;
    SourceOffset freed_at;
    WorkspaceRange range;
    struct Allocation *next_in_workspace,
        **workspace_link; /* the link is NULL unless it is in one */
} Allocation;

typedef struct {
    int64_t size, stride;
} ArrayDim;

/* An element's first cell is base + span * (offset + the sum of subscript * stride). */
struct Array {
    Allocation *storage;
    const Type *element;
    size_t references; /* 0 until a slot holds it */
    uint64_t base;
    unsigned span; /* more than 1 in a memref.view of bytes */
    int rank;
    int64_t offset;
    ArrayDim dims[];
};

/* Uninitialised and contiguous. */
Array *array_create(Interpreter *m, AllocationKind kind, const Type *element, int rank,
                    const int64_t *sizes);

/* Of the given sizes and the layout of `type`. A dynamic offset or stride leaves `gap` elements
 * unused. */
Array *array_create_typed(Interpreter *m, AllocationKind kind, const Type *type,
                          const int64_t *sizes, int64_t gap);

/* An uninitialised tensor of the same shape. */
Array *array_create_like(Interpreter *m, const Array *shape, const Type *element);

/* Shares the storage and the offset of `source`. The caller sets its dimensions. */
Array *array_view(Interpreter *m, const Array *source, int rank);

/* Sets the sizes, and row-major strides. */
void array_set_contiguous(Array *array, const int64_t *sizes);

/* A contiguous tensor with the same elements. */
Array *array_clone(Interpreter *m, const Array *source);
void array_copy(Interpreter *m, const Array *from, const Array *to);
void array_fill(Interpreter *m, const Array *array, Slot value);

/* Frees it if no slot holds it. */
void array_discard(Interpreter *m, Array *array);
void storage_free(Interpreter *m, Allocation *storage);

void array_sizes(const Array *array, int64_t *sizes);

/* UINT64_MAX where that overflows. */
uint64_t array_count(const Array *array);
void array_need_same_shape(Interpreter *m, const Array *a, const Array *b);
void array_need_rank(Interpreter *m, const Array *array, size_t rank);

/* Whether its sizes, strides and offset are those that the type fixes. */
bool array_has_type(const Array *array, const Type *type);

static inline void slot_retain(Slot slot) {
    if (slot.kind == SLOT_ARRAY)
        slot.array->references++;
}

static inline void slot_release(Interpreter *m, Slot slot) {
    if (slot.kind == SLOT_ARRAY && --slot.array->references == 0)
        array_discard(m, slot.array);
}

static inline void slot_assign(Interpreter *m, Slot *slot, Slot value) {
    slot_retain(value);
    slot_release(m, *slot);
    *slot = value;
}

_Noreturn void array_fault_subscript(Interpreter *m, const Array *array, int dim,
                                     int64_t subscript);

/* Adds one subscript to a position, which starts as the array's offset. */
static inline uint64_t array_step(Interpreter *m, const Array *array, uint64_t position, int dim,
                                  int64_t subscript) {
    if (subscript < 0 || subscript >= array->dims[dim].size)
        array_fault_subscript(m, array, dim, subscript);
    return position + (uint64_t)subscript * (uint64_t)array->dims[dim].stride;
}

uint64_t array_position(Interpreter *m, const Array *array, const int64_t *subscripts);

/* The position of the element that is `index`th in row-major order. */
uint64_t array_flat_position(Interpreter *m, const Array *array, uint64_t index);

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC } AccessKind;

Slot array_load_slowly(Interpreter *m, const Array *array, uint64_t position, AccessKind kind);
void array_store_slowly(Interpreter *m, const Array *array, uint64_t position, Slot value,
                        AccessKind kind);

static inline Slot array_load(Interpreter *m, const Array *array, uint64_t position) {
    const Allocation *storage = array->storage;
    uint64_t cell = array->base + position;
    if (array->span == 1 && cell < storage->count && !m->section &&
        storage->cells[cell].kind == SLOT_DEFINED)
        return storage->cells[cell];
    return array_load_slowly(m, array, position, ACCESS_READ);
}

static inline void array_store(Interpreter *m, const Array *array, uint64_t position, Slot value) {
    const Allocation *storage = array->storage;
    uint64_t cell = array->base + position;
    if (array->span == 1 && cell < storage->count && !m->section &&
        storage->kind != STORAGE_CONSTANT)
        storage->cells[cell] = value;
    else
        array_store_slowly(m, array, position, value, ACCESS_WRITE);
}

static inline Slot array_read(Interpreter *m, const Array *array, const int64_t *subscripts) {
    return array_load(m, array, array_position(m, array, subscripts));
}

static inline void array_write(Interpreter *m, const Array *array, const int64_t *subscripts,
                               Slot value) {
    array_store(m, array, array_position(m, array, subscripts), value);
}

/* Visits the points of a box in row-major order, at a step each:
 * `for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c))`. */
typedef struct {
    uint64_t left;
    int rank;
    int64_t at[MAX_RANK], sizes[MAX_RANK];
} Cursor;

Cursor cursor_in(Interpreter *m, int rank, const int64_t *sizes);
Cursor cursor_over(Interpreter *m, const Array *array);

static inline void cursor_next(Cursor *cursor) {
    assert(cursor->rank >= 0 && cursor->rank <= MAX_RANK);
    cursor->left--;
    for (int d = cursor->rank - 1; d >= 0 && ++cursor->at[d] == cursor->sizes[d]; d--)
        cursor->at[d] = 0;
}

#endif
