/* The command line. */
#ifndef PLOOPT_COMMAND_OPTIONS_H
#define PLOOPT_COMMAND_OPTIONS_H

#include <ploopt/ploopt.h>
#include <stdio.h>

typedef enum {
    ACTION_EMIT,
    ACTION_RUN,
    ACTION_COMPARE,
    ACTION_HELP,
    ACTION_LIST_PASSES,
    ACTION_PRINT_PIPELINE,
    ACTION_VERSION
} Action;

typedef enum { EXPECT_NOTHING, EXPECT_ALL, EXPECT_SOME } ExpectMode;

typedef struct {
    ploopt_context *context;
    ploopt_pipeline *pipeline;
    Action action;
    const char *action_flag; /* the flag that chose it */
    ploopt_format format;
    const char *input, *output; /* NULL or "-" for the standard streams */
    const char *function;       /* of -run, or NULL */
    const char *other;          /* of -compare */
    const char *split_marker;   /* NULL where the input is one module */
    ExpectMode expect;
    bool has_inputs, has_selected_function;
    bool explain, report, check, print_before_all, print_after_all, stats, timing;
} Options;

/* Fills in the options, and applies settings and passes to their context and pipeline.
 * Says what is wrong, if anything is. */
ploopt_status options_parse(Options *options, int argc, char **argv);

void options_print_help(FILE *stream);

#endif
