/* Evaluates values of a product's body, elsewhere, for one choice of its loop variables. */
#ifndef PLOOPT_PASSES_BLOCK_ITERATION_H
#define PLOOPT_PASSES_BLOCK_ITERATION_H

#include "passes/block/product.h"

typedef struct {
    const Product *product;
    Value *at[MAX_PRODUCT_LOOPS]; /* for each loop, how many steps it is past its lower bound */
    Map values;                   /* an original -> its copy */
    /* NULL, or Block -> Builder: where the copies of a block's ops go instead. */
    const Map *builders;
    const Op *copied; /* values that are defined outside it are used as they are */
} Iteration;

/* The same variables, and no copies yet. */
Iteration iteration_fork(const Iteration *iteration);

/* Copies what computes the value, as far as that has not been done. The variables that it varies
 * with are set, and any sums that it uses are among the copies. */
Value *iteration_value(Iteration *iteration, Builder *b, Value *value);

/* The same for an op, which may have effects. */
void iteration_copy(Iteration *iteration, Builder *b, const Op *op);

/* For a memref.load: the subscripts at which it reads. */
ValueList iteration_subscripts(Iteration *iteration, Builder *b, const Op *load);

/* Not negative. */
Value *iteration_trips(Iteration *iteration, Builder *b, int loop);

#endif
