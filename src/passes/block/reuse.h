/* Finds the panels that are worth packing once for many runs of a nest. */
#ifndef PLOOPT_PASSES_BLOCK_REUSE_H
#define PLOOPT_PASSES_BLOCK_REUSE_H

#include "passes/block/operands.h"

/* Sets `packed_before` and `is_constant` of the kernel's operands. */
void reuse_find(const Product *product, TileKernel *kernel);

#endif
