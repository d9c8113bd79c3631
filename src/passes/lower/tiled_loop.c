/* Lowers gml_st.loop. Its dimensions keep their order. */
#include "analysis/view.h"
#include "passes/lower/lower.h"
#include "transform/loops.h"

const char *lower_tiled_loop(Lowering *lowering, Op *op) {
    PassRun *run = lowering->run;
    if (op->result_count > 0)
        return "it works on tensors";
    pass_explain(run, op, "lowered to loops");
    Loop loop = loop_view(run->arena, op);
    NestLevel levels[MAX_RANK];
    for (size_t d = 0; d < loop.dim_count; d++) {
        const LoopDim *dim = &loop.dims[d];
        levels[d] = (NestLevel){dim->lower.value, dim->upper.value, dim->step.value,
                                dim->is_parallel, NULL};
    }
    Builder b = lowering_build_nest(lowering, builder_before(run->cx, op), levels, loop.dim_count);
    for (size_t i = 0; i < loop.body->arg_count; i++) {
        Value *argument = loop.body->args[i];
        if (i < loop.dim_count) {
            levels[i].iv->name = argument->name;
            levels[i].iv->is_named_in_source = argument->is_named_in_source;
        }
        value_replace_uses(argument, i < loop.dim_count ? levels[i].iv : view_source(argument));
    }
    block_move_body(loop.body, b.block, b.before);
    op_erase(op);
    return NULL;
}
