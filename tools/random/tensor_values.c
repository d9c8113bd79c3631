/* The tensors in scope, and where new ones come from. */
#include "tensors.h"

#include <inttypes.h>

enum { LARGEST_GROWING_COUNT = 200, LARGEST_LISTED_CONSTANT = 64, MAX_TENSOR_PARAMETERS = 6 };

const char *tensor_type_of(Generator *g, SymbolicShape shape, const char *element) {
    const char *sizes = "";
    for (size_t d = 0; d < shape.rank; d++)
        sizes = sum_is_constant(shape.sizes[d])
                    ? FORMAT(g, "%s%" PRId64 "x", sizes, shape.sizes[d].constant)
                    : FORMAT(g, "%s?x", sizes);
    return FORMAT(g, "tensor<%s%s>", sizes, element);
}

const char *tensor_type(Generator *g, SymbolicShape shape) {
    return tensor_type_of(g, shape, element(g));
}

bool shape_is_static(SymbolicShape shape) {
    for (size_t d = 0; d < shape.rank; d++)
        if (!sum_is_constant(shape.sizes[d]))
            return false;
    return true;
}

bool shape_may_grow(const Generator *g, SymbolicShape shape) {
    return g->module->scale || shape_estimate(g, shape) <= LARGEST_GROWING_COUNT;
}

const char *number_list(Generator *g, const int64_t *numbers, size_t count) {
    const char *list = "";
    for (size_t i = 0; i < count; i++)
        list = joined(g, list, FORMAT(g, "%" PRId64, numbers[i]));
    return list;
}

const char *size_list(Generator *g, SymbolicShape shape) {
    const char *list = "";
    for (size_t d = 0; d < shape.rank; d++)
        list = joined(g, list, mixed_index(g, shape.sizes[d]));
    return list;
}

Tensor *tensor_declare(Generator *g, const char *name, SymbolicShape shape) {
    Tensor *tensor = ARENA_NEW(g->arena, Tensor);
    *tensor = (Tensor){.name = name, .type = tensor_type(g, shape), .shape = shape};
    VEC_PUSH(g->arena, &g->tensors, tensor);
    note_work(g, ELEMENT_WORK * shape_estimate(g, shape));
    return tensor;
}

Tensor *tensor_define(Generator *g, SymbolicShape shape, const char *format, ...) {
    Buffer text = {.heap = g->arena->heap};
    va_list args;
    va_start(args, format);
    buffer_add_vformat(&text, format, args);
    va_end(args);
    const char *name = let(g, "%s %s", buffer_text(&text).chars, tensor_type(g, shape));
    buffer_free(&text);
    return tensor_declare(g, name, shape);
}

Tensor *tensor_parameter(Generator *g, SymbolicShape shape) {
    Tensor *tensor = tensor_declare(g, fresh_name(g, "%a"), shape);
    VEC_PUSH(g->arena, &g->tensor_parameters, tensor);
    return tensor;
}

static const char *dense_elements(Generator *g, SymbolicShape shape, size_t dimension) {
    if (dimension == shape.rank)
        return FORMAT(g, "%" PRId64 "%s", between(g, -9, 9),
                      g->theme->element.is_float ? ".25" : "");
    const char *list = "";
    for (int64_t i = 0; i < shape.sizes[dimension].constant; i++)
        list = joined(g, list, dense_elements(g, shape, dimension + 1));
    return FORMAT(g, "[%s]", list);
}

Tensor *tensor_constant(Generator *g, SymbolicShape shape) {
    double count = shape_estimate(g, shape);
    bool is_listed = count > 0 && count <= LARGEST_LISTED_CONSTANT && chance(g, 70);
    const char *elements = dense_elements(g, shape, is_listed ? 0 : shape.rank);
    return tensor_define(
        g, shape, "%s.constant dense<%s> :", g->theme->stablehlo ? "stablehlo" : "arith", elements);
}

static const char *dynamic_sizes(Generator *g, SymbolicShape shape) {
    const char *sizes = "";
    for (size_t d = 0; d < shape.rank; d++)
        if (!sum_is_constant(shape.sizes[d]))
            sizes = joined(g, sizes, sum_value(g, shape.sizes[d]));
    return sizes;
}

const char *write_empty(Generator *g, SymbolicShape shape) {
    return let(g, "tensor.empty(%s) : %s", dynamic_sizes(g, shape), tensor_type(g, shape));
}

const char *open_index_block(Generator *g, size_t rank, const char **last) {
    const char *names = "", *arguments = "";
    *last = NULL;
    for (size_t d = 0; d < rank; d++) {
        *last = fresh_name(g, "%i");
        names = joined(g, names, *last);
        arguments = joined(g, arguments, FORMAT(g, "%s: index", *last));
    }
    line(g, "^bb0(%s):", arguments);
    g->indent++;
    return names;
}

static Tensor *write_generated(Generator *g, SymbolicShape shape) {
    const char *name = let(g, "tensor.generate %s {", dynamic_sizes(g, shape)), *last;
    open_index_block(g, shape.rank, &last);
    const char *position = index_as_element(g, last);
    line(g, "tensor.yield %s : %s", mix(g, position, any_scalar(g)), element(g));
    end_region(g, FORMAT(g, "} : %s", tensor_type(g, shape)));
    return tensor_declare(g, name, shape);
}

/* The interpreter gives every dynamic dimension of an argument the same size. */
static bool can_be_parameter(const Generator *g, SymbolicShape shape) {
    for (size_t d = 0; d < shape.rank; d++)
        if (!sum_is_constant(shape.sizes[d]) && !sum_equal(shape.sizes[d], sum_symbol(g, 0)))
            return false;
    return !g->is_callee && g->tensor_parameters.count < MAX_TENSOR_PARAMETERS;
}

static Tensor *write_source(Generator *g, SymbolicShape shape) {
    if (can_be_parameter(g, shape) && chance(g, 75))
        return tensor_parameter(g, shape);
    if (shape_is_static(shape) && chance(g, 50))
        return tensor_constant(g, shape);
    if (shape.rank && chance(g, 70))
        return write_generated(g, shape);
    const char *value = any_scalar(g), *empty = write_empty(g, shape);
    return tensor_define(g, shape, "linalg.fill ins(%s : %s) outs(%s : %s) ->", value, element(g),
                         empty, tensor_type(g, shape));
}

static Tensor *used(Tensor *tensor) {
    tensor->is_used = true;
    return tensor;
}

Tensor *pick_tensor(Generator *g) {
    size_t count = g->tensors.count;
    return used(g->tensors.items[chance(g, 60) ? count - 1 : below(g, count)]);
}

Tensor *tensor_with_shape(Generator *g, SymbolicShape shape) {
    size_t count = g->tensors.count, start = below(g, count);
    for (size_t i = 0, tries = chance(g, 80) ? count : 0; i < tries; i++)
        if (shape_equal(g->tensors.items[(start + i) % count]->shape, shape))
            return used(g->tensors.items[(start + i) % count]);
    return used(write_source(g, shape));
}

Tensor *latest_with_shape(Generator *g, SymbolicShape shape, size_t first) {
    for (size_t i = g->tensors.count; i-- > first;)
        if (shape_equal(g->tensors.items[i]->shape, shape) && chance(g, 85))
            return used(g->tensors.items[i]);
    return tensor_with_shape(g, shape);
}
