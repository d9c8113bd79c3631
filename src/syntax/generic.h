/* The attributes of an op as its generic form has them. */
#ifndef PLOOPT_SYNTAX_GENERIC_H
#define PLOOPT_SYNTAX_GENERIC_H

#include "ir/op.h"

typedef struct {
    const Attr *properties, *attrs; /* either may be NULL */
} GenericAttrs;

/* Whether the op was read in generic form and is to be printed as it was. */
bool op_stays_generic(const Op *op);

/* Undoes what syntax/normalize.c did, as far as MLIR needs that. */
GenericAttrs generic_attrs_of(Context *cx, const Op *op);

#endif
