/* One table of flags serves parsing, -help and the suggestions for a misspelt flag. */
#include "options.h"

#include "common.h"
#include "files.h"
#include "inputs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    FLAG_SWITCH, /* turns a setting on */
    FLAG_NUMBER, /* gives a setting its value */
    FLAG_PASS,
    FLAG_STANDARD,
    FLAG_FUNCTION,
    FLAG_LOOP,
    FLAG_TARGET,
    FLAG_OUTPUT,
    FLAG_EMIT,
    FLAG_RUN,
    FLAG_COMPARE,
    FLAG_CHECK,
    FLAG_INPUT,
    FLAG_EXPLAIN,
    FLAG_REPORT,
    FLAG_STATS,
    FLAG_TIMING,
    FLAG_PRINT_BEFORE_ALL,
    FLAG_PRINT_AFTER_ALL,
    FLAG_SPLIT,
    FLAG_VERIFY_DIAGNOSTICS,
    FLAG_ALWAYS_ON, /* asks for what ploopt does anyway */
    FLAG_HELP,
    FLAG_LIST_PASSES,
    FLAG_PRINT_PIPELINE,
    FLAG_VERSION,
} FlagKind;

typedef struct {
    const char *name;
    const char *value; /* as -help shows it: "" for none, in brackets where it may be left out */
    FlagKind kind;
    ploopt_setting setting;
    const char *help;
    const char *heading; /* of the group that it opens */
} Flag;

static const Flag flags[] = {
    {"O", "", FLAG_STANDARD, .help = "run the standard pipeline", .heading = "Optimizing"},
    {"pass", "=PASS,...", FLAG_PASS, .help = "run passes, as in 'licm,peel{dims=0,1}'; repeatable"},
    {"function", "=NAME,...", FLAG_FUNCTION, .help = "limit the passes to these functions"},
    {"loop", "=LINE,...", FLAG_LOOP,
     .help = "limit the passes to the loops that start on these lines"},
    {"target", "=NAME[,FIELD=N]", FLAG_TARGET,
     .help = "generic, avx2, avx512, neon, native or tiny; 'avx2,l2=1M'"},
    {"fast-math", "", FLAG_SWITCH, PLOOPT_FAST_MATH,
     .help = "let floats be reassociated and approximated"},
    {"args-may-alias", "", FLAG_SWITCH, PLOOPT_ARGS_MAY_ALIAS,
     .help = "assume that memref arguments may overlap"},

    {"o", " FILE", FLAG_OUTPUT, .help = "write to FILE, if all went well", .heading = "Output"},
    {"emit", "=ir|c|h|dot|bench", FLAG_EMIT,
     .help = "write IR (the default), C, its header, a picture, or a benchmark"},
    {"thread-work", "=N", FLAG_NUMBER, PLOOPT_THREAD_WORK,
     .help = "in C, give threads to loops of N ops or more (256K)"},
    {"run", "[=NAME]", FLAG_RUN, .help = "interpret a function (main) and write its results"},
    {"compare", "=FILE", FLAG_COMPARE, .help = "test whether FILE's functions compute the same"},

    {"check", "[=strict]", FLAG_CHECK, .help = "run each function before and after every pass",
     .heading = "Checking"},
    {"input", "=VALUE,...", FLAG_INPUT, .help = "run on these numbers, shapes or .npy files"},
    {"seed", "=N", FLAG_NUMBER, PLOOPT_SEED, .help = "vary the arguments that functions run on"},
    {"max-steps", "=N", FLAG_NUMBER, PLOOPT_MAX_STEPS,
     .help = "let one run execute N ops; K, M or G may follow"},
    {"max-memory", "=N", FLAG_NUMBER, PLOOPT_MAX_MEMORY,
     .help = "let one run hold N bytes; K, M or G may follow"},
    {"verify-each", "", FLAG_SWITCH, PLOOPT_VERIFY_EACH,
     .help = "verify after every pass, not only the last"},

    {"explain", "", FLAG_EXPLAIN, .help = "say what each pass did, what it declined, and why",
     .heading = "Reports, on standard error"},
    {"report", "", FLAG_REPORT, .help = "rank the final nests by time, and say what would help"},
    {"stats", "", FLAG_STATS, .help = "count each pass's changes"},
    {"timing", "", FLAG_TIMING, .help = "time reading, each pass and writing"},
    {"print-before-all", "", FLAG_PRINT_BEFORE_ALL, .help = "print the IR before every pass"},
    {"print-after-all", "", FLAG_PRINT_AFTER_ALL, .help = "print the IR after every pass"},

    {"split-input-file", "[=MARK]", FLAG_SPLIT, .help = "treat each part between '// -----' alone",
     .heading = "As in mlir-opt"},
    {"verify-diagnostics", "[=only-expected]", FLAG_VERIFY_DIAGNOSTICS,
     .help = "match diagnostics with expected-* comments"},
    {"pass-pipeline", "=TEXT", FLAG_PASS, .help = "as in 'builtin.module(func.func(cse))'"},
    {"mlir-print-local-scope", "", FLAG_SWITCH, PLOOPT_PRINT_LOCAL_SCOPE,
     .help = "print maps in place, without aliases"},
    {"mlir-print-debuginfo", "", FLAG_SWITCH, PLOOPT_PRINT_LOCATIONS,
     .help = "print the input's locations"},
    {"mlir-print-op-generic", "", FLAG_SWITCH, PLOOPT_PRINT_GENERIC,
     .help = "print every op in generic form"},
    {"mlir-print-ir-before-all", "", FLAG_PRINT_BEFORE_ALL, .help = "-print-before-all"},
    {"mlir-print-ir-after-all", "", FLAG_PRINT_AFTER_ALL, .help = "-print-after-all"},
    {"mlir-pass-statistics", "", FLAG_STATS, .help = "-stats"},
    {"mlir-timing", "", FLAG_TIMING, .help = "-timing"},
    {"allow-unregistered-dialect", "", FLAG_ALWAYS_ON, .help = "always so"},
    {"mlir-print-ir-module-scope", "", FLAG_ALWAYS_ON, .help = "always so"},
    {"mlir-print-assume-verified", "", FLAG_ALWAYS_ON, .help = "always so"},
    {"mlir-disable-threading", "", FLAG_ALWAYS_ON, .help = "always so"},

    {"help", "", FLAG_HELP, .help = "print this text", .heading = "Help"},
    {"list-passes", "", FLAG_LIST_PASSES,
     .help = "list the passes, which are also flags: --cse, --peel='dims=0'"},
    {"print-pipeline", "", FLAG_PRINT_PIPELINE,
     .help = "print the given passes, or else -O, as text for -pass"},
    {"version", "", FLAG_VERSION, .help = "print the version"},
};

void options_print_help(FILE *stream) {
    enum { COLUMN = 27 };
    fputs("usage: ploopt [options] [FILE | -]\n\n"
          "Fuses and optimizes the loops of an MLIR file. Reads standard input and writes\n"
          "standard output by default. An option takes one dash or two.\n",
          stream);
    for (const Flag *flag = flags; flag < flags + COUNT_OF(flags); flag++) {
        if (flag->heading)
            fprintf(stream, "\n%s:\n", flag->heading);
        int room = COLUMN - (int)(strlen(flag->name) + strlen(flag->value));
        fprintf(stream, "  -%s%s%s%*s%s\n", flag->name, flag->value, room > 0 ? "" : "\n",
                room > 0 ? room : COLUMN + 3, "", flag->help);
    }
    fputs("\nExit status: 0 done, 1 bad input or a failed check, 2 bad usage.\n", stream);
}

static ploopt_status usage_status(bool is_good) { return is_good ? PLOOPT_OK : PLOOPT_BAD_USAGE; }

static bool choose_action(Options *options, Action action, const Flag *flag) {
    if (options->action >= ACTION_HELP)
        return true;
    if (options->action_flag && options->action != action && action < ACTION_HELP)
        return complain("-%s and -%s exclude each other", options->action_flag, flag->name);
    options->action = action;
    options->action_flag = flag->name;
    return true;
}

static bool choose_format(Options *options, const char *value) {
    static const char *const names[] = {[PLOOPT_FORMAT_IR] = "ir",
                                        [PLOOPT_FORMAT_C] = "c",
                                        [PLOOPT_FORMAT_DOT] = "dot",
                                        [PLOOPT_FORMAT_BENCH] = "bench",
                                        [PLOOPT_FORMAT_H] = "h"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(value, names[i]) == 0) {
            options->format = (ploopt_format)i;
            return true;
        }
    }
    return complain("-emit takes ir, c, h, dot or bench, not '%s'", value);
}

static bool choose_expect_mode(Options *options, const char *value) {
    options->expect = !value || strcmp(value, "all") == 0 ? EXPECT_ALL : EXPECT_SOME;
    return options->expect == EXPECT_ALL || strcmp(value, "only-expected") == 0 ||
           complain("-verify-diagnostics takes all or only-expected, not '%s'", value);
}

static ploopt_status choose_check(Options *options, const char *value) {
    if (value && strcmp(value, "strict") != 0)
        return usage_status(complain("-check takes strict or no value, not '%s'", value));
    options->check = true;
    return ploopt_set(options->context, value ? PLOOPT_CHECK_STRICT : PLOOPT_CHECK, true);
}

/* Digits, then perhaps K, M or G for a power of 1024. */
static bool parse_number(const char *text, uint64_t *number) {
    static const char suffixes[] = "KMG";
    char *end;
    errno = 0;
    unsigned long long digits = strtoull(text, &end, 10);
    const char *suffix = *end ? strchr(suffixes, *end) : NULL;
    unsigned shift = suffix ? 10 * (unsigned)(suffix - suffixes + 1) : 0;
    *number = (uint64_t)digits << shift;
    return *text >= '0' && *text <= '9' && !errno && !end[suffix != NULL] &&
           digits <= UINT64_MAX >> shift;
}

static ploopt_status set_number(Options *options, const Flag *flag, const char *value) {
    uint64_t number;
    bool may_be_zero = flag->setting == PLOOPT_SEED;
    if (!parse_number(value, &number) || (number == 0 && !may_be_zero))
        return usage_status(complain("-%s takes a %s number below 2^64, not '%s'", flag->name,
                                     may_be_zero ? "whole" : "positive whole", value));
    return ploopt_set(options->context, flag->setting, number);
}

/* A function that is selected alone is also the one that gets the inputs. */
static ploopt_status select_function(Options *options, const char *name) {
    ploopt_status status =
        ploopt_set_entry(options->context, options->has_selected_function ? NULL : name);
    options->has_selected_function = true;
    return status == PLOOPT_OK ? ploopt_pipeline_select_function(options->pipeline, name) : status;
}

static ploopt_status select_one(Options *options, const Flag *flag, const char *item) {
    uint64_t line;
    if (flag->kind == FLAG_INPUT)
        return input_add(options->context, item);
    if (flag->kind == FLAG_FUNCTION)
        return select_function(options, item + (*item == '@'));
    if (!parse_number(item, &line) || line == 0 || line > UINT32_MAX)
        return usage_status(complain("-loop takes the number of a line, not '%s'", item));
    return ploopt_pipeline_select_loop(options->pipeline, (size_t)line);
}

static ploopt_status select_each(Options *options, const Flag *flag, const char *list) {
    for (;; list++) {
        size_t length = strcspn(list, ",");
        char *item = format_string("%.*s", (int)length, list);
        ploopt_status status = select_one(options, flag, item);
        free(item);
        list += length;
        if (status != PLOOPT_OK || !*list)
            return status;
    }
}

/* `value` is NULL where the user gave none. */
static ploopt_status apply_flag(Options *options, const Flag *flag, const char *value) {
    switch (flag->kind) {
    case FLAG_SWITCH:
        return ploopt_set(options->context, flag->setting, true);
    case FLAG_NUMBER:
        return set_number(options, flag, value);
    case FLAG_PASS:
        return ploopt_pipeline_add(options->pipeline, value);
    case FLAG_STANDARD:
        return ploopt_pipeline_add(options->pipeline, ploopt_standard_pipeline());
    case FLAG_INPUT:
        options->has_inputs = true;
        return select_each(options, flag, value);
    case FLAG_FUNCTION:
    case FLAG_LOOP:
        return select_each(options, flag, value);
    case FLAG_TARGET:
        return ploopt_set_target(options->context, value);
    case FLAG_OUTPUT:
        if (options->output)
            return usage_status(complain("-o is given twice"));
        options->output = value;
        break;
    case FLAG_EMIT:
        return usage_status(choose_format(options, value) &&
                            choose_action(options, ACTION_EMIT, flag));
    case FLAG_RUN:
        options->function = value ? value + (*value == '@') : NULL;
        return usage_status(choose_action(options, ACTION_RUN, flag));
    case FLAG_COMPARE:
        options->other = value;
        return usage_status(choose_action(options, ACTION_COMPARE, flag));
    case FLAG_CHECK:
        return choose_check(options, value);
    case FLAG_EXPLAIN:
        options->explain = true;
        return ploopt_set(options->context, PLOOPT_EXPLAIN, true);
    case FLAG_REPORT:
        options->report = true;
        break;
    case FLAG_STATS:
        options->stats = true;
        break;
    case FLAG_TIMING:
        options->timing = true;
        break;
    case FLAG_PRINT_BEFORE_ALL:
        options->print_before_all = true;
        break;
    case FLAG_PRINT_AFTER_ALL:
        options->print_after_all = true;
        break;
    case FLAG_SPLIT:
        options->split_marker = value ? value : "// -----";
        break;
    case FLAG_VERIFY_DIAGNOSTICS:
        return usage_status(choose_expect_mode(options, value));
    case FLAG_ALWAYS_ON:
        break;
    case FLAG_HELP:
        return usage_status(choose_action(options, ACTION_HELP, flag));
    case FLAG_LIST_PASSES:
        return usage_status(choose_action(options, ACTION_LIST_PASSES, flag));
    case FLAG_PRINT_PIPELINE:
        return usage_status(choose_action(options, ACTION_PRINT_PIPELINE, flag));
    case FLAG_VERSION:
        return usage_status(choose_action(options, ACTION_VERSION, flag));
    }
    return PLOOPT_OK;
}

static bool is_one_of(const char *value, const char *word, const char *digit) {
    return value && (strcmp(value, word) == 0 || strcmp(value, digit) == 0);
}

/* Takes a required value from the next argument, where no `=` gave one. */
static ploopt_status parse_flag(Options *options, const Flag *flag, const char *value,
                                char ***rest) {
    bool needs_value = *flag->value == '=' || *flag->value == ' ';
    if (!value && needs_value && **rest)
        value = *(*rest)++;
    bool is_switch =
        !*flag->value || flag->kind == FLAG_CHECK || flag->kind == FLAG_VERIFY_DIAGNOSTICS;
    if (is_switch && is_one_of(value, "true", "1"))
        return apply_flag(options, flag, NULL);
    if (is_switch && is_one_of(value, "false", "0"))
        return flag->kind == FLAG_SWITCH ? ploopt_set(options->context, flag->setting, false)
                                         : PLOOPT_OK;
    if (value && !*flag->value)
        return usage_status(complain("-%s takes true, false or no value", flag->name));
    if (value ? !*value : needs_value)
        return usage_status(
            complain("-%s needs a value: -%s%s", flag->name, flag->name, flag->value));
    return apply_flag(options, flag, value);
}

/* The flags, then the passes. */
static const char *name_at(const void *data, size_t index) {
    (void)data;
    return index < COUNT_OF(flags) ? flags[index].name : ploopt_pass_name(index - COUNT_OF(flags));
}

static ploopt_status add_pass(Options *options, const char *name, const char *value) {
    char *text = format_string("%s{%s}", name, value ? value : "");
    ploopt_status status = ploopt_pipeline_add(options->pipeline, text);
    free(text);
    return status;
}

static ploopt_status refuse_option(const char *argument, int dashes, int length) {
    char *name = format_string("%.*s", length, argument + dashes);
    const char *nearest = ploopt_nearest_name(name, name_at, NULL);
    free(name);
    if (nearest)
        complain("unknown option '%.*s'; did you mean '%.*s%s'?", dashes + length, argument, dashes,
                 argument, nearest);
    else
        complain("unknown option '%.*s'; ploopt -help shows them all", dashes + length, argument);
    return PLOOPT_BAD_USAGE;
}

static ploopt_status parse_option(Options *options, const char *argument, char ***rest) {
    int dashes = argument[1] == '-' ? 2 : 1;
    const char *name = strcmp(argument, "-h") == 0 ? "help" : argument + dashes;
    size_t length = strcspn(name, "=");
    const char *value = name[length] ? name + length + 1 : NULL;
    for (size_t i = 0; name_at(NULL, i); i++) {
        const char *known = name_at(NULL, i);
        if (strncmp(known, name, length) == 0 && !known[length])
            return i < COUNT_OF(flags) ? parse_flag(options, &flags[i], value, rest)
                                       : add_pass(options, known, value);
    }
    return refuse_option(argument, dashes, (int)length);
}

static bool choose_input(Options *options, const char *path) {
    if (options->input)
        return complain("there are two input files, '%s' and '%s'", options->input, path);
    options->input = path;
    return true;
}

ploopt_status options_parse(Options *options, int argc, char **argv) {
    bool takes_options = true;
    for (char **rest = argv + (argc > 0); *rest;) {
        const char *argument = *rest++;
        ploopt_status status = PLOOPT_OK;
        if (!takes_options || argument[0] != '-' || !argument[1])
            status = usage_status(choose_input(options, argument));
        else if (strcmp(argument, "--") == 0)
            takes_options = false;
        else
            status = parse_option(options, argument, &rest);
        if (status != PLOOPT_OK)
            return status;
    }
    if (options->other && is_standard_stream(options->other) && is_standard_stream(options->input))
        return usage_status(complain("only one of the two files can be standard input"));
    /* A user's own lowering of the IR may not convert vector ops, but C always has a form for them.
     */
    if (options->format != PLOOPT_FORMAT_IR && options->format != PLOOPT_FORMAT_DOT)
        ploopt_set(options->context, PLOOPT_VECTOR_OPS, true);
    bool runs =
        options->check || options->action != ACTION_EMIT || options->format == PLOOPT_FORMAT_BENCH;
    if (options->has_inputs && !runs)
        return usage_status(complain("-input needs -run, -check, -compare or -emit=bench"));
    if (options->function && ploopt_set_entry(options->context, options->function) != PLOOPT_OK)
        return PLOOPT_NO_MEMORY;
    /* Every function has a summary, so a test of remarks would have to expect them all. */
    return ploopt_set(options->context, PLOOPT_SUMMARIZE, options->explain && !options->expect);
}
