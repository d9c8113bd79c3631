/* C expressions as trees. A term is passed by value, and its operands live in an arena. The printer
 * alone places parentheses. */
#ifndef PLOOPT_EMIT_C_TERM_H
#define PLOOPT_EMIT_C_TERM_H

#include "ir/floats.h"
#include "support/map.h"
#include "support/text.h"
#include "support/vec.h"

typedef struct Variable Variable;

typedef enum {
    TERM_MISSING,
    TERM_WORD,        /* a literal, or the name of a type, a helper or a library function */
    TERM_VARIABLE,    /* anything that the file declares */
    TERM_PREFIX,      /* text a */
    TERM_CAST,        /* (a)b */
    TERM_INFIX,       /* a text b */
    TERM_CONDITIONAL, /* a ? b : c */
    TERM_CALL,        /* a(b) */
    TERM_SUBSCRIPT,   /* a[b] */
    TERM_MEMBER,      /* a.text */
    TERM_LIST,        /* the operands, with text between them */
    TERM_PATTERN,     /* text, with an operand in the place of each $ */
} TermKind;

typedef struct CTerm {
    TermKind kind;
    const char *text;
    Variable *variable;
    const struct CTerm *operands;
    size_t count;
    size_t length;     /* in characters, roughly */
    int64_t low, high; /* the interval that holds the value of an integer */
} CTerm;

typedef VEC(CTerm) CTermVec;

/* Lists its arguments. */
#define TERMS(...)                                                                                 \
    ((CTermVec){.items = (CTerm[]){__VA_ARGS__},                                                   \
                .count = sizeof((CTerm[]){__VA_ARGS__}) / sizeof(CTerm)})

/* Copies the operands. Nothing is known of the value. */
CTerm term_node(Arena *arena, TermKind kind, const char *text, CTermVec operands);

static inline CTerm term_word(const char *text) {
    return (CTerm){TERM_WORD, text, .length = strlen(text), .low = INT64_MIN, .high = INT64_MAX};
}

static inline CTerm term_within(CTerm term, int64_t low, int64_t high) {
    term.low = low;
    term.high = high;
    return term;
}

static inline CTerm term_unbounded(CTerm term) { return term_within(term, INT64_MIN, INT64_MAX); }
static inline bool term_is_constant(CTerm term) { return term.low == term.high; }
static inline bool term_is(CTerm term, int64_t n) { return term.low == n && term.high == n; }

CTerm term_integer(Arena *arena, int64_t value);

/* An f16 or bf16 is its bits. A NaN is not a constant expression of C; all else is. */
CTerm term_float(Arena *arena, FloatFormat format, uint64_t bits);

bool term_equal(CTerm a, CTerm b);

/* Whether it holds a Variable that is a key of the map. */
bool term_mentions_any(CTerm term, const Map *variables);

void term_print(CTerm term, Buffer *out);

#endif
