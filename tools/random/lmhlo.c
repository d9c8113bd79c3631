/* Graphs of lmhlo ops, each of which most often reads what the last one wrote. Now and then an
 * output overlaps an input, which is well defined: an op goes through its elements in order. */
#include "generator.h"

#include <inttypes.h>

enum { LONGEST_GRAPH = 7, MOST_GROWTH = 2, LARGEST_GROWING_SIZE = 10 };

/* The operands of an op that is about to be written. */
typedef struct {
    const char *names, *types;
    uint64_t roots;
} Operands;

static Operands with_buffer(Generator *g, Operands list, const char *name, const char *type) {
    return (Operands){joined(g, list.names, name), joined(g, list.types, type), list.roots};
}

static Operands with_array(Generator *g, Operands list, NamedArray *array) {
    array->was_read = true;
    list.roots |= array->roots;
    return with_buffer(g, list, array->name, array->type);
}

static Operands no_operands(void) { return (Operands){"", "", 0}; }
static Operands reading(Generator *g, NamedArray *array) {
    return with_array(g, no_operands(), array);
}

/* Adds a new buffer that holds the sums. */
static Operands with_list(Generator *g, Operands list, const LinearSum *sums, size_t count) {
    const char *type = FORMAT(g, "memref<%zuxindex>", count);
    const char *name = let(g, "memref.alloca() : %s", type);
    for (size_t i = 0; i < count; i++) {
        const char *value = sum_value(g, sums[i]);
        line(g, "memref.store %s, %s[%s] : %s", value, name,
             integer_constant(g, (int64_t)i, "index"), type);
    }
    return with_buffer(g, list, name, type);
}

/* Adds a new buffer with the shape of `model` and another type of element. */
static Operands with_scratch(Generator *g, Operands list, const NamedArray *model,
                             const char *element) {
    const char *sizes = "", *type = "memref<";
    for (size_t d = 0; d < model->shape.rank; d++) {
        sizes = joined(g, sizes, sum_value(g, model->shape.sizes[d]));
        type = FORMAT(g, "%s?x", type);
    }
    type = FORMAT(g, "%s%s>", type, element);
    return with_buffer(g, list, let(g, "memref.alloca(%s) : %s", sizes, type), type);
}

static Operands with_all(Generator *g, Operands list, Operands more) {
    return with_buffer(g, list, more.names, more.types);
}

/* `extra` has the regions and attributes. */
static void write_op(Generator *g, const char *name, Operands all, const char *extra) {
    line(g, "\"lmhlo.%s\"(%s)%s : (%s) -> ()", name, all.names, extra, all.types);
}

static NamedArray *write_into(Generator *g, const char *name, Operands inputs, SymbolicShape shape,
                              const char *extra) {
    NamedArray *out = chance(g, 40)
                          ? array_output(g, shape, chance(g, 50) ? 0 : inputs.roots, false)
                          : array_allocate(g, shape);
    write_op(g, name, with_array(g, inputs, out), extra);
    array_written(g, out);
    return out;
}

static const char *integers(Generator *g, const char *name, const int64_t *values, size_t count) {
    const char *list = "";
    for (size_t i = 0; i < count; i++)
        list = joined(g, list, FORMAT(g, "%" PRId64, values[i]));
    return FORMAT(g, "%s = dense<%s> : tensor<%zuxi64>", name, count ? FORMAT(g, "[%s]", list) : "",
                  count);
}

static NamedArray *write_constant(Generator *g) {
    NamedArray *cell = array_allocate(g, (SymbolicShape){0});
    write_op(g, "constant", reading(g, cell),
             FORMAT(g, " {value = dense<%" PRId64 "%s> : tensor<%s>}", between(g, -2, 3),
                    g->theme->element.is_float ? ".5" : "", element(g)));
    array_written(g, cell);
    return cell;
}

static NamedArray *write_broadcast_to(Generator *g, NamedArray *source, SymbolicShape shape,
                                      size_t added) {
    int64_t followed[MAX_RANK];
    for (size_t d = 0; d < source->shape.rank; d++)
        followed[d] = (int64_t)(d + (d >= added));
    const char *attribute =
        FORMAT(g, " {%s}", integers(g, "broadcast_dimensions", followed, source->shape.rank));
    if (chance(g, 50))
        return write_into(g, "broadcast_in_dim", reading(g, source), shape, attribute);
    Operands inputs = with_list(g, reading(g, source), shape.sizes, shape.rank);
    return write_into(g, "dynamic_broadcast_in_dim", inputs, shape, attribute);
}

/* A second operand for an op on arrays of this shape. */
static NamedArray *partner(Generator *g, SymbolicShape shape) {
    NamedArray *found = chance(g, 75) ? find_array(g, shape, 0) : NULL;
    if (found)
        return found;
    if (chance(g, 60))
        return write_broadcast_to(g, write_constant(g), shape, 0);
    Operands inputs = with_list(g, no_operands(), shape.sizes, shape.rank);
    return write_into(g, "dynamic_iota", inputs, shape,
                      FORMAT(g, " {iota_dimension = %zu : i64}", below(g, shape.rank)));
}

static void write_unary(Generator *g, NamedArray *source) {
    static const char *const of_floats[] = {"abs", "negate", "copy", "sign", "floor", "tanh"};
    static const char *const of_integers[] = {"abs", "negate", "copy", "sign", "not"};
    const char *name = g->theme->element.is_float ? PICK(g, of_floats) : PICK(g, of_integers);
    write_into(g, name, reading(g, source), source->shape, "");
}

static void write_binary(Generator *g, NamedArray *source) {
    static const char *const names[] = {"add", "add", "subtract", "maximum", "minimum", "multiply"};
    Operands inputs = reading(g, source);
    inputs = with_array(g, inputs, partner(g, source->shape));
    write_into(g, PICK(g, names), inputs, source->shape, "");
}

static void write_selection(Generator *g, NamedArray *source) {
    static const char *const directions[] = {"EQ", "NE", "LT", "LE", "GT", "GE"};
    Operands pair = reading(g, source);
    pair = with_array(g, pair, partner(g, source->shape));
    Operands mask = with_scratch(g, no_operands(), source, "i1");
    write_op(g, "compare", with_all(g, pair, mask),
             FORMAT(g, " {comparison_direction = \"%s\"}", PICK(g, directions)));
    write_into(g, "select", with_all(g, mask, pair), source->shape, "");
}

static void write_round_trip(Generator *g, NamedArray *source) {
    const char *narrow = g->theme->element.is_float ? "f32" : "i8";
    Operands between_them = with_scratch(g, no_operands(), source, narrow);
    write_op(g, "convert", with_all(g, reading(g, source), between_them), "");
    write_into(g, "convert", between_them, source->shape, "");
}

static void write_broadcast(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    size_t added = shape.rank < MAX_RANK ? below(g, shape.rank + 1) : MAX_RANK;
    if (added < MAX_RANK) {
        for (size_t d = shape.rank++; d > added; d--)
            shape.sizes[d] = shape.sizes[d - 1];
        shape.sizes[added] = sum_symbol(g, added);
    }
    write_broadcast_to(g, source, shape, added);
}

/* Rotates the dimensions, with the elements or without them. */
static void write_rotation(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    int64_t permutation[MAX_RANK];
    for (size_t d = 0; d < shape.rank; d++) {
        permutation[d] = (int64_t)((d + 1) % shape.rank);
        shape.sizes[d] = source->shape.sizes[permutation[d]];
    }
    Operands inputs = reading(g, source);
    if (chance(g, 50))
        write_into(g, "transpose", inputs, shape,
                   FORMAT(g, " {%s}", integers(g, "permutation", permutation, shape.rank)));
    else if (chance(g, 50))
        write_into(g, "reshape", inputs, shape, "");
    else
        write_into(g, "dynamic_reshape", with_list(g, inputs, shape.sizes, shape.rank), shape, "");
}

static void write_slice(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    int64_t starts[MAX_RANK], limits[MAX_RANK], strides[MAX_RANK];
    LinearSum start_sums[MAX_RANK], stride_sums[MAX_RANK];
    bool is_static = true;
    for (size_t d = 0; d < shape.rank; d++) {
        LinearSum size = shape.sizes[d];
        starts[d] = surely_ordered(g, sum_constant(2), size) && chance(g, 50);
        strides[d] = 1 + (sum_is_constant(size) && chance(g, 30));
        limits[d] = size.constant;
        is_static &= sum_is_constant(size);
        shape.sizes[d] = strides[d] == 1 ? sum_plus(size, -starts[d])
                                         : sum_constant((size.constant - starts[d] + 1) / 2);
        start_sums[d] = sum_constant(starts[d]);
        stride_sums[d] = sum_constant(strides[d]);
    }
    Operands inputs = reading(g, source);
    if (is_static && chance(g, 70)) {
        write_into(g, "slice", inputs, shape,
                   FORMAT(g, " {%s, %s, %s}", integers(g, "start_indices", starts, shape.rank),
                          integers(g, "limit_indices", limits, shape.rank),
                          integers(g, "strides", strides, shape.rank)));
        return;
    }
    inputs = with_list(g, inputs, start_sums, shape.rank);
    inputs = with_list(g, inputs, source->shape.sizes, shape.rank);
    write_into(g, "real_dynamic_slice", with_list(g, inputs, stride_sums, shape.rank), shape, "");
}

static bool may_grow(LinearSum size) {
    for (size_t s = 0; s < SIZE_COUNT; s++)
        if (size.factors[s] >= MOST_GROWTH)
            return false;
    return size.constant <= LARGEST_GROWING_SIZE;
}

static void write_concatenation(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    size_t d = below(g, shape.rank);
    Operands inputs = reading(g, source);
    for (size_t more = may_grow(shape.sizes[d]) ? 1 + below(g, 2) : 0; more > 0; more--) {
        SymbolicShape part = source->shape;
        if (chance(g, 40))
            part.sizes[d] = sum_constant(between(g, 1, 2));
        inputs = with_array(g, inputs, partner(g, part));
        shape.sizes[d] = sum_add(shape.sizes[d], 1, part.sizes[d]);
    }
    write_into(g, "concatenate", inputs, shape, FORMAT(g, " {dimension = %zu : i64}", d));
}

/* As much padding follows the last element as lies between two. */
static void write_pad(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    LinearSum lows[MAX_RANK], gaps[MAX_RANK];
    for (size_t d = 0; d < shape.rank; d++) {
        LinearSum size = shape.sizes[d];
        lows[d] = sum_constant(between(g, surely_ordered(g, sum_constant(2), size) ? -1 : 0, 2));
        gaps[d] = sum_constant(may_grow(size) && chance(g, 25));
        shape.sizes[d] = sum_add(lows[d], 1 + gaps[d].constant, size);
    }
    Operands inputs = reading(g, source);
    inputs = with_array(g, inputs, write_constant(g));
    inputs = with_list(g, inputs, lows, shape.rank);
    inputs = with_list(g, inputs, gaps, shape.rank);
    write_into(g, "dynamic_pad", with_list(g, inputs, gaps, shape.rank), shape, "");
}

static const char *reducer(Generator *g, const NamedArray *init, const char *attributes) {
    static const char *const names[] = {"add", "add", "maximum", "subtract"};
    const char *type = init->type;
    return FORMAT(g,
                  " ({\n  ^bb0(%%lhs: %s, %%rhs: %s, %%out: %s):\n"
                  "    \"lmhlo.%s\"(%%lhs, %%rhs, %%out) : (%s, %s, %s) -> ()\n"
                  "    \"lmhlo.terminator\"() : () -> ()\n  }) {%s}",
                  type, type, type, PICK(g, names), type, type, type, attributes);
}

static void write_reductions(Generator *g, NamedArray *source) {
    NamedArray *init = write_constant(g);
    do {
        SymbolicShape shape = source->shape;
        int64_t reduced[MAX_RANK];
        size_t count = 0, chosen = below(g, shape.rank);
        for (size_t d = shape.rank; d-- > 0;)
            if (d == chosen || chance(g, 15)) {
                reduced[count++] = (int64_t)d;
                shape = without_dimension(shape, d);
            }
        const char *extra = reducer(g, init, integers(g, "dimensions", reduced, count));
        write_into(g, "reduce", with_array(g, reading(g, source), init), shape, extra);
    } while (chance(g, 40));
}

/* The padding makes up for the window, so the shape stays. */
static void write_windows(Generator *g, NamedArray *source) {
    size_t rank = source->shape.rank;
    int64_t sizes[MAX_RANK];
    const char *padding = "";
    for (size_t d = 0; d < rank; d++) {
        sizes[d] = between(g, 1, 2);
        int64_t low = between(g, 0, sizes[d] - 1);
        padding =
            joined(g, padding, FORMAT(g, "[%" PRId64 ", %" PRId64 "]", low, sizes[d] - 1 - low));
    }
    NamedArray *init = write_constant(g);
    const char *extra =
        reducer(g, init,
                FORMAT(g, "%s, padding = dense<[%s]> : tensor<%zux2xi64>",
                       integers(g, "window_dimensions", sizes, rank), padding, rank));
    write_into(g, "reduce_window", with_array(g, reading(g, source), init), source->shape, extra);
}

void write_lmhlo(Generator *g) {
    static void (*const writers[])(Generator *, NamedArray *) = {
        write_unary,      write_unary,      write_unary,     write_binary,        write_binary,
        write_binary,     write_binary,     write_selection, write_round_trip,    write_broadcast,
        write_rotation,   write_rotation,   write_slice,     write_concatenation, write_pad,
        write_reductions, write_reductions, write_windows};
    for (size_t left = 1 + below(g, LONGEST_GRAPH); left > 0; left--) {
        NamedArray *source = pick_whole_array(g);
        if (!source)
            return;
        PICK(g, writers)(g, source);
        bool is_outermost = g->indent == 1 && g->open_statements == 0;
        if (is_outermost && source->is_on_heap && source->was_read && chance(g, 25))
            array_free(g, source);
    }
}
