/* Runs the ops that make, read, write and free buffers. */
#include "interp/compute.h"
#include "interp/constants.h"
#include "interp/formula.h"
#include "interp/program.h"
#include "interp/workspace.h"

Array *create_result(Interpreter *m, const Instruction *in, AllocationKind kind,
                     size_t first_size) {
    const Type *type = result_type(in);
    int64_t sizes[MAX_RANK];
    read_mixed(m, in, type->shape, (size_t)type->rank, &first_size, sizes);
    Array *array = array_create_typed(m, kind, type, sizes, 0);
    set_array_result(m, in, array);
    return array;
}

static void run_alloc(Interpreter *m, const Instruction *in) {
    AllocationKind kind = op_is(in->op, OP_MEMREF_ALLOC) ? STORAGE_HEAP : STORAGE_STACK;
    workspace_admit(m, in->op, create_result(m, in, kind, 0)->storage);
}

static void run_dealloc(Interpreter *m, const Instruction *in) {
    Allocation *storage = operand_array(m, in, 0)->storage;
    if (storage->is_freed) {
        interp_note(m, storage->freed_at, "the buffer was freed here");
        interp_fault(m, FAULT_UNDEFINED, "the buffer is freed twice");
    }
    if (storage->kind != STORAGE_HEAP)
        interp_fault(m, FAULT_UNDEFINED, "the freed buffer did not come from memref.alloc");
    storage_free(m, storage);
}

static void run_realloc(Interpreter *m, const Instruction *in) {
    const Array *from = operand_array(m, in, 0), *to = create_result(m, in, STORAGE_HEAP, 1);
    const Array *shorter = from->dims[0].size < to->dims[0].size ? from : to;
    for (Cursor c = cursor_over(m, shorter); c.left; cursor_next(&c))
        array_write(m, to, c.at, array_read(m, from, c.at));
    run_dealloc(m, in);
}

uint64_t operand_position(Interpreter *m, const Instruction *in, const Array *array, size_t first) {
    uint64_t position = (uint64_t)array->offset;
    for (int d = 0; d < array->rank; d++)
        position = array_step(m, array, position, d,
                              operand_integer(m, in, first + (size_t)d, "a subscript"));
    return position;
}

static void run_load(Interpreter *m, const Instruction *in) {
    const Array *array = operand_array(m, in, 0);
    m->slots[in->first_result] = array_load(m, array, operand_position(m, in, array, 1));
}

static void run_store(Interpreter *m, const Instruction *in) {
    const Array *array = operand_array(m, in, 1);
    array_store(m, array, operand_position(m, in, array, 2), operand_slot(m, in, 0));
}

static void run_affine_load(Interpreter *m, const Instruction *in) {
    const Array *array = operand_array(m, in, 0);
    m->slots[in->first_result] = array_load(m, array, formulas_position(m, in->data, array));
}

static void run_affine_store(Interpreter *m, const Instruction *in) {
    const Array *array = operand_array(m, in, 1);
    array_store(m, array, formulas_position(m, in->data, array), operand_slot(m, in, 0));
}

static void prepare_subscripts(Program *program, Instruction *in) {
    size_t first = op_is(in->op, OP_AFFINE_LOAD) ? 1 : 2;
    in->data = formulas_of(program->arena, in->attrs[0]->map, in->operands + first);
}

static void run_atomic(Interpreter *m, const Instruction *in) {
    const Array *array = operand_array(m, in, 1);
    uint64_t position = operand_position(m, in, array, 2);
    Slot old = array_load_slowly(m, array, position, ACCESS_ATOMIC);
    Slot updated =
        compute_reduction(m, in->attrs[0]->integer, array->element, old, operand_slot(m, in, 0));
    array_store_slowly(m, array, position, updated, ACCESS_ATOMIC);
    set_result(m, in, 0, old);
}

static void run_generic_atomic(Interpreter *m, const Instruction *in) {
    const Array *array = operand_array(m, in, 0);
    uint64_t position = operand_position(m, in, array, 1);
    Slot old = array_load_slowly(m, array, position, ACCESS_ATOMIC);
    m->slots[in->regions[0]->first_argument] = old;
    Slot updated = operand_slot(m, run_region(m, in->regions[0]), 0);
    array_store_slowly(m, array, position, updated, ACCESS_ATOMIC);
    set_result(m, in, 0, old);
}

static void run_copy(Interpreter *m, const Instruction *in) {
    array_copy(m, operand_array(m, in, 0), operand_array(m, in, 1));
}

static void run_get_global(Interpreter *m, const Instruction *in) {
    if (!op_is(in->data, OP_MEMREF_GLOBAL))
        interp_fault_unsupported(m);
    set_array_result(m, in, global_array(m, in->data));
}

static void run_nothing(Interpreter *m, const Instruction *in) {
    (void)m;
    (void)in;
}

static void run_to_tensor(Interpreter *m, const Instruction *in) {
    set_array_result(m, in, array_clone(m, operand_array(m, in, 0)));
}

static void run_to_buffer(Interpreter *m, const Instruction *in) {
    Array *buffer = array_clone(m, operand_array(m, in, 0));
    buffer->storage->kind = STORAGE_HEAP;
    set_array_result(m, in, buffer);
}

const Rule memory_rules[] = {
    {OP_MEMREF_ALLOC, run_alloc, NULL, {0}},
    {OP_MEMREF_ALLOCA, run_alloc, NULL, {0}},
    {OP_MEMREF_REALLOC, run_realloc, NULL, {0}},
    {OP_MEMREF_DEALLOC, run_dealloc, NULL, {0}},
    {OP_MEMREF_LOAD, run_load, NULL, {0}},
    {OP_TENSOR_EXTRACT, run_load, NULL, {0}},
    {OP_MEMREF_STORE, run_store, NULL, {0}},
    {OP_AFFINE_LOAD, run_affine_load, prepare_subscripts, {"map"}},
    {OP_AFFINE_STORE, run_affine_store, prepare_subscripts, {"map"}},
    {OP_MEMREF_ATOMIC_RMW, run_atomic, NULL, {"kind"}},
    {OP_MEMREF_GENERIC_ATOMIC_RMW, run_generic_atomic, NULL, {0}},
    {OP_MEMREF_COPY, run_copy, NULL, {0}},
    {OP_MEMREF_GET_GLOBAL, run_get_global, prepare_symbol, {"name"}},
    {OP_MEMREF_PREFETCH, run_nothing, NULL, {0}},
    {OP_LINALG_INDEX, run_nothing, NULL, {0}},
    {OP_AFFINE_PREFETCH, run_nothing, NULL, {0}},
    {OP_BUFFERIZATION_TO_TENSOR, run_to_tensor, NULL, {0}},
    {OP_BUFFERIZATION_TO_BUFFER, run_to_buffer, NULL, {0}},
    {0},
};
