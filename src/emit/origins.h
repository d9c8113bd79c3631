/* Which op of the input an op of the result comes from. Passes give what they build the place of
 * its source, so places tell. */
#ifndef PLOOPT_EMIT_ORIGINS_H
#define PLOOPT_EMIT_ORIGINS_H

#include "analysis/alias.h"

/* A map from places. Starts as `origins_create(arena)`. */
typedef struct {
    HashSet places;
    Map at_place;
} Origins;

Origins origins_create(Arena *arena);

/* Gives `origin` to the places of the op and all in its regions. */
void origins_add(Origins *origins, const Op *root, void *origin);

/* The origins are the ops of the functions' nests. */
Origins origins_of_nests(Context *cx, Arena *arena, ModuleFacts *facts, OpVec functions);

/* NULL if the place has none. */
void *origins_at(Origins *origins, SourceOffset offset);

typedef VEC(void *) OriginVec;

/* Those of the work in `root`, each once, in the order of the text. */
OriginVec origins_in(Origins *origins, const Op *root);

#endif
