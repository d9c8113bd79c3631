/* A whole program: its theme, `@kernel`, and a `@main` that calls it. */
#include "generator.h"

enum { LARGEST_SIZE = 7, MAX_PARAMETERS = 5 };

/* Where `@kernel` gets a size from. */
typedef enum { SIZE_STATIC, SIZE_OF_ARGUMENT, SIZE_COMPUTED } SizeSource;

typedef struct {
    SizeSource sources[SIZE_COUNT];
    Array *parameters[MAX_PARAMETERS];
    size_t parameter_count;
    const char *types;    /* of all the parameters */
    const char *returned; /* the type of the array that it returns, or NULL */
    size_t returned_rank;
} Kernel;

static Theme pick_theme(Generator *g) {
    static const Element elements[] = {
        {"i64", 64, false}, {"i32", 32, false}, {"f32", 32, true}, {"f64", 64, true}};
    static const LoopForm forms[] = {SCF_FOR,    SCF_FOR,        SCF_FOR,    SCF_PARALLEL,
                                     AFFINE_FOR, AFFINE_FOR,     AFFINE_FOR, SCF_PARALLEL,
                                     GML_LOOP,   AFFINE_PARALLEL};
    static const unsigned oddities[] = {0, 4, 8, 15, 30};
    static const size_t ranks[] = {1, 1, 1, 2, 2, 2, 2, 3};
    Theme theme = {.element = PICK(g, elements)};
    theme.form = PICK(g, forms);
    theme.rank = PICK(g, ranks);
    theme.oddness = PICK(g, oddities);
    theme.shifts = chance(g, 40) ? 50 : theme.oddness;
    theme.margin = theme.shifts == 50 && chance(g, 60);
    theme.tiles = chance(g, 12) ? 60 : theme.oddness / 4;
    theme.linalg = chance(g, 18) ? 80 : theme.oddness / 2;
    theme.lmhlo = !g->module->options.upstream && chance(g, 14) ? 85 : 0;
    theme.kernels = chance(g, 25) ? 70 : 4;
    theme.hazards = chance(g, 25) ? 60 : 2;
    return theme;
}

static const char *remainder_of(Generator *g, const char *number, int64_t divisor) {
    return let(g, "arith.remui %s, %s : index", number, integer_constant(g, divisor, "index"));
}

static void pick_symbols(Generator *g, Kernel *kernel) {
    static const char *const names[] = {"%n", "%m", "%k"};
    bool is_dynamic = chance(g, 50), is_square = chance(g, 30);
    for (size_t s = 0; s < SIZE_COUNT; s++) {
        int64_t size = oddly(g) ? 1 : between(g, 3, LARGEST_SIZE);
        size = is_square && s && !g->symbols[0].name ? g->symbols[0].least : size;
        g->symbols[s] = (Symbol){NULL, size, size};
        if (!is_dynamic || chance(g, 25))
            continue;
        if (s < g->theme->rank && chance(g, 70)) {
            kernel->sources[s] = SIZE_OF_ARGUMENT;
            g->symbols[s] = (Symbol){names[s], 0, UNBOUNDED};
        } else {
            kernel->sources[s] = SIZE_COMPUTED;
            Sum scale = sum_constant(2 * (int64_t)s + 1);
            const char *scaled = let(g, "arith.muli %%number, %s : index", sum_value(g, scale));
            g->symbols[s] = (Symbol){remainder_of(g, scaled, LARGEST_SIZE + 1), 0, LARGEST_SIZE};
        }
    }
    const char *rest = remainder_of(g, "%number", 3);
    g->symbols[STEP_SYMBOL] =
        (Symbol){let(g, "arith.addi %s, %s : index", rest, integer_constant(g, 1, "index")), 1, 3};
}

/* The first parameter has all the dynamic sizes. The others repeat them. */
static void declare_parameters(Generator *g, Kernel *kernel) {
    kernel->parameter_count = 2 + below(g, MAX_PARAMETERS - 1);
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        bool is_odd = p > 1 && chance(g, 50);
        Shape shape = {.rank = is_odd ? 1 + below(g, 2) : g->theme->rank};
        for (size_t d = 0; d < shape.rank; d++) {
            size_t s = is_odd ? below(g, SIZE_COUNT) : d;
            shape.sizes[d] =
                kernel->sources[s] == SIZE_COMPUTED ? sum_constant(LARGEST_SIZE) : sum_symbol(g, s);
            if (is_odd && sum_is_constant(shape.sizes[d]) && chance(g, 40))
                shape.sizes[d].constant *= 2;
        }
        kernel->parameters[p] = array_declare(g, FORMAT(g, "%%%c", (char)('a' + p)), shape);
    }
    for (size_t s = 0; s < SIZE_COUNT; s++)
        if (kernel->sources[s] == SIZE_OF_ARGUMENT)
            line(g, "%s = memref.dim %%a, %s : %s", g->symbols[s].name,
                 integer_constant(g, (int64_t)s, "index"), kernel->parameters[0]->type);
}

static void write_return(Generator *g, Kernel *kernel, const Scope *scope) {
    Array *kept = pick_whole_array(g);
    if (kept && kept->is_on_heap && chance(g, 30)) {
        kept->is_on_heap = false;
        kept->was_read = true;
        kernel->returned = kept->type;
        kernel->returned_rank = kept->shape.rank;
    }
    write_sinks(g, 0);
    const char *total = g->scalars.items[0];
    for (size_t i = 1; i < g->scalars.count; i++)
        total = combined(g, COMBINE_ADD, total, g->scalars.items[i]);
    scope_close(g, scope);
    if (kept && kernel->returned)
        line(g, "return %s, %s : %s, %s", total, kept->name, element(g), kept->type);
    else
        line(g, "return %s : %s", total, element(g));
}

static const char *result_types(Generator *g, const Kernel *kernel) {
    return kernel->returned ? joined(g, element(g), kernel->returned) : element(g);
}

static void write_kernel(Generator *g, Kernel *kernel) {
    pick_symbols(g, kernel);
    declare_parameters(g, kernel);
    if (g->module->has_global)
        declare_global(g);
    VEC_PUSH(g->arena, &g->scalars, "%scalar");
    Scope scope = scope_open(g);
    g->indent--;
    write_statements(g, 2 + below(g, 5));
    write_return(g, kernel, &scope);

    const char *list = FORMAT(g, "%%number: index, %%scalar: %s", element(g));
    kernel->types = joined(g, "index", element(g));
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const Array *array = kernel->parameters[p];
        list = joined(g, list, FORMAT(g, "%s: %s", array->name, array->type));
        kernel->types = joined(g, kernel->types, array->type);
    }
    function_end(g, FORMAT(g, "@kernel(%s) -> (%s)", list, result_types(g, kernel)));
}

/* Opens a loop over each dimension, and returns the subscripts. */
static const char *open_sweep(Generator *g, const char *name, const char *type, size_t rank) {
    const char *subscripts = "";
    for (size_t d = 0; d < rank; d++) {
        const char *counter = fresh_name(g, "%i");
        const char *size =
            let(g, "memref.dim %s, %s : %s", name, integer_constant(g, (int64_t)d, "index"), type);
        line(g, "scf.for %s = %%zero to %s step %%one {", counter, size);
        g->indent++;
        subscripts = joined(g, subscripts, counter);
    }
    return subscripts;
}

static void close_sweep(Generator *g, size_t rank) {
    for (size_t d = 0; d < rank; d++)
        end_region(g, "}");
}

/* `%state` is both the source of the inputs and the checksum of the outputs. */
static const char *stir(Generator *g, const char *bits) {
    const char *state = let(g, "memref.load %%state[] : memref<i64>");
    state = let(g, "arith.muli %s, %s : i64", state, integer_constant(g, 1000003, "i64"));
    state = let(g, "arith.addi %s, %s : i64", state, bits);
    line(g, "memref.store %s, %%state[] : memref<i64>", state);
    return state;
}

static void absorb(Generator *g, const char *value) {
    Element type = g->theme->element;
    if (type.is_float) {
        /* The sign and payload of a NaN are not defined. */
        const char *is_nan = let(g, "arith.cmpf uno, %s, %s : %s", value, value, type.name);
        value = let(g, "arith.select %s, %s, %s : %s", is_nan, element_constant(g, 1), value,
                    type.name);
        value = let(g, "arith.bitcast %s : %s to i%u", value, type.name, type.width);
    }
    stir(g, type.width < 64 ? let(g, "arith.extsi %s : i%u to i64", value, type.width) : value);
}

static void absorb_array(Generator *g, const char *name, const char *type, size_t rank) {
    const char *subscripts = open_sweep(g, name, type, rank);
    absorb(g, let(g, "memref.load %s[%s] : %s", name, subscripts, type));
    close_sweep(g, rank);
}

static void write_input(Generator *g, const Array *array, const int64_t *sizes) {
    const char *list = "";
    for (size_t d = 0; d < array->shape.rank; d++)
        for (size_t s = 0; s < SIZE_COUNT; s++)
            if (array->shape.sizes[d].factors[s])
                list = joined(g, list, integer_constant(g, sizes[s], "index"));
    line(g, "%s = memref.alloc(%s) : %s", array->name, list, array->type);
    const char *subscripts = open_sweep(g, array->name, array->type, array->shape.rank);
    const char *state = stir(g, integer_constant(g, 12345, "i64"));
    const char *small = let(g, "arith.remsi %s, %s : i64", state, integer_constant(g, 19, "i64"));
    const char *value = index_as_element(g, let(g, "arith.index_cast %s : i64 to index", small));
    line(g, "memref.store %s, %s[%s] : %s", value, array->name, subscripts, array->type);
    close_sweep(g, array->shape.rank);
}

static void write_main(Module *module, const Kernel *kernel) {
    Generator function = function_begin(module), *g = &function;
    int64_t sizes[SIZE_COUNT];
    for (size_t s = 0; s < SIZE_COUNT; s++)
        sizes[s] = chance(g, 15) ? between(g, 0, 1) : between(g, 2, 9);
    line(g, "%%zero = arith.constant 0 : index");
    line(g, "%%one = arith.constant 1 : index");
    line(g, "%%state = memref.alloca() : memref<i64>");
    line(g, "memref.store %s, %%state[] : memref<i64>", integer_constant(g, 1, "i64"));
    const char *arguments = integer_constant(g, between(g, 0, 23), "index");
    arguments = joined(g, arguments, element_constant(g, between(g, -9, 9)));
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        write_input(g, kernel->parameters[p], sizes);
        arguments = joined(g, arguments, kernel->parameters[p]->name);
    }
    line(g, "%%total%s = func.call @kernel(%s) : (%s) -> (%s)", kernel->returned ? ", %kept" : "",
         arguments, kernel->types, result_types(g, kernel));
    absorb(g, "%total");
    if (kernel->returned) {
        absorb_array(g, "%kept", kernel->returned, kernel->returned_rank);
        line(g, "memref.dealloc %%kept : %s", kernel->returned);
    }
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const Array *array = kernel->parameters[p];
        absorb_array(g, array->name, array->type, array->shape.rank);
        line(g, "memref.dealloc %s : %s", array->name, array->type);
    }
    if (module->has_global) {
        declare_global(g);
        absorb_array(g, "%global", g->arrays.items[0]->type, 1);
    }
    line(g, "return %s : i64", let(g, "memref.load %%state[] : memref<i64>"));
    function_end(g, "@main() -> i64");
}

static void write_global(Generator *g) {
    const char *values = "";
    for (int i = 0; i < GLOBAL_SIZE; i++)
        values =
            joined(g, values, FORMAT(g, "%d%s", 3 * i - 7, g->theme->element.is_float ? ".5" : ""));
    buffer_add_format(&g->module->text,
                      "memref.global \"private\" @global : memref<%dx%s> = dense<[%s]>\n",
                      GLOBAL_SIZE, element(g), values);
}

Text random_program(Arena *arena, uint64_t seed, ProgramOptions options) {
    Module module = {.arena = arena, .random = {seed}, .options = options};
    module.text.heap = arena->heap;
    Generator function = function_begin(&module), *g = &function;
    module.theme = pick_theme(g);
    module.has_global = chance(g, 2 * module.theme.oddness);
    if (module.has_global)
        write_global(g);
    Kernel kernel = {0};
    write_kernel(g, &kernel);
    if (options.with_main)
        write_main(&module, &kernel);
    Text text = text_copy(arena, buffer_text(&module.text));
    buffer_free(&module.text);
    return text;
}
