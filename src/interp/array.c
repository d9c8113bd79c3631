/* Makes, copies and frees arrays. Single accesses are in array_access.c. */
#include "interp/array.h"

#include "interp/race.h"
#include "interp/workspace.h"
#include "ir/scalar.h"

#include <inttypes.h>

static uint64_t saturating_mul(uint64_t a, uint64_t b) {
    return a && b > UINT64_MAX / a ? UINT64_MAX : a * b;
}

static uint64_t saturating_add(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

static uint64_t box_count(int rank, const int64_t *sizes) {
    uint64_t count = 1;
    for (int d = 0; d < rank; d++)
        count = saturating_mul(count, sizes[d] > 0 ? (uint64_t)sizes[d] : 0);
    return count;
}

static size_t array_bytes(int rank) { return sizeof(Array) + (size_t)rank * sizeof(ArrayDim); }

/* It has no storage yet. */
static Array *describe(Interpreter *m, const Type *element, int rank, const int64_t *sizes) {
    if (!scalar_type_is_supported(element))
        interp_fault(m, FAULT_UNSUPPORTED, "the interpreter has no elements of type %s",
                     element->text.chars);
    for (int d = 0; d < rank; d++)
        if (sizes[d] < 0)
            interp_fault(m, FAULT_UNDEFINED, "negative size %" PRId64, sizes[d]);
    Array *array = interp_allocate(m, 1, array_bytes(rank));
    *array = (Array){.element = element, .span = 1, .rank = rank};
    array_set_contiguous(array, sizes);
    return array;
}

static Array *with_storage(Interpreter *m, Array *array, AllocationKind kind, uint64_t count) {
    Slot *cells = interp_allocate(m, count, sizeof(Slot));
    interp_spend(m, count / 4);
    for (uint64_t i = 0; i < count; i++)
        cells[i] = (Slot){.kind = SLOT_UNINITIALIZED};
    array->storage = interp_allocate(m, 1, sizeof(Allocation));
    *array->storage = (Allocation){
        .cells = cells, .count = count, .references = 1, .kind = kind, .depth = m->depth};
    return array;
}

Array *array_create(Interpreter *m, AllocationKind kind, const Type *element, int rank,
                    const int64_t *sizes) {
    return with_storage(m, describe(m, element, rank, sizes), kind, box_count(rank, sizes));
}

/* A layout with no strided form can't be observed through a view, so any will do. */
Array *array_create_typed(Interpreter *m, AllocationKind kind, const Type *type,
                          const int64_t *sizes, int64_t gap) {
    int64_t strides[MAX_RANK], offset = 0;
    if (!type_is_memref(type) || !type->layout || !type_strides(type, strides, &offset))
        return array_create(m, kind, type->element, type->rank, sizes);
    Array *array = describe(m, type->element, type->rank, sizes);
    array->offset = offset == DYNAMIC ? gap : offset;
    uint64_t above = 0, below = array->offset < 0 ? 0 - (uint64_t)array->offset : 0;
    /* Fixed strides come first, so that each dynamic one can step over all that is placed. */
    for (int is_dynamic = 0; is_dynamic < 2; is_dynamic++)
        for (int d = type->rank - 1; d >= 0; d--) {
            if ((strides[d] == DYNAMIC) != is_dynamic)
                continue;
            int64_t stride = is_dynamic ? (int64_t)((above + below + 1 + (uint64_t)gap) & INT64_MAX)
                                        : strides[d];
            uint64_t *side = stride < 0 ? &below : &above;
            uint64_t length = (uint64_t)(stride < 0 ? -stride : stride);
            *side = saturating_add(*side,
                                   saturating_mul(length, sizes[d] ? (uint64_t)sizes[d] - 1 : 0));
            array->dims[d].stride = stride;
        }
    array->base = below;
    above = saturating_add(above, (array->offset > 0 ? (uint64_t)array->offset : 0) + 1);
    return with_storage(m, array, kind, saturating_add(above, below));
}

Array *array_create_like(Interpreter *m, const Array *shape, const Type *element) {
    int64_t sizes[MAX_RANK];
    array_sizes(shape, sizes);
    return array_create(m, STORAGE_VALUE, element, shape->rank, sizes);
}

Array *array_view(Interpreter *m, const Array *source, int rank) {
    Array *view = interp_allocate(m, 1, array_bytes(rank));
    *view = *source;
    view->references = 0;
    view->rank = rank;
    view->storage->references++;
    return view;
}

void array_set_contiguous(Array *array, const int64_t *sizes) {
    uint64_t stride = 1;
    assert(array->rank >= 0 && array->rank <= MAX_RANK);
    for (int d = array->rank - 1; d >= 0; d--) {
        array->dims[d] = (ArrayDim){sizes[d], (int64_t)stride};
        stride *= (uint64_t)sizes[d];
    }
}

Array *array_clone(Interpreter *m, const Array *source) {
    Array *clone = array_create_like(m, source, source->element);
    array_copy(m, source, clone);
    return clone;
}

void array_copy(Interpreter *m, const Array *from, const Array *to) {
    array_need_same_shape(m, from, to);
    for (Cursor c = cursor_over(m, from); c.left; cursor_next(&c))
        array_write(m, to, c.at, array_read(m, from, c.at));
}

void array_fill(Interpreter *m, const Array *array, Slot value) {
    for (Cursor c = cursor_over(m, array); c.left; cursor_next(&c))
        array_write(m, array, c.at, value);
}

void storage_free(Interpreter *m, Allocation *storage) {
    race_forget(m, storage);
    workspace_forget(storage);
    interp_release(m, storage->cells, storage->count, sizeof(Slot));
    storage->cells = NULL;
    storage->count = 0;
    storage->is_freed = true;
    storage->freed_at = m->op->offset;
}

void array_discard(Interpreter *m, Array *array) {
    if (array->references)
        return;
    if (--array->storage->references == 0) {
        storage_free(m, array->storage);
        interp_release(m, array->storage, 1, sizeof(Allocation));
    }
    interp_release(m, array, 1, array_bytes(array->rank));
}

void array_sizes(const Array *array, int64_t *sizes) {
    for (int d = 0; d < array->rank; d++)
        sizes[d] = array->dims[d].size;
}

uint64_t array_count(const Array *array) {
    int64_t sizes[MAX_RANK];
    array_sizes(array, sizes);
    return box_count(array->rank, sizes);
}

void array_need_rank(Interpreter *m, const Array *array, size_t rank) {
    if ((size_t)array->rank != rank)
        interp_fault(m, FAULT_UNDEFINED, "an operand has rank %d, not %zu", array->rank, rank);
}

void array_need_same_shape(Interpreter *m, const Array *a, const Array *b) {
    array_need_rank(m, b, (size_t)a->rank);
    for (int d = 0; d < a->rank; d++)
        if (a->dims[d].size != b->dims[d].size)
            interp_fault(m, FAULT_UNDEFINED,
                         "the operands have sizes %" PRId64 " and %" PRId64 " in dimension %d",
                         a->dims[d].size, b->dims[d].size, d);
}

bool array_has_type(const Array *array, const Type *type) {
    if (type->rank == UNRANKED)
        return true;
    if (type->rank != array->rank)
        return false;
    int64_t strides[MAX_RANK], offset = DYNAMIC;
    bool has_layout = type_is_memref(type) && type_strides(type, strides, &offset);
    has_layout = has_layout && array_count(array) > 0;
    for (int d = 0; d < array->rank; d++) {
        ArrayDim extent = array->dims[d];
        if (type->shape[d] != DYNAMIC && type->shape[d] != extent.size)
            return false;
        if (has_layout && strides[d] != DYNAMIC && strides[d] != extent.stride && extent.size > 1)
            return false;
    }
    return !has_layout || offset == DYNAMIC || offset == array->offset;
}

Cursor cursor_in(Interpreter *m, int rank, const int64_t *sizes) {
    Cursor cursor = {.left = box_count(rank, sizes), .rank = rank};
    interp_spend(m, cursor.left);
    for (int d = 0; d < rank; d++)
        cursor.sizes[d] = sizes[d];
    return cursor;
}

Cursor cursor_over(Interpreter *m, const Array *array) {
    int64_t sizes[MAX_RANK];
    array_sizes(array, sizes);
    return cursor_in(m, array->rank, sizes);
}
