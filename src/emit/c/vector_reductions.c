/* The vector ops that combine lanes. Each is a loop nest over arrays of the lanes, in the order in
 * which the interpreter takes them. */
#include "emit/c/vectors.h"
#include "ir/lanes.h"
#include "ir/reduction.h"

/* The operands and the result as arrays, and the mask around the op. */
typedef struct {
    const Op *op;
    const Type *element;
    OpKind combiner;
    Memref totals, mask;
    bool has_mask;
} Totals;

/* `initial` is what the totals start as, or NULL if the caller sets them. */
static Totals start_totals(Emitter *e, const Op *op, const Value *initial) {
    const Type *element = type_element_or_self(op_result(op, 0)->type);
    const Value *mask = enclosing_mask(op);
    for (size_t i = 0; i < op->operand_count; i++)
        if (type_element_or_self(op_operand(op, i)->type) != element)
            emit_fail(e, "a '%s' of mixed element types has no C form", op->info->name.chars);
    Totals t = {op,
                element,
                vector_combiner(op, element),
                initial ? spill_lanes(e, initial) : declare_lanes(e, op_result(op, 0)),
                mask ? spill_lanes(e, mask) : (Memref){0},
                mask != NULL};
    t.totals.splat = (CTerm){0};
    return t;
}

static CTerm lane_at(Emitter *e, const Memref *lanes, const CTerm *at) {
    return bounded_by_type(lanes->element, load_element(e, lanes, at));
}

static void update(Emitter *e, const Totals *t, const CTerm *point, const CTerm *at, CTerm next) {
    if (t->has_mask)
        next = conditional(e, lane_at(e, &t->mask, point), next, lane_at(e, &t->totals, at));
    store_element(e, &t->totals, at, next);
}

static CTerm product(Emitter *e, const Type *type, CTerm a, CTerm b) {
    return combine(e, type->kind == TYPE_FLOAT ? OP_ARITH_MULF : OP_ARITH_MULI, type, a, b);
}

/* A sum of floats rounds once, as in MLIR's lowering. */
static CTerm add_product(Emitter *e, const Totals *t, CTerm total, CTerm a, CTerm b) {
    if (t->combiner != OP_ARITH_ADDF)
        return combine(e, t->combiner, t->element, total, product(e, t->element, a, b));
    return compute(
        e, &(Computation){OP_MATH_FMA, t->element, t->element, .terms = (CTerm[]){a, b, total}});
}

static void finish(Emitter *e, const Totals *t, BoxLoops *loops) {
    close_box(e, loops);
    define_from_lanes(e, op_result(t->op, 0), &t->totals);
}

/* Under -fast-math, by halves: a few steps on whole vectors in the place of one for each lane. */
static bool emit_fast_sum(Emitter *e, const Op *op) {
    const Value *source = op_operand(op, 0);
    const Type *element = source->type->element;
    if (!e->fast_math || enclosing_mask(op) || vector_combiner(op, element) != OP_ARITH_ADDF ||
        element->width == 16)
        return false;
    e->uses_openmp = true;
    CTerm sum = HELPER_CALL(e, "sum", source->type, term_for(e, source));
    define(e, op_result(op, 0),
           op->operand_count == 2 ? infix(e, operand_term(e, op, 1), "+", sum) : sum);
    return true;
}

/* vector.reduction and vector.multi_reduction. With no accumulator, a sum of floats starts from +0.
 */
static void emit_reduction(Emitter *e, const Op *op) {
    const Attr *dimensions = op_attr(op, "reduction_dims");
    Totals t = start_totals(e, op, op->operand_count == 2 ? op_operand(op, 1) : NULL);
    if (op->operand_count == 1)
        store_element(
            e, &t.totals, NULL,
            literal(e, t.element,
                    t.combiner == OP_ARITH_ADDF ? 0 : reduction_neutral(t.combiner, t.element)));
    uint64_t reduced = dimensions ? 0 : UINT64_MAX;
    for (size_t i = 0; dimensions && i < dimensions->count; i++)
        reduced |= UINT64_C(1) << dimensions->numbers[i];
    Memref source = spill_lanes(e, op_operand(op, 0));
    BoxLoops loops = open_box(e, source.sizes, source.rank);
    CTerm at[MAX_RANK] = {0};
    for (size_t d = 0, kept = 0; d < source.rank; d++)
        if (!(reduced >> d & 1))
            at[kept++] = loops.indices[d];
    update(e, &t, loops.indices, at,
           combine(e, t.combiner, t.element, lane_at(e, &t.totals, at),
                   lane_at(e, &source, loops.indices)));
    finish(e, &t, &loops);
}

static void emit_outer_product(Emitter *e, const Op *op) {
    bool accumulates = op->operand_count == 3;
    Totals t = start_totals(e, op, accumulates ? op_operand(op, 2) : NULL);
    Memref left = spill_lanes(e, op_operand(op, 0)), right = spill_lanes(e, op_operand(op, 1));
    BoxLoops loops = open_box(e, t.totals.sizes, t.totals.rank);
    CTerm *at = loops.indices, a = lane_at(e, &left, at), b = lane_at(e, &right, at + 1);
    store_element(e, &t.totals, at,
                  accumulates ? add_product(e, &t, lane_at(e, &t.totals, at), a, b)
                              : product(e, t.element, a, b));
    finish(e, &t, &loops);
}

static void emit_contraction(Emitter *e, const Op *op) {
    const Attr *const *maps = op_attr(op, "indexing_maps")->items;
    Totals t = start_totals(e, op, op_operand(op, 2));
    Memref factors[2];
    CTerm sizes[MAX_RANK] = {0}, at[3][MAX_RANK] = {0};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        factors[i] = spill_lanes(e, op_operand(op, i));
        for (size_t d = 0; d < factors[i].rank; d++)
            sizes[maps[i]->map->results[d]->value] = factors[i].sizes[d];
    }
    BoxLoops loops = open_box(e, sizes, maps[0]->map->dim_count);
    for (size_t i = 0; i < COUNT_OF(at); i++)
        for (size_t d = 0; d < maps[i]->map->result_count; d++)
            at[i][d] = loops.indices[maps[i]->map->results[d]->value];
    update(e, &t, loops.indices, at[2],
           add_product(e, &t, lane_at(e, &t.totals, at[2]), lane_at(e, &factors[0], at[0]),
                       lane_at(e, &factors[1], at[1])));
    finish(e, &t, &loops);
}

bool emit_vector_reduction(Emitter *e, const Op *op) {
    switch (op_kind(op)) {
    case OP_VECTOR_REDUCTION:
        if (!emit_fast_sum(e, op))
            emit_reduction(e, op);
        return true;
    case OP_VECTOR_MULTI_REDUCTION:
        emit_reduction(e, op);
        return true;
    case OP_VECTOR_OUTERPRODUCT:
        emit_outer_product(e, op);
        return true;
    case OP_VECTOR_CONTRACT:
        emit_contraction(e, op);
        return true;
    default:
        return false;
    }
}
