/* The memref.global ops that stand for tensor constants. */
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

#endif
