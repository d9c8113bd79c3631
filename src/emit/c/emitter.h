/* What the parts of the C emitter share.
 *
 * Each value of the IR is bound to C terms: one for a scalar, and for a memref a pointer to the
 * whole buffer with an offset, sizes and strides. So views cost nothing and form no pointer that
 * could lie outside its buffer. Terms mention only variables that keep their value while the IR
 * can still use it. */
#ifndef PLOOPT_EMIT_C_EMITTER_H
#define PLOOPT_EMIT_C_EMITTER_H

#include "analysis/access.h"
#include "emit/c.h"
#include "emit/c/listing.h"
#include "emit/c/names.h"
#include "emit/c/term.h"
#include "ir/reduction.h"
#include "ir/symbols.h"

typedef struct {
    const Type *element;
    const char *pointer;
    Variable *array; /* the array that it points to, if that is known */
    bool is_constant;
    size_t rank;
    CTerm offset, *sizes, *strides;
} Memref;

typedef struct {
    CTerm term;
    bool is_known; /* a scalar whose `bits` are these, as ir/scalar.h holds them */
    uint64_t bits;
    Memref memref;
} Meaning;

typedef struct {
    Context *cx;
    Arena *arena;
    ModuleFacts *facts;
    bool fast_math;
    double thread_work;
    Listing listing;
    Names names;
    Symbols symbols;
    Map meanings;          /* Value -> Meaning */
    Map symbol_names;      /* function or global -> Variable */
    Map function_types;    /* Type -> Variable */
    Map globals;           /* global -> Memref */
    Map mentioned;         /* the functions and globals that ops refer to */
    Map shared_arguments;  /* those to which a call may pass what it passes to another */
    Map placements;        /* allocation -> Placement */
    Map frames;            /* Region -> Frame */
    const Op *op;          /* where errors are reported */
    bool mixes_types;      /* some buffer may be accessed as more than one type */
    bool calls_keep_order; /* some callee may do what threads would reorder */
    bool uses_openmp;

    const Op *function;
    VEC(const char *) result_names; /* its pointers for results; empty if it returns its result */
    Analysis *analysis;
    Map labels; /* Block -> Variable */
    unsigned label_count, loop_depth;
    bool in_threads;
} Emitter;

#define FORMAT(e, ...) text_format((e)->arena, __VA_ARGS__)

/* values.c: lines, types, variables and what values mean */

PRINTF_LIKE(2, 3) _Noreturn void emit_fail(Emitter *e, const char *format, ...);

#define LINE(e, ...) OWNED_LINE(e, (e)->listing.function, __VA_ARGS__)
#define OWNED_LINE(e, owner, ...)                                                                  \
    listing_add(&(e)->listing, SECTION_FUNCTIONS, owner, FORMAT(e, __VA_ARGS__))

/* To follow a line that ends in a brace. leave_scope writes `closing` unless it is NULL. */
size_t enter_scope(Emitter *e);
void leave_scope(Emitter *e, size_t scope, const char *closing);

/* The bits of the C integer that holds an integer type; 1 for a bool. */
unsigned held_width(const Type *type);

/* These are for scalars and functions. The suffix selects among helpers, as in ploopt_max_i32. */
const char *c_type(Emitter *e, const Type *type);
const char *helper_suffix(Emitter *e, const Type *type);
size_t c_size(const Type *type);

/* `float x` or `float *x`. */
const char *declaration(Emitter *e, const char *type, const char *name);
const char *join(Emitter *e, CTermVec terms, const char *separator);

Variable *declare_named(Emitter *e, const char *wish);
Variable *declare_for(Emitter *e, const Value *value, const char *suffix);

Meaning *meaning_of(Emitter *e, const Value *value);
CTerm term_for(Emitter *e, const Value *value);
CTerm operand_term(Emitter *e, const Op *op, size_t index);
const Memref *operand_memref(Emitter *e, const Op *op, size_t index);
CTerm literal(Emitter *e, const Type *type, uint64_t bits);

/* These bind without a line. */
void bind_term(Emitter *e, const Value *value, CTerm term);
void bind_known(Emitter *e, const Value *value, uint64_t bits);
void bind_same(Emitter *e, const Value *value, const Value *source);

/* Binds a scalar, to a new variable unless it is written in place. */
void define(Emitter *e, const Value *value, CTerm term);

/* An index as a literal or a name, declared after `value` if need be. */
CTerm name_index(Emitter *e, const Value *value, const char *suffix, CTerm term);

/* One result of a map. */
CTerm affine_term(Emitter *e, const AffineMap *map, size_t result, ValueList operands);

/* The least or greatest of its results. */
CTerm affine_extreme(Emitter *e, const AffineMap *map, ValueList operands, bool is_greatest);

static inline ValueList operands_in(Emitter *e, const Op *op, OperandRange range) {
    return op_operand_list(e->arena, op, range);
}

static inline ValueList operands_from(Emitter *e, const Op *op, size_t start) {
    return operands_in(e, op, op_operands_from(op, start));
}

/* inlining.c */

/* A number, as in %0, is no name. */
static inline bool value_has_name(const Value *value) {
    return value->name && (value->name->text.chars[0] < '0' || value->name->text.chars[0] > '9');
}

bool is_written_in_place(const Value *value, CTerm term);

/* An expression as the operand of any operator, and as a whole again. */
CTerm parenthesized(Emitter *e, CTerm term);
const char *unparenthesized(Emitter *e, const char *text);

/* parts.c: values as the lists of C values that cross calls, branches and iterations */

typedef enum { PART_SCALAR, PART_POINTER, PART_SIZE, PART_OFFSET, PART_STRIDE } PartKind;

typedef struct {
    PartKind kind;
    size_t dimension;
    const char *type, *suffix;
} Part;

typedef VEC(Part) PartVec;

PartVec parts_of(Emitter *e, const Type *type);
void add_part_terms(Emitter *e, const Value *value, CTermVec *terms);
CTermVec part_terms(Emitter *e, ValueList values);
void bind_parts(Emitter *e, const Value *value, const CTerm *terms);

/* Gives each value variables that can be assigned, and returns them in the order of their parts.
 * They start as `inits`, if that is not NULL. */
VariableVec declare_variables(Emitter *e, ValueList values, const CTerm *inits);

/* Assigns all at once. */
void assign_variables(Emitter *e, VariableVec variables, ValueList values);

ValueList results_of(Emitter *e, const Op *op);

static inline ValueList arguments_of(const Block *block, size_t start) {
    return (ValueList){start < block->arg_count ? block->args + start : NULL,
                       block->arg_count - start};
}

/* scalars.c, integers.c and floats.c */

void emit_elementwise(Emitter *e, const Op *op);

/* Each takes as many terms as the op has operands. */
typedef struct {
    OpKind kind;
    const Type *operand, *result;
    int predicate;
    bool is_second_result;
    const CTerm *terms;
} Computation;

CTerm compute(Emitter *e, const Computation *c);
CTerm compute_on_integers(Emitter *e, const Computation *c);
CTerm compute_on_floats(Emitter *e, const Computation *c);

/* An integer as a signed or an unsigned C expression. The latter has 32 bits or 64. */
CTerm signed_view(Emitter *e, const Type *type, CTerm term);
const char *unsigned_view(Emitter *e, const Type *type, CTerm term);

/* The low bits of a C integer expression, as a value of the type. */
CTerm wrap_to(Emitter *e, const Type *type, const char *expression);
CTerm narrow_double(Emitter *e, const Type *type, const char *expression);

/* `a` and `b` joined by a reduction's op. */
CTerm combine(Emitter *e, OpKind kind, const Type *type, CTerm a, CTerm b);

/* views.c, accesses.c and buffers.c */

/* Sizes and strides that the type does not state are unknown until the caller sets them. */
Memref memref_of_type(Emitter *e, const Type *type, const char *pointer);

/* Binds the value, taking what its type states over what `memref` does. */
void bind_memref(Emitter *e, const Value *value, Memref memref);
const char *writable_pointer(Emitter *e, const Memref *memref);

/* A static list, such as `static_sizes`, whose dynamic entries are the operands from `*next` on. */
CTerm *mixed_list(Emitter *e, const Op *op, const char *name, size_t *next);
CTerm element_count(Emitter *e, const Memref *memref);
const char *load_element(Emitter *e, const Memref *memref, const CTerm *indices);

/* These return false for an op that is not theirs. */
bool emit_view(Emitter *e, const Op *op);
bool emit_access(Emitter *e, const Op *op);
bool emit_buffer_op(Emitter *e, const Op *op);

/* Of an allocation or a global, in bytes. */
int64_t alignment_of(const Op *op);

/* Decides where each allocation of the function lives. */
void place_buffers(Emitter *e, const Op *function);

/* Around the ops of a region: the list of its allocas that are on the heap. */
void open_frame(Emitter *e, const Region *region);
void close_frame(Emitter *e, const Region *region);

/* Around a loop: the memory that its iterations use in turn. */
bool loop_has_scratch(Emitter *e, const Op *loop);
VariableVec open_scratch(Emitter *e, const Op *loop);
void close_scratch(Emitter *e, VariableVec scratch);

/* ops.c, branches.c and loops.c */

/* All but the terminator. */
void emit_ops(Emitter *e, const Block *block);

/* A region of any number of blocks, whose yields go to `results`. */
void emit_region(Emitter *e, const Region *region, VariableVec results);
bool emit_branching(Emitter *e, const Op *op);
void emit_loop(Emitter *e, const Op *op);

/* openmp.c */

/* One dimension of a loop. `trips` has no sign. */
typedef struct {
    const Value *iv;
    CTerm lower, upper, step, trips;
    bool is_direct; /* the variable can count up to its bound in C without overflowing */
} Dimension;

typedef struct {
    size_t threaded;        /* how many of the outer dimensions threads share */
    bool is_simd;           /* whether the last dimension is marked for vectors */
    bool is_uneven;         /* whether iterations differ much in their work */
    const char *condition;  /* of starting threads, or NULL */
    const char **operators; /* of OpenMP, one for each result */
} Schedule;

/* `dims` leaves out the dimensions that run exactly once. */
Schedule schedule_loop(Emitter *e, const Op *loop, const Dimension *dims, size_t count);

/* functions.c, interface.c and globals.c */

/* Whether a function or a global is defined in another file. */
bool symbol_is_external(const Op *symbol);

/* Adds to `shared_arguments` for the calls that the function makes. */
void note_shared_arguments(Emitter *e, const Op *function);

/* Gives a function or a global its C name. */
void declare_symbol(Emitter *e, const Op *symbol);
const char *referenced_name(Emitter *e, const Op *user, const Attr *reference);
void emit_function(Emitter *e, const Op *function);
void emit_call(Emitter *e, const Op *op);
const char *function_pointer_type(Emitter *e, const Type *type);

/* Values that no op defines, so that code of our own can pass them around. */
ValueList stand_ins(Emitter *e, TypeList types, const char *name);

/* Opens the definition of a function, binds `arguments` to its parameters, and returns the scope
 * to leave. */
size_t begin_function(Emitter *e, const Op *function, ValueList arguments);

/* Calls `callee`, and binds `results`. */
void write_call(Emitter *e, const char *callee, ValueList arguments, ValueList results);

void write_return(Emitter *e, ValueList results);

/* For `llvm.emit_c_interface`: the wrapper of a function with a body, or for one without, a body
 * that calls the wrapper. */
void emit_c_interface(Emitter *e, const Op *function);

void emit_global(Emitter *e, const Op *module, const Op *global);
void emit_get_global(Emitter *e, const Op *op);

#endif
