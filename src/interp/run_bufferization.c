/* Runs the ops of the bufferization and ml_program dialects. */
#include "interp/constants.h"
#include "interp/program.h"

static void run_alloc_tensor(Interpreter *m, const Instruction *in) {
    OperandRange copy = op_segment(in->op, 1);
    if (copy.count)
        set_array_result(m, in, array_clone(m, operand_array(m, in, copy.start)));
    else
        create_result(m, in, STORAGE_VALUE, 0);
}

static void run_dealloc_tensor(Interpreter *m, const Instruction *in) { operand_array(m, in, 0); }

static void run_clone(Interpreter *m, const Instruction *in) {
    Array *clone = array_clone(m, operand_array(m, in, 0));
    clone->storage->kind = STORAGE_HEAP;
    set_array_result(m, in, clone);
    if (!array_has_type(clone, result_type(in)))
        interp_fault_unsupported(m);
}

static void run_dealloc(Interpreter *m, const Instruction *in) {
    size_t count = op_segment(in->op, 0).count;
    for (size_t r = 0; r < in->op->result_count; r++)
        set_result(m, in, r, slot_of_integer(0));
    for (size_t i = 0; i < count; i++) {
        if (!operand_integer(m, in, count + i, "a condition"))
            continue;
        Allocation *storage = operand_array(m, in, i)->storage;
        bool stays = storage->is_freed;
        for (size_t r = 0; r < in->op->result_count; r++) {
            if (operand_array(m, in, 2 * count + r)->storage != storage)
                continue;
            set_result(m, in, r, slot_of_integer(-1));
            stays = true;
        }
        if (!stays && storage->kind != STORAGE_HEAP)
            interp_fault(m, FAULT_UNDEFINED, "the freed buffer did not come from memref.alloc");
        if (!stays)
            storage_free(m, storage);
    }
}

/* Into a tensor, it matters only where the elements end up, which MLIR alone decides. */
static void run_materialize(Interpreter *m, const Instruction *in) {
    Array *source = operand_array(m, in, 0);
    const Op *definition = value_op(op_operand(in->op, 1));
    if (!in->op->result_count) {
        array_copy(m, source, operand_array(m, in, 1));
        return;
    }
    if (op_is(definition, OP_BUFFERIZATION_TO_TENSOR) && op_attr(definition, "writable"))
        interp_fault_unsupported(m);
    array_need_same_shape(m, source, operand_array(m, in, 1));
    set_array_result(m, in, array_clone(m, source));
}

static Array *global_of(Interpreter *m, const Instruction *in) {
    const Type *type = op_attr(in->data, "type")->type;
    if (type->kind != TYPE_TENSOR || type_element_count(type) == DYNAMIC)
        interp_fault_unsupported(m);
    return global_array(m, in->data);
}

static void run_global_load(Interpreter *m, const Instruction *in) {
    set_array_result(m, in, array_clone(m, global_of(m, in)));
}

static void run_global_store(Interpreter *m, const Instruction *in) {
    const Array *global = global_of(m, in);
    array_copy(m, operand_array(m, in, 0), global);
}

const Rule bufferization_rules[] = {
    {OP_BUFFERIZATION_ALLOC_TENSOR, run_alloc_tensor, NULL, {0}},
    {OP_BUFFERIZATION_DEALLOC_TENSOR, run_dealloc_tensor, NULL, {0}},
    {OP_BUFFERIZATION_CLONE, run_clone, NULL, {0}},
    {OP_BUFFERIZATION_DEALLOC, run_dealloc, NULL, {0}},
    {OP_BUFFERIZATION_MATERIALIZE, run_materialize, NULL, {0}},
    {OP_ML_PROGRAM_GLOBAL_LOAD, run_global_load, prepare_symbol, {"global"}},
    {OP_ML_PROGRAM_GLOBAL_LOAD_CONST, run_global_load, prepare_symbol, {"global"}},
    {OP_ML_PROGRAM_GLOBAL_STORE, run_global_store, prepare_symbol, {"global"}},
    {0},
};
