/* Global buffers, as arrays at file scope. A small one lists its elements. A C compiler spends
 * hundreds of bytes on each element of such a list, so a large one is given as string literals, and
 * a large splat is filled in when the program is loaded. */
#include "emit/c/memory.h"
#include "emit/c/text.h"
#include "ir/placement.h"
#include "ir/resource.h"
#include "ir/scalar.h"

#include <math.h>

enum {
    LINE_WIDTH = 100,
    MOST_LISTED = 1024,                 /* elements: more than anyone reads */
    ROW_BYTES = LONGEST_STRING / 8 * 8, /* whole elements of any type */
    ROWS_PER_DRAIN = 16,
};

typedef struct {
    const Type *type; /* of one */
    size_t count;
    const Attr *dense; /* or NULL */
    Text digits;       /* of a resource; without either, all are zero */
} Elements;

static uint64_t element_bits(const Elements *elements, size_t position) {
    if (elements->dense)
        return attr_dense_bits(elements->dense, position);
    return elements->digits.length
               ? resource_bits(elements->digits, type_byte_size(elements->type), position)
               : 0;
}

static bool is_splat(const Elements *elements) {
    return elements->dense ? elements->dense->count == 1 : elements->digits.length == 0;
}

static Elements elements_of(Emitter *e, const Op *module, const Attr *value, const Type *type) {
    Elements elements = {type->element, (size_t)type_element_count(type), NULL, {NULL, 0}};
    if (value->kind == ATTR_RESOURCE) {
        elements.digits = resource_digits(module, value);
        if (elements.digits.length / 2 / type_byte_size(elements.type) < elements.count)
            emit_fail(e, "the file does not hold the %zu elements of resource '%s'", elements.count,
                      value->text.chars);
    } else if (value->kind == ATTR_DENSE && type_is_scalar(elements.type)) {
        elements.dense = elements.count ? value : NULL;
    } else if (value->kind != ATTR_UNIT) {
        emit_fail(e, "this initial value has no C form");
    }
    return elements;
}

/* As C holds them, with the low byte first. */
static void store_row(const Elements *elements, size_t start, size_t length, unsigned char *row) {
    const Type *type = elements->type;
    size_t size = (size_t)stored_element_bytes(type);
    if (type->width == 8 * size && elements->dense) {
        memcpy(row, elements->dense->bytes + start, length);
    } else if (type->width == 8 * size) {
        resource_bytes(elements->digits, start, length, row);
    } else {
        for (size_t i = 0; i < length; i++) {
            uint64_t bits = scalar_from_bits(type, element_bits(elements, (start + i) / size));
            row[i] = (unsigned char)(type->width == 1 ? bits & 1 : bits >> 8 * (i % size));
        }
    }
}

static size_t byte_count(const Elements *elements) {
    return elements->count * (size_t)stored_element_bytes(elements->type);
}

static void write_rows(const void *data, const Output *output) {
    size_t bytes = byte_count(data);
    unsigned char row[ROW_BYTES];
    for (size_t start = 0; start < bytes; start += ROW_BYTES) {
        size_t length = bytes - start < ROW_BYTES ? bytes - start : ROW_BYTES;
        store_row(data, start, length, row);
        buffer_add(output->buffer, start ? ",\n" : "");
        add_string_literal(output->buffer, row, length);
        if (output->drain && start / ROW_BYTES % ROWS_PER_DRAIN == 0)
            output->drain(output->data, output->buffer);
    }
}

/* C cannot spell every NaN in an initializer, so such an array is given as its bits. */
static bool holds_nan(const Elements *elements) {
    const Type *type = elements->type;
    size_t count = is_splat(elements) ? 1 : elements->count;
    for (size_t i = 0; type->kind == TYPE_FLOAT && type->width > 16 && i < count; i++)
        if (isnan(float_decode(type->format, element_bits(elements, i))))
            return true;
    return false;
}

/* `count` copies, in text that grows with the digits of the count. */
static CTerm repeated(Emitter *e, CTerm item, size_t count) {
    CTermVec items = {0};
    for (; count > 0; count /= 10, item = CALL(e, "PLOOPT_TEN", item))
        for (size_t i = 0; i < count % 10; i++)
            VEC_PUSH(e->arena, &items, PATTERN(e, "\n    $,", item));
    return join(e, items, "");
}

static CTerm initializer(Emitter *e, const Elements *elements, const Type *as) {
    if (is_splat(elements) && element_bits(elements, 0) == 0)
        return term_word("{0}");
    if (is_splat(elements))
        return PATTERN(e, "{$\n}",
                       repeated(e, literal(e, as, element_bits(elements, 0)), elements->count));
    CTermVec items = {0};
    for (size_t i = 0, column = LINE_WIDTH; i < elements->count; i++) {
        CTerm item = literal(e, as, element_bits(elements, i));
        bool wraps = column + item.length + 2 > LINE_WIDTH;
        VEC_PUSH(e->arena, &items, PATTERN(e, wraps ? "\n    $," : " $,", item));
        column = (wraps ? 3 : column) + item.length + 2;
    }
    return PATTERN(e, "{$\n}", join(e, items, ""));
}

static const Type *global_type(const Op *global) { return op_attr(global, "type")->type; }

/* `float name[8]` */
static CTerm array_declarator(Emitter *e, const Type *type, const Type *element, CTerm name) {
    int64_t count = type_element_count(type);
    return PATTERN(e, "$ $[$]", term_word(c_type(e, element)), name, number(e, count ? count : 1));
}

CTerm global_declaration(Emitter *e, const Op *global) {
    const Type *type = global_type(global);
    CTerm name = term_variable(map_get(&e->symbol_names, global));
    return PATTERN(e, op_attr(global, "constant") ? "extern const $;" : "extern $;",
                   array_declarator(e, type, type->element, name));
}

typedef struct {
    const Op *op;
    Variable *variable;
    Memref *memref;
    Elements *elements;
    CTerm storage; /* the words before its type */
} Global;

static void add_line(Emitter *e, const Global *global, CTerm line) {
    listing_add(&e->listing, SECTION_GLOBALS, global->variable, line);
}

/* The array as a union with another one, through which it is initialized. */
static CTerm union_declarator(Emitter *e, const Global *global, CTerm other) {
    const Type *type = global_type(global->op);
    CTerm name = term_variable(global->variable);
    global->memref->pointer = member(e, name, "values");
    return PATTERN(e, "union {\n    $;\n    $;\n} $", other,
                   array_declarator(e, type, type->element, term_word("values")), name);
}

static void define_by_rows(Emitter *e, const Global *global) {
    int64_t rows = (int64_t)((byte_count(global->elements) + ROW_BYTES - 1) / ROW_BYTES);
    CTerm other = PATTERN(e, "$ rows[$][$]", term_word("ploopt_little_endian"), number(e, rows),
                          number(e, ROW_BYTES));
    add_line(e, global,
             PATTERN(e, "$$$ = {{", global->storage,
                     term_word(global->memref->is_constant ? "const " : ""),
                     union_declarator(e, global, other)));
    listing_add_writer(&e->listing, SECTION_GLOBALS, global->variable, write_rows,
                       global->elements);
    add_line(e, global, term_word("}};"));
}

static void define_by_list(Emitter *e, const Global *global) {
    const Elements *elements = global->elements;
    const Type *type = global_type(global->op), *as = elements->type;
    CTerm declarator = array_declarator(e, type, as, term_variable(global->variable));
    if (holds_nan(elements)) {
        as = type_get(e->cx,
                      &(Type){.kind = TYPE_INTEGER, .width = as->width, .signedness = UNSIGNED});
        declarator = union_declarator(e, global, array_declarator(e, type, as, term_word("bits")));
    }
    CTerm list = initializer(e, elements, as);
    if (as != elements->type)
        list = PATTERN(e, "{$}", list);
    bool is_large =
        elements->count > MOST_LISTED; /* as a constant it would take room in the file */
    CTerm start = PATTERN(e, global->memref->is_constant && !is_large ? "$const $" : "$$",
                          global->storage, declarator);
    if (!is_large || element_bits(elements, 0) == 0) {
        add_line(e, global, PATTERN(e, "$ = $;", start, list));
        return;
    }
    CTerm first = term_variable(global->variable);
    add_line(e, global,
             PATTERN(e,
                     "#ifdef __GNUC__\n$;\n"
                     "__attribute__((constructor(101))) static void ploopt_fill_$(void) {\n"
                     "    for (int64_t ploopt_at = 0; ploopt_at < $; ploopt_at++)\n"
                     "        $[ploopt_at] = $;\n"
                     "}\n#else\n$ = $;\n#endif",
                     start, first, number(e, (int64_t)elements->count),
                     as == elements->type ? first : member(e, first, "bits"),
                     literal(e, as, element_bits(elements, 0)), start, list));
}

void emit_global(Emitter *e, const Op *module, const Op *op) {
    const Type *type = global_type(op);
    const Attr *value = op_attr(op, "initial_value");
    Global global = {op,
                     map_get(&e->symbol_names, op),
                     ARENA_NEW(e->arena, Memref),
                     ARENA_NEW(e->arena, Elements),
                     {0}};
    e->op = op;
    *global.memref = memref_of_type(e, type, term_variable(global.variable));
    global.memref->is_constant = op_attr(op, "constant") != NULL;
    map_put(&e->globals, op, global.memref);
    int64_t count = type_element_count(type);
    if (type->layout || count == DYNAMIC || count > PTRDIFF_MAX / 8 ||
        !type_is_scalar(type->element))
        emit_fail(e, "a global of type '%s' has no C form", type->text.chars);
    if (!value) {
        add_line(e, &global, global_declaration(e, op));
        return;
    }
    *global.elements = elements_of(e, module, value, type);
    global.storage = PATTERN(e, symbol_is_private(op) ? "_Alignas($) static " : "_Alignas($) ",
                             number(e, alignment_of(op)));
    if (is_splat(global.elements) && global.memref->is_constant)
        global.memref->splat = literal(e, type->element, element_bits(global.elements, 0));
    if (count > MOST_LISTED && !is_splat(global.elements))
        define_by_rows(e, &global);
    else
        define_by_list(e, &global);
    if (!symbol_is_private(op))
        listing_export(&e->listing, global.variable);
}

void emit_get_global(Emitter *e, const Op *op) {
    const Op *global = symbols_find(&e->symbols, op, op_attr(op, "name"));
    const Memref *memref = map_get(&e->globals, global);
    if (!memref)
        emit_fail(e, "'@%s' has no C form", op_attr(op, "name")->text.chars);
    bind_memref(e, op_result(op, 0), *memref);
}
