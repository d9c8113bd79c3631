/* fuse{shift}: gathers loops into pipelines, and rewrites each pipeline once all its delays are
 * known. Until then its loops stand in a holder op, so that they move as one. */
#include "passes/fuse/pipeline.h"

#include "analysis/locality.h"
#include "ir/affine_rules.h"
#include "support/checked.h"
#include "transform/loops.h"
#include "transform/merge.h"

enum { MAX_LAG = 32, MAX_MEMBERS = 32, MAX_MEMBER_SIZE = 4096 };
enum { ROW_STRIP = 64, FLAT_STRIP = 2048, FLAT_MARGIN = 2 * MAX_LAG };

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
static Pipeline pipeline_of(Fuser *fuser, Node *node) {
    Pipeline pipeline = {0};
    if (node->data)
        return *(Pipeline *)node->data;
    const Band *band = nest_band(fuser->analysis, &node->nest);
    size_t first = band_skip_units(band, 0);
    if (first < band->count && level_is_movable(&band->levels[first]) &&
        linear_is(band->levels[first].span.step, 1) && node->nest.size <= MAX_MEMBER_SIZE &&
        affine_is_convertible(node->nest.op) &&
        !(fuser->for_speed && nest_is_contraction(fuser->analysis, &node->nest)))
        VEC_PUSH(fuser->analysis->arena, &pipeline,
                 (Member){nest_summarise(fuser->analysis, node->nest.op), band->levels[first], 0});
    return pipeline;
}

/* The least delay of `second` that keeps every dependence. False if there is none, or no need. */
static bool find_delay(Analysis *analysis, Pipeline *first, Pipeline *second, int64_t *delay) {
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

static Stage *stages_of(Analysis *analysis, const Pipeline *pipeline) {
    Stage *stages = ARENA_ARRAY(analysis->arena, Stage, pipeline->count);
    for (size_t i = 0; i < pipeline->count; i++) {
        const Member *m = &pipeline->items[i];
        stages[i] = (Stage){m->nest.op, m->delay,
                            linear_offset(&analysis->linears, m->level.span.lower, m->delay),
                            linear_offset(&analysis->linears, m->level.span.upper, m->delay)};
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

static bool is_lockstep(Analysis *analysis, Pipeline *pipeline) {
    for (Member *a = pipeline->items; a < pipeline->items + pipeline->count; a++) {
        if (!a->level.dim.is_parallel)
            return false;
        for (Member *b = pipeline->items; b < a; b++) {
            int64_t same_time = b->delay - a->delay;
            if (!range_within(members_distance(analysis, b, a), (Interval){same_time, same_time}))
                return false;
        }
    }
    return true;
}

/* Loops over the same times are left to the plain merge, which keeps their bounds. */
static bool is_worthwhile(Fuser *fuser, Pipeline *pipeline) {
    const Stage *stages = stages_of(fuser->analysis, pipeline);
    if (!stages_are_modest(stages, pipeline->count) || !mostly_overlap(stages, pipeline->count))
        return false;
    size_t parallel = 0, flat = 0;
    bool are_aligned = true;
    for (size_t i = 0; i < pipeline->count; i++) {
        parallel += pipeline->items[i].level.dim.is_parallel;
        flat += is_flat(fuser->analysis, &pipeline->items[i]);
        are_aligned &= stages[i].start == stages->start && stages[i].end == stages->end;
    }
    if (parallel < pipeline->count)
        return !are_aligned && !(fuser->for_speed && (parallel || flat));
    return !fuser->for_speed || flat == 0 || flat == pipeline->count;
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
    Pipeline a = pipeline_of(fuser, first), b = pipeline_of(fuser, second), both = {0};
    int64_t delay;
    if (a.count + b.count > MAX_MEMBERS || !find_delay(analysis, &a, &b, &delay))
        return NULL;
    for (size_t i = 0; i < a.count + b.count; i++) {
        VEC_PUSH(analysis->arena, &both, i < a.count ? a.items[i] : b.items[i - a.count]);
        both.items[i].delay += i < a.count ? 0 : delay;
    }
    if (!is_worthwhile(fuser, &both))
        return NULL;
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

static void explain_pipeline(Fuser *fuser, const Pipeline *pipeline) {
    for (size_t i = 1; fuser->run->settings.explain && i < pipeline->count; i++)
        pass_explain(fuser->run, pipeline->items[i].nest.op,
                     "fused with the loop at %s, delayed by %lld",
                     op_place_describe(fuser->analysis, pipeline->items->nest.op),
                     (long long)pipeline->items[i].delay);
}

/* As a loop is that has been cut into strips already. */
static bool is_short(Analysis *analysis, const Level *level) {
    Linears *linears = &analysis->linears;
    return linear_proves_at_most(
        linears, level->span.upper,
        linear_offset(linears, level->span.lower, FLAT_STRIP + FLAT_MARGIN));
}

/* Returns whether it did. A loop that lost its threads or its vectors would be no faster. */
static bool rewrite(Fuser *fuser, Pipeline *pipeline, const Op *holder) {
    Analysis *analysis = fuser->analysis;
    StripPlan strips;
    bool is_parallel = is_lockstep(analysis, pipeline);
    bool has_strips = !is_parallel && strips_plan(analysis, pipeline, holder, &strips);
    bool keeps_vectors = fuser->for_speed && is_flat(analysis, pipeline->items) && !is_parallel;
    if (fuser->for_speed && pipeline->items->level.dim.is_parallel && !is_parallel && !has_strips)
        return false;
    if (keeps_vectors && is_short(analysis, &pipeline->items[pipeline->count - 1].level))
        return false;
    explain_pipeline(fuser, pipeline);
    Stage *stages = stages_of(analysis, pipeline);
    for (size_t i = 0; i < pipeline->count; i++) {
        stages[i].loop = isolate_level(analysis, &pipeline->items[i]);
        op_move_before(stages[i].loop, (Op *)holder);
    }
    Op *anchor = stages->loop;
    block_move_body(op_body(holder), holder->block, anchor); /* the bounds that were built */
    if (has_strips)
        strips_cut(analysis, stages, pipeline->count, &strips,
                   keeps_vectors ? FLAT_STRIP : ROW_STRIP);
    for (size_t i = 0; keeps_vectors && i < pipeline->count; i++)
        stage_set_bounds(analysis, &stages[i]);
    if (!keeps_vectors)
        stages_interleave(analysis, stages, pipeline->count, is_parallel);
    return true;
}

size_t shift_block(Fuser *fuser, Block *block) {
    size_t joins = 0;
    sweep_block(fuser, block, join_delayed);
    for (Node *node = fuser->graph.last; node; node = node->neighbour[EARLIER]) {
        Pipeline *pipeline = node->data;
        if (!pipeline)
            continue;
        if (rewrite(fuser, pipeline, node->nest.op))
            joins += pipeline->count - 1;
        block_move_body(op_body(node->nest.op), block, node->nest.op);
        op_erase(node->nest.op);
        fuser->needs_repair = true;
    }
    return joins;
}
