/* The memref.global ops that stand for tensor constants and variables. */
#ifndef PLOOPT_PASSES_BUFFERIZE_GLOBALS_H
#define PLOOPT_PASSES_BUFFERIZE_GLOBALS_H

#include "ir/builder.h"
#include "ir/symbols.h"

/* Starts with an arena in each map, which lasts as long as the pass. */
typedef struct {
    Symbols symbols;
    Map tables; /* the block of a symbol table -> a Map from elements to their symbol */
    size_t count;
} Globals;

/* A memref.get_global of a private constant, of which a symbol table has one for equal elements. */
Value *build_constant_global(Builder *b, Globals *globals, const Attr *elements);

/* Makes a memref.global of each ml_program.global that is used. Returns how many uses it changed.
 */
size_t convert_program_globals(Context *cx, Arena *arena, Op *module);

#endif
