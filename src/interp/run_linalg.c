/* Runs a structured linalg op by its definition: its body at each point of its iteration space,
 * in row-major order. */
#include "interp/formula.h"
#include "interp/program.h"
#include "ir/linalg.h"

#include <inttypes.h>

typedef struct {
    Structured structured;
    const Formulas **subscripts; /* for each operand */
} Prepared;

static void prepare(Program *program, Instruction *in) {
    Prepared *prepared = ARENA_NEW(program->arena, Prepared);
    const Structured *structured = &prepared->structured;
    prepared->structured = linalg_describe(program->cx, in->op);
    uint32_t *loops = ARENA_ARRAY(program->arena, uint32_t, structured->loop_count);
    for (uint32_t d = 0; d < structured->loop_count; d++)
        loops[d] = in->regions[0]->first_index + d;
    prepared->subscripts = ARENA_ARRAY(program->arena, const Formulas *, in->op->operand_count);
    for (size_t i = 0; i < in->op->operand_count; i++)
        prepared->subscripts[i] = formulas_of(program->arena, structured->maps[i], loops);
    in->data = prepared;
}

/* The array of each operand, or NULL for one that the body sees whole. A tensor output is a copy,
 * which is the op's result. */
static const Array **gather_arrays(Interpreter *m, const Instruction *in, size_t input_count) {
    const Array **arrays = ARENA_ARRAY(&m->stack, const Array *, in->op->operand_count);
    for (size_t i = 0, r = 0; i < in->op->operand_count; i++) {
        const Type *type = op_operand(in->op, i)->type;
        if (!linalg_is_indexed(type) && i < input_count)
            continue;
        if (!linalg_is_indexed(type))
            interp_fault_unsupported(m);
        Array *array = operand_array(m, in, i);
        if (i >= input_count && type->kind == TYPE_TENSOR && r < in->op->result_count) {
            array = array_clone(m, array);
            set_result(m, in, r++, slot_of_array(array));
        }
        arrays[i] = array;
    }
    return arrays;
}

static Cursor iteration_space(Interpreter *m, const Structured *structured, const Array **arrays) {
    int64_t sizes[MAX_RANK] = {0};
    bool is_known[MAX_RANK] = {0};
    for (size_t i = 0; i < structured->input_count + structured->output_count; i++) {
        const AffineMap *map = structured->maps[i];
        if (arrays[i])
            array_need_rank(m, arrays[i], map->result_count);
        for (size_t d = 0; arrays[i] && d < map->result_count; d++) {
            if (map->results[d]->kind != AFFINE_DIM)
                continue;
            int64_t loop = map->results[d]->value, size = arrays[i]->dims[d].size;
            if (is_known[loop] && sizes[loop] != size)
                interp_fault(m, FAULT_UNDEFINED,
                             "the operands give loop %" PRId64 " sizes %" PRId64 " and %" PRId64,
                             loop, sizes[loop], size);
            is_known[loop] = true;
            sizes[loop] = size;
        }
    }
    return cursor_in(m, (int)structured->loop_count, sizes);
}

static void run_point(Interpreter *m, const Instruction *in, const Array **arrays) {
    const Prepared *prepared = in->data;
    const Structured *structured = &prepared->structured;
    const Code *body = in->regions[0];
    for (size_t i = 0; i < body->argument_count; i++) {
        Slot *argument = &m->slots[body->first_argument + i];
        if (!arrays[i])
            slot_assign(m, argument, operand_slot(m, in, i));
        else if (structured->body->args[i]->uses)
            *argument =
                array_load(m, arrays[i], formulas_position(m, prepared->subscripts[i], arrays[i]));
    }
    const Instruction *yield = run_region(m, body);
    for (size_t r = 0, i = structured->input_count; r < structured->output_count; r++, i++)
        array_store(m, arrays[i], formulas_position(m, prepared->subscripts[i], arrays[i]),
                    operand_slot(m, yield, r));
}

static void run_structured(Interpreter *m, const Instruction *in) {
    const Prepared *prepared = in->data;
    ArenaMark mark = arena_mark(&m->stack);
    const Array **arrays = gather_arrays(m, in, prepared->structured.input_count);
    Slot *indices = &m->slots[in->regions[0]->first_index];
    for (Cursor c = iteration_space(m, &prepared->structured, arrays); c.left; cursor_next(&c)) {
        for (int d = 0; d < c.rank; d++)
            indices[d].integer = c.at[d];
        run_point(m, in, arrays);
    }
    arena_release(&m->stack, mark);
}

const Rule structured_rule = {OP_UNKNOWN, run_structured, prepare, {0}};
