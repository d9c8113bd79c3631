/* A list of passes with their options, and its text. */
#ifndef PLOOPT_DRIVER_PIPELINE_H
#define PLOOPT_DRIVER_PIPELINE_H

#include "driver/check.h"
#include "passes/pass.h"

typedef struct {
    const PassInfo *pass;
    OptionValue *options;
    /* Totals over all runs. */
    size_t changes;
    CheckCounts checks;
    double seconds;
} PipelineStep;

/* Starts as {0}, and lives in the context's arena. */
typedef VEC(PipelineStep) Pipeline;

/* Appends the passes of `text`, all or none. Reports a fault and raises STATUS_BAD_USAGE. */
void pipeline_parse(Context *cx, Pipeline *pipeline, Text text);

/* Appends text that reads as the same pipeline. */
void pipeline_print(const Pipeline *pipeline, Buffer *out);

#endif
