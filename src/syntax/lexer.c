/* The slow paths of the lexer, and its messages. */
#include "syntax/lexer.h"

#include "ir/limits.h"

enum {
    G = CHAR_GAP,
    S = CHAR_SUFFIX,
    W = CHAR_WORD | CHAR_SUFFIX,
    D = CHAR_DIGIT | W,
    L = CHAR_LETTER | W,
};

const unsigned char lexer_classes[256] = {
    0, 0, 0, 0, 0, 0, 0, 0, 0, G, G, 0, 0, G, 0, 0, /* 0x00 */
    0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, /* 0x10 */
    G, 0, 0, 0, W, 0, 0, 0, 0, 0, 0, 0, 0, S, W, G, /* 0x20 */
    D, D, D, D, D, D, D, D, D, D, 0, 0, 0, 0, 0, 0, /* 0x30 */
    0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, /* 0x40 */
    L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, 0, L, /* 0x50 */
    0, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, /* 0x60 */
    L, L, L, L, L, L, L, L, L, L, L, 0, 0, 0, 0, 0, /* 0x70 */
};

/* How much of the input is searched for signs that it is not text, and how much of a token a
 * message quotes. */
enum { SNIFFED_LENGTH = 1024, QUOTED_LENGTH = 40 };

static void check_encoding(const Lexer *lex, Text text) {
    const char *problem = NULL;
    const char *c = text.chars;
    size_t sniffed = text.length < SNIFFED_LENGTH ? text.length : SNIFFED_LENGTH;
    if (text_starts_with(text, "ML\xEFR"))
        problem = "MLIR bytecode; convert it to text with mlir-opt";
    else if (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF") ||
             (text.length >= 4 && !c[0] != !c[1] && !c[0] == !c[2] && !c[1] == !c[3]))
        problem = "UTF-16; convert it to UTF-8";
    else if (memchr(c, '\0', sniffed))
        problem = "binary data, not MLIR text";
    if (problem)
        fail_at(lex, lex->start, "the input is %s", problem);
}

void lexer_start(Lexer *lex, Arena *scratch, const Source *source, Text part) {
    lex->base = source->base + (SourceOffset)(part.chars - source->text.chars);
    /* With a NUL at the end, no scanning loop needs a bound. */
    if (part.chars[part.length] != '\0')
        part = text_copy(scratch, part);
    lex->start = part.chars;
    lex->end = part.chars + part.length;
    check_encoding(lex, part);
    advance_to(lex, lex->start + (text_starts_with(part, "\xEF\xBB\xBF") ? 3 : 0));
}

const char *skip_gap(const Lexer *lex, const char *at) {
    for (;;) {
        while (*at == ' ')
            at++;
        if (*at == '\n' || *at == '\r' || *at == '\t') {
            at++;
        } else if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\r\n");
            while (!*at && at != lex->end)
                at += 1 + strcspn(at + 1, "\r\n");
        } else {
            return at;
        }
    }
}

_Noreturn void fail_at(const Lexer *lex, const char *at, const char *format, ...) {
    va_list args;
    va_start(args, format);
    diagnostics_report(&lex->cx->diagnostics, SEVERITY_ERROR, offset_of(lex, at), format, args);
    va_end(args);
    trap_raise(&lex->cx->trap, STATUS_BAD_INPUT);
}

static _Noreturn void fail_found(const Lexer *lex, const char *place, const char *wanted) {
    const char *at = lex->at, *end = at + 1;
    unsigned c = (unsigned char)*at;
    if (at == lex->end)
        fail_at(lex, lex->previous_end, "expected %s, found the end of the input", wanted);
    if (c < ' ' || c == 0x7F)
        fail_at(lex, at, "expected %s, found binary data (byte 0x%02X)", wanted, c);
    if (c > 0x7F)
        fail_at(lex, at, "expected %s, found a character that is not ASCII (byte 0x%02X)", wanted,
                c);
    if (char_is(*at, CHAR_WORD) || strchr("%^#!@", *at))
        end = skip_class(end, CHAR_WORD);
    else if (at[0] == '-' && at[1] == '>')
        end++;
    int length = end - at < QUOTED_LENGTH ? (int)(end - at) : QUOTED_LENGTH;
    fail_at(lex, place, "expected %s, found '%.*s'", wanted, length, at);
}

_Noreturn void fail_expected(const Lexer *lex, const char *wanted) {
    const char *gap = lex->previous_end;
    fail_found(lex, memchr(gap, '\n', (size_t)(lex->at - gap)) ? gap : lex->at, wanted);
}

_Noreturn void fail_expected_here(const Lexer *lex, const char *wanted) {
    fail_found(lex, lex->at, wanted);
}

_Noreturn void fail_expected_token(const Lexer *lex, Text token) {
    fail_expected(lex, text_format(&lex->cx->arena, "'%.*s'", TEXT_ARGS(token)));
}

const char *skip_string(const Lexer *lex, const char *at) {
    const char *open = at++;
    for (;;) {
        at += strcspn(at, "\"\\\n");
        if (*at == '"')
            return at + 1;
        if (*at == '\n' || at == lex->end)
            fail_at(lex, open, "this string has no closing quote on its line");
        at += at[0] == '\\' && (at[1] == '"' || at[1] == '\\') ? 2 : 1;
    }
}

/* Adds the character that the escape at `at` stands for, and returns the escape's length. */
static size_t unescape(Lexer *lex, const char *at) {
    if (hex_digit_value(at[1]) >= 0 && hex_digit_value(at[2]) >= 0) {
        buffer_add_char(&lex->string, (char)(hex_digit_value(at[1]) * 16 + hex_digit_value(at[2])));
        return 3;
    }
    if (at[1] == 'n' || at[1] == 't')
        buffer_add(&lex->string, at[1] == 'n' ? "\n" : "\t");
    else if (at[1] == '"' || at[1] == '\\')
        buffer_add_char(&lex->string, at[1]);
    else
        fail_at(lex, at, "expected n, t, a quote, a backslash or two hex digits after a backslash");
    return 2;
}

Text take_string(Lexer *lex) {
    if (!looking_at(lex, '"'))
        fail_expected(lex, "a string");
    const char *at = lex->at + 1, *close = skip_string(lex, lex->at) - 1;
    advance_to(lex, close + 1);
    if (!memchr(at, '\\', (size_t)(close - at)))
        return (Text){at, (size_t)(close - at)};
    lex->string.length = 0;
    while (at < close) {
        if (*at == '\\')
            at += unescape(lex, at);
        else
            buffer_add_char(&lex->string, *at++);
    }
    return buffer_text(&lex->string);
}

Text take_word_or_string(Lexer *lex, const char *wanted) {
    return looking_at(lex, '"') ? take_string(lex) : take_word(lex, wanted);
}

bool scan_unsigned(const char **at, uint64_t *number) {
    const char *c = *at;
    uint64_t value = 0;
    bool fits = true;
    if (c[0] == '0' && c[1] == 'x' && hex_digit_value(c[2]) >= 0) {
        for (c += 2; hex_digit_value(*c) >= 0; c++) {
            fits &= value >> 60 == 0;
            value = value << 4 | (unsigned)hex_digit_value(*c);
        }
    } else {
        for (; char_is(*c, CHAR_DIGIT); c++) {
            unsigned digit = (unsigned)(*c - '0');
            fits &= value < UINT64_MAX / 10 || value <= (UINT64_MAX - digit) / 10;
            value = value * 10 + digit;
        }
    }
    *at = c;
    *number = value;
    return fits;
}

int64_t take_integer(Lexer *lex) {
    const char *start = lex->at;
    bool is_negative = accept(lex, '-');
    const char *at = lex->at;
    if (!char_is(*at, CHAR_DIGIT))
        fail_expected(lex, "an integer");
    uint64_t number;
    if (!scan_unsigned(&at, &number) || number > (uint64_t)INT64_MAX + is_negative)
        fail_at(lex, start, "this integer does not fit in 64 bits");
    advance_to(lex, at);
    return is_negative && number ? -(int64_t)(number - 1) - 1 : (int64_t)number;
}

const char *skip_brackets(const Lexer *lex, const char *at) {
    static const char openers[] = "<([{", closers[] = ">)]}";
    const char *open = at;
    char awaited[MAX_NESTING];
    size_t depth = 0;
    do {
        at += strcspn(at, "<([{>)]}\"/");
        if (!*at)
            fail_at(lex, open, "this '%c' is never closed", *open);
        if (*at == '"') {
            at = skip_string(lex, at);
            continue;
        }
        if (*at == '/') {
            /* Only after a space does `//` start a comment: a dialect's text may hold a path. */
            at += at[1] == '/' && char_is(at[-1], CHAR_GAP) && at[-1] != '/' ? strcspn(at, "\r\n")
                                                                             : 1;
            continue;
        }
        /* `->`, and the comparisons of an integer set, are not brackets. */
        bool is_operator =
            depth > 0 &&
            ((*at == '>' && at[-1] == '-') ||
             (awaited[depth - 1] == ')' && at[1] == '=' && (*at == '<' || *at == '>')));
        const char *opener = strchr(openers, *at);
        if (opener && !is_operator) {
            if (depth == MAX_NESTING)
                fail_at(lex, at, "brackets nest more than %d deep", MAX_NESTING);
            awaited[depth++] = closers[opener - openers];
        } else if (!is_operator && depth > 0 && *at != awaited[--depth]) {
            fail_at(lex, at, "expected '%c', found '%c'", awaited[depth], *at);
        }
        at++;
    } while (depth > 0);
    return at;
}
