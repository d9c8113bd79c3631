/* Takes ops out of a pass's sight, so that no pass has to remember to leave them alone. An op's
 * place is held by an unknown op that uses the same values and names the same symbols. */
#ifndef PLOOPT_DRIVER_SHIELD_H
#define PLOOPT_DRIVER_SHIELD_H

#include "ir/op.h"

typedef struct HiddenBody HiddenBody;

/* Starts as `shield_create(cx, arena)`. */
typedef struct {
    Context *cx;
    Arena *arena;
    Map holders; /* the OpInfo of a stand-in -> a block of the op, whose arguments it uses */
    VEC(HiddenBody *) bodies;
} Shield;

static inline Shield shield_create(Context *cx, Arena *arena) {
    return (Shield){.cx = cx, .arena = arena, .holders.arena = arena};
}

void shield_hide_op(Shield *shield, Op *op);

/* Leaves a declaration, which counts as named from outside the module. */
void shield_hide_body(Shield *shield, Op *function);

/* Puts back all that was hidden in `root`. Where a pass copied a stand-in, the op is copied. */
void shield_restore(Shield *shield, Op *root);

#endif
