/* linalg.pack and unpack and tensor.gather become a linalg.generic that extracts each element of
 * its result, and tensor.scatter becomes loops that insert each element of its source. */
#include "ir/tensor_layouts.h"
#include "transform/decompose/decompose_ops.h"

static Op *build_over(Builder *b, Value *output, Builder *body, Value **indices) {
    Op *generic = build_generic(b, (GenericSpec){.outputs = VALUES(output)}, body);
    for (int d = 0; d < output->type->rank; d++)
        indices[d] = build_linalg_index(body, (size_t)d);
    return generic;
}

static Value *build_element(Builder *b, Value *tensor, Value **subscripts) {
    return build_extract(b, tensor, (ValueList){subscripts, (size_t)tensor->type->rank});
}

Value *decompose_pack(Builder *b, Op *op) {
    Value *plain = op_operand(op, 0), *packed = op_operand(op, 1);
    Value *padding = op_segment(op, 2).count ? op_operand(op, 2) : NULL;
    Packing packing;
    if (!packing_describe(op, &packing))
        return NULL;
    Value *indices[MAX_RANK], *at[MAX_RANK], *is_inside = NULL;
    Builder body;
    Op *generic = build_over(b, packed, &body, indices);
    Builder before = builder_before(b->cx, generic);
    for (int d = 0; d < plain->type->rank; d++) {
        at[d] = indices[packing.outer[d]];
        int64_t tile = 1;
        if (packing.inner[d] != NO_DIMENSION) {
            tile = packed->type->shape[packing.inner[d]];
            Value *start = build_binary(&body, OP_ARITH_MULI, at[d],
                                        build_dim(&before, packed, (size_t)packing.inner[d]));
            at[d] = build_binary(&body, OP_ARITH_ADDI, start, indices[packing.inner[d]]);
        }
        int64_t reach = dynamic_mul(tile, packed->type->shape[packing.outer[d]]);
        if (!padding || (reach != DYNAMIC && reach == plain->type->shape[d]))
            continue;
        Value *is_below = build_cmpi(&body, CMPI_SLT, at[d], build_dim(&before, plain, (size_t)d));
        is_inside = is_inside ? build_binary(&body, OP_ARITH_ANDI, is_inside, is_below) : is_below;
    }
    Value *element;
    if (is_inside) {
        Op *choice = build_if(&body, is_inside, (TypeList){&padding->type, 1}, true);
        Builder inside = builder_at_end(b->cx, choice);
        op_set_operands(b->cx, inside.before, VALUES(build_element(&inside, plain, at)));
        op_set_operands(b->cx, op_region(choice, 1)->first->last, VALUES(padding));
        element = op_result(choice, 0);
    } else {
        element = build_element(&body, plain, at);
    }
    build_op(&body, OP_LINALG_YIELD, VALUES(element));
    return op_result(generic, 0);
}

Value *decompose_unpack(Builder *b, Op *op) {
    Value *packed = op_operand(op, 0), *plain = op_operand(op, 1);
    Packing packing;
    if (!packing_describe(op, &packing))
        return NULL;
    Value *indices[MAX_RANK], *at[MAX_RANK];
    Builder body;
    Op *generic = build_over(b, plain, &body, indices);
    Builder before = builder_before(b->cx, generic);
    for (int d = 0; d < plain->type->rank; d++) {
        at[packing.outer[d]] = indices[d];
        if (packing.inner[d] == NO_DIMENSION)
            continue;
        Value *tile = build_dim(&before, packed, (size_t)packing.inner[d]);
        at[packing.outer[d]] = build_binary(&body, OP_ARITH_DIVSI, indices[d], tile);
        at[packing.inner[d]] = build_binary(&body, OP_ARITH_REMSI, indices[d], tile);
    }
    build_op(&body, OP_LINALG_YIELD, VALUES(build_element(&body, packed, at)));
    return op_result(generic, 0);
}

static void locate(Builder *b, const Gathering *gathering, Value *indices, Value *const *in_parts,
                   int rank, Value **in_whole) {
    Value *at[MAX_RANK];
    for (int d = 0; d < gathering->batch_rank; d++)
        at[d] = in_parts[d];
    for (int d = 0; d < rank; d++) {
        if (gathering->coordinate[d] == NO_DIMENSION) {
            in_whole[d] = in_parts[gathering->part[d]];
            continue;
        }
        at[gathering->batch_rank] = build_index(b, gathering->coordinate[d]);
        in_whole[d] = build_as_index(b, build_element(b, indices, at));
    }
}

Value *decompose_gather(Builder *b, Op *op) {
    Value *whole = op_operand(op, 0), *indices = op_operand(op, 1);
    const Type *type = op_result(op, 0)->type;
    Gathering gathering;
    if (!gathering_describe(op, &gathering))
        return NULL;
    MixedIndex sizes[MAX_RANK];
    for (int d = 0; d < type->rank; d++)
        sizes[d] = d < gathering.batch_rank ? build_size(b, indices, (size_t)d)
                                            : (MixedIndex){.constant = 1};
    for (int d = 0; d < whole->type->rank; d++)
        if (gathering.part[d] != NO_DIMENSION)
            sizes[gathering.part[d]] = build_size(b, whole, (size_t)d);
    Value *in_parts[MAX_RANK] = {0}, *in_whole[MAX_RANK];
    Builder body;
    Op *generic = build_over(b, build_empty(b, type->element, sizes, type->rank), &body, in_parts);
    locate(&body, &gathering, indices, in_parts, whole->type->rank, in_whole);
    build_op(&body, OP_LINALG_YIELD, VALUES(build_element(&body, whole, in_whole)));
    return op_result(generic, 0);
}

Value *decompose_scatter(Builder *b, Op *op) {
    Value *parts = op_operand(op, 0), *whole = op_operand(op, 1);
    Gathering gathering;
    if (!gathering_describe(op, &gathering))
        return NULL;
    Value *zero = build_index(b, 0), *one = build_index(b, 1);
    Value *in_parts[MAX_RANK] = {0}, *in_whole[MAX_RANK];
    Op *loops[MAX_RANK];
    Builder body = *b;
    for (int d = 0; d < parts->type->rank; d++) {
        loops[d] = build_for(&body, zero, build_dim(&body, parts, (size_t)d), one, VALUES(whole));
        in_parts[d] = op_body(loops[d])->args[0];
        whole = op_body(loops[d])->args[1];
        body = builder_at_end(b->cx, loops[d]);
    }
    locate(&body, &gathering, op_operand(op, 2), in_parts, whole->type->rank, in_whole);
    whole = build_insert(&body, build_element(&body, parts, in_parts), whole,
                         (ValueList){in_whole, (size_t)whole->type->rank});
    for (int d = parts->type->rank; d-- > 0;) {
        use_set(op_body(loops[d])->last->operands, whole);
        whole = op_result(loops[d], 0);
    }
    return whole;
}
