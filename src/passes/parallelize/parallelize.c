/* The parallelize pass: marks the loops that carry no dependence. */
#include "passes/parallelize/partial.h"

#include "analysis/dependence.h"
#include "analysis/reduction.h"
#include "ir/affine_rules.h"
#include "passes/pass.h"
#include "transform/loops.h"
#include "transform/repair.h"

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

/* Only loops that the function runs once: elsewhere the copies would be made again and again. */
static void split_sums(PassRun *run, Analysis *analysis, Op *function) {
    OpVec loops = loops_in(run->arena, function);
    for (size_t i = 0; i < loops.count; i++) {
        Op *loop = loops.items[i];
        if ((op_is(loop, OP_SCF_FOR) || op_is(loop, OP_AFFINE_FOR)) && !op_enclosing_loop(loop) &&
            affine_is_convertible(loop) &&
            split_into_partial_sums(analysis, loop, run->settings.fast_math)) {
            pass_explain(run, loop, "cut into parallel strips, each with partial sums of its own");
            run->changes++;
        }
    }
}

static void parallelize_function(PassRun *run, Op *function) {
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    size_t before = run->changes;
    OpVec bands = bands_in(analysis, function);
    for (size_t i = 0; i < bands.count; i++)
        mark_band(run, analysis, bands.items[i]);
    if (run->options[OPTION_SUMS].is_set)
        split_sums(run, analysis, function);
    if (run->changes != before)
        function_repair(run->cx, run->arena, function);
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
