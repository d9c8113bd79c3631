/* A whole program: its theme, `@kernel`, and a `@main` that calls it. */
#include "generator.h"

enum {
    MAX_PARAMETERS = 5,
    LARGEST_SMALL_SIZE = 7,
    LARGEST_NUMERICAL_SIZE = 10, /* a triangle needs more rows before it has a full tile */
    LARGEST_SCALE = 1 << 21,
    MOST_WORK = 40 * 1000 * 1000, /* iterations: about a tenth of a second */
};

const char *const program_kind_names[KIND_COUNT] = {[KIND_BUFFERS] = "buffers",
                                                    [KIND_NUMERICAL] = "numerical",
                                                    [KIND_TENSORS] = "tensors",
                                                    [KIND_STABLEHLO] = "stablehlo"};

/* Where `@kernel` gets a size from. */
typedef enum { SIZE_STATIC, SIZE_OF_ARGUMENT, SIZE_COMPUTED } SizeSource;

typedef struct {
    SizeSource sources[SIZE_COUNT];
    int64_t number;       /* the first argument */
    const char *types;    /* of all the parameters */
    const char *returned; /* the type of the array that it returns, or NULL */
    size_t returned_rank;
} Kernel;

static Element pick_element(Generator *g) {
    static const Element common[] = {
        {"i64", 64, false, 0}, {"i32", 32, false, 0}, {"f32", 32, true, 8}, {"f64", 64, true, 11}};
    static const Element rare[] = {
        {"i5", 5, false, 0},     {"i8", 8, false, 0},  {"i16", 16, false, 0}, {"i33", 33, false, 0},
        {"index", 64, false, 0}, {"f16", 16, true, 5}, {"bf16", 16, true, 8}};
    static const Element uninterpreted[] = {{"f8E4M3FN", 8, true, 0},
                                            {"f8E5M2", 8, true, 0},
                                            {"tf32", 19, true, 0},
                                            {"f80", 80, true, 0},
                                            {"f128", 128, true, 0}};
    const ProgramOptions *options = &g->module->options;
    if (!options->with_main && !options->upstream && chance(g, 2))
        return PICK(g, uninterpreted);
    Element element = chance(g, 20) ? PICK(g, rare) : PICK(g, common);
    /* Halves round too coarsely for a tolerance, and mlir-runner lacks their library calls. */
    bool is_half = element.is_float && element.width == 16;
    return is_half && (options->smooth || options->upstream) ? PICK(g, common) : element;
}

static ProgramKind pick_kind(Generator *g) {
    ProgramKind kind = chance(g, 35) ? KIND_NUMERICAL : KIND_BUFFERS;
    if (chance(g, 20) && !g->module->options.upstream)
        kind = chance(g, 50) ? KIND_TENSORS : KIND_STABLEHLO;
    return g->module->options.kind == KIND_ANY ? kind : g->module->options.kind;
}

static bool is_on_tensors(ProgramKind kind) {
    return kind == KIND_TENSORS || kind == KIND_STABLEHLO;
}

/* linalg's named ops take no index, and StableHLO has no integers of odd widths. */
static bool takes_element(ProgramKind kind, Element type) {
    if (!is_on_tensors(kind))
        return true;
    return type.is_float ? type.exponent_width
                         : !is_index(type) && (kind == KIND_TENSORS || type.width % 8 == 0);
}

static Theme pick_theme(Generator *g) {
    static const LoopForm forms[] = {SCF_FOR,    SCF_FOR,         SCF_FOR,    SCF_PARALLEL,
                                     AFFINE_FOR, AFFINE_FOR,      AFFINE_FOR, SCF_PARALLEL,
                                     GML_LOOP,   AFFINE_PARALLEL, SCF_FORALL};
    static const unsigned oddities[] = {0, 4, 8, 15, 30};
    static const size_t ranks[] = {1, 1, 1, 2, 2, 2, 2, 3};
    Theme theme = {.kind = pick_kind(g)};
    do
        theme.element = pick_element(g);
    while (!takes_element(theme.kind, theme.element));
    theme.form = PICK(g, forms);
    theme.rank = PICK(g, ranks);
    theme.oddness = PICK(g, oddities);
    theme.shifts = chance(g, 40) ? 50 : theme.oddness;
    theme.margin = theme.shifts == 50 && chance(g, 60);
    theme.tiles = chance(g, 12) ? 60 : theme.oddness / 4;
    theme.linalg = chance(g, 18) ? 80 : theme.oddness / 2;
    if (is_index(theme.element))
        theme.linalg = 0; /* its named ops take no index */
    /* Some lmhlo ops keep their scratch on the stack. */
    theme.lmhlo = chance(g, 14) && !g->module->options.upstream && !g->module->scale ? 85 : 0;
    theme.kernels = chance(g, 25) ? 70 : 4;
    theme.hazards = chance(g, 25) ? 60 : 2;
    theme.extremes = chance(g, 15) ? 25 : 0;
    theme.far_bounds = chance(g, 10) ? 80 : 0;
    theme.numerical = theme.kind == KIND_NUMERICAL ? 50 : 1;
    theme.stablehlo = theme.kind != KIND_STABLEHLO ? 0 : chance(g, 80) ? 100 : 70;
    if (is_on_tensors(theme.kind) && theme.rank == 1 && chance(g, 60))
        theme.rank = 2 + below(g, 2);
    return theme;
}

static int64_t largest_size(const Generator *g) {
    if (g->module->scale)
        return g->module->scale;
    return g->theme->kind == KIND_NUMERICAL ? LARGEST_NUMERICAL_SIZE : LARGEST_SMALL_SIZE;
}

/* Real sizes are mostly odd, so that they are no multiple of a tile or a vector. */
int64_t pick_size(Generator *g) {
    int64_t largest = largest_size(g), size = between(g, largest / 2, largest);
    size_t form = below(g, 10);
    if (!g->module->scale)
        return size;
    return form == 0                ? size % 40 + 2
           : form == 1 && size > 64 ? size / 64 * 64
                                    : size - (size % 2 == 0);
}

static const char *remainder_of(Generator *g, const char *number, int64_t divisor) {
    return let(g, "arith.remui %s, %s : index", number, integer_constant(g, divisor, "index"));
}

/* `@main` passes a number of which the size is a remainder. */
static Symbol computed_size(Generator *g, const Kernel *kernel, size_t s) {
    int64_t factor = 2 * (int64_t)s + 1, largest = largest_size(g);
    const char *scaled =
        let(g, "arith.muli %%number, %s : index", integer_constant(g, factor, "index"));
    return (Symbol){remainder_of(g, scaled, largest + 1), 0, largest,
                    kernel->number * factor % (largest + 1)};
}

void declare_step_symbol(Generator *g, int64_t number) {
    const char *rest = remainder_of(g, "%number", 3);
    g->symbols[STEP_SYMBOL] =
        (Symbol){let(g, "arith.addi %s, %s : index", rest, integer_constant(g, 1, "index")), 1, 3,
                 number % 3 + 1};
}

static void pick_symbols(Generator *g, Kernel *kernel) {
    static const char *const names[] = {"%n", "%m", "%k"};
    bool is_dynamic = chance(g, 50), is_square = chance(g, 30);
    kernel->number = g->module->scale ? pick_size(g) : between(g, 0, 23);
    for (size_t s = 0; s < SIZE_COUNT; s++) {
        int64_t size = oddly(g) ? 1 : pick_size(g);
        size = is_square && s && !g->symbols[0].name ? g->symbols[0].least : size;
        g->symbols[s] = (Symbol){NULL, size, size, size};
        if (!is_dynamic || chance(g, 25))
            continue;
        if (s < g->theme->rank && chance(g, 70)) {
            kernel->sources[s] = SIZE_OF_ARGUMENT;
            size = chance(g, g->module->scale ? 4 : 15) ? between(g, 0, 1) : pick_size(g);
            g->symbols[s] = (Symbol){names[s], 0, UNBOUNDED, size};
        } else {
            kernel->sources[s] = SIZE_COMPUTED;
            g->symbols[s] = computed_size(g, kernel, s);
        }
    }
    declare_step_symbol(g, kernel->number);
}

/* The first parameter has all the dynamic sizes. The others repeat them. */
static void declare_parameters(Generator *g, Kernel *kernel) {
    size_t count = g->theme->kind == KIND_NUMERICAL ? 1 : 2 + below(g, MAX_PARAMETERS - 1);
    for (size_t p = 0; p < count; p++) {
        bool is_odd = p > 1 && chance(g, 50);
        SymbolicShape shape = {.rank = is_odd ? 1 + below(g, 2) : g->theme->rank};
        for (size_t d = 0; d < shape.rank; d++) {
            size_t s = is_odd ? below(g, SIZE_COUNT) : d;
            shape.sizes[d] = kernel->sources[s] == SIZE_COMPUTED ? sum_constant(largest_size(g))
                                                                 : sum_symbol(g, s);
            if (is_odd && sum_is_constant(shape.sizes[d]) && chance(g, 40))
                shape.sizes[d].constant *= 2;
        }
        array_parameter(g, shape);
    }
    for (size_t s = 0; s < SIZE_COUNT; s++)
        if (kernel->sources[s] == SIZE_OF_ARGUMENT)
            line(g, "%s = memref.dim %%a, %s : %s", g->symbols[s].name,
                 integer_constant(g, (int64_t)s, "index"), g->parameters.items[0]->type);
}

static void write_return(Generator *g, Kernel *kernel, const ScopeMark *scope) {
    NamedArray *kept = pick_whole_array(g);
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
    ScopeMark scope = scope_open(g);
    g->indent--;
    if (g->theme->kind == KIND_NUMERICAL) {
        write_numerical(g);
        write_statements(g, chance(g, 25));
    } else {
        write_statements(g, 2 + below(g, 5));
    }
    write_return(g, kernel, &scope);

    const char *list = FORMAT(g, "%%number: index, %%scalar: %s", element(g));
    kernel->types = joined(g, "index", element(g));
    for (size_t p = 0; p < g->parameters.count; p++) {
        const NamedArray *array = g->parameters.items[p];
        list = joined(g, list, FORMAT(g, "%s: %s", array->name, array->type));
        kernel->types = joined(g, kernel->types, array->type);
    }
    function_end(g, FORMAT(g, "@kernel(%s) -> (%s)", list, result_types(g, kernel)));
}

static void write_input(Generator *g, const Generator *callee, const NamedArray *array) {
    const char *sizes = "";
    for (size_t d = 0; d < array->shape.rank; d++)
        if (array->static_sizes[d] == UNKNOWN)
            sizes =
                joined(g, sizes,
                       integer_constant(g, sum_estimate(callee, array->shape.sizes[d]), "index"));
    line(g, "%s = memref.alloc(%s) : %s", array->name, sizes, array->type);
    main_fill(g, array->name, array->type, array->shape.rank);
}

static void write_main(const Generator *callee, const Kernel *kernel) {
    Generator function = main_begin(callee->module), *g = &function;
    const char *arguments = integer_constant(g, kernel->number, "index");
    arguments = joined(g, arguments, element_constant(g, between(g, -9, 9)));
    for (size_t p = 0; p < callee->parameters.count; p++) {
        write_input(g, callee, callee->parameters.items[p]);
        arguments = joined(g, arguments, callee->parameters.items[p]->name);
    }
    line(g, "%%total%s = func.call @kernel(%s) : (%s) -> (%s)", kernel->returned ? ", %kept" : "",
         arguments, kernel->types, result_types(g, kernel));
    main_absorb(g, "%total");
    if (kernel->returned) {
        main_absorb_array(g, "%kept", kernel->returned, kernel->returned_rank);
        line(g, "memref.dealloc %%kept : %s", kernel->returned);
    }
    for (size_t p = 0; p < callee->parameters.count; p++) {
        const NamedArray *array = callee->parameters.items[p];
        main_absorb_array(g, array->name, array->type, array->shape.rank);
        line(g, "memref.dealloc %s : %s", array->name, array->type);
    }
    if (g->module->has_global) {
        declare_global(g);
        main_absorb_array(g, "%global", g->arrays.items[0]->type, 1);
    }
    main_end(g);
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

static bool can_run(const Module *module) {
    return !module->theme.element.is_float || module->theme.element.exponent_width;
}

static void write_module(Module *module) {
    Generator function = function_begin(module), *g = &function;
    module->theme = pick_theme(g);
    if (is_on_tensors(module->theme.kind)) {
        write_tensor_program(g);
        return;
    }
    module->has_global = chance(g, 2 * module->theme.oddness);
    if (module->has_global)
        write_global(g);
    Kernel kernel = {0};
    write_kernel(g, &kernel);
    if (!can_run(module))
        write_uninterpreted_function(module);
    if (module->options.with_main)
        write_main(g, &kernel);
}

/* At real sizes, the same seed is tried at ever smaller scales until the program is quick. */
RandomProgram random_program(Arena *arena, uint64_t seed, ProgramOptions options) {
    for (int64_t scale = options.real_sizes ? LARGEST_SCALE : 0;; scale = scale * 2 / 3) {
        Module module = {.arena = arena, .random = {seed}, .options = options, .scale = scale};
        module.text.heap = arena->heap;
        write_module(&module);
        Text text = text_copy(arena, buffer_text(&module.text));
        buffer_free(&module.text);
        if (module.work <= MOST_WORK || scale <= 2 * LARGEST_SMALL_SIZE)
            return (RandomProgram){text, is_on_tensors(module.theme.kind), can_run(&module)};
    }
}
