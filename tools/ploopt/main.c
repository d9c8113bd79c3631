/* The ploopt command: reads, runs a pipeline and writes, through the public API alone. */
#include "common.h"
#include "expect.h"
#include "files.h"
#include "options.h"
#include "parts.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    Options options;
    Output output;
    Expectations expectations;
    bool is_expecting; /* whether diagnostics go to the expectations */
    double read_seconds, pipeline_seconds, write_seconds;
} Command;

static double seconds_now(void) {
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Adds the time since `*start` to the total, and starts again. */
static void lap(double *start, double *total) {
    double now = seconds_now();
    *total += now - *start;
    *start = now;
}

static void handle_diagnostic(void *data, const ploopt_diagnostic *diagnostic) {
    Command *command = data;
    if (command->is_expecting)
        expectations_match(&command->expectations, diagnostic);
    else
        fprintf(stderr, "%s%s", ploopt_diagnostic_path(diagnostic) ? "" : "ploopt: ",
                ploopt_diagnostic_text(diagnostic));
}

static bool write_to_stream(void *stream, const char *bytes, size_t length) {
    fwrite(bytes, 1, length, stream);
    return true;
}

static void print_dump(void *moment, const char *pass, const ploopt_module *module) {
    fprintf(stderr, "// -----// IR Dump %s %s //----- //\n", (const char *)moment, pass);
    ploopt_print(module, PLOOPT_FORMAT_IR, write_to_stream, stderr);
}

static void print_statistics(const Options *options) {
    ploopt_statistics step;
    for (size_t i = 0; ploopt_pipeline_statistics(options->pipeline, i, &step); i++) {
        fprintf(stderr, "%s: %zu %s", step.pass, step.changes, step.change_noun);
        if (options->check && step.checked + step.not_checked)
            fprintf(stderr, "; functions: %zu checked, %zu not checked", step.checked,
                    step.not_checked);
        fputc('\n', stderr);
    }
}

static void print_time(const char *name, double seconds) {
    fprintf(stderr, "%10.3f ms  %s\n", seconds * 1000, name);
}

static void print_timing(const Command *command) {
    print_time("read and verify", command->read_seconds);
    double rest = command->pipeline_seconds;
    ploopt_statistics step;
    for (size_t i = 0; ploopt_pipeline_statistics(command->options.pipeline, i, &step); i++) {
        print_time(step.pass, step.seconds);
        rest -= step.seconds;
    }
    if (command->options.check)
        print_time("check", rest);
    print_time("output", command->write_seconds);
    print_time("total", command->read_seconds + command->pipeline_seconds + command->write_seconds);
}

static void write_line(Command *command, const char *line) {
    output_write(&command->output, line, strlen(line));
    output_write(&command->output, "\n", 1);
}

static ploopt_status compare(Command *command, const ploopt_module *module, const Parts *other) {
    ploopt_module *after;
    size_t checked = 0, not_checked = 0;
    ploopt_status status = ploopt_source_parse(other->source, other->start, other->length, &after);
    if (status == PLOOPT_OK)
        status = ploopt_compare(module, after, &checked, &not_checked);
    if (status != PLOOPT_OK)
        return status;
    char *line = format_string("%zu %s, %zu not checked", checked,
                               checked == 1 ? "function agrees" : "functions agree", not_checked);
    write_line(command, line);
    free(line);
    return PLOOPT_OK;
}

static ploopt_status produce(Command *command, const ploopt_module *module, const Parts *other) {
    const Options *options = &command->options;
    if (options->action == ACTION_COMPARE)
        return compare(command, module, other);
    if (options->action == ACTION_RUN)
        return ploopt_execute(module, options->function, output_write, &command->output);
    return ploopt_print(module, options->format, output_write, &command->output);
}

static ploopt_status process_part(Command *command, const Parts *part, const Parts *other) {
    double start = seconds_now();
    ploopt_module *module;
    ploopt_status status = ploopt_source_parse(part->source, part->start, part->length, &module);
    lap(&start, &command->read_seconds);
    if (status == PLOOPT_OK)
        status = ploopt_pipeline_run(command->options.pipeline, module);
    lap(&start, &command->pipeline_seconds);
    if (status == PLOOPT_OK)
        status = produce(command, module, other);
    if (status == PLOOPT_OK && command->options.report)
        status = ploopt_report(module, write_to_stream, stderr);
    lap(&start, &command->write_seconds);
    return status;
}

/* Faults of the input are then what the comments say they are. Other failures stay failures. */
static ploopt_status process_expecting(Command *command, const Parts *part, const Parts *other) {
    expectations_begin(&command->expectations, part);
    command->is_expecting = true;
    ploopt_status status = process_part(command, part, other);
    command->is_expecting = false;
    bool is_as_expected = expectations_end(&command->expectations);
    if (status == PLOOPT_OK || status == PLOOPT_BAD_INPUT || status == PLOOPT_CHECK_FAILED)
        return is_as_expected ? PLOOPT_OK : PLOOPT_BAD_INPUT;
    if (command->expectations.allows_others)
        fprintf(stderr, "ploopt: %s", ploopt_last_error(command->options.context));
    return status;
}

static size_t count_parts(Parts parts) {
    while (parts_next(&parts)) {
    }
    return parts.count;
}

static bool read_inputs(Command *command, Parts *input, Parts *other) {
    const Options *options = &command->options;
    double start = seconds_now();
    input->source = input_read(options->context, options->input);
    if (input->source && options->other)
        other->source = input_read(options->context, options->other);
    lap(&start, &command->read_seconds);
    if (!other->source)
        return input->source && !options->other;
    return count_parts(*input) == count_parts(*other) ||
           complain("the input has %zu parts, but '%s' has %zu", count_parts(*input),
                    options->other, count_parts(*other));
}

static ExitStatus exit_status(ploopt_status status) {
    return status == PLOOPT_OK          ? EXIT_DONE
           : status == PLOOPT_BAD_USAGE ? EXIT_BAD_USAGE
                                        : EXIT_FAILED;
}

/* As in mlir-opt, a part that fails does not stop the others. */
static ExitStatus process(Command *command) {
    const Options *options = &command->options;
    Parts input = {.marker = options->split_marker}, other = input;
    if (!read_inputs(command, &input, &other))
        return EXIT_FAILED;
    if (options->print_before_all)
        ploopt_pipeline_observe_before(options->pipeline, print_dump, "Before");
    if (options->print_after_all)
        ploopt_pipeline_observe(options->pipeline, print_dump, "After");
    command->expectations.path = is_standard_stream(options->input) ? "<stdin>" : options->input;
    command->expectations.allows_others = options->expect == EXPECT_SOME;

    ploopt_status failure = PLOOPT_OK;
    while (failure != PLOOPT_NO_MEMORY && failure != PLOOPT_BAD_USAGE && parts_next(&input)) {
        if (other.source)
            parts_next(&other);
        if (input.count > 1)
            write_line(command, "// -----");
        ploopt_status status =
            (options->expect ? process_expecting : process_part)(command, &input, &other);
        if (status != PLOOPT_OK)
            failure = status;
    }
    if (options->stats && failure == PLOOPT_OK)
        print_statistics(options);
    if (options->timing && failure == PLOOPT_OK)
        print_timing(command);
    return exit_status(failure);
}

static ploopt_status print_pipeline(ploopt_pipeline *pipeline) {
    const char *text;
    ploopt_status status = ploopt_pipeline_text(pipeline, &text);
    if (status == PLOOPT_OK && !*text) {
        status = ploopt_pipeline_add(pipeline, ploopt_standard_pipeline());
        return status == PLOOPT_OK ? print_pipeline(pipeline) : status;
    }
    if (status == PLOOPT_OK)
        puts(text);
    return status;
}

static ExitStatus act(Command *command) {
    switch (command->options.action) {
    case ACTION_HELP:
        options_print_help(stdout);
        return EXIT_DONE;
    case ACTION_LIST_PASSES:
        return exit_status(ploopt_list_passes(command->options.context, write_to_stream, stdout));
    case ACTION_PRINT_PIPELINE:
        return exit_status(print_pipeline(command->options.pipeline));
    case ACTION_VERSION:
        printf("ploopt %s\n", ploopt_version());
        return EXIT_DONE;
    default:
        command->output.path = command->options.output;
        return process(command);
    }
}

int main(int argc, char **argv) {
#ifdef SIGXFSZ
    signal(SIGXFSZ, SIG_IGN); /* so that a limit on file size is a failed write like any other */
#endif
    Command command = {.options.context = ploopt_context_create()};
    Options *options = &command.options;
    if (!options->context) {
        complain("out of memory");
        return EXIT_FAILED;
    }
    ploopt_set_handler(options->context, handle_diagnostic, &command);
    ExitStatus status = exit_status(ploopt_pipeline_create(options->context, &options->pipeline));
    if (status == EXIT_DONE)
        status = exit_status(options_parse(options, argc, argv));
    if (status == EXIT_DONE)
        status = act(&command);
    if (!output_close(&command.output, status == EXIT_DONE))
        status = EXIT_FAILED;
    ploopt_context_destroy(options->context);
    return (int)status;
}
