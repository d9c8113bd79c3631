/* What the loop primitives share.
 *
 * Each has a verdict, which only reads, and a rewrite, which never refuses what its verdict
 * allowed. A loop is named by its induction variable: that is one dimension, and it outlives the
 * op, which a rewrite may replace. Rewrites keep the Analysis fresh, build no bound that can
 * overflow, and take loops of any dialect. Forms and graphs that were read before a rewrite must be
 * read again. Index arithmetic that falls out of use is left for the pass to erase. */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_PRIMITIVE_H
#define PLOOPT_TRANSFORM_PRIMITIVES_PRIMITIVE_H

#include "analysis/dependence.h"
#include "analysis/nest.h"

/* Why a rewrite is not allowed. It is allowed if there is no reason. */
typedef struct {
    const char *reason;    /* a clause, such as "it carries values" */
    Dependence dependence; /* the evidence, if there is any */
} Refusal;

static inline Refusal refuse(const char *reason) { return (Refusal){.reason = reason}; }

/* The reason with its evidence, for a remark. */
const char *refusal_describe(Analysis *analysis, Refusal refusal);

Span loop_span(Analysis *analysis, Value *iv);

/* Whether the loop may be rebuilt as one of another kind, or at another depth. */
static inline Refusal loop_check_movable(const Value *iv) {
    return refuse(loop_obstacle_to_moving(value_loop(iv)));
}

/* Whether it may also be given other bounds. Its step is then a constant. */
Refusal loop_check_plain(Analysis *analysis, Value *iv);

/* The rewrites below are for plain loops. */

/* Gives the dimension a loop op of its own, and returns that. */
Op *loop_isolate(Analysis *analysis, Value *iv);

/* The forms must fit, and be available before the loop once it is isolated. NULL keeps a bound. */
void loop_set_span(Analysis *analysis, Value *iv, const Linear *lower, const Linear *upper);

/* Drops the candidates of its bounds that never win. */
void loop_tighten(Analysis *analysis, Value *iv);

/* The loop has no results. That a parallel one carries no dependence is the caller's to show. */
void loop_set_parallel(Analysis *analysis, Value *iv, bool is_parallel);

/* A new loop around `op`, which has no results and is moved into it. It is of the op's dialect if
 * that is a loop. Returns its variable. */
Value *loop_wrap(Analysis *analysis, Op *op, Span span, bool is_parallel, const char *name);

/* A name for the variable of a loop over the strips of this one. */
const char *strip_name(Analysis *analysis, const Value *iv);

/* The variables of the loops in the op's regions, and the op's own, outer ones first. */
ValueVec loop_variables_in(Arena *arena, const Op *root);

static inline void primitive_count(Analysis *analysis, Primitive primitive) {
    analysis->cx->applied.of[primitive]++;
}

#endif
