/* Writes the sketch of a numerical program as IR, in one of its many spellings and with a few
 * mutations. Its loops run in order, so it is well defined once each subscript is in bounds, and a
 * subscript that is not surely so is replaced.
 *
 *   sketch    = {array ":" {size}} {statement}      a capital is an argument, if it can be
 *   statement = ("for" | "down") counter sum sum "{" {statement} "}"
 *             | "sum" counter sum sum assignment    a loop that may carry its target as a value
 *             | "if" sum "{" {statement} "}"        the sum is not negative
 *             | assignment
 *   assignment = element ["+" | "-" | "^" | "_"] "=" value ";"       ^ is max, _ is min
 *   value     = product {("+" | "-" | "^" | "_") product}
 *   product   = factor {("*" | "/") factor}
 *   factor    = element | "(" value ")" | "0" | "#" | "%"            # is any scalar, % a small one
 *   element   = array "[" [sum {"," sum}] "]"
 *   sum       = (digit | counter | size) {("+" | "-") (digit | counter | size)}
 *
 * Names are single letters. The sizes are n, m and p, and t is a number of time steps. */
#include "generator.h"

#include <ctype.h>

enum { LETTER_COUNT = 128 };

static const char size_names[] = "nmp";

typedef struct {
    Generator *g;
    const char *at;
    LinearSum sums[LETTER_COUNT]; /* what each size and counter stands for */
    NamedArray *arrays[LETTER_COUNT];
    const char *scalar, *small;
} Sketch;

static char peek(Sketch *s) {
    s->at += strspn(s->at, " ");
    return *s->at;
}

static unsigned char take(Sketch *s) {
    peek(s);
    assert(*s->at);
    return (unsigned char)*s->at++;
}

static bool accept(Sketch *s, const char *word) {
    peek(s);
    bool is_there = text_starts_with(text_of(s->at), word);
    s->at += is_there ? strlen(word) : 0;
    return is_there;
}

static bool mutates(Sketch *s) { return oddly(s->g) && chance(s->g, 25); }

static LinearSum read_sum(Sketch *s) {
    LinearSum sum = {0};
    for (int64_t sign = 1;; sign = take(s) == '+' ? 1 : -1) {
        unsigned char c = take(s);
        sum = sum_add(sum, sign, isdigit(c) ? sum_constant(c - '0') : s->sums[c]);
        if (*s->at != '+' && *s->at != '-')
            return sum;
    }
}

static bool fit_subscript(Sketch *s, LinearSum wanted, SumRange span, LinearSum *subscript) {
    Generator *g = s->g;
    LinearSum mutant = sum_plus(wanted, between(g, -1, 1));
    if (g->counter_count && chance(g, 40))
        mutant = sum_counter(below(g, g->counter_count));
    LinearSum tries[] = {mutates(s) ? mutant : wanted, wanted, sum_plus(wanted, -1),
                         sum_plus(wanted, 1), mutant};
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        *subscript = tries[i];
        if (surely_within(g, tries[i], span))
            return true;
    }
    return false;
}

/* Has no array where no subscript fits. */
static ArrayCell read_element(Sketch *s) {
    NamedArray *array = s->arrays[take(s)];
    ArrayCell cell = {.array = array};
    take(s);
    for (size_t d = 0; !accept(s, "]"); d++) {
        accept(s, ",");
        if (!fit_subscript(s, read_sum(s), array->valid[d], &cell.subscripts[d].sum))
            cell.array = NULL;
    }
    return cell;
}

static const char *load_or_scalar(Sketch *s, ArrayCell cell) {
    if (!cell.array)
        return s->scalar;
    cell.array->was_read = true;
    return write_load(s->g, cell);
}

static const char *read_value(Sketch *s);

static const char *read_factor(Sketch *s) {
    if (accept(s, "0"))
        return element_constant(s->g, 0);
    if (accept(s, "#"))
        return s->scalar;
    if (accept(s, "%"))
        return s->small;
    if (!accept(s, "("))
        return load_or_scalar(s, read_element(s));
    const char *value = read_value(s);
    take(s);
    return value;
}

static const char *read_product(Sketch *s) {
    const char *value = read_factor(s);
    while (peek(s) == '*' || peek(s) == '/') {
        bool divides = take(s) == '/';
        const char *factor = read_factor(s);
        value = divides ? quotient(s->g, value, factor)
                        : combined(s->g, COMBINE_MULTIPLY, value, factor);
    }
    return value;
}

static bool accept_combiner(Sketch *s, Combiner *combiner) {
    static const char *const signs[] = {
        [COMBINE_ADD] = "+", [COMBINE_SUBTRACT] = "-", [COMBINE_MAX] = "^", [COMBINE_MIN] = "_"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (signs[i] && accept(s, signs[i])) {
            *combiner = (Combiner)i;
            return true;
        }
    }
    return false;
}

static const char *read_value(Sketch *s) {
    const char *value = read_product(s);
    for (Combiner combiner; accept_combiner(s, &combiner);)
        value = combined(s->g, combiner, value, read_product(s));
    return value;
}

/* What follows the target of an assignment. */
static void read_assignment(Sketch *s, ArrayCell target) {
    Combiner combiner;
    bool updates = accept_combiner(s, &combiner);
    take(s);
    const char *value = read_value(s);
    take(s);
    if (updates)
        value = combined(s->g, combiner, load_or_scalar(s, target), value);
    if (target.array)
        write_store(s->g, target, value);
}

typedef struct {
    unsigned char name;
    NestDomain domain;
} Header;

static Header read_header(Sketch *s) {
    Header header = {take(s), {.rank = 1, .steps = {sum_constant(1)}}};
    SumRange *span = &header.domain.spans[0];
    span->low = read_sum(s);
    span->high = read_sum(s);
    if (mutates(s))
        span->low.constant++;
    if (mutates(s))
        span->high.constant--;
    if (mutates(s) && chance(s->g, 40))
        header.domain.steps[0] = sum_constant(2);
    return header;
}

static void open_loop(Sketch *s, OpenNest *nest, const Header *header, bool is_down) {
    nest->sequential = 1;
    nest_open(s->g, nest, &header->domain);
    const SumRange *span = &header->domain.spans[0];
    LinearSum counter = sum_counter(nest->counters[0]);
    s->sums[header->name] =
        is_down ? sum_add(sum_add(sum_plus(span->high, -1), 1, span->low), -1, counter) : counter;
}

static void read_statements(Sketch *s);

static void read_loop(Sketch *s, bool is_down) {
    Header header = read_header(s);
    OpenNest nest = {0};
    open_loop(s, &nest, &header, is_down);
    take(s);
    read_statements(s);
    nest_close(s->g, &nest, NULL);
}

static void read_sum_loop(Sketch *s) {
    Generator *g = s->g;
    Header header = read_header(s);
    ArrayCell target = read_element(s);
    OpenNest nest = {0};
    if (!target.array || chance(g, 70)) {
        open_loop(s, &nest, &header, false);
        read_assignment(s, target);
        nest_close(g, &nest, NULL);
        return;
    }
    nest.init = load_or_scalar(s, target);
    accept_combiner(s, &nest.combiner);
    take(s);
    open_loop(s, &nest, &header, false);
    const char *term = read_value(s);
    take(s);
    write_store(g, target, nest_close(g, &nest, term));
}

static void read_conditional(Sketch *s) {
    open_if_not_negative(s->g, read_sum(s));
    ScopeMark scope = scope_open(s->g);
    take(s);
    read_statements(s);
    scope_close(s->g, &scope);
    end_region(s->g, "}");
}

static void read_statements(Sketch *s) {
    while (peek(s) && !accept(s, "}")) {
        if (accept(s, "for "))
            read_loop(s, false);
        else if (accept(s, "down "))
            read_loop(s, true);
        else if (accept(s, "sum "))
            read_sum_loop(s);
        else if (accept(s, "if "))
            read_conditional(s);
        else
            read_assignment(s, read_element(s));
    }
}

/* A size that is computed bounds the loops over an array of its largest value, as in C. */
static LinearSum extent_of(const Generator *g, size_t symbol) {
    int64_t most = g->symbols[symbol].most;
    return most < UNBOUNDED ? sum_constant(most) : sum_symbol(g, symbol);
}

static NamedArray *choose_array(Sketch *s, SymbolicShape shape, bool is_argument) {
    Generator *g = s->g;
    NamedArray *array = oddly(g) && chance(g, 50) ? find_array(g, shape, 0) : NULL;
    if (array && claim_array(g, array, true))
        return array;
    if (!g->is_callee && is_argument != mutates(s))
        return array_parameter(g, shape);
    if (is_argument)
        return write_producer(g, shape);
    array = array_allocate(g, shape);
    write_fill(g, array);
    return array;
}

static void read_arrays(Sketch *s, const LinearSum *extents) {
    while (peek(s) && s->at[1] == ':') {
        unsigned char name = take(s);
        SymbolicShape shape = {0};
        for (s->at++; *s->at != ' '; s->at++)
            shape.sizes[shape.rank++] = extents[strchr(size_names, *s->at) - size_names];
        s->arrays[name] = choose_array(s, shape, isupper(name));
    }
}

void write_sketch(Generator *g, const char *text) {
    Sketch *s = ARENA_NEW(g->arena, Sketch);
    s->g = g;
    s->at = text;
    LinearSum extents[SIZE_COUNT];
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        size_t symbol = chance(g, 70) ? i : 0;
        s->sums[(unsigned char)size_names[i]] = sum_symbol(g, symbol);
        extents[i] = extent_of(g, symbol);
    }
    /* Rows that outgrow even the tiny machine's caches. */
    if (!g->module->scale && chance(g, 12))
        s->sums['m'] = extents[1] = sum_constant(between(g, 24, 48));
    int64_t steps = between(g, 1, g->module->scale ? 24 : 5);
    s->sums['t'] = sum_plus(chance(g, 50) ? sum_symbol(g, STEP_SYMBOL) : sum_constant(1), steps);
    s->scalar = any_scalar(g);
    /* A fifth keeps a sum of five neighbours bounded. An even integer would lose its low bits. */
    s->small = element_constant(g, g->theme->element.is_float ? 2 : 3);
    read_arrays(s, extents);
    read_statements(s);
}
