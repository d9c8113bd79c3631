/* Runs constants, affine arithmetic and the ops that ask for a shape. */
#include "interp/constants.h"
#include "interp/formula.h"
#include "interp/program.h"
#include "ir/scalar.h"
#include "support/checked.h"

#include <inttypes.h>

static void run_scalar_constant(Interpreter *m, const Instruction *in) {
    m->slots[in->first_result] = slot_of_bits(in->attrs[0]->bits);
}

static void run_dense_constant(Interpreter *m, const Instruction *in) {
    const Type *type = result_type(in);
    if (m->slots[in->first_result].kind == SLOT_ARRAY)
        return; /* from an earlier iteration */
    ParallelSection *section = m->section;
    m->section = NULL;
    Array *array = array_create_typed(m, STORAGE_VALUE, type, type->shape, 0);
    constant_write(m, in->attrs[0], array);
    array->storage->kind = STORAGE_CONSTANT;
    m->section = section;
    set_array_result(m, in, array);
}

static void prepare_constant(Program *program, Instruction *in) {
    (void)program;
    const Type *type = result_type(in);
    AttrKind kind = in->attrs[0]->kind;
    if (type_is_shaped(type) && type_element_count(type) != DYNAMIC && !type->scalable)
        in->run = run_dense_constant;
    else if (scalar_type_is_supported(type) && (kind == ATTR_INTEGER || kind == ATTR_FLOAT))
        in->run = run_scalar_constant;
}

static void run_sizeof(Interpreter *m, const Instruction *in) {
    set_result(m, in, 0, slot_of_integer(result_type(in)->width));
}

static void run_undefined(Interpreter *m, const Instruction *in) {
    SlotKind kind = op_is(in->op, OP_UB_POISON) ? SLOT_POISON : SLOT_UNINITIALIZED;
    set_result(m, in, 0, interp_undefined(m, kind));
}

static void run_affine(Interpreter *m, const Instruction *in) {
    const Formulas *formulas = in->data;
    if (!pass_on_undefined(m, in))
        m->slots[in->first_result] = slot_of_integer(formulas_extreme(
            m, formulas, 0, formulas->map->result_count, op_is(in->op, OP_AFFINE_MAX)));
}

static void prepare_affine(Program *program, Instruction *in) {
    in->data = formulas_of(program->arena, in->attrs[0]->map, in->operands);
}

/* The last `count` - 1 entries of the basis matter; an outer bound before them is only a hint. */
static const int64_t *read_basis(Interpreter *m, const Instruction *in, size_t first_operand,
                                 size_t count, int64_t *basis) {
    const Attr *fixed = in->attrs[0];
    read_mixed(m, in, fixed->numbers, fixed->count, &first_operand, basis);
    return basis + fixed->count - (count - 1);
}

static void run_delinearize(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    int64_t entries[MAX_RANK], rest = operand_integer(m, in, 0, "an index");
    const int64_t *basis = read_basis(m, in, 1, in->op->result_count, entries);
    for (size_t r = in->op->result_count - 1; r > 0; r--) {
        if (basis[r - 1] <= 0)
            interp_fault(m, FAULT_UNDEFINED, "the basis is not positive");
        set_result(m, in, r, slot_of_integer(floor_mod(rest, basis[r - 1])));
        rest = floor_div(rest, basis[r - 1]);
    }
    set_result(m, in, 0, slot_of_integer(rest));
}

static void run_linearize(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    size_t count = op_segment(in->op, 0).count;
    uint64_t sum = 0;
    if (count) {
        int64_t entries[MAX_RANK];
        const int64_t *basis = read_basis(m, in, count, count, entries);
        for (size_t i = 0; i < count; i++)
            sum = (i ? sum * (uint64_t)basis[i - 1] : 0) + operand_slot(m, in, i).bits;
    }
    set_result(m, in, 0, slot_of_bits(sum));
}

static void run_dim(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    const Array *array = operand_array(m, in, 0);
    int64_t dim = operand_integer(m, in, 1, "a dimension");
    if (dim < 0 || dim >= array->rank)
        interp_fault(m, FAULT_UNDEFINED, "there is no dimension %" PRId64 " at rank %d", dim,
                     array->rank);
    set_result(m, in, 0, slot_of_integer(array->dims[dim].size));
}

static void run_rank(Interpreter *m, const Instruction *in) {
    if (!pass_on_undefined(m, in))
        set_result(m, in, 0, slot_of_integer(operand_array(m, in, 0)->rank));
}

static void run_shape_of(Interpreter *m, const Instruction *in) {
    if (pass_on_undefined(m, in))
        return;
    if (result_type(in)->kind != TYPE_TENSOR || operand_slot(m, in, 0).kind != SLOT_ARRAY)
        interp_fault_unsupported(m);
    const Array *array = operand_array(m, in, 0);
    Array *shape =
        array_create(m, STORAGE_VALUE, result_type(in)->element, 1, &(int64_t){array->rank});
    for (int64_t d = 0; d < array->rank; d++)
        array_write(m, shape, &d, slot_of_integer(array->dims[d].size));
    set_array_result(m, in, shape);
}

/* Only a cast that keeps the bits of an integer has a meaning. */
static void run_unrealized_cast(Interpreter *m, const Instruction *in) {
    if (in->op->operand_count != 1 || in->op->result_count != 1)
        interp_fault_unsupported(m);
    const Type *from = op_operand(in->op, 0)->type, *to = result_type(in);
    if (!type_is_integer_or_index(from) || !type_is_integer_or_index(to) ||
        from->width != to->width)
        interp_fault_unsupported(m);
    set_result(m, in, 0, operand_slot(m, in, 0));
}

const Rule index_rules[] = {
    {OP_BUILTIN_UNREALIZED_CONVERSION_CAST, run_unrealized_cast, NULL, {0}},
    {OP_ARITH_CONSTANT, run_unsupported, prepare_constant, {"value"}},
    {OP_INDEX_SIZEOF, run_sizeof, NULL, {0}},
    {OP_LLVM_MLIR_UNDEF, run_undefined, NULL, {0}},
    {OP_UB_POISON, run_undefined, NULL, {0}},
    {OP_AFFINE_APPLY, run_affine, prepare_affine, {"map"}},
    {OP_AFFINE_MIN, run_affine, prepare_affine, {"map"}},
    {OP_AFFINE_MAX, run_affine, prepare_affine, {"map"}},
    {OP_AFFINE_DELINEARIZE_INDEX, run_delinearize, NULL, {"static_basis"}},
    {OP_AFFINE_LINEARIZE_INDEX, run_linearize, NULL, {"static_basis"}},
    {OP_MEMREF_DIM, run_dim, NULL, {0}},
    {OP_TENSOR_DIM, run_dim, NULL, {0}},
    {OP_MEMREF_RANK, run_rank, NULL, {0}},
    {OP_TENSOR_RANK, run_rank, NULL, {0}},
    {OP_SHAPE_SHAPE_OF, run_shape_of, NULL, {0}},
    {0},
};
