/* What the name of a linalg op says about its loops, subscripts and body. */
#ifndef PLOOPT_IR_LINALG_NAMED_H
#define PLOOPT_IR_LINALG_NAMED_H

#include "ir/op.h"

/* In terms of the inputs a, b, ..., each cast to the type of the output. */
typedef enum {
    FORMULA_NONE,      /* the op has a body of its own */
    FORMULA_SAME,      /* a, without a cast */
    FORMULA_CAST,      /* a */
    FORMULA_FUNCTION,  /* function(a, ...), without casts */
    FORMULA_PRODUCT,   /* out + a * b */
    FORMULA_QUANTIZED, /* out + (a - c) * (b - d) */
    FORMULA_POOL,      /* function(out, a) */
    FORMULA_RANDOM,
} Formula;

typedef struct {
    Formula formula;
    const char *function; /* as in #linalg.elementwise_kind */
    /* A letter for each loop, in capitals for a reduction. NULL where the operands decide. */
    const char *loops;
    /* Each operand's subscripts, with commas between operands. `h+H` is a sum of two loops, and
     * in `h*H` they are first scaled by the next of the op's `strides` and `dilations`. */
    const char *operands;
} NamedLinalg;

/* For a kind with the trait STRUCTURED. */
const NamedLinalg *linalg_named(OpKind kind);

/* Whether the op's `indexing_maps`, if it has them, replace those that its name implies. */
bool linalg_takes_maps(OpKind kind);

/* The length of its `strides` and `dilations`. */
size_t linalg_window_rank(OpKind kind);

/* How many operands an op with an implied body needs, the output included. Zero for a
 * linalg.elementwise whose `kind` is missing or unknown. */
size_t linalg_implied_operand_count(const Op *op);

#endif
