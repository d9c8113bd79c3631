/* Turns the program's names into C identifiers that mean nothing else. */
#ifndef PLOOPT_EMIT_C_NAMES_H
#define PLOOPT_EMIT_C_NAMES_H

#include "ir/context.h"

/* What a name already means in C. */
typedef enum {
    NAME_FREE,
    NAME_OF_LIBRARY,  /* a library function that the output's headers need not declare */
    NAME_IN_HEADER,   /* a function that they do declare */
    NAME_CALLED,      /* one that the output may call, so no variable may hide it */
    NAME_UNAVAILABLE, /* a keyword, a macro, a type or a helper */
} NameClaim;

typedef struct {
    HashSet keys;
    Map claims; /* Name -> NameClaim */
} Names;

void names_init(Names *names, Arena *arena);
NameClaim name_claim(Names *names, Text name);

/* `wish` as an identifier whose claim is no stronger than `allowed`. */
const char *name_make_safe(Names *names, Text wish, NameClaim allowed);

/* Whether the output can refer to something outside it by this very name. */
bool name_can_be_linked(Names *names, Text name);

/* Whether it is a keyword of C++ that C lacks. */
bool name_is_of_cpp(const char *name);

/* Whether it is in the name space of the emitted helpers. */
bool name_is_ours(Text name);

static inline bool is_identifier_char(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

#endif
