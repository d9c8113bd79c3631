#include "passes/lower/lmhlo/nest_builder.h"

Op *build_marker(Builder *b) { return build_op(b, OP_LMHLO_TERMINATOR, (ValueList){0}); }

static Builder open_section(Builder *b) { return builder_before(b->cx, build_marker(b)); }

NestBuilder nest_builder_open(Lowering *lowering, BlockShapes *known, Op *anchor) {
    NestBuilder builder = {.lowering = lowering,
                           .arena = lowering->run->arena,
                           .known = known,
                           .loops = builder_before(lowering->run->cx, anchor)};
    builder.setup = open_section(&builder.loops);
    builder.prologue = open_section(&builder.loops);
    return builder;
}

void nest_builder_close(const NestBuilder *builder) {
    op_erase(builder->setup.before);
    op_erase(builder->prologue.before);
}

Value *shared_index(const NestBuilder *builder, int64_t number) {
    return lowering_index(builder->lowering, builder->loops.block, number);
}

Value *shared_size(NestBuilder *builder, Value *buffer, int dimension) {
    if (buffer->type->shape[dimension] != DYNAMIC)
        return shared_index(builder, buffer->type->shape[dimension]);
    void **slot = map_slot(&builder->known->sizes,
                           shapes_size_class(&builder->known->shapes, buffer, dimension));
    if (!*slot) {
        Value *position = shared_index(builder, dimension);
        Value *size =
            build_value(&builder->setup, OP_MEMREF_DIM, VALUES(buffer, position), position->type);
        size->name = context_name(builder->setup.cx, text_of("dim"));
        *slot = size;
    }
    return *slot;
}

NestLevel loop_up_to(const NestBuilder *builder, Value *size, bool is_parallel) {
    Value *lower = shared_index(builder, 0);
    return (NestLevel){lower, size, shared_index(builder, 1), is_parallel, NULL};
}

Builder build_loops_over(NestBuilder *builder, Builder b, Value *buffer, bool is_parallel,
                         Value **subscripts) {
    NestLevel levels[MAX_RANK];
    int rank = buffer->type->rank;
    for (int d = 0; d < rank; d++)
        levels[d] = loop_up_to(builder, shared_size(builder, buffer, d), is_parallel);
    b = lowering_build_nest(builder->lowering, b, levels, (size_t)rank);
    for (int d = 0; d < rank; d++)
        subscripts[d] = levels[d].iv;
    return b;
}

void fill_in_prologue(NestBuilder *builder, Value *buffer, Value *value) {
    Value *subscripts[MAX_RANK];
    bool is_parallel = aliases_is_injective(builder->lowering->analysis->aliases, buffer);
    Builder b = build_loops_over(builder, builder->prologue, buffer, is_parallel, subscripts);
    build_store(&b, value, buffer, subscripts_of(buffer, subscripts));
}

Value *build_sum(Builder *b, Value *left, Value *right) {
    if (value_is_integer(left, 0))
        return right;
    return value_is_integer(right, 0) ? left : build_binary(b, OP_ARITH_ADDI, left, right);
}

Value *build_product(Builder *b, Value *left, Value *right) {
    if (value_is_integer(left, 0) || value_is_integer(right, 1))
        return left;
    return build_binary(b, OP_ARITH_MULI, left, right);
}

static void narrow(Builder *b, Value **condition, Value *test) {
    *condition = *condition ? build_binary(b, OP_ARITH_ANDI, *condition, test) : test;
}

/* As an unsigned number, a negative subscript is beyond every size. */
Value *build_unpadded_index(const NestBuilder *builder, Builder *b, Padding padding, Value *place,
                            Value **is_inside) {
    if (!value_is_integer(padding.low, 0))
        place = build_binary(b, OP_ARITH_SUBI, place, padding.low);
    if (!value_is_integer(padding.dilation, 1)) {
        Value *rest = build_binary(b, OP_ARITH_REMSI, place, padding.dilation);
        narrow(b, is_inside, build_cmpi(b, CMPI_EQ, rest, shared_index(builder, 0)));
        place = build_binary(b, OP_ARITH_DIVSI, place, padding.dilation);
    }
    narrow(b, is_inside, build_cmpi(b, CMPI_ULT, place, padding.size));
    return place;
}

Builder builder_in_branch(Context *cx, const Op *choice, size_t region) {
    return builder_before(cx, op_region(choice, region)->first->last);
}
