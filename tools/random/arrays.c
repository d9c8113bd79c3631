/* Arrays: their types, lifetimes and views. */
#include "generator.h"

#include <inttypes.h>

enum { MOST_ON_STACK = 4096 };

static int64_t static_product(int64_t a, int64_t b) {
    if (a == 0 || b == 0)
        return 0;
    return a == UNKNOWN || b == UNKNOWN ? UNKNOWN : a * b;
}

static int64_t static_part(LinearSum sum) { return sum_is_constant(sum) ? sum.constant : UNKNOWN; }

static const char *spell_static(Generator *g, int64_t number) {
    return number == UNKNOWN ? "?" : FORMAT(g, "%" PRId64, number);
}

static void spell_type(Generator *g, NamedArray *array) {
    const char *sizes = "", *strides = "", *layout = "";
    for (size_t d = 0; d < array->shape.rank; d++) {
        sizes = FORMAT(g, "%s%sx", sizes, spell_static(g, array->static_sizes[d]));
        strides = joined(g, strides, spell_static(g, array->strides[d]));
    }
    if (array->is_strided)
        layout = FORMAT(g, ", strided<[%s], offset: %s>", strides, spell_static(g, array->offset));
    array->type = FORMAT(g, "memref<%s%s%s>", sizes, element(g), layout);
}

static void lay_out_densely(Generator *g, NamedArray *array) {
    int64_t stride = 1;
    for (size_t d = array->shape.rank; d-- > 0;) {
        array->strides[d] = stride;
        stride = static_product(stride, array->static_sizes[d]);
    }
    spell_type(g, array);
}

static void set_shape(NamedArray *array, SymbolicShape shape) {
    array->shape = shape;
    for (size_t d = 0; d < shape.rank; d++) {
        array->valid[d] = (SumRange){.high = shape.sizes[d]};
        array->static_sizes[d] = static_part(shape.sizes[d]);
    }
}

double shape_estimate(const Generator *g, SymbolicShape shape) {
    double count = 1;
    for (size_t d = 0; d < shape.rank; d++)
        count *= (double)sum_estimate(g, shape.sizes[d]);
    return count;
}

/* Roots are reused after 63 arrays, which only makes more arrays seem to overlap. */
NamedArray *array_declare(Generator *g, const char *name, SymbolicShape shape) {
    NamedArray *array = ARENA_NEW(g->arena, NamedArray);
    array->name = name;
    array->roots = UINT64_C(2) << (g->module->root_count++ % 63);
    array->depth = g->counter_count;
    set_shape(array, shape);
    lay_out_densely(g, array);
    VEC_PUSH(g->arena, &g->arrays, array);
    return array;
}

NamedArray *array_parameter(Generator *g, SymbolicShape shape) {
    NamedArray *array = array_declare(g, g->parameters.count ? fresh_name(g, "%a") : "%a", shape);
    VEC_PUSH(g->arena, &g->parameters, array);
    note_work(g, ELEMENT_WORK * shape_estimate(g, shape));
    return array;
}

NamedArray *array_allocate(Generator *g, SymbolicShape shape) {
    double count = shape_estimate(g, shape);
    note_work(g, ELEMENT_WORK * count);
    NamedArray *array = array_declare(g, fresh_name(g, "%t"), shape);
    const char *sizes = "";
    for (size_t d = 0; d < shape.rank; d++)
        if (array->static_sizes[d] == UNKNOWN)
            sizes = joined(g, sizes, sum_value(g, shape.sizes[d]));
    array->is_temporary = array->is_hidden = true;
    array->is_on_heap = shape.rank ? !oddly(g) : chance(g, 50);
    array->is_on_heap |= g->module->scale && count * execution_count(g) > MOST_ON_STACK;
    line(g, "%s = memref.%s(%s) : %s", array->name, array->is_on_heap ? "alloc" : "alloca", sizes,
         array->type);
    return array;
}

void array_written(Generator *g, NamedArray *array) {
    array->is_hidden = false;
    array->was_read = false;
    g->latest = array;
}

void array_free(Generator *g, NamedArray *array) {
    line(g, "memref.dealloc %s : %s", array->name, array->type);
    array->is_on_heap = false;
    for (size_t i = 0; i < g->arrays.count; i++) {
        NamedArray *other = g->arrays.items[i];
        bool is_view = !other->is_temporary && other->roots & array->roots;
        other->is_hidden |= other == array || is_view;
    }
}

bool array_is_whole(const NamedArray *array) {
    for (size_t d = 0; d < array->shape.rank; d++)
        if (!sum_equal(array->valid[d].low, sum_constant(0)) ||
            !sum_equal(array->valid[d].high, array->shape.sizes[d]))
            return false;
    return !array->is_hidden;
}

bool shape_equal(SymbolicShape a, SymbolicShape b) {
    return a.rank == b.rank && memcmp(a.sizes, b.sizes, a.rank * sizeof *a.sizes) == 0;
}

/* Favours what was written last, which makes chains of producers and consumers. */
NamedArray *pick_array(Generator *g) {
    if (g->latest && !g->latest->is_hidden && chance(g, 50))
        return g->latest;
    for (size_t i = below(g, g->arrays.count); i > 0; i--)
        if (!g->arrays.items[i]->is_hidden)
            return g->arrays.items[i];
    return g->arrays.items[0];
}

NamedArray *pick_whole_array(Generator *g) {
    for (int attempt = 0; attempt < 8; attempt++) {
        NamedArray *array = pick_array(g);
        if (array->shape.rank && array_is_whole(array))
            return array;
    }
    return NULL;
}

NamedArray *find_array(Generator *g, SymbolicShape shape, uint64_t avoided_roots) {
    size_t start = below(g, g->arrays.count);
    for (size_t i = 0; i < g->arrays.count; i++) {
        NamedArray *array = g->arrays.items[(start + i) % g->arrays.count];
        if (array_is_whole(array) && shape_equal(array->shape, shape) &&
            !(array->roots & avoided_roots))
            return array;
    }
    return NULL;
}

NamedArray *array_alias(Generator *g, const NamedArray *source, const char *name) {
    NamedArray *alias = arena_copy(g->arena, source, sizeof *source);
    alias->name = name;
    alias->is_on_heap = alias->is_temporary = false;
    VEC_PUSH(g->arena, &g->arrays, alias);
    return alias;
}

/* `drops` leaves the dimension, whose size is then 1, out of the view. */
static NamedArray *write_subview(Generator *g, NamedArray *source, size_t dimension,
                                 LinearSum offset, LinearSum size, int64_t stride, bool drops) {
    NamedArray *view = array_alias(g, source, fresh_name(g, "%view"));
    const char *offsets = "", *sizes = "", *strides = "";
    SymbolicShape shape = {0};
    for (size_t d = 0; d < source->shape.rank; d++) {
        bool is_cut = d == dimension;
        LinearSum length = is_cut ? size : source->shape.sizes[d];
        offsets = joined(g, offsets, is_cut ? mixed_index(g, offset) : "0");
        sizes = joined(g, sizes, mixed_index(g, length));
        strides = joined(g, strides, spell_static(g, is_cut ? stride : 1));
        if (is_cut && drops)
            continue;
        view->strides[shape.rank] = static_product(source->strides[d], is_cut ? stride : 1);
        shape.sizes[shape.rank++] = length;
    }
    int64_t skipped = static_product(static_part(offset), source->strides[dimension]);
    view->offset = skipped == UNKNOWN || view->offset == UNKNOWN ? UNKNOWN : view->offset + skipped;
    view->is_strided = true;
    set_shape(view, shape);
    spell_type(g, view);
    line(g, "%s = memref.subview %s[%s] [%s] [%s] : %s to %s", view->name, source->name, offsets,
         sizes, strides, source->type, view->type);
    return view;
}

NamedArray *array_window(Generator *g, NamedArray *source, size_t dimension, LinearSum offset,
                         LinearSum size, int64_t stride) {
    return write_subview(g, source, dimension, offset, size, stride, false);
}

static NamedArray *write_window(Generator *g, NamedArray *source) {
    size_t d = below(g, source->shape.rank);
    LinearSum size = source->shape.sizes[d];
    int64_t offset = between(g, 0, 2);
    if (!surely_ordered(g, sum_constant(offset + 1), size))
        offset = 0;
    if (sum_is_constant(size) && chance(g, 30))
        return array_window(g, source, d, sum_constant(offset),
                            sum_constant((size.constant - offset + 1) / 2), 2);
    return array_window(g, source, d, sum_constant(offset), sum_plus(size, -offset), 1);
}

/* Which dimension a subview drops is ambiguous where another has size 1 too. */
static NamedArray *write_slice(Generator *g, NamedArray *source) {
    if (source->shape.rank != 2)
        return NULL;
    size_t d = below(g, 2);
    LinearSum at = g->counter_count ? sum_counter(below(g, g->counter_count)) : sum_constant(1);
    if (static_part(source->shape.sizes[1 - d]) == 1 || !surely_within(g, at, source->valid[d]))
        return NULL;
    return write_subview(g, source, d, at, sum_constant(1), 1, true);
}

static NamedArray *write_cast(Generator *g, NamedArray *source) {
    NamedArray *view = array_alias(g, source, fresh_name(g, "%cast"));
    size_t d = below(g, source->shape.rank);
    /* MLIR wants the sizes of linalg's broadcast, transpose and reduce to be stated alike. */
    if (g->module->options.upstream)
        view->is_strided = true;
    else
        view->static_sizes[d] = UNKNOWN;
    if (view->is_strided) {
        view->offset = view->strides[d] = UNKNOWN;
        spell_type(g, view);
    } else {
        lay_out_densely(g, view);
    }
    line(g, "%s = memref.cast %s : %s to %s", view->name, source->name, source->type, view->type);
    return view;
}

static NamedArray *write_reshape(Generator *g, NamedArray *source) {
    const int64_t *sizes = source->static_sizes;
    size_t rank = source->shape.rank;
    if (source->is_strided || rank > 2 || sizes[0] == UNKNOWN || sizes[rank - 1] == UNKNOWN)
        return NULL;
    NamedArray *view = array_alias(g, source, fresh_name(g, "%reshaped"));
    int64_t rows = sizes[0] % 2 == 0 ? 2 : sizes[0] % 3 == 0 ? 3 : 1;
    set_shape(view, rank == 2
                        ? (SymbolicShape){1, {sum_constant(sizes[0] * sizes[1])}}
                        : (SymbolicShape){2, {sum_constant(rows), sum_constant(sizes[0] / rows)}});
    lay_out_densely(g, view);
    if (rank == 2)
        line(g, "%s = memref.collapse_shape %s [[0, 1]] : %s into %s", view->name, source->name,
             source->type, view->type);
    else
        line(g,
             "%s = memref.expand_shape %s [[0, 1]] output_shape [%" PRId64 ", %" PRId64
             "] : %s into %s",
             view->name, source->name, rows, sizes[0] / rows, source->type, view->type);
    return view;
}

static NamedArray *write_choice(Generator *g, NamedArray *source) {
    const NamedArray *other = find_array(g, source->shape, source->roots);
    if (!other || strcmp(other->type, source->type) != 0)
        return NULL;
    const char *test = condition(g), *type = source->type;
    NamedArray *view = array_alias(g, source, fresh_name(g, "%either"));
    view->roots |= other->roots;
    view->is_read_only |= other->is_read_only;
    view->depth = other->depth < view->depth ? other->depth : view->depth;
    if (chance(g, 50))
        line(g, "%s = arith.select %s, %s, %s : %s", view->name, test, source->name, other->name,
             type);
    else
        line(g, "%s = scf.if %s -> (%s) { scf.yield %s : %s } else { scf.yield %s : %s }",
             view->name, test, type, source->name, type, other->name, type);
    return view;
}

void write_view(Generator *g) {
    static NamedArray *(*const writers[])(Generator *, NamedArray *) = {
        write_window, write_window, write_slice, write_cast, write_reshape, write_choice};
    NamedArray *source = pick_whole_array(g), *view = NULL;
    while (source && !view)
        view = PICK(g, writers)(g, source);
    if (view && chance(g, 70))
        g->latest = view;
}

void declare_global(Generator *g) {
    NamedArray *array =
        array_declare(g, "%global", (SymbolicShape){1, {sum_constant(GLOBAL_SIZE)}});
    array->roots = GLOBAL_ROOT;
    line(g, "%%global = memref.get_global @global : %s", array->type);
}
