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
#include "ir/clone.h"
#include "passes/pass.h"
#include "transform/dead_code.h"
#include "transform/primitives/unroll.h"

/* The code doubles, or triples with an odd step. A copy that is less of the step than this would
 * not show in any measurement. */
enum { MAX_BODY_OPS = 4096, LEAST_SHARE = 128 };

/* That of a counted loop, or the second region of an scf.while. */
static Block *step_of(const Op *loop) { return op_region(loop, loop->region_count - 1)->first; }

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
        bool is_late = !op_is_before(op_ancestor_in(access->op, step_of(loop)), copy->nest);
        if (memref_root(access->memref) == copy->from) {
            if (access->effects & EFFECT_FREE
                    ? access->op->block != step_of(loop) || access->memref != copy->from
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

/* Marks the copies that can go. False if there are none, or if they are too small to matter. */
static bool choose_copies(Analysis *analysis, const Op *loop, WholeCopies copies, bool *is_chosen) {
    Footprint footprint = footprint_of(analysis, loop);
    Map is_taken = {.arena = analysis->arena};
    double accesses = 0, work = 0;
    for (size_t i = 0; i < copies.count; i++) {
        const WholeCopy *copy = &copies.items[i];
        is_chosen[i] =
            !map_get(&is_taken, copy->from) && can_swap(analysis, loop, &footprint, copy);
        map_put(&is_taken, copy->from, copy->from);
        accesses += is_chosen[i] ? 2 * (double)type_element_count(copy->to->type) : 0;
    }
    for (const Op *op = step_of(loop)->first; accesses > 0 && op; op = op->next)
        work += work_total(cost_work(analysis, op));
    return accesses > 0 && accesses * LEAST_SHARE >= work;
}

static void swap_in_counted_loop(Analysis *analysis, Op *loop, WholeCopies copies,
                                 const bool *is_chosen) {
    loop = value_loop(loop_unroll(analysis, op_body(loop)->args[0], 2).before);
    WholeCopies both = whole_copies_in(analysis, op_body(loop));
    for (size_t i = 0; both.count == 2 * copies.count && i < copies.count; i++)
        if (is_chosen[i])
            swap_roles(&both.items[i], &both.items[copies.count + i]);
}

/* Builds the block again, but for the ops in `left_out`, and returns what its terminator passes. */
static ValueList build_again(Builder *b, const Block *block, const Op *end, ValueList arguments,
                             Map *mapping, const Map *left_out) {
    for (size_t i = 0; i < arguments.count; i++)
        map_put(mapping, block->args[i], arguments.items[i]);
    for (const Op *op = block->first; op != end; op = op->next)
        if (!map_get(left_out, op))
            build_clone(b, op, mapping);
    Value **passed = ARENA_ARRAY(mapping->arena, Value *, block->last->operand_count);
    for (size_t i = 0; i < block->last->operand_count; i++)
        passed[i] = value_mapped(mapping, op_operand(block->last, i));
    return (ValueList){passed, block->last->operand_count};
}

/* The second step runs if the condition holds. If not, the state is copied after all, and the
 * condition, which is pure, then fails again. */
static void swap_in_while(Analysis *analysis, Op *loop, WholeCopies copies, const bool *is_chosen) {
    Arena *arena = analysis->arena;
    Block *test = op_body(loop), *step = step_of(loop);
    Map mapping = {.arena = arena}, left_out = {.arena = arena};
    ValueList state = op_operand_list(arena, step->last, op_operands_from(step->last, 0));
    const Type **types = ARENA_ARRAY(arena, const Type *, state.count);
    for (size_t i = 0; i < state.count; i++)
        types[i] = state.items[i]->type;
    Op *last_of_step = step->last->prev;
    Builder b = builder_before(analysis->cx, step->last);
    ValueList outcome = build_again(&b, test, test->last, state, &mapping, &left_out);
    Op *branch = build_if(&b, outcome.items[0], (TypeList){types, state.count}, true);
    Builder again = builder_at_end(b.cx, branch);
    Builder instead = builder_before(b.cx, op_region(branch, 1)->first->last);
    const Op *end = last_of_step->next;
    for (size_t i = 0; i < copies.count; i++) {
        const WholeCopy *copy = &copies.items[i];
        if (!is_chosen[i])
            continue;
        op_erase(copy->store);
        build_op(&instead, OP_MEMREF_COPY, VALUES(copy->from, copy->to));
        map_put(&mapping, copy->from, copy->to);
        map_put(&mapping, copy->to, copy->from);
        map_put(&left_out, value_op(copy->from), loop);
        if (deallocation_of(copy->from))
            op_move_before(deallocation_of(copy->from), step->last);
    }
    ValueList arguments = {outcome.items + 1, outcome.count - 1};
    op_set_operands(b.cx, again.before,
                    build_again(&again, step, end, arguments, &mapping, &left_out));
    op_set_operands(b.cx, instead.before, state);
    for (size_t i = 0; i < state.count; i++)
        use_set(&step->last->operands[i], op_result(branch, i));
}

static bool can_take_two_steps(Analysis *analysis, const Op *loop) {
    if (loop_is_sequential(loop))
        return !unroll_check(analysis, op_body(loop)->args[0], 2).reason &&
               cost_iterations(analysis, loop).value >= 2;
    for (const Op *op = op_body(loop)->first; op; op = op->next)
        if (!op_is_pure(op))
            return false;
    return true;
}

static void try_loop(PassRun *run, Analysis *analysis, Op *loop) {
    WholeCopies copies = whole_copies_in(analysis, step_of(loop));
    bool *is_chosen = ARENA_ARRAY(run->arena, bool, copies.count);
    if (copies.count == 0 || must_stay_as_it_is(loop) || !can_take_two_steps(analysis, loop) ||
        !choose_copies(analysis, loop, copies, is_chosen))
        return;
    pass_explain(run, loop, "takes two steps at a time, and swaps buffers in the place of a copy");
    run->changes++;
    (loop_is_sequential(loop) ? swap_in_counted_loop : swap_in_while)(analysis, loop, copies,
                                                                      is_chosen);
}

static bool allocates_directly(const Op *loop) {
    const Op *op = step_of(loop)->first;
    while (op && !op_is(op, OP_MEMREF_ALLOC))
        op = op->next;
    return op != NULL;
}

static void swap_function(PassRun *run, Op *function) {
    OpVec loops = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if ((loop_is_sequential(op) || op_is(op, OP_SCF_WHILE)) && allocates_directly(op))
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
