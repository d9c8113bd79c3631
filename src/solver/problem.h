/* The solver's working form of a system: an interval for each variable (the box), and rows that
 * hold a sum of two or more terms within an interval. Equal and opposite constraints share a row,
 * so the weaker ones vanish and an equality shows as an interval of one point. */
#ifndef PLOOPT_SOLVER_PROBLEM_H
#define PLOOPT_SOLVER_PROBLEM_H

#include "solver/solver.h"

/* An open end is UNBOUNDED or its negation. Every other number lies strictly between the two, so
 * negating one never overflows. */
#define UNBOUNDED INT64_MAX

typedef struct {
    int64_t min, max;
} VariableRange;

static inline bool interval_has_min(VariableRange interval) { return interval.min != -UNBOUNDED; }
static inline bool interval_has_max(VariableRange interval) { return interval.max != UNBOUNDED; }
static inline bool interval_is_point(VariableRange interval) {
    return interval.min == interval.max;
}

static inline bool interval_is_everything(VariableRange interval) {
    return !interval_has_min(interval) && !interval_has_max(interval);
}

/* One less than the number of its points, or UINT64_MAX. */
static inline uint64_t interval_width(VariableRange interval) {
    bool is_finite = interval_has_min(interval) && interval_has_max(interval);
    return is_finite ? (uint64_t)interval.max - (uint64_t)interval.min : UINT64_MAX;
}

static inline VariableRange interval_negate(VariableRange interval) {
    return (VariableRange){-interval.max, -interval.min};
}

/* Terms are sorted by variable, are never 0, and never change once a problem holds them. */
typedef struct {
    const Term *terms;
    size_t count;
    VariableRange bounds;
} Row;

typedef struct {
    Arena *arena;
    int64_t *budget; /* steps left, shared with every copy */
    uint32_t variable_count;
    VariableRange *box;
    VEC(Row) rows; /* each with coprime coefficients, the first of them positive */
    bool is_empty;
    bool is_relaxed;     /* a constraint overflowed and was dropped, so solutions may be false */
    bool is_box_tighter; /* than when the rows were last compared with it */
} Problem;

Problem problem_load(const System *system, int64_t *budget);
Problem problem_copy(const Problem *problem);

static inline bool problem_is_over_budget(const Problem *problem) { return *problem->budget < 0; }

void problem_add(Problem *problem, Row row);

/* Adds `a_factor * a + b_factor * b`, with both ends of its interval moved in by `margin`. */
void problem_add_combination(Problem *problem, int64_t a_factor, const Row *a, int64_t b_factor,
                             const Row *b, int64_t margin);

/* Brings the rows up to date with the box: folds in fixed variables, and drops implied bounds. */
void problem_settle(Problem *problem);

/* A row that holds one variable within `bounds`. */
Row problem_variable_row(const Problem *problem, uint32_t variable, VariableRange bounds);

/* 0 if the variable is not in the row. */
static inline int64_t row_coefficient(const Row *row, uint32_t variable) {
    for (size_t i = 0; i < row->count && row->terms[i].variable <= variable; i++)
        if (row->terms[i].variable == variable)
            return row->terms[i].coefficient;
    return 0;
}

#endif
