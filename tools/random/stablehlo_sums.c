/* StableHLO's ops that combine many elements: reductions, products, windows and sorting. */
#include "tensors.h"

#include <inttypes.h>

static const char *any_reducer(Generator *g) {
    static const char *const names[] = {"add", "add", "add", "maximum", "maximum", "minimum"};
    return PICK(g, names);
}

static void write_reduce(Generator *g, Tensor *source) {
    SymbolicShape shape = {0};
    int64_t reduced[MAX_RANK];
    size_t count = 0, surely = below(g, source->shape.rank);
    for (size_t d = 0; d < source->shape.rank; d++) {
        if (d == surely || chance(g, 25))
            reduced[count++] = (int64_t)d;
        else
            shape.sizes[shape.rank++] = source->shape.sizes[d];
    }
    const char *init = hlo_scalar(g, 0);
    Tensor *total = tensor_define(
        g, shape,
        "stablehlo.reduce(%s init: %s) applies stablehlo.%s across dimensions = [%s] : (%s, %s) ->",
        source->name, init, any_reducer(g), number_list(g, reduced, count), source->type,
        hlo_scalar_type(g));
    if (count > 1 || chance(g, 50))
        return;
    /* As in a normalization, the totals meet the elements again. */
    int64_t kept[] = {surely == 0, 1 + (surely <= 1)};
    total->is_used = true;
    const char *wide =
        let(g, "stablehlo.broadcast_in_dim %s, dims = [%s] : (%s) -> %s", total->name,
            number_list(g, kept, shape.rank), total->type, source->type);
    tensor_define(g, source->shape, "stablehlo.subtract %s, %s :", source->name, wide);
}

/* Opens a region and names its arguments. Returns whether the first is above the `other`th. */
static const char *open_comparison(Generator *g, const char *const *types, size_t count,
                                   size_t other, const char **names) {
    const char *arguments = "";
    for (size_t i = 0; i < count; i++) {
        names[i] = fresh_name(g, "%x");
        arguments = joined(g, arguments, FORMAT(g, "%s: %s", names[i], types[i]));
    }
    line(g, "^bb0(%s):", arguments);
    g->indent++;
    return let(g, "stablehlo.compare GT, %s, %s%s : (%s, %s) -> tensor<i1>", names[0], names[other],
               g->theme->element.is_float ? ", TOTALORDER" : "", types[0], types[0]);
}

/* The largest elements, and where they are. */
static void write_arg_max(Generator *g, Tensor *source) {
    size_t d = below(g, source->shape.rank);
    SymbolicShape shape = without_dimension(source->shape, d);
    const char *scalar = hlo_scalar_type(g), *type = source->type, *result = tensor_type(g, shape);
    const char *places = let(g, "stablehlo.iota dim = %zu : %s", d, type),
               *init = hlo_scalar(g, -9);
    const char *largest = fresh_name(g, "%v"), *place = fresh_name(g, "%v"), *x[4];
    line(g, "%s, %s = \"stablehlo.reduce\"(%s, %s, %s, %s) <{dimensions = array<i64: %zu>}> ({",
         largest, place, source->name, places, init, init, d);
    const char *test =
        open_comparison(g, (const char *[]){scalar, scalar, scalar, scalar}, 4, 2, x);
    for (size_t i = 0; i < 2; i++)
        x[i] = let(g, "stablehlo.select %s, %s, %s : tensor<i1>, %s", test, x[i], x[i + 2], scalar);
    line(g, "stablehlo.return %s, %s : %s, %s", x[0], x[1], scalar, scalar);
    end_region(g, FORMAT(g, "}) : (%s, %s, %s, %s) -> (%s, %s)", type, type, scalar, scalar, result,
                         result));
    tensor_declare(g, largest, shape);
    tensor_declare(g, place, shape);
}

static void close_comparison(Generator *g, const char *test, const char *closing) {
    line(g, "stablehlo.return %s : tensor<i1>", test);
    end_region(g, closing);
}

static void write_sort(Generator *g, Tensor *keys) {
    const char *values = tensor_with_shape(g, keys->shape)->name, *type = keys->type;
    const char *scalar = hlo_scalar_type(g), *x[4];
    const char *first = fresh_name(g, "%v"), *second = fresh_name(g, "%v");
    line(g, "%s, %s = \"stablehlo.sort\"(%s, %s) <{dimension = %zu : i64, is_stable = true}> ({",
         first, second, keys->name, values, below(g, keys->shape.rank));
    const char *test =
        open_comparison(g, (const char *[]){scalar, scalar, scalar, scalar}, 4, 1, x);
    close_comparison(g, test, FORMAT(g, "}) : (%s, %s) -> (%s, %s)", type, type, type, type));
    tensor_declare(g, first, keys->shape);
    tensor_declare(g, second, keys->shape);
}

/* Any dimension of the left operand may be summed, and another may be a batch. */
static void write_dot(Generator *g, Tensor *left) {
    size_t rank = left->shape.rank, summed = below(g, rank), batch = below(g, rank);
    bool has_batch = batch != summed && (rank == MAX_RANK || chance(g, 30));
    bool is_transposed = chance(g, 30);
    SymbolicShape right = {0}, shape = {0};
    if (has_batch)
        right.sizes[right.rank++] = shape.sizes[shape.rank++] = left->shape.sizes[batch];
    for (size_t d = 0; d < rank; d++)
        if (d != summed && !(has_batch && d == batch))
            shape.sizes[shape.rank++] = left->shape.sizes[d];
    LinearSum columns = sum_symbol(g, below(g, SIZE_COUNT));
    assert(shape.rank < MAX_RANK);
    size_t right_summed = right.rank + is_transposed;
    right.sizes[right_summed] = left->shape.sizes[summed];
    right.sizes[right.rank + !is_transposed] = shape.sizes[shape.rank++] = columns;
    right.rank += 2;
    note_work(g, shape_estimate(g, left->shape) * (double)columns.constant);
    const Tensor *second = tensor_with_shape(g, right);
    tensor_define(g, shape,
                  "stablehlo.dot_general %s, %s, %scontracting_dims = [%zu] x [%zu] : (%s, %s) ->",
                  left->name, second->name,
                  has_batch ? FORMAT(g, "batching_dims = [%zu] x [0], ", batch) : "", summed,
                  right_summed, left->type, second->type);
}

/* A window along each of some dimensions, with its attributes as lists. */
typedef struct {
    const char *sizes, *strides, *padding, *base_dilations, *dilations;
} Windows;

static void append_number(Generator *g, const char **list, int64_t number) {
    *list = joined(g, *list, FORMAT(g, "%" PRId64, number));
}

/* Returns the number of windows in `length` elements, which is at least 1. */
static int64_t add_window(Generator *g, Windows *w, int64_t length, int64_t size, bool may_dilate) {
    int64_t stride = 1 + chance(g, 30), base_dilation = 1 + (may_dilate && chance(g, 12));
    int64_t dilation = 1 + (may_dilate && chance(g, 20)), low = size > 1 && chance(g, 50);
    int64_t spare = (length - 1) * base_dilation + low - (size - 1) * dilation;
    int64_t high = spare < 0 ? -spare : low;
    append_number(g, &w->sizes, size);
    append_number(g, &w->strides, stride);
    append_number(g, &w->base_dilations, base_dilation);
    append_number(g, &w->dilations, dilation);
    w->padding = joined(g, w->padding, FORMAT(g, "[%" PRId64 ", %" PRId64 "]", low, high));
    return (spare + high) / stride + 1;
}

/* Pooling, or its gradient. */
static void write_pooling(Generator *g, Tensor *source) {
    SymbolicShape shape = source->shape;
    if (!shape_may_grow(g, shape))
        return;
    bool scatters = may_jump(g) && chance(g, 25);
    Windows w = {"", "", "", "", ""};
    for (size_t d = 0; d < shape.rank; d++)
        shape.sizes[d].constant =
            add_window(g, &w, shape.sizes[d].constant, between(g, 1, 3), !scatters);
    const char *init = hlo_scalar(g, 0), *scalar = hlo_scalar_type(g), *x[2];
    const char *window =
        FORMAT(g,
               "window_dimensions = array<i64: %s>, window_strides = array<i64: %s>, "
               "padding = dense<[%s]> : tensor<%zux2xi64>",
               w.sizes, w.strides, w.padding, shape.rank);
    if (!scatters) {
        tensor_define(g, shape,
                      "\"stablehlo.reduce_window\"(%s, %s) <{%s, base_dilations = array<i64: %s>, "
                      "window_dilations = array<i64: %s>}> (%s) : (%s, %s) ->",
                      source->name, init, window, w.base_dilations, w.dilations,
                      hlo_combiner_region(g, any_reducer(g)), source->type, scalar);
        return;
    }
    const Tensor *gradient = tensor_with_shape(g, shape);
    const char *name = let(g, "\"stablehlo.select_and_scatter\"(%s, %s, %s) <{%s}> ({",
                           source->name, gradient->name, init, window);
    const char *test = open_comparison(g, (const char *[]){scalar, scalar}, 2, 1, x);
    close_comparison(g, test,
                     FORMAT(g, "}, %s) : (%s, %s, %s) -> %s", hlo_combiner_region(g, "add"),
                            source->type, gradient->type, scalar, source->type));
    tensor_declare(g, name, source->shape);
}

static const char *reshaped(Generator *g, const Tensor *tensor, const char *type) {
    return let(g, "stablehlo.reshape %s : (%s) -> %s", tensor->name, tensor->type, type);
}

static const char *type_of_rank_4(Generator *g, int64_t a, int64_t b, int64_t c, int64_t d) {
    return FORMAT(g, "tensor<%" PRId64 "x%" PRId64 "x%" PRId64 "x%" PRId64 "x%s>", a, b, c, d,
                  element(g));
}

/* On one image, with its channels first or last. */
static void write_convolution(Generator *g, Tensor *image) {
    SymbolicShape shape = image->shape;
    if (shape.rank != MAX_RANK || !shape_may_grow(g, shape))
        return;
    size_t channel_at = chance(g, 60) ? 2 : 0;
    int64_t channels = shape.sizes[channel_at].constant, sizes[2];
    int64_t groups = chance(g, 70) ? 1 : channels % 2 == 0 && chance(g, 50) ? 2 : channels;
    int64_t features = groups > 1 ? groups * between(g, 1, 2) : pick_size(g);
    Windows w = {"", "", "", "", ""};
    for (size_t d = 0; d < 2; d++) {
        int64_t *length = &shape.sizes[d + (channel_at == 0)].constant;
        sizes[d] = between(g, 1, 3);
        *length = add_window(g, &w, *length, sizes[d], true);
    }
    shape.sizes[channel_at].constant = features;
    int64_t depth = channels / groups, terms = sizes[0] * sizes[1] * depth;
    note_work(g, shape_estimate(g, shape) * (double)terms);
    const LinearSum *in = image->shape.sizes, *out = shape.sizes;
    const char *input_type = type_of_rank_4(g, 1, in[0].constant, in[1].constant, in[2].constant);
    const char *type = type_of_rank_4(g, 1, out[0].constant, out[1].constant, out[2].constant);
    const char *filter_type = type_of_rank_4(g, sizes[0], sizes[1], depth, features);
    const Tensor *weights =
        tensor_with_shape(g, (SymbolicShape){2, {sum_constant(terms), sum_constant(features)}});
    const char *input = reshaped(g, image, input_type), *filter = reshaped(g, weights, filter_type);
    const char *layout = channel_at ? "[b, 0, 1, f]" : "[b, f, 0, 1]";
    const char *result = let(
        g,
        "stablehlo.convolution(%s, %s) dim_numbers = %sx[0, 1, i, o]->%s, window = {stride = [%s], "
        "pad = [%s], lhs_dilate = [%s], rhs_dilate = [%s]} {batch_group_count = 1 : i64, "
        "feature_group_count = %" PRId64 " : i64} : (%s, %s) -> %s",
        input, filter, layout, layout, w.strides, w.padding, w.base_dilations, w.dilations, groups,
        input_type, filter_type, type);
    tensor_define(g, shape, "stablehlo.reshape %s : (%s) ->", result, type);
}

void write_stablehlo_sum(Generator *g, Tensor *source) {
    static void (*const writers[])(Generator *, Tensor *) = {
        write_reduce,  write_reduce,      write_dot,        write_dot,
        write_pooling, write_convolution, write_convolution};
    if (!source->shape.rank)
        write_stablehlo(g, source);
    else if (may_jump(g) && chance(g, 15))
        (chance(g, 50) ? write_arg_max : write_sort)(g, source);
    else
        PICK(g, writers)(g, source);
}
