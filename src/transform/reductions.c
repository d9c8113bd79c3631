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
