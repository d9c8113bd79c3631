/* Whether two accesses may touch one element, and how many iterations apart.
 * Whatever is not proved counts as possible. */
#ifndef PLOOPT_ANALYSIS_DEPENDENCE_H
#define PLOOPT_ANALYSIS_DEPENDENCE_H

#include "analysis/access.h"
#include "solver/solver.h"

/* A quantity, such as an iteration's number, as each of the two accesses sees it. */
typedef struct {
    const Linear *first, *second;
} LinearPair;

typedef struct {
    /* A value defined inside an access's scope may be different for the two, and any other value
     * is the same for both. A NULL scope holds nothing. */
    const Op *first_scope, *second_scope;
    const LinearPair *equal; /* only runs of the accesses that agree in these count */
    size_t equal_count;
    LinearPair later;    /* if set, only runs count where its second exceeds its first */
    LinearPair measured; /* the distance is its second minus its first */
    Interval harmless;   /* no work goes into narrowing an answer that lies within this */
} DependenceQuery;

/* Holds every distance at which the two touch one element, whether or not either writes. */
Range dependence_distance(Analysis *analysis, const Access *first, const Access *second,
                          const DependenceQuery *query);

static inline bool range_within(Range range, Interval interval) {
    return range.is_empty || ((range.has_min ? range.min : INT64_MIN) >= interval.min &&
                              (range.has_max ? range.max : INT64_MAX) <= interval.max);
}

/* Whether they may touch one element at any two times in one run of `scope`. With a NULL scope,
 * whether they may when every value is the same for both, as in straight-line code. */
bool accesses_may_overlap(Analysis *analysis, const Access *a, const Access *b, const Op *scope);

/* The evidence against a transformation. `source` is NULL where there is none. */
typedef struct {
    const Access *source, *sink;
    Range distance;
} Dependence;

/* A dependence between two accesses of the footprint, which is that of `scope`, that is not
 * between runs with one value of `iv`. The variable belongs to `scope` or to a loop inside it that
 * holds all the accesses. Buffers allocated inside its loop are private to an iteration.
 * The caller sees to `footprint->unknown` and to carried values. */
Dependence dependence_across(Analysis *analysis, const Footprint *footprint, const Op *scope,
                             Value *iv);

/* For remarks: "8:5". */
const char *op_place_describe(Analysis *analysis, const Op *op);

/* For remarks: "%t". */
const char *buffer_describe(Analysis *analysis, const Value *memref);

/* For remarks: "the store to %t at 8:5". */
const char *access_describe(Analysis *analysis, const Access *access);

/* For remarks: "distance -1", "distance 0 to 7" or "distance unknown". */
const char *distance_describe(Analysis *analysis, Range distance);

#endif
