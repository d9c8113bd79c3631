/* The swap pass: a loop that ends each step by copying the new state over the old takes two steps
 * at a time instead, and the two buffers change roles.
 *
 *   for t in 0..n               for t in 0..n step 2
 *     new = f(old)       ->       new = f(old)
 *     old = new                   old = f(new)
 *
 * Both keep their names, so later passes still know that they are apart. An odd last step copies.
 */
#include "analysis/copies.h"
#include "analysis/cost.h"
#include "analysis/effects.h"
#include "passes/pass.h"
#include "transform/dead_code.h"
#include "transform/primitives/unroll.h"

/* The code doubles, or triples with an odd step. A copy that is less of the step than this would
 * not show in any measurement. */
enum { MAX_BODY_OPS = 4096, LEAST_SHARE = 128 };

static bool is_seen_through(const Value *memref, const Value *viewed, const Op *loop) {
    while (memref != viewed && value_is_inside(memref, loop) && value_op(memref) &&
           op_has(value_op(memref), VIEW))
        memref = op_operand(value_op(memref), 0);
    return memref == viewed;
}

/* The loop reaches the old state by its own name alone, and is done with it before the copy. From
 * then on it only reads the new. */
static bool can_swap(Analysis *analysis, const Op *loop, const Footprint *footprint,
                     const WholeCopy *copy) {
    if (footprint->unknown || !allocation_is_local(copy->from, analysis->arena, NULL))
        return false;
    for (size_t i = 0; i < footprint->accesses.count; i++) {
        const Access *access = &footprint->accesses.items[i];
        bool is_late = !op_is_before(op_ancestor_in(access->op, op_body(loop)), copy->nest);
        if (memref_root(access->memref) == copy->from) {
            if (access->effects & EFFECT_FREE
                    ? access->op->block != op_body(loop) || access->memref != copy->from
                    : is_late && access_writes(access))
                return false;
        } else if (access->op != copy->store &&
                   aliases_may_overlap(analysis->aliases, access->memref, copy->to) &&
                   (is_late || (access->effects & EFFECT_FREE) ||
                    !is_seen_through(access->memref, copy->to, loop))) {
            return false;
        }
    }
    return true;
}

/* Whether it is too large, or could tell two buffers apart other than by their elements. */
static bool must_stay_as_it_is(const Op *loop) {
    size_t size = 0;
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        if (++size > MAX_BODY_OPS || op_is(op, OP_MEMREF_ASSUME_ALIGNMENT) ||
            op_is(op, OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX) ||
            (op_has(op, LOADS | STORES) && op_attr(op, "alignment")))
            return true;
        for (size_t i = 0; i < op->operand_count; i++)
            if (type_is_memref(op_operand(op, i)->type) &&
                (op_has(op, TERMINATOR) || (op_has(op, STORES) && i == 0)))
                return true;
    }
    return false;
}

static Op *deallocation_of(const Value *buffer) {
    const Use *use = buffer->uses;
    while (use && !op_is(use->user, OP_MEMREF_DEALLOC))
        use = use->next;
    return use ? use->user : NULL;
}

static void redirect_later_uses(const WholeCopy *first) {
    for (Use *use = first->to->uses, *next; use; use = next) {
        next = use->next;
        const Op *top = op_ancestor_in(use->user, first->nest->block);
        if (top && op_is_before(first->nest, top))
            use_set(use, first->from);
    }
}

static void swap_roles(const WholeCopy *first, const WholeCopy *second) {
    op_erase(first->store);
    op_erase(second->store);
    redirect_later_uses(first);
    Op *kept = deallocation_of(first->from), *dropped = deallocation_of(second->from);
    if (kept) {
        op_move_before(kept, kept->block->last);
        op_erase(dropped);
    }
    value_replace_uses(second->from, second->to);
}

static void try_loop(PassRun *run, Analysis *analysis, Op *loop) {
    Value *iv = op_body(loop)->args[0];
    WholeCopies copies = whole_copies_in(analysis, op_body(loop));
    if (copies.count == 0 || must_stay_as_it_is(loop) || unroll_check(analysis, iv, 2).reason ||
        cost_iterations(analysis, loop).value < 2)
        return;
    Footprint footprint = footprint_of(analysis, loop);
    bool *is_chosen = ARENA_ARRAY(run->arena, bool, copies.count);
    Map is_taken = {.arena = run->arena};
    double accesses = 0;
    for (size_t i = 0; i < copies.count; i++) {
        const WholeCopy *copy = &copies.items[i];
        is_chosen[i] =
            !map_get(&is_taken, copy->from) && can_swap(analysis, loop, &footprint, copy);
        map_put(&is_taken, copy->from, copy->from);
        accesses += is_chosen[i] ? 2 * (double)type_element_count(copy->to->type) : 0;
    }
    if (accesses == 0 || accesses * LEAST_SHARE < work_total(cost_iteration_work(analysis, loop)))
        return;
    loop = value_loop(loop_unroll(analysis, iv, 2).before);
    run->changes++;
    WholeCopies both = whole_copies_in(analysis, op_body(loop));
    if (both.count != 2 * copies.count)
        return;
    pass_explain(run, loop, "takes two steps at a time, and swaps buffers in the place of a copy");
    for (size_t i = 0; i < copies.count; i++)
        if (is_chosen[i])
            swap_roles(&both.items[i], &both.items[copies.count + i]);
}

static bool allocates_directly(const Op *loop) {
    const Op *op = op_body(loop)->first;
    while (op && !op_is(op, OP_MEMREF_ALLOC))
        op = op->next;
    return op != NULL;
}

static void swap_function(PassRun *run, Op *function) {
    OpVec loops = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if (loop_is_sequential(op) && allocates_directly(op))
            VEC_PUSH(run->arena, &loops, op);
    if (loops.count == 0)
        return;
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    size_t before = run->changes;
    for (size_t i = loops.count; i-- > 0;)
        try_loop(run, analysis, loops.items[i]);
    if (run->changes != before)
        erase_dead_ops(run->arena, function);
}

const PassInfo swap_pass = {
    .name = "swap",
    .summary = "Has a loop swap two buffers where each step copied one over the other.",
    .change_noun = "loops unrolled",
    .run = swap_function};
