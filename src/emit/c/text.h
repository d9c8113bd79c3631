/* Any bytes as C text that means nothing else. */
#ifndef PLOOPT_EMIT_C_TEXT_H
#define PLOOPT_EMIT_C_TEXT_H

#include "emit/c/term.h"

enum { LONGEST_STRING = 4095 }; /* that C promises to compile */

void add_string_literal(Buffer *out, const unsigned char *bytes, size_t count);

/* Cut off at LONGEST_STRING. */
CTerm string_literal(Arena *arena, Text text);

/* For the inside of a comment. */
const char *comment_text(Arena *arena, Text text);

#endif
