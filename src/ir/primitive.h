/* The rewrites of transform/primitives. A context counts them, so that a random run can show that
 * it reached each. */
#ifndef PLOOPT_IR_PRIMITIVE_H
#define PLOOPT_IR_PRIMITIVE_H

#include <stddef.h>

#define FOR_EACH_PRIMITIVE(X)                                                                      \
    X(SPLIT, "split")                                                                              \
    X(CUT, "cut")                                                                                  \
    X(PERMUTE, "permute")                                                                          \
    X(TILE, "tile")                                                                                \
    X(DISTRIBUTE, "distribute")                                                                    \
    X(FUSE, "fuse")                                                                                \
    X(SHIFT, "shift")                                                                              \
    X(OVERLAP, "overlap")                                                                          \
    X(SKEW, "skew")                                                                                \
    X(COALESCE, "coalesce")                                                                        \
    X(UNROLL, "unroll")                                                                            \
    X(JAM, "jam")                                                                                  \
    X(PRIVATIZE, "privatize")                                                                      \
    X(EXPAND, "expand")                                                                            \
    X(VECTORIZE, "vectorize")

typedef enum {
#define PRIMITIVE_KIND(kind, name) PRIMITIVE_##kind,
    FOR_EACH_PRIMITIVE(PRIMITIVE_KIND)
#undef PRIMITIVE_KIND
        PRIMITIVE_COUNT
} Primitive;

typedef struct {
    size_t of[PRIMITIVE_COUNT];
} PrimitiveCounts;

#endif
