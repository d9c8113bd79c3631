#include "transform/primitives/time_tile.h"

#include "analysis/extremes.h"
#include "support/checked.h"
#include "transform/indices.h"
#include "transform/loops.h"

/* A stencil reaches a few cells. Past this, little of a tile would be used again. The limit also
 * keeps a count of tiles times a skew far from overflow. */
enum { MAX_SKEW = 64 };

/* The verdict */

static Sweep *sweep_holding(const TimeTiling *plan, const Op *op) {
    for (size_t i = 0; i < plan->sweeps.count; i++)
        if (op_contains(plan->sweeps.items[i].op, op))
            return &plan->sweeps.items[i];
    return NULL;
}

/* That of the sweep's store to the array of the highest rank. */
static const Access *leading_store(const Statements *nest, const Op *sweep) {
    const Access *leader = NULL;
    for (size_t i = 0; i < nest->references.count; i++) {
        const Reference *reference = &nest->references.items[i];
        const Access *access = &reference->access;
        if (access_writes(access) && access->subscripts && reference->private_depth == 0 &&
            op_contains(sweep, access->op) &&
            (!leader || access_rank(access) > access_rank(leader)))
            leader = access;
    }
    return leader;
}

/* What stands around the loop runs again in each tile, where a buffer would start out empty. */
static bool holds_all_state(const Statements *nest, const Op *sweep, const Op *loop) {
    for (const Op *op = sweep; op; op = op == loop ? walk_past(sweep, op) : walk_next(sweep, op))
        if (op_has(op, ALLOCATES))
            return false;
    for (size_t i = 0; i < nest->writers.count; i++)
        if (op_contains(sweep, nest->writers.items[i]) &&
            !op_contains(loop, nest->writers.items[i]))
            return false;
    return true;
}

static bool is_near_zero(const Linear *form) {
    Interval values = linear_interval(form);
    return values.min >= -MAX_EXTENT && values.max <= MAX_EXTENT;
}

/* Returns the positions that the sweep covers. Their form is NULL if it has no place there. */
static Span locate(const DependenceGraph *graph, Sweep *sweep, size_t dim) {
    Analysis *analysis = graph->analysis;
    Linears *linears = &analysis->linears;
    const Op *time = graph->statements.root;
    const Access *store = leading_store(&graph->statements, sweep->op);
    const Linear *subscript = store && dim < access_rank(store) ? store->subscripts[dim] : NULL;
    SweepPosition *at = &sweep->at[dim];
    if (!subscript || linear_is_invariant(subscript, time)) {
        at->offset = subscript;
        const Linear *next = linear_offset(linears, subscript, 1);
        bool fits = linear_fits(linears, linear_offset(linears, next, 2 * MAX_EXTENT), NULL, 0) &&
                    linear_fits(linears, linear_offset(linears, next, -2 * MAX_EXTENT), NULL, 0);
        return (Span){subscript, fits ? next : NULL, NULL};
    }
    const Atom *atom = subscript->terms[subscript->count - 1].atom;
    if (atom->kind != ATOM_IV || linear_factor(subscript, atom->value) != 1 ||
        value_loop(atom->value) == time || !linear_is(atom->span.step, 1) ||
        value_loop(atom->value)->result_count || loop_check_plain(analysis, atom->value).reason ||
        !holds_all_state(&graph->statements, sweep->op, value_loop(atom->value)))
        return (Span){0};
    for (size_t earlier = 0; earlier < dim; earlier++)
        if (sweep->at[earlier].iv == atom->value)
            return (Span){0};
    *at = (SweepPosition){atom->value, linear_without(linears, subscript, atom), 0};
    Span span = atom->span;
    const Linear *upper = span.upper;
    if (!linear_fits(linears, linear_offset(linears, upper, -2 * MAX_EXTENT), &span, 1))
        upper = linear_max(linears, upper, span.lower);
    if (!is_near_zero(span.lower) || !is_near_zero(at->offset) ||
        !linear_fits(linears, linear_offset(linears, upper, 2 * MAX_EXTENT), &span, 1))
        return (Span){0};
    return (Span){linear_add(linears, span.lower, at->offset),
                  linear_add(linears, upper, at->offset), NULL};
}

static const Linear *position_of(Linears *linears, SweepPosition at, const Op *op) {
    if (!at.iv)
        return at.offset;
    return op_contains(value_loop(at.iv), op)
               ? linear_add(linears, linear_of(linears, at.iv), at.offset)
               : NULL;
}

/* How far the sink may lie behind the source, before any shift. False if that is not small. */
static bool find_lag(const DependenceGraph *graph, const TimeTiling *plan, const Edge *edge,
                     int64_t *lag, Refusal *refusal) {
    Linears *linears = &graph->analysis->linears;
    const Op *source = edge->source->access.op, *sink = edge->sink->access.op;
    const Sweep *from = sweep_holding(plan, source), *to = sweep_holding(plan, sink);
    LinearPair positions = {from ? position_of(linears, from->at[plan->rank], source) : NULL,
                            to ? position_of(linears, to->at[plan->rank], sink) : NULL};
    Range distance =
        positions.first && positions.second ? edge_difference(graph, edge, positions) : (Range){0};
    int64_t least = edge->carrier > 0 && from == to ? 0 : -MAX_SKEW;
    if (!range_within(distance, (Interval){least, INT64_MAX}) || !from || !to) {
        *refusal = (Refusal){"a dependence reaches back in space",
                             {&edge->source->access, &edge->sink->access, distance}};
        return false;
    }
    *lag = distance.is_empty || distance.min > MAX_SKEW ? -MAX_SKEW : -distance.min;
    return true;
}

/* Within a step, edges run down the text, so the shifts can be settled in that order. */
static void solve_shifts(const DependenceGraph *graph, TimeTiling *plan, const int64_t *lags) {
    size_t dim = plan->rank;
    for (size_t s = 0; s <= plan->sweeps.count; s++)
        for (size_t i = 0; i < graph->edges.count; i++) {
            const Edge *edge = &graph->edges.items[i];
            const Sweep *from = sweep_holding(plan, edge->source->access.op);
            Sweep *to = sweep_holding(plan, edge->sink->access.op);
            int64_t needed = from->at[dim].shift + lags[i] - to->at[dim].shift;
            if (edge->carrier > 0 && needed > 0 && to == plan->sweeps.items + s)
                to->at[dim].shift += needed;
            if (edge->carrier == 0 && s == plan->sweeps.count && needed > plan->space[dim].skew)
                plan->space[dim].skew = needed;
        }
}

static Refusal plan_dimension(const DependenceGraph *graph, TimeTiling *plan) {
    Linears *linears = &graph->analysis->linears;
    Arena *arena = graph->analysis->arena;
    SpaceDimension *space = &plan->space[plan->rank];
    Span *covered = ARENA_ARRAY(arena, Span, plan->sweeps.count);
    for (size_t i = 0; i < plan->sweeps.count; i++) {
        covered[i] = locate(graph, &plan->sweeps.items[i], plan->rank);
        if (!linear_is_invariant(covered[i].lower, plan->time) ||
            !linear_is_invariant(covered[i].upper, plan->time))
            return refuse("not all that it stores is swept over a fixed range");
    }
    Refusal refusal = {0};
    int64_t *lags = ARENA_ARRAY(arena, int64_t, graph->edges.count);
    for (size_t i = 0; i < graph->edges.count; i++)
        if (!find_lag(graph, plan, &graph->edges.items[i], &lags[i], &refusal))
            return refusal;
    solve_shifts(graph, plan, lags);
    for (size_t i = 0; i < plan->sweeps.count; i++) {
        int64_t shift = plan->sweeps.items[i].at[plan->rank].shift;
        const Linear *first = linear_offset(linears, covered[i].lower, shift);
        const Linear *end = linear_offset(linears, covered[i].upper, shift);
        space->first = i ? linear_min(linears, space->first, first) : first;
        space->end = i ? linear_max(linears, space->end, end) : end;
    }
    if (space->skew > MAX_SKEW)
        return refuse("its stencils reach too far");
    return refuse(linear_has_room(space->first, space->end) && is_near_zero(space->first)
                      ? NULL
                      : "the bounds of its tiles may overflow");
}

TimeTiling time_tiling_plan(const DependenceGraph *graph) {
    Analysis *analysis = graph->analysis;
    const Statements *nest = &graph->statements;
    Value *iv = op_body(nest->root)->args[0];
    Span span = loop_span(analysis, iv);
    TimeTiling plan = {.refusal = loop_check_plain(analysis, iv), .time = nest->root};
    if (nest->obstacle)
        plan.refusal = refuse(nest->obstacle);
    else if (nest->root->result_count || iv_is_parallel(iv) || !linear_is(span.step, 1) ||
             !is_near_zero(span.lower) || !linear_has_room(span.lower, span.upper) ||
             nest->writers.count == 0)
        plan.refusal = refuse("it is no plain loop over steps of time");
    for (size_t i = 0; !plan.refusal.reason && i < nest->writers.count; i++) {
        Op *op = op_ancestor_in(nest->writers.items[i], op_body(nest->root));
        if (op->result_count)
            plan.refusal = refuse("one of its sweeps has results");
        if (plan.sweeps.count == 0 || VEC_LAST(&plan.sweeps).op != op)
            VEC_PUSH(analysis->arena, &plan.sweeps, (Sweep){.op = op});
    }
    for (size_t i = 0; !plan.refusal.reason && i < nest->references.count; i++)
        if (nest->references.items[i].private_depth == 1)
            plan.refusal = refuse("each step allocates a buffer");
    while (!plan.refusal.reason && plan.rank < MAX_SPACE_RANK) {
        plan.refusal = plan_dimension(graph, &plan);
        plan.rank += !plan.refusal.reason;
    }
    return plan;
}

/* The rewrite */

static Value *wrap(Analysis *analysis, Op *op, const Linear *lower, const Linear *upper,
                   bool is_parallel, const char *name) {
    Span span = {lower, upper, linear_constant(&analysis->linears, 1)};
    return loop_wrap(analysis, op, span, is_parallel, name);
}

/* Runs the op only where `low` <= `form` < `high`. */
static void guard(Analysis *analysis, Op *op, const Linear *low, const Linear *form,
                  const Linear *high) {
    Builder b = builder_before(analysis->cx, op);
    Value *value = build_linear(&b, analysis->arena, form);
    Value *holds = build_cmpi(&b, CMPI_SLT, value, build_linear(&b, analysis->arena, high));
    if (low) {
        Value *is_past = build_cmpi(&b, CMPI_SGE, value, build_linear(&b, analysis->arena, low));
        holds = build_binary(&b, OP_ARITH_ANDI, is_past, holds);
    }
    op_move_before(op, op_body(build_if(&b, holds, (TypeList){0}, false))->last);
}

static void clip_sweep(Analysis *analysis, const Sweep *sweep, size_t dim, const Linear *tile_start,
                       int64_t side, Op *whole) {
    Linears *linears = &analysis->linears;
    SweepPosition at = sweep->at[dim];
    const Linear *start = linear_offset(linears, tile_start, -at.shift);
    if (!at.iv) {
        guard(analysis, whole, start, at.offset, linear_offset(linears, start, side));
        return;
    }
    Span span = loop_span(analysis, at.iv);
    start = linear_sub(linears, start, at.offset);
    loop_set_span(analysis, at.iv, linear_max(linears, start, span.lower),
                  linear_min(linears, linear_offset(linears, start, side), span.upper));
}

/* The tiles that a dimension needs, as they move back over a block of steps. */
static const Linear *tile_count(Linears *linears, SpaceDimension space, int64_t steps,
                                int64_t side) {
    const Linear *length = linear_sub(linears, space.end, space.first);
    return linear_ceil_div(linears, linear_offset(linears, length, space.skew * (steps - 1)), side);
}

/* Tile x of a block of steps needs those up to x + ceil(skew * steps / side) of the block before.
 * So if each block trails the last by one more than that, the tiles of a wave are independent. */
void nest_time_tile(Analysis *analysis, const TimeTiling *plan, int64_t steps, const int64_t *sides,
                    size_t rank) {
    primitive_count(analysis, PRIMITIVE_SKEW);
    primitive_count(analysis, PRIMITIVE_TILE);
    Linears *linears = &analysis->linears;
    Op *time = plan->time;
    Value *step = op_body(time)->args[0];
    Span span = loop_span(analysis, step);
    const Linear *zero = linear_constant(linears, 0);
    const Linear *blocks =
        linear_ceil_div(linears, linear_sub(linears, span.upper, span.lower), steps);
    const Linear *tiles = tile_count(linears, plan->space[0], steps, sides[0]);
    int64_t trail = ceil_div(plan->space[0].skew * steps, sides[0]) + 1;

    /* The bounds of space mean nothing if there is no step. */
    guard(analysis, time, NULL, span.lower, span.upper);
    const Linear *waves =
        linear_add_scaled(linears, tiles, linear_offset(linears, blocks, -1), trail);
    const Linear *wave = linear_of(linears, wrap(analysis, time, zero, waves, false, "wave"));
    const Linear *first = linear_ceil_div(
        linears, linear_offset(linears, linear_sub(linears, wave, tiles), 1), trail);
    const Linear *end = linear_offset(linears, linear_floor_div(linears, wave, trail), 1);
    const Linear *block = linear_of(linears, wrap(analysis, time, linear_max(linears, first, zero),
                                                  linear_min(linears, end, blocks), true, "block"));
    const Linear *numbers[MAX_SPACE_RANK] = {linear_add_scaled(linears, wave, block, -trail)};
    for (size_t d = 1; d < rank; d++)
        numbers[d] = linear_of(linears, wrap(analysis, time, zero,
                                             tile_count(linears, plan->space[d], steps, sides[d]),
                                             false, "tile"));
    const Linear *start = linear_add_scaled(linears, span.lower, block, steps);
    loop_set_span(analysis, step, start,
                  linear_min(linears, linear_offset(linears, start, steps), span.upper));

    const Linear *elapsed = linear_sub(linears, linear_of(linears, step), start);
    for (size_t i = 0; i < plan->sweeps.count; i++) {
        const Sweep *sweep = &plan->sweeps.items[i];
        Value *outer = op_is_loop(sweep->op) ? op_body(sweep->op)->args[0] : NULL;
        for (size_t d = 0; d < rank; d++) {
            const Linear *at =
                linear_add_scaled(linears, plan->space[d].first, numbers[d], sides[d]);
            at = linear_add_scaled(linears, at, elapsed, -plan->space[d].skew);
            clip_sweep(analysis, sweep, d, at, sides[d], outer ? value_loop(outer) : sweep->op);
        }
    }
}
