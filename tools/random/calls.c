/* Calls, and the functions that they call. */
#include "generator.h"

typedef enum { CALLEE_PURE, CALLEE_READS, CALLEE_WRITES } CalleeEffect;

static const char *const callee_names[] = {"@mix", "@peek", "@poke"};

static void write_scalar_callee(Module *module, CalleeEffect effect) {
    Generator callee = function_begin(module), *g = &callee;
    ArrayCell cell = {0};
    if (effect != CALLEE_PURE) {
        declare_global(g);
        cell = (ArrayCell){g->arrays.items[0], {{.sum = sum_constant(between(g, 0, 3))}}, true};
    }
    const char *other = cell.array ? write_load(g, cell) : element_constant(g, 5);
    const char *result = combined(g, COMBINE_SUBTRACT, "%x", other);
    if (effect == CALLEE_WRITES)
        write_store(g, cell, result);
    line(g, "return %s : %s", result, element(g));
    function_end(
        g, FORMAT(g, "private %s(%%x: %s) -> %s", callee_names[effect], element(g), element(g)));
}

static bool claim_global(Generator *g, bool writes) {
    NamedArray *global = ARENA_NEW(g->arena, NamedArray);
    global->roots = GLOBAL_ROOT;
    return claim_array(g, global, writes);
}

const char *write_scalar_call(Generator *g, const char *argument) {
    Module *module = g->module;
    CalleeEffect effect = module->has_global ? (CalleeEffect)below(g, 3) : CALLEE_PURE;
    if (effect != CALLEE_PURE && !claim_global(g, effect == CALLEE_WRITES))
        effect = CALLEE_PURE;
    if (!module->has_callee[effect])
        write_scalar_callee(module, effect);
    module->has_callee[effect] = true;
    return let(g, "func.call %s(%s) : (%s) -> %s", callee_names[effect], argument, element(g),
               element(g));
}

/* The parameters keep the roots of the arguments, so that the callee's parallel loops are free of
 * races even where they overlap. Both have one shape, from which the callee takes its sizes. */
static void write_array_callee(const Generator *caller, const char *name,
                               NamedArray *const arguments[2]) {
    Module *module = caller->module;
    Generator callee = function_begin(module), *g = &callee;
    g->is_callee = true;
    g->call_count = execution_count(caller);
    const NamedArray *first = arguments[0];
    SymbolicShape shape = {.rank = first->shape.rank};
    for (size_t s = 0; s < SYMBOL_COUNT; s++)
        g->symbols[s] = (Symbol){NULL, 2, 2, 2};
    for (size_t d = 0; d < shape.rank; d++) {
        int64_t size = first->static_sizes[d] == UNKNOWN ? arguments[1]->static_sizes[d]
                                                         : first->static_sizes[d];
        g->symbols[d] = (Symbol){NULL, size, size, size};
        if (size == UNKNOWN)
            g->symbols[d] = (Symbol){let(g, "memref.dim %%p, %s : %s",
                                         integer_constant(g, (int64_t)d, "index"), first->type),
                                     0, UNBOUNDED, sum_estimate(caller, first->shape.sizes[d])};
        shape.sizes[d] = sum_symbol(g, d);
    }
    for (size_t i = 0; i < 2; i++) {
        NamedArray *parameter = array_alias(g, arguments[i], i ? "%q" : "%p");
        parameter->shape = shape;
        parameter->depth = 0;
        for (size_t d = 0; d < shape.rank; d++)
            parameter->valid[d] = (SumRange){.high = shape.sizes[d]};
    }
    if (module->has_global)
        declare_global(g);
    g->domain = domain_of_shape(shape);
    ScopeMark scope = scope_open(g);
    g->indent--;
    write_statements(g, 2 + below(g, 2));
    write_sinks(g, 0);
    scope_close(g, &scope);
    line(g, "return");
    function_end(g,
                 FORMAT(g, "private %s(%%p: %s, %%q: %s)", name, first->type, arguments[1]->type));
}

static bool is_static_in_type(const NamedArray *array) {
    for (size_t d = 0; d < array->shape.rank; d++)
        if (array->static_sizes[d] == UNKNOWN && sum_is_constant(array->shape.sizes[d]))
            return false;
    return true;
}

void write_array_call(Generator *g) {
    NamedArray *source = pick_whole_array(g);
    if (!source || g->is_callee || g->counter_count > 1 || !is_static_in_type(source))
        return;
    NamedArray *arguments[] = {source, find_array(g, source->shape, 0)};
    if (!is_static_in_type(arguments[1]) || !claim_array(g, source, true) ||
        !claim_array(g, arguments[1], true) || (g->module->has_global && !claim_global(g, true)))
        return;
    LinearSum shorter = sum_plus(source->shape.sizes[0], -1);
    if (surely_ordered(g, sum_constant(1), shorter) && chance(g, 40)) {
        size_t ahead = below(g, 2);
        for (size_t i = 0; i < 2; i++)
            arguments[i] = array_window(g, source, 0, sum_constant(i == ahead), shorter, 1);
    }
    const char *name = fresh_name(g, "@callee");
    write_array_callee(g, name, arguments);
    line(g, "func.call %s(%s, %s) : (%s, %s) -> ()", name, arguments[0]->name, arguments[1]->name,
         arguments[0]->type, arguments[1]->type);
}
