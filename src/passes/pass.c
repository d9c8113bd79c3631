#include "passes/pass.h"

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
