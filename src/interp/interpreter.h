/* The state of one run of the interpreter: its values, its budgets, and why it stopped. */
#ifndef PLOOPT_INTERP_INTERPRETER_H
#define PLOOPT_INTERP_INTERPRETER_H

#include "ir/op.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct Array Array;
typedef struct Program Program;

/* An undefined scalar flows on quietly, as in LLVM. It is a fault only to act on one. */
typedef enum { SLOT_DEFINED, SLOT_UNINITIALIZED, SLOT_POISON, SLOT_ARRAY } SlotKind;

/* A value, or an element of a buffer. A scalar is held as ir/scalar.h describes. */
typedef struct {
    union {
        uint64_t bits;
        int64_t integer;
        Array *array;
        const Op *function;
    };
    SlotKind kind;
    SourceOffset origin; /* where an undefined value arose */
} Slot;

static inline Slot slot_of_bits(uint64_t bits) { return (Slot){.bits = bits}; }
static inline Slot slot_of_integer(int64_t integer) { return (Slot){.integer = integer}; }
static inline Slot slot_of_array(Array *array) {
    return (Slot){.array = array, .kind = SLOT_ARRAY};
}

static inline bool slot_is_undefined(Slot slot) {
    return slot.kind == SLOT_UNINITIALIZED || slot.kind == SLOT_POISON;
}

typedef enum {
    FAULT_NONE,
    FAULT_UNDEFINED,   /* the program is wrong for this input */
    FAULT_BOUNDS,      /* likewise, in a way that larger buffers may cure */
    FAULT_UNSUPPORTED, /* the interpreter does not know what it does */
    FAULT_BUDGET,
} FaultKind;

typedef struct {
    FaultKind kind;
    SourceOffset offset, note_offset;
    const char *note; /* or NULL */
    char message[256];
} Fault;

typedef struct {
    uint64_t steps, bytes;
} Budget;

/* A parallel loop that is running. Whatever happened from `start` until `iteration_start` is
 * concurrent with the present. */
typedef struct ParallelSection {
    uint64_t start, iteration_start;
    struct ParallelSection *outer;
} ParallelSection;

typedef struct {
    Slot *slots; /* of the running function */
    const Op *op;
    uint64_t steps_left;
    ParallelSection *section;
    uint64_t clock; /* counts parallel iterations */
    unsigned depth; /* of regions and calls */
    uint64_t bytes_left;
    Budget budget;
    uint64_t seed;
    Program *program;
    Trap trap; /* for faults; running out of memory raises in the context */
    Fault fault;
    Heap heap;
    Arena stack, arena;
    Map globals; /* memref.global -> Array */
    OpVec used_globals;
    struct Allocation *in_workspaces; /* a list of the live buffers that have an offset */
} Interpreter;

/* The interpreter points into itself, so it must not move afterwards. */
void interp_init(Interpreter *m, Program *program, Budget budget, uint64_t seed);

/* Accepts a interpreter that is all zeros. */
void interp_free(Interpreter *m);

/* Runs `body`, and returns false if it faulted. */
bool interp_protect(Interpreter *m, void (*body)(void *data), void *data);

/* Stops the run at the current op. */
PRINTF_LIKE(3, 4)
_Noreturn void interp_fault(Interpreter *m, FaultKind kind, const char *format, ...);

/* Gives the next fault a second place. */
void interp_note(Interpreter *m, SourceOffset offset, const char *note);

/* `use` says what needed the value, as in "a subscript". */
_Noreturn void interp_fault_undefined(Interpreter *m, Slot slot, const char *use);
_Noreturn void interp_fault_unsupported(Interpreter *m);
_Noreturn void interp_fault_steps(Interpreter *m);

static inline void interp_spend(Interpreter *m, uint64_t steps) {
    if (steps > m->steps_left)
        interp_fault_steps(m);
    m->steps_left -= steps;
}

static inline int64_t interp_need(Interpreter *m, Slot slot, const char *use) {
    if (slot.kind != SLOT_DEFINED)
        interp_fault_undefined(m, slot, use);
    return slot.integer;
}

static inline Slot interp_undefined(const Interpreter *m, SlotKind kind) {
    return (Slot){.kind = kind, .origin = m->op->offset};
}

/* Memory that counts against the budget. It is not zeroed. */
void *interp_allocate(Interpreter *m, uint64_t count, size_t size);
void interp_release(Interpreter *m, void *memory, uint64_t count, size_t size);

#endif
