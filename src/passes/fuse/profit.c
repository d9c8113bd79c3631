/* Fusion saves a trip through memory. It can cost a loop its vectors, its threads or the reuse that
 * blocking finds in a contraction. */
#include "passes/fuse/profit.h"

#include "analysis/contraction.h"
#include "analysis/stride.h"
#include "analysis/sums.h"
#include "analysis/traffic.h"

#include <math.h>

/* A nest is weighed again for each partner, so one with more ops than this keeps what it has. That
 * keeps a long chain of fusions linear. */
enum { MAX_WEIGHED_SIZE = 512 };

static bool is_innermost(Analysis *analysis, Nest *nest, size_t level) {
    const Band *band = nest_band(analysis, nest);
    return band_skip_units(band, level + 1) == band->count && !nest_has_inner_loops(analysis, nest);
}

/* What the nest would find in cache, having just been used by the other. */
static Estimate shared_bytes(const FusionStep *step, const Nest *nest) {
    const Sharing *sharing = step->sharing;
    bool is_first = (nest == step->plan->guest) == step->plan->guest_is_first;
    AccessVec shared = {0};
    for (size_t i = 0; i <= sharing->conflicts.count; i++) {
        AccessPair pair =
            i < sharing->conflicts.count ? sharing->conflicts.items[i] : sharing->shared_read;
        if (pair.first)
            VEC_PUSH(step->analysis->arena, &shared, is_first ? *pair.first : *pair.second);
    }
    return cost_working_set(step->analysis, shared, (Extent){.op = nest->op});
}

static bool is_only_sums(const PassRun *run, Analysis *analysis, const Level *level) {
    return sums_of(analysis, level->op, run->settings.fast_math).are_all_ties;
}

/* A sum in its written order waits for each addition, and a few scalar ops fit into that wait. A
 * sum that may be reordered has vectors itself. Either gains only if the data overflows the cache.
 */
static const char *object_to_lost_vectors(const PassRun *run, const FusionStep *step,
                                          const Nest *map, const Nest *sum, const Level *level) {
    Analysis *analysis = step->analysis;
    const Machine *machine = analysis->machine;
    const char *objection = "a parallel innermost loop would lose its vectors";
    if (op_enclosing_loop(map->op) || map->loop_count > 1 || sum->loop_count > 1 ||
        map->band.count > 1 || sum->size > MAX_WEIGHED_SIZE)
        return objection;
    Estimate bytes = shared_bytes(step, map);
    if (bytes.certainty != SIZES_ASSUMED && bytes.value < (double)machine_near_bytes(machine))
        return objection;
    return cost_iteration_work(analysis, map->op).arithmetic <= (double)machine->ops_per_wait ||
                   is_only_sums(run, analysis, level)
               ? NULL
               : objection;
}

/* On one thread the loop's arithmetic takes nearly all its time anew, and must cost no more than
 * the trip through memory that is saved. A loop that only sums can be shared by threads itself. */
static const char *object_to_lost_threads(const PassRun *run, const FusionStep *step,
                                          const Nest *parallel, const Nest *sequential,
                                          const Level *level) {
    Analysis *analysis = step->analysis;
    Work work = cost_work(analysis, parallel->op);
    if (step->plan->pair_count > 0 && step->plan->pairs[0].is_parallel)
        return NULL;
    if ((work.certainty != SIZES_ASSUMED && work_total(work) < (double)run->machine->thread_work) ||
        op_is_in_parallel_loop(parallel->op))
        return NULL;
    AccessPair pair = step->sharing->conflicts.count ? *step->sharing->conflicts.items
                                                     : step->sharing->shared_read;
    double elements =
        pair.first ? shared_bytes(step, parallel).value / cost_element_bytes(pair.first->base->type)
                   : 0;
    if (work.arithmetic <= (double)analysis->machine->memory_cost * elements ||
        (sequential->size <= MAX_WEIGHED_SIZE && is_only_sums(run, analysis, level)))
        return NULL;
    return "a parallel loop would lose its threads, which gain more than fusion does";
}

static const char *object_to_sequential(const PassRun *run, const FusionStep *step) {
    const FusionPlan *plan = step->plan;
    const Level *host = &plan->host->band.levels[step->pair.host];
    const Level *guest = &plan->guest->band.levels[step->pair.guest];
    bool is_host = host->dim.is_parallel;
    Nest *parallel = is_host ? plan->host : plan->guest;
    const Nest *sequential = is_host ? plan->guest : plan->host;
    if (parallel->size > MAX_WEIGHED_SIZE)
        return "a large parallel loop would become sequential";
    if (is_innermost(step->analysis, parallel, is_host ? step->pair.host : step->pair.guest))
        return object_to_lost_vectors(run, step, parallel, sequential, is_host ? guest : host);
    return object_to_lost_threads(run, step, parallel, sequential, is_host ? guest : host);
}

/* Nests that only read the same buffer gain if they go through it together: at most as many
 * iterations apart as a stencil's neighbours are. */
static bool reads_in_step(const FusionStep *step) {
    enum { NEAR_DISTANCE = 4 };
    const FusionPlan *plan = step->plan;
    AccessPair reads = step->sharing->shared_read;
    const Access *in_host = plan->guest_is_first ? reads.second : reads.first;
    Interval near = {-NEAR_DISTANCE, NEAR_DISTANCE};
    return access_stride(in_host, plan->host->band.levels[step->pair.host].dim.iv) != STRIDE_NONE &&
           range_within(fusion_distance(step, reads, near), near);
}

static bool are_one_stream(const Machine *machine, const Access *a, const Access *b) {
    if (a->base != b->base || !a->subscripts || !b->subscripts)
        return a->base == b->base;
    for (size_t d = 0; d < access_rank(a); d++) {
        int64_t gap;
        if (!linear_difference(a->subscripts[d], b->subscripts[d], &gap) ||
            fabs((double)gap) * cost_element_bytes(a->base->type) >
                (d + 1 == access_rank(a) ? (double)machine->line_bytes : 0))
            return false;
    }
    return true;
}

/* Among its latest accesses, so that the time to count does not grow with the nest. */
static int64_t count_streams(const Machine *machine, const Nest *nest) {
    const AccessVec *accesses = &nest->footprint.accesses;
    size_t window = 4 * (size_t)machine->streams;
    size_t start = accesses->count > window ? accesses->count - window : 0;
    int64_t count = 0;
    for (size_t i = start; i < accesses->count; i++) {
        size_t same = i;
        while (same > start &&
               !are_one_stream(machine, &accesses->items[same - 1], &accesses->items[i]))
            same--;
        count += same == start;
    }
    return count;
}

/* Then the fusion may remove a stream, or a whole temporary. */
static bool passes_values(const FusionStep *step) {
    for (size_t i = 0; i < step->sharing->conflicts.count; i++) {
        AccessPair pair = step->sharing->conflicts.items[i];
        if (access_writes(pair.first) && !access_writes(pair.second) &&
            !fusion_distance(step, pair, (Interval){0, 0}).is_empty)
            return true;
    }
    return false;
}

static bool has_too_many_streams(const FusionStep *step) {
    const Machine *machine = step->analysis->machine;
    const FusionPlan *plan = step->plan;
    return !passes_values(step) && is_innermost(step->analysis, plan->host, step->pair.host) &&
           is_innermost(step->analysis, plan->guest, step->pair.guest) &&
           count_streams(machine, plan->host) + count_streams(machine, plan->guest) >
               machine->streams;
}

static const char *object_to_step(const void *run, const FusionStep *step) {
    if (step->moves_outward && is_innermost(step->analysis, step->plan->guest, step->pair.guest))
        return "an innermost loop would move outward, and lose its stride";
    if (has_too_many_streams(step))
        return "one loop would go through more streams of memory than the cache follows";
    const char *objection = step->serializes ? object_to_sequential(run, step) : NULL;
    if (!objection && step->plan->pair_count == 0 && step->sharing->conflicts.count == 0 &&
        step->sharing->shared_read.first && !reads_in_step(step))
        return "they do not read their common buffer in step";
    return objection;
}

/* Whether the nest's parallel levels would no longer be one band. */
static bool splits_band(Analysis *analysis, const FusionPlan *plan, Nest *nest) {
    const Band *band = nest_band(analysis, nest);
    size_t paired = 0, parallel = 0;
    while (paired < plan->pair_count && plan->pairs[paired].is_parallel)
        paired++;
    for (size_t i = band_skip_units(band, 0); i < band->count && band->levels[i].dim.is_parallel;
         i = band_skip_units(band, i + 1))
        parallel++;
    return paired < parallel;
}

/* A contraction reuses its operands only across all its parallel levels, in one band. */
static bool splits_contraction(Analysis *analysis, const FusionPlan *plan, Nest *nest) {
    return splits_band(analysis, plan, nest) && nest_is_contraction(analysis, nest);
}

/* A table such as a scale for each channel stays in the cache anyway. In the outer loop of its
 * reader, it would keep that from becoming the epilogue of a contraction. */
static bool is_small_table(Analysis *analysis, const FusionPlan *plan) {
    Nest *first = plan->guest_is_first ? plan->guest : plan->host;
    Nest *second = plan->guest_is_first ? plan->host : plan->guest;
    if (first->size > MAX_WEIGHED_SIZE || nest_has_inner_loops(analysis, first) ||
        splits_band(analysis, plan, first) || !splits_band(analysis, plan, second))
        return false;
    Estimate bytes =
        cost_working_set(analysis, first->footprint.accesses, (Extent){.op = first->op});
    return bytes.certainty == SIZES_KNOWN && bytes.value <= (double)analysis->machine->l1_bytes;
}

static const char *object_to_plan(const void *run, Analysis *analysis, const FusionPlan *plan) {
    (void)run;
    if (is_small_table(analysis, plan))
        return "the first only fills a small table, which the second reads from the cache";
    return splits_contraction(analysis, plan, plan->host) ||
                   splits_contraction(analysis, plan, plan->guest)
               ? "a contraction would lose the reuse of its operands"
               : NULL;
}

FusionCritic profit_critic(PassRun *run) {
    return (FusionCritic){object_to_step, object_to_plan, run};
}
