/* Whether two loop nests may run as one, and which of their levels then pair up.
 *
 * The answer is for nests that stand next to each other. Whether the ops between them can step
 * aside is a question for transform/block_graph.h. Nothing here changes the IR. */
#ifndef PLOOPT_ANALYSIS_FUSION_H
#define PLOOPT_ANALYSIS_FUSION_H

#include "analysis/dependence.h"
#include "analysis/nest.h"

typedef enum {
    FUSE_OK,
    FUSE_NO_SHARED_DATA,
    FUSE_BOUNDS_DIFFER,
    FUSE_USES_RESULT,
    FUSE_UNKNOWN_OP,
    FUSE_STAYS_AFFINE,
    FUSE_TOO_LARGE,
    FUSE_RESULTS_DIFFER,
    FUSE_SERIALIZES, /* one loop is parallel and the other can't be */
    FUSE_DECLINED,   /* it is legal, but the critic objects */
    FUSE_REVERSES,   /* these three come with a dependence */
    FUSE_RACES,
    FUSE_UNDECIDED,
} FuseReason;

enum { MAX_FUSED_LEVELS = 16 };

typedef struct {
    uint16_t host, guest; /* levels of the two bands */
    bool is_parallel;
} LevelPair;

/* The guest's body moves into the host, which keeps its loops and their order. */
typedef struct {
    Nest *host, *guest;
    bool guest_is_first;
    LevelPair pairs[MAX_FUSED_LEVELS]; /* units are in none */
    size_t pair_count;
} FusionPlan;

/* A pair of levels that may legally be added to a plan. */
typedef struct {
    Analysis *analysis;
    const FusionPlan *plan;
    const Sharing *sharing;
    const LinearPair *positions; /* quantities that count the iterations of each pair alike */
    LevelPair pair;
    bool moves_outward; /* the guest's level passes others of its nest */
    bool serializes;    /* one of the two is parallel, and would no longer be */
} FusionStep;

/* The iterations of the step's levels that lie between the two accesses to one element. */
Range fusion_distance(const FusionStep *step, AccessPair accesses, Interval harmless);

/* Chooses among the legal plans. Each function returns an objection as a clause, or NULL. */
typedef struct {
    const char *(*object_to_step)(const void *data, const FusionStep *step);
    const char *(*object_to_plan)(const void *data, Analysis *analysis, const FusionPlan *plan);
    const void *data;
} FusionCritic;

/* What nests that share no data must be like to be fused. */
typedef enum {
    STRANGERS_NEVER,
    STRANGERS_SIMPLE, /* the same space, and no loop, view or carried value in either */
    STRANGERS_ANY
} StrangerRule;

typedef struct {
    bool may_serialize; /* a parallel level may join a sequential one, and become sequential */
    StrangerRule strangers;
    FusionCritic critic; /* all zeros accept any plan */
} FusionPolicy;

typedef struct {
    FuseReason reason;
    const char *objection;  /* of FUSE_DECLINED */
    Dependence dependence;  /* its source is in the first nest */
    const Op *culprit;      /* of FUSE_UNKNOWN_OP and FUSE_STAYS_AFFINE */
    AccessPair shared;      /* through which the nests share a buffer, if they do */
    const Linear *trips[2]; /* of FUSE_BOUNDS_DIFFER: those of the outer levels, or NULL */
    FusionPlan plan;        /* of FUSE_OK */
} Verdict;

/* Both start a band, and `first` comes before `second` in one block. */
Verdict fusion_check(Analysis *analysis, Nest *first, Nest *second, FusionPolicy policy);

/* The part of the check that does not depend on how iterations pair up. */
Verdict fusion_screen(const Nest *first, const Nest *second, const Sharing *sharing);

/* Why not, as a clause such as "they share no data". It may suggest fuse{shift} if that is untried.
 */
const char *verdict_describe(Analysis *analysis, const Verdict *verdict, bool is_shift_untried);

#endif
