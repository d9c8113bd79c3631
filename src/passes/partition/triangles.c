/* Blocks a nest whose inner bounds move with an outer loop. That loop is cut into strips. Each
 * moving loop is cut into its core, which is the same for the whole strip, and its fringe. Where
 * the dependences let the cores go into nests of their own, these are rectangular, and those that
 * hold a sum are contractions. The fringes are treated again, with narrower strips.
 *
 *   for i in 0..n                       for s in 0..n step T
 *     for k in 0..i                       for i in s..s+T, k in 0..s
 *       x[i] -= L[i, k] * x[k]    ->        x[i] -= L[i, k] * x[k]
 *     x[i] /= L[i, i]                     for i in s..s+T
 *                                           for k in s..i: x[i] -= L[i, k] * x[k]
 *                                           x[i] /= L[i, i]
 *
 * Every cell meets its terms in the order that it did. This is how the blocked forms of the
 * factorizations and the triangular solves come about. */
#include "passes/partition/partition.h"

#include "analysis/cost.h"
#include "analysis/extremes.h"
#include "analysis/stride.h"
#include "transform/dead_code.h"
#include "transform/primitives/cells.h"
#include "transform/primitives/distribute.h"
#include "transform/primitives/permute.h"
#include "transform/primitives/split.h"
#include "transform/trial.h"

enum {
    /* A fringe's strips are this much narrower, which leaves as much less of it as fringe. */
    NARROWING = 4,
    /* A register tile is some ten times as fast as a fringe. So a part with less than this share of
     * the work takes under a fifth of the time, which is not worth more code. */
    NEGLIGIBLE_SHARE = 64,
    /* Bounds the code that one nest grows into, and the time that it takes. */
    MAX_TRIALS = 24,
};

typedef struct {
    PassRun *run;
    Analysis *analysis;
    const Block *home; /* where the nest stood */
    double least_work;
    size_t trials_left;
} Partitioner;

static bool span_mentions_any(Span span, ValueVec ivs) {
    for (size_t i = 0; i < ivs.count; i++)
        if (linear_mentions(span.lower, ivs.items[i]) || linear_mentions(span.upper, ivs.items[i]))
            return true;
    return false;
}

static bool bounds_move_with(Analysis *analysis, Value *inner, const Value *iv) {
    Span span = loop_span(analysis, inner);
    return linear_mentions(span.lower, iv) || linear_mentions(span.upper, iv);
}

static bool has_moving_bounds(Analysis *analysis, Value *iv) {
    ValueVec inner = loop_variables_in(analysis->arena, value_loop(iv));
    for (size_t i = 0; i < inner.count; i++)
        if (bounds_move_with(analysis, inner.items[i], iv))
            return true;
    return false;
}

/* Whether a value, or a cell of memory, is updated all through some loop of the nest. */
static bool has_sum(Analysis *analysis, const Op *nest) {
    for (const Op *op = nest; op; op = walk_next(nest, op)) {
        if (op_is_loop(op) && op->result_count)
            return true;
        if (!op_is_store(op))
            continue;
        Access store = access_of(analysis, op);
        for (const Op *loop = op_enclosing_loop(op); op_contains(nest, loop);
             loop = op_enclosing_loop(loop))
            if (!value_is_inside(store.memref, loop) && loop_dim_count(loop) == 1 &&
                access_stride(&store, op_body(loop)->args[0]) == STRIDE_NONE)
                return true;
    }
    return false;
}

/* A cut that is a little way from the strip's edge goes to the edge, where the tiles are aligned.
 */
static const Linear *snapped(const Linear *point, Span strip, End end) {
    int64_t gap;
    if (end == END_LEAST && linear_difference(point, strip.lower, &gap) && gap == 1)
        return strip.lower;
    if (end == END_GREATEST && linear_difference(point, strip.upper, &gap) && gap == -1)
        return strip.upper;
    return point;
}

/* Cuts the loop at the `end` of one of its bounds over the strip. */
static Cut cut_at_extreme(Analysis *analysis, Value *iv, Value *strip, End end) {
    Span span = loop_span(analysis, iv);
    const Linear *bound = end == END_LEAST ? span.upper : span.lower;
    const Linear *point = linear_extreme_over(&analysis->linears, bound, value_loop(strip), end);
    point = snapped(point, loop_span(analysis, strip), end);
    if (point == bound || cut_check(analysis, iv, point).reason)
        return end == END_LEAST ? (Cut){.before = iv} : (Cut){.after = iv};
    return loop_cut(analysis, iv, point);
}

/* `moving` has the strip's variable, and those of the fringes around the loop. */
static void cut_cores(Analysis *analysis, const Op *parent, ValueVec moving) {
    OpVec loops = outermost_loops_in(analysis->arena, parent);
    for (size_t i = 0; i < loops.count; i++) {
        Value *iv = op_body(loops.items[i])->args[0], *parts[3] = {iv};
        if (loop_dim_count(loops.items[i]) > 1 && !loop_check_movable(iv).reason)
            loop_isolate(analysis, iv);
        if (span_mentions_any(loop_span(analysis, iv), moving)) {
            Cut start = cut_at_extreme(analysis, iv, moving.items[0], END_GREATEST), end = {0};
            if (start.after)
                end = cut_at_extreme(analysis, start.after, moving.items[0], END_LEAST);
            parts[0] = start.before, parts[1] = end.before, parts[2] = end.after;
        }
        for (size_t k = 0; k < COUNT_OF(parts); k++) {
            if (!parts[k])
                continue;
            ValueVec inside = moving;
            inside.capacity = inside.count;
            if (span_mentions_any(loop_span(analysis, parts[k]), moving))
                VEC_PUSH(analysis->arena, &inside, parts[k]);
            cut_cores(analysis, value_loop(parts[k]), inside);
        }
    }
}

/* Takes the loop over the strips out of the loops around it in its perfect nest, so that they
 * become part of the blocks. Returns the outermost loop within a strip. */
static Op *hoist_strips(Partitioner *b, Value *outermost, Value *strips, Value *iv) {
    if (outermost == iv)
        return value_loop(iv);
    ValueVec nest = perfect_nest_of(b->run->arena, value_loop(outermost)), order = {0};
    VEC_PUSH(b->run->arena, &order, strips);
    for (size_t i = 0; i < nest.count && nest.items[i] != strips; i++)
        VEC_PUSH(b->run->arena, &order, nest.items[i]);
    if (order.count > nest.count)
        return NULL;
    Permutation plan = permutation_plan(b->analysis, value_loop(outermost), LIST_OF(order),
                                        b->run->settings.fast_math);
    if (plan.refusal.reason)
        return NULL;
    nest_permute(b->analysis, &plan);
    loop_isolate(b->analysis, strips);
    return value_loop(outermost);
}

/* The copy of the strip's loop in one of the distributed nests, at its depth in the first. */
static bool is_block(Analysis *analysis, Op *part, size_t depth) {
    ValueVec ivs = perfect_nest_of(analysis->arena, part);
    return depth < ivs.count && !has_moving_bounds(analysis, ivs.items[depth]) &&
           has_sum(analysis, part) && !op_is_flat(value_loop(ivs.items[depth]));
}

/* `depth` is that of the loop to cut into strips, in the perfect nest at `nest`. */
static OpVec block_copy(Partitioner *b, Op *nest, size_t depth, int64_t size, Refusal *refusal) {
    Analysis *analysis = b->analysis;
    Value *outermost = op_body(nest)->args[0];
    Value *iv = perfect_nest_of(b->run->arena, nest).items[depth];
    carried_values_to_cells(analysis, nest);
    shared_values_to_cells(analysis, nest);
    Op *root = hoist_strips(b, outermost, loop_split(analysis, iv, size), iv);
    if (!root)
        return (OpVec){0};
    ValueVec moving = {0};
    VEC_PUSH(b->run->arena, &moving, iv);
    cut_cores(analysis, value_loop(iv), moving);
    erase_dead_ops(b->run->arena, root);
    const DependenceGraph *graph = dependence_graph_of(analysis, root, b->run->settings.fast_math);
    Distribution plan = distribution_plan(graph, statements_sharing_work(graph), true);
    *refusal = plan.refusal;
    if (plan.refusal.reason)
        return (OpVec){0};
    OpVec parts = nest_distribute(graph, groups_joined_by_block(graph, plan.groups));
    for (size_t i = 0; i < parts.count; i++)
        if (is_block(analysis, parts.items[i], depth))
            return parts;
    return (OpVec){0};
}

/* The widest that leaves at least two strips, or 0. */
static int64_t strip_size(const Partitioner *b, Value *iv) {
    const Machine *machine = b->run->machine;
    double trips = cost_trips(b->analysis, loop_span(b->analysis, iv)).value;
    int64_t size = machine_block_side(machine), least = machine->ops_in_flight;
    while (size > least && trips < 2 * (double)size)
        size = size / NARROWING > least ? size / NARROWING : least;
    return trips < 2 * (double)size || !split_is_direct(b->analysis, iv, size) ? 0 : size;
}

static void block_nest(Partitioner *b, Op *nest);

static bool try_blocking(Partitioner *b, Op *nest, size_t depth, Value *iv) {
    if (b->trials_left == 0 || loop_check_plain(b->analysis, iv).reason ||
        !linear_is(loop_span(b->analysis, iv).step, 1))
        return false;
    int64_t size = strip_size(b, iv);
    if (size == 0)
        return false;
    b->trials_left--;
    Trial trial = trial_begin(b->analysis, nest);
    Refusal refusal = {0};
    OpVec parts = block_copy(b, trial.copy, depth, size, &refusal);
    if (parts.count)
        pass_explain(b->run, value_loop(iv),
                     "cut into strips of %lld, whose rectangular blocks stand apart from the rest",
                     (long long)size);
    else if (refusal.reason && b->run->settings.explain)
        pass_explain(b->run, value_loop(iv), "not cut into blocks: %s",
                     refusal_describe(b->analysis, refusal));
    trial_end(&trial, parts.count > 0);
    b->run->changes += parts.count > 0;
    for (size_t i = 0; i < parts.count; i++)
        block_nest(b, nest_close_up(b->analysis, parts.items[i]));
    return parts.count > 0;
}

static double work_of(const Partitioner *b, const Op *nest) {
    return work_total(cost_work(b->analysis, nest)) * cost_runs(b->analysis, nest, b->home).value;
}

static void block_nest(Partitioner *b, Op *nest) {
    ValueVec ivs = perfect_nest_of(b->run->arena, nest);
    size_t depth = 0;
    while (depth < ivs.count && !has_moving_bounds(b->analysis, ivs.items[depth]))
        depth++;
    if (depth < ivs.count && nest->result_count == 0 && has_sum(b->analysis, nest)) {
        if (work_of(b, nest) < b->least_work)
            return;
        if (!statements_of(b->analysis, nest).obstacle &&
            try_blocking(b, nest, depth, ivs.items[depth]))
            return;
    }
    OpVec inner = outermost_loops_in(b->run->arena, nest);
    for (size_t i = 0; i < inner.count; i++)
        if (!op_is_flat(inner.items[i]))
            block_nest(b, inner.items[i]);
}

static bool is_triangular(Analysis *analysis, const Op *nest) {
    ValueVec ivs = loop_variables_in(analysis->arena, nest);
    for (size_t i = 0; i < ivs.count; i++) {
        const Linear *trips =
            span_trip_count(&analysis->linears, loop_span(analysis, ivs.items[i]));
        if (trips && !linear_is_invariant(trips, nest))
            return true;
    }
    return false;
}

void partition_triangles(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    (void)function;
    if (!is_triangular(analysis, loop))
        return;
    Partitioner blocker = {run, analysis, loop->block, 0, MAX_TRIALS};
    blocker.least_work = work_of(&blocker, loop) / NEGLIGIBLE_SHARE;
    block_nest(&blocker, loop);
}
