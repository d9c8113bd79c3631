/* The cache-tile pass: where a loop comes back to data that has left a cache by then, tiles the
 * loops inside it until that data fits. Contractions are not its concern, as their tiles follow
 * from their register tile.
 *
 *   for i                               for jj step T
 *     for j                     ->        for i
 *       y[j] = f(y[j], A[i, j])             for j in jj..jj+T
 *                                             y[j] = f(y[j], A[i, j])
 */
#include "analysis/contraction.h"
#include "analysis/stride.h"
#include "analysis/traffic.h"
#include "passes/pass.h"
#include "transform/primitives/tile.h"

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Op *outer;
    ValueVec ivs;
    AccessVec accesses;
    TileSide sides[MAX_NEST_DEPTH];
} CacheTiler;

/* Of so many iterations of the outermost loop, on the present tile. */
static double working_set(CacheTiler *t, double iterations) {
    t->sides[0] = (TileSide){t->ivs.items[0], iterations};
    return cost_working_set(t->analysis, t->accesses,
                            (Extent){t->outer, false, t->sides, t->ivs.count})
        .value;
}

static double shortest_side(const CacheTiler *t, const Value *iv) {
    const Machine *machine = t->run->machine;
    double shortest = (double)machine->ops_in_flight;
    for (size_t i = 0; i < t->accesses.count; i++) {
        const Access *access = &t->accesses.items[i];
        double run = (double)(machine->prefetch_lines * machine->line_bytes) /
                     cost_element_bytes(access->memref->type);
        if (access_stride(access, iv) == STRIDE_UNIT && run > shortest)
            shortest = run;
    }
    return shortest;
}

static int64_t power_of_two_below(double limit) {
    int64_t power = 1;
    while ((double)(2 * power) < limit && power < INT32_MAX / 4)
        power *= 2;
    return power;
}

/* Halves the outer sides first, which keeps the rows long. Returns whether the tile then fits. */
static bool choose_sizes(CacheTiler *t, double cache_bytes, int64_t *sizes) {
    for (size_t i = 1; i < t->ivs.count; i++)
        for (double least = shortest_side(t, t->ivs.items[i]);
             working_set(t, 1) > cache_bytes &&
             (double)power_of_two_below(t->sides[i].trips) >= least;) {
            sizes[i] = power_of_two_below(t->sides[i].trips);
            t->sides[i].trips = (double)sizes[i];
        }
    return working_set(t, 1) <= cache_bytes;
}

/* `least_reuse` is the share of an iteration's data that the next must use again. */
static bool tile_for(CacheTiler *t, double cache_bytes, double least_reuse, const char *cache) {
    Analysis *analysis = t->analysis;
    for (size_t i = 1; i < t->ivs.count; i++)
        t->sides[i] = (TileSide){t->ivs.items[i],
                                 cost_trips(analysis, loop_span(analysis, t->ivs.items[i])).value};
    double one = working_set(t, 1);
    double trips = cost_trips(analysis, loop_span(analysis, t->ivs.items[0])).value;
    int64_t sizes[MAX_NEST_DEPTH] = {0};
    /* A cache holds somewhat more than a loop can count on, so a near miss is left alone. */
    if (one <= 2 * cache_bytes || working_set(t, 2) > (2 - least_reuse) * one ||
        trips < (double)t->run->machine->ops_in_flight || !choose_sizes(t, cache_bytes, sizes))
        return false;
    /* A parallel loop keeps its place outermost, as a loop over a few tiles for each thread. */
    if (iv_is_parallel(t->ivs.items[0]))
        sizes[0] = power_of_two_below(trips / (double)t->run->machine->threads);
    if (sizes[0] && sizes[0] < t->run->machine->ops_in_flight)
        return false;
    Tiling plan = tiling_plan(analysis, t->outer, sizes, t->ivs.count, t->run->settings.fast_math);
    if (plan.refusal.reason) {
        if (t->run->settings.explain)
            pass_explain(t->run, t->outer, "not tiled for the cache: %s",
                         refusal_describe(analysis, plan.refusal));
        return false;
    }
    const char *list = "";
    for (size_t i = 0; t->run->settings.explain && i < t->ivs.count; i++)
        list = sizes[i] ? text_format(analysis->arena, "%s%s%lld", list, i ? " by " : "",
                                      (long long)sizes[i])
                        : text_format(analysis->arena, "%s%sall", list, i ? " by " : "");
    pass_explain(t->run, t->outer, "tiled for the %s cache: %s", cache, list);
    ValueVec tiles = nest_tile(analysis, &plan);
    Value *innermost = VEC_LAST(&t->ivs);
    /* One thread would run the partial tiles alone, so there must be many full ones. */
    if (sizes[t->ivs.count - 1] && op_is_flat(value_loop(innermost)) &&
        (!iv_is_parallel(VEC_LAST(&tiles)) ||
         cost_iterations(analysis, value_loop(VEC_LAST(&tiles))).value >=
             2 * (double)t->run->machine->threads))
        separate_full_tiles(analysis, VEC_LAST(&tiles), innermost);
    t->outer = value_loop(t->ivs.items[0]);
    t->accesses = footprint_of(analysis, t->outer).accesses;
    t->run->changes++;
    return true;
}

/* Going out to memory is so slow that a quarter less of it pays. The innermost cache only matters
 * to a loop that hardly reads anything new. */
static bool tile_band(PassRun *run, Analysis *analysis, Op *outer) {
    CacheTiler t = {run, analysis, outer, perfect_nest_of(run->arena, outer), {0}, {{0}}};
    if (t.ivs.count < 2 || outer->result_count)
        return false;
    t.accesses = footprint_of(analysis, outer).accesses;
    if (t.accesses.count > MAX_REFERENCES)
        return false;
    bool is_tiled = tile_for(&t, (double)machine_near_bytes(run->machine), 0.25, "second-level");
    t.ivs = perfect_nest_of(run->arena, t.outer);
    return tile_for(&t, (double)run->machine->l1_bytes, 0.9, "first-level") || is_tiled;
}

static void tile_nest(PassRun *run, Analysis *analysis, const Op *function, Op *outer) {
    if (op_starts_band(outer) && outer->result_count == 0) {
        Nest nest = nest_summarise(analysis, outer);
        if (nest_is_contraction(analysis, &nest) || tile_band(run, analysis, outer))
            return;
    }
    OpVec inner = outermost_loops_in(run->arena, outer);
    for (size_t i = 0; i < inner.count; i++)
        tile_nest(run, analysis, function, inner.items[i]);
}

static void cache_tile_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, tile_nest);
}

const PassInfo cache_tile_pass = {
    .name = "cache-tile",
    .summary = "Tiles a nest until the data that it uses again fits in the cache.",
    .change_noun = "nests tiled",
    .is_for_cpus = true,
    .run = cache_tile_function};
