/* Builds the sum of one register tile: a copy of each op for every row and vector of the tile that
 * it varies with. Every lane takes the steps that its result took before, in their order.
 *
 *   for k iter_args(s)            for k iter_args(s00, s01, s10, s11)
 *     a = A[i, k]                   b0, b1 = packed[k, 0..8], packed[k, 8..16]
 *     b = B[k, j]          ->       a0 = broadcast A[i, k];     s00 += a0 * b0; s01 += a0 * b1
 *     s += a * b                    a1 = broadcast A[i + 1, k]; s10 += a1 * b0; s11 += a1 * b1
 *
 * Without vectors, the copies are scalars in a loop over the columns, which then moves innermost.
 */
#include "passes/block/tiler.h"

#include "ir/vector.h"
#include "transform/primitives/vectorize.h"

typedef struct {
    const Tiler *tiler;
    const RegisterTile *tile;
    int sum;
    int64_t rows, vectors;
    Value **first_lanes;             /* of each vector, within the tile */
    Iteration *iterations;           /* for each row and vector */
    Value *steps[MAX_PRODUCT_LOOPS]; /* the variables of the new loops */
    Map builders;                    /* an original Block -> where its copies go */
    Map copies;                      /* an original Value -> one for each row and vector */
} KernelBuilder;

static const Type *widened(const KernelBuilder *k, const Type *scalar) {
    const TilePlan *plan = k->tiler->plan;
    return plan->uses_vectors ? type_vector(k->tiler->cx, scalar, plan->lanes) : scalar;
}

static Value *broadcast(const KernelBuilder *k, Builder *b, Value *scalar) {
    const TilePlan *plan = k->tiler->plan;
    return plan->uses_vectors ? build_broadcast(b, scalar, plan->lanes) : scalar;
}

static Builder *builder_for(const KernelBuilder *k, const Block *block) {
    Builder *b = map_get(&k->builders, block);
    return b ? b : map_get(&k->builders, k->tiler->product->body);
}

static Value **copies_of(KernelBuilder *k, const Value *value) {
    Value **copies = map_get(&k->copies, value);
    if (!copies) {
        copies = ARENA_ARRAY(k->tiler->arena, Value *, (size_t)(k->rows * k->vectors));
        map_put(&k->copies, value, copies);
    }
    return copies;
}

/* Every second element comes from two vectors. The second ends with the last element that is
 * wanted, since the one after it may not exist. */
static Value *load_lanes(const KernelBuilder *k, Builder *b, Value *memref, ValueList subscripts,
                         int64_t stride) {
    if (!k->tiler->plan->uses_vectors)
        return build_load(b, memref, subscripts);
    const Type *type = widened(k, memref->type->element);
    Value *first = build_vector_load(b, type, memref, subscripts, NULL);
    if (stride == 1)
        return first;
    int64_t lanes = k->tiler->plan->lanes,
            *picks = ARENA_ARRAY(k->tiler->arena, int64_t, (size_t)lanes);
    Value **later = arena_copy(k->tiler->arena, subscripts.items, subscripts.count * sizeof *later);
    later[subscripts.count - 1] = count_plus(b, later[subscripts.count - 1], lanes - 1);
    Value *second = build_vector_load(b, type, memref, (ValueList){later, subscripts.count}, NULL);
    for (int64_t lane = 0; lane < lanes; lane++)
        picks[lane] = 2 * lane + (2 * lane >= lanes);
    return build_shuffle(b, first, second, picks, (size_t)lanes);
}

static Value *load_sum(const KernelBuilder *k, Builder *b, const Value *result, int64_t row,
                       int64_t vector) {
    return load_lanes(k, b, map_get(&k->tiler->sums, result),
                      VALUES(count_plus(b, k->tile->sums_row, row), k->first_lanes[vector]), 1);
}

static Value *evaluate_operand(KernelBuilder *k, Builder *b, const TileOperand *operand,
                               Iteration *iteration) {
    if (!k->tiler->plan->uses_vectors || !operand_has_columns(&k->tiler->plan->kernel, operand))
        return broadcast(k, b, iteration_value(iteration, b, operand->value));
    const Op *load = value_op(operand->value);
    ValueList subscripts = iteration_subscripts(iteration, b, load);
    return load_lanes(k, b, iteration_value(iteration, b, op_memref(load)), subscripts,
                      operand->column_stride);
}

static Value *read_operand(KernelBuilder *k, const TileOperand *operand, int64_t row,
                           int64_t vector) {
    const TileKernel *kernel = &k->tiler->plan->kernel;
    Builder *b = builder_for(k, value_block(operand->value));
    if (operand->source == SOURCE_SUM)
        return load_sum(k, b, operand->value, row, vector);
    if (operand->source == SOURCE_FORMULA)
        return evaluate_operand(k, b, operand, &k->iterations[row * k->vectors + vector]);
    Value *buffer = *tiler_packed(k->tiler, operand);
    ValueList subscripts =
        packed_subscripts(k->tiler, b, operand, k->tile, k->steps, row, k->first_lanes[vector]);
    if (!operand_has_columns(kernel, operand))
        return broadcast(k, b, build_load(b, buffer, subscripts));
    return load_lanes(k, b, buffer, subscripts,
                      operand->source == SOURCE_WINDOW
                          ? VEC_LAST(&operand->window).factors[kernel->axes.column]
                          : 1);
}

static Value *copy_of(KernelBuilder *k, Value *value, int64_t row, int64_t vector);

/* Lanes that hold no result may overflow, so the copy promises nothing of that. */
static Value *copy_op(KernelBuilder *k, const Op *op, int64_t row, int64_t vector) {
    const Tiler *tiler = k->tiler;
    Builder *b = builder_for(k, op->block);
    const Type *type = widened(k, op_result(op, 0)->type);
    const Op *factors = tiler->plan->fuses_products && tiler->plan->uses_vectors
                            ? fusable_product(tiler->product, &tiler->plan->kernel, op)
                            : NULL;
    ValueVec operands = {0};
    for (size_t i = 0; factors && i < 2; i++) {
        Value *factor = copy_of(k, op_operand(factors, i), row, vector);
        VEC_PUSH(tiler->arena, &operands, factor);
    }
    for (size_t i = 0; i < op->operand_count; i++) {
        if (factors && op_operand(op, i) == op_result(factors, 0))
            continue;
        Value *operand = copy_of(k, op_operand(op, i), row, vector);
        VEC_PUSH(tiler->arena, &operands, operand);
    }
    if (factors)
        return build_value(b, OP_VECTOR_FMA, LIST_OF(operands), type);
    OpSpec spec = {.info = op->info,
                   .operands = LIST_OF(operands),
                   .results = {&type, 1},
                   .attrs = op_attr(op, "overflowFlags")
                                ? dictionary_with(b->cx, op->attrs, "overflowFlags", NULL)
                                : op->attrs};
    return op_result(build(b, spec), 0);
}

/* The copies of the op's operands from `first` on: those of each row and vector in turn. */
static ValueList copies_of_operands(KernelBuilder *k, const Op *op, size_t first) {
    ValueVec values = {0};
    for (int64_t at = 0; at < k->rows * k->vectors; at++)
        for (size_t i = first; i < op->operand_count; i++) {
            Value *copy = copy_of(k, op_operand(op, i), at / k->vectors, at % k->vectors);
            VEC_PUSH(k->tiler->arena, &values, copy);
        }
    return LIST_OF(values);
}

static void copy_loop(KernelBuilder *k, const Op *op, ValueList inits) {
    const Tiler *tiler = k->tiler;
    const Block *body = op_body(op);
    int position = product_loop_of(tiler->product, body->args[0]);
    const BlockRange *range = &tiler->ranges[position];
    Builder *outside = builder_for(k, op->block), after = *outside;
    Op *loop = build_for(outside, tiler->zero, range->count, tiler->one, inits);
    /* What the body turns out to need from this block goes before the loop. */
    outside->before = loop;
    Builder *inside = ARENA_NEW(tiler->arena, Builder);
    *inside = builder_at_end(tiler->cx, loop);
    map_put(&k->builders, body, inside);
    k->steps[position] = op_body(loop)->args[0];
    k->steps[position]->name = body->args[0]->name;
    Value *step = count_add(inside, range->start, k->steps[position]);
    for (size_t at = 0; at < (size_t)(k->rows * k->vectors); at++) {
        k->iterations[at].at[position] = step;
        for (size_t i = 0; i < op->result_count; i++) {
            size_t carried = at * op->result_count + i;
            copies_of(k, body->args[1 + i])[at] =
                value_named(tiler->cx, op_body(loop)->args[1 + carried], "sum");
            copies_of(k, op_result(op, i))[at] = op_result(loop, carried);
        }
    }
    op_set_operands(tiler->cx, op_body(loop)->last, copies_of_operands(k, body->last, 0));
    *outside = after;
}

static Value *copy_of(KernelBuilder *k, Value *value, int64_t row, int64_t vector) {
    const TileKernel *kernel = &k->tiler->plan->kernel;
    Variation variation = product_variation(k->tiler->product, value);
    row = variation.is_carried || (variation.loops & kernel->axes.rows) ? row : 0;
    vector =
        variation.is_carried || loop_set_has(variation.loops, kernel->axes.column) ? vector : 0;
    Value **copy = &copies_of(k, value)[row * k->vectors + vector];
    if (*copy)
        return *copy;
    const TileOperand *operand = kernel_operand(kernel, k->sum, value);
    const Op *op = value_op(value);
    if (operand)
        *copy = read_operand(k, operand, row, vector);
    else if (op_is_loop(op))
        copy_loop(k, op, copies_of_operands(k, op, FOR_FIRST_INIT));
    else
        *copy = copy_op(k, op, row, vector);
    return *copy;
}

static ValueList initial_sums(KernelBuilder *k, Builder *b, const Op *loop, Value *const *starts) {
    ValueVec sums = {0};
    for (int64_t at = 0; at < k->rows * k->vectors; at++)
        for (size_t i = 0; i < loop->result_count; i++) {
            Value *sum = starts
                             ? starts[i]
                             : load_sum(k, b, op_result(loop, i), at / k->vectors, at % k->vectors);
            VEC_PUSH(k->tiler->arena, &sums, sum);
        }
    return LIST_OF(sums);
}

static void store_sums(KernelBuilder *k, Builder *b, const Op *loop) {
    for (int64_t at = 0; at < k->rows * k->vectors; at++)
        for (size_t i = 0; i < loop->result_count; i++) {
            Value *sum = copies_of(k, op_result(loop, i))[at];
            Value *buffer = map_get(&k->tiler->sums, op_result(loop, i));
            ValueList place = VALUES(count_plus(b, k->tile->sums_row, at / k->vectors),
                                     k->first_lanes[at % k->vectors]);
            if (k->tiler->plan->uses_vectors)
                build_vector_store(b, sum, buffer, place, NULL);
            else
                build_store(b, sum, buffer, place);
        }
}

void kernel_build(const Tiler *tiler, Builder *b, const RegisterTile *tile, int sum, bool starts) {
    const TilePlan *plan = tiler->plan;
    const Op *loop = tiler->product->sums[sum].op;
    KernelBuilder k = {tiler,
                       tile,
                       sum,
                       plan->rows.tile,
                       plan->uses_vectors ? plan->columns.tile / plan->lanes : 1,
                       .builders.arena = tiler->arena,
                       .copies.arena = tiler->arena};
    Value **values = starts ? ARENA_ARRAY(tiler->arena, Value *, loop->result_count) : NULL;
    Iteration task = iteration_fork(&tiler->task);
    for (size_t i = 0; starts && i < loop->result_count; i++)
        values[i] =
            broadcast(&k, b, iteration_value(&task, b, op_operand(loop, FOR_FIRST_INIT + i)));

    Builder outside = *b;
    k.first_lanes = ARENA_ARRAY(tiler->arena, Value *, (size_t)k.vectors);
    for (int64_t vector = 0; vector < k.vectors; vector++)
        k.first_lanes[vector] = build_index(b, vector * plan->lanes);
    if (!plan->uses_vectors)
        k.first_lanes[0] =
            enter_parallel(&outside, tiler->zero, build_index(b, plan->columns.tile), "lane");
    map_put(&k.builders, tiler->product->body, &outside);
    k.iterations = ARENA_ARRAY(tiler->arena, Iteration, (size_t)(k.rows * k.vectors));
    for (int64_t at = 0; at < k.rows * k.vectors; at++) {
        k.iterations[at] = iteration_fork(&tile->rows[at / k.vectors]);
        k.iterations[at].builders = &k.builders;
        k.iterations[at].at[plan->kernel.axes.column] =
            count_add(&outside, tile->first_column, k.first_lanes[at % k.vectors]);
    }
    copy_loop(&k, loop, initial_sums(&k, &outside, loop, values));
    store_sums(&k, &outside, loop);
    primitive_count(tiler->product->analysis, PRIMITIVE_VECTORIZE);
    if (plan->uses_vectors)
        return;
    assert(!vectorize_check(k.first_lanes[0]).reason);
    loop_vectorize(tiler->product->analysis, k.first_lanes[0]);
}
