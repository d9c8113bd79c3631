/* The distribute pass: each loop is split into as many loops as its dependences allow. */
#include "transform/primitives/distribute.h"
#include "passes/pass.h"

static void distribute_loop(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    const DependenceGraph *graph = dependence_graph_of(analysis, loop, run->settings.fast_math);
    Distribution plan = distribution_plan(graph, (StatementGroups){0}, true);
    OpVec parts = {0};
    if (plan.refusal.reason) {
        pass_refuse(run, function, loop, "not distributed",
                    refusal_describe(analysis, plan.refusal));
        VEC_PUSH(run->arena, &parts, loop);
    } else {
        pass_explain(run, loop, "distributed into %zu loops", plan.groups.count);
        parts = nest_distribute(graph, plan.groups);
        run->changes++;
    }
    /* Statements that an outer loop ties together may still part in an inner one. */
    bool is_finest = !graph->statements.obstacle && graph->statements.writers.count <= parts.count;
    for (size_t i = 0; i < parts.count && !is_finest && !pass_is_aimed(function); i++) {
        OpVec inner = outermost_loops_in(run->arena, parts.items[i]);
        for (size_t k = 0; k < inner.count; k++)
            distribute_loop(run, analysis, function, inner.items[k]);
    }
}

static void distribute_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, distribute_loop);
}

const PassInfo distribute_pass = {.name = "distribute",
                                  .summary = "Gives the statements of a loop their own loops.",
                                  .change_noun = "loops distributed",
                                  .run = distribute_function};
