/* Sorts and top_k.
 *
 * A sort is a stable merge sort of each row, from the bottom up. The two halves of a scratch tensor
 * take turns as source and target, so the loops update one tensor in place:
 *
 *   for row                    for pass in 0..log2(n)
 *                                for each two runs of 2^pass
 *                                  merge them from work[pass % 2] into work[1 - pass % 2]
 */
#include "passes/legalize/legalize.h"

static Value *add(Builder *b, Value *x, Value *y) { return build_binary(b, OP_ARITH_ADDI, x, y); }

static Value *with_constant(Builder *b, OpKind kind, Value *x, int64_t constant) {
    return build_binary(b, kind, x, build_index(b, constant));
}

static int64_t merge_pass_count(int64_t length) {
    int64_t count = 0;
    for (int64_t rest = length - 1; rest > 0; rest /= 2)
        count++;
    return count;
}

static Value *is_greater(Legalizer *l, const Op *top_k, Value *x, Value *y) {
    HloFunction greater = {.kind = OP_HLO_COMPARE,
                           .operand = element_type(op_operand(top_k, 0)),
                           .direction = HLO_GT,
                           .is_total_order = true};
    return build_hlo_function(&l->b, &greater, (Value *[]){x, y});
}

typedef struct {
    const Op *op;
    size_t count; /* of the tensors that are sorted together */
    int dimension;
    int64_t length;
    ValueVec carried;        /* the scratch tensors */
    Value *at[1 + MAX_RANK]; /* in those: the half, then the subscripts */
} Sort;

/* `pairs` has two elements of each tensor. Whether the first ones must go before the second. */
static Value *precedes(Legalizer *l, const Sort *s, Value *const *pairs) {
    if (!op_is(s->op, OP_HLO_SORT))
        return is_greater(l, s->op, pairs[0], pairs[1]);
    return apply_region(l, op_region(s->op, 0), (ValueList){pairs, 2 * s->count}).items[0];
}

static Value *const *sort_subscripts(Sort *s, Value *half, Value *position) {
    s->at[0] = half;
    s->at[1 + s->dimension] = position;
    return s->at;
}

/* Has no branch to mispredict. The head of a run that is used up is read, but never taken. */
static void build_merge(Legalizer *l, Sort *s, Value *source, Value *start, Value *width) {
    Builder *b = &l->b;
    Value *middle = with_constant(b, OP_ARITH_MINSI, add(b, start, width), s->length);
    Value *end = with_constant(b, OP_ARITH_MINSI, add(b, middle, width), s->length);
    Value *target = with_constant(b, OP_ARITH_XORI, source, 1);
    VEC_PUSH(l->arena, &s->carried, start);
    Value *position = open_loop(l, start, end, &s->carried), *left = VEC_LAST(&s->carried);
    Value *right = add(b, middle, build_binary(b, OP_ARITH_SUBI, position, left));
    Value *heads[] = {right, left}, **pairs = ARENA_ARRAY(l->arena, Value *, 2 * s->count);
    for (size_t side = 0; side < 2; side++) {
        Value *head = with_constant(b, OP_ARITH_MINSI, heads[side], s->length - 1);
        for (size_t i = 0; i < s->count; i++)
            pairs[2 * i + side] =
                element_at(l, s->carried.items[i], sort_subscripts(s, source, head));
    }
    Value *takes_right = precedes(l, s, pairs);
    takes_right = build_binary(b, OP_ARITH_ANDI, takes_right, build_cmpi(b, CMPI_SLT, right, end));
    takes_right = build_binary(b, OP_ARITH_ORI, takes_right, build_cmpi(b, CMPI_SGE, left, middle));
    for (size_t i = 0; i < s->count; i++)
        s->carried.items[i] =
            with_element(l, s->carried.items[i], sort_subscripts(s, target, position),
                         build_select(b, takes_right, pairs[2 * i], pairs[2 * i + 1]));
    VEC_LAST(&s->carried) =
        build_select(b, takes_right, left, with_constant(b, OP_ARITH_ADDI, left, 1));
    close_scopes(l, 1, &s->carried);
    s->carried.count--;
}

static void build_merge_passes(Legalizer *l, Sort *s) {
    Builder *b = &l->b;
    Value *pass = open_counted_loop(l, merge_pass_count(s->length), &s->carried);
    Value *width = build_binary(b, OP_ARITH_SHLI, build_index(b, 1), pass);
    Value *source = with_constant(b, OP_ARITH_ANDI, pass, 1);
    Value *shift = with_constant(b, OP_ARITH_ADDI, pass, 1);
    Value *last_pair = build_binary(b, OP_ARITH_SHRUI, build_index(b, s->length - 1), shift);
    Value *pair_count = with_constant(b, OP_ARITH_ADDI, last_pair, 1);
    Value *pair = open_loop(l, build_index(b, 0), pair_count, &s->carried);
    build_merge(l, s, source, build_binary(b, OP_ARITH_SHLI, pair, shift), width);
    close_scopes(l, 2, &s->carried);
}

/* Replaces the op's results by the start of each sorted row. */
static void build_sort(Legalizer *l, Op *op, ValueList tensors, int dimension) {
    const Type *type = tensors.items[0]->type;
    Sort s = {
        .op = op, .count = tensors.count, .dimension = dimension, .length = type->shape[dimension]};
    DimList shape = {.count = 1 + type->rank};
    memcpy(shape.items + 1, type->shape, (size_t)type->rank * sizeof *shape.items);
    for (size_t i = 0; i < s.count; i++) {
        shape.items[0] = 1;
        Value *half = reshaped_tensor(l, tensors.items[i], &shape);
        TensorPart first = whole_part(half->type);
        shape.items[0] = 2;
        Value *work = empty_tensor(&l->b, shaped_type(l, element_type(half), &shape));
        VEC_PUSH(l->arena, &s.carried, with_part(l, work, &first, half));
    }
    for (int d = 0; d < type->rank; d++)
        if (d != dimension)
            s.at[1 + d] = open_counted_loop(l, type->shape[d], &s.carried);
    build_merge_passes(l, &s);
    close_scopes(l, type->rank - 1, &s.carried);
    shape = dim_list_of_shape(op_result(op, 0)->type);
    for (size_t i = 0; i < s.count; i++) {
        TensorPart sorted = whole_part(s.carried.items[i]->type);
        sorted.offsets[0].constant = merge_pass_count(s.length) % 2;
        sorted.sizes[0].constant = 1;
        sorted.sizes[1 + dimension].constant = shape.items[dimension];
        Value *half = part_of(l, s.carried.items[i], &sorted);
        replace_result(l, op, i, reshaped_tensor(l, half, &shape));
    }
}

void legalize_sort(Legalizer *l, Op *op) {
    build_sort(l, op, op_operand_list(l->arena, op, op_operands_from(op, 0)),
               (int)hlo_sort_dimension(op));
}

/* top_k */

enum { BEST_VALUES, BEST_INDICES, BEST_SLOT };

/* Moves the smaller of the best so far down by one, from `slot` up, and puts the element above
 * them. `at` has the subscripts of the row. */
static void insert_among_best(Legalizer *l, const Op *op, ValueVec *best, Value **at,
                              Value *const *entry, Value *slot) {
    Builder *b = &l->b;
    Value **position = &at[op_operand(op, 0)->type->rank - 1];
    VEC_PUSH(l->arena, best, slot);
    open_while(l, best);
    slot = best->items[BEST_SLOT];
    *position = with_constant(b, OP_ARITH_MAXSI, with_constant(b, OP_ARITH_SUBI, slot, 1), 0);
    Value *rises =
        is_greater(l, op, entry[BEST_VALUES], element_at(l, best->items[BEST_VALUES], at));
    rises = build_binary(b, OP_ARITH_ANDI, rises, build_cmpi(b, CMPI_NE, slot, *position));
    enter_while_body(l, rises, best);
    Value *above = with_constant(b, OP_ARITH_SUBI, best->items[BEST_SLOT], 1);
    for (size_t i = 0; i < BEST_SLOT; i++) {
        *position = above;
        Value *moved = element_at(l, best->items[i], at);
        *position = best->items[BEST_SLOT];
        best->items[i] = with_element(l, best->items[i], at, moved);
    }
    best->items[BEST_SLOT] = above;
    close_scopes(l, 1, best);
    *position = best->items[--best->count];
    for (size_t i = 0; i < BEST_SLOT; i++)
        best->items[i] = with_element(l, best->items[i], at, entry[i]);
}

/* One sweep of each row, which keeps the best so far in order. Most elements cost one comparison.
 */
static void build_selection(Legalizer *l, Op *op) {
    Builder *b = &l->b;
    Value *operand = op_operand(op, 0), *at[MAX_RANK] = {0};
    DimList shape = dim_list_of_shape(op_result(op, 0)->type);
    int last = shape.count - 1;
    assert(last >= 0);
    ValueVec best = {0};
    for (size_t i = 0; i < BEST_SLOT; i++)
        VEC_PUSH(l->arena, &best,
                 filled_tensor(l, build_number(b, element_type(op_result(op, i)), 0), &shape));
    for (int d = 0; d <= last; d++)
        at[d] = open_counted_loop(l, operand->type->shape[d], &best);
    Value *column = at[last], *element = element_at(l, operand, at);
    Value *slot = at[last] = with_constant(b, OP_ARITH_MINSI, column, shape.items[last] - 1);
    Value *enters = is_greater(l, op, element, element_at(l, best.items[BEST_VALUES], at));
    enters = build_binary(b, OP_ARITH_ORI, enters, build_cmpi(b, CMPI_EQ, slot, column));
    open_condition(l, enters, &best);
    Value *index = build_hlo_conversion(b, column, column->type, element_type(op_result(op, 1)));
    insert_among_best(l, op, &best, at, (Value *[]){element, index}, slot);
    close_scopes(l, shape.count + 1, &best);
    replace_results(l, op, LIST_OF(best));
}

/* At worst, on a rising row, the sweep moves k entries for each element. A merge pass costs about
 * as much as this many of those moves, so the sweep is chosen where even then it is no slower. */
enum { MOVES_PER_MERGE_PASS = 4 };

void legalize_top_k(Legalizer *l, Op *op) {
    Value *operand = op_operand(op, 0);
    DimList shape = dim_list_of_shape(operand->type);
    int last = shape.count - 1;
    int64_t k = op_result(op, 0)->type->shape[last];
    if (k <= MOVES_PER_MERGE_PASS * merge_pass_count(shape.items[last])) {
        build_selection(l, op);
        return;
    }
    Value *columns = build_view(l, &(View){.follows = {1, {last}}},
                                shaped_type(l, element_type(op_result(op, 1)), &shape));
    build_sort(l, op, VALUES(operand, columns), last);
}
