/* Unrolling, and unroll-and-jam, where the copies share each inner loop that runs alike in all.
 *
 *   for i in 0..n               for i in 0..n-n%2 step 2
 *     for k in 0..m       ->      for k in 0..m
 *       S(i, k)                     S(i, k); S(i+1, k)
 *                               for i in n-n%2..n
 *                                 for k in 0..m
 *                                   S(i, k)
 */
#ifndef PLOOPT_TRANSFORM_PRIMITIVES_UNROLL_H
#define PLOOPT_TRANSFORM_PRIMITIVES_UNROLL_H

#include "transform/primitives/split.h"

/* Whether `inner` is a loop that runs alike in every iteration of `outer`, so they can share it. */
bool loop_is_shareable(const Op *inner, const Op *outer);

/* Both rewrites return the variable of the unrolled loop, and that of the loop for the iterations
 * that are left over, if there may be any. A loop that is unrolled whole runs once. */

Refusal unroll_check(Analysis *analysis, Value *iv, int64_t factor);
Cut loop_unroll(Analysis *analysis, Value *iv, int64_t factor);

Refusal jam_check(Analysis *analysis, Value *iv, int64_t factor, bool fast_math);
Cut loop_unroll_and_jam(Analysis *analysis, Value *iv, int64_t factor);

#endif
