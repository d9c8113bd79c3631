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

static const int *result_origins(Lifetimes *l, const Op *op) {
    const Op *callee =
        op_is(op, OP_FUNC_CALL) ? symbols_find(&l->symbols, op, op_attr(op, "callee")) : NULL;
    return callee ? map_get(&l->origins, callee) : NULL;
}

bool is_new_buffer(Lifetimes *l, const Value *value) {
    const Op *op = value_op(value);
    const int *origins = type_is_memref(value->type) ? result_origins(l, op) : NULL;
    return op_is(op, OP_MEMREF_ALLOC) || (origins && origins[value->index] == NEW_BUFFER);
}

bool only_accesses(Lifetimes *l, const Use *use) {
    const Op *user = use->user;
    size_t operand = (size_t)(use - user->operands);
    if (gives_buffer(user) && !result_origins(l, user))
        return false;
    if (op_is(user, OP_FUNC_CALL)) {
        const uint8_t *effects = facts_call_effects(l->run->facts, user);
        return effects && !(effects[operand] & EFFECT_FREE);
    }
    return op_is(user, OP_MEMREF_DIM) || op_is(user, OP_MEMREF_RANK) ||
           (op_has_known_effects(user) && op_operand_effects(user, operand) != 0);
}

/* `allowed` is a use that may keep it, or NULL. */
static bool gather_users(Lifetimes *l, Value *buffer, const Use *allowed, OpVec *users) {
    ValueVec memrefs = {0};
    VEC_PUSH(l->run->arena, &memrefs, buffer);
    for (size_t i = 0; i < memrefs.count; i++) {
        for (const Use *use = memrefs.items[i]->uses; use; use = use->next) {
            if (is_view_use(use))
                VEC_PUSH(l->run->arena, &memrefs, op_result(use->user, 0));
            else if (use != allowed && !only_accesses(l, use))
                return false;
            VEC_PUSH(l->run->arena, users, use->user);
            const int *origins = result_origins(l, use->user);
            for (size_t r = 0; origins && r < use->user->result_count; r++)
                if (origins[r] == use - use->user->operands)
                    VEC_PUSH(l->run->arena, &memrefs, op_result(use->user, r));
        }
    }
    return true;
}

bool buffer_stays_local(Lifetimes *l, Value *buffer, OpVec *users) {
    return gather_users(l, buffer, NULL, users);
}

static bool is_handed_over(Lifetimes *l, Value *buffer, const Use *returned) {
    OpVec users = {0};
    if (!is_new_buffer(l, buffer) || !gather_users(l, buffer, returned, &users))
        return false;
    for (size_t i = 0; i < users.count; i++)
        if (op_has(users.items[i], FREES))
            return false;
    return true;
}

static void note_origins(Lifetimes *l, const Op *function) {
    const Block *body = op_body(function);
    const Op *end = body->last;
    int *origins = ARENA_ARRAY(l->run->arena, int, end->operand_count + 1);
    for (size_t i = 0; i < end->operand_count; i++) {
        Value *result = op_operand(end, i);
        Value *root = type_is_memref(result->type) ? memref_root(result) : NULL;
        origins[i] = root && root->is_argument ? (int)root->index : NEW_BUFFER;
        if (result->type->kind == TYPE_TENSOR ||
            (root && !root->is_argument && !is_handed_over(l, root, &end->operands[i])))
            return;
    }
    if (!body->next)
        map_put(&l->origins, function, origins);
}

Op *dealloc_in_block(const Value *buffer) {
    for (const Use *use = buffer->uses; use; use = use->next)
        if (op_is(use->user, OP_MEMREF_DEALLOC) && use->user->block == value_block(buffer))
            return use->user;
    return NULL;
}

static bool may_sink(const Op *op) {
    return op_has(op, VIEW) && op_has(op, PURE) && op->result_count == 1;
}

static void tighten(Lifetimes *l, const Map *ranges, Value *buffer) {
    OpVec users = {0};
    if (!buffer_stays_local(l, buffer, &users))
        return;
    Op *allocation = value_op(buffer), *dealloc = dealloc_in_block(buffer), *first = NULL,
       *last = allocation;
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i], *step = op_ancestor_in(user, allocation->block);
        if (user == dealloc)
            continue;
        if (!step || step == step->block->last || op_has(user, FREES))
            return;
        if (!may_sink(step) && (!first || position_in(ranges, step) < position_in(ranges, first)))
            first = step;
        if (position_in(ranges, step) > position_in(ranges, last))
            last = step;
    }
    if (first && op_is(allocation, OP_MEMREF_ALLOC))
        op_move_before(allocation, first);
    /* Each view comes after its source in `users`. */
    for (size_t i = 0; first && i < users.count; i++)
        if (users.items[i]->block == first->block && may_sink(users.items[i]) &&
            position_in(ranges, users.items[i]) < position_in(ranges, first))
            op_move_before(users.items[i], first);
    if (dealloc) {
        op_move_after(dealloc, last);
        return;
    }
    Builder b = builder_after(l->run->cx, last);
    build_op(&b, OP_MEMREF_DEALLOC, VALUES(buffer));
    l->run->changes++;
    pass_explain(l->run, allocation,
                 "nothing freed this temporary; it is freed after its last use");
}

void tighten_lifetimes(Lifetimes *l, Op *function) {
    ValueVec buffers = {0};
    for (Op *op = walk_next(function, function); op; op = walk_next(function, op))
        for (size_t i = 0; i < op->result_count; i++)
            if (is_new_buffer(l, op_result(op, i)))
                VEC_PUSH(l->run->arena, &buffers, op_result(op, i));
    Map ranges = buffers.count ? number_ops(l->run->arena, function) : (Map){0};
    for (size_t i = 0; i < buffers.count; i++)
        tighten(l, &ranges, buffers.items[i]);
    note_origins(l, function);
}
