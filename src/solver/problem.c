/* Keeps a problem in normal form as rows are added. Overflow only ever weakens a constraint. */
#include "solver/problem.h"

#include "support/checked.h"

static const VariableRange EVERYTHING = {-UNBOUNDED, UNBOUNDED};

static bool is_finite(int64_t number) { return magnitude(number) < UNBOUNDED; }

/* Adds `factor * number` to `sum`. False if the result is not a finite number. */
static inline bool accumulate(int64_t *sum, int64_t factor, int64_t number) {
    int64_t product;
    return checked_mul(factor, number, &product) && checked_add(*sum, product, sum) &&
           is_finite(*sum);
}

/* Adds `factor * other` to `sum`. An end that overflows becomes open, and the result is false. */
static inline bool interval_accumulate(VariableRange *sum, int64_t factor, VariableRange other) {
    if (factor < 0) {
        factor = -factor;
        other = interval_negate(other);
    }
    bool has_min = interval_has_min(*sum) && interval_has_min(other);
    bool has_max = interval_has_max(*sum) && interval_has_max(other);
    bool keeps_min = has_min && accumulate(&sum->min, factor, other.min);
    bool keeps_max = has_max && accumulate(&sum->max, factor, other.max);
    if (!keeps_min)
        sum->min = -UNBOUNDED;
    if (!keeps_max)
        sum->max = UNBOUNDED;
    return has_min == keeps_min && has_max == keeps_max;
}

/* Returns whether `bounds` changed. */
static bool intersect(Problem *problem, VariableRange *bounds, VariableRange other) {
    bool is_tighter = other.min > bounds->min || other.max < bounds->max;
    if (other.min > bounds->min)
        bounds->min = other.min;
    if (other.max < bounds->max)
        bounds->max = other.max;
    problem->is_empty |= bounds->min > bounds->max;
    return is_tighter;
}

static Term *new_terms(const Problem *problem, size_t count) {
    return arena_alloc_uninitialized(problem->arena, count * sizeof(Term));
}

static bool has_fixed_variable(const Problem *problem, const Row *row) {
    for (size_t i = 0; i < row->count; i++)
        if (interval_is_point(problem->box[row->terms[i].variable]))
            return true;
    return false;
}

static void fold_fixed_variables(Problem *problem, Row *row) {
    Term *terms = new_terms(problem, row->count);
    size_t count = 0;
    for (size_t i = 0; i < row->count; i++) {
        Term term = row->terms[i];
        VariableRange value = problem->box[term.variable];
        if (interval_is_point(value))
            problem->is_relaxed |= !interval_accumulate(&row->bounds, -term.coefficient, value);
        else
            terms[count++] = term;
    }
    row->terms = terms;
    row->count = count;
}

/* Rounding the ends inwards is what tells integers from rationals. */
static void normalize(const Problem *problem, Row *row) {
    uint64_t common = magnitude(row->terms[0].coefficient);
    for (size_t i = 1; i < row->count && common != 1; i++)
        common = gcd(magnitude(row->terms[i].coefficient), common);
    bool is_negated = row->terms[0].coefficient < 0;
    if (common == 1 && !is_negated)
        return;
    int64_t divisor = (int64_t)common;
    Term *terms = new_terms(problem, row->count);
    for (size_t i = 0; i < row->count; i++) {
        terms[i] = row->terms[i];
        if (divisor != 1)
            terms[i].coefficient /= divisor;
        if (is_negated)
            terms[i].coefficient = -terms[i].coefficient;
    }
    row->terms = terms;
    if (is_negated)
        row->bounds = interval_negate(row->bounds);
    if (divisor != 1 && interval_has_min(row->bounds))
        row->bounds.min = ceil_div(row->bounds.min, divisor);
    if (divisor != 1 && interval_has_max(row->bounds))
        row->bounds.max = floor_div(row->bounds.max, divisor);
}

/* Opens the ends that the box implies, and returns whether the row still says anything. */
static bool compare_with_box(Problem *problem, Row *row) {
    VariableRange reach = {0, 0};
    for (size_t i = 0; i < row->count && !interval_is_everything(reach); i++)
        interval_accumulate(&reach, row->terms[i].coefficient,
                            problem->box[row->terms[i].variable]);
    problem->is_empty |= reach.min > row->bounds.max || reach.max < row->bounds.min;
    if (interval_is_point(row->bounds))
        return row->count > 0;
    if (reach.min >= row->bounds.min)
        row->bounds.min = -UNBOUNDED;
    if (reach.max <= row->bounds.max)
        row->bounds.max = UNBOUNDED;
    return !interval_is_everything(row->bounds);
}

static bool same_terms(const Row *a, const Row *b) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->terms[i].variable != b->terms[i].variable ||
            a->terms[i].coefficient != b->terms[i].coefficient)
            return false;
    return true;
}

void problem_add(Problem *problem, Row row) {
    if (has_fixed_variable(problem, &row))
        fold_fixed_variables(problem, &row);
    if (row.count > 0)
        normalize(problem, &row);
    problem->is_empty |= row.bounds.min > row.bounds.max;
    if (row.count == 1) {
        VariableRange *bounds = &problem->box[row.terms[0].variable];
        problem->is_box_tighter |= intersect(problem, bounds, row.bounds);
        return;
    }
    if (problem->is_empty || !compare_with_box(problem, &row) || row.count == 0)
        return;
    *problem->budget -= (int64_t)problem->rows.count;
    for (size_t i = 0; i < problem->rows.count; i++) {
        if (same_terms(&problem->rows.items[i], &row)) {
            intersect(problem, &problem->rows.items[i].bounds, row.bounds);
            return;
        }
    }
    VEC_PUSH(problem->arena, &problem->rows, row);
}

void problem_add_combination(Problem *problem, int64_t a_factor, const Row *a, int64_t b_factor,
                             const Row *b, int64_t margin) {
    *problem->budget -= (int64_t)(a->count + b->count);
    Row row = {.bounds = {margin, -margin}};
    problem->is_relaxed |= !interval_accumulate(&row.bounds, a_factor, a->bounds);
    problem->is_relaxed |= !interval_accumulate(&row.bounds, b_factor, b->bounds);
    if (interval_is_everything(row.bounds))
        return;
    Term *terms = new_terms(problem, a->count + b->count);
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        uint32_t in_a = i < a->count ? a->terms[i].variable : UINT32_MAX;
        uint32_t in_b = j < b->count ? b->terms[j].variable : UINT32_MAX;
        Term sum = {in_a < in_b ? in_a : in_b, 0};
        if ((in_a <= in_b && !accumulate(&sum.coefficient, a_factor, a->terms[i++].coefficient)) ||
            (in_b <= in_a && !accumulate(&sum.coefficient, b_factor, b->terms[j++].coefficient))) {
            problem->is_relaxed = true;
            return;
        }
        if (sum.coefficient != 0)
            terms[row.count++] = sum;
    }
    row.terms = terms;
    problem_add(problem, row);
}

void problem_settle(Problem *problem) {
    while (problem->is_box_tighter && !problem->is_empty && !problem_is_over_budget(problem)) {
        problem->is_box_tighter = false;
        *problem->budget -= (int64_t)problem->rows.count;
        for (size_t i = problem->rows.count; i-- > 0;) {
            Row *row = &problem->rows.items[i];
            bool is_stale = has_fixed_variable(problem, row);
            if (!is_stale && compare_with_box(problem, row))
                continue;
            Row removed = *row;
            *row = problem->rows.items[--problem->rows.count];
            if (is_stale)
                problem_add(problem, removed);
        }
    }
}

Row problem_variable_row(const Problem *problem, uint32_t variable, VariableRange bounds) {
    Term *term = new_terms(problem, 1);
    *term = (Term){variable, 1};
    return (Row){term, 1, bounds};
}

/* Sorts by insertion, as constraints are short, and merges the terms of each variable. */
static bool collect_terms(Problem *problem, const Constraint *constraint, Row *row) {
    Term *terms = new_terms(problem, constraint->term_count);
    size_t count = 0;
    for (size_t i = 0; i < constraint->term_count; i++) {
        Term term = constraint->terms[i];
        size_t at = count;
        while (at > 0 && terms[at - 1].variable > term.variable)
            at--;
        *problem->budget -= (int64_t)(count - at);
        if (problem_is_over_budget(problem) || !is_finite(term.coefficient))
            return false;
        if (at == 0 || terms[at - 1].variable != term.variable) {
            for (size_t j = count++; j > at; j--)
                terms[j] = terms[j - 1];
            terms[at] = term;
        } else if (!accumulate(&terms[at - 1].coefficient, 1, term.coefficient)) {
            return false;
        }
    }
    for (size_t i = 0; i < count; i++)
        if (terms[i].coefficient != 0)
            terms[row->count++] = terms[i];
    row->terms = terms;
    return true;
}

static void load_constraint(Problem *problem, const Constraint *constraint) {
    Row row = {0};
    if (!is_finite(constraint->constant) || !collect_terms(problem, constraint, &row)) {
        problem->is_relaxed = true;
        return;
    }
    row.bounds.min = -constraint->constant;
    row.bounds.max = constraint->is_equality ? row.bounds.min : UNBOUNDED;
    problem_add(problem, row);
}

Problem problem_load(const System *system, int64_t *budget) {
    Problem problem = {.arena = system->arena, .variable_count = system->variable_count};
    problem.budget = budget;
    problem.box = ARENA_ARRAY(system->arena, VariableRange, system->variable_count);
    for (uint32_t variable = 0; variable < system->variable_count; variable++)
        problem.box[variable] = EVERYTHING;
    /* The box comes first, as it makes many rows needless. */
    for (size_t i = 0; i < system->constraints.count; i++)
        if (system->constraints.items[i].term_count <= 1)
            load_constraint(&problem, &system->constraints.items[i]);
    problem.is_box_tighter = false;
    for (size_t i = 0; i < system->constraints.count && !problem.is_empty; i++)
        if (system->constraints.items[i].term_count > 1)
            load_constraint(&problem, &system->constraints.items[i]);
    return problem;
}

Problem problem_copy(const Problem *problem) {
    Problem copy = *problem;
    *problem->budget -= (int64_t)(problem->variable_count + problem->rows.count);
    copy.box = arena_copy(copy.arena, problem->box, copy.variable_count * sizeof(VariableRange));
    copy.rows.items = arena_copy(copy.arena, problem->rows.items, copy.rows.count * sizeof(Row));
    copy.rows.capacity = copy.rows.count;
    return copy;
}
