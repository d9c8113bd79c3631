/* Seeded arguments for a function. The same plan gives the same arguments in any interpreter. */
#ifndef PLOOPT_INTERP_INPUTS_H
#define PLOOPT_INTERP_INPUTS_H

#include "interp/array.h"
#include "support/npy.h"
#include "support/random.h"

typedef struct {
    int64_t size;                 /* of each dynamic dimension */
    int64_t least, most;          /* of each integer argument */
    bool is_signed;               /* whether elements and float arguments may be negative */
    bool is_ragged;               /* each dimension is one longer than the next inner one */
    bool overlaps;                /* buffers of one element type share storage */
    const NpyArray *const *given; /* may be NULL; as the values of CallArguments */
} InputPlan;

/* The largest magnitudes of elements. */
typedef struct {
    bool is_signed;
    int64_t integer;
    double real;
} ElementRange;

/* Each of `arguments` holds a reference. Faults on a type that the interpreter lacks. */
void inputs_make(Interpreter *m, TypeList types, const InputPlan *plan, uint64_t seed,
                 Slot *arguments);

void inputs_fill(Interpreter *m, Random *random, const Array *array, ElementRange range);

#endif
