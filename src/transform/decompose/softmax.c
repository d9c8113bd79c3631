/* linalg.softmax becomes the four steps that MLIR defines it by, on tensors or on buffers:
 *
 *   m = max x;   y = exp(x - m);   s = sum y;   y = y / s
 */
#include "transform/decompose/decompose_ops.h"

#include <math.h>

typedef struct {
    Builder *b;
    const Attr *whole, *row; /* the maps to an element, and to its row's total */
    size_t dim;
} Softmax;

static Value *finish_step(Op *generic, Builder *body, Value *element) {
    build_op(body, OP_LINALG_YIELD, VALUES(element));
    return generic->result_count ? op_result(generic, 0)
                                 : op_operand(generic, generic->operand_count - 1);
}

static Value *build_totals(Builder *b, Value *x, size_t dim) {
    MixedIndex sizes[MAX_RANK];
    size_t rank = 0;
    for (size_t d = 0; d < (size_t)x->type->rank; d++)
        if (d != dim)
            sizes[rank++] = build_size(b, x, d);
    return (type_is_memref(x->type) ? build_sized_alloc : build_empty)(b, x->type->element, sizes,
                                                                       (int)rank);
}

static Value *build_reduction(const Softmax *s, OpKind kind, double identity, Value *x) {
    Value *totals = build_totals(s->b, x, s->dim);
    totals = build_fill(s->b, build_float(s->b, x->type->element, identity), totals);
    bool is_reduction[MAX_RANK] = {0};
    is_reduction[s->dim] = true;
    GenericSpec spec = {VALUES(x), VALUES(totals), (const Attr *[]){s->whole, s->row},
                        is_reduction};
    Builder body;
    Op *generic = build_generic(s->b, spec, &body);
    return finish_step(generic, &body,
                       build_binary(&body, kind, body.block->args[0], body.block->args[1]));
}

static Value *build_by_rows(const Softmax *s, OpKind kind, Value *x, Value *totals, Value *output) {
    GenericSpec spec = {VALUES(x, totals), VALUES(output),
                        (const Attr *[]){s->whole, s->row, s->whole}, NULL};
    Builder body;
    Op *generic = build_generic(s->b, spec, &body);
    Value *element = build_binary(&body, kind, body.block->args[0], body.block->args[1]);
    if (kind == OP_ARITH_SUBF)
        element = build_unary(&body, OP_MATH_EXP, element);
    if (type_is_memref(totals->type))
        build_op(s->b, OP_MEMREF_DEALLOC, VALUES(totals));
    return finish_step(generic, &body, element);
}

bool decompose_softmax(Context *cx, Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    const Type *element = x->type->element;
    if (element->kind != TYPE_FLOAT || element->format == FLOAT_OTHER ||
        x->type->kind != y->type->kind || x->type->kind == TYPE_VECTOR || y->type->rank == UNRANKED)
        return false;
    Builder b = builder_before(cx, op);
    size_t rank = (size_t)x->type->rank, dim = (size_t)op_attr(op, "dimension")->integer;
    const AffineExpr *others[MAX_RANK];
    for (size_t d = 0; d + 1 < rank; d++)
        others[d] = affine_dim(cx, d + (d >= dim));
    AffineMap row = {.dim_count = rank, .result_count = rank - 1, .results = others};
    Softmax s = {&b, attr_identity_map(cx, rank), attr_affine_map(cx, row), dim};
    y = build_by_rows(&s, OP_ARITH_SUBF, x, build_reduction(&s, OP_ARITH_MAXNUMF, NAN, x), y);
    y = build_by_rows(&s, OP_ARITH_DIVF, y, build_reduction(&s, OP_ARITH_ADDF, 0, y), y);
    if (op->result_count)
        value_replace_uses(op_result(op, 0), y);
    op_erase(op);
    return true;
}
