/* Keeps types and attributes in proportion to the input. Forty aliases that each name the last
 * one twice would otherwise spell a terabyte, and a long chain would overflow the stack. */
#ifndef PLOOPT_IR_BULK_H
#define PLOOPT_IR_BULK_H

#include "ir/type.h"

static inline void bulk_add_part(Bulk *whole, Bulk part) {
    whole->length = part.length < SIZE_MAX - whole->length ? whole->length + part.length : SIZE_MAX;
    if (whole->depth <= part.depth)
        whole->depth = part.depth + 1;
}

/* Fails, at `cx->reading_at`, where it is too deep or too long. */
void bulk_check(Context *cx, Bulk bulk);

#endif
