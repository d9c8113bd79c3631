#include "passes/threads/shares.h"

#include "analysis/extremes.h"
#include "analysis/lanes.h"

#include <math.h>

/* The effects of every call in `root` are known, so none is recursive. */
static bool holds_atomic_update(const ThreadPolicy *policy, const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op)) {
        if (op_is(op, OP_MEMREF_ATOMIC_RMW) || op_is(op, OP_MEMREF_GENERIC_ATOMIC_RMW))
            return true;
        if (!op_is(op, OP_FUNC_CALL))
            continue;
        const Op *callee = facts_find_symbol(policy->analysis->facts, op, op_attr(op, "callee"));
        const bool *holds = map_get(policy->callees, callee);
        if (!holds) {
            bool found = holds_atomic_update(policy, callee);
            map_put(policy->callees, callee,
                    arena_copy(policy->analysis->arena, &found, sizeof found));
            holds = map_get(policy->callees, callee);
        }
        if (*holds)
            return true;
    }
    return false;
}

static const char *order_refusal(const ThreadPolicy *policy, const Op *loop) {
    LanesVerdict verdict = {.reason = results_may_be_split(loop, policy->fast_math)};
    if (verdict.reason == LANES_CARRIED)
        return "OpenMP has no such reduction";
    if (verdict.reason != LANES_OK)
        return lanes_describe(policy->analysis, &verdict);
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (op_is(op, OP_FUNC_CALL_INDIRECT) ||
            (op_is(op, OP_FUNC_CALL) && !facts_call_effects(policy->analysis->facts, op)))
            return "it makes a call whose effects are unknown";
    if (holds_atomic_update(policy, loop))
        return "its atomic updates would contend, and change their order";
    return NULL;
}

static double enough_iterations(const ThreadPolicy *policy) {
    return (double)machine_balanced_shares(policy->analysis->machine);
}

/* Takes dimensions until there are enough iterations for sure, but leaves the last of an innermost
 * loop to vectors. */
static size_t shared_dimensions(const ThreadPolicy *policy, const Op *op) {
    Analysis *analysis = policy->analysis;
    Loop loop = loop_view(analysis->arena, op);
    size_t shared = 0, shared_before = 0, last = 0;
    double iterations = 1;
    for (size_t d = 0; d < loop.dim_count; d++) {
        Span span = linear_span(&analysis->linears, &loop, d);
        if (linear_is(span_trip_count(&analysis->linears, span), 1))
            continue;
        last = d + 1;
        if (iterations >= enough_iterations(policy))
            continue;
        Estimate trips = cost_trips(analysis, span);
        iterations *= trips.certainty == SIZES_ASSUMED ? 1 : trips.value;
        shared_before = shared;
        shared = d + 1;
    }
    return shared == last && shared_before && op_is_flat(op) ? shared_before : shared;
}

/* Whether a loop that can't keep all threads busy should leave them to the longer loops in its
 * body, which must then hold nearly all its work. */
static bool children_share_better(const ThreadPolicy *policy, const Op *loop, double iterations,
                                  double iteration_work) {
    Analysis *analysis = policy->analysis;
    double threads = (double)analysis->machine->threads, shared_work = 0;
    if (iterations >= enough_iterations(policy) || fmod(iterations, threads) == 0)
        return false;
    for (const Op *child = op_body(loop)->first; child; child = child->next) {
        if (!loop_is_parallel(child) || cost_iterations(analysis, child).value <= iterations ||
            order_refusal(policy, child))
            continue;
        double work = work_total(cost_work(analysis, child));
        shared_work += work >= policy->start_work ? work : 0;
    }
    /* Amdahl's law, against the threads that stand idle in the last round. */
    double inner_time = iterations * (iteration_work - shared_work + shared_work / threads);
    return inner_time < ceil(iterations / threads) * iteration_work;
}

static bool has_constant_trips(Analysis *analysis, const Op *op) {
    Loop loop = loop_view(analysis->arena, op);
    for (size_t d = 0; d < loop.dim_count; d++) {
        int64_t trips;
        Span span = linear_span(&analysis->linears, &loop, d);
        if (!linear_as_constant(span_trip_count(&analysis->linears, span), &trips))
            return false;
    }
    return true;
}

/* What its bounds allow, whatever the sizes are: a tile has no more than its side. */
static double most_iterations(Analysis *analysis, const Op *op) {
    Linears *linears = &analysis->linears;
    Loop loop = loop_view(analysis->arena, op);
    Estimate most = {.value = 1};
    for (size_t d = 0; d < loop.dim_count; d++) {
        Span span = linear_span(linears, &loop, d);
        const Linear *length = linear_sub(linears, span.upper, span.lower);
        double step = fmax((double)linear_interval(span.step).min, 1);
        double trips = length ? ceil((double)linear_greatest(linears, length) / step) : 0x1p63;
        most = estimate_mul(most, (Estimate){.value = fmax(trips, 0)});
    }
    return most.value;
}

/* A loop whose trip count is unknown may be long, but not if it is also entered very often: 2^15
 * runs that each pay for threads are seconds of work. Meanwhile a test that fails is not free. */
static bool may_be_long(const ThreadPolicy *policy, const Op *loop) {
    enum { MOST_RUNS = 1 << 15 };
    const Op *outermost = loop;
    while (!op_has(op_parent(outermost), ISOLATED))
        outermost = op_parent(outermost);
    return cost_runs(policy->analysis, loop, outermost->block).value <= MOST_RUNS;
}

Shares shares_of(const ThreadPolicy *policy, const Op *loop) {
    Analysis *analysis = policy->analysis;
    Estimate iterations = cost_iterations(analysis, loop);
    Work work = cost_work(analysis, loop);
    bool is_unknown = iterations.certainty == SIZES_ASSUMED;
    if (work_total(work) <= 0 || (!is_unknown && work.most < policy->barrier_work))
        return (Shares){.refusal = "its work is too small"};
    Shares shares = {.refusal = order_refusal(policy, loop),
                     .execution.threaded = shared_dimensions(policy, loop)};
    double each = work_total(work) / iterations.value;
    bool is_fixed = has_constant_trips(analysis, loop);
    if (!shares.refusal &&
        (shares.execution.threaded == 0 ||
         (is_fixed && children_share_better(policy, loop, iterations.value, each))))
        shares.refusal = "it has too few iterations";
    if (shares.refusal)
        return shares;

    shares.pays_alone =
        (is_fixed ? work_total(work) : work.most) >= policy->start_work ||
        (is_unknown && most_iterations(analysis, loop) * each >= policy->start_work &&
         may_be_long(policy, loop));
    if (!is_fixed && each < policy->start_work)
        shares.execution.min_trips = (int64_t)fmin(ceil(policy->start_work / each), 0x1p62);
    if (work.certainty != SIZES_ASSUMED)
        shares.pays_in_team = work_total(work) >= policy->barrier_work;
    else
        shares.pays_in_team = shares.pays_alone && !shares.execution.min_trips;
    shares.pays_in_team &= loop->result_count == 0;
    if (!is_fixed && shares.execution.min_trips < 2)
        shares.execution.min_trips = 2;

    /* Taking an iteration from a common counter costs about as much as a barrier. Even
     * iterations keep their thread, and so its cache, unless they are so long that it matters more
     * that another program may slow one thread down. A loop that is repeated comes back to its
     * data, which would then have to move between the cores each time. */
    bool is_uneven = cost_is_uneven(analysis, loop);
    shares.execution.is_dynamic = is_uneven
                                      ? each >= policy->barrier_work
                                      : each >= 4 * policy->start_work && !op_is_repeated(loop);
    shares.execution.is_cyclic = is_uneven && !shares.execution.is_dynamic;
    return shares;
}
