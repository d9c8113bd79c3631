#include "transform/primitives/privatize.h"

#include "analysis/extremes.h"
#include "transform/indices.h"
#include "transform/primitives/split.h"
#include "transform/temporaries.h"

/* Each use elsewhere costs a look at the loops around it. */
enum { MAX_USES = 128 };

/* In the order of the text. Empty if the loop may touch the buffer in any other way. */
static OpVec accesses_to(Analysis *analysis, const Op *loop, Value *buffer) {
    Footprint footprint = footprint_of(analysis, loop);
    OpVec ops = {0};
    for (size_t i = 0; i < footprint.accesses.count && !footprint.unknown; i++) {
        const Access *access = &footprint.accesses.items[i];
        if (access->memref == buffer && access->subscripts &&
            (op_is_load(access->op) || op_is_store(access->op)))
            VEC_PUSH(analysis->arena, &ops, access->op);
        else if (aliases_may_overlap(analysis->aliases, access->memref, buffer))
            return (OpVec){0};
    }
    return ops;
}

static bool has_fixed_bounds(Analysis *analysis, Value *iv, const Op *loop) {
    Span span = loop_span(analysis, iv);
    return linear_is_invariant(span.lower, loop) && linear_is_invariant(span.upper, loop) &&
           linear_is_invariant(span.step, loop);
}

/* The values of a subscript that is fixed, or a variable plus something fixed. */
static Span span_of_subscript(Analysis *analysis, const Linear *subscript, const Op *loop,
                              ValueVec *variables) {
    Linears *linears = &analysis->linears;
    if (linear_is_invariant(subscript, loop))
        return (Span){subscript, linear_offset(linears, subscript, 1), NULL};
    const Atom *atom = subscript ? subscript->terms[subscript->count - 1].atom : NULL;
    if (!atom || atom->kind != ATOM_IV || linear_factor(subscript, atom->value) != 1 ||
        !linear_is(atom->span.step, 1) || value_loop(atom->value) == loop)
        return (Span){0};
    const Linear *rest = linear_without(linears, subscript, atom);
    for (size_t i = 0; i < variables->count; i++)
        rest = variables->items[i] == atom->value ? NULL : rest;
    VEC_PUSH(analysis->arena, variables, atom->value);
    Span span = {linear_add(linears, atom->span.lower, rest),
                 linear_add(linears, linear_max(linears, atom->span.upper, atom->span.lower), rest),
                 atom->span.step};
    bool is_known =
        linear_is_invariant(span.lower, loop) && linear_is_invariant(span.upper, loop) &&
        linear_fits(linears, linear_sub(linears, span.upper, span.lower), &atom->span, 1);
    return is_known ? span : (Span){0};
}

static size_t count_of_loop(ValueVec variables, const Op *loop) {
    size_t count = 0;
    for (size_t i = 0; i < variables.count; i++)
        count += value_loop(variables.items[i]) == loop;
    return count;
}

/* Finds the box that the store fills, and returns the op that holds the loops which fill it. Those
 * are the innermost around the store, and the ones outside them run alike in every iteration. */
static Op *find_definition(Analysis *analysis, Op *store, Privatization *plan) {
    ValueVec variables = {0};
    for (size_t d = 0; d < (size_t)plan->buffer->type->rank; d++) {
        plan->box[d] = span_of_subscript(analysis, op_subscript(&analysis->linears, store, d),
                                         plan->loop, &variables);
        if (!plan->box[d].lower || !plan->box[d].upper)
            return NULL;
    }
    Op *filler = store;
    for (size_t seen = 0; seen < variables.count; seen += loop_dim_count(filler)) {
        filler = op_parent(filler);
        if (!op_is_loop(filler) || count_of_loop(variables, filler) != loop_dim_count(filler))
            return NULL;
    }
    plan->home = op_parent(filler);
    for (const Op *op = plan->home; op != plan->loop; op = op_parent(op)) {
        for (size_t d = 0; op_is_loop(op) && d < loop_dim_count(op); d++)
            if (!has_fixed_bounds(analysis, op_body(op)->args[d], plan->loop))
                return NULL;
        if (!op_is_loop(op) || loop_dim_count(op) == 0)
            return NULL;
    }
    return filler;
}

static bool is_defined(Analysis *analysis, const Op *op, const Op *store, const Op *filler,
                       const Privatization *plan) {
    Linears *linears = &analysis->linears;
    if (!op_contains(plan->home, op) ||
        (op_contains(filler, op) && !op_ancestor_in(op, store->block)))
        return false;
    for (size_t d = 0; d < (size_t)plan->buffer->type->rank; d++) {
        const Linear *subscript = op_subscript(linears, op, d);
        if (op_contains(filler, op)
                ? subscript != op_subscript(linears, store, d)
                : !linear_proves_at_most(linears, plan->box[d].lower, subscript) ||
                      !linear_proves_at_most(linears, linear_offset(linears, subscript, 1),
                                             plan->box[d].upper))
            return false;
    }
    return true;
}

static Privatization plan_within(Analysis *analysis, Op *loop, Value *buffer) {
    Privatization plan = {.loop = loop, .buffer = buffer};
    OpVec ops = accesses_to(analysis, loop, buffer);
    Op *store = ops.count && op_is_store(ops.items[0]) ? ops.items[0] : NULL;
    Op *filler = store ? find_definition(analysis, store, &plan) : NULL;
    for (size_t i = 1; filler && i < ops.count; i++)
        if (!is_defined(analysis, ops.items[i], store, filler, &plan))
            filler = NULL;
    if (!filler || !type_is_scalar(buffer->type->element) ||
        !aliases_is_injective(analysis->aliases, buffer))
        plan.refusal = refuse("an iteration may read what it has not written");
    return plan;
}

/* Whether the load only sees what a loop apart from `other` has just written. */
static bool has_own_definition(Analysis *analysis, const Op *load, const Op *other, Value *buffer) {
    for (Op *loop = op_enclosing_loop(load); loop && !op_contains(loop, other);
         loop = op_enclosing_loop(loop))
        if (!plan_within(analysis, loop, buffer).refusal.reason)
            return true;
    return false;
}

static bool is_live_after(Analysis *analysis, const Op *loop, Value *buffer) {
    size_t count = 0;
    for (const Use *use = buffer->uses; use; use = use->next)
        if (++count > MAX_USES)
            return true;
    if (!allocation_is_local(buffer, analysis->arena, NULL))
        return true;
    for (const Use *use = buffer->uses; use; use = use->next) {
        const Op *user = use->user;
        if (op_is_store(user) || op_has(user, FREES) ||
            (op_is_load(user) && op_contains(loop, user)))
            continue;
        if (!op_is_load(user) || !has_own_definition(analysis, user, loop, buffer))
            return true;
    }
    return false;
}

static const Linear *last_iteration(Analysis *analysis, Value *iv) {
    return span_last(&analysis->linears, loop_span(analysis, iv));
}

Privatization privatization_plan(Analysis *analysis, Op *loop, Value *buffer) {
    Privatization plan = plan_within(analysis, loop, buffer);
    Value *iv = op_body(loop)->args[0];
    if (!plan.refusal.reason)
        plan.refusal = loop_check_plain(analysis, iv);
    plan.is_live_after = !plan.refusal.reason && is_live_after(analysis, loop, buffer);
    if (!plan.is_live_after)
        return plan;
    Span span = loop_span(analysis, iv);
    if (loop_dim_count(loop) > 1 || !linear_is(span.step, 1))
        plan.refusal = refuse("it has no last iteration");
    else if (linear_proves_at_most(&analysis->linears, last_iteration(analysis, iv), span.lower))
        plan.refusal = refuse("it has no iteration but the last, which writes the buffer itself");
    else
        plan.refusal = cut_check(analysis, iv, last_iteration(analysis, iv));
    return plan;
}

void buffer_privatize(Analysis *analysis, const Privatization *plan) {
    primitive_count(analysis, PRIMITIVE_PRIVATIZE);
    Linears *linears = &analysis->linears;
    Value *iv = op_body(plan->loop)->args[0], *home = op_body(plan->home)->args[0];
    if (plan->is_live_after)
        loop_cut(analysis, iv, last_iteration(analysis, iv));
    const Linear *sizes[MAX_RANK], *subscripts[MAX_RANK];
    size_t rank = 0, old_rank = (size_t)plan->buffer->type->rank;
    for (size_t d = 0; d < old_rank; d++)
        if (plan->box[d].step)
            sizes[rank++] = linear_sub(linears, plan->box[d].upper, plan->box[d].lower);
    Op *loop = value_loop(home);
    OpVec ops = accesses_to(analysis, loop, plan->buffer);
    Builder b = builder_at_start(analysis->cx, loop);
    Value *copy = build_temporary(&b, analysis, plan->buffer->type->element, sizes, rank,
                                  op_body(loop)->last->prev);
    copy->name = plan->buffer->name;
    for (size_t i = 0; i < ops.count; i++) {
        for (size_t d = 0, at = 0; d < old_rank; d++)
            if (plan->box[d].step)
                subscripts[at++] =
                    linear_sub(linears, op_subscript(linears, ops.items[i], d), plan->box[d].lower);
        access_redirect(b.cx, analysis->arena, ops.items[i], copy, subscripts);
    }
}
