/* Linalg and arith ops on tensors. */
#include "tensors.h"

#include <inttypes.h>

/* `outs(...)`. Unless the op reads it, it is most often empty. */
static const char *destination(Generator *g, SymbolicShape shape, bool is_read) {
    const char *type = tensor_type(g, shape), *name;
    if (chance(g, 45)) {
        name = tensor_with_shape(g, shape)->name;
    } else {
        name = write_empty(g, shape);
        if (is_read)
            name = let(g, "linalg.fill ins(%s : %s) outs(%s : %s) -> %s", any_scalar(g), element(g),
                       name, type, type);
    }
    return FORMAT(g, "outs(%s : %s)", name, type);
}

static const char *inputs(Generator *g, const Tensor *first, const Tensor *second) {
    return FORMAT(g, "ins(%s, %s : %s, %s)", first->name, second->name, first->type, second->type);
}

static SymbolicShape reversed(SymbolicShape shape) {
    SymbolicShape result = {.rank = shape.rank};
    for (size_t d = 0; d < shape.rank; d++)
        result.sizes[d] = shape.sizes[shape.rank - 1 - d];
    return result;
}

static void write_generic(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    size_t rank = shape.rank;
    size_t broadcast = chance(g, 30) ? below(g, rank) : rank;
    size_t reduced = chance(g, 25) ? below(g, rank) : rank;
    bool is_reversed = broadcast == rank && chance(g, 25);
    bool accumulates = reduced < rank || chance(g, 25);
    Tensor *second = tensor_with_shape(g, broadcast < rank ? without_dimension(shape, broadcast)
                                          : is_reversed    ? reversed(shape)
                                                           : shape);
    SymbolicShape result = reduced < rank ? without_dimension(shape, reduced) : shape;
    const char *outs = destination(g, result, accumulates);
    const char *name =
        let(g, "%s %s %s {", generic_header(g, rank, broadcast, is_reversed, reduced),
            inputs(g, source, second), outs);
    write_generic_body(g, rank, accumulates, FORMAT(g, "} -> %s", tensor_type(g, result)));
    tensor_declare(g, name, result);
}

static void write_elementwise(Generator *g, Tensor *source) {
    static const char *const names[] = {"add", "sub", "mul"};
    SymbolicShape shape = source->shape;
    Tensor *second = tensor_with_shape(g, shape);
    if (chance(g, 30)) {
        tensor_define(g, shape, "arith.%s %s, %s :",
                      combiner_name(g, chance(g, 60) ? COMBINE_SUBTRACT : COMBINE_MAX),
                      source->name, second->name);
        return;
    }
    const char *outs = destination(g, shape, false), *ins = inputs(g, source, second);
    if (chance(g, 20))
        tensor_define(g, shape, "linalg.copy ins(%s : %s) %s ->", source->name, source->type, outs);
    else if (chance(g, 25))
        tensor_declare(
            g, let(g, "linalg.map { arith.%s } %s %s", combiner_name(g, COMBINE_ADD), ins, outs),
            shape);
    else
        tensor_define(g, shape, "linalg.%s %s %s ->", names[below(g, 2 + may_jump(g))], ins, outs);
}

static void write_product(Generator *g, Tensor *left) {
    Product product = pick_product(g, left->shape);
    Tensor *right = tensor_with_shape(g, product.right);
    const char *outs = destination(g, product.result, true);
    tensor_define(g, product.result, "linalg.%s %s %s ->", product.name, inputs(g, left, right),
                  outs);
}

static void write_rearrangement(Generator *g, Tensor *source) {
    static const char *const reversals[] = {"", "0", "1, 0", "2, 1, 0"};
    SymbolicShape shape = source->shape;
    const char *op = "transpose", *tail = FORMAT(g, "permutation = [%s]", reversals[shape.rank]);
    bool reduces = chance(g, 40);
    if (reduces) {
        size_t reduced = below(g, shape.rank);
        op = FORMAT(g, "reduce { arith.%s }",
                    combiner_name(g, chance(g, 60) ? COMBINE_ADD : any_extremum(g)));
        tail = FORMAT(g, "dimensions = [%zu]", reduced);
        shape = without_dimension(shape, reduced);
    } else if (shape.rank < MAX_RANK && shape_may_grow(g, shape) && chance(g, 50)) {
        op = "broadcast";
        tail = FORMAT(g, "dimensions = [%zu]", shape.rank);
        shape.sizes[shape.rank++] = sum_symbol(g, below(g, SIZE_COUNT));
    } else {
        shape = reversed(shape);
    }
    const char *outs = destination(g, shape, reduces);
    tensor_declare(
        g, let(g, "linalg.%s ins(%s : %s) %s %s", op, source->name, source->type, outs, tail),
        shape);
}

static void write_softmax(Generator *g, Tensor *source) {
    if (!g->theme->element.is_float || g->module->options.upstream)
        return;
    const char *outs = destination(g, source->shape, false);
    tensor_define(g, source->shape, "linalg.softmax dimension(%zu) ins(%s : %s) %s ->",
                  below(g, source->shape.rank), source->name, source->type, outs);
}

/* Batch, width and channels, through a window that may be strided and dilated. */
static void write_window(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    int64_t width = between(g, 1, 3), stride = between(g, 1, 2), dilation = between(g, 1, 2);
    int64_t spare = shape.sizes[1].constant - (width - 1) * dilation - 1;
    if (shape.rank != 3 || !sum_is_constant(shape.sizes[1]) || spare < 0)
        return;
    shape.sizes[1] = sum_constant(spare / stride + 1);
    SymbolicShape filter = {1, {sum_constant(width)}};
    const char *name = chance(g, 50) ? "pooling_nwc_max" : "pooling_nwc_sum";
    if (chance(g, 70)) {
        name = "conv_1d_nwc_wcf";
        filter =
            (SymbolicShape){3, {filter.sizes[0], shape.sizes[2], sum_symbol(g, SIZE_COUNT - 1)}};
        shape.sizes[2] = filter.sizes[2];
    } else if (chance(g, 50)) {
        name = "depthwise_conv_1d_nwc_wc";
        filter = (SymbolicShape){2, {filter.sizes[0], shape.sizes[2]}};
    }
    note_work(g,
              shape_estimate(g, source->shape) * (double)(width * sum_estimate(g, shape.sizes[2])));
    Tensor *second = tensor_with_shape(g, filter);
    const char *outs = destination(g, shape, true);
    tensor_define(g, shape,
                  "linalg.%s {strides = dense<%" PRId64
                  "> : tensor<1xi64>, dilations = dense<%" PRId64 "> : tensor<1xi64>} %s %s ->",
                  name, stride, dilation, inputs(g, source, second), outs);
}

/* Cuts one dimension into tiles, and at times puts it together again. */
static void write_packing(Generator *g, Tensor *source) {
    SymbolicShape packed = source->shape;
    if (packed.rank == MAX_RANK || !shape_is_static(packed))
        return;
    size_t d = below(g, packed.rank);
    int64_t tile = between(g, 2, 4);
    packed.sizes[d].constant = (packed.sizes[d].constant + tile - 1) / tile;
    packed.sizes[packed.rank++] = sum_constant(tile);
    const char *tiles = FORMAT(g, "inner_dims_pos = [%zu] inner_tiles = [%" PRId64 "]", d, tile);
    const char *padding = any_scalar(g), *empty = write_empty(g, packed);
    Tensor *result =
        tensor_define(g, packed, "linalg.pack %s padding_value(%s : %s) %s into %s : %s ->",
                      source->name, padding, element(g), tiles, empty, source->type);
    if (chance(g, 50))
        return;
    result->is_used = true;
    const char *target = tensor_with_shape(g, source->shape)->name;
    tensor_define(g, source->shape, "linalg.unpack %s %s into %s : %s ->", result->name, tiles,
                  target, result->type);
}

void write_tensor_linalg(Generator *g, Tensor *source) {
    static void (*const writers[])(Generator *, Tensor *) = {
        write_generic,       write_generic,       write_generic, write_elementwise,
        write_elementwise,   write_product,       write_product, write_softmax,
        write_rearrangement, write_rearrangement, write_window,  write_packing};
    (source->shape.rank ? PICK(g, writers) : write_elementwise)(g, source);
}
