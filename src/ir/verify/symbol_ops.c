/* The rules of modules, functions and calls. */
#include "ir/verify/verify.h"

void require_distinct_symbols(Verifier *v) {
    const Op *module = v->op;
    require_count(v, "block arguments", op_body(module)->arg_count, 0);
    for (const Op *op = op_body(module)->first; op; op = op->next) {
        Attr reference = {.kind = ATTR_SYMBOL, .text = symbol_name(op)};
        if (reference.text.length && symbols_find(v->symbols, op, &reference) != op) {
            v->op = op;
            reject(v, "defines '@%s', which is already defined", reference.text.chars);
        }
    }
}

void require_visibility(const Verifier *v) {
    const Attr *given = op_attr(v->op, "sym_visibility");
    require(v,
            !given || text_is(given->text, "private") || text_is(given->text, "public") ||
                text_is(given->text, "nested"),
            "its visibility to be public, private or nested");
}

void require_parameter_attrs(const Verifier *v) {
    const Type *type = function_type(v->op);
    const Attr *of_arguments = op_attr(v->op, "arg_attrs"),
               *of_results = op_attr(v->op, "res_attrs");
    if (of_arguments)
        require_count(v, "'arg_attrs'", of_arguments->count, type->inputs.count);
    if (of_results)
        require_count(v, "'res_attrs'", of_results->count, type->results.count);
}

static void check_function(const Verifier *v) {
    const Op *op = v->op;
    const Type *type = function_type(op);
    const Attr *visibility = op_attr(op, "sym_visibility");
    require_visibility(v);
    require_parameter_attrs(v);
    if (op_body(op))
        require_same_types(v, argument_run(op_body(op), 0), type_run("parameters", type->inputs));
    else if (!op_is_verbatim(op))
        require(v, visibility && !text_is(visibility->text, "public"), "a body, or to be private");
}

const Op *require_symbol(Verifier *v, const char *attr_name, OpKind kind) {
    const Attr *reference = op_attr(v->op, attr_name);
    require(v, reference->count == 0, "a symbol that is not nested");
    const Op *target = symbols_find(v->symbols, v->op, reference);
    if (!target)
        reject(v, "refers to '@%s', which is not defined", reference->text.chars);
    if (!op_is(target, kind))
        reject(v, "refers to '@%s', which is not a '%s'", reference->text.chars,
               op_info(kind)->name.chars);
    return target;
}

/* The function may come later, and so be unchecked. */
static const Type *type_of_function(Verifier *v, const char *attr_name) {
    const Attr *type = op_attr(require_symbol(v, attr_name, OP_FUNC_FUNC), "function_type");
    require(v, type && type->kind == ATTR_TYPE && type->type->kind == TYPE_FUNCTION,
            "a function that has a 'function_type'");
    return type->type;
}

static void check_call(const Verifier *v, const Type *callee, size_t first_argument) {
    require_same_types(v, operand_run("arguments", v->op, op_operands_from(v->op, first_argument)),
                       type_run("callee's parameters", callee->inputs));
    require_same_types(v, result_run(v->op), type_run("callee's results", callee->results));
}

void verify_symbol_op(Verifier *v) {
    const Op *op = v->op;
    switch (op_kind(op)) {
    case OP_BUILTIN_MODULE:
        require_distinct_symbols(v);
        break;
    case OP_BUILTIN_UNREALIZED_CONVERSION_CAST:
        require(v, op->result_count > 0, "a result");
        break;
    case OP_FUNC_FUNC:
        check_function(v);
        break;
    case OP_FUNC_RETURN:
        if (op_is(op_parent(op), OP_FUNC_FUNC))
            require_same_types(
                v, operand_run("operands", op, op_operands_from(op, 0)),
                type_run("function's results", function_type(op_parent(op))->results));
        break;
    case OP_FUNC_CALL:
        check_call(v, type_of_function(v, "callee"), 0);
        break;
    case OP_FUNC_CALL_INDIRECT:
        check_call(v, operand_type(op, 0), 1);
        break;
    default:
        require_type(v, "a result", result_type(op, 0), type_of_function(v, "value"));
    }
}
