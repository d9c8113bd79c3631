#include "passes/peel/divergence.h"

#include "ir/gpu.h"

static bool names_thread(const Op *op) {
    return op_is(op, OP_GPU_THREAD_ID) || op_is(op, OP_GPU_GLOBAL_ID) ||
           op_is(op, OP_GPU_LANE_ID) || op_is(op, OP_GPU_SUBGROUP_ID);
}

static bool is_uniform(const Value *value, unsigned *budget);

/* Of a loop, the bounds and steps. */
static bool operands_are_uniform(const Op *op, unsigned *budget) {
    if (*budget == 0)
        return false;
    --*budget;
    size_t inits = op_is_loop(op) && !op_is(op, OP_AFFINE_PARALLEL) ? op->result_count : 0;
    for (size_t i = 0; i + inits < op->operand_count; i++)
        if (!is_uniform(op_operand(op, i), budget))
            return false;
    return true;
}

/* Whether all the threads of a workgroup have the same value. */
static bool is_uniform(const Value *value, unsigned *budget) {
    const Block *block = value_block(value);
    const Op *op = value_op(value), *owner = block_parent(block);
    if (!op_is_on_gpu(owner))
        return true;
    if (op)
        return op_has(op, PURE) && !names_thread(op) && operands_are_uniform(op, budget);
    if (value_loop(value))
        return loop_is_sequential(owner) && operands_are_uniform(owner, budget);
    if (block != op_body(owner))
        return false;
    if (op_is(owner, OP_GPU_LAUNCH))
        return value->index < LAUNCH_THREAD_IDS || value->index >= LAUNCH_GRID_SIZES;
    return op_is(owner, OP_GPU_FUNC) && op_attr(owner, "gpu.kernel");
}

/* Any op of unknown effects may be a barrier, or call one. */
bool split_may_part_threads(Analysis *analysis, const Loop *loop) {
    unsigned budget = 32; /* ops looked at; a bound is seldom made of more */
    return op_is_on_gpu(loop->op) && !operands_are_uniform(loop->op, &budget) &&
           footprint_of(analysis, loop->op).unknown;
}
