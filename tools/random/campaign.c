#include "campaign.h"

#include "driver/pass_table.h"
#include "pipelines.h"
#include "ploopt/ploopt.h"

#include <inttypes.h>
#include <stdio.h>

/* The campaign stops at this many. */
enum { MAX_FAILURES = 20 };

typedef struct {
    size_t runs, fired, changes, checked, not_checked;
} Tally;

/* One program with one pipeline. */
typedef struct {
    uint64_t seed;
    const char *pipeline;
    ProgramOptions program;
    bool fast_math, args_may_alias;
    ploopt_context *context;
    Buffer errors;
} Trial;

/* A warning fails the program too: it says that a function was not checked. */
static void keep_error(void *data, const ploopt_diagnostic *diagnostic) {
    ploopt_severity severity = ploopt_diagnostic_severity(diagnostic);
    if (severity != PLOOPT_REMARK)
        buffer_add(data, ploopt_diagnostic_text(diagnostic));
}

static bool append(void *data, const char *bytes, size_t length) {
    buffer_add_text(data, (Text){bytes, length});
    return true;
}

static void print_command(const Trial *trial) {
    printf("ploopt-random -seed=%" PRIu64 "%s%s%s | ploopt -check -verify-each -seed=%" PRIu64
           "%s%s",
           trial->seed, trial->program.with_main ? " -main" : "",
           trial->program.upstream ? " -upstream" : "", trial->fast_math ? " -fast-math" : "",
           trial->seed, trial->fast_math ? " -fast-math" : "",
           trial->args_may_alias ? " -args-may-alias" : "");
    if (strcmp(trial->pipeline, ploopt_standard_pipeline()) == 0)
        puts(" -O");
    else
        printf(" -pass='%s'\n", trial->pipeline);
    fflush(stdout);
}

static void add_statistics(Tally *tallies, const ploopt_pipeline *pipeline) {
    ploopt_statistics step;
    for (size_t i = 0; ploopt_pipeline_statistics(pipeline, i, &step); i++) {
        size_t p = 0;
        while (strcmp(pass_at(p)->name, step.pass) != 0)
            p++;
        tallies[p].runs++;
        tallies[p].fired += step.changes > 0;
        tallies[p].changes += step.changes;
        tallies[p].checked += step.checked;
        tallies[p].not_checked += step.not_checked;
    }
}

static bool reads_back(Trial *trial, const ploopt_module *module) {
    Buffer first = {.heap = trial->errors.heap}, second = first;
    ploopt_module *copy;
    bool is_read =
        ploopt_print(module, PLOOPT_FORMAT_IR, append, &first) == PLOOPT_OK &&
        ploopt_parse(trial->context, "<output>", first.chars, first.length, &copy) == PLOOPT_OK &&
        ploopt_print(copy, PLOOPT_FORMAT_IR, append, &second) == PLOOPT_OK;
    bool is_same = is_read && text_equal(buffer_text(&first), buffer_text(&second));
    if (is_read && !is_same)
        buffer_add(&trial->errors, "error: the output prints differently once it is read back\n");
    buffer_free(&first);
    buffer_free(&second);
    return is_same;
}

static bool optimize(Trial *trial, Text text, Tally *tallies) {
    ploopt_context *context = trial->context;
    ploopt_set_handler(context, keep_error, &trial->errors);
    ploopt_set(context, PLOOPT_CHECK, true);
    ploopt_set(context, PLOOPT_VERIFY_EACH, true);
    ploopt_set(context, PLOOPT_SEED, trial->seed);
    ploopt_set(context, PLOOPT_FAST_MATH, trial->fast_math);
    ploopt_set(context, PLOOPT_ARGS_MAY_ALIAS, trial->args_may_alias);
    ploopt_module *module;
    ploopt_pipeline *pipeline;
    if (ploopt_parse(context, "<stdin>", text.chars, text.length, &module) != PLOOPT_OK ||
        ploopt_pipeline_create(context, &pipeline) != PLOOPT_OK ||
        ploopt_pipeline_add(pipeline, trial->pipeline) != PLOOPT_OK ||
        ploopt_pipeline_run(pipeline, module) != PLOOPT_OK)
        return false;
    add_statistics(tallies, pipeline);
    return trial->errors.length == 0 && reads_back(trial, module);
}

static Trial plan_trial(Arena *arena, const Campaign *campaign, uint64_t seed) {
    Trial trial = {.seed = seed,
                   .pipeline = campaign->pipeline,
                   .program = campaign->program,
                   .fast_math = campaign->fast_math,
                   .args_may_alias = campaign->args_may_alias,
                   .errors = {.heap = arena->heap}};
    if (!trial.pipeline) {
        Random random = {~seed};
        trial.pipeline = random_pipeline(arena, &random);
        trial.fast_math |= random_chance(&random, 15);
        trial.args_may_alias |= random_chance(&random, 10);
    }
    trial.program.smooth = trial.fast_math;
    return trial;
}

static bool run_trial(Arena *arena, const Campaign *campaign, uint64_t seed, Tally *tallies) {
    ArenaMark mark = arena_mark(arena);
    Trial trial = plan_trial(arena, campaign, seed);
    if (campaign->trace)
        print_command(&trial);
    Text text = random_program(arena, seed, trial.program);
    trial.context = ploopt_context_create();
    if (!trial.context)
        trap_raise(arena->heap->trap, STATUS_NO_MEMORY);
    bool has_passed = optimize(&trial, text, tallies);
    if (!has_passed) {
        printf("seed %" PRIu64 " fails:\n%s  ", seed, buffer_text(&trial.errors).chars);
        print_command(&trial);
    }
    ploopt_context_destroy(trial.context);
    buffer_free(&trial.errors);
    arena_release(arena, mark);
    return has_passed;
}

/* Returns whether each pass that was meant to run changed a program and was checked. */
static bool print_tallies(const Campaign *campaign, const Tally *tallies) {
    bool all_fired = true;
    printf("%-14s %9s %9s %9s %9s %12s\n", "pass", "runs", "fired", "changes", "checked",
           "not checked");
    for (size_t p = 0; pass_at(p); p++) {
        const Tally *tally = &tallies[p];
        if (campaign->pipeline && !tally->runs)
            continue;
        printf("%-14s %9zu %9zu %9zu %9zu %12zu%s\n", pass_at(p)->name, tally->runs, tally->fired,
               tally->changes, tally->checked, tally->not_checked,
               tally->fired ? "" : "  (never fired)");
        all_fired &= tally->fired && tally->checked;
    }
    return all_fired;
}

bool campaign_run(Arena *arena, const Campaign *campaign) {
    size_t pass_count = 0;
    while (pass_at(pass_count))
        pass_count++;
    Tally *tallies = ARENA_ARRAY(arena, Tally, pass_count);
    uint64_t failures = 0, done = 0;
    for (; done < campaign->count && failures < MAX_FAILURES; done++)
        failures += !run_trial(arena, campaign, campaign->first_seed + done, tallies);
    bool all_fired = print_tallies(campaign, tallies);
    printf("%" PRIu64 " of %" PRIu64 " programs pass\n", done - failures, done);
    return failures == 0 && (all_fired || !campaign->must_fire);
}
