/* Follows the attributes that a user put on loops through a pipeline. A pass that rebuilds a loop
 * need not think of them: they are put back where the loop is still there as one, and a remark
 * names those that are lost. */
#ifndef PLOOPT_DRIVER_LOOP_ATTRS_H
#define PLOOPT_DRIVER_LOOP_ATTRS_H

#include "ir/op.h"

typedef struct AnnotatedLoop AnnotatedLoop;
typedef VEC(AnnotatedLoop *) AnnotatedLoops;

AnnotatedLoops annotated_loops_in(Context *cx, Arena *arena, const Op *module);

/* To be called after each pass that changed something. */
void annotated_loops_follow(Context *cx, Arena *scratch, AnnotatedLoops *loops, Op *module,
                            const char *pass);

#endif
