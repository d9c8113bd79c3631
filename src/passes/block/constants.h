/* Packs panels at compile time. The packed elements take the place of the constant's own, so the
 * program grows only by the padding. */
#ifndef PLOOPT_PASSES_BLOCK_CONSTANTS_H
#define PLOOPT_PASSES_BLOCK_CONSTANTS_H

#include "passes/block/plan.h"

/* Whether the operand is a load, at fixed strides, from a constant that nothing else reads. */
bool constant_can_pack(const Product *product, const TileOperand *operand);

/* Rewrites the constant as panels for the whole nest, and returns their memref. The nest's load is
 * left invalid, to go with the nest. */
Value *constant_pack(const Product *product, const TilePlan *plan, const TileOperand *operand);

#endif
