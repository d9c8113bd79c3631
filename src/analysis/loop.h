/* The one view of scf.for, scf.parallel, scf.forall, affine.for, affine.parallel and gml_st.loop.
 */
#ifndef PLOOPT_ANALYSIS_LOOP_H
#define PLOOPT_ANALYSIS_LOOP_H

#include "ir/builder.h"

/* `value`, or where that is NULL the greatest (of a lower bound) or least (of an upper bound)
 * result of `map`, or where that has no results `constant`. */
typedef struct {
    Value *value;
    AffineMap map;
    ValueList operands;
    int64_t constant;
} Bound;

typedef struct {
    Value *iv;
    Bound lower, upper; /* the upper bound is excluded */
    MixedIndex step;    /* positive */
    bool is_parallel;
} LoopDim;

typedef struct {
    Op *op;
    Block *body; /* its arguments are the induction variables, then any others */
    LoopDim *dims;
    size_t dim_count;
    /* One operand for each result, except in affine.parallel, which has none. In a gml_st.loop
     * these are all its outs. */
    OperandRange inits;
    bool is_unsigned; /* an scf.for that compares without sign; its bounds are not analysed */
} Loop;

static inline bool op_is_loop(const Op *op) { return op && op_has(op, LOOP); }

static inline bool loop_is_affine(const Op *loop) {
    return op_is(loop, OP_AFFINE_FOR) || op_is(loop, OP_AFFINE_PARALLEL);
}

/* Whether it says more than its bounds and body do, so that no other loop can take its place: it is
 * mapped to a device, or writes tensors slice by slice. */
static inline bool loop_is_opaque(const Op *loop) {
    return op_is(loop, OP_GML_ST_LOOP) ||
           (op_is(loop, OP_SCF_FORALL) && (loop->result_count || op_attr(loop, "mapping")));
}

Loop loop_view(Arena *arena, const Op *op);

/* The same, in the caller's memory. */
void loop_view_into(Arena *arena, const Op *op, Loop *loop, LoopDim *dims);

size_t loop_dim_count(const Op *loop);

/* The loop whose induction variable this is, or NULL. Its dimension is the value's index. */
Op *value_loop(const Value *value);

/* Whether the loop of this variable is declared parallel in its dimension. */
bool iv_is_parallel(const Value *iv);

/* Whether the op is a loop with dimensions, of any dialect but gml_st, whose dimensions may differ
 * in this. A sequential loop has one dimension. */
static inline bool loop_is_parallel(const Op *op) {
    return op_is_loop(op) && !op_is(op, OP_GML_ST_LOOP) && loop_dim_count(op) > 0 &&
           iv_is_parallel(op_body(op)->args[0]);
}

static inline bool loop_is_sequential(const Op *op) {
    return op_is(op, OP_SCF_FOR) || op_is(op, OP_AFFINE_FOR);
}

/* The nearest loop around the op, or NULL. */
Op *op_enclosing_loop(const Op *op);

/* Whether the op itself is a loop of any kind, or stands for one. */
static inline bool op_iterates(const Op *op) {
    return op_has(op, LOOP | STRUCTURED | COPIES) || op_is(op, OP_SCF_WHILE);
}

bool op_is_in_parallel_loop(const Op *op);

/* Whether anything around the op iterates. */
bool op_is_repeated(const Op *op);

/* Whether a counted loop stands in the op's regions. */
bool op_holds_loop(const Op *root);

/* Whether no loop, nor anything else that iterates, stands in the op's regions. */
bool op_is_flat(const Op *op);

/* The loops in the op's regions, and the op if it is one, each before those inside it. */
OpVec loops_in(Arena *arena, const Op *root);

/* The loops in the op's regions that stand in no other loop there. */
OpVec outermost_loops_in(Arena *arena, const Op *root);

#endif
