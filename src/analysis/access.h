/* The memory that ops touch, as subscripts of the buffer beneath their views. */
#ifndef PLOOPT_ANALYSIS_ACCESS_H
#define PLOOPT_ANALYSIS_ACCESS_H

#include "analysis/alias.h"
#include "analysis/linear.h"
#include "analysis/machine.h"

typedef struct AccessPair AccessPair;
typedef VEC(AccessPair) AccessPairVec;

/* What a pass knows of one function. */
typedef struct {
    Context *cx;
    Arena *arena;
    ModuleFacts *facts;
    Aliases *aliases;
    Linears linears;
    const Machine *machine;
    AccessPairVec pairs; /* the memory that nests_share uses again and again */
    Map *symbol_limits;  /* NULL until symbol_limit is first asked */
} Analysis;

/* Takes one walk of the function. The rest is worked out when asked. */
Analysis *analysis_create(Context *cx, Arena *arena, ModuleFacts *facts, const Op *function);

typedef struct Access {
    Op *op;
    unsigned effects; /* a set of Effects */
    Value *memref;    /* the op's operand */
    Storage *storage; /* NULL may be anything */
    /* The deepest memref that the subscripts could be carried to; usually the root. Accesses with
     * one base touch one element exactly when their subscripts are equal. A global's base is one of
     * the ops that get it, so it serves to compare and not to build with. */
    Value *base;
    /* One for each dimension of the base, none of them NULL. NULL for any element. */
    const Linear *const *subscripts;
    /* For a load or store of a vector, which has no subscripts itself: an access whose subscripts
     * range over all that its lanes may touch. They serve to compare and not to build with. */
    const struct Access *lanes;
} Access;

typedef VEC(Access) AccessVec;

static inline bool access_writes(const Access *access) {
    return (access->effects & (EFFECT_WRITE | EFFECT_FREE)) != 0;
}

/* The most that is known of which elements it may touch. */
static inline const Access *access_by_lane(const Access *access) {
    return access->lanes ? access->lanes : access;
}

static inline size_t access_rank(const Access *access) { return (size_t)access->base->type->rank; }

/* memref.load, affine.load, memref.store and affine.store: the ops on a single element. */
static inline bool op_is_load(const Op *op) {
    return op_is(op, OP_MEMREF_LOAD) || op_is(op, OP_AFFINE_LOAD);
}

static inline bool op_is_store(const Op *op) {
    return op_is(op, OP_MEMREF_STORE) || op_is(op, OP_AFFINE_STORE);
}

/* Of a load or store. What a store writes is its operand 0. */
static inline Value *op_memref(const Op *op) { return op_operand(op, op_is_store(op)); }

/* A subscript of a load or store as it is written, in the dimensions of its own operand. */
const Linear *op_subscript(Linears *linears, const Op *op, size_t dimension);

/* Of a load or store. */
Access access_of(Analysis *analysis, const Op *op);

/* Whether the two name one element whenever their atoms have the same values. */
bool access_same_element(const Access *a, const Access *b);

bool access_base_is_invariant(const Access *access, const Op *scope);

/* Whether it names one element throughout a run of `scope`. */
bool access_is_invariant(const Access *access, const Op *scope);

/* All that an op and its regions may touch. */
typedef struct {
    AccessVec accesses; /* in the order of the text */
    /* The first op that may also touch any exposed storage, and do what can't be reordered, such
     * as printing. Its operands are among the accesses. */
    const Op *unknown;
    /* The first op that may not return: an unknown one, or one that may never end. What follows it
     * may not run before it, if that writes or can trap. */
    const Op *barrier;
} Footprint;

Footprint footprint_of(Analysis *analysis, const Op *root);

/* Adds what the op itself touches, leaving out its regions. */
void footprint_add_op(Analysis *analysis, Footprint *footprint, const Op *op);

/* Whether an unknown op may touch it without being handed it. */
static inline bool access_is_exposed(const Access *access) {
    return !access->storage || access->storage->is_exposed;
}

#endif
