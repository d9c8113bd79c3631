/* Levels are paired from the outside in. Given that all outer pairs are in the same iteration, a
 * dependence must not point backwards at a sequential pair, and must stay within one iteration at a
 * parallel pair. Together those keep every source before its sink. */
#include "analysis/fusion.h"

#include "analysis/effects.h"
#include "analysis/locality.h"
#include "analysis/reduction.h"
#include "support/checked.h"

enum { MAX_RESULTS = 64, MAX_SWAPPED_GUEST = 256, NEAR_DISTANCE = 4 };

typedef struct {
    Analysis *analysis;
    FusionPolicy policy;
    const Sharing *sharing;
    const Band *host, *guest;
    LinearPair *positions; /* of each pair */
    Verdict *verdict;      /* holds the plan so far, and the most telling refusal */
} Matcher;

static bool same_span(const Level *a, const Level *b) {
    return a->span.lower && a->span.upper && a->span.lower == b->span.lower &&
           a->span.upper == b->span.upper && a->span.step == b->span.step &&
           a->is_unsigned == b->is_unsigned && a->dim.iv->type == b->dim.iv->type;
}

/* Quantities that order the iterations of the two levels alike. False if their counts differ. */
static bool find_positions(Linears *linears, const Level *a, const Level *b, LinearPair *pair) {
    *pair = (LinearPair){linear_of(linears, a->dim.iv), linear_of(linears, b->dim.iv)};
    if (same_span(a, b))
        return true;
    if (!a->trips || a->trips != b->trips || a->dim.iv->type->kind != TYPE_INDEX ||
        b->dim.iv->type->kind != TYPE_INDEX)
        return false;
    int64_t step_a = a->span.step->constant, step_b = b->span.step->constant;
    int64_t common = (int64_t)gcd((uint64_t)step_a, (uint64_t)step_b);
    pair->first =
        linear_scale(linears, linear_sub(linears, pair->first, a->span.lower), step_b / common);
    pair->second =
        linear_scale(linears, linear_sub(linears, pair->second, b->span.lower), step_a / common);
    /* The limits keep the form that takes the place of the guest's variable from overflowing. */
    return pair->first && pair->second && step_a <= INT16_MAX && step_b <= INT16_MAX &&
           magnitude(a->span.lower->constant) <= INT32_MAX &&
           magnitude(b->span.lower->constant) <= INT32_MAX &&
           a->span.lower->count + b->span.lower->count <= 8;
}

static bool refuse(Matcher *m, FuseReason reason, Dependence dependence) {
    if (m->verdict->reason < FUSE_REVERSES && reason > m->verdict->reason) {
        m->verdict->reason = reason;
        m->verdict->dependence = dependence;
    }
    return false;
}

static Range distance_of(Matcher *m, AccessPair pair, Interval harmless) {
    const FusionPlan *plan = &m->verdict->plan;
    DependenceQuery query = {.first_scope = (plan->guest_is_first ? plan->guest : plan->host)->op,
                             .second_scope = (plan->guest_is_first ? plan->host : plan->guest)->op,
                             .equal = m->positions,
                             .equal_count = plan->pair_count,
                             .measured = m->positions[plan->pair_count],
                             .harmless = harmless};
    return dependence_distance(m->analysis, pair.first, pair.second, &query);
}

static bool keeps_dependences(Matcher *m, bool needs_one_iteration) {
    Interval harmless = {0, needs_one_iteration ? 0 : INT64_MAX};
    for (size_t i = 0; i < m->sharing->conflicts.count; i++) {
        AccessPair pair = m->sharing->conflicts.items[i];
        Range distance = distance_of(m, pair, harmless);
        if (range_within(distance, harmless))
            continue;
        FuseReason reason = !distance.has_min && !distance.has_max  ? FUSE_UNDECIDED
                            : distance.has_min && distance.min >= 0 ? FUSE_RACES
                                                                    : FUSE_REVERSES;
        return refuse(m, reason, (Dependence){pair.first, pair.second, distance});
    }
    return true;
}

static bool is_paired(const FusionPlan *plan, size_t guest_level) {
    for (size_t i = 0; i < plan->pair_count; i++)
        if (plan->pairs[i].guest == guest_level)
            return true;
    return false;
}

static bool is_innermost(Analysis *analysis, Nest *nest, size_t level) {
    const Band *band = nest_band(analysis, nest);
    return band_skip_units(band, level + 1) == band->count && !nest_has_inner_loops(analysis, nest);
}

/* Whether the guest's level may go outside those before it that are still unpaired. */
static bool may_lead(Matcher *m, size_t level) {
    Nest *guest = m->verdict->plan.guest;
    bool crosses = false, crosses_serial = false;
    for (size_t i = 0; i < level; i++) {
        if (m->guest->levels[i].is_unit || is_paired(&m->verdict->plan, i))
            continue;
        crosses = true;
        crosses_serial |= !nest_level_is_free(m->analysis, guest, i);
    }
    if (!crosses)
        return true;
    if (guest->op->result_count || (m->policy.for_speed && is_innermost(m->analysis, guest, level)))
        return false;
    return !crosses_serial || nest_level_is_free(m->analysis, guest, level);
}

/* A sum in its written order waits long enough to hide a few scalar ops, and any other sum has
 * vectors too. That is a gain only where it saves a pass over memory. */
static bool may_join_sum(const Matcher *m, const Nest *map, const Nest *sum, const Level *level) {
    enum { HIDDEN_COST = 12, MAX_SIZE = 256 };
    if (op_enclosing_loop(map->op) || map->loop_count > 1 || sum->loop_count > 1 ||
        map->band.count > 1 || map->size + sum->size > MAX_SIZE ||
        linear_interval(level->trips).max < NEAR_CACHE_BYTES / 4)
        return false;
    bool may_reorder = m->policy.fast_math && sum->op->result_count;
    for (size_t i = 0; i < sum->footprint.accesses.count; i++)
        may_reorder |=
            update_of(m->analysis, sum->footprint.accesses.items[i].op, m->policy.fast_math)
                .store != NULL;
    int64_t cost = 0;
    for (const Op *op = map->op; op; op = walk_next(map->op, op))
        cost += op_arithmetic_cost(op);
    return may_reorder || cost <= HIDDEN_COST;
}

/* Decides whether the pair is parallel. False if it can be neither. */
static bool settle_kind(Matcher *m, LevelPair *pair) {
    const FusionPlan *plan = &m->verdict->plan;
    const Level *host = &m->host->levels[pair->host], *guest = &m->guest->levels[pair->guest];
    pair->is_parallel = host->dim.is_parallel || guest->dim.is_parallel;
    if (host->dim.is_parallel == guest->dim.is_parallel)
        return true;
    if (host->dim.is_parallel ? nest_level_is_free(m->analysis, plan->guest, pair->guest)
                              : nest_level_is_free(m->analysis, plan->host, pair->host))
        return true;
    pair->is_parallel = false;
    if (!m->policy.may_serialize || !level_is_movable(host->dim.is_parallel ? host : guest))
        return refuse(m, FUSE_SERIALIZES, (Dependence){0});
    Nest *parallel = host->dim.is_parallel ? plan->host : plan->guest;
    bool loses_vectors =
        m->policy.for_speed &&
        is_innermost(m->analysis, parallel, host->dim.is_parallel ? pair->host : pair->guest);
    return !loses_vectors ||
           may_join_sum(m, parallel, parallel == plan->host ? plan->guest : plan->host, host) ||
           refuse(m, FUSE_UNPROFITABLE, (Dependence){0});
}

/* Nests that only read the same buffer gain if they go through it together. */
static bool reads_in_step(Matcher *m, const LevelPair *pair) {
    if (!m->policy.for_speed || m->sharing->conflicts.count || m->verdict->plan.pair_count)
        return true;
    AccessPair reads = m->sharing->shared_read;
    const Access *in_host = m->verdict->plan.guest_is_first ? reads.second : reads.first;
    Interval near = {-NEAR_DISTANCE, NEAR_DISTANCE};
    return (access_stride(in_host, m->host->levels[pair->host].dim.iv) != STRIDE_NONE &&
            range_within(distance_of(m, reads, near), near)) ||
           refuse(m, FUSE_UNPROFITABLE, (Dependence){0});
}

static bool try_pair(Matcher *m, LevelPair pair) {
    FusionPlan *plan = &m->verdict->plan;
    const Level *host = &m->host->levels[pair.host], *guest = &m->guest->levels[pair.guest];
    if (!find_positions(&m->analysis->linears, plan->guest_is_first ? guest : host,
                        plan->guest_is_first ? host : guest, &m->positions[plan->pair_count]))
        return refuse(m, FUSE_BOUNDS_DIFFER, (Dependence){0});
    if (!may_lead(m, pair.guest))
        return refuse(m, FUSE_BOUNDS_DIFFER, (Dependence){0});
    if (!settle_kind(m, &pair)) {
        keeps_dependences(m, false); /* a broken dependence is the better reason to give */
        return false;
    }
    if (!keeps_dependences(m, pair.is_parallel || host->is_unsigned) || !reads_in_step(m, &pair))
        return false;
    plan->pairs[plan->pair_count++] = pair;
    return true;
}

static bool pair_level(Matcher *m, size_t host_level) {
    for (size_t g = 0; g < m->guest->count; g++)
        if (!m->guest->levels[g].is_unit && !is_paired(&m->verdict->plan, g) &&
            try_pair(m, (LevelPair){.host = (uint16_t)host_level, .guest = (uint16_t)g}))
            return true;
    return false;
}

static size_t wide_levels(const Band *band, size_t end) {
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += !band->levels[i].is_unit;
    return count;
}

static bool outer_runs_once(const Band *band) {
    return band_skip_units(band, 0) >= loop_dim_count(band->outer);
}

/* A loop with results can be neither split nor moved into another. */
static bool results_fit(const Matcher *m) {
    const FusionPlan *plan = &m->verdict->plan;
    const Op *host = plan->host->op, *guest = plan->guest->op;
    if (host->result_count && plan->pair_count < wide_levels(m->host, m->host->count))
        return false;
    if (!guest->result_count)
        return true;
    bool is_parallel = m->host->levels->dim.is_parallel || m->guest->levels->dim.is_parallel;
    return plan->pair_count == wide_levels(m->guest, m->guest->count) &&
           host->result_count + guest->result_count <= MAX_RESULTS &&
           (!is_parallel || op_kind(host) == op_kind(guest));
}

static bool spoils_blocking(const Matcher *m, Nest *nest) {
    const Band *band = nest_band(m->analysis, nest);
    size_t parallel = 0;
    while (parallel < m->verdict->plan.pair_count && m->verdict->plan.pairs[parallel].is_parallel)
        parallel++;
    return parallel < wide_levels(band, band_parallel_depth(band)) &&
           nest_is_contraction(m->analysis, nest);
}

static Verdict match(Analysis *analysis, FusionPolicy policy, const Sharing *sharing, Nest *host,
                     Nest *guest, bool guest_is_first) {
    LinearPair positions[MAX_FUSED_LEVELS];
    Verdict verdict = {.reason = FUSE_BOUNDS_DIFFER};
    Matcher m = {.analysis = analysis,
                 .policy = policy,
                 .sharing = sharing,
                 .positions = positions,
                 .verdict = &verdict};
    FusionPlan *plan = &verdict.plan;
    plan->host = host;
    plan->guest = guest;
    plan->guest_is_first = guest_is_first;
    m.host = nest_band(m.analysis, host);
    m.guest = nest_band(m.analysis, guest);
    size_t level = band_skip_units(m.host, 0);
    while (level < m.host->count && plan->pair_count < MAX_FUSED_LEVELS && pair_level(&m, level))
        level = band_skip_units(m.host, level + 1);
    if (plan->pair_count == 0 && !(outer_runs_once(m.host) && outer_runs_once(m.guest)))
        return verdict;
    if (!results_fit(&m))
        verdict.reason = verdict.dependence.source ? verdict.reason : FUSE_RESULTS_DIFFER;
    else if (m.policy.for_speed && (spoils_blocking(&m, host) || spoils_blocking(&m, guest)))
        verdict.reason = FUSE_UNPROFITABLE;
    else
        verdict.reason = FUSE_OK;
    return verdict;
}

static bool uses_result(const Op *user, const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        for (const Use *use = op_result(op, i)->uses; use; use = use->next)
            if (op_contains(user, use->user))
                return true;
    return false;
}

static bool touches_exposed(const Footprint *footprint) {
    for (size_t i = 0; i < footprint->accesses.count; i++)
        if (access_is_exposed(&footprint->accesses.items[i]))
            return true;
    return footprint->unknown != NULL;
}

Verdict fusion_screen(const Nest *first, const Nest *second, const Sharing *sharing) {
    if (uses_result(second->op, first->op))
        return (Verdict){.reason = FUSE_USES_RESULT};
    /* An unknown op may end the program, so what follows it may run sooner only if it can't trap.
     */
    if (first->footprint.unknown && !op_is_speculatable(second->op))
        return (Verdict){.reason = FUSE_UNKNOWN_OP, .culprit = first->footprint.unknown};
    if (second->footprint.unknown && touches_exposed(&first->footprint))
        return (Verdict){.reason = FUSE_UNKNOWN_OP, .culprit = second->footprint.unknown};
    return (Verdict){.reason = sharing->is_cut_short ? FUSE_TOO_LARGE : FUSE_OK};
}

static bool is_flat_and_plain(const Nest *nest) {
    return nest->loop_count == 1 && !nest->makes_memrefs && nest->op->result_count == 0;
}

static bool are_simple_twins(Analysis *analysis, Nest *first, Nest *second) {
    if (!is_flat_and_plain(first) || !is_flat_and_plain(second))
        return false;
    const Band *a = nest_band(analysis, first), *b = nest_band(analysis, second);
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (!same_span(&a->levels[i], &b->levels[i]))
            return false;
    return a->count == b->count;
}

static bool are_of_one_dialect(Analysis *analysis, Nest *first, Nest *second) {
    const Band *a = nest_band(analysis, first), *b = nest_band(analysis, second);
    size_t affine = 0;
    for (size_t i = 0; i < a->count; i++)
        affine += loop_is_affine(a->levels[i].op);
    for (size_t i = 0; i < b->count; i++)
        affine += loop_is_affine(b->levels[i].op);
    return affine == 0 || affine == a->count + b->count;
}

static Verdict judge(Analysis *analysis, Nest *first, Nest *second, FusionPolicy policy,
                     Sharing sharing) {
    Verdict verdict = fusion_screen(first, second, &sharing);
    if (verdict.reason != FUSE_OK)
        return verdict;
    if (!sharing.conflicts.count && !sharing.shared_read.first &&
        (policy.for_speed || !policy.are_adjacent || !are_simple_twins(analysis, first, second)))
        return (Verdict){.reason = FUSE_NO_SHARED_DATA};
    const Op *affine_only = first->affine_only ? first->affine_only : second->affine_only;
    if (affine_only && !are_of_one_dialect(analysis, first, second))
        return (Verdict){.reason = FUSE_STAYS_AFFINE, .culprit = affine_only};

    /* Only the guest is walked again, so a long chain takes linear time if it is the smaller. */
    bool has_results = first->op->result_count || second->op->result_count;
    bool guest_is_first = has_results
                              ? !first->op->result_count
                              : second->size > MAX_SWAPPED_GUEST && second->size > first->size;
    Nest *host = guest_is_first ? second : first, *guest = guest_is_first ? first : second;
    verdict = match(analysis, policy, &sharing, host, guest, guest_is_first);
    if (verdict.reason == FUSE_OK || has_results || host->size > MAX_SWAPPED_GUEST ||
        host->band.count == 1)
        return verdict;
    Verdict swapped = match(analysis, policy, &sharing, guest, host, !guest_is_first);
    return swapped.reason == FUSE_OK ? swapped : verdict;
}

static const Linear *outer_trips(Analysis *analysis, Nest *nest) {
    const Band *band = nest_band(analysis, nest);
    size_t level = band_skip_units(band, 0);
    return band->levels[level < band->count ? level : 0].trips;
}

Verdict fusion_check(Analysis *analysis, Nest *first, Nest *second, FusionPolicy policy) {
    Sharing sharing = nests_share(analysis, first, second);
    AccessPair shared = sharing.conflicts.count ? *sharing.conflicts.items : sharing.shared_read;
    Verdict verdict = judge(analysis, first, second, policy, sharing);
    verdict.shared = shared;
    if (verdict.reason == FUSE_BOUNDS_DIFFER) {
        verdict.trips[0] = outer_trips(analysis, first);
        verdict.trips[1] = outer_trips(analysis, second);
    }
    return verdict;
}
