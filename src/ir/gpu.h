/* The operands and block arguments of the gpu dialect's launches. */
#ifndef PLOOPT_IR_GPU_H
#define PLOOPT_IR_GPU_H

#include "ir/op.h"

enum { GPU_AXES = 3 };

/* The entries of `operandSegmentSizes`. Each size has one for every axis. */
enum {
    LAUNCH_TOKENS,
    LAUNCH_GRID,
    LAUNCH_BLOCK = LAUNCH_GRID + GPU_AXES,
    LAUNCH_CLUSTER = LAUNCH_BLOCK + GPU_AXES,
    LAUNCH_SHARED_BYTES = LAUNCH_CLUSTER + GPU_AXES,
    LAUNCH_ARGUMENTS, /* this and the next are gpu.launch_func's alone */
    LAUNCH_STREAM,
    LAUNCH_SEGMENT_COUNT,
};

/* The arguments of gpu.launch's body, by the first of each axis. Its attributions follow them. */
enum {
    LAUNCH_BLOCK_IDS = 0 * GPU_AXES,
    LAUNCH_THREAD_IDS = 1 * GPU_AXES,
    LAUNCH_GRID_SIZES = 2 * GPU_AXES,
    LAUNCH_BLOCK_SIZES = 3 * GPU_AXES,
    LAUNCH_CLUSTER_IDS = 4 * GPU_AXES, /* this and the next only where there are clusters */
    LAUNCH_CLUSTER_SIZES = 5 * GPU_AXES,
};

/* The position of the first attribution among the body's arguments of a gpu.func or gpu.launch.
 * Those of the workgroup come first, and the private ones are the rest. */
static inline size_t gpu_first_attribution(const Op *op) {
    if (op_is(op, OP_GPU_FUNC))
        return op_attr(op, "function_type")->type->inputs.count;
    return op_segment(op, LAUNCH_CLUSTER).count ? LAUNCH_CLUSTER_SIZES + GPU_AXES
                                                : LAUNCH_CLUSTER_IDS;
}

static inline size_t gpu_workgroup_count(const Op *op) {
    const Attr *count = op_attr(op, "workgroup_attributions");
    return count ? (size_t)count->integer : 0;
}

static inline bool op_is_on_gpu(const Op *op) {
    while (op && !op_is(op, OP_GPU_LAUNCH) && !op_is(op, OP_GPU_MODULE))
        op = op_parent(op);
    return op != NULL;
}

#endif
