/* Keeps a cell that a sequential loop updates in a carried value.
 *
 *   for i                          c[k] = for i carrying (sum = c[k])
 *     if x[i] > 0           ->       yield x[i] > 0 ? sum + x[i] : sum
 *       c[k] += x[i]
 *
 * Inner loops go first. That leaves a load and a store around each, which the loop outside it can
 * take in turn. */
#include "passes/forward/forward.h"

#include "analysis/access_index.h"
#include "analysis/nest.h"
#include "ir/affine_rules.h"
#include "transform/branches.h"
#include "transform/indices.h"
#include "transform/loops.h"

/* Each cell that is tried takes a pass over the loop's accesses, and a look back from the loop for
 * its initial store. These keep both linear. */
enum { MAX_ACCUMULATORS = 16, MAX_LOOKBACK = 64 };

typedef struct {
    Access store;
    OpVec ops;          /* all that touch the cell, in order */
    bool always_stores; /* whether each iteration does */
} Accumulator;

/* Whether only branches stand between them. */
static bool runs_in_body(const Op *op, const Op *loop) {
    const Op *parent = op_parent(op);
    while (op_is_branch(parent))
        parent = op_parent(parent);
    return parent == loop;
}

static bool gather(Analysis *analysis, const Footprint *footprint, const Op *loop,
                   Accumulator *cell) {
    for (size_t i = 0; i < footprint->accesses.count; i++) {
        const Access *access = &footprint->accesses.items[i];
        if (access_same_element(access, &cell->store) && runs_in_body(access->op, loop)) {
            VEC_PUSH(analysis->arena, &cell->ops, access->op);
            cell->always_stores |= op_is_store(access->op) && op_parent(access->op) == loop;
        } else if (accesses_may_overlap(analysis, access, &cell->store, loop)) {
            return false;
        }
    }
    /* A cell that is set before it is read hands nothing on. */
    return cell->ops.count && op_is_load(cell->ops.items[0]);
}

/* Then a load and a store of the cell can neither trap nor race, even if the loop does not run. */
static bool is_stored_nearby(Analysis *analysis, const Op *loop, const Access *cell,
                             bool is_after) {
    const Op *op = is_after ? loop->next : loop->prev;
    for (size_t i = 0; op && i < MAX_LOOKBACK; i++, op = is_after ? op->next : op->prev) {
        if (op_is_store(op)) {
            Access other = access_of(analysis, op);
            if (access_same_element(&other, cell))
                return true;
        } else if (!op_has(op, PURE | LOADS)) {
            return false;
        }
    }
    return false;
}

/* Around as much of the perfect nest as it can, which then stays perfect. */
static void guard(Context *cx, const Loop *loop) {
    Op *outer = loop->op;
    while (op_is_loop(op_parent(outer)) && loop_only_child(op_parent(outer)) &&
           !op_has_operand_from(loop->op, op_parent(outer)))
        outer = op_parent(outer);
    Builder b = builder_before(cx, outer);
    Value *lower = build_bound_value(&b, loop->dims->lower, BOUND_LOWER);
    Value *upper = build_bound_value(&b, loop->dims->upper, BOUND_UPPER);
    Value *runs = build_cmpi(&b, loop->is_unsigned ? CMPI_ULT : CMPI_SLT, lower, upper);
    op_move_before(outer, op_body(build_if(&b, runs, (TypeList){0}, false))->last);
}

/* An access like the accumulator's store, outside the loop. A NULL value makes it a load. */
static Op *build_access(Analysis *analysis, Builder *b, const Accumulator *cell, Value *value) {
    const Op *store = cell->store.op;
    bool is_affine = op_is(store, OP_AFFINE_STORE);
    Value *memref = op_memref(store);
    size_t rank = (size_t)memref->type->rank;
    const Linear **subscripts = ARENA_ARRAY(analysis->arena, const Linear *, rank);
    for (size_t d = 0; d < rank; d++)
        subscripts[d] = op_subscript(&analysis->linears, store, d);
    Op *op = value ? build_op(b, op_kind(store), VALUES(value, memref))
                   : value_op(build_value(b, is_affine ? OP_AFFINE_LOAD : OP_MEMREF_LOAD,
                                          VALUES(memref), memref->type->element));
    access_redirect(b->cx, analysis->arena, op, memref, subscripts);
    return op;
}

/* Replaces the cell's ops that stand in the block, from number `*done` on. Takes what the cell
 * holds at the block's start, and returns what it holds at the end. */
static Value *replace_accesses(Analysis *analysis, const Accumulator *cell, size_t *done,
                               const Block *block, Value *held) {
    while (block && *done < cell->ops.count) {
        Op *op = op_ancestor_in(cell->ops.items[*done], block);
        if (!op)
            break;
        if (op_is_branch(op)) {
            Value *if_true = replace_accesses(analysis, cell, done, op_region(op, 0)->first, held);
            Value *if_false = replace_accesses(analysis, cell, done, op_region(op, 1)->first, held);
            if (if_true != held || if_false != held) {
                op = branch_add_result(analysis->cx, analysis->arena, op, if_true, if_false);
                held = op_result(op, op->result_count - 1);
            }
            continue;
        }
        if (op_is_load(op))
            value_replace_uses(op_result(op, 0), held);
        else
            held = op_operand(op, 0);
        op_erase(op);
        ++*done;
    }
    return held;
}

static void carry(Analysis *analysis, Op *loop, const Accumulator *cells, size_t count) {
    Builder b = builder_before(analysis->cx, loop);
    Value *inits[MAX_ACCUMULATORS];
    for (size_t i = 0; i < count; i++)
        inits[i] = op_result(build_access(analysis, &b, &cells[i], NULL), 0);
    size_t first = loop->result_count;
    loop = loop_add_carried(b.cx, analysis->arena, loop, (ValueList){inits, count});
    b = builder_after(b.cx, loop);
    for (size_t i = 0; i < count; i++)
        build_access(analysis, &b, &cells[i], op_result(loop, first + i));
    for (size_t i = 0; i < count; i++) {
        Value *held = op_body(loop)->args[1 + first + i];
        held->name = context_name(b.cx, text_of("acc"));
        held = replace_accesses(analysis, &cells[i], &(size_t){0}, op_body(loop), held);
        use_set(&op_body(loop)->last->operands[first + i], held);
    }
}

static bool is_candidate(Analysis *analysis, const Access *access, const Op *loop) {
    if (!op_is_store(access->op) || !runs_in_body(access->op, loop) ||
        !type_is_scalar(access->memref->type->element) || value_is_inside(access->memref, loop) ||
        !access_is_invariant(access, loop))
        return false;
    for (size_t d = 0; d < (size_t)access->memref->type->rank; d++)
        if (!linear_is_invariant(op_subscript(&analysis->linears, access->op, d), loop))
            return false;
    return true;
}

static void carry_in_loop(PassRun *run, Analysis *analysis, Op *op) {
    Footprint footprint = footprint_of(analysis, op);
    Loop loop = loop_view(run->arena, op);
    Accumulator cells[MAX_ACCUMULATORS];
    size_t count = 0, tries = 0;
    bool needs_guard = false;
    for (size_t i = 0; i < footprint.accesses.count && tries < MAX_ACCUMULATORS; i++) {
        const Access *store = &footprint.accesses.items[i];
        bool is_new = !footprint.unknown && is_candidate(analysis, store, op);
        for (size_t k = 0; is_new && k < count; k++)
            is_new = !access_same_element(store, &cells[k].store);
        if (!is_new)
            continue;
        tries++;
        cells[count] = (Accumulator){.store = *store};
        if (!gather(analysis, &footprint, op, &cells[count]))
            continue;
        /* The new load and store may run only where the program touches the cell anyway. */
        bool always_stores = cells[count].always_stores;
        bool is_safe = (always_stores && linear_loop_runs(&analysis->linears, &loop)) ||
                       is_stored_nearby(analysis, op, store, false) ||
                       is_stored_nearby(analysis, op, store, true);
        if (!is_safe && (!always_stores || op->result_count || !affine_is_convertible(op)))
            continue;
        if (run->settings.explain)
            pass_explain(run, op, "carries the cell of %s as a value",
                         access_describe(analysis, store));
        needs_guard |= !is_safe;
        count++;
    }
    if (needs_guard)
        guard(run->cx, &loop);
    if (count)
        carry(analysis, op, cells, count);
    run->changes += count;
}

void carry_accumulators(PassRun *run, Analysis *analysis, Op *function) {
    OpVec loops = loops_in(run->arena, function);
    for (size_t i = loops.count; i-- > 0;)
        if (loop_is_sequential(loops.items[i]))
            carry_in_loop(run, analysis, loops.items[i]);
}
