/* The rules of the vector ops that read or write a buffer or a tensor. */
#include "ir/vector.h"
#include "ir/verify/verify.h"

static void check_plain_access(const Verifier *v, const Type *vector, size_t group) {
    const Type *element = operand_type(v->op, group - 1)->element;
    require_subscripts(v, group);
    if (element->kind == TYPE_VECTOR)
        require_type(v, "a vector", vector, element);
    else
        require_type(v, "vector elements", vector->element, element);
}

/* The mask and the values are the last two operands. */
static void check_masked_access(const Verifier *v) {
    const Op *op = v->op;
    const Type *base = operand_type(op, 0), *vector = operand_type(op, op->operand_count - 1);
    const Type *mask = operand_type(op, op->operand_count - 2);
    require(v, base->kind != TYPE_VECTOR, "a memref or tensor as its base");
    require(v, vector->rank > 0 && mask->rank > 0, "vectors of at least one dimension");
    require_subscripts(v, 1);
    require_type(v, "vector elements", vector->element, base->element);
    if (op_is(op, OP_VECTOR_EXPANDLOAD) || op_is(op, OP_VECTOR_COMPRESSSTORE))
        require(v, mask->element == type_bool(v->cx) && mask->shape[0] == vector->shape[0],
                "a mask of i1 as long as its vector");
    else
        require_type(v, "a mask", mask, derived_type(v->cx, RULE_BOOLS, vector));
    if (!op_is(op, OP_VECTOR_GATHER) && !op_is(op, OP_VECTOR_SCATTER))
        return;
    const Type *offsets = operand_type(op, op->operand_count - 3);
    require(v,
            type_is_integer_or_index(offsets->element) &&
                derived_type(v->cx, RULE_BOOLS, offsets) == mask,
            "an integer offset for each lane");
    if (op_is(op, OP_VECTOR_SCATTER))
        require_tensor_results(v, v->groups[0]);
}

static void check_permutation_map(const Verifier *v, const AffineMap *map, size_t base_rank) {
    require(v, map->symbol_count == 0, "a permutation_map without symbols");
    require_count(v, "dimensions in its permutation_map", map->dim_count, base_rank);
    uint64_t seen = 0;
    for (size_t i = 0; i < map->result_count; i++) {
        const AffineExpr *expr = map->results[i];
        if (expr->kind == AFFINE_CONSTANT && expr->value == 0) {
            require(v, op_is(v->op, OP_VECTOR_TRANSFER_READ),
                    "a permutation_map without broadcasts");
            continue;
        }
        require(v, expr->kind == AFFINE_DIM && !(seen >> expr->value & 1),
                "a permutation_map whose results are different dimensions, or 0");
        seen |= UINT64_C(1) << expr->value;
    }
}

static void check_in_bounds(const Verifier *v, const Attr *in_bounds, size_t rank) {
    require_count(v, "entries in 'in_bounds'", in_bounds->count, rank);
    for (size_t i = 0; i < rank; i++)
        require(v,
                in_bounds->items[i]->kind == ATTR_INTEGER &&
                    in_bounds->items[i]->type == type_bool(v->cx),
                "booleans in 'in_bounds'");
}

static void check_transfer(const Verifier *v) {
    const Op *op = v->op;
    VectorAccess access = vector_access_of(op);
    const Type *base = access.base->type, *element = base->element;
    const Attr *permutation = op_attr(op, "permutation_map");
    bool holds_vectors = element->kind == TYPE_VECTOR;
    int rank = access.vector->rank - (holds_vectors ? element->rank : 0);
    require(v, base->kind != TYPE_VECTOR, "a memref or tensor as its base");
    require(v, rank >= 0, "a vector of at least the rank of the base's elements");
    require(v, !holds_vectors || !access.mask, "a base of scalars to have a mask");
    require_subscripts(v, access.stored ? 2 : 1);
    if (permutation) {
        require_count(v, "results in its permutation_map", permutation->map->result_count,
                      (size_t)rank);
        check_permutation_map(v, permutation->map, (size_t)base->rank);
    } else {
        require(v, rank <= base->rank || (rank == 1 && access.vector->shape[0] == 1),
                "a permutation_map, as its vector has more dimensions than its base");
    }
    if (op_attr(op, "in_bounds"))
        check_in_bounds(v, op_attr(op, "in_bounds"), (size_t)rank);
    if (access.mask)
        require_type(v, "a mask", access.mask->type, transfer_mask_type(v->cx, op));
    if (access.padding)
        require_type(v, "padding", access.padding->type, element);
    else
        require_tensor_results(v, v->groups[1]);
}

static void check_type_cast(const Verifier *v) {
    const Type *from = operand_type(v->op, 0), *to = result_type(v->op, 0);
    require(v, type_dynamic_size_count(from) == 0, "a memref of static shape");
    require(v, from->memory_space == to->memory_space, "its result in the same memory space");
    require(v, type_element_or_self(from->element) == type_element_or_self(to->element),
            "the same scalars on both sides");
    require(v,
            dynamic_mul(type_element_count(from), lane_count(from->element)) ==
                dynamic_mul(type_element_count(to), lane_count(to->element)),
            "as many scalars on both sides");
}

void verify_vector_memory_op(const Verifier *v) {
    const Op *op = v->op;
    if (op_is(op, OP_VECTOR_LOAD))
        check_plain_access(v, result_type(op, 0), 1);
    else if (op_is(op, OP_VECTOR_STORE))
        check_plain_access(v, operand_type(op, 0), 2);
    else if (op_is_transfer(op))
        check_transfer(v);
    else if (op_is(op, OP_VECTOR_TYPE_CAST))
        check_type_cast(v);
    else
        check_masked_access(v);
}
