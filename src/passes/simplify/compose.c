/* Folds the ops that compute subscripts and bounds into the maps and accesses that use them. */
#include "passes/simplify/simplify.h"

#include "transform/indices.h"
#include "transform/loops.h"

/* Each composition can double an expression, so only small ones are taken in. Operands are found by
 * a linear search, so their number is bounded too. */
enum { MAX_TAKEN_DEPTH = 6, MAX_INPUTS = 32 };

typedef struct {
    Context *cx;
    Arena *arena;
    Linears *linears;
    bool divides;       /* whether the map that takes others in does */
    ValueVec inputs[2]; /* the dimensions, then the symbols */
} Composer;

static bool is_free_of_wraps(Linears *linears, const Linear *form) {
    const Atom *atom = linear_as_atom(form);
    return linear_unwrap(linears, form) == form &&
           !(atom && atom->value && op_is(value_op(atom->value), OP_AFFINE_APPLY));
}

/* A map's divisions are simplified as if nothing wrapped, so they take in no sum that may. */
static const Op *absorbable_apply(const Composer *c, Value *value) {
    const Op *op = value_op(value);
    if (!op_is(op, OP_AFFINE_APPLY) ||
        (c->divides && !is_free_of_wraps(c->linears, linear_of(c->linears, value))))
        return NULL;
    const AffineMap *map = op_attr(op, "map")->map;
    return map->results[0]->depth <= MAX_TAKEN_DEPTH && op->operand_count <= MAX_INPUTS ? op : NULL;
}

static const AffineExpr *rewrite(Composer *c, const AffineExpr *expr, const Bound *source,
                                 bool all_symbols, bool absorbs);

static const AffineExpr *input_for(Composer *c, Value *value, bool is_symbol, bool absorbs) {
    int64_t constant;
    if (value_as_integer(value, &constant))
        return affine_constant(c->cx, constant);
    const Op *apply = absorbs ? absorbable_apply(c, value) : NULL;
    if (apply) {
        Bound inner = {.map = *op_attr(apply, "map")->map,
                       .operands = op_operand_list(c->arena, apply, op_operands_from(apply, 0))};
        return rewrite(c, inner.map.results[0], &inner, is_symbol, false);
    }
    ValueVec *inputs = &c->inputs[is_symbol];
    size_t at = 0;
    while (at < inputs->count && inputs->items[at] != value)
        at++;
    if (at == inputs->count)
        VEC_PUSH(c->arena, inputs, value);
    return is_symbol ? affine_symbol(c->cx, at) : affine_dim(c->cx, at);
}

static const AffineExpr *rewrite(Composer *c, const AffineExpr *expr, const Bound *source,
                                 bool all_symbols, bool absorbs) {
    if (expr->kind == AFFINE_CONSTANT)
        return expr;
    if (expr->left) {
        const AffineExpr *left = rewrite(c, expr->left, source, all_symbols, absorbs);
        return affine_binary(c->cx, expr->kind, left,
                             rewrite(c, expr->right, source, all_symbols, absorbs));
    }
    bool is_symbol = expr->kind == AFFINE_SYMBOL;
    size_t position = (size_t)expr->value + (is_symbol ? source->map.dim_count : 0);
    return input_for(c, source->operands.items[position], is_symbol || all_symbols, absorbs);
}

static bool compose(Analysis *analysis, Bound *bound) {
    Composer c = {.cx = analysis->cx, .arena = analysis->arena, .linears = &analysis->linears};
    for (size_t i = 0; i < bound->map.result_count; i++)
        c.divides |= affine_divides(bound->map.results[i]);
    bool has_work = false;
    for (size_t i = 0; i < bound->operands.count; i++)
        has_work |= value_constant(bound->operands.items[i]) ||
                    absorbable_apply(&c, bound->operands.items[i]);
    for (size_t i = 0; i < bound->map.result_count; i++)
        has_work &= bound->map.results[i]->depth <= 2 * MAX_TAKEN_DEPTH;
    if (!has_work || bound->operands.count > MAX_INPUTS)
        return false;
    const AffineExpr **results = ARENA_ARRAY(c.arena, const AffineExpr *, bound->map.result_count);
    for (size_t i = 0; i < bound->map.result_count; i++)
        results[i] = rewrite(&c, bound->map.results[i], bound, false, true);
    bound->map.results = results;
    bound->map.dim_count = c.inputs[0].count;
    bound->map.symbol_count = c.inputs[1].count;
    for (size_t i = 0; i < c.inputs[1].count; i++)
        VEC_PUSH(c.arena, &c.inputs[0], c.inputs[1].items[i]);
    bound->operands = LIST_OF(c.inputs[0]);
    return true;
}

static bool compose_bounds(Analysis *analysis, Op *op) {
    Loop loop = loop_view(analysis->arena, op);
    bool changed = false;
    for (size_t d = 0; d < loop.dim_count; d++)
        for (size_t side = BOUND_LOWER; side <= BOUND_UPPER; side++) {
            Bound bound = side == BOUND_LOWER ? loop.dims[d].lower : loop.dims[d].upper;
            if (!compose(analysis, &bound))
                continue;
            loop_set_bound(analysis->cx, analysis->arena, op, d, (BoundSide)side, bound);
            changed = true;
        }
    return changed;
}

bool compose_maps(Analysis *analysis, Op *op) {
    if (op_is_loop(op))
        return compose_bounds(analysis, op);
    size_t first = op_is(op, OP_AFFINE_STORE) ? 2 : op_is(op, OP_AFFINE_LOAD);
    if (!first && !op_is(op, OP_AFFINE_APPLY) && !op_is(op, OP_AFFINE_MIN) &&
        !op_is(op, OP_AFFINE_MAX))
        return false;
    Bound bound = {.map = *op_attr(op, "map")->map,
                   .operands = op_operand_list(analysis->arena, op, op_operands_from(op, first))};
    if (!compose(analysis, &bound))
        return false;
    ValueVec operands = {0};
    for (size_t i = 0; i < first + bound.operands.count; i++)
        VEC_PUSH(analysis->arena, &operands,
                 i < first ? op_operand(op, i) : bound.operands.items[i - first]);
    op_set_operands(analysis->cx, op, LIST_OF(operands));
    op_set_attr(analysis->cx, op, "map", attr_affine_map(analysis->cx, bound.map));
    return true;
}

static bool is_plain_sum(const Linear *form) {
    for (size_t i = 0; i < form->count; i++)
        if (form->terms[i].atom->kind == ATOM_QUOTIENT || form->terms[i].atom->kind == ATOM_PRODUCT)
            return false;
    return true;
}

bool bypass_views(Analysis *analysis, Op *op) {
    if (!(op_is_load(op) || op_is_store(op)) || memref_root(op_memref(op)) == op_memref(op))
        return false;
    Access access = access_of(analysis, op);
    Value *root = memref_root(access.memref);
    if (!access.subscripts || aliases_representative(analysis->aliases, root) != access.base)
        return false;
    for (size_t d = 0; d < access_rank(&access); d++)
        if (!is_plain_sum(access.subscripts[d]))
            return false;
    access_redirect(analysis->cx, analysis->arena, op, root, access.subscripts);
    return true;
}
