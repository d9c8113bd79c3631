/* StableHLO's elementwise ops, and those that move elements. All shapes are static. */
#include "tensors.h"

#include <inttypes.h>

const char *hlo_scalar_type(Generator *g) { return tensor_type(g, (SymbolicShape){0}); }

const char *hlo_scalar(Generator *g, int64_t value) {
    return let(g, "stablehlo.constant dense<%" PRId64 "%s> : %s", value,
               g->theme->element.is_float ? ".0" : "", hlo_scalar_type(g));
}

const char *hlo_indices(Generator *g, SymbolicShape shape) {
    const char *type = tensor_type_of(g, shape, "i32");
    if (!shape.rank && !g->is_callee && chance(g, 60)) {
        const char *number = let(g, "arith.index_cast %%number : index to i32");
        return let(g, "tensor.from_elements %s : %s", number, type);
    }
    const char *start =
        let(g, "stablehlo.constant dense<%" PRId64 "> : %s", between(g, -2, 4), type);
    if (!shape.rank)
        return start;
    const char *modulus =
        let(g, "stablehlo.constant dense<%" PRId64 "> : %s", pick_size(g) + 2, type);
    const char *x = let(g, "stablehlo.iota dim = 0 : %s", type);
    x = let(g, "stablehlo.multiply %s, %s : %s", x, x, type);
    x = let(g, "stablehlo.remainder %s, %s : %s", x, modulus, type);
    return let(g, "stablehlo.add %s, %s : %s", x, start, type);
}

const char *hlo_combiner_region(Generator *g, const char *op) {
    const char *x = fresh_name(g, "%x"), *y = fresh_name(g, "%y"), *z = fresh_name(g, "%z");
    const char *type = hlo_scalar_type(g);
    return FORMAT(
        g, "{ ^bb0(%s: %s, %s: %s): %s = stablehlo.%s %s, %s : %s stablehlo.return %s : %s }", x,
        type, y, type, z, op, x, y, type, z, type);
}

static void write_binary(Generator *g, Tensor *source) {
    static const char *const smooth[] = {"add",      "add",     "subtract",
                                         "subtract", "maximum", "minimum"};
    static const char *const on_floats[] = {"multiply", "multiply", "divide", "remainder", "atan2"};
    static const char *const on_integers[] = {"multiply",
                                              "divide",
                                              "remainder",
                                              "xor",
                                              "or",
                                              "power",
                                              "shift_left",
                                              "shift_right_logical",
                                              "shift_right_arithmetic"};
    const char *name = !may_jump(g) || chance(g, 65) ? PICK(g, smooth)
                       : g->theme->element.is_float  ? PICK(g, on_floats)
                                                     : PICK(g, on_integers);
    tensor_define(g, source->shape, "stablehlo.%s %s, %s :", name, source->name,
                  tensor_with_shape(g, source->shape)->name);
}

static void write_unary(Generator *g, Tensor *source) {
    static const char *const smooth[] = {"negate", "abs", "tanh", "logistic"};
    static const char *const on_floats[] = {"exponential", "sine", "floor", "round_nearest_afz",
                                            "sign"};
    static const char *const on_integers[] = {"negate", "abs",    "sign",
                                              "not",    "popcnt", "count_leading_zeros"};
    const char *name = !g->theme->element.is_float     ? PICK(g, on_integers)
                       : !may_jump(g) || chance(g, 60) ? PICK(g, smooth)
                                                       : PICK(g, on_floats);
    tensor_define(g, source->shape, "stablehlo.%s %s :", name, source->name);
}

static void write_choice(Generator *g, Tensor *source) {
    static const char *const directions[] = {"LT", "GE", "EQ", "NE", "GT"};
    static const char *const others[] = {"i1", "ui8", "i32", "f16", "f64"};
    SymbolicShape shape = source->shape;
    const char *type = source->type, *x = source->name;
    if (!may_jump(g) || chance(g, 25)) {
        const char *low = hlo_scalar(g, -1), *high = hlo_scalar(g, 2), *scalar = hlo_scalar_type(g);
        tensor_define(g, shape, "stablehlo.clamp %s, %s, %s : (%s, %s, %s) ->", low, x, high,
                      scalar, type, scalar);
    } else if (chance(g, 30)) {
        const char *other = tensor_type_of(g, shape, PICK(g, others));
        x = let(g, "stablehlo.convert %s : (%s) -> %s", x, type, other);
        tensor_define(g, shape, "stablehlo.convert %s : (%s) ->", x, other);
    } else {
        const char *y = tensor_with_shape(g, shape)->name, *mask = tensor_type_of(g, shape, "i1");
        const char *test = let(g, "stablehlo.compare %s, %s, %s : (%s, %s) -> %s",
                               PICK(g, directions), x, y, type, type, mask);
        tensor_define(g, shape, "stablehlo.select %s, %s, %s : %s,", test, x,
                      tensor_with_shape(g, shape)->name, mask);
    }
}

static void shuffle(Generator *g, int64_t *order, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t other = below(g, i + 1);
        order[i] = (int64_t)i;
        order[i] = order[other];
        order[other] = (int64_t)i;
    }
}

static void write_broadcast(Generator *g, Tensor *source) {
    SymbolicShape shape = {.rank = source->shape.rank + (source->shape.rank < MAX_RANK)};
    if (!shape_may_grow(g, source->shape))
        return;
    int64_t order[MAX_RANK] = {0};
    shuffle(g, order, shape.rank);
    for (size_t d = 0; d < shape.rank; d++) {
        bool is_new = d == source->shape.rank || source->shape.sizes[d].constant == 1;
        shape.sizes[order[d]] = is_new ? sum_symbol(g, (size_t)order[d]) : source->shape.sizes[d];
    }
    tensor_define(g, shape, "stablehlo.broadcast_in_dim %s, dims = [%s] : (%s) ->", source->name,
                  number_list(g, order, source->shape.rank), source->type);
}

static void write_reordering(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    int64_t order[MAX_RANK] = {0};
    shuffle(g, order, shape.rank);
    if (chance(g, 20)) {
        tensor_define(g, shape, "stablehlo.reverse %s, dims = [%s] :", source->name,
                      number_list(g, order, 1 + below(g, shape.rank)));
        return;
    }
    for (size_t d = 0; d < shape.rank; d++)
        shape.sizes[d] = source->shape.sizes[order[d]];
    if (chance(g, 50)) {
        tensor_define(g, shape, "stablehlo.transpose %s, dims = [%s] : (%s) ->", source->name,
                      number_list(g, order, shape.rank), source->type);
        return;
    }
    if (shape.rank > 1 && chance(g, 60)) {
        shape.sizes[1].constant *= shape.sizes[0].constant;
        shape = without_dimension(shape, 0);
    } else if (shape.rank < MAX_RANK) {
        int64_t inner = shape.sizes[0].constant % 2 ? 1 : 2;
        shape.sizes[0].constant /= inner;
        shape.sizes[shape.rank++] = sum_constant(inner);
    }
    tensor_define(g, shape, "stablehlo.reshape %s : (%s) ->", source->name, source->type);
}

static void write_slice(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    const char *ranges = "";
    for (size_t d = 0; d < shape.rank; d++) {
        int64_t size = shape.sizes[d].constant, start = size > 1 && chance(g, 40);
        int64_t end = size - (size > 2 && chance(g, 40)), stride = 1 + chance(g, 20);
        shape.sizes[d].constant = (end - start + stride - 1) / stride;
        ranges =
            joined(g, ranges, FORMAT(g, "%" PRId64 ":%" PRId64 ":%" PRId64, start, end, stride));
    }
    tensor_define(g, shape, "stablehlo.slice %s [%s] : (%s) ->", source->name, ranges,
                  source->type);
}

static void write_pad(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    if (!shape_may_grow(g, shape))
        return;
    int64_t low[MAX_RANK], high[MAX_RANK], interior[MAX_RANK];
    for (size_t d = 0; d < shape.rank; d++) {
        int64_t size = shape.sizes[d].constant;
        low[d] = between(g, -(size > 2), 2);
        high[d] = between(g, -(size > 2), 1);
        interior[d] = chance(g, 15);
        shape.sizes[d].constant += low[d] + high[d] + interior[d] * (size - 1);
    }
    tensor_define(g, shape,
                  "stablehlo.pad %s, %s, low = [%s], high = [%s], interior = [%s] : (%s, %s) ->",
                  source->name, hlo_scalar(g, between(g, -1, 2)), number_list(g, low, shape.rank),
                  number_list(g, high, shape.rank), number_list(g, interior, shape.rank),
                  source->type, hlo_scalar_type(g));
}

static void write_concatenation(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    if (!shape_may_grow(g, shape))
        return;
    size_t d = below(g, shape.rank);
    const char *second = chance(g, 20) ? let(g, "stablehlo.iota dim = %zu : %s", d, source->type)
                                       : tensor_with_shape(g, shape)->name;
    shape.sizes[d].constant *= 2;
    tensor_define(g, shape, "stablehlo.concatenate %s, %s, dim = %zu : (%s, %s) ->", source->name,
                  second, d, source->type, source->type);
}

/* The starts are often out of bounds, and are then clamped. */
static void write_dynamic_slice(Generator *g, Tensor *source) {
    SymbolicShape part = source->shape;
    const char *starts = "", *types = "";
    for (size_t d = 0; d < part.rank; d++) {
        if (chance(g, 60))
            part.sizes[d].constant = between(g, 1, part.sizes[d].constant);
        starts = joined(g, starts, hlo_indices(g, (SymbolicShape){0}));
        types = joined(g, types, "tensor<i32>");
    }
    if (chance(g, 50)) {
        tensor_define(g, part, "stablehlo.dynamic_slice %s, %s, sizes = [%s] : (%s, %s) ->",
                      source->name, starts, size_list(g, part), source->type, types);
        return;
    }
    const Tensor *update = tensor_with_shape(g, part);
    tensor_define(g, source->shape, "stablehlo.dynamic_update_slice %s, %s, %s : (%s, %s, %s) ->",
                  source->name, update->name, starts, source->type, update->type, types);
}

/* Whole slices along one dimension are picked by a list, in which an index may be repeated. */
static void write_gather_or_scatter(Generator *g, Tensor *source) {
    static const char *const inner_dimensions[] = {"", "", "1", "1, 2"};
    size_t d = below(g, source->shape.rank);
    SymbolicShape list = {2, {sum_symbol(g, below(g, SIZE_COUNT)), sum_constant(1)}};
    SymbolicShape rest = without_dimension(source->shape, d), slice = source->shape;
    SymbolicShape picked = {source->shape.rank, {list.sizes[0], rest.sizes[0], rest.sizes[1]}};
    slice.sizes[d] = sum_constant(1);
    const char *indices = hlo_indices(g, list), *list_type = tensor_type_of(g, list, "i32");
    if (chance(g, 50)) {
        tensor_define(
            g, picked,
            "\"stablehlo.gather\"(%s, %s) <{dimension_numbers = #stablehlo.gather<offset_dims = "
            "[%s], "
            "collapsed_slice_dims = [%zu], start_index_map = [%zu], index_vector_dim = 1>, "
            "slice_sizes = array<i64: %s>}> : (%s, %s) ->",
            source->name, indices, inner_dimensions[picked.rank], d, d, size_list(g, slice),
            source->type, list_type);
        return;
    }
    const Tensor *updates = tensor_with_shape(g, picked);
    tensor_define(
        g, source->shape,
        "\"stablehlo.scatter\"(%s, %s, %s) <{scatter_dimension_numbers = #stablehlo.scatter<"
        "update_window_dims = [%s], inserted_window_dims = [%zu], "
        "scatter_dims_to_operand_dims = [%zu], index_vector_dim = 1>}> (%s) : (%s, %s, %s) ->",
        source->name, indices, updates->name, inner_dimensions[picked.rank], d, d,
        hlo_combiner_region(g, chance(g, 70) ? "add" : "maximum"), source->type, list_type,
        updates->type);
}

void write_stablehlo(Generator *g, Tensor *source) {
    static void (*const at_any_rank[])(Generator *, Tensor *) = {
        write_binary, write_binary, write_binary, write_unary, write_choice, write_broadcast};
    static void (*const moving[])(Generator *, Tensor *) = {
        write_reordering,    write_reordering,       write_slice, write_pad, write_concatenation,
        write_dynamic_slice, write_gather_or_scatter};
    (source->shape.rank && chance(g, 55) ? PICK(g, moving) : PICK(g, at_any_rank))(g, source);
}
