#include "emit/c/text.h"

/* A question mark could start a trigraph. */
static bool is_plain(unsigned c) {
    return c - ' ' <= '~' - ' ' && c != '"' && c != '\\' && c != '?';
}

/* Weights are random bytes, on which a branch would be mispredicted half of the time. So each byte
 * is written as its escape, and a plain one keeps only the first character. */
void add_string_literal(Buffer *out, const unsigned char *bytes, size_t count) {
    char *start = buffer_reserve(out, 4 * count + 2), *at = start;
    *at++ = '"';
    for (size_t i = 0; i < count; i++) {
        unsigned c = bytes[i], escaped = is_plain(c) - 1u;
        at[0] = (char)((c & ~escaped) | ('\\' & escaped));
        at[1] = (char)('0' + (c >> 6));
        at[2] = (char)('0' + (c >> 3 & 7));
        at[3] = (char)('0' + (c & 7));
        at += 1 + (3 & escaped);
    }
    *at++ = '"';
    out->length += (size_t)(at - start);
}

CTerm string_literal(Arena *arena, Text text) {
    Buffer literal = {.heap = arena->heap};
    add_string_literal(&literal, (const unsigned char *)text.chars,
                       text.length < LONGEST_STRING ? text.length : LONGEST_STRING);
    Text copy = text_copy(arena, buffer_text(&literal));
    buffer_free(&literal);
    return term_word(copy.chars);
}

const char *comment_text(Arena *arena, Text text) {
    char *safe = arena_alloc(arena, text.length + 1);
    for (size_t i = 0; i < text.length; i++) {
        char c = text.chars[i];
        safe[i] = (char)(c < ' ' || c > '~' || c == '/' || c == '\\' ? '_' : c);
    }
    return safe;
}
