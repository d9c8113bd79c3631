/* Whether running an op once, before its loop, leaves memory as running it in each iteration does.
 * It does if nothing in the loop writes what the op reads, and nothing else touches what it writes.
 */
#ifndef PLOOPT_PASSES_LICM_CONFLICTS_H
#define PLOOPT_PASSES_LICM_CONFLICTS_H

#include "analysis/access.h"

typedef struct LoopMemory LoopMemory;

/* It stays valid while ops for which it finds no conflict leave the loop. */
LoopMemory *loop_memory_of(Analysis *analysis, const Op *loop);

/* `own` is NULL where there is no conflict. With neither `other` nor `unknown`, there were too many
 * accesses to compare. */
typedef struct {
    const Access *own, *other;
    const Op *unknown;
} MemoryConflict;

/* `footprint` is that of `op`, which stands in the loop's body. */
MemoryConflict loop_memory_conflict(LoopMemory *memory, const Op *op, const Footprint *footprint);

#endif
