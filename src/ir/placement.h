/* Where each buffer of the final program lives. The pass `place` chooses it and keeps it in
 * `ploopt.*` attributes, which the interpreter checks and the C emitter follows. */
#ifndef PLOOPT_IR_PLACEMENT_H
#define PLOOPT_IR_PLACEMENT_H

#include "ir/op.h"

/* What every buffer on the heap or in a workspace is aligned to, as docs/c-output.md promises. */
enum { BUFFER_ALIGNMENT = 64 };

typedef enum {
    PLACE_HEAP,
    PLACE_FRAME,     /* on the heap, until the nearest scope of allocas ends */
    PLACE_STACK,     /* an array, whose cells the C compiler may keep in registers */
    PLACE_WORKSPACE, /* `position` bytes into the shared part of the function's workspace */
    PLACE_THREAD,    /* `position` bytes into the part that belongs to the running thread */
    PLACE_REUSED,    /* heap memory that the iterations of a loop use in turn */
    PLACE_RESULT,    /* the caller's memory for result number `position` */
} PlaceKind;

typedef struct {
    PlaceKind kind;
    int64_t position;
} BufferLocation;

/* Of an allocation. A call is PLACE_WORKSPACE if the callee's workspace lies within the caller's.
 * A to_tensor is PLACE_RESULT if it owns a buffer on the heap that a branch or a loop chose, and
 * PLACE_FRAME if its buffer may change while the tensor is in use. */
BufferLocation buffer_location(const Op *op);
void buffer_location_set(Context *cx, Op *op, BufferLocation location);

#define OUTLINED_ATTRIBUTE "ploopt.outlined"

/* Whether the pass `outline` made it of a part of its callers, outside which it means nothing. */
static inline bool function_is_outlined(const Op *function) {
    return op_attr(function, OUTLINED_ATTRIBUTE) != NULL;
}

/* In bytes. The parts of the threads follow the shared part. */
typedef struct {
    int64_t shared, per_thread;
} Workspace;

Workspace workspace_of(const Op *function);
void workspace_set(Context *cx, Op *function, Workspace workspace);

/* Takes these marks, and those above, off every op in `root`. */
void buffer_locations_clear(Context *cx, Op *root);

static inline bool workspace_is_empty(Workspace workspace) {
    return !workspace.shared && !workspace.per_thread;
}

/* The bytes that C holds a scalar or a vector in: 4 for an i24. DYNAMIC for any other type. */
int64_t stored_element_bytes(const Type *element);

/* DYNAMIC unless its size is static and its layout the identity. */
int64_t stored_buffer_bytes(const Type *memref);

/* Of an allocation or a global: BUFFER_ALIGNMENT, or more if it asks. */
int64_t alignment_of(const Op *op);

/* The op that gives the buffer that a tensor is the whole of, in the same order of elements, or
 * NULL. */
Op *tensor_origin(const Value *tensor);

/* Whether the allocas in the region die when it is left. MLIR says so of the bodies of functions,
 * counted loops and memref.alloca_scope; one that yields a buffer is given the benefit of doubt. */
bool region_is_alloca_scope(const Region *region);

/* Whether the op is a to_tensor whose tensor has memory of its own. A tensor is row-major, so one
 * that is made of any other view has. */
bool to_tensor_copies(const Op *op);

#endif
