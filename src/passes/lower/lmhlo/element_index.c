#include "passes/lower/lmhlo/element_index.h"

#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/scalars.h"

static Value **copy_subscripts(NestBuilder *builder, const Value *buffer,
                               Value *const *subscripts) {
    int rank = buffer ? buffer->type->rank : 0;
    Value **copy = ARENA_ARRAY(builder->arena, Value *, (size_t)rank);
    for (int d = 0; d < rank; d++)
        copy[d] = subscripts[d];
    return copy;
}

void start_element_index(NestBuilder *builder, ElementIndex *index, Builder b, Value *buffer,
                         Value *const *subscripts) {
    index->code = ARENA_NEW(builder->arena, IndexValues);
    *index->code = (IndexValues){.b = b, .loaded.arena = builder->arena};
    VEC_PUSH(builder->arena, &index->code->locations,
             (Location){buffer, copy_subscripts(builder, buffer, subscripts)});
}

static Value *position_of(NestBuilder *builder, IndexValues *code) {
    if (code->position)
        return code->position;
    Location first = code->locations.items[0];
    Value *position = shared_index(builder, 0);
    for (int d = 0; first.buffer && d < first.buffer->type->rank; d++) {
        if (d > 0)
            position = build_product(&code->b, position, shared_size(builder, first.buffer, d));
        position = build_sum(&code->b, position, first.subscripts[d]);
    }
    return code->position = position;
}

/* No size is 0 where an element is wanted. */
static Value **split_position(NestBuilder *builder, IndexValues *code, Value *buffer) {
    Value **subscripts = ARENA_ARRAY(builder->arena, Value *, (size_t)buffer->type->rank);
    Value *rest = position_of(builder, code);
    for (int d = buffer->type->rank - 1; d > 0; d--) {
        if (buffer->type->shape[d] == 1) {
            subscripts[d] = shared_index(builder, 0);
            continue;
        }
        Value *size = shared_size(builder, buffer, d);
        subscripts[d] = build_binary(&code->b, OP_ARITH_REMUI, rest, size);
        rest = build_binary(&code->b, OP_ARITH_DIVUI, rest, size);
    }
    subscripts[0] = rest;
    return subscripts;
}

ValueList element_subscripts(NestBuilder *builder, const ElementIndex *index, Value *buffer) {
    IndexValues *code = index->code;
    if (buffer->type->rank == 0)
        return (ValueList){0};
    for (size_t i = 0; i < code->locations.count; i++) {
        Location known = code->locations.items[i];
        if (known.buffer && shapes_same_shape(&builder->known->shapes, known.buffer, buffer))
            return subscripts_of(buffer, known.subscripts);
    }
    Value **subscripts = split_position(builder, code, buffer);
    VEC_PUSH(builder->arena, &code->locations, (Location){buffer, subscripts});
    return subscripts_of(buffer, subscripts);
}

/* One demand whose inputs are being located. */
typedef struct {
    NestBuilder *builder;
    Demand *demand;
    const Op *op;
    Builder *b;
    Value *const *at; /* in the output */
} Locator;

static void start_input(const Locator *l, size_t operand, Builder b, Value *const *subscripts) {
    start_element_index(l->builder, l->demand->inputs[operand], b, op_operand(l->op, operand),
                        subscripts);
}

static Value *list_entry(const Locator *l, size_t operand, int dimension) {
    Builder *b = &l->builder->setup;
    Value *entry =
        build_load(b, op_operand(l->op, operand), VALUES(shared_index(l->builder, dimension)));
    /* It is signed whatever its type. */
    entry = build_without_sign(b, entry);
    return build_hlo_conversion(b, entry, entry->type, type_index(b->cx));
}

/* A broadcast stretches a dimension of size 1. */
static Value *following_subscript(const Locator *l, int dimension, int followed) {
    Value *input = op_operand(l->op, 0);
    int64_t size = input->type->shape[dimension];
    if (size == 1)
        return shared_index(l->builder, 0);
    if (size != DYNAMIC || shapes_same_size(&l->builder->known->shapes, input, dimension,
                                            lmhlo_result(l->op), followed))
        return l->at[followed];
    Value *one = shared_index(l->builder, 1), *length = shared_size(l->builder, input, dimension);
    Value *is_stretched = build_cmpi(&l->builder->setup, CMPI_EQ, length, one);
    return build_select(l->b, is_stretched, shared_index(l->builder, 0), l->at[followed]);
}

static void locate_by_dimension_map(const Locator *l) {
    int64_t followed[MAX_RANK];
    Value *subscripts[MAX_RANK] = {0};
    form_dimension_map(l->op, followed);
    for (int d = 0; d < op_operand(l->op, 0)->type->rank; d++)
        subscripts[d] = following_subscript(l, d, (int)followed[d]);
    start_input(l, 0, *l->b, subscripts);
}

static void locate_in_slice(const Locator *l) {
    int rank = op_operand(l->op, 0)->type->rank;
    int64_t starts[MAX_RANK], strides[MAX_RANK];
    bool is_static = op_is(l->op, OP_LMHLO_SLICE) &&
                     lmhlo_integers(l->op, "start_indices", rank, 0, starts) &&
                     lmhlo_integers(l->op, "strides", rank, 1, strides);
    Value *subscripts[MAX_RANK] = {0};
    for (int d = 0; d < rank; d++) {
        Value *start = is_static ? shared_index(l->builder, starts[d]) : list_entry(l, 1, d);
        Value *stride = is_static ? shared_index(l->builder, strides[d]) : list_entry(l, 3, d);
        subscripts[d] = build_sum(l->b, build_product(l->b, l->at[d], stride), start);
    }
    start_input(l, 0, *l->b, subscripts);
}

static Op *build_choice(const Locator *l, Builder *b, Value *condition) {
    return build_if(b, condition, (TypeList){&lmhlo_result(l->op)->type->element, 1}, true);
}

static void locate_in_padding(const Locator *l) {
    NestBuilder *builder = l->builder;
    Context *cx = l->b->cx;
    Value *input = op_operand(l->op, 0), *subscripts[MAX_RANK] = {0}, *is_inside = NULL;
    for (int d = 0; d < input->type->rank; d++) {
        Value *low = list_entry(l, 2, d), *interior = list_entry(l, 4, d);
        Value *dilation = build_sum(&builder->setup, interior, shared_index(builder, 1));
        Padding padding = {low, dilation, shared_size(builder, input, d)};
        subscripts[d] = build_unpadded_index(builder, l->b, padding, l->at[d], &is_inside);
    }
    Op *choice =
        build_choice(l, l->b, is_inside ? is_inside : build_integer(l->b, type_bool(cx), 1));
    start_input(l, 0, builder_in_branch(cx, choice, 0), subscripts);
    start_input(l, 1, builder_in_branch(cx, choice, 1), subscripts);
    l->demand->value = op_result(choice, 0);
}

/* Searches the parts from `first` up to `end` by halves. Returns NULL for a single one. */
static Value *choose_part(const Locator *l, Builder b, Value *const *offsets, size_t first,
                          size_t end) {
    int64_t dimension = op_attr(l->op, "dimension")->integer;
    if (first + 1 == end) {
        Value **subscripts = copy_subscripts(l->builder, lmhlo_result(l->op), l->at);
        if (first > 0)
            subscripts[dimension] =
                build_binary(&b, OP_ARITH_SUBI, l->at[dimension], offsets[first]);
        start_input(l, first, b, subscripts);
        return NULL;
    }
    size_t bounds[] = {first, first + (end - first) / 2, end};
    Op *choice =
        build_choice(l, &b, build_cmpi(&b, CMPI_SLT, l->at[dimension], offsets[bounds[1]]));
    for (size_t side = 0; side < 2; side++) {
        Builder branch = builder_in_branch(b.cx, choice, side);
        Value *chosen = choose_part(l, branch, offsets, bounds[side], bounds[side + 1]);
        if (chosen)
            op_set_operands(b.cx, branch.before, VALUES(chosen));
    }
    return op_result(choice, 0);
}

static void locate_in_parts(const Locator *l) {
    size_t count = lmhlo_first_output(l->op);
    int dimension = (int)op_attr(l->op, "dimension")->integer;
    Value **offsets = ARENA_ARRAY(l->builder->arena, Value *, count);
    offsets[0] = shared_index(l->builder, 0);
    for (size_t i = 1; i < count; i++)
        offsets[i] = build_sum(&l->builder->setup, offsets[i - 1],
                               shared_size(l->builder, op_operand(l->op, i - 1), dimension));
    l->demand->value = choose_part(l, *l->b, offsets, 0, count);
}

void start_input_indices(NestBuilder *builder, Demand *demand) {
    const Op *op = demand->planned->op;
    if (lmhlo_first_output(op) == 0 ||
        (reading_of(op, 0) != READ_ELSEWHERE && reading_of(op, 0) != READ_GUARDED))
        return;
    Locator l = {builder, demand, op, &demand->index->code->b,
                 element_subscripts(builder, demand->index, lmhlo_result(op)).items};
    switch (op_kind(op)) {
    case OP_LMHLO_SELECT:
        start_input(&l, 0, *l.b, l.at);
        break;
    case OP_LMHLO_SLICE:
    case OP_LMHLO_REAL_DYNAMIC_SLICE:
        locate_in_slice(&l);
        break;
    case OP_LMHLO_DYNAMIC_PAD:
        locate_in_padding(&l);
        break;
    case OP_LMHLO_CONCATENATE:
        locate_in_parts(&l);
        break;
    default:
        locate_by_dimension_map(&l);
    }
}
