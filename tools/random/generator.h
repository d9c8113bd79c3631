/* The state that the parts of the generator share.
 *
 * Programs are well defined by proposing and testing: an access is written only once intervals
 * show that it stays within the initialised part of its array, and the log of accesses shows that
 * it races with no other. None of the optimizer's analyses take part.
 *
 * C leaves the order of a call's arguments open, so no call has two arguments that draw random
 * numbers or write lines. */
#ifndef PLOOPT_RANDOM_GENERATOR_H
#define PLOOPT_RANDOM_GENERATOR_H

#include "program.h"
#include "support/random.h"
#include "support/vec.h"

#include <assert.h>

enum {
    SIZE_COUNT = 3,           /* the first symbols are the sizes that shapes are made of */
    STEP_SYMBOL = SIZE_COUNT, /* a small positive number */
    SYMBOL_COUNT,
    MAX_COUNTERS = 10,
    VARIABLE_COUNT = SYMBOL_COUNT + MAX_COUNTERS,
    MAX_RANK = 3,
    UNBOUNDED = 1 << 24,
    UNKNOWN = -1, /* a `?` in a type */
    GLOBAL_SIZE = 8,
    GLOBAL_ROOT = 1,
    ELEMENT_WORK = 16, /* fresh memory costs about as much as this many iterations an element */
};

/* A sum over the symbols, and then the counters of the open loops. */
typedef struct {
    int64_t constant, factors[VARIABLE_COUNT];
} LinearSum;

/* From `low` up to, but without, `high`. Only that of a loop may mention a counter. */
typedef struct {
    LinearSum low, high;
} SumRange;

/* A number that is fixed throughout a function. One without a name is the constant `least`. */
typedef struct {
    const char *name;
    int64_t least, most;
    int64_t value; /* when `@main` makes the call */
} Symbol;

typedef struct {
    const char *name;
    SumRange span;
    bool is_affine, is_parallel;
    bool is_tile;        /* it only bounds an inner loop, and no subscript uses it */
    size_t first_access; /* the length of the log when its loop opened */
} Counter;

typedef struct {
    size_t rank;
    LinearSum sizes[MAX_RANK];
} SymbolicShape;

typedef struct {
    const char *name, *type;
    SymbolicShape shape;
    SumRange valid[MAX_RANK]; /* the initialised box */
    int64_t static_sizes[MAX_RANK], strides[MAX_RANK], offset;
    uint64_t roots; /* a bit for each allocation that it may point into */
    size_t depth;   /* how many counters were open at its allocation */
    bool is_strided, is_on_heap, is_temporary, is_read_only;
    bool is_hidden; /* not yet initialised, or freed */
    bool was_read;
} NamedArray;

typedef struct Tensor Tensor;

typedef enum { WRAP_NONE, WRAP_MOD, WRAP_FLOORDIV, WRAP_INDIRECT } Wrap;

typedef struct {
    LinearSum sum;
    Wrap wrap;
    int64_t divisor;
} Subscript;

typedef struct {
    NamedArray *array; /* NULL where none was found */
    Subscript subscripts[MAX_RANK];
    bool writes;
} ArrayCell;

typedef enum {
    SCF_FOR,
    SCF_PARALLEL,
    SCF_FORALL,
    AFFINE_FOR,
    AFFINE_PARALLEL,
    GML_LOOP,
    FORM_COUNT
} LoopForm;

typedef struct {
    size_t rank;
    SumRange spans[MAX_RANK];
    LinearSum steps[MAX_RANK];
    bool is_ragged; /* its loops may leave out more points than the steps do */
} NestDomain;

typedef struct {
    const char *name;
    unsigned width;
    bool is_float;
    unsigned exponent_width; /* 0 unless it is a float that the interpreter has */
} Element;

/* What makes the statements of one program alike, so that its loops often fuse. */
typedef struct {
    ProgramKind kind;
    Element element;
    LoopForm form;
    size_t rank;
    int64_t margin; /* the room that loops leave for shifted subscripts */
    /* Percentages */
    unsigned oddness, shifts, tiles, linalg, lmhlo, kernels, hazards, numerical, stablehlo;
    unsigned extremes;   /* of values, that they wrap or are special */
    unsigned far_bounds; /* of loops, that they run at an end of their type */
} Theme;

typedef struct {
    Arena *arena;
    Random random;
    ProgramOptions options;
    Theme theme;
    int64_t scale; /* the largest size at real sizes, or else 0 */
    double work;   /* the iterations of the longest nest so far */
    Buffer text;
    unsigned name_count, root_count;
    bool has_global, has_table;
    bool has_callee[3]; /* the scalar function that is pure, that reads, and that writes */
} Module;

/* One function in the making. */
typedef struct {
    Module *module;
    const Theme *theme;
    Arena *arena;
    Buffer entry, body; /* `entry` has the constants */
    VEC(const char *) constants;
    unsigned indent, open_statements;
    Symbol symbols[SYMBOL_COUNT];
    Counter counters[MAX_COUNTERS];
    size_t counter_count;
    VEC(NamedArray *) arrays, parameters;
    VEC(Tensor *) tensors, tensor_parameters;
    VEC(const char *) scalars;
    VEC(ArrayCell) log;
    NamedArray *latest; /* the last array to be written */
    NestDomain domain;  /* of the last nest; its rank is 0 at first */
    bool is_callee;
    double call_count;
} Generator;

/* What a region adds to, and its end takes back. */
typedef struct {
    size_t array_count, tensor_count, scalar_count, counter_count;
    Symbol symbols[SYMBOL_COUNT];
    NamedArray *latest;
} ScopeMark;

static inline bool chance(Generator *g, unsigned percent) {
    return random_chance(&g->module->random, percent);
}

static inline size_t below(Generator *g, size_t count) {
    assert(count > 0);
    return (size_t)random_below(&g->module->random, count);
}

static inline int64_t between(Generator *g, int64_t least, int64_t most) {
    return random_between(&g->module->random, least, most);
}

/* Whether to depart from the theme. */
static inline bool oddly(Generator *g) { return chance(g, g->theme->oddness); }

static inline const char *element(const Generator *g) { return g->theme->element.name; }

static inline bool is_index(Element type) { return strcmp(type.name, "index") == 0; }

#define PICK(g, choices) ((choices)[below(g, COUNT_OF(choices))])
#define FORMAT(g, ...) text_format((g)->arena, __VA_ARGS__)

/* writer.c */
Generator function_begin(Module *module);
void function_end(Generator *g, const char *signature);
const char *fresh_name(Generator *g, const char *stem);
PRINTF_LIKE(2, 3) void line(Generator *g, const char *format, ...);
/* Writes `%name = ...` and returns the name. */
PRINTF_LIKE(2, 3) const char *let(Generator *g, const char *format, ...);
const char *integer_constant(Generator *g, int64_t value, const char *type);
const char *element_constant(Generator *g, int64_t value);
/* `list` and `item` with a comma between them, unless the list is empty. */
const char *joined(Generator *g, const char *list, const char *item);
/* Opening indents. Closing frees the scope's arrays; the caller then writes the terminator. */
ScopeMark scope_open(Generator *g);
void scope_close(Generator *g, const ScopeMark *scope);
void end_region(Generator *g, const char *closing);
/* How often a statement here runs, at most. */
double execution_count(const Generator *g);
void note_work(Generator *g, double iterations);

/* sums.c */
LinearSum sum_constant(int64_t constant);
LinearSum sum_symbol(const Generator *g, size_t symbol);
LinearSum sum_counter(size_t counter);
LinearSum sum_plus(LinearSum sum, int64_t constant);
LinearSum sum_add(LinearSum a, int64_t factor, LinearSum b); /* a + factor * b */
/* Its value when `@main` makes the call, and each open loop is in its last iteration. */
int64_t sum_estimate(const Generator *g, LinearSum sum);
bool sum_equal(LinearSum a, LinearSum b);
bool sum_is_constant(LinearSum sum);
bool sum_is_affine(const Generator *g, LinearSum sum);
bool surely_ordered(const Generator *g, LinearSum smaller, LinearSum larger); /* or equal */
bool surely_within(const Generator *g, LinearSum sum, SumRange span);
void assume_not_empty(Generator *g, SumRange span);
const char *sum_inline(Generator *g, LinearSum sum); /* as in the brackets of affine.load */
const char *sums_as_map(Generator *g, const LinearSum *sums, size_t count); /* with its operands */
const char *sums_as_set(Generator *g, LinearSum sum, bool is_equality);
const char *sum_value(Generator *g, LinearSum sum);
const char *mixed_index(Generator *g,
                        LinearSum sum); /* a number if it is constant, or else a value */
const char *sums_extreme(Generator *g, const char *min_or_max, const LinearSum *sums, size_t count);

/* arrays.c */
NamedArray *array_declare(Generator *g, const char *name, SymbolicShape shape);
NamedArray *array_parameter(Generator *g,
                            SymbolicShape shape); /* each size is a constant or a bare symbol */
NamedArray *array_allocate(Generator *g,
                           SymbolicShape shape); /* hidden, until the caller has written it */
void array_written(Generator *g, NamedArray *array);
void array_free(Generator *g, NamedArray *array);
bool array_is_whole(const NamedArray *array);
double shape_estimate(const Generator *g, SymbolicShape shape); /* of the number of elements */
bool shape_equal(SymbolicShape a, SymbolicShape b);
NamedArray *pick_array(Generator *g);
NamedArray *pick_whole_array(Generator *g); /* may be NULL */
NamedArray *find_array(Generator *g, SymbolicShape shape,
                       uint64_t avoided_roots); /* whole; may be NULL */
NamedArray *array_alias(Generator *g, const NamedArray *source, const char *name);
NamedArray *array_window(Generator *g, NamedArray *source, size_t dimension, LinearSum offset,
                         LinearSum size, int64_t stride);
void declare_global(Generator *g);
void write_view(Generator *g);

/* cells.c. Each cell that these return is logged, and safe to access in the current scope. */
ArrayCell cell_in(Generator *g, NamedArray *array, bool writes);
ArrayCell pick_cell(Generator *g, bool writes);
bool claim_cell(Generator *g, ArrayCell cell);
bool claim_array(Generator *g, NamedArray *array, bool writes);
const char *write_load(Generator *g, ArrayCell cell);
void write_store(Generator *g, ArrayCell cell, const char *value);

/* scalars.c */
typedef enum {
    COMBINE_ADD,
    COMBINE_MULTIPLY,
    COMBINE_SUBTRACT,
    COMBINE_MAX,
    COMBINE_MIN,
    COMBINE_MAX_NUMBER, /* of integers, the unsigned one */
    COMBINE_MIN_NUMBER,
} Combiner;
Combiner any_extremum(Generator *g);
const char *combiner_name(const Generator *g, Combiner combiner);
const char *combined(Generator *g, Combiner combiner, const char *left, const char *right);
const char *index_as_element(Generator *g, const char *index);
const char *element_as_index(Generator *g, const char *integer);
const char *quotient(Generator *g, const char *left, const char *right); /* never by zero */
const char *mix(Generator *g, const char *left, const char *right);
const char *any_scalar(Generator *g);
const char *expression(Generator *g, unsigned depth);
/* Whether a rounding error in the elements may decide anything. */
bool may_jump(const Generator *g);
const char *index_condition(Generator *g);
const char *condition(Generator *g);
LinearSum any_index(Generator *g);
/* Writes the first line of an scf.if or an affine.if. */
void open_if_not_negative(Generator *g, LinearSum sum);

/* extremes.c */
const char *wrapping_index(Generator *g);
const char *extreme_element(Generator *g);
const char *extreme_start(Generator *g, Combiner combiner);
void write_uninterpreted_function(Module *module);

/* loops.c */
typedef struct {
    LoopForm form;
    ScopeMark scope;
    const char *init, *carried, *result; /* NULL where the loop has none */
} OpenLoop;

typedef struct {
    OpenLoop levels[2 * MAX_RANK];
    size_t level_count;
    size_t counters[MAX_RANK]; /* for each dimension of the domain */
    /* Set by the caller */
    const char *init; /* NULL unless the nest reduces */
    Combiner combiner;
    unsigned sequential; /* a bit for each dimension that must run in order */
} OpenNest;

NestDomain domain_of_shape(SymbolicShape shape);
NestDomain domain_of_array(const NamedArray *array);
NestDomain pick_domain(Generator *g, size_t most_rank);
bool domain_is_dense(const NestDomain *domain);
size_t loop_depth(const Generator *g);
void nest_open(Generator *g, OpenNest *nest, const NestDomain *domain);
/* `term` and the result are NULL unless the nest reduces. */
const char *nest_close(Generator *g, OpenNest *nest, const char *term);

/* statements.c */
/* The cell whose subscripts are `dimensions` of the nest, or all in order if that is NULL. The
 * caller knows it to be safe. */
ArrayCell cell_at(Generator *g, NamedArray *array, const OpenNest *nest, const size_t *dimensions);
NamedArray *write_producer(Generator *g, SymbolicShape shape);
void write_fill(Generator *g, NamedArray *array);
void write_statements(Generator *g, size_t count);
void write_sinks(Generator *g, size_t first_array);

/* kernels.c */
void write_known_kernel(Generator *g);

/* numerical.c and sketch.c */
void write_numerical(Generator *g);
void write_sketch(Generator *g, const char *text);

/* hazards.c */
void write_hazard(Generator *g);

/* structured.c */
SymbolicShape without_dimension(SymbolicShape shape, size_t dimension);
NamedArray *array_input(Generator *g,
                        SymbolicShape shape); /* whole, and written first if need be */
/* An array to be written. Where `is_read`, it is initialised. */
NamedArray *array_output(Generator *g, SymbolicShape shape, uint64_t avoided_roots, bool is_read);
/* Of an op with two inputs. The second lacks the loop `broadcast` and the output the loop
 * `reduced`, unless those are `rank`. */
const char *generic_header(Generator *g, size_t rank, size_t broadcast, bool is_reversed,
                           size_t reduced);
void write_generic_body(Generator *g, size_t rank, bool accumulates, const char *closing);

typedef struct {
    const char *name;
    SymbolicShape right, result;
} Product;

Product pick_product(Generator *g, SymbolicShape left);
void write_linalg(Generator *g);

/* lmhlo.c */
void write_lmhlo(Generator *g);

/* program.c */
int64_t pick_size(Generator *g);
void declare_step_symbol(Generator *g, int64_t number); /* from `%number`, which has this value */

/* tensor_program.c */
void write_tensor_program(Generator *g);

/* checksum.c: the parts of `@main`. */
Generator main_begin(Module *module);
const char *main_element(Generator *g, const char *bits); /* of an argument, from any i64 */
void main_absorb(Generator *g, const char *value);
/* `type` is that of a memref or a tensor. */
void main_absorb_array(Generator *g, const char *name, const char *type, size_t rank);
void main_fill(Generator *g, const char *name, const char *type, size_t rank);
void main_end(Generator *g);

/* calls.c */
const char *write_scalar_call(Generator *g, const char *argument);
void write_array_call(Generator *g);

#endif
