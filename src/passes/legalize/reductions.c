/* Reductions over dimensions and over windows. Each takes in its elements in row-major order.
 *
 * A running reduction arrives as windows as long as the whole dimension, which would take
 * quadratic time. Each result is the one before it with one more element:
 *
 *   y[i] = f(... f(f(init, pad), x[0]) ..., x[i])    ->    y[i] = f(y[i - 1], x[i])
 */
#include "analysis/effects.h"
#include "ir/scalar.h"
#include "passes/legalize/legalize.h"

static Value *as_result_element(Legalizer *l, const Op *op, size_t operand, Value *element) {
    return build_hlo_conversion(&l->b, element, element_type(op_operand(op, operand)),
                                element_type(op_result(op, operand % op->result_count)));
}

static Value **initial_values(Legalizer *l, const Op *op) {
    size_t count = op->result_count;
    Value **inits = ARENA_ARRAY(l->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        inits[i] = as_result_element(l, op, count + i, scalar_of(l, op_operand(op, count + i)));
    return inits;
}

static Value **filled_results(Legalizer *l, const Op *op, Value *const *inits) {
    DimList shape = dim_list_of_shape(op_result(op, 0)->type);
    Value **filled = ARENA_ARRAY(l->arena, Value *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        filled[i] = filled_tensor(l, inits[i], &shape);
    return filled;
}

static ValueList combine(Legalizer *l, const Op *op, Value *const *left, Value *const *right) {
    size_t count = op->result_count;
    Value **arguments = ARENA_ARRAY(l->arena, Value *, 2 * count);
    for (size_t i = 0; i < count; i++) {
        arguments[i] = left[i];
        arguments[count + i] = right[i];
    }
    return apply_region(l, op_region(op, 0), (ValueList){arguments, 2 * count});
}

static Value **read_totals(Generic *g, const Op *op, Value *const *filled,
                           const LoopSubscripts *out) {
    Value **totals = ARENA_ARRAY(g->l->arena, Value *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        totals[i] = generic_update(g, filled[i], out);
    return totals;
}

void legalize_reduce(Legalizer *l, Op *op) {
    size_t count = op->result_count;
    DimList shape = dim_list_of_shape(op_operand(op, 0)->type), folded = hlo_list(op, "dimensions");
    Value **filled = filled_results(l, op, initial_values(l, op));
    Generic g = generic_open(l, &shape);
    LoopSubscripts each = generic_identity(&g), out = {0};
    for (int d = 0, kept = 0; d < shape.count; d++) {
        g.is_reduction[d] = dim_list_find(&folded, d) >= 0;
        if (!g.is_reduction[d])
            out.at[kept++] = each.at[d];
    }
    Value **elements = ARENA_ARRAY(l->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = as_result_element(l, op, i, generic_read(&g, op_operand(op, i), &each));
    Value **totals = read_totals(&g, op, filled, &out);
    replace_results(l, op, generic_close(&g, combine(l, op, totals, elements)));
}

/* Windows */

static void reduce_each_window(Legalizer *l, Op *op, const HloWindow *window, Value *const *inits,
                               bool is_from_end) {
    Context *cx = l->cx;
    size_t count = op->result_count;
    DimList shape = dim_list_of_shape(op_result(op, 0)->type);
    DimList all = dim_list_others(shape.count, &(DimList){0}, NULL);
    TensorPadding padding = padding_for(window, &all);
    Value **inputs = ARENA_ARRAY(l->arena, Value *, count);
    for (size_t i = 0; i < count; i++) {
        Value *input = converted_tensor(l, op_operand(op, i), element_type(op_result(op, i)));
        inputs[i] = padded_tensor(l, input, inits[i], &padding);
    }
    Value **filled = filled_results(l, op, inits);
    Generic g = generic_open(l, &shape);
    LoopSubscripts out = generic_identity(&g), at = {0};
    for (int d = 0; d < shape.count; d++) {
        int64_t size = window->size.items[d];
        const AffineExpr *offset =
            size > 1 ? generic_add_loop(&g, size, true) : affine_constant(cx, 0);
        if (is_from_end)
            offset = affine_sub(cx, affine_constant(cx, size - 1), offset);
        at.at[d] = affine_add(cx, affine_scale(cx, out.at[d], window->stride.items[d]),
                              affine_scale(cx, offset, window->dilation.items[d]));
    }
    for (size_t i = 0; i < count; i++)
        inputs[i] = generic_read(&g, inputs[i], &at);
    Value **totals = read_totals(&g, op, filled, &out);
    ValueList next = is_from_end ? combine(l, op, inputs, totals) : combine(l, op, totals, inputs);
    replace_results(l, op, generic_close(&g, next));
}

/* Finds the bits of a scalar that is computed from constants alone. */
static bool evaluate(Legalizer *l, ValueMap *known, const Value *value, int depth, uint64_t *bits) {
    const Attr *constant = value_constant(value);
    const uint64_t *earlier = constant ? &constant->bits : value_map_get(known, value);
    if (earlier) {
        *bits = *earlier;
        return !type_is_shaped(value->type);
    }
    const Op *op = value_op(value);
    uint64_t operands[SCALAR_MAX_OPERANDS];
    ScalarOp scalar;
    if (!op || depth == MAX_NESTING || !scalar_describe(op, value->index, &scalar))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (!evaluate(l, known, op_operand(op, i), depth + 1, &operands[i]))
            return false;
    if (scalar_evaluate(&scalar, operands, bits) != SCALAR_OK)
        return false;
    value_map_put(known, value, arena_copy(l->arena, bits, sizeof *bits));
    return true;
}

/* Whether f(init, init) is init, so that no amount of padding changes a total. */
static bool absorbs_padding(Legalizer *l, const Op *op, Value *const *inits) {
    size_t count = op->result_count;
    if (!op_is_pure(op))
        return false;
    ValueList totals = combine(l, op, inits, inits);
    ValueMap known = {.arena = l->arena};
    for (size_t i = 0; i < count; i++) {
        uint64_t init, total;
        if (!evaluate(l, &known, inits[i], 0, &init) ||
            !evaluate(l, &known, totals.items[i], 0, &total) || init != total)
            return false;
    }
    return true;
}

typedef struct {
    const Op *op;
    HloScan scan;
    Value *const *inits;
    ValueVec results;
    Value *at[MAX_RANK];
} RunningReduction;

/* Computes the results at one position along the dimension, from those at the `previous` one or,
 * if that is NULL, from the initial values. */
static void build_running_step(Legalizer *l, RunningReduction *r, Value *position,
                               Value *previous) {
    const Type *type = op_result(r->op, 0)->type;
    size_t count = r->results.count;
    int dimension = r->scan.dimension;
    for (int d = dimension + 1; d < type->rank; d++)
        r->at[d] = open_counted_loop(l, type->shape[d], &r->results);
    Value **totals = ARENA_ARRAY(l->arena, Value *, 2 * count), **elements = totals + count;
    for (size_t i = 0; i < count; i++) {
        r->at[dimension] = previous;
        totals[i] = previous ? element_at(l, r->results.items[i], r->at) : r->inits[i];
        r->at[dimension] = position;
        elements[i] = as_result_element(l, r->op, i, element_at(l, op_operand(r->op, i), r->at));
    }
    ValueList next = r->scan.is_from_end ? combine(l, r->op, elements, totals)
                                         : combine(l, r->op, totals, elements);
    for (size_t i = 0; i < count; i++)
        r->results.items[i] = with_element(l, r->results.items[i], r->at, next.items[i]);
    close_scopes(l, type->rank - dimension - 1, &r->results);
}

static void build_running_reduction(Legalizer *l, Op *op, HloScan scan, Value *const *inits) {
    Builder *b = &l->b;
    const Type *type = op_result(op, 0)->type;
    RunningReduction r = {.op = op, .scan = scan, .inits = inits};
    for (size_t i = 0; i < op->result_count; i++)
        VEC_PUSH(l->arena, &r.results,
                 empty_tensor(b, type_without_sign(l->cx, op_result(op, i)->type)));
    for (int d = 0; d < scan.dimension; d++)
        r.at[d] = open_counted_loop(l, type->shape[d], &r.results);
    int64_t last = type->shape[scan.dimension] - 1;
    Value *first = build_index(b, scan.is_from_end ? last : 0);
    build_running_step(l, &r, first, NULL);
    Value *done = open_counted_loop(l, last, &r.results);
    OpKind onward = scan.is_from_end ? OP_ARITH_SUBI : OP_ARITH_ADDI;
    Value *previous = scan.is_from_end ? build_binary(b, onward, first, done) : done;
    build_running_step(l, &r, build_binary(b, onward, previous, build_index(b, 1)), previous);
    close_scopes(l, scan.dimension + 1, &r.results);
    replace_results(l, op, LIST_OF(r.results));
}

void legalize_reduce_window(Legalizer *l, Op *op) {
    HloWindow window = hlo_window(op);
    HloScan scan = hlo_scan(&window, op_operand(op, 0)->type);
    Value **inits = initial_values(l, op);
    if (scan.dimension >= 0 && absorbs_padding(l, op, inits)) {
        pass_explain(l->run, op, "made a running reduction, in linear time");
        build_running_reduction(l, op, scan, inits);
    } else {
        reduce_each_window(l, op, &window, inits, scan.is_from_end);
    }
}

/* select_and_scatter */

/* What the search through a window carries: whether it has a choice yet, that element, and then
 * its subscripts. */
enum { HAS_CHOICE, CHOSEN_ELEMENT, CHOSEN_SUBSCRIPTS };

/* Opens a loop over the part of the window at `place` that lies within the operand. */
static Value *open_window_loop(Legalizer *l, const Op *op, const HloWindow *window, int d,
                               Value *place, ValueVec *choice) {
    Builder *b = &l->b;
    Value *lower = build_binary(b, OP_ARITH_MULI, place, build_index(b, window->stride.items[d]));
    lower = build_binary(b, OP_ARITH_SUBI, lower, build_index(b, window->low.items[d]));
    Value *upper = build_binary(b, OP_ARITH_ADDI, lower, build_index(b, window->size.items[d]));
    if (window->low.items[d] > 0)
        lower = build_binary(b, OP_ARITH_MAXSI, lower, build_index(b, 0));
    if (window->high.items[d] > 0)
        upper = build_binary(b, OP_ARITH_MINSI, upper,
                             build_index(b, op_operand(op, 0)->type->shape[d]));
    return open_loop(l, lower, upper, choice);
}

static ValueVec choose_in_window(Legalizer *l, const Op *op, Value *const *place) {
    Builder *b = &l->b;
    HloWindow window = hlo_window(op);
    Value *operand = op_operand(op, 0), *at[MAX_RANK] = {0};
    int rank = operand->type->rank;
    ValueVec choice = {0};
    VEC_PUSH(l->arena, &choice, build_number(b, type_bool(l->cx), 0));
    VEC_PUSH(l->arena, &choice, build_number(b, element_type(operand), 0));
    for (int d = 0; d < rank; d++)
        VEC_PUSH(l->arena, &choice, build_index(b, 0));
    for (int d = 0; d < rank; d++)
        at[d] = open_window_loop(l, op, &window, d, place[d], &choice);
    Value **chosen = choice.items, *element = element_at(l, operand, at);
    Value *stays =
        apply_region(l, op_region(op, 0), VALUES(chosen[CHOSEN_ELEMENT], element)).items[0];
    stays = build_binary(b, OP_ARITH_ANDI, chosen[HAS_CHOICE], stays);
    chosen[HAS_CHOICE] = build_number(b, stays->type, 1);
    chosen[CHOSEN_ELEMENT] = build_select(b, stays, chosen[CHOSEN_ELEMENT], element);
    for (int d = 0; d < rank; d++)
        chosen[CHOSEN_SUBSCRIPTS + d] =
            build_select(b, stays, chosen[CHOSEN_SUBSCRIPTS + d], at[d]);
    close_scopes(l, rank, &choice);
    return choice;
}

void legalize_select_and_scatter(Legalizer *l, Op *op) {
    Value *source = op_operand(op, 1), *place[MAX_RANK] = {0};
    DimList shape = dim_list_of_shape(op_result(op, 0)->type);
    Value *init = as_result_element(l, op, 2, scalar_of(l, op_operand(op, 2)));
    ValueVec result = {0};
    VEC_PUSH(l->arena, &result, filled_tensor(l, init, &shape));
    for (int d = 0; d < shape.count; d++)
        place[d] = open_counted_loop(l, source->type->shape[d], &result);
    ValueVec choice = choose_in_window(l, op, place);
    open_condition(l, choice.items[HAS_CHOICE], &result);
    Value *const *at = choice.items + CHOSEN_SUBSCRIPTS;
    Value *total = element_at(l, result.items[0], at);
    Value *term = as_result_element(l, op, 1, element_at(l, source, place));
    total = apply_region(l, op_region(op, 1), VALUES(total, term)).items[0];
    result.items[0] = with_element(l, result.items[0], at, total);
    close_scopes(l, shape.count + 1, &result);
    replace_results(l, op, LIST_OF(result));
}
