/* The interleave pass. In a recurrence each iteration waits for the one before, and the processor
 * stands idle. This pass runs several independent recurrences in step. */
#include "passes/interleave/interleave.h"

static bool holds_only_sequential_loops(const Op *loop) {
    for (const Op *op = walk_next(loop, loop); op; op = walk_next(loop, op))
        if (op_iterates(op) && !loop_is_sequential(op))
            return false;
    return true;
}

static bool holds_sequential_loop(const Op *loop) {
    for (const Op *op = walk_next(loop, loop); op; op = walk_next(loop, op))
        if (loop_is_sequential(op))
            return true;
    return false;
}

static bool interleave_loop(PassRun *run, Analysis *analysis, Op *loop) {
    Value *iv = op_body(loop)->args[loop_dim_count(loop) - 1];
    if (loop->result_count)
        return false;
    if (!iv_is_parallel(iv))
        return interleave_wavefront(run, analysis, loop);
    return interleave_columns(run, analysis, iv) ||
           (holds_only_sequential_loops(loop) && interleave_rows(run, analysis, iv));
}

static void interleave_nest(PassRun *run, Analysis *analysis, const Op *function, Op *loop) {
    if (!holds_sequential_loop(loop))
        return;
    if (interleave_loop(run, analysis, loop)) {
        run->changes++;
        return;
    }
    OpVec inner = outermost_loops_in(run->arena, loop);
    for (size_t i = 0; i < inner.count; i++)
        interleave_nest(run, analysis, function, inner.items[i]);
}

static void interleave_function(PassRun *run, Op *function) {
    pass_for_each_nest(run, function, interleave_nest);
}

const PassInfo interleave_pass = {
    .name = "interleave",
    .summary = "Runs independent recurrences in step: across vectors, jammed, or as a wavefront.",
    .change_noun = "nests interleaved",
    .is_for_cpus = true,
    .run = interleave_function};
