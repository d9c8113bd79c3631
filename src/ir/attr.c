#include "ir/attr.h"

#include "ir/bulk.h"
#include "support/checked.h"

#include <assert.h>
#include <stdlib.h>

/* Lists this short are put together on the stack. */
enum { SHORT_LIST = 16 };

static bool has_map(const Attr *attr) {
    return attr->kind == ATTR_AFFINE_MAP || attr->kind == ATTR_INTEGER_SET;
}

/* The size of the array that `bytes` and its fellows point to. */
static size_t payload_size(const Attr *attr) {
    switch (attr->kind) {
    case ATTR_SYMBOL:
    case ATTR_ARRAY:
        return attr->count * sizeof(const Attr *);
    case ATTR_DICTIONARY:
        return attr->count * sizeof *attr->entries;
    case ATTR_DENSE_ARRAY:
    case ATTR_STRIDED:
        return attr->count * sizeof *attr->numbers;
    case ATTR_DENSE:
        return attr->count * type_byte_size(attr->type->element);
    default:
        return 0;
    }
}

static size_t results_size(const AffineMap *map) {
    return map->result_count * sizeof(const AffineExpr *);
}

static uint64_t hash_attr(const Attr *attr) {
    uint64_t hash = hash_mix(hash_mix(attr->kind, (uintptr_t)attr->type), attr->bits);
    if (attr->text.length)
        hash = hash_bytes(hash, attr->text.chars, attr->text.length);
    if (has_map(attr)) {
        hash = hash_mix(hash_mix(hash, attr->map->dim_count), attr->map->symbol_count);
        return hash_bytes(hash, attr->map->results, results_size(attr->map));
    }
    size_t size = payload_size(attr);
    return size ? hash_bytes(hash, attr->bytes, size) : hash;
}

static bool bytes_equal(const void *a, const void *b, size_t size) {
    return size == 0 || memcmp(a, b, size) == 0;
}

static bool maps_equal(const AffineMap *a, const AffineMap *b, bool are_sets) {
    return a->dim_count == b->dim_count && a->symbol_count == b->symbol_count &&
           a->result_count == b->result_count &&
           bytes_equal(a->results, b->results, results_size(a)) &&
           (!are_sets || bytes_equal(a->is_equality, b->is_equality, a->result_count));
}

static bool matches(const void *item, const void *key) {
    const Attr *a = item, *b = key;
    if (a->kind != b->kind || a->type != b->type || a->bits != b->bits ||
        !text_equal(a->text, b->text))
        return false;
    if (has_map(a))
        return maps_equal(a->map, b->map, a->kind == ATTR_INTEGER_SET);
    return a->count == b->count && bytes_equal(a->bytes, b->bytes, payload_size(a));
}

static const AffineMap *copy_map(Arena *arena, const AffineMap *map, bool is_set) {
    AffineMap *copy = arena_copy(arena, map, sizeof *map);
    copy->results = arena_copy(arena, map->results, results_size(map));
    copy->is_equality =
        is_set ? arena_copy(arena, map->is_equality, map->result_count * sizeof(bool)) : NULL;
    return copy;
}

static void measure(Attr *attr) {
    attr->holds_map = has_map(attr) || (attr->type && attr->type->holds_map);
    attr->bulk = (Bulk){.length = 1 + attr->text.length + attr->count};
    if (attr->type)
        bulk_add_part(&attr->bulk, attr->type->bulk);
    if (attr->kind != ATTR_ARRAY && attr->kind != ATTR_DICTIONARY)
        return;
    for (size_t i = 0; i < attr->count; i++) {
        const Attr *part = attr->kind == ATTR_ARRAY ? attr->items[i] : attr->entries[i].value;
        attr->holds_map |= part->holds_map;
        bulk_add_part(&attr->bulk, part->bulk);
    }
}

static const Attr *intern(Context *cx, const Attr *key) {
    uint64_t hash = hash_attr(key);
    Attr *attr = hash_set_find(&cx->attrs, hash, matches, key);
    if (attr)
        return attr;
    attr = arena_copy(&cx->arena, key, sizeof *key);
    attr->text = key->text.length ? text_copy(&cx->arena, key->text) : text_of("");
    if (has_map(key))
        attr->map = copy_map(&cx->arena, key->map, key->kind == ATTR_INTEGER_SET);
    else
        attr->bytes = arena_copy(&cx->arena, key->bytes, payload_size(key));
    cx->has_maps |= has_map(key);
    for (size_t i = 0; key->kind == ATTR_DICTIONARY && i < key->count; i++)
        cx->has_own_attrs |= text_starts_with(key->entries[i].name->text, "ploopt.");
    measure(attr);
    bulk_check(cx, attr->bulk);
    hash_set_add(&cx->attrs, hash, attr);
    return attr;
}

/* `short_list`, which holds SHORT_LIST items, or room for more. Give it back with return_list. */
static void *borrow_list(Context *cx, void *short_list, size_t count, size_t item_size) {
    return count <= SHORT_LIST ? short_list : heap_resize(&cx->heap, NULL, count * item_size);
}

static void return_list(Context *cx, void *list, size_t count) {
    if (count > SHORT_LIST)
        heap_free(&cx->heap, list);
}

static int compare_entries(const void *a, const void *b) {
    return text_compare(((const NamedAttr *)a)->name->text, ((const NamedAttr *)b)->name->text);
}

static const Attr *intern_dictionary(Context *cx, Attr key) {
    size_t sorted = 1;
    while (sorted < key.count &&
           compare_entries(key.entries + sorted - 1, key.entries + sorted) < 0)
        sorted++;
    if (sorted >= key.count)
        return intern(cx, &key);
    NamedAttr short_list[SHORT_LIST];
    NamedAttr *entries = borrow_list(cx, short_list, key.count, sizeof *entries);
    memcpy(entries, key.entries, payload_size(&key));
    qsort(entries, key.count, sizeof *entries, compare_entries);
    key.entries = entries;
    const Attr *dictionary = intern(cx, &key);
    return_list(cx, entries, key.count);
    return dictionary;
}

static const Attr *intern_dense(Context *cx, Attr key) {
    size_t size = type_byte_size(key.type->element);
    if (key.count > 1 && bytes_equal(key.bytes, key.bytes + size, (key.count - 1) * size))
        key.count = 1;
    return intern(cx, &key);
}

static int64_t wrap_to_width(uint64_t bits, unsigned width) {
    return width ? sign_extend(bits, width < 64 ? width : 64) : 0;
}

const Attr *attr_get(Context *cx, const Attr *key) {
    switch (key->kind) {
    case ATTR_INTEGER:
        return attr_integer(cx, key->type, key->integer);
    case ATTR_DICTIONARY:
        return intern_dictionary(cx, *key);
    case ATTR_DENSE:
        return intern_dense(cx, *key);
    default:
        return intern(cx, key);
    }
}

const Attr *attr_unit(Context *cx) { return intern(cx, &(Attr){.kind = ATTR_UNIT}); }

const Attr *attr_integer(Context *cx, const Type *type, int64_t value) {
    value = wrap_to_width((uint64_t)value, type->width);
    return intern(cx, &(Attr){.kind = ATTR_INTEGER, .type = type, .integer = value});
}

const Attr *attr_i64(Context *cx, int64_t value) {
    return attr_integer(cx, type_integer(cx, 64), value);
}

const Attr *attr_float(Context *cx, const Type *type, double value) {
    uint64_t bits = float_encode(type->format, value);
    return intern(cx, &(Attr){.kind = ATTR_FLOAT, .type = type, .bits = bits});
}

const Attr *attr_string(Context *cx, Text text) {
    return intern(cx, &(Attr){.kind = ATTR_STRING, .text = text});
}

const Attr *attr_symbol(Context *cx, Text name) {
    return intern(cx, &(Attr){.kind = ATTR_SYMBOL, .text = name});
}

const Attr *attr_type(Context *cx, const Type *type) {
    return intern(cx, &(Attr){.kind = ATTR_TYPE, .type = type});
}

const Attr *attr_array(Context *cx, const Attr *const *items, size_t count) {
    return intern(cx, &(Attr){.kind = ATTR_ARRAY, .items = items, .count = count});
}

const Attr *attr_dense_array(Context *cx, unsigned width, const int64_t *numbers, size_t count) {
    const Type *element = type_integer(cx, width);
    return intern(
        cx, &(Attr){.kind = ATTR_DENSE_ARRAY, .type = element, .numbers = numbers, .count = count});
}

const Attr *attr_affine_map(Context *cx, AffineMap map) {
    return intern(cx, &(Attr){.kind = ATTR_AFFINE_MAP, .map = &map});
}

const Attr *attr_identity_map(Context *cx, size_t dim_count) {
    const AffineExpr *short_list[SHORT_LIST];
    const AffineExpr **dims = borrow_list(cx, short_list, dim_count, sizeof(const AffineExpr *));
    for (size_t i = 0; i < dim_count; i++)
        dims[i] = affine_dim(cx, i);
    const Attr *map = attr_affine_map(
        cx, (AffineMap){.dim_count = dim_count, .result_count = dim_count, .results = dims});
    return_list(cx, dims, dim_count);
    return map;
}

const Attr *attr_strided(Context *cx, const int64_t *strides, size_t count, int64_t offset) {
    return intern(
        cx, &(Attr){.kind = ATTR_STRIDED, .numbers = strides, .count = count, .integer = offset});
}

static uint64_t low_bits(uint64_t bits, unsigned width) {
    return width < 64 ? bits & ((UINT64_C(1) << width) - 1) : bits;
}

const Attr *attr_dense_integers(Context *cx, unsigned width, const int64_t *numbers, size_t count) {
    assert(width <= 64);
    const Type *type = type_tensor(cx, type_integer(cx, width), 1, &(int64_t){(int64_t)count});
    size_t size = type_byte_size(type->element);
    unsigned char short_list[SHORT_LIST * sizeof *numbers];
    unsigned char *bytes = borrow_list(cx, short_list, count, size);
    for (size_t i = 0; i < count * size; i++)
        bytes[i] = (unsigned char)(low_bits((uint64_t)numbers[i / size], width) >> i % size * 8);
    const Attr *dense =
        intern_dense(cx, (Attr){.kind = ATTR_DENSE, .type = type, .bytes = bytes, .count = count});
    return_list(cx, bytes, count);
    return dense;
}

uint64_t attr_dense_bits(const Attr *dense, size_t position) {
    const Type *element = dense->type->element;
    size_t size = type_byte_size(element);
    const unsigned char *bytes = dense->bytes + (dense->count == 1 ? 0 : position * size);
    uint64_t bits = 0;
    while (size-- > 0)
        bits = bits << 8 | bytes[size];
    return low_bits(bits, element->width);
}

size_t attr_list_length(const Attr *list) {
    return list->kind == ATTR_DENSE ? (size_t)type_element_count(list->type) : list->count;
}

int64_t attr_list_integer(const Attr *list, size_t position) {
    if (list->kind == ATTR_DENSE)
        return wrap_to_width(attr_dense_bits(list, position), list->type->element->width);
    return list->kind == ATTR_ARRAY ? list->items[position]->integer : list->numbers[position];
}

const Attr *attr_enum(Context *cx, const char *family, Text value) {
    Buffer text = {.heap = &cx->heap};
    buffer_add_char(&text, '#');
    buffer_add(&text, family);
    buffer_add_char(&text, '<');
    buffer_add_text(&text, value);
    buffer_add_char(&text, '>');
    const Attr *attr = intern(cx, &(Attr){.kind = ATTR_OPAQUE, .text = buffer_text(&text)});
    buffer_free(&text);
    return attr;
}

Text attr_enum_value(const Attr *attr) {
    Text text = attr->text;
    const char *open = attr->kind == ATTR_OPAQUE ? memchr(text.chars, '<', text.length) : NULL;
    if (!open || text.chars[text.length - 1] != '>')
        return text;
    const char *close = text.chars + text.length - 1;
    /* A family without a dot names itself inside the brackets: #dialect<family value>. */
    const char *space = memchr(open, ' ', (size_t)(close - open));
    if (space && !memchr(text.chars, '.', (size_t)(open - text.chars)))
        open = space;
    return (Text){open + 1, (size_t)(close - open - 1)};
}

const Attr *dictionary_of(Context *cx, const NamedAttr *entries, size_t count) {
    Attr key = {.kind = ATTR_DICTIONARY, .entries = entries, .count = count};
    return count ? intern_dictionary(cx, key) : NULL;
}

const Attr *dictionary_search(const Attr *dictionary, Text name) {
    NamedAttr key = {&(Name){.text = name}, NULL};
    const NamedAttr *entry =
        bsearch(&key, dictionary->entries, dictionary->count, sizeof key, compare_entries);
    return entry ? entry->value : NULL;
}

const Attr *dictionary_with(Context *cx, const Attr *dictionary, const char *name,
                            const Attr *value) {
    if (dictionary_get(dictionary, name) == value)
        return dictionary;
    NamedAttr entry = {context_name(cx, text_of(name)), value};
    size_t old_count = dictionary ? dictionary->count : 0, count = 0, old = 0;
    NamedAttr short_list[SHORT_LIST];
    NamedAttr *entries = borrow_list(cx, short_list, old_count + 1, sizeof *entries);
    while (old < old_count && compare_entries(&dictionary->entries[old], &entry) < 0)
        entries[count++] = dictionary->entries[old++];
    if (value)
        entries[count++] = entry;
    for (; old < old_count; old++)
        if (dictionary->entries[old].name != entry.name)
            entries[count++] = dictionary->entries[old];
    dictionary = dictionary_of(cx, entries, count);
    return_list(cx, entries, old_count + 1);
    return dictionary;
}
