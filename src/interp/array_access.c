/* Reads and writes single elements, in the cases that the inline paths of array.h leave. */
#include "interp/array.h"

#include "interp/race.h"
#include "ir/scalar.h"
#include "support/checked.h"

#include <inttypes.h>

void array_fault_subscript(Interpreter *m, const Array *array, int dim, int64_t subscript) {
    interp_fault(m, FAULT_BOUNDS,
                 "access out of bounds: subscript %" PRId64 " in dimension %d, of size %" PRId64,
                 subscript, dim, array->dims[dim].size);
}

uint64_t array_position(Interpreter *m, const Array *array, const int64_t *subscripts) {
    uint64_t position = (uint64_t)array->offset;
    for (int d = 0; d < array->rank; d++)
        position = array_step(m, array, position, d, subscripts[d]);
    return position;
}

uint64_t array_flat_position(Interpreter *m, const Array *array, uint64_t index) {
    uint64_t position = (uint64_t)array->offset;
    for (int d = array->rank - 1; d >= 0; d--) {
        int64_t size = array->dims[d].size;
        bool takes_rest = d == 0 || size <= 0;
        position = array_step(m, array, position, d,
                              (int64_t)(takes_rest ? index : index % (uint64_t)size));
        index = takes_rest ? 0 : index / (uint64_t)size;
    }
    if (index)
        interp_fault(m, FAULT_BOUNDS, "access out of bounds: the buffer has one element");
    return position;
}

static Slot *find_cells(Interpreter *m, const Array *array, uint64_t position, AccessKind kind) {
    Allocation *storage = array->storage;
    uint64_t first = array->base + position * array->span;
    if (storage->is_freed) {
        interp_note(m, storage->freed_at, "the buffer was freed here");
        interp_fault(m, FAULT_UNDEFINED, "use after free");
    }
    if (first >= storage->count || array->span > storage->count - first)
        interp_fault(m, FAULT_BOUNDS, "access out of bounds: the view reaches outside its buffer");
    if (kind != ACCESS_READ && storage->kind == STORAGE_CONSTANT)
        interp_fault(m, FAULT_UNDEFINED, "write to a constant");
    for (unsigned i = 0; m->section && i < array->span; i++)
        race_record(m, storage, first + i, kind);
    return storage->cells + first;
}

/* The cells of a memref.view are the bytes of its elements, lowest first. */
static Slot join_bytes(const Array *array, const Slot *cells) {
    uint64_t bits = 0;
    for (unsigned i = 0; i < array->span; i++) {
        if (cells[i].kind != SLOT_DEFINED)
            return cells[i];
        bits |= (cells[i].bits & UINT8_MAX) << 8 * i;
    }
    return slot_of_bits(scalar_from_bits(array->element, bits));
}

Slot array_load_slowly(Interpreter *m, const Array *array, uint64_t position, AccessKind kind) {
    const Slot *cells = find_cells(m, array, position, kind);
    Slot value = array->span == 1 ? *cells : join_bytes(array, cells);
    if (value.kind != SLOT_DEFINED && value.origin == NO_OFFSET)
        value.origin = m->op->offset;
    return value;
}

void array_store_slowly(Interpreter *m, const Array *array, uint64_t position, Slot value,
                        AccessKind kind) {
    Slot *cells = find_cells(m, array, position, kind);
    for (unsigned i = 0; i < array->span; i++) {
        cells[i] = value;
        if (array->span > 1)
            cells[i].integer = sign_extend(value.bits >> 8 * i, 8);
    }
}
