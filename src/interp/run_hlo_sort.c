/* Runs stablehlo.sort and chlo.top_k. Both are stable. A comparator that is no strict weak order,
 * such as `<` on NaNs, makes the result depend on the algorithm, which is a bottom-up merge sort.
 */
#include "interp/hlo.h"

typedef struct {
    Interpreter *m;
    const Instruction *in;
    int64_t dimension, length;
    int64_t at[MAX_RANK];
    Slot *pairs;
} SortedRow;

static Slot row_element(SortedRow *row, size_t operand, int64_t position) {
    row->at[row->dimension] = position;
    return array_read(row->m, operand_array(row->m, row->in, operand), row->at);
}

static bool precedes(SortedRow *row, int64_t first, int64_t second) {
    const Op *op = row->in->op;
    for (size_t i = 0; i < op->operand_count; i++) {
        row->pairs[2 * i] = row_element(row, i, first);
        row->pairs[2 * i + 1] = row_element(row, i, second);
    }
    HloFunction greater = {OP_HLO_COMPARE, op_operand(op, 0)->type->element,
                           type_bool(row->m->program->cx), HLO_GT, .is_total_order = true};
    if (!op_is(op, OP_HLO_SORT))
        row->pairs[0] = hlo_compute(row->m, &greater, row->pairs, 2);
    else
        hlo_apply(row->m, row->in, 0, row->pairs, row->pairs);
    return interp_need(row->m, row->pairs[0], "an order") != 0;
}

/* Returns the row's positions in sorted order, in one of the two arrays. */
static const int64_t *sort_positions(SortedRow *row, int64_t *from, int64_t *to) {
    int64_t length = row->length;
    for (int64_t i = 0; i < length; i++)
        from[i] = i;
    for (int64_t width = 1; width < length; width *= 2) {
        interp_spend(row->m, (uint64_t)length);
        for (int64_t next = 0; next < length;) {
            int64_t middle = length - next > width ? next + width : length;
            int64_t end = length - middle > width ? middle + width : length;
            for (int64_t left = next, right = middle; next < end; next++)
                to[next] = left == middle || (right < end && precedes(row, from[right], from[left]))
                               ? from[right++]
                               : from[left++];
        }
        int64_t *merged = to;
        to = from;
        from = merged;
    }
    return from;
}

static void write_row(SortedRow *row, size_t index, const int64_t *order) {
    const Array *result = result_array(row->m, row->in, index);
    for (int64_t i = 0; i < result->dims[row->dimension].size; i++) {
        Slot element = index < row->in->op->operand_count ? row_element(row, index, order[i])
                                                          : slot_of_integer(order[i]);
        row->at[row->dimension] = i;
        array_write(row->m, result, row->at, element);
    }
}

void run_hlo_sort(Interpreter *m, const Instruction *in) {
    const Op *op = in->op;
    DimList rows = dim_list_of_shape(op_operand(op, 0)->type);
    SortedRow row = {.m = m,
                     .in = in,
                     .dimension = op_is(op, OP_HLO_SORT) ? hlo_sort_dimension(op) : rows.count - 1};
    for (size_t i = 0; i < op->result_count; i++)
        hlo_result(m, in, i);
    if (array_count(result_array(m, in, 0)) == 0)
        return;
    row.length = rows.items[row.dimension];
    rows.items[row.dimension] = 1;
    ArenaMark mark = arena_mark(&m->stack);
    row.pairs = ARENA_ARRAY(&m->stack, Slot, 2 * (size_t)op->operand_count);
    int64_t *positions = ARENA_ARRAY(&m->stack, int64_t, 2 * (size_t)row.length);
    for (Cursor c = cursor_in(m, rows.count, rows.items); c.left; cursor_next(&c)) {
        memcpy(row.at, c.at, sizeof row.at);
        const int64_t *order = sort_positions(&row, positions, positions + row.length);
        for (size_t i = 0; i < op->result_count; i++)
            write_row(&row, i, order);
    }
    arena_release(&m->stack, mark);
}
