/* How the dimensions of a view relate to those of its source. */
#ifndef PLOOPT_ANALYSIS_VIEW_H
#define PLOOPT_ANALYSIS_VIEW_H

#include "ir/builder.h"
#include "ir/limits.h"

/* The memref that this one is a view of, or NULL. A block argument of gml_st.loop is a view of the
 * operand that it stands for. */
Value *view_source(const Value *memref);

/* Whether the view has the same elements at the same subscripts as its source. */
bool view_is_identity(const Value *memref);

/* A memref.subview, or a slice that a tensor op extracts or inserts, by the whole's dimensions. */
typedef struct {
    MixedIndex offsets[MAX_RANK], sizes[MAX_RANK], strides[MAX_RANK];
    bool is_dropped[MAX_RANK];
} Slice;

Slice slice_describe(const Op *op);

/* The run of dimensions of the higher rank that make one dimension of the lower, in a collapse or
 * an expansion. */
typedef struct {
    size_t start, count;
} DimensionGroup;

DimensionGroup reshape_group(const Op *op, size_t dimension);

/* Entry `position` of a list such as `static_sizes`, whose dynamic entries are the operands from
 * `first_operand` on. */
MixedIndex mixed_list_entry(const Op *op, const int64_t *list, size_t position,
                            size_t first_operand);

#endif
