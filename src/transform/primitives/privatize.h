/* Gives each iteration its own copy of a buffer that every iteration writes before it reads. That
 * removes the dependences which the buffer alone causes.
 *
 *   for i                       for i
 *     for j in 0..m               own = alloc(m)
 *       t[j] = f(i, j)    ->      for j in 0..m
 *     g(t[0..m])                    own[j] = f(i, j)
 *                                 g(own[0..m])
 *
 * If what the loop leaves in the buffer may be read, its last iteration is cut off and keeps the
 * buffer. A copy is as large as what one iteration writes. */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_PRIVATIZE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_PRIVATIZE_H

#include "ir/limits.h"
#include "transform/primitives/primitive.h"

typedef struct {
    Refusal refusal;
    Op *loop;
    Op *home; /* the innermost loop, this or one in it, whose iterations each define the buffer */
    Value *buffer;
    Span box[MAX_RANK]; /* the elements that they define */
    bool is_live_after;
} Privatization;

/* The buffer comes from outside the loop. */
Privatization privatization_plan(Analysis *analysis, Op *loop, Value *buffer);

/* The loop's outermost variable stays with the iterations that have copies. */
void buffer_privatize(Analysis *analysis, const Privatization *plan);

#endif
