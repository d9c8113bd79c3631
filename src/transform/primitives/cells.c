#include "transform/primitives/cells.h"

#include "analysis/cost.h"
#include "analysis/statements.h"
#include "transform/loops.h"
#include "transform/temporaries.h"

static bool carries_scalars(const Op *loop) {
    for (size_t i = 0; i < loop->result_count; i++)
        if (!type_is_scalar(op_result(loop, i)->type))
            return false;
    return loop->result_count > 0 && loop_is_sequential(loop);
}

/* All the cells are read before any is written, since one may take the value of another. */
static void carry_in_cells(Analysis *analysis, Op *loop) {
    Context *cx = analysis->cx;
    Block *body = op_body(loop);
    size_t first_init = loop_view(analysis->arena, loop).inits.start;
    bool *is_dropped = ARENA_ARRAY(analysis->arena, bool, loop->result_count);
    for (size_t i = 0; i < loop->result_count; i++) {
        Value *held = body->args[1 + i];
        Builder b = builder_before(cx, loop);
        Value *cell = build_temporary(&b, analysis, held->type, NULL, 0, loop);
        cell->name = held->name;
        build_store(&b, op_operand(loop, first_init + i), cell, (ValueList){0});
        b = builder_at_end(cx, loop);
        build_store(&b, op_operand(body->last, i), cell, (ValueList){0});
        b = builder_at_start(cx, loop);
        value_replace_uses(held, build_load(&b, cell, (ValueList){0}));
        b = builder_after(cx, loop);
        value_replace_uses(op_result(loop, i), build_load(&b, cell, (ValueList){0}));
        is_dropped[i] = true;
    }
    loop_drop_carried(cx, analysis->arena, loop, is_dropped);
}

void carried_values_to_cells(Analysis *analysis, Op *nest) {
    OpVec loops = loops_in(analysis->arena, nest);
    for (size_t i = 0; i < loops.count; i++)
        if (loops.items[i] != nest && carries_scalars(loops.items[i]))
            carry_in_cells(analysis, loops.items[i]);
    linears_forget(&analysis->linears, nest);
}

static bool is_used_in_inner_loop(const Use *use) {
    return op_enclosing_loop(use->user) != op_enclosing_loop(value_op(use->value));
}

static void pass_through_cell(Analysis *analysis, Op *maker) {
    Value *value = op_result(maker, 0), *cell = NULL;
    for (Use *use = value->uses, *next; use; use = next) {
        next = use->next;
        if (!is_used_in_inner_loop(use))
            continue;
        Builder b = builder_after(analysis->cx, maker);
        if (!cell) {
            cell = build_temporary(&b, analysis, value->type, NULL, 0, maker->block->last->prev);
            cell->name = value->name;
            build_store(&b, value, cell, (ValueList){0});
        }
        b = builder_before(analysis->cx, use->user);
        use_set(use, build_load(&b, cell, (ValueList){0}));
    }
}

/* Integers stay values, since subscripts may be made of them. */
void shared_values_to_cells(Analysis *analysis, Op *nest) {
    Statements statements = statements_of(analysis, nest);
    OpVec shared = {0};
    for (Op *op = nest; op && !statements.obstacle; op = walk_next(nest, op)) {
        StatementSet owners = statements_owning(&statements, op);
        if ((owners & (owners - 1)) && op->result_count == 1 &&
            op_result(op, 0)->type->kind == TYPE_FLOAT &&
            cost_arithmetic(analysis->machine, op) > 0)
            VEC_PUSH(analysis->arena, &shared, op);
    }
    for (size_t i = 0; i < shared.count; i++)
        pass_through_cell(analysis, shared.items[i]);
}
