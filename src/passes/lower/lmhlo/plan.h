/* How a run of lmhlo ops becomes nests.
 *
 * An op whose output must be stored is a root of a nest. Any other is computed where a consumer
 * demands one of its elements, so it needs no buffer. An iteration does all its loads before its
 * stores. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_PLAN_H
#define PLOOPT_PASSES_LOWER_LMHLO_PLAN_H

#include "passes/lower/lmhlo/nest_builder.h"

typedef struct PlannedNest PlannedNest;
typedef struct Demand Demand;
typedef struct PlannedOp PlannedOp;
typedef struct IndexValues IndexValues;

/* A row-major position, which elementwise ops and reshapes pass on to their inputs unchanged. */
typedef struct {
    PlannedNest *nest;
    unsigned guard_count; /* the pads and concatenations on the way from the root */
    Map demand_of;        /* PlannedOp -> Demand */
    IndexValues *code;    /* set as the nest is built */
} ElementIndex;

/* Where an op reads an input. */
typedef enum {
    READ_IN_STEP,   /* at its own index */
    READ_ELSEWHERE, /* at an index that follows from its own */
    READ_GUARDED,   /* likewise, but only for some elements */
    READ_INITIAL,   /* once, as the initial value of a reduction */
    READ_LIST,      /* once, as offsets or strides */
    READ_NEVER,     /* a shape, for which the output's own stands */
} Reading;

Reading reading_of(const Op *op, size_t operand);

/* One op of the run. */
struct PlannedOp {
    Op *op;
    PlannedOp **producers; /* for each input; NULL for contents from before the run */
    VEC(Demand *) demands;
    PlannedNest *nest; /* where it is a root, or NULL */
    bool is_loaded;    /* its consumers run in later nests, and read its buffer */
    bool is_listed;    /* an op reads its output as a list */
};

/* One element of an op's output. For a reduction, one element of its inputs. */
struct Demand {
    PlannedOp *planned;
    ElementIndex *index;
    ElementIndex **inputs; /* NULL for an input that is read as a list or never */
    Value *value;          /* set as the nest is built */
};

struct PlannedNest {
    size_t number; /* in the plan */
    Value *space;  /* the buffer whose shape it goes through */
    bool has_reduction;
    ElementIndex *iteration, *prologue;
    VEC(Demand *) demands; /* consumers before their producers */
    VEC(Demand *) roots;   /* likewise */
};

typedef struct {
    VEC(PlannedNest *) nests; /* the last runs first */
    /* Whether no store can change what another iteration or op expects to read. Otherwise only a
     * single op can be built, in its own order. */
    bool is_safe;
    ValueVec temporaries; /* allocations whose contents only the run uses */
} Plan;

/* Each op must have passed form_refusal, and `shapes` must have learnt it. */
Plan plan_nests(Lowering *lowering, Shapes *shapes, Op *const *ops, size_t count);

#endif
