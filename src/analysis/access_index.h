/* Accesses by storage, so that only those that may overlap are ever compared. */
#ifndef PLOOPT_ANALYSIS_ACCESS_INDEX_H
#define PLOOPT_ANALYSIS_ACCESS_INDEX_H

#include "analysis/access.h"

/* Comparing stops, with the answer "unknown", at this many pairs for each access. That keeps the
 * time linear in a body that goes over one buffer thousands of times. */
enum { MAX_PAIRS_PER_ACCESS = 256 };

typedef VEC(const Access *) AccessList;

/* Starts as `(AccessIndex){.by_storage.arena = arena}`. */
typedef struct {
    AccessList all;
    Map by_storage;
    bool has_unknown_storage;
} AccessIndex;

/* Leaves out an access that repeats a recent one: the same effects on the same element. */
void access_index_add(AccessIndex *index, const Access *access);

AccessIndex access_index_of(Arena *arena, const Footprint *footprint);

/* Includes all that may overlap the access where either writes, and in any case one of its storage.
 * The list lasts until the next call. */
AccessList access_index_rivals(const AccessIndex *index, const Access *access);

#endif
