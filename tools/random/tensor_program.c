/* A whole program on tensors: `@kernel`, and a `@main` that calls it. */
#include "tensors.h"

enum { MAX_RESULTS = 4 };

void write_tensor_statements(Generator *g, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Tensor *source = pick_tensor(g);
        if (shape_is_static(source->shape) && chance(g, 8))
            source = tensor_constant(g, source->shape);
        size_t before = g->tensors.count;
        if (chance(g, 8 + g->theme->oddness / 2))
            write_tensor_control(g, source);
        else if (chance(g, g->indent > 1 ? 25 : 8))
            write_tensor_stencil(g, source);
        else if (chance(g, g->theme->stablehlo))
            (chance(g, 65) ? write_stablehlo : write_stablehlo_sum)(g, source);
        else
            (chance(g, 55) ? write_tensor_linalg : write_tensor_movement)(g, source);
        source->is_used = g->tensors.count > before;
    }
}

/* Only the first size may be dynamic, and only without StableHLO. */
static void declare_first_parameter(Generator *g, int64_t number) {
    SymbolicShape shape = {.rank = g->theme->rank};
    bool is_dynamic = !g->theme->stablehlo && chance(g, 40), is_square = chance(g, 40);
    for (size_t s = 0; s < SIZE_COUNT; s++) {
        int64_t size = is_square && s ? g->symbols[0].value : oddly(g) ? 1 : pick_size(g);
        g->symbols[s] = (Symbol){NULL, size, size, size};
    }
    if (is_dynamic)
        g->symbols[0] = (Symbol){"%n", 0, UNBOUNDED, g->symbols[0].value};
    declare_step_symbol(g, number);
    for (size_t d = 0; d < shape.rank; d++)
        shape.sizes[d] = sum_symbol(g, d);
    const Tensor *first = tensor_parameter(g, shape);
    if (is_dynamic)
        line(g, "%%n = tensor.dim %s, %s : %s", first->name, integer_constant(g, 0, "index"),
             first->type);
}

static const char *write_argument(Generator *g, const Generator *callee, const Tensor *parameter) {
    const char *sizes = "", *last;
    for (size_t d = 0; d < parameter->shape.rank; d++)
        if (!sum_is_constant(parameter->shape.sizes[d]))
            sizes = joined(g, sizes, integer_constant(g, callee->symbols[0].value, "index"));
    const char *hash = integer_constant(g, between(g, 1, 1 << 20), "index");
    const char *name = let(g, "tensor.generate %s {", sizes);
    for (const char *list = open_index_block(g, parameter->shape.rank, &last); *list;) {
        int length = (int)strcspn(list, ",");
        hash = let(g, "arith.addi %s, %.*s : index", hash, length, list);
        hash = let(g, "arith.muli %s, %s : index", hash, hash);
        list += length + strspn(list + length, ", ");
    }
    line(g, "tensor.yield %s : %s",
         main_element(g, let(g, "arith.index_cast %s : index to i64", hash)), element(g));
    end_region(g, FORMAT(g, "} : %s", parameter->type));
    return name;
}

typedef struct {
    int64_t number;
    Tensor *results[MAX_RESULTS];
    size_t result_count;
    const char *parameter_types, *result_types;
} TensorKernel;

/* The arguments are summed up too, since the call must leave them as they were. */
static void write_main(const Generator *callee, const TensorKernel *kernel) {
    Generator function = main_begin(callee->module), *g = &function;
    const char *list = integer_constant(g, kernel->number, "index");
    list = joined(g, list, element_constant(g, between(g, -9, 9)));
    const char **arguments = ARENA_ARRAY(g->arena, const char *, callee->tensor_parameters.count);
    for (size_t p = 0; p < callee->tensor_parameters.count; p++) {
        arguments[p] = write_argument(g, callee, callee->tensor_parameters.items[p]);
        list = joined(g, list, arguments[p]);
    }
    line(g, "%%results:%zu = func.call @kernel(%s)%s : (%s) -> (%s)", kernel->result_count + 1,
         list, g->module->scale ? " {no_inline}" : "", kernel->parameter_types,
         kernel->result_types);
    main_absorb(g, "%results#0");
    for (size_t r = 0; r < kernel->result_count; r++)
        main_absorb_array(g, FORMAT(g, "%%results#%zu", r + 1), kernel->results[r]->type,
                          kernel->results[r]->shape.rank);
    for (size_t p = 0; p < callee->tensor_parameters.count; p++) {
        const Tensor *parameter = callee->tensor_parameters.items[p];
        main_absorb_array(g, arguments[p], parameter->type, parameter->shape.rank);
    }
    main_end(g);
}

/* What nothing uses is returned, and at times anything else: an argument, or a result again. */
static void write_return(Generator *g, TensorKernel *kernel) {
    for (size_t i = g->tensors.count; i-- > 0 && kernel->result_count < MAX_RESULTS - 1;)
        if (!g->tensors.items[i]->is_used)
            kernel->results[kernel->result_count++] = g->tensors.items[i];
    if (!kernel->result_count || chance(g, 25))
        kernel->results[kernel->result_count++] = pick_tensor(g);
    const char *names = VEC_LAST(&g->scalars);
    kernel->result_types = element(g);
    for (size_t r = 0; r < kernel->result_count; r++) {
        names = joined(g, names, kernel->results[r]->name);
        kernel->result_types = joined(g, kernel->result_types, kernel->results[r]->type);
    }
    line(g, "return %s : %s", names, kernel->result_types);
}

void write_tensor_program(Generator *g) {
    TensorKernel kernel = {.number = between(g, 0, 23)};
    declare_first_parameter(g, kernel.number);
    VEC_PUSH(g->arena, &g->scalars, "%scalar");
    write_tensor_statements(g, 2 + below(g, 8));
    write_return(g, &kernel);
    const char *list = FORMAT(g, "%%number: index, %%scalar: %s", element(g));
    kernel.parameter_types = joined(g, "index", element(g));
    for (size_t p = 0; p < g->tensor_parameters.count; p++) {
        const Tensor *parameter = g->tensor_parameters.items[p];
        list = joined(g, list, FORMAT(g, "%s: %s", parameter->name, parameter->type));
        kernel.parameter_types = joined(g, kernel.parameter_types, parameter->type);
    }
    function_end(g, FORMAT(g, "@kernel(%s) -> (%s)", list, kernel.result_types));
    if (g->module->options.with_main)
        write_main(g, &kernel);
}
