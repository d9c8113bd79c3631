/* In the full steps `iv + step <= ub`, and in the partial one `ub < iv + step`. A comparison is
 * settled by taking away the multiple of that fact which cancels the induction variable. That
 * needs no division, so it works for dynamic steps too. */
#include "passes/peel/extremes.h"

#include "transform/indices.h"
#include "transform/loops.h"

/* Each pair of a minimum's candidates goes to the solver. Tiling leaves one for each level. */
enum { MAX_CANDIDATES = 8 };

typedef struct {
    Context *cx;
    Linears *linears;
    Value *iv;
    Span whole;
    bool is_partial;
    const Linear *remaining; /* ub - iv */
    const Linear *slack;     /* never negative; the factor of `iv` is 1 or -1 */
} PeeledLoop;

static bool proves_at_most(const PeeledLoop *part, const Linear *a, const Linear *b) {
    Linears *linears = part->linears;
    const Linear *gap = linear_sub(linears, b, a);
    int64_t factor = gap ? linear_factor(gap, part->iv) : 0;
    if (factor == 0 || factor == INT64_MIN)
        return false;
    factor *= linear_factor(part->slack, part->iv);
    return factor > 0 &&
           linear_proves_at_most(linears, linear_scale(linears, part->slack, factor), gap);
}

/* Whether the facts of this part keep a sum within the type of the loop. What remains is positive,
 * and at most the step in the partial part, or the upper bound in a loop from 0 or above. */
static bool is_kept_in_range(const PeeledLoop *part, const Linear *sum) {
    Linears *linears = part->linears;
    const Linear *step = part->whole.step;
    if (sum == part->remaining || sum == linear_sub(linears, step, part->remaining))
        return part->is_partial || linear_interval(part->whole.lower).min >= 0;
    return sum == part->whole.upper ||
           (!part->is_partial && sum == linear_add(linears, linear_of(linears, part->iv), step));
}

/* The value of a sum of indices. */
static const Linear *computed_form(const PeeledLoop *part, const Linear *sum) {
    const Linear *wrapped = linear_wrap(part->linears, sum);
    sum = linear_unwrap(part->linears, sum);
    return is_kept_in_range(part, sum) || linear_fits(part->linears, sum, &part->whole, 1)
               ? sum
               : wrapped;
}

/* A bit for each candidate that may still be the least, or the greatest. */
static unsigned contenders(const PeeledLoop *part, const Linear *const *forms, size_t count,
                           bool is_max) {
    unsigned kept = (1u << count) - 1;
    for (size_t loser = 0; loser < count; loser++)
        for (size_t winner = 0; winner < count && kept >> loser & 1; winner++)
            if (winner != loser && kept >> winner & 1 &&
                proves_at_most(part, forms[is_max ? loser : winner],
                               forms[is_max ? winner : loser]))
                kept &= ~(1u << loser);
    return kept;
}

/* Makes `results` the bound's, and keeps only the operands that they mention. */
static void set_results(const PeeledLoop *part, Bound *bound, const AffineExpr **results,
                        size_t count) {
    Arena *arena = part->linears->arena;
    const AffineExpr **inputs = ARENA_ARRAY(arena, const AffineExpr *, bound->operands.count);
    AffineMap map = {.result_count = count, .results = results};
    ValueVec operands = {0};
    for (size_t i = 0, dims = bound->map.dim_count; i < bound->operands.count; i++) {
        bool is_mentioned = false;
        for (size_t r = 0; r < count; r++)
            is_mentioned |= i < dims ? affine_mentions(results[r], AFFINE_DIM, i)
                                     : affine_mentions(results[r], AFFINE_SYMBOL, i - dims);
        if (!is_mentioned)
            continue;
        inputs[i] = i < dims ? affine_dim(part->cx, map.dim_count++)
                             : affine_symbol(part->cx, map.symbol_count++);
        VEC_PUSH(arena, &operands, bound->operands.items[i]);
    }
    for (size_t r = 0; r < count; r++)
        results[r] = affine_substitute(part->cx, results[r], inputs, inputs + bound->map.dim_count);
    *bound = (Bound){.map = map, .operands = LIST_OF(operands)};
}

/* False if no result can be dropped. */
static bool narrow_bound(const PeeledLoop *part, Bound *bound, bool is_max) {
    size_t count = bound->value ? 1 : bound->map.result_count;
    if (count < 2 || count > MAX_CANDIDATES)
        return false;
    const Linear *forms[MAX_CANDIDATES];
    for (size_t i = 0; i < count; i++)
        forms[i] = computed_form(part, linear_of_affine(part->linears, bound->map.results[i],
                                                        bound->map.dim_count, bound->operands));
    unsigned kept = contenders(part, forms, count, is_max);
    const AffineExpr **results = ARENA_ARRAY(part->linears->arena, const AffineExpr *, count);
    size_t kept_count = 0;
    for (size_t i = 0; i < count; i++)
        if (kept >> i & 1)
            results[kept_count++] = bound->map.results[i];
    if (kept_count < count)
        set_results(part, bound, results, kept_count);
    return kept_count < count;
}

static void settle_affine(const PeeledLoop *part, Op *op) {
    Bound bound = {.map = *op_attr(op, "map")->map,
                   .operands = op_operand_list(part->linears->arena, op, op_operands_from(op, 0))};
    if (!narrow_bound(part, &bound, op_is(op, OP_AFFINE_MAX)))
        return;
    Builder b = builder_before(part->cx, op);
    const AffineExpr *first = bound.map.results[0];
    if (bound.map.result_count > 1) {
        op_set_attr(part->cx, op, "map", attr_affine_map(part->cx, bound.map));
        op_set_operands(part->cx, op, bound.operands);
    } else if (first->left) {
        Value *applied = build_affine(&b, OP_AFFINE_APPLY, bound.map, bound.operands);
        applied->name = op_result(op, 0)->name;
        op_replace(op, applied);
    } else {
        op_replace(op, build_expression(&b, first, &bound.map, bound.operands));
    }
}

static void settle_bounds(const PeeledLoop *part, Op *op) {
    Arena *arena = part->linears->arena;
    Loop loop = loop_view(arena, op);
    for (size_t d = 0; d < loop.dim_count; d++) {
        if (narrow_bound(part, &loop.dims[d].lower, true))
            loop_set_bound(part->cx, arena, op, d, BOUND_LOWER, loop.dims[d].lower);
        if (narrow_bound(part, &loop.dims[d].upper, false))
            loop_set_bound(part->cx, arena, op, d, BOUND_UPPER, loop.dims[d].upper);
    }
}

/* Narrow arithmetic that may wrap has no form, so `ub - iv` is looked for among the ops. */
static const Linear *operand_form(const PeeledLoop *part, Value *value, bool needs_no_sign) {
    Linears *linears = part->linears;
    const Op *op = value_op(value);
    if (op_is(op, OP_ARITH_SUBI) && op_operand(op, 1) == part->iv &&
        linear_of(linears, op_operand(op, 0)) == part->whole.upper &&
        is_kept_in_range(part, part->remaining))
        return part->remaining;
    const Linear *form = computed_form(part, linear_of(linears, value));
    bool is_signless =
        form == part->whole.step || form == part->remaining || linear_interval(form).min >= 0;
    return needs_no_sign && !is_signless ? NULL : form;
}

static void settle_pair(const PeeledLoop *part, Op *op, size_t first, bool is_max,
                        bool is_unsigned) {
    if (!type_is_integer_or_index(op_result(op, 0)->type))
        return;
    const Linear *forms[] = {operand_form(part, op_operand(op, first), is_unsigned),
                             operand_form(part, op_operand(op, first + 1), is_unsigned)};
    unsigned kept = contenders(part, forms, 2, is_max);
    if (kept != 3)
        op_replace(op, op_operand(op, first + (kept >> 1)));
}

/* `a < b ? a : b` and its like. */
static void settle_select(const PeeledLoop *part, Op *op) {
    const Op *test = value_op(op_operand(op, 0));
    if (!op_is(test, OP_ARITH_CMPI))
        return;
    int64_t predicate = op_attr(test, "predicate")->integer;
    bool is_swapped = op_operand(test, 0) != op_operand(op, 1);
    if (predicate < CMPI_SLT || op_operand(test, is_swapped) != op_operand(op, 1) ||
        op_operand(test, !is_swapped) != op_operand(op, 2))
        return;
    bool is_unsigned = predicate >= CMPI_ULT;
    bool is_greater = predicate >= (is_unsigned ? CMPI_UGT : CMPI_SGT);
    settle_pair(part, op, 1, is_greater != is_swapped, is_unsigned);
}

static void settle(const PeeledLoop *part, Op *op) {
    OpKind kind = op_kind(op);
    bool is_unsigned = kind == OP_ARITH_MINUI || kind == OP_ARITH_MAXUI;
    if (kind == OP_AFFINE_MIN || kind == OP_AFFINE_MAX)
        settle_affine(part, op);
    else if (kind == OP_ARITH_MINSI || kind == OP_ARITH_MAXSI || is_unsigned)
        settle_pair(part, op, 0, kind == OP_ARITH_MAXSI || kind == OP_ARITH_MAXUI, is_unsigned);
    else if (kind == OP_ARITH_SELECT)
        settle_select(part, op);
    else if (op_is_loop(op))
        settle_bounds(part, op);
}

void extremes_settle(Context *cx, Linears *linears, Op *part, size_t dim, Span whole,
                     bool is_partial) {
    Value *iv = op_body(part)->args[dim];
    const Linear *left = linear_sub(linears, whole.upper, linear_of(linears, iv));
    PeeledLoop facts = {cx, linears, iv, whole, is_partial, left, NULL};
    facts.slack = is_partial ? linear_offset(linears, linear_sub(linears, whole.step, left), -1)
                             : linear_sub(linears, left, whole.step);
    if (!facts.slack)
        return;
    for (Op *op = walk_next(part, part), *next; op; op = next) {
        next = walk_next(part, op);
        settle(&facts, op);
    }
}
