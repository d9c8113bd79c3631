/* What a memref may point into.
 *
 * Stripping views from a memref gives its root. Allocations, arguments and globals are roots that
 * are known to be apart, except that an argument may be a global that other modules see. Any other
 * root (a select, a region's or a call's result) shares a Storage with everything that may flow
 * into it. */
#ifndef PLOOPT_ANALYSIS_ALIAS_H
#define PLOOPT_ANALYSIS_ALIAS_H

#include "ir/op.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    EFFECT_READ = 1 << 0,
    EFFECT_WRITE = 1 << 1,
    EFFECT_FREE = 1 << 2,
} Effect;

/* What holds across the functions of a module. It is worked out when first asked, and stays true
 * while passes keep what each function does. */
typedef struct ModuleFacts ModuleFacts;

ModuleFacts *module_facts_compute(Context *cx, Arena *arena, Op *module, bool args_may_alias);

/* Whether a memref argument may overlap another one, itself or a global. */
bool facts_arguments_may_overlap(ModuleFacts *facts, const Op *function);

/* What a call may do to each operand, as a set of Effects. NULL if the callee is external or
 * recursive, holds an unknown op, or touches a global that is not constant. */
const uint8_t *facts_call_effects(ModuleFacts *facts, const Op *call);

/* For a call whose effects are known. */
bool facts_call_may_not_end(ModuleFacts *facts, const Op *call);

/* What a symbol reference of the op names, or NULL. */
Op *facts_find_symbol(ModuleFacts *facts, const Op *user, const Attr *reference);

/* The global of this memref.get_global, if it is a private constant that no other op names. */
Op *facts_unshared_constant(Context *cx, ModuleFacts *facts, const Op *get);

/* A class of memrefs. Those of different classes never overlap. */
typedef struct Storage {
    struct Storage *merged_into;
    bool is_exposed; /* an unknown op may reach it without being handed it */
    bool is_visible; /* the caller may see it: an argument, a global or a returned buffer */
    bool has_argument, has_global;
} Storage;

/* The classes of one function. They stay valid while ops move and while views and allocations
 * that are only accessed are added. */
typedef struct Aliases Aliases;

Aliases *aliases_compute(ModuleFacts *facts, Arena *arena, const Op *function);

/* NULL, which may be anything, for a root that was made later and whose flow is not known. */
Storage *aliases_storage(Aliases *aliases, Value *memref);

bool aliases_may_overlap(Aliases *aliases, Value *a, Value *b);

/* Whether different subscripts are sure to name different elements. */
bool aliases_is_injective(const Aliases *aliases, Value *memref);

/* One value for all those that get the same global; any other memref itself. */
Value *aliases_representative(Aliases *aliases, Value *memref);

Value *memref_root(Value *memref);

/* Whether the value is the result of an allocation that, itself and through views, is only read,
 * written, measured and freed by ops whose effects are known, and that no other thread shares. Then
 * `users`, unless it is NULL, gets those ops and the views, in no particular order. */
bool allocation_is_local(Value *memref, Arena *arena, OpVec *users);

/* The same for one use of any memref. */
bool use_is_local(const Use *use, Arena *arena, OpVec *users);

#endif
