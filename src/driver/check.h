/* Runs functions in the interpreter, for -run, -check and -compare. All modules are verified.
 * Findings are reported as diagnostics; only running out of memory raises. */
#ifndef PLOOPT_DRIVER_CHECK_H
#define PLOOPT_DRIVER_CHECK_H

#include "ir/arguments.h"

#include <stdbool.h>
#include <stdint.h>

/* All zeros are the defaults. */
typedef struct {
    uint64_t max_steps;  /* ops executed in one run of one function; 0 for the default */
    uint64_t max_memory; /* bytes of buffers alive at once; 0 for the default */
    uint64_t seed;
    const CallArguments *arguments; /* the user's own for one function, or NULL */
    bool is_strict;                 /* a function that can't be run is an error */
    bool fast_math;                 /* floats need only agree within a tolerance */
    bool args_may_alias;            /* some inputs have overlapping buffers */
} CheckOptions;

typedef struct {
    size_t checked, not_checked;
} CheckCounts;

/* Runs the function `name` on the user's or seeded arguments, and appends each result to `out`, on
 * a line. STATUS_BAD_INPUT, after an error, where it is missing, can't be run or faults. */
Status check_run(Context *cx, const Op *module, Text name, const CheckOptions *options,
                 Buffer *out);

/* Runs each function of `before` and its namesake in `after` on the same inputs, and adds to the
 * counts. `pass` is the pass that made one module of the other, or NULL for two files.
 * A function that can't be run gets a warning. STATUS_CHECK_FAILED, after an error, where one
 * differs, or can't be run in a strict check. */
Status check_modules(Context *cx, const Op *before, const Op *after, const char *pass,
                     const CheckOptions *options, CheckCounts *counts);

#endif
