/* licm: hoists what a loop's iterations all compute alike, from the innermost loop outwards.
 *
 * Most ops fail the first and cheapest test, that of their operands. Aliases and accesses are
 * worked out only for a function or loop in which some op passes it and touches memory. */
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "passes/licm/conflicts.h"
#include "passes/licm/guard.h"
#include "passes/pass.h"

/* How far out to look for a loop whose running shows that an inner one runs. */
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
    const Op *barrier; /* an op that may end the program, as an assertion does */
    Op *first_guarded; /* the ops from this one up to the loop need it to run */
    Map guarded;
} Site;

static Analysis *analysis_of(Hoister *h) {
    if (!h->analysis)
        h->analysis = analysis_create(h->run->cx, h->run->arena, h->run->facts, h->function);
    return h->analysis;
}

/* What an op uses from its loop is defined in the body itself, since nothing else there is in
 * scope. */
static bool is_invariant(const Site *site, const Op *op, bool *uses_guarded) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner))
        for (size_t i = 0; i < inner->operand_count; i++) {
            const Value *value = op_operand(inner, i);
            if (value_block(value) == op->block)
                return false;
            if (site->first_guarded && value_op(value))
                *uses_guarded |= map_get(&site->guarded, value_op(value)) != NULL;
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

static Trips trips_of(Hoister *h, Site *site) {
    if (site->trips != TRIPS_NOT_ASKED)
        return site->trips;
    Linears *linears = &analysis_of(h)->linears;
    Loop loop = loop_view(h->run->arena, site->loop);
    site->trips = TRIPS_SOME;
    for (size_t d = 0; d < loop.dim_count && site->trips != TRIPS_NONE; d++) {
        Span span = linear_span(linears, &loop, d);
        if (linear_proves_at_most(linears, linear_offset(linears, span.lower, 1), span.upper) ||
            is_as_long_as_outer(linears, site->loop, linear_sub(linears, span.upper, span.lower)))
            continue;
        bool is_empty = linear_proves_at_most(linears, span.upper, span.lower);
        site->trips = is_empty ? TRIPS_NONE : TRIPS_UNKNOWN;
    }
    return site->trips;
}

/* The first op of unknown effects that stands before `op` in the body. */
static const Op *barrier_before(Hoister *h, Site *site, const Op *op) {
    Op *next = site->examined ? site->examined->next : op->block->first;
    for (; next != op && !site->barrier; next = next->next) {
        site->barrier = footprint_of(analysis_of(h), next).unknown;
        site->examined = next;
    }
    return site->barrier;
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
static bool may_run_early(Hoister *h, Site *site, const Op *op) {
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
        if (!site->memory)
            site->memory = loop_memory_of(analysis, site->loop);
        MemoryConflict conflict = loop_memory_conflict(site->memory, op, &footprint);
        if (conflict.own && h->run->settings.explain)
            explain_conflict(h, op, conflict);
        if (conflict.own)
            return false;
    }
    const Op *barrier = barrier_before(h, site, op);
    if (barrier && h->run->settings.explain)
        pass_explain(h->run, op, "not hoisted: it may trap, and the '%s' at %s may not return",
                     barrier->info->name.chars, op_place_describe(analysis, barrier));
    return !barrier;
}

static void hoist(Hoister *h, Site *site, Op *op, bool is_guarded) {
    op_move_before(op, !is_guarded && site->first_guarded ? site->first_guarded : site->loop);
    if (is_guarded) {
        map_put(&site->guarded, op, op);
        site->first_guarded = site->first_guarded ? site->first_guarded : op;
    }
    h->run->changes++;
    if (h->run->settings.explain && !op_is(op, OP_ARITH_CONSTANT))
        pass_explain(h->run, op, "hoisted out of the loop at %s%s",
                     op_place_describe(analysis_of(h), site->loop),
                     is_guarded ? ", under a test that the loop runs" : "");
}

static void try_hoisting(Hoister *h, Site *site, Op *op) {
    bool needs_guard = false;
    if (!is_invariant(site, op, &needs_guard))
        return;
    bool is_speculatable = op_is_speculatable(op);
    if (!is_speculatable && !may_run_early(h, site, op))
        return;
    /* A loop that computes something may be harmless, but is too slow to run for nothing. */
    if (!is_speculatable || (op->result_count && !op_is_flat(op)))
        needs_guard |= trips_of(h, site) != TRIPS_SOME;
    if (needs_guard && site->trips == TRIPS_NONE)
        pass_explain(h->run, op, "not hoisted: the loop never runs");
    else if (needs_guard && !guard_can_hold(op))
        pass_explain(h->run, op,
                     "not hoisted: the loop may not run, and no guard can give this result");
    else
        hoist(h, site, op, needs_guard);
}

static void hoist_from(Hoister *h, Op *loop) {
    Site site = {.loop = loop, .guarded.arena = h->run->arena};
    for (Op *op = op_body(loop)->first, *next; !op_has(op, TERMINATOR); op = next) {
        next = op->next;
        try_hoisting(h, &site, op);
    }
    if (site.first_guarded) {
        Loop view = loop_view(h->run->arena, loop);
        guard_build(h->run->cx, h->run->arena, &view, site.first_guarded);
    }
}

/* What is hoisted lands before the op at hand, so it is not visited again. */
static void visit(Hoister *h, Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next)
            for (Op *inner = block->first; inner; inner = inner->next)
                if (inner->region_count && !op_has(inner, ISOLATED))
                    visit(h, inner);
    if (op_is_loop(op))
        hoist_from(h, op);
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
