/* A nest that can be cut into register tiles: parallel levels around loops that carry sums.
 *
 *   parallel i, j
 *     s0 = ...                               prologue
 *     s  = for k: s = f(s, A(i, k), B(k, j))  one or more sums
 *     C[i, j] = g(s)                         epilogue
 *
 * The sums, and all that they are computed from, only read memory that nothing before them in the
 * iteration writes. So any part of them may be evaluated early, late or twice. The epilogue may do
 * anything. */
#ifndef PLOOPT_PASSES_BLOCK_PRODUCT_H
#define PLOOPT_PASSES_BLOCK_PRODUCT_H

#include "analysis/contraction.h"
#include "support/map.h"

enum { MAX_PRODUCT_LOOPS = 24, MAX_PRODUCT_SUMS = 4, NO_LOOP = -1 };

/* A bit for each loop of a product, by its position. */
typedef uint32_t LoopSet;

static inline LoopSet loop_set_of(int loop) { return (LoopSet)1 << loop; }
static inline bool loop_set_has(LoopSet set, int loop) { return (set & loop_set_of(loop)) != 0; }

/* A level, or a loop of a sum. Its step is 1. */
typedef struct {
    Op *op;
    Value *iv, *lower, *upper;
    int64_t least_trips, most_trips; /* proved; INT64_MAX for no bound */
    int64_t trips;                   /* the estimate, at least 1 */
    bool continues_outer; /* it takes on the values of the loop before it, and gives back its own */
    LoopSet enclosing;    /* the loops of its sum from the outermost down to itself */
} ProductLoop;

static inline bool product_loop_is_static(const ProductLoop *loop) {
    return loop->least_trips == loop->most_trips;
}

/* An scf.for of the body that carries values, with the loops inside it. */
typedef struct {
    Op *op;
    int outermost;
    LoopSet loops;
} SumNest;

typedef struct {
    Analysis *analysis;
    Nest *nest;
    Block *body;
    const LoopRole *roles;                /* of the levels */
    ProductLoop loops[MAX_PRODUCT_LOOPS]; /* the levels, then the sums' loops in the text's order */
    int level_count, loop_count;
    SumNest sums[MAX_PRODUCT_SUMS];
    int sum_count;
    LoopSet bounding_levels; /* those that a bound of a sum varies with */
    Map variations;          /* Value -> Variation */
    Map *footprints;         /* of loops around nests, kept for the whole function */
} Product;

/* What a value changes with. */
typedef struct {
    LoopSet loops;
    bool is_carried; /* it is computed from a partial or finished sum */
    bool is_fixed;   /* it can be evaluated only where it stands */
} Variation;

/* Whether its bounds are values of the program, as in scf, and not maps. */
static inline bool level_has_value_bounds(const Level *level) {
    return level->dim.lower.value && level->dim.upper.value;
}

/* For a band of parallel scf loops with steps of 1. False if it holds no such sum. */
bool product_find(Analysis *analysis, Nest *nest, Map *footprints, Product *product);

Variation product_variation(const Product *product, const Value *value);

/* The position of the loop whose variable this is, or NO_LOOP. */
int product_loop_of(const Product *product, const Value *iv);

/* The position of the sum that this op is, or NO_LOOP. */
int product_sum_of(const Product *product, const Op *op);

/* The product of the estimated trips of these loops. */
double product_trips(const Product *product, LoopSet loops);

/* The ops of the nest that compute a value which is not carried, those in regions too. */
OpVec product_formula(const Product *product, Value *value);

/* Whether no iteration of the nest writes what the load reads in any other. */
bool product_load_is_stable(const Product *product, const Op *load);

#endif
