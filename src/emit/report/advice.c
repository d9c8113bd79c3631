/* Each rule gives a clause or NULL. They stand in the order of what they usually gain. */
#include "emit/report/profile.h"

#include "analysis/stride.h"
#include "analysis/sums.h"

typedef const char *(*Rule)(const NestProfile *p, ReportOptions options);

static unsigned line_of(const NestProfile *p, const Op *op) {
    return diagnostics_place(&p->analysis->cx->diagnostics, op->offset).line;
}

static const char *for_overlap(const NestProfile *p, ReportOptions options) {
    Dependence d = p->lanes.dependence;
    if (!options.args_may_alias || p->lanes.reason != LANES_DEPENDENCE ||
        memref_root(d.source->memref) == memref_root(d.sink->memref))
        return NULL;
    return text_format(p->analysis->arena, "leaving out -args-may-alias, under which %s",
                       lanes_describe(p->analysis, &p->lanes));
}

/* A nest that could walk along what it writes, but walks across it. That costs it its vectors even
 * while the lines stay in the cache. */
static const Op *store_across_rows(const NestProfile *p) {
    const Op *inner = p->hottest, *outer = op_is_loop(inner) ? op_enclosing_loop(inner) : NULL;
    if (!outer || !op_contains(p->op, outer) || !loop_dim_count(inner) || !loop_dim_count(outer))
        return NULL;
    for (const Op *op = op_body(inner)->first; op; op = op->next) {
        if (!op_is_store(op))
            continue;
        Access access = access_of(p->analysis, op);
        if (access_stride(&access, op_body(inner)->args[loop_dim_count(inner) - 1]) == STRIDE_FAR &&
            access_stride(&access, op_body(outer)->args[loop_dim_count(outer) - 1]) == STRIDE_UNIT)
            return op;
    }
    return NULL;
}

static const char *for_stride(const NestProfile *p, ReportOptions options) {
    (void)options;
    const Op *strided =
        p->strided && p->bottleneck == BOUND_BY_MEMORY ? p->strided : store_across_rows(p);
    if (!strided)
        return NULL;
    Access access = access_of(p->analysis, strided);
    return text_format(p->analysis->arena,
                       "interchange or tile, or another layout: in the loop at line %u, %s takes "
                       "a new cache line each time",
                       line_of(p, p->hottest), access_describe(p->analysis, &access));
}

/* Where its data passes through the core's caches four times or more. */
static const char *for_reuse(const NestProfile *p, ReportOptions options) {
    (void)options;
    Arena *arena = p->analysis->arena;
    if (p->bottleneck != BOUND_BY_MEMORY || p->traffic.value < 4 * p->touched.value)
        return NULL;
    return text_format(
        arena, "tiles, since it fetches its data again and again: -loop=%u -pass='tile{sizes=...}'",
        line_of(p, p->op));
}

static const char *for_exact_floats(const NestProfile *p, ReportOptions options) {
    LanesReason reason = p->lanes.reason;
    if (options.fast_math || p->bottleneck == BOUND_BY_MEMORY)
        return NULL;
    if (reason == LANES_FLOAT_ORDER || reason == LANES_EXACT_MATH)
        return text_format(p->analysis->arena, "-fast-math, for vectors in the loop at line %u: %s",
                           line_of(p, p->hottest), lanes_describe(p->analysis, &p->lanes));
    bool sums_in_memory = reason == LANES_DEPENDENCE &&
                          update_of(p->analysis, p->lanes.dependence.source->op, true).store;
    return sums_in_memory ? "-fast-math, which lets its sum be reordered" : NULL;
}

static const char *for_threads(const NestProfile *p, ReportOptions options) {
    Analysis *analysis = p->analysis;
    if (p->threaded || analysis->machine->threads == 1 || !loop_is_sequential(p->op) ||
        p->arithmetic.value < (double)analysis->machine->thread_work)
        return NULL;
    if (sums_of(analysis, p->op, options.fast_math).are_all_ties)
        return "threads, which -O or -pass='parallelize{sums}' gives it";
    if (sums_of(analysis, p->op, true).are_all_ties)
        return "-fast-math, which lets threads share its sums";
    Footprint footprint = footprint_of(analysis, p->op);
    if (footprint.unknown)
        return text_format(analysis->arena, "threads, but the effects of '%s' at %s are unknown",
                           footprint.unknown->info->name.chars,
                           op_place_describe(analysis, footprint.unknown));
    Dependence d = dependence_across(analysis, &footprint, p->op, op_body(p->op)->args[0]);
    if (!d.source)
        return "threads, but each iteration needs a value from the one before";
    return text_format(analysis->arena, "threads, but %s meets %s in another iteration (%s)",
                       access_describe(analysis, d.source), access_describe(analysis, d.sink),
                       distance_describe(analysis, d.distance));
}

static const char *for_vectors(const NestProfile *p, ReportOptions options) {
    (void)options;
    LanesReason reason = p->lanes.reason;
    if (reason == LANES_OK || reason == LANES_EXPLICIT || reason == LANES_TOO_SHORT ||
        (p->bottleneck == BOUND_BY_MEMORY && reason != LANES_STRIDE))
        return NULL;
    return text_format(p->analysis->arena, "%s for the loop at line %u: %s",
                       reason == LANES_STRIDE ? "another layout or order" : "vectors",
                       line_of(p, p->hottest), lanes_describe(p->analysis, &p->lanes));
}

static const char *for_target(const NestProfile *p, ReportOptions options) {
    if (p->bottleneck == BOUND_BY_MEMORY || p->lanes.reason != LANES_EXPLICIT)
        return NULL;
    if (!options.fast_math)
        return "-fast-math, which lets its multiplications and additions fuse";
    return p->analysis->cx->machine ? NULL : "-target=native, which fits its tile to the registers";
}

const char *profile_advice(const NestProfile *profile, ReportOptions options) {
    static const Rule rules[] = {for_overlap, for_stride,  for_reuse, for_exact_floats,
                                 for_threads, for_vectors, for_target};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const char *advice = rules[i](profile, options);
        if (advice)
            return advice;
    }
    return profile->bottleneck == BOUND_BY_MEMORY
               ? "only less data: narrower types, or fusion with a neighbour (see -explain)"
               : "only less arithmetic";
}
