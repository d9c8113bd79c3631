#include "analysis/update.h"

bool op_may_reorder(const Op *op, bool fast_math) {
    return op && op_has(op, COMMUTATIVE) && op_has(op, SAME_TYPE) &&
           type_is_scalar(op_result(op, 0)->type) && op_result(op, 0)->type->width <= 64 &&
           (op_has(op, ON_FLOATS) ? fast_math : !op_attr(op, "overflowFlags"));
}

static Op *only_user(const Op *op) {
    const Use *use = op && op->result_count == 1 ? op_result(op, 0)->uses : NULL;
    return use && !use->next && use->user->block == op->block ? use->user : NULL;
}

static Update update_from(Analysis *analysis, Op *load, bool fast_math) {
    Op *combiner = op_is_load(load) ? only_user(load) : NULL;
    Op *store = op_may_reorder(combiner, fast_math) ? only_user(combiner) : NULL;
    if (!op_is_store(store) || op_operand(store, 0) != op_result(combiner, 0))
        return (Update){0};
    Access read = access_of(analysis, load), write = access_of(analysis, store);
    return access_same_element(&read, &write) ? (Update){load, combiner, store} : (Update){0};
}

Update update_of(Analysis *analysis, const Op *access, bool fast_math) {
    if (!op_is_store(access))
        return update_from(analysis, (Op *)access, fast_math);
    const Op *combiner = value_op(op_operand(access, 0));
    for (size_t i = 0; op_may_reorder(combiner, fast_math) && i < combiner->operand_count; i++) {
        Update update = update_from(analysis, value_op(op_operand(combiner, i)), fast_math);
        if (update.store == access)
            return update;
    }
    return (Update){0};
}
