#include "analysis/effects.h"

#include "analysis/loop.h"

enum {
    DESCRIBED = PURE | NESTED_EFFECTS | LOADS | STORES | COPIES | ALLOCATES | FREES | STRUCTURED |
                VIEW | UPDATES
};

static bool is_function_argument(const Value *value) {
    return value->is_argument && op_is(block_parent(value->owner.block), OP_FUNC_FUNC) &&
           value->owner.block == value->owner.block->region->first;
}

/* Any other tensor may be a buffer in disguise, which something writes. */
static bool gives_unwritten_buffer(const Op *to_buffer) {
    const Value *tensor = op_operand(to_buffer, 0);
    return type_is_memref(op_result(to_buffer, 0)->type) &&
           (value_constant(tensor) ||
            (is_function_argument(tensor) && op_attr(to_buffer, "read_only")));
}

/* Other users of the tensor would read the buffer without naming it. */
static bool is_only_returned(const Op *to_tensor) {
    for (const Use *use = op_result(to_tensor, 0)->uses; use; use = use->next)
        if (!op_is(use->user, OP_FUNC_RETURN))
            return false;
    return type_is_memref(op_operand(to_tensor, 0)->type) && op_attr(to_tensor, "restrict");
}

bool op_has_known_effects(const Op *op) {
    return op_has(op, DESCRIBED) ||
           (op_is(op, OP_BUFFERIZATION_TO_BUFFER) && gives_unwritten_buffer(op)) ||
           (op_is(op, OP_BUFFERIZATION_TO_TENSOR) && is_only_returned(op));
}

/* Of an op whose operands are its inputs and then its outputs. */
static size_t output_count(const Op *op) {
    if (op_is(op, OP_LMHLO_REDUCE) || op_is(op, OP_LMHLO_REDUCE_WINDOW))
        return op->operand_count / 3;
    if (op_is(op, OP_LINALG_REDUCE))
        return op->operand_count / 2;
    if (op_has(op, STRUCTURED) && op_attr(op, "operandSegmentSizes"))
        return op_segment(op, 1).count;
    return 1;
}

static bool reads_output(const Op *op, size_t operand) {
    return op_has(op, STRUCTURED) &&
           (operand >= op_body(op)->arg_count || op_body(op)->args[operand]->uses);
}

unsigned op_operand_effects(const Op *op, size_t operand) {
    if (!type_is_memref(op_operand(op, operand)->type))
        return 0;
    if (op_has(op, STORES))
        return operand == 0 && op_stores_memref(op)
                   ? 0
                   : EFFECT_WRITE | (op_has(op, LOADS) ? EFFECT_READ : 0);
    if (op_has(op, LOADS) || op_is(op, OP_BUFFERIZATION_TO_TENSOR))
        return EFFECT_READ;
    if (op_has(op, FREES))
        return EFFECT_FREE;
    if (op_has(op, UPDATES))
        return EFFECT_READ | EFFECT_WRITE;
    if (op_has(op, COPIES | STRUCTURED)) {
        if (operand < op->operand_count - output_count(op))
            return EFFECT_READ;
        return EFFECT_WRITE | (reads_output(op, operand) ? EFFECT_READ : 0);
    }
    return op_is(op, OP_MEMREF_RESHAPE) && operand == 1 ? EFFECT_READ : 0;
}

/* Branches between blocks can make a cycle. */
bool op_is_sure_to_end(const Op *op) {
    for (size_t i = 0; i < op->region_count; i++)
        if (op_region(op, i)->first != op_region(op, i)->last)
            return false;
    return !op_is(op, OP_SCF_WHILE);
}

/* Whether the op itself is known to do no more than the `allowed` Effects. */
static bool does_at_most(const Op *op, unsigned allowed) {
    if (op_has(op, PURE))
        return true;
    if (!op_has_known_effects(op) || !op_is_sure_to_end(op))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (op_operand_effects(op, i) & ~allowed)
            return false;
    return true;
}

bool op_is_pure(const Op *op) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner))
        if (op_has(inner, ALLOCATES) || !does_at_most(inner, 0))
            return false;
    return true;
}

bool op_is_removable(const Op *op) {
    if (op_has(op, TERMINATOR))
        return false;
    for (const Op *inner = op; inner; inner = walk_next(op, inner))
        if (!does_at_most(inner, EFFECT_READ))
            return false;
    return true;
}

static bool divides_by_variable(const AffineExpr *expr) {
    if (!expr->left)
        return false;
    if (expr->kind >= AFFINE_MOD &&
        (expr->right->kind != AFFINE_CONSTANT || expr->right->value <= 0))
        return true;
    return divides_by_variable(expr->left) || divides_by_variable(expr->right);
}

static bool maps_can_trap(const Op *op) {
    for (size_t i = 0; op->attrs && i < op->attrs->count; i++) {
        const Attr *attr = op->attrs->entries[i].value;
        if (attr->kind != ATTR_AFFINE_MAP && attr->kind != ATTR_INTEGER_SET)
            continue;
        for (size_t r = 0; r < attr->map->result_count; r++)
            if (divides_by_variable(attr->map->results[r]))
                return true;
    }
    return false;
}

static bool is_positive_constant(const Value *value) {
    int64_t constant;
    return value_as_integer(value, &constant) && constant > 0;
}

static bool steps_can_trap(const Op *loop) {
    if (op_is(loop, OP_SCF_FOR))
        return !is_positive_constant(op_operand(loop, 2));
    OperandRange steps = op_segment(loop, 2);
    for (size_t i = 0; i < steps.count; i++)
        if (!is_positive_constant(op_operand(loop, steps.start + i)))
            return true;
    return false;
}

/* Sizes that are negative or disagree are undefined, and only static ones were verified. */
static bool sizes_can_trap(const Op *op) {
    bool makes_tensor = false, is_dynamic = false;
    for (size_t i = 0; i < op->result_count; i++) {
        const Type *type = op_result(op, i)->type;
        makes_tensor |= type->kind == TYPE_TENSOR;
        is_dynamic |= type->kind == TYPE_TENSOR && type_element_count(type) == DYNAMIC;
    }
    for (size_t i = 0; makes_tensor && i < op->operand_count; i++) {
        const Type *type = op_operand(op, i)->type;
        is_dynamic |= type->kind == TYPE_TENSOR && type_element_count(type) == DYNAMIC;
    }
    return is_dynamic;
}

static bool makes_poison(const Op *op) {
    int64_t amount;
    switch (op_kind(op)) {
    case OP_ARITH_SHLI:
    case OP_ARITH_SHRSI:
    case OP_ARITH_SHRUI:
        if (!value_as_integer(op_operand(op, 1), &amount) ||
            (uint64_t)amount >= op_operand(op, 0)->type->width)
            return true;
        break;
    case OP_ARITH_FPTOSI:
    case OP_ARITH_FPTOUI:
        return true;
    case OP_ARITH_CONSTANT:
    case OP_AFFINE_APPLY:
    case OP_AFFINE_MIN:
    case OP_AFFINE_MAX:
        return false;
    default:
        break;
    }
    return !op_has(op, PURE) || !op_has(op, ELEMENTWISE) || op_attr(op, "overflowFlags") ||
           op_attr(op, "isExact") || op_attr(op, "fastmath");
}

/* A function's arguments and the sizes of buffers are taken not to be. Memory may hold anything. */
static bool may_be_poison(const Value *value, unsigned *budget) {
    const Op *op = value_op(value);
    if (!op)
        return !value_loop(value) && !is_function_argument(value);
    if (op_is(op, OP_MEMREF_DIM) || op_is(op, OP_TENSOR_DIM))
        return false;
    if (*budget == 0 || makes_poison(op))
        return true;
    --*budget;
    for (size_t i = 0; i < op->operand_count; i++)
        if (may_be_poison(op_operand(op, i), budget))
            return true;
    return false;
}

/* Conditions and bounds steer branches, and a branch on poison is undefined. */
static bool may_branch_on_poison(const Op *op) {
    unsigned budget = 32; /* ops looked at; a condition or a bound is seldom made of more */
    size_t inits = op_is_loop(op) && !op_is(op, OP_AFFINE_PARALLEL) ? op->result_count : 0;
    for (size_t i = 0; i + inits < op->operand_count; i++)
        if (type_is_integer_or_index(op_operand(op, i)->type) &&
            may_be_poison(op_operand(op, i), &budget))
            return true;
    return false;
}

static bool can_trap(const Op *op) {
    int64_t constant;
    if (op_has(op, NESTED_EFFECTS) && !op_has(op, TERMINATOR) && may_branch_on_poison(op))
        return true;
    switch (op_kind(op)) {
    case OP_MEMREF_DIM:
    case OP_TENSOR_DIM:
        return !value_as_integer(op_operand(op, 1), &constant) || constant < 0 ||
               constant >= op_operand(op, 0)->type->rank;
    case OP_ARITH_DIVSI:
    case OP_ARITH_DIVUI:
    case OP_ARITH_CEILDIVSI:
    case OP_ARITH_CEILDIVUI:
    case OP_ARITH_FLOORDIVSI:
    case OP_ARITH_REMSI:
    case OP_ARITH_REMUI:
        return !value_as_integer(op_operand(op, 1), &constant) || constant == 0 || constant == -1;
    case OP_SCF_FOR:
    case OP_SCF_PARALLEL:
    case OP_GML_ST_LOOP:
        return steps_can_trap(op);
    case OP_SCF_FORALL:
        return true;
    default:
        return op_has(op, MAY_TRAP | STRUCTURED) || maps_can_trap(op) || sizes_can_trap(op);
    }
}

bool op_is_speculatable(const Op *op) {
    for (const Op *inner = op; inner; inner = walk_next(op, inner))
        if (op_has(inner, ALLOCATES) || !does_at_most(inner, 0) || can_trap(inner))
            return false;
    return true;
}
