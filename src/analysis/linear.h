/* Integer values as sums of multiples of atoms, whether affine maps or arith ops compute them.
 *
 * Forms are interned, so values that are equal by construction have one address. NULL stands for a
 * form that is unknown or too large, and every function here passes it on.
 *
 * The algebra is that of unbounded integers, while the program's arithmetic wraps around. Three
 * rules join them. The form of a value is exact, so a sum that may overflow is an ATOM_WRAPPED. The
 * subscript of an access that runs is taken not to wrap: see linear_unwrap. Any other form that a
 * pass builds needs linear_fits. */
#ifndef PLOOPT_ANALYSIS_LINEAR_H
#define PLOOPT_ANALYSIS_LINEAR_H

#include "analysis/loop.h"
#include "ir/value_map.h"

typedef struct Linear Linear;

/* INT64_MIN and INT64_MAX stand for no bound. */
typedef struct {
    int64_t min, max;
} Interval;

/* No dimension of a loop that the program reaches has this many iterations, which would take days,
 * and no buffer has this many elements, which is more than a process can address. */
#define MAX_EXTENT (INT64_C(1) << 48)

typedef enum { END_LEAST, END_GREATEST } End;

static inline End other_end(End end) { return end == END_LEAST ? END_GREATEST : END_LEAST; }

/* A bound on a form that may lie beyond 64 bits: `value` + `wraps` * 2^64. */
typedef struct {
    int64_t value;
    int wraps;
} Limit;

/* The values of an induction variable. */
typedef struct {
    const Linear *lower, *upper, *step;
} Span;

typedef enum {
    ATOM_VALUE,    /* `value` */
    ATOM_IV,       /* `value`, which runs through `span` */
    ATOM_SIZE,     /* the size of dimension `number` of `value` */
    ATOM_QUOTIENT, /* `left` divided by the positive `number`, rounded down */
    ATOM_MIN,      /* of `left` and `right` */
    ATOM_MAX,
    ATOM_PRODUCT,
    ATOM_WRAPPED, /* the low 64 bits of `left`, with a sign */
} AtomKind;

typedef struct {
    AtomKind kind;
    uint32_t id;   /* in order of creation */
    uint32_t bulk; /* the atoms in it, itself included */
    Value *value;
    int64_t number;
    const Linear *left, *right;
    Span span;
    const Linear *end; /* the upper bound without its wrap, if that holds where the body runs */
    Interval interval;
    Limit limits[2]; /* by End */
} Atom;

typedef struct {
    const Atom *atom;
    int64_t factor;
} LinearTerm;

struct Linear {
    int64_t constant;
    size_t count;
    LinearTerm terms[]; /* by id; no factor is 0 */
};

/* Starts as `linears_create(arena)`. It remembers each value's form: see linears_forget. */
typedef struct {
    Arena *arena;
    HashSet forms, atoms;
    ValueMap of_value;
    uint32_t atom_count;
    unsigned depth;
} Linears;

Linears linears_create(Arena *arena);

/* Algebra */

const Linear *linear_constant(Linears *linears, int64_t constant);
const Linear *linear_add_scaled(Linears *linears, const Linear *a, const Linear *b, int64_t factor);
const Linear *linear_scale(Linears *linears, const Linear *a, int64_t factor);
const Linear *linear_offset(Linears *linears, const Linear *a, int64_t constant);
const Linear *linear_mul(Linears *linears, const Linear *a, const Linear *b);
const Linear *linear_floor_div(Linears *linears, const Linear *a, int64_t divisor);
const Linear *linear_ceil_div(Linears *linears, const Linear *a, int64_t divisor);
const Linear *linear_mod(Linears *linears, const Linear *a, int64_t divisor);
const Linear *linear_min(Linears *linears, const Linear *a, const Linear *b);
const Linear *linear_max(Linears *linears, const Linear *a, const Linear *b);

static inline const Linear *linear_add(Linears *linears, const Linear *a, const Linear *b) {
    return linear_add_scaled(linears, a, b, 1);
}

static inline const Linear *linear_sub(Linears *linears, const Linear *a, const Linear *b) {
    return linear_add_scaled(linears, a, b, -1);
}

/* What index arithmetic computes for the form: itself if it stays within 64 bits. */
const Linear *linear_wrap(Linears *linears, const Linear *form);

/* A form with the same low 64 bits, whose sums and products do not wrap. It is for subscripts. */
const Linear *linear_unwrap(Linears *linears, const Linear *a);

/* The form less its term in this atom. */
const Linear *linear_without(Linears *linears, const Linear *a, const Atom *atom);

/* The form of an atom alone. Atoms of kind ATOM_VALUE and ATOM_IV are new each time. */
const Linear *linear_of_atom(Linears *linears, Atom atom);

/* Puts to[i] in the place of the value from[i], wherever that is an atom. */
const Linear *linear_substitute(Linears *linears, const Linear *a, ValueList from,
                                const Linear *const *to);

/* Questions */

static inline bool linear_as_constant(const Linear *a, int64_t *constant) {
    if (!a || a->count != 0)
        return false;
    *constant = a->constant;
    return true;
}

static inline bool linear_is(const Linear *a, int64_t constant) {
    return a && a->count == 0 && a->constant == constant;
}

/* The atom that is all of the form, or NULL. */
static inline const Atom *linear_as_atom(const Linear *a) {
    return a && a->count == 1 && a->constant == 0 && a->terms->factor == 1 ? a->terms->atom : NULL;
}

/* Whether the two are so small that a few sums, minima and maxima of them are sure to have forms.
 */
bool linear_has_room(const Linear *a, const Linear *b);

/* Whether `a` - `b` is a constant. */
bool linear_difference(const Linear *a, const Linear *b, int64_t *difference);

Interval linear_interval(const Linear *a);

/* Whether it may pass this end of 64 bits, judged by the limits of its atoms alone. */
bool linear_may_pass(const Linear *form, End end);

/* Whether it has one value throughout a run of `scope`, as nothing in it is defined there. */
bool linear_is_invariant(const Linear *a, const Op *scope);
bool atom_is_invariant(const Atom *atom, const Op *scope);

/* Whether the value occurs in it, at any depth. */
bool linear_mentions(const Linear *a, const Value *value);

/* The factor of the term that is this value alone, or 0. */
int64_t linear_factor(const Linear *a, const Value *value);

/* Whether `a` <= `b` is proved, from intervals or by the solver, given the spans of induction
 * variables. */
bool linear_proves_at_most(Linears *linears, const Linear *a, const Linear *b);

/* Whether index arithmetic is proved to compute the form without overflow, so that it may be built
 * as a bound, a size or a side of a comparison. `reached` are the spans, if any, of loops that the
 * program reaches whenever the form matters: MAX_EXTENT limits their upper bounds. */
bool linear_fits(Linears *linears, const Linear *form, const Span *reached, size_t count);

/* From the IR */

/* The signed value of an integer or index. Never NULL. The induction variable of a loop that
 * runs exactly once is its lower bound. */
const Linear *linear_of(Linears *linears, Value *value);

const Linear *linear_of_mixed(Linears *linears, MixedIndex index);

/* Over unbounded integers, but for what it divides. The value of the expression is its wrap. */
const Linear *linear_of_affine(Linears *linears, const AffineExpr *expr, size_t dim_count,
                               ValueList operands);

/* The size of a dimension of a ranked memref or tensor, seen through views and allocations. */
const Linear *linear_of_size(Linears *linears, Value *shaped, size_t dimension);

/* It holds wherever the program reaches the loop. */
Span linear_span(Linears *linears, const Loop *loop, size_t dim);

/* Not positive for a loop that does not run. NULL unless the step is a constant. */
const Linear *span_trip_count(Linears *linears, Span span);

/* Whether every dimension of the loop is proved to run at least once. */
bool linear_loop_runs(Linears *linears, const Loop *loop);

/* Any other step is undefined only where its loop is reached, so that loop can't move outward. */
bool linear_steps_are_positive(Linears *linears, const Loop *loop);

/* To be called on a loop whose bounds changed, and on ops whose operands were given other values.
 * Forgets the values that the op and its regions define. */
void linears_forget(Linears *linears, const Op *root);

#endif
