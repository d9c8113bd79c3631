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

static void find_copies_in(Analysis *analysis, Op *nest, WholeCopies *copies) {
    Band band = band_of(analysis, nest);
    for (Op *op = op_body(band.inner)->first; op; op = op->next) {
        const Op *load = op_is_store(op) ? value_op(op_operand(op, 0)) : NULL;
        if (!op_is_load(load))
            continue;
        WholeCopy copy = {nest, op, op_memref(load), op_memref(op)};
        const Op *allocation = value_op(copy.from);
        if (op_is(allocation, OP_MEMREF_ALLOC) && allocation->block == nest->block &&
            copy.from->type == copy.to->type && !copy.to->type->layout &&
            !value_is_inside(copy.to, op_parent(nest)) && band_covers(analysis, &band, op) &&
            band_covers(analysis, &band, load))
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
