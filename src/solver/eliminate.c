/* Equalities go by substitution, and inequalities by Fourier-Motzkin elimination. */
#include "solver/eliminate.h"

#include "support/checked.h"

#include <assert.h>

typedef VEC(Row) Rows;

/* Takes out all that mentions the variable, including its interval in the box. */
static Rows take_rows(Problem *problem, uint32_t variable) {
    Rows taken = {0};
    size_t left = 0;
    *problem->budget -= (int64_t)problem->rows.count;
    for (size_t i = 0; i < problem->rows.count; i++) {
        Row row = problem->rows.items[i];
        if (row_coefficient(&row, variable) != 0)
            VEC_PUSH(problem->arena, &taken, row);
        else
            problem->rows.items[left++] = row;
    }
    problem->rows.count = left;
    VariableRange *bounds = &problem->box[variable];
    if (!interval_is_everything(*bounds))
        VEC_PUSH(problem->arena, &taken, problem_variable_row(problem, variable, *bounds));
    *bounds = (VariableRange){-UNBOUNDED, UNBOUNDED};
    return taken;
}

/* Adds to each row `sign * change`, times the row's coefficient of the variable. */
static void substitute(Problem *problem, uint32_t variable, int64_t sign, const Row *change) {
    Rows rows = take_rows(problem, variable);
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        if (row->terms != change->terms)
            problem_add_combination(problem, 1, row, sign * row_coefficient(row, variable), change,
                                    0);
    }
}

/* The smallest coefficient; among equals a variable outside the box, which leaves no row behind. */
static const Term *choose_pivot(const Problem *problem, const Row *row, uint32_t kept) {
    const Term *best = NULL;
    for (const Term *term = row->terms; term < row->terms + row->count; term++) {
        if (term->variable == kept)
            continue;
        if (!best || magnitude(term->coefficient) < magnitude(best->coefficient) ||
            (magnitude(term->coefficient) == magnitude(best->coefficient) &&
             interval_is_everything(problem->box[term->variable])))
            best = term;
    }
    return best;
}

/* A step of Euclid's algorithm. With a * x the pivot, writing x - (b / a) * y for x maps integers
 * one to one, and leaves b % a as the coefficient of each other y. */
static void reduce_coefficients(Problem *problem, const Row *equality, Term pivot) {
    Term *quotients = ARENA_ARRAY(problem->arena, Term, equality->count);
    Row change = {.terms = quotients};
    for (size_t i = 0; i < equality->count; i++) {
        Term term = equality->terms[i];
        term.coefficient /= pivot.coefficient;
        if (term.variable != pivot.variable && term.coefficient != 0)
            quotients[change.count++] = term;
    }
    substitute(problem, pivot.variable, -1, &change);
}

/* Solves an equality for a variable, or brings one closer to that. False if there is none. */
static bool eliminate_equality(Problem *problem, uint32_t kept) {
    Row hard = {0};
    for (size_t i = 0; i < problem->rows.count; i++) {
        Row row = problem->rows.items[i];
        if (!interval_is_point(row.bounds))
            continue;
        Term pivot = *choose_pivot(problem, &row, kept);
        if (magnitude(pivot.coefficient) == 1) {
            substitute(problem, pivot.variable, -pivot.coefficient, &row);
            return true;
        }
        /* With one other variable, the row puts the kept one on a stride and can't be solved. */
        if (hard.count == 0 && (row.count > 2 || row_coefficient(&row, kept) == 0))
            hard = row;
    }
    if (hard.count > 0)
        reduce_coefficients(problem, &hard, *choose_pivot(problem, &hard, kept));
    return hard.count > 0;
}

/* Whether the row admits an integer value of a variable whatever the other variables are. */
static bool spans_coefficient(const Row *row, int64_t coefficient) {
    return interval_width(row->bounds) >= magnitude(coefficient) - 1;
}

/* From L <= a * x and b * x <= U follows b * L <= a * U. An integer x is sure to exist where the
 * two sides are (a - 1) * (b - 1) apart. */
static void combine_pair(Problem *problem, uint32_t variable, const Row *first, const Row *second,
                         Shadow shadow) {
    int64_t a = row_coefficient(first, variable), b = row_coefficient(second, variable);
    int64_t a_size = a < 0 ? -a : a, b_size = b < 0 ? -b : b, margin = 0;
    assert(a_size > 0 && b_size > 0);
    if (a_size != 1 && b_size != 1) {
        int64_t common = (int64_t)gcd((uint64_t)a_size, (uint64_t)b_size);
        if (shadow == SHADOW_DARK &&
            (!checked_mul(a_size - 1, b_size - 1, &margin) || margin == UNBOUNDED)) {
            problem->is_relaxed = true;
            return;
        }
        margin = ceil_div(margin, common);
        a /= common;
        b /= common;
    }
    problem_add_combination(problem, b, first, -a, second, margin);
}

void eliminate_variable(Problem *problem, uint32_t variable, Shadow shadow) {
    Rows rows = take_rows(problem, variable);
    for (size_t i = 0; i < rows.count; i++) {
        const Row *row = &rows.items[i];
        if (shadow == SHADOW_DARK && !spans_coefficient(row, row_coefficient(row, variable)))
            problem->is_empty = true;
        for (size_t j = 0; j < i && !problem->is_empty && !problem_is_over_budget(problem); j++)
            combine_pair(problem, variable, row, &rows.items[j], shadow);
    }
}

/* How a variable is bounded. A bound is steep if the coefficient is not 1 or -1. */
typedef struct {
    uint32_t lower, upper, steep_lower, steep_upper;
    uint32_t spanning; /* steep rows that bound it on both sides and always leave it a value */
    uint64_t largest;  /* coefficient */
} Tally;

static void tally_row(Tally *tallies, const Row *row) {
    for (size_t i = 0; i < row->count; i++) {
        int64_t coefficient = row->terms[i].coefficient;
        Tally *tally = &tallies[row->terms[i].variable];
        VariableRange bounds = coefficient > 0 ? row->bounds : interval_negate(row->bounds);
        bool is_lower = interval_has_min(bounds), is_upper = interval_has_max(bounds);
        tally->lower += is_lower;
        tally->upper += is_upper;
        if (magnitude(coefficient) > tally->largest)
            tally->largest = magnitude(coefficient);
        if (magnitude(coefficient) > 1) {
            tally->steep_lower += is_lower;
            tally->steep_upper += is_upper;
            tally->spanning += is_lower && is_upper && spans_coefficient(row, coefficient);
        }
    }
}

static bool tally_is_exact(const Tally *tally) {
    return tally->steep_lower == 0 || tally->steep_upper == 0 ||
           (tally->steep_lower == 1 && tally->steep_upper == 1 && tally->spanning == 1);
}

typedef struct {
    uint32_t variable;
    bool is_exact;
    int64_t growth; /* in the number of bounds */
    uint64_t largest;
} Elimination;

static bool is_better(Elimination a, Elimination b) {
    if (a.is_exact != b.is_exact)
        return a.is_exact;
    if (!a.is_exact && a.largest != b.largest)
        return a.largest < b.largest;
    return a.growth < b.growth;
}

static Elimination choose_variable(Problem *problem, uint32_t kept) {
    ArenaMark mark = arena_mark(problem->arena);
    Tally *tallies = ARENA_ARRAY(problem->arena, Tally, problem->variable_count);
    *problem->budget -= (int64_t)(problem->variable_count + problem->rows.count);
    for (size_t i = 0; i < problem->rows.count; i++)
        tally_row(tallies, &problem->rows.items[i]);
    Elimination best = {.variable = NO_VARIABLE};
    for (uint32_t variable = 0; variable < problem->variable_count; variable++) {
        const Tally *tally = &tallies[variable];
        if (tally->largest == 0 || variable == kept)
            continue;
        int64_t lower = tally->lower + interval_has_min(problem->box[variable]);
        int64_t upper = tally->upper + interval_has_max(problem->box[variable]);
        Elimination choice = {variable, tally_is_exact(tally), lower * upper - lower - upper,
                              tally->largest};
        if (best.variable == NO_VARIABLE || is_better(choice, best))
            best = choice;
    }
    arena_release(problem->arena, mark);
    return best;
}

uint32_t eliminate_exactly(Problem *problem, uint32_t kept) {
    for (;;) {
        problem_settle(problem);
        if (problem->is_empty || problem->rows.count == 0 || problem_is_over_budget(problem))
            return NO_VARIABLE;
        if (eliminate_equality(problem, kept))
            continue;
        Elimination choice = choose_variable(problem, kept);
        if (!choice.is_exact)
            return choice.variable;
        eliminate_variable(problem, choice.variable, SHADOW_REAL);
    }
}

void eliminate_all(Problem *problem, uint32_t kept, Shadow shadow) {
    for (uint32_t next; (next = eliminate_exactly(problem, kept)) != NO_VARIABLE;)
        eliminate_variable(problem, next, shadow);
}
