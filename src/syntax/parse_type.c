/* Reads types. */
#include "syntax/older.h"
#include "syntax/parser.h"

enum { MAX_INTEGER_WIDTH = (1 << 24) - 1 };

void enter_nested(Parser *p) {
    if (++p->attr_depth > MAX_NESTING)
        fail_at(&p->lex, p->lex.at, "types and attributes nest more than %d deep", MAX_NESTING);
    p->cx->reading_at = offset_of(&p->lex, p->lex.at);
}

void parse_types(Parser *p, TypeVec *types) {
    do {
        const Type *type = parse_type(p);
        VEC_PUSH(&p->scratch, types, type);
    } while (accept(&p->lex, ','));
}

static void parse_types_until(Parser *p, TypeVec *types, char close) {
    for (size_t i = 0; list_continues(&p->lex, i, close); i++) {
        const Type *type = parse_type(p);
        VEC_PUSH(&p->scratch, types, type);
    }
}

void parse_result_types(Parser *p, TypeVec *types) {
    if (accept(&p->lex, '(')) {
        parse_types_until(p, types, ')');
    } else {
        const Type *type = parse_type(p);
        VEC_PUSH(&p->scratch, types, type);
    }
}

static TypeList stacked_types(const Parser *p, size_t start, size_t end) {
    return (TypeList){start < end ? p->types.items + start : NULL, end - start};
}

/* function-type ::= `(` types `)` `->` (type | `(` types `)`) */
const Type *parse_function_type(Parser *p) {
    if (looking_at(&p->lex, '!')) {
        const char *at = p->lex.at;
        const Type *type = parse_named_type(p);
        if (type->kind != TYPE_FUNCTION)
            fail_at(&p->lex, at, "expected a function type, found %s", type->text.chars);
        return type;
    }
    enter_nested(p);
    size_t start = p->types.count;
    if (!accept(&p->lex, '('))
        fail_expected(&p->lex, "a function type");
    parse_types_until(p, &p->types, ')');
    size_t middle = p->types.count;
    expect_token(&p->lex, "->");
    parse_result_types(p, &p->types);
    const Type *type = type_function(p->cx, stacked_types(p, start, middle),
                                     stacked_types(p, middle, p->types.count));
    p->types.count = start;
    leave_nested(p);
    return type;
}

int64_t parse_extent(Parser *p) {
    const char *at = p->lex.at;
    if (accept(&p->lex, '?'))
        return DYNAMIC;
    int64_t extent = take_integer(&p->lex);
    if (extent == DYNAMIC)
        fail_at(&p->lex, at, "this integer is out of range");
    return extent;
}

static int64_t parse_size(Parser *p, TypeKind kind) {
    Lexer *lex = &p->lex;
    const char *at = lex->at;
    int64_t size = 0;
    if (at[0] == '0' && at[1] == 'x') /* 0xf32 is not hex */
        advance_to(lex, at + 1);
    else
        size = parse_extent(p);
    if (kind == TYPE_VECTOR ? size <= 0 : size < 0 && size != DYNAMIC)
        fail_at(lex, at, "expected a positive size");
    return size;
}

/* shape ::= `*x` | ((integer | `?` | `[` integer `]`) `x`)* */
static void parse_shape(Parser *p, Type *key, int64_t *shape) {
    Lexer *lex = &p->lex;
    if (key->kind != TYPE_VECTOR && accept(lex, '*')) {
        key->rank = UNRANKED;
        expect(lex, 'x');
        return;
    }
    for (;; key->rank++) {
        bool is_scalable = key->kind == TYPE_VECTOR && accept(lex, '[');
        if (!is_scalable && !looking_at(lex, '?') && !char_is(*lex->at, CHAR_DIGIT))
            return;
        if (key->rank == MAX_RANK)
            fail_at(lex, lex->at, "a shape has at most %d dimensions", MAX_RANK);
        shape[key->rank] = parse_size(p, key->kind);
        key->scalable |= (uint32_t)is_scalable << key->rank;
        if (is_scalable)
            expect(lex, ']');
        expect(lex, 'x');
    }
}

static bool can_hold(TypeKind container, const Type *element) {
    switch (element->kind) {
    case TYPE_INTEGER:
    case TYPE_FLOAT:
        return true;
    case TYPE_INDEX:
        return container != TYPE_COMPLEX;
    case TYPE_OPAQUE:
        return container != TYPE_COMPLEX && !text_is(element->text, "none");
    case TYPE_COMPLEX:
    case TYPE_VECTOR:
        return container == TYPE_MEMREF || container == TYPE_TENSOR;
    default:
        return container == TYPE_MEMREF && element->kind == TYPE_MEMREF;
    }
}

static void check_layout(Parser *p, const char *at, const Type *key) {
    const Attr *layout = key->layout;
    if (key->rank == UNRANKED)
        fail_at(&p->lex, at, "an unranked memref cannot have a layout");
    size_t rank = layout->kind == ATTR_STRIDED ? layout->count : layout->map->dim_count;
    if (rank != (size_t)key->rank)
        fail_at(&p->lex, at, "expected a layout of rank %d, found one of rank %zu", key->rank,
                rank);
}

/* (`,` layout)? (`,` memory-space)? */
static void parse_memref_attrs(Parser *p, Type *key) {
    while (!key->memory_space && accept(&p->lex, ',')) {
        const char *at = p->lex.at;
        const Attr *attr = older_parse_layout(p);
        if (!attr)
            attr = parse_attr(p);
        bool is_layout = attr->kind == ATTR_STRIDED || attr->kind == ATTR_AFFINE_MAP;
        /* Another dialect's attribute is a layout only if a memory space follows it. */
        if (!key->layout && (is_layout || (attr->kind == ATTR_OPAQUE && looking_at(&p->lex, ','))))
            key->layout = attr;
        else if (is_layout)
            fail_at(&p->lex, at, "expected a memory space, found a second layout");
        else
            key->memory_space = attr;
        if (is_layout)
            check_layout(p, at, key);
    }
}

static const Type *parse_container(Parser *p, TypeKind kind, Text keyword) {
    int64_t shape[MAX_RANK];
    Type key = {.kind = kind, .shape = shape};
    expect(&p->lex, '<');
    if (kind != TYPE_COMPLEX)
        parse_shape(p, &key, shape);
    const char *at = p->lex.at;
    key.element = parse_type(p);
    if (!can_hold(kind, key.element))
        fail_at(&p->lex, at, "a %.*s cannot hold %s", TEXT_ARGS(keyword), key.element->text.chars);
    if (kind == TYPE_MEMREF)
        parse_memref_attrs(p, &key);
    else if (kind == TYPE_TENSOR && key.rank != UNRANKED && accept(&p->lex, ','))
        key.layout = parse_attr(p);
    expect(&p->lex, '>');
    return type_get(p->cx, &key);
}

static const Type *parse_tuple(Parser *p) {
    size_t start = p->types.count;
    expect(&p->lex, '<');
    parse_types_until(p, &p->types, '>');
    Type key = {.kind = TYPE_TUPLE, .inputs = stacked_types(p, start, p->types.count)};
    p->types.count = start;
    return type_get(p->cx, &key);
}

static const Type *integer_named(Parser *p, Text word) {
    Signedness signedness = word.chars[0] == 's'   ? SIGNED
                            : word.chars[0] == 'u' ? UNSIGNED
                                                   : SIGNLESS;
    const char *at = word.chars + (signedness != SIGNLESS);
    if (*at++ != 'i' || !char_is(*at, CHAR_DIGIT) ||
        skip_class(at, CHAR_DIGIT) != word.chars + word.length)
        return NULL;
    uint64_t width;
    if (!scan_unsigned(&at, &width) || width > MAX_INTEGER_WIDTH)
        fail_at(&p->lex, word.chars, "an integer type has at most %d bits", MAX_INTEGER_WIDTH);
    return type_get(
        p->cx, &(Type){.kind = TYPE_INTEGER, .width = (unsigned)width, .signedness = signedness});
}

static const Type *float_named(Parser *p, Text word) {
    static const struct {
        const char *name;
        FloatFormat format;
        unsigned width;
    } floats[] = {
        {"f32", FLOAT_F32, 32},        {"f64", FLOAT_F64, 64},
        {"f16", FLOAT_F16, 16},        {"bf16", FLOAT_BF16, 16},
        {"tf32", FLOAT_OTHER, 19},     {"f80", FLOAT_OTHER, 80},
        {"f128", FLOAT_OTHER, 128},    {"f4E2M1FN", FLOAT_OTHER, 4},
        {"f6E2M3FN", FLOAT_OTHER, 6},  {"f6E3M2FN", FLOAT_OTHER, 6},
        {"f8E3M4", FLOAT_OTHER, 8},    {"f8E4M3", FLOAT_OTHER, 8},
        {"f8E4M3FN", FLOAT_OTHER, 8},  {"f8E4M3FNUZ", FLOAT_OTHER, 8},
        {"f8E5M2", FLOAT_OTHER, 8},    {"f8E5M2FNUZ", FLOAT_OTHER, 8},
        {"f8E8M0FNU", FLOAT_OTHER, 8}, {"f8E4M3B11FNUZ", FLOAT_OTHER, 8},
    };
    for (size_t i = 0; i < COUNT_OF(floats); i++)
        if (text_is(word, floats[i].name))
            return type_get(p->cx, &(Type){.kind = TYPE_FLOAT,
                                           .format = floats[i].format,
                                           .width = floats[i].width,
                                           .text = word});
    return NULL;
}

bool is_scalar_type_name(Parser *p, Text word) {
    return text_is(word, "index") || text_is(word, "none") || integer_named(p, word) ||
           float_named(p, word);
}

static const Type *parse_after_keyword(Parser *p, Text word) {
    if (text_is(word, "memref"))
        return parse_container(p, TYPE_MEMREF, word);
    if (text_is(word, "tensor"))
        return parse_container(p, TYPE_TENSOR, word);
    if (text_is(word, "vector"))
        return parse_container(p, TYPE_VECTOR, word);
    if (text_is(word, "complex"))
        return parse_container(p, TYPE_COMPLEX, word);
    if (text_is(word, "tuple"))
        return parse_tuple(p);
    if (text_is(word, "index"))
        return type_index(p->cx);
    if (text_is(word, "none"))
        return type_get(p->cx, &(Type){.kind = TYPE_OPAQUE, .text = word});
    const Type *integer = integer_named(p, word);
    return integer ? integer : float_named(p, word);
}

static const Type *parse_builtin_type(Parser *p) {
    Lexer before = p->lex;
    enter_nested(p);
    const Type *type = parse_after_keyword(p, take_word(&p->lex, "a type"));
    if (!type)
        fail_expected(&before, "a type");
    leave_nested(p);
    return type;
}

/* Hashes the word at `at` and, if `<` follows, the text up to the first `>`. */
static RecentType *recent_slot(Parser *p, const char *at) {
    enum { REACH = 96 };
    const char *end = skip_class(at, CHAR_WORD);
    if (*end == '<') {
        size_t left = (size_t)(p->lex.end - end), reach = left < REACH ? left : REACH;
        const char *close = memchr(end, '>', reach);
        end = close ? close : end + reach;
    }
    return &p->recent_types[hash_bytes(0, at, (size_t)(end - at)) % RECENT_TYPE_COUNT];
}

static bool is_spelt_at(const Lexer *lex, Text spelling) {
    size_t length = spelling.length;
    return length > 0 && length <= (size_t)(lex->end - lex->at) &&
           memcmp(lex->at, spelling.chars, length) == 0 &&
           (spelling.chars[length - 1] == '>' || !char_is(lex->at[length], CHAR_WORD));
}

const Type *parse_type(Parser *p) {
    const char *at = p->lex.at;
    if (*at == '(')
        return parse_function_type(p);
    if (*at == '!')
        return parse_named_type(p);
    RecentType *recent = recent_slot(p, at);
    if (is_spelt_at(&p->lex, recent->spelling)) {
        advance_to(&p->lex, at + recent->spelling.length);
        return recent->type;
    }
    const Type *type = parse_builtin_type(p);
    *recent = (RecentType){{at, (size_t)(p->lex.previous_end - at)}, type};
    return type;
}

const Type *parse_likely_type(Parser *p, const Type *likely) {
    /* The text of the other kinds could be just the start of a longer type. */
    if (!likely || likely->kind >= TYPE_FUNCTION || !is_spelt_at(&p->lex, likely->text))
        return parse_type(p);
    advance_to(&p->lex, p->lex.at + likely->text.length);
    return likely;
}
