/* Builds the subscripts of spots, and the conditionals around those that are guarded. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_SPOTS_H
#define PLOOPT_PASSES_LOWER_LMHLO_SPOTS_H

#include "passes/lower/lmhlo/plan.h"

/* A spot in one shape. */
typedef struct {
    Value *buffer; /* has that shape; NULL for rank 0 */
    Value **subscripts;
} Location;

struct SpotCode {
    Builder b;               /* where its elements are computed */
    VEC(Location) locations; /* the others follow from the first */
    Value *position;         /* row-major; NULL until it is needed */
    Map loaded;              /* a buffer -> its element */
};

void spot_start(Site *site, Spot *spot, Builder b, Value *buffer, Value *const *subscripts);

/* Of the spot's element in the buffer. */
ValueList spot_subscripts(Site *site, const Spot *spot, Value *buffer);

/* Starts the spots where the demand reads its inputs. Where they are guarded, the demand's value is
 * a conditional's result, and each has its own branch, which is yet to yield the element. */
void spot_start_inputs(Site *site, Demand *demand);

#endif
