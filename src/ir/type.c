#include "ir/type.h"

#include "ir/attr.h"
#include "ir/bulk.h"
#include "ir/limits.h"
#include "ir/spelling.h"
#include "support/checked.h"

#include <assert.h>

static size_t shape_size(const Type *type) {
    return type->rank > 0 ? (size_t)type->rank * sizeof *type->shape : 0;
}

static bool is_known_by_text(const Type *type) {
    return type->kind == TYPE_OPAQUE || (type->kind == TYPE_FLOAT && type->format == FLOAT_OTHER);
}

static uint64_t hash_list(uint64_t hash, TypeList list) {
    for (size_t i = 0; i < list.count; i++)
        hash = hash_mix(hash, (uintptr_t)list.items[i]);
    return hash_mix(hash, list.count);
}

static uint64_t hash_type(const Type *type) {
    uint64_t hash = hash_mix(type->kind, (uint64_t)type->width << 16 | type->signedness << 8);
    if (is_known_by_text(type))
        return hash_bytes(hash, type->text.chars, type->text.length);
    if (type_is_scalar(type))
        return hash;
    if (!type->element)
        return hash_list(hash_list(hash, type->inputs), type->results);
    for (int i = 0; i < type->rank; i++)
        hash = hash_mix(hash, (uint64_t)type->shape[i]);
    hash = hash_mix(hash, (uintptr_t)type->layout + 31 * (uintptr_t)type->memory_space);
    return hash_mix(hash, (uintptr_t)type->element + type->scalable);
}

static bool lists_equal(TypeList a, TypeList b) {
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.items, b.items, a.count * sizeof(const Type *)) == 0);
}

static bool matches(const void *item, const void *key) {
    const Type *a = item, *b = key;
    if (a->kind != b->kind || a->format != b->format)
        return false;
    if (is_known_by_text(a))
        return text_equal(a->text, b->text);
    if (type_is_scalar(a))
        return a->width == b->width && a->signedness == b->signedness;
    if (!a->element)
        return lists_equal(a->inputs, b->inputs) && lists_equal(a->results, b->results);
    return a->element == b->element && a->rank == b->rank && a->scalable == b->scalable &&
           a->layout == b->layout && a->memory_space == b->memory_space &&
           (a->rank <= 0 || memcmp(a->shape, b->shape, shape_size(a)) == 0);
}

static bool is_identity_layout(const Attr *layout) {
    if (!layout || layout->kind != ATTR_AFFINE_MAP)
        return false;
    AffineMap map = *layout->map;
    map.symbol_count = 0;
    return affine_map_is_identity(&map);
}

static void normalize(Type *type) {
    if (type->kind == TYPE_INDEX)
        type->width = 64;
    if (type->kind == TYPE_FLOAT && type->format != FLOAT_OTHER)
        type->width = float_width(type->format);
    if (type->kind != TYPE_MEMREF)
        return;
    if (is_identity_layout(type->layout))
        type->layout = NULL;
    const Attr *space = type->memory_space;
    if (space && space->kind == ATTR_INTEGER && space->integer == 0)
        type->memory_space = NULL;
}

static void add_part(Type *type, bool holds_map, Bulk bulk) {
    type->holds_map |= holds_map;
    bulk_add_part(&type->bulk, bulk);
}

static TypeList adopt_list(Context *cx, Type *type, TypeList list) {
    for (size_t i = 0; i < list.count; i++)
        add_part(type, list.items[i]->holds_map, list.items[i]->bulk);
    return (TypeList){arena_copy(&cx->arena, list.items, list.count * sizeof(const Type *)),
                      list.count};
}

static Text spell_once(Context *cx, Type *type) {
    if (is_known_by_text(type))
        return text_copy(&cx->arena, type->text);
    /* The text of every type is kept, so it is their sum that must stay in proportion. */
    Bulk total = {cx->type_text_size, 0};
    bulk_add_part(&total, type->bulk);
    bulk_check(cx, (Bulk){total.length, type->bulk.depth});

    Buffer buffer = {.heap = &cx->heap};
    type->text = (Text){0};
    spell_type(&(Speller){.out = &buffer}, type);
    Text text = text_copy(&cx->arena, buffer_text(&buffer));
    buffer_free(&buffer);
    cx->type_text_size += text.length;
    return text;
}

static Type *create(Context *cx, const Type *key) {
    Type *type = arena_copy(&cx->arena, key, sizeof *key);
    type->holds_map = false;
    type->bulk = (Bulk){0};
    type->shape = arena_copy(&cx->arena, key->shape, shape_size(key));
    type->inputs = adopt_list(cx, type, key->inputs);
    type->results = adopt_list(cx, type, key->results);
    if (type->element)
        add_part(type, type->element->holds_map, type->element->bulk);
    if (type->layout)
        add_part(type, type->layout->holds_map, type->layout->bulk);
    if (type->memory_space)
        add_part(type, type->memory_space->holds_map, type->memory_space->bulk);
    type->text = spell_once(cx, type);
    type->bulk.length = type->text.length;
    return type;
}

const Type *type_get(Context *cx, const Type *key) {
    assert(key->rank <= MAX_RANK);
    Type wanted = *key;
    normalize(&wanted);
    uint64_t hash = hash_type(&wanted);
    Type *type = hash_set_find(&cx->types, hash, matches, &wanted);
    if (!type) {
        type = create(cx, &wanted);
        cx->has_tensors |= type->kind == TYPE_TENSOR;
        hash_set_add(&cx->types, hash, type);
    }
    return type;
}

const Type *type_index(Context *cx) {
    if (!cx->index_type)
        cx->index_type = type_get(cx, &(Type){.kind = TYPE_INDEX});
    return cx->index_type;
}

const Type *type_bool(Context *cx) {
    if (!cx->bool_type)
        cx->bool_type = type_integer(cx, 1);
    return cx->bool_type;
}

const Type *type_integer(Context *cx, unsigned width) {
    return type_get(cx, &(Type){.kind = TYPE_INTEGER, .width = width});
}

const Type *type_float(Context *cx, FloatFormat format) {
    assert(format != FLOAT_OTHER);
    return type_get(cx, &(Type){.kind = TYPE_FLOAT, .format = format});
}

const Type *type_memref(Context *cx, const Type *element, int rank, const int64_t *shape) {
    return type_get(cx,
                    &(Type){.kind = TYPE_MEMREF, .element = element, .rank = rank, .shape = shape});
}

const Type *type_tensor(Context *cx, const Type *element, int rank, const int64_t *shape) {
    return type_get(cx,
                    &(Type){.kind = TYPE_TENSOR, .element = element, .rank = rank, .shape = shape});
}

const Type *type_function(Context *cx, TypeList inputs, TypeList results) {
    return type_get(cx, &(Type){.kind = TYPE_FUNCTION, .inputs = inputs, .results = results});
}

int64_t dynamic_add(int64_t a, int64_t b) {
    int64_t sum;
    return a != DYNAMIC && b != DYNAMIC && checked_add(a, b, &sum) ? sum : DYNAMIC;
}

int64_t dynamic_mul(int64_t a, int64_t b) {
    if (a == 0 || b == 0)
        return 0;
    int64_t product;
    return a != DYNAMIC && b != DYNAMIC && checked_mul(a, b, &product) ? product : DYNAMIC;
}

int64_t type_element_count(const Type *shaped) {
    if (shaped->rank == UNRANKED || type_dynamic_size_count(shaped) > 0)
        return DYNAMIC;
    int64_t count = 1;
    for (int i = 0; i < shaped->rank; i++)
        count = dynamic_mul(count, shaped->shape[i]);
    return count;
}

size_t type_dynamic_size_count(const Type *shaped) {
    size_t count = 0;
    for (int i = 0; i < shaped->rank; i++)
        count += shaped->shape[i] == DYNAMIC;
    return count;
}

size_t type_byte_size(const Type *scalar) { return scalar->width ? (scalar->width + 7) / 8 : 1; }

/* Adds `factor` times a layout expression to the strides and the offset. */
static bool add_layout_term(const AffineExpr *expr, int64_t factor, int64_t *strides,
                            int64_t *offset) {
    if (!expr->has_dims) {
        int64_t term = expr->kind == AFFINE_CONSTANT ? expr->value : DYNAMIC;
        *offset = dynamic_add(*offset, dynamic_mul(factor, term));
        return true;
    }
    switch (expr->kind) {
    case AFFINE_DIM:
        strides[expr->value] = dynamic_add(strides[expr->value], factor);
        return true;
    case AFFINE_ADD:
        return add_layout_term(expr->left, factor, strides, offset) &&
               add_layout_term(expr->right, factor, strides, offset);
    case AFFINE_MUL: {
        int64_t scale = expr->right->kind == AFFINE_CONSTANT ? expr->right->value : DYNAMIC;
        return !expr->right->has_dims &&
               add_layout_term(expr->left, dynamic_mul(factor, scale), strides, offset);
    }
    default:
        return false;
    }
}

bool type_strides(const Type *memref, int64_t *strides, int64_t *offset) {
    const Attr *layout = memref->layout;
    *offset = 0;
    if (!layout) {
        /* MLIR leaves the strides outside an empty dimension unknown. */
        int64_t stride = 1;
        for (int i = memref->rank - 1; i >= 0; i--) {
            strides[i] = stride;
            stride = memref->shape[i] ? dynamic_mul(stride, memref->shape[i]) : DYNAMIC;
        }
        return true;
    }
    size_t rank = (size_t)memref->rank;
    if (layout->kind == ATTR_STRIDED && layout->count == rank) {
        for (size_t i = 0; i < rank; i++)
            strides[i] = layout->numbers[i];
        *offset = layout->integer;
        return true;
    }
    if (layout->kind != ATTR_AFFINE_MAP || layout->map->result_count != 1 ||
        layout->map->dim_count != rank)
        return false;
    for (size_t i = 0; i < rank; i++)
        strides[i] = 0;
    return add_layout_term(layout->map->results[0], 1, strides, offset);
}
