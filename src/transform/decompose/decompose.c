#include "analysis/view.h"
#include "ir/linalg.h"
#include "ir/scalar.h"
#include "transform/dead_code.h"
#include "transform/decompose/decompose_ops.h"

static const Value *operand_or_result(const Op *op, size_t i) {
    return i < op->operand_count ? op_operand(op, i) : op_result(op, i - op->operand_count);
}

bool op_works_on_tensors(const Op *op) {
    if (op_has(op, TERMINATOR) || op_is(op, OP_BUFFERIZATION_TO_TENSOR) ||
        op_is(op, OP_BUFFERIZATION_TO_BUFFER))
        return false;
    for (size_t i = 0; i < op->operand_count + op->result_count; i++)
        if (operand_or_result(op, i)->type->kind == TYPE_TENSOR)
            return true;
    return false;
}

bool function_has_tensor_work(const Op *function) {
    for (const Op *op = function; op; op = walk_next(function, op))
        if (op_works_on_tensors(op) || op_is(op, OP_BUFFERIZATION_CLONE) ||
            op_is(op, OP_BUFFERIZATION_DEALLOC))
            return true;
    return false;
}

bool op_has_plain_tensors(const Op *op, bool may_lack_rank) {
    for (size_t i = 0; i < op->operand_count + op->result_count; i++) {
        const Type *type = operand_or_result(op, i)->type;
        if (type->kind != TYPE_TENSOR)
            continue;
        bool has_plain_elements = type_is_scalar(type->element) ||
                                  type->element->kind == TYPE_COMPLEX ||
                                  type->element->kind == TYPE_VECTOR;
        if (type->layout || !has_plain_elements || (type->rank == UNRANKED && !may_lack_rank))
            return false;
    }
    return true;
}

bool constant_has_elements(const Attr *value) {
    return value->kind == ATTR_DENSE || value->kind == ATTR_RESOURCE ||
           (value->kind == ATTR_OPAQUE && value->type && text_starts_with(value->text, "dense<"));
}

Value *build_splat_element(Builder *b, const Attr *elements) {
    const Type *type = elements->type->element;
    if (elements->kind != ATTR_DENSE || elements->count != 1 || !scalar_type_is_supported(type) ||
        type->signedness != SIGNLESS)
        return NULL;
    Attr scalar = {.kind = type->kind == TYPE_FLOAT ? ATTR_FLOAT : ATTR_INTEGER,
                   .type = type,
                   .bits = scalar_from_bits(type, attr_dense_bits(elements, 0))};
    return build_constant(b, attr_get(b->cx, &scalar));
}

static void list_constant(MixedIndex *list, int64_t constant) {
    for (size_t d = 0; d < MAX_RANK; d++)
        list[d] = (MixedIndex){.constant = constant};
}

/* Of the result's type, whose dynamic sizes are the operands from `first` on. */
static Value *build_empty_result(Builder *b, Arena *arena, const Op *op, size_t first) {
    return build_value(b, OP_TENSOR_EMPTY, op_operand_list(arena, op, op_operands_from(op, first)),
                       op_result(op, 0)->type);
}

/* Of that type, with the given sizes where it has none. */
static Value *build_empty_typed(Builder *b, const Type *type, const MixedIndex *sizes) {
    MixedIndex typed[MAX_RANK];
    for (int d = 0; d < type->rank; d++)
        typed[d] = type->shape[d] == DYNAMIC ? (MixedIndex){.value = build_mixed_index(b, sizes[d])}
                                             : (MixedIndex){.constant = type->shape[d]};
    return build_empty(b, type->element, typed, type->rank);
}

/* Fills `output` from the op's region, which takes subscripts. */
static Value *build_generated(Builder *b, Op *op, Value *output) {
    Block *region = op_body(op);
    if (region->first == region->last && !value_is_inside(op_operand(region->last, 0), op))
        return build_fill(b, op_operand(region->last, 0), output);
    Builder body;
    Op *generic = build_generic(b, (GenericSpec){.outputs = VALUES(output)}, &body);
    for (size_t d = 0; d < region->arg_count; d++)
        if (region->args[d]->uses)
            value_replace_uses(region->args[d], build_linalg_index(&body, d));
    while (region->first != region->last)
        op_move(region->first, body.block, NULL);
    build_op(&body, OP_LINALG_YIELD, VALUES(op_operand(region->last, 0)));
    return op_result(generic, 0);
}

static Value *decompose_pad(Builder *b, Op *op) {
    Value *source = op_operand(op, 0);
    MixedIndex low[MAX_RANK], inner[MAX_RANK], outer[MAX_RANK], ones[MAX_RANK];
    list_constant(ones, 1);
    build_sizes(b, source, inner);
    for (size_t d = 0; d < (size_t)source->type->rank; d++) {
        low[d] = mixed_list_entry(op, op_attr(op, "static_low")->numbers, d, 1);
        MixedIndex high =
            mixed_list_entry(op, op_attr(op, "static_high")->numbers, d, op_segment(op, 2).start);
        outer[d] = build_size_sum(b, build_size_sum(b, low[d], inner[d]), high);
    }
    Value *padding = build_generated(b, op, build_empty_typed(b, op_result(op, 0)->type, outer));
    return build_insert_slice(b, source, padding, low, inner, ones);
}

static Value *decompose_concat(Builder *b, Op *op) {
    size_t dim = (size_t)op_attr(op, "dim")->integer;
    MixedIndex offsets[MAX_RANK], sizes[MAX_RANK], ones[MAX_RANK];
    list_constant(offsets, 0);
    list_constant(ones, 1);
    build_sizes(b, op_operand(op, 0), sizes);
    for (size_t i = 1; i < op->operand_count; i++)
        sizes[dim] = build_size_sum(b, sizes[dim], build_size(b, op_operand(op, i), dim));
    Value *result = build_empty_typed(b, op_result(op, 0)->type, sizes);
    for (size_t i = 0; i < op->operand_count; i++) {
        build_sizes(b, op_operand(op, i), sizes);
        result = build_insert_slice(b, op_operand(op, i), result, offsets, sizes, ones);
        offsets[dim] = build_size_sum(b, offsets[dim], sizes[dim]);
    }
    return result;
}

static Value *decompose_from_elements(Builder *b, Op *op) {
    const Type *type = op_result(op, 0)->type;
    Value *result = build_value(b, OP_TENSOR_EMPTY, (ValueList){0}, type);
    if (op->operand_count == 1)
        return build_fill(b, op_operand(op, 0), result);
    for (size_t i = 0; i < op->operand_count; i++) {
        Value *subscripts[MAX_RANK];
        int64_t rest = (int64_t)i;
        for (int d = type->rank; d-- > 0; rest /= type->shape[d])
            subscripts[d] = build_index(b, rest % type->shape[d]);
        result =
            build_insert(b, op_operand(op, i), result, (ValueList){subscripts, (size_t)type->rank});
    }
    return result;
}

static Value *decompose_reshape(Builder *b, Op *op) {
    Value *flat = op_operand(op, 0), *shape = op_operand(op, 1);
    const Type *type = op_result(op, 0)->type;
    size_t from = (size_t)flat->type->rank, to = (size_t)type->rank;
    int64_t flat_size = type_element_count(flat->type);
    const Type *flat_type = type_tensor(b->cx, type->element, 1, &flat_size);
    if (from == 0)
        flat = build_expand(b, flat, attr_reassociation(b->cx, NULL, 0), flat_type, NULL);
    else if (from > 1)
        flat = build_collapse(b, flat, attr_reassociation(b->cx, &from, 1), flat_type);
    flat_size = type_element_count(type);
    flat = build_shape_cast(b, flat, type_tensor(b->cx, type->element, 1, &flat_size));
    if (to == 0)
        return build_collapse(b, flat, attr_reassociation(b->cx, NULL, 0), type);
    if (to == 1)
        return flat;
    MixedIndex sizes[MAX_RANK];
    for (size_t d = 0; d < to; d++) {
        sizes[d] = (MixedIndex){.constant = type->shape[d]};
        if (type->shape[d] != DYNAMIC)
            continue;
        sizes[d].value =
            build_as_index(b, build_extract(b, shape, VALUES(build_index(b, (int64_t)d))));
    }
    return build_expand(b, flat, attr_reassociation(b->cx, &to, 1), type, sizes);
}

/* arith has no cast between signed and signless integers. */
static Value *build_bitcast(Builder *b, Value *value, const Type *type) {
    const Type *bits = type_integer(b->cx, type->width);
    if (value->type->signedness != SIGNLESS)
        value = build_value(b, OP_BUILTIN_UNREALIZED_CONVERSION_CAST, VALUES(value), bits);
    const Type *signless = type->signedness == SIGNLESS ? type : bits;
    if (value->type != signless)
        value = build_value(b, OP_ARITH_BITCAST, VALUES(value), signless);
    return signless == type
               ? value
               : build_value(b, OP_BUILTIN_UNREALIZED_CONVERSION_CAST, VALUES(value), type);
}

/* The same op on elements, in a linalg.generic. */
static void decompose_elementwise(Builder *b, Arena *arena, Op *op) {
    ValueVec inputs = {0}, outputs = {0}, elements = {0};
    const Type **types = ARENA_ARRAY(arena, const Type *, op->result_count);
    for (size_t i = 0; i < op->operand_count; i++)
        if (op_operand(op, i)->type->kind == TYPE_TENSOR)
            VEC_PUSH(arena, &inputs, op_operand(op, i));
    assert(inputs.count > 0 && op->result_count > 0);
    MixedIndex sizes[MAX_RANK];
    build_sizes(b, inputs.items[0], sizes);
    for (size_t i = 0; i < op->result_count; i++) {
        types[i] = op_result(op, i)->type->element;
        VEC_PUSH(arena, &outputs, build_empty_typed(b, op_result(op, i)->type, sizes));
    }
    Builder body;
    Op *generic = build_generic(
        b, (GenericSpec){.inputs = LIST_OF(inputs), .outputs = LIST_OF(outputs)}, &body);
    for (size_t i = 0, next = 0; i < op->operand_count; i++) {
        Value *operand = op_operand(op, i);
        VEC_PUSH(arena, &elements,
                 operand->type->kind == TYPE_TENSOR ? body.block->args[next++] : operand);
    }
    assert(outputs.items && elements.items);
    if (op_is(op, OP_TENSOR_BITCAST)) {
        outputs.items[0] = build_bitcast(&body, elements.items[0], types[0]);
    } else {
        Op *scalar = build(&body, (OpSpec){.info = op->info,
                                           .operands = LIST_OF(elements),
                                           .results = {types, op->result_count},
                                           .attrs = op->attrs});
        for (size_t i = 0; i < op->result_count; i++)
            outputs.items[i] = op_result(scalar, i);
    }
    build_op(&body, OP_LINALG_YIELD, LIST_OF(outputs));
    for (size_t i = 0; i < op->result_count; i++)
        value_replace_uses(op_result(op, i), op_result(generic, i));
}

/* One condition may choose between tensors of different sizes. */
static bool chooses_sizes(const Op *op) {
    return op_is(op, OP_ARITH_SELECT) && op_result(op, 0)->type->kind == TYPE_TENSOR &&
           op_operand(op, 0)->type->kind != TYPE_TENSOR &&
           type_dynamic_size_count(op_result(op, 0)->type) > 0;
}

static Value *decompose_choice(Builder *b, const Op *op) {
    Op *choice = build_if(b, op_operand(op, 0), (TypeList){&op_result(op, 0)->type, 1}, true);
    for (size_t r = 0; r < choice->region_count; r++)
        op_set_operands(b->cx, op_region(choice, r)->first->last, VALUES(op_operand(op, 1 + r)));
    return op_result(choice, 0);
}

static bool is_elementwise_on_tensors(const Op *op) {
    bool is_scalar_op = op_kind(op) > OP_ARITH_CONSTANT && op_kind(op) < OP_MEMREF_ALLOC;
    return (is_scalar_op || op_is(op, OP_TENSOR_BITCAST)) && !chooses_sizes(op) &&
           op_result(op, 0)->type->kind == TYPE_TENSOR &&
           op_operand(op, op->operand_count - 1)->type->kind == TYPE_TENSOR;
}

static Value *decompose_shape_of(Builder *b, const Op *op) {
    Value *shaped = op_operand(op, 0), *sizes[MAX_RANK];
    const Type *type = op_result(op, 0)->type;
    int64_t rank = shaped->type->rank;
    if (!linalg_is_indexed(shaped->type) || rank == UNRANKED || type->kind != TYPE_TENSOR ||
        type->rank != 1 || type->element->kind != TYPE_INDEX ||
        (type->shape[0] != DYNAMIC && type->shape[0] != rank))
        return NULL;
    for (size_t d = 0; d < (size_t)rank; d++)
        sizes[d] = build_dim(b, shaped, d);
    Value *list = build_value(b, OP_TENSOR_FROM_ELEMENTS, (ValueList){sizes, (size_t)rank},
                              type_tensor(b->cx, type->element, 1, &rank));
    Value *inserted = decompose_from_elements(b, value_op(list));
    op_erase(value_op(list));
    return build_shape_cast(b, inserted, type);
}

/* Shapes are kept in tensors, and a size that went through memory would be lost to the analyses. */
static Value *decompose_extract(Builder *b, const Op *op) {
    const Op *list = value_op(op_operand(op, 0));
    int64_t at;
    if (op->operand_count != 2 || !value_as_integer(op_operand(op, 1), &at) || at < 0)
        return NULL;
    if (op_is(list, OP_TENSOR_FROM_ELEMENTS))
        return at < list->operand_count ? op_operand(list, (size_t)at) : NULL;
    Value *shaped = op_is(list, OP_SHAPE_SHAPE_OF) ? op_operand(list, 0) : NULL;
    bool is_size = shaped && linalg_is_indexed(shaped->type) && at < shaped->type->rank &&
                   op_result(op, 0)->type->kind == TYPE_INDEX;
    return is_size ? build_dim(b, shaped, (size_t)at) : NULL;
}

/* What takes the place of the op's one result, or NULL if the op stays. */
static Value *build_replacement(Builder *b, Arena *arena, Op *op) {
    switch (op_kind(op)) {
    case OP_ARITH_SELECT:
        return chooses_sizes(op) ? decompose_choice(b, op) : NULL;
    case OP_SHAPE_SHAPE_OF:
        return decompose_shape_of(b, op);
    case OP_TENSOR_EXTRACT:
        return decompose_extract(b, op);
    case OP_TENSOR_PAD:
        return decompose_pad(b, op);
    case OP_TENSOR_CONCAT:
        return decompose_concat(b, op);
    case OP_TENSOR_GENERATE:
        return build_generated(b, op, build_empty_result(b, arena, op, 0));
    case OP_TENSOR_SPLAT:
        return build_fill(b, op_operand(op, 0), build_empty_result(b, arena, op, 1));
    case OP_TENSOR_FROM_ELEMENTS:
        return decompose_from_elements(b, op);
    case OP_TENSOR_RESHAPE:
        return decompose_reshape(b, op);
    case OP_TENSOR_GATHER:
        return decompose_gather(b, op);
    case OP_TENSOR_SCATTER:
        return decompose_scatter(b, op);
    case OP_LINALG_PACK:
        return decompose_pack(b, op);
    case OP_LINALG_UNPACK:
        return decompose_unpack(b, op);
    default:
        return NULL;
    }
}

static bool decompose_op(Context *cx, Arena *arena, Op *op) {
    if (!op_has_plain_tensors(op, false))
        return false;
    if (op_is(op, OP_LINALG_SOFTMAX))
        return op->result_count && decompose_softmax(cx, op);
    Builder b = builder_before(cx, op);
    if (is_elementwise_on_tensors(op)) {
        decompose_elementwise(&b, arena, op);
    } else if (!decompose_bufferization_op(&b, arena, op)) {
        Value *replacement = build_replacement(&b, arena, op);
        if (!replacement)
            return false;
        value_replace_uses(op_result(op, 0), replacement);
    }
    op_erase(op);
    return true;
}

size_t decompose_ops(Context *cx, Arena *arena, Op *function) {
    OpVec ops = {0};
    for (Op *op = walk_next(function, function); op;
         op = op_has_open_regions(op) ? walk_next(function, op) : walk_past(function, op))
        if (!op_has(op, TERMINATOR))
            VEC_PUSH(arena, &ops, op);
    size_t count = 0;
    for (size_t i = 0; i < ops.count; i++)
        if (op_is(ops.items[i], OP_TENSOR_EXTRACT)) /* while their lists are still there */
            count += decompose_op(cx, arena, ops.items[i]);
    for (size_t i = 0; i < ops.count; i++)
        if (!op_is(ops.items[i], OP_TENSOR_EXTRACT))
            count += decompose_op(cx, arena, ops.items[i]);
    return count;
}
