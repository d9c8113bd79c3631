#include "ir/spelling.h"

#include "support/checked.h"

/* Dense attributes with more elements than this are spelt in hex. */
enum { MOST_LISTED_ELEMENTS = 100 };

static void add_separator(Buffer *out, size_t position) {
    if (position > 0)
        buffer_add(out, ", ");
}

static void add_size(Buffer *out, int64_t size) {
    if (size == DYNAMIC)
        buffer_add_char(out, '?');
    else
        buffer_add_signed(out, size);
}

static void write_hex_byte(char *at, unsigned byte) {
    static const char digits[] = "0123456789ABCDEF";
    at[0] = digits[byte >> 4];
    at[1] = digits[byte & 15];
}

static void add_hex_byte(Buffer *out, unsigned byte) {
    write_hex_byte(buffer_reserve(out, 2), byte);
    out->length += 2;
}

void spell_string(Buffer *out, Text text) {
    buffer_add_char(out, '"');
    size_t start = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.chars[i];
        if (c >= ' ' && c <= '~' && c != '"' && c != '\\')
            continue;
        buffer_add_text(out, (Text){text.chars + start, i - start});
        start = i + 1;
        buffer_add_char(out, '\\');
        if (c == '\\')
            buffer_add_char(out, '\\');
        else
            add_hex_byte(out, c);
    }
    if (start < text.length)
        buffer_add_text(out, (Text){text.chars + start, text.length - start});
    buffer_add_char(out, '"');
}

static bool is_identifier(Text text) {
    for (size_t i = 0; i < text.length; i++) {
        char c = text.chars[i];
        bool may_start = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
        if (!may_start && (i == 0 || !((c >= '0' && c <= '9') || c == '$' || c == '.')))
            return false;
    }
    return text.length > 0;
}

void spell_name(Buffer *out, Text text) {
    if (is_identifier(text))
        buffer_add_text(out, text);
    else
        spell_string(out, text);
}

/* Affine expressions */

static void spell_factor(const Speller *speller, const AffineExpr *expr) {
    if (expr->left)
        buffer_add_char(speller->out, '(');
    spell_affine_expr(speller, expr);
    if (expr->left)
        buffer_add_char(speller->out, ')');
}

/* The constant's opposite, if that is positive and can be written; otherwise 0. */
static int64_t subtrahend(const AffineExpr *expr) {
    bool is_negative = expr->kind == AFFINE_CONSTANT && expr->value < 0;
    return is_negative && expr->value != INT64_MIN ? -expr->value : 0;
}

static void spell_sum(const Speller *speller, const AffineExpr *sum) {
    const AffineExpr *right = sum->right;
    int64_t amount = subtrahend(right->kind == AFFINE_MUL ? right->right : right);
    spell_affine_expr(speller, sum->left);
    buffer_add(speller->out, amount ? " - " : " + ");
    if (right->kind == AFFINE_ADD) {
        spell_factor(speller, right); /* without parentheses, its terms could fold when read */
    } else if (!amount) {
        spell_affine_expr(speller, right);
    } else if (right->kind == AFFINE_CONSTANT) {
        buffer_add_signed(speller->out, amount);
    } else if (amount > 1) {
        spell_factor(speller, right->left);
        buffer_add(speller->out, " * ");
        buffer_add_signed(speller->out, amount);
    } else if (right->left->kind == AFFINE_ADD) {
        spell_factor(speller, right->left);
    } else {
        spell_affine_expr(speller, right->left);
    }
}

void spell_affine_expr(const Speller *speller, const AffineExpr *expr) {
    static const char *const operators[] = {[AFFINE_MUL] = " * ",
                                            [AFFINE_MOD] = " mod ",
                                            [AFFINE_FLOORDIV] = " floordiv ",
                                            [AFFINE_CEILDIV] = " ceildiv "};
    Buffer *out = speller->out;
    if (expr->kind == AFFINE_CONSTANT && expr->value == INT64_MIN) {
        buffer_add(out, "(-9223372036854775807 - 1)"); /* no literal reads back as this */
    } else if (expr->kind == AFFINE_CONSTANT) {
        buffer_add_signed(out, expr->value);
    } else if (!expr->left && speller->write_leaf) {
        speller->write_leaf(speller->data, expr);
    } else if (!expr->left) {
        buffer_add_char(out, expr->kind == AFFINE_DIM ? 'd' : 's');
        buffer_add_signed(out, expr->value);
    } else if (expr->kind == AFFINE_ADD) {
        spell_sum(speller, expr);
    } else if (expr->kind == AFFINE_MUL && subtrahend(expr->right) == 1) {
        buffer_add_char(out, '-');
        spell_factor(speller, expr->left);
    } else {
        spell_factor(speller, expr->left);
        buffer_add(out, operators[expr->kind]);
        spell_factor(speller, expr->right);
    }
}

static void add_inputs(Buffer *out, char letter, size_t count) {
    for (size_t i = 0; i < count; i++) {
        add_separator(out, i);
        buffer_add_char(out, letter);
        buffer_add_unsigned(out, i);
    }
}

static void spell_map(Buffer *out, const AffineMap *map, bool is_set) {
    buffer_add(out, is_set ? "affine_set<(" : "affine_map<(");
    add_inputs(out, 'd', map->dim_count);
    buffer_add_char(out, ')');
    if (map->symbol_count) {
        buffer_add_char(out, '[');
        add_inputs(out, 's', map->symbol_count);
        buffer_add_char(out, ']');
    }
    buffer_add(out, is_set ? " : (" : " -> (");
    for (size_t i = 0; i < map->result_count; i++) {
        add_separator(out, i);
        spell_affine_expr(&(Speller){.out = out}, map->results[i]);
        if (is_set)
            buffer_add(out, map->is_equality[i] ? " == 0" : " >= 0");
    }
    buffer_add(out, ")>");
}

/* Attributes */

static bool is_signless(const Type *type, unsigned width) {
    return type->kind == TYPE_INTEGER && type->signedness == SIGNLESS && type->width == width;
}

static void spell_number(Buffer *out, const Type *type, uint64_t bits) {
    unsigned width = type->width < 64 ? type->width : 64;
    if (type->kind == TYPE_FLOAT)
        float_spell(out, type->format, bits);
    else if (width == 0)
        buffer_add_char(out, '0');
    else if (type->signedness == UNSIGNED)
        buffer_add_unsigned(out, bits & UINT64_MAX >> (64 - width));
    else
        buffer_add_signed(out, sign_extend(bits, width));
}

static void spell_element(Buffer *out, const Type *type, uint64_t bits) {
    if (type->width == 1)
        buffer_add(out, bits ? "true" : "false");
    else
        spell_number(out, type, bits);
}

static void spell_nested_elements(Buffer *out, const Attr *dense, int dimension, size_t *next) {
    if (dimension == dense->type->rank) {
        spell_element(out, dense->type->element, attr_dense_bits(dense, (*next)++));
        return;
    }
    buffer_add_char(out, '[');
    for (int64_t i = 0; i < dense->type->shape[dimension]; i++) {
        add_separator(out, (size_t)i);
        spell_nested_elements(out, dense, dimension + 1, next);
    }
    buffer_add_char(out, ']');
}

static void spell_hex_elements(Buffer *out, const Attr *dense) {
    buffer_add(out, "\"0x");
    if (dense->type->element->width == 1) {
        for (size_t first = 0; first < dense->count; first += 8) {
            unsigned byte = 0;
            for (size_t bit = 0; bit < 8 && first + bit < dense->count; bit++)
                byte |= (dense->bytes[first + bit] & 1U) << bit;
            add_hex_byte(out, byte);
        }
    } else {
        size_t size = dense->count * type_byte_size(dense->type->element);
        const unsigned char *bytes = dense->bytes;
        char *hex = buffer_reserve(out, 2 * size + 1);
        for (size_t i = 0; i < size; i++)
            write_hex_byte(hex + 2 * i, bytes[i]);
        out->length += 2 * size;
    }
    buffer_add_char(out, '"');
}

static void spell_dense(Buffer *out, const Attr *dense) {
    buffer_add(out, "dense<");
    if (dense->count == 1)
        spell_element(out, dense->type->element, attr_dense_bits(dense, 0));
    else if (dense->count > MOST_LISTED_ELEMENTS)
        spell_hex_elements(out, dense);
    else if (dense->count > 0)
        spell_nested_elements(out, dense, 0, &(size_t){0});
    buffer_add_char(out, '>');
}

static void spell_dense_array(Buffer *out, const Attr *array) {
    buffer_add(out, "array<");
    buffer_add_text(out, array->type->text);
    for (size_t i = 0; i < array->count; i++) {
        buffer_add(out, i ? ", " : ": ");
        spell_element(out, array->type, (uint64_t)array->numbers[i]);
    }
    buffer_add_char(out, '>');
}

static void spell_strided(Buffer *out, const Attr *layout) {
    buffer_add(out, "strided<[");
    for (size_t i = 0; i < layout->count; i++) {
        add_separator(out, i);
        add_size(out, layout->numbers[i]);
    }
    buffer_add_char(out, ']');
    if (layout->integer != 0) {
        buffer_add(out, ", offset: ");
        add_size(out, layout->integer);
    }
    buffer_add_char(out, '>');
}

static void spell_symbol(Buffer *out, const Attr *symbol) {
    buffer_add_char(out, '@');
    spell_name(out, symbol->text);
    for (size_t i = 0; i < symbol->count; i++) {
        buffer_add(out, "::@");
        spell_name(out, symbol->items[i]->text);
    }
}

/* In an array and as a memory space, a number goes without the type that a reader assumes. */
static void spell_attr_briefly(const Speller *speller, const Attr *attr) {
    Buffer *out = speller->out;
    size_t start = out->length;
    if ((attr->kind == ATTR_INTEGER && is_signless(attr->type, 64)) ||
        (attr->kind == ATTR_FLOAT && attr->type->format == FLOAT_F64)) {
        spell_number(out, attr->type, attr->bits);
        if (text_starts_with((Text){out->chars + start, out->length - start}, "0x"))
            buffer_add(out, " : f64");
    } else {
        spell_attr(speller, attr);
    }
}

static void spell_container(const Speller *speller, const Attr *container) {
    bool is_array = container->kind == ATTR_ARRAY;
    buffer_add_char(speller->out, is_array ? '[' : '{');
    for (size_t i = 0; i < container->count; i++) {
        add_separator(speller->out, i);
        if (is_array)
            spell_attr_briefly(speller, container->items[i]);
        else
            spell_named_attr(speller, container->entries[i]);
    }
    buffer_add_char(speller->out, is_array ? ']' : '}');
}

/* Returns whether the attribute's type, if it has one, must follow. */
static bool spell_attr_value(const Speller *speller, const Attr *attr) {
    Buffer *out = speller->out;
    switch (attr->kind) {
    case ATTR_UNIT:
        buffer_add(out, "unit");
        break;
    case ATTR_INTEGER:
    case ATTR_FLOAT:
        if (is_signless(attr->type, 1)) {
            spell_element(out, attr->type, attr->bits);
            return false;
        }
        spell_number(out, attr->type, attr->bits);
        break;
    case ATTR_STRING:
        spell_string(out, attr->text);
        break;
    case ATTR_SYMBOL:
        spell_symbol(out, attr);
        break;
    case ATTR_TYPE:
        spell_type(speller, attr->type);
        return false;
    case ATTR_ARRAY:
    case ATTR_DICTIONARY:
        spell_container(speller, attr);
        break;
    case ATTR_DENSE_ARRAY:
        spell_dense_array(out, attr);
        return false;
    case ATTR_DENSE:
        spell_dense(out, attr);
        break;
    case ATTR_RESOURCE:
        buffer_add(out, "dense_resource<");
        spell_name(out, attr->text);
        buffer_add_char(out, '>');
        break;
    case ATTR_AFFINE_MAP:
    case ATTR_INTEGER_SET:
        if (speller->write_alias)
            speller->write_alias(speller->data, attr);
        else
            spell_map(out, attr->map, attr->kind == ATTR_INTEGER_SET);
        break;
    case ATTR_STRIDED:
        spell_strided(out, attr);
        break;
    case ATTR_OPAQUE:
        buffer_add_text(out, attr->text);
        break;
    }
    return true;
}

void spell_attr(const Speller *speller, const Attr *attr) {
    if (spell_attr_value(speller, attr) && attr->type) {
        buffer_add(speller->out, " : ");
        spell_type(speller, attr->type);
    }
}

void spell_named_attr(const Speller *speller, NamedAttr entry) {
    spell_name(speller->out, entry.name->text);
    if (entry.value->kind != ATTR_UNIT) {
        buffer_add(speller->out, " = ");
        spell_attr(speller, entry.value);
    }
}

/* Types */

static void spell_types(const Speller *speller, const char *open, TypeList types, char close) {
    buffer_add(speller->out, open);
    for (size_t i = 0; i < types.count; i++) {
        add_separator(speller->out, i);
        spell_type(speller, types.items[i]);
    }
    buffer_add_char(speller->out, close);
}

void spell_function_type(const Speller *speller, TypeList inputs, TypeList results) {
    spell_types(speller, "(", inputs, ')');
    buffer_add(speller->out, " -> ");
    if (results.count == 1 && results.items[0]->kind != TYPE_FUNCTION)
        spell_type(speller, results.items[0]);
    else
        spell_types(speller, "(", results, ')');
}

static void spell_container_type(const Speller *speller, const Type *type) {
    static const char *const openings[] = {[TYPE_MEMREF] = "memref<",
                                           [TYPE_TENSOR] = "tensor<",
                                           [TYPE_VECTOR] = "vector<",
                                           [TYPE_COMPLEX] = "complex<"};
    Buffer *out = speller->out;
    buffer_add(out, openings[type->kind]);
    if (type->rank == UNRANKED)
        buffer_add(out, "*x");
    for (int i = 0; i < type->rank; i++) {
        bool is_scalable = type->scalable >> i & 1;
        if (is_scalable)
            buffer_add_char(out, '[');
        add_size(out, type->shape[i]);
        buffer_add(out, is_scalable ? "]x" : "x");
    }
    spell_type(speller, type->element);
    if (type->layout) {
        buffer_add(out, ", ");
        spell_attr(speller, type->layout);
    }
    if (type->memory_space) {
        buffer_add(out, ", ");
        spell_attr_briefly(speller, type->memory_space);
    }
    buffer_add_char(out, '>');
}

/* A type that is being made has no text yet. */
void spell_type(const Speller *speller, const Type *type) {
    static const char *const integers[] = {[SIGNLESS] = "i", [SIGNED] = "si", [UNSIGNED] = "ui"};
    Buffer *out = speller->out;
    if (type->text.chars && !(type->holds_map && speller->write_alias)) {
        buffer_add_text(out, type->text);
    } else if (type->kind == TYPE_INDEX) {
        buffer_add(out, "index");
    } else if (type_is_scalar(type)) {
        const char *float_prefix = type->format == FLOAT_BF16 ? "bf" : "f";
        buffer_add(out, type->kind == TYPE_FLOAT ? float_prefix : integers[type->signedness]);
        buffer_add_unsigned(out, type->width);
    } else if (type->kind == TYPE_TUPLE) {
        spell_types(speller, "tuple<", type->inputs, '>');
    } else if (type->kind == TYPE_FUNCTION) {
        spell_function_type(speller, type->inputs, type->results);
    } else {
        spell_container_type(speller, type);
    }
}
