#include "analysis/locality.h"

#include "support/checked.h"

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
