/* The licm pass: hoists what a loop's iterations all compute alike, from the innermost loop out.
 *
 *   parallel i, j                        parallel i
 *     y[i, j] = x[i, j] / sqrt(v[i])  ->   s = sqrt(v[i])
 *                                          parallel j
 *                                            y[i, j] = x[i, j] / s
 *
 * Most ops fail the first and cheapest test, that of their operands. Aliases and accesses are
 * worked out only for a function or loop in which some op passes it and touches memory. */
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "analysis/nest.h"
#include "passes/licm/buffers.h"
#include "passes/licm/conflicts.h"
#include "passes/licm/dimensions.h"
#include "passes/licm/guard.h"
#include "passes/pass.h"
#include "transform/loops.h"

/* How far out to look for a loop whose running shows that an inner one runs. Few nests are deeper,
 * and the limit keeps the time linear in those that are. */
enum { MAX_OUTER_LOOPS = 8 };

typedef struct {
    PassRun *run;
    const Op *function;
    Analysis *analysis; /* NULL until it is needed */
} Hoister;

typedef enum { TRIPS_NOT_ASKED, TRIPS_SOME, TRIPS_NONE, TRIPS_UNKNOWN } Trips;

/* One loop whose body is being gone through. */
typedef struct {
    Op *loop;
    Trips trips;
    LoopMemory *memory;
    Op *examined;      /* the ops of the body up to this one were searched for `barrier` */
    const Op *barrier; /* an op that may not return, such as an assertion */
    Op *first_guarded; /* the ops from this one up to the loop need it to run */
    Map guarded;
} LoopState;

static Analysis *analysis_of(Hoister *h) {
    if (!h->analysis)
        h->analysis = analysis_create(h->run->cx, h->run->arena, h->run->facts, h->function);
    return h->analysis;
}

/* Whether the value is defined in the loop, around the op that uses it. */
static bool is_from_loop(const Value *value, const Op *op, const Op *loop) {
    for (; op != loop; op = op_parent(op))
        if (value_block(value) == op->block)
            return true;
    return false;
}

static bool is_invariant(const LoopState *state, const Op *op, bool *uses_guarded) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner))
        for (size_t i = 0; i < inner->operand_count; i++) {
            const Value *value = op_operand(inner, i);
            if (is_from_loop(value, op, state->loop))
                return false;
            if (state->first_guarded && value_op(value))
                *uses_guarded |= map_get(&state->guarded, value_op(value)) != NULL;
        }
    return true;
}

/* Whether a range is as long as one of a loop around it, which is running. */
static bool is_as_long_as_outer(Linears *linears, const Op *loop, const Linear *length) {
    const Op *outer = op_enclosing_loop(loop);
    for (size_t i = 0; outer && i < MAX_OUTER_LOOPS; i++, outer = op_enclosing_loop(outer)) {
        Loop view = loop_view(linears->arena, outer);
        for (size_t d = 0; d < view.dim_count; d++) {
            Span span = linear_span(linears, &view, d);
            int64_t excess;
            if (linear_difference(length, linear_sub(linears, span.upper, span.lower), &excess) &&
                excess >= 0)
                return true;
        }
    }
    return false;
}

static Trips trips_of(Hoister *h, LoopState *state) {
    if (state->trips != TRIPS_NOT_ASKED)
        return state->trips;
    Linears *linears = &analysis_of(h)->linears;
    Loop loop = loop_view(h->run->arena, state->loop);
    state->trips = TRIPS_SOME;
    for (size_t d = 0; d < loop.dim_count && state->trips != TRIPS_NONE; d++) {
        Span span = linear_span(linears, &loop, d);
        if (linear_proves_at_most(linears, linear_offset(linears, span.lower, 1), span.upper) ||
            is_as_long_as_outer(linears, state->loop, linear_sub(linears, span.upper, span.lower)))
            continue;
        bool is_empty = linear_proves_at_most(linears, span.upper, span.lower);
        state->trips = is_empty ? TRIPS_NONE : TRIPS_UNKNOWN;
    }
    return state->trips;
}

/* The first op that may not return and stands before `op` in the body. */
static const Op *barrier_before(Hoister *h, LoopState *state, const Op *op) {
    Op *next = state->examined ? state->examined->next : op->block->first;
    for (; next != op && !state->barrier; next = next->next) {
        state->barrier = footprint_of(analysis_of(h), next).barrier;
        state->examined = next;
    }
    return state->barrier;
}

/* Each iteration has buffers of its own. A call may return a new one. */
static bool manages_buffers(const Op *op, const Footprint *footprint) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner)) {
        if (op_has(inner, ALLOCATES))
            return true;
        for (size_t i = 0; op_is(inner, OP_FUNC_CALL) && i < inner->result_count; i++)
            if (type_is_memref(op_result(inner, i)->type))
                return true;
    }
    for (size_t i = 0; i < footprint->accesses.count; i++)
        if (footprint->accesses.items[i].effects & EFFECT_FREE)
            return true;
    return false;
}

static void explain_conflict(Hoister *h, const Op *op, MemoryConflict conflict) {
    Analysis *analysis = h->analysis;
    const char *buffer = buffer_describe(analysis, conflict.own->memref);
    if (conflict.unknown)
        pass_explain(h->run, op, "not hoisted: the '%s' at %s may touch %s",
                     conflict.unknown->info->name.chars,
                     op_place_describe(analysis, conflict.unknown), buffer);
    else if (!conflict.other)
        pass_explain(h->run, op, "not hoisted: the loop has too many accesses to %s to compare",
                     buffer);
    else if (conflict.other->op == conflict.own->op)
        pass_explain(h->run, op, "not hoisted: it both reads and writes %s", buffer);
    else
        pass_explain(h->run, op, "not hoisted: %s may %s what %s %s",
                     access_describe(analysis, conflict.other),
                     access_writes(conflict.other) ? "change" : "read",
                     conflict.own->op == op ? "this" : access_describe(analysis, conflict.own),
                     access_writes(conflict.own) ? "writes" : "reads");
}

/* For an invariant op that may trap or touch memory, given that the loop runs. */
static bool may_run_early(Hoister *h, LoopState *state, const Op *op) {
    Analysis *analysis = analysis_of(h);
    Footprint footprint = footprint_of(analysis, op);
    if (footprint.unknown) {
        pass_explain(h->run, op, "not hoisted: the effects of '%s' are unknown",
                     footprint.unknown->info->name.chars);
        return false;
    }
    if (manages_buffers(op, &footprint)) {
        pass_explain(h->run, op, "not hoisted: it allocates or frees a buffer");
        return false;
    }
    if (footprint.accesses.count) {
        if (!state->memory)
            state->memory = loop_memory_of(analysis, state->loop);
        MemoryConflict conflict = loop_memory_conflict(state->memory, op, &footprint);
        if (conflict.own && h->run->settings.explain)
            explain_conflict(h, op, conflict);
        if (conflict.own)
            return false;
    }
    const Op *barrier = barrier_before(h, state, op);
    if (barrier && h->run->settings.explain)
        pass_explain(h->run, op, "not hoisted: it may trap, and the '%s' at %s may not return",
                     barrier->info->name.chars, op_place_describe(analysis, barrier));
    return !barrier;
}

static void hoist(Hoister *h, LoopState *state, Op *op, bool is_guarded) {
    op_move_before(op, !is_guarded && state->first_guarded ? state->first_guarded : state->loop);
    if (is_guarded) {
        map_put(&state->guarded, op, op);
        state->first_guarded = state->first_guarded ? state->first_guarded : op;
    }
    h->run->changes++;
    if (h->run->settings.explain && !op_is(op, OP_ARITH_CONSTANT))
        pass_explain(h->run, op, "hoisted out of the loop at %s%s",
                     op_place_describe(analysis_of(h), state->loop),
                     is_guarded ? ", under a test that the loop runs" : "");
}

static bool try_sharing_buffer(Hoister *h, LoopState *state, Op *op, bool needs_guard) {
    bool is_while = op_is(state->loop, OP_SCF_WHILE);
    if (!op_has(op, ALLOCATES) || needs_guard || !(is_while || loop_is_sequential(state->loop)))
        return false;
    BufferReuse reuse = buffer_reuse_plan(h->run->arena, op);
    if (!reuse.is_possible || trips_of(h, state) != TRIPS_SOME || barrier_before(h, state, op))
        return false;
    hoist(h, state, op, false);
    if (reuse.free)
        op_move_after(reuse.free, state->loop);
    return true;
}

/* For ops that an iteration may skip. Only what is harmless and quick may run in any case. An
 * affine.if moves as a whole or not at all, as under MLIR's affine pass. */
static void hoist_from_conditional(Hoister *h, LoopState *state, const Block *block) {
    for (Op *op = block ? block->first : NULL, *next; op && !op_has(op, TERMINATOR); op = next) {
        bool needs_guard = false;
        next = op->next;
        if (op_is(op, OP_SCF_IF)) {
            hoist_from_conditional(h, state, op_region(op, 0)->first);
            hoist_from_conditional(h, state, op_region(op, 1)->first);
        } else if (!is_invariant(state, op, &needs_guard) || needs_guard) {
            continue;
        } else if (op->region_count == 0 && op_is_speculatable(op)) {
            hoist(h, state, op, false);
        } else {
            pass_explain(h->run, op, "not hoisted: it runs only under a condition");
        }
    }
}

static void try_hoisting(Hoister *h, LoopState *state, Op *op) {
    bool needs_guard = false;
    if (!is_invariant(state, op, &needs_guard) || try_sharing_buffer(h, state, op, needs_guard))
        return;
    bool is_speculatable = op_is_speculatable(op);
    if (!is_speculatable && !may_run_early(h, state, op))
        return;
    /* A loop that computes something may be harmless, but is too slow to run for nothing. */
    if (!is_speculatable || (op->result_count && (op_iterates(op) || !op_is_flat(op))))
        needs_guard |= trips_of(h, state) != TRIPS_SOME;
    if (needs_guard && state->trips == TRIPS_NONE)
        pass_explain(h->run, op, "not hoisted: the loop never runs");
    else if (needs_guard && !guard_can_hold(op))
        pass_explain(h->run, op,
                     "not hoisted: the loop may not run, and no guard can give this result");
    else
        hoist(h, state, op, needs_guard);
}

/* The first region of an scf.while runs at least once, and the second is conditional. */
static void hoist_from(Hoister *h, Op *loop) {
    bool is_while = op_is(loop, OP_SCF_WHILE);
    LoopState state = {.loop = loop,
                       .trips = is_while ? TRIPS_SOME : TRIPS_NOT_ASKED,
                       .guarded.arena = h->run->arena};
    Block *body = op_body(loop);
    for (Op *op = body->first; !op_has(op, TERMINATOR);) {
        Op *earlier = op->prev;
        try_hoisting(h, &state, op);
        if (op->block == body && op_is(op, OP_SCF_IF)) {
            hoist_from_conditional(h, &state, op_region(op, 0)->first);
            hoist_from_conditional(h, &state, op_region(op, 1)->first);
        }
        op = op->block == body ? op->next : earlier ? earlier->next : body->first;
    }
    if (is_while)
        hoist_from_conditional(h, &state, op_region(loop, 1)->first);
    if (state.first_guarded) {
        Loop view = loop_view(h->run->arena, loop);
        guard_build(h->run->cx, h->run->arena, &view, state.first_guarded);
    }
}

/* Returns the loop that now stands in its place. */
static Op *hoist_from_dimensions(Hoister *h, Op *loop) {
    size_t cut = op_starts_band(loop) ? find_hoisting_cut(h->run->arena, loop) : 0;
    if (cut == 0) {
        hoist_from(h, loop);
        return loop;
    }
    pass_explain(h->run, loop, "split before dimension %zu, to hoist out of the inner ones", cut);
    Loop view = loop_view(h->run->arena, loop);
    Op *outer = nest_rebuild(h->run->cx, h->run->arena, loop, loop, view.dims, view.dim_count, cut);
    h->run->changes++;
    hoist_from(h, value_loop(view.dims[cut].iv));
    return hoist_from_dimensions(h, outer);
}

/* What is hoisted lands before the op at hand, so it is not visited again. Returns the op that now
 * stands in its place. */
static Op *visit(Hoister *h, Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next)
            for (Op *inner = block->first; inner; inner = inner->next)
                if (inner->region_count && !op_has(inner, ISOLATED))
                    inner = visit(h, inner);
    return op_is_loop(op) || op_is(op, OP_SCF_WHILE) ? hoist_from_dimensions(h, op) : op;
}

static void licm_function(PassRun *run, Op *function) {
    visit(&(Hoister){.run = run, .function = function}, function);
}

const PassInfo licm_pass = {
    .name = "licm",
    .summary = "Hoists invariant ops, conditionals and whole loops.",
    .change_noun = "ops hoisted",
    .run = licm_function,
};
