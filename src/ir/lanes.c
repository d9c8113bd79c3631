#include "ir/lanes.h"

#include "ir/limits.h"
#include "ir/vector.h"

bool op_moves_lanes(const Op *op) {
    OpKind kind = op_kind(op);
    return kind == OP_VECTOR_BROADCAST || kind == OP_VECTOR_FROM_ELEMENTS ||
           (kind >= OP_VECTOR_EXTRACT && kind <= OP_VECTOR_INSERT_STRIDED_SLICE &&
            kind != OP_VECTOR_BITCAST);
}

static int rank_of(const Type *type) { return type->kind == TYPE_VECTOR ? type->rank : 0; }

static void split_lane(const Type *type, int64_t lane, int64_t *at) {
    for (int d = rank_of(type) - 1; d >= 0; d--) {
        at[d] = lane % type->shape[d];
        lane /= type->shape[d];
    }
}

static int64_t join_lane(const Type *type, const int64_t *at) {
    int64_t lane = 0;
    for (int d = 0; d < rank_of(type); d++) {
        if (at[d] < 0 || at[d] >= type->shape[d])
            return POISON_LANE;
        lane = lane * type->shape[d] + at[d];
    }
    return lane;
}

/* The first lane of the part of `whole` that the op's position names. */
static int64_t first_lane(const Op *op, const Type *whole, const int64_t *position) {
    int64_t at[MAX_RANK] = {0};
    for (size_t d = 0; d < op_attr(op, "static_position")->count; d++)
        at[d] = position[d];
    return join_lane(whole, at);
}

static LaneSource source_in_insert(const Op *op, int64_t lane, const int64_t *position) {
    int64_t first = first_lane(op, op_result(op, 0)->type, position);
    if (first == POISON_LANE)
        return (LaneSource){0, POISON_LANE};
    bool is_new = lane >= first && lane - first < lane_count(op_operand(op, 0)->type);
    return is_new ? (LaneSource){0, lane - first} : (LaneSource){1, lane};
}

static LaneSource source_in_shuffle(const Op *op, int64_t lane) {
    const Attr *mask = op_attr(op, "mask");
    int64_t row = lane_count(op_result(op, 0)->type) / (int64_t)mask->count;
    int64_t chosen = mask->numbers[lane / row], first_count = lane_count(op_operand(op, 0)->type);
    if (chosen == POISON_LANE)
        return (LaneSource){0, POISON_LANE};
    lane = chosen * row + lane % row;
    return lane < first_count ? (LaneSource){0, lane} : (LaneSource){1, lane - first_count};
}

static LaneSource source_in_slice_insert(const Op *op, int64_t lane, int64_t *at) {
    const Type *part = op_operand(op, 0)->type, *whole = op_result(op, 0)->type;
    int added = whole->rank - part->rank;
    bool is_new = true;
    for (int d = 0; d < whole->rank; d++) {
        at[d] -= attr_list_integer(op_attr(op, "offsets"), (size_t)d);
        is_new &= d >= added || at[d] == 0;
    }
    int64_t inner = is_new ? join_lane(part, at + added) : POISON_LANE;
    return inner == POISON_LANE ? (LaneSource){1, lane} : (LaneSource){0, inner};
}

LaneSource lane_source(const Op *op, size_t result, int64_t lane, const int64_t *position) {
    const Type *from = op_operand(op, 0)->type, *to = op_result(op, result)->type;
    int64_t at[MAX_RANK] = {0}, source[MAX_RANK] = {0};
    split_lane(to, lane, at);
    switch (op_kind(op)) {
    case OP_VECTOR_FROM_ELEMENTS:
        return (LaneSource){(size_t)lane, 0};
    case OP_VECTOR_TO_ELEMENTS:
        return (LaneSource){0, (int64_t)result};
    case OP_VECTOR_EXTRACT: {
        int64_t first = first_lane(op, from, position);
        return (LaneSource){0, first == POISON_LANE ? first : first + lane};
    }
    case OP_VECTOR_INSERT:
        return source_in_insert(op, lane, position);
    case OP_VECTOR_SHUFFLE:
        return source_in_shuffle(op, lane);
    case OP_VECTOR_INTERLEAVE:
        return (LaneSource){(size_t)lane % 2, lane / 2};
    case OP_VECTOR_DEINTERLEAVE:
        return (LaneSource){0, 2 * lane + (int64_t)result};
    case OP_VECTOR_INSERT_STRIDED_SLICE:
        return source_in_slice_insert(op, lane, at);
    case OP_VECTOR_BROADCAST:
        for (int d = 0; d < rank_of(from); d++)
            source[d] = from->shape[d] == 1 ? 0 : at[to->rank - from->rank + d];
        return (LaneSource){0, join_lane(from, source)};
    case OP_VECTOR_TRANSPOSE:
        for (int d = 0; d < from->rank; d++)
            source[op_attr(op, "permutation")->numbers[d]] = at[d];
        return (LaneSource){0, join_lane(from, source)};
    case OP_VECTOR_EXTRACT_STRIDED_SLICE:
        for (size_t d = 0; d < attr_list_length(op_attr(op, "offsets")); d++)
            at[d] += attr_list_integer(op_attr(op, "offsets"), d);
        return (LaneSource){0, join_lane(from, at)};
    default:
        return (LaneSource){0, lane};
    }
}

OpKind vector_combiner(const Op *op, const Type *element) {
    static const struct {
        const char *kind;
        OpKind combiner;
    } combiners[] = {
        {"minnumf", OP_ARITH_MINNUMF},   {"maxnumf", OP_ARITH_MAXNUMF},
        {"minimumf", OP_ARITH_MINIMUMF}, {"maximumf", OP_ARITH_MAXIMUMF},
        {"minui", OP_ARITH_MINUI},       {"minsi", OP_ARITH_MINSI},
        {"maxui", OP_ARITH_MAXUI},       {"maxsi", OP_ARITH_MAXSI},
        {"and", OP_ARITH_ANDI},          {"or", OP_ARITH_ORI},
        {"xor", OP_ARITH_XORI},
    };
    Text kind = op_attr(op, "kind") ? attr_enum_value(op_attr(op, "kind")) : text_of("add");
    for (size_t i = 0; i < COUNT_OF(combiners); i++)
        if (text_is(kind, combiners[i].kind))
            return combiners[i].combiner;
    if (text_is(kind, "mul"))
        return element->kind == TYPE_FLOAT ? OP_ARITH_MULF : OP_ARITH_MULI;
    return element->kind == TYPE_FLOAT ? OP_ARITH_ADDF : OP_ARITH_ADDI;
}
