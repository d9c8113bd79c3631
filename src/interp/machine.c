#include "interp/machine.h"

#include "interp/program.h"

#include <inttypes.h>
#include <stdio.h>

void machine_init(Machine *m, Program *program, Budget budget, uint64_t seed) {
    *m = (Machine){.op = program->module,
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

void machine_free(Machine *m) { heap_free_all(&m->heap); }

bool machine_protect(Machine *m, void (*body)(void *data), void *data) {
    return trap_protect(&m->trap, body, data) == STATUS_OK;
}

void machine_fault(Machine *m, FaultKind kind, const char *format, ...) {
    m->fault.kind = kind;
    m->fault.offset = m->op->offset;
    va_list args;
    va_start(args, format);
    vsnprintf(m->fault.message, sizeof m->fault.message, format, args);
    va_end(args);
    trap_raise(&m->trap, STATUS_BAD_INPUT);
}

void machine_note(Machine *m, SourceOffset offset, const char *note) {
    m->fault.note_offset = offset;
    m->fault.note = offset == NO_OFFSET ? NULL : note;
}

void machine_fault_undefined(Machine *m, Slot slot, const char *use) {
    bool is_poison = slot.kind == SLOT_POISON;
    machine_note(m, slot.origin,
                 is_poison ? "the poison value arose here"
                           : "the uninitialised value came from here");
    machine_fault(m, FAULT_UNDEFINED, "%s depends on %s", use,
                  is_poison ? "a poison value" : "uninitialised memory");
}

void machine_fault_unsupported(Machine *m) {
    machine_fault(m, FAULT_UNSUPPORTED, "the interpreter cannot run %s'%s'",
                  op_is(m->op, OP_UNKNOWN) ? "" : "this ", m->op->info->name.chars);
}

void machine_fault_steps(Machine *m) {
    machine_fault(m, FAULT_BUDGET, "the run takes more than %" PRIu64 " steps (see -max-steps)",
                  m->budget.steps);
}

void *machine_allocate(Machine *m, uint64_t count, size_t size) {
    if (count > m->bytes_left / size || count > SIZE_MAX / size)
        machine_fault(m, FAULT_BUDGET,
                      "the run needs more than %" PRIu64 " bytes (see -max-memory)",
                      m->budget.bytes);
    m->bytes_left -= count * size;
    return count ? heap_resize(&m->heap, NULL, (size_t)count * size) : NULL;
}

void machine_release(Machine *m, void *memory, uint64_t count, size_t size) {
    if (!memory)
        return;
    m->bytes_left += count * size;
    heap_free(&m->heap, memory);
}
