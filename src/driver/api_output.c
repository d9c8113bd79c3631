/* The public API: what comes of a module, as text or as the results of running it. */
#include "driver/api.h"

#include "analysis/alias.h"
#include "driver/pass_table.h"
#include "emit/bench.h"
#include "emit/c.h"
#include "emit/dot.h"
#include "emit/report.h"
#include "ir/clone.h"
#include "ir/symbols.h"
#include "ir/verifier.h"
#include "syntax/syntax.h"
#include "transform/decompose.h"

typedef struct OutputCall {
    ploopt_context *context;
    void (*produce)(struct OutputCall *call);
    const ploopt_module *module;
    const char *function;
    ploopt_writer writer;
    void *writer_data;
    Buffer out;
    Arena arena;
} OutputCall;

static void drain(void *data, Buffer *out) {
    OutputCall *call = data;
    if (out->length && !call->writer(call->writer_data, out->chars, out->length))
        api_fail(call->context, STATUS_IO_FAILED, "cannot write the output");
    out->length = 0;
}

static void produce_and_drain(void *data) {
    OutputCall *call = data;
    call->produce(call);
    drain(call, &call->out);
}

static ploopt_status output(OutputCall call) {
    call.out.heap = call.arena.heap = &call.context->cx.heap;
    ploopt_status status = api_call(call.context, produce_and_drain, &call);
    buffer_free(&call.out);
    arena_free(&call.arena);
    return status;
}

static void produce_ir(OutputCall *call) {
    const uint64_t *settings = call->context->settings;
    PrintOptions options = {.local_scope = settings[PLOOPT_PRINT_LOCAL_SCOPE],
                            .locations = settings[PLOOPT_PRINT_LOCATIONS],
                            .generic = settings[PLOOPT_PRINT_GENERIC],
                            .drain = drain,
                            .drain_data = call};
    print_module(&call->context->cx, api_module_op(call->context, call->module), &options,
                 &call->out);
}

static bool needs_lowering(const Op *module) {
    for (const Op *op = module; op; op = walk_next(module, op)) {
        Text name = op->info->name;
        if (text_starts_with(name, "linalg.") || text_starts_with(name, "lmhlo.") ||
            op_is(op, OP_GML_ST_LOOP) || (op_is(op, OP_FUNC_FUNC) && function_has_tensor_work(op)))
            return true;
    }
    return false;
}

static Op *copy_of(OutputCall *call, const Op *module) {
    return op_clone(&call->context->cx, module, &(Map){.arena = &call->arena});
}

static void run_passes(OutputCall *call, Op *module, const char *passes, bool may_check) {
    Context *cx = &call->context->cx;
    Pipeline pipeline = {0};
    pipeline_parse(cx, &pipeline, text_of(passes));
    CheckOptions check = api_check_options(call->context);
    RunOptions options = api_run_options(call->context, &check);
    options.summarize = false;
    options.check = may_check ? options.check : NULL;
    if (options.check)
        check.arguments = api_arguments(call->context, module, NULL);
    pipeline_run(cx, &pipeline, module, &options);
}

/* The module itself, or a lowered copy. */
static Op *as_loops(OutputCall *call, Op *module, bool may_check) {
    if (!needs_lowering(module))
        return module;
    module = copy_of(call, module);
    run_passes(call, module, "inline{tensors},legalize,bufferize,lower", may_check);
    return module;
}

/* Kept text has no C form, so whatever takes its place must be able to call the same functions. */
static void export_what_text_names(OutputCall *call, Op *module) {
    Symbols symbols = {.tables.arena = &call->arena};
    for (const Op *op = module; op; op = walk_next(module, op)) {
        const Attr *names = op_is_verbatim(op) ? op_attr(op, "symbols") : NULL;
        for (size_t i = 0; names && i < names->count; i++) {
            Op *named = symbols_find(&symbols, op, names->items[i]);
            if (op_is(named, OP_FUNC_FUNC) && op_body(named))
                op_set_attr(&call->context->cx, named, "sym_visibility", NULL);
        }
    }
}

/* The last passes always run again, as their marks hold only for the program that they saw. */
static void add_c(OutputCall *call, Op *given, ploopt_format format) {
    Context *cx = &call->context->cx;
    const uint64_t *settings = call->context->settings;
    bool may_check = format != PLOOPT_FORMAT_BENCH;
    Op *module = as_loops(call, given, may_check);
    module = module == given ? copy_of(call, module) : module;
    if (format != PLOOPT_FORMAT_BENCH)
        export_what_text_names(call, module);
    run_passes(call, module, "threads,simd,outline,place", may_check);
    ModuleFacts *facts =
        module_facts_compute(cx, &call->arena, module, settings[PLOOPT_ARGS_MAY_ALIAS]);
    emit_c(cx, &call->arena, module, facts,
           &(EmitOptions){.fast_math = settings[PLOOPT_FAST_MATH],
                          .header = format == PLOOPT_FORMAT_H,
                          .drain = format == PLOOPT_FORMAT_C ? drain : NULL,
                          .drain_data = call},
           &call->out);
}

static void produce_c(OutputCall *call) {
    add_c(call, api_module_op(call->context, call->module), PLOOPT_FORMAT_C);
}

static void produce_header(OutputCall *call) {
    add_c(call, api_module_op(call->context, call->module), PLOOPT_FORMAT_H);
}

/* The module as it was before any pass. */
static Op *read_again(OutputCall *call) {
    Op *input = parse_module(&call->context->cx, call->module->source, call->module->text);
    verify_module(&call->context->cx, input);
    return input;
}

/* The entry, where the user has named it or given it inputs, and otherwise every public one. */
static OpVec functions_to_time(OutputCall *call, Op *module) {
    ploopt_context *context = call->context;
    OpVec all = functions_with_bodies(&call->arena, module), chosen = {0};
    bool has_entry = context->entry || context->inputs.count;
    if (has_entry)
        VEC_PUSH(&call->arena, &chosen,
                 arguments_find_function(&context->cx, module, context->entry, context->inputs));
    for (size_t i = 0; i < all.count && !has_entry; i++)
        if (!symbol_is_private(all.items[i]))
            VEC_PUSH(&call->arena, &chosen, all.items[i]);
    if (!chosen.count)
        context_fail(&context->cx, NO_OFFSET,
                     "there is no public function to time; -function names a private one");
    return chosen;
}

static void produce_bench(OutputCall *call) {
    ploopt_context *context = call->context;
    Context *cx = &context->cx;
    Arena *arena = &call->arena;
    Op *result = api_module_op(context, call->module), *input = read_again(call);
    OpVec functions = functions_to_time(call, input);
    BenchCall *calls = ARENA_ARRAY(arena, BenchCall, functions.count);
    for (size_t i = 0; i < functions.count; i++)
        calls[i] = (BenchCall){functions.items[i],
                               arguments_bind(cx, functions.items[i], context->inputs)};
    Op *versions[] = {op_clone(cx, input, &(Map){.arena = arena}),
                      op_clone(cx, result, &(Map){.arena = arena})};
    for (size_t v = 0; context->entry && v < COUNT_OF(versions); v++)
        op_set_attr(cx, arguments_find_function(cx, versions[v], context->entry, context->inputs),
                    "sym_visibility", NULL);
    bench_join(cx, arena, versions[0], versions[1]);
    add_c(call, versions[0], PLOOPT_FORMAT_BENCH);
    emit_bench_main(cx, arena,
                    &(BenchOptions){calls, functions.count, context->settings[PLOOPT_SEED],
                                    context->settings[PLOOPT_FAST_MATH]},
                    &call->out);
}

static void add_separations(OutputCall *call, Op *module, PastRun run, Separations *found) {
    Remarks remarks = {.arena = &call->arena};
    RunOptions options = {.settings = run.settings, .choice = &run.choice, .remarks = &remarks};
    options.settings.explain = true;
    if (run.steps.count) /* so that the statistics of the user's pipeline stay as they are */
        run.steps.items =
            arena_copy(&call->arena, run.steps.items, run.steps.count * sizeof(PipelineStep));
    pipeline_run(&call->context->cx, &run.steps, module, &options);
    for (size_t i = 0; i < remarks.list.count; i++) {
        const Remark *remark = &remarks.list.items[i];
        if (remark->partner != NO_OFFSET)
            VEC_PUSH(
                &call->arena, found,
                (Separation){remark->partner, remark->offset, remark_reason(&call->arena, remark)});
    }
}

/* Runs the passes again, as remarks are only worded on request. Where they refused no fusion, as
 * when none of them fuses, it asks what stands in the way of one. */
static Separations find_separations(OutputCall *call) {
    Separations found = {0};
    Op *module = read_again(call);
    for (size_t i = 0; i < call->module->history.count; i++)
        add_separations(call, module, call->module->history.items[i], &found);
    CheckOptions check = api_check_options(call->context);
    PastRun fuse = {.settings = api_run_options(call->context, &check).settings};
    pipeline_parse(&call->context->cx, &fuse.steps, text_of("fuse"));
    if (found.count == 0)
        add_separations(call, module, fuse, &found);
    return found;
}

static bool has_tensor_work(OutputCall *call, Op *module) {
    OpVec functions = functions_with_bodies(&call->arena, module);
    for (size_t i = 0; i < functions.count; i++)
        if (function_has_tensor_work(functions.items[i]))
            return true;
    return false;
}

static void produce_dot(OutputCall *call) {
    Op *result = api_module_op(call->context, call->module);
    Picture picture = {.result =
                           has_tensor_work(call, result) ? as_loops(call, result, false) : result,
                       .args_may_alias = call->context->settings[PLOOPT_ARGS_MAY_ALIAS]};
    picture.input = read_again(call);
    picture.separations = find_separations(call);
    emit_dot(&call->context->cx, &call->arena, &picture, &call->out);
}

static void produce_report(OutputCall *call) {
    const uint64_t *settings = call->context->settings;
    Op *result = as_loops(call, api_module_op(call->context, call->module), false);
    emit_report(&call->context->cx, &call->arena, read_again(call), result,
                (ReportOptions){settings[PLOOPT_FAST_MATH], settings[PLOOPT_ARGS_MAY_ALIAS]},
                &call->out);
}

ploopt_status ploopt_report(const ploopt_module *module, ploopt_writer writer, void *data) {
    return output((OutputCall){.context = module->context,
                               .produce = produce_report,
                               .module = module,
                               .writer = writer,
                               .writer_data = data});
}

static void refuse_format(OutputCall *call) {
    api_fail(call->context, STATUS_BAD_USAGE, "unknown output format");
}

ploopt_status ploopt_print(const ploopt_module *module, ploopt_format format, ploopt_writer writer,
                           void *data) {
    static void (*const producers[])(OutputCall *) = {[PLOOPT_FORMAT_IR] = produce_ir,
                                                      [PLOOPT_FORMAT_C] = produce_c,
                                                      [PLOOPT_FORMAT_DOT] = produce_dot,
                                                      [PLOOPT_FORMAT_BENCH] = produce_bench,
                                                      [PLOOPT_FORMAT_H] = produce_header};
    bool is_known = (size_t)format < COUNT_OF(producers);
    return output((OutputCall){.context = module->context,
                               .produce = is_known ? producers[format] : refuse_format,
                               .module = module,
                               .writer = writer,
                               .writer_data = data});
}

static void produce_results(OutputCall *call) {
    Context *cx = &call->context->cx;
    CheckOptions options = api_check_options(call->context);
    Op *module = api_module_op(call->context, call->module);
    options.arguments = api_arguments(call->context, module, call->function);
    Text name = options.arguments ? options.arguments->function
                                  : text_of(call->function ? call->function : "main");
    Status status = check_run(cx, module, name, &options, &call->out);
    if (status != STATUS_OK)
        trap_raise(&cx->trap, status);
}

ploopt_status ploopt_execute(const ploopt_module *module, const char *function,
                             ploopt_writer writer, void *data) {
    return output((OutputCall){.context = module->context,
                               .produce = produce_results,
                               .module = module,
                               .function = function,
                               .writer = writer,
                               .writer_data = data});
}

static void produce_pass_list(OutputCall *call) { pass_table_describe(&call->out); }

ploopt_status ploopt_list_passes(ploopt_context *context, ploopt_writer writer, void *data) {
    return output((OutputCall){
        .context = context, .produce = produce_pass_list, .writer = writer, .writer_data = data});
}

typedef struct {
    const ploopt_module *before, *after;
    CheckCounts counts;
} CompareCall;

static void compare(void *data) {
    CompareCall *call = data;
    ploopt_context *context = call->before->context;
    Op *before = api_module_op(context, call->before);
    const Op *after = api_module_op(context, call->after);
    CheckOptions options = api_check_options(context);
    options.arguments = api_arguments(context, before, NULL);
    Status status = check_modules(&context->cx, before, after, NULL, &options, &call->counts);
    if (status != STATUS_OK)
        trap_raise(&context->cx.trap, status);
}

ploopt_status ploopt_compare(const ploopt_module *before, const ploopt_module *after,
                             size_t *checked, size_t *not_checked) {
    CompareCall call = {.before = before, .after = after};
    ploopt_status status = api_call(before->context, compare, &call);
    if (checked)
        *checked = call.counts.checked;
    if (not_checked)
        *not_checked = call.counts.not_checked;
    return status;
}
