/* A verdict in words, for -explain and for pictures. */
#include "analysis/fusion.h"

#include "analysis/storage.h"

#include <stdlib.h>

/* The delays, and the differences between trip counts, for which fuse{shift} is worth a try. */
enum { SMALL_SPREAD = 2, SMALL_DIFFERENCE = 32 };

static const char *describe_dependence(Analysis *analysis, const Verdict *verdict) {
    const Dependence *d = &verdict->dependence;
    const char *source = access_describe(analysis, d->source);
    const char *sink = access_describe(analysis, d->sink);
    const char *distance = distance_describe(analysis, d->distance);
    if (verdict->reason == FUSE_REVERSES)
        return text_format(analysis->arena, "%s would precede %s (%s)", sink, source, distance);
    if (verdict->reason == FUSE_RACES)
        return text_format(analysis->arena, "%s would race with %s in a parallel loop (%s)", sink,
                           source, distance);
    bool by_flag = analysis->aliases->arguments_overlap &&
                   memref_root(d->source->memref) != memref_root(d->sink->memref);
    return text_format(analysis->arena,
                       "%s may touch what %s touches in another iteration (distance unknown)%s",
                       sink, source, by_flag ? "; the function's arguments may overlap" : "");
}

static const char *describe_bounds(Analysis *analysis, const Verdict *verdict) {
    int64_t first, second;
    if (linear_as_constant(verdict->trips[0], &first) &&
        linear_as_constant(verdict->trips[1], &second) && first != second)
        return text_format(analysis->arena, "their outer loops run %lld and %lld times",
                           (long long)(first > 0 ? first : 0),
                           (long long)(second > 0 ? second : 0));
    return "their outer loops are not known to run equally often";
}

static const char *describe_reason(Analysis *analysis, const Verdict *verdict) {
    switch (verdict->reason) {
    case FUSE_OK:
        return "nothing stands in the way";
    case FUSE_NO_SHARED_DATA:
        return "they share no data";
    case FUSE_BOUNDS_DIFFER:
        return describe_bounds(analysis, verdict);
    case FUSE_USES_RESULT:
        return "the second uses a result of the first";
    case FUSE_UNKNOWN_OP:
        return text_format(analysis->arena, "the effects of '%s' at %s are unknown",
                           verdict->culprit->info->name.chars,
                           op_place_describe(analysis, verdict->culprit));
    case FUSE_STAYS_AFFINE:
        return text_format(
            analysis->arena, "they mix scf and affine loops, and '%s' at %s needs affine ones",
            verdict->culprit->info->name.chars, op_place_describe(analysis, verdict->culprit));
    case FUSE_TOO_LARGE:
        return "they have too many accesses to one buffer to compare";
    case FUSE_RESULTS_DIFFER:
        return "their results can't be carried by one loop";
    case FUSE_SERIALIZES:
        return "a parallel loop would become sequential";
    case FUSE_DECLINED:
        return verdict->objection;
    default:
        return describe_dependence(analysis, verdict);
    }
}

static bool shift_may_help(const Verdict *verdict) {
    Range distance = verdict->dependence.distance;
    int64_t difference;
    if (verdict->reason == FUSE_BOUNDS_DIFFER)
        return verdict->shared.first && access_writes(verdict->shared.first) &&
               linear_difference(verdict->trips[0], verdict->trips[1], &difference) &&
               difference >= -SMALL_DIFFERENCE && difference <= SMALL_DIFFERENCE &&
               (verdict->trips[0]->count || 4 * llabs(difference) <= verdict->trips[0]->constant);
    if (verdict->reason == FUSE_REVERSES || verdict->reason == FUSE_RACES)
        return distance.has_min && distance.has_max &&
               (uint64_t)distance.max - (uint64_t)distance.min <= SMALL_SPREAD;
    return verdict->reason == FUSE_SERIALIZES;
}

const char *verdict_describe(Analysis *analysis, const Verdict *verdict, bool is_shift_untried) {
    const char *words = describe_reason(analysis, verdict);
    if (verdict->reason < FUSE_REVERSES && verdict->shared.first)
        words = text_format(analysis->arena, "%s, so %s and %s stay apart", words,
                            access_describe(analysis, verdict->shared.first),
                            access_describe(analysis, verdict->shared.second));
    if (verdict->reason == FUSE_DECLINED)
        return text_format(analysis->arena, "%s; fuse without for-speed may allow it", words);
    return is_shift_untried && shift_may_help(verdict)
               ? text_format(analysis->arena, "%s; fuse{shift} may allow it", words)
               : words;
}
