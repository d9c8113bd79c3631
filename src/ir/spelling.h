/* Types and attributes as mlir-opt spells them. This lives below the printer because types
 * cache their text and the verifier quotes it. */
#ifndef PLOOPT_IR_SPELLING_H
#define PLOOPT_IR_SPELLING_H

#include "ir/affine.h"
#include "ir/attr.h"
#include "ir/type.h"

#include <stdbool.h>

typedef struct {
    Buffer *out;
    /* If set, writes the alias of a map or set in its place. */
    void (*write_alias)(void *data, const Attr *map_or_set);
    /* If set, writes what stands for a dimension or symbol, such as `%i` or `symbol(%n)`. */
    void (*write_leaf)(void *data, const AffineExpr *leaf);
    void *data;
} Speller;

void spell_type(const Speller *speller, const Type *type);
void spell_attr(const Speller *speller, const Attr *attr);
void spell_affine_expr(const Speller *speller, const AffineExpr *expr);

/* `name = value`, or the name alone for a unit. */
void spell_named_attr(const Speller *speller, NamedAttr entry);

/* `(a, b) -> c` */
void spell_function_type(const Speller *speller, TypeList inputs, TypeList results);

/* In quotes, with escapes. */
void spell_string(Buffer *out, Text text);

/* Bare if it is an identifier, otherwise as a string. */
void spell_name(Buffer *out, Text text);

#endif
