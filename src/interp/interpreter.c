#include "interp/interpreter.h"

#include "interp/program.h"

#include <inttypes.h>
#include <stdio.h>

void interp_init(Interpreter *m, Program *program, Budget budget, uint64_t seed) {
    *m = (Interpreter){.op = program->module,
                       .steps_left = budget.steps,
                       .bytes_left = budget.bytes,
                       .budget = budget,
                       .seed = seed,
                       .program = program,
                       .heap = program->cx->heap,
                       .stack = {.heap = &m->heap},
                       .arena = {.heap = &m->heap},
                       .globals = {.arena = &m->arena}};
    m->heap.blocks = NULL;
}

void interp_free(Interpreter *m) { heap_free_all(&m->heap); }

bool interp_protect(Interpreter *m, void (*body)(void *data), void *data) {
    return trap_protect(&m->trap, body, data) == STATUS_OK;
}

void interp_fault(Interpreter *m, FaultKind kind, const char *format, ...) {
    m->fault.kind = kind;
    m->fault.offset = m->op->offset;
    va_list args;
    va_start(args, format);
    vsnprintf(m->fault.message, sizeof m->fault.message, format, args);
    va_end(args);
    trap_raise(&m->trap, STATUS_BAD_INPUT);
}

void interp_note(Interpreter *m, SourceOffset offset, const char *note) {
    m->fault.note_offset = offset;
    m->fault.note = offset == NO_OFFSET ? NULL : note;
}

void interp_fault_undefined(Interpreter *m, Slot slot, const char *use) {
    bool is_poison = slot.kind == SLOT_POISON;
    interp_note(m, slot.origin,
                is_poison ? "the poison value arose here"
                          : "the uninitialised value came from here");
    interp_fault(m, FAULT_UNDEFINED, "%s depends on %s", use,
                 is_poison ? "a poison value" : "uninitialised memory");
}

void interp_fault_unsupported(Interpreter *m) {
    interp_fault(m, FAULT_UNSUPPORTED, "the interpreter cannot run %s'%s'",
                 op_is(m->op, OP_UNKNOWN) ? "" : "this ", m->op->info->name.chars);
}

void interp_fault_steps(Interpreter *m) {
    interp_fault(m, FAULT_BUDGET, "the run takes more than %" PRIu64 " steps (see -max-steps)",
                 m->budget.steps);
}

void *interp_allocate(Interpreter *m, uint64_t count, size_t size) {
    if (count > m->bytes_left / size || count > SIZE_MAX / size)
        interp_fault(m, FAULT_BUDGET, "the run needs more than %" PRIu64 " bytes (see -max-memory)",
                     m->budget.bytes);
    m->bytes_left -= count * size;
    return count ? heap_resize(&m->heap, NULL, (size_t)count * size) : NULL;
}

void interp_release(Interpreter *m, void *memory, uint64_t count, size_t size) {
    if (!memory)
        return;
    m->bytes_left += count * size;
    heap_free(&m->heap, memory);
}
