/* A module prepared for running. Each function is translated when it is first called: values
 * become slots of a frame, and ops become instructions whose attributes are already found. */
#ifndef PLOOPT_INTERP_PROGRAM_H
#define PLOOPT_INTERP_PROGRAM_H

#include "interp/array.h"
#include "ir/symbols.h"

typedef struct Instruction Instruction;
typedef void Handler(Interpreter *m, const Instruction *in);

enum { RULE_ATTRS = 3 };

#define SLICE_ATTRS {"static_offsets", "static_sizes", "static_strides"}

/* A block. Its arguments have consecutive slots. */
typedef struct {
    const Instruction *instructions;
    size_t count;           /* without the terminator */
    const Instruction *end; /* the terminator, or NULL */
    uint32_t first_argument, argument_count;
    uint32_t first_index; /* in the body of a linalg op, the slots of its loops */
} Code;

struct Instruction {
    Handler *run;
    const Op *op;
    const uint32_t *operands;
    uint32_t first_result; /* the others follow it */
    const void *data;      /* whatever the rule prepared */
    const Attr *attrs[RULE_ATTRS];
    const Code **regions; /* their entry blocks; NULL for an empty one */
    const Code **successors;
};

/* How one kind of op runs. `prepare` may be NULL, and may choose another handler. */
typedef struct {
    OpKind kind;
    Handler *run;
    void (*prepare)(Program *program, Instruction *in);
    const char *attrs[RULE_ATTRS];
} Rule;

/* Each table ends in a row of zeros. */
extern const Rule control_rules[], loop_rules[], index_rules[], memory_rules[], view_rules[],
    tensor_rules[], vector_rules[], vector_memory_rules[], lmhlo_rules[], layout_rules[],
    bufferization_rules[];

/* For all the ops that have a trait. */
extern const Rule elementwise_rule, structured_rule, lane_moving_rule, hlo_rule,
    lmhlo_elementwise_rule;

struct Program {
    Context *cx;
    const Op *module;
    Arena *arena;
    Symbols symbols;
    Map routines;
    const Rule *rules[OP_KIND_COUNT];
};

typedef struct {
    const Code *entry;
    uint32_t slot_count;
} Routine;

Program *program_create(Context *cx, Arena *arena, const Op *module);

/* For a function that has a body. */
const Routine *program_routine(Program *program, const Op *function);

/* Sets `data` to the op that the first attribute names. */
void prepare_symbol(Program *program, Instruction *in);

/* The handler of whatever can't be run. */
Handler run_unsupported;

/* Runs a block, or a region from its entry block, and returns the terminator that ended it. */
const Instruction *run_region(Interpreter *m, const Code *code);

/* Calls a function. The arguments are borrowed, and each result holds a reference. */
void run_function(Interpreter *m, const Op *function, const Slot *arguments, Slot *results);

/* Assigns to consecutive slots, all at once. */
void assign_slots(Interpreter *m, uint32_t first, const uint32_t *sources, size_t count);

static inline Slot operand_slot(const Interpreter *m, const Instruction *in, size_t index) {
    return m->slots[in->operands[index]];
}

/* `use` names the operand in the fault if it is undefined. */
static inline int64_t operand_integer(Interpreter *m, const Instruction *in, size_t index,
                                      const char *use) {
    return interp_need(m, operand_slot(m, in, index), use);
}

static inline Array *operand_array(Interpreter *m, const Instruction *in, size_t index) {
    Slot slot = operand_slot(m, in, index);
    if (slot.kind != SLOT_ARRAY)
        interp_fault_undefined(m, slot, "a shaped operand");
    return slot.array;
}

static inline void set_result(Interpreter *m, const Instruction *in, size_t index, Slot value) {
    slot_assign(m, &m->slots[in->first_result + index], value);
}

static inline void set_array_result(Interpreter *m, const Instruction *in, Array *array) {
    set_result(m, in, 0, slot_of_array(array));
}

static inline const Type *result_type(const Instruction *in) { return op_result(in->op, 0)->type; }

/* For an op that can't trap: if an operand is undefined, makes the results so and returns true. */
bool pass_on_undefined(Interpreter *m, const Instruction *in);

/* Fills in each DYNAMIC of `fixed` from the operands, starting at `*next` and advancing it. */
void read_mixed(Interpreter *m, const Instruction *in, const int64_t *fixed, size_t count,
                size_t *next, int64_t *values);

/* Makes the op's result a new array, whose dynamic sizes are the operands from `first_size` on. */
Array *create_result(Interpreter *m, const Instruction *in, AllocationKind kind, size_t first_size);

/* The position in the array that the operands from `first` on, as subscripts, give. */
uint64_t operand_position(Interpreter *m, const Instruction *in, const Array *array, size_t first);

/* The view of `whole` that the op's offsets, sizes and strides give, from operand `first` on. It
 * drops dimensions of size 1 until it has the rank of `part`. No slot holds it yet. `leaves` says
 * whether it reaches outside `whole`. */
Array *slice_of(Interpreter *m, const Instruction *in, const Array *whole, size_t first,
                const Type *part, bool *leaves);

/* Copies the first `count` operands into `whole`, one after another along `dim`. */
void concatenate_operands(Interpreter *m, const Instruction *in, size_t count, int64_t dim,
                          const Array *whole);

#endif
