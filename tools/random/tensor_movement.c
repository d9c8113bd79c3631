/* The ops of the tensor dialect, which move elements or only rename them. */
#include "tensors.h"

#include <inttypes.h>

const char *slice_clause(Generator *g, SymbolicShape shape, size_t dimension, const char *offset,
                         LinearSum size, int64_t stride) {
    const char *offsets = "", *strides = "";
    for (size_t d = 0; d < shape.rank; d++) {
        offsets = joined(g, offsets, d == dimension ? offset : "0");
        strides = joined(g, strides, FORMAT(g, "%" PRId64, d == dimension ? stride : 1));
    }
    shape.sizes[dimension] = size;
    return FORMAT(g, "[%s] [%s] [%s]", offsets, size_list(g, shape), strides);
}

static const char *clause_at(Generator *g, SymbolicShape shape, size_t d, int64_t offset,
                             LinearSum size, int64_t stride) {
    return slice_clause(g, shape, d, FORMAT(g, "%" PRId64, offset), size, stride);
}

/* Takes a part, perhaps computes on it, and perhaps puts it back, there or elsewhere. */
static void write_slices(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape, part = shape;
    size_t d = below(g, shape.rank);
    int64_t spare = between(g, 1, 2), stride = 1;
    if (!surely_ordered(g, sum_constant(spare + 1), shape.sizes[d]))
        spare = 0;
    part.sizes[d].constant -= spare;
    if (sum_is_constant(part.sizes[d]) && chance(g, 25)) {
        stride = 2;
        part.sizes[d].constant = (part.sizes[d].constant + 1) / 2;
    }
    LinearSum size = part.sizes[d];
    int64_t from = between(g, 0, spare), to = chance(g, 60) ? from : between(g, 0, spare);
    size_t first = g->tensors.count;
    Tensor *slice = tensor_define(g, part, "tensor.extract_slice %s%s : %s to", source->name,
                                  clause_at(g, shape, d, from, size, stride), source->type);
    if (chance(g, 35))
        return;
    if (chance(g, 75))
        write_tensor_linalg(g, slice);
    Tensor *target = chance(g, 70) ? source : tensor_with_shape(g, shape);
    slice = latest_with_shape(g, part, first);
    tensor_define(g, shape, "tensor.insert_slice %s into %s%s : %s into", slice->name, target->name,
                  clause_at(g, shape, d, to, size, stride), slice->type);
}

/* NULL where the tensor may be empty. */
static const char *any_position(Generator *g, SymbolicShape shape) {
    const char *list = "";
    for (size_t d = 0; d < shape.rank; d++) {
        SumRange span = {.high = shape.sizes[d]};
        LinearSum at = any_index(g);
        if (!surely_within(g, at, span))
            at = chance(g, 50) ? span.low : sum_plus(span.high, -1);
        if (!surely_within(g, at, span))
            return NULL;
        list = joined(g, list, sum_value(g, at));
    }
    return list;
}

static void write_element_access(Generator *g, Tensor *source) {
    const char *at = any_position(g, source->shape);
    if (!at)
        return;
    if (chance(g, 50)) {
        const char *value = let(g, "tensor.extract %s[%s] : %s", source->name, at, source->type);
        VEC_PUSH(g->arena, &g->scalars, value);
    } else {
        tensor_define(g, source->shape, "tensor.insert %s into %s[%s] :", any_scalar(g),
                      source->name, at);
    }
}

Tensor *write_padded(Generator *g, const Tensor *source, const int64_t *low, const int64_t *high) {
    SymbolicShape shape = source->shape;
    for (size_t d = 0; d < shape.rank; d++)
        shape.sizes[d].constant += low[d] + high[d];
    const char *value = any_scalar(g), *last;
    const char *name = let(g, "tensor.pad %s low[%s] high[%s] {", source->name,
                           number_list(g, low, shape.rank), number_list(g, high, shape.rank));
    open_index_block(g, shape.rank, &last);
    line(g, "tensor.yield %s : %s", chance(g, 20) ? index_as_element(g, last) : value, element(g));
    end_region(g, FORMAT(g, "} : %s to %s", source->type, tensor_type(g, shape)));
    return tensor_declare(g, name, shape);
}

static void write_pad(Generator *g, Tensor *source) {
    int64_t low[MAX_RANK] = {0}, high[MAX_RANK] = {0};
    for (size_t d = 0; d < source->shape.rank; d++) {
        low[d] = chance(g, 50) ? between(g, 0, 2) : 0;
        high[d] = chance(g, 50);
    }
    if (shape_may_grow(g, source->shape))
        write_padded(g, source, low, high);
}

static void write_concat(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape, other = shape;
    if (!shape_may_grow(g, shape))
        return;
    size_t d = below(g, shape.rank);
    if (chance(g, 40))
        other.sizes[d] = sum_constant(between(g, 1, 3));
    Tensor *second = tensor_with_shape(g, other);
    shape.sizes[d] = sum_add(shape.sizes[d], 1, other.sizes[d]);
    tensor_define(g, shape, "tensor.concat dim(%zu) %s, %s : (%s, %s) ->", d, source->name,
                  second->name, source->type, second->type);
}

/* Joins the first two dimensions, or splits the first. */
static void write_reshape(Generator *g, Tensor *source) {
    static const char *const groups[] = {"", "", "[[0, 1]]", "[[0, 1], [2]]"};
    SymbolicShape shape = source->shape;
    if (shape.rank > 1 && sum_is_constant(shape.sizes[1]) && chance(g, 60)) {
        shape.sizes[1] = sum_add(sum_constant(0), shape.sizes[1].constant, shape.sizes[0]);
        if (sum_is_constant(shape.sizes[1]) == sum_is_constant(shape.sizes[0]))
            tensor_define(g, without_dimension(shape, 0), "tensor.collapse_shape %s %s : %s into",
                          source->name, groups[shape.rank], source->type);
    } else if (shape.rank < MAX_RANK) {
        int64_t size = shape.sizes[0].constant;
        int64_t rows = !sum_is_constant(shape.sizes[0]) ? 1
                       : size % 2 == 0                  ? 2
                       : size % 3 == 0                  ? 3
                                                        : 1;
        SymbolicShape split = {shape.rank + 1,
                               {sum_constant(rows), shape.sizes[0], shape.sizes[1]}};
        split.sizes[1].constant /= rows;
        tensor_define(g, split, "tensor.expand_shape %s %s output_shape [%s] : %s into",
                      source->name, groups[split.rank], size_list(g, split), source->type);
    }
}

/* There and back, so that the ops around it keep their types. */
static void write_casts(Generator *g, Tensor *source) {
    const char *type =
        FORMAT(g, "tensor<%.*s%s>", 2 * (int)source->shape.rank, "?x?x?x", element(g));
    const char *vague = let(g, "tensor.cast %s : %s to %s", source->name, source->type, type);
    tensor_define(g, source->shape, "tensor.cast %s : %s to", vague, type);
}

static void write_from_scalars(Generator *g, Tensor *source) {
    if (shape_is_static(source->shape) && chance(g, 50)) {
        tensor_define(g, source->shape, "tensor.splat %s :", any_scalar(g));
        return;
    }
    const char *first = any_scalar(g);
    tensor_define(g, (SymbolicShape){1, {sum_constant(2)}}, "tensor.from_elements %s, %s :", first,
                  any_scalar(g));
}

void write_tensor_movement(Generator *g, Tensor *source) {
    static void (*const writers[])(Generator *, Tensor *) = {
        write_slices,         write_slices, write_slices,      write_element_access,
        write_element_access, write_pad,    write_concat,      write_reshape,
        write_reshape,        write_casts,  write_from_scalars};
    (source->shape.rank ? PICK(g, writers) : write_element_access)(g, source);
}
