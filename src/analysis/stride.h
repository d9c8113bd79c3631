/* How an access moves through memory when the variable of a loop around it grows by one. */
#ifndef PLOOPT_ANALYSIS_STRIDE_H
#define PLOOPT_ANALYSIS_STRIDE_H

#include "analysis/access.h"

/* Whether the value, or the form, may change with `iv` while the variables of all other loops stay.
 * A load changes only with its subscripts: what the loop writes is the caller's concern. */
bool value_varies_with(const Value *value, const Value *iv);
bool linear_varies_with(const Linear *form, const Value *iv);
bool atom_varies_with(const Atom *atom, const Value *iv);

/* In elements, exactly: 0 if it stays, 1 if it is contiguous. DYNAMIC if that is no constant. */
int64_t access_element_stride(Analysis *analysis, const Access *access, const Value *iv);

typedef enum {
    STRIDE_NONE,
    STRIDE_UNIT, /* by up to two elements, so that it uses much of each line of the cache */
    STRIDE_FAR
} Stride;

/* For estimates only: it takes an unknown stride of the last dimension to be 1. */
Stride access_stride(const Access *access, const Value *iv);

#endif
