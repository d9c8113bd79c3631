/* The statements of a function: nests that produce, update and reduce arrays, and what stands
 * between and around them. */
#include "generator.h"

enum { MAX_LOOP_DEPTH = 3, MAX_INDENT = 7 };

static size_t depth_left(const Generator *g) {
    size_t depth = loop_depth(g);
    return depth < MAX_LOOP_DEPTH && g->indent < MAX_INDENT ? MAX_LOOP_DEPTH - depth : 0;
}

static const char *any_expression(Generator *g) { return expression(g, 1 + (unsigned)below(g, 2)); }

ArrayCell cell_at(Generator *g, NamedArray *array, const OpenNest *nest, const size_t *dimensions) {
    ArrayCell cell = {.array = array, .writes = true};
    for (size_t d = 0; d < array->shape.rank; d++)
        cell.subscripts[d].sum = sum_counter(nest->counters[dimensions ? dimensions[d] : d]);
    VEC_PUSH(g->arena, &g->log, cell);
    return cell;
}

static const char *write_reduction(Generator *g, const NestDomain *domain, NamedArray *source) {
    OpenNest nest = {.combiner = chance(g, 70) ? COMBINE_ADD : any_extremum(g)};
    bool is_extreme = nest.combiner == COMBINE_ADD ? chance(g, g->theme->extremes) : chance(g, 50);
    nest.init = is_extreme ? extreme_start(g, nest.combiner) : any_scalar(g);
    nest_open(g, &nest, domain);
    const char *carried = nest.levels[nest.level_count - 1].carried;
    if (carried && oddly(g))
        VEC_PUSH(g->arena, &g->scalars, carried);
    if (oddly(g))
        write_statements(g, 1);
    ArrayCell cell = source ? cell_in(g, source, false) : (ArrayCell){0};
    const char *term = expression(g, (unsigned)below(g, 2));
    if (cell.array)
        term = mix(g, write_load(g, cell), term);
    const char *result = nest_close(g, &nest, term);
    VEC_PUSH(g->arena, &g->scalars, result);
    return result;
}

/* The value of one element: an expression, perhaps of an inner reduction. */
static const char *element_value(Generator *g) {
    if (oddly(g))
        write_statements(g, 1);
    if (!depth_left(g) || !chance(g, 12))
        return any_expression(g);
    NestDomain domain = pick_domain(g, 1);
    const char *total = write_reduction(g, &domain, NULL);
    return mix(g, total, expression(g, 0));
}

void write_fill(Generator *g, NamedArray *array) {
    const char *value = any_scalar(g);
    if (chance(g, 20 + g->theme->linalg)) {
        line(g, "linalg.fill ins(%s : %s) outs(%s : %s)", value, element(g), array->name,
             array->type);
    } else {
        NestDomain domain = domain_of_shape(array->shape);
        OpenNest nest = {0};
        nest_open(g, &nest, &domain);
        write_store(g, cell_at(g, array, &nest, NULL), value);
        nest_close(g, &nest, NULL);
    }
    array_written(g, array);
}

static void produce(Generator *g, NamedArray *array, const NestDomain *domain) {
    OpenNest nest = {0};
    nest_open(g, &nest, domain);
    ArrayCell cell = cell_at(g, array, &nest, NULL);
    write_store(g, cell, element_value(g));
    nest_close(g, &nest, NULL);
    array_written(g, array);
}

NamedArray *write_producer(Generator *g, SymbolicShape shape) {
    NamedArray *array = array_allocate(g, shape);
    NestDomain domain = domain_of_shape(shape);
    produce(g, array, &domain);
    return array;
}

/* Finds the smallest sizes that hold the domain and are never negative. */
static bool shape_around(Generator *g, const NestDomain *domain, SymbolicShape *shape) {
    shape->rank = domain->rank;
    for (size_t d = 0; d < domain->rank; d++) {
        if (!surely_ordered(g, sum_constant(0), domain->spans[d].low))
            return false;
        LinearSum size = sum_plus(domain->spans[d].high, g->theme->margin);
        while (!surely_ordered(g, sum_constant(sum_is_constant(size)), size))
            size.constant++;
        shape->sizes[d] = size;
    }
    return true;
}

static void write_update(Generator *g) {
    ArrayCell cell = pick_cell(g, true);
    if (!cell.array) {
        const char *value = any_expression(g);
        VEC_PUSH(g->arena, &g->scalars, value);
        return;
    }
    const char *value = element_value(g);
    if (chance(g, 30))
        value = combined(g, COMBINE_ADD, write_load(g, cell), value);
    write_store(g, cell, value);
    array_written(g, cell.array);
}

static void write_update_nest(Generator *g) {
    NestDomain domain = pick_domain(g, depth_left(g));
    OpenNest nest = {0};
    nest_open(g, &nest, &domain);
    do
        write_update(g);
    while (chance(g, 20));
    nest_close(g, &nest, NULL);
}

static void write_temporary(Generator *g) {
    NestDomain domain = pick_domain(g, depth_left(g));
    SymbolicShape shape = {0};
    if (!shape_around(g, &domain, &shape)) {
        write_update_nest(g);
        return;
    }
    NamedArray *array = array_allocate(g, shape);
    if (!domain_is_dense(&domain) || oddly(g))
        write_fill(g, array);
    else
        memcpy(array->valid, domain.spans, sizeof array->valid);
    produce(g, array, &domain);
}

/* Sums one dimension of a domain into memory: row and column sums, and products of matrices. */
static void write_contraction(Generator *g) {
    NestDomain domain = pick_domain(g, depth_left(g));
    if (domain.rank < depth_left(g) && chance(g, 60)) {
        domain.spans[domain.rank] = (SumRange){.high = sum_symbol(g, below(g, SIZE_COUNT))};
        domain.steps[domain.rank++] = sum_constant(1);
    }
    size_t reduced = chance(g, 50) ? domain.rank - 1 : below(g, domain.rank), kept[MAX_RANK] = {0};
    assert(reduced < domain.rank && domain.rank <= MAX_RANK);
    SymbolicShape around = {0}, shape = {0};
    if (!shape_around(g, &domain, &around))
        return;
    for (size_t d = 0; d < domain.rank; d++) {
        if (d != reduced) {
            kept[shape.rank] = d;
            shape.sizes[shape.rank++] = around.sizes[d];
        }
    }
    NamedArray *array = array_allocate(g, shape);
    write_fill(g, array);
    array->is_hidden = !oddly(g);
    OpenNest nest = {.sequential = 1u << reduced};
    nest_open(g, &nest, &domain);
    ArrayCell cell = cell_at(g, array, &nest, kept);
    const char *term = expression(g, 1);
    write_store(g, cell, combined(g, COMBINE_ADD, write_load(g, cell), term));
    nest_close(g, &nest, NULL);
    array_written(g, array);
}

static void write_branch(Generator *g, const char *closing) {
    size_t first_array = g->arrays.count;
    ScopeMark scope = scope_open(g);
    write_statements(g, 1 + below(g, 2));
    write_sinks(g, first_array);
    scope_close(g, &scope);
    end_region(g, closing);
}

static void write_conditional(Generator *g) {
    LinearSum tested = g->counter_count ? sum_counter(below(g, g->counter_count))
                                        : sum_symbol(g, below(g, SYMBOL_COUNT));
    tested.constant -= between(g, 1, 3);
    if (sum_is_affine(g, tested) && chance(g, 50))
        line(g, "affine.if %s {", sums_as_set(g, tested, chance(g, 25)));
    else
        line(g, "scf.if %s {", condition(g));
    if (chance(g, 30))
        write_branch(g, "} else {");
    write_branch(g, "}");
}

/* A loop around whole statements: time steps, or rows with temporaries of their own. */
static void write_outer_loop(Generator *g) {
    NestDomain domain = pick_domain(g, MAX_RANK);
    domain.rank = 1;
    if (chance(g, 40))
        domain.spans[0] =
            (SumRange){.high = sum_plus(sum_symbol(g, STEP_SYMBOL), between(g, -1, 1))};
    size_t first_array = g->arrays.count;
    OpenNest nest = {.sequential = chance(g, 60)};
    nest_open(g, &nest, &domain);
    write_statements(g, 2 + below(g, 2));
    write_sinks(g, first_array);
    nest_close(g, &nest, NULL);
}

static void write_copy(Generator *g) {
    NamedArray *source = pick_whole_array(g);
    if (!source || !claim_array(g, source, false))
        return;
    NamedArray *target = chance(g, 60) ? find_array(g, source->shape, source->roots) : NULL;
    if (!target || !claim_array(g, target, true))
        target = array_allocate(g, source->shape);
    line(g, "memref.copy %s, %s : %s to %s", source->name, target->name, source->type,
         target->type);
    array_written(g, target);
}

/* Only between the function's own statements, where no loop could free an array twice. */
static void write_early_free(Generator *g) {
    NamedArray *array = g->arrays.items[below(g, g->arrays.count)];
    if (g->indent == 1 && g->open_statements == 0 && array->is_on_heap && array->was_read)
        array_free(g, array);
}

static void write_total(Generator *g) {
    NestDomain domain = pick_domain(g, depth_left(g));
    write_reduction(g, &domain, NULL);
}

static void write_statement(Generator *g) {
    static void (*const nests[])(Generator *) = {
        write_temporary,   write_temporary,   write_temporary,   write_temporary, write_update_nest,
        write_update_nest, write_update_nest, write_contraction, write_total,     write_outer_loop};
    static void (*const others[])(Generator *) = {
        write_view, write_view, write_copy, write_update, write_conditional, write_array_call};
    if (g->indent >= MAX_INDENT) {
        write_update(g);
    } else if (!depth_left(g)) {
        (chance(g, 30) ? write_conditional : write_update)(g);
    } else if (!g->counter_count && chance(g, g->theme->numerical)) {
        write_numerical(g);
    } else if (!g->counter_count && chance(g, g->theme->lmhlo)) {
        write_lmhlo(g);
    } else if (!g->counter_count && chance(g, g->theme->hazards)) {
        write_hazard(g);
    } else if (!g->counter_count && chance(g, g->theme->kernels)) {
        write_known_kernel(g);
    } else if (g->counter_count < 2 && chance(g, g->theme->linalg)) {
        write_linalg(g);
    } else if (chance(g, 10 + g->theme->oddness + (g->counter_count ? 30 : 0))) {
        PICK(g, others)(g);
    } else {
        PICK(g, nests)(g);
    }
}

void write_statements(Generator *g, size_t count) {
    for (size_t i = 0; i < count; i++) {
        g->open_statements++;
        write_statement(g);
        g->open_statements--;
        write_early_free(g);
    }
}

static void write_sink(Generator *g, NamedArray *source) {
    NestDomain domain = domain_of_array(source);
    NamedArray *target = g->arrays.items[0];
    for (size_t i = 0; i < g->arrays.count; i++) {
        NamedArray *array = g->arrays.items[i];
        if (!array->is_temporary && !array->is_hidden && shape_equal(array->shape, source->shape))
            target = array;
    }
    /* A target of another shape often has no cell to offer, and a total needs none. */
    bool is_alike = shape_equal(target->shape, source->shape);
    if (domain.rank && chance(g, is_alike ? 25 : 70)) {
        write_reduction(g, &domain, source);
        return;
    }
    OpenNest nest = {.sequential = is_alike ? 0 : ~0u};
    nest_open(g, &nest, &domain);
    ArrayCell from = cell_in(g, source, false), to = cell_in(g, target, true);
    if (from.array && to.array) {
        const char *value = write_load(g, from);
        write_store(g, to, mix(g, write_load(g, to), value));
    } else if (from.array && !domain.rank) {
        const char *value = write_load(g, from);
        VEC_PUSH(g->arena, &g->scalars, value);
    }
    nest_close(g, &nest, NULL);
}

/* Makes most of the temporaries that nothing has read count towards the results. */
void write_sinks(Generator *g, size_t first_array) {
    for (size_t i = first_array; i < g->arrays.count; i++) {
        NamedArray *array = g->arrays.items[i];
        if (array->is_temporary && !array->is_hidden && !array->was_read &&
            loop_depth(g) + array->shape.rank <= MAX_LOOP_DEPTH + 1 && chance(g, 90))
            write_sink(g, array);
    }
}
