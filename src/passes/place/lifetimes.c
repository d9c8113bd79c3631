/* Shortens the life of each temporary to the ops that use it, and frees one that nothing frees.
 *
 *   a = alloc; b = alloc          a = alloc; write a
 *   write a; read a          ->   read a; dealloc a
 *   write b; read b               b = alloc; write b
 *   dealloc a                     read b; dealloc b
 */
#include "analysis/effects.h"
#include "ir/builder.h"
#include "passes/place/place.h"

Map number_ops(Arena *arena, const Op *function) {
    Map ranges = {.arena = arena};
    size_t count = 0;
    for (const Op *op = function, *next; op; op = next, count++) {
        OpRange *range = ARENA_NEW(arena, OpRange);
        range->first = count;
        map_put(&ranges, op, range);
        next = walk_next(function, op);
        const Op *still_open = next ? op_parent(next) : op_parent(function);
        for (const Op *done = op; done != still_open; done = op_parent(done))
            ((OpRange *)map_get(&ranges, done))->last = count;
    }
    return ranges;
}

static bool gives_buffer(const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        if (type_is_memref(op_result(op, i)->type) || op_result(op, i)->type->kind == TYPE_TENSOR)
            return true;
    return false;
}

static bool is_view_use(const Use *use) {
    return op_has(use->user, VIEW) && use == use->user->operands;
}

static bool only_accesses(PassRun *run, const Use *use) {
    const Op *user = use->user;
    size_t operand = (size_t)(use - user->operands);
    if (gives_buffer(user))
        return false;
    if (op_is(user, OP_FUNC_CALL)) {
        const uint8_t *effects = facts_call_effects(run->facts, user);
        return effects && !(effects[operand] & EFFECT_FREE);
    }
    return op_is(user, OP_MEMREF_DIM) || op_is(user, OP_MEMREF_RANK) ||
           (op_has_known_effects(user) && op_operand_effects(user, operand) != 0);
}

bool buffer_stays_local(PassRun *run, const Op *allocation, OpVec *users) {
    ValueVec memrefs = {0};
    VEC_PUSH(run->arena, &memrefs, op_result(allocation, 0));
    for (size_t i = 0; i < memrefs.count; i++) {
        for (const Use *use = memrefs.items[i]->uses; use; use = use->next) {
            if (is_view_use(use))
                VEC_PUSH(run->arena, &memrefs, op_result(use->user, 0));
            else if (!only_accesses(run, use))
                return false;
            VEC_PUSH(run->arena, users, use->user);
        }
    }
    return true;
}

Op *dealloc_in_block(const Op *allocation) {
    for (const Use *use = op_result(allocation, 0)->uses; use; use = use->next)
        if (op_is(use->user, OP_MEMREF_DEALLOC) && use->user->block == allocation->block)
            return use->user;
    return NULL;
}

static size_t position(const Map *ranges, const Op *op) {
    return ((const OpRange *)map_get(ranges, op))->first;
}

static bool may_sink(const Op *op) {
    return op_has(op, VIEW) && op_has(op, PURE) && op->result_count == 1;
}

static void tighten(PassRun *run, const Map *ranges, Op *allocation) {
    OpVec users = {0};
    if (!buffer_stays_local(run, allocation, &users))
        return;
    Op *dealloc = dealloc_in_block(allocation), *first = NULL, *last = allocation;
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i], *step = op_ancestor_in(user, allocation->block);
        if (user == dealloc)
            continue;
        if (!step || step == step->block->last || op_has(user, FREES))
            return;
        if (!may_sink(step) && (!first || position(ranges, step) < position(ranges, first)))
            first = step;
        if (position(ranges, step) > position(ranges, last))
            last = step;
    }
    if (first)
        op_move_before(allocation, first);
    /* Each view comes after its source in `users`. */
    for (size_t i = 0; first && i < users.count; i++)
        if (users.items[i]->block == first->block && may_sink(users.items[i]) &&
            position(ranges, users.items[i]) < position(ranges, first))
            op_move_before(users.items[i], first);
    if (dealloc) {
        op_move_after(dealloc, last);
        return;
    }
    Builder b = builder_after(run->cx, last);
    build_op(&b, OP_MEMREF_DEALLOC, VALUES(op_result(allocation, 0)));
    pass_explain(run, allocation, "nothing freed this temporary; it is freed after its last use");
}

void tighten_lifetimes(PassRun *run, Op *function) {
    OpVec allocations = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if (op_is(op, OP_MEMREF_ALLOC))
            VEC_PUSH(run->arena, &allocations, op);
    Map ranges = allocations.count ? number_ops(run->arena, function) : (Map){0};
    for (size_t i = 0; i < allocations.count; i++)
        tighten(run, &ranges, allocations.items[i]);
}
