/* All the state of one user of the library. Nothing is shared between contexts. */
#ifndef PLOOPT_IR_CONTEXT_H
#define PLOOPT_IR_CONTEXT_H

#include "ir/primitive.h"
#include "support/arena.h"
#include "support/diagnostic.h"
#include "support/hash.h"
#include "support/map.h"
#include "support/name.h"
#include "support/text.h"

#include <stdint.h>

typedef struct Type Type;
typedef struct Attr Attr;
typedef struct Signature Signature;
typedef struct Machine Machine;

typedef struct {
    Trap trap;
    Heap heap;
    Arena arena; /* the IR and all that is interned; lives as long as the context */
    Diagnostics diagnostics;
    HashSet names, types, attrs, affine_exprs;
    Map op_infos;                 /* Name -> OpInfo */
    Map map_lists;                /* an array attribute of affine maps -> the maps as a C array */
    const Signature **signatures; /* by the kind of op, as far as they have been needed */
    const Machine *machine;       /* the target, or NULL for the default: see machine_of */
    const Type *index_type, *bool_type;
    uint32_t op_count, value_count; /* the next ids */
    bool has_function_users;        /* whether any op was made that may call or name a function */
    bool has_tensors;               /* whether any type is a tensor */
    bool has_maps;                  /* whether any attribute is an affine map or set */
    bool has_written_bodies;        /* whether a named linalg op was read with its body */
    PrimitiveCounts applied;
    /* Without these, no walk of the module need look for them. */
    bool has_own_attrs, has_loop_attrs, has_launches; /* ploopt.*, any on a loop, and gpu.launch */
    size_t type_text_size;
    SourceOffset reading_at; /* where to report a type or attribute that passes a limit */
} Context;

/* Allocates nothing. The context points into itself, so it must not move afterwards. */
void context_init(Context *cx);
void context_free(Context *cx);

static inline const Name *context_name(Context *cx, Text text) {
    return name_intern(&cx->names, text);
}

PRINTF_LIKE(4, 5)
void context_report(Context *cx, Severity severity, SourceOffset offset, const char *format, ...);

/* Reports an error and raises STATUS_BAD_INPUT. */
PRINTF_LIKE(3, 4)
_Noreturn void context_fail(Context *cx, SourceOffset offset, const char *format, ...);

#endif
