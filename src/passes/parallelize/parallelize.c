/* The parallelize pass: marks the loops that carry no dependence.
 *
 *   for i in 0..n               parallel i in 0..n
 *     y[i] = f(x[i])      ->      y[i] = f(x[i])
 */
#include "passes/parallelize/partial.h"

#include "analysis/dependence.h"
#include "analysis/nest.h"
#include "transform/dead_code.h"
#include "transform/loops.h"

enum { OPTION_SUMS };

static bool may_be_parallel(PassRun *run, Analysis *analysis, const Footprint *footprint,
                            const Level *level) {
    if (!level_is_movable(level)) {
        pass_explain(run, level->op, "not parallel: %s",
                     level->op->result_count ? "it carries values"
                                             : "its variable is not a signed index");
        return false;
    }
    if (footprint->unknown) {
        pass_explain(run, level->op, "not parallel: the effects of '%s' are unknown",
                     footprint->unknown->info->name.chars);
        return false;
    }
    Dependence d = dependence_across(analysis, footprint, level->op, level->dim.iv);
    if (!d.source)
        pass_explain(run, level->op, "marked parallel");
    else if (run->settings.explain)
        pass_explain(run, level->op, "not parallel: %s meets %s in another iteration (%s)",
                     access_describe(analysis, d.source), access_describe(analysis, d.sink),
                     distance_describe(analysis, d.distance));
    return !d.source;
}

static void mark_band(PassRun *run, Analysis *analysis, Op *op) {
    Band band = band_of(analysis, op);
    LoopDim *dims = band_dims(run->arena, &band);
    size_t sequential = 0, marked = 0;
    for (size_t i = 0; i < band.count; i++)
        sequential += !dims[i].is_parallel;
    if (sequential == 0)
        return;
    Footprint footprint = footprint_of(analysis, op);
    for (size_t i = 0; i < band.count; i++)
        if (!dims[i].is_parallel && may_be_parallel(run, analysis, &footprint, &band.levels[i])) {
            dims[i].is_parallel = true;
            marked++;
        }
    if (marked)
        nest_rebuild(run->cx, run->arena, band.outer, band.inner, dims, band.count, 0);
    run->changes += marked;
}

/* From the outside in, and no further than a loop that is parallel already. */
static void split_sums(PassRun *run, Analysis *analysis, Op *function) {
    size_t before = run->changes;
    for (Op *op = function, *next; op; op = next) {
        next = walk_past(function, op);
        bool is_loop = op_is_loop(op) && loop_dim_count(op) > 0;
        if (loop_is_parallel(op))
            continue;
        if (is_loop && parallelize_sums(run, analysis, op)) {
            remarks_retract(run->remarks, op);
            run->changes++;
        } else {
            next = walk_next(function, op);
        }
    }
    if (run->changes != before)
        erase_dead_ops(run->arena, function);
}

static void parallelize_function(PassRun *run, Op *function) {
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    OpVec bands = bands_in(analysis, function);
    for (size_t i = 0; i < bands.count; i++)
        mark_band(run, analysis, bands.items[i]);
    if (run->options[OPTION_SUMS].is_set)
        split_sums(run, analysis, function);
}

static const OptionInfo options[] = {
    [OPTION_SUMS] = {"sums", OPTION_FLAG,
                     "also splits sums into partial sums; those of floats need -fast-math", 0},
};

const PassInfo parallelize_pass = {.name = "parallelize",
                                   .summary =
                                       "Marks loops parallel where no dependence is carried.",
                                   .change_noun = "loops made parallel",
                                   .options = options,
                                   .option_count = COUNT_OF(options),
                                   .run = parallelize_function};
