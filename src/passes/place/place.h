/* What the parts of the pass `place` share. */
#ifndef PLOOPT_PASSES_PLACE_PLACE_H
#define PLOOPT_PASSES_PLACE_PLACE_H

#include "ir/symbols.h"
#include "passes/pass.h"
#include "support/map.h"

/* lifetimes.c */

enum { NEW_BUFFER = -1 };

typedef struct {
    PassRun *run;
    Symbols symbols;
    /* Function -> an int for each result: the argument that it is a view of, or NEW_BUFFER if
     * nothing else holds it. A function that may return any other buffer has no entry. */
    Map origins;
} Lifetimes;

/* The positions in a preorder walk of an op and of the last op in its regions. */
typedef struct {
    size_t first, last;
} OpRange;

/* Op -> OpRange */
Map number_ops(Arena *arena, const Op *function);

static inline size_t position_in(const Map *ranges, const Op *op) {
    return ((const OpRange *)map_get(ranges, op))->first;
}

static inline bool is_view_use(const Use *use) {
    return op_has(use->user, VIEW) && use == use->user->operands;
}

/* Whether an allocation or a call gives it, and nothing else holds it. */
bool is_new_buffer(Lifetimes *l, const Value *value);

/* Whether the user of a buffer is sure not to keep it. */
bool only_accesses(Lifetimes *l, const Use *use);

/* Whether only ops that do not keep it use the buffer and its views. Then `users` gets those ops
 * and the views. */
bool buffer_stays_local(Lifetimes *l, Value *buffer, OpVec *users);

/* Its memref.dealloc, if that follows it in its block. */
Op *dealloc_in_block(const Value *buffer);

/* Moves each local allocation down to its first use, and frees it after its last. It frees what
 * calls return too, if their callees have been given to it before. */
void tighten_lifetimes(Lifetimes *l, Op *function);

/* tensors.c */

/* Keeps a tensor from sharing memory that changes or outlives it, and frees one that has memory of
 * its own after its last use. */
void place_tensors(Lifetimes *l, Op *function);

/* Whether the function allocated the buffer on every path, and lets it out only as a tensor. */
bool buffer_is_own(Lifetimes *l, Value *memref);

/* offsets.c */

typedef struct {
    Op *op;
    OpRange range;
    int64_t bytes;
    bool is_topmost; /* more memory may follow it, so it lies above all that live with it */
    int64_t offset;  /* or NO_ROOM */
} LiveRange;

typedef VEC(LiveRange) LiveRangeVec;

enum { NO_ROOM = -1 };

/* Gives offsets to ranges that are sorted by their starts, so that those which overlap in time do
 * not in memory. Returns the bytes that they take together. */
int64_t assign_offsets(Arena *arena, LiveRangeVec ranges);

#endif
