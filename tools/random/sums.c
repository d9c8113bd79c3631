/* Linear sums: what intervals prove about them, and the ways to spell them. */
#include "generator.h"

#include <inttypes.h>

LinearSum sum_constant(int64_t constant) { return (LinearSum){.constant = constant}; }

static LinearSum sum_variable(size_t variable) {
    LinearSum sum = {0};
    sum.factors[variable] = 1;
    return sum;
}

LinearSum sum_symbol(const Generator *g, size_t symbol) {
    return g->symbols[symbol].name ? sum_variable(symbol) : sum_constant(g->symbols[symbol].least);
}

LinearSum sum_counter(size_t counter) { return sum_variable(SYMBOL_COUNT + counter); }

LinearSum sum_plus(LinearSum sum, int64_t constant) {
    sum.constant += constant;
    return sum;
}

LinearSum sum_add(LinearSum a, int64_t factor, LinearSum b) {
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        a.factors[i] += factor * b.factors[i];
    return sum_plus(a, factor * b.constant);
}

int64_t sum_estimate(const Generator *g, LinearSum sum) {
    for (size_t i = g->counter_count; i-- > 0;)
        sum = sum_add(sum, sum.factors[SYMBOL_COUNT + i], g->counters[i].span.high);
    for (size_t i = 0; i < SYMBOL_COUNT; i++)
        sum.constant += sum.factors[i] * g->symbols[i].value;
    return sum.constant;
}

bool sum_equal(LinearSum a, LinearSum b) { return memcmp(&a, &b, sizeof a) == 0; }

bool sum_is_constant(LinearSum sum) { return sum_equal(sum, sum_constant(sum.constant)); }

bool sum_is_affine(const Generator *g, LinearSum sum) {
    for (size_t i = 0; i < g->counter_count; i++)
        if (sum.factors[SYMBOL_COUNT + i] && !g->counters[i].is_affine)
            return false;
    return true;
}

bool surely_ordered(const Generator *g, LinearSum smaller, LinearSum larger) {
    LinearSum gap = sum_add(larger, -1, smaller);
    for (size_t i = g->counter_count; i-- > 0;) {
        int64_t factor = gap.factors[SYMBOL_COUNT + i];
        const SumRange *span = &g->counters[i].span;
        if (factor)
            gap = sum_add(gap, factor, factor > 0 ? span->low : sum_plus(span->high, -1));
    }
    int64_t least = gap.constant;
    for (size_t i = 0; i < SYMBOL_COUNT; i++)
        least += gap.factors[i] * (gap.factors[i] > 0 ? g->symbols[i].least : g->symbols[i].most);
    return least >= 0;
}

bool surely_within(const Generator *g, LinearSum sum, SumRange span) {
    return surely_ordered(g, span.low, sum) && surely_ordered(g, sum_plus(sum, 1), span.high);
}

/* This admits accesses and divisions that are defined only because their loop runs. */
void assume_not_empty(Generator *g, SumRange span) {
    LinearSum length = sum_add(span.high, -1, span.low);
    for (size_t i = 0; i < SYMBOL_COUNT; i++) {
        LinearSum rest = sum_add(length, -1, sum_variable(i));
        if (sum_is_constant(rest) && g->symbols[i].least < 1 - rest.constant)
            g->symbols[i].least = 1 - rest.constant;
    }
}

static const char *variable_name(const Generator *g, size_t variable) {
    return variable < SYMBOL_COUNT ? g->symbols[variable].name
                                   : g->counters[variable - SYMBOL_COUNT].name;
}

static const char *spell(Generator *g, LinearSum sum, const char *const *names) {
    const char *text = NULL;
    for (size_t i = VARIABLE_COUNT; i-- > 0;) {
        if (!sum.factors[i])
            continue;
        const char *term = names[i];
        if (sum.factors[i] != 1)
            term = FORMAT(g, "%s * %" PRId64, term, sum.factors[i]);
        text = text ? FORMAT(g, "%s + %s", text, term) : term;
    }
    if (!text)
        return FORMAT(g, "%" PRId64, sum.constant);
    if (sum.constant < 0)
        return FORMAT(g, "%s - %" PRId64, text, -sum.constant);
    return sum.constant ? FORMAT(g, "%s + %" PRId64, text, sum.constant) : text;
}

const char *sum_inline(Generator *g, LinearSum sum) {
    const char *names[VARIABLE_COUNT] = {0};
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        if (sum.factors[i])
            names[i] = FORMAT(g, i < SYMBOL_COUNT ? "symbol(%s)" : "%s", variable_name(g, i));
    return spell(g, sum, names);
}

static const char *with_operands(Generator *g, const char *keyword, const char *arrow,
                                 const LinearSum *sums, size_t count, const char *relation) {
    const char *names[VARIABLE_COUNT] = {0}, *formals[] = {"", ""}, *actuals[] = {"", ""};
    unsigned counts[] = {0, 0};
    for (size_t i = 0; i < VARIABLE_COUNT; i++) {
        bool is_symbol = i < SYMBOL_COUNT, is_used = false;
        for (size_t s = 0; s < count; s++)
            is_used |= sums[s].factors[i] != 0;
        if (!is_used)
            continue;
        names[i] = FORMAT(g, "%c%u", is_symbol ? 's' : 'd', counts[is_symbol]++);
        formals[is_symbol] = joined(g, formals[is_symbol], names[i]);
        actuals[is_symbol] = joined(g, actuals[is_symbol], variable_name(g, i));
    }
    const char *results = "";
    for (size_t s = 0; s < count; s++)
        results = joined(g, results, spell(g, sums[s], names));
    return FORMAT(g, "%s<(%s)[%s] %s (%s%s)>(%s)[%s]", keyword, formals[0], formals[1], arrow,
                  results, relation, actuals[0], actuals[1]);
}

const char *sums_as_map(Generator *g, const LinearSum *sums, size_t count) {
    return with_operands(g, "affine_map", "->", sums, count, "");
}

const char *sums_as_set(Generator *g, LinearSum sum, bool is_equality) {
    return with_operands(g, "affine_set", ":", &sum, 1, is_equality ? " == 0" : " >= 0");
}

static const char *add_term(Generator *g, const char *total, int64_t factor, const char *term) {
    if (total && factor == -1)
        return let(g, "arith.subi %s, %s : index", total, term);
    if (factor != 1)
        term = let(g, "arith.muli %s, %s : index", term, integer_constant(g, factor, "index"));
    if (!total)
        return term;
    return let(g, "arith.addi %s, %s%s : index", total, term,
               chance(g, g->theme->extremes) ? " overflow<nsw>" : "");
}

const char *sum_value(Generator *g, LinearSum sum) {
    if (sum_is_constant(sum))
        return integer_constant(g, sum.constant, "index");
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        if (sum_equal(sum, sum_variable(i)))
            return variable_name(g, i);
    if (chance(g, 40))
        return let(g, "affine.apply %s", sums_as_map(g, &sum, 1));
    const char *total = NULL;
    for (size_t i = 0; i < VARIABLE_COUNT; i++)
        if (sum.factors[i])
            total = add_term(g, total, sum.factors[i], variable_name(g, i));
    if (!sum.constant)
        return total;
    int64_t sign = sum.constant < 0 && chance(g, 50) ? -1 : 1;
    return add_term(g, total, sign, integer_constant(g, sign * sum.constant, "index"));
}

const char *sums_extreme(Generator *g, const char *min_or_max, const LinearSum *sums,
                         size_t count) {
    if (count > 1 && chance(g, 60))
        return let(g, "affine.%s %s", min_or_max, sums_as_map(g, sums, count));
    const char *extreme = sum_value(g, sums[0]);
    for (size_t i = 1; i < count; i++)
        extreme = let(g, "arith.%ssi %s, %s : index", min_or_max, extreme, sum_value(g, sums[i]));
    return extreme;
}

const char *mixed_index(Generator *g, LinearSum sum) {
    return sum_is_constant(sum) ? FORMAT(g, "%" PRId64, sum.constant) : sum_value(g, sum);
}
