/* Deep copies of ops. */
#ifndef PLOOPT_IR_CLONE_H
#define PLOOPT_IR_CLONE_H

#include "ir/builder.h"
#include "support/map.h"

/* What `mapping` (Value -> Value) puts in the place of a value: itself, if it has no entry. */
static inline Value *value_mapped(const Map *mapping, Value *value) {
    Value *mapped = map_get(mapping, value);
    return mapped ? mapped : value;
}

/* The copy uses the mapped operands and keeps names and places. Each value that it defines is
 * added to the mapping. It is in no block. */
Op *op_clone(Context *cx, const Op *op, Map *mapping);

Op *build_clone(Builder *b, const Op *op, Map *mapping);

/* Clones all of the block's ops but its terminator. */
void build_block_clone(Builder *b, const Block *block, Map *mapping);

#endif
