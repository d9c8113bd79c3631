/* A symbol is fixed throughout its scope, the body of a function or of a gpu.launch. A dimension
 * may also vary with the affine loops there. */
#include "ir/affine_rules.h"

enum { MAX_CHAIN = 64, MAX_STEPS = 1024 };

typedef struct {
    const Op *scope;
    Map *known; /* if set, doubt is settled in the value's favour */
    size_t steps;
} Inquiry;

static AffineRole role_of(Inquiry *inquiry, const Value *value, unsigned depth);

static bool is_scope(const Inquiry *inquiry, const Op *op) {
    return op_has(op, ISOLATED) || op_is(op, OP_GPU_LAUNCH) ||
           (inquiry->known && op_is(op, OP_UNKNOWN));
}

static const Op *scope_around(const Inquiry *inquiry, const Block *block) {
    const Op *op = block_parent(block);
    while (op && !is_scope(inquiry, op))
        op = op_parent(op);
    return op;
}

static bool is_top_level(const Inquiry *inquiry, const Value *value) {
    const Block *block = value_block(value);
    return block_parent(block) == inquiry->scope || scope_around(inquiry, block) != inquiry->scope;
}

bool affine_is_induction_variable(const Value *value) {
    const Op *owner = value->is_argument ? block_parent(value->owner.block) : NULL;
    return op_is(owner, OP_AFFINE_PARALLEL) || (op_is(owner, OP_AFFINE_FOR) && value->index == 0);
}

/* Whether MLIR holds it to be free of effects and safe to run anywhere. */
static bool is_speculatable(const Inquiry *inquiry, const Op *op) {
    if (op_is(op, OP_UNKNOWN) || op_has(op, NESTED_EFFECTS))
        return inquiry->known != NULL;
    if (op_has(op, ADOPTED) && inquiry->known) /* as it was while it was unknown */
        return true;
    if (!op_has(op, PURE) || (op_has(op, MAY_TRAP) && op->info->row != op_kind(op)))
        return false;
    if (!op_has(op, MAY_TRAP) || op_is(op, OP_AFFINE_DELINEARIZE_INDEX) ||
        op_is(op, OP_ARITH_FLOORDIVSI) || op_is(op, OP_MATH_IPOWI))
        return true;
    int64_t divisor;
    return op->operand_count == 2 && value_as_integer(op_operand(op, 1), &divisor) &&
           divisor != 0 && (divisor != -1 || inquiry->known);
}

/* The operand that gives a dynamic size of a new buffer or view, or NULL. */
static const Value *size_operand(const Op *maker, size_t dimension) {
    const Type *type = op_result(maker, 0)->type;
    size_t position = 0;
    for (size_t i = 0; i < dimension; i++)
        position += type->shape[i] == DYNAMIC;
    if (op_is(maker, OP_MEMREF_VIEW))
        position += 2;
    if (op_is(maker, OP_MEMREF_SUBVIEW)) {
        const Attr *segments = op_attr(maker, "operandSegmentSizes");
        if (!segments || segments->kind != ATTR_DENSE_ARRAY || segments->count != 4)
            return NULL;
        position += 1 + (size_t)segments->numbers[1];
    }
    return position < maker->operand_count ? op_operand(maker, position) : NULL;
}

/* For memref.dim and tensor.dim. */
static bool is_fixed_size(Inquiry *inquiry, const Op *dim, unsigned depth) {
    const Value *shaped = op_operand(dim, 0);
    if (is_top_level(inquiry, shaped))
        return true;
    const Op *maker = value_op(shaped);
    for (; op_is(maker, OP_MEMREF_CAST) && maker->operand_count == 1; maker = value_op(shaped)) {
        shaped = op_operand(maker, 0);
        if (++depth > MAX_CHAIN)
            return inquiry->known != NULL;
    }
    int64_t dimension;
    if (!value_as_integer(op_operand(dim, 1), &dimension) || !type_is_memref(shaped->type) ||
        dimension < 0 || dimension >= shaped->type->rank || shaped->index != 0)
        return false;
    if (!op_is(maker, OP_MEMREF_ALLOC) && !op_is(maker, OP_MEMREF_VIEW) &&
        !op_is(maker, OP_MEMREF_SUBVIEW))
        return false;
    if (shaped->type->shape[dimension] != DYNAMIC)
        return true;
    const Value *size = size_operand(maker, (size_t)dimension);
    return size && role_of(inquiry, size, depth + 1) == ROLE_SYMBOL;
}

static AffineRole role_of_result(Inquiry *inquiry, const Op *op, unsigned depth) {
    if ((op_is(op, OP_MEMREF_DIM) || op_is(op, OP_TENSOR_DIM)) && op->operand_count == 2)
        return is_fixed_size(inquiry, op, depth) ? ROLE_SYMBOL : ROLE_NONE;
    if (!is_speculatable(inquiry, op))
        return ROLE_NONE;
    AffineRole weakest = ROLE_SYMBOL;
    for (size_t i = 0; i < op->operand_count && weakest != ROLE_NONE; i++) {
        AffineRole role = role_of(inquiry, op_operand(op, i), depth + 1);
        weakest = role < weakest ? role : weakest;
    }
    bool keeps_dims = op_is(op, OP_AFFINE_APPLY) || op_is(op, OP_AFFINE_DELINEARIZE_INDEX) ||
                      op_is(op, OP_AFFINE_LINEARIZE_INDEX);
    return weakest == ROLE_DIM && !keeps_dims ? ROLE_NONE : weakest;
}

static AffineRole role_of(Inquiry *inquiry, const Value *value, unsigned depth) {
    if (value->type->kind != TYPE_INDEX)
        return ROLE_NONE;
    if (is_top_level(inquiry, value))
        return ROLE_SYMBOL;
    if (value->is_argument)
        return affine_is_induction_variable(value) ? ROLE_DIM : ROLE_NONE;
    if (!inquiry->known)
        return depth < MAX_CHAIN && ++inquiry->steps < MAX_STEPS
                   ? role_of_result(inquiry, value_op(value), depth)
                   : ROLE_NONE;
    AffineRole *known = map_get(inquiry->known, value);
    if (!known) {
        known = ARENA_NEW(inquiry->known->arena, AffineRole);
        *known = ROLE_SYMBOL;
        map_put(inquiry->known, value, known);
        if (depth < MAX_CHAIN)
            *known = role_of_result(inquiry, value_op(value), depth);
    }
    return *known;
}

AffineRole affine_possible_role(const Value *value, const Block *block, Map *known) {
    Inquiry inquiry = {.known = known};
    inquiry.scope = scope_around(&inquiry, block);
    return role_of(&inquiry, value, 0);
}

bool affine_is_valid_symbol(const Value *value, const Block *block) {
    return affine_possible_role(value, block, NULL) == ROLE_SYMBOL;
}

bool affine_is_valid_dim(const Value *value, const Block *block) {
    return affine_possible_role(value, block, NULL) >= ROLE_DIM;
}

bool affine_is_convertible(const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op))
        if (op_is_affine_only(op))
            return false;
    return true;
}
