/* Loops, conditionals and calls that carry tensors. */
#include "tensors.h"

enum { MAX_CARRIED = 2, MAX_CONTROL_INDENT = 3 };

/* The tensors that a region takes and gives. */
typedef struct {
    size_t count;
    Tensor *starts[MAX_CARRIED];
    const char *inner[MAX_CARRIED], *outer[MAX_CARRIED]; /* their names inside it, and after it */
    const char *types, *results, *assignments;
    size_t first_inner; /* among the tensors in scope */
} Carried;

static Carried carry(Generator *g, Tensor *source, size_t count) {
    Carried c = {.count = count, .types = "", .results = "", .assignments = ""};
    for (size_t i = 0; i < count; i++) {
        c.starts[i] = i == 0          ? source
                      : chance(g, 60) ? tensor_with_shape(g, source->shape)
                                      : pick_tensor(g);
        c.inner[i] = fresh_name(g, "%carried");
        c.outer[i] = fresh_name(g, "%v");
        c.types = joined(g, c.types, c.starts[i]->type);
        c.results = joined(g, c.results, c.outer[i]);
        c.assignments =
            joined(g, c.assignments, FORMAT(g, "%s = %s", c.inner[i], c.starts[i]->name));
    }
    c.first_inner = g->tensors.count;
    return c;
}

static void declare_all(Generator *g, const Carried *c, const char *const *names) {
    for (size_t i = c->count; i-- > 0;)
        tensor_declare(g, names[i], c->starts[i]->shape);
}

/* Any tensor of the right shape: a new one, a carried one, or one from outside. */
static const char *write_body(Generator *g, const Carried *c) {
    write_tensor_statements(g, 1 + below(g, 3));
    const char *yields = "";
    for (size_t i = 0; i < c->count; i++) {
        SymbolicShape shape = c->starts[i]->shape;
        yields = joined(g, yields,
                        (i && chance(g, 60) ? tensor_with_shape(g, shape)
                                            : latest_with_shape(g, shape, c->first_inner))
                            ->name);
    }
    return yields;
}

static void count_with(Generator *g, const char *name, LinearSum end) {
    assume_not_empty(g, (SumRange){.high = end});
    g->counters[g->counter_count++] = (Counter){.name = name, .span = {.high = end}};
}

static ScopeMark open_for(Generator *g, const Carried *c, LinearSum end) {
    const char *counter = fresh_name(g, "%i"), *zero = integer_constant(g, 0, "index");
    const char *upper = sum_value(g, end);
    line(g, "%s = scf.for %s = %s to %s step %s iter_args(%s) -> (%s) {", c->results, counter, zero,
         upper, integer_constant(g, 1, "index"), c->assignments, c->types);
    ScopeMark scope = scope_open(g);
    count_with(g, counter, end);
    declare_all(g, c, c->inner);
    return scope;
}

static void close_region(Generator *g, const ScopeMark *scope, const char *terminator,
                         const char *closing) {
    scope_close(g, scope);
    line(g, "%s", terminator);
    end_region(g, closing);
}

static void close_with_yield(Generator *g, const Carried *c, const ScopeMark *scope,
                             const char *yields, const char *closing) {
    close_region(g, scope, FORMAT(g, "scf.yield %s : %s", yields, c->types), closing);
}

static void write_time_steps(Generator *g, Tensor *source) {
    Carried c = carry(g, source, 1 + below(g, MAX_CARRIED));
    ScopeMark scope = open_for(g, &c, sum_plus(sum_symbol(g, STEP_SYMBOL), between(g, -1, 1)));
    close_with_yield(g, &c, &scope, write_body(g, &c), "}");
    declare_all(g, &c, c.outer);
}

/* Computes a row from that of `from`, and returns its insertion into `into`, without its type. */
static const char *update_row(Generator *g, const char *from, const char *into, SymbolicShape shape,
                              size_t d) {
    const char *counter = g->counters[g->counter_count - 1].name;
    const char *clause = slice_clause(g, shape, d, counter, sum_constant(1), 1);
    SymbolicShape row = shape;
    row.sizes[d] = sum_constant(1);
    if (chance(g, 50))
        row = without_dimension(row, d);
    size_t first = g->tensors.count;
    write_tensor_linalg(g, tensor_define(g, row, "tensor.extract_slice %s%s : %s to", from, clause,
                                         tensor_type(g, shape)));
    Tensor *result = latest_with_shape(g, row, first);
    return FORMAT(g, "%s into %s%s : %s into", result->name, into, clause, result->type);
}

/* The loop of a scan or a cache, which should work in place. */
static void write_row_loop(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    if (!shape.rank)
        return;
    size_t d = below(g, shape.rank);
    Carried c = carry(g, source, 1);
    const char *from = chance(g, 60) ? c.inner[0] : tensor_with_shape(g, shape)->name;
    double work = g->module->work;
    ScopeMark scope = open_for(g, &c, shape.sizes[d]);
    g->module->work = work; /* an iteration pays for its row alone */
    const char *insertion = update_row(g, from, c.inner[0], shape, d);
    const char *next = let(g, "tensor.insert_slice %s %s", insertion, source->type);
    close_with_yield(g, &c, &scope, next, "}");
    declare_all(g, &c, c.outer);
}

/* The shared output is not put in scope, since an iteration may read only its own row. */
static void write_forall(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    if (!shape.rank)
        return;
    size_t d = below(g, shape.rank);
    Carried c = carry(g, source, 1);
    const char *from = chance(g, 50) ? c.inner[0] : tensor_with_shape(g, shape)->name;
    const char *counter = fresh_name(g, "%i");
    line(g, "%s = scf.forall (%s) in (%s) shared_outs(%s) -> (%s) {", c.results, counter,
         mixed_index(g, shape.sizes[d]), c.assignments, c.types);
    ScopeMark scope = scope_open(g);
    count_with(g, counter, shape.sizes[d]);
    const char *insertion = update_row(g, from, c.inner[0], shape, d);
    close_region(g, &scope,
                 FORMAT(g, "scf.forall.in_parallel { tensor.parallel_insert_slice %s %s }",
                        insertion, source->type),
                 "}");
    declare_all(g, &c, c.outer);
}

static void write_if(Generator *g, Tensor *source) {
    Carried c = carry(g, source, 1 + below(g, MAX_CARRIED));
    line(g, "%s = scf.if %s -> (%s) {", c.results, index_condition(g), c.types);
    for (int branch = 0; branch < 2; branch++) {
        ScopeMark scope = scope_open(g);
        close_with_yield(g, &c, &scope, write_body(g, &c), branch ? "}" : "} else {");
    }
    declare_all(g, &c, c.outer);
}

static void write_while(Generator *g, Tensor *source) {
    Carried c = carry(g, source, 1);
    const char *i = fresh_name(g, "%i"), *end = sum_value(g, sum_symbol(g, STEP_SYMBOL));
    line(g, "%s, %s = scf.while (%s, %s = %s) : (%s, index) -> (%s, index) {", c.results,
         fresh_name(g, "%trips"), c.assignments, i, integer_constant(g, 0, "index"), c.types,
         c.types);
    g->indent++;
    line(g, "scf.condition(%s) %s, %s : %s, index",
         let(g, "arith.cmpi slt, %s, %s : index", i, end), c.inner[0], i, c.types);
    end_region(g, "} do {");
    line(g, "^bb0(%s: %s, %s: index):", c.inner[0], c.types, i);
    ScopeMark scope = scope_open(g);
    count_with(g, i, sum_symbol(g, STEP_SYMBOL));
    declare_all(g, &c, c.inner);
    const char *yields = write_body(g, &c);
    const char *next = let(g, "arith.addi %s, %s : index", i, integer_constant(g, 1, "index"));
    close_region(g, &scope, FORMAT(g, "scf.yield %s, %s : %s, index", yields, next, c.types), "}");
    declare_all(g, &c, c.outer);
}

static const char *hlo_counter(Generator *g, int64_t value) {
    return let(g, "stablehlo.constant dense<%d> : tensor<i32>", (int)value);
}

static void write_hlo_while(Generator *g, Tensor *source) {
    Carried c = carry(g, source, 1 + below(g, MAX_CARRIED));
    const char *i = fresh_name(g, "%i"), *zero = hlo_counter(g, 0), *one = hlo_counter(g, 1);
    const char *end = hlo_counter(g, between(g, 0, 3));
    line(g, "%s, %s = stablehlo.while(%s, %s = %s) : %s, tensor<i32> cond {", c.results,
         fresh_name(g, "%trips"), c.assignments, i, zero, c.types);
    g->indent++;
    line(g, "stablehlo.return %s : tensor<i1>",
         let(g, "stablehlo.compare LT, %s, %s : (tensor<i32>, tensor<i32>) -> tensor<i1>", i, end));
    end_region(g, "} do {");
    ScopeMark scope = scope_open(g);
    declare_all(g, &c, c.inner);
    const char *yields = write_body(g, &c);
    const char *next = let(g, "stablehlo.add %s, %s : tensor<i32>", i, one);
    close_region(g, &scope,
                 FORMAT(g, "stablehlo.return %s, %s : %s, tensor<i32>", yields, next, c.types),
                 "}");
    declare_all(g, &c, c.outer);
}

static void write_hlo_case(Generator *g, Tensor *source) {
    Carried c = carry(g, source, 1);
    line(g, "%s = \"stablehlo.case\"(%s) ({", c.results, hlo_indices(g, (SymbolicShape){0}));
    for (int64_t left = between(g, 1, 3); left-- > 0;) {
        ScopeMark scope = scope_open(g);
        const char *yields = write_body(g, &c);
        close_region(g, &scope, FORMAT(g, "stablehlo.return %s : %s", yields, c.types),
                     left ? "}, {" : FORMAT(g, "}) : (tensor<i32>) -> %s", c.types));
    }
    declare_all(g, &c, c.outer);
}

static void write_call(Generator *caller, Tensor *source) {
    Carried c = carry(caller, source, 1 + below(caller, MAX_CARRIED));
    if (caller->is_callee || !shape_is_static(c.starts[0]->shape) ||
        !shape_is_static(c.starts[c.count - 1]->shape))
        return;
    Generator callee = function_begin(caller->module), *g = &callee;
    g->is_callee = true;
    g->call_count = execution_count(caller);
    for (size_t s = 0; s < SYMBOL_COUNT; s++)
        g->symbols[s] = (Symbol){NULL, 2, 2, 2};
    const char *name = fresh_name(g, "@callee"), *parameters = "", *arguments = "";
    for (size_t i = 0; i < c.count; i++) {
        parameters = joined(g, parameters, FORMAT(g, "%s: %s", c.inner[i], c.starts[i]->type));
        arguments = joined(g, arguments, c.starts[i]->name);
    }
    c.first_inner = 0;
    declare_all(g, &c, c.inner);
    line(g, "return %s : %s", write_body(g, &c), c.types);
    function_end(g, FORMAT(g, "%s%s(%s) -> (%s)", chance(g, 80) ? "private " : "", name, parameters,
                           c.types));
    line(caller, "%s = func.call %s(%s) : (%s) -> (%s)", c.results, name, arguments, c.types,
         c.types);
    declare_all(caller, &c, c.outer);
}

void write_tensor_control(Generator *g, Tensor *source) {
    static void (*const writers[])(Generator *, Tensor *) = {
        write_time_steps, write_time_steps, write_row_loop, write_row_loop,
        write_forall,     write_if,         write_while,    write_call};
    static void (*const hlo_writers[])(Generator *, Tensor *) = {write_hlo_while, write_hlo_while,
                                                                 write_hlo_case, write_call};
    if (g->indent < MAX_CONTROL_INDENT)
        (chance(g, g->theme->stablehlo) ? PICK(g, hlo_writers) : PICK(g, writers))(g, source);
}
