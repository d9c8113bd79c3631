/* The peel pass: splits a loop into one of full steps and one for the partial last step.
 *
 *                                      for i in 0..n - n mod 4 step 4
 *   for i in 0..n step 4        ->       S(i, 4)
 *     S(i, min(4, n - i))              for i in n - n mod 4..n step 4
 *                                        S(i, n - i)
 *
 * Outer loops go first, since settling their minima often leaves nothing to peel inside. */
#include "ir/affine_rules.h"
#include "passes/pass.h"
#include "passes/peel/divergence.h"
#include "passes/peel/extremes.h"
#include "passes/peel/split_point.h"
#include "transform/primitives/split.h"

enum { OPTION_DIMS, OPTION_SKIP_PARTIAL };

/* Of any one op. Each split doubles a nest, so without a limit the output grows exponentially. */
enum { MAX_COPIES = 64 };

typedef struct {
    PassRun *run;
    Analysis *analysis;
    bool skips_partial;
} Peeler;

static bool is_chosen(const Peeler *p, size_t dim) {
    const OptionValue *dims = &p->run->options[OPTION_DIMS];
    for (size_t i = 0; dims->is_set && i < dims->count; i++)
        if (dims->integers[i] == (int64_t)dim)
            return true;
    return !dims->is_set;
}

static bool divides_evenly(Linears *linears, Span span) {
    const Linear *length = linear_sub(linears, span.upper, span.lower);
    int64_t step;
    if (!length || !linear_as_constant(span.step, &step))
        return false;
    for (size_t i = 0; i < length->count; i++)
        if (length->terms[i].factor % step != 0)
            return false;
    return length->constant % step == 0;
}

/* Splitting any dimension but the first changes the order of the iterations. */
static const char *order_obstacle(const Peeler *p, const Loop *loop, size_t dim) {
    const Op *op = loop->op;
    for (size_t d = 0; d < dim; d++)
        if (!loop->dims[d].is_parallel && !loop->dims[dim].is_parallel)
            return "that would reorder the iterations of a reduction";
    bool keeps_order = dim == 0 || p->run->settings.fast_math || loop_is_opaque(op);
    for (size_t i = 0; i < op->result_count && !keeps_order; i++)
        if (!type_is_integer_or_index(op_result(op, i)->type))
            return "that would reassociate floats (see -fast-math)";
    return NULL;
}

/* Why the dimension is left whole, or NULL. */
static const char *obstacle(Peeler *p, const Loop *loop, size_t dim) {
    Linears *linears = &p->analysis->linears;
    const LoopDim *d = &loop->dims[dim];
    Span span = linear_span(linears, loop, dim);
    if (linear_interval(span.step).max <= 0)
        return "the step is not positive";
    if (divides_evenly(linears, span))
        return "the step divides the range";
    if (linear_proves_at_most(linears, span.upper, linear_add(linears, span.lower, span.step)))
        return "it takes one step at most";
    if (dim_has_maps(d) && !span_length_fits(linears, span))
        return "the length of the range may overflow";
    if (loop->inits.count < loop->op->result_count)
        return "an affine.parallel cannot start from another's results";
    if ((d->lower.map.result_count > 1 || d->upper.map.result_count > 1) &&
        !affine_is_convertible(loop->op))
        return "the split point is not affine";
    if (split_may_part_threads(p->analysis, loop))
        return "threads may meet in it, and its bounds may differ between them";
    return order_obstacle(p, loop, dim);
}

/* Leaves the full steps to `loop`, and returns the partial part, which follows it. Minima are
 * settled while both still have the whole range, in which the induction variable is no constant. */
static Op *split(Peeler *p, Op *loop, size_t dim, Span whole, SplitPoint point) {
    Analysis *analysis = p->analysis;
    Op *partial = loop_add_sequel(analysis, loop);
    extremes_settle(analysis->cx, &analysis->linears, loop, dim, whole, false);
    extremes_settle(analysis->cx, &analysis->linears, partial, dim, whole, true);
    loop_cut_between(analysis, loop, partial, dim, point.full_upper, point.partial_lower);
    p->run->changes++;
    return partial;
}

static void explain(Peeler *p, const Loop *loop, size_t dim, const char *reason) {
    const char *verdict = reason ? "not peeled: " : "peeled";
    if (loop->dim_count == 1)
        pass_explain(p->run, loop->op, "%s%s", verdict, reason ? reason : "");
    else
        pass_explain(p->run, loop->op, "dimension %zu %s%s", dim, verdict, reason ? reason : "");
}

static void peel_inside(Peeler *p, Op *op, size_t copies);

/* `copies` is how many times the loop's body has been written out so far. */
static void peel_loop(Peeler *p, Op *op, size_t copies) {
    Arena *arena = p->run->arena;
    OpVec parts = {0}; /* those that may be peeled further */
    VEC_PUSH(arena, &parts, op);
    for (size_t dim = 0; dim < loop_dim_count(op); dim++) {
        Loop loop = loop_view(arena, op);
        if (!is_chosen(p, dim) ||
            linear_is(linear_of_mixed(&p->analysis->linears, loop.dims[dim].step), 1))
            continue;
        size_t more = p->skips_partial ? copies + 1 : 2 * copies;
        const char *reason = obstacle(p, &loop, dim);
        if (!reason && more > MAX_COPIES)
            reason = "the nest would grow too large";
        explain(p, &loop, dim, reason);
        if (reason)
            continue;
        copies = more;
        Span whole = linear_span(&p->analysis->linears, &loop, dim);
        SplitPoint point = split_point_build(p->run->cx, &p->analysis->linears, &loop, dim);
        for (size_t i = 0, count = parts.count; i < count; i++) {
            Op *partial = split(p, parts.items[i], dim, whole, point);
            if (!p->skips_partial)
                VEC_PUSH(arena, &parts, partial);
        }
    }
    for (size_t i = 0; i < parts.count; i++)
        peel_inside(p, parts.items[i], copies);
}

static void peel_inside(Peeler *p, Op *op, size_t copies) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next)
            for (Op *inner = block->first, *next; inner; inner = next) {
                next = inner->next;
                if (op_is_loop(inner))
                    peel_loop(p, inner, copies);
                else if (!op_has(inner, ISOLATED))
                    peel_inside(p, inner, copies);
            }
}

static void peel_function(PassRun *run, Op *function) {
    Peeler peeler = {run, analysis_create(run->cx, run->arena, run->facts, function),
                     run->options[OPTION_SKIP_PARTIAL].is_set};
    peel_inside(&peeler, function, 1);
}

static const OptionInfo options[] = {
    [OPTION_DIMS] = {"dims", OPTION_INTEGERS, "the dimensions of each loop op to peel (all)", 0},
    [OPTION_SKIP_PARTIAL] = {"skip-partial", OPTION_FLAG,
                             "leave the loops of a partial iteration unpeeled", 0},
};

const PassInfo peel_pass = {
    .name = "peel",
    .summary = "Splits off partial last iterations.",
    .change_noun = "loops split",
    .options = options,
    .option_count = COUNT_OF(options),
    .run = peel_function,
};
