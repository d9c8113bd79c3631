/* Builds the subscripts of element indices, and the conditionals around those that are guarded. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_ELEMENT_INDEX_H
#define PLOOPT_PASSES_LOWER_LMHLO_ELEMENT_INDEX_H

#include "passes/lower/lmhlo/plan.h"

/* An index in one shape. */
typedef struct {
    Value *buffer; /* has that shape; NULL for rank 0 */
    Value **subscripts;
} Location;

struct IndexValues {
    Builder b;               /* where its elements are computed */
    VEC(Location) locations; /* the others follow from the first */
    Value *position;         /* row-major; NULL until it is needed */
    Map loaded;              /* a buffer -> its element */
};

void start_element_index(NestBuilder *builder, ElementIndex *index, Builder b, Value *buffer,
                         Value *const *subscripts);

/* Of the index's element in the buffer. */
ValueList element_subscripts(NestBuilder *builder, const ElementIndex *index, Value *buffer);

/* Starts the element indices where the demand reads its inputs. Where they are guarded, the
 * demand's value is a conditional's result, and each has its own branch, which is yet to yield the
 * element. */
void start_input_indices(NestBuilder *builder, Demand *demand);

#endif
