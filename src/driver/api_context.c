/* The public API: contexts, settings and diagnostics. */
#include "driver/api.h"

#include "driver/target.h"

#include <stdlib.h>

struct ploopt_diagnostic {
    Diagnostic diagnostic;
    const char *text;
};

static const char no_memory_text[] = "error: out of memory\n";

const char *ploopt_version(void) { return PLOOPT_VERSION; }

static void deliver(void *data, const Diagnostic *diagnostic) {
    ploopt_context *context = data;
    context->rendered.length = 0;
    diagnostic_render(&context->rendered, diagnostic);
    Text text = buffer_text(&context->rendered);
    if (diagnostic->severity == SEVERITY_ERROR && context->first_error.length == 0) {
        buffer_add_text(&context->first_error, text);
        buffer_text(&context->first_error);
    }
    if (context->handler)
        context->handler(context->handler_data, &(ploopt_diagnostic){*diagnostic, text.chars});
}

static void deliver_no_memory(const ploopt_context *context) {
    Diagnostic diagnostic = {.severity = SEVERITY_ERROR, .message = text_of("out of memory")};
    if (context->handler)
        context->handler(context->handler_data, &(ploopt_diagnostic){diagnostic, no_memory_text});
}

static void update_machine(ploopt_context *context) {
    uint64_t work = context->settings[PLOOPT_THREAD_WORK];
    context->machine = context->target;
    if (work)
        context->machine.thread_work = work < INT64_MAX ? (int64_t)work : INT64_MAX;
    context->cx.machine = &context->machine;
}

ploopt_context *ploopt_context_create(void) { return ploopt_context_create_with(NULL, NULL); }

ploopt_context *ploopt_context_create_with(ploopt_allocator allocator, void *data) {
    ploopt_context *context =
        allocator ? allocator(data, NULL, sizeof *context) : malloc(sizeof *context);
    if (!context)
        return NULL;
    Context *cx = &context->cx;
    *context = (ploopt_context){.rendered.heap = &cx->heap, .first_error.heap = &cx->heap};
    context_init(cx);
    cx->heap.reallocate = allocator;
    cx->heap.reallocate_data = data;
    cx->diagnostics.handler = deliver;
    cx->diagnostics.handler_data = context;
    context->target = *machine_of(cx);
    return context;
}

void ploopt_context_destroy(ploopt_context *context) {
    if (!context)
        return;
    Heap heap = context->cx.heap;
    context_free(&context->cx);
    if (heap.reallocate)
        heap.reallocate(heap.reallocate_data, context, 0);
    else
        free(context);
}

ploopt_status api_call(ploopt_context *context, void (*body)(void *data), void *data) {
    static const ploopt_status statuses[] = {
        [STATUS_OK] = PLOOPT_OK,
        [STATUS_BAD_INPUT] = PLOOPT_BAD_INPUT,
        [STATUS_BAD_USAGE] = PLOOPT_BAD_USAGE,
        [STATUS_CHECK_FAILED] = PLOOPT_CHECK_FAILED,
        [STATUS_NO_MEMORY] = PLOOPT_NO_MEMORY,
        [STATUS_IO_FAILED] = PLOOPT_IO_FAILED,
        [STATUS_INTERNAL_ERROR] = PLOOPT_INTERNAL_ERROR,
    };
    context->first_error.length = 0;
    Status status =
        context->is_exhausted ? STATUS_NO_MEMORY : trap_protect(&context->cx.trap, body, data);
    if (status == STATUS_NO_MEMORY) {
        context->is_exhausted = true;
        deliver_no_memory(context);
    }
    return statuses[status];
}

_Noreturn void api_fail(ploopt_context *context, Status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&context->cx.diagnostics, SEVERITY_ERROR, NO_OFFSET, format, args);
    va_end(args);
    trap_raise(&context->cx.trap, status);
}

Op *api_module_op(ploopt_context *context, const ploopt_module *module) {
    if (module->context != context)
        api_fail(context, STATUS_BAD_USAGE, "the module belongs to another context");
    if (!module->op)
        api_fail(context, STATUS_BAD_USAGE, "the module was left unfinished by a failed pipeline");
    return module->op;
}

typedef struct {
    ploopt_context *context;
    ploopt_setting setting;
    uint64_t value;
} SetCall;

static void set(void *data) {
    SetCall *call = data;
    if ((unsigned)call->setting >= SETTING_COUNT)
        api_fail(call->context, STATUS_BAD_USAGE, "unknown setting %d", (int)call->setting);
    call->context->settings[call->setting] = call->value;
    update_machine(call->context);
}

ploopt_status ploopt_set(ploopt_context *context, ploopt_setting setting, uint64_t value) {
    return api_call(context, set, &(SetCall){context, setting, value});
}

typedef struct {
    ploopt_context *context;
    const char *target;
} TargetCall;

static void set_target(void *data) {
    TargetCall *call = data;
    ploopt_context *context = call->context;
    context->target = target_parse(&context->cx, call->target);
    update_machine(context);
    context->settings[PLOOPT_VECTOR_OPS] = true;
}

ploopt_status ploopt_set_target(ploopt_context *context, const char *target) {
    return api_call(context, set_target, &(TargetCall){context, target});
}

CheckOptions api_check_options(const ploopt_context *context) {
    const uint64_t *settings = context->settings;
    return (CheckOptions){.max_steps = settings[PLOOPT_MAX_STEPS],
                          .max_memory = settings[PLOOPT_MAX_MEMORY],
                          .seed = settings[PLOOPT_SEED],
                          .is_strict = settings[PLOOPT_CHECK_STRICT],
                          .fast_math = settings[PLOOPT_FAST_MATH],
                          .args_may_alias = settings[PLOOPT_ARGS_MAY_ALIAS]};
}

RunOptions api_run_options(const ploopt_context *context, const CheckOptions *check) {
    const uint64_t *settings = context->settings;
    return (RunOptions){.settings = {.fast_math = settings[PLOOPT_FAST_MATH],
                                     .args_may_alias = settings[PLOOPT_ARGS_MAY_ALIAS],
                                     .explain = settings[PLOOPT_EXPLAIN],
                                     .may_use_vectors = settings[PLOOPT_VECTOR_OPS]},
                        .check = settings[PLOOPT_CHECK] || check->is_strict ? check : NULL,
                        .verify_each = settings[PLOOPT_VERIFY_EACH],
                        .summarize = settings[PLOOPT_SUMMARIZE]};
}

void ploopt_set_handler(ploopt_context *context, ploopt_handler handler, void *data) {
    context->handler = handler;
    context->handler_data = data;
}

const char *ploopt_last_error(const ploopt_context *context) {
    if (context->is_exhausted)
        return no_memory_text;
    return context->first_error.length ? context->first_error.chars : "";
}

ploopt_severity ploopt_diagnostic_severity(const ploopt_diagnostic *diagnostic) {
    static const ploopt_severity severities[] = {[SEVERITY_ERROR] = PLOOPT_ERROR,
                                                 [SEVERITY_WARNING] = PLOOPT_WARNING,
                                                 [SEVERITY_REMARK] = PLOOPT_REMARK,
                                                 [SEVERITY_NOTE] = PLOOPT_NOTE};
    return severities[diagnostic->diagnostic.severity];
}

const char *ploopt_diagnostic_message(const ploopt_diagnostic *diagnostic) {
    return diagnostic->diagnostic.message.chars;
}

const char *ploopt_diagnostic_path(const ploopt_diagnostic *diagnostic) {
    return diagnostic->diagnostic.place.path;
}

size_t ploopt_diagnostic_line(const ploopt_diagnostic *diagnostic) {
    return diagnostic->diagnostic.place.line;
}

size_t ploopt_diagnostic_column(const ploopt_diagnostic *diagnostic) {
    return diagnostic->diagnostic.place.column;
}

const char *ploopt_diagnostic_text(const ploopt_diagnostic *diagnostic) { return diagnostic->text; }
