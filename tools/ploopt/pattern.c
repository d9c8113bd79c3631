/* C11 has no regular expressions. This reads one while it matches it: each part takes the set of
 * positions in the text at which it may start to the set at which it may end, so nothing is tried
 * twice from one place. */
#include "pattern.h"

#include "common.h"

#include <ctype.h>
#include <limits.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* Repeats within repeats multiply the work, so it has a budget: about a second's. POSIX requires
 * counts up to 255. */
enum { MAX_DEPTH = 32, MAX_COUNT = 255, MAX_WORK = 100 * 1000 * 1000 };

typedef struct {
    const char *at, *end; /* what is left of the expression */
    const char *text;
    size_t size; /* of a set: a flag for each character, and one for the end */
    size_t depth, work;
    bool is_invalid;
} Matcher;

static bool accept(Matcher *m, char wanted) {
    bool is_there = m->at < m->end && *m->at == wanted;
    m->at += is_there;
    return is_there;
}

static bool *copy_set(const Matcher *m, const bool *set) {
    return memcpy(resize(NULL, m->size, sizeof *set), set, m->size * sizeof *set);
}

/* Returns whether that added any. */
static bool unite(const Matcher *m, bool *set, const bool *more) {
    bool grows = false;
    for (size_t i = 0; i < m->size; i++) {
        grows |= more[i] && !set[i];
        set[i] |= more[i];
    }
    return grows;
}

static bool accept_class(Matcher *m, bool *members) {
    static const struct {
        const char *name;
        int (*test)(int);
    } classes[] = {{"[:alnum:]", isalnum}, {"[:alpha:]", isalpha}, {"[:blank:]", isblank},
                   {"[:cntrl:]", iscntrl}, {"[:digit:]", isdigit}, {"[:graph:]", isgraph},
                   {"[:lower:]", islower}, {"[:print:]", isprint}, {"[:punct:]", ispunct},
                   {"[:space:]", isspace}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit}};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        size_t length = strlen(classes[i].name);
        if ((size_t)(m->end - m->at) < length || memcmp(m->at, classes[i].name, length) != 0)
            continue;
        for (int c = 0; c <= UCHAR_MAX; c++)
            members[c] |= classes[i].test(c) != 0;
        m->at += length;
        return true;
    }
    return false;
}

/* After the '['. A ']' that comes first is a member. */
static void read_brackets(Matcher *m, bool *members) {
    bool is_negated = accept(m, '^');
    do {
        m->is_invalid |= m->at == m->end;
        if (m->is_invalid || accept_class(m, members))
            continue;
        int first = (unsigned char)*m->at++, last = first;
        if (m->end - m->at >= 2 && m->at[1] != ']' && accept(m, '-'))
            last = (unsigned char)*m->at++;
        for (int c = first; c <= last; c++)
            members[c] = true;
    } while (!m->is_invalid && !accept(m, ']'));
    for (int c = 0; is_negated && c <= UCHAR_MAX; c++)
        members[c] = !members[c];
}

static void match_member(const Matcher *m, bool *set, const bool *members) {
    for (size_t i = m->size - 1; i > 0; i--)
        set[i] = set[i - 1] && members[(unsigned char)m->text[i - 1]];
    set[0] = false;
}

static void match_choice(Matcher *m, bool *set);

/* atom: '(' choice ')' | '^' | '$' | '.' | '[' members ']' | '\'? character */
static void match_atom(Matcher *m, bool *set) {
    bool members[UCHAR_MAX + 1] = {0};
    m->work += m->size + sizeof members;
    m->is_invalid |= m->work > MAX_WORK || strchr("*+?", *m->at);
    if (m->is_invalid)
        return;
    if (accept(m, '(')) {
        match_choice(m, set);
        m->is_invalid |= !accept(m, ')');
        return;
    }
    if (accept(m, '^') || accept(m, '$')) {
        memset(set + (m->at[-1] == '^'), 0, (m->size - 1) * sizeof *set);
        return;
    }
    if (accept(m, '.'))
        memset(members, true, sizeof members);
    else if (accept(m, '['))
        read_brackets(m, members);
    else if (accept(m, '\\') && m->at == m->end)
        m->is_invalid = true;
    else
        members[(unsigned char)*m->at++] = true;
    match_member(m, set, members);
}

typedef struct {
    size_t least, most;
} Counts;

static size_t read_count(Matcher *m, size_t absent) {
    if (m->at == m->end || !isdigit((unsigned char)*m->at))
        return absent;
    size_t count = 0;
    while (m->at < m->end && isdigit((unsigned char)*m->at) && count <= MAX_COUNT)
        count = 10 * count + (size_t)(*m->at++ - '0');
    m->is_invalid |= count > MAX_COUNT;
    return count;
}

/* repeat: '*' | '+' | '?' | '{' count (',' count?)? '}' | nothing */
static Counts read_repeat(Matcher *m) {
    if (accept(m, '*') || accept(m, '+'))
        return (Counts){m->at[-1] == '+', SIZE_MAX};
    if (accept(m, '?'))
        return (Counts){0, 1};
    if (m->end - m->at < 2 || !isdigit((unsigned char)m->at[1]) || !accept(m, '{'))
        return (Counts){1, 1};
    Counts counts = {.least = read_count(m, 0)};
    counts.most = accept(m, ',') ? read_count(m, SIZE_MAX) : counts.least;
    m->is_invalid |= !accept(m, '}') || counts.most < counts.least;
    return counts;
}

/* piece: atom repeat. The atom is read again for each repetition. */
static void match_piece(Matcher *m, bool *set) {
    const char *atom = m->at;
    bool *reached = copy_set(m, set);
    match_atom(m, reached);
    Counts counts = read_repeat(m);
    const char *next = m->at;
    if (counts.least > 0)
        memset(set, 0, m->size * sizeof *set);
    for (size_t count = 1; count <= counts.most && !m->is_invalid; count++) {
        if ((count >= counts.least && !unite(m, set, reached)) || count == counts.most)
            break;
        m->at = atom;
        match_atom(m, reached);
    }
    m->at = next;
    free(reached);
}

/* choice: piece* ('|' piece*)* */
static void match_choice(Matcher *m, bool *set) {
    m->is_invalid |= ++m->depth > MAX_DEPTH;
    bool *starts = copy_set(m, set);
    memset(set, 0, m->size * sizeof *set);
    do {
        bool *reached = copy_set(m, starts);
        while (!m->is_invalid && m->at < m->end && *m->at != '|' && *m->at != ')')
            match_piece(m, reached);
        unite(m, set, reached);
        free(reached);
    } while (!m->is_invalid && accept(m, '|'));
    free(starts);
    m->depth--;
}

/* Returns what follows the "}}". */
static const char *match_expression(Matcher *m, bool *set, const char *expression) {
    m->at = expression;
    m->end = strstr(expression, "}}");
    if (!m->end) {
        m->is_invalid = true;
        return expression;
    }
    match_choice(m, set);
    m->is_invalid |= m->at != m->end;
    return m->end + 2;
}

PatternResult pattern_search(const char *pattern, const char *text) {
    Matcher m = {.text = text, .size = strlen(text) + 1};
    bool *set = memset(resize(NULL, m.size, sizeof *set), true, m.size * sizeof *set);
    while (*pattern && !m.is_invalid) {
        if (strncmp(pattern, "{{", 2) == 0) {
            pattern = match_expression(&m, set, pattern + 2);
        } else {
            bool members[UCHAR_MAX + 1] = {0};
            members[(unsigned char)*pattern++] = true;
            match_member(&m, set, members);
        }
    }
    bool is_found = memchr(set, true, m.size * sizeof *set) != NULL;
    free(set);
    return m.is_invalid ? PATTERN_INVALID : is_found ? PATTERN_FOUND : PATTERN_ABSENT;
}
