/* A temporary that several nests fill, each a box of it: a pad, a concatenation, a roll or an
 * update of a slice. */
#ifndef PLOOPT_PASSES_FORWARD_PIECES_H
#define PLOOPT_PASSES_FORWARD_PIECES_H

#include "ir/limits.h"
#include "passes/forward/producer.h"

/* From `start` up to, but not including, `end`. */
typedef struct {
    const Linear *start[MAX_RANK], *end[MAX_RANK];
} Box;

typedef struct {
    const Producer *producer;
    Box box;
    /* By dimension: the variable that runs along it, or NULL, and what is added to that. */
    Value *iv[MAX_RANK];
    const Linear *offset[MAX_RANK];
    bool is_move; /* it has a formula, which copies or fills, and computes nothing */
} Piece;

typedef struct {
    Temporary temporary;
    size_t rank;
    Piece *pieces; /* one for each producer */
} Assembly;

/* Each is false, and changes nothing, where it does not apply. */

/* Has each load choose among the pieces' formulas. Unless `may_test_each_element`, only where the
 * choice can be taken out of the loops by cutting them. */
bool assembly_inline(Forwarder *f, const Assembly *assembly, bool may_test_each_element);

/* Has the temporary that a piece copies live in that piece's place from the start. */
bool assembly_adopt(Forwarder *f, const Assembly *assembly, size_t piece);

#endif
