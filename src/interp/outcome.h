/* Runs a function, and keeps what its caller can see: results, arguments and globals. */
#ifndef PLOOPT_INTERP_OUTCOME_H
#define PLOOPT_INTERP_OUTCOME_H

#include "interp/inputs.h"
#include "interp/program.h"

typedef struct {
    Interpreter interpreter; /* its `fault` says why a run failed */
    const Op *function;
    const Type *type;
    const InputPlan *plan;
    uint64_t input_seed;
    Slot *arguments, *results; /* `results` is NULL until all the arguments are made */
} Outcome;

typedef struct {
    Budget budget;
    uint64_t seed;
    const InputPlan *plan;
    unsigned number; /* tells apart the inputs of one seed */
} RunSetup;

/* Frees what the outcome held, which starts as all zeros. False if the run faulted, or a scalar
 * result is undefined, or a returned buffer can't be read. */
bool outcome_run(Outcome *outcome, Program *program, const Op *function, const RunSetup *trial);

/* Appends each result on a line. False, with a fault, if an element of a result or of an argument
 * is undefined. */
bool outcome_print_results(Outcome *outcome, Buffer *out);

/* As in "(memref<5xf32>, 3)". */
void outcome_print_arguments(const Outcome *outcome, Buffer *out);

/* Describes the first value of `after` that differs from a defined value of `before`, as in
 * "result 0 at [1, 2] is 3, not 4". Leaves `difference` empty if they agree. False, with a fault in
 * either interpreter, if they could not be compared. */
bool outcome_compare(Outcome *before, Outcome *after, bool is_tolerant, Buffer *difference);

#endif
