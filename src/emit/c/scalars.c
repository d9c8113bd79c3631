/* The elementwise ops of arith and math. Those on known operands are folded as the interpreter
 * would compute them, which also spares the compiler's warnings about literals. */
#include "emit/c/emitter.h"

#include "ir/builder.h"
#include "ir/scalar.h"

CTerm compute(Emitter *e, const Computation *c) {
    return c->operand->kind == TYPE_FLOAT ? compute_on_floats(e, c) : compute_on_integers(e, c);
}

CTerm combine(Emitter *e, OpKind kind, const Type *type, CTerm a, CTerm b) {
    if (kind == OP_UNKNOWN)
        return b;
    if (op_info(kind)->traits & ON_FLOATS ? type->kind != TYPE_FLOAT
                                          : !type_is_integer_or_index(type))
        emit_fail(e, "'%s' of '%s' has no C form", op_info(kind)->name.chars, type->text.chars);
    return compute(
        e, &(Computation){.kind = kind, .operand = type, .result = type, .terms = (CTerm[]){a, b}});
}

static void emit_select(Emitter *e, const Op *op) {
    Value *result = op_result(op, 0);
    CTerm condition = operand_term(e, op, 0);
    if (term_is_constant(condition)) {
        bind_same(e, result, op_operand(op, condition.low ? 1 : 2));
        return;
    }
    CTermVec yes = part_terms(e, VALUES(op_operand(op, 1)));
    CTermVec no = part_terms(e, VALUES(op_operand(op, 2)));
    for (size_t i = 0; i < yes.count; i++)
        yes.items[i] = conditional(e, condition, yes.items[i], no.items[i]);
    if (type_is_buffer(result->type))
        declare_variables(e, VALUES(result), yes.items);
    else
        define(e, result, yes.items[0]);
}

/* Poison, and a division that would be undefined, give zero. */
static bool fold(Emitter *e, const Op *op, size_t result) {
    uint64_t operands[SCALAR_MAX_OPERANDS] = {0}, bits;
    ScalarOp scalar;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Meaning *operand = meaning_of(e, op_operand(op, i));
        if (!operand->is_known)
            return false;
        operands[i] = operand->bits;
    }
    if (!scalar_describe(op, result, &scalar))
        return false;
    bool is_defined = scalar_evaluate(&scalar, operands, &bits) == SCALAR_OK;
    bind_known(e, op_result(op, result), is_defined ? bits : 0);
    return true;
}

static bool is_negative(const Value *value) {
    const Attr *constant = value_constant(value);
    return op_is(value_op(value), OP_ARITH_NEGF) ||
           (constant && constant->kind == ATTR_FLOAT && constant->bits >> (value->type->width - 1));
}

/* Whether a C compiler may take the addition of this value for a subtraction. */
static bool is_negation(const Value *value) {
    const Op *op = value_op(value);
    return is_negative(value) ||
           ((op_is(op, OP_ARITH_MULF) || op_is(op, OP_ARITH_DIVF)) &&
            (is_negative(op_operand(op, 0)) || is_negative(op_operand(op, 1))));
}

/* The vectorizer of gcc 12 fuses `a * b - c` with a neighbouring `d * e + f` even where it is told
 * not to contract. A barrier around the first product keeps it from seeing the pair. */
static bool needs_barrier(const Emitter *e, const Op *op, size_t operand) {
    if (e->fast_math || !op_is(value_op(op_operand(op, operand)), OP_ARITH_MULF) ||
        type_element_or_self(op_operand(op, operand)->type)->width == 16)
        return false;
    if (op_is(op, OP_ARITH_SUBF))
        return operand == 0;
    return op_is(op, OP_ARITH_ADDF) && is_negation(op_operand(op, 1 - operand));
}

CTerm elementwise_result(Emitter *e, const Op *op, size_t result, const CTerm *terms) {
    if (op_is(op, OP_ARITH_SELECT))
        return conditional(e, terms[0], terms[1], terms[2]);
    CTerm operands[SCALAR_MAX_OPERANDS];
    Computation c = {.kind = op_is(op, OP_VECTOR_FMA) ? OP_MATH_FMA : op_kind(op),
                     .operand = type_element_or_self(op_operand(op, 0)->type),
                     .result = type_element_or_self(op_result(op, result)->type),
                     .terms = operands};
    for (size_t i = 0; i < op->operand_count; i++)
        operands[i] = needs_barrier(e, op, i) ? CALL(e, "PLOOPT_ROUNDED", terms[i]) : terms[i];
    for (size_t i = 0; i < op->operand_count && i < COUNT_OF(c.is_number); i++)
        c.is_number[i] = meaning_of(e, op_operand(op, i))->is_number;
    if (op_is(op, OP_MATH_FPOWI))
        operands[1] = signed_view(e, type_element_or_self(op_operand(op, 1)->type), terms[1]);

    ScalarOp scalar;
    const Attr *mode = op_attr(op, "roundingmode");
    if (op_is(op, OP_ARITH_TRUNCF) && mode && mode->integer)
        return narrow_in_mode(e, &c, mode->integer);
    if (scalar_describe(op, result, &scalar)) {
        c.kind = scalar.kind;
        c.predicate = scalar.predicate;
        c.is_second_result = scalar.is_second_result;
    } else if (!op_is(op, OP_VECTOR_FMA)) {
        emit_fail(e, "this '%s' has no C form", op->info->name.chars);
    }
    return compute(e, &c);
}

void emit_elementwise(Emitter *e, const Op *op) {
    if (op_is(op, OP_ARITH_SELECT)) {
        emit_select(e, op);
        return;
    }
    CTerm terms[SCALAR_MAX_OPERANDS];
    bool has_number = false;
    for (size_t i = 0; i < op->operand_count; i++) {
        if (type_is_shaped(op_operand(op, i)->type))
            emit_fail(e, "this '%s' has no C form", op->info->name.chars);
        terms[i] = operand_term(e, op, i);
        has_number |= meaning_of(e, op_operand(op, i))->is_number;
    }
    for (size_t i = 0; i < op->result_count; i++)
        if (!fold(e, op, i))
            define(e, op_result(op, i), elementwise_result(e, op, i, terms));
    if (op_is(op, OP_ARITH_MAXNUMF) || op_is(op, OP_ARITH_MINNUMF))
        meaning_of(e, op_result(op, 0))->is_number = has_number;
}
