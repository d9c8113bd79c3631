/* Global buffers, as arrays at file scope. */
#include "emit/c/emitter.h"

#include "ir/resource.h"

#include <math.h>

enum { LINE_WIDTH = 100 };

/* The blob that `value` names, as dense elements. */
static Attr resource_elements(Emitter *e, const Op *module, const Attr *value, size_t count) {
    const Type *element = value->type->element;
    Text digits = resource_digits(module, value);
    size_t size = type_byte_size(element);
    if (digits.length / 2 / size < count)
        emit_fail(e, "the file does not hold the %zu elements of resource '%s'", count,
                  value->text.chars);
    unsigned char *bytes = arena_alloc_array(e->arena, count, size);
    for (size_t i = 0; i < count * size; i++)
        bytes[i] = (unsigned char)resource_bits(digits, 1, i);
    return (Attr){.kind = ATTR_DENSE, .type = value->type, .count = count, .bytes = bytes};
}

/* C cannot spell every NaN in an initializer, so such an array is given as its bits. */
static bool holds_nan(const Type *element, const Attr *dense) {
    for (size_t i = 0; element->kind == TYPE_FLOAT && element->width > 16 && i < dense->count; i++)
        if (isnan(float_decode(element->format, attr_dense_bits(dense, i))))
            return true;
    return false;
}

/* `count` copies, in text that grows with the digits of the count. */
static void add_repeated(Emitter *e, Buffer *out, const char *item, int64_t count) {
    for (; count > 0; count /= 10) {
        for (int64_t i = 0; i < count % 10; i++)
            buffer_add_format(out, "\n    %s,", item);
        item = FORMAT(e, "PLOOPT_TEN(%s)", item);
    }
}

static const char *initializer(Emitter *e, const Type *element, const Attr *dense, int64_t count) {
    if (dense->count == 0 || (dense->count == 1 && attr_dense_bits(dense, 0) == 0))
        return "{0}";
    Buffer out = {.heap = e->arena->heap};
    buffer_add_char(&out, '{');
    if (dense->count == 1)
        add_repeated(e, &out, literal(e, element, attr_dense_bits(dense, 0)).text, count);
    for (size_t i = 0, column = LINE_WIDTH; dense->count > 1 && i < dense->count; i++) {
        ArenaMark mark = arena_mark(e->arena);
        const char *item = literal(e, element, attr_dense_bits(dense, i)).text;
        size_t width = strlen(item) + 2;
        bool wraps = column + width > LINE_WIDTH;
        buffer_add_format(&out, "%s %s,", wraps ? "\n   " : "", item);
        column = (wraps ? 3 : column) + width;
        arena_release(e->arena, mark);
    }
    buffer_add(&out, "\n}");
    Text text = text_copy(e->arena, buffer_text(&out));
    buffer_free(&out);
    return text.chars;
}

void emit_global(Emitter *e, const Op *module, const Op *global) {
    const Type *type = op_attr(global, "type")->type, *element = type->element;
    const Attr *value = op_attr(global, "initial_value");
    Variable *variable = map_get(&e->symbol_names, global);
    e->op = global;
    Memref *memref = ARENA_NEW(e->arena, Memref);
    *memref = memref_of_type(e, type, variable->name);
    memref->is_constant = op_attr(global, "constant") != NULL;
    map_put(&e->globals, global, memref);
    int64_t count = type_element_count(type);
    if (type->layout || count == DYNAMIC || count > PTRDIFF_MAX / 8)
        emit_fail(e, "a global of type '%s' has no C form", type->text.chars);

    Attr dense = {.count = 0};
    if (value && value->kind == ATTR_RESOURCE)
        dense = resource_elements(e, module, value, (size_t)count);
    else if (value && value->kind == ATTR_DENSE)
        dense = *value;
    else if (value && value->kind != ATTR_UNIT)
        emit_fail(e, "this initial value has no C form");

    bool is_public = value && !symbol_is_private(global);
    const char *start = FORMAT(e, "%s%s", !value ? "extern " : (is_public ? "" : "static "),
                               memref->is_constant ? "const " : "");
    const char *size = FORMAT(e, "[%lld]", count ? (long long)count : 1);
    const char *text = FORMAT(e, "%s%s %s%s", start, c_type(e, element), variable->name, size);
    if (holds_nan(element, &dense)) {
        const Type *bits = type_get(
            e->cx, &(Type){.kind = TYPE_INTEGER, .width = element->width, .signedness = UNSIGNED});
        text = FORMAT(e, "%sunion {\n    %s bits%s;\n    %s values%s;\n} %s = {%s}", start,
                      c_type(e, bits), size, c_type(e, element), size, variable->name,
                      initializer(e, bits, &dense, count));
        memref->pointer = FORMAT(e, "%s.values", variable->name);
    } else if (value) {
        text = FORMAT(e, "_Alignas(%lld) %s = %s", (long long)alignment_of(global), text,
                      initializer(e, element, &dense, count));
    }
    listing_add(&e->listing, SECTION_GLOBALS, variable, FORMAT(e, "%s;", text));
    if (is_public)
        listing_export(&e->listing, variable);
}

void emit_get_global(Emitter *e, const Op *op) {
    const Op *global = symbols_find(&e->symbols, op, op_attr(op, "name"));
    const Memref *memref = map_get(&e->globals, global);
    if (!memref)
        emit_fail(e, "'@%s' has no C form", op_attr(op, "name")->text.chars);
    bind_memref(e, op_result(op, 0), *memref);
}
