/* The swap pass: a loop that ends each step by copying the new state over the old takes two steps
 * at a time instead, and the two buffers change roles.
 *
 *   for t in 0..n               for t in 0..n/2
 *     new = f(old)       ->       new = f(old)
 *     old = new                   old = f(new)
 *
 * Both keep their names, so later passes still know that they are apart. An odd last step copies.
 * Where the new state is only the interior of the old, it gets a copy of the border first. */
#include "analysis/copies.h"
#include "analysis/cost.h"
#include "analysis/effects.h"
#include "ir/clone.h"
#include "passes/pass.h"
#include "transform/dead_code.h"
#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/primitives/coalesce.h"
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
 * then on it only reads the new. A border that is not copied never changes. */
static bool can_swap(Analysis *analysis, const Op *loop, const Footprint *footprint,
                     const WholeCopy *copy) {
    bool is_part = copy->from->type != copy->to->type;
    for (const Op *outer = loop; is_part && outer; outer = op_enclosing_loop(outer))
        if (loop_is_parallel(outer)) /* another iteration may own the border */
            return false;
    if (footprint->unknown || !allocation_is_local(copy->from, analysis->arena, NULL))
        return false;
    for (size_t i = 0; i < footprint->accesses.count; i++) {
        const Access *access = &footprint->accesses.items[i];
        bool is_late = !op_is_before(op_ancestor_in(access->op, step_of(loop)), copy->nest);
        if (memref_root(access->memref) == copy->from) {
            bool can_move = (op_is_load(access->op) || op_is_store(access->op)) &&
                            access->subscripts && access->base == copy->from;
            if (access->effects & EFFECT_FREE
                    ? access->op->block != step_of(loop) || access->memref != copy->from
                    : (is_late && access_writes(access)) || (is_part && !can_move))
                return false;
        } else if (access->op != copy->store &&
                   aliases_may_overlap(analysis->aliases, access->memref, copy->to) &&
                   (is_late || (access->effects & EFFECT_FREE) ||
                    (is_part && access_writes(access)) ||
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

/* As loops, which can get threads. */
static void build_copy_nest(Builder *b, Value *from, Value *to) {
    size_t rank = (size_t)to->type->rank;
    Value *zeros[MAX_RANK], *sizes[MAX_RANK], *ones[MAX_RANK];
    for (size_t d = 0; d < rank; d++) {
        zeros[d] = build_index(b, 0);
        sizes[d] = build_dim(b, to, d);
        ones[d] = build_index(b, 1);
    }
    Builder body = *b;
    ValueList at = {0};
    if (rank > 0) {
        Op *nest = build_parallel(b, (ValueList){zeros, rank}, (ValueList){sizes, rank},
                                  (ValueList){ones, rank});
        body = builder_at_end(b->cx, nest);
        at = (ValueList){op_body(nest)->args, rank};
    }
    build_store(&body, build_load(&body, from, at), to, at);
}

/* Builds the block again up to `end`, and returns what its terminator passes. */
static ValueList build_again(Builder *b, const Block *block, const Op *end, ValueList arguments,
                             Map *mapping) {
    for (size_t i = 0; i < arguments.count; i++)
        map_put(mapping, block->args[i], arguments.items[i]);
    for (const Op *op = block->first; op != end; op = op->next)
        build_clone(b, op, mapping);
    Value **passed = ARENA_ARRAY(mapping->arena, Value *, block->last->operand_count);
    for (size_t i = 0; i < block->last->operand_count; i++)
        passed[i] = value_mapped(mapping, op_operand(block->last, i));
    return (ValueList){passed, block->last->operand_count};
}

/* A place before the loop that is reached only if the loop takes a step. Otherwise the program need
 * not touch the state, which may have been freed. */
static Builder before_first_step(Analysis *analysis, Op *loop) {
    Arena *arena = analysis->arena;
    Builder b = builder_before(analysis->cx, loop);
    Value *runs;
    if (loop_is_sequential(loop)) {
        Loop view = loop_view(arena, loop);
        if (linear_loop_runs(&analysis->linears, &view))
            return b;
        Value *lower = build_bound_value(&b, view.dims->lower, BOUND_LOWER);
        runs =
            build_cmpi(&b, CMPI_SLT, lower, build_bound_value(&b, view.dims->upper, BOUND_UPPER));
    } else {
        const Block *test = op_body(loop);
        ValueList inits = op_operand_list(arena, loop, op_operands_from(loop, 0));
        runs = build_again(&b, test, test->last, inits, &(Map){.arena = arena}).items[0];
    }
    return builder_at_end(b.cx, build_if(&b, runs, (TypeList){0}, false));
}

/* Gives the new state a buffer like the old one's for the whole loop, and erases the copy. */
static void make_twin(Analysis *analysis, Op *loop, WholeCopy *copy) {
    Context *cx = analysis->cx;
    Builder before = builder_before(cx, loop), after = builder_after(cx, loop);
    Value *twin = build_alloc(&before, copy->to->type, (ValueList){0});
    twin->name = copy->from->name;
    op_set_attr(cx, value_op(twin), "alignment", op_attr(value_op(copy->from), "alignment"));
    build_op(&after, OP_MEMREF_DEALLOC, VALUES(twin));
    op_erase(copy->store);
    bool is_part = copy->from->type != twin->type;
    if (is_part) {
        Builder border = before_first_step(analysis, loop);
        build_copy_nest(&border, copy->to, twin);
    }
    OpVec users = {0};
    allocation_is_local(copy->from, analysis->arena, &users);
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i];
        /* A part's own buffer stays as long as anything asks for its size. */
        if (!is_part && op_has(user, FREES))
            op_erase(user);
        if (!is_part || (!op_is_load(user) && !op_is_store(user)))
            continue;
        Access access = access_of(analysis, user);
        const Linear *moved[MAX_RANK];
        for (size_t d = 0; d < access_rank(&access); d++)
            moved[d] = linear_offset(&analysis->linears, access.subscripts[d], copy->offsets[d]);
        access_redirect(cx, analysis->arena, user, twin, moved);
    }
    if (!is_part)
        value_replace_uses(copy->from, twin);
    copy->from = twin;
}

/* The copies that can go; none if they are too small to matter. */
static WholeCopies choose_copies(Analysis *analysis, const Op *loop, WholeCopies copies) {
    Footprint footprint = footprint_of(analysis, loop);
    Map is_taken = {.arena = analysis->arena};
    WholeCopies chosen = {0};
    double accesses = 0, work = 0;
    for (size_t i = 0; i < copies.count; i++) {
        const WholeCopy *copy = &copies.items[i];
        int64_t elements = type_element_count(copy->from->type);
        if (map_get(&is_taken, copy->from) || map_get(&is_taken, copy->to) ||
            elements < type_element_count(copy->to->type) / 2 ||
            !can_swap(analysis, loop, &footprint, copy))
            continue;
        map_put(&is_taken, copy->from, copy->from);
        map_put(&is_taken, copy->to, copy->to);
        VEC_PUSH(analysis->arena, &chosen, *copy);
        accesses += 2 * (double)elements;
    }
    for (const Op *op = step_of(loop)->first; chosen.count && op; op = op->next)
        work += work_total(cost_work(analysis, op));
    return accesses * LEAST_SHARE >= work ? chosen : (WholeCopies){0};
}

static Map exchange_of(Arena *arena, WholeCopies copies) {
    Map exchange = {.arena = arena};
    for (size_t i = 0; i < copies.count; i++) {
        map_put(&exchange, copies.items[i].from, copies.items[i].to);
        map_put(&exchange, copies.items[i].to, copies.items[i].from);
    }
    return exchange;
}

static void build_copies(Builder b, WholeCopies copies) {
    for (size_t i = 0; i < copies.count; i++)
        build_copy_nest(&b, copies.items[i].from, copies.items[i].to);
}

static void swap_in_counted_loop(Analysis *analysis, Op *loop, WholeCopies copies) {
    size_t step_length = 0;
    for (const Op *op = op_body(loop)->first; op->next; op = op->next)
        step_length++;
    Cut cut = loop_unroll(analysis, op_body(loop)->args[0], 2);
    Map exchange = exchange_of(analysis->arena, copies);
    Op *second = op_body(value_loop(cut.before))->last;
    while (step_length-- > 0) {
        second = second->prev;
        for (Op *op = second; op; op = walk_next(second, op))
            for (size_t i = 0; i < op->operand_count; i++)
                use_set(&op->operands[i], value_mapped(&exchange, op_operand(op, i)));
    }
    if (!renumber_check(analysis, cut.before).reason) /* time-tile takes steps of 1 */
        loop_renumber(analysis, cut.before);
    if (cut.after)
        build_copies(builder_at_end(analysis->cx, value_loop(cut.after)), copies);
}

/* The second step runs if the condition holds. If not, the state is copied after all, and the
 * condition, which is pure, then fails again. */
static void swap_in_while(Analysis *analysis, Op *loop, WholeCopies copies) {
    Arena *arena = analysis->arena;
    Block *test = op_body(loop), *step = step_of(loop);
    Map mapping = exchange_of(arena, copies);
    ValueList state = op_operand_list(arena, step->last, op_operands_from(step->last, 0));
    const Type **types = ARENA_ARRAY(arena, const Type *, state.count);
    for (size_t i = 0; i < state.count; i++)
        types[i] = state.items[i]->type;
    Op *last_of_step = step->last->prev;
    Builder b = builder_before(analysis->cx, step->last);
    ValueList outcome = build_again(&b, test, test->last, state, &mapping);
    Op *branch = build_if(&b, outcome.items[0], (TypeList){types, state.count}, true);
    Builder again = builder_at_end(b.cx, branch);
    Builder instead = builder_before(b.cx, op_region(branch, 1)->first->last);
    build_copies(instead, copies);
    ValueList arguments = {outcome.items + 1, outcome.count - 1};
    op_set_operands(b.cx, again.before,
                    build_again(&again, step, last_of_step->next, arguments, &mapping));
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
    if (copies.count == 0 || must_stay_as_it_is(loop) || !can_take_two_steps(analysis, loop))
        return;
    copies = choose_copies(analysis, loop, copies);
    if (copies.count == 0)
        return;
    pass_explain(run, loop, "takes two steps at a time, and swaps buffers in the place of a copy");
    run->changes++;
    for (size_t i = 0; i < copies.count; i++)
        make_twin(analysis, loop, &copies.items[i]);
    (loop_is_sequential(loop) ? swap_in_counted_loop : swap_in_while)(analysis, loop, copies);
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
