/* The block pass: runs several sums at once, so that they share their loads and hide each other's
 * latency. Each sum keeps its order. */
#include "passes/block/rows.h"
#include "passes/block/tiler.h"
#include "passes/block/transposition.h"

#include "ir/affine_rules.h"
#include "passes/pass.h"
#include "transform/dead_code.h"

enum { OPTION_ROWS, OPTION_BYTES };
enum { MAX_ROW_BYTES = 4096 };

/* Bounds on the ops of a nest, which keep the time and the code in proportion. Register tiles copy
 * only its sums, and the other rewrites all of it. */
enum { MAX_TILED_OPS = 512, MAX_COPIED_OPS = 128, MAX_LEVELS = 8 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    TileOptions options;
    Map footprints;
} Blocker;

static int64_t option_up_to(const PassRun *run, size_t option, int64_t most) {
    int64_t value = run->options[option].is_set ? run->options[option].integers[0] : 0;
    return value < most ? value : most;
}

static bool has_plain_levels(const Band *band) {
    for (size_t i = 0; i < band->count; i++) {
        const Level *level = &band->levels[i];
        if (!level_has_value_bounds(level) || !level_is_movable(level) || !level->trips ||
            !linear_is(level->span.step, 1))
            return false;
    }
    return band->count <= MAX_LEVELS && band->outer->result_count == 0;
}

/* The outermost loop of the band from which on all levels are parallel, or NULL. */
static Op *parallel_part(const Band *band) {
    Op *outer = NULL;
    for (size_t i = band->count; i-- > 0 && loop_is_parallel(band->levels[i].op);)
        outer = band->levels[i].op;
    return outer;
}

static void explain_tiles(PassRun *run, const Product *product, const TilePlan *plan) {
    size_t packed = 0;
    for (size_t i = 0; i < plan->kernel.operands.count; i++) {
        OperandSource source = plan->kernel.operands.items[i].source;
        packed += source != SOURCE_FORMULA && source != SOURCE_SUM;
    }
    const SumNest *sum = &product->sums[0];
    double steps = 1;
    for (int i = 0; i < product->loop_count; i++)
        if (loop_set_has(sum->loops, i))
            steps *=
                (double)(plan->block_trips[i] ? plan->block_trips[i] : product->loops[i].trips);
    const char *cut = plan->block_trips[sum->outermost]
                          ? text_format(run->arena, ", %.0f steps of the sum at a time", steps)
                          : "";
    pass_explain(run, product->nest->op,
                 "blocked into register tiles of %lld by %lld%s, with %zu operand%s packed",
                 (long long)plan->rows.tile, (long long)plan->columns.tile, cut, packed,
                 packed == 1 ? "" : "s");
}

static bool block_product(Blocker *blocker, Nest *whole) {
    Op *outer = parallel_part(&whole->band);
    if (!outer)
        return false;
    Nest nest = outer == whole->op ? *whole : nest_summarise(blocker->analysis, outer);
    Product product;
    TilePlan plan;
    if (!product_find(blocker->analysis, &nest, &blocker->footprints, &product) ||
        !plan_choose(&product, blocker->options, &plan))
        return false;
    explain_tiles(blocker->run, &product, &plan);
    tiles_replace_nest(&product, &plan);
    return true;
}

static bool has_only_flat_children(const Op *loop) {
    for (const Op *op = op_body(loop)->first; op; op = op->next)
        if (op->result_count == 0 && !op_is_flat(op))
            return false;
    return true;
}

static bool block_band(Blocker *blocker, Op *op) {
    if (op_is_flat(op) && loop_dim_count(op) == 1)
        return false;
    Analysis *analysis = blocker->analysis;
    Nest nest = nest_summarise(analysis, op);
    const Band *band = nest_band(analysis, &nest);
    if (nest.size > MAX_TILED_OPS || nest.footprint.unknown || !has_plain_levels(band) ||
        !affine_is_convertible(op) || !has_only_flat_children(band->inner))
        return false;
    if (op_is_flat(op))
        return block_transposition(blocker->run, analysis, &nest);
    return block_product(blocker, &nest) ||
           (nest.size <= MAX_COPIED_OPS &&
            block_rows(blocker->run, analysis, &nest, blocker->options.rows));
}

static void block_function(PassRun *run, Op *function) {
    Blocker blocker = {.run = run,
                       .analysis = analysis_create(run->cx, run->arena, run->facts, function),
                       .options = {.fast_math = run->settings.fast_math,
                                   .may_use_vectors = run->settings.may_use_vectors,
                                   .rows = option_up_to(run, OPTION_ROWS, MAX_TILE_ROWS),
                                   .row_bytes = option_up_to(run, OPTION_BYTES, MAX_ROW_BYTES)},
                       .footprints.arena = run->arena};
    OpVec bands = bands_in(blocker.analysis, function);
    size_t count = 0;
    for (size_t i = 0; i < bands.count;) {
        size_t end = i + 1;
        while (end < bands.count && op_contains(bands.items[i], bands.items[end]))
            end++;
        bool is_blocked = block_band(&blocker, bands.items[i]);
        count += is_blocked;
        i = is_blocked ? end : i + 1;
    }
    if (count)
        erase_dead_ops(run->arena, function);
    run->changes += count;
}

static const OptionInfo options[] = {
    [OPTION_ROWS] = {"rows", OPTION_INTEGER, "the iterations that share an inner loop", 1},
    [OPTION_BYTES] = {"bytes", OPTION_INTEGER, "the width of a register tile", 1},
};

const PassInfo block_pass = {
    .name = "block",
    .summary = "Blocks sums, as in a matrix product, for the registers and the cache.",
    .change_noun = "nests blocked",
    .options = options,
    .option_count = COUNT_OF(options),
    .is_for_cpus = true,
    .run = block_function};
