/* The public API: pipelines and the names of passes. */
#include "driver/api.h"

#include "driver/nearest.h"
#include "driver/pass_table.h"
#include "driver/standard_pipeline.h"

typedef struct {
    ploopt_observer call;
    void *data;
} Observer;

struct ploopt_pipeline {
    ploopt_context *context;
    Pipeline steps;
    Choice choice;
    Observer before, after;
};

typedef struct {
    ploopt_context *context;
    ploopt_pipeline *pipeline;
    const char *text;
    size_t line;
    ploopt_module *module;
    bool has_started;
} PipelineCall;

static void create(void *data) {
    PipelineCall *call = data;
    call->pipeline = ARENA_NEW(&call->context->cx.arena, ploopt_pipeline);
    call->pipeline->context = call->context;
}

ploopt_status ploopt_pipeline_create(ploopt_context *context, ploopt_pipeline **pipeline) {
    PipelineCall call = {.context = context};
    ploopt_status status = api_call(context, create, &call);
    *pipeline = call.pipeline;
    return status;
}

static void add(void *data) {
    PipelineCall *call = data;
    pipeline_parse(&call->context->cx, &call->pipeline->steps, text_of(call->text));
}

ploopt_status ploopt_pipeline_add(ploopt_pipeline *pipeline, const char *text) {
    PipelineCall call = {.context = pipeline->context, .pipeline = pipeline, .text = text};
    return api_call(pipeline->context, add, &call);
}

const char *ploopt_standard_pipeline(void) { return standard_pipeline(); }

static void select_function(void *data) {
    PipelineCall *call = data;
    Arena *arena = &call->context->cx.arena;
    VEC_PUSH(arena, &call->pipeline->choice.functions, text_copy(arena, text_of(call->text)));
}

ploopt_status ploopt_pipeline_select_function(ploopt_pipeline *pipeline, const char *name) {
    PipelineCall call = {.context = pipeline->context, .pipeline = pipeline, .text = name};
    return api_call(pipeline->context, select_function, &call);
}

static void select_loop(void *data) {
    PipelineCall *call = data;
    if (call->line == 0)
        api_fail(call->context, STATUS_BAD_USAGE, "lines count from 1");
    VEC_PUSH(&call->context->cx.arena, &call->pipeline->choice.lines, call->line);
}

ploopt_status ploopt_pipeline_select_loop(ploopt_pipeline *pipeline, size_t line) {
    PipelineCall call = {.context = pipeline->context, .pipeline = pipeline, .line = line};
    return api_call(pipeline->context, select_loop, &call);
}

static void spell(void *data) {
    PipelineCall *call = data;
    Context *cx = &call->context->cx;
    Buffer text = {.heap = &cx->heap};
    pipeline_print(&call->pipeline->steps, &text);
    call->text = text_copy(&cx->arena, buffer_text(&text)).chars;
    buffer_free(&text);
}

ploopt_status ploopt_pipeline_text(ploopt_pipeline *pipeline, const char **text) {
    PipelineCall call = {.context = pipeline->context, .pipeline = pipeline};
    ploopt_status status = api_call(pipeline->context, spell, &call);
    *text = call.text;
    return status;
}

void ploopt_pipeline_observe(ploopt_pipeline *pipeline, ploopt_observer observer, void *data) {
    pipeline->after = (Observer){observer, data};
}

void ploopt_pipeline_observe_before(ploopt_pipeline *pipeline, ploopt_observer observer,
                                    void *data) {
    pipeline->before = (Observer){observer, data};
}

static void notify(const PipelineCall *call, Observer observer, const PassInfo *pass) {
    observer.call(observer.data, pass->name, call->module);
    if (call->context->is_exhausted)
        trap_raise(&call->context->cx.trap, STATUS_NO_MEMORY);
}

static void observe_before(void *data, const PassInfo *pass) {
    const PipelineCall *call = data;
    notify(call, call->pipeline->before, pass);
}

static void observe_after(void *data, const PassInfo *pass) {
    const PipelineCall *call = data;
    notify(call, call->pipeline->after, pass);
}

static void run(void *data) {
    PipelineCall *call = data;
    Op *module = api_module_op(call->context, call->module);
    CheckOptions check = api_check_options(call->context);
    RunOptions options = api_run_options(call->context, &check);
    if (options.check)
        check.arguments = api_arguments(call->context, module, NULL);
    Choice choice = call->pipeline->choice;
    choice.may_miss = call->module->text.length != call->module->source->text.length;
    options.choice = &choice;
    options.before_pass = call->pipeline->before.call ? observe_before : NULL;
    options.after_pass = call->pipeline->after.call ? observe_after : NULL;
    options.observer_data = call;
    call->has_started = true;
    pipeline_run(&call->context->cx, &call->pipeline->steps, module, &options);
    VEC_PUSH(&call->context->cx.arena, &call->module->history,
             (PastRun){call->pipeline->steps, options.settings, choice});
}

ploopt_status ploopt_pipeline_run(ploopt_pipeline *pipeline, ploopt_module *module) {
    PipelineCall call = {.context = pipeline->context, .pipeline = pipeline, .module = module};
    ploopt_status status = api_call(pipeline->context, run, &call);
    if (status != PLOOPT_OK && call.has_started)
        module->op = NULL;
    return status;
}

bool ploopt_pipeline_statistics(const ploopt_pipeline *pipeline, size_t index,
                                ploopt_statistics *statistics) {
    if (index >= pipeline->steps.count)
        return false;
    const PipelineStep *step = &pipeline->steps.items[index];
    *statistics = (ploopt_statistics){.pass = step->pass->name,
                                      .change_noun = step->pass->change_noun,
                                      .changes = step->changes,
                                      .checked = step->checks.checked,
                                      .not_checked = step->checks.not_checked,
                                      .seconds = step->seconds};
    return true;
}

const char *ploopt_pass_name(size_t index) { return pass_name_at(index); }

const char *ploopt_nearest_name(const char *word,
                                const char *(*name_at)(const void *data, size_t index),
                                const void *data) {
    return nearest_name(text_of(word), name_at, data);
}
