/* Reads and prints pipeline text, in mlir-opt's grammar:
 *
 *   list    = [element {"," element}]
 *   element = anchor "(" list ")" | pass ["{" {option} "}"]
 *   option  = name ["=" value]        a value ends at a space, or is in quotes or braces
 *
 * Every pass runs on every function, so an anchor changes nothing. */
#include "driver/pipeline.h"

#include "driver/nearest.h"
#include "driver/pass_table.h"
#include "support/checked.h"

typedef struct {
    Context *cx;
    const char *at, *end;
} Reader;

PRINTF_LIKE(2, 3) static _Noreturn void fail(const Reader *r, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&r->cx->diagnostics, SEVERITY_ERROR, NO_OFFSET, format, args);
    va_end(args);
    trap_raise(&r->cx->trap, STATUS_BAD_USAGE);
}

static _Noreturn void fail_expecting(const Reader *r, const char *wanted) {
    if (r->at == r->end)
        fail(r, "expected %s at the end of the pipeline", wanted);
    fail(r, "expected %s in the pipeline, at '%.*s'", wanted, (int)(r->end - r->at), r->at);
}

static Reader reader_of(Context *cx, Text text) {
    return (Reader){cx, text.chars, text.chars + text.length};
}

static bool sees_one_of(const Reader *r, const char *characters) {
    return r->at < r->end && *r->at && strchr(characters, *r->at);
}

static void skip_spaces(Reader *r) {
    while (sees_one_of(r, " \t\r\n"))
        r->at++;
}

static bool at_end(Reader *r) {
    skip_spaces(r);
    return r->at == r->end;
}

static bool accept(Reader *r, char c) {
    if (at_end(r) || *r->at != c)
        return false;
    r->at++;
    return true;
}

static Text read_until(Reader *r, const char *stops) {
    const char *start = r->at;
    while (r->at < r->end && !sees_one_of(r, stops))
        r->at++;
    return (Text){start, (size_t)(r->at - start)};
}

static Text read_name(Reader *r, const char *wanted) {
    skip_spaces(r);
    Text name = read_until(r, " \t\r\n,(){}=");
    if (name.length == 0)
        fail_expecting(r, wanted);
    return name;
}

static Text read_value(Reader *r) {
    if (!sees_one_of(r, "{\"'"))
        return read_until(r, " \t\r\n}");
    const char *closer = *r->at == '{' ? "}" : *r->at == '"' ? "\"" : "'";
    r->at++;
    Text value = read_until(r, closer);
    if (!accept(r, *closer))
        fail_expecting(r, "the end of a quoted value");
    return value;
}

static bool read_integer(Reader *r, int64_t *integer) {
    int64_t sign = accept(r, '-') ? -1 : 1;
    const char *start = r->at;
    for (*integer = 0; sees_one_of(r, "0123456789"); r->at++)
        if (!checked_mul(*integer, 10, integer) ||
            !checked_add(*integer, sign * (*r->at - '0'), integer))
            return false;
    return r->at != start;
}

static bool parse_integers(Context *cx, const OptionInfo *info, Text text, OptionValue *value) {
    Reader r = reader_of(cx, text);
    VEC(int64_t) integers = {0};
    do {
        int64_t integer;
        if (!read_integer(&r, &integer) || integer < info->least)
            return false;
        VEC_PUSH(&cx->arena, &integers, integer);
    } while (info->kind == OPTION_INTEGERS && accept(&r, ','));
    *value = (OptionValue){.is_set = true, .integers = integers.items, .count = integers.count};
    return at_end(&r);
}

static OptionValue parse_value(const Reader *r, const OptionInfo *info, Text text) {
    OptionValue value = {.is_set = true};
    switch (info->kind) {
    case OPTION_FLAG:
        value.is_set = text_is(text, "true") || text_is(text, "1");
        if (!value.is_set && !text_is(text, "false") && !text_is(text, "0"))
            fail(r, "option '%s' takes true or false, not '%.*s'", info->name, TEXT_ARGS(text));
        break;
    case OPTION_INTEGER:
    case OPTION_INTEGERS:
        if (!parse_integers(r->cx, info, text, &value))
            fail(r, "option '%s' takes %s of at least %lld, not '%.*s'", info->name,
                 info->kind == OPTION_INTEGER ? "a 64-bit integer" : "a list of 64-bit integers",
                 (long long)info->least, TEXT_ARGS(text));
        break;
    case OPTION_WORD:
        value.word = text_copy(&r->cx->arena, text);
        break;
    }
    return value;
}

static const char *option_name_at(const void *data, size_t index) {
    const PassInfo *pass = data;
    return index < pass->option_count ? pass->options[index].name : NULL;
}

static size_t find_option(const Reader *r, const PassInfo *pass, Text name) {
    for (size_t i = 0; i < pass->option_count; i++)
        if (text_is(name, pass->options[i].name))
            return i;
    const char *nearest = nearest_name(name, option_name_at, pass);
    if (nearest)
        fail(r, "pass '%s' has no option '%.*s'; did you mean '%s'?", pass->name, TEXT_ARGS(name),
             nearest);
    const char *all = pass->option_count ? pass->options[0].name : "none";
    for (size_t i = 1; i < pass->option_count; i++)
        all = text_format(&r->cx->arena, "%s, %s", all, pass->options[i].name);
    fail(r, "pass '%s' has no option '%.*s'; it takes %s", pass->name, TEXT_ARGS(name), all);
}

static void parse_options(Reader *r, PipelineStep *step) {
    while (!at_end(r) && *r->at != '}') {
        size_t index =
            find_option(r, step->pass, pass_option_named(read_name(r, "an option or '}'")));
        const OptionInfo *info = &step->pass->options[index];
        Text text = text_of(info->kind == OPTION_FLAG ? "true" : "");
        if (accept(r, '='))
            text = read_value(r);
        if (text.length == 0)
            fail(r, "option '%s' of pass '%s' needs a value", info->name, step->pass->name);
        step->options[index] = parse_value(r, info, text);
    }
}

static const char *any_pass_name_at(const void *data, size_t index) {
    (void)data;
    return pass_name_at(index);
}

static PipelineStep parse_pass(Reader *r, Text name) {
    const PassAlias *alias = pass_alias_named(name);
    PipelineStep step = {.pass = pass_named(alias ? text_of(alias->pass) : name)};
    if (!step.pass) {
        const char *nearest = nearest_name(name, any_pass_name_at, NULL);
        if (nearest)
            fail(r, "unknown pass '%.*s'; did you mean '%s'?", TEXT_ARGS(name), nearest);
        fail(r, "unknown pass '%.*s'; ploopt -list-passes shows them all", TEXT_ARGS(name));
    }
    step.options = ARENA_ARRAY(&r->cx->arena, OptionValue, step.pass->option_count);
    if (alias) {
        Reader implied = reader_of(r->cx, text_of(alias->options));
        parse_options(&implied, &step);
    }
    if (accept(r, '{')) {
        parse_options(r, &step);
        if (!accept(r, '}'))
            fail_expecting(r, "'}'");
    }
    return step;
}

static void check_anchor(const Reader *r, Text name) {
    static const char *const anchors[] = {"builtin.module", "module", "func.func",  "builtin.func",
                                          "func",           "any",    "gpu.module", "gpu.func"};
    for (size_t i = 0; i < COUNT_OF(anchors); i++)
        if (text_is(name, anchors[i]))
            return;
    fail(r, "passes nest in 'builtin.module' and 'func.func', not in '%.*s'", TEXT_ARGS(name));
}

void pipeline_parse(Context *cx, Pipeline *pipeline, Text text) {
    Reader reader = reader_of(cx, text), *r = &reader;
    Pipeline longer = *pipeline;
    size_t depth = 0;
    for (bool more = !at_end(r); more;) {
        Text name = read_name(r, "a pass");
        if (accept(r, '(')) {
            check_anchor(r, name);
            depth++;
            if (at_end(r) || *r->at != ')')
                continue;
        } else {
            PipelineStep step = parse_pass(r, name);
            VEC_PUSH(&cx->arena, &longer, step);
        }
        while (depth && accept(r, ')'))
            depth--;
        more = accept(r, ',');
    }
    if (depth || !at_end(r))
        fail_expecting(r, depth ? "',' or ')'" : "','");
    *pipeline = longer;
}

static void print_option(const OptionInfo *info, const OptionValue *value, Buffer *out) {
    buffer_add(out, info->name);
    for (size_t i = 0; i < value->count; i++) {
        buffer_add_char(out, i ? ',' : '=');
        buffer_add_signed(out, value->integers[i]);
    }
    if (info->kind != OPTION_WORD)
        return;
    const char *word = value->word.chars;
    const char *quote = !word[strcspn(word, " \t\r\n{}\"'")] ? "" : strchr(word, '"') ? "'" : "\"";
    buffer_add_format(out, "=%s%s%s", quote, word, quote);
}

void pipeline_print(const Pipeline *pipeline, Buffer *out) {
    for (size_t i = 0; i < pipeline->count; i++) {
        const PipelineStep *step = &pipeline->items[i];
        size_t printed = 0;
        buffer_add(out, i ? "," : "");
        buffer_add(out, step->pass->name);
        for (size_t k = 0; k < step->pass->option_count; k++) {
            if (!step->options[k].is_set)
                continue;
            buffer_add_char(out, printed++ ? ' ' : '{');
            print_option(&step->pass->options[k], &step->options[k], out);
        }
        buffer_add(out, printed ? "}" : "");
    }
}
