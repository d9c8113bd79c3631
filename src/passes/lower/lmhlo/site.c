#include "passes/lower/lmhlo/site.h"

Op *build_marker(Builder *b) { return build_op(b, OP_LMHLO_TERMINATOR, (ValueList){0}); }

static Builder open_stretch(Builder *b) { return builder_before(b->cx, build_marker(b)); }

Site site_open(Lowering *lowering, BlockShapes *known, Op *anchor) {
    Site site = {.lowering = lowering,
                 .arena = lowering->run->arena,
                 .known = known,
                 .loops = builder_before(lowering->run->cx, anchor)};
    site.setup = open_stretch(&site.loops);
    site.prologue = open_stretch(&site.loops);
    return site;
}

void site_close(const Site *site) {
    op_erase(site->setup.before);
    op_erase(site->prologue.before);
}

Value *site_index(const Site *site, int64_t number) {
    return lowering_index(site->lowering, site->loops.block, number);
}

Value *site_size(Site *site, Value *buffer, int dimension) {
    if (buffer->type->shape[dimension] != DYNAMIC)
        return site_index(site, buffer->type->shape[dimension]);
    void **slot =
        map_slot(&site->known->sizes, shapes_size_class(&site->known->shapes, buffer, dimension));
    if (!*slot) {
        Value *position = site_index(site, dimension);
        Value *size =
            build_value(&site->setup, OP_MEMREF_DIM, VALUES(buffer, position), position->type);
        size->name = context_name(site->setup.cx, text_of("dim"));
        *slot = size;
    }
    return *slot;
}

NestLevel site_level(const Site *site, Value *size, bool is_parallel) {
    Value *lower = site_index(site, 0);
    return (NestLevel){lower, size, site_index(site, 1), is_parallel, NULL};
}

Builder site_sweep(Site *site, Builder b, Value *buffer, bool is_parallel, Value **subscripts) {
    NestLevel levels[MAX_RANK];
    int rank = buffer->type->rank;
    for (int d = 0; d < rank; d++)
        levels[d] = site_level(site, site_size(site, buffer, d), is_parallel);
    b = lowering_build_nest(site->lowering, b, levels, (size_t)rank);
    for (int d = 0; d < rank; d++)
        subscripts[d] = levels[d].iv;
    return b;
}

void site_fill(Site *site, Value *buffer, Value *value) {
    Value *subscripts[MAX_RANK];
    bool is_parallel = aliases_is_injective(site->lowering->analysis->aliases, buffer);
    Builder b = site_sweep(site, site->prologue, buffer, is_parallel, subscripts);
    build_store(&b, value, buffer, subscripts_of(buffer, subscripts));
}

static bool is_number(const Value *value, int64_t number) {
    int64_t constant;
    return value_as_integer(value, &constant) && constant == number;
}

Value *build_sum(Builder *b, Value *left, Value *right) {
    if (is_number(left, 0))
        return right;
    return is_number(right, 0) ? left : build_binary(b, OP_ARITH_ADDI, left, right);
}

Value *build_product(Builder *b, Value *left, Value *right) {
    if (is_number(left, 0) || is_number(right, 1))
        return left;
    return build_binary(b, OP_ARITH_MULI, left, right);
}

static void narrow(Builder *b, Value **condition, Value *test) {
    *condition = *condition ? build_binary(b, OP_ARITH_ANDI, *condition, test) : test;
}

/* As an unsigned number, a negative subscript is beyond every size. */
Value *site_unpad(const Site *site, Builder *b, Padding padding, Value *place, Value **is_inside) {
    if (!is_number(padding.low, 0))
        place = build_binary(b, OP_ARITH_SUBI, place, padding.low);
    if (!is_number(padding.dilation, 1)) {
        Value *rest = build_binary(b, OP_ARITH_REMSI, place, padding.dilation);
        narrow(b, is_inside, build_cmpi(b, CMPI_EQ, rest, site_index(site, 0)));
        place = build_binary(b, OP_ARITH_DIVSI, place, padding.dilation);
    }
    narrow(b, is_inside, build_cmpi(b, CMPI_ULT, place, padding.size));
    return place;
}

Builder builder_in_branch(Context *cx, const Op *choice, size_t region) {
    return builder_before(cx, op_region(choice, region)->first->last);
}
