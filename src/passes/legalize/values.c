/* Between the values that StableHLO ops use, and the signless tensors and scalars behind them. */
#include "passes/legalize/legalize.h"

View view_of(const Legalizer *l, Value *value) {
    const View *known = value_map_get(&l->views, value);
    if (known)
        return *known;
    int rank = type_is_shaped(value->type) ? value->type->rank : 0;
    return (View){value, dim_list_others(rank, &(DimList){0}, NULL)};
}

void remember_view(Legalizer *l, const Value *tensor, const View *view) {
    value_map_put(&l->views, tensor, arena_copy(l->arena, view, sizeof *view));
}

Value *splat_of(const Legalizer *l, Value *value) {
    const View *view = value_map_get(&l->views, value);
    Value *source = view ? view->source : value;
    return source && !type_is_shaped(source->type) ? source : NULL;
}

/* A copy of the tensor, with elements of a type that differs at most in its sign. */
static Value *build_copy(Legalizer *l, Value *tensor, const Type *element) {
    DimList shape = dim_list_of_shape(tensor->type);
    Generic g = generic_open(l, &shape);
    LoopSubscripts each = generic_identity(&g);
    return generic_collect(&g, build_sign_cast(&l->b, generic_read(&g, tensor, &each), element));
}

Value *build_view(Legalizer *l, const View *view, const Type *type) {
    if (view->source && !type_is_shaped(view->source->type))
        return view->source;
    /* A stand-in, since a generic reads a view by way of the tensor that it describes. */
    Value *tensor = empty_tensor(&l->b, type_without_sign(l->cx, type));
    remember_view(l, tensor, view);
    if (type->rank == 0)
        return scalar_of(l, tensor);
    tensor = build_copy(l, tensor, element_type(tensor));
    remember_view(l, tensor, view);
    return tensor;
}

Value *tensor_of(Legalizer *l, Value *value) {
    const Type *element = type_without_sign(l->cx, element_type(value));
    if (element == element_type(value))
        return value;
    Value *signless = value_map_get(&l->signless, value);
    if (signless)
        return signless;
    /* Next to the definition, so that it is made once and outside any later loop. */
    Builder outer = l->b;
    Block *block = value_block(value);
    l->b = (Builder){l->cx, block, value->is_argument ? block->first : value_op(value)->next,
                     outer.offset};
    signless = build_copy(l, value, element);
    l->b = outer;
    value_map_put(&l->signless, value, signless);
    return signless;
}

Value *element_at(Legalizer *l, Value *tensor, Value *const *subscripts) {
    Value *splat = splat_of(l, tensor);
    if (splat)
        return splat;
    View view = view_of(l, tensor);
    Value *at[MAX_RANK] = {0};
    for (int d = 0; d < view.follows.count; d++) {
        int64_t followed = view.follows.items[d];
        at[d] = followed == AT_ZERO ? build_index(&l->b, 0) : subscripts[followed];
    }
    if (!view.source)
        return build_hlo_conversion(&l->b, at[0], type_index(l->cx), element_type(tensor));
    ValueList list = {at, (size_t)view.follows.count};
    return build_without_sign(&l->b, build_extract(&l->b, view.source, list));
}

Value *with_element(Legalizer *l, Value *tensor, Value *const *subscripts, Value *element) {
    return build_insert(&l->b, element, tensor,
                        (ValueList){subscripts, (size_t)tensor->type->rank});
}

Value *scalar_of(Legalizer *l, Value *value) { return element_at(l, value, (Value *[]){NULL}); }

Value *unwrap(Legalizer *l, Value *value) {
    return value->type->rank == 0 ? scalar_of(l, value) : tensor_of(l, value);
}

const Type *unwrapped_type(const Legalizer *l, const Type *type) {
    return type_without_sign(l->cx, type->rank == 0 ? type->element : type);
}

static Value *wrap_scalar(Legalizer *l, Value *scalar, const Type *type) {
    Value *element = build_sign_cast(&l->b, scalar, type->element);
    DimList shape = dim_list_of_shape(type);
    Value *tensor = filled_tensor(l, element, &shape);
    remember_view(l, tensor, &(View){.source = scalar});
    return tensor;
}

Value *wrap(Legalizer *l, Value *value, const Type *type) {
    if (value->type == type)
        return value;
    if (!type_is_shaped(value->type) || type->rank == 0)
        return wrap_scalar(l, scalar_of(l, value), type);
    View view = view_of(l, value);
    Value *wrapped = build_copy(l, value, type->element);
    remember_view(l, wrapped, &view);
    value_map_put(&l->signless, wrapped, value);
    return wrapped;
}

void replace_result(Legalizer *l, Op *op, size_t index, Value *value) {
    Value *result = op_result(op, index);
    value_replace_uses(result, wrap(l, value, result->type));
}

void replace_results(Legalizer *l, Op *op, ValueList values) {
    for (size_t i = 0; i < op->result_count; i++)
        replace_result(l, op, i, values.items[i]);
}

Value *clamped_index(Legalizer *l, Value *integer, const Type *type, int64_t least, int64_t most) {
    bool is_signed = hlo_element_class(type) == HLO_SIGNED;
    int64_t constant;
    if (least == most)
        return build_index(&l->b, 0);
    if (is_signed && value_as_integer(integer, &constant))
        return build_index(&l->b, constant < least ? least : constant > most ? most : constant);
    Value *index = build_hlo_conversion(&l->b, integer, type, type_index(l->cx));
    if (is_signed)
        index = build_binary(&l->b, OP_ARITH_MAXSI, index, build_index(&l->b, least));
    return build_binary(&l->b, is_signed ? OP_ARITH_MINSI : OP_ARITH_MINUI, index,
                        build_index(&l->b, most));
}
