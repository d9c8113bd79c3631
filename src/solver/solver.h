/* Systems of integer linear constraints. Arithmetic is checked and work is counted, so any
 * question may be answered "unknown", but never wrongly. */
#ifndef PLOOPT_SOLVER_SOLVER_H
#define PLOOPT_SOLVER_SOLVER_H

#include "support/arena.h"
#include "support/vec.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t variable; /* from 0; keep them dense */
    int64_t coefficient;
} Term;

/* The terms plus the constant are 0, or at least 0. A variable may occur in several terms. */
typedef struct {
    const Term *terms;
    size_t term_count;
    int64_t constant;
    bool is_equality;
} Constraint;

/* Starts as `(System){.arena = arena}`. Lowering `constraints.count` takes the newest back.
 * The questions below use the arena for scratch and leave it as they found it. */
typedef struct {
    Arena *arena;
    VEC(Constraint) constraints;
    uint32_t variable_count;
} System;

static inline uint32_t system_new_variable(System *system) { return system->variable_count++; }

/* Copies the terms. */
void system_add(System *system, Constraint constraint);

typedef enum { SOLVER_EMPTY, SOLVER_SOLVABLE, SOLVER_UNKNOWN } Solvability;

/* Whether integers satisfy all the constraints. */
Solvability system_solve(const System *system);

/* No solution lies outside the range, though its ends need not be reached. */
typedef struct {
    bool is_empty;
    bool has_min, has_max;
    int64_t min, max;
} Range;

/* Projects the system onto one variable. */
Range system_range(const System *system, uint32_t variable);

#endif
