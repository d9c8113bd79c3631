/* The ops that compute each element by itself: a linalg.generic, or scalar ops alone where every
 * operand is one scalar. */
#include "passes/legalize/legalize.h"

typedef Value *ElementBuilder(Legalizer *l, const Op *op, ValueList inputs);

static void build_each_element(Legalizer *l, Op *op, ElementBuilder *build_element) {
    size_t count = op->operand_count;
    Value **inputs = ARENA_ARRAY(l->arena, Value *, count);
    bool are_scalars = true;
    for (size_t i = 0; i < count; i++) {
        Value *operand = op_operand(op, i);
        inputs[i] = operand->type->rank == 0 ? scalar_of(l, operand) : splat_of(l, operand);
        are_scalars &= inputs[i] != NULL;
    }
    if (are_scalars) {
        replace_result(l, op, 0, build_element(l, op, (ValueList){inputs, count}));
        return;
    }
    DimList shape = dim_list_of_shape(op_result(op, 0)->type);
    Generic g = generic_open(l, &shape);
    LoopSubscripts each = generic_identity(&g);
    for (size_t i = 0; i < count; i++)
        if (!inputs[i])
            inputs[i] = generic_read(&g, op_operand(op, i), &each);
    replace_result(l, op, 0, generic_collect(&g, build_element(l, op, (ValueList){inputs, count})));
}

static Value *build_function(Legalizer *l, const Op *op, ValueList inputs) {
    HloFunction function = hlo_function(op);
    return build_hlo_function(&l->b, &function, inputs.items);
}

static bool keeps_bits(const Legalizer *l, const Op *op) {
    return type_without_sign(l->cx, op_operand(op, 0)->type) ==
           type_without_sign(l->cx, op_result(op, 0)->type);
}

/* A splat must stay known as one. */
static void pass_on(Legalizer *l, Op *op) {
    Value *splat = splat_of(l, op_operand(op, 0));
    replace_result(l, op, 0, splat ? splat : unwrap(l, op_operand(op, 0)));
}

void legalize_elementwise(Legalizer *l, Op *op) {
    if (op_is(op, OP_HLO_CONVERT) && keeps_bits(l, op))
        pass_on(l, op);
    else
        build_each_element(l, op, build_function);
}

static Value *build_mapped(Legalizer *l, const Op *op, ValueList inputs) {
    return apply_region(l, op_region(op, 0), inputs).items[0];
}

void legalize_map(Legalizer *l, Op *op) { build_each_element(l, op, build_mapped); }

/* Bitcasts. The first of the narrow elements holds the lowest bits of the wide one. */

static Value *as_result_element(Legalizer *l, const Op *op, ValueList inputs) {
    const Type *type = type_without_sign(l->cx, element_type(op_result(op, 0)));
    return build_bitcast(&l->b, inputs.items[0], type);
}

static Value *read_bits(Generic *g, Value *tensor, const LoopSubscripts *subscripts) {
    const Type *bits = type_integer(g->l->cx, element_type(tensor)->width);
    return build_bitcast(&g->l->b, generic_read(g, tensor, subscripts), bits);
}

static Value *split_bits(Generic *g, Value *source, const Type *narrow) {
    Builder *b = &g->l->b;
    LoopSubscripts each = generic_identity(g);
    Value *wide = read_bits(g, source, &each);
    Value *part =
        build_value(b, OP_ARITH_INDEX_CAST,
                    VALUES(build_linalg_index(b, (size_t)source->type->rank)), wide->type);
    Value *shift = build_binary(b, OP_ARITH_MULI, part, build_number(b, wide->type, narrow->width));
    Value *shifted = build_binary(b, OP_ARITH_SHRUI, wide, shift);
    return build_value(b, OP_ARITH_TRUNCI, VALUES(shifted), narrow);
}

static Value *join_bits(Generic *g, Value *source, const Type *wide) {
    Builder *b = &g->l->b;
    LoopSubscripts each = generic_identity(g);
    unsigned width = element_type(source)->width;
    Value *joined = NULL;
    for (unsigned shift = 0; shift < wide->width; shift += width) {
        each.at[source->type->rank - 1] = affine_constant(b->cx, shift / width);
        Value *part = build_value(b, OP_ARITH_EXTUI, VALUES(read_bits(g, source, &each)), wide);
        if (joined)
            part = build_binary(b, OP_ARITH_SHLI, part, build_number(b, wide, shift));
        joined = joined ? build_binary(b, OP_ARITH_ORI, joined, part) : part;
    }
    return joined;
}

void legalize_bitcast(Legalizer *l, Op *op) {
    Value *source = op_operand(op, 0);
    const Type *type = op_result(op, 0)->type, *bits = type_integer(l->cx, type->element->width);
    if (keeps_bits(l, op)) {
        pass_on(l, op);
    } else if (type->rank == source->type->rank) {
        build_each_element(l, op, as_result_element);
    } else {
        DimList shape = dim_list_of_shape(type);
        Generic g = generic_open(l, &shape);
        Value *element = type->rank > source->type->rank ? split_bits(&g, source, bits)
                                                         : join_bits(&g, source, bits);
        replace_result(l, op, 0, generic_collect(&g, as_result_element(l, op, VALUES(element))));
    }
}

/* Batch normalization */

static Generic open_by_feature(Legalizer *l, const Op *op, LoopSubscripts *feature) {
    DimList shape = dim_list_of_shape(op_operand(op, 0)->type);
    feature->at[0] = affine_dim(l->cx, (size_t)op_attr(op, "feature_index")->integer);
    return generic_open(l, &shape);
}

/* For each feature, the mean of the operand; or, given that, of its squared deviation. */
static Value *build_moment(Legalizer *l, const Op *op, Value *mean) {
    Value *operand = op_operand(op, 0);
    const Type *element = element_type(operand);
    DimList features = dim_list_of_shape(op_operand(op, 1)->type);
    Value *sums = filled_tensor(l, build_number(&l->b, element, 0), &features);
    LoopSubscripts feature = {0};
    Generic g = open_by_feature(l, op, &feature);
    LoopSubscripts each = generic_identity(&g);
    int64_t count = 1;
    for (int d = 0; d < g.extents.count; d++) {
        g.is_reduction[d] = each.at[d] != feature.at[0];
        count *= g.is_reduction[d] ? g.extents.items[d] : 1;
    }
    Value *term = generic_read(&g, operand, &each);
    if (mean) {
        term = build_binary(&l->b, OP_ARITH_SUBF, term, generic_read(&g, mean, &feature));
        term = build_binary(&l->b, OP_ARITH_MULF, term, term);
    }
    Value *sum = build_binary(&l->b, OP_ARITH_ADDF, generic_update(&g, sums, &feature), term);
    sums = generic_close(&g, VALUES(sum)).items[0];
    g = generic_open(l, &features);
    sum = generic_read(&g, sums, &each);
    return generic_collect(
        &g, build_binary(&l->b, OP_ARITH_DIVF, sum, build_number(&l->b, element, count)));
}

void legalize_batch_norm(Legalizer *l, Op *op) {
    bool is_training = op_is(op, OP_HLO_BATCH_NORM_TRAINING);
    Value *mean = is_training ? build_moment(l, op, NULL) : op_operand(op, 3);
    Value *variance = is_training ? build_moment(l, op, mean) : op_operand(op, 4);
    const Attr *epsilon = op_attr(op, "epsilon");
    LoopSubscripts feature = {0};
    Generic g = open_by_feature(l, op, &feature);
    LoopSubscripts each = generic_identity(&g);
    Builder *b = &l->b;
    Value *x = generic_read(&g, op_operand(op, 0), &each);
    Value *least = build_float(b, x->type, float_decode(epsilon->type->format, epsilon->bits));
    Value *square = build_binary(b, OP_ARITH_ADDF, generic_read(&g, variance, &feature), least);
    x = build_binary(b, OP_ARITH_SUBF, x, generic_read(&g, mean, &feature));
    x = build_binary(b, OP_ARITH_DIVF, x, build_unary(b, OP_MATH_SQRT, square));
    x = build_binary(b, OP_ARITH_MULF, x, generic_read(&g, op_operand(op, 1), &feature));
    x = build_binary(b, OP_ARITH_ADDF, x, generic_read(&g, op_operand(op, 2), &feature));
    replace_results(l, op, VALUES(generic_collect(&g, x), mean, variance));
}
