/* Lowers lmhlo ops. Those of a fusion are planned together, in runs that end at anything else that
 * touches memory. */
#include "analysis/effects.h"
#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/nests.h"
#include "passes/lower/lmhlo/reducer.h"
#include "transform/loops.h"

static BlockShapes *shapes_in(Lowering *lowering, const Block *block) {
    Arena *arena = lowering->run->arena;
    void **slot = map_slot(&lowering->shapes, block);
    if (!*slot) {
        BlockShapes none = {shapes_create(&lowering->analysis->linears), {.arena = arena}};
        *slot = arena_copy(arena, &none, sizeof none);
    }
    return *slot;
}

static const char *refusal_of(Lowering *lowering, const Op *op) {
    const char *refusal = form_refusal(op);
    return !refusal && lmhlo_is_reduction(op) ? reducer_refusal(lowering->run->arena, op) : refusal;
}

static size_t lower_alone(Lowering *lowering, Op *op) {
    size_t nest_count =
        op_is(op, OP_LMHLO_CONCATENATE) ? lmhlo_first_output(op) : !op_is(op, OP_LMHLO_CONSTANT);
    NestBuilder builder = nest_builder_open(lowering, shapes_in(lowering, op->block), op);
    build_alone(&builder, op);
    nest_builder_close(&builder);
    op_erase(op);
    return nest_count;
}

/* Returns the number of nests. A run whose ops get in each other's way is lowered by halves. */
static size_t lower_run(Lowering *lowering, Op *const *ops, size_t count) {
    if (count == 0)
        return 0;
    if (count == 1 && (op_stands_alone(ops[0]) || op_is(ops[0], OP_LMHLO_CONCATENATE)))
        return lower_alone(lowering, ops[0]);
    Op *last = ops[count - 1];
    BlockShapes *known = shapes_in(lowering, last->block);
    for (size_t i = 0; i < count; i++)
        shapes_learn(&known->shapes, ops[i]);
    Plan plan = plan_nests(lowering, &known->shapes, ops, count);
    if (!plan.is_safe && count > 1) {
        size_t half = count / 2, nest_count = lower_run(lowering, ops, half);
        return nest_count + lower_run(lowering, ops + half, count - half);
    }
    if (!plan.is_safe && lmhlo_result(last)->type->rank > 0)
        pass_explain(lowering->run, last, "kept in order: its output may overlap an operand");
    for (size_t i = plan.nests.count; i-- > 0;) {
        NestBuilder builder = nest_builder_open(lowering, known, last);
        build_planned_nest(&builder, plan.nests.items[i], plan.is_safe);
        nest_builder_close(&builder);
    }
    for (size_t i = 0; i < count; i++)
        op_erase(ops[i]);
    for (size_t i = 0; i < plan.temporaries.count; i++)
        VEC_PUSH(lowering->run->arena, &lowering->temporaries, plan.temporaries.items[i]);
    return plan.nests.count;
}

const char *lower_lmhlo(Lowering *lowering, Op *op) {
    const char *refusal = refusal_of(lowering, op);
    if (refusal)
        return refusal;
    pass_explain(lowering->run, op, "lowered to loops");
    lower_run(lowering, &op, 1);
    return NULL;
}

/* The ops of a fusion that wait to be lowered together. */
typedef struct {
    OpVec ops;
    OpVec frees; /* the deallocations among them */
    size_t nest_count;
} Pending;

static void flush(Lowering *lowering, Pending *pending, Op *next) {
    for (size_t i = 0; i < pending->frees.count; i++)
        op_move_before(pending->frees.items[i], next);
    pending->nest_count += lower_run(lowering, pending->ops.items, pending->ops.count);
    pending->ops.count = pending->frees.count = 0;
}

static void add_to_run(Lowering *lowering, Pending *pending, Op *op) {
    Arena *arena = lowering->run->arena;
    const char *refusal = refusal_of(lowering, op);
    if (!refusal && !op_stands_alone(op)) {
        VEC_PUSH(arena, &pending->ops, op);
        return;
    }
    flush(lowering, pending, op);
    if (refusal)
        pass_explain(lowering->run, op, "not lowered: %s", refusal);
    else
        pending->nest_count += lower_alone(lowering, op);
}

/* Puts the fusion's ops in its place. Returns the first of them, or else the op after it. */
static Op *unwrap(Op *fusion) {
    Block *body = op_body(fusion);
    Op *first = body->first == body->last ? fusion->next : body->first;
    block_move_body(body, fusion->block, fusion);
    op_erase(fusion);
    return first;
}

const char *lower_fusion(Lowering *lowering, Op *fusion) {
    Builder after = builder_after(lowering->run->cx, fusion);
    Op *end = build_marker(&after);
    Pending pending = {0};
    for (Op *op = fusion, *next; op != end; op = next) {
        next = op->next;
        if (op_is(op, OP_LMHLO_FUSION))
            next = unwrap(op);
        else if (op_is_lmhlo(op))
            add_to_run(lowering, &pending, op);
        else if (op_is(op, OP_MEMREF_DEALLOC))
            VEC_PUSH(lowering->run->arena, &pending.frees, op);
        else if (!op_has(op, ALLOCATES) && !op_is_pure(op))
            flush(lowering, &pending, op);
    }
    flush(lowering, &pending, end);
    op_erase(end);
    pass_explain(lowering->run, fusion, "lowered the group to %zu nest%s", pending.nest_count,
                 pending.nest_count == 1 ? "" : "s");
    return NULL;
}
