#include "transform/indices.h"

#include "analysis/access.h"
#include "ir/affine_rules.h"

/* The operands of a map as they are found. */
typedef struct {
    Builder *b;
    Arena *arena;
    ValueVec dims, symbols;
    bool is_in_dividend;
} FoundOperands;

static bool is_in_affine_op(const Builder *b) {
    const Op *parent = block_parent(b->block);
    return loop_is_affine(parent) || op_is(parent, OP_AFFINE_IF);
}

static Value *build_atom(Builder *b, Arena *arena, const Atom *atom) {
    if (atom->kind == ATOM_SIZE)
        return build_dim(b, atom->value, (size_t)atom->number);
    if (atom->value && atom->value->type->kind == TYPE_INDEX)
        return atom->value;
    if (atom->value)
        return build_value(b, OP_ARITH_INDEX_CAST, VALUES(atom->value), type_index(b->cx));
    if (atom->kind == ATOM_WRAPPED)
        return build_linear(b, arena, atom->left);
    Value *left = build_linear(b, arena, atom->left), *right = build_linear(b, arena, atom->right);
    OpKind kind = atom->kind == ATOM_MIN   ? OP_ARITH_MINSI
                  : atom->kind == ATOM_MAX ? OP_ARITH_MAXSI
                                           : OP_ARITH_MULI;
    return build_binary(b, kind, left, right);
}

static size_t position_in(Arena *arena, ValueVec *values, Value *value) {
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i] == value)
            return i;
    VEC_PUSH(arena, values, value);
    return values->count - 1;
}

static const AffineExpr *input_of(FoundOperands *in, Value *value) {
    if (affine_is_valid_symbol(value, in->b->block))
        return affine_symbol(in->b->cx, position_in(in->arena, &in->symbols, value));
    return affine_dim(in->b->cx, position_in(in->arena, &in->dims, value));
}

/* The quotient q where the form is x - d * (x floordiv d) but for a constant, or NULL. */
static const Atom *remainder_in(const Linear *form) {
    const LinearTerm *last = form->count ? &form->terms[form->count - 1] : NULL;
    if (!last || last->atom->kind != ATOM_QUOTIENT || last->factor != -last->atom->number)
        return NULL;
    const Linear *dividend = last->atom->left;
    if (dividend->count != form->count - 1)
        return NULL;
    for (size_t i = 0; i < dividend->count; i++)
        if (dividend->terms[i].atom != form->terms[i].atom ||
            dividend->terms[i].factor != form->terms[i].factor)
            return NULL;
    return last->atom;
}

static const AffineExpr *expression_of(FoundOperands *in, const Linear *form);

static const AffineExpr *division_of(FoundOperands *in, AffineKind kind, const Atom *quotient) {
    Context *cx = in->b->cx;
    bool was_in_dividend = in->is_in_dividend;
    in->is_in_dividend = true;
    const AffineExpr *dividend = expression_of(in, quotient->left);
    in->is_in_dividend = was_in_dividend;
    return affine_binary(cx, kind, dividend, affine_constant(cx, quotient->number));
}

/* A map's divisions are simplified as if nothing wrapped, so there a wrap is a value of its own. */
static const AffineExpr *atom_expression(FoundOperands *in, const Atom *atom) {
    if (atom->kind == ATOM_QUOTIENT)
        return division_of(in, AFFINE_FLOORDIV, atom);
    if (atom->kind == ATOM_WRAPPED && !in->is_in_dividend)
        return expression_of(in, atom->left);
    return input_of(in, build_atom(in->b, in->arena, atom));
}

static const AffineExpr *expression_of(FoundOperands *in, const Linear *form) {
    Context *cx = in->b->cx;
    const Atom *remainder = remainder_in(form);
    if (remainder)
        return affine_add(cx, division_of(in, AFFINE_MOD, remainder),
                          affine_constant(cx, form->constant - remainder->left->constant));
    const AffineExpr *sum = affine_constant(cx, 0);
    for (size_t i = 0; i < form->count; i++) {
        const AffineExpr *term = atom_expression(in, form->terms[i].atom);
        sum = affine_add(cx, sum, affine_scale(cx, term, form->terms[i].factor));
    }
    return affine_add(cx, sum, affine_constant(cx, form->constant));
}

AffineMap build_linear_map(Builder *b, Arena *arena, const Linear *const *forms, size_t count,
                           ValueList *operands) {
    FoundOperands in = {.b = b, .arena = arena};
    const AffineExpr **results = ARENA_ARRAY(arena, const AffineExpr *, count);
    for (size_t i = 0; i < count; i++)
        results[i] = expression_of(&in, forms[i]);
    AffineMap map = {in.dims.count, in.symbols.count, count, results, NULL};
    for (size_t i = 0; i < in.symbols.count; i++)
        VEC_PUSH(arena, &in.dims, in.symbols.items[i]);
    *operands = LIST_OF(in.dims);
    return map;
}

static bool is_negation(const AffineExpr *expr) {
    return expr->kind == AFFINE_MUL && expr->right->kind == AFFINE_CONSTANT &&
           expr->right->value == -1;
}

Value *build_arithmetic(Builder *b, const AffineExpr *expr, size_t dim_count, ValueList operands) {
    if (expr->kind == AFFINE_CONSTANT)
        return build_index(b, expr->value);
    if (!expr->left) {
        size_t position = (size_t)expr->value + (expr->kind == AFFINE_SYMBOL ? dim_count : 0);
        assert(position < operands.count);
        return operands.items[position];
    }
    Value *left = build_arithmetic(b, expr->left, dim_count, operands);
    if (expr->kind == AFFINE_ADD && is_negation(expr->right))
        return build_binary(b, OP_ARITH_SUBI, left,
                            build_arithmetic(b, expr->right->left, dim_count, operands));
    Value *right = build_arithmetic(b, expr->right, dim_count, operands);
    if (expr->kind == AFFINE_ADD || expr->kind == AFFINE_MUL)
        return build_binary(b, expr->kind == AFFINE_ADD ? OP_ARITH_ADDI : OP_ARITH_MULI, left,
                            right);
    Value *quotient = build_binary(
        b, expr->kind == AFFINE_CEILDIV ? OP_ARITH_CEILDIVSI : OP_ARITH_FLOORDIVSI, left, right);
    if (expr->kind != AFFINE_MOD)
        return quotient;
    return build_binary(b, OP_ARITH_SUBI, left, build_binary(b, OP_ARITH_MULI, quotient, right));
}

Value *build_expression(Builder *b, const AffineExpr *expr, const AffineMap *map,
                        ValueList operands) {
    if (!expr->left || !(affine_divides(expr) || is_in_affine_op(b)))
        return build_arithmetic(b, expr, map->dim_count, operands);
    AffineMap single = {map->dim_count, map->symbol_count, 1, &expr, NULL};
    return build_affine(b, OP_AFFINE_APPLY, single, operands);
}

Value *build_linear(Builder *b, Arena *arena, const Linear *linear) {
    ValueList operands;
    AffineMap map = build_linear_map(b, arena, &linear, 1, &operands);
    return build_expression(b, map.results[0], &map, operands);
}

Value *build_linear_like(Builder *b, Arena *arena, const Linear *linear, const Value *value) {
    if (linear->count == 0)
        return build_integer(b, value->type, linear->constant);
    Value *index = build_linear(b, arena, linear);
    return index->type == value->type
               ? index
               : build_value(b, OP_ARITH_INDEX_CAST, VALUES(index), value->type);
}

void access_redirect(Context *cx, Arena *arena, Op *op, Value *memref,
                     const Linear *const *subscripts) {
    Builder b = builder_before(cx, op);
    size_t rank = (size_t)memref->type->rank;
    ValueVec operands = {0};
    op_set_attr(cx, op, "alignment", NULL); /* it was a promise about the old address */
    if (op_is_store(op))
        VEC_PUSH(arena, &operands, op_operand(op, 0));
    VEC_PUSH(arena, &operands, memref);
    if (op_is(op, OP_AFFINE_LOAD) || op_is(op, OP_AFFINE_STORE)) {
        ValueList inputs;
        AffineMap map = build_linear_map(&b, arena, subscripts, rank, &inputs);
        op_set_attr(cx, op, "map", attr_affine_map(cx, map));
        for (size_t i = 0; i < inputs.count; i++)
            VEC_PUSH(arena, &operands, inputs.items[i]);
    } else {
        for (size_t d = 0; d < rank; d++)
            VEC_PUSH(arena, &operands, build_linear(&b, arena, subscripts[d]));
    }
    op_set_operands(cx, op, LIST_OF(operands));
}
