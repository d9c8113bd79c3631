#include "transform/jam.h"

#include "analysis/access_index.h"
#include "analysis/dependence.h"
#include "ir/clone.h"
#include "transform/loops.h"

typedef struct {
    Arena *arena;
    const Op *loop;
    Map copies[MAX_JAM_FACTOR];
    size_t factor;
} Jammer;

bool loop_runs_alike(const Op *inner, const Op *outer) {
    if (!op_is(inner, OP_SCF_FOR) && !(op_is(inner, OP_SCF_PARALLEL) && inner->result_count == 0))
        return false;
    for (size_t i = 0; i < inner->operand_count - inner->result_count; i++)
        if (value_is_inside(op_operand(inner, i), outer))
            return false;
    return !op_attr(inner, "unsignedCmp");
}

/* The copies run in their order within one iteration of a shared innermost loop. */
static bool stays_in_order(Analysis *analysis, const Op *loop, const Access *a, const Access *b) {
    const Linear *iv = linear_of(&analysis->linears, op_body(loop)->args[0]);
    DependenceQuery query = {.first_scope = loop, .second_scope = loop, .measured = {iv, iv}};
    if (range_within(dependence_distance(analysis, a, b, &query), query.harmless))
        return true;
    const Op *inner = op_ancestor_in(a->op, op_body(loop));
    if (!op_contains(inner, b->op) || !loop_runs_alike(inner, loop) || !op_is_flat(inner))
        return false;
    for (size_t d = 0; d < loop_dim_count(inner); d++) {
        iv = linear_of(&analysis->linears, op_body(inner)->args[d]);
        query.measured = (LinearPair){iv, iv};
        if (!range_within(dependence_distance(analysis, a, b, &query), query.harmless))
            return false;
    }
    return true;
}

bool jam_keeps_dependences(Analysis *analysis, const Op *loop) {
    Footprint footprint = footprint_of(analysis, loop);
    const Access *first = footprint.accesses.items, *end = first + footprint.accesses.count;
    if (footprint.unknown || footprint.accesses.count > MAX_PAIRS_PER_ACCESS)
        return false;
    for (const Access *write = first; write < end; write++)
        for (const Access *other = first; access_writes(write) && other < end; other++)
            if (!stays_in_order(analysis, loop, write, other))
                return false;
    return true;
}

Op *loop_split_rest(Analysis *analysis, Op *loop, size_t dim, int64_t group) {
    Linears *linears = &analysis->linears;
    Loop view = loop_view(analysis->arena, loop);
    Span span = linear_span(linears, &view, dim);
    const Linear *trips =
        linear_max(linears, span_trip_count(linears, span), linear_constant(linears, 0));
    if (linear_is(linear_mod(linears, trips, group), 0))
        return NULL;
    Builder b = builder_before(analysis->cx, loop);
    Value *lower = build_bound_value(&b, view.dims[dim].lower, BOUND_LOWER);
    Value *upper = build_bound_value(&b, view.dims[dim].upper, BOUND_UPPER);
    upper = build_binary(&b, OP_ARITH_MAXSI, upper, lower);
    Value *extra = build_binary(&b, OP_ARITH_REMUI, build_binary(&b, OP_ARITH_SUBI, upper, lower),
                                build_index(&b, group));
    Bound split = bound_of_value(build_binary(&b, OP_ARITH_SUBI, upper, extra));
    b = builder_after(b.cx, loop);
    Op *rest = build_clone(&b, loop, &(Map){.arena = analysis->arena});
    loop_set_bound(b.cx, analysis->arena, loop, dim, BOUND_UPPER, split);
    loop_set_bound(b.cx, analysis->arena, rest, dim, BOUND_LOWER, split);
    linears_forget(linears, loop);
    return rest;
}

static void jam_block(Jammer *j, Builder *b, const Block *block);

static ValueList copies_of_operands(Jammer *j, const Op *op, size_t start) {
    ValueVec values = {0};
    for (size_t c = 0; c < j->factor; c++)
        for (size_t i = start; i < op->operand_count; i++)
            VEC_PUSH(j->arena, &values, value_mapped(&j->copies[c], op_operand(op, i)));
    return LIST_OF(values);
}

static void jam_loop(Jammer *j, Builder *b, const Op *op) {
    Loop view = loop_view(j->arena, op);
    size_t carried = op->result_count;
    for (size_t d = 0; d < view.dim_count; d++)
        view.dims[d].iv = NULL;
    Op *shared = build_loop(b, j->arena, op_kind(op), view.dims, view.dim_count);
    if (carried)
        shared =
            loop_add_carried(b->cx, j->arena, shared, copies_of_operands(j, op, view.inits.start));
    for (size_t c = 0; c < j->factor; c++)
        for (size_t i = 0; i < view.body->arg_count; i++) {
            Value *argument = op_body(shared)->args[i < view.dim_count ? i : i + c * carried];
            argument->name = view.body->args[i]->name;
            map_put(&j->copies[c], view.body->args[i], argument);
        }
    Builder body = builder_at_end(b->cx, shared);
    jam_block(j, &body, view.body);
    op_set_operands(b->cx, op_body(shared)->last, copies_of_operands(j, view.body->last, 0));
    for (size_t c = 0; c < j->factor; c++)
        for (size_t i = 0; i < carried; i++)
            map_put(&j->copies[c], op_result(op, i), op_result(shared, c * carried + i));
}

static void jam_block(Jammer *j, Builder *b, const Block *block) {
    for (const Op *start = block->first, *end; start; start = end->next) {
        for (end = start; end != block->last && !loop_runs_alike(end, j->loop);)
            end = end->next;
        for (size_t c = 0; c < j->factor; c++)
            for (const Op *op = start; op != end; op = op->next)
                build_clone(b, op, &j->copies[c]);
        if (end != block->last)
            jam_loop(j, b, end);
    }
}

Op *unroll_and_jam(Analysis *analysis, Op *loop, size_t factor) {
    Jammer j = {.arena = analysis->arena, .loop = loop, .factor = factor};
    Builder b = builder_before(analysis->cx, loop);
    LoopDim dim = *loop_view(j.arena, loop).dims;
    Value *old = dim.iv;
    dim.iv = NULL;
    dim.step = (MixedIndex){.constant = (int64_t)factor};
    Op *jammed = build_loop(&b, j.arena, op_kind(loop), &dim, 1);
    Value *iv = op_body(jammed)->args[0];
    iv->name = old->name;
    b = builder_at_end(b.cx, jammed);
    for (size_t c = 0; c < factor; c++) {
        j.copies[c] = (Map){.arena = j.arena};
        map_put(&j.copies[c], old,
                c ? build_binary(&b, OP_ARITH_ADDI, iv, build_index(&b, (int64_t)c)) : iv);
    }
    jam_block(&j, &b, op_body(loop));
    op_erase(loop);
    return jammed;
}
