/* The rules of arith, math, index and complex that a signature cannot state. */
#include "ir/verify/verify.h"

static bool have_same_shape(const Type *a, const Type *b) {
    if (!type_is_shaped(a) || !type_is_shaped(b))
        return type_is_shaped(a) == type_is_shaped(b);
    bool may_match =
        a->kind == b->kind && (a->rank == b->rank || a->rank == UNRANKED || b->rank == UNRANKED);
    for (int i = 0; may_match && i < a->rank && i < b->rank; i++)
        may_match = sizes_may_match(a->shape[i], b->shape[i]);
    return may_match;
}

static bool is_signless_integer(const Type *type) {
    return type->kind == TYPE_INTEGER && type->signedness == SIGNLESS;
}

static bool is_bit_pattern(const Type *type) {
    return is_signless_integer(type) || type->kind == TYPE_FLOAT;
}

static bool can_cast(OpKind kind, const Type *from, const Type *to) {
    switch (kind) {
    case OP_ARITH_INDEX_CAST:
    case OP_ARITH_INDEX_CASTUI:
        return (from->kind == TYPE_INDEX && is_signless_integer(to)) ||
               (to->kind == TYPE_INDEX && is_signless_integer(from));
    case OP_ARITH_BITCAST:
        return is_bit_pattern(from) && is_bit_pattern(to) && from->width == to->width;
    case OP_ARITH_EXTF:
    case OP_ARITH_EXTSI:
    case OP_ARITH_EXTUI:
        return is_bit_pattern(from) && is_bit_pattern(to) && from->width < to->width;
    case OP_ARITH_TRUNCF:
    case OP_ARITH_TRUNCI:
        return is_bit_pattern(from) && is_bit_pattern(to) && from->width > to->width;
    default:
        return is_bit_pattern(from) && is_bit_pattern(to);
    }
}

static void check_cast(const Verifier *v) {
    const Type *from = operand_type(v->op, 0), *to = result_type(v->op, 0);
    if (!have_same_shape(from, to) ||
        !can_cast(op_kind(v->op), type_element_or_self(from), type_element_or_self(to)))
        reject(v, "cannot convert %s to %s", from->text.chars, to->text.chars);
}

static void check_constant(const Verifier *v) {
    const Attr *value = op_attr(v->op, "value");
    const Type *type = result_type(v->op, 0);
    bool is_number = value->kind == ATTR_INTEGER || value->kind == ATTR_FLOAT;
    bool is_elements = value->kind == ATTR_DENSE || value->kind == ATTR_RESOURCE;
    require(v, is_number || is_elements || (value->kind == ATTR_OPAQUE && value->type),
            "a number or dense elements as its value");
    require_type(v, "a value", value->type, type);
    require(v, type->kind != TYPE_INTEGER || type->signedness == SIGNLESS,
            "a signless integer type");
}

static void check_select(const Verifier *v) {
    const Type *condition = operand_type(v->op, 0), *type = result_type(v->op, 0);
    if (condition != type_bool(v->cx))
        require_type(v, "a condition", condition,
                     type_is_memref(type) ? type_bool(v->cx)
                                          : derived_type(v->cx, RULE_BOOLS, type));
}

/* Its signature is that of the arith op, which takes more types. */
static void check_index_op(const Verifier *v) {
    const Op *op = v->op;
    const Type *result = result_type(op, 0), *index = type_index(v->cx);
    if (op_is(op, OP_ARITH_CONSTANT)) {
        require_type(v, "a result", result,
                     op->info->row == OP_INDEX_CONSTANT ? index : type_bool(v->cx));
        require(v, op_attr(op, "value")->kind == ATTR_INTEGER, "an integer as its value");
        check_constant(v);
    } else if (op->operand_count == 2) {
        require_type(v, "operands", operand_type(op, 0), index);
    } else {
        const Type *from = operand_type(op, 0);
        if ((from == index ? result : from)->kind != TYPE_INTEGER ||
            (from != index && result != index))
            reject(v, "cannot convert %s to %s", from->text.chars, result->text.chars);
    }
}

static void check_complex_constant(const Verifier *v) {
    const Attr *parts = op_attr(v->op, "value");
    require_count(v, "parts", parts->count, 2);
    for (size_t i = 0; i < parts->count; i++)
        require(v, parts->items[i]->type == result_type(v->op, 0)->element,
                "parts of the type of its elements");
}

static unsigned bit_count(const Type *type) {
    return type->kind == TYPE_COMPLEX ? 2 * type->element->width : type->width;
}

static void check_complex_bitcast(const Verifier *v) {
    const Type *from = operand_type(v->op, 0), *to = result_type(v->op, 0);
    bool has_one_complex = (from->kind == TYPE_COMPLEX) != (to->kind == TYPE_COMPLEX);
    if (from != to && (!has_one_complex || bit_count(from) != bit_count(to)))
        reject(v, "cannot convert %s to %s", from->text.chars, to->text.chars);
}

void verify_scalar_op(Verifier *v) {
    OpKind kind = op_kind(v->op);
    if (v->op->info->row != kind)
        check_index_op(v);
    else if (kind == OP_COMPLEX_CONSTANT)
        check_complex_constant(v);
    else if (kind == OP_COMPLEX_BITCAST)
        check_complex_bitcast(v);
    else if (kind == OP_ARITH_CONSTANT)
        check_constant(v);
    else if (kind == OP_ARITH_SELECT)
        check_select(v);
    else if (kind >= OP_ARITH_SCALING_EXTF && kind <= OP_ARITH_INDEX_CASTUI)
        check_cast(v);
    else if (kind == OP_MATH_FPOWI)
        require(v, have_same_shape(operand_type(v->op, 0), operand_type(v->op, 1)),
                "operands of the same shape");
}
