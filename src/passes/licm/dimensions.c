#include "passes/licm/dimensions.h"

#include "analysis/access.h"
#include "ir/value_map.h"

/* Loads and subscripts alone are not worth a split, since C compilers hoist those themselves. */
static bool is_arithmetic(const Op *op) {
    return op_has(op, ELEMENTWISE) && op_result(op, 0)->type->kind != TYPE_INDEX &&
           !op_is(op, OP_ARITH_CMPI);
}

/* A load that an inner dimension leaves in place is taken for invariant: a store of another
 * iteration to its cell would be a race. */
size_t find_hoisting_cut(Arena *arena, const Op *loop) {
    size_t rank = loop_dim_count(loop), cut = 0;
    if (rank < 2 || loop->result_count)
        return 0;
    const Block *body = op_body(loop);
    ValueMap innermost = {.arena = arena}; /* Value -> the innermost variable that it depends on */
    for (size_t d = 0; d < rank; d++)
        value_map_put(&innermost, body->args[d], body->args[d]);
    for (const Op *op = body->first; op; op = op->next) {
        bool may_move = op->region_count == 0 && (op_has(op, PURE) || op_is_load(op));
        Value *iv = may_move ? NULL : body->args[rank - 1];
        for (size_t i = 0; i < op->operand_count; i++) {
            Value *other = value_map_get(&innermost, op_operand(op, i));
            iv = other && (!iv || other->index > iv->index) ? other : iv;
        }
        for (size_t i = 0; i < op->result_count; i++)
            value_map_put(&innermost, op_result(op, i), iv);
        size_t depth = iv ? iv->index + 1u : 0;
        if (depth < rank && depth > cut && is_arithmetic(op))
            cut = depth;
    }
    return cut;
}
