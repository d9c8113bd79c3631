/* Temporaries whose elements are given by formulas, and the loads that read them. */
#ifndef PLOOPT_PASSES_FORWARD_PRODUCER_H
#define PLOOPT_PASSES_FORWARD_PRODUCER_H

#include "passes/forward/forward.h"
#include "transform/timeline.h"

/* A store, with the loops that repeat it. */
typedef struct {
    Access store;
    Op *nest;      /* around the store, in the temporary's block */
    ValueVec ivs;  /* of the loops from the store up to the nest */
    OpVec formula; /* the ops of the nest that give the stored value, each after its operands */
    bool has_loop; /* among those, such as a sum */
} Producer;

typedef struct {
    Value *buffer;
    Block *block;            /* the innermost that holds all its loads and stores */
    VEC(Producer) producers; /* in the order in which they run, each in a nest of its own */
    AccessVec loads;         /* all after the producers */
    Op *last;                /* the last op of the block that holds a load */
} Temporary;

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Timeline *timeline;
} Forwarder;

/* The buffers that are stored to, in the order of the text. */
ValueVec stored_buffers(Arena *arena, Op *function);

/* False unless it is a local buffer that at most so many nests fill, before any load. */
bool temporary_find(Forwarder *f, Value *buffer, size_t most_producers, Temporary *temporary);

/* False if the stored value depends on more than loads and the loops' variables. */
bool producer_find_formula(Forwarder *f, Producer *p);

/* Whether what the formula reads stays as it is until the last load. Adds the deallocations that
 * would have to wait to `frees`. */
bool producer_inputs_stay(Forwarder *f, const Temporary *t, const Producer *p, OpVec *frees);

/* Whether the load stands in a contraction, which evaluates its operands as it packs them. */
bool load_is_in_product(Analysis *analysis, const Temporary *t, const Op *load);

/* The position among the variables of the one that the subscript is, but for an invariant, or the
 * count of them. */
size_t producer_variable_in(Linears *linears, const Producer *p, const Linear *subscript);

/* The formula again, with these values for the variables. */
Value *build_formula(Forwarder *f, Builder *b, const Producer *p, const Linear *const *point);

/* Puts each element that is not NULL in the place of its load. All are built before any load goes,
 * since one load may be in the subscript of another. */
void temporary_replace_loads(const Temporary *t, Value **elements);

void producer_erase(Forwarder *f, const Producer *p);

/* Leaves the old one only its deallocation. */
void buffer_replace(Value *old, Value *replacement);

/* inline_cost.c: whether the formula is a few ops on the loops' variables, and reads nothing. */
bool producer_is_pattern(const Machine *machine, const Producer *p);

/* inline_cost.c: whether running the one producer's formula at each load, at its point, should be
 * faster than going through the buffer. */
bool inlining_pays(Analysis *analysis, const Temporary *t, const Linear **const *points,
                   bool fast_math);

#endif
