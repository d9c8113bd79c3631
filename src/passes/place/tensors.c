/* The tensors that are left at calls and returns. A tensor is a value, and in C it is a pointer, so
 * its memory must last and stay unchanged for as long as anything reads it.
 *
 *   t = call @f()                 t = call @f()
 *   m = to_buffer t         ->    m = to_buffer t
 *   read m                        read m
 *                                 dealloc_tensor t
 */
#include "analysis/effects.h"
#include "ir/builder.h"
#include "ir/placement.h"
#include "passes/place/place.h"
#include "transform/decompose.h"

/* A tensor that is still in use so many ops on gets a copy, which keeps the pass linear. */
enum { FARTHEST_USE = 1024 };

static bool is_call(const Op *op) {
    return op_is(op, OP_FUNC_CALL) || op_is(op, OP_FUNC_CALL_INDIRECT);
}

static bool gives_memref(const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        if (type_is_memref(op_result(op, i)->type))
            return true;
    return false;
}

static bool shares_memory(const Use *use) {
    return is_view_use(use) || op_is(use->user, OP_BUFFERIZATION_TO_BUFFER) ||
           op_is(use->user, OP_BUFFERIZATION_TO_TENSOR);
}

typedef VEC(const Use *) UseList;

/* Of the value, and of the views and conversions that are made of it. */
static UseList uses_of_memory(Arena *arena, const Value *value) {
    UseList uses = {0};
    for (size_t next = 0; value;) {
        for (const Use *use = value->uses; use; use = use->next)
            VEC_PUSH(arena, &uses, use);
        while (next < uses.count && !shares_memory(uses.items[next]))
            next++;
        value = next < uses.count ? op_result(uses.items[next++]->user, 0) : NULL;
    }
    return uses;
}

/* The Effects on an operand, or all of them if they are not known. */
static unsigned effects_of_use(Lifetimes *l, const Use *use) {
    const Op *user = use->user;
    size_t operand = (size_t)(use - user->operands);
    const uint8_t *effects =
        op_is(user, OP_FUNC_CALL) ? facts_call_effects(l->run->facts, user) : NULL;
    if (effects)
        return effects[operand];
    return op_has_known_effects(user) && !op_is(user, OP_FUNC_RETURN)
               ? op_operand_effects(user, operand)
               : EFFECT_READ | EFFECT_WRITE | EFFECT_FREE;
}

/* Buffers of the tensors that calls return */

static bool takes_over(Lifetimes *l, const Use *use) {
    const Op *user = use->user;
    if (!type_is_memref(use->value->type) || shares_memory(use))
        return false;
    bool is_known = !op_is(user, OP_FUNC_CALL) || facts_call_effects(l->run->facts, user);
    return op_has(user, TERMINATOR) || gives_memref(user) ||
           (is_known && effects_of_use(l, use) & EFFECT_FREE);
}

/* A buffer that is handed on or freed can't be the tensor's own memory. */
static void copy_if_taken_over(Lifetimes *l, Op *to_buffer) {
    Value *buffer = op_result(to_buffer, 0);
    UseList uses = uses_of_memory(l->run->arena, buffer);
    size_t i = 0;
    while (i < uses.count && !takes_over(l, uses.items[i]))
        i++;
    if (i == uses.count)
        return;
    VEC(Use *) earlier = {0};
    for (Use *use = buffer->uses; use; use = use->next)
        VEC_PUSH(l->run->arena, &earlier, use);
    Builder b = builder_after(l->run->cx, to_buffer);
    Value *copy = build_buffer_copy(&b, buffer, buffer->type);
    for (size_t k = 0; copy && k < earlier.count; k++)
        use_set(earlier.items[k], copy);
    l->run->changes += copy != NULL;
}

/* Tensors of buffers */

/* The last op of the value's block that one of the uses is in; NULL if one is in another block. */
static Op *last_step(const Map *ranges, const Value *value, UseList uses) {
    Op *last = value_op(value);
    for (size_t i = 0; last && i < uses.count; i++) {
        Op *step = op_ancestor_in(uses.items[i]->user, last->block);
        if (!step || position_in(ranges, step) > position_in(ranges, last))
            last = step;
    }
    return last;
}

static bool may_change(Lifetimes *l, Aliases *aliases, const Op *op, Value *memref) {
    if (op_is(op, OP_BUFFERIZATION_TO_TENSOR))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (type_is_memref(op_operand(op, i)->type) &&
            effects_of_use(l, &op->operands[i]) & ~EFFECT_READ &&
            aliases_may_overlap(aliases, op_operand(op, i), memref))
            return true;
    return false;
}

static bool buffer_may_change_in_use(Lifetimes *l, Aliases *aliases, const Map *ranges,
                                     const Op *to_tensor) {
    const Value *tensor = op_result(to_tensor, 0);
    const Op *last = last_step(ranges, tensor, uses_of_memory(l->run->arena, tensor));
    if (!last)
        return true;
    size_t count = ((const OpRange *)map_get(ranges, last))->last - position_in(ranges, to_tensor);
    const Op *op = to_tensor;
    for (size_t i = 0; i < count && count <= FARTHEST_USE; i++) {
        op = walk_next(op_parent(to_tensor), op);
        /* A callee may assume that nothing writes a tensor that it is given. */
        bool is_opaque = op != last && is_call(op) &&
                         !(op_is(op, OP_FUNC_CALL) && facts_call_effects(l->run->facts, op));
        if (is_opaque || may_change(l, aliases, op, op_operand(to_tensor, 0)))
            return true;
    }
    return count > FARTHEST_USE;
}

/* Tensors with memory of their own */

/* The op after which nothing needs the tensor's memory, or NULL. */
static Op *end_of_tensor(Lifetimes *l, const Map *ranges, const Value *tensor) {
    UseList uses = uses_of_memory(l->run->arena, tensor);
    for (size_t i = 0; i < uses.count; i++) {
        const Use *use = uses.items[i];
        if (!shares_memory(use) &&
            (type_is_memref(use->value->type) ? !only_accesses(l, use)
                                              : !is_call(use->user) || gives_memref(use->user)))
            return NULL;
    }
    Op *last = last_step(ranges, tensor, uses);
    return last && last != last->block->last ? last : NULL;
}

void place_tensors(Lifetimes *l, Op *function) {
    Context *cx = l->run->cx;
    Arena *arena = l->run->arena;
    ValueVec tensors = {0}, owners = {0};
    for (Op *op = function; op && cx->has_tensors; op = walk_next(function, op)) {
        if (op_is(op, OP_BUFFERIZATION_TO_BUFFER) && is_call(value_op(op_operand(op, 0))))
            copy_if_taken_over(l, op);
        for (size_t i = 0; i < op->result_count; i++)
            if (op_result(op, i)->type->kind == TYPE_TENSOR)
                VEC_PUSH(arena, &tensors, op_result(op, i));
    }
    Map ranges = tensors.count ? number_ops(arena, function) : (Map){0};
    Aliases *aliases = NULL;
    for (size_t i = 0; i < tensors.count; i++) {
        Op *op = value_op(tensors.items[i]);
        if (op_is(op, OP_BUFFERIZATION_TO_TENSOR) && !op_attr(op, "restrict")) {
            aliases = aliases ? aliases : aliases_compute(l->run->facts, arena, function);
            if (buffer_may_change_in_use(l, aliases, &ranges, op))
                buffer_location_set(cx, op, (BufferLocation){PLACE_FRAME, 0});
        }
        if (is_call(op) || to_tensor_copies(op))
            VEC_PUSH(arena, &owners, tensors.items[i]);
    }
    Op **ends = ARENA_ARRAY(arena, Op *, owners.count);
    for (size_t i = 0; i < owners.count; i++)
        ends[i] = end_of_tensor(l, &ranges, owners.items[i]);
    for (size_t i = 0; i < owners.count; i++) {
        if (!ends[i])
            continue;
        Builder b = builder_after(cx, ends[i]);
        build_op(&b, OP_BUFFERIZATION_DEALLOC_TENSOR, VALUES(owners.items[i]));
        l->run->changes++;
    }
}

/* Returned tensors */

typedef struct {
    Arena *arena;
    ValueVec memrefs;
    Map seen;
} Flow;

static void flow_add(Flow *flow, Value *value) {
    if (!type_is_memref(value->type) || map_get(&flow->seen, value))
        return;
    map_put(&flow->seen, value, value);
    VEC_PUSH(flow->arena, &flow->memrefs, value);
}

static bool is_counted_loop(const Op *op) {
    return op_is(op, OP_SCF_FOR) || op_is(op, OP_AFFINE_FOR);
}

static size_t first_carried_operand(const Op *op) {
    if (is_counted_loop(op))
        return op->operand_count - op->result_count;
    return op_is(op, OP_SCF_CONDITION) ? 1 : 0;
}

/* Adds all that a loop or a branch has in one place among its carried values and results. False
 * for any other op. */
static bool flow_add_carried(Flow *flow, const Op *op, size_t place) {
    bool is_loop = is_counted_loop(op) || op_is(op, OP_SCF_WHILE);
    if (!is_loop && !op_is(op, OP_SCF_IF) && !op_is(op, OP_AFFINE_IF) &&
        !op_is(op, OP_SCF_INDEX_SWITCH) && !op_is(op, OP_SCF_EXECUTE_REGION) &&
        !op_is(op, OP_MEMREF_ALLOCA_SCOPE))
        return false;
    if (place < op->result_count)
        flow_add(flow, op_result(op, place));
    if (is_loop && first_carried_operand(op) + place < op->operand_count)
        flow_add(flow, op_operand(op, first_carried_operand(op) + place));
    for (size_t r = 0; r < op->region_count; r++) {
        const Block *block = op_region(op, r)->first;
        if (block->next)
            return false;
        if (is_counted_loop(op) + place < block->arg_count)
            flow_add(flow, block->args[is_counted_loop(op) + place]);
        if (first_carried_operand(block->last) + place < block->last->operand_count)
            flow_add(flow, op_operand(block->last, first_carried_operand(block->last) + place));
    }
    return true;
}

static bool flow_add_sources(Lifetimes *l, Flow *flow, const Value *memref) {
    const Op *op = memref->is_argument ? block_parent(value_block(memref)) : value_op(memref);
    if (memref->is_argument)
        return flow_add_carried(flow, op, memref->index - is_counted_loop(op));
    if (!op_has(op, VIEW))
        return is_new_buffer(l, memref) || flow_add_carried(flow, op, memref->index);
    flow_add(flow, op_operand(op, 0));
    return true;
}

static bool flow_add_targets(Lifetimes *l, Flow *flow, const Use *use) {
    const Op *user = use->user;
    if (is_view_use(use)) {
        flow_add(flow, op_result(user, 0));
        return true;
    }
    if (op_is(user, OP_BUFFERIZATION_TO_TENSOR) || (!gives_memref(user) && only_accesses(l, use)))
        return true;
    return flow_add_carried(flow, op_has(user, TERMINATOR) ? op_parent(user) : user,
                            (size_t)(use - user->operands) - first_carried_operand(user));
}

/* The alias classes are too coarse for this: they join all that a loop carries, and take a tensor
 * that a call reads for a way out. */
bool buffer_is_own(Lifetimes *l, Value *memref) {
    Flow flow = {l->run->arena, .seen = {.arena = l->run->arena}};
    flow_add(&flow, memref);
    for (size_t i = 0; i < flow.memrefs.count; i++) {
        if (!flow_add_sources(l, &flow, flow.memrefs.items[i]))
            return false;
        for (const Use *use = flow.memrefs.items[i]->uses; use; use = use->next)
            if (!flow_add_targets(l, &flow, use))
                return false;
    }
    return true;
}
