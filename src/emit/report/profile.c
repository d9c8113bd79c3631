#include "emit/report/profile.h"

#include "analysis/stride.h"
#include "analysis/traffic.h"
#include "ir/execution.h"

#include <math.h>

/* The elements that one op of the loop works on. The C compiler finds vectors for some loops that
 * have no mark, but that can't be counted on. */
static double lanes_used(const Machine *machine, const Op *loop) {
    double lanes = (double)machine->vector_bytes, explicit_lanes = 1;
    for (const Op *op = loop; op; op = walk_next(loop, op)) {
        explicit_lanes = fmax(explicit_lanes, cost_lanes(op));
        if (op_is_load(op) || op_is_store(op))
            lanes = fmin(lanes,
                         (double)machine->vector_bytes / cost_element_bytes(op_memref(op)->type));
    }
    return explicit_lanes > 1 ? explicit_lanes : execution_of(loop).is_simd ? fmax(lanes, 1) : 1;
}

static const Op *threaded_around(const Op *op) {
    while (op && !execution_of(op).threaded)
        op = op_parent(op);
    return op;
}

static double threads_of(Analysis *analysis, const Op *op) {
    const Op *loop = threaded_around(op);
    return loop ? fmax(fmin((double)analysis->machine->threads,
                            cost_iterations(analysis, loop).value),
                       1)
                : 1;
}

static bool waits_for_itself(LanesReason reason) {
    return reason == LANES_FLOAT_ORDER || reason == LANES_CARRIED || reason == LANES_DEPENDENCE;
}

typedef struct {
    double cycles;
    Bottleneck bottleneck;
    const Op *strided;
    LanesVerdict lanes;
} LoopTime;

/* An access that takes a new line in each iteration, in a loop that goes through more lines than
 * the first cache keeps, waits for each of them. Returns the cycles of one iteration. */
static double time_of_strides(Analysis *analysis, const Op *loop, const Op **strided) {
    const Machine *machine = analysis->machine;
    if (!op_is_loop(loop) || loop_dim_count(loop) == 0)
        return 0;
    const Value *iv = op_body(loop)->args[loop_dim_count(loop) - 1];
    AccessVec accesses = footprint_of(analysis, loop).accesses, far = {0};
    for (size_t i = 0; i < accesses.count; i++)
        if ((op_is_load(accesses.items[i].op) || op_is_store(accesses.items[i].op)) &&
            access_stride(&accesses.items[i], iv) == STRIDE_FAR)
            VEC_PUSH(analysis->arena, &far, accesses.items[i]);
    if (far.count == 0 || cost_working_set(analysis, far, (Extent){.op = loop}).value <=
                              (double)machine->l1_bytes / 2)
        return 0;
    *strided = far.items->op;
    return (double)far.count * (double)machine->gather_cost / (double)machine->ops_per_cycle;
}

/* Arithmetic and accesses have units of their own, so the busier kind counts. */
static LoopTime time_of_innermost(Analysis *analysis, const Op *loop, ReportOptions options) {
    const Machine *machine = analysis->machine;
    Work work = cost_work(analysis, loop);
    LoopTime time = {.lanes.reason = op_is(loop, OP_SCF_WHILE) ? LANES_CARRIED : LANES_TOO_SHORT};
    if (op_is_loop(loop))
        time.lanes = lanes_check(analysis, loop, options.fast_math);
    double issue = (double)machine->ops_per_cycle;
    time.cycles = fmax(work.arithmetic, work.accesses) / lanes_used(machine, loop) / issue;
    double iterations = cost_iterations(analysis, loop).value;
    double waiting = iterations * (double)machine->ops_in_flight / issue;
    double striding = iterations * time_of_strides(analysis, loop, &time.strided);
    if (waits_for_itself(time.lanes.reason) && waiting > time.cycles) {
        time.cycles = waiting;
        time.bottleneck = BOUND_BY_LATENCY;
    }
    if (striding > time.cycles) {
        time.cycles = striding;
        time.bottleneck = BOUND_BY_MEMORY;
    }
    return time;
}

/* In runs of the loop's mean length: under a condition, it may only run where it is short. */
static double mean_runs(Analysis *analysis, const Op *loop, const Op *nest) {
    double length = op_is_loop(loop) ? cost_iterations(analysis, loop).value : 0;
    return length > 0 ? cost_runs_taken(analysis, op_body(loop)->last, nest->block).value / length
                      : cost_runs_taken(analysis, loop, nest->block).value;
}

NestProfile profile_nest(Analysis *analysis, const Op *function, const Op *nest, Estimate runs,
                         ReportOptions options) {
    const Machine *machine = analysis->machine;
    Work work = cost_work(analysis, nest);
    NestProfile p = {analysis,       function, nest, runs, {work.arithmetic, work.certainty},
                     .hottest = nest};
    double computing = 0, longest = -1, inner_work = 0;
    for (const Op *op = nest; op; op = walk_next(nest, op)) {
        if (!op_iterates(op) || !op_is_flat(op))
            continue;
        LoopTime time = time_of_innermost(analysis, op, options);
        double times = mean_runs(analysis, op, nest);
        double cycles = times * time.cycles / threads_of(analysis, op);
        computing += cycles;
        inner_work += times * work_total(cost_work(analysis, op));
        if (cycles > longest) {
            longest = cycles;
            p.hottest = op;
            p.lanes = time.lanes;
            p.strided = time.strided;
            p.bottleneck = time.bottleneck;
        }
    }
    double threads = threads_of(analysis, p.hottest);
    computing += fmax(work_total(work) - inner_work, 0) / lanes_used(machine, p.hottest) /
                 (double)machine->ops_per_cycle / threads;
    p.threaded = threaded_around(p.hottest);
    p.touched = cost_traffic(analysis, nest, INFINITY);
    p.traffic = cost_traffic(analysis, nest, (double)machine->l2_bytes);

    /* A nest that runs again and again finds its data where it left it, if that fits. */
    double kept = op_enclosing_loop(nest) ? p.touched.value : INFINITY;
    double from_memory = kept <= (double)machine->l3_bytes
                             ? 0
                             : cost_traffic(analysis, nest, (double)machine->l3_bytes).value;
    double from_cache = kept <= (double)machine_near_bytes(machine) ? 0 : p.traffic.value;
    double moving = fmax(from_memory / (double)machine->memory_bytes_per_cycle,
                         from_cache / (double)machine->l3_bytes_per_cycle) /
                    threads;
    if (moving > computing)
        p.bottleneck = BOUND_BY_MEMORY;
    p.cycles = runs.value * fmax(computing, moving);
    return p;
}
