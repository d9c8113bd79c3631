#include "passes/pass.h"

void pass_explain(PassRun *run, const Op *op, const char *format, ...) {
    if (!run->settings.explain)
        return;
    va_list args;
    va_start(args, format);
    diagnostics_report(&run->cx->diagnostics, SEVERITY_REMARK, op->offset, format, args);
    va_end(args);
}
