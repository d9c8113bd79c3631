/* Removing variables from a problem, after Pugh's Omega test. */
#ifndef PLOOPT_SOLVER_ELIMINATE_H
#define PLOOPT_SOLVER_ELIMINATE_H

#include "solver/problem.h"

#define NO_VARIABLE UINT32_MAX

/* The real shadow of a problem holds every point that has an integer solution above it, and the
 * dark shadow holds only such points. */
typedef enum { SHADOW_REAL, SHADOW_DARK } Shadow;

/* Removes the variables, other than `kept`, whose two shadows are the same. Returns the best one
 * to remove next, or NO_VARIABLE once no row is left, the problem is empty or the budget is spent.
 */
uint32_t eliminate_exactly(Problem *problem, uint32_t kept);

/* Replaces the problem by its shadow along one variable. */
void eliminate_variable(Problem *problem, uint32_t variable, Shadow shadow);

/* Removes every variable but `kept` from the rows. */
void eliminate_all(Problem *problem, uint32_t kept, Shadow shadow);

#endif
