#include "passes/lower/lmhlo/reducer.h"

#include "analysis/effects.h"
#include "ir/clone.h"
#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/scalars.h"

static bool is_cell(const Value *value, const Op *reduction) {
    return type_is_memref(value->type) && value->type->rank == 0 &&
           value_is_inside(value, reduction);
}

static bool is_understood(const Op *op) {
    if (op_is_pointwise(op))
        return !form_refusal(op);
    if (op_is(op, OP_LMHLO_CONSTANT))
        return !form_refusal(op) && form_is_splat(op);
    if (op_has(op, PURE) && op->region_count == 0) {
        for (size_t i = 0; i < op->operand_count; i++)
            if (type_is_memref(op_operand(op, i)->type))
                return false;
        for (size_t i = 0; i < op->result_count; i++)
            if (type_is_memref(op_result(op, i)->type))
                return false;
        return true;
    }
    switch (op_kind(op)) {
    case OP_MEMREF_STORE:
        return !type_is_memref(op_operand(op, 0)->type);
    case OP_MEMREF_ALLOC:
    case OP_MEMREF_ALLOCA:
    case OP_MEMREF_DEALLOC:
    case OP_MEMREF_LOAD:
    case OP_MEMREF_COPY:
        return true;
    default:
        return false;
    }
}

/* Whether the op touches only cells, and reads only those in `written`, to which it adds. */
static bool follow_cells(const Op *op, const Op *reduction, Map *written) {
    for (size_t i = 0; i < op->operand_count; i++) {
        Value *operand = op_operand(op, i);
        unsigned effects = op_operand_effects(op, i);
        if (effects && !is_cell(operand, reduction))
            return false;
        if (effects & EFFECT_READ && !map_get(written, operand))
            return false;
        if (effects & EFFECT_WRITE)
            map_put(written, operand, operand);
    }
    return true;
}

static bool arguments_fit(const Op *reduction) {
    const Block *body = op_body(reduction);
    if (body->arg_count != reduction->operand_count)
        return false;
    for (size_t i = 0; i < body->arg_count; i++)
        if (!is_cell(body->args[i], reduction) ||
            body->args[i]->type->element != op_operand(reduction, i)->type->element)
            return false;
    return true;
}

const char *reducer_refusal(Arena *arena, const Op *reduction) {
    if (!arguments_fit(reduction))
        return "the arguments of its body do not fit its operands";
    const Block *body = op_body(reduction);
    size_t first_output = lmhlo_first_output(reduction);
    Map written = {.arena = arena};
    for (size_t i = 0; i < first_output; i++)
        map_put(&written, body->args[i], body->args[i]);
    for (const Op *op = body->first; op != body->last; op = op->next)
        if (!is_understood(op) || !follow_cells(op, reduction, &written))
            return "its body is not plain arithmetic on its arguments";
    for (size_t i = first_output; i < body->arg_count; i++)
        if (!map_get(&written, body->args[i]))
            return "its body leaves a result unwritten";
    return NULL;
}

/* `values` maps each cell to what it holds, and each scalar to its copy. */
static void build_body_op(Builder *b, const Op *op, Map *values) {
    Value *inputs[HLO_MAX_INPUTS] = {0};
    if (op_is_pointwise(op)) {
        for (size_t i = 0; i < lmhlo_first_output(op); i++)
            inputs[i] = map_get(values, op_operand(op, i));
        map_put(values, lmhlo_result(op), build_pointwise(b, op, inputs));
    } else if (op_is(op, OP_LMHLO_CONSTANT)) {
        Value *cell = lmhlo_result(op);
        map_put(values, cell, build_element(b, cell->type->element, form_constant_bits(op, 0)));
    } else if (op_is(op, OP_MEMREF_LOAD)) {
        map_put(values, op_result(op, 0), map_get(values, op_operand(op, 0)));
    } else if (op_is(op, OP_MEMREF_STORE) || op_is(op, OP_MEMREF_COPY)) {
        map_put(values, op_operand(op, 1), value_mapped(values, op_operand(op, 0)));
    } else if (op_has(op, PURE)) {
        build_clone(b, op, values);
    }
}

void build_accumulation(Builder *b, Arena *arena, const Op *reduction, Value *const *elements,
                        ValueList subscripts) {
    const Block *body = op_body(reduction);
    size_t count = reduction->operand_count / 3;
    Map values = {.arena = arena};
    for (size_t i = 0; i < count; i++) {
        Value *total = build_load(b, op_operand(reduction, 2 * count + i), subscripts);
        map_put(&values, body->args[i], total);
        map_put(&values, body->args[count + i], elements[i]);
    }
    for (const Op *op = body->first; op != body->last; op = op->next)
        build_body_op(b, op, &values);
    for (size_t i = 2 * count; i < 3 * count; i++)
        build_store(b, map_get(&values, body->args[i]), op_operand(reduction, i), subscripts);
}
