#include "transform/repair.h"

#include "transform/affine_to_scf.h"
#include "transform/loops.h"

/* Such a loop may not have a constant step that is not positive. To run it was undefined before
 * the step was known too, so any other step will do. */
static void repair_steps(Context *cx, Op *loop) {
    size_t rank = loop_dim_count(loop);
    for (size_t i = 2 * rank; i < 3 * rank; i++) {
        int64_t step;
        if (value_as_integer(op_operand(loop, i), &step) && step <= 0) {
            Builder b = builder_before(cx, loop);
            use_set(&loop->operands[i], build_index(&b, 1));
        }
    }
}

void function_repair(Context *cx, Arena *arena, Op *function) {
    if (cx->has_maps)
        affine_repair(cx, arena, function);
    for (Op *op = function; op; op = walk_next(function, op))
        if (op_is(op, OP_SCF_PARALLEL) || op_is(op, OP_GML_ST_LOOP))
            repair_steps(cx, op);
}
