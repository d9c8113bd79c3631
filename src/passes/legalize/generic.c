/* Builds a linalg.generic. What it reads through a view becomes part of its indexing maps. */
#include "passes/legalize/legalize.h"

Generic generic_open(Legalizer *l, const DimList *shape) {
    Generic g = {.l = l, .outside = l->b, .extents = *shape};
    l->b.block = block_create(l->cx);
    l->b.before = NULL;
    return g;
}

const AffineExpr *generic_add_loop(Generic *g, int64_t extent, bool is_reduction) {
    assert(g->operands.count == 0 && g->extents.count < MAX_RANK);
    int loop = g->extents.count++;
    g->extents.items[loop] = extent;
    g->is_reduction[loop] = is_reduction;
    return affine_dim(g->l->cx, (size_t)loop);
}

LoopSubscripts generic_identity(const Generic *g) {
    LoopSubscripts subscripts = {0};
    for (int d = 0; d < g->extents.count; d++)
        subscripts.at[d] = affine_dim(g->l->cx, (size_t)d);
    return subscripts;
}

/* The loop whose variable alone is the subscript, or -1. */
static int64_t loop_of(const AffineExpr *subscript) {
    assert(subscript);
    return subscript->kind == AFFINE_DIM ? subscript->value : -1;
}

static const Attr *indexing_map(const Generic *g, int rank, const LoopSubscripts *subscripts) {
    return attr_affine_map(g->l->cx, (AffineMap){.dim_count = (size_t)g->extents.count,
                                                 .result_count = (size_t)rank,
                                                 .results = subscripts->at});
}

static Value *add_operand(Generic *g, Value *tensor, const LoopSubscripts *subscripts) {
    Legalizer *l = g->l;
    for (int d = 0; d < tensor->type->rank; d++)
        if (loop_of(subscripts->at[d]) >= 0)
            g->has_extent[subscripts->at[d]->value] = true;
    VEC_PUSH(l->arena, &g->operands, tensor);
    VEC_PUSH(l->arena, &g->maps, indexing_map(g, tensor->type->rank, subscripts));
    return block_add_argument(l->cx, l->b.block, element_type(tensor));
}

static Value *subscript_value(const Generic *g, const AffineExpr *subscript) {
    if (loop_of(subscript) >= 0)
        return build_linalg_index(&g->l->b, (size_t)subscript->value);
    Value *indices[MAX_RANK];
    size_t count = (size_t)g->extents.count;
    for (size_t loop = 0; loop < count; loop++)
        indices[loop] = build_linalg_index(&g->l->b, loop);
    AffineMap map = {.dim_count = count, .result_count = 1, .results = &subscript};
    return build_affine(&g->l->b, OP_AFFINE_APPLY, map, (ValueList){indices, count});
}

/* A loop's variable alone may only go through a whole dimension. Where a window leaves the end of
 * its operand out, that end is cut off. */
static Value *trimmed(Generic *g, Value *tensor, const LoopSubscripts *subscripts) {
    Legalizer *l = g->l;
    TensorPart part = whole_part(tensor->type);
    for (int d = 0; d < tensor->type->rank; d++)
        if (loop_of(subscripts->at[d]) >= 0)
            part.sizes[d].constant = g->extents.items[subscripts->at[d]->value];
    Builder body = l->b;
    l->b = g->outside;
    tensor = part_of(l, tensor, &part);
    l->b = body;
    return tensor;
}

Value *generic_read(Generic *g, Value *tensor, const LoopSubscripts *subscripts) {
    Legalizer *l = g->l;
    assert(g->output_count == 0);
    Value *splat = splat_of(l, tensor);
    if (splat)
        return splat;
    View view = view_of(l, tensor);
    LoopSubscripts composed = {0};
    for (int d = 0; d < view.follows.count; d++) {
        int64_t followed = view.follows.items[d];
        composed.at[d] = followed == AT_ZERO ? affine_constant(l->cx, 0) : subscripts->at[followed];
    }
    if (!view.source)
        return build_hlo_conversion(&l->b, subscript_value(g, composed.at[0]), type_index(l->cx),
                                    element_type(tensor));
    Value *source = trimmed(g, view.source, &composed);
    /* x * x reads x once. */
    bool is_repeated = g->operands.count > 0 && VEC_LAST(&g->operands) == source &&
                       VEC_LAST(&g->maps) == indexing_map(g, source->type->rank, &composed);
    return build_without_sign(&l->b, is_repeated ? l->b.block->args[g->operands.count - 1]
                                                 : add_operand(g, source, &composed));
}

/* As in linalg's poolings, an input that is never read gives the extents that no other does. */
static void add_missing_extents(Generic *g) {
    DimList shape = {0};
    LoopSubscripts subscripts = {0};
    for (int loop = 0; loop < g->extents.count; loop++) {
        if (g->is_reduction[loop] && !g->has_extent[loop]) {
            subscripts.at[shape.count] = affine_dim(g->l->cx, (size_t)loop);
            shape.items[shape.count++] = g->extents.items[loop];
        }
    }
    if (shape.count > 0)
        add_operand(g, empty_tensor(&g->outside, shaped_type(g->l, type_bool(g->l->cx), &shape)),
                    &subscripts);
}

Value *generic_update(Generic *g, Value *tensor, const LoopSubscripts *subscripts) {
    if (g->output_count++ == 0)
        add_missing_extents(g);
    return add_operand(g, tensor, subscripts);
}

ValueList generic_close(Generic *g, ValueList elements) {
    Legalizer *l = g->l;
    build_op(&l->b, OP_LINALG_YIELD, elements);
    Block *body = l->b.block;
    l->b = g->outside;
    size_t count = g->output_count, input_count = g->operands.count - count;
    GenericSpec spec = {{g->operands.items, input_count},
                        {g->operands.items + input_count, count},
                        g->maps.items,
                        g->is_reduction};
    Op *op = build_generic(&l->b, spec, &(Builder){0});
    /* The body had to be there before the operands were known. */
    op_region(op, 0)->first = op_region(op, 0)->last = NULL;
    region_append(op_region(op, 0), body);
    Value **results = ARENA_ARRAY(l->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        results[i] = op_result(op, i);
    return (ValueList){results, count};
}

Value *generic_collect(Generic *g, Value *element) {
    const Type *type = type_tensor(g->l->cx, element->type, g->extents.count, g->extents.items);
    LoopSubscripts each = generic_identity(g);
    generic_update(g, empty_tensor(&g->outside, type), &each);
    return generic_close(g, VALUES(element)).items[0];
}
