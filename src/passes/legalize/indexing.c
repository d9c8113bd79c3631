/* Gathers and scatters.
 *
 *   gather:   linalg.generic (b, w)            scatter:  for b
 *               yield x[clamp(at[b]) + w]                  if at[b] is in range
 *                                                            for w
 *                                                              x[at[b], w] = f(x[at[b], w], u[b,
 * w])
 */
#include "passes/legalize/legalize.h"

/* For each dimension of the indices, the one of the result or the updates that it follows. The
 * index vector's gets AT_ZERO. */
static DimList index_dimensions(const HloIndexing *x, const Type *indices, int rank) {
    DimList outer = dim_list_others(rank, &x->window, NULL), follows = {.count = indices->rank};
    for (int d = 0, next = 0; d < indices->rank; d++)
        follows.items[d] = d == x->index_vector_dim ? AT_ZERO : outer.items[next++];
    return follows;
}

/* For each dimension of the operand, the one of the result or the updates that moves along it, or
 * AT_ZERO. */
static DimList operand_dimensions(const HloIndexing *x, const DimList *of_indices, int rank) {
    DimList follows = {.count = rank};
    for (int d = 0, next = 0; d < rank; d++) {
        int batching = dim_list_find(&x->operand_batching, d);
        follows.items[d] = batching >= 0 ? of_indices->items[x->indices_batching.items[batching]]
                           : dim_list_find(&x->collapsed, d) >= 0 ? AT_ZERO
                                                                  : x->window.items[next++];
    }
    return follows;
}

/* Either may be NULL, for 0. */
static Value *build_subscript(Builder *b, Value *start, Value *offset) {
    if (start && offset)
        return build_binary(b, OP_ARITH_ADDI, start, offset);
    return start ? start : offset ? offset : build_index(b, 0);
}

void legalize_gather(Legalizer *l, Op *op) {
    HloIndexing x = hlo_indexing(op);
    Value *operand = op_operand(op, 0), *indices = op_operand(op, 1), *subscripts[MAX_RANK] = {0};
    DimList shape = dim_list_of_shape(op_result(op, 0)->type), sizes = hlo_list(op, "slice_sizes");
    DimList of_indices = index_dimensions(&x, indices->type, shape.count);
    DimList of_operand = operand_dimensions(&x, &of_indices, operand->type->rank);
    Generic g = generic_open(l, &shape);
    for (int entry = 0; entry < x.index_map.count; entry++) {
        LoopSubscripts at = {0};
        for (int d = 0; d < of_indices.count; d++)
            at.at[d] = d == x.index_vector_dim ? affine_constant(l->cx, entry)
                                               : affine_dim(l->cx, (size_t)of_indices.items[d]);
        int64_t d = x.index_map.items[entry], room = operand->type->shape[d] - sizes.items[d];
        if (room > 0)
            subscripts[d] =
                clamped_index(l, generic_read(&g, indices, &at), element_type(indices), 0, room);
    }
    for (int d = 0; d < of_operand.count; d++) {
        int64_t loop = of_operand.items[d];
        subscripts[d] = build_subscript(
            &l->b, subscripts[d], loop == AT_ZERO ? NULL : build_linalg_index(&l->b, (size_t)loop));
    }
    replace_result(l, op, 0, generic_collect(&g, element_at(l, operand, subscripts)));
}

typedef struct {
    Legalizer *l;
    const Op *op;
    HloIndexing x;
    const Type *operand, *updates;
    DimList of_indices, of_operand;
    ValueVec results;
    Value *ivs[MAX_RANK];    /* by the dimensions of the updates */
    Value *starts[MAX_RANK]; /* by those of the operand; NULL where the indices give none */
    int depth;
} Scatter;

/* A start farther out than a window's length or the operand's end updates nothing either way, so
 * clamping it there keeps later sums from overflowing. */
static void read_starts(Scatter *s) {
    Legalizer *l = s->l;
    Value *indices = op_operand(s->op, s->results.count), *at[MAX_RANK] = {0};
    for (int entry = 0; entry < s->x.index_map.count; entry++) {
        for (int d = 0; d < s->of_indices.count; d++)
            at[d] = d == s->x.index_vector_dim ? build_index(&l->b, entry)
                                               : s->ivs[s->of_indices.items[d]];
        int64_t d = s->x.index_map.items[entry], window = s->of_operand.items[d];
        Value *start = element_at(l, indices, at);
        const Type *type = element_type(indices);
        s->starts[d] =
            window == AT_ZERO
                ? build_hlo_conversion(&l->b, start, type, type_index(l->cx))
                : clamped_index(l, start, type, -s->updates->shape[window], s->operand->shape[d]);
    }
}

/* As an unsigned number, a negative start is beyond every size. */
static void skip_collapsed_out_of_range(Scatter *s) {
    Builder *b = &s->l->b;
    Value *is_inside = NULL;
    for (int d = 0; d < s->operand->rank; d++) {
        if (!s->starts[d] || s->of_operand.items[d] != AT_ZERO)
            continue;
        Value *test = build_cmpi(b, CMPI_ULT, s->starts[d], build_index(b, s->operand->shape[d]));
        is_inside = is_inside ? build_binary(b, OP_ARITH_ANDI, is_inside, test) : test;
    }
    if (is_inside) {
        open_condition(s->l, is_inside, &s->results);
        s->depth++;
    }
}

/* Over the part of the window that lies within the operand. */
static void open_window_loop(Scatter *s, int64_t window) {
    Builder *b = &s->l->b;
    int d = dim_list_find(&s->of_operand, window);
    Value *lower = build_index(b, 0), *upper = build_index(b, s->updates->shape[window]);
    if (s->starts[d]) {
        Value *before = build_binary(b, OP_ARITH_SUBI, lower, s->starts[d]);
        Value *room =
            build_binary(b, OP_ARITH_SUBI, build_index(b, s->operand->shape[d]), s->starts[d]);
        lower = build_binary(b, OP_ARITH_MAXSI, lower, before);
        upper = build_binary(b, OP_ARITH_MINSI, upper, room);
    }
    s->ivs[window] = open_loop(s->l, lower, upper, &s->results);
    s->depth++;
}

static void update_element(Scatter *s) {
    Legalizer *l = s->l;
    size_t count = s->results.count;
    Value *at[MAX_RANK] = {0}, **elements = ARENA_ARRAY(l->arena, Value *, 2 * count);
    for (int d = 0; d < s->operand->rank; d++) {
        int64_t loop = s->of_operand.items[d];
        at[d] = build_subscript(&l->b, s->starts[d], loop == AT_ZERO ? NULL : s->ivs[loop]);
    }
    for (size_t i = 0; i < count; i++) {
        Value *updates = op_operand(s->op, count + 1 + i);
        elements[i] = element_at(l, s->results.items[i], at);
        elements[count + i] =
            build_hlo_conversion(&l->b, element_at(l, updates, s->ivs), element_type(updates),
                                 element_type(op_result(s->op, i)));
    }
    ValueList updated = apply_region(l, op_region(s->op, 0), (ValueList){elements, 2 * count});
    for (size_t i = 0; i < count; i++)
        s->results.items[i] = with_element(l, s->results.items[i], at, updated.items[i]);
}

void legalize_scatter(Legalizer *l, Op *op) {
    size_t count = op->result_count;
    Scatter s = {.l = l,
                 .op = op,
                 .x = hlo_indexing(op),
                 .operand = op_operand(op, 0)->type,
                 .updates = op_operand(op, count + 1)->type};
    s.of_indices = index_dimensions(&s.x, op_operand(op, count)->type, s.updates->rank);
    s.of_operand = operand_dimensions(&s.x, &s.of_indices, s.operand->rank);
    for (size_t i = 0; i < count; i++)
        VEC_PUSH(l->arena, &s.results,
                 converted_tensor(l, op_operand(op, i), element_type(op_result(op, i))));
    if (type_element_count(s.updates) > 0) {
        DimList outer = dim_list_others(s.updates->rank, &s.x.window, NULL);
        for (; s.depth < outer.count; s.depth++) {
            int64_t d = outer.items[s.depth];
            s.ivs[d] = open_counted_loop(l, s.updates->shape[d], &s.results);
        }
        read_starts(&s);
        skip_collapsed_out_of_range(&s);
        for (int i = 0; i < s.x.window.count; i++)
            open_window_loop(&s, s.x.window.items[i]);
        update_element(&s);
        close_scopes(l, s.depth, &s.results);
    }
    replace_results(l, op, LIST_OF(s.results));
}
