/* Attributes: the constant data of ops. They are interned: equal attributes have one address. */
#ifndef PLOOPT_IR_ATTR_H
#define PLOOPT_IR_ATTR_H

#include "ir/affine.h"
#include "ir/context.h"
#include "ir/type.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ATTR_UNIT,
    ATTR_INTEGER,     /* `integer`, sign-extended from the type's width: `true` is -1 */
    ATTR_FLOAT,       /* `bits` */
    ATTR_STRING,      /* `text`, unescaped */
    ATTR_SYMBOL,      /* `text`, then `items` for the nested names of @a::@b */
    ATTR_TYPE,        /* `type` */
    ATTR_ARRAY,       /* `items` */
    ATTR_DICTIONARY,  /* `entries`, sorted by name */
    ATTR_DENSE_ARRAY, /* array<i64: ...>: `numbers` (bits for floats); `type` is the element's */
    ATTR_DENSE,       /* dense<...>: `count` elements in `bytes`, a single one for a splat */
    ATTR_RESOURCE,    /* dense_resource<text> */
    ATTR_AFFINE_MAP,  /* `map` */
    ATTR_INTEGER_SET, /* `map` */
    ATTR_STRIDED,     /* strides in `numbers`, the offset in `integer` */
    ATTR_OPAQUE,      /* `text`, then `: type` if it has one: enums, other dialects' attributes,
                       * locations, and numbers and elements that the kinds above cannot hold */
} AttrKind;

typedef struct {
    const Name *name;
    const Attr *value;
} NamedAttr;

struct Attr {
    AttrKind kind;
    bool holds_map; /* the printer may have to spell it with an alias */
    Bulk bulk;
    const Type *type; /* or NULL */
    Text text;        /* NUL-terminated */
    union {
        int64_t integer;
        uint64_t bits;
    };
    size_t count; /* of whichever array the kind uses */
    union {
        const Attr *const *items;
        const NamedAttr *entries;
        const int64_t *numbers;
        const unsigned char *bytes; /* little-endian, type_byte_size to an element */
        const AffineMap *map;
    };
};

/* The attribute that `key` describes. Copies what it points to, sorts a dictionary, and makes a
 * splat of equal dense elements. */
const Attr *attr_get(Context *cx, const Attr *key);

const Attr *attr_unit(Context *cx);
const Attr *attr_integer(Context *cx, const Type *type, int64_t value);
const Attr *attr_i64(Context *cx, int64_t value);
const Attr *attr_float(Context *cx, const Type *type, double value);
const Attr *attr_string(Context *cx, Text text);
const Attr *attr_symbol(Context *cx, Text name);
const Attr *attr_type(Context *cx, const Type *type);
const Attr *attr_array(Context *cx, const Attr *const *items, size_t count);
const Attr *attr_dense_array(Context *cx, unsigned width, const int64_t *numbers, size_t count);
const Attr *attr_affine_map(Context *cx, AffineMap map);
const Attr *attr_identity_map(Context *cx, size_t dim_count);
const Attr *attr_strided(Context *cx, const int64_t *strides, size_t count, int64_t offset);

/* dense<[...]> : tensor<COUNTxiWIDTH> */
const Attr *attr_dense_integers(Context *cx, unsigned width, const int64_t *numbers, size_t count);

/* The bits of the element at a row-major position, zero-extended. */
uint64_t attr_dense_bits(const Attr *dense, size_t position);

/* The number of integers, and one of them, in a dense array, dense elements or an array. */
size_t attr_list_length(const Attr *list);
int64_t attr_list_integer(const Attr *list, size_t position);

/* #family<value>, as in #linalg.iterator_type<parallel> or #arith.fastmath<nnan,ninf>. */
const Attr *attr_enum(Context *cx, const char *family, Text value);

/* The value of such an attribute, or a string's text, since older IR spells enums as strings. */
Text attr_enum_value(const Attr *attr);

/* In these, NULL is the empty dictionary. A NULL value removes the entry. */
const Attr *dictionary_of(Context *cx, const NamedAttr *entries, size_t count);
const Attr *dictionary_with(Context *cx, const Attr *dictionary, const char *name,
                            const Attr *value);

/* The slow path of dictionary_get. */
const Attr *dictionary_search(const Attr *dictionary, Text name);

static inline const Attr *dictionary_get(const Attr *dictionary, const char *name) {
    enum { LONGEST_SCAN = 16 };
    Text wanted = text_of(name);
    if (dictionary && dictionary->count > LONGEST_SCAN)
        return dictionary_search(dictionary, wanted);
    for (size_t i = 0; dictionary && i < dictionary->count; i++)
        if (text_equal(dictionary->entries[i].name->text, wanted))
            return dictionary->entries[i].value;
    return NULL;
}

#endif
