/* The unroll and unroll-jam passes: which loops, and by how much. */
#include "transform/primitives/unroll.h"
#include "passes/pass.h"
#include "transform/dead_code.h"
#include "transform/primitives/coalesce.h"

#include <inttypes.h>

enum { OPTION_FACTOR, OPTION_FULL, OPTION_UP_TO, OPTION_MAX_TRIPS, OPTION_DEPTH, OPTION_REST };

/* Both as in mlir-opt. */
enum { DEFAULT_FACTOR = 4, WHOLE = -1 };

/* A factor that the loop can't reach is refused, unless it may be cut down. */
static Refusal choose_factor(Analysis *analysis, Value *iv, bool may_shrink, int64_t *factor,
                             int64_t *trips) {
    Refusal refusal = loop_check_plain(analysis, iv);
    if (refusal.reason)
        return refusal;
    if (!linear_as_constant(span_trip_count(&analysis->linears, loop_span(analysis, iv)), trips)) {
        *trips = INT64_MAX;
        return refuse(*factor == WHOLE ? "its trip count is not a constant" : NULL);
    }
    if (*trips <= 0)
        return refuse("it never runs");
    if (*factor == WHOLE || (may_shrink && *factor > *trips))
        *factor = *trips;
    return refuse(*factor > *trips ? "it has fewer iterations than the factor" : NULL);
}

static void finish(PassRun *run, Analysis *analysis, Cut cut, const char *done, int64_t factor,
                   bool is_whole) {
    pass_explain(run, value_loop(cut.before), "%s by %" PRId64 "%s", done, factor,
                 cut.after ? ", with a loop for the iterations left over" : "");
    if (is_whole)
        loop_dissolve(analysis, cut.before);
    run->changes++;
}

static Cut unroll_rest(Analysis *analysis, Cut cut) {
    int64_t factor = WHOLE, trips = 0;
    if (!cut.after || choose_factor(analysis, cut.after, false, &factor, &trips).reason ||
        unroll_check(analysis, cut.after, factor).reason)
        return cut;
    loop_dissolve(analysis, loop_unroll(analysis, cut.after, trips).before);
    return (Cut){.before = cut.before};
}

static void unroll_loop(PassRun *run, Analysis *analysis, const Op *function, Value *iv) {
    const OptionValue *options = run->options;
    int64_t max_trips = pass_integer(run, OPTION_MAX_TRIPS, INT64_MAX), trips = 0;
    int64_t factor = options[OPTION_FULL].is_set
                         ? WHOLE
                         : pass_integer(run, OPTION_FACTOR,
                                        options[OPTION_MAX_TRIPS].is_set ? WHOLE : DEFAULT_FACTOR);
    bool is_whole = factor == WHOLE;
    Refusal refusal = choose_factor(analysis, iv, options[OPTION_UP_TO].is_set, &factor, &trips);
    if (!refusal.reason && trips > max_trips)
        refusal = refuse("it has more iterations than max-trips");
    if (!refusal.reason && factor < 2 && !is_whole)
        refusal = refuse("the factor is less than 2");
    if (!refusal.reason)
        refusal = unroll_check(analysis, iv, factor);
    if (refusal.reason) {
        pass_refuse(run, function, value_loop(iv), "not unrolled",
                    refusal_describe(analysis, refusal));
        return;
    }
    Cut cut = loop_unroll(analysis, iv, factor);
    if (options[OPTION_REST].is_set)
        cut = unroll_rest(analysis, cut);
    finish(run, analysis, cut, "unrolled", factor, factor == trips);
}

/* The last variable of each innermost loop, or the first of each loop that the user pointed at. */
static ValueVec variables_to_unroll(PassRun *run, const Op *function) {
    bool is_aimed = pass_is_aimed(function);
    OpVec loops =
        is_aimed ? outermost_loops_in(run->arena, function) : loops_in(run->arena, function);
    ValueVec ivs = {0};
    for (size_t i = 0; i < loops.count; i++) {
        size_t dim_count = loop_dim_count(loops.items[i]);
        if (dim_count && (is_aimed || !op_holds_loop(loops.items[i])))
            VEC_PUSH(run->arena, &ivs, op_body(loops.items[i])->args[is_aimed ? 0 : dim_count - 1]);
    }
    return ivs;
}

static void unroll_function(PassRun *run, Op *function) {
    for (int64_t round = 0; round < pass_integer(run, OPTION_DEPTH, 1); round++) {
        size_t earlier_changes = run->changes;
        ValueVec ivs = variables_to_unroll(run, function);
        Analysis *analysis =
            ivs.count ? analysis_create(run->cx, run->arena, run->facts, function) : NULL;
        for (size_t i = 0; i < ivs.count; i++)
            unroll_loop(run, analysis, function, ivs.items[i]);
        if (run->changes == earlier_changes)
            return;
        erase_dead_ops(run->arena, function);
    }
}

/* A loop that holds no other is simply unrolled, as in mlir-opt. */
static bool has_loop_to_share(const Op *loop) {
    for (const Op *op = op_body(loop)->first; op; op = op->next)
        if (loop_is_shareable(op, loop))
            return true;
    return loop_dim_count(loop) > 1 || !op_holds_loop(loop);
}

static void jam_loop(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    Value *iv = op_body(loop)->args[0];
    int64_t factor = pass_integer(run, OPTION_FACTOR, DEFAULT_FACTOR), trips = 0;
    Refusal refusal = choose_factor(analysis, iv, true, &factor, &trips);
    if (!refusal.reason && factor < 2)
        refusal = refuse("the factor, or its trip count, is 1");
    if (!refusal.reason && !has_loop_to_share(loop))
        refusal = refuse("no loop in its body runs alike in all its iterations");
    if (!refusal.reason)
        refusal = jam_check(analysis, iv, factor, run->settings.fast_math);
    if (refusal.reason)
        pass_refuse(run, function, loop, "not unrolled and jammed",
                    refusal_describe(analysis, refusal));
    else
        finish(run, analysis, loop_unroll_and_jam(analysis, iv, factor), "unrolled and jammed",
               factor, factor == trips);
}

static void jam_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, jam_loop);
}

static const OptionInfo options[] = {
    [OPTION_FACTOR] = {"factor", OPTION_INTEGER, "the copies of the body (4); -1 is as full",
                       WHOLE},
    [OPTION_FULL] = {"full", OPTION_FLAG, "replaces the loop with a copy for each iteration", 0},
    [OPTION_UP_TO] = {"up-to", OPTION_FLAG,
                      "unrolls a loop that is shorter than the factor in full", 0},
    [OPTION_MAX_TRIPS] = {"max-trips", OPTION_INTEGER,
                          "unrolls only loops this short, in full unless there is a factor", 0},
    [OPTION_DEPTH] = {"depth", OPTION_INTEGER,
                      "goes on with the new innermost loops, this many times in all", 1},
    [OPTION_REST] = {"rest", OPTION_FLAG,
                     "unrolls a constant number of iterations left over in full", 0},
};

const PassInfo unroll_pass = {.name = "unroll",
                              .summary = "Unrolls innermost loops.",
                              .change_noun = "loops unrolled",
                              .options = options,
                              .option_count = COUNT_OF(options),
                              .run = unroll_function};

static const OptionInfo jam_options[] = {
    [OPTION_FACTOR] = {"factor", OPTION_INTEGER, "the iterations that share the inner loops (4)",
                       1},
};

const PassInfo unroll_jam_pass = {
    .name = "unroll-jam",
    .summary = "Unrolls outermost loops, and merges the copies of their inner loops.",
    .change_noun = "loops unrolled and jammed",
    .options = jam_options,
    .option_count = COUNT_OF(jam_options),
    .run = jam_function};
