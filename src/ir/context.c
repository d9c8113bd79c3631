#include "ir/context.h"

void context_init(Context *cx) {
    *cx = (Context){
        .heap = {.trap = &cx->trap},
        .arena = {.heap = &cx->heap},
        .diagnostics = {.arena = &cx->arena, .message = {.heap = &cx->heap}},
        .names = {.arena = &cx->arena},
        .types = {.arena = &cx->arena},
        .attrs = {.arena = &cx->arena},
        .affine_exprs = {.arena = &cx->arena},
        .op_infos = {.arena = &cx->arena},
        .map_lists = {.arena = &cx->arena},
    };
}

void context_free(Context *cx) { heap_free_all(&cx->heap); }

void context_report(Context *cx, Severity severity, SourceOffset offset, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&cx->diagnostics, severity, offset, format, args);
    va_end(args);
}

_Noreturn void context_fail(Context *cx, SourceOffset offset, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&cx->diagnostics, SEVERITY_ERROR, offset, format, args);
    va_end(args);
    trap_raise(&cx->trap, STATUS_BAD_INPUT);
}
