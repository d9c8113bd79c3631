/* How the dimensions of linalg.pack and unpack, and of tensor.gather and scatter, relate. */
#ifndef PLOOPT_IR_TENSOR_LAYOUTS_H
#define PLOOPT_IR_TENSOR_LAYOUTS_H

#include "ir/limits.h"
#include "ir/op.h"

enum { NO_DIMENSION = -1 };

/* By dimension of the plain tensor: the packed dimension that counts its tiles, and the one that
 * runs within a tile, if it is tiled. */
typedef struct {
    int outer[MAX_RANK], inner[MAX_RANK];
} Packing;

/* False if `outer_dims_perm` is not of the plain tensor's rank. */
bool packing_describe(const Op *op, Packing *packing);

/* The parts are the result of a gather or the source of a scatter. Their first `batch_rank`
 * dimensions are those of the indices, whose last dimension lists coordinates. */
typedef struct {
    int batch_rank;
    /* By dimension of the whole: which coordinate picks it, or else which dimension of the parts.
     */
    int coordinate[MAX_RANK], part[MAX_RANK];
} Gathering;

/* False if the shapes do not fit together. */
bool gathering_describe(const Op *op, Gathering *gathering);

#endif
