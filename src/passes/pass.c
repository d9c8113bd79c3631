#include "passes/pass.h"

#include "transform/dead_code.h"

void pass_explain(PassRun *run, const Op *op, const char *format, ...) {
    if (!run->settings.explain)
        return;
    Buffer remark = {.heap = &run->cx->heap};
    buffer_add_unsigned(&remark, op->offset);
    buffer_add_char(&remark, ' ');
    size_t start = remark.length, known = run->remarks->count;
    va_list args;
    va_start(args, format);
    buffer_add_vformat(&remark, format, args);
    va_end(args);
    const char *text = name_intern(run->remarks, buffer_text(&remark))->text.chars;
    buffer_free(&remark);
    if (run->remarks->count > known)
        context_report(run->cx, SEVERITY_REMARK, op->offset, "%s", text + start);
}

void pass_refuse(PassRun *run, const Op *function, const Op *op, const char *what,
                 const char *why) {
    if (pass_is_aimed(function) && !run->settings.explain)
        context_report(run->cx, SEVERITY_WARNING, op->offset, "%s: %s", what, why);
    pass_explain(run, op, "%s: %s", what, why);
}

OpVec outermost_loops_in(Arena *arena, const Op *root) {
    OpVec loops = {0};
    for (Op *op = walk_next(root, root); op;) {
        bool is_found = op_is_loop(op) && loop_dim_count(op) > 0;
        if (is_found)
            VEC_PUSH(arena, &loops, op);
        op = is_found || op_has(op, ISOLATED) ? walk_past(root, op) : walk_next(root, op);
    }
    return loops;
}

void pass_for_each_nest(PassRun *run, Op *function, NestVisitor *visit) {
    OpVec nests = outermost_loops_in(run->arena, function);
    if (nests.count == 0)
        return;
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    size_t earlier_changes = run->changes;
    for (size_t i = 0; i < nests.count; i++)
        visit(run, analysis, function, nests.items[i]);
    if (run->changes != earlier_changes)
        erase_dead_ops(run->arena, function);
}
