/* What is known of each kind of op. The rows are in ops.def. */
#ifndef PLOOPT_IR_OP_TABLE_H
#define PLOOPT_IR_OP_TABLE_H

#include "ir/context.h"

#include <stdint.h>

/* An op with none of the effect traits may read, write and keep whatever it can reach. */
typedef enum {
    /* Effects */
    PURE = 1 << 0,           /* touches no memory */
    NESTED_EFFECTS = 1 << 1, /* does only what its regions do */
    LOADS = 1 << 2,          /* reads its one memref operand */
    STORES = 1 << 3,         /* writes its one memref operand */
    COPIES = 1 << 4,         /* reads its inputs, and overwrites the outputs that follow them */
    ALLOCATES = 1 << 5,      /* its result is a new buffer */
    FREES = 1 << 6,
    STRUCTURED = 1 << 7, /* a linalg op that ir/linalg.h describes */
    MAY_TRAP = 1 << 8,   /* undefined for some operands, so it may not run speculatively */
    UPDATES = 1 << 27,   /* may read and write its memref operands, and touches nothing else */

    /* Structure */
    TERMINATOR = 1 << 9,
    ISOLATED = 1 << 10,     /* its regions use no value from outside */
    LOOP = 1 << 11,         /* a counted loop that the loop view covers */
    VIEW = 1 << 12,         /* its first result points into its first operand */
    NEEDS_AFFINE = 1 << 26, /* the affine loops around it must stay affine */

    /* Values */
    ELEMENTWISE = 1 << 13,
    SAME_TYPE = 1 << 14, /* its operands and results have one type */
    COMMUTATIVE = 1 << 15,
    ON_FLOATS = 1 << 16,
    ON_INTEGERS = 1 << 17,
    APPROXIMATE =
        1 << 20, /* its last bits depend on the library or the target, so it is not folded */

    /* Reading */
    ADOPTED = 1 << 24, /* an earlier release passed it through in generic form, so where that form
                        * breaks the op's rules it is still read, as an unknown op */
    STAYS_GENERIC = 1 << 25, /* an adopted op that is printed in generic form if it was read so */
} Trait;

typedef enum {
    OP_UNKNOWN,
#define OP(kind, name, traits, signature, syntax) OP_##kind,
#define SYNONYM(row, name, kind, traits, syntax) OP_##row,
#include "ir/ops.def"
#undef SYNONYM
#undef OP
    OP_KIND_COUNT
} OpKind;

typedef struct {
    OpKind kind;
    uint32_t traits;
    Text name;             /* NUL-terminated */
    const char *signature; /* NULL for an unknown op or a synonym */
    const char *syntax;    /* NULL for an op that is always generic */
    OpKind row; /* not the kind for a synonym, which only reading and printing tell apart */
} OpInfo;

const OpInfo *op_info(OpKind kind);

/* The row with this name, or one of kind OP_UNKNOWN that the context keeps. */
const OpInfo *op_info_named(Context *cx, const Name *name);

/* A row of kind OP_UNKNOWN, whether or not the name is known. The name must outlive the context. */
const OpInfo *op_info_unknown(Context *cx, Text name);

#endif
