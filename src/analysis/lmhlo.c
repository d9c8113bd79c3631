#include "analysis/lmhlo.h"

#include "ir/limits.h"

bool lmhlo_integers(const Op *op, const char *name, int count, int64_t otherwise, int64_t *values) {
    const Attr *list = op_attr(op, name);
    if (count < 0 || (list && attr_list_length(list) != (size_t)count))
        return false;
    for (int i = 0; i < count; i++)
        values[i] = list ? attr_list_integer(list, (size_t)i) : otherwise;
    return true;
}

size_t buffer_content_uses(const Value *buffer) {
    size_t count = 0;
    for (const Use *use = buffer->uses; use; use = use->next)
        count += !op_is(use->user, OP_MEMREF_DIM) && !op_is(use->user, OP_SHAPE_SHAPE_OF) &&
                 !op_is(use->user, OP_MEMREF_DEALLOC);
    return count;
}

Shapes shapes_create(Linears *linears) {
    return (Shapes){linears, {.arena = linears->arena}, {.arena = linears->arena}};
}

typedef struct ShapeClass {
    struct ShapeClass *parent;
    size_t arrival;
} ShapeClass;

static ShapeClass *class_of(Map *classes, const void *key) {
    void **slot = map_slot(classes, key);
    if (!*slot)
        *slot = arena_copy(classes->arena, &(ShapeClass){.arrival = classes->count},
                           sizeof(ShapeClass));
    ShapeClass *member = *slot;
    for (; member->parent; member = member->parent)
        if (member->parent->parent)
            member->parent = member->parent->parent;
    return member;
}

/* The older class lives on, so what was filed under it stays there. */
static void join(Map *classes, const void *a, const void *b) {
    ShapeClass *first = class_of(classes, a), *second = class_of(classes, b);
    if (first->arrival < second->arrival)
        second->parent = first;
    else if (first != second)
        first->parent = second;
}

static const void *size_key(Shapes *shapes, Value *buffer, int dimension) {
    return linear_of_size(shapes->linears, buffer, (size_t)dimension);
}

static const void *count_key(Shapes *shapes, const Value *buffer) {
    int64_t count = type_element_count(buffer->type);
    return count == DYNAMIC ? (const void *)buffer : linear_constant(shapes->linears, count);
}

static void learn_count(Shapes *shapes, const Value *a, const Value *b) {
    join(&shapes->same_count, count_key(shapes, a), count_key(shapes, b));
}

static void learn_size(Shapes *shapes, Value *a, int a_dimension, Value *b, int b_dimension) {
    join(&shapes->same_size, size_key(shapes, a, a_dimension), size_key(shapes, b, b_dimension));
}

static void learn_shape(Shapes *shapes, Value *a, Value *b) {
    if (a->type->rank != b->type->rank)
        return;
    learn_count(shapes, a, b);
    for (int d = 0; d < a->type->rank; d++)
        learn_size(shapes, a, d, b, d);
}

static void learn_transpose(Shapes *shapes, const Op *op) {
    Value *input = op_operand(op, 0), *output = lmhlo_result(op);
    int64_t permutation[MAX_RANK];
    int rank = output->type->rank;
    if (input->type->rank != rank || !lmhlo_integers(op, "permutation", rank, 0, permutation))
        return;
    learn_count(shapes, input, output);
    for (int d = 0; d < rank; d++)
        if (permutation[d] >= 0 && permutation[d] < rank)
            learn_size(shapes, input, (int)permutation[d], output, d);
}

void shapes_learn(Shapes *shapes, const Op *op) {
    if (op_has(op, ELEMENTWISE) || op_is(op, OP_LMHLO_SELECT)) {
        for (size_t i = 0; i < lmhlo_first_output(op); i++)
            learn_shape(shapes, op_operand(op, i), lmhlo_result(op));
    } else if (lmhlo_is_reshape(op)) {
        learn_count(shapes, op_operand(op, 0), lmhlo_result(op));
    } else if (op_is(op, OP_LMHLO_TRANSPOSE)) {
        learn_transpose(shapes, op);
    } else if (lmhlo_is_reduction(op)) {
        for (size_t i = 1; i < op->operand_count / 3; i++)
            learn_shape(shapes, op_operand(op, 0), op_operand(op, i));
    }
}

const void *shapes_size_class(Shapes *shapes, Value *buffer, int dimension) {
    return class_of(&shapes->same_size, size_key(shapes, buffer, dimension));
}

bool shapes_same_size(Shapes *shapes, Value *a, int a_dimension, Value *b, int b_dimension) {
    return shapes_size_class(shapes, a, a_dimension) == shapes_size_class(shapes, b, b_dimension);
}

bool shapes_same_shape(Shapes *shapes, Value *a, Value *b) {
    if (a->type->rank != b->type->rank)
        return false;
    for (int d = 0; a != b && d < a->type->rank; d++)
        if (!shapes_same_size(shapes, a, d, b, d))
            return false;
    return true;
}

bool shapes_same_count(Shapes *shapes, Value *a, Value *b) {
    return class_of(&shapes->same_count, count_key(shapes, a)) ==
               class_of(&shapes->same_count, count_key(shapes, b)) ||
           shapes_same_shape(shapes, a, b);
}
