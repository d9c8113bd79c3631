#include "passes/lower/extents.h"

#include "transform/indices.h"

Extents extents_create(Analysis *analysis, const Op *function) {
    Extents extents = {.analysis = analysis,
                       .entry = op_body(function),
                       .equal_to.arena = analysis->arena,
                       .is_read.arena = analysis->arena,
                       .tensor_arguments.arena = analysis->arena};
    for (Op *op = extents.entry->first;
         op && (op_has(op, PURE) || op_is(op, OP_BUFFERIZATION_TO_BUFFER)); op = op->next)
        if (op_is(op, OP_BUFFERIZATION_TO_BUFFER))
            map_put(&extents.tensor_arguments, op_result(op, 0), op);
    return extents;
}

/* The size that stands for the class. NULL unless it is one plain unknown. */
static const Linear *size_class(Extents *extents, Value *shaped, size_t dimension) {
    const Linear *size = linear_of_size(&extents->analysis->linears, shaped, dimension);
    if (!size || size->count != 1 || size->constant != 0 || size->terms->factor != 1)
        return NULL;
    for (const Linear *next; (next = map_get(&extents->equal_to, size)); size = next) {
        void *beyond = map_get(&extents->equal_to, next);
        if (beyond)
            map_put(&extents->equal_to, size, beyond);
    }
    return size;
}

/* Then it can be built anywhere in the function. */
static bool is_of_argument(const Extents *extents, const Linear *size) {
    const Value *value = size->terms->atom->value;
    return value && ((value->is_argument && value_block(value) == extents->entry) ||
                     map_get(&extents->tensor_arguments, value));
}

static const Linear *join(Extents *extents, const Linear *a, const Linear *b) {
    if (!a || !b || a == b)
        return a ? a : b;
    bool keeps_first = is_of_argument(extents, a) != is_of_argument(extents, b)
                           ? is_of_argument(extents, a)
                           : a->terms->atom->id < b->terms->atom->id;
    map_put(&extents->equal_to, keeps_first ? b : a, (void *)(keeps_first ? a : b));
    return keeps_first ? a : b;
}

static void read_requirements(Extents *extents, Op *op) {
    Space space = space_of(extents->analysis, op);
    for (size_t loop = 0; loop < space.form.loop_count; loop++) {
        const Linear *size = NULL;
        for (size_t i = 0; i < op->operand_count; i++) {
            int dimension = space_dimension_of(&space, i, loop);
            if (dimension >= 0 && type_is_memref(op_operand(op, i)->type))
                size =
                    join(extents, size, size_class(extents, op_operand(op, i), (size_t)dimension));
        }
    }
}

/* What a later op requires holds already if that op is sure to run. An op of unknown effects, such
 * as an assertion about those very sizes, may end the program first, and a loop may never end. */
static void read_ahead(Extents *extents, Op *op) {
    for (; op && !map_get(&extents->is_read, op); op = op->next) {
        map_put(&extents->is_read, op, op);
        if (footprint_of(extents->analysis, op).barrier)
            return;
        if (!space_refusal(op))
            read_requirements(extents, op);
    }
}

Value *extents_build(Extents *extents, Builder *b, const Space *space, size_t loop) {
    read_ahead(extents, op_ancestor_in(space->op, extents->entry));
    OperandDim source = linalg_loop_extent(space->op, &space->form, loop);
    const Linear *size =
        size_class(extents, op_operand(space->op, source.operand), source.dimension);
    return size && is_of_argument(extents, size) ? build_linear(b, extents->analysis->arena, size)
                                                 : build_extent(b, space, loop);
}
