/* What comes before and after the lowering of a function's lmhlo ops, so that a temporary that is
 * only measured can go. */
#include "analysis/lmhlo.h"
#include "passes/lower/lower.h"

static void count_uses(Lowering *lowering, const Op *op) {
    for (size_t i = lmhlo_first_output(op); i < op->operand_count; i++) {
        void **slot = map_slot(&lowering->content_uses, op_operand(op, i));
        if (!*slot) {
            size_t uses = buffer_content_uses(op_operand(op, i));
            *slot = arena_copy(lowering->run->arena, &uses, sizeof uses);
        }
    }
}

static bool extracts_a_size(const Op *op) {
    if (!op_is(op, OP_TENSOR_EXTRACT) || op->operand_count != 2 ||
        op_result(op, 0)->type->kind != TYPE_INDEX)
        return false;
    const Op *shape = value_op(op_operand(op, 0));
    return op_is(shape, OP_SHAPE_SHAPE_OF) && type_is_memref(op_operand(shape, 0)->type) &&
           op_operand(shape, 0)->type->rank > 0;
}

static void measure_directly(Context *cx, Op *extract) {
    Op *shape = value_op(op_operand(extract, 0));
    Value *old = op_result(extract, 0);
    Builder b = builder_before(cx, extract);
    Value *size = build_value(&b, OP_MEMREF_DIM,
                              VALUES(op_operand(shape, 0), op_operand(extract, 1)), old->type);
    size->name = old->name;
    size->is_named_in_source = old->is_named_in_source;
    value_replace_uses(old, size);
    op_erase(extract);
    if (!op_has_uses(shape))
        op_erase(shape);
}

void lmhlo_prepare(Lowering *lowering, Op *function) {
    OpVec extracts = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if (op_is_lmhlo(op))
            count_uses(lowering, op);
        else if (extracts_a_size(op))
            VEC_PUSH(lowering->run->arena, &extracts, op);
    for (size_t i = 0; i < extracts.count; i++)
        measure_directly(lowering->run->cx, extracts.items[i]);
}

static bool asks_known_size(const Op *op, int64_t *dimension) {
    return op_is(op, OP_MEMREF_DIM) && value_as_integer(op_operand(op, 1), dimension) &&
           *dimension >= 0 && *dimension < op_operand(op, 0)->type->rank;
}

static Value *allocated_size(Builder b, const Value *buffer, int64_t dimension) {
    const int64_t *shape = buffer->type->shape;
    if (shape[dimension] != DYNAMIC)
        return build_index(&b, shape[dimension]);
    size_t operand = 0;
    for (int64_t d = 0; d < dimension; d++)
        operand += shape[d] == DYNAMIC;
    return op_operand(value_op(buffer), operand);
}

static void drop_if_unused(Context *cx, Value *buffer) {
    int64_t dimension;
    for (const Use *use = buffer->uses; use; use = use->next)
        if (!op_is(use->user, OP_MEMREF_DEALLOC) && !asks_known_size(use->user, &dimension))
            return;
    while (buffer->uses) {
        Op *user = buffer->uses->user;
        if (asks_known_size(user, &dimension))
            value_replace_uses(op_result(user, 0),
                               allocated_size(builder_before(cx, user), buffer, dimension));
        op_erase(user);
    }
    op_erase(value_op(buffer));
}

void lmhlo_finish(Lowering *lowering) {
    for (size_t i = 0; i < lowering->temporaries.count; i++)
        drop_if_unused(lowering->run->cx, lowering->temporaries.items[i]);
}
