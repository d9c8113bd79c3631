/* Types. They are interned: equal types have one address. */
#ifndef PLOOPT_IR_TYPE_H
#define PLOOPT_IR_TYPE_H

#include "ir/context.h"
#include "ir/floats.h"

#include <stdbool.h>
#include <stdint.h>

/* A `?` in a shape, stride, offset or static operand list. MLIR uses the same number. */
#define DYNAMIC INT64_MIN

enum { UNRANKED = -1 };

typedef enum {
    TYPE_INDEX,
    TYPE_INTEGER,
    TYPE_FLOAT,
    TYPE_MEMREF,
    TYPE_TENSOR,
    TYPE_VECTOR,
    TYPE_COMPLEX,
    TYPE_TUPLE,
    TYPE_FUNCTION,
    TYPE_OPAQUE, /* `none` and the types of other dialects: only their text is known */
} TypeKind;

typedef enum { SIGNLESS, SIGNED, UNSIGNED } Signedness;

typedef struct {
    const Type *const *items;
    size_t count;
} TypeList;

/* How large a type or attribute is when written out. Aliases can make that far more than the
 * input, in depth and in length. */
typedef struct {
    size_t length; /* roughly, in characters */
    unsigned depth;
} Bulk;

struct Type {
    TypeKind kind;
    Text text;      /* as MLIR spells it, without aliases; NUL-terminated */
    bool holds_map; /* the printer may have to spell it with an alias instead */
    Bulk bulk;

    unsigned width; /* in bits, of an index (64), an integer or a float */
    Signedness signedness;
    FloatFormat format;

    const Type *element; /* of a memref, tensor, vector or complex */
    int rank;            /* or UNRANKED */
    const int64_t *shape;
    uint32_t scalable;        /* a bit for each scalable dimension of a vector */
    const Attr *layout;       /* of a memref, NULL for the identity; a tensor's encoding */
    const Attr *memory_space; /* NULL for the default */

    TypeList inputs, results; /* of a function; a tuple's members are its inputs */
};

/* The type that `key` describes. Copies its arrays. Only floats of FLOAT_OTHER and opaque types
 * need `text`. Drops an identity layout and memory space 0, as MLIR does. */
const Type *type_get(Context *cx, const Type *key);

const Type *type_index(Context *cx);
const Type *type_bool(Context *cx);
const Type *type_integer(Context *cx, unsigned width);
const Type *type_float(Context *cx, FloatFormat format);
const Type *type_memref(Context *cx, const Type *element, int rank, const int64_t *shape);
const Type *type_tensor(Context *cx, const Type *element, int rank, const int64_t *shape);
const Type *type_function(Context *cx, TypeList inputs, TypeList results);

static inline bool type_is_memref(const Type *type) { return type->kind == TYPE_MEMREF; }

static inline bool type_is_shaped(const Type *type) {
    return type->kind == TYPE_MEMREF || type->kind == TYPE_TENSOR || type->kind == TYPE_VECTOR;
}

static inline bool type_is_integer_or_index(const Type *type) {
    return type->kind == TYPE_INTEGER || type->kind == TYPE_INDEX;
}

static inline bool type_is_scalar(const Type *type) {
    return type_is_integer_or_index(type) || type->kind == TYPE_FLOAT;
}

static inline const Type *type_element_or_self(const Type *type) {
    return type_is_shaped(type) ? type->element : type;
}

/* DYNAMIC where a size or the rank is unknown, or the product overflows. */
int64_t type_element_count(const Type *shaped);
size_t type_dynamic_size_count(const Type *shaped);

/* The bytes that a scalar takes in memory: its width rounded up, so 3 for an i24. */
size_t type_byte_size(const Type *scalar);

/* Arithmetic on sizes, strides and offsets, which gives DYNAMIC where the answer is unknown. */
int64_t dynamic_add(int64_t a, int64_t b);
int64_t dynamic_mul(int64_t a, int64_t b);

/* The strides and offset of a ranked memref, each possibly DYNAMIC. False where its layout has no
 * strided form. */
bool type_strides(const Type *memref, int64_t *strides, int64_t *offset);

#endif
