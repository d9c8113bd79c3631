/* What a pass is, and what it is given. */
#ifndef PLOOPT_PASSES_PASS_H
#define PLOOPT_PASSES_PASS_H

#include "analysis/access.h"
#include "analysis/machine.h"
#include "ir/op.h"
#include "ir/remarks.h"

#include <stdbool.h>
#include <stdint.h>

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
} PassSettings;

typedef struct {
    Context *cx;
    Arena *arena; /* scratch, emptied after each function */
    ModuleFacts *facts;
    const Machine *machine;
    PassSettings settings;
    Remarks *remarks;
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
    bool is_for_cpus; /* it works for caches or threads, so it is not shown code for a GPU */
    /* Called for each func.func or gpu.func that has a body, at any depth of the module. Under
     * -loop, `function` is an scf.execute_region around the chosen loops. */
    void (*run)(PassRun *run, Op *function);
    /* In the place of `run`, for a pass that adds, changes or erases symbols. It is called once,
     * and empties the scratch arena as it sees fit. */
    void (*run_module)(PassRun *run, Op *module);
} PassInfo;

/* A remark at the op, under -explain alone. A refusal begins as in "not hoisted: ". */
PRINTF_LIKE(3, 4) void pass_explain(PassRun *run, const Op *op, const char *format, ...);

/* A refusal to join the op with an earlier one. */
PRINTF_LIKE(4, 5)
void pass_explain_apart(PassRun *run, const Op *op, const Op *partner, const char *format, ...);

/* The value of an OPTION_INTEGER. */
static inline int64_t pass_integer(const PassRun *run, size_t option, int64_t otherwise) {
    return run->options[option].is_set ? run->options[option].integers[0] : otherwise;
}

/* For the passes that do as they are told, rather than as the cost model says. */

/* Whether the user pointed at the outermost loops of `function` with -loop. */
static inline bool pass_is_aimed(const Op *function) { return !op_is_function(function); }

/* The remark "what: why". It is a warning where the user pointed at the loop. */
void pass_refuse(PassRun *run, const Op *function, const Op *op, const char *what, const char *why);

/* Visits each outermost loop that has a dimension, then erases what has fallen out of use. */
typedef void NestVisitor(PassRun *run, Analysis *analysis, const Op *function, Op *nest);
void pass_for_each_nest(PassRun *run, Op *function, NestVisitor *visit);

#endif
