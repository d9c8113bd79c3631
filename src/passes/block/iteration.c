#include "passes/block/iteration.h"

#include "ir/clone.h"
#include "passes/block/counts.h"

Iteration iteration_fork(const Iteration *iteration) {
    Iteration fork = *iteration;
    fork.values = (Map){.arena = iteration->product->analysis->arena};
    return fork;
}

void iteration_copy(Iteration *iteration, Builder *b, const Op *op) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner))
        for (size_t i = 0; i < inner->operand_count; i++)
            if (!value_is_inside(op_operand(inner, i), op))
                iteration_value(iteration, b, op_operand(inner, i));
    build_clone(b, op, &iteration->values);
}

Value *iteration_value(Iteration *iteration, Builder *b, Value *value) {
    Value *copy = map_get(&iteration->values, value);
    if (copy || !value_is_inside(value, iteration->copied))
        return copy ? copy : value;
    int loop = product_loop_of(iteration->product, value);
    const Block *block = loop != NO_LOOP && loop < iteration->product->level_count
                             ? iteration->product->body
                             : value_block(value);
    Builder *home = iteration->builders ? map_get(iteration->builders, block) : NULL;
    b = home ? home : b;
    if (loop == NO_LOOP) {
        iteration_copy(iteration, b, value_op(value));
        return map_get(&iteration->values, value);
    }
    Value *lower = iteration_value(iteration, b, iteration->product->loops[loop].lower);
    copy = count_add(b, lower, iteration->at[loop]);
    copy->name = copy->name ? copy->name : value->name;
    map_put(&iteration->values, value, copy);
    return copy;
}

ValueList iteration_subscripts(Iteration *iteration, Builder *b, const Op *load) {
    size_t rank = load->operand_count - 1;
    Value **subscripts = ARENA_ARRAY(iteration->product->analysis->arena, Value *, rank);
    for (size_t d = 0; d < rank; d++)
        subscripts[d] = iteration_value(iteration, b, op_operand(load, 1 + d));
    return (ValueList){subscripts, rank};
}

Value *iteration_trips(Iteration *iteration, Builder *b, int loop) {
    const ProductLoop *info = &iteration->product->loops[loop];
    if (product_loop_is_static(info))
        return build_index(b, info->most_trips);
    Value *lower = iteration_value(iteration, b, info->lower);
    Value *upper = iteration_value(iteration, b, info->upper);
    return count_sub(b, info->least_trips > 0 ? upper : count_max(b, upper, lower), lower);
}
