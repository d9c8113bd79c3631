/* The body of a reduction, on scalars. Its buffers of rank 0, the cells, are one for each total,
 * for each element and for each new total, and those that it allocates. */
#ifndef PLOOPT_PASSES_LOWER_LMHLO_REDUCER_H
#define PLOOPT_PASSES_LOWER_LMHLO_REDUCER_H

#include "ir/builder.h"

/* Why the cells can't be values, or NULL. */
const char *reducer_refusal(Arena *arena, const Op *reduction);

/* Folds an element of each input into the outputs at the subscripts. */
void build_accumulation(Builder *b, Arena *arena, const Op *reduction, Value *const *elements,
                        ValueList subscripts);

#endif
