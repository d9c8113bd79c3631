/* The rules of the few vector ops that are known. */
#include "ir/verify/verify.h"

static void check_access(const Verifier *v, const Type *vector, size_t group) {
    const Type *element = operand_type(v->op, group - 1)->element;
    require_subscripts(v, group);
    if (element->kind == TYPE_VECTOR)
        require_type(v, "a vector", vector, element);
    else
        require_type(v, "vector elements", vector->element, element);
}

static void check_reduction(const Verifier *v) {
    const Type *vector = operand_type(v->op, 0);
    Text kind = attr_enum_value(op_attr(v->op, "kind"));
    bool is_on_floats = kind.chars[kind.length - 1] == 'f';
    bool is_on_both = text_is(kind, "add") || text_is(kind, "mul");
    require(v, vector->rank <= 1, "a vector of at most one dimension");
    if (vector->element->kind == TYPE_FLOAT ? !is_on_floats && !is_on_both : is_on_floats)
        reject(v, "cannot apply '%.*s' to %s", TEXT_ARGS(kind), vector->element->text.chars);
}

void verify_vector_op(const Verifier *v) {
    const Op *op = v->op;
    if (op_is(op, OP_VECTOR_LOAD))
        check_access(v, result_type(op, 0), 1);
    else if (op_is(op, OP_VECTOR_STORE))
        check_access(v, operand_type(op, 0), 2);
    else if (op_is(op, OP_VECTOR_FMA))
        require(v, operand_type(op, 0)->element->kind == TYPE_FLOAT, "vectors of floats");
    else
        check_reduction(v);
}
