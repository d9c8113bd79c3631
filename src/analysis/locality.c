#include "analysis/locality.h"

#include "ir/limits.h"
#include "support/checked.h"

Stride access_stride(const Access *access, const Value *iv) {
    if (!access->subscripts)
        return STRIDE_FAR;
    const Type *type = access->base->type;
    int64_t strides[MAX_RANK], offset;
    bool is_strided = type_strides(type, strides, &offset);
    Stride stride = STRIDE_NONE;
    for (size_t d = 0; d < access_rank(access); d++) {
        if (!linear_mentions(access->subscripts[d], iv))
            continue;
        bool is_last = d + 1 == access_rank(access);
        bool is_dense = is_strided && (strides[d] == 1 || (strides[d] == DYNAMIC && is_last));
        if (!is_dense || magnitude(linear_factor(access->subscripts[d], iv)) > 2)
            return STRIDE_FAR;
        stride = STRIDE_UNIT;
    }
    return stride;
}

int64_t level_estimated_trips(const Level *level) {
    int64_t trips;
    if (linear_as_constant(level->trips, &trips))
        return trips;
    trips = linear_interval(level->trips).max;
    return trips < ASSUMED_SIZE ? trips : ASSUMED_SIZE;
}

int64_t estimated_bytes(const Type *memref) {
    int64_t bytes = type_is_scalar(memref->element) ? (int64_t)type_byte_size(memref->element) : 8;
    for (int d = 0; d < memref->rank; d++)
        if (!checked_mul(bytes, memref->shape[d] == DYNAMIC ? ASSUMED_SIZE : memref->shape[d],
                         &bytes))
            return INT64_MAX;
    return bytes;
}

int64_t op_arithmetic_cost(const Op *op) {
    switch (op_kind(op)) {
    case OP_ARITH_DIVF:
    case OP_MATH_SQRT:
    case OP_MATH_RSQRT:
        return DIVISION_COST;
    case OP_ARITH_REMF:
        return FUNCTION_COST;
    case OP_MATH_ABSF:
    case OP_MATH_ABSI:
    case OP_MATH_COPYSIGN:
    case OP_MATH_FMA:
    case OP_MATH_FLOOR:
    case OP_MATH_CEIL:
        return 1;
    default:
        break;
    }
    if (!op_has(op, ELEMENTWISE))
        return 0;
    if (op_has(op, MAY_TRAP) || strncmp(op->info->name.chars, "math.", 5) == 0)
        return FUNCTION_COST;
    return op_result(op, 0)->type->kind != TYPE_INDEX;
}

size_t band_parallel_depth(const Band *band) {
    size_t depth = 0;
    while (depth < band->count &&
           (band->levels[depth].dim.is_parallel || band->levels[depth].is_unit))
        depth++;
    return depth;
}

static bool moves_with_sequential_loop(const Access *access, const Op *outermost) {
    for (const Op *op = access->op; op != outermost; op = op_parent(op))
        if ((op_is(op, OP_SCF_FOR) || op_is(op, OP_AFFINE_FOR)) &&
            access_stride(access, op_body(op)->args[0]) != STRIDE_NONE)
            return true;
    return false;
}

bool nest_is_contraction(Analysis *analysis, Nest *nest) {
    enum { MAX_ACCESSES = 256 };
    const Band *band = nest_band(analysis, nest);
    size_t depth = band_parallel_depth(band), wide = 0;
    for (size_t i = 0; i < depth; i++)
        wide += !band->levels[i].is_unit;
    if (wide < 2 || (depth == band->count && !nest_has_inner_loops(analysis, nest)))
        return false;
    for (size_t k = 0; k < nest->footprint.accesses.count && k < MAX_ACCESSES; k++) {
        const Access *access = &nest->footprint.accesses.items[k];
        if (!op_is_load(access->op) || !moves_with_sequential_loop(access, nest->op))
            continue;
        for (size_t i = 0; i < depth; i++)
            if (!band->levels[i].is_unit &&
                access_stride(access, band->levels[i].dim.iv) == STRIDE_NONE)
                return true;
    }
    return false;
}
