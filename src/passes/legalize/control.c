/* Loops and branches. They carry tensors of rank 0 as scalars, and nothing that never changes.
 * A loop that counts up by one to a fixed bound, as JAX's scan and fori_loop do, is an scf.for:
 *
 *   while (i = 0, x = x0) i < n           for i in 0..n (x = x0)
 *     return i + 1, f(i, x)         ->      yield f(i, x)
 */
#include "passes/legalize/legalize.h"

/* Moves the block's ops to the insertion point, legalized, and returns its terminator. */
static Op *inline_block(Legalizer *l, Block *block) {
    Op *first = block->first, *end = block->last;
    while (block->first)
        op_move(block->first, l->b.block, l->b.before);
    legalize_ops(l, first, end);
    return end;
}

typedef struct {
    Op *op;
    size_t counter;        /* the operand that an scf.for counts, or the number of operands */
    VEC(size_t) positions; /* of the other operands that change */
    ValueVec carried;
} WhileLoop;

static Block *while_block(const Op *op, size_t region) { return op_region(op, region)->first; }

static void hoist_constants(Legalizer *l, Op *op, Block *block) {
    for (Op *inner = block->first, *next; inner; inner = next) {
        next = inner->next;
        if (op_is(inner, OP_HLO_CONSTANT)) {
            op_move_before(inner, op);
            legalize_ops(l, inner, op);
        }
    }
}

static bool is_invariant(const Op *op, size_t position) {
    const Block *body = while_block(op, 1);
    const Value *next = op_operand(body->last, position);
    return next == body->args[position] || next == op_operand(op, position);
}

static bool is_one(const Legalizer *l, Value *value) {
    const Value *splat = splat_of(l, value);
    int64_t number;
    return splat && value_as_integer(splat, &number) && number == 1;
}

/* The operand that the loop counts with, or the number of operands. */
static size_t find_counter(const Legalizer *l, const Op *op) {
    const Block *condition = while_block(op, 0), *body = while_block(op, 1);
    const Op *test = condition->first;
    if (!op_is(test, OP_HLO_COMPARE) || test->next != condition->last ||
        op_operand(condition->last, 0) != op_result(test, 0) || hlo_find_other_type(test) ||
        hlo_function(test).direction != HLO_LT)
        return op->operand_count;
    const Value *counter = op_operand(test, 0);
    if (value_block(counter) != condition || value_is_inside(op_operand(test, 1), op) ||
        hlo_element_class(element_type(counter)) != HLO_SIGNED)
        return op->operand_count;
    const Op *step = value_op(op_operand(body->last, counter->index));
    bool counts = op_is(step, OP_HLO_ADD) && op_operand(step, 0) == body->args[counter->index] &&
                  is_one(l, op_operand(step, 1));
    return counts ? counter->index : op->operand_count;
}

static void bind_arguments(Legalizer *l, const WhileLoop *loop, const Block *block) {
    for (size_t i = 0; i < loop->positions.count; i++) {
        Value *argument = block->args[loop->positions.items[i]];
        value_replace_uses(argument, wrap(l, loop->carried.items[i], argument->type));
    }
}

static void build_loop_body(Legalizer *l, WhileLoop *loop) {
    bind_arguments(l, loop, while_block(loop->op, 1));
    Op *end = inline_block(l, while_block(loop->op, 1));
    for (size_t i = 0; i < loop->positions.count; i++)
        loop->carried.items[i] = unwrap(l, op_operand(end, loop->positions.items[i]));
    op_erase(end);
    close_scopes(l, 1, &loop->carried);
}

static Value *as_index(Legalizer *l, Value *integer) {
    int64_t number;
    return value_as_integer(integer, &number)
               ? build_index(&l->b, number)
               : build_hlo_conversion(&l->b, integer, integer->type, type_index(l->cx));
}

static void build_counted_loop(Legalizer *l, WhileLoop *loop) {
    Op *op = loop->op;
    Value *first = scalar_of(l, op_operand(op, loop->counter));
    Value *bound = scalar_of(l, op_operand(while_block(op, 0)->first, 1));
    replace_result(l, op, loop->counter, build_binary(&l->b, OP_ARITH_MAXSI, first, bound));
    Value *lower = as_index(l, first),
          *iv = open_loop(l, lower, as_index(l, bound), &loop->carried);
    Value *counter = while_block(op, 1)->args[loop->counter];
    value_replace_uses(
        counter, wrap(l, build_hlo_conversion(&l->b, iv, iv->type, first->type), counter->type));
    build_loop_body(l, loop);
}

static void build_general_loop(Legalizer *l, WhileLoop *loop) {
    open_while(l, &loop->carried);
    bind_arguments(l, loop, while_block(loop->op, 0));
    Op *end = inline_block(l, while_block(loop->op, 0));
    Value *goes_on = scalar_of(l, op_operand(end, 0));
    op_erase(end);
    enter_while_body(l, goes_on, &loop->carried);
    build_loop_body(l, loop);
}

void legalize_while(Legalizer *l, Op *op) {
    WhileLoop loop = {.op = op};
    for (size_t r = 0; r < op->region_count; r++)
        hoist_constants(l, op, while_block(op, r));
    bool *changes = ARENA_ARRAY(l->arena, bool, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++) {
        changes[i] = !is_invariant(op, i);
        if (changes[i])
            continue;
        value_replace_uses(while_block(op, 0)->args[i], op_operand(op, i));
        value_replace_uses(while_block(op, 1)->args[i], op_operand(op, i));
        value_replace_uses(op_result(op, i), op_operand(op, i));
    }
    loop.counter = find_counter(l, op);
    for (size_t i = 0; i < op->operand_count; i++) {
        if (changes[i] && i != loop.counter) {
            VEC_PUSH(l->arena, &loop.positions, i);
            VEC_PUSH(l->arena, &loop.carried, unwrap(l, op_operand(op, i)));
        }
    }
    if (loop.counter < op->operand_count)
        build_counted_loop(l, &loop);
    else
        build_general_loop(l, &loop);
    for (size_t i = 0; i < loop.positions.count; i++)
        replace_result(l, op, loop.positions.items[i], loop.carried.items[i]);
}

/* Branches */

/* The last branch of a case, which any index out of range takes, is the default: the first region.
 */
static Op *build_switch(Legalizer *l, Value *index, TypeList results, size_t branch_count) {
    Op *op = build(&l->b, (OpSpec){.info = op_info(OP_SCF_INDEX_SWITCH),
                                   .operands = VALUES(as_index(l, index)),
                                   .results = results,
                                   .region_count = branch_count});
    int64_t *cases = ARENA_ARRAY(l->arena, int64_t, branch_count);
    for (size_t i = 0; i < branch_count; i++) {
        Builder branch = {l->cx, block_create(l->cx), NULL, l->b.offset};
        region_append(op_region(op, i), branch.block);
        build_op(&branch, OP_SCF_YIELD, (ValueList){0});
        cases[i] = (int64_t)i;
    }
    op_set_attr(l->cx, op, "cases", attr_dense_array(l->cx, 64, cases, branch_count - 1));
    return op;
}

void legalize_branches(Legalizer *l, Op *op) {
    size_t count = op->result_count, branch_count = op->region_count;
    const Type **types = ARENA_ARRAY(l->arena, const Type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = unwrapped_type(l, op_result(op, i)->type);
    Value *selector = scalar_of(l, op_operand(op, 0));
    if (op_is(op, OP_HLO_CASE) && branch_count == 2)
        selector = build_cmpi(&l->b, CMPI_EQ, selector, build_number(&l->b, selector->type, 0));
    Op *choice = branch_count == 2
                     ? build_if(&l->b, selector, (TypeList){types, count}, true)
                     : build_switch(l, selector, (TypeList){types, count}, branch_count);
    ValueVec values = {0};
    for (size_t r = 0; r < branch_count; r++) {
        Block *branch = op_region(choice, branch_count == 2 ? r : (r + 1) % branch_count)->first;
        l->b = builder_before(l->cx, branch->last);
        Op *end = inline_block(l, op_region(op, r)->first);
        values.count = 0;
        for (size_t i = 0; i < count; i++)
            VEC_PUSH(l->arena, &values, unwrap(l, op_operand(end, i)));
        op_erase(end);
        close_scopes(l, 1, &values);
    }
    replace_results(l, op, LIST_OF(values));
}

void legalize_composite(Legalizer *l, Op *op) {
    const Type **types = ARENA_ARRAY(l->arena, const Type *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        types[i] = op_result(op, i)->type;
    Op *call =
        build(&l->b, (OpSpec){.info = op_info(OP_FUNC_CALL),
                              .operands = op_operand_list(l->arena, op, op_operands_from(op, 0)),
                              .results = {types, op->result_count}});
    op_set_attr(l->cx, call, "callee", op_attr(op, "decomposition"));
    for (size_t i = 0; i < op->result_count; i++)
        replace_result(l, op, i, op_result(call, i));
}
