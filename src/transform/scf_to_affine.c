#include "transform/scf_to_affine.h"

#include "ir/limits.h"
#include "transform/dead_code.h"
#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/primitives/primitive.h"

static void raise_loop(Analysis *analysis, Op *loop) {
    Value *iv = op_body(loop)->args[0];
    if (loop->result_count || loop_check_plain(analysis, iv).reason)
        return;
    Span span = loop_span(analysis, iv);
    Builder b = builder_before(analysis->cx, loop);
    LoopDim dim = build_range(&b, analysis->arena, OP_AFFINE_FOR, span.lower, span.upper);
    dim.step.constant = span.step->constant;
    dim.iv = iv;
    Block *body = op_body(build_loop(&b, analysis->arena, OP_AFFINE_FOR, &dim, 1));
    block_move_body(op_body(loop), body, body->last);
    op_erase(loop);
}

static void raise_access(Analysis *analysis, Op *op) {
    const Linear *subscripts[MAX_RANK];
    for (size_t d = 0; d < (size_t)op_memref(op)->type->rank; d++)
        if (!(subscripts[d] = op_subscript(&analysis->linears, op, d)))
            return;
    Value *memref = op_memref(op);
    op->info = op_info(op_is_store(op) ? OP_AFFINE_STORE : OP_AFFINE_LOAD);
    access_redirect(analysis->cx, analysis->arena, op, memref, subscripts);
}

void scf_to_affine(Analysis *analysis, Op *root, uint32_t first_id) {
    OpVec ops = {0};
    for (Op *op = root; op; op = walk_next(root, op))
        if (op->id >= first_id &&
            (op_is(op, OP_SCF_FOR) || op_is(op, OP_MEMREF_LOAD) || op_is(op, OP_MEMREF_STORE)))
            VEC_PUSH(analysis->arena, &ops, op);
    for (size_t i = 0; i < ops.count; i++)
        (op_is(ops.items[i], OP_SCF_FOR) ? raise_loop : raise_access)(analysis, ops.items[i]);
    erase_dead_ops(analysis->arena, root);
}
