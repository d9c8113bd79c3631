/* Builds and reshapes loops of any dialect.
 *
 * Where a loop op is replaced, its induction variables and the ops of its body live on in the new
 * one, so linear forms and accesses stay valid unless bounds change. Affine ops may be left with
 * operands that the affine rules forbid: the pass manager repairs them. */
#ifndef PLOOPT_TRANSFORM_LOOPS_H
#define PLOOPT_TRANSFORM_LOOPS_H

#include "analysis/linear.h"

typedef enum { BOUND_LOWER, BOUND_UPPER } BoundSide;

static inline Bound bound_of_value(Value *value) { return (Bound){.value = value}; }

/* A bound for a loop of this kind that stands at the insertion point. */
Bound build_bound(Builder *b, Arena *arena, OpKind kind, BoundSide side, const Linear *linear);

/* The bound or step as one value, built if need be. */
Value *build_bound_value(Builder *b, Bound bound, BoundSide side);
Value *build_step_value(Builder *b, const LoopDim *dim);

/* Changes a bound in place. What an affine bound needs to become a value is built before the loop,
 * and a value becomes a map. */
void loop_set_bound(Context *cx, Arena *arena, Op *loop, size_t dim, BoundSide side, Bound bound);

/* An scf or affine loop without results, whose body holds just its terminator. A `for` has one
 * dimension. A dimension's `iv`, if it has one, moves here from the loop that it belonged to. */
Op *build_loop(Builder *b, Arena *arena, OpKind kind, const LoopDim *dims, size_t count);

/* Hands on the user's own attributes and the location. */
void loop_inherit(Context *cx, Op *heir, const Op *loop);

/* The kind of loop in the same dialect that is, or is not, parallel. */
OpKind loop_kind_like(const Op *loop, bool is_parallel);

/* Replaces the perfect nest from `outer` down to `inner`, which has no results, with one over
 * `dims`, outermost first. Neighbouring parallel dimensions share an op, but a new op begins at
 * dimension `cut`. Induction variables that are left out must have no uses. Returns the outermost
 * new loop, or NULL if there are no dimensions and the body took the nest's place. */
Op *nest_rebuild(Context *cx, Arena *arena, Op *outer, Op *inner, const LoopDim *dims, size_t count,
                 size_t cut);

/* Turns an scf.forall without results or mapping into an scf.parallel. False for any other op. */
bool forall_make_plain(Context *cx, Arena *arena, Op *op);

/* Replaces an scf.for or affine.for with one that also carries `inits`, and yields them unchanged
 * until the caller sets the terminator's operands. They are its last arguments and results. */
Op *loop_add_carried(Context *cx, Arena *arena, Op *loop, ValueList inits);

/* The opposite, for the carried values that are marked. Their arguments and results are unused. */
Op *loop_drop_carried(Context *cx, Arena *arena, Op *loop, const bool *is_dropped);

/* Replaces a loop with one of `kind` that has its body, these operands and results of these types.
 * The old results become the first new ones, as far as there are any. */
Op *loop_replace(Context *cx, Op *loop, OpKind kind, ValueList operands, TypeList results);

/* A dimension of step 1 for a loop of this kind that stands at the insertion point. */
LoopDim build_range(Builder *b, Arena *arena, OpKind kind, const Linear *lower,
                    const Linear *upper);

/* Moves all the ops of a block but its terminator. A NULL `before` is the end of `to`. */
void block_move_body(Block *from, Block *to, Op *before);

#endif
