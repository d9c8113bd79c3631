/* Cuts a loop that only adds into cells into parallel strips, each with partial sums of its own.
 *
 *                               p = alloc(copies, m), all 0
 *   for i in 0..n               parallel s in 0..n step len
 *     for j in 0..m      ->       for i in s..min(s+len, n)
 *       y[j] += a[i, j]             for j in 0..m: p[s/len, j] += a[i, j]
 *                               for c in 0..copies: y[0..m] += p[c, 0..m]
 *
 * A copy holds just the cells that the loop updates, and there are at most four for
 * each of the machine's threads. If there are more strips, they run in rounds.
 * A loop that carries its sums as values needs no memory: it becomes a parallel reduction. */
#include "passes/parallelize/partial.h"

#include "analysis/cost.h"
#include "analysis/sums.h"
#include "support/checked.h"
#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/primitives/split.h"
#include "transform/reductions.h"
#include "transform/temporaries.h"

#include <math.h>

/* Starting and adding a copy, a trip through memory for each cell, may cost this part of the work
 * of a strip. */
#define MOST_OVERHEAD (1.0 / 16)

/* The dimensions of the box that have more than one cell, in a partial buffer after the copy. */
static bool is_kept(const CellSum *sum, size_t d) { return !linear_is(sum->extent[d], 1); }

static Value *allocate_copies(Analysis *analysis, Builder *b, const CellSum *sum,
                              const Linear *copies, Op *strips) {
    const Linear *sizes[MAX_RANK] = {copies};
    size_t rank = 1;
    for (size_t d = 0; d < (size_t)sum->target->type->rank; d++)
        if (is_kept(sum, d))
            sizes[rank++] = sum->extent[d];
    Value *partial = build_temporary(b, analysis, sum->target->type->element, sizes, rank, strips);
    partial->name = context_name(b->cx, text_of("partial"));
    return partial;
}

/* A cell of one copy, and the cell of the target that it stands for. */
typedef struct {
    Builder inside;
    ValueVec in_partial, in_target;
} CellLoop;

/* Builds a sequential loop over the copies, around a parallel one over the box. */
static CellLoop build_cell_loop(Analysis *analysis, Builder b, const CellSum *sum,
                                const Linear *copies) {
    Arena *arena = analysis->arena;
    Linears *linears = &analysis->linears;
    const Linear *zero = linear_constant(linears, 0);
    size_t rank = (size_t)sum->target->type->rank, kept = 0;
    LoopDim dims[MAX_RANK], each_copy = build_range(&b, arena, OP_SCF_FOR, zero, copies);
    for (size_t d = 0; d < rank; d++)
        if (is_kept(sum, d))
            dims[kept++] = build_range(&b, arena, OP_SCF_PARALLEL, zero, sum->extent[d]);
    Op *loop = build_loop(&b, arena, OP_SCF_FOR, &each_copy, 1);
    CellLoop cells = {.inside = builder_at_end(b.cx, loop)};
    VEC_PUSH(arena, &cells.in_partial, op_body(loop)->args[0]);
    if (kept) {
        loop = build_loop(&cells.inside, arena, OP_SCF_PARALLEL, dims, kept);
        cells.inside = builder_at_end(b.cx, loop);
    }
    for (size_t d = 0; d < rank; d++) {
        const Linear *subscript = sum->lower[d];
        if (is_kept(sum, d)) {
            Value *iv = op_body(loop)->args[cells.in_partial.count - 1];
            VEC_PUSH(arena, &cells.in_partial, iv);
            subscript = linear_add(linears, subscript, linear_of(linears, iv));
        }
        VEC_PUSH(arena, &cells.in_target, build_linear(&cells.inside, arena, subscript));
    }
    return cells;
}

static void redirect_update(Analysis *analysis, const CellSum *sum, Value *partial,
                            const Linear *copy) {
    Linears *linears = &analysis->linears;
    const Linear *subscripts[MAX_RANK] = {copy};
    size_t rank = 1;
    for (size_t d = 0; d < (size_t)sum->target->type->rank; d++)
        if (is_kept(sum, d))
            subscripts[rank++] =
                linear_sub(linears, op_subscript(linears, sum->update.store, d), sum->lower[d]);
    access_redirect(analysis->cx, analysis->arena, sum->update.load, partial, subscripts);
    access_redirect(analysis->cx, analysis->arena, sum->update.store, partial, subscripts);
}

/* `strips` is the outermost loop of the new nest, and `copy` the one that a strip adds into. */
static void sum_in_copies(Analysis *analysis, const CellSum *sum, Op *strips, const Linear *copies,
                          const Linear *copy) {
    OpKind combiner = sum->update.combiner;
    Builder b = builder_before(analysis->cx, strips);
    Value *partial = allocate_copies(analysis, &b, sum, copies, strips);
    Value *neutral = build_neutral(&b, combiner, sum->target->type->element);
    CellLoop start = build_cell_loop(analysis, b, sum, copies);
    build_store(&start.inside, neutral, partial, LIST_OF(start.in_partial));
    redirect_update(analysis, sum, partial, copy);

    b = builder_after(analysis->cx, strips);
    CellLoop end = build_cell_loop(analysis, b, sum, copies);
    Value *total = build_load(&end.inside, sum->target, LIST_OF(end.in_target));
    Value *part = build_load(&end.inside, partial, LIST_OF(end.in_partial));
    build_store(&end.inside, build_binary(&end.inside, combiner, total, part), sum->target,
                LIST_OF(end.in_target));
}

/* Long enough that a strip for each thread pays for starting them, and a strip for its copy. */
static double least_strip_length(PassRun *run, Analysis *analysis, const Op *loop,
                                 const LoopSums *sums) {
    double cells = 0;
    for (const CellSum *sum = sums->in_cells; sum < sums->in_cells + sums->cell_sum_count; sum++) {
        Sample sample = {.analysis = analysis};
        double box = 1;
        for (int d = 0; d < sum->target->type->rank; d++)
            box *= sample_value(&sample, sum->extent[d]);
        cells += box;
    }
    double work = fmax((double)run->machine->thread_work / (double)run->machine->threads,
                       cells * (double)run->machine->memory_cost / MOST_OVERHEAD);
    return ceil(work / work_total(cost_iteration_work(analysis, loop)));
}

/* None for a loop that does not run, since its box need not then be in bounds. */
static const Linear *build_copy_count(Analysis *analysis, Op *loop, int64_t length, int64_t most) {
    Builder b = builder_before(analysis->cx, loop);
    LoopDim dim = *loop_view(analysis->arena, loop).dims;
    Value *lower = build_bound_value(&b, dim.lower, BOUND_LOWER);
    Value *upper =
        build_binary(&b, OP_ARITH_MAXSI, build_bound_value(&b, dim.upper, BOUND_UPPER), lower);
    Value *strips =
        build_binary(&b, OP_ARITH_CEILDIVUI, build_binary(&b, OP_ARITH_SUBI, upper, lower),
                     build_index(&b, length));
    return linear_of(&analysis->linears,
                     build_binary(&b, OP_ARITH_MINUI, strips, build_index(&b, most)));
}

static bool cut_into_strips(PassRun *run, Analysis *analysis, Op *loop, const LoopSums *sums) {
    Linears *linears = &analysis->linears;
    Value *iv = op_body(loop)->args[0];
    Span span = loop_span(analysis, iv);
    int64_t trips, most_copies = machine_balanced_shares(run->machine);
    bool is_fixed = linear_as_constant(span_trip_count(linears, span), &trips);
    Estimate expected = cost_trips(analysis, span);
    double wanted = least_strip_length(run, analysis, loop, sums);
    if (!linear_is(span.step, 1) ||
        (expected.certainty != SIZES_ASSUMED && expected.value < 2 * wanted))
        return false;
    if (is_fixed)
        wanted = fmax(wanted, ceil(expected.value / (double)most_copies));
    int64_t length = (int64_t)fmin(wanted, INT32_MAX);
    bool has_rounds = !is_fixed || ceil_div(trips, length) > most_copies;
    if (split_check(analysis, iv, length).reason ||
        (has_rounds && split_check(analysis, iv, length * most_copies).reason))
        return false;
    const Linear *copies = !is_fixed    ? build_copy_count(analysis, loop, length, most_copies)
                           : has_rounds ? linear_constant(linears, most_copies)
                                        : linear_constant(linears, ceil_div(trips, length));
    Value *round = has_rounds ? loop_split(analysis, iv, length * most_copies) : NULL;
    Value *strip = loop_split(analysis, iv, length);
    loop_set_parallel(analysis, strip, true);
    Span strips = loop_span(analysis, strip);
    const Linear *copy =
        linear_floor_div(linears, linear_sub(linears, linear_of(linears, strip), strips.lower),
                         strips.step->constant);
    for (size_t i = 0; i < sums->cell_sum_count; i++)
        sum_in_copies(analysis, &sums->in_cells[i], value_loop(round ? round : strip), copies,
                      copy);
    pass_explain(run, value_loop(iv),
                 "cut into parallel strips, each with partial sums of its own");
    return true;
}

bool parallelize_sums(PassRun *run, Analysis *analysis, Op *loop) {
    if (loop_check_plain(analysis, op_body(loop)->args[0]).reason)
        return false;
    /* A loop of unknown length may be long, unless other loops repeat it very often. */
    Work work = cost_work(analysis, loop);
    const Op *around = op_enclosing_loop(loop);
    bool may_be_long = work.certainty == SIZES_ASSUMED &&
                       (!around || (loop->result_count && !op_enclosing_loop(around)));
    if (work_total(work) < (double)run->machine->thread_work && !may_be_long)
        return false;
    LoopSums sums = sums_of(analysis, loop, run->settings.fast_math);
    if (!sums.are_all_ties)
        return false;
    if (sums.cell_sum_count)
        return cut_into_strips(run, analysis, loop, &sums);
    if (loop->result_count == 0)
        return false;
    pass_explain(run, loop, "made a parallel reduction");
    loop_to_parallel_reduction(analysis, loop);
    return true;
}
