/* Which dimensions a rank-reducing slice drops. */
#ifndef PLOOPT_IR_SLICE_H
#define PLOOPT_IR_SLICE_H

#include "ir/type.h"

/* For a slice of `source` whose type is `part`, with these static sizes and steps, each possibly
 * DYNAMIC. Sets `is_dropped` for each dimension of the source. */
void slice_find_dropped(const Type *source, const Type *part, const int64_t *sizes,
                        const int64_t *steps, bool *is_dropped);

#endif
