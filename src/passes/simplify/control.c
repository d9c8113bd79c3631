/* Loops and conditionals whose course is known. */
#include "passes/simplify/simplify.h"

#include "analysis/nest.h"
#include "transform/loops.h"

static void inline_block(Op *op, Block *block) {
    for (size_t i = 0; i < op->result_count; i++)
        value_replace_uses(op_result(op, i), op_operand(block->last, i));
    if (block)
        block_move_body(block, op->block, op);
    op_erase(op);
}

static bool resolve_if(Op *op) {
    int64_t condition;
    if (!value_as_integer(op_operand(op, 0), &condition))
        return false;
    inline_block(op, op_region(op, condition ? 0 : 1)->first);
    return true;
}

static bool never_runs(Linears *linears, const Loop *loop) {
    for (size_t d = 0; d < loop->dim_count; d++) {
        Span span = linear_span(linears, loop, d);
        if (linear_interval(linear_sub(linears, span.upper, span.lower)).max <= 0)
            return true;
    }
    return false;
}

static bool drop_unit_dimensions(Analysis *analysis, const Loop *loop) {
    Op *op = loop->op;
    bool is_sequential = !loop->dims->is_parallel;
    if (op->result_count && !is_sequential)
        return false;
    Builder b = builder_before(analysis->cx, op);
    VEC(LoopDim) kept = {0};
    for (size_t d = 0; d < loop->dim_count; d++) {
        Span span = linear_span(&analysis->linears, loop, d);
        if (!linear_is(span_trip_count(&analysis->linears, span), 1))
            VEC_PUSH(analysis->arena, &kept, loop->dims[d]);
        else if (loop->dims[d].iv->uses)
            value_replace_uses(loop->dims[d].iv,
                               build_bound_value(&b, loop->dims[d].lower, BOUND_LOWER));
    }
    if (kept.count == loop->dim_count)
        return false;
    for (size_t i = 0; i < op->result_count; i++)
        value_replace_uses(loop->body->args[1 + i], op_operand(op, loop->inits.start + i));
    if (is_sequential)
        inline_block(op, loop->body);
    else
        nest_rebuild(analysis->cx, analysis->arena, op, op, kept.items, kept.count, 0);
    return true;
}

bool resolve_control(Analysis *analysis, Op *op) {
    if (op_is(op, OP_SCF_IF))
        return resolve_if(op);
    if (!op_starts_band(op))
        return false;
    Loop loop = loop_view(analysis->arena, op);
    if (loop.inits.count != op->result_count || !never_runs(&analysis->linears, &loop))
        return drop_unit_dimensions(analysis, &loop);
    for (size_t i = 0; i < op->result_count; i++)
        value_replace_uses(op_result(op, i), op_operand(op, loop.inits.start + i));
    op_erase(op);
    return true;
}

size_t drop_idle_carried(Analysis *analysis, Op *op) {
    if (op->result_count == 0 || !loop_is_sequential(op))
        return 0;
    Loop loop = loop_view(analysis->arena, op);
    bool *is_dropped = ARENA_ARRAY(analysis->arena, bool, op->result_count);
    size_t count = 0;
    for (size_t i = 0; i < op->result_count; i++) {
        Value *argument = loop.body->args[1 + i], *init = op_operand(op, loop.inits.start + i);
        if (op_operand(loop.body->last, i) == argument || op_operand(loop.body->last, i) == init) {
            value_replace_uses(argument, init);
            value_replace_uses(op_result(op, i), init);
        }
        is_dropped[i] = !argument->uses && !op_result(op, i)->uses;
        count += is_dropped[i];
    }
    if (count)
        loop_drop_carried(analysis->cx, analysis->arena, op, is_dropped);
    return count;
}
