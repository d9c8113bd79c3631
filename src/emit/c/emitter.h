/* What the parts of the C emitter share. It decides nothing: passes have marked the loops
 * (ir/execution.h) and placed the buffers (ir/placement.h).
 *
 * Each value of the IR is bound to C terms: one for a scalar or a vector, and for a memref or a
 * tensor a pointer to the whole buffer with an offset, sizes and strides. So views cost nothing and
 * form no pointer that could lie outside its buffer. Terms mention only variables that keep their
 * value while the IR can still use it. */
#ifndef PLOOPT_EMIT_C_EMITTER_H
#define PLOOPT_EMIT_C_EMITTER_H

#include "analysis/alias.h"
#include "emit/c.h"
#include "emit/c/intervals.h"
#include "emit/c/listing.h"
#include "emit/c/names.h"
#include "ir/symbols.h"

typedef struct {
    const Type *element;
    CTerm pointer;
    CTerm allocated; /* what to free, where that may differ from the pointer */
    Variable *array; /* the array that it points to, if that is known */
    CTerm splat;     /* the value of every element, if that is known */
    bool is_constant;
    CTerm layout; /* a ploopt_layout, which an unranked one has in the place of all below */
    size_t rank;
    CTerm offset, *sizes, *strides;
} Memref;

typedef struct {
    CTerm term;
    const Memref *memref;
    bool is_known; /* a scalar whose `bits` are these, as ir/scalar.h holds them */
    uint64_t bits;
    bool is_number;        /* a float that is not NaN */
    const CTerm *splat;    /* of a vector: the value of every lane */
    const CTerm *lanes_on; /* of a mask: the lanes below this number are on, and no others */
} Meaning;

typedef struct Entry Entry;

typedef struct {
    Context *cx;
    Arena *arena;
    ModuleFacts *facts;
    bool fast_math, is_header;
    Listing listing;
    Names names;
    Symbols symbols;
    Map meanings;            /* Value -> Meaning */
    Map symbol_names;        /* function or global -> Variable */
    Map functions;           /* function -> CFunction */
    Map function_types;      /* Type -> Variable */
    Map globals;             /* global -> Memref */
    Map mentioned;           /* the functions and globals that ops refer to */
    Map pointed_to;          /* the functions whose addresses are taken */
    Map shared_arguments;    /* those to which a call may pass what it passes to another */
    const Op *op;            /* where errors are reported */
    bool mixes_types;        /* some buffer may be accessed as more than one type */
    bool tracks_allocations; /* a buffer from MLIR's own lowering may have to be freed */
    bool uses_openmp;

    /* Of the function at hand */
    const Entry *entry;
    CTerm **result_pointers; /* for each result, one for each part; NULL for one that is returned */
    CTerm workspace;
    Variable *frame; /* the list of heap buffers that die with the nearest scope of allocas */
    Map scratch;     /* allocation -> Variable */
    Map labels;      /* Block -> Target */
    unsigned label_count, region_count, loop_depth;
    bool in_team, in_threads; /* within `omp parallel`, and within `omp for` */
} Emitter;

/* Terms */

#define FORMAT(e, ...) text_format((e)->arena, __VA_ARGS__)
#define WORD(e, ...) term_word(FORMAT(e, __VA_ARGS__))
#define PATTERN(e, text, ...) term_node((e)->arena, TERM_PATTERN, text, TERMS(__VA_ARGS__))
#define CALL(e, name, ...) call_of(e, term_word(name), TERMS(__VA_ARGS__))

static inline bool is_missing(CTerm term) { return term.kind == TERM_MISSING; }
static inline CTerm number(Emitter *e, int64_t value) { return term_integer(e->arena, value); }

static inline CTerm prefix(Emitter *e, const char *sign, CTerm a) {
    return term_node(e->arena, TERM_PREFIX, sign, TERMS(a));
}

static inline CTerm cast(Emitter *e, const char *type, CTerm a) {
    return term_node(e->arena, TERM_CAST, "", TERMS(term_word(type), a));
}

static inline CTerm infix(Emitter *e, CTerm a, const char *sign, CTerm b) {
    return term_node(e->arena, TERM_INFIX, sign, TERMS(a, b));
}

static inline CTerm conditional(Emitter *e, CTerm condition, CTerm yes, CTerm no) {
    return term_within(term_node(e->arena, TERM_CONDITIONAL, "", TERMS(condition, yes, no)),
                       yes.low < no.low ? yes.low : no.low,
                       yes.high > no.high ? yes.high : no.high);
}

static inline CTerm subscript(Emitter *e, CTerm array, CTerm index) {
    return term_node(e->arena, TERM_SUBSCRIPT, "", TERMS(array, index));
}

static inline CTerm member(Emitter *e, CTerm whole, const char *name) {
    return term_node(e->arena, TERM_MEMBER, name, TERMS(whole));
}

static inline CTerm join(Emitter *e, CTermVec terms, const char *separator) {
    return term_node(e->arena, TERM_LIST, separator, terms);
}

static inline CTerm call_of(Emitter *e, CTerm callee, CTermVec arguments) {
    return term_node(e->arena, TERM_CALL, "", TERMS(callee, join(e, arguments, ", ")));
}

static inline CTerm wrapping(Emitter *e, CTerm a, char sign, CTerm b) {
    return term_wrapping(e->arena, a, sign, b, 64);
}

/* values.c: lines, types, variables and what values mean */

PRINTF_LIKE(2, 3) _Noreturn void emit_fail(Emitter *e, const char *format, ...);

#define LINE(e, ...) OWNED_LINE(e, (e)->listing.function, __VA_ARGS__)
#define OWNED_LINE(e, owner, ...)                                                                  \
    listing_add(&(e)->listing, SECTION_FUNCTIONS, owner, PATTERN(e, __VA_ARGS__))

void plain_line(Emitter *e, const char *text);

/* To follow a line that ends in a brace. leave_scope writes `closing` unless it is NULL. */
size_t enter_scope(Emitter *e);
void leave_scope(Emitter *e, size_t scope, const char *closing);

/* The bits of the C integer that holds an integer type; 1 for a bool. */
unsigned held_width(const Type *type);

/* These are for scalars, vectors and functions. The suffix selects among helpers, as in
 * ploopt_max_i32. */
const char *c_type(Emitter *e, const Type *type);
const char *helper_suffix(Emitter *e, const Type *type);

#define HELPER_CALL(e, stem, type, ...)                                                            \
    CALL(e, FORMAT(e, "ploopt_%s_%s", stem, helper_suffix(e, type)), __VA_ARGS__)

/* `name` may be missing. */
CTerm declaration(Emitter *e, CType type, CTerm name);

Variable *declare_named(Emitter *e, const char *wish);
Variable *declare_for(Emitter *e, const Value *value, const char *suffix);

/* A loop counter, which the caller declares in the header. */
CTerm counter_term(Variable *variable, const char *type);

/* Writes `type variable = term;`, and returns the variable with the term's interval. */
CTerm initialize(Emitter *e, Variable *variable, CType type, CTerm term);

Meaning *meaning_of(Emitter *e, const Value *value);
CTerm term_for(Emitter *e, const Value *value);
CTerm operand_term(Emitter *e, const Op *op, size_t index);
const Memref *memref_for(Emitter *e, const Value *value);
const Memref *operand_memref(Emitter *e, const Op *op, size_t index);
CTerm literal(Emitter *e, const Type *type, uint64_t bits);

/* Whether they are those of a float that is not NaN. */
bool bits_are_number(const Type *type, uint64_t bits);

/* The term with an interval that a value of the type can have. */
CTerm bounded_by_type(const Type *type, CTerm term);

/* These bind without a line. */
void bind_term(Emitter *e, const Value *value, CTerm term);
void bind_known(Emitter *e, const Value *value, uint64_t bits);
void bind_same(Emitter *e, const Value *value, const Value *source);

/* Binds a scalar or a vector, to a new variable unless it is written in place. */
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

ValueList results_of(Emitter *e, const Op *op);

static inline ValueList arguments_of(const Block *block, size_t start) {
    return (ValueList){start < block->arg_count ? block->args + start : NULL,
                       block->arg_count - start};
}

static inline bool type_is_buffer(const Type *type) {
    return type->kind == TYPE_MEMREF || type->kind == TYPE_TENSOR;
}

/* inlining.c */

/* A number, as in %0, is no name. */
static inline bool value_has_name(const Value *value) {
    return value->name && (value->name->text.chars[0] < '0' || value->name->text.chars[0] > '9');
}

bool is_written_in_place(const Value *value, CTerm term);

/* parts.c: values as the lists of C values that cross calls, branches and iterations */

typedef enum {
    PART_VALUE,
    PART_LANES, /* a vector as a plain struct, whose layout no flag of the C compiler changes */
    PART_POINTER,
    PART_SIZE,
    PART_OFFSET,
    PART_STRIDE,
    PART_LAYOUT,
    PART_ALLOCATED,
    PART_RANK, /* these two are an unranked buffer as MLIR passes it */
    PART_DESCRIPTOR,
} PartKind;

typedef struct {
    PartKind kind;
    size_t dimension;
    CType type;
    const char *suffix;
} Part;

typedef VEC(Part) PartVec;

/* As docs/c-output.md lists them. Within the file a vector is itself, and a memref may also carry
 * what to free. */
PartVec public_parts_of(Emitter *e, const Type *type);
PartVec parts_of(Emitter *e, const Type *type);

/* For an argument of a function in another file, such as MLIR's printMemrefF32. */
PartVec unranked_parts_of_mlir(Emitter *e);

CTerm part_term(Emitter *e, const Value *value, Part part);
CTermVec part_terms(Emitter *e, ValueList values);
void bind_parts(Emitter *e, const Value *value, PartVec parts, const CTerm *terms);

/* A variable for the part, which starts as `init`, or as zero if that is missing. */
Variable *declare_part(Emitter *e, const Value *value, Part part, CTerm init);

/* Gives each value variables that can be assigned, and returns them in the order of their parts.
 * They start as `inits`, if that is not NULL. */
VariableVec declare_variables(Emitter *e, ValueList values, const CTerm *inits);

/* Assigns all at once. */
void assign_variables(Emitter *e, VariableVec variables, ValueList values);

/* scalars.c, integers.c and floats.c */

void emit_elementwise(Emitter *e, const Op *op);

/* A result of an elementwise op, or one lane of it, from those of its operands. */
CTerm elementwise_result(Emitter *e, const Op *op, size_t result, const CTerm *terms);

/* Each takes as many terms as the op has operands. */
typedef struct {
    OpKind kind;
    const Type *operand, *result;
    int predicate;
    bool is_second_result;
    const CTerm *terms;
    bool is_number[2]; /* of the first operands: whether they are sure not to be NaN */
} Computation;

CTerm compute(Emitter *e, const Computation *c);
CTerm compute_on_integers(Emitter *e, const Computation *c);
CTerm compute_on_floats(Emitter *e, const Computation *c);

/* An integer as a signed or an unsigned C expression. The latter has 32 bits or 64. */
CTerm signed_view(Emitter *e, const Type *type, CTerm term);
CTerm unsigned_view(Emitter *e, const Type *type, CTerm term);

/* The low bits of a C integer expression, as a value of the type. */
CTerm wrap_to(Emitter *e, const Type *type, CTerm term);
CTerm narrow_double(Emitter *e, const Type *type, CTerm term);

/* arith.truncf, in one of MLIR's other rounding modes than to the nearest even. */
CTerm narrow_in_mode(Emitter *e, const Computation *c, int64_t mode);

/* `a` and `b` joined by a reduction's op. */
CTerm combine(Emitter *e, OpKind kind, const Type *type, CTerm a, CTerm b);

/* ops.c, branches.c and loops.c */

/* All but the terminator. */
void emit_ops(Emitter *e, const Block *block);

/* A region of any number of blocks, whose yields go to `results`. */
void emit_region(Emitter *e, const Region *region, VariableVec results);

/* False for an op that is not a conditional, a `while` or a plain region. */
bool emit_branching(Emitter *e, const Op *op);
void emit_loop(Emitter *e, const Op *op);

#endif
