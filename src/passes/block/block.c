/* The block pass: runs several sums at once, so that they share their loads and hide each other's
 * latency. Each sum keeps its order. */
#include "passes/block/product.h"
#include "passes/block/transposition.h"

#include "analysis/locality.h"
#include "ir/affine_rules.h"
#include "passes/pass.h"
#include "transform/jam.h"
#include "transform/loops.h"
#include "transform/repair.h"
#include "transform/spread.h"

enum { OPTION_ROWS, OPTION_BYTES };
enum { DEFAULT_ROWS = 4, DEFAULT_BYTES = 128, MAX_BYTES = 4096 };

/* Four waiting sums would fill a vector, which LLVM then feeds with slow gathers. */
enum { WAITING_ROWS = 3 };

/* Copies of a larger body would crowd the registers and the code, and a shorter sum is left to
 * the compiler, which unrolls it. */
enum { MAX_BODY = 128, MAX_LEVELS = 8, LEAST_TERMS = 12 };

static int64_t option_or(const PassRun *run, size_t option, int64_t fallback, int64_t most) {
    int64_t value = run->options[option].is_set ? run->options[option].integers[0] : fallback;
    return value < most ? value : most;
}

/* The most iterations that any shareable loop of the body runs with those inside it, among the
 * loops that carry values, or else among all. */
static double longest_run(Analysis *analysis, const Op *op, const Op *outer, bool only_sums) {
    double longest = 0;
    for (Op *inner = op_body(op)->first; inner; inner = inner->next) {
        if (!loop_runs_alike(inner, outer) || (only_sums && inner->result_count == 0))
            continue;
        double below = longest_run(analysis, inner, outer, only_sums);
        double run = (double)level_estimated_trips(band_of(analysis, inner).levels);
        run *= below > 1 ? below : 1;
        longest = run > longest ? run : longest;
    }
    return longest;
}

static bool has_plain_levels(const Band *band) {
    for (size_t i = 0; i < band->count; i++) {
        const Level *level = &band->levels[i];
        if (loop_is_affine(level->op) || !level_is_movable(level) || !level->trips ||
            !linear_is(level->span.step, 1))
            return false;
    }
    return band->count <= MAX_LEVELS;
}

static bool block_product(PassRun *run, Analysis *analysis, Nest *nest) {
    const Band *band = &nest->band;
    Tile tile;
    if (band_parallel_depth(band) < band->count || !op_is(band->inner, OP_SCF_PARALLEL) ||
        !can_spread(band->inner, band->outer) ||
        longest_run(analysis, band->inner, band->outer, true) < LEAST_TERMS ||
        !tile_choose(analysis, nest, option_or(run, OPTION_BYTES, DEFAULT_BYTES, MAX_BYTES),
                     option_or(run, OPTION_ROWS, DEFAULT_ROWS, MAX_JAM_FACTOR), &tile))
        return false;
    pass_explain(run, nest->op, "blocked into register tiles of %lld by %lld", (long long)tile.rows,
                 (long long)tile.lanes);
    tile_apply(analysis, nest->op, tile);
    return true;
}

/* Whether an inner loop updates cells that do not depend on the row, as in a sum of columns. */
static bool rows_share_stores(const Nest *nest, const Level *rows) {
    for (size_t i = 0; i < nest->footprint.accesses.count; i++) {
        const Access *access = &nest->footprint.accesses.items[i];
        if (op_is_store(access->op) && op_is(op_parent(access->op), OP_SCF_PARALLEL) &&
            op_parent(access->op) != rows->op && !value_is_inside(access->memref, rows->op) &&
            access_stride(access, rows->dim.iv) == STRIDE_NONE)
            return true;
    }
    return false;
}

static bool holds_costly_op(const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op))
        if (op_arithmetic_cost(op) == FUNCTION_COST)
            return true;
    return false;
}

/* A sum in its written order waits for each addition, and several rows fill that time. Under
 * -fast-math its vectors do. */
static bool jam_level(PassRun *run, Analysis *analysis, Nest *nest, size_t index) {
    const Band *band = &nest->band;
    const Level *level = &band->levels[index];
    bool waits = !run->settings.fast_math &&
                 longest_run(analysis, level->op, level->op, true) >= 4 * LEAST_TERMS;
    int64_t rows = option_or(run, OPTION_ROWS, waits ? WAITING_ROWS : DEFAULT_ROWS, MAX_JAM_FACTOR);
    bool shares = !level->dim.is_parallel && rows_share_stores(nest, level) &&
                  longest_run(analysis, level->op, level->op, false) >= LEAST_TERMS;
    if (rows < 2 || level_estimated_trips(level) < 2 * rows || !(waits || shares) ||
        (!waits && holds_costly_op(level->op)) ||
        (!level->dim.is_parallel && !jam_keeps_dependences(analysis, level->op)))
        return false;
    pass_explain(run, level->op, "blocked: %lld iterations share each inner loop", (long long)rows);
    nest_rebuild(run->cx, run->arena, band->outer, band->inner, band_dims(run->arena, band),
                 band->count, index);
    Op *loop = value_loop(level->dim.iv);
    loop_split_rest(analysis, loop, 0, rows);
    unroll_and_jam(analysis, loop, (size_t)rows);
    return true;
}

/* The last level that has a loop inside it. */
static size_t row_level(Analysis *analysis, Nest *nest) {
    const Band *band = &nest->band;
    size_t level = band->count - 1;
    while (!nest_has_inner_loops(analysis, nest) && band->levels[level].op == band->inner)
        level--;
    return level;
}

static bool has_only_flat_children(const Op *loop) {
    for (const Op *op = op_body(loop)->first; op; op = op->next)
        if (op->result_count == 0 && !op_is_flat(op))
            return false;
    return true;
}

static bool block_band(PassRun *run, Analysis *analysis, Op *op) {
    if (op_is_flat(op) && loop_dim_count(op) == 1)
        return false;
    Nest nest = nest_summarise(analysis, op);
    const Band *band = nest_band(analysis, &nest);
    if (nest.size > MAX_BODY || nest.footprint.unknown || !has_plain_levels(band) ||
        !affine_is_convertible(op) || !has_only_flat_children(band->inner))
        return false;
    if (op_is_flat(op))
        return block_transposition(run, analysis, &nest);
    if (block_product(run, analysis, &nest))
        return true;
    size_t level = row_level(analysis, &nest);
    bool is_last_of_op =
        level + 1 == band->count || band->levels[level + 1].op != band->levels[level].op;
    return is_last_of_op && jam_level(run, analysis, &nest, level);
}

static void block_function(PassRun *run, Op *function) {
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    OpVec bands = bands_in(analysis, function);
    size_t count = 0;
    for (size_t i = 0; i < bands.count;) {
        size_t end = i + 1;
        while (end < bands.count && op_contains(bands.items[i], bands.items[end]))
            end++;
        bool is_blocked = block_band(run, analysis, bands.items[i]);
        count += is_blocked;
        i = is_blocked ? end : i + 1;
    }
    if (count)
        function_repair(run->cx, run->arena, function);
    run->changes += count;
}

static const OptionInfo options[] = {
    [OPTION_ROWS] = {"rows", OPTION_INTEGER, "the iterations that share an inner loop (3 or 4)", 1},
    [OPTION_BYTES] = {"bytes", OPTION_INTEGER, "the width of a register tile (128)", 1},
};

const PassInfo block_pass = {
    .name = "block",
    .summary = "Blocks sums, as in a matrix product, for the registers and the cache.",
    .change_noun = "nests blocked",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = block_function};
