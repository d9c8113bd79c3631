/* Linalg ops on whole arrays. An output overlaps no input, but may be one. */
#include "generator.h"

#include <assert.h>

SymbolicShape without_dimension(SymbolicShape shape, size_t dimension) {
    for (size_t d = dimension; d + 1 < shape.rank; d++)
        shape.sizes[d] = shape.sizes[d + 1];
    shape.rank--;
    return shape;
}

static SymbolicShape transposed(SymbolicShape shape) {
    return (SymbolicShape){2, {shape.sizes[1], shape.sizes[0]}};
}

NamedArray *array_input(Generator *g, SymbolicShape shape) {
    NamedArray *array = find_array(g, shape, 0);
    return array && claim_array(g, array, false) ? array : write_producer(g, shape);
}

NamedArray *array_output(Generator *g, SymbolicShape shape, uint64_t avoided_roots, bool is_read) {
    NamedArray *array = chance(g, 35) ? find_array(g, shape, avoided_roots) : NULL;
    if (array && claim_array(g, array, true))
        return array;
    array = array_allocate(g, shape);
    if (is_read)
        write_fill(g, array);
    return array;
}

/* `ins(...) outs(...)`, for an op that is about to be written. `second` may be NULL. */
static const char *operands(Generator *g, NamedArray *first, NamedArray *second, NamedArray *out) {
    const char *names = first->name, *types = first->type;
    first->was_read = true;
    if (second) {
        names = joined(g, names, second->name);
        types = joined(g, types, second->type);
        second->was_read = true;
    }
    array_written(g, out);
    return FORMAT(g, "ins(%s : %s) outs(%s : %s)", names, types, out->name, out->type);
}

/* All the loops but `skipped`, which may be none of them. */
static const char *indexing_map(Generator *g, size_t rank, size_t skipped, bool is_reversed) {
    const char *dims = "", *results = "";
    for (size_t d = 0; d < rank; d++) {
        dims = joined(g, dims, FORMAT(g, "d%zu", d));
        if (d != skipped)
            results = joined(g, results, FORMAT(g, "d%zu", is_reversed ? rank - 1 - d : d));
    }
    return FORMAT(g, "affine_map<(%s) -> (%s)>", dims, results);
}

const char *generic_header(Generator *g, size_t rank, size_t broadcast, bool is_reversed,
                           size_t reduced) {
    const char *iterators = "";
    for (size_t d = 0; d < rank; d++)
        iterators = joined(g, iterators, d == reduced ? "\"reduction\"" : "\"parallel\"");
    return FORMAT(g, "linalg.generic {indexing_maps = [%s, %s, %s], iterator_types = [%s]}",
                  indexing_map(g, rank, rank, false), indexing_map(g, rank, broadcast, is_reversed),
                  indexing_map(g, rank, reduced, false), iterators);
}

void write_generic_body(Generator *g, size_t rank, bool accumulates, const char *closing) {
    const char *x = fresh_name(g, "%x"), *y = fresh_name(g, "%y"), *old = fresh_name(g, "%old");
    const char *type = element(g);
    line(g, "^bb0(%s: %s, %s: %s, %s: %s):", x, type, y, type, old, type);
    ScopeMark scope = scope_open(g);
    const char *value = mix(g, x, y);
    if (chance(g, 25))
        value =
            mix(g, value, index_as_element(g, let(g, "linalg.index %zu : index", below(g, rank))));
    if (accumulates)
        value = combined(g, chance(g, 80) ? COMBINE_ADD : COMBINE_MAX, old, value);
    scope_close(g, &scope);
    line(g, "linalg.yield %s : %s", value, type);
    end_region(g, closing);
}

static void write_generic(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    size_t rank = shape.rank;
    assert(rank > 0);
    size_t broadcast = rank > 1 && chance(g, 30) ? below(g, rank) : rank;
    size_t reduced = chance(g, 25) ? below(g, rank) : rank;
    bool is_transposed = rank == 2 && broadcast == rank && chance(g, 20);
    bool accumulates = reduced < rank || chance(g, 15);
    NamedArray *second = array_input(g, broadcast < rank ? without_dimension(shape, broadcast)
                                        : is_transposed  ? transposed(shape)
                                                         : shape);
    bool in_place = reduced == rank && !(source->roots & second->roots) && chance(g, 15) &&
                    claim_array(g, source, true);
    NamedArray *out =
        in_place ? source
                 : array_output(g, reduced < rank ? without_dimension(shape, reduced) : shape,
                                source->roots | second->roots, accumulates);
    line(g, "%s %s {", generic_header(g, rank, broadcast, is_transposed, reduced),
         operands(g, source, second, out));
    write_generic_body(g, rank, accumulates, "}");
}

Product pick_product(Generator *g, SymbolicShape left) {
    const LinearSum *sizes = left.sizes;
    LinearSum columns = sum_symbol(g, below(g, SIZE_COUNT));
    note_work(g, shape_estimate(g, left) * (double)sum_estimate(g, columns));
    if (left.rank == 1)
        return (Product){"dot", left, {0}};
    if (left.rank == 3)
        return (Product){
            "batch_matmul", {3, {sizes[0], sizes[2], columns}}, {3, {sizes[0], sizes[1], columns}}};
    size_t rank = chance(g, 25) ? 1 : 2;
    return (Product){
        rank == 1 ? "matvec" : "matmul", {rank, {sizes[1], columns}}, {rank, {sizes[0], columns}}};
}

static void write_product(Generator *g, NamedArray *left) {
    Product product = pick_product(g, left->shape);
    NamedArray *right = array_input(g, product.right);
    NamedArray *out = array_output(g, product.result, left->roots | right->roots, true);
    line(g, "linalg.%s %s", product.name, operands(g, left, right, out));
}

static void write_named_elementwise(Generator *g, NamedArray *source) {
    static const char *const names[] = {"add", "sub", "max"};
    NamedArray *second = chance(g, 70) ? array_input(g, source->shape) : NULL;
    NamedArray *out =
        array_output(g, source->shape, source->roots | (second ? second->roots : 0), false);
    const char *list = operands(g, source, second, out);
    if (second && chance(g, 30))
        line(g, "linalg.map { arith.%s } %s", combiner_name(g, COMBINE_SUBTRACT), list);
    else
        line(g, "linalg.%s %s", second ? PICK(g, names) : "copy", list);
}

static void write_rearrangement(Generator *g, NamedArray *source) {
    SymbolicShape shape = source->shape;
    if (shape.rank == 1) {
        size_t added = below(g, 2);
        SymbolicShape wide = {2, {shape.sizes[0], shape.sizes[0]}};
        wide.sizes[added] = sum_symbol(g, added);
        NamedArray *out = array_output(g, wide, source->roots, false);
        line(g, "linalg.broadcast %s dimensions = [%zu]", operands(g, source, NULL, out), added);
    } else if (shape.rank == 2 && chance(g, 50)) {
        NamedArray *out = array_output(g, transposed(shape), source->roots, false);
        line(g, "linalg.transpose %s permutation = [1, 0]", operands(g, source, NULL, out));
    } else {
        size_t reduced = below(g, shape.rank);
        NamedArray *out = array_output(g, without_dimension(shape, reduced), source->roots, true);
        line(g, "linalg.reduce { arith.%s } %s dimensions = [%zu]", combiner_name(g, COMBINE_ADD),
             operands(g, source, NULL, out), reduced);
    }
}

void write_linalg(Generator *g) {
    static void (*const writers[])(Generator *, NamedArray *) = {
        write_generic, write_generic,           write_generic,
        write_product, write_named_elementwise, write_rearrangement};
    NamedArray *source = pick_whole_array(g);
    if (source && claim_array(g, source, false))
        PICK(g, writers)(g, source);
}
