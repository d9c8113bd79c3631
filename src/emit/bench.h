/* One C program that runs two versions of a module, compares their results and times them. */
#ifndef PLOOPT_EMIT_BENCH_H
#define PLOOPT_EMIT_BENCH_H

#include "ir/arguments.h"

typedef struct {
    const Op *function; /* as the user wrote it */
    const CallArguments *arguments;
} BenchCall;

typedef struct {
    const BenchCall *calls;
    size_t call_count;
    uint64_t seed;
    bool fast_math; /* floats need only agree within a tolerance */
} BenchOptions;

/* Renames the symbols of both modules, and moves those of `after` into
 * `before`. The C of that module is the first part of the program. */
void bench_join(Context *cx, Arena *arena, Op *before, Op *after);

/* Appends the rest: the arguments, the calls and `main`. Reports a type that it can't pass or
 * compare, and raises STATUS_BAD_INPUT. */
void emit_bench_main(Context *cx, Arena *arena, const BenchOptions *options, Buffer *out);

#endif
