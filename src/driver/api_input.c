/* The public API: from text to a verified module. */
#include "driver/api.h"

#include "ir/linalg.h"
#include "ir/verifier.h"
#include "syntax/syntax.h"

enum { MAX_SOURCE_BYTES = 1 << 30, READ_BYTES = 64 << 10 };

typedef struct {
    ploopt_context *context;
    const char *path;
    ploopt_reader reader;
    void *reader_data;
    Text text;
    size_t start;
    ploopt_source *source;
    ploopt_module *module;
} InputCall;

static void check_size(const InputCall *call, size_t length) {
    if (length > MAX_SOURCE_BYTES)
        api_fail(call->context, STATUS_BAD_INPUT, "'%s' is larger than the limit of 1 GiB",
                 call->path);
}

static void add_source(InputCall *call, Text text) {
    Context *cx = &call->context->cx;
    const Source *added = diagnostics_add_source(&cx->diagnostics, call->path, text);
    if (!added)
        api_fail(call->context, STATUS_BAD_INPUT,
                 "'%s' passes the limit of 4 GiB of text in one context", call->path);
    call->source = ARENA_NEW(&cx->arena, ploopt_source);
    *call->source = (ploopt_source){call->context, added};
}

static void read_source(void *data) {
    InputCall *call = data;
    Buffer text = {.heap = &call->context->cx.heap};
    for (size_t length = 1; length; text.length += length) {
        check_size(call, text.length);
        if (!call->reader(call->reader_data, buffer_reserve(&text, READ_BYTES), READ_BYTES,
                          &length))
            api_fail(call->context, STATUS_IO_FAILED, "cannot read '%s'", call->path);
    }
    add_source(call, buffer_text(&text));
}

static void parse_part(void *data) {
    InputCall *call = data;
    Context *cx = &call->context->cx;
    const Source *source = call->source->source;
    if (call->start > source->text.length || call->text.length > source->text.length - call->start)
        api_fail(call->context, STATUS_BAD_USAGE, "the part lies outside '%s'", source->path);
    Text part = {source->text.chars + call->start, call->text.length};
    Op *op = parse_module(cx, source, part);
    verify_module(cx, op);
    if (cx->has_written_bodies)
        linalg_settle_written_bodies(cx, op);
    call->module = ARENA_NEW(&cx->arena, ploopt_module);
    *call->module = (ploopt_module){call->context, op, source, .text = part};
}

static void parse_copy(void *data) {
    InputCall *call = data;
    check_size(call, call->text.length);
    add_source(call, text_copy(&call->context->cx.arena, call->text));
    parse_part(call);
}

ploopt_status ploopt_parse(ploopt_context *context, const char *path, const char *text,
                           size_t length, ploopt_module **module) {
    InputCall call = {.context = context, .path = path, .text = {text, length}};
    ploopt_status status = api_call(context, parse_copy, &call);
    *module = call.module;
    return status;
}

ploopt_status ploopt_source_read(ploopt_context *context, const char *path, ploopt_reader reader,
                                 void *data, ploopt_source **source) {
    InputCall call = {.context = context, .path = path, .reader = reader, .reader_data = data};
    ploopt_status status = api_call(context, read_source, &call);
    *source = call.source;
    return status;
}

const char *ploopt_source_text(const ploopt_source *source, size_t *length) {
    *length = source->source->text.length;
    return source->source->text.chars;
}

ploopt_status ploopt_source_parse(ploopt_source *source, size_t start, size_t length,
                                  ploopt_module **module) {
    InputCall call = {
        .context = source->context, .text.length = length, .start = start, .source = source};
    ploopt_status status = api_call(source->context, parse_part, &call);
    *module = call.module;
    return status;
}
