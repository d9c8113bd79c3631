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
    for (size_t i = 0; i < yes.count; i++) {
        CTerm a = yes.items[i], b = no.items[i];
        yes.items[i] =
            (CTerm){FORMAT(e, "%s ? %s : %s", condition.text, a.text, b.text), BINDS_LOOSELY,
                    a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
    }
    if (type_is_memref(result->type))
        declare_variables(e, VALUES(result), yes.items);
    else
        define(e, result, yes.items[0]);
}

/* Poison, and a division that would be undefined, give zero. */
static bool fold(Emitter *e, const Op *op, const ScalarOp *scalar, const Value *result) {
    uint64_t operands[SCALAR_MAX_OPERANDS] = {0}, bits;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Meaning *operand = meaning_of(e, op_operand(op, i));
        if (!operand->is_known)
            return false;
        operands[i] = operand->bits;
    }
    bind_known(e, result, scalar_evaluate(scalar, operands, &bits) == SCALAR_OK ? bits : 0);
    return true;
}

void emit_elementwise(Emitter *e, const Op *op) {
    if (op_is(op, OP_ARITH_SELECT)) {
        emit_select(e, op);
        return;
    }
    CTerm terms[SCALAR_MAX_OPERANDS];
    for (size_t i = 0; i < op->result_count; i++) {
        Value *result = op_result(op, i);
        ScalarOp scalar;
        if (type_is_shaped(result->type) || !scalar_describe(op, i, &scalar))
            emit_fail(e, "this '%s' has no C form", op->info->name.chars);
        if (fold(e, op, &scalar, result))
            continue;
        for (size_t j = 0; j < op->operand_count; j++)
            terms[j] = operand_term(e, op, j);
        if (op_is(op, OP_MATH_FPOWI))
            terms[1] = signed_view(e, op_operand(op, 1)->type, terms[1]);
        define(e, result,
               compute(e, &(Computation){scalar.kind, scalar.operand, scalar.result,
                                         scalar.predicate, scalar.is_second_result, terms}));
    }
}
