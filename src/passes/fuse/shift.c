/* fuse{shift}: gathers loops into chains, and rewrites each chain once all its delays are known.
 * Until then its loops stand in a holder op, so that they move as one.
 *
 *   for i in 0..n                   t[0] = f(0)
 *     t[i] = f(i)                   for j in 0..n-1
 *   for j in 0..n-1         ->        t[j + 1] = f(j + 1)
 *     g(t[j], t[j + 1])               g(t[j], t[j + 1])
 */
#include "passes/fuse/chain.h"

#include "analysis/contraction.h"
#include "analysis/cost.h"
#include "ir/affine_rules.h"
#include "support/checked.h"
#include "transform/loops.h"
#include "transform/primitives/fuse.h"

#include <math.h>

/* A stencil reaches a few rows. A loop that is further behind keeps too many of them live. */
enum { MAX_LAG = 32 };

/* Every two members are compared, so these bound the time that a chain takes. */
enum { MAX_MEMBERS = 32, MAX_MEMBER_SIZE = 4096 };

static Range range_union(Range a, Range b) {
    if (a.is_empty || b.is_empty)
        return a.is_empty ? b : a;
    return (Range){.has_min = a.has_min && b.has_min,
                   .has_max = a.has_max && b.has_max,
                   .min = a.min < b.min ? a.min : b.min,
                   .max = a.max > b.max ? a.max : b.max};
}

Range members_distance(Analysis *analysis, Member *source, Member *sink) {
    Sharing sharing = nests_share(analysis, &source->nest, &sink->nest);
    if (fusion_screen(&source->nest, &sink->nest, &sharing).reason != FUSE_OK)
        return (Range){0};
    DependenceQuery query = {.first_scope = source->nest.op,
                             .second_scope = sink->nest.op,
                             .measured = {linear_of(&analysis->linears, source->level.dim.iv),
                                          linear_of(&analysis->linears, sink->level.dim.iv)},
                             .harmless = {-MAX_LAG, MAX_LAG}};
    Range all = {.is_empty = true};
    for (size_t i = 0; i < sharing.conflicts.count; i++) {
        AccessPair pair = sharing.conflicts.items[i];
        all = range_union(all, dependence_distance(analysis, pair.first, pair.second, &query));
    }
    all.has_min &= magnitude(all.min) <= INT32_MAX;
    all.has_max &= magnitude(all.max) <= INT32_MAX;
    return all;
}

static bool is_flat(Analysis *analysis, Member *member) {
    const Band *band = nest_band(analysis, &member->nest);
    return band_skip_units(band, band_skip_units(band, 0) + 1) == band->count &&
           !nest_has_inner_loops(analysis, &member->nest);
}

/* Empty for a loop that can be no stage. */
static Chain chain_of(Fuser *fuser, Node *node) {
    Chain chain = {0};
    if (node->data)
        return *(Chain *)node->data;
    const Band *band = nest_band(fuser->analysis, &node->nest);
    size_t first = band_skip_units(band, 0);
    if (first < band->count && level_is_movable(&band->levels[first]) &&
        linear_is(band->levels[first].span.step, 1) && node->nest.size <= MAX_MEMBER_SIZE &&
        affine_is_convertible(node->nest.op) &&
        !(fuser->for_speed && nest_is_contraction(fuser->analysis, &node->nest)))
        VEC_PUSH(fuser->analysis->arena, &chain,
                 (Member){nest_summarise(fuser->analysis, node->nest.op), band->levels[first], 0});
    return chain;
}

/* The least delay of `second` that keeps every dependence. False if there is none, or no need. */
static bool find_delay(Analysis *analysis, Chain *first, Chain *second, int64_t *delay) {
    *delay = INT64_MIN;
    for (Member *a = first->items; a < first->items + first->count; a++)
        for (Member *b = second->items; b < second->items + second->count; b++) {
            Range distance = members_distance(analysis, a, b);
            if (distance.is_empty)
                continue;
            if (!distance.has_min)
                return false;
            int64_t needed = a->delay - b->delay - distance.min;
            *delay = needed > *delay ? needed : *delay;
        }
    return *delay != INT64_MIN;
}

static Stage *stages_of(Analysis *analysis, const Chain *chain) {
    Stage *stages = ARENA_ARRAY(analysis->arena, Stage, chain->count);
    for (size_t i = 0; i < chain->count; i++) {
        const Member *m = &chain->items[i];
        stages[i] = stage_of(analysis, m->nest.op, m->level.span, m->delay);
    }
    return stages;
}

/* Whether the stages spend most of their time together. */
static bool mostly_overlap(const Stage *stages, size_t count) {
    for (const Stage *a = stages; a < stages + count; a++)
        for (const Stage *b = stages; b < stages + count; b++) {
            int64_t lag, together, alone;
            if (!linear_difference(a->start, b->start, &lag) || lag > MAX_LAG)
                return false;
            if (linear_difference(b->end, a->start, &together) &&
                linear_difference(a->end, a->start, &alone) &&
                (together < 2 || 2 * together < alone))
                return false;
        }
    return true;
}

static bool is_lockstep(Analysis *analysis, Chain *chain) {
    for (Member *a = chain->items; a < chain->items + chain->count; a++) {
        if (!a->level.dim.is_parallel)
            return false;
        for (Member *b = chain->items; b < a; b++) {
            int64_t same_time = b->delay - a->delay;
            if (!range_within(members_distance(analysis, b, a), (Interval){same_time, same_time}))
                return false;
        }
    }
    return true;
}

/* NULL to go on. Sequential loops over the same times are left to the plain merge, which keeps
 * their bounds, and the empty reason says so. */
static const char *object_to_chain(Fuser *fuser, Chain *chain) {
    const Stage *stages = stages_of(fuser->analysis, chain);
    Refusal refusal = stages_check(fuser->analysis, stages, chain->count);
    if (refusal.reason)
        return refusal.reason;
    if (!mostly_overlap(stages, chain->count))
        return "they would run mostly apart";
    size_t parallel = 0, flat = 0;
    bool are_aligned = true;
    for (size_t i = 0; i < chain->count; i++) {
        parallel += chain->items[i].level.dim.is_parallel;
        flat += is_flat(fuser->analysis, &chain->items[i]);
        are_aligned &= stages[i].start == stages->start && stages[i].end == stages->end;
    }
    if (parallel < chain->count && are_aligned)
        return "";
    if (fuser->for_speed && parallel > 0 && parallel < chain->count)
        return "a parallel loop would lose its threads";
    if (fuser->for_speed && flat > 0 && (flat < chain->count || parallel < chain->count))
        return "an innermost loop would lose its vectors";
    return NULL;
}

static void move_into(Op *holder, const Node *node) {
    if (!node->data) {
        op_move(node->nest.op, op_body(holder), NULL);
        return;
    }
    block_move_body(op_body(node->nest.op), op_body(holder), NULL);
    op_erase(node->nest.op);
}

static Node *join_delayed(Fuser *fuser, Node *first, Node *second) {
    Analysis *analysis = fuser->analysis;
    Chain a = chain_of(fuser, first), b = chain_of(fuser, second), both = {0};
    int64_t delay;
    if (a.count + b.count > MAX_MEMBERS || !find_delay(analysis, &a, &b, &delay))
        return NULL;
    for (size_t i = 0; i < a.count + b.count; i++) {
        VEC_PUSH(analysis->arena, &both, i < a.count ? a.items[i] : b.items[i - a.count]);
        both.items[i].delay += i < a.count ? 0 : delay;
    }
    const char *objection = object_to_chain(fuser, &both);
    if (objection) {
        map_put(&fuser->why_not_shifted, second->nest.op, *objection ? (void *)objection : NULL);
        return NULL;
    }
    block_graph_bring_together(&fuser->graph, first, second);
    Builder builder = builder_before(analysis->cx, first->nest.op);
    Op *holder =
        build(&builder, (OpSpec){.info = op_info(OP_SCF_EXECUTE_REGION), .region_count = 1});
    region_append(op_region(holder, 0), block_create(analysis->cx));
    move_into(holder, first);
    move_into(holder, second);
    first->nest.op = holder;
    first->data = arena_copy(analysis->arena, &both, sizeof both);
    block_graph_merge(&fuser->graph, first, second);
    return first;
}

/* Makes the member's level a loop of its own, outermost. */
static Op *isolate_level(Analysis *analysis, Member *member) {
    const Band *band = nest_band(analysis, &member->nest);
    size_t first = band_skip_units(band, 0);
    for (size_t i = 0; i < first; i++)
        level_fix_variable(analysis->cx, band->outer, &band->levels[i]);
    return nest_rebuild(analysis->cx, analysis->arena, band->outer, band->inner,
                        band_dims(analysis->arena, band) + first, band->count - first, 1);
}

static void explain_chain(Fuser *fuser, Chain *chain) {
    for (size_t i = 0; fuser->run->settings.explain && i < chain->count; i++)
        map_put(&fuser->chain_at, place_key(fuser, chain->items[i].nest.op), chain);
    for (size_t i = 1; fuser->run->settings.explain && i < chain->count; i++)
        pass_explain(fuser->run, chain->items[i].nest.op,
                     "fused with the loop at %s, delayed by %lld",
                     op_place_describe(fuser->analysis, chain->items->nest.op),
                     (long long)chain->items[i].delay);
}

/* Innermost loops keep their vectors by running strip by strip, one after the other. What a few
 * of them touch in a strip, four floats for each iteration, should stay in the first cache. */
static int64_t flat_strip_length(const Machine *machine) { return (machine->l1_bytes + 15) / 16; }

/* A strip of rows computes its warm-up again. That costs 3% at the longest length, and 12% at the
 * shortest, which is worth it only to give each thread a strip. */
static int64_t row_strip_length(Analysis *analysis, const Chain *chain, const StripPlan *plan) {
    double warm_up = 1;
    for (size_t i = 0; i < chain->count; i++)
        warm_up = fmax(warm_up, (double)plan->warm_up[i]);
    double share =
        cost_trips(analysis, VEC_LAST(chain).level.span).value / (double)analysis->machine->threads;
    return (int64_t)fmin(fmax(ceil(share), 8 * warm_up), 32 * warm_up);
}

/* With the warm-ups, as a loop is that has been cut into strips already. */
static bool fits_in_strip(Analysis *analysis, Span span) {
    int64_t length = flat_strip_length(analysis->machine) + 2 * (int64_t)MAX_LAG;
    return linear_proves_at_most(&analysis->linears, span.upper,
                                 linear_offset(&analysis->linears, span.lower, length));
}

/* Returns NULL if it did, and otherwise why not. */
static const char *rewrite(Fuser *fuser, Chain *chain, const Op *holder) {
    Analysis *analysis = fuser->analysis;
    StripPlan strips;
    bool is_parallel = is_lockstep(analysis, chain);
    bool has_strips = !is_parallel && strips_plan(analysis, chain, holder, &strips);
    bool keeps_vectors = fuser->for_speed && is_flat(analysis, chain->items) && !is_parallel;
    if (fuser->for_speed && chain->items->level.dim.is_parallel && !is_parallel && !has_strips)
        return "the loops would lose their threads, since strips of them could not compute again "
               "what they share";
    if (keeps_vectors && fits_in_strip(analysis, VEC_LAST(chain).level.span))
        return "the loops would lose their vectors, and their data stays in cache as it is";
    int64_t length = !has_strips     ? 0
                     : keeps_vectors ? flat_strip_length(analysis->machine)
                                     : row_strip_length(analysis, chain, &strips);
    explain_chain(fuser, chain);
    Stage *stages = stages_of(analysis, chain);
    for (size_t i = 0; i < chain->count; i++) {
        stages[i].loop = isolate_level(analysis, &chain->items[i]);
        op_move_before(stages[i].loop, (Op *)holder);
    }
    Op *anchor = stages->loop;
    block_move_body(op_body(holder), holder->block, anchor); /* the bounds that were built */
    if (has_strips)
        strips_cut(analysis, stages, chain->count, &strips, length);
    for (size_t i = 0; keeps_vectors && i < chain->count; i++)
        stage_set_bounds(analysis, &stages[i]);
    if (!keeps_vectors)
        stages_fuse(analysis, stages, chain->count, is_parallel);
    return NULL;
}

size_t shift_block(Fuser *fuser, Block *block) {
    size_t joins = 0;
    sweep_block(fuser, block, join_delayed);
    for (Node *node = fuser->graph.last; node; node = node->neighbour[EARLIER]) {
        Chain *chain = node->data;
        if (!chain)
            continue;
        const char *objection = rewrite(fuser, chain, node->nest.op);
        joins += objection ? 0 : chain->count - 1;
        for (size_t i = 1; objection && i < chain->count; i++)
            map_put(&fuser->why_not_shifted, chain->items[i].nest.op, (void *)objection);
        block_move_body(op_body(node->nest.op), block, node->nest.op);
        op_erase(node->nest.op);
    }
    return joins;
}
