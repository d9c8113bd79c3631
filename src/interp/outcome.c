/* Runs a function and prints what came of it. Comparing is in outcome_compare.c. */
#include "interp/outcome.h"

#include "interp/show.h"
#include "ir/scalar.h"

/* Faults on an element that can't be read, and if `use` is given, on one that is undefined. */
static void read_all(Interpreter *m, Slot slot, const char *use) {
    if (slot.kind != SLOT_ARRAY)
        return;
    for (Cursor c = cursor_over(m, slot.array); c.left; cursor_next(&c)) {
        Slot element = array_read(m, slot.array, c.at);
        if (use)
            interp_need(m, element, use);
    }
}

static void run(void *data) {
    Outcome *outcome = data;
    Interpreter *m = &outcome->interpreter;
    const Type *type = outcome->type;
    m->op = outcome->function;
    outcome->arguments = ARENA_ARRAY(&m->arena, Slot, type->inputs.count);
    inputs_make(m, type->inputs, outcome->plan, outcome->input_seed, outcome->arguments);
    outcome->results = ARENA_ARRAY(&m->arena, Slot, type->results.count);
    run_function(m, outcome->function, outcome->arguments, outcome->results);
    for (size_t i = 0; i < type->results.count; i++) {
        const Type *result = type->results.items[i];
        if (!scalar_type_is_supported(type_element_or_self(result)))
            interp_fault(m, FAULT_UNSUPPORTED, "the interpreter has no values of type %s",
                         result->text.chars);
        if (slot_is_undefined(outcome->results[i]))
            interp_fault_undefined(m, outcome->results[i], "the result");
        read_all(m, outcome->results[i], NULL);
    }
    /* What is left to read is bounded by what was paid for. */
    m->steps_left = UINT64_MAX;
}

bool outcome_run(Outcome *outcome, Program *program, const Op *function, const RunSetup *trial) {
    interp_free(&outcome->interpreter);
    *outcome = (Outcome){.function = function,
                         .type = function_type(function),
                         .plan = trial->plan,
                         .input_seed = random_bits(&(Random){trial->seed}) + trial->number};
    interp_init(&outcome->interpreter, program, trial->budget, trial->seed);
    return interp_protect(&outcome->interpreter, run, outcome);
}

typedef struct {
    Outcome *outcome;
    Buffer *out;
} Printing;

static void print_results(void *data) {
    Printing *printing = data;
    Outcome *outcome = printing->outcome;
    Interpreter *m = &outcome->interpreter;
    for (size_t i = 0; i < outcome->type->results.count; i++)
        read_all(m, outcome->results[i], "the result");
    for (size_t i = 0; i < outcome->type->inputs.count; i++) {
        Slot argument = outcome->arguments[i];
        if (argument.kind == SLOT_ARRAY && !argument.array->storage->is_freed)
            read_all(m, argument, "an element of an argument");
    }
    for (size_t i = 0; i < outcome->type->results.count; i++) {
        Slot result = outcome->results[i];
        if (result.kind == SLOT_ARRAY)
            show_elements(m, printing->out, result.array);
        else
            show_scalar(printing->out, outcome->type->results.items[i], result);
        buffer_add_char(printing->out, '\n');
    }
}

bool outcome_print_results(Outcome *outcome, Buffer *out) {
    return interp_protect(&outcome->interpreter, print_results, &(Printing){outcome, out});
}

void outcome_print_arguments(const Outcome *outcome, Buffer *out) {
    buffer_add_char(out, '(');
    for (size_t i = 0; i < outcome->type->inputs.count; i++) {
        const Type *type = outcome->type->inputs.items[i];
        buffer_add(out, i ? ", " : "");
        if (!outcome->results) {
            buffer_add_text(out, type->text);
        } else if (type_is_shaped(type)) {
            buffer_add(out, type_is_memref(type)        ? "memref<"
                            : type->kind == TYPE_TENSOR ? "tensor<"
                                                        : "vector<");
            show_shape(out, outcome->arguments[i].array);
            buffer_add_char(out, '>');
        } else {
            show_scalar(out, type, outcome->arguments[i]);
        }
    }
    buffer_add_char(out, ')');
}
