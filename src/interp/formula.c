#include "interp/formula.h"

#include "support/checked.h"

#include <inttypes.h>

static uint32_t leaf_slot(const Formulas *formulas, const AffineExpr *leaf) {
    size_t first = leaf->kind == AFFINE_DIM ? 0 : formulas->map->dim_count;
    return formulas->inputs[first + (size_t)leaf->value];
}

/* Exact, since sums and products wrap around as `index` does. */
static void flatten(Arena *arena, const Formulas *formulas, const AffineExpr *expr, uint64_t factor,
                    IndexFormula *formula) {
    if (expr->kind == AFFINE_CONSTANT) {
        formula->constant += factor * (uint64_t)expr->value;
    } else if (expr->kind == AFFINE_DIM || expr->kind == AFFINE_SYMBOL) {
        VEC_PUSH(arena, &formula->terms, (FormulaTerm){factor, leaf_slot(formulas, expr), NULL});
    } else if (expr->kind == AFFINE_ADD) {
        flatten(arena, formulas, expr->left, factor, formula);
        flatten(arena, formulas, expr->right, factor, formula);
    } else if (expr->kind == AFFINE_MUL && expr->right->kind == AFFINE_CONSTANT) {
        flatten(arena, formulas, expr->left, factor * (uint64_t)expr->right->value, formula);
    } else {
        VEC_PUSH(arena, &formula->terms, (FormulaTerm){factor, 0, expr});
    }
}

const Formulas *formulas_of(Arena *arena, const AffineMap *map, const uint32_t *inputs) {
    Formulas *formulas = ARENA_NEW(arena, Formulas);
    *formulas = (Formulas){map, inputs, ARENA_ARRAY(arena, IndexFormula, map->result_count)};
    for (size_t i = 0; i < map->result_count; i++)
        flatten(arena, formulas, map->results[i], 1, &formulas->results[i]);
    return formulas;
}

int64_t formula_evaluate_tree(Interpreter *m, const Formulas *formulas, const AffineExpr *expr) {
    if (expr->kind == AFFINE_CONSTANT)
        return expr->value;
    if (expr->kind == AFFINE_DIM || expr->kind == AFFINE_SYMBOL)
        return interp_need(m, m->slots[leaf_slot(formulas, expr)], "an index");
    interp_spend(m, 1);
    int64_t left = formula_evaluate_tree(m, formulas, expr->left);
    int64_t right = formula_evaluate_tree(m, formulas, expr->right);
    if (expr->kind == AFFINE_ADD)
        return (int64_t)((uint64_t)left + (uint64_t)right);
    if (expr->kind == AFFINE_MUL)
        return (int64_t)((uint64_t)left * (uint64_t)right);
    if (right == 0)
        interp_fault(m, FAULT_UNDEFINED, "division by zero");
    if (right < 0)
        interp_fault(m, FAULT_UNDEFINED, "affine division by %" PRId64 ", which is negative",
                     right);
    if (expr->kind == AFFINE_MOD)
        return floor_mod(left, right);
    return expr->kind == AFFINE_FLOORDIV ? floor_div(left, right) : ceil_div(left, right);
}

int64_t formulas_extreme(Interpreter *m, const Formulas *formulas, size_t first, size_t count,
                         bool is_greatest) {
    int64_t best = is_greatest ? INT64_MIN : INT64_MAX;
    for (size_t i = first; i < first + count; i++) {
        int64_t value = formula_evaluate(m, formulas, i);
        if (is_greatest ? value > best : value < best)
            best = value;
    }
    return best;
}

bool formulas_hold(Interpreter *m, const Formulas *formulas) {
    bool holds = true;
    for (size_t i = 0; i < formulas->map->result_count; i++) {
        int64_t value = formula_evaluate(m, formulas, i);
        holds &= formulas->map->is_equality[i] ? value == 0 : value >= 0;
    }
    return holds;
}
