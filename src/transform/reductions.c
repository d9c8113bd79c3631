#include "transform/reductions.h"

#include "transform/loops.h"

Value *build_neutral(Builder *b, OpKind combiner, const Type *type) {
    uint64_t bits = reduction_neutral(combiner, type);
    return type->kind == TYPE_FLOAT ? build_float(b, type, float_decode(type->format, bits))
                                    : build_integer(b, type, (int64_t)bits);
}

Op *build_reduce(Builder *b, ValueList values, const OpKind *combiners) {
    OpSpec spec = {
        .info = op_info(OP_SCF_REDUCE), .operands = values, .region_count = values.count};
    Op *reduce = build(b, spec);
    for (size_t i = 0; i < values.count; i++) {
        Builder body = {b->cx, block_create(b->cx), NULL, b->offset};
        region_append(op_region(reduce, i), body.block);
        Value *left = block_add_argument(b->cx, body.block, values.items[i]->type);
        Value *right = block_add_argument(b->cx, body.block, left->type);
        Value *combined =
            combiners[i] == OP_UNKNOWN ? right : build_binary(&body, combiners[i], left, right);
        build_op(&body, OP_SCF_REDUCE_RETURN, VALUES(combined));
    }
    return reduce;
}

static void push_operands(Arena *arena, ValueVec *values, const Op *op, OperandRange range) {
    for (size_t i = 0; i < range.count; i++)
        VEC_PUSH(arena, values, op_operand(op, range.start + i));
}

static void join_terminators(Context *cx, Arena *arena, Op *first, Op *second) {
    ValueVec values = {0};
    push_operands(arena, &values, first, op_operands_from(first, 0));
    push_operands(arena, &values, second, op_operands_from(second, 0));
    Builder b = builder_before(cx, first);
    Op *joined = build(&b, (OpSpec){.info = first->info,
                                    .operands = LIST_OF(values),
                                    .region_count = first->region_count + second->region_count});
    for (size_t i = 0; i < joined->region_count; i++)
        region_take(op_region(joined, i), i < first->region_count
                                              ? op_region(first, i)
                                              : op_region(second, i - first->region_count));
    op_erase(first);
}

Op *parallel_add_reductions(Context *cx, Arena *arena, Op *loop, Op *other) {
    size_t own = loop->result_count, count = own + other->result_count;
    ValueVec operands = {0};
    push_operands(arena, &operands, loop, op_operands_from(loop, 0));
    push_operands(arena, &operands, other, loop_view(arena, other).inits);
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    const Attr **kinds = ARENA_ARRAY(arena, const Attr *, count);
    for (size_t i = 0; i < count; i++) {
        const Op *owner = i < own ? loop : other;
        size_t index = i < own ? i : i - own;
        types[i] = op_result(owner, index)->type;
        if (loop_is_affine(loop))
            kinds[i] = op_attr(owner, "reductions")->items[index];
    }
    Op *heir = loop_replace(cx, loop, op_kind(loop), LIST_OF(operands), (TypeList){types, count});
    int64_t rank = op_body(heir)->arg_count;
    if (loop_is_affine(heir))
        op_set_attr(cx, heir, "reductions", attr_array(cx, kinds, count));
    else
        op_set_segments(cx, heir, (int64_t[]){rank, rank, rank, (int64_t)count}, 4);
    join_terminators(cx, arena, op_body(heir)->last, op_body(other)->last);
    for (size_t i = own; i < count; i++) {
        op_result(heir, i)->name = op_result(other, i - own)->name;
        value_replace_uses(op_result(other, i - own), op_result(heir, i));
    }
    return heir;
}

/* Makes an iteration yield just its own terms. Where its first step has a term as its other
 * operand, that term takes the step's place. */
static void start_from_nothing(Builder *b, Value *carried, OpKind combiner) {
    Op *step = carried->uses->user;
    if (carried->uses->next || !op_is(step, combiner)) {
        value_replace_uses(carried, build_neutral(b, combiner, carried->type));
        return;
    }
    value_replace_uses(op_result(step, 0), op_operand(step, op_operand(step, 0) == carried));
    op_erase(step);
}

void loop_to_parallel_reduction(Analysis *analysis, Op *loop) {
    Arena *arena = analysis->arena;
    Builder b = builder_before(analysis->cx, loop);
    Loop view = loop_view(arena, loop);
    size_t count = loop->result_count;
    OpKind *combiners = ARENA_ARRAY(arena, OpKind, count);
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    for (size_t i = 0; i < count; i++) {
        combiners[i] = reduction_of_result(loop, i).combiner;
        types[i] = op_result(loop, i)->type;
    }
    for (size_t i = 0; i < count; i++)
        start_from_nothing(&b, view.body->args[1 + i], combiners[i]);
    view.body->arg_count = 1;
    ValueVec operands = {0};
    VEC_PUSH(arena, &operands, build_bound_value(&b, view.dims->lower, BOUND_LOWER));
    VEC_PUSH(arena, &operands, build_bound_value(&b, view.dims->upper, BOUND_UPPER));
    VEC_PUSH(arena, &operands, build_step_value(&b, view.dims));
    push_operands(arena, &operands, loop, view.inits);
    Op *heir =
        loop_replace(b.cx, loop, OP_SCF_PARALLEL, LIST_OF(operands), (TypeList){types, count});
    op_set_segments(b.cx, heir, (int64_t[]){1, 1, 1, (int64_t)count}, 4);
    Op *yield = op_body(heir)->last;
    b = builder_before(b.cx, yield);
    build_reduce(&b, op_operand_list(arena, yield, op_operands_from(yield, 0)), combiners);
    op_erase(yield);
}
