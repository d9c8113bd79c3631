/* The fuse pass: merges the loops of each block, and then those in their bodies.
 *
 *   for i in 0..n
 *     t[i] = f(i)               for i in 0..n
 *   for j in 0..n       ->        t[i] = f(i)
 *     g(t[j])                     g(t[i])
 */
#include "passes/fuse/sweep.h"

#include "passes/fuse/profit.h"
#include "transform/merge.h"
#include "transform/repair.h"

enum { OPTION_SHIFT, OPTION_FOR_SPEED, OPTION_MAXIMAL };

static bool leaves_levels(const FusionPlan *plan) {
    size_t count = 0;
    for (size_t i = 0; i < plan->guest->band.count; i++)
        count += !plan->guest->band.levels[i].is_unit;
    return plan->pair_count < count;
}

static Node *merge(Fuser *fuser, Node *first, Node *second, bool may_serialize) {
    Analysis *analysis = fuser->analysis;
    FusionPolicy policy = {.may_serialize = may_serialize};
    if (fuser->for_speed)
        policy.critic = profit_critic(fuser->run);
    if (fuser->run->options[OPTION_MAXIMAL].is_set)
        policy.strangers = STRANGERS_ANY;
    else if (!fuser->for_speed && first->neighbour[LATER] == second)
        policy.strangers = STRANGERS_SIMPLE;
    Verdict verdict = fusion_check(analysis, &first->nest, &second->nest, policy);
    if (verdict.reason != FUSE_OK) {
        if (fuser->explains_refusals)
            explain_refusal(fuser, first, second,
                            verdict_describe(analysis, &verdict, !fuser->may_shift));
        return NULL;
    }
    if (fuser->run->settings.explain)
        pass_explain(fuser->run, second->nest.op, "fused with the loop at %s%s",
                     op_place_describe(analysis, first->nest.op),
                     leaves_levels(&verdict.plan) ? ", in the outer levels" : "");
    block_graph_bring_together(&fuser->graph, first, second);
    fuser->needs_repair |= nests_merge(analysis, &verdict.plan);
    Node *host = verdict.plan.guest_is_first ? second : first;
    block_graph_merge(&fuser->graph, host, host == first ? second : first);
    return host;
}

static Node *join_in_step(Fuser *fuser, Node *first, Node *second) {
    return merge(fuser, first, second, false);
}

static Node *join_sequentially(Fuser *fuser, Node *first, Node *second) {
    return merge(fuser, first, second, true);
}

static bool has_two_loops(const Block *block) {
    size_t count = 0;
    for (const Op *op = block->first; op && count < 2; op = op->next)
        count += op_starts_band(op);
    return count == 2;
}

static void fuse_block(Fuser *fuser, Block *block) {
    bool explain = fuser->run->settings.explain;
    fuser->explains_refusals = explain && !fuser->may_shift;
    fuser->run->changes += sweep_block(fuser, block, join_in_step);
    if (!fuser->may_shift)
        return;
    fuser->run->changes += shift_block(fuser, block);
    fuser->explains_refusals = explain;
    fuser->run->changes += sweep_block(fuser, block, join_sequentially);
}

static void fuse_regions(Fuser *fuser, Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next) {
            if (has_two_loops(block))
                fuse_block(fuser, block);
            for (Op *inner = block->first; inner; inner = inner->next)
                if (inner->region_count && !op_has(inner, ISOLATED))
                    fuse_regions(fuser, inner);
        }
}

static void fuse_function(PassRun *run, Op *function) {
    Fuser fuser = {.run = run,
                   .analysis = analysis_create(run->cx, run->arena, run->facts, function),
                   .may_shift = run->options[OPTION_SHIFT].is_set,
                   .for_speed = run->options[OPTION_FOR_SPEED].is_set};
    fuse_regions(&fuser, function);
    if (fuser.needs_repair)
        function_repair(run->cx, run->arena, function);
}

static const OptionInfo options[] = {
    [OPTION_SHIFT] = {"shift", OPTION_FLAG,
                      "may delay a consumer, repeat work and make a parallel loop sequential", 0},
    [OPTION_FOR_SPEED] = {"for-speed", OPTION_FLAG,
                          "only where the result is expected to run faster", 0},
    [OPTION_MAXIMAL] = {"maximal", OPTION_FLAG, "also any neighbours that share no data", 0},
};

const PassInfo fuse_pass = {.name = "fuse",
                            .summary = "Merges loops.",
                            .change_noun = "loops fused",
                            .options = options,
                            .option_count = COUNT_OF(options),
                            .run = fuse_function};
