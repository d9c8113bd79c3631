/* The shapes of real kernels, which chance alone seldom finds: time steps, chains of stencils, rows
 * that are scaled by their own totals, and products of matrices. They stand in no loop, so nothing
 * races. */
#include "generator.h"

static const char *load_at(Generator *g, NamedArray *array, const OpenNest *nest,
                           const size_t *dimensions, const int64_t *offsets) {
    ArrayCell cell = cell_at(g, array, nest, dimensions);
    for (size_t d = 0; offsets && d < array->shape.rank; d++)
        cell.subscripts[d].sum.constant += offsets[d];
    array->was_read = true;
    return write_load(g, cell);
}

/* Each stage reads its neighbours in the one before, and at times in the one before that. */
static void write_stencils(Generator *g, NamedArray *source) {
    NestDomain domain = domain_of_array(source);
    NamedArray *older = source;
    for (int64_t stages = between(g, 2, 3); stages > 0; stages--) {
        int64_t before[MAX_RANK], after[MAX_RANK], offsets[MAX_RANK] = {0};
        for (size_t d = 0; d < domain.rank; d++) {
            domain.spans[d].low.constant += before[d] = chance(g, 40);
            domain.spans[d].high.constant -= after[d] = chance(g, 50);
        }
        NamedArray *target =
            stages == 1 ? find_array(g, source->shape, source->roots | older->roots) : NULL;
        if (!target || !claim_array(g, target, true)) {
            target = array_allocate(g, source->shape);
            memcpy(target->valid, domain.spans, sizeof target->valid);
        }
        OpenNest nest = {0};
        nest_open(g, &nest, &domain);
        const char *value = NULL;
        for (int64_t reads = between(g, 2, 4); reads > 0; reads--) {
            for (size_t d = 0; d < domain.rank; d++)
                offsets[d] = between(g, -before[d], after[d]);
            const char *term = load_at(g, chance(g, 15) ? older : source, &nest, NULL, offsets);
            value = value ? mix(g, value, term) : term;
        }
        write_store(g, cell_at(g, target, &nest, NULL), value);
        nest_close(g, &nest, NULL);
        array_written(g, target);
        older = source;
        source = target;
    }
}

/* Sums or maxima along one dimension, then a nest that reads them beside the elements. */
static void write_normalization(Generator *g, NamedArray *source) {
    NestDomain domain = domain_of_shape(source->shape);
    size_t reduced = chance(g, 75) ? domain.rank - 1 : below(g, domain.rank), kept[MAX_RANK] = {0};
    assert(reduced < domain.rank && domain.rank <= MAX_RANK);
    SymbolicShape shape = {0};
    for (size_t d = 0; d < domain.rank; d++)
        if (d != reduced) {
            kept[shape.rank] = d;
            shape.sizes[shape.rank++] = source->shape.sizes[d];
        }
    NamedArray *totals = array_allocate(g, shape);
    write_fill(g, totals);
    OpenNest first = {.sequential = 1u << reduced}, second = {0};
    nest_open(g, &first, &domain);
    const char *total = load_at(g, totals, &first, kept, NULL);
    const char *term = load_at(g, source, &first, NULL, NULL);
    total = combined(g, chance(g, 60) ? COMBINE_ADD : any_extremum(g), total, term);
    write_store(g, cell_at(g, totals, &first, kept), total);
    nest_close(g, &first, NULL);

    NamedArray *target = array_allocate(g, source->shape);
    nest_open(g, &second, &domain);
    total = load_at(g, totals, &second, kept, NULL);
    term = mix(g, load_at(g, source, &second, NULL, NULL), total);
    write_store(g, cell_at(g, target, &second, NULL), term);
    nest_close(g, &second, NULL);
    array_written(g, target);
}

/* The three loops come in any order, and the right operand may be stored transposed. */
static void write_matrix_product(Generator *g, NamedArray *left) {
    static const size_t orders[][3] = {{0, 1, 2}, {0, 1, 2}, {0, 1, 2}, {0, 2, 1},
                                       {1, 0, 2}, {2, 0, 1}, {1, 2, 0}};
    const size_t *loops = PICK(g, orders), i = loops[0], j = loops[1], k = loops[2];
    SymbolicShape space = {.rank = 3};
    space.sizes[i] = left->shape.sizes[0];
    space.sizes[j] =
        chance(g, 30) ? sum_constant(between(g, 8, 35)) : sum_symbol(g, below(g, SIZE_COUNT));
    space.sizes[k] = left->shape.sizes[1];
    bool is_transposed = chance(g, 25);
    size_t of_right[] = {is_transposed ? j : k, is_transposed ? k : j};
    NamedArray *right =
        array_input(g, (SymbolicShape){2, {space.sizes[of_right[0]], space.sizes[of_right[1]]}});
    NamedArray *product = array_output(g, (SymbolicShape){2, {space.sizes[i], space.sizes[j]}},
                                       left->roots | right->roots, true);
    NestDomain domain = domain_of_shape(space);
    OpenNest nest = {.sequential = 1u << k};
    nest_open(g, &nest, &domain);
    const char *a = load_at(g, left, &nest, (size_t[]){i, k}, NULL);
    const char *b = load_at(g, right, &nest, of_right, NULL);
    const char *total = load_at(g, product, &nest, (size_t[]){i, j}, NULL);
    total = combined(g, COMBINE_ADD, total, combined(g, COMBINE_MULTIPLY, a, b));
    write_store(g, cell_at(g, product, &nest, (size_t[]){i, j}), total);
    nest_close(g, &nest, NULL);
    array_written(g, product);
}

/* One layer: each row of a new array, which may be padded, sums a strided window of rows. */
static NamedArray *write_window_layer(Generator *g, NamedArray *source, bool is_last) {
    int64_t rows = source->shape.sizes[0].constant, width = between(g, 1, 3);
    int64_t stride = rows > 16 && chance(g, 35) ? 2 : 1, padding = !is_last && chance(g, 35);
    SymbolicShape shape = source->shape;
    shape.sizes[0].constant = (rows - width) / stride + 1;
    NestDomain domain = domain_of_shape(shape);
    shape.sizes[0].constant += 2 * padding;
    NamedArray *target = is_last ? array_parameter(g, shape) : array_allocate(g, shape);
    if (padding)
        write_fill(g, target);
    OpenNest nest = {0};
    nest_open(g, &nest, &domain);
    ArrayCell cell = cell_at(g, target, &nest, NULL), read = cell_at(g, source, &nest, NULL);
    cell.subscripts[0].sum.constant += padding;
    read.subscripts[0].sum = sum_add(sum_constant(0), stride, read.subscripts[0].sum);
    const char *value = any_scalar(g);
    for (; read.subscripts[0].sum.constant < width; read.subscripts[0].sum.constant++)
        value = combined(g, COMBINE_SUBTRACT, write_load(g, read), value);
    /* A cheap layer would just be computed again by the next. */
    write_store(g, cell, quotient(g, value, quotient(g, value, value)));
    nest_close(g, &nest, NULL);
    source->was_read = true;
    array_written(g, target);
    return target;
}

/* As in a convolutional network, on more rows than the theme's arrays have. */
static void write_window_layers(Generator *g) {
    int64_t rows = g->module->scale ? 40 + pick_size(g) : between(g, 24, 48);
    NamedArray *layer =
        array_parameter(g, (SymbolicShape){2, {sum_constant(rows), sum_constant(pick_size(g))}});
    for (int64_t left = between(g, 2, 4); left-- > 0;)
        layer = write_window_layer(g, layer, left == 0 && chance(g, 70));
}

/* target[o, h, w] += source[c, h, w] * weights[o, c] */
static NamedArray *write_channel_mix(Generator *g, NamedArray *source, bool is_last) {
    SymbolicShape shape = source->shape;
    shape.sizes[0] = sum_constant(between(g, 2, 9));
    NamedArray *weights =
        array_parameter(g, (SymbolicShape){2, {shape.sizes[0], source->shape.sizes[0]}});
    NamedArray *target = is_last ? array_parameter(g, shape) : array_allocate(g, shape);
    if (!is_last)
        write_fill(g, target);
    NestDomain results = domain_of_shape(shape),
               channels = domain_of_shape((SymbolicShape){1, {source->shape.sizes[0]}});
    OpenNest outer = {0}, inner = {.sequential = 1};
    nest_open(g, &outer, &results);
    nest_open(g, &inner, &channels);
    OpenNest pixel = {.counters = {inner.counters[0], outer.counters[1], outer.counters[2]}};
    OpenNest weight = {.counters = {outer.counters[0], inner.counters[0]}};
    const char *value = load_at(g, source, &pixel, NULL, NULL);
    value = combined(g, COMBINE_MULTIPLY, value, load_at(g, weights, &weight, NULL, NULL));
    ArrayCell cell = cell_at(g, target, &outer, NULL);
    write_store(g, cell, combined(g, COMBINE_ADD, write_load(g, cell), value));
    nest_close(g, &inner, NULL);
    nest_close(g, &outer, NULL);
    array_written(g, target);
    return target;
}

/* Convolutions of one tap, on small images whose channels come first. */
static void write_channel_mixes(Generator *g) {
    SymbolicShape shape = {.rank = 3};
    for (size_t d = 0; d < shape.rank; d++)
        shape.sizes[d] = sum_constant(between(g, 2, 7));
    NamedArray *image = array_parameter(g, shape);
    for (int64_t left = between(g, 2, 3); left-- > 0;)
        image = write_channel_mix(g, image, left == 0);
}

/* Each step computes a new state from the old and its periodic neighbours, and copies it back. */
static void write_steps_with_copy(Generator *g, NamedArray *state) {
    if (!claim_array(g, state, true))
        return;
    NestDomain domain = domain_of_shape(state->shape);
    LinearSum count = chance(g, 50) ? sum_symbol(g, STEP_SYMBOL) : sum_constant(between(g, 0, 3));
    NestDomain time = domain_of_shape((SymbolicShape){1, {sum_plus(count, 2)}});
    OpenNest steps = {.sequential = 1}, sweep = {0};
    nest_open(g, &steps, &time);
    NamedArray *next = array_allocate(g, state->shape);
    nest_open(g, &sweep, &domain);
    ArrayCell neighbour = cell_at(g, state, &sweep, NULL);
    for (size_t d = 0; d < domain.rank; d++)
        if (sum_is_constant(state->shape.sizes[d]) && state->shape.sizes[d].constant > 0)
            neighbour.subscripts[d] =
                (Subscript){sum_plus(neighbour.subscripts[d].sum, between(g, -1, 1)), WRAP_MOD,
                            state->shape.sizes[d].constant};
    const char *own = load_at(g, state, &sweep, NULL, NULL);
    const char *value = mix(g, own, write_load(g, neighbour));
    write_store(g, cell_at(g, next, &sweep, NULL), value);
    nest_close(g, &sweep, NULL);
    array_written(g, next);
    write_statements(g, chance(g, 20));
    line(g, "memref.copy %s, %s : %s to %s", next->name, state->name, next->type, state->type);
    write_statements(g, chance(g, 30));
    nest_close(g, &steps, NULL);
    array_written(g, state);
}

void write_known_kernel(Generator *g) {
    NamedArray *source = pick_whole_array(g);
    if (!source)
        return;
    if (source->shape.rank == 2 && chance(g, 35))
        write_matrix_product(g, source);
    else if (!g->is_callee && chance(g, 18))
        write_window_layers(g);
    else if (!g->is_callee && chance(g, 15))
        write_channel_mixes(g);
    else if (chance(g, 15))
        write_steps_with_copy(g, source);
    else if (chance(g, 40))
        write_normalization(g, source);
    else
        write_stencils(g, source);
}
