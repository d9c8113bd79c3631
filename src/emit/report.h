/* -report: the nests of the final program, ranked by their estimated time, each with what bounds it
 * and what would help. */
#ifndef PLOOPT_EMIT_REPORT_H
#define PLOOPT_EMIT_REPORT_H

#include "ir/op.h"

typedef struct {
    bool fast_math, args_may_alias;
} ReportOptions;

/* `result` is in loops, with the marks of ir/execution.h. `input` is a second reading of the text
 * that passes made it of. */
void emit_report(Context *cx, Arena *arena, Op *input, Op *result, ReportOptions options,
                 Buffer *out);

#endif
