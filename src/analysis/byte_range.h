/* The bytes of its root that a view can reach. */
#ifndef PLOOPT_ANALYSIS_BYTE_RANGE_H
#define PLOOPT_ANALYSIS_BYTE_RANGE_H

#include "ir/op.h"

/* For two memrefs with this root: whether their types and constant offsets put them in different
 * parts of it, as with the views of one arena or the rows of one matrix. */
bool views_are_apart(const Value *a, const Value *b, const Value *root);

#endif
