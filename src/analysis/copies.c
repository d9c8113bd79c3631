#include "analysis/copies.h"

bool band_covers(Analysis *analysis, const Band *band, const Op *access) {
    const Type *type = op_memref(access)->type;
    if (access->block != op_body(band->inner) || band->count != (size_t)type->rank)
        return false;
    for (size_t d = 0; d < band->count; d++) {
        const Level *level = &band->levels[d];
        if (!linear_is(level->span.lower, 0) || !linear_is(level->span.step, 1) ||
            !linear_is(level->span.upper, type->shape[d]) ||
            op_subscript(&analysis->linears, access, d) !=
                linear_of(&analysis->linears, level->dim.iv))
            return false;
    }
    return true;
}

/* Each subscript of the store is that of the load plus a constant, and stays in bounds. */
static bool find_offsets(Analysis *analysis, const Op *load, const Access *store, WholeCopy *copy) {
    const Type *from = copy->from->type, *to = store->base->type;
    if (!store->subscripts || from->rank != to->rank || to->layout ||
        from->memory_space != to->memory_space)
        return false;
    for (size_t d = 0; d < (size_t)to->rank; d++)
        if (!linear_difference(store->subscripts[d], op_subscript(&analysis->linears, load, d),
                               &copy->offsets[d]) ||
            copy->offsets[d] < 0 || to->shape[d] == DYNAMIC ||
            copy->offsets[d] > to->shape[d] - from->shape[d])
            return false;
    return true;
}

static void find_copies_in(Analysis *analysis, Op *nest, WholeCopies *copies) {
    Band band = band_of(analysis, nest);
    for (Op *op = op_body(band.inner)->first; op; op = op->next) {
        const Op *load = op_is_store(op) ? value_op(op_operand(op, 0)) : NULL;
        const Op *allocation = op_is_load(load) ? value_op(op_memref(load)) : NULL;
        if (!op_is(allocation, OP_MEMREF_ALLOC) || allocation->block != nest->block ||
            op_memref(load)->type->layout || !band_covers(analysis, &band, load))
            continue;
        Access store = access_of(analysis, op);
        WholeCopy copy = {nest, op, op_memref(load), memref_root(store.memref), {0}};
        if (store.base == copy.to && !value_is_inside(copy.to, op_parent(nest)) &&
            find_offsets(analysis, load, &store, &copy))
            VEC_PUSH(analysis->arena, copies, copy);
    }
}

WholeCopies whole_copies_in(Analysis *analysis, const Block *block) {
    WholeCopies copies = {0};
    for (Op *op = block->first; op; op = op->next)
        if (op_starts_band(op))
            find_copies_in(analysis, op, &copies);
    return copies;
}
