/* Affine expressions, maps and sets. Expressions are interned, and simplified as they are built
 * by the rules that MLIR applies, so that they print as mlir-opt prints them. */
#ifndef PLOOPT_IR_AFFINE_H
#define PLOOPT_IR_AFFINE_H

#include "ir/context.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    AFFINE_CONSTANT,
    AFFINE_DIM,
    AFFINE_SYMBOL,
    AFFINE_ADD,
    AFFINE_MUL,
    AFFINE_MOD,
    AFFINE_FLOORDIV,
    AFFINE_CEILDIV,
} AffineKind;

typedef struct AffineExpr {
    AffineKind kind;
    uint32_t depth; /* 1 for a leaf */
    bool has_dims;
    int64_t value;   /* a constant, or the position of a dimension or symbol */
    int64_t divisor; /* the largest number known to divide it; 0 for the constant 0 */
    const struct AffineExpr *left, *right;
} AffineExpr;

/* An op gives a map its dimensions and then its symbols as one run of operands.
 * In an integer set each result is a constraint: `== 0` where `is_equality`, otherwise `>= 0`. */
typedef struct {
    size_t dim_count, symbol_count, result_count;
    const AffineExpr *const *results;
    const bool *is_equality; /* NULL in a map */
} AffineMap;

const AffineExpr *affine_constant(Context *cx, int64_t value);
const AffineExpr *affine_dim(Context *cx, size_t position);
const AffineExpr *affine_symbol(Context *cx, size_t position);

/* Constants that would overflow are left unfolded. */
const AffineExpr *affine_binary(Context *cx, AffineKind kind, const AffineExpr *left,
                                const AffineExpr *right);

/* Adds the terms of `right` one by one, so that the sum needs no parentheses. */
const AffineExpr *affine_add(Context *cx, const AffineExpr *left, const AffineExpr *right);
const AffineExpr *affine_sub(Context *cx, const AffineExpr *left, const AffineExpr *right);
const AffineExpr *affine_scale(Context *cx, const AffineExpr *expr, int64_t factor);

/* Puts dims[i] in the place of dimension i, and likewise symbols. A NULL array changes nothing. */
const AffineExpr *affine_substitute(Context *cx, const AffineExpr *expr,
                                    const AffineExpr *const *dims,
                                    const AffineExpr *const *symbols);

/* Whether the expression mentions the dimension or symbol (as `leaf` says) at `position`. */
bool affine_mentions(const AffineExpr *expr, AffineKind leaf, size_t position);

/* Wraps around as `index` does. False where a divisor is not positive. */
bool affine_evaluate(const AffineExpr *expr, const int64_t *dims, const int64_t *symbols,
                     int64_t *result);

static inline size_t affine_map_input_count(const AffineMap *map) {
    return map->dim_count + map->symbol_count;
}

/* Whether it holds a floordiv, a ceildiv or a mod. */
bool affine_divides(const AffineExpr *expr);

/* An identity has no symbols. */
bool affine_map_is_identity(const AffineMap *map);

/* Whether its results are its dimensions, in any order. */
bool affine_map_is_permutation(const AffineMap *map);

#endif
