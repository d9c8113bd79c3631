/* The rules of the bufferization and ml_program dialects. */
#include "ir/verify/verify.h"

static void check_materialize(const Verifier *v) {
    const Op *op = v->op;
    const Type *destination = operand_type(op, 1);
    require(v, destination->kind != TYPE_VECTOR, "a tensor or memref as its destination");
    require_compatible_shapes(v, operand_type(op, 0), destination);
    require_tensor_results(v, op_operands_from(op, 1));
    if (type_is_memref(destination))
        require(v, op_attr(op, "writable"), "'writable' for a memref");
    else
        require(v, !op_attr(op, "writable") && !op_attr(op, "restrict"),
                "a memref for 'writable' and 'restrict'");
}

static void check_global_access(Verifier *v, const Type *type) {
    const Op *global = require_symbol(v, "global", OP_ML_PROGRAM_GLOBAL);
    const Attr *declared = op_attr(global, "type");
    require(v, declared && declared->kind == ATTR_TYPE, "a global that has a 'type'");
    require_type(v, "a value", type, declared->type);
    if (op_is(v->op, OP_ML_PROGRAM_GLOBAL_STORE))
        require(v, op_attr(global, "is_mutable"), "a global that is mutable");
    if (op_is(v->op, OP_ML_PROGRAM_GLOBAL_LOAD_CONST))
        require(v, !op_attr(global, "is_mutable"), "a global that is not mutable");
}

void verify_bufferization_op(Verifier *v) {
    const Op *op = v->op;
    switch (op_kind(op)) {
    case OP_BUFFERIZATION_TO_TENSOR:
    case OP_BUFFERIZATION_TO_BUFFER:
    case OP_BUFFERIZATION_CLONE:
        if (type_is_shaped(operand_type(op, 0)) && type_is_shaped(result_type(op, 0)))
            require_compatible_shapes(v, operand_type(op, 0), result_type(op, 0));
        break;
    case OP_BUFFERIZATION_ALLOC_TENSOR:
        if (v->groups[1].count)
            require_count(v, "dynamic sizes beside a copy", v->groups[0].count, 0);
        else
            require_dynamic_sizes(v, 0);
        break;
    case OP_BUFFERIZATION_DEALLOC:
        require_count(v, "conditions", v->groups[1].count, v->groups[0].count);
        require_count(v, "results", op->result_count, v->groups[2].count);
        break;
    case OP_BUFFERIZATION_MATERIALIZE:
        check_materialize(v);
        break;
    case OP_ML_PROGRAM_GLOBAL:
        require_visibility(v);
        break;
    case OP_ML_PROGRAM_GLOBAL_LOAD:
    case OP_ML_PROGRAM_GLOBAL_LOAD_CONST:
        check_global_access(v, result_type(op, 0));
        break;
    case OP_ML_PROGRAM_GLOBAL_STORE:
        check_global_access(v, operand_type(op, 0));
        break;
    default:
        break;
    }
}
