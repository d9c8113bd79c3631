/* A counted loop as it is written in C: what loops.c and pragmas.c share. */
#ifndef PLOOPT_EMIT_C_LOOPS_H
#define PLOOPT_EMIT_C_LOOPS_H

#include "emit/c/emitter.h"
#include "ir/execution.h"

/* `trips` has no sign. */
typedef struct {
    const Value *iv;
    CTerm lower, upper, step, trips;
    bool is_direct; /* the variable can count up to its bound in C without overflowing */
} Dimension;

typedef struct {
    const Op *op;
    Execution execution; /* of `dims` */
    Dimension *dims;     /* without those that run exactly once */
    size_t count;
    bool never_runs, is_region;
    VariableVec carried;
} CLoop;

static inline bool has_pragma(const CLoop *nest) {
    return nest->execution.threaded || nest->execution.is_simd;
}

/* Declares the variable for a result of a loop that has a pragma. */
void declare_reduction(Emitter *e, CLoop *nest, size_t index, CTerm init);

/* Whether there is work enough for threads; missing if there always is. */
CTerm thread_test(Emitter *e, const CLoop *nest);

/* The same as an `if` clause, or empty. */
CTerm condition_clause(Emitter *e, const CLoop *nest);

/* What stands before the header of dimension `at`, if anything. */
void write_pragma(Emitter *e, const CLoop *nest, size_t at);

#endif
