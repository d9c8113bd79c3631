/* Makes two loops of one whose trip count is a product. The order of the iterations stays.
 *
 *   for i in 0..6*32       ->     for a in 0..6
 *     S(i)                          for i in 0..32
 *                                     S(32a + i)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_FACTOR_H
#define PLOOPT_TRANSFORM_PRIMITIVES_FACTOR_H

#include "transform/primitives/primitive.h"

Refusal factor_check(Analysis *analysis, Value *iv, int64_t inner_trips);

/* Returns the variable of the new outer loop, which is parallel if the loop is. */
Value *loop_factor(Analysis *analysis, Value *iv, int64_t inner_trips);

#endif
