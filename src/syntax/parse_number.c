/* Reads numbers, and the attributes that hold many of them. Those that the IR cannot hold, such as
 * f8 floats, complex numbers and integers of over 64 bits, are kept as text. */
#include "support/checked.h"
#include "syntax/parser.h"

#include <stdlib.h>

typedef struct {
    const char *start; /* of the sign, if there is one */
    Text digits;
    bool is_negative, is_float, is_hex;
    bool fits; /* whether `magnitude` holds an integer's value */
    uint64_t magnitude;
} Literal;

/* literal ::= `-`? (digits | `0x` hex-digits | digits `.` digits? ([eE] [-+]? digits)?) */
static Literal take_literal(Lexer *lex) {
    Literal literal = {.start = lex->at};
    literal.is_negative = accept(lex, '-');
    const char *at = lex->at;
    if (!char_is(*at, CHAR_DIGIT))
        fail_expected(lex, "a number");
    literal.fits = scan_unsigned(&at, &literal.magnitude);
    literal.is_hex = at - lex->at > 2 && lex->at[1] == 'x';
    literal.is_float = *at == '.' && !literal.is_hex;
    if (literal.is_float) {
        at = skip_class(at + 1, CHAR_DIGIT);
        if (*at == 'e' || *at == 'E') {
            const char *exponent = at + 1 + (at[1] == '-' || at[1] == '+');
            at = char_is(*exponent, CHAR_DIGIT) ? skip_class(exponent, CHAR_DIGIT) : at;
        }
    }
    literal.digits = (Text){lex->at, (size_t)(at - lex->at)};
    advance_to(lex, at);
    return literal;
}

/* The exponent after `e`, held far outside the range of doubles. */
static int64_t written_exponent(const char *at) {
    bool is_negative = *at == '-';
    at += *at == '-' || *at == '+';
    uint64_t exponent;
    if (!scan_unsigned(&at, &exponent) || exponent > UINT64_C(1) << 40)
        exponent = UINT64_C(1) << 40;
    return is_negative ? -(int64_t)exponent : (int64_t)exponent;
}

/* strtod is given no decimal point, since the locale decides what it takes for one. */
static double convert_slowly(Lexer *lex, Text mantissa, int64_t exponent) {
    Buffer *text = &lex->string;
    text->length = 0;
    for (size_t i = 0; i < mantissa.length; i++)
        if (mantissa.chars[i] != '.')
            buffer_add_char(text, mantissa.chars[i]);
    buffer_add_char(text, 'e');
    buffer_add_signed(text, exponent);
    return strtod(buffer_text(text).chars, NULL);
}

static double decimal_to_double(Lexer *lex, Text text) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const uint64_t exact_limit = UINT64_C(1) << 53;
    const char *at = text.chars, *end = at + text.length, *point = at;
    uint64_t digits = 0;
    for (; at < end && (*at | ' ') != 'e'; at++) {
        if (*at == '.')
            point = at;
        else if (digits < exact_limit)
            digits = digits * 10 + (uint64_t)(*at - '0');
    }
    int64_t exponent = (at < end ? written_exponent(at + 1) : 0) - (at - point - 1);
    if (digits >= exact_limit || magnitude(exponent) >= COUNT_OF(powers))
        return convert_slowly(lex, (Text){text.chars, (size_t)(at - text.chars)}, exponent);
    /* Both operands are exact, so the result is rounded once. */
    return exponent < 0 ? (double)digits / powers[-exponent] : (double)digits * powers[exponent];
}

static void check_literal_kind(const Lexer *lex, const Literal *literal, const Type *type) {
    if (!type_is_scalar(type))
        fail_at(lex, literal->start, "a number cannot have the type %s", type->text.chars);
    if (type->kind != TYPE_FLOAT && literal->is_float)
        fail_at(lex, literal->start, "expected an integer for the type %s", type->text.chars);
    if (type->kind == TYPE_FLOAT && !literal->is_float &&
        (!literal->is_hex || literal->is_negative))
        fail_at(lex, literal->start,
                "expected a number with a decimal point, or its bits in hex, for the type %s",
                type->text.chars);
}

/* A signless integer may be written as signed or as unsigned. */
static bool is_in_range(const Literal *literal, const Type *type) {
    if (!literal->fits || (literal->is_negative && type->signedness == UNSIGNED))
        return false;
    if (type->width == 0)
        return literal->magnitude == 0;
    uint64_t half = UINT64_C(1) << ((type->width < 64 ? type->width : 64) - 1);
    if (literal->is_negative)
        return literal->magnitude <= half;
    bool is_signed = type->signedness == SIGNED || type->kind == TYPE_INDEX || type->width > 64;
    return literal->magnitude <= (is_signed ? half - 1 : half - 1 + half);
}

/* As in MLIR, a decimal is rounded to a double first, and then to its type. */
static uint64_t literal_bits(Lexer *lex, const Literal *literal, const Type *type) {
    check_literal_kind(lex, literal, type);
    if (literal->is_float) {
        double value = decimal_to_double(lex, literal->digits);
        return float_encode(type->format, literal->is_negative ? -value : value);
    }
    if (!is_in_range(literal, type))
        fail_at(lex, literal->start, "this number does not fit in the type %s", type->text.chars);
    return literal->is_negative ? 0 - literal->magnitude : literal->magnitude;
}

static bool is_held_as_bits(const Type *type) {
    return type->kind == TYPE_FLOAT ? type->format != FLOAT_OTHER
                                    : type_is_integer_or_index(type) && type->width <= 64;
}

const Attr *parse_number_attr(Parser *p) {
    Lexer *lex = &p->lex;
    Literal literal = take_literal(lex);
    const Type *type = accept(lex, ':')   ? parse_type(p)
                       : literal.is_float ? type_float(p->cx, FLOAT_F64)
                                          : type_integer(p->cx, 64);
    check_literal_kind(lex, &literal, type);
    if (!is_held_as_bits(type) && (type->kind == TYPE_FLOAT || !is_in_range(&literal, type))) {
        lex->string.length = 0;
        buffer_add(&lex->string, literal.is_negative ? "-" : "");
        buffer_add_text(&lex->string, literal.digits);
        Text text = buffer_text(&lex->string);
        return attr_get(p->cx, &(Attr){.kind = ATTR_OPAQUE, .text = text, .type = type});
    }
    AttrKind kind = type->kind == TYPE_FLOAT ? ATTR_FLOAT : ATTR_INTEGER;
    return attr_get(p->cx,
                    &(Attr){.kind = kind, .type = type, .bits = literal_bits(lex, &literal, type)});
}

uint64_t parse_element(Parser *p, const Type *type) {
    Lexer *lex = &p->lex;
    const char *at = lex->at;
    if (type->width == 1 && (accept_token(lex, "true") || accept_token(lex, "false")))
        return *at == 't';
    Literal literal = take_literal(lex);
    uint64_t bits = literal_bits(lex, &literal, type);
    return type->width < 64 ? bits & ((UINT64_C(1) << type->width) - 1) : bits;
}

/* `<` type (`:` element (`,` element)*)? `>` */
const Attr *parse_dense_array(Parser *p) {
    Lexer *lex = &p->lex;
    const char *start = lex->previous_end - strlen("array");
    Lexer before = *lex;
    expect(lex, '<');
    const char *at = lex->at;
    const Type *type = parse_type(p);
    if (!type_is_scalar(type) || (type->width != 1 && (type->width == 0 || type->width % 8 != 0)))
        fail_at(lex, at, "expected i1, or an integer or float type of whole bytes");
    if (!is_held_as_bits(type)) {
        advance_to(lex, before.previous_end);
        return attr_get(p->cx,
                        &(Attr){.kind = ATTR_OPAQUE, .text = parse_bracketed_text(p, start)});
    }
    p->numbers.count = 0;
    for (bool more = accept(lex, ':'); more; more = accept(lex, ',')) {
        bool is_signed = type->kind != TYPE_FLOAT && type->width > 1;
        VEC_PUSH(&p->scratch, &p->numbers,
                 sign_extend(parse_element(p, type), is_signed ? type->width : 64));
    }
    expect(lex, '>');
    return attr_get(p->cx, &(Attr){.kind = ATTR_DENSE_ARRAY,
                                   .type = type,
                                   .numbers = p->numbers.items,
                                   .count = p->numbers.count});
}

/* Dense elements gather in `p->bytes`. */

static void add_element(Parser *p, const Type *element) {
    uint64_t bits = parse_element(p, element);
    for (size_t left = type_byte_size(element); left > 0; left--, bits >>= 8)
        buffer_add_char(&p->bytes, (char)(bits & 0xFF));
}

static void parse_nested_elements(Parser *p, const Type *type, int dimension) {
    if (dimension == type->rank) {
        add_element(p, type->element);
        return;
    }
    const char *at = p->lex.at;
    size_t count = 0;
    expect(&p->lex, '[');
    for (; list_continues(&p->lex, count, ']'); count++)
        parse_nested_elements(p, type, dimension + 1);
    if (count != (uint64_t)type->shape[dimension])
        fail_at(&p->lex, at, "expected %lld items in this list for %s, found %zu",
                (long long)type->shape[dimension], type->text.chars, count);
}

/* Weights are most of some files, so this loop has no branch. */
static void decode_hex(Parser *p, const char *at, Text hex) {
    size_t size = hex.length / 2;
    unsigned char *bytes = (unsigned char *)buffer_reserve(&p->bytes, size);
    const unsigned char *digits = (const unsigned char *)hex.chars;
    unsigned char values[256];
    for (size_t c = 0; c < sizeof values; c++)
        values[c] = (unsigned char)hex_digit_value((char)c);
    unsigned seen = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned high = values[digits[2 * i]], low = values[digits[2 * i + 1]];
        seen |= high | low;
        bytes[i] = (unsigned char)(high << 4 | low);
    }
    if (seen > 15 || hex.length % 2 != 0)
        fail_at(&p->lex, at, "expected pairs of hex digits in this string");
    p->bytes.length = size;
}

/* In hex, MLIR 22 writes booleans eight to a byte. Later versions give each its own. */
static void unpack_bits(Buffer *bytes, size_t count) {
    buffer_reserve(bytes, count);
    for (size_t i = count; i-- > 0;)
        bytes->chars[i] = (char)((unsigned char)bytes->chars[i / 8] >> i % 8 & 1);
    bytes->length = count;
}

static void parse_hex_elements(Parser *p, const Type *type, Text string) {
    const char *at = string.chars;
    if (!text_starts_with(string, "\"0x") || string.chars[string.length - 1] != '"')
        fail_at(&p->lex, at, "expected a string of hex digits that starts with 0x");
    decode_hex(p, at, (Text){string.chars + 3, string.length - 4});
    uint64_t count = (uint64_t)type_element_count(type);
    size_t size = type_byte_size(type->element), length = p->bytes.length;
    if (type->element->width == 1 && length == count && count > 1) {
        for (size_t i = 0; i < length; i++)
            p->bytes.chars[i] = (char)(p->bytes.chars[i] != 0);
    } else if (type->element->width == 1) {
        unsigned char first = length == 1 ? (unsigned char)p->bytes.chars[0] : 1;
        bool is_splat = first == 0 || first == 0xFF;
        if (!is_splat && length != (count + 7) / 8)
            fail_at(&p->lex, at, "%zu bytes do not make a %s", length, type->text.chars);
        unpack_bits(&p->bytes, is_splat ? 1 : (size_t)count);
    } else if (length != size && (length % size != 0 || length / size != count)) {
        fail_at(&p->lex, at, "%zu bytes do not make a %s", length, type->text.chars);
    }
}

/* `open` and `close` are the angle brackets. The type stands after them, so they were skipped. */
static const Attr *parse_dense(Parser *p, const Type *type, const char *open, const char *close) {
    Lexer *lex = &p->lex;
    const char *resume = lex->previous_end;
    bool is_empty = type_element_count(type) == 0;
    p->bytes.length = 0;
    advance_to(lex, open + 1);
    if (looking_at(lex, '"')) {
        const char *end = memchr(lex->at + 1, '"', (size_t)(close - lex->at));
        parse_hex_elements(p, type, (Text){lex->at, (size_t)(end + 1 - lex->at)});
        advance_to(lex, end + 1);
    } else if (looking_at(lex, '[')) {
        parse_nested_elements(p, type, 0);
    } else if (!is_empty || !looking_at(lex, '>')) {
        add_element(p, type->element);
    }
    expect(lex, '>');
    advance_to(lex, resume);
    return attr_get(p->cx, &(Attr){.kind = ATTR_DENSE,
                                   .type = type,
                                   .bytes = (const unsigned char *)p->bytes.chars,
                                   .count = p->bytes.length / type_byte_size(type->element)});
}

static const Type *parse_elements_type(Parser *p, const Type *given, const char *start) {
    if (!given)
        expect(&p->lex, ':');
    const char *at = given ? start : p->lex.at;
    const Type *type = given ? given : parse_type(p);
    if (!type_is_shaped(type) || type_element_count(type) == DYNAMIC)
        fail_at(&p->lex, at, "expected a type with a static shape, found %s", type->text.chars);
    return type;
}

const Attr *parse_elements(Parser *p, const Type *type) {
    Lexer *lex = &p->lex;
    const char *start = lex->at;
    if (accept_token(lex, "dense_resource")) {
        expect(lex, '<');
        Attr key = {.kind = ATTR_RESOURCE};
        key.text = context_name(p->cx, take_word_or_string(lex, "a resource's name"))->text;
        expect(lex, '>');
        key.type = parse_elements_type(p, type, start);
        return attr_get(p->cx, &key);
    }
    if (!accept_token(lex, "dense") && !accept_token(lex, "sparse"))
        fail_expected(lex, "dense<...> or dense_resource<...>");
    const char *open = lex->at;
    if (*open != '<')
        fail_expected(lex, "'<'");
    const char *end = skip_brackets(lex, open);
    advance_to(lex, end);
    type = parse_elements_type(p, type, start);
    if (*start == 'd' && is_held_as_bits(type->element))
        return parse_dense(p, type, open, end - 1);
    Text text = {start, (size_t)(end - start)};
    return attr_get(p->cx, &(Attr){.kind = ATTR_OPAQUE, .text = text, .type = type});
}
