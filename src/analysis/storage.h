/* The classes of one function taken alone: what alias.c and module_facts.c share. */
#ifndef PLOOPT_ANALYSIS_STORAGE_H
#define PLOOPT_ANALYSIS_STORAGE_H

#include "analysis/alias.h"
#include "ir/value_map.h"
#include "support/map.h"

struct Aliases {
    ModuleFacts *facts;
    Arena *arena;
    const Op *function;
    ValueMap of_root; /* Value -> Storage */
    Map of_global;    /* the defining Op -> Storage */
    Map first_get;    /* the defining Op -> the Value that stands for the global */
    VEC(Storage *) all;
    Storage *unknown;        /* of memrefs that come from who knows where; NULL without any */
    Storage *shared_globals; /* of those that a caller may also pass; NULL without any */
    bool reaches_outside;    /* it holds an unknown op, leaks a buffer or names a mutable global */
    bool arguments_overlap;  /* false in a function taken alone */
};

/* As if no argument overlapped anything. */
Aliases *aliases_of_function_alone(ModuleFacts *facts, Arena *arena, const Op *function);

/* Whether it is not constant, and code outside the module may have its address: it is public, or
 * some function lets it out. */
bool facts_global_is_shared(ModuleFacts *facts, const Op *global);

/* Whether the memref, itself and through views, is only read, written, measured and freed. */
bool memref_stays_local(const Value *memref, Arena *arena, OpVec *users);

/* For a call whose effects are known. */
bool facts_call_may_return_argument(ModuleFacts *facts, const Op *call);

#endif
