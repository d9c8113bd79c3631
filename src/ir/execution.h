/* How an op of the final program uses threads and vectors. The passes `threads` and `simd` choose
 * it and keep it in `ploopt.*` attributes, and the C emitter prints it as OpenMP pragmas. */
#ifndef PLOOPT_IR_EXECUTION_H
#define PLOOPT_IR_EXECUTION_H

#include "ir/op.h"

/* All zeros are a plain op on one thread. */
typedef struct {
    size_t threaded;   /* the outer dimensions of a parallel loop whose iterations threads share */
    int64_t min_trips; /* they do so only if the product of all its trip counts is at least this */
    bool is_cyclic;    /* the iterations are dealt out in turn, not in blocks */
    bool is_dynamic;   /* each goes to the first thread that is free */
    bool is_simd;      /* the iterations of its last dimension may run as the lanes of a vector */
    /* The threads start once, before this loop, which has no results. Each runs all of it, except
     * that they share the threaded loops in it and leave each single op to one of them, and wait
     * for each other after both. Neither has results, nor `min_trips`; nothing else in it writes.
     */
    bool is_team;
    bool is_single;
} Execution;

Execution execution_of(const Op *op);
void execution_set(Context *cx, Op *op, Execution execution);

/* Makes every op in `root` plain, as the marks hold only for the program that they were made for.
 */
void execution_clear(Context *cx, Op *root);

#endif
