/* Buffers in C: their views, accesses and allocations. Each emit_ function that returns a bool
 * returns false for an op that is not its own. */
#ifndef PLOOPT_EMIT_C_MEMORY_H
#define PLOOPT_EMIT_C_MEMORY_H

#include "emit/c/emitter.h"
#include "ir/limits.h"

/* views.c */

/* Of a memref, a tensor or a vector. Sizes and strides that the type does not state are missing
 * until the caller sets them. */
Memref memref_of_type(Emitter *e, const Type *type, CTerm pointer);

/* Binds the value, taking what its type states over what `memref` does. */
void bind_memref(Emitter *e, const Value *value, Memref memref);

/* A pointer to elements, or to the lanes of elements that are vectors. */
CType pointer_type(Emitter *e, const Type *element);
CTerm writable_pointer(Emitter *e, const Memref *memref);
CTerm allocated_pointer(Emitter *e, const Memref *memref);

/* An unranked memref as one of this rank; any other as it is. */
Memref ranked_view(Emitter *e, const Memref *memref, size_t rank);

/* A ploopt_layout, of a memref of any rank. */
CTerm layout_of(Emitter *e, const Memref *memref);

/* A pointer to MLIR's descriptor of an unranked one, in the current block or on the heap. */
CTerm descriptor_of(Emitter *e, const Memref *memref, bool on_heap);

/* A static list, such as `static_sizes`, whose dynamic entries are the operands from `*next` on. */
CTerm *mixed_list(Emitter *e, const Op *op, const char *name, size_t *next);
CTerm element_count(Emitter *e, const Memref *memref);
bool emit_view(Emitter *e, const Op *op);

/* accesses.c */

CTerm element_address(Emitter *e, const Memref *memref, CTerm pointer, const CTerm *indices);
CTerm load_element(Emitter *e, const Memref *memref, const CTerm *indices);
void store_element(Emitter *e, const Memref *memref, const CTerm *indices, CTerm value);

/* Stores to an array that nothing reads go with it, unless it is from outside their region. */
Variable *store_owner(Emitter *e, const Memref *memref);

/* Those of an access to a memref of this rank, from the operands that start at `first`. */
CTerm *access_subscripts(Emitter *e, const Op *op, size_t first, size_t rank);

/* Loops of our own over every point of a box. */
typedef struct {
    CTerm *indices;
    size_t scopes[MAX_RANK], depth;
} BoxLoops;

BoxLoops open_box(Emitter *e, const CTerm *sizes, size_t rank);
void close_box(Emitter *e, BoxLoops *loops);

/* Between buffers of one shape. */
void copy_buffer(Emitter *e, const Memref *from, const Memref *to);
bool emit_access(Emitter *e, const Op *op);

/* buffers.c */

/* Whether it has memory of its own, which an op frees. */
bool tensor_is_freed(const Value *tensor);

bool emit_buffer_op(Emitter *e, const Op *op);

/* Binds `value` to a new buffer that is shaped as `like`, on the heap or in the current frame.
 * `like` may be NULL if the type is static. */
const Memref *allocate_shaped_as(Emitter *e, const Value *value, const Memref *like, bool in_frame);

/* The address at this offset of the function's workspace. */
CTerm workspace_address(Emitter *e, CTerm offset);

/* A frame holds the allocas that are on the heap. open_frame returns the frame around it, and
 * opens none if the region is no scope of allocas. free_frame is for each way out of it. */
Variable *open_frame(Emitter *e, const Region *region);
void free_frame(Emitter *e, const Variable *outer);

/* Around a loop: the memory that its iterations use in turn. */
bool loop_has_scratch(const Op *loop);
VariableVec open_scratch(Emitter *e, const Op *loop);
void close_scratch(Emitter *e, VariableVec scratch);

/* globals.c */

void emit_global(Emitter *e, const Op *module, const Op *op);
void emit_get_global(Emitter *e, const Op *op);

/* As a header declares it. */
CTerm global_declaration(Emitter *e, const Op *global);

#endif
