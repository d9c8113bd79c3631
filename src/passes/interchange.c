/* The interchange pass: puts the levels of each innermost band in the order of memory. Nests over
 * the same buffers then agree, which is also what lets them fuse. */
#include "analysis/dependence.h"
#include "analysis/locality.h"
#include "analysis/reduction.h"
#include "passes/pass.h"
#include "transform/loops.h"
#include "transform/repair.h"

enum { OPTION_SUMS_INSIDE };
enum { MAX_LEVELS = 16, SHORT_LOOP = 8, MAX_ACCESSES = 256 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Nest nest;
    Band band;
    bool is_free[MAX_LEVELS];
    int64_t reach[MAX_LEVELS]; /* how far a step moves in memory, summed over the accesses */
    size_t order[MAX_LEVELS];
} Orderer;

static int64_t access_reach(const Access *access, const Value *iv) {
    Stride stride = access_stride(access, iv);
    int64_t reach = stride == STRIDE_FAR ? 8 : stride == STRIDE_UNIT;
    bool is_past = false;
    for (size_t d = 0; stride == STRIDE_FAR && access->subscripts && d < access_rank(access); d++) {
        reach += is_past && access->base->type->shape[d] != 1 ? 8 : 0;
        is_past |= linear_mentions(access->subscripts[d], iv);
    }
    return reach * (access_writes(access) ? 3 : 2);
}

static bool is_product(Orderer *o) {
    Contraction contraction = contraction_of(o->analysis, &o->nest, o->is_free);
    return contraction.has_reuse && !contraction.writes_along_sum;
}

static void choose_order(Orderer *o) {
    bool sums_inside = o->run->options[OPTION_SUMS_INSIDE].is_set && is_product(o);
    /* Short sums that are innermost, such as a pooling's window, are best left there. */
    size_t end = o->band.count;
    while (end > 0 && !o->is_free[end - 1] &&
           level_estimated_trips(&o->band.levels[end - 1]) <= SHORT_LOOP)
        end--;
    for (size_t i = 0; i < o->band.count; i++) {
        for (size_t k = 0; k < o->nest.footprint.accesses.count; k++)
            o->reach[i] +=
                access_reach(&o->nest.footprint.accesses.items[k], o->band.levels[i].dim.iv);
        if (o->band.levels[i].is_unit || (o->reach[i] == 0 && i + 1 < o->band.count))
            o->reach[i] = INT64_MAX;
        if (i >= end || (sums_inside && !o->is_free[i]))
            o->reach[i] = -1;
        size_t at = i;
        for (; at > 0 && o->reach[o->order[at - 1]] < o->reach[i]; at--)
            o->order[at] = o->order[at - 1];
        o->order[at] = i;
    }
}

/* Whether the pair's dependences point the same way at every level, and so survive any order. */
static bool survives_any_order(const Orderer *o, const Access *a, const Access *b,
                               Range *evidence) {
    size_t forward = 0, backward = 0, crossed = 0;
    for (size_t i = 0; i < o->band.count; i++) {
        const Linear *iv = linear_of(&o->analysis->linears, o->band.levels[i].dim.iv);
        DependenceQuery query = {
            .first_scope = o->nest.op, .second_scope = o->nest.op, .measured = {iv, iv}};
        Range range = o->is_free[i] ? (Range){.is_empty = true}
                                    : dependence_distance(o->analysis, a, b, &query);
        forward += !range_within(range, (Interval){INT64_MIN, 0});
        backward += !range_within(range, (Interval){0, INT64_MAX});
        crossed += !range_within(range, (Interval){0, 0});
        *evidence = range.is_empty ? *evidence : range;
    }
    return crossed <= 1 || forward == 0 || backward == 0;
}

static Dependence find_obstacle(const Orderer *o) {
    const AccessVec *all = &o->nest.footprint.accesses;
    for (const Access *write = all->items; write < all->items + all->count; write++) {
        if (!access_writes(write))
            continue;
        Update update = update_of(o->analysis, write->op, o->run->settings.fast_math);
        for (const Access *other = all->items; other < all->items + all->count; other++) {
            Range distance = {0};
            if (other->op != update.load && other->op != update.store &&
                !survives_any_order(o, write, other, &distance))
                return (Dependence){write, other, distance};
        }
    }
    return (Dependence){0};
}

/* Free levels may go anywhere. The others may change places only if no dependence minds. */
static void keep_legal(Orderer *o) {
    bool is_reordered = false, has_parallel = false;
    for (size_t i = 0, last = 0; i < o->band.count; i++) {
        size_t level = o->order[i];
        if (o->is_free[level])
            continue;
        is_reordered |= level < last;
        has_parallel |= o->band.levels[level].dim.is_parallel;
        last = level;
    }
    Dependence obstacle = is_reordered ? find_obstacle(o) : (Dependence){0};
    if (!is_reordered || (!obstacle.source && !has_parallel))
        return;
    if (obstacle.source && o->run->settings.explain)
        pass_explain(o->run, o->nest.op, "sequential loops keep their order: %s and %s meet (%s)%s",
                     access_describe(o->analysis, obstacle.source),
                     access_describe(o->analysis, obstacle.sink),
                     distance_describe(o->analysis, obstacle.distance),
                     !o->run->settings.fast_math &&
                             update_of(o->analysis, obstacle.source->op, true).store
                         ? "; -fast-math may allow it"
                         : "");
    for (size_t i = 0, next = 0; i < o->band.count; i++) {
        if (o->is_free[o->order[i]])
            continue;
        while (o->is_free[next])
            next++;
        o->order[i] = next++;
    }
}

/* Units may stand anywhere, so moving only them is no gain. */
static bool changes_order(const Orderer *o) {
    for (size_t i = 0, last = 0; i < o->band.count; i++) {
        if (o->band.levels[o->order[i]].is_unit)
            continue;
        if (o->order[i] < last)
            return true;
        last = o->order[i];
    }
    return false;
}

static bool interchange_band(PassRun *run, Analysis *analysis, Op *op) {
    Orderer o = {.run = run, .analysis = analysis, .nest = nest_summarise(analysis, op)};
    o.band = *nest_band(analysis, &o.nest);
    if (o.band.count < 2 || o.band.count > MAX_LEVELS || op->result_count ||
        o.nest.footprint.unknown || o.nest.footprint.accesses.count > MAX_ACCESSES)
        return false;
    for (size_t i = 0; i < o.band.count; i++)
        o.is_free[i] = nest_level_is_free(analysis, &o.nest, i);
    choose_order(&o);
    keep_legal(&o);
    if (!changes_order(&o))
        return false;
    LoopDim dims[MAX_LEVELS];
    const char *order = "";
    for (size_t i = 0; i < o.band.count; i++) {
        dims[i] = o.band.levels[o.order[i]].dim;
        if (run->settings.explain)
            order = text_format(run->arena, "%s%s%zu", order, i ? ", " : "", o.order[i]);
    }
    pass_explain(run, op, "interchanged: its levels now run in the order %s", order);
    nest_rebuild(run->cx, run->arena, o.band.outer, o.band.inner, dims, o.band.count, 0);
    return true;
}

static void interchange_function(PassRun *run, Op *function) {
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    OpVec bands = bands_in(analysis, function);
    size_t count = 0;
    for (size_t i = 0; i < bands.count; i++)
        if (op_is_flat(band_of(analysis, bands.items[i]).inner))
            count += interchange_band(run, analysis, bands.items[i]);
    if (count)
        function_repair(run->cx, run->arena, function);
    run->changes += count;
}

static const OptionInfo options[] = {
    [OPTION_SUMS_INSIDE] = {"sums-inside", OPTION_FLAG,
                            "in nests like a matrix product, puts the sums innermost, for block",
                            0},
};

const PassInfo interchange_pass = {.name = "interchange",
                                   .summary =
                                       "Orders a nest's loops for unit stride and for fusion.",
                                   .change_noun = "nests reordered",
                                   .options = options,
                                   .option_count = COUNT_OF(options),
                                   .run = interchange_function};
