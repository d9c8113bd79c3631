/* The time-tile pass: lets an iterated stencil that is too large for the cache take several steps
 * on each part of its grid while that is in the cache. transform/primitives/time_tile.h has the
 * loops. */
#include "transform/primitives/time_tile.h"

#include "analysis/traffic.h"
#include "passes/pass.h"

typedef struct {
    int64_t steps, sides[MAX_SPACE_RANK];
    size_t rank;
} TileShape;

/* Of one step on a tile. */
static double tile_bytes(Analysis *analysis, const TimeTiling *plan, AccessVec accesses,
                         const TileShape *shape) {
    VEC(TileSide) tile = {0};
    for (size_t i = 0; i < plan->sweeps.count; i++)
        for (size_t d = 0; d < shape->rank; d++)
            if (plan->sweeps.items[i].at[d].iv)
                VEC_PUSH(analysis->arena, &tile,
                         (TileSide){plan->sweeps.items[i].at[d].iv, (double)shape->sides[d]});
    return cost_working_set(analysis, accesses, (Extent){plan->time, true, tile.items, tile.count})
        .value;
}

static double extent_of(Analysis *analysis, SpaceDimension space) {
    Span span = {space.first, space.end, linear_constant(&analysis->linears, 1)};
    return cost_trips(analysis, span).value;
}

/* As few dimensions as possible are cut, since the inner ones give the vectors their length. A tile
 * takes as many steps as move it by its own side: more would hardly add reuse, and would leave
 * fewer tiles to a wave. */
static TileShape choose_shape(Analysis *analysis, const TimeTiling *plan, AccessVec accesses) {
    const Machine *machine = analysis->machine;
    /* With this many steps on each load from memory, the cache sets the pace. */
    int64_t enough_steps = machine->ops_in_flight, skew = 1;
    TileShape shape = {0};
    bool fits = false;
    while (!fits && shape.rank < plan->rank) {
        assert(shape.rank < MAX_SPACE_RANK);
        skew = plan->space[shape.rank].skew > skew ? plan->space[shape.rank].skew : skew;
        shape.rank++;
        /* The first side also leaves the threads a few tiles of each wave. */
        double most = extent_of(analysis, plan->space[0]) / (double)(2 * machine->threads);
        int64_t least = shape.rank < plan->rank ? skew * enough_steps / 2 : 2 * skew;
        for (int64_t side = MAX_TIME_TILE; !fits && side >= least; side /= 2) {
            for (size_t d = 0; d < shape.rank; d++)
                shape.sides[d] = side;
            while (shape.sides[0] > skew * enough_steps && (double)shape.sides[0] > most)
                shape.sides[0] /= 2;
            fits =
                tile_bytes(analysis, plan, accesses, &shape) <= (double)machine_near_bytes(machine);
        }
    }
    if (shape.sides[0] == 0)
        return (TileShape){0};
    /* Blocks of steps are what runs side by side, so there must be several. */
    double most = cost_iterations(analysis, plan->time).value / (double)machine->threads;
    shape.steps = shape.sides[0] / skew;
    while (shape.steps > 2 && (double)shape.steps > (shape.steps > enough_steps ? most : 2 * most))
        shape.steps /= 2;
    return shape;
}

/* Whether each step goes over the same data, and more of it than the cache holds. */
static bool rereads_memory(Analysis *analysis, const Op *loop, AccessVec accesses) {
    double step = cost_working_set(analysis, accesses, (Extent){loop, true, NULL, 0}).value;
    TileSide two_steps = {op_body(loop)->args[0], 2};
    double two = cost_working_set(analysis, accesses, (Extent){loop, false, &two_steps, 1}).value;
    return step > (double)analysis->machine->l2_bytes && two < 1.25 * step;
}

static bool is_stencil(const TimeTiling *plan) {
    for (size_t d = 0; d < plan->rank; d++)
        if (plan->space[d].skew > 0)
            return true;
    return false;
}

/* Much cheaper than the dependence graph, and false of factorizations and their like. */
static bool has_fixed_sweeps(Analysis *analysis, const Op *loop) {
    OpVec sweeps = outermost_loops_in(analysis->arena, loop);
    for (size_t i = 0; i < sweeps.count; i++) {
        Span span = loop_span(analysis, op_body(sweeps.items[i])->args[0]);
        if (!linear_is_invariant(span.lower, loop) || !linear_is_invariant(span.upper, loop) ||
            !linear_is(span.step, 1))
            return false;
    }
    return true;
}

static bool try_tiling(PassRun *run, Analysis *analysis, Op *loop) {
    if (iv_is_parallel(op_body(loop)->args[0]) || loop->result_count ||
        !has_fixed_sweeps(analysis, loop) || cost_iterations(analysis, loop).value < 2)
        return false;
    AccessVec accesses = footprint_of(analysis, loop).accesses;
    if (accesses.count > MAX_REFERENCES || !rereads_memory(analysis, loop, accesses))
        return false;
    TimeTiling plan = time_tiling_plan(dependence_graph_of(analysis, loop, false));
    if (plan.rank == 0 && plan.refusal.dependence.source && run->settings.explain)
        pass_explain(run, loop, "not tiled in time: %s", refusal_describe(analysis, plan.refusal));
    TileShape shape = is_stencil(&plan) ? choose_shape(analysis, &plan, accesses) : (TileShape){0};
    if (shape.rank == 0)
        return false;
    const char *sides = "";
    for (size_t d = 0; run->settings.explain && d < shape.rank; d++)
        sides =
            text_format(run->arena, "%s%s%lld", sides, d ? " by " : "", (long long)shape.sides[d]);
    pass_explain(run, loop,
                 "skewed by %lld and tiled in time: %lld steps on tiles of %s, in wavefronts",
                 (long long)plan.space[0].skew, (long long)shape.steps, sides);
    nest_time_tile(analysis, &plan, shape.steps, shape.sides, shape.rank);
    run->changes++;
    return true;
}

static void tile_nest(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    if (op_is_flat(loop) || try_tiling(run, analysis, loop))
        return;
    OpVec inner = outermost_loops_in(run->arena, loop);
    for (size_t i = 0; i < inner.count; i++)
        tile_nest(run, analysis, function, inner.items[i]);
}

static void time_tile_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, tile_nest);
}

const PassInfo time_tile_pass = {
    .name = "time-tile",
    .summary = "Skews and tiles iterated stencils, and runs their tiles in wavefronts.",
    .change_noun = "time loops tiled",
    .is_for_cpus = true,
    .run = time_tile_function};
