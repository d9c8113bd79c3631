/* Near misses: code that a pass would transform but for one detail, which chance alone seldom
 * supplies. Each works on a whole array, and stands in no loop, so nothing races. */
#include "generator.h"

static void open_in_order(Generator *g, OpenNest *nest, const NestDomain *domain) {
    nest->sequential = ~0u;
    nest_open(g, nest, domain);
}

static void mix_into(Generator *g, ArrayCell cell, const char *value) {
    write_store(g, cell, mix(g, write_load(g, cell), value));
}

/* Most often a new matrix, with more rows than the theme's arrays, in the place of `array`. */
static NamedArray *prefer_tall(Generator *g, NamedArray *array) {
    if (chance(g, 30))
        return array;
    int64_t rows = between(g, 10, 12), columns = between(g, 3, 6);
    return write_producer(g, (SymbolicShape){2, {sum_constant(rows), sum_constant(columns)}});
}

/* Loads and stores of the first element, some invariant and some conditional, in any order. */
static void write_pinned_cell(Generator *g, NamedArray *array) {
    const char *fixed = any_scalar(g), *seen = fixed;
    NamedArray *trace = array_allocate(g, array->shape);
    NestDomain domain = domain_of_shape(array->shape);
    OpenNest nest = {0};
    open_in_order(g, &nest, &domain);
    ArrayCell pinned = {.array = array};
    for (int64_t steps = between(g, 2, 4); steps > 0; steps--) {
        if (chance(g, 35)) {
            write_store(g, pinned, fixed);
        } else if (chance(g, 60)) {
            seen = mix(g, seen,
                       write_load(g, chance(g, 60) ? pinned : cell_at(g, array, &nest, NULL)));
        } else {
            line(g, "scf.if %s {", condition(g));
            ScopeMark scope = scope_open(g);
            write_store(g, pinned, element_constant(g, between(g, -9, 9)));
            scope_close(g, &scope);
            end_region(g, "}");
        }
    }
    write_store(g, cell_at(g, trace, &nest, NULL), seen);
    nest_close(g, &nest, NULL);
    array_written(g, trace);
}

/* Against the order of memory, each element takes from a neighbour, often a diagonal one. */
static void write_sweep(Generator *g, NamedArray *array) {
    static const size_t reversed[MAX_RANK] = {2, 1, 0};
    array = prefer_tall(g, array);
    size_t rank = array->shape.rank;
    const size_t *loops = reversed + MAX_RANK - rank;
    NestDomain domain = domain_of_shape(array->shape);
    int64_t offsets[MAX_RANK];
    for (size_t d = 0; d < rank; d++) {
        offsets[d] = d == 0          ? 2 * between(g, 0, 1) - 1
                     : chance(g, 50) ? -offsets[0]
                                     : between(g, -1, 1);
        domain.spans[loops[d]] = (SumRange){sum_constant(offsets[d] < 0),
                                            sum_plus(array->shape.sizes[d], -(offsets[d] > 0))};
    }
    OpenNest nest = {0};
    open_in_order(g, &nest, &domain);
    ArrayCell cell = cell_at(g, array, &nest, loops), neighbour = cell;
    for (size_t d = 0; d < rank; d++)
        neighbour.subscripts[d].sum.constant += offsets[d];
    mix_into(g, cell, write_load(g, neighbour));
    nest_close(g, &nest, NULL);
}

/* A temporary that one nest alone uses, and reads some iterations after it writes. */
static void write_delay_line(Generator *g, NamedArray *array) {
    NamedArray *delayed = array_allocate(g, array->shape);
    NestDomain domain = domain_of_shape(array->shape);
    OpenNest nest = {0};
    open_in_order(g, &nest, &domain);
    ArrayCell cell = cell_at(g, array, &nest, NULL), earlier = cell_at(g, delayed, &nest, NULL);
    write_store(g, earlier, write_load(g, cell));
    LinearSum *position = &earlier.subscripts[below(g, domain.rank)].sum;
    position->constant -= between(g, 1, 2);
    open_if_not_negative(g, *position);
    ScopeMark scope = scope_open(g);
    mix_into(g, cell, write_load(g, earlier));
    scope_close(g, &scope);
    end_region(g, "}");
    nest_close(g, &nest, NULL);
}

/* Steps over a range that may be negative, and uses what is nearly the length of each tile. */
static void write_tile_lengths(Generator *g, NamedArray *array) {
    NestDomain domain = domain_of_shape(array->shape);
    size_t d = below(g, domain.rank);
    domain.steps[d] = chance(g, 40) ? sum_symbol(g, STEP_SYMBOL) : sum_constant(between(g, 2, 4));
    if (chance(g, 70))
        domain.spans[d].low = sum_plus(sum_symbol(g, STEP_SYMBOL), between(g, -1, 4));
    OpenNest nest = {0};
    nest_open(g, &nest, &domain);
    LinearSum lengths[] = {domain.steps[d],
                           sum_add(domain.spans[d].high, -1, sum_counter(nest.counters[d]))};
    size_t off = below(g, COUNT_OF(lengths));
    lengths[off].constant += between(g, -1, 1);
    const char *length = sums_extreme(g, chance(g, 75) ? "min" : "max", lengths, COUNT_OF(lengths));
    mix_into(g, cell_at(g, array, &nest, NULL), index_as_element(g, length));
    nest_close(g, &nest, NULL);
}

/* Adds to the list the number of each dimension from `first` on, behind `prefix`. */
static const char *for_dimensions(Generator *g, const char *list, const char *prefix, size_t first,
                                  size_t rank) {
    for (size_t d = first; d < rank; d++)
        list = joined(g, list, FORMAT(g, "%s%zu", prefix, d));
    return list;
}

/* A linalg reduction over all dimensions, whose order matters if it subtracts or rounds. */
static void write_total(Generator *g, NamedArray *array) {
    array = prefer_tall(g, array);
    NamedArray *total = array_output(g, (SymbolicShape){0}, array->roots, true);
    const char *term = fresh_name(g, "%term"), *old = fresh_name(g, "%old"), *type = element(g);
    line(g, "linalg.reduce ins(%s : %s) outs(%s : %s) dimensions = [%s] (%s: %s, %s: %s) {",
         array->name, array->type, total->name, total->type,
         for_dimensions(g, "", "", 0, array->shape.rank), term, type, old, type);
    g->indent++;
    line(g, "linalg.yield %s : %s",
         combined(g, chance(g, 60) ? COMBINE_SUBTRACT : COMBINE_ADD, term, old), type);
    end_region(g, "}");
    array_written(g, total);
}

/* A linalg producer whose input is overwritten before its consumer runs, or by it. */
static void write_round_trip(Generator *g, NamedArray *array) {
    if (is_index(g->theme->element))
        return;
    NamedArray *middle = array_allocate(g, array->shape);
    size_t rank = array->shape.rank;
    const char *all = for_dimensions(g, "", "d", 0, rank), *iterators = "", *type = element(g);
    const char *read = chance(g, 60) ? for_dimensions(g, "0", "d", 1, rank) : all;
    const char *x = fresh_name(g, "%x"), *old = fresh_name(g, "%old");
    for (size_t d = 0; d < rank; d++)
        iterators = joined(g, iterators, "\"parallel\"");
    line(g,
         "linalg.generic {indexing_maps = [affine_map<(%s) -> (%s)>, affine_map<(%s) -> (%s)>], "
         "iterator_types = [%s]} ins(%s : %s) outs(%s : %s) {",
         all, read, all, all, iterators, array->name, array->type, middle->name, middle->type);
    line(g, "^bb0(%s: %s, %s: %s):", x, type, old, type);
    g->indent++;
    line(g, "linalg.yield %s : %s", combined(g, COMBINE_ADD, x, any_scalar(g)), type);
    end_region(g, "}");
    if (chance(g, 40))
        write_fill(g, array);
    line(g, "linalg.sub ins(%s, %s : %s, %s) outs(%s : %s)", middle->name, array->name,
         middle->type, array->type, array->name, array->type);
}

/* A loop whose upper bound wraps if the array is long enough, and which then does not run. */
static void write_wrapping_loop(Generator *g, NamedArray *array) {
    if (array->shape.rank != 1)
        return;
    const char *room = sum_value(g, sum_plus(sum_symbol(g, STEP_SYMBOL), between(g, 1, 5)));
    const char *lower =
        let(g, "arith.subi %s, %s : index", integer_constant(g, INT64_MAX, "index"), room);
    const char *upper =
        let(g, "arith.addi %s, %s : index", lower, sum_value(g, array->shape.sizes[0]));
    const char *counter = fresh_name(g, "%i");
    line(g, "scf.for %s = %s to %s step %s {", counter, lower, upper,
         integer_constant(g, 1, "index"));
    g->indent++;
    const char *at = let(g, "arith.subi %s, %s : index", counter, lower);
    const char *old = let(g, "memref.load %s[%s] : %s", array->name, at, array->type);
    line(g, "memref.store %s, %s[%s] : %s", mix(g, old, any_scalar(g)), array->name, at,
         array->type);
    end_region(g, "}");
}

/* Opens a linalg.generic over the array, and returns its first index as an element. */
static const char *open_indexed_generic(Generator *g, const NamedArray *array) {
    const char *all = for_dimensions(g, "", "d", 0, array->shape.rank), *iterators = "";
    for (size_t d = 0; d < array->shape.rank; d++)
        iterators = joined(g, iterators, "\"reduction\"");
    line(g,
         "linalg.generic {indexing_maps = [affine_map<(%s) -> (%s)>], iterator_types = [%s]} "
         "outs(%s : %s) {",
         all, all, iterators, array->name, array->type);
    line(g, "^bb0(%s: %s):", fresh_name(g, "%old"), element(g));
    g->indent++;
    return index_as_element(g, let(g, "linalg.index 0 : index"));
}

/* Two linalg.index ops that look alike, in a linalg op and in one within it. */
static void write_nested_generics(Generator *g, NamedArray *array) {
    NamedArray *row = array_allocate(g, (SymbolicShape){1, {sum_constant(between(g, 2, 4))}});
    write_fill(g, row);
    const char *outer = open_indexed_generic(g, array), *inner = open_indexed_generic(g, row);
    line(g, "linalg.yield %s : %s", inner, element(g));
    end_region(g, "}");
    line(g, "linalg.yield %s : %s", outer, element(g));
    end_region(g, "}");
}

/* Column sums into one row of a table that is otherwise untouched. */
static void write_sparse_target(Generator *g, NamedArray *array) {
    array = prefer_tall(g, array);
    if (g->module->scale && chance(g, 70))
        array =
            write_producer(g, (SymbolicShape){2, {sum_constant(pick_size(g)), sum_constant(16)}});
    if (array->shape.rank != 2)
        return;
    int64_t rows = g->module->scale ? pick_size(g) : between(g, 20, 40), row = between(g, 0, 2);
    NamedArray *table =
        array_allocate(g, (SymbolicShape){2, {sum_constant(rows + 2), array->shape.sizes[1]}});
    table->valid[0] = (SumRange){sum_constant(row), sum_constant(row + 1)};
    NestDomain touched = domain_of_array(table), domain = domain_of_shape(array->shape);
    OpenNest fill = {0}, nest = {.sequential = 1};
    nest_open(g, &fill, &touched);
    write_store(g, cell_at(g, table, &fill, NULL), element_constant(g, 0));
    nest_close(g, &fill, NULL);
    nest_open(g, &nest, &domain);
    ArrayCell total = cell_at(g, table, &nest, NULL);
    total.subscripts[0].sum = sum_constant(row);
    const char *term = write_load(g, cell_at(g, array, &nest, NULL));
    write_store(g, total, combined(g, COMBINE_ADD, write_load(g, total), term));
    nest_close(g, &nest, NULL);
    array_written(g, table);
}

void write_hazard(Generator *g) {
    static void (*const writers[])(Generator *, NamedArray *) = {
        write_pinned_cell, write_pinned_cell, write_sweep,        write_sweep,
        write_total,       write_delay_line,  write_tile_lengths, write_tile_lengths,
        write_total,       write_round_trip,  write_sparse_target};
    static void (*const extremes[])(Generator *, NamedArray *) = {write_wrapping_loop,
                                                                  write_nested_generics};
    NamedArray *array = pick_whole_array(g);
    if (!array || !claim_array(g, array, true))
        return;
    (chance(g, g->theme->extremes) ? PICK(g, extremes) : PICK(g, writers))(g, array);
    array_written(g, array);
}
