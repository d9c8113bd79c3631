/* Lets the iterations of a sequential loop share a buffer that each of them allocates. */
#ifndef PLOOPT_PASSES_LICM_BUFFERS_H
#define PLOOPT_PASSES_LICM_BUFFERS_H

#include "ir/op.h"

typedef struct {
    bool is_possible;
    Op *free; /* the dealloc that moves after the loop, if there is one */
} BufferReuse;

/* For an op that stands directly in the first block of a sequential loop or an scf.while. */
BufferReuse buffer_reuse_plan(Arena *arena, const Op *alloc);

#endif
