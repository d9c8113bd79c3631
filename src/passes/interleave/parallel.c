/* Recurrences that a parallel loop holds. Where its iterations lie side by side in memory, a strip
 * of them moves innermost and becomes vectors. Otherwise a few are jammed, and overlap in the
 * processor's pipeline.
 *
 *   parallel j                          parallel s step W
 *     y = 0                               parallel j in s..s+W: y[j - s] = 0
 *     for i                     ->        for i
 *       y = a * y + x[i, j]                 parallel j in s..s+W
 *       z[i, j] = y                           y[j - s] = a * y[j - s] + x[i, j]
 *                                             z[i, j] = y[j - s]
 */
#include "passes/interleave/interleave.h"

#include "analysis/cost.h"
#include "analysis/extremes.h"
#include "analysis/reduction.h"
#include "analysis/stride.h"
#include "transform/primitives/cells.h"
#include "transform/primitives/distribute.h"
#include "transform/primitives/permute.h"
#include "transform/primitives/unroll.h"
#include "transform/trial.h"

/* In multiples of the lines that the prefetcher needs to start. It then serves from a half to seven
 * eighths of a run, and a longer one gains little more. */
enum { SHORTEST_RUN = 2, LONGEST_RUN = 8 };

typedef struct {
    double now, across; /* the accesses that leap: as it runs, and with the parallel loop inside */
    double element_bytes;
    bool has_neighbours; /* some shared buffer is contiguous along the parallel loop */
    bool is_only_sums;   /* no store moves with the innermost loop around it */
} Survey;

static Survey survey(Analysis *analysis, Value *iv) {
    const Op *loop = value_loop(iv);
    Footprint footprint = footprint_of(analysis, loop);
    Survey found = {.element_bytes = 1, .is_only_sums = true};
    for (size_t i = 0; i < footprint.accesses.count && i < MAX_REFERENCES; i++) {
        const Access *access = &footprint.accesses.items[i];
        const Op *inner = op_enclosing_loop(access->op);
        if (inner == loop || loop_dim_count(inner) == 0)
            continue;
        double runs = cost_runs(analysis, access->op, op_body(loop)).value;
        Stride along = access_stride(access, op_body(inner)->args[loop_dim_count(inner) - 1]);
        Stride across = access_stride(access, iv);
        /* A private cell becomes a row, but a private row would become a column. */
        if (value_is_inside(access->memref, loop))
            across = access->memref->type->rank == 0 ? STRIDE_UNIT : STRIDE_FAR;
        else
            found.has_neighbours |= across == STRIDE_UNIT;
        found.now += along == STRIDE_FAR ? runs : 0;
        found.across += across == STRIDE_FAR ? runs : 0;
        found.is_only_sums &= !access_writes(access) || along == STRIDE_NONE;
        if (cost_element_bytes(access->memref->type) > found.element_bytes)
            found.element_bytes = cost_element_bytes(access->memref->type);
    }
    return found;
}

static StatementGroups statements_by_loop(const DependenceGraph *graph) {
    const Statements *nest = &graph->statements;
    StatementGroups sets = statements_sharing_work(graph);
    for (const Op *op = op_body(nest->root)->first; op; op = op->next)
        if (op->region_count)
            VEC_PUSH(graph->analysis->arena, &sets, statements_owning(nest, op));
    return sets;
}

/* Returns whether every loop in it has come out. */
static bool sink_loop(Analysis *analysis, Value *iv) {
    Op *loop = loop_isolate(analysis, iv);
    if (op_is_flat(loop))
        return true;
    ValueVec nest = perfect_nest_of(analysis->arena, loop), order = {0};
    if (nest.count > 1) {
        for (size_t i = 1; i <= nest.count; i++)
            VEC_PUSH(analysis->arena, &order, nest.items[i % nest.count]);
        Permutation plan = permutation_plan(analysis, loop, LIST_OF(order), false);
        if (plan.refusal.reason || !plan.loops[plan.count - 1].is_parallel)
            return false;
        nest_permute(analysis, &plan);
        return sink_loop(analysis, iv);
    }
    const DependenceGraph *graph = dependence_graph_of(analysis, loop, false);
    Distribution plan = distribution_plan(graph, statements_by_loop(graph), true);
    StatementGroups groups = groups_joined_by_block(graph, plan.groups);
    if (plan.refusal.reason || groups.count < 2)
        return false;
    OpVec parts = nest_distribute(graph, groups);
    for (size_t i = 0; i < parts.count; i++)
        if (!sink_loop(analysis, op_body(parts.items[i])->args[0]))
            return false;
    return true;
}

/* In iterations: short enough that each thread gets a strip, if the runs allow that. */
static int64_t strip_width(const Machine *machine, double trips, double element_bytes) {
    int64_t per_line = (int64_t)((double)machine->line_bytes / element_bytes);
    int64_t lines = LONGEST_RUN * machine->prefetch_lines;
    per_line = per_line > 0 ? per_line : 1;
    while (lines > SHORTEST_RUN * machine->prefetch_lines &&
           (double)(lines * per_line) * (double)machine->threads > trips)
        lines /= 2;
    return lines * per_line;
}

/* Plain sums are not recurrences in this sense: they fit register tiles. */
bool interleave_columns(PassRun *run, Analysis *analysis, Value *iv) {
    Survey found = survey(analysis, iv);
    double trips = cost_trips(analysis, loop_span(analysis, iv)).value;
    int64_t width = strip_width(run->machine, trips, found.element_bytes);
    if (found.is_only_sums || !found.has_neighbours || found.across >= found.now ||
        trips * found.element_bytes < (double)run->machine->vector_bytes ||
        split_check(analysis, iv, width).reason || statements_of(analysis, value_loop(iv)).obstacle)
        return false;
    Trial trial = trial_begin(analysis, value_loop(iv));
    Value *twin = trial_twin(&trial, iv);
    carried_values_to_cells(analysis, trial.copy);
    Span span = loop_span(analysis, twin);
    if (linear_greatest(&analysis->linears, span_trip_count(&analysis->linears, span)) > width)
        loop_split(analysis, twin, width);
    bool has_sunk = sink_loop(analysis, twin);
    if (has_sunk)
        pass_explain(run, trial.original,
                     "moved strips of %lld iterations inside its recurrences, as their vectors",
                     (long long)width);
    trial_end(&trial, has_sunk);
    return has_sunk;
}

/* Whether an inner loop hands on something that vectors can't take apart. */
static bool has_ordered_steps(Analysis *analysis, Op *loop, bool fast_math) {
    for (const Op *op = loop; op; op = walk_next(loop, op))
        for (size_t i = 0; op_is_loop(op) && i < op->result_count; i++)
            if (!reduction_may_reorder(reduction_of_result(op, i), fast_math))
                return true;
    const DependenceGraph *graph = dependence_graph_of(analysis, loop, fast_math);
    for (size_t i = 0; i < graph->edges.count; i++)
        if (graph->edges.items[i].carrier < graph->edges.items[i].common &&
            !graph->edges.items[i].is_reduction)
            return true;
    return false;
}

static bool shares_all_loops(Analysis *analysis, const Op *loop) {
    OpVec inner = outermost_loops_in(analysis->arena, loop);
    for (size_t i = 0; i < inner.count; i++)
        if (op_parent(inner.items[i]) != loop || !loop_is_shareable(inner.items[i], loop))
            return false;
    return true;
}

/* A step of a recurrence has ops of its own that can overlap, so half of ops_in_flight will do. */
bool interleave_rows(PassRun *run, Analysis *analysis, Value *iv) {
    Op *loop = value_loop(iv);
    int64_t factor = run->machine->ops_in_flight > 3 ? run->machine->ops_in_flight / 2 : 2;
    if (cost_trips(analysis, loop_span(analysis, iv)).value < 2 * (double)factor ||
        !shares_all_loops(analysis, loop) || survey(analysis, iv).is_only_sums ||
        statements_of(analysis, loop).obstacle ||
        !has_ordered_steps(analysis, loop, run->settings.fast_math) ||
        jam_check(analysis, iv, factor, false).reason)
        return false;
    pass_explain(run, loop, "jammed %lld iterations, whose recurrences now overlap",
                 (long long)factor);
    loop_unroll_and_jam(analysis, iv, factor);
    return true;
}
