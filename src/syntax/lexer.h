/* Reads tokens on demand. MLIR's tokens depend on their place (`4x4xf32`, `d0-1`), so there is no
 * token stream: the parser looks at the first character of the next token and asks for what it
 * expects. `at` never rests on space or a comment. */
#ifndef PLOOPT_SYNTAX_LEXER_H
#define PLOOPT_SYNTAX_LEXER_H

#include "ir/context.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *at;
    const char *previous_end; /* of the token before */
    const char *start, *end;  /* a NUL stands at `end` */
    SourceOffset base;        /* of `start` */
    Context *cx;
    Buffer string; /* the last string that had escapes */
} Lexer;

/* Fails on input that is not UTF-8 text. */
void lexer_start(Lexer *lex, Arena *scratch, const Source *source, Text part);

enum { CHAR_DIGIT = 1, CHAR_LETTER = 2, CHAR_WORD = 4, CHAR_SUFFIX = 8, CHAR_GAP = 16 };

extern const unsigned char lexer_classes[256];

static inline bool char_is(char c, unsigned classes) {
    return (lexer_classes[(unsigned char)c] & classes) != 0;
}

/* -1 for any other character. */
static inline int hex_digit_value(char c) {
    if (char_is(c, CHAR_DIGIT))
        return c - '0';
    return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (c | ' ') - 'a' + 10 : -1;
}

static inline const char *skip_class(const char *at, unsigned classes) {
    while (char_is(*at, classes))
        at++;
    return at;
}

const char *skip_gap(const Lexer *lex, const char *at);

/* Ends the current token at `end`. */
static inline void advance_to(Lexer *lex, const char *end) {
    lex->previous_end = end;
    end += *end == ' ';
    lex->at = char_is(*end, CHAR_GAP) ? skip_gap(lex, end) : end;
}

static inline SourceOffset offset_of(const Lexer *lex, const char *at) {
    return lex->base + (SourceOffset)(at - lex->start);
}

PRINTF_LIKE(3, 4) _Noreturn void fail_at(const Lexer *lex, const char *at, const char *format, ...);

/* "expected WANTED, found ...". The first points at the end of the line before, if the token that
 * it found opens a line: something is usually missing there. */
_Noreturn void fail_expected(const Lexer *lex, const char *wanted);
_Noreturn void fail_expected_here(const Lexer *lex, const char *wanted);
_Noreturn void fail_expected_token(const Lexer *lex, Text token);

static inline bool looking_at(const Lexer *lex, char c) { return *lex->at == c; }

/* `{-#` starts the resources, which may follow the file's last op. */
static inline bool looking_at_brace(const Lexer *lex) {
    return lex->at[0] == '{' && lex->at[1] != '-';
}

static inline bool accept(Lexer *lex, char c) {
    if (*lex->at != c)
        return false;
    advance_to(lex, lex->at + 1);
    return true;
}

static inline void expect(Lexer *lex, char c) {
    if (!accept(lex, c))
        fail_expected_token(lex, (Text){(char[]){c}, 1});
}

/* For a keyword, or punctuation of any length. */
static inline bool looking_at_token(const Lexer *lex, const char *token) {
    const char *at = lex->at;
    for (; *token; at++, token++)
        if (*at != *token)
            return false;
    return !char_is(*at, CHAR_WORD) || !char_is(at[-1], CHAR_WORD);
}

static inline bool accept_token(Lexer *lex, const char *token) {
    if (!looking_at_token(lex, token))
        return false;
    advance_to(lex, lex->at + strlen(token));
    return true;
}

static inline void expect_token(Lexer *lex, const char *token) {
    if (!accept_token(lex, token))
        fail_expected_token(lex, text_of(token));
}

/* Drives a list whose opening bracket has been read:
 * `for (size_t i = 0; list_continues(lex, i, ')'); i++)`. */
static inline bool list_continues(Lexer *lex, size_t position, char close) {
    if (accept(lex, close))
        return false;
    if (position > 0 && !accept(lex, ','))
        fail_expected(lex, (char[]){'\'', ',', '\'', ' ', 'o', 'r', ' ', '\'', close, '\'', 0});
    return true;
}

/* The identifier that is next, or empty text. */
static inline Text peek_word(const Lexer *lex) {
    const char *end = char_is(*lex->at, CHAR_LETTER) ? skip_class(lex->at, CHAR_WORD) : lex->at;
    return (Text){lex->at, (size_t)(end - lex->at)};
}

static inline Text take_word(Lexer *lex, const char *wanted) {
    Text word = peek_word(lex);
    if (!word.length)
        fail_expected(lex, wanted);
    advance_to(lex, word.chars + word.length);
    return word;
}

/* What follows the sigil at `at`: digits, or an identifier that may hold `-`. */
static inline Text suffix_after(const char *at) {
    const char *end = skip_class(at + 1, char_is(at[1], CHAR_DIGIT) ? CHAR_DIGIT : CHAR_SUFFIX);
    return (Text){at + 1, (size_t)(end - at - 1)};
}

/* `%name`, `^name`, `#name` or `!name`, without the sigil. */
static inline Text take_suffix(Lexer *lex, char sigil, const char *wanted) {
    Text name = *lex->at == sigil ? suffix_after(lex->at) : (Text){0};
    if (!name.length)
        fail_expected(lex, wanted);
    advance_to(lex, name.chars + name.length);
    return name;
}

/* Just past the string that opens at `at`. */
const char *skip_string(const Lexer *lex, const char *at);

/* Unescaped, and valid until the next string is taken. */
Text take_string(Lexer *lex);
Text take_word_or_string(Lexer *lex, const char *wanted);

/* Reads decimal digits, or hex digits after 0x, from `*at`. False if they pass 64 bits. */
bool scan_unsigned(const char **at, uint64_t *number);

/* With an optional minus sign. */
int64_t take_integer(Lexer *lex);

/* Just past the bracket that closes the one at `at`. */
const char *skip_brackets(const Lexer *lex, const char *at);

#endif
