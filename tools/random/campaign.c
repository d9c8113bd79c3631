#include "campaign.h"

#include "driver/api.h"
#include "driver/pass_table.h"
#include "pipelines.h"
#include "ploopt/ploopt.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

/* The campaign stops at this many. */
enum { MAX_FAILURES = 20 };

typedef struct {
    size_t programs, fired, changes;
} FiringCount;

typedef struct {
    FiringCount *passes;
    FiringCount primitives[PRIMITIVE_COUNT];
} FiringCounts;

/* One program with one pipeline. */
typedef struct {
    uint64_t seed;
    const char *pipeline, *target;
    ProgramOptions options;
    bool fast_math, args_may_alias;
    size_t loop_line; /* of the one loop that the pipeline is limited to, or 0 */
    RandomProgram program;
    ploopt_context *context;
    Buffer errors;
} SeedTrial;

/* The command that repeats the trial at hand, for when an assertion fails. */
static const char *running_command;

static void name_aborted_trial(int signal_number) {
    (void)signal_number;
    /* C lets a handler call the library if abort raised the signal. */
    fprintf(stderr, "this aborts:\n  %s\n", running_command); // NOLINT(*-signal-handler,cert-*)
}

static void keep_error(void *data, const ploopt_diagnostic *diagnostic) {
    ploopt_severity severity = ploopt_diagnostic_severity(diagnostic);
    if (severity != PLOOPT_REMARK)
        buffer_add(data, ploopt_diagnostic_text(diagnostic));
}

static bool append(void *data, const char *bytes, size_t length) {
    buffer_add_text(data, (Text){bytes, length});
    return true;
}

static bool is_standard(const char *pipeline) {
    return strcmp(pipeline, ploopt_standard_pipeline()) == 0;
}

static const char *option_text(Arena *arena, const char *name, const char *value) {
    return value ? text_format(arena, " -%s=%s", name, value) : "";
}

static const char *command_of(Arena *arena, const SeedTrial *trial) {
    const ProgramOptions *options = &trial->options;
    const char *fast_math = trial->fast_math ? " -fast-math" : "";
    return text_format(
        arena, "ploopt-random -seed=%" PRIu64 "%s%s%s%s | ploopt %s -seed=%" PRIu64 "%s%s%s%s %s",
        trial->seed, option_text(arena, "kind", program_kind_names[options->kind]),
        options->with_main ? " -main" : "", options->upstream ? " -upstream" : "", fast_math,
        trial->program.can_run ? "-check=strict" : "-verify-each", trial->seed, fast_math,
        trial->args_may_alias ? " -args-may-alias" : "",
        option_text(arena, "target", trial->target),
        trial->loop_line ? text_format(arena, " -loop=%zu", trial->loop_line) : "",
        is_standard(trial->pipeline) ? "-O" : text_format(arena, "-pass='%s'", trial->pipeline));
}

static void add_program(FiringCount *tally, size_t changes) {
    tally->programs++;
    tally->fired += changes > 0;
    tally->changes += changes;
}

/* A pass counts once for a program, however often the pipeline names it. */
static void add_statistics(FiringCounts *tallies, const ploopt_pipeline *pipeline) {
    for (size_t p = 0; pass_at(p); p++) {
        size_t changes = 0;
        bool has_run = false;
        ploopt_statistics step;
        for (size_t i = 0; ploopt_pipeline_statistics(pipeline, i, &step); i++) {
            if (strcmp(pass_at(p)->name, step.pass) == 0) {
                has_run = true;
                changes += step.changes;
            }
        }
        if (has_run)
            add_program(&tallies->passes[p], changes);
    }
}

static bool reads_back(SeedTrial *trial, const ploopt_module *module) {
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

static bool parse(SeedTrial *trial, ploopt_module **module) {
    Text text = trial->program.text;
    return ploopt_parse(trial->context, "<stdin>", text.chars, text.length, module) == PLOOPT_OK;
}

static bool configure(SeedTrial *trial) {
    ploopt_context *context = trial->context;
    ploopt_set_handler(context, keep_error, &trial->errors);
    ploopt_set(context, PLOOPT_VERIFY_EACH, true);
    ploopt_set(context, PLOOPT_SEED, trial->seed);
    ploopt_set(context, PLOOPT_FAST_MATH, trial->fast_math);
    ploopt_set(context, PLOOPT_ARGS_MAY_ALIAS, trial->args_may_alias);
    return !trial->target || ploopt_set_target(context, trial->target) == PLOOPT_OK;
}

static bool agrees_with_input(SeedTrial *trial, const ploopt_module *module) {
    ploopt_module *input;
    ploopt_set(trial->context, PLOOPT_CHECK_STRICT, true);
    return parse(trial, &input) && ploopt_compare(input, module, NULL, NULL) == PLOOPT_OK;
}

static bool optimize(SeedTrial *trial, bool checks_each, FiringCounts *tallies) {
    bool can_run = trial->program.can_run;
    ploopt_set(trial->context, PLOOPT_CHECK_STRICT, can_run && checks_each);
    ploopt_module *module;
    ploopt_pipeline *pipeline;
    if (!parse(trial, &module) || ploopt_pipeline_create(trial->context, &pipeline) != PLOOPT_OK ||
        ploopt_pipeline_add(pipeline, trial->pipeline) != PLOOPT_OK ||
        (trial->loop_line &&
         ploopt_pipeline_select_loop(pipeline, trial->loop_line) != PLOOPT_OK) ||
        ploopt_pipeline_run(pipeline, module) != PLOOPT_OK ||
        (can_run && !checks_each && !agrees_with_input(trial, module)))
        return false;
    add_statistics(tallies, pipeline);
    for (size_t p = 0; p < PRIMITIVE_COUNT; p++)
        add_program(&tallies->primitives[p], trial->context->cx.applied.of[p]);
    /* -O warns only of an op that it should have lowered. */
    bool may_warn = !can_run || !is_standard(trial->pipeline) || trial->loop_line;
    return (trial->errors.length == 0 || may_warn) && reads_back(trial, module);
}

/* Each loop in custom form is as likely as any other. 0 if there is none. */
static size_t random_loop_line(Random *random, Text program) {
    size_t line = 1, chosen = 0, count = 0;
    for (size_t i = 0; i < program.length; i++) {
        Text rest = {program.chars + i, program.length - i};
        line += program.chars[i] == '\n';
        if ((text_starts_with(rest, " scf.for ") || text_starts_with(rest, " affine.for ")) &&
            random_below(random, ++count) == 0)
            chosen = line;
    }
    return chosen;
}

static SeedTrial plan_trial(Arena *arena, const Campaign *campaign, uint64_t seed) {
    /* Only on the tiny machine are these programs large enough for tiles and partial sums. */
    static const char *const targets[] = {"tiny", "tiny", "tiny", "avx2", NULL, NULL};
    SeedTrial trial = {.seed = seed,
                       .pipeline = campaign->pipeline,
                       .target = campaign->target,
                       .options = campaign->program,
                       .fast_math = campaign->fast_math,
                       .args_may_alias = campaign->args_may_alias,
                       .errors = {.heap = arena->heap}};
    Random random = {~seed};
    if (!trial.pipeline) {
        trial.fast_math |= random_chance(&random, 15);
        trial.args_may_alias |= random_chance(&random, 10);
        if (!trial.target)
            trial.target = targets[random_below(&random, COUNT_OF(targets))];
    }
    trial.options.smooth = trial.fast_math;
    trial.program = random_program(arena, seed, trial.options);
    if (!trial.pipeline)
        trial.pipeline = random_pipeline(arena, &random, trial.program.is_on_tensors);
    if (!campaign->pipeline && random_chance(&random, 10))
        trial.loop_line = random_loop_line(&random, trial.program.text);
    return trial;
}

static bool run_trial(Arena *arena, const Campaign *campaign, uint64_t seed,
                      FiringCounts *tallies) {
    ArenaMark mark = arena_mark(arena);
    SeedTrial trial = plan_trial(arena, campaign, seed);
    running_command = command_of(arena, &trial);
    if (campaign->trace) {
        puts(running_command);
        fflush(stdout);
    }
    trial.context = ploopt_context_create();
    if (!trial.context)
        trap_raise(arena->heap->trap, STATUS_NO_MEMORY);
    bool has_passed = configure(&trial) && optimize(&trial, !campaign->checks_ends, tallies);
    if (!has_passed) {
        printf("seed %" PRIu64 " fails:\n%s  %s\n", seed, buffer_text(&trial.errors).chars,
               running_command);
        fflush(stdout);
    }
    running_command = "the generator";
    ploopt_context_destroy(trial.context);
    buffer_free(&trial.errors);
    arena_release(arena, mark);
    return has_passed;
}

static void print_tally(const char *name, const FiringCount *tally) {
    printf("%-18s %9zu %9zu %6.1f%% %9zu%s\n", name, tally->programs, tally->fired,
           tally->programs ? 100 * (double)tally->fired / (double)tally->programs : 0,
           tally->changes, tally->fired ? "" : "  (never fired)");
}

/* Returns whether each pass that was meant to run changed a program. */
static bool print_tallies(const Campaign *campaign, const FiringCounts *tallies) {
#define PRIMITIVE_NAME(kind, name) name,
    static const char *const primitive_names[] = {FOR_EACH_PRIMITIVE(PRIMITIVE_NAME)};
#undef PRIMITIVE_NAME
    bool all_fired = true;
    printf("%-18s %9s %17s %9s\n", "pass", "programs", "changed", "changes");
    for (size_t p = 0; pass_at(p); p++) {
        if (campaign->pipeline && !tallies->passes[p].programs)
            continue;
        print_tally(pass_at(p)->name, &tallies->passes[p]);
        all_fired &= tallies->passes[p].fired > 0;
    }
    printf("\nprimitive\n");
    for (size_t p = 0; p < PRIMITIVE_COUNT; p++)
        if (tallies->primitives[p].fired || !campaign->pipeline || is_standard(campaign->pipeline))
            print_tally(primitive_names[p], &tallies->primitives[p]);
    return all_fired;
}

bool campaign_run(Arena *arena, const Campaign *campaign) {
    size_t pass_count = 0;
    while (pass_at(pass_count))
        pass_count++;
    FiringCounts tallies = {.passes = ARENA_ARRAY(arena, FiringCount, pass_count)};
    running_command = "the generator";
    signal(SIGABRT, name_aborted_trial);
    uint64_t failures = 0, done = 0;
    for (; done < campaign->count && failures < MAX_FAILURES; done++)
        failures += !run_trial(arena, campaign, campaign->first_seed + done, &tallies);
    bool all_fired = print_tallies(campaign, &tallies);
    printf("%" PRIu64 " of %" PRIu64 " programs pass\n", done - failures, done);
    return failures == 0 && (all_fired || !campaign->must_fire);
}
