/* What the files of the benchmark's emitter share. */
#ifndef PLOOPT_EMIT_BENCH_PARTS_H
#define PLOOPT_EMIT_BENCH_PARTS_H

#include "emit/bench.h"

enum { VERSION_COUNT = 2 };

/* The name of a symbol in the version before (0) or after (1), which is also its name in C. */
Text versioned_name(Arena *arena, int version, Text name);

/* Appends the C that every benchmark has: bench_array, bench_case and bench_run. */
void add_bench_runtime(Buffer *out);

#endif
