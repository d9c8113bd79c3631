/* The simd pass: marks the innermost loops whose iterations should run as the lanes of a vector.
 *
 *   for i in 0..n               for i in 0..n {ploopt.simd}
 *     y[i] = a * x[i]     ->      y[i] = a * x[i]
 */
#include "analysis/lanes.h"
#include "ir/execution.h"
#include "passes/pass.h"

static void mark_function(PassRun *run, Op *function) {
    OpVec loops = loops_in(run->arena, function);
    if (loops.count == 0)
        return;
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    for (size_t i = 0; i < loops.count; i++) {
        Op *loop = loops.items[i];
        Execution execution = execution_of(loop);
        execution.is_simd = false;
        if (i + 1 == loops.count || !op_contains(loop, loops.items[i + 1])) {
            LanesVerdict verdict = lanes_check(analysis, loop, run->settings.fast_math);
            execution.is_simd = verdict.reason == LANES_OK;
            if (execution.is_simd)
                pass_explain(run, loop, "marked for vectors");
            else if (run->settings.explain && verdict.reason != LANES_EXPLICIT)
                pass_explain(run, loop, "not marked for vectors: %s",
                             lanes_describe(analysis, &verdict));
        }
        execution_set(run->cx, loop, execution);
        run->changes += execution.is_simd;
    }
}

const PassInfo simd_pass = {.name = "simd",
                            .summary = "Marks the innermost loops that should run on vectors.",
                            .change_noun = "loops marked for vectors",
                            .keeps_execution = true,
                            .is_for_cpus = true,
                            .run = mark_function};
