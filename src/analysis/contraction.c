#include "analysis/contraction.h"

#include "analysis/stride.h"

/* A set of operands is a word of bits. A body with more is no product, and is not searched on. */
enum { MAX_OPERANDS = 64, MAX_ACCESSES = 256 };

static bool moves_along_sum(const Access *access, const Band *band, const LoopRole *roles) {
    for (size_t i = 0; i < band->count; i++)
        if (roles[i] == ROLE_SUM && access_stride(access, band->levels[i].dim.iv) != STRIDE_NONE)
            return true;
    for (const Op *op = op_parent(access->op); op != band->inner; op = op_parent(op))
        if (loop_is_sequential(op) && access_stride(access, op_body(op)->args[0]) != STRIDE_NONE)
            return true;
    return false;
}

static uint64_t staying_operands(const Contraction *contraction, const Level *level) {
    uint64_t set = 0;
    for (size_t i = 0; i < contraction->operands.count; i++)
        if (access_stride(&contraction->operands.items[i], level->dim.iv) == STRIDE_NONE)
            set |= UINT64_C(1) << i;
    return set;
}

static bool is_written_densely(const Nest *nest, const Level *level) {
    const AccessVec *accesses = &nest->footprint.accesses;
    for (size_t i = 0; i < accesses->count && i < MAX_ACCESSES; i++)
        if (access_writes(&accesses->items[i]) &&
            access_stride(&accesses->items[i], level->dim.iv) == STRIDE_UNIT)
            return true;
    return false;
}

static void find_rows_and_columns(Contraction *contraction, const Nest *nest) {
    const Band *band = &nest->band;
    uint64_t along_columns = 0;
    size_t result_levels = 0;
    bool is_dense = false;
    for (size_t i = 0; i < band->count; i++) {
        if (contraction->roles[i] == ROLE_SUM || band->levels[i].is_unit)
            continue;
        result_levels++;
        uint64_t staying = staying_operands(contraction, &band->levels[i]);
        contraction->roles[i] = staying ? ROLE_ROW : ROLE_BATCH;
        if (staying && !is_dense) {
            along_columns = staying;
            is_dense = is_written_densely(nest, &band->levels[i]);
        }
    }
    for (size_t i = 0; i < band->count; i++)
        if (contraction->roles[i] == ROLE_ROW &&
            staying_operands(contraction, &band->levels[i]) == along_columns)
            contraction->roles[i] = ROLE_COLUMN;
    contraction->has_reuse = result_levels >= 2 && along_columns != 0;
}

Contraction contraction_of(Analysis *analysis, Nest *nest, const bool *is_free) {
    const Band *band = nest_band(analysis, nest);
    Contraction contraction = {.roles = ARENA_ARRAY(analysis->arena, LoopRole, band->count)};
    for (size_t i = 0; i < band->count; i++) {
        const Level *level = &band->levels[i];
        bool is_result = level->is_unit || (is_free ? is_free[i] : level->dim.is_parallel);
        contraction.roles[i] = is_result ? ROLE_BATCH : ROLE_SUM;
    }
    const AccessVec *accesses = &nest->footprint.accesses;
    for (size_t i = 0; band->count && i < accesses->count && i < MAX_ACCESSES; i++) {
        const Access *access = &accesses->items[i];
        if (access->op == band->inner || !op_contains(band->inner, access->op) ||
            !moves_along_sum(access, band, contraction.roles))
            continue;
        contraction.writes_along_sum |= access_writes(access);
        if (op_is_load(access->op) && contraction.operands.count < MAX_OPERANDS)
            VEC_PUSH(analysis->arena, &contraction.operands, *access);
    }
    find_rows_and_columns(&contraction, nest);
    return contraction;
}

bool nest_is_contraction(Analysis *analysis, Nest *nest) {
    const Band *band = nest_band(analysis, nest);
    size_t depth = 0, wide = 0;
    for (; depth < band->count; depth++) {
        if (!band->levels[depth].dim.is_parallel && !band->levels[depth].is_unit)
            break;
        wide += !band->levels[depth].is_unit;
    }
    return wide >= 2 && (depth < band->count || nest_has_inner_loops(analysis, nest)) &&
           contraction_of(analysis, nest, NULL).has_reuse;
}
