/* A verdict in words, for -explain and for pictures. */
#include "analysis/fusion.h"

#include "analysis/storage.h"

static const char *describe_dependence(Analysis *analysis, const Verdict *verdict) {
    const Dependence *d = &verdict->dependence;
    const char *source = access_describe(analysis, d->source);
    const char *sink = access_describe(analysis, d->sink);
    const char *distance = distance_describe(analysis, d->distance);
    bool is_small = d->distance.has_min && d->distance.has_max &&
                    (uint64_t)d->distance.max - (uint64_t)d->distance.min <= 2;
    const char *hint = is_small ? "; fuse{shift} may allow it" : "";
    if (verdict->reason == FUSE_REVERSES)
        return text_format(analysis->arena, "%s would precede %s (%s)%s", sink, source, distance,
                           hint);
    if (verdict->reason == FUSE_RACES)
        return text_format(analysis->arena, "%s would race with %s in a parallel loop (%s)%s", sink,
                           source, distance, hint);
    bool by_flag = analysis->aliases->arguments_overlap &&
                   memref_root(d->source->memref) != memref_root(d->sink->memref);
    return text_format(analysis->arena,
                       "%s may touch what %s touches in another iteration (distance unknown)%s",
                       sink, source, by_flag ? "; the function's arguments may overlap" : "");
}

const char *verdict_describe(Analysis *analysis, const Verdict *verdict) {
    switch (verdict->reason) {
    case FUSE_OK:
        return "nothing stands in the way";
    case FUSE_NO_SHARED_DATA:
        return "they share no data";
    case FUSE_BOUNDS_DIFFER:
        return "their outer loops are not known to run equally often";
    case FUSE_USES_RESULT:
        return "the second uses a result of the first";
    case FUSE_UNKNOWN_OP:
        return text_format(analysis->arena, "the effects of '%s' at %s are unknown",
                           verdict->culprit->info->name.chars,
                           op_place_describe(analysis, verdict->culprit));
    case FUSE_TOO_LARGE:
        return "they have too many accesses to one buffer to compare";
    case FUSE_RESULTS_DIFFER:
        return "their results can't be carried by one loop";
    case FUSE_SERIALIZES:
        return "a parallel loop would become sequential; fuse{shift} may allow it";
    case FUSE_UNPROFITABLE:
        return "the result is not expected to run faster; fuse without for-speed may allow it";
    default:
        return describe_dependence(analysis, verdict);
    }
}
