/* The fuse pass: merges the loops of each block, and then those in their bodies.
 *
 *   for i in 0..n
 *     t[i] = f(i)               for i in 0..n
 *   for j in 0..n       ->        t[i] = f(i)
 *     g(t[j])                     g(t[i])
 */
#include "passes/fuse/sweep.h"

#include "passes/fuse/profit.h"
#include "passes/fuse/tiles.h"
#include "transform/primitives/fuse.h"

enum { OPTION_SHIFT, OPTION_FOR_SPEED, OPTION_MAXIMAL, OPTION_TILES };

static bool leaves_levels(const FusionPlan *plan) {
    size_t count = 0;
    for (size_t i = 0; i < plan->guest->band.count; i++)
        count += !plan->guest->band.levels[i].is_unit;
    return plan->pair_count < count;
}

static bool loses_parallel(const FusionPlan *plan) {
    for (const LevelPair *pair = plan->pairs; pair < plan->pairs + plan->pair_count; pair++)
        if (!pair->is_parallel && (plan->host->band.levels[pair->host].dim.is_parallel ||
                                   plan->guest->band.levels[pair->guest].dim.is_parallel))
            return true;
    return false;
}

static void explain_verdict(Fuser *fuser, const Node *first, const Node *second,
                            const Verdict *verdict) {
    const char *words = verdict_describe(fuser->analysis, verdict, !fuser->may_shift);
    const char *unshifted = map_get(&fuser->why_not_shifted, second->nest.op);
    if (unshifted && verdict->reason != FUSE_NO_SHARED_DATA)
        words = text_format(fuser->analysis->arena, "%s; a delay would allow it, but %s", words,
                            unshifted);
    explain_refusal(fuser, first, second, words);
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
            explain_verdict(fuser, first, second, &verdict);
        return NULL;
    }
    if (fuser->run->settings.explain)
        pass_explain(fuser->run, second->nest.op, "fused with the loop at %s%s%s",
                     op_place_describe(analysis, first->nest.op),
                     leaves_levels(&verdict.plan) ? ", in the outer levels" : "",
                     loses_parallel(&verdict.plan) ? "; a parallel loop becomes sequential" : "");
    block_graph_bring_together(&fuser->graph, first, second);
    nests_fuse(analysis, &verdict.plan);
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

/* Not inside a parallel loop, which has the threads and works on a part of the data already. */
static void tile_regions(Fuser *fuser, Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next) {
            if (has_two_loops(block))
                fuser->run->changes += fuse_by_tiles(fuser->run, fuser->analysis, block);
            for (Op *inner = block->first; inner; inner = inner->next)
                if (inner->region_count && !op_has(inner, ISOLATED) && !loop_is_parallel(inner))
                    tile_regions(fuser, inner);
        }
}

static void fuse_function(PassRun *run, Op *function) {
    Fuser fuser = {.run = run,
                   .analysis = analysis_create(run->cx, run->arena, run->facts, function),
                   .why_not_shifted.arena = run->arena,
                   .chain_at.arena = run->arena,
                   .may_shift = run->options[OPTION_SHIFT].is_set,
                   .for_speed = run->options[OPTION_FOR_SPEED].is_set};
    fuse_regions(&fuser, function);
    if (run->options[OPTION_TILES].is_set)
        tile_regions(&fuser, function);
}

static const OptionInfo options[] = {
    [OPTION_SHIFT] = {"shift", OPTION_FLAG,
                      "may delay a consumer, repeat work and make a parallel loop sequential", 0},
    [OPTION_FOR_SPEED] = {"for-speed", OPTION_FLAG,
                          "only where the result is expected to run faster", 0},
    [OPTION_TILES] =
        {"tiles", OPTION_FLAG,
         "runs what is left, such as contractions, strip by strip where that keeps data in cache",
         0},
    [OPTION_MAXIMAL] = {"maximal", OPTION_FLAG, "also any neighbours that share no data", 0},
};

const PassInfo fuse_pass = {.name = "fuse",
                            .summary = "Merges loops.",
                            .change_noun = "loops fused",
                            .options = options,
                            .option_count = COUNT_OF(options),
                            .run = fuse_function};
