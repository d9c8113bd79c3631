#include "passes/tile/nests.h"

#include "analysis/traffic.h"
#include "transform/primitives/split.h"
#include "transform/primitives/tile.h"

/* Such loops may be the tiles of a linalg op, and it is the op that the next level tiles. */
static bool holds_linalg_op(const Op *nest) {
    for (const Op *op = nest; op; op = walk_next(nest, op))
        if (op_has(op, STRUCTURED))
            return true;
    return false;
}

static bool is_picked(const PassRun *run, const Op *nest) {
    const OptionValue *name = &run->options[OPTION_OP];
    if (name->is_set)
        return text_equal(name->word, nest->info->name);
    return !run->options[OPTION_FROM].is_set &&
           (run->options[OPTION_LOOPS].is_set || !holds_linalg_op(nest));
}

/* The greatest power of two for which a tile touches at most these bytes. */
static int64_t size_for_cache(Analysis *analysis, ValueVec ivs, double bytes) {
    enum { LARGEST_SIZE = 1 << 20 };
    const Op *nest = value_loop(ivs.items[0]);
    AccessVec accesses = footprint_of(analysis, nest).accesses;
    TileSide sides[MAX_NEST_DEPTH];
    for (int64_t size = LARGEST_SIZE; size > 2; size /= 2) {
        for (size_t i = 0; i < ivs.count; i++)
            sides[i] = (TileSide){ivs.items[i], (double)size};
        if (cost_working_set(analysis, accesses, (Extent){nest, false, sides, ivs.count}).value <=
            bytes)
            return size;
    }
    return 2;
}

/* Returns how many loops there are down to the last that is cut. */
static size_t choose_sizes(const PassRun *run, Analysis *analysis, ValueVec ivs, int64_t *sizes) {
    size_t count = 0;
    int64_t cache_kib = pass_integer(run, OPTION_CACHE_SIZE, 0);
    int64_t fitting =
        cache_kib && ivs.count ? size_for_cache(analysis, ivs, 1024 * (double)cache_kib) : 0;
    for (size_t i = 0; i < ivs.count; i++) {
        const Linear *trips =
            span_trip_count(&analysis->linears, loop_span(analysis, ivs.items[i]));
        sizes[i] =
            fitting && i >= run->options[OPTION_SIZES].count ? fitting : tile_size_at(run, i);
        if (trips && linear_interval(trips).max <= sizes[i])
            sizes[i] = 0;
        count = sizes[i] ? i + 1 : count;
    }
    return count;
}

/* Strips of the outermost loop alone keep the order of the iterations, so nothing forbids them. */
static Refusal cut_into_tiles(PassRun *run, Analysis *analysis, ValueVec ivs, const int64_t *sizes,
                              size_t count) {
    if (count == 1) {
        Refusal refusal = split_check(analysis, ivs.items[0], sizes[0]);
        if (!refusal.reason)
            loop_split(analysis, ivs.items[0], sizes[0]);
        return refusal;
    }
    Tiling plan =
        tiling_plan(analysis, value_loop(ivs.items[0]), sizes, count, run->settings.fast_math);
    if (!plan.refusal.reason)
        nest_tile(analysis, &plan);
    return plan.refusal;
}

/* Strips of a single loop gain nothing, so a nest inside it is what several sizes are meant for. */
static bool leaves_to_inner_nests(const PassRun *run, const Op *nest) {
    if (tile_size_at(run, 1) == 0 || perfect_nest_of(run->arena, nest).count > 1)
        return false;
    for (const Op *op = walk_next(nest, nest); op; op = walk_next(nest, op))
        if (op_is_loop(op) && (loop_dim_count(op) > 1 || loop_perfect_child(op)))
            return true;
    return false;
}

static void tile_nest(PassRun *run, Analysis *analysis, const Op *function, Op *nest) {
    bool is_named = run->options[OPTION_OP].is_set;
    if (!is_picked(run, nest) && !is_named)
        return;
    if (!is_picked(run, nest) || (!pass_is_aimed(function) && leaves_to_inner_nests(run, nest))) {
        OpVec inner = outermost_loops_in(run->arena, nest);
        for (size_t i = 0; i < inner.count; i++)
            tile_nest(run, analysis, function, inner.items[i]);
        return;
    }
    ValueVec ivs = perfect_nest_of(run->arena, nest);
    int64_t sizes[MAX_NEST_DEPTH];
    size_t count = choose_sizes(run, analysis, ivs, sizes), cut_count = 0;
    for (size_t i = 0; i < count; i++)
        cut_count += sizes[i] != 0;
    bool has_deeper_loops = ivs.count && !op_is_flat(value_loop(VEC_LAST(&ivs)));
    if (has_deeper_loops && run->options[OPTION_SIZES].count > ivs.count)
        pass_refuse(run, function, value_loop(VEC_LAST(&ivs)),
                    "the loops in this one are not tiled",
                    "its body is not one loop without results; distribute may make it so");
    Refusal refusal = count ? cut_into_tiles(run, analysis, ivs, sizes, count)
                            : refuse("no loop has a tile size that is less than its trip count");
    if (refusal.reason) {
        pass_refuse(run, function, nest, "not tiled", refusal_describe(analysis, refusal));
        return;
    }
    pass_explain(run, nest, "tiled in %zu loop%s", cut_count, cut_count == 1 ? "" : "s");
    run->changes++;
}

void tile_nests(PassRun *run, Op *function) { pass_for_each_nest(run, function, tile_nest); }
