#include "driver/pass_manager.h"

#include "analysis/alias.h"
#include "driver/loop_attrs.h"
#include "driver/summary.h"
#include "ir/clone.h"
#include "ir/execution.h"
#include "ir/placement.h"
#include "ir/symbols.h"
#include "ir/verifier.h"
#include "syntax/syntax.h"
#include "transform/repair.h"

#include <time.h>

typedef struct {
    Context *cx;
    Op *module;
    const RunOptions *options;
    Arena pipeline_arena, pass_arena, function_arena;
    Op *part; /* the function at hand, or the whole module */
    Symbols symbols;
    Selection selection;
    AnnotatedLoops annotated_loops;
    Pipeline *pipeline;
    Remarks *remarks;
    VEC(const PassInfo *) busy; /* the passes that changed something or had a remark */
    /* Under -check: a copy of the module as the last pass to change it left it, and its text. */
    const Op *snapshot;
    Buffer snapshot_text;
} Manager;

static double seconds_now(void) {
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void verify_body(void *data) {
    Manager *m = data;
    verify_part(m->cx, m->part, &m->symbols);
}

/* `pass` is NULL where any of several may be at fault. */
static void verify_result(Manager *m, const PassInfo *pass) {
    Status status = trap_protect(&m->cx->trap, verify_body, m);
    if (status == STATUS_OK)
        return;
    if (status != STATUS_BAD_INPUT)
        trap_raise(&m->cx->trap, status);
    if (pass)
        context_report(m->cx, SEVERITY_NOTE, NO_OFFSET,
                       "the input was valid: this is a bug in ploopt's pass '%s'", pass->name);
    else
        context_report(m->cx, SEVERITY_NOTE, NO_OFFSET,
                       "the input was valid: this is a bug in ploopt; -verify-each names the pass");
    trap_raise(&m->cx->trap, STATUS_INTERNAL_ERROR);
}

typedef enum { VERIFY_LATER, VERIFY_PIPELINE, VERIFY_PASS } Verification;

static void finish_part(Manager *m, Op *part, const PassInfo *pass, Verification verification) {
    m->part = part;
    arena_release(&m->function_arena, (ArenaMark){0});
    if (verification != VERIFY_LATER)
        verify_result(m, verification == VERIFY_PASS ? pass : NULL);
}

static void run_on_module(Manager *m, const PassInfo *pass, PassRun *run,
                          Verification verification) {
    Shield shield = shield_create(m->cx, &m->pass_arena);
    if (selection_shield_module(&m->selection, pass, &shield))
        pass->run_module(run, m->module);
    bool needs_repair = run->changes > 0 && !pass->keeps_execution;
    OpVec functions = needs_repair ? functions_with_bodies(run->arena, m->module) : (OpVec){0};
    for (size_t i = 0; i < functions.count; i++)
        function_repair(m->cx, run->arena, functions.items[i]);
    shield_restore(&shield, m->module);
    finish_part(m, m->module, pass, verification);
}

/* A function is verified while it is still in the cache. */
static void run_on_root(Manager *m, const PassInfo *pass, PassRun *run, Op *root,
                        Verification verification) {
    Shield shield = shield_create(m->cx, &m->pass_arena);
    size_t earlier_changes = run->changes;
    selection_shield_root(&m->selection, pass, &shield, root);
    pass->run(run, root);
    if (run->changes != earlier_changes && !pass->keeps_execution)
        function_repair(m->cx, run->arena, root);
    shield_restore(&shield, root);
    finish_part(m, root, pass, verification);
}

static void run_step(Manager *m, PipelineStep *step, Verification verification) {
    double start = seconds_now();
    PassSettings settings = m->options->settings;
    PassRun run = {
        .cx = m->cx,
        .arena = &m->function_arena,
        .facts = module_facts_compute(m->cx, &m->pass_arena, m->module, settings.args_may_alias),
        .machine = machine_of(m->cx),
        .settings = settings,
        .remarks = m->remarks,
        .options = step->options,
    };
    m->symbols = (Symbols){.tables.arena = &m->pass_arena};
    const PassInfo *pass = step->pass;
    if (pass->run_module)
        run_on_module(m, pass, &run, verification);
    for (Op *root = NULL; pass->run && (root = selection_next_root(&m->selection, pass, root));)
        run_on_root(m, pass, &run, root, verification);
    if (run.changes)
        annotated_loops_follow(m->cx, &m->pass_arena, &m->annotated_loops, m->module, pass->name);
    if (run.changes || m->remarks->list.count > m->remarks->step_start)
        VEC_PUSH(&m->pipeline_arena, &m->busy, pass);
    remarks_end_step(m->remarks, pass);
    arena_release(&m->pass_arena, (ArenaMark){0});
    step->changes += run.changes;
    step->seconds += seconds_now() - start;
}

/* Returns false, and keeps the old snapshot, if the module has not changed since. The text decides
 * that, because a faulty pass can't be trusted to count its changes. */
static bool take_snapshot(Manager *m) {
    Buffer text = {.heap = &m->cx->heap};
    print_module(m->cx, m->module, &(PrintOptions){0}, &text);
    bool is_new = !m->snapshot || !text_equal(buffer_text(&text), buffer_text(&m->snapshot_text));
    buffer_free(&m->snapshot_text);
    m->snapshot_text = text;
    if (is_new) {
        m->snapshot = op_clone(m->cx, m->module, &(Map){.arena = &m->pass_arena});
        arena_release(&m->pass_arena, (ArenaMark){0});
    }
    return is_new;
}

static void check_against(Manager *m, const Op *before, const char *pass, CheckCounts *counts) {
    Status status = check_modules(m->cx, before, m->module, pass, m->options->check, counts);
    if (status != STATUS_OK)
        trap_raise(&m->cx->trap, status);
}

/* The first pass is checked even if it changed nothing, so that faults of the input are found. */
static void check_step(Manager *m, PipelineStep *step, bool is_first) {
    const Op *before = m->snapshot;
    if (take_snapshot(m) || is_first)
        check_against(m, before, step->pass->name, &step->checks);
}

static const Summary *summarize(Manager *m, OpVec functions) {
    ModuleFacts *facts = module_facts_compute(m->cx, &m->pipeline_arena, m->module,
                                              m->options->settings.args_may_alias);
    return summaries_take(m->cx, &m->pipeline_arena, facts, functions);
}

static void run_steps(void *data) {
    Manager *m = data;
    Pipeline *pipeline = m->pipeline;
    const RunOptions *options = m->options;
    bool verify_each =
        options->verify_each || options->check || options->before_pass || options->after_pass;
    if (options->check && pipeline->count == 0)
        check_against(m, m->module, NULL, &(CheckCounts){0});
    else if (options->check)
        take_snapshot(m);

    for (size_t i = 0; i < pipeline->count; i++) {
        PipelineStep *step = &pipeline->items[i];
        if (options->before_pass)
            options->before_pass(options->observer_data, step->pass);
        if (!step->pass->keeps_execution && (i == 0 || step[-1].pass->keeps_execution))
            execution_clear(m->cx, m->module);
        if (i == 0 || step[-1].pass->keeps_execution) /* they hold only until another pass runs */
            buffer_locations_clear(m->cx, m->module);
        run_step(m, step,
                 verify_each || pipeline->count == 1 ? VERIFY_PASS
                 : i + 1 == pipeline->count          ? VERIFY_PIPELINE
                                                     : VERIFY_LATER);
        if (options->after_pass)
            options->after_pass(options->observer_data, step->pass);
        if (options->check)
            check_step(m, step, i == 0);
    }
}

/* Remarks are shown even after a failure, since they say what led to it. */
static void run_and_explain(Manager *m) {
    Status status = trap_protect(&m->cx->trap, run_steps, m);
    if (status == STATUS_NO_MEMORY)
        trap_raise(&m->cx->trap, status);
    remarks_settle(m->remarks, status == STATUS_OK ? m->module : NULL);
    for (size_t i = 0; i < m->remarks->list.count && !m->options->remarks; i++) {
        const Remark *remark = &m->remarks->list.items[i];
        context_report(m->cx, SEVERITY_REMARK, remark->offset, "%s", remark->text);
    }
    if (status != STATUS_OK)
        trap_raise(&m->cx->trap, status);
}

static void report_idle_passes(Manager *m) {
    const char *names = NULL;
    for (size_t i = 0; i < m->pipeline->count; i++) {
        const PassInfo *pass = m->pipeline->items[i].pass;
        size_t k = 0;
        while (k < m->busy.count && m->busy.items[k] != pass)
            k++;
        if (k < m->busy.count)
            continue;
        VEC_PUSH(&m->pipeline_arena, &m->busy, pass);
        names = names ? text_format(&m->pipeline_arena, "%s, %s", names, pass->name) : pass->name;
    }
    if (names)
        context_report(m->cx, SEVERITY_REMARK, NO_OFFSET, "found nothing to work on: %s", names);
}

void pipeline_run(Context *cx, Pipeline *pipeline, Op *module, const RunOptions *options) {
    Manager manager = {.cx = cx,
                       .module = module,
                       .options = options,
                       .pipeline = pipeline,
                       .pipeline_arena = {.heap = &cx->heap},
                       .pass_arena = {.heap = &cx->heap},
                       .function_arena = {.heap = &cx->heap},
                       .snapshot_text = {.heap = &cx->heap}};
    Manager *m = &manager;
    Remarks own_remarks = {.arena = &m->pipeline_arena};
    m->remarks = options->remarks ? options->remarks : &own_remarks;
    OpVec functions = {0};
    if (options->summarize)
        functions = functions_with_bodies(&m->pipeline_arena, module);
    const Summary *before = functions.count ? summarize(m, functions) : NULL;
    m->selection = selection_begin(cx, &m->pipeline_arena, module, options->choice);
    if (options->choice && pipeline->count)
        m->annotated_loops = annotated_loops_in(cx, &m->pipeline_arena, module);
    run_and_explain(m);
    selection_end(&m->selection);
    if (options->summarize && options->settings.explain)
        report_idle_passes(m);
    if (before)
        summaries_report(cx, &m->pipeline_arena, functions, before, summarize(m, functions));
    arena_free(&m->pipeline_arena);
    buffer_free(&m->snapshot_text);
    arena_free(&m->pass_arena);
    arena_free(&m->function_arena);
}
