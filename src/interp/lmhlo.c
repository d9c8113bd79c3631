#include "interp/lmhlo.h"

const Array *lmhlo_output(Interpreter *m, const Instruction *in, size_t input_count) {
    if (in->op->operand_count != input_count + 1 || in->op->result_count != 0)
        interp_fault_unsupported(m);
    for (size_t i = 0; i <= input_count; i++)
        if (!type_is_memref(op_operand(in->op, i)->type))
            interp_fault_unsupported(m);
    return operand_array(m, in, input_count);
}

int64_t lmhlo_integer(Interpreter *m, const Attr *attr) {
    if (!attr || attr->kind != ATTR_INTEGER)
        interp_fault_unsupported(m);
    return attr->integer;
}

void lmhlo_list(Interpreter *m, const Attr *list, int count, int64_t otherwise, int64_t *values) {
    bool is_list = list && (list->kind == ATTR_DENSE || list->kind == ATTR_DENSE_ARRAY ||
                            list->kind == ATTR_ARRAY);
    if (count < 0 || (list && (!is_list || attr_list_length(list) != (size_t)count)))
        interp_fault_unsupported(m);
    for (int i = 0; i < count; i++)
        values[i] = list ? attr_list_integer(list, (size_t)i) : otherwise;
}

void lmhlo_vector(Interpreter *m, const Array *vector, int count, int64_t *values) {
    array_need_rank(m, vector, 1);
    for (int64_t i = 0; i < count; i++)
        values[i] = interp_need(m, array_read(m, vector, &i), "a size or offset");
}
