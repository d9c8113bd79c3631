/* Reorders the loops of a perfect nest. Bounds that depend on a loop that moves inside are solved
 * for it.
 *
 *   for i in 0..n               for j in 0..n-1
 *     for j in 0..i       ->      for i in j+1..n
 *       S(i, j)                     S(i, j)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_PERMUTE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_PERMUTE_H

#include "analysis/statements.h"
#include "transform/primitives/primitive.h"

typedef struct {
    Refusal refusal;
    Op *outer, *inner;
    size_t count;
    struct {
        Value *iv;
        Span span;
        bool is_parallel; /* it was, and carries nothing at its new depth */
    } loops[MAX_NEST_DEPTH];
    bool is_rectangular; /* all the bounds are values from outside the nest */
} Permutation;

/* `order` has the variables of some outermost ops of the perfect nest at `outer`, all of them, in
 * their new order. */
Permutation permutation_plan(Analysis *analysis, Op *outer, ValueList order, bool fast_math);

/* Returns the new outermost loop. Neighbouring parallel loops share an op where they can. */
Op *nest_permute(Analysis *analysis, const Permutation *plan);

/* Moves what stands between the loops of a rectangular perfect nest out of the way, if it can, so
 * that they form a Band. Returns the outermost loop. */
Op *nest_close_up(Analysis *analysis, Op *outer);

#endif
