/* Drops the values that loops and branches hand on, but that only feed each other.
 *
 *   best, at = for i carrying (b, a)               best = for i carrying (b)
 *     yield max(x[i], b), x[i] > b ? i : a    ->     yield max(x[i], b)
 *   return best                                    return best
 *
 * Counting uses can't find such a cycle, so all is taken for dead until an effect needs it. */
#include "passes/simplify/simplify.h"

#include "analysis/effects.h"
#include "transform/branches.h"
#include "transform/loops.h"

typedef struct {
    Arena *arena;
    const Op *function;
    Map live_ops;
    ValueMap live_values;
    ValueVec pending;
} Liveness;

/* Whether each of its results is followed by itself, through the yields of its regions. */
static bool is_transparent(const Op *op) { return op_is_branch(op) || loop_is_sequential(op); }

static size_t first_init(const Op *op) {
    return op->operand_count - (loop_is_sequential(op) ? op->result_count : 0);
}

static void need_value(Liveness *l, Value *value) {
    if (!op_is_function(l->function) && !value_is_inside(value, l->function))
        return;
    void **slot = value_map_slot(&l->live_values, value);
    if (!*slot)
        VEC_PUSH(l->arena, &l->pending, value);
    *slot = value;
}

static void need_op(Liveness *l, Op *op) {
    for (; op != l->function && !map_get(&l->live_ops, op); op = op_parent(op)) {
        map_put(&l->live_ops, op, op);
        for (size_t i = 0; i < first_init(op); i++)
            need_value(l, op_operand(op, i));
    }
}

static void follow(Liveness *l, const Value *value) {
    Op *op = value_op(value);
    if (!op) {
        Op *owner = block_parent(value->owner.block);
        if (loop_is_sequential(owner) && value->index > 0)
            need_value(l, op_result(owner, value->index - 1u));
        return;
    }
    need_op(l, op);
    for (size_t r = 0; is_transparent(op) && r < op->region_count; r++)
        need_value(l, op_operand(op_region(op, r)->first->last, value->index));
    if (loop_is_sequential(op))
        need_value(l, op_operand(op, first_init(op) + value->index));
}

static bool is_followed_yield(const Op *op) {
    return op_has(op, TERMINATOR) && is_transparent(op_parent(op));
}

static bool is_root(const Op *op) {
    if (is_transparent(op) || is_followed_yield(op))
        return false;
    return op->region_count || op->result_count == 0 || !op_is_removable(op);
}

static bool has_unused_result(const Op *function) {
    for (const Op *op = function; op; op = walk_next(function, op))
        for (size_t i = 0; op->region_count && i < op->result_count; i++)
            if (!op_result(op, i)->uses && is_transparent(op))
                return true;
    return false;
}

/* The dead values that it hands on lose these uses, which are their last. */
static bool *cut_dead_results(Liveness *l, Op *op) {
    bool *is_dead = NULL;
    for (size_t i = 0; i < op->result_count; i++) {
        if (value_map_get(&l->live_values, op_result(op, i)))
            continue;
        is_dead = is_dead ? is_dead : ARENA_ARRAY(l->arena, bool, op->result_count);
        is_dead[i] = true;
        for (size_t r = 0; r < op->region_count; r++)
            use_set(&op_region(op, r)->first->last->operands[i], NULL);
        if (loop_is_sequential(op))
            use_set(&op->operands[first_init(op) + i], NULL);
    }
    return is_dead;
}

typedef struct {
    Op *op;
    const bool *is_dead;
} DeadResults;

static size_t erase_dead(Context *cx, Liveness *l) {
    VEC(DeadResults) narrowed = {0};
    size_t count = 0;
    for (Op *op = walk_next(l->function, l->function), *next; op; op = next) {
        bool is_live = map_get(&l->live_ops, op) || is_followed_yield(op);
        next = is_live ? walk_next(l->function, op) : walk_past(l->function, op);
        const bool *is_dead = is_live && is_transparent(op) ? cut_dead_results(l, op) : NULL;
        if (is_dead)
            VEC_PUSH(l->arena, &narrowed, (DeadResults){op, is_dead});
        if (!is_live)
            op_erase(op);
        count += !is_live;
    }
    for (size_t i = 0; i < narrowed.count; i++) {
        DeadResults dead = narrowed.items[i];
        if (op_is_branch(dead.op))
            branch_drop_results(cx, l->arena, dead.op, dead.is_dead);
        else
            loop_drop_carried(cx, l->arena, dead.op, dead.is_dead);
    }
    return count + narrowed.count;
}

size_t drop_dead_results(Context *cx, Arena *arena, Op *function) {
    if (!has_unused_result(function))
        return 0;
    Liveness l = {arena, function, .live_ops.arena = arena, .live_values.arena = arena};
    for (Op *op = walk_next(function, function); op; op = walk_next(function, op))
        if (is_root(op))
            need_op(&l, op);
    while (l.pending.count)
        follow(&l, l.pending.items[--l.pending.count]);
    return erase_dead(cx, &l);
}
