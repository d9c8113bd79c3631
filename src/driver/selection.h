/* Which parts of a module the passes of a pipeline get: -function, -loop and `ploopt.keep`.
 *
 * A function pass runs on roots. Those are the chosen functions, or under -loop an
 * scf.execute_region that stands around the chosen loops of a block until the pipeline ends. */
#ifndef PLOOPT_DRIVER_SELECTION_H
#define PLOOPT_DRIVER_SELECTION_H

#include "driver/shield.h"
#include "passes/pass.h"

/* An empty list does not limit. */
typedef struct {
    VEC(Text) functions;
    VEC(size_t) lines;
    bool
        may_miss; /* whether the module is one of several parts, so that a name need not be in it */
} Choice;

typedef struct {
    Context *cx;
    Arena *arena;
    const Choice *choice; /* NULL where all is open to the passes, whatever is marked */
    Op *module;
    OpVec wrappers;
    Map bystanders; /* the loops that stand between chosen ones */
    bool has_marks;
} Selection;

/* Raises STATUS_BAD_USAGE where a function or loop is not there. */
Selection selection_begin(Context *cx, Arena *arena, Op *module, const Choice *choice);
void selection_end(Selection *selection);

/* The root after `previous`, which is NULL at first. */
Op *selection_next_root(const Selection *selection, const PassInfo *pass, const Op *previous);

/* Hides what the pass must not see in a root. */
void selection_shield_root(const Selection *selection, const PassInfo *pass, Shield *shield,
                           Op *root);

/* The same for a pass over the module. False if it must not run at all. */
bool selection_shield_module(const Selection *selection, const PassInfo *pass, Shield *shield);

#endif
