/* Decides a system. Exact elimination settles nearly all that dependence tests ask. The rest is
 * caught between its real and its dark shadow, and where those disagree it is split into cases. */
#include "solver/solver.h"

#include "solver/eliminate.h"
#include "support/checked.h"

/* Steps for one question, each about the cost of visiting a row or a term. */
enum { BUDGET = 400000 };

void system_add(System *system, Constraint constraint) {
    constraint.terms =
        arena_copy(system->arena, constraint.terms, constraint.term_count * sizeof(Term));
    VEC_PUSH(system->arena, &system->constraints, constraint);
}

/* For a problem that elimination has finished with. */
static Solvability verdict(const Problem *problem) {
    if (problem->is_empty)
        return SOLVER_EMPTY;
    bool is_doubtful = problem->is_relaxed || problem_is_over_budget(problem);
    return is_doubtful ? SOLVER_UNKNOWN : SOLVER_SOLVABLE;
}

/* The answer for the union of two cases. */
static Solvability either(Solvability a, Solvability b) {
    return a == SOLVER_SOLVABLE || b == SOLVER_EMPTY ? a : b;
}

static Solvability solve_shadow(const Problem *problem, Shadow shadow) {
    ArenaMark mark = arena_mark(problem->arena);
    Problem copy = problem_copy(problem);
    eliminate_all(&copy, NO_VARIABLE, shadow);
    arena_release(problem->arena, mark);
    return verdict(&copy);
}

/* Answers without splitting into cases, if it can. */
static Solvability estimate(const Problem *problem) {
    if (solve_shadow(problem, SHADOW_REAL) == SOLVER_EMPTY)
        return SOLVER_EMPTY;
    return solve_shadow(problem, SHADOW_DARK) == SOLVER_SOLVABLE ? SOLVER_SOLVABLE : SOLVER_UNKNOWN;
}

static Solvability decide(Problem *problem);

static Solvability solve_with(const Problem *problem, Row row) {
    ArenaMark mark = arena_mark(problem->arena);
    Problem copy = problem_copy(problem);
    problem_add(&copy, row);
    Solvability answer = decide(&copy);
    arena_release(problem->arena, mark);
    return answer;
}

/* Looks for a solution within a finite row by halving it, down to equalities. */
static Solvability search_slab(const Problem *problem, Row slab) {
    if (problem_is_over_budget(problem))
        return SOLVER_UNKNOWN;
    if (interval_is_point(slab.bounds))
        return solve_with(problem, slab);
    ArenaMark mark = arena_mark(problem->arena);
    Problem copy = problem_copy(problem);
    problem_add(&copy, slab);
    Solvability answer = solve_shadow(&copy, SHADOW_REAL);
    arena_release(problem->arena, mark);
    if (answer == SOLVER_EMPTY)
        return answer;
    Row low = slab, high = slab;
    low.bounds.max = slab.bounds.min + (int64_t)(interval_width(slab.bounds) / 2);
    high.bounds.min = low.bounds.max + 1;
    answer = search_slab(problem, low);
    return answer == SOLVER_SOLVABLE ? answer : either(answer, search_slab(problem, high));
}

/* Of the rows, and of the variables in them. */
static Row narrowest_slab(const Problem *problem) {
    Row best = problem->rows.items[0];
    for (size_t i = 0; i < problem->rows.count; i++) {
        const Row *row = &problem->rows.items[i];
        if (interval_width(row->bounds) < interval_width(best.bounds))
            best = *row;
        for (size_t j = 0; j < row->count; j++) {
            uint32_t variable = row->terms[j].variable;
            if (interval_width(problem->box[variable]) < interval_width(best.bounds))
                best = problem_variable_row(problem, variable, problem->box[variable]);
        }
    }
    return best;
}

/* A solution outside the dark shadow lies close to a lower bound: if that is L <= a * x, then
 * a * x <= L + a - 2. This searches that splinter of one row. */
static Solvability search_splinter(const Problem *problem, Row row, uint32_t variable) {
    int64_t coefficient = row_coefficient(&row, variable);
    VariableRange bounds = coefficient > 0 ? row.bounds : interval_negate(row.bounds);
    if (magnitude(coefficient) < 2 || !interval_has_min(bounds))
        return SOLVER_EMPTY;
    if (!checked_add(bounds.min, (int64_t)magnitude(coefficient) - 2, &bounds.max) ||
        !interval_has_max(bounds))
        return SOLVER_UNKNOWN;
    row.bounds = coefficient > 0 ? bounds : interval_negate(bounds);
    return search_slab(problem, row);
}

static uint64_t splinter_size(const Problem *problem, uint32_t variable) {
    uint64_t size = 0;
    for (size_t i = 0; i < problem->rows.count && size < UNBOUNDED; i++)
        size += magnitude(row_coefficient(&problem->rows.items[i], variable));
    return size;
}

/* Uses the problem up. */
static Solvability decide(Problem *problem) {
    uint32_t variable = eliminate_exactly(problem, NO_VARIABLE);
    if (variable == NO_VARIABLE)
        return verdict(problem);
    Solvability answer = estimate(problem);
    if (answer != SOLVER_UNKNOWN)
        return answer;
    Row slab = narrowest_slab(problem);
    if (interval_width(slab.bounds) < splinter_size(problem, variable))
        return search_slab(problem, slab);
    answer = SOLVER_EMPTY;
    for (size_t i = 0; i < problem->rows.count && answer != SOLVER_SOLVABLE; i++)
        answer = either(answer, search_splinter(problem, problem->rows.items[i], variable));
    if (answer == SOLVER_SOLVABLE)
        return answer;
    eliminate_variable(problem, variable, SHADOW_DARK);
    return either(answer, decide(problem));
}

Solvability system_solve(const System *system) {
    ArenaMark mark = arena_mark(system->arena);
    int64_t budget = BUDGET;
    Problem problem = problem_load(system, &budget);
    Solvability answer = decide(&problem);
    arena_release(system->arena, mark);
    return answer;
}

/* Raises a lower bound on `sign * variable` past values that have no solution, in strides that
 * double until one holds a solution and then halve. */
static int64_t raise_bound(const Problem *problem, uint32_t variable, int64_t sign, int64_t bound) {
    bool is_growing = true;
    for (int64_t stride = 1; stride > 0 && !problem_is_over_budget(problem);) {
        int64_t next = 0;
        bool is_gap = checked_add(bound, stride, &next) && next != UNBOUNDED;
        if (is_gap) {
            VariableRange values = {bound, next - 1};
            values = sign > 0 ? values : interval_negate(values);
            is_gap = solve_with(problem, problem_variable_row(problem, variable, values)) ==
                     SOLVER_EMPTY;
        }
        if (is_gap)
            bound = next;
        is_growing = is_growing && is_gap && stride <= INT64_MAX / 2;
        stride = is_growing ? stride * 2 : stride / 2;
    }
    return bound;
}

static Range project(Problem *problem, uint32_t variable) {
    bool is_exact = eliminate_exactly(problem, variable) == NO_VARIABLE;
    Problem shadow = is_exact ? *problem : problem_copy(problem);
    eliminate_all(&shadow, variable, SHADOW_REAL);
    VariableRange bounds = shadow.box[variable];
    if (shadow.is_empty ||
        (!is_exact &&
         solve_with(problem, problem_variable_row(problem, variable, bounds)) == SOLVER_EMPTY))
        return (Range){.is_empty = true};
    Range range = {.has_min = interval_has_min(bounds), .has_max = interval_has_max(bounds)};
    if (range.has_min)
        range.min = is_exact ? bounds.min : raise_bound(problem, variable, 1, bounds.min);
    if (range.has_max)
        range.max = is_exact ? bounds.max : -raise_bound(problem, variable, -1, -bounds.max);
    if (range.has_min && range.has_max && range.min > range.max)
        return (Range){.is_empty = true};
    return range;
}

Range system_range(const System *system, uint32_t variable) {
    ArenaMark mark = arena_mark(system->arena);
    int64_t budget = BUDGET;
    Problem problem = problem_load(system, &budget);
    Range range = project(&problem, variable);
    arena_release(system->arena, mark);
    return range;
}
