/* The coalesce and renumber passes. */
#include "transform/primitives/coalesce.h"
#include "passes/pass.h"

enum { OPTION_PROMOTE };

static void coalesce_nest(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    Coalescing plan = coalescing_plan(analysis, loop);
    if (plan.ivs.count < 2) {
        pass_refuse(run, function, loop, "not coalesced",
                    plan.refusal.reason ? plan.refusal.reason
                                        : "its body is not one loop without results");
    } else {
        pass_explain(run, loop, "coalesced %zu loops into one", plan.ivs.count);
        loop = nest_coalesce(analysis, &plan);
        run->changes++;
    }
    OpVec inner = pass_is_aimed(function) ? (OpVec){0} : outermost_loops_in(run->arena, loop);
    for (size_t i = 0; i < inner.count; i++)
        if (loop_dim_count(inner.items[i]) > 1 || !op_is_flat(inner.items[i]))
            coalesce_nest(run, analysis, function, inner.items[i]);
}

static void coalesce_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, coalesce_nest);
}

static void renumber_loop(PassRun *run, Analysis *analysis, const Op *function, Value *iv) {
    Span span = loop_span(analysis, iv);
    bool goes = run->options[OPTION_PROMOTE].is_set &&
                linear_is(span_trip_count(&analysis->linears, span), 1);
    if (!goes && linear_is(span.lower, 0) && linear_is(span.step, 1))
        return;
    Refusal refusal = renumber_check(analysis, iv);
    if (refusal.reason) {
        pass_refuse(run, function, value_loop(iv), "not renumbered", refusal.reason);
        return;
    }
    pass_explain(run, value_loop(iv),
                 goes ? "replaced by its one iteration" : "now counts from 0 in steps of 1");
    (goes ? loop_dissolve : loop_renumber)(analysis, iv);
    run->changes++;
}

static void renumber_nest(PassRun *run, Analysis *analysis, const Op *function, Op *nest) {
    ValueVec ivs = loop_variables_in(run->arena, nest);
    for (size_t i = 0; i < ivs.count; i++)
        renumber_loop(run, analysis, function, ivs.items[i]);
}

static void renumber_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, renumber_nest);
}

const PassInfo coalesce_pass = {.name = "coalesce",
                                .summary =
                                    "Makes one loop of each perfect nest with independent bounds.",
                                .change_noun = "nests coalesced",
                                .run = coalesce_function};

static const OptionInfo options[] = {
    [OPTION_PROMOTE] = {"promote", OPTION_FLAG, "also replaces a loop that runs once with its body",
                        0},
};

const PassInfo renumber_pass = {.name = "renumber",
                                .summary = "Makes each loop count from 0 in steps of 1.",
                                .change_noun = "loops renumbered",
                                .options = options,
                                .option_count = COUNT_OF(options),
                                .run = renumber_function};
