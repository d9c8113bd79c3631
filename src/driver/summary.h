/* The remark that -explain gives for each function: its costs before and after a pipeline. */
#ifndef PLOOPT_DRIVER_SUMMARY_H
#define PLOOPT_DRIVER_SUMMARY_H

#include "analysis/function_cost.h"

typedef struct {
    size_t nests;
    Estimate temporaries, traffic;
} Summary;

/* One for each function, in `arena`. */
Summary *summaries_take(Context *cx, Arena *arena, ModuleFacts *facts, OpVec functions);
void summaries_report(Context *cx, Arena *arena, OpVec functions, const Summary *before,
                      const Summary *after);

#endif
