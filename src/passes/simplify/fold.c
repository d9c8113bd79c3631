/* Constant folding and identities. All are exact to the bit. */
#include "passes/simplify/simplify.h"

#include "ir/scalar.h"

#include <math.h>

static const Folded unchanged = {0};

static Folded to_value(Value *value) { return (Folded){.value = value}; }

static Folded to_integer(Context *cx, const Type *type, int64_t value) {
    return (Folded){.constant = attr_integer(cx, type, value)};
}

/* A target without a fused multiply-add of 16 bits rounds it twice. */
static bool depends_on_target(const Op *op) {
    return op_has(op, APPROXIMATE) ||
           (op_is(op, OP_MATH_FMA) && op_result(op, 0)->type->width < 32);
}

/* The bits of a NaN depend on the machine too. */
static Folded evaluate(Context *cx, const Op *op) {
    const Type *type = op_result(op, 0)->type;
    uint64_t operands[SCALAR_MAX_OPERANDS], bits;
    ScalarOp scalar;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Attr *constant = value_constant(op_operand(op, i));
        if (i == SCALAR_MAX_OPERANDS || !constant ||
            (constant->kind != ATTR_INTEGER && constant->kind != ATTR_FLOAT))
            return unchanged;
        operands[i] = constant->bits;
    }
    bool is_float = type->kind == TYPE_FLOAT;
    if (depends_on_target(op) || !scalar_describe(op, 0, &scalar) ||
        scalar_evaluate(&scalar, operands, &bits) != SCALAR_OK)
        return unchanged;
    if (is_float && isnan(float_decode(type->format, bits)))
        return unchanged;
    Attr key = {.kind = is_float ? ATTR_FLOAT : ATTR_INTEGER, .type = type, .bits = bits};
    return (Folded){.constant = attr_get(cx, &key)};
}

static bool is_float(Context *cx, const Value *value, double wanted) {
    const Attr *constant = value_constant(value);
    return constant && constant->kind == ATTR_FLOAT && scalar_type_is_supported(constant->type) &&
           constant == attr_float(cx, constant->type, wanted);
}

static bool is_right_identity(Context *cx, OpKind kind, const Value *value) {
    switch (kind) {
    case OP_ARITH_ADDI:
    case OP_ARITH_SUBI:
    case OP_ARITH_ORI:
    case OP_ARITH_XORI:
    case OP_ARITH_SHLI:
    case OP_ARITH_SHRSI:
    case OP_ARITH_SHRUI:
        return value_is_integer(value, 0);
    case OP_ARITH_MULI:
    case OP_ARITH_DIVSI:
    case OP_ARITH_DIVUI:
    case OP_ARITH_CEILDIVSI:
    case OP_ARITH_CEILDIVUI:
    case OP_ARITH_FLOORDIVSI:
        return value_is_integer(value, 1);
    case OP_ARITH_ANDI:
        return value_is_integer(value, -1);
    case OP_ARITH_MULF:
    case OP_ARITH_DIVF:
        return is_float(cx, value, 1);
    case OP_ARITH_ADDF:
        return is_float(cx, value, -0.0); /* -0 + 0 is 0 */
    case OP_ARITH_SUBF:
        return is_float(cx, value, 0);
    default:
        return false;
    }
}

static Folded fold_ordered(Context *cx, OpKind kind, Value *left, Value *right) {
    if (is_right_identity(cx, kind, right))
        return to_value(left);
    if ((kind == OP_ARITH_MULI || kind == OP_ARITH_ANDI) && value_is_integer(right, 0))
        return to_value(right);
    return kind == OP_ARITH_ORI && value_is_integer(right, -1) ? to_value(right) : unchanged;
}

static Folded fold_binary(Context *cx, const Op *op) {
    OpKind kind = op_kind(op);
    Value *left = op_operand(op, 0), *right = op_operand(op, 1);
    if (left == right && (kind == OP_ARITH_SUBI || kind == OP_ARITH_XORI))
        return to_integer(cx, left->type, 0);
    if (left == right && op_has(op, ON_INTEGERS) && op_has(op, COMMUTATIVE) &&
        kind != OP_ARITH_ADDI && kind != OP_ARITH_MULI)
        return to_value(left);
    Folded folded = fold_ordered(cx, kind, left, right);
    return folded.value || !op_has(op, COMMUTATIVE) ? folded : fold_ordered(cx, kind, right, left);
}

static Folded fold_comparison(Analysis *analysis, const Op *op) {
    Linears *linears = &analysis->linears;
    Interval excess = linear_interval(linear_sub(linears, linear_of(linears, op_operand(op, 0)),
                                                 linear_of(linears, op_operand(op, 1))));
    /* For each signed predicate: whether it holds of less, equal and greater. */
    static const bool holds[][3] = {[CMPI_EQ] = {0, 1, 0},  [CMPI_NE] = {1, 0, 1},
                                    [CMPI_SLT] = {1, 0, 0}, [CMPI_SLE] = {1, 1, 0},
                                    [CMPI_SGT] = {0, 0, 1}, [CMPI_SGE] = {0, 1, 1}};
    int64_t predicate = op_attr(op, "predicate")->integer;
    bool occurs[] = {excess.min < 0, excess.min <= 0 && excess.max >= 0, excess.max > 0};
    bool may_be[2] = {false, false};
    if (predicate > CMPI_SGE)
        return unchanged;
    for (size_t i = 0; i < COUNT_OF(occurs); i++)
        may_be[holds[predicate][i]] |= occurs[i];
    if (may_be[false] && may_be[true])
        return unchanged;
    return to_integer(analysis->cx, op_result(op, 0)->type, may_be[true] ? -1 : 0);
}

static Folded fold_select(const Op *op) {
    int64_t condition;
    if (value_as_integer(op_operand(op, 0), &condition))
        return to_value(op_operand(op, condition ? 1 : 2));
    return op_operand(op, 1) == op_operand(op, 2) ? to_value(op_operand(op, 1)) : unchanged;
}

static Folded fold_index(Analysis *analysis, Value *result) {
    const Linear *form = linear_of(&analysis->linears, result);
    if (form->count == 0)
        return to_integer(analysis->cx, result->type, form->constant);
    const Atom *atom = linear_as_atom(form);
    bool is_atom = atom && (atom->kind == ATOM_VALUE || atom->kind == ATOM_IV);
    return is_atom && atom->value != result && atom->value->type == result->type
               ? to_value(atom->value)
               : unchanged;
}

Folded fold_op(Analysis *analysis, const Op *op) {
    Value *result = op_result(op, 0);
    if (op_is(op, OP_ARITH_SELECT))
        return fold_select(op);
    if (op_is(op, OP_MEMREF_CAST) && op_operand(op, 0)->type == result->type)
        return to_value(op_operand(op, 0));
    if (!scalar_type_is_supported(result->type) || result->type->signedness != SIGNLESS)
        return unchanged;
    Folded folded = op_has(op, ELEMENTWISE) ? evaluate(analysis->cx, op) : unchanged;
    if (!folded.constant && op_has(op, SAME_TYPE) && op->operand_count == 2)
        folded = fold_binary(analysis->cx, op);
    if (folded.constant || folded.value)
        return folded;
    if (op_is(op, OP_ARITH_CMPI))
        return fold_comparison(analysis, op);
    return type_is_integer_or_index(result->type) ? fold_index(analysis, result) : unchanged;
}
