/* Runs the StableHLO ops that combine elements. The specification leaves their order open. Here a
 * total takes in its elements one by one, in row-major order. */
#include "interp/hlo.h"

static DimList sizes_of(const Array *array, const DimList *dimensions) {
    DimList sizes = *dimensions;
    for (int i = 0; i < sizes.count; i++)
        sizes.items[i] = array->dims[dimensions->items[i]].size;
    return sizes;
}

static Cursor cursor_along(Interpreter *m, const Array *array, const DimList *dimensions) {
    DimList sizes = sizes_of(array, dimensions);
    return cursor_in(m, sizes.count, sizes.items);
}

static void set_subscripts(int64_t *subscripts, const DimList *dimensions, const int64_t *values) {
    for (int i = 0; i < dimensions->count; i++)
        subscripts[dimensions->items[i]] = values[i];
}

/* Products */

static Slot multiply_add(Interpreter *m, const Type *type, Slot total, Slot left, Slot right) {
    return hlo_binary(m, OP_HLO_ADD, type, total,
                      hlo_binary(m, OP_HLO_MULTIPLY, type, left, right));
}

void run_hlo_dot(Interpreter *m, const Instruction *in) {
    const Array *sides[] = {operand_array(m, in, 0), operand_array(m, in, 1)};
    const Array *result = hlo_result(m, in, 0);
    const Type *type = hlo_accumulator_type(m->program->cx, in->op);
    HloDot dot = hlo_dot(in->op);
    int64_t at[2][MAX_RANK];
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        for (int side = 0, next = dot.batching[0].count; side < 2; side++) {
            DimList kept =
                dim_list_others(sides[side]->rank, &dot.batching[side], &dot.contracting[side]);
            set_subscripts(at[side], &dot.batching[side], c.at);
            set_subscripts(at[side], &kept, c.at + next);
            next += kept.count;
        }
        Slot total = slot_of_bits(0);
        for (Cursor k = cursor_along(m, sides[0], &dot.contracting[0]); k.left; cursor_next(&k)) {
            Slot factors[2];
            for (int side = 0; side < 2; side++) {
                set_subscripts(at[side], &dot.contracting[side], k.at);
                factors[side] = hlo_read_as(m, sides[side], at[side], type);
            }
            total = multiply_add(m, type, total, factors[0], factors[1]);
        }
        array_write(m, result, c.at, hlo_convert(m, type, result->element, total));
    }
}

/* Whether position `offset` of window number `place` holds an element in dimension `d`, and which.
 */
static bool find_in_window(const HloWindow *w, int d, int64_t place, int64_t offset, int64_t size,
                           int64_t *subscript) {
    return hlo_undo_padding(place * w->stride.items[d] + offset * w->dilation.items[d],
                            w->low.items[d], w->base_dilation.items[d], size, subscript);
}

/* The sum for one element, in the order of the kernel's dimensions. */
static Slot convolve_at(Interpreter *m, const Instruction *in, const HloConvolution *c,
                        const int64_t *out, const Type *type) {
    const Array *input = operand_array(m, in, 0), *kernel = operand_array(m, in, 1);
    int64_t feature = out[c->output.feature], outputs = kernel->dims[c->kernel.batch].size;
    int64_t at[MAX_RANK], tap[MAX_RANK];
    at[c->input.batch] =
        out[c->output.batch] + feature / (outputs / c->batch_groups) *
                                   (input->dims[c->input.batch].size / c->batch_groups);
    int64_t first_feature =
        feature / (outputs / c->feature_groups) * kernel->dims[c->kernel.feature].size;
    DimList summed = dim_list_others(kernel->rank, &(DimList){1, {c->kernel.batch}}, NULL);
    Slot total = slot_of_bits(0);
    for (Cursor k = cursor_along(m, kernel, &summed); k.left; cursor_next(&k)) {
        set_subscripts(tap, &summed, k.at);
        tap[c->kernel.batch] = feature;
        at[c->input.feature] = first_feature + tap[c->kernel.feature];
        bool is_inside = true;
        for (int i = 0; i < c->input.spatial.count; i++) {
            int64_t d = c->input.spatial.items[i], *offset = &tap[c->kernel.spatial.items[i]];
            is_inside &= find_in_window(&c->window, i, out[c->output.spatial.items[i]], *offset,
                                        input->dims[d].size, &at[d]);
            if (c->reversal.items[i])
                *offset = c->window.size.items[i] - 1 - *offset;
        }
        Slot element = is_inside ? hlo_read_as(m, input, at, type) : slot_of_bits(0);
        total = multiply_add(m, type, total, element, hlo_read_as(m, kernel, tap, type));
    }
    return total;
}

void run_hlo_convolution(Interpreter *m, const Instruction *in) {
    const Array *result = hlo_result(m, in, 0);
    const Type *type = hlo_accumulator_type(m->program->cx, in->op);
    HloConvolution convolution = hlo_convolution(in->op);
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        Slot total = convolve_at(m, in, &convolution, c.at, type);
        array_write(m, result, c.at, hlo_convert(m, type, result->element, total));
    }
}

/* Reductions */

static Slot reduced_operand(Interpreter *m, const Instruction *in, size_t operand,
                            const int64_t *subscripts) {
    const Array *result = result_array(m, in, operand % in->op->result_count);
    return hlo_read_as(m, operand_array(m, in, operand), subscripts, result->element);
}

/* Fills the results with the initial values. Returns room for the arguments of the body. */
static Slot *start_reduction(Interpreter *m, const Instruction *in) {
    size_t count = in->op->result_count;
    for (size_t i = 0; i < count; i++) {
        const Array *result = hlo_result(m, in, i);
        array_fill(m, result, reduced_operand(m, in, count + i, NULL));
    }
    return ARENA_ARRAY(&m->stack, Slot, 2 * count);
}

/* Folds the inputs' elements at `from`, or the initial values if that is NULL, into the results. */
static void fold(Interpreter *m, const Instruction *in, Slot *arguments, const int64_t *from,
                 const int64_t *to, bool is_from_right) {
    size_t count = in->op->result_count;
    for (size_t i = 0; i < count; i++) {
        arguments[is_from_right ? count + i : i] = array_read(m, result_array(m, in, i), to);
        arguments[is_from_right ? i : count + i] =
            reduced_operand(m, in, from ? i : count + i, from);
    }
    hlo_apply(m, in, 0, arguments, arguments);
    for (size_t i = 0; i < count; i++)
        array_write(m, result_array(m, in, i), to, arguments[i]);
}

void run_hlo_reduce(Interpreter *m, const Instruction *in) {
    const Array *first = operand_array(m, in, 0);
    DimList folded = hlo_list(in->op, "dimensions"),
            kept = dim_list_others(first->rank, &folded, NULL);
    ArenaMark mark = arena_mark(&m->stack);
    Slot *arguments = start_reduction(m, in);
    int64_t to[MAX_RANK];
    for (Cursor c = cursor_over(m, first); c.left; cursor_next(&c)) {
        for (int d = 0; d < kept.count; d++)
            to[d] = c.at[kept.items[d]];
        fold(m, in, arguments, c.at, to, false);
    }
    arena_release(&m->stack, mark);
}

void run_hlo_reduce_window(Interpreter *m, const Instruction *in) {
    const Array *first = operand_array(m, in, 0);
    HloWindow window = hlo_window(in->op);
    bool is_from_right = hlo_scan(&window, op_operand(in->op, 0)->type).is_from_end;
    ArenaMark mark = arena_mark(&m->stack);
    Slot *arguments = start_reduction(m, in);
    int64_t from[MAX_RANK];
    for (Cursor c = cursor_over(m, result_array(m, in, 0)); c.left; cursor_next(&c)) {
        for (Cursor w = cursor_in(m, c.rank, window.size.items); w.left; cursor_next(&w)) {
            bool is_inside = true;
            for (int d = 0; d < c.rank; d++)
                is_inside &= find_in_window(&window, d, c.at[d],
                                            is_from_right ? w.sizes[d] - 1 - w.at[d] : w.at[d],
                                            first->dims[d].size, &from[d]);
            fold(m, in, arguments, is_inside ? from : NULL, c.at, is_from_right);
        }
    }
    arena_release(&m->stack, mark);
}

/* False if the window at `place` holds only padding, which is never selected. */
static bool select_in_window(Interpreter *m, const Instruction *in, const HloWindow *window,
                             const int64_t *place, int64_t *selected) {
    const Array *operand = operand_array(m, in, 0);
    bool has_selected = false;
    int64_t at[MAX_RANK];
    for (Cursor w = cursor_in(m, operand->rank, window->size.items); w.left; cursor_next(&w)) {
        bool is_inside = true;
        for (int d = 0; d < w.rank; d++)
            is_inside &=
                find_in_window(window, d, place[d], w.at[d], operand->dims[d].size, &at[d]);
        if (!is_inside)
            continue;
        if (has_selected) {
            Slot pair[] = {array_read(m, operand, selected), array_read(m, operand, at)};
            hlo_apply(m, in, 0, pair, pair);
            if (interp_need(m, pair[0], "a selection"))
                continue;
        }
        memcpy(selected, at, (size_t)w.rank * sizeof *at);
        has_selected = true;
    }
    return has_selected;
}

void run_hlo_select_and_scatter(Interpreter *m, const Instruction *in) {
    const Array *result = hlo_result(m, in, 0);
    HloWindow window = hlo_window(in->op);
    int64_t selected[MAX_RANK];
    array_fill(m, result, reduced_operand(m, in, 2, NULL));
    for (Cursor c = cursor_over(m, operand_array(m, in, 1)); c.left; cursor_next(&c)) {
        if (!select_in_window(m, in, &window, c.at, selected))
            continue;
        Slot pair[] = {array_read(m, result, selected), reduced_operand(m, in, 1, c.at)};
        hlo_apply(m, in, 1, pair, pair);
        array_write(m, result, selected, pair[0]);
    }
}

/* Batch normalization */

/* For each feature, the mean of the operand; or, given that, of its squared deviation. */
static const Array *compute_moment(Interpreter *m, const Instruction *in, const Array *mean) {
    const Array *operand = operand_array(m, in, 0), *moment = hlo_result(m, in, mean ? 2 : 1);
    const Type *type = operand->element;
    int64_t dimension = op_attr(in->op, "feature_index")->integer, count = 1;
    array_fill(m, moment, slot_of_bits(0));
    for (Cursor c = cursor_over(m, operand); c.left; cursor_next(&c)) {
        const int64_t *feature = &c.at[dimension];
        Slot term = array_read(m, operand, c.at), sum = array_read(m, moment, feature);
        if (mean)
            term = hlo_binary(m, OP_HLO_SUBTRACT, type, term, array_read(m, mean, feature));
        array_write(m, moment, feature,
                    mean ? multiply_add(m, type, sum, term, term)
                         : hlo_binary(m, OP_HLO_ADD, type, sum, term));
    }
    for (int d = 0; d < operand->rank; d++)
        count = d == dimension ? count : dynamic_mul(count, operand->dims[d].size);
    Slot divisor = slot_of_bits(float_encode(type->format, (double)count));
    for (Cursor c = cursor_over(m, moment); c.left; cursor_next(&c))
        array_write(m, moment, c.at,
                    hlo_binary(m, OP_HLO_DIVIDE, type, array_read(m, moment, c.at), divisor));
    return moment;
}

void run_hlo_batch_norm(Interpreter *m, const Instruction *in) {
    bool is_training = op_is(in->op, OP_HLO_BATCH_NORM_TRAINING);
    const Array *mean = is_training ? compute_moment(m, in, NULL) : operand_array(m, in, 3);
    const Array *variance = is_training ? compute_moment(m, in, mean) : operand_array(m, in, 4);
    const Array *result = hlo_result(m, in, 0);
    const Type *type = result->element;
    HloFunction root = {.kind = OP_HLO_SQRT, .operand = type, .result = type};
    const Attr *given = op_attr(in->op, "epsilon");
    Slot epsilon = hlo_convert(m, given->type, type, slot_of_bits(given->bits));
    int64_t dimension = op_attr(in->op, "feature_index")->integer;
    for (Cursor c = cursor_over(m, result); c.left; cursor_next(&c)) {
        const int64_t *feature = &c.at[dimension];
        Slot square = hlo_binary(m, OP_HLO_ADD, type, array_read(m, variance, feature), epsilon);
        Slot x = array_read(m, operand_array(m, in, 0), c.at);
        x = hlo_binary(m, OP_HLO_SUBTRACT, type, x, array_read(m, mean, feature));
        x = hlo_binary(m, OP_HLO_DIVIDE, type, x, hlo_compute(m, &root, &square, 1));
        x = hlo_binary(m, OP_HLO_MULTIPLY, type, x,
                       array_read(m, operand_array(m, in, 1), feature));
        x = hlo_binary(m, OP_HLO_ADD, type, x, array_read(m, operand_array(m, in, 2), feature));
        array_write(m, result, c.at, x);
    }
}
