#include "passes/pass.h"

#include "transform/dead_code.h"

PRINTF_LIKE(4, 0)
static void add_remark(PassRun *run, const Op *op, const Op *partner, const char *format,
                       va_list args) {
    Buffer text = {.heap = &run->cx->heap};
    buffer_add_vformat(&text, format, args);
    remarks_add(run->remarks, op, partner, buffer_text(&text));
    buffer_free(&text);
}

void pass_explain(PassRun *run, const Op *op, const char *format, ...) {
    if (!run->settings.explain)
        return;
    va_list args;
    va_start(args, format);
    add_remark(run, op, NULL, format, args);
    va_end(args);
}

void pass_explain_apart(PassRun *run, const Op *op, const Op *partner, const char *format, ...) {
    if (!run->settings.explain)
        return;
    va_list args;
    va_start(args, format);
    add_remark(run, op, partner, format, args);
    va_end(args);
}

void pass_refuse(PassRun *run, const Op *function, const Op *op, const char *what,
                 const char *why) {
    if (pass_is_aimed(function) && !run->settings.explain)
        context_report(run->cx, SEVERITY_WARNING, op->offset, "%s: %s", what, why);
    pass_explain(run, op, "%s: %s", what, why);
}

void pass_for_each_nest(PassRun *run, Op *function, NestVisitor *visit) {
    OpVec nests = outermost_loops_in(run->arena, function);
    if (nests.count == 0)
        return;
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    size_t earlier_changes = run->changes;
    uint32_t earlier_ops = run->cx->op_count;
    for (size_t i = 0; i < nests.count; i++)
        visit(run, analysis, function, nests.items[i]);
    /* A trial that was given up leaves index arithmetic behind. */
    if (run->changes != earlier_changes || run->cx->op_count != earlier_ops)
        erase_dead_ops(run->arena, function);
}
