/* The interchange pass: puts the loops of each innermost perfect nest in the order of memory. Nests
 * over the same buffers then agree, which is also what lets them fuse.
 *
 *   for j                       for i
 *     for i             ->        for j
 *       A[i, j] = 0                 A[i, j] = 0
 */
#include "analysis/contraction.h"
#include "analysis/cost.h"
#include "analysis/stride.h"
#include "passes/pass.h"
#include "transform/primitives/permute.h"

enum { OPTION_SUMS_INSIDE, OPTION_ORDER };

/* A store also has to read its line, and to write it back. */
enum { LOAD_WEIGHT = 2, STORE_WEIGHT = 3 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    const Op *function;
    Op *outer;
    ValueVec ivs;
    Nest nest;
    bool is_free[MAX_NEST_DEPTH]; /* it carries no dependence, at any depth */
} Orderer;

/* How far a step takes the access: a gather for each dimension that it leaps over. */
static int64_t access_leap(const Machine *machine, const Access *access, const Value *iv) {
    Stride stride = access_stride(access, iv);
    int64_t leap = stride == STRIDE_FAR ? machine->gather_cost : stride == STRIDE_UNIT;
    bool is_past = false;
    for (size_t d = 0; stride == STRIDE_FAR && access->subscripts && d < access_rank(access); d++) {
        leap += is_past && access->base->type->shape[d] != 1 ? machine->gather_cost : 0;
        is_past |= linear_mentions(access->subscripts[d], iv);
    }
    return leap * (access_writes(access) ? STORE_WEIGHT : LOAD_WEIGHT);
}

static bool runs_once(Analysis *analysis, Value *iv) {
    return linear_is(span_trip_count(&analysis->linears, loop_span(analysis, iv)), 1);
}

static bool is_product(Orderer *o) {
    if (nest_band(o->analysis, &o->nest)->count != o->ivs.count)
        return false;
    return contraction_is_product(contraction_of(o->analysis, &o->nest, o->is_free));
}

/* The longest leaps go outermost. `order` gets the present depth of each loop. */
static void choose_order(Orderer *o, size_t *order) {
    const Machine *machine = o->run->machine;
    const AccessVec *accesses = &o->nest.footprint.accesses;
    bool has_sums_inside = o->run->options[OPTION_SUMS_INSIDE].is_set && is_product(o);
    /* Short sums that are innermost, such as a pooling's window, are best left there. */
    size_t end = o->ivs.count;
    while (end > 0 && !o->is_free[end - 1] &&
           cost_trips(o->analysis, loop_span(o->analysis, o->ivs.items[end - 1])).value <=
               (double)machine->ops_in_flight)
        end--;
    int64_t leaps[MAX_NEST_DEPTH] = {0};
    for (size_t i = 0; i < o->ivs.count; i++) {
        for (size_t k = 0; k < accesses->count; k++)
            leaps[i] += access_leap(machine, &accesses->items[k], o->ivs.items[i]);
        if (runs_once(o->analysis, o->ivs.items[i]) || (leaps[i] == 0 && i + 1 < o->ivs.count))
            leaps[i] = INT64_MAX;
        if (i >= end || (has_sums_inside && !o->is_free[i]))
            leaps[i] = -1;
        size_t at = i;
        for (; at > 0 && leaps[order[at - 1]] < leaps[i]; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
}

/* Loops that run once may stand anywhere, so moving only them is no gain. */
static bool changes_order(const Orderer *o, const size_t *order) {
    for (size_t i = 0, last = 0; i < o->ivs.count; i++) {
        if (runs_once(o->analysis, o->ivs.items[order[i]]))
            continue;
        if (order[i] < last)
            return true;
        last = order[i];
    }
    return false;
}

static Permutation plan_order(const Orderer *o, const size_t *order, bool fast_math) {
    Value *ivs[MAX_NEST_DEPTH];
    for (size_t i = 0; i < o->ivs.count; i++)
        ivs[i] = o->ivs.items[order[i]];
    return permutation_plan(o->analysis, o->outer, (ValueList){ivs, o->ivs.count}, fast_math);
}

static void explain_order(const Orderer *o, const size_t *order, Refusal refusal) {
    Arena *arena = o->run->arena;
    const char *list = "";
    for (size_t i = 0; i < o->ivs.count; i++)
        list = text_format(arena, "%s%s%zu", list, i ? ", " : "", order[i]);
    if (!refusal.reason) {
        pass_explain(o->run, o->outer, "interchanged: its levels now run in the order %s", list);
        return;
    }
    const char *advice = plan_order(o, order, true).refusal.reason ? "" : "; -fast-math allows it";
    pass_refuse(o->run, o->function, o->outer, text_format(arena, "not put in the order %s", list),
                text_format(arena, "%s%s", refusal_describe(o->analysis, refusal), advice));
}

static bool try_order(const Orderer *o, const size_t *order) {
    PassRun *run = o->run;
    Permutation plan = plan_order(o, order, run->settings.fast_math);
    if (run->settings.explain || pass_is_aimed(o->function))
        explain_order(o, order, plan.refusal);
    if (plan.refusal.reason)
        return false;
    nest_permute(o->analysis, &plan);
    run->changes++;
    return true;
}

/* Returns whether that changed the order. */
static bool restore_sequential_loops(const Orderer *o, size_t *order) {
    bool has_changed = false;
    for (size_t i = 0, next = 0; i < o->ivs.count; i++) {
        if (o->is_free[order[i]])
            continue;
        while (o->is_free[next])
            next++;
        has_changed |= order[i] != next;
        order[i] = next++;
    }
    return has_changed;
}

static bool order_by_memory(Orderer *o) {
    o->nest = nest_summarise(o->analysis, o->outer);
    if (o->nest.footprint.unknown || o->nest.footprint.accesses.count > MAX_REFERENCES)
        return false;
    bool is_all_parallel = true;
    for (size_t i = 0; i < o->ivs.count; i++) {
        is_all_parallel &= iv_is_parallel(o->ivs.items[i]);
        o->is_free[i] =
            is_all_parallel ||
            !dependence_across(o->analysis, &o->nest.footprint, o->outer, o->ivs.items[i]).source;
    }
    size_t order[MAX_NEST_DEPTH];
    choose_order(o, order);
    return !changes_order(o, order) || try_order(o, order) ||
           (restore_sequential_loops(o, order) && changes_order(o, order) && try_order(o, order));
}

static bool is_permutation(const OptionValue *listed) {
    uint64_t seen = 0;
    for (size_t i = 0; i < listed->count && listed->count <= MAX_NEST_DEPTH; i++)
        seen |=
            (size_t)listed->integers[i] < listed->count ? UINT64_C(1) << listed->integers[i] : 0;
    return listed->count <= MAX_NEST_DEPTH && seen + 1 == UINT64_C(1) << listed->count;
}

static bool order_as_listed(Orderer *o, const OptionValue *listed) {
    if (listed->count > o->ivs.count)
        return false;
    size_t order[MAX_NEST_DEPTH];
    for (size_t i = 0; i < o->ivs.count; i++)
        order[i] = i < listed->count ? (size_t)listed->integers[i] : i;
    if (changes_order(o, order))
        try_order(o, order);
    return true;
}

/* Where the whole nest can't be ordered, that within its outermost loop still may be. */
static void interchange_nest(PassRun *run, Analysis *analysis, const Op *function, Op *outer) {
    const OptionValue *listed = &run->options[OPTION_ORDER];
    Orderer o = {run, analysis, function, outer, perfect_nest_of(run->arena, outer), {0}, {0}};
    if (o.ivs.count >= 2 && outer->result_count == 0 && op_starts_band(outer) &&
        (listed->is_set ? order_as_listed(&o, listed)
                        : op_is_flat(value_loop(VEC_LAST(&o.ivs))) && order_by_memory(&o)))
        return;
    if (listed->is_set && pass_is_aimed(function)) {
        pass_refuse(run, function, outer, "not interchanged",
                    "its perfect nest has too few loops; distribute may make it deeper");
        return;
    }
    OpVec inner = outermost_loops_in(run->arena, outer);
    for (size_t i = 0; i < inner.count; i++)
        interchange_nest(run, analysis, function, inner.items[i]);
}

static void interchange_function(PassRun *run, Op *function) {
    const OptionValue *listed = &run->options[OPTION_ORDER];
    if (listed->is_set && !is_permutation(listed))
        context_fail(run->cx, NO_OFFSET,
                     "the order of 'interchange' must name each of the levels 0 to %zu once",
                     listed->count - 1);
    pass_for_each_nest(run, function, interchange_nest);
}

static const OptionInfo options[] = {
    [OPTION_SUMS_INSIDE] = {"sums-inside", OPTION_FLAG,
                            "in nests like a matrix product, puts the sums innermost, for block",
                            0},
    [OPTION_ORDER] = {"order", OPTION_INTEGERS,
                      "the outermost levels of each perfect nest, from 0, in their new order", 0},
};

const PassInfo interchange_pass = {.name = "interchange",
                                   .summary =
                                       "Orders a nest's loops for unit stride and for fusion.",
                                   .change_noun = "nests reordered",
                                   .options = options,
                                   .option_count = COUNT_OF(options),
                                   .run = interchange_function};
