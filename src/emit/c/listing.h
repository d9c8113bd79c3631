/* The lines of a C file, and the names that they declare and mention.
 *
 * Each line is owned by a name: a variable owns its declaration and its assignments, and a function
 * its other lines. A line is printed only if a printed line mentions its owner, so no writer has to
 * know whether what it declares will be used, and the compiler finds nothing unused to warn of. */
#ifndef PLOOPT_EMIT_C_LISTING_H
#define PLOOPT_EMIT_C_LISTING_H

#include "emit/c/term.h"
#include "ir/context.h"

typedef struct Line Line;
typedef VEC(Line *) LineVec;
typedef VEC(Variable *) VariableVec;

/* A type such as `const float *restrict`. */
typedef struct {
    const char *name;
    unsigned stars;
    bool is_const, is_restrict;
} CType;

struct Variable {
    const char *name;
    const Name *key;
    VariableVec needs; /* what its lines mention */
    bool is_live;
    size_t serial;      /* in the order of declaration */
    CType type;         /* of a local variable or a parameter; for an array, its pointer */
    bool is_allocation; /* it is, or always points to, a buffer of its own */
};

static inline CTerm term_variable(Variable *variable) {
    CTerm term = term_word(variable->name);
    term.kind = TERM_VARIABLE;
    term.variable = variable;
    return term;
}

/* In the order in which they are printed. */
typedef enum {
    SECTION_HELPERS,
    SECTION_TYPES,
    SECTION_GLOBALS,
    SECTION_PROTOTYPES,
    SECTION_REGIONS,
    SECTION_FUNCTIONS,
    SECTION_COUNT
} Section;

/* Where the text goes. `drain` empties the buffer. */
typedef struct {
    Buffer *buffer;
    void (*drain)(void *data, Buffer *buffer);
    void *data;
} Output;

/* Writes text that is too large to be held, such as the elements of a constant. */
typedef void (*LineWriter)(const void *data, const Output *output);

typedef struct {
    Arena *arena;
    HashSet keys;
    Map visible;       /* Name -> Variable */
    Map last_suffixes; /* Name -> unsigned */
    VariableVec scope, roots;
    LineVec sections[SECTION_COUNT];
    Variable *function; /* owns the lines that no local variable owns */
    unsigned depth;
    size_t variable_count;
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
void listing_add(Listing *listing, Section section, Variable *owner, CTerm line);
void listing_add_writer(Listing *listing, Section section, Variable *owner, LineWriter writer,
                        const void *data);

/* A line of the current function that is printed only if the variable is unused. */
void listing_add_unless(Listing *listing, const Variable *unless, CTerm line);

/* The same, but its variables do not count as used. `unless` may be NULL. */
void listing_add_declaration(Listing *listing, const Variable *unless, CTerm line);

/* Moves the lines of the functions, from this one on. */
void listing_move_to_regions(Listing *listing, size_t first_line);

void listing_print(Listing *listing, const Output *output);

#endif
