/* Levels are paired from the outside in. Given that all outer pairs are in the same iteration, a
 * dependence must not point backwards at a sequential pair, and must stay within one iteration at a
 * parallel pair. Together those keep every source before its sink. */
#include "analysis/fusion.h"

#include "analysis/effects.h"
#include "support/checked.h"

/* Both keep a long chain of fusions linear: each merge rebuilds a loop's list of results, and walks
 * the guest again. */
enum { MAX_RESULTS = 64, MAX_SWAPPED_GUEST = 256 };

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

Range fusion_distance(const FusionStep *step, AccessPair accesses, Interval harmless) {
    const FusionPlan *plan = step->plan;
    DependenceQuery query = {.first_scope = (plan->guest_is_first ? plan->guest : plan->host)->op,
                             .second_scope = (plan->guest_is_first ? plan->host : plan->guest)->op,
                             .equal = step->positions,
                             .equal_count = plan->pair_count,
                             .measured = step->positions[plan->pair_count],
                             .harmless = harmless};
    return dependence_distance(step->analysis, accesses.first, accesses.second, &query);
}

static bool keeps_dependences(Matcher *m, const FusionStep *step, bool needs_one_iteration) {
    Interval harmless = {0, needs_one_iteration ? 0 : INT64_MAX};
    for (size_t i = 0; i < m->sharing->conflicts.count; i++) {
        AccessPair pair = m->sharing->conflicts.items[i];
        Range distance = fusion_distance(step, pair, harmless);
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

/* Whether the guest's level may go outside those before it that are still unpaired. */
static bool may_lead(Matcher *m, FusionStep *step) {
    Nest *guest = m->verdict->plan.guest;
    size_t level = step->pair.guest;
    bool crosses_serial = false;
    for (size_t i = 0; i < level; i++) {
        if (m->guest->levels[i].is_unit || is_paired(&m->verdict->plan, i))
            continue;
        step->moves_outward = true;
        crosses_serial |= !nest_level_is_free(m->analysis, guest, i);
    }
    if (step->moves_outward && guest->op->result_count)
        return false;
    return !crosses_serial || nest_level_is_free(m->analysis, guest, level);
}

/* Decides whether the pair is parallel. False if it can be neither. */
static bool settle_kind(Matcher *m, FusionStep *step) {
    const FusionPlan *plan = &m->verdict->plan;
    LevelPair *pair = &step->pair;
    const Level *host = &m->host->levels[pair->host], *guest = &m->guest->levels[pair->guest];
    pair->is_parallel = host->dim.is_parallel || guest->dim.is_parallel;
    if (host->dim.is_parallel == guest->dim.is_parallel)
        return true;
    if (host->dim.is_parallel ? nest_level_is_free(m->analysis, plan->guest, pair->guest)
                              : nest_level_is_free(m->analysis, plan->host, pair->host))
        return true;
    pair->is_parallel = false;
    step->serializes = true;
    return (m->policy.may_serialize && level_is_movable(host->dim.is_parallel ? host : guest)) ||
           refuse(m, FUSE_SERIALIZES, (Dependence){0});
}

static bool critic_accepts(Matcher *m, const FusionStep *step) {
    FusionCritic critic = m->policy.critic;
    const char *objection = critic.object_to_step ? critic.object_to_step(critic.data, step) : NULL;
    if (objection && !m->verdict->objection)
        m->verdict->objection = objection;
    return !objection || refuse(m, FUSE_DECLINED, (Dependence){0});
}

static bool try_pair(Matcher *m, LevelPair pair) {
    FusionPlan *plan = &m->verdict->plan;
    const Level *host = &m->host->levels[pair.host], *guest = &m->guest->levels[pair.guest];
    FusionStep step = {m->analysis, plan, m->sharing, m->positions, .pair = pair};
    if (!find_positions(&m->analysis->linears, plan->guest_is_first ? guest : host,
                        plan->guest_is_first ? host : guest, &m->positions[plan->pair_count]) ||
        !may_lead(m, &step))
        return refuse(m, FUSE_BOUNDS_DIFFER, (Dependence){0});
    /* The dependences are looked at in any case, as a broken one is the better reason to give. */
    bool has_kind = settle_kind(m, &step);
    if (!keeps_dependences(m, &step, has_kind && (step.pair.is_parallel || host->is_unsigned)) ||
        !has_kind || !critic_accepts(m, &step))
        return false;
    plan->pairs[plan->pair_count++] = step.pair;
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
    if (!results_fit(&m)) {
        verdict.reason = verdict.dependence.source ? verdict.reason : FUSE_RESULTS_DIFFER;
        return verdict;
    }
    FusionCritic critic = policy.critic;
    verdict.objection =
        critic.object_to_plan ? critic.object_to_plan(critic.data, analysis, plan) : NULL;
    verdict.reason = verdict.objection ? FUSE_DECLINED : FUSE_OK;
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
    return nest->loop_count == 1 && !nest->makes_views && nest->op->result_count == 0;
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
        policy.strangers != STRANGERS_ANY &&
        (policy.strangers == STRANGERS_NEVER || !are_simple_twins(analysis, first, second)))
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
