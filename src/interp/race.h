/* Finds races between the iterations of parallel loops, which the interpreter runs in order. */
#ifndef PLOOPT_INTERP_RACE_H
#define PLOOPT_INTERP_RACE_H

#include "interp/array.h"

static inline void race_enter_loop(Interpreter *m, ParallelSection *section) {
    m->clock++;
    *section = (ParallelSection){m->clock, m->clock, m->section};
    m->section = section;
}

static inline void race_next_iteration(Interpreter *m) { m->section->iteration_start = ++m->clock; }
static inline void race_leave_loop(Interpreter *m) { m->section = m->section->outer; }

/* For an access within a parallel loop. Faults if it conflicts with another iteration's. Tensors
 * are values, and never race. */
void race_record(Interpreter *m, Allocation *storage, uint64_t cell, AccessKind kind);

/* Drops what was recorded of the storage. */
void race_forget(Interpreter *m, Allocation *storage);

#endif
