/* The cost model: how often ops run, and what they cost on the machine. traffic.h has what they
 * move through the caches. Passes and reports ask it; correctness never does. */
#ifndef PLOOPT_ANALYSIS_COST_H
#define PLOOPT_ANALYSIS_COST_H

#include "analysis/estimate.h"

/* The mean trip count of a dimension, over the iterations of the loops around it. */
Estimate cost_trips(Analysis *analysis, Span span);

/* The same for all the dimensions of a loop together, or for any other op that iterates. 1 for an
 * op that does not. */
Estimate cost_iterations(Analysis *analysis, const Op *op);

/* How often the op runs in one run of `block`, which holds it at any depth. */
Estimate cost_runs(Analysis *analysis, const Op *op, const Block *block);

/* The same without the iterations that are known to take another branch of an scf.if. */
Estimate cost_runs_taken(Analysis *analysis, const Op *op, const Block *block);

/* Of one element of the op itself, where an addition costs 1. Constants and index arithmetic are
 * free, and loads and stores are no arithmetic. */
int64_t cost_arithmetic(const Machine *machine, const Op *op);

/* The elements that the op works on at once: those of its vector, or 1. */
double cost_lanes(const Op *op);

/* In scalar ops: an op on vectors counts for each lane. */
typedef struct {
    double arithmetic; /* the sum of cost_arithmetic */
    double accesses;   /* elements loaded and stored */
    double most;       /* of both together in the longest run, such as a triangle's longest row */
    Certainty certainty;
} Work;

static inline double work_total(Work work) { return work.arithmetic + work.accesses; }

/* The mean of one run of the op with its regions. Takes time in the op's size. */
Work cost_work(Analysis *analysis, const Op *op);

/* The same for one iteration of a loop. */
Work cost_iteration_work(Analysis *analysis, const Op *loop);

/* Whether the work of an iteration rises or falls along the loop, as in a triangle, so that equal
 * blocks of iterations would be unequal shares. */
bool cost_is_uneven(Analysis *analysis, const Op *loop);

/* Of a memref or tensor. */
Estimate cost_bytes(Analysis *analysis, Value *shaped);

/* Of one element. Anything but a scalar or a vector counts as a pointer. */
double cost_element_bytes(const Type *shaped);

#endif
