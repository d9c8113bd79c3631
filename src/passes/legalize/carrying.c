/* Builds scf ops around code that updates tensors element by element. */
#include "passes/legalize/legalize.h"

static void enter(Legalizer *l, Block *block) {
    l->b.block = block;
    l->b.before = block->last;
}

Value *open_loop(Legalizer *l, Value *lower, Value *upper, ValueVec *carried) {
    Block *body = op_body(build_for(&l->b, lower, upper, build_index(&l->b, 1), LIST_OF(*carried)));
    enter(l, body);
    for (size_t i = 0; i < carried->count; i++)
        carried->items[i] = body->args[1 + i];
    return body->args[0];
}

Value *open_counted_loop(Legalizer *l, int64_t count, ValueVec *carried) {
    Value *lower = build_index(&l->b, 0);
    return open_loop(l, lower, build_index(&l->b, count), carried);
}

void open_condition(Legalizer *l, Value *condition, const ValueVec *carried) {
    Op *op = build_if(&l->b, condition, types_of_values(l->arena, LIST_OF(*carried)), true);
    op_set_operands(l->cx, op_region(op, 1)->first->last, LIST_OF(*carried));
    enter(l, op_body(op));
}

static void open_while_region(Legalizer *l, Region *region, OpKind terminator, ValueVec *carried) {
    Block *block = block_create(l->cx);
    region_append(region, block);
    for (size_t i = 0; i < carried->count; i++)
        carried->items[i] = block_add_argument(l->cx, block, carried->items[i]->type);
    enter(l, block);
    l->b.before = build_op(&l->b, terminator, (ValueList){0});
}

void open_while(Legalizer *l, ValueVec *carried) {
    Op *op = build(&l->b, (OpSpec){.info = op_info(OP_SCF_WHILE),
                                   .operands = LIST_OF(*carried),
                                   .results = types_of_values(l->arena, LIST_OF(*carried)),
                                   .region_count = 2});
    open_while_region(l, op_region(op, 0), OP_SCF_CONDITION, carried);
}

void enter_while_body(Legalizer *l, Value *condition, ValueVec *carried) {
    ValueVec operands = {0};
    VEC_PUSH(l->arena, &operands, condition);
    for (size_t i = 0; i < carried->count; i++)
        VEC_PUSH(l->arena, &operands, carried->items[i]);
    op_set_operands(l->cx, l->b.block->last, LIST_OF(operands));
    open_while_region(l, op_region(block_parent(l->b.block), 1), OP_SCF_YIELD, carried);
}

void close_scopes(Legalizer *l, int count, ValueVec *carried) {
    for (; count > 0; count--) {
        Op *op = block_parent(l->b.block);
        op_set_operands(l->cx, l->b.block->last, LIST_OF(*carried));
        l->b.block = op->block;
        l->b.before = op->next;
        for (size_t i = 0; i < carried->count; i++)
            carried->items[i] = op_result(op, i);
    }
}
