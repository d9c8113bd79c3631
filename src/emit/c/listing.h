/* The lines of a C file, and the names that they declare and mention.
 *
 * A line may be owned by a name: a declaration, an assignment to a variable, a whole helper. Owned
 * lines are printed only if a printed line mentions their owner, so no writer has to know whether
 * what it declares will be used, and the compiler finds nothing unused to warn of. */
#ifndef PLOOPT_EMIT_C_LISTING_H
#define PLOOPT_EMIT_C_LISTING_H

#include "ir/context.h"

typedef struct Line Line;
typedef VEC(Line *) LineVec;

typedef struct {
    const char *name;
    const Name *key;
    LineVec lines; /* those it owns */
    bool is_live;
} Variable;

typedef VEC(Variable *) VariableVec;

/* In the order in which they are printed. */
typedef enum {
    SECTION_HELPERS,
    SECTION_TYPES,
    SECTION_GLOBALS,
    SECTION_PROTOTYPES,
    SECTION_FUNCTIONS,
    SECTION_COUNT
} Section;

typedef struct {
    Arena *arena;
    HashSet keys;
    Map visible;       /* Name -> Variable */
    Map last_suffixes; /* Name -> unsigned */
    VariableVec scope, roots;
    LineVec sections[SECTION_COUNT];
    Variable *function; /* owns the lines that no local variable owns */
    unsigned depth;
} Listing;

void listing_init(Listing *listing, Arena *arena);

/* Takes the identifier `wish`, with a number behind it if that is taken. */
Variable *listing_declare(Listing *listing, const char *wish);

/* The same for a name of our own, which outlasts every scope. */
Variable *listing_declare_for_good(Listing *listing, const char *name);
Variable *listing_find(Listing *listing, const char *name);

/* Keeps it whether or not a line mentions it. */
void listing_export(Listing *listing, Variable *variable);

/* Names declared since `listing->scope.count` was `mark` become free again. */
void listing_end_scope(Listing *listing, size_t mark);

/* Adds a line, or several, at the current depth. Brings in the helpers that it mentions. */
void listing_add(Listing *listing, Section section, Variable *owner, const char *text);

/* A line of the current function that is printed only if the variable is unused. */
void listing_add_unless(Listing *listing, const Variable *unless, const char *text);

/* The same, but not searched for mentions. `unless` may be NULL. */
void listing_add_plain(Listing *listing, const Variable *unless, const char *text);

void listing_print(Listing *listing, Buffer *out);

#endif
