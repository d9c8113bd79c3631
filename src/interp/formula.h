/* Affine maps and sets bound to slots. A linear result is flattened into a sum of terms. */
#ifndef PLOOPT_INTERP_FORMULA_H
#define PLOOPT_INTERP_FORMULA_H

#include "interp/array.h"

typedef struct {
    uint64_t factor;
    uint32_t slot;
    const AffineExpr *expr; /* stands in for the slot where the term is not linear */
} FormulaTerm;

typedef struct {
    uint64_t constant;
    VEC(FormulaTerm) terms;
} IndexFormula;

typedef struct {
    const AffineMap *map;
    const uint32_t *inputs; /* the slots of its dimensions, then of its symbols */
    IndexFormula *results;
} Formulas;

const Formulas *formulas_of(Arena *arena, const AffineMap *map, const uint32_t *inputs);

/* Faults where an input is undefined or a divisor is not positive. */
int64_t formula_evaluate_tree(Interpreter *m, const Formulas *formulas, const AffineExpr *expr);

static inline int64_t formula_evaluate(Interpreter *m, const Formulas *formulas, size_t result) {
    const IndexFormula *formula = &formulas->results[result];
    uint64_t sum = formula->constant;
    for (size_t i = 0; i < formula->terms.count; i++) {
        const FormulaTerm *term = &formula->terms.items[i];
        sum += term->factor * (uint64_t)(term->expr
                                             ? formula_evaluate_tree(m, formulas, term->expr)
                                             : interp_need(m, m->slots[term->slot], "an index"));
    }
    return (int64_t)sum;
}

/* The position in the array that the results, as subscripts, give. */
static inline uint64_t formulas_position(Interpreter *m, const Formulas *formulas,
                                         const Array *array) {
    uint64_t position = (uint64_t)array->offset;
    for (int d = 0; d < array->rank; d++)
        position = array_step(m, array, position, d, formula_evaluate(m, formulas, (size_t)d));
    return position;
}

/* The greatest or least of `count` results, from `first` on. */
int64_t formulas_extreme(Interpreter *m, const Formulas *formulas, size_t first, size_t count,
                         bool is_greatest);

/* For an integer set. */
bool formulas_hold(Interpreter *m, const Formulas *formulas);

#endif
