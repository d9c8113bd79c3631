/* What a pass is, and what it is given. */
#ifndef PLOOPT_PASSES_PASS_H
#define PLOOPT_PASSES_PASS_H

#include "analysis/machine.h"
#include "ir/op.h"

#include <stdbool.h>
#include <stdint.h>

/* From analysis/alias.h: what holds across the functions of a module. */
typedef struct ModuleFacts ModuleFacts;

typedef enum { OPTION_FLAG, OPTION_INTEGER, OPTION_INTEGERS, OPTION_WORD } OptionKind;

typedef struct {
    const char *name;
    OptionKind kind;
    const char *help;
    int64_t least; /* the smallest integer that it takes */
} OptionInfo;

typedef struct {
    bool is_set;             /* for a flag, its value */
    const int64_t *integers; /* one, for OPTION_INTEGER */
    size_t count;
    Text word;
} OptionValue;

typedef struct {
    bool fast_math, args_may_alias, explain;
    bool may_use_vectors; /* whether passes may build ops of the vector dialect */
    uint64_t thread_work; /* takes the place of the machine's, unless it is 0 */
} PassSettings;

typedef struct {
    Context *cx;
    Arena *arena; /* scratch, emptied after each function */
    ModuleFacts *facts;
    const Machine *machine;
    PassSettings settings;
    HashSet *remarks;           /* those of the whole pipeline so far, as Names */
    const OptionValue *options; /* in the order of the pass's OptionInfo */
    size_t changes;             /* the pass adds one for each transformation that it makes */
} PassRun;

typedef struct {
    const char *name, *summary;
    const char *change_noun; /* what `changes` counts, such as "loops fused" */
    const OptionInfo *options;
    size_t option_count;
    /* It leaves loops and accesses as they are. Any other pass drops the marks of ir/execution.h.
     */
    bool keeps_execution;
    /* Called for each func.func or gpu.func that has a body, at any depth of the module. */
    void (*run)(PassRun *run, Op *function);
    /* In the place of `run`, for a pass that adds, changes or erases symbols. It is called once,
     * and empties the scratch arena as it sees fit. */
    void (*run_module)(PassRun *run, Op *module);
} PassInfo;

/* The least work that pays for threads. */
static inline double pass_thread_work(const PassRun *run) {
    return run->settings.thread_work ? (double)run->settings.thread_work
                                     : (double)run->machine->thread_work;
}

/* A remark at the op, under -explain alone. One that was made before is not repeated. */
PRINTF_LIKE(3, 4) void pass_explain(PassRun *run, const Op *op, const char *format, ...);

#endif
