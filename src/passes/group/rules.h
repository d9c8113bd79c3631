/* Which groups may merge, judged by the buffers that they touch. Order is the block graph's job. */
#ifndef PLOOPT_PASSES_GROUP_RULES_H
#define PLOOPT_PASSES_GROUP_RULES_H

#include "analysis/lmhlo.h"

typedef struct BufferFacts BufferFacts;

/* What a group does with one buffer. */
typedef struct {
    BufferFacts *facts;
    size_t uses;
    const Op *writer; /* one of them, or NULL */
    bool is_read;
} Touch;

typedef VEC(Touch) TouchVec;

typedef struct {
    TouchVec outside; /* its inputs and results: no other group can touch the rest */
    size_t op_count, constant_count;
    bool has_reduce;
} Group;

typedef struct {
    Arena *arena;
    size_t max_args;
    Shapes shapes;   /* of the block at hand */
    Map facts_of;    /* Value -> BufferFacts */
    TouchVec merged; /* by the last check */
} Rules;

typedef enum {
    MERGE_OK,
    MERGE_READS_REDUCTION,
    MERGE_CONSTANT_RESULT,
    MERGE_SHAPES_DIFFER,
    MERGE_COUNTS_DIFFER,
    MERGE_TOO_MANY_BUFFERS,
    MERGE_TOO_SMALL,
    MERGE_CYCLE,
    MERGE_TOO_FAR,
} MergeReason;

typedef struct {
    MergeReason reason;
    const Value *buffer, *other;
    const Op *blocker;
} MergeVerdict;

/* Why an lmhlo op can be in no group, or NULL. */
const char *group_refusal(const Op *op);

Group group_of_op(Rules *rules, const Op *op);

/* Takes time in the number of their outside buffers. */
MergeVerdict group_check_merge(Rules *rules, const Group *first, const Group *second);

/* For the two that were checked last. */
void group_merge(Rules *rules, Group *kept, const Group *gone);

#endif
