#include "passes/block/window.h"

#include "support/checked.h"

/* Bounds the time of a search. The subscripts and tests of a padded load take a few dozen. */
enum { MAX_VISITS = 512 };

typedef struct {
    const Product *product;
    LoopSet loops;
    WindowAxes axes;
    Map is_visited; /* Op */
    int visits_left;
} WindowSearch;

static bool is_same_axis(const WindowAxis *a, const WindowAxis *b, int64_t sign) {
    for (int i = 0; i < MAX_PRODUCT_LOOPS; i++)
        if (a->factors[i] != sign * b->factors[i])
            return false;
    return true;
}

static bool add_axis(WindowSearch *search, const WindowAxis *axis) {
    if (!axis->loops)
        return true;
    for (size_t i = 0; i < search->axes.count; i++) {
        const WindowAxis *known = &search->axes.items[i];
        if (known->loops & axis->loops)
            return known->loops == axis->loops &&
                   (is_same_axis(known, axis, 1) || is_same_axis(known, axis, -1));
    }
    VEC_PUSH(search->product->analysis->arena, &search->axes, *axis);
    return true;
}

static bool visit_op(WindowSearch *search, const Op *op);

static bool varies(const WindowSearch *search, const Value *value) {
    return (product_variation(search->product, value).loops & search->loops) != 0;
}

static bool add_terms(WindowSearch *search, WindowAxis *axis, const Value *value, int64_t factor);

/* `inputs` are the dimensions and then the symbols of `map`. */
static bool add_affine_terms(WindowSearch *search, WindowAxis *axis, const AffineExpr *expr,
                             const AffineMap *map, const Use *inputs, int64_t factor) {
    if (expr->kind == AFFINE_CONSTANT)
        return true;
    if (!expr->left) {
        size_t position = (size_t)expr->value + (expr->kind == AFFINE_SYMBOL ? map->dim_count : 0);
        return add_terms(search, axis, inputs[position].value, factor);
    }
    if (expr->kind == AFFINE_ADD)
        return add_affine_terms(search, axis, expr->left, map, inputs, factor) &&
               add_affine_terms(search, axis, expr->right, map, inputs, factor);
    if (expr->right->kind != AFFINE_CONSTANT)
        return false;
    if (expr->kind == AFFINE_MUL)
        return checked_mul(factor, expr->right->value, &factor) &&
               add_affine_terms(search, axis, expr->left, map, inputs, factor);
    WindowAxis dividend = {0};
    return add_affine_terms(search, &dividend, expr->left, map, inputs, 1) &&
           add_axis(search, &dividend);
}

/* Reads the ops themselves. A linear form would not do, since it holds only within the bounds of
 * the loops, and a window is filled by taking one variable of each axis beyond its own. */
static bool add_terms(WindowSearch *search, WindowAxis *axis, const Value *value, int64_t factor) {
    if (!varies(search, value))
        return true;
    if (--search->visits_left < 0 || magnitude(factor) > INT16_MAX)
        return false;
    int loop = product_loop_of(search->product, value);
    if (loop != NO_LOOP) {
        axis->factors[loop] += factor;
        axis->loops |= loop_set_of(loop);
        return true;
    }
    const Op *op = value_op(value);
    if (op_is(op, OP_AFFINE_APPLY)) {
        const AffineMap *map = op_attr(op, "map")->map;
        return add_affine_terms(search, axis, map->results[0], map, op->operands, factor);
    }
    if (value->type->kind != TYPE_INDEX || op_attr(op, "overflowFlags"))
        return visit_op(search, op);
    if (op_is(op, OP_ARITH_ADDI) || op_is(op, OP_ARITH_SUBI))
        return add_terms(search, axis, op_operand(op, 0), factor) &&
               add_terms(search, axis, op_operand(op, 1),
                         op_is(op, OP_ARITH_ADDI) ? factor : -factor);
    int64_t constant;
    for (size_t i = 0; op_is(op, OP_ARITH_MULI) && i < 2; i++)
        if (value_as_integer(op_operand(op, i), &constant))
            return checked_mul(factor, constant, &factor) &&
                   add_terms(search, axis, op_operand(op, 1 - i), factor);
    return visit_op(search, op);
}

static bool visit_op(WindowSearch *search, const Op *op) {
    if (map_get(&search->is_visited, op))
        return true;
    map_put(&search->is_visited, op, search);
    const AffineMap *map = op_is(op, OP_AFFINE_LOAD) ? op_attr(op, "map")->map : NULL;
    for (size_t i = 0; i < (map ? map->result_count : op->operand_count); i++) {
        WindowAxis axis = {0};
        bool is_sum =
            map ? add_affine_terms(search, &axis, map->results[i], map, op->operands + 1, 1)
                : add_terms(search, &axis, op_operand(op, i), 1);
        if (!is_sum || !add_axis(search, &axis))
            return false;
    }
    for (size_t i = 0; i < op->region_count; i++)
        if (!visit_op(search, op_region(op, i)->first->last))
            return false;
    return true;
}

/* Takes the loops by rising factor. Each must fill the gaps between the steps of the next. */
static bool has_no_gaps(const Product *product, WindowAxis *axis) {
    int64_t covered = 1;
    for (LoopSet left = axis->loops; left;) {
        int next = NO_LOOP;
        for (int i = 0; i < product->loop_count; i++)
            if (loop_set_has(left, i) &&
                (next == NO_LOOP || magnitude(axis->factors[i]) < magnitude(axis->factors[next])))
                next = i;
        assert(next != NO_LOOP);
        int64_t factor = (int64_t)magnitude(axis->factors[next]);
        int64_t trips = product->loops[next].least_trips;
        if (factor == 0 || factor > covered)
            return false;
        axis->unit_loop = left == axis->loops ? next : axis->unit_loop;
        covered += trips > 1 ? factor * ((trips < INT16_MAX ? trips : INT16_MAX) - 1) : 0;
        left -= loop_set_of(next);
    }
    return true;
}

/* The last subscript of a load that the axis occurs in. */
static int rank_of_axis(const Product *product, const OpVec *formula, const WindowAxis *axis,
                        int last) {
    if (loop_set_has(axis->loops, last))
        return INT16_MAX;
    int rank = -1;
    for (size_t i = 0; i < formula->count; i++) {
        const Op *op = formula->items[i];
        for (int d = 0; op_is_load(op) && d < op_memref(op)->type->rank; d++)
            if (d > rank &&
                linear_mentions(op_subscript(&product->analysis->linears, op, (size_t)d),
                                product->loops[axis->unit_loop].iv))
                rank = d;
    }
    return rank;
}

WindowAxes window_of(const Product *product, const OpVec *formula, LoopSet loops, int last) {
    WindowSearch search = {product, loops, .is_visited.arena = product->analysis->arena,
                           .visits_left = MAX_VISITS};
    if (formula->count == 0 || !visit_op(&search, formula->items[0]))
        return (WindowAxes){0};
    WindowAxis *axes = search.axes.items;
    LoopSet covered = 0;
    bool slides = false;
    for (size_t i = 0; i < search.axes.count; i++) {
        WindowAxis axis = axes[i];
        if (!has_no_gaps(product, &axis))
            return (WindowAxes){0};
        covered |= axis.loops;
        slides |= axis.loops != loop_set_of(axis.unit_loop);
        bool is_reversed = axis.factors[last] < 0;
        for (int k = 0; is_reversed && k < product->loop_count; k++)
            axis.factors[k] = -axis.factors[k];
        int rank = rank_of_axis(product, formula, &axis, last);
        size_t at = i;
        for (; at > 0 && rank_of_axis(product, formula, &axes[at - 1], last) > rank; at--)
            axes[at] = axes[at - 1];
        axes[at] = axis;
    }
    return slides && covered == loops ? search.axes : (WindowAxes){0};
}
