#include "passes/licm/guard.h"

#include "ir/affine_rules.h"
#include "ir/scalar.h"
#include "transform/loops.h"

/* The result of an scf.if is no affine dimension, so one that is may not become such a result. */
bool guard_can_hold(const Op *op) {
    for (size_t i = 0; i < op->result_count; i++) {
        const Value *result = op_result(op, i);
        if (!scalar_type_has_constants(result->type) || affine_is_valid_dim(result, op->block))
            return false;
    }
    return true;
}

static Value *build_runs(Builder *b, const Loop *loop) {
    Value *all = NULL;
    for (const LoopDim *dim = loop->dims; dim < loop->dims + loop->dim_count; dim++) {
        Value *lower = build_bound_value(b, dim->lower, BOUND_LOWER);
        Value *upper = build_bound_value(b, dim->upper, BOUND_UPPER);
        Value *runs = build_cmpi(b, loop->is_unsigned ? CMPI_ULT : CMPI_SLT, lower, upper);
        all = all ? build_binary(b, OP_ARITH_ANDI, all, runs) : runs;
    }
    return all;
}

static bool is_used_in(const Value *value, const Op *loop) {
    for (const Use *use = value->uses; use; use = use->next)
        if (op_contains(loop, use->user))
            return true;
    return false;
}

static void replace_uses_in(Value *old, Value *replacement, const Op *loop) {
    for (Use *use = old->uses, *next; use; use = next) {
        next = use->next;
        if (op_contains(loop, use->user))
            use_set(use, replacement);
    }
}

void guard_build(Context *cx, Arena *arena, const Loop *loop, Op *first) {
    ValueVec needed = {0}, zeros = {0};
    VEC(const Type *) types = {0};
    for (Op *op = first; op != loop->op; op = op->next)
        for (size_t i = 0; i < op->result_count; i++)
            if (is_used_in(op_result(op, i), loop->op)) {
                VEC_PUSH(arena, &needed, op_result(op, i));
                VEC_PUSH(arena, &types, op_result(op, i)->type);
            }
    Builder b = builder_before(cx, first);
    Op *guard =
        build_if(&b, build_runs(&b, loop), (TypeList){types.items, types.count}, types.count > 0);
    Block *then = op_body(guard);
    while (guard->next != loop->op)
        op_move_before(guard->next, then->last);
    if (needed.count == 0)
        return;
    b = builder_before(cx, op_region(guard, 1)->first->last);
    for (size_t i = 0; i < needed.count; i++) {
        const Type *type = types.items[i];
        replace_uses_in(needed.items[i], op_result(guard, i), loop->op);
        Value *zero = build_zero(&b, type);
        VEC_PUSH(arena, &zeros, zero);
    }
    op_set_operands(cx, then->last, LIST_OF(needed));
    op_set_operands(cx, b.before, LIST_OF(zeros));
}
