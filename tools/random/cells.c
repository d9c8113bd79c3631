/* Chooses subscripts that are in bounds and free of races, and writes loads and stores. */
#include "generator.h"

#include <inttypes.h>

enum { TABLE_SIZE = 5 };

/* Whether two iterations of the counter's loop always give the subscript different values. */
static bool tells_apart(const Subscript *subscript, size_t counter) {
    const int64_t *factors = subscript->sum.factors + SYMBOL_COUNT;
    for (size_t inner = counter + 1; inner < MAX_COUNTERS; inner++)
        if (factors[inner])
            return false;
    return subscript->wrap == WRAP_NONE && factors[counter] != 0;
}

static bool may_race(const ArrayCell *a, const ArrayCell *b, size_t counter) {
    if (!(a->writes || b->writes) || !(a->array->roots & b->array->roots))
        return false;
    if (a->array->depth > counter && b->array->depth > counter)
        return false;
    for (size_t d = 0; a->array == b->array && d < a->array->shape.rank; d++) {
        const Subscript *x = &a->subscripts[d], *y = &b->subscripts[d];
        if (tells_apart(x, counter) && y->wrap == WRAP_NONE && sum_equal(x->sum, y->sum))
            return false;
    }
    return true;
}

bool claim_cell(Generator *g, ArrayCell cell) {
    if (cell.writes && cell.array->is_read_only)
        return false;
    for (size_t c = 0; c < g->counter_count; c++) {
        if (!g->counters[c].is_parallel)
            continue;
        if (may_race(&cell, &cell, c))
            return false;
        for (size_t i = g->counters[c].first_access; i < g->log.count; i++)
            if (may_race(&cell, &g->log.items[i], c))
                return false;
    }
    VEC_PUSH(g->arena, &g->log, cell);
    cell.array->was_read |= !cell.writes;
    return true;
}

/* A constant subscript tells no iterations apart, so it can stand for all of the array. */
bool claim_array(Generator *g, NamedArray *array, bool writes) {
    note_work(g, shape_estimate(g, array->shape));
    return claim_cell(g, (ArrayCell){.array = array, .writes = writes});
}

static LinearSum any_counter(Generator *g) {
    size_t counter = below(g, g->counter_count);
    while (counter + 1 < g->counter_count && g->counters[counter].is_tile)
        counter++;
    return sum_counter(counter);
}

static bool fits(const Generator *g, Subscript subscript, SumRange span) {
    LinearSum zero = sum_constant(0);
    switch (subscript.wrap) {
    case WRAP_NONE:
        break;
    case WRAP_MOD:
        return surely_within(g, zero, span) &&
               surely_within(g, sum_constant(subscript.divisor - 1), span);
    case WRAP_FLOORDIV:
        span = (SumRange){sum_add(zero, subscript.divisor, span.low),
                          sum_add(zero, subscript.divisor, span.high)};
        break;
    case WRAP_INDIRECT:
        return surely_within(g, span.low, span);
    }
    return surely_within(g, subscript.sum, span);
}

static Subscript odd_subscript(Generator *g, SumRange span) {
    LinearSum last = sum_plus(span.high, -1);
    int64_t shift = between(g, -2, 2);
    if (!g->counter_count || chance(g, 20))
        return (Subscript){.sum = sum_plus(chance(g, 70) ? span.low : last, shift)};
    LinearSum counter = any_counter(g);
    switch (below(g, 8)) {
    case 0:
        return (Subscript){.sum = sum_add(sum_constant(shift), 2, counter)};
    case 1:
        return (Subscript){.sum = sum_add(sum_add(span.low, 1, last), -1, counter)};
    case 2:
        return (Subscript){.sum = sum_add(counter, chance(g, 70) ? 1 : -1, sum_counter(0))};
    case 3:
        return (Subscript){sum_plus(counter, shift), WRAP_MOD,
                           sum_is_constant(span.high) && span.high.constant > 0 ? span.high.constant
                                                                                : 2};
    case 4:
        return (Subscript){sum_plus(counter, shift), WRAP_FLOORDIV, 2};
    case 5:
        return (Subscript){counter, WRAP_INDIRECT, 0};
    case 6:
        return (Subscript){.sum = sum_add(sum_plus(counter, -1), 1, sum_symbol(g, STEP_SYMBOL))};
    default:
        return (Subscript){.sum = counter};
    }
}

/* The first counter from `*next` on that stays within the span, perhaps once it is moved. */
static bool plain_subscript(Generator *g, SumRange span, size_t *next, Subscript *subscript) {
    for (size_t c = *next; c < g->counter_count; c++) {
        LinearSum counter = sum_counter(c), shifted = sum_plus(counter, between(g, -1, 1));
        LinearSum aligned = sum_add(sum_add(counter, -1, g->counters[c].span.low), 1, span.low);
        LinearSum tries[] = {chance(g, g->theme->shifts) ? shifted : counter, counter, aligned};
        for (size_t i = 0; i < COUNT_OF(tries) && !g->counters[c].is_tile; i++) {
            if (surely_within(g, tries[i], span)) {
                *subscript = (Subscript){.sum = tries[i]};
                *next = c + 1;
                return true;
            }
        }
    }
    return false;
}

static bool choose_subscript(Generator *g, SumRange span, size_t *next, Subscript *subscript) {
    if (!oddly(g) && plain_subscript(g, span, next, subscript))
        return true;
    for (int attempt = 0; attempt < 3; attempt++) {
        *subscript = odd_subscript(g, span);
        if (fits(g, *subscript, span))
            return true;
    }
    return false;
}

ArrayCell cell_in(Generator *g, NamedArray *array, bool writes) {
    size_t rank = array->shape.rank;
    for (int attempt = 0; attempt < 3; attempt++) {
        ArrayCell cell = {.array = array, .writes = writes};
        size_t next = g->counter_count > rank && chance(g, 60) ? g->counter_count - rank : 0, d = 0;
        bool is_transposed = oddly(g);
        for (; d < rank; d++) {
            size_t at = is_transposed ? rank - 1 - d : d;
            if (!choose_subscript(g, array->valid[at], &next, &cell.subscripts[at]))
                break;
        }
        if (d == rank && claim_cell(g, cell))
            return cell;
    }
    return (ArrayCell){0};
}

static bool is_plain(const ArrayCell *cell) {
    for (size_t d = 0; d < cell->array->shape.rank; d++)
        if (cell->subscripts[d].wrap != WRAP_NONE || sum_is_constant(cell->subscripts[d].sum))
            return false;
    return true;
}

/* An array that the loops don't fit gets odd subscripts, so most such cells are passed over. */
ArrayCell pick_cell(Generator *g, bool writes) {
    for (int attempt = 0; attempt < 8; attempt++) {
        NamedArray *array = pick_array(g);
        bool was_read = array->was_read;
        ArrayCell cell = cell_in(g, array, writes);
        if (!cell.array)
            continue;
        if (attempt >= 5 || is_plain(&cell) || oddly(g))
            return cell;
        g->log.count--;
        array->was_read = was_read;
    }
    return (ArrayCell){0};
}

static const char *wrapped(Generator *g, Subscript subscript, const char *operand) {
    if (subscript.wrap == WRAP_NONE)
        return operand;
    return FORMAT(g, "(%s) %s %" PRId64, operand, subscript.wrap == WRAP_MOD ? "mod" : "floordiv",
                  subscript.divisor);
}

static const char *wrapped_value(Generator *g, Subscript subscript) {
    const char *value = sum_value(g, subscript.sum);
    if (subscript.wrap == WRAP_NONE)
        return value;
    if (surely_ordered(g, sum_constant(0), subscript.sum) && chance(g, 50))
        return let(g, "arith.%s %s, %s : index", subscript.wrap == WRAP_MOD ? "remsi" : "divui",
                   value, integer_constant(g, subscript.divisor, "index"));
    return let(g, "affine.apply affine_map<(d0) -> (%s)>(%s)", wrapped(g, subscript, "d0"), value);
}

static const char *table_entry(Generator *g, LinearSum position) {
    Module *module = g->module;
    if (!module->has_table)
        buffer_add_format(&module->text,
                          "memref.global \"private\" constant @table : memref<%dxi32> = "
                          "dense<[3, 0, 7, 3, 1]>\n",
                          TABLE_SIZE);
    module->has_table = true;
    const char *table = let(g, "memref.get_global @table : memref<%dxi32>", TABLE_SIZE);
    const char *at = wrapped_value(g, (Subscript){position, WRAP_MOD, TABLE_SIZE});
    const char *entry = let(g, "memref.load %s[%s] : memref<%dxi32>", table, at, TABLE_SIZE);
    return let(g, "arith.index_cast %s : i32 to index", entry);
}

static const char *indirect_value(Generator *g, Subscript subscript, SumRange span) {
    const char *number = chance(g, 2 * g->theme->extremes) ? wrapping_index(g)
                         : !g->theme->element.is_float && chance(g, 50)
                             ? element_as_index(g, any_scalar(g))
                             : table_entry(g, subscript.sum);
    const char *length = sum_value(g, sum_add(span.high, -1, span.low));
    const char *rest = let(g, "arith.remui %s, %s : index", number, length);
    return let(g, "arith.addi %s, %s : index", rest, sum_value(g, span.low));
}

/* Sets the dialect, and returns `%array[subscripts] : type`. */
static const char *spell_cell(Generator *g, const ArrayCell *cell, const char **dialect) {
    const NamedArray *array = cell->array;
    bool is_affine = g->theme->form == AFFINE_FOR || g->theme->form == AFFINE_PARALLEL;
    is_affine ^= oddly(g);
    for (size_t d = 0; d < array->shape.rank; d++)
        is_affine &=
            cell->subscripts[d].wrap != WRAP_INDIRECT && sum_is_affine(g, cell->subscripts[d].sum);
    const char *list = "";
    for (size_t d = 0; d < array->shape.rank; d++) {
        Subscript subscript = cell->subscripts[d];
        if (is_affine)
            list = joined(g, list, wrapped(g, subscript, sum_inline(g, subscript.sum)));
        else if (subscript.wrap == WRAP_INDIRECT)
            list = joined(g, list, indirect_value(g, subscript, array->valid[d]));
        else
            list = joined(g, list, wrapped_value(g, subscript));
    }
    *dialect = is_affine ? "affine" : "memref";
    return FORMAT(g, "%s[%s] : %s", array->name, list, array->type);
}

const char *write_load(Generator *g, ArrayCell cell) {
    const char *dialect, *place = spell_cell(g, &cell, &dialect);
    return let(g, "%s.load %s", dialect, place);
}

void write_store(Generator *g, ArrayCell cell, const char *value) {
    const char *dialect, *place = spell_cell(g, &cell, &dialect);
    line(g, "%s.store %s, %s", dialect, value, place);
}
