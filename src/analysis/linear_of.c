/* Linear forms of the values in the IR. */
#include "analysis/linear.h"

#include "analysis/linear_limits.h"
#include "analysis/view.h"
#include "support/checked.h"

/* A value at the end of a longer chain of ops that were never asked about is an atom. */
enum { MAX_CHAIN = 96 };

static Interval type_interval(const Type *type) {
    if (type->width == 0 || type->width >= 64)
        return (Interval){INT64_MIN, INT64_MAX};
    int64_t half = INT64_C(1) << (type->width - 1);
    return (Interval){-half, half - 1};
}

static const Linear *if_fits(const Linear *form, const Type *type) {
    Interval values = linear_interval(form), room = type_interval(type);
    return values.min >= room.min && values.max <= room.max ? form : NULL;
}

static const Linear *if_not_negative(const Linear *form) {
    return linear_interval(form).min >= 0 ? form : NULL;
}

const Linear *linear_of_mixed(Linears *linears, MixedIndex index) {
    return index.value ? linear_of(linears, index.value) : linear_constant(linears, index.constant);
}

const Linear *linear_of_affine(Linears *linears, const AffineExpr *expr, size_t dim_count,
                               ValueList operands) {
    if (expr->kind == AFFINE_CONSTANT)
        return linear_constant(linears, expr->value);
    if (!expr->left) {
        size_t position = (size_t)expr->value + (expr->kind == AFFINE_SYMBOL ? dim_count : 0);
        return linear_of(linears, operands.items[position]);
    }
    linears->depth++;
    const Linear *left = linear_of_affine(linears, expr->left, dim_count, operands);
    const Linear *right = linear_of_affine(linears, expr->right, dim_count, operands);
    linears->depth--;
    int64_t divisor;
    if (expr->kind == AFFINE_ADD)
        return linear_add(linears, left, right);
    if (expr->kind == AFFINE_MUL)
        return linear_mul(linears, left, right);
    if (!linear_as_constant(right, &divisor))
        return NULL;
    left = linear_wrap(linears, left);
    if (expr->kind == AFFINE_MOD)
        return linear_mod(linears, left, divisor);
    return expr->kind == AFFINE_FLOORDIV ? linear_floor_div(linears, left, divisor)
                                         : linear_ceil_div(linears, left, divisor);
}

static const Linear *of_bound(Linears *linears, Bound bound, bool is_lower) {
    if (bound.value)
        return linear_of(linears, bound.value);
    if (bound.map.result_count == 0)
        return linear_constant(linears, bound.constant);
    const Linear *all = NULL;
    for (size_t i = 0; i < bound.map.result_count; i++) {
        const Linear *one =
            linear_of_affine(linears, bound.map.results[i], bound.map.dim_count, bound.operands);
        one = linear_wrap(linears, one);
        all = i == 0     ? one
              : is_lower ? linear_max(linears, all, one)
                         : linear_min(linears, all, one);
    }
    return all;
}

Span linear_span(Linears *linears, const Loop *loop, size_t dim) {
    if (loop->is_unsigned)
        return (Span){0};
    const LoopDim *d = &loop->dims[dim];
    Span span = {.lower = of_bound(linears, d->lower, true)};
    span.upper = of_bound(linears, d->upper, false);
    span.step = linear_of_mixed(linears, d->step);
    span.upper = span_exact_upper(linears, span);
    return span;
}

const Linear *span_trip_count(Linears *linears, Span span) {
    int64_t step;
    if (!linear_as_constant(span.step, &step))
        return NULL;
    if (step == 1 && linear_is(span.lower, 0))
        return span.upper;
    const Linear *length = linear_sub(linears, span.upper, span.lower);
    return step == 1 ? length : linear_ceil_div(linears, length, step);
}

bool linear_loop_runs(Linears *linears, const Loop *loop) {
    for (size_t d = 0; d < loop->dim_count; d++) {
        Span span = linear_span(linears, loop, d);
        if (!linear_proves_at_most(linears, linear_offset(linears, span.lower, 1), span.upper))
            return false;
    }
    return true;
}

/* Takes all the loop's variables at once, as they share a view. */
static const Linear *of_induction_variable(Linears *linears, Value *iv) {
    enum { USUAL_RANK = 4 }; /* small, because this recurses */
    LoopDim dims[USUAL_RANK];
    const Op *op = value_loop(iv);
    Loop loop;
    if (loop_dim_count(op) <= USUAL_RANK)
        loop_view_into(linears->arena, op, &loop, dims);
    else
        loop = loop_view(linears->arena, op);
    for (size_t d = 0; d < loop.dim_count; d++) {
        if (value_map_get(&linears->of_value, loop.dims[d].iv))
            continue;
        Atom atom = {.kind = ATOM_IV, .value = loop.dims[d].iv};
        atom.span = linear_span(linears, &loop, d);
        atom.end = span_running_end(linears, atom.span);
        bool runs_once = linear_is(span_trip_count(linears, atom.span), 1);
        const Linear *form = runs_once ? atom.span.lower : linear_of_atom(linears, atom);
        value_map_put(&linears->of_value, atom.value, (void *)form);
    }
    return value_map_get(&linears->of_value, iv);
}

static const Linear *slice_size(Linears *linears, const Op *op, size_t dimension) {
    Slice slice = slice_describe(op);
    size_t d = 0;
    for (; slice.is_dropped[d] || dimension > 0; d++)
        dimension -= !slice.is_dropped[d];
    return linear_of_mixed(linears, slice.sizes[d]);
}

static const Linear *collapsed_size(Linears *linears, const Op *op, size_t dimension) {
    DimensionGroup group = reshape_group(op, dimension);
    const Linear *size = linear_constant(linears, 1);
    for (size_t i = 0; i < group.count; i++)
        size =
            linear_mul(linears, size, linear_of_size(linears, op_operand(op, 0), group.start + i));
    return size;
}

static const Linear *expanded_size(Linears *linears, const Op *op, size_t dimension) {
    for (size_t d = 0; d < (size_t)op_operand(op, 0)->type->rank; d++) {
        DimensionGroup group = reshape_group(op, d);
        if (group.start == dimension && group.count == 1)
            return linear_of_size(linears, op_operand(op, 0), d);
    }
    const int64_t *shape = op_attr(op, "static_output_shape")->numbers;
    return linear_of_mixed(linears, mixed_list_entry(op, shape, dimension, 1));
}

static const Linear *size_from_maker(Linears *linears, Value *shaped, size_t dimension) {
    const Op *op = value_op(shaped);
    if (type_is_memref(shaped->type) && view_source(shaped) && view_is_identity(shaped))
        return linear_of_size(linears, view_source(shaped), dimension);
    switch (op ? op_kind(op) : OP_UNKNOWN) {
    case OP_MEMREF_ALLOC:
    case OP_MEMREF_ALLOCA:
    case OP_TENSOR_EMPTY:
        return linear_of_mixed(linears, mixed_list_entry(op, shaped->type->shape, dimension, 0));
    case OP_MEMREF_SUBVIEW:
    case OP_TENSOR_EXTRACT_SLICE:
        return slice_size(linears, op, dimension);
    case OP_MEMREF_COLLAPSE_SHAPE:
        return collapsed_size(linears, op, dimension);
    case OP_MEMREF_EXPAND_SHAPE:
        return expanded_size(linears, op, dimension);
    case OP_MEMREF_TRANSPOSE:
        return linear_of_size(linears, op_operand(op, 0),
                              (size_t)op_attr(op, "permutation")->map->results[dimension]->value);
    default:
        return NULL;
    }
}

const Linear *linear_of_size(Linears *linears, Value *shaped, size_t dimension) {
    if (shaped->type->shape[dimension] != DYNAMIC)
        return linear_constant(linears, shaped->type->shape[dimension]);
    /* A collapse asks for several sizes, so its chains are cut sooner. */
    unsigned cost = op_is(value_op(shaped), OP_MEMREF_COLLAPSE_SHAPE) ? MAX_CHAIN / 3 : 1;
    linears->depth += cost;
    const Linear *size =
        linears->depth < MAX_CHAIN ? size_from_maker(linears, shaped, dimension) : NULL;
    linears->depth -= cost;
    Atom atom = {.kind = ATOM_SIZE, .value = shaped, .number = (int64_t)dimension};
    return size ? linear_unwrap_below(linears, size, MAX_EXTENT) : linear_of_atom(linears, atom);
}

static const Linear *of_dim(Linears *linears, const Op *op) {
    int64_t dimension;
    Value *shaped = op_operand(op, 0);
    if (!value_as_integer(op_operand(op, 1), &dimension) || dimension < 0 ||
        dimension >= shaped->type->rank)
        return NULL;
    return linear_wrap(linears, linear_of_size(linears, shaped, (size_t)dimension));
}

static const Linear *of_map(Linears *linears, const Op *op) {
    Bound bound = {.map = *op_attr(op, "map")->map,
                   .operands = op_operand_list(linears->arena, op, op_operands_from(op, 0))};
    return of_bound(linears, bound, op_is(op, OP_AFFINE_MAX));
}

/* The divisions that round toward zero or ignore signs are floors only without a negative. */
static const Linear *of_constant_operation(Linears *linears, OpKind kind, const Linear *a,
                                           int64_t constant) {
    int64_t power = constant >= 0 && constant < 62 ? INT64_C(1) << constant : 0;
    switch (kind) {
    case OP_ARITH_FLOORDIVSI:
        return linear_floor_div(linears, a, constant);
    case OP_ARITH_CEILDIVSI:
        return linear_ceil_div(linears, a, constant);
    case OP_ARITH_DIVSI:
    case OP_ARITH_DIVUI:
        return linear_floor_div(linears, if_not_negative(a), constant);
    case OP_ARITH_CEILDIVUI:
        return linear_ceil_div(linears, if_not_negative(a), constant);
    case OP_ARITH_REMSI:
    case OP_ARITH_REMUI:
        return linear_mod(linears, if_not_negative(a), constant);
    case OP_ARITH_SHLI:
        return power ? linear_scale(linears, a, power) : NULL;
    case OP_ARITH_SHRSI:
        return linear_floor_div(linears, a, power);
    case OP_ARITH_SHRUI:
        return linear_floor_div(linears, if_not_negative(a), power);
    case OP_ARITH_ANDI:
        return constant >= 0 && constant < INT64_MAX && (constant & (constant + 1)) == 0
                   ? linear_mod(linears, a, constant + 1)
                   : NULL;
    default:
        return NULL;
    }
}

static const Linear *of_binary(Linears *linears, const Op *op) {
    const Linear *a = linear_of(linears, op_operand(op, 0));
    const Linear *b = linear_of(linears, op_operand(op, 1));
    int64_t constant;
    switch (op_kind(op)) {
    case OP_ARITH_ADDI:
        return linear_add(linears, a, b);
    case OP_ARITH_SUBI:
        return linear_sub(linears, a, b);
    case OP_ARITH_MULI:
        return linear_mul(linears, a, b);
    case OP_ARITH_MINSI:
        return linear_min(linears, a, b);
    case OP_ARITH_MAXSI:
        return linear_max(linears, a, b);
    case OP_ARITH_MINUI:
        return linear_min(linears, if_not_negative(a), if_not_negative(b));
    case OP_ARITH_MAXUI:
        return linear_max(linears, if_not_negative(a), if_not_negative(b));
    default:
        return linear_as_constant(b, &constant)
                   ? of_constant_operation(linears, op_kind(op), a, constant)
                   : NULL;
    }
}

static bool may_overflow(const Op *op) {
    return op_is(op, OP_ARITH_ADDI) || op_is(op, OP_ARITH_SUBI) || op_is(op, OP_ARITH_MULI) ||
           op_is(op, OP_ARITH_SHLI);
}

/* Fixed-width integers are data as often as subscripts, so one that may wrap is not followed: it
 * would be taken for exact in a subscript. */
static const Linear *as_computed(Linears *linears, const Op *op, const Linear *form) {
    const Type *type = op_result(op, 0)->type;
    if (!may_overflow(op))
        return form;
    if (type->width < 64)
        return if_fits(form, type);
    const Linear *wrapped = linear_wrap(linears, form);
    return type->kind == TYPE_INDEX || wrapped == form ? wrapped : NULL;
}

static const Linear *of_result(Linears *linears, const Op *op, const Type *type) {
    int64_t constant;
    switch (op_kind(op)) {
    case OP_ARITH_CONSTANT:
        return value_as_integer(op_result(op, 0), &constant) ? linear_constant(linears, constant)
                                                             : NULL;
    case OP_AFFINE_APPLY:
    case OP_AFFINE_MIN:
    case OP_AFFINE_MAX:
        return of_map(linears, op);
    case OP_MEMREF_DIM:
    case OP_TENSOR_DIM:
        return of_dim(linears, op);
    case OP_ARITH_INDEX_CAST:
    case OP_ARITH_EXTSI:
    case OP_ARITH_TRUNCI:
        return op_operand(op, 0)->type->width > 64
                   ? NULL
                   : if_fits(linear_of(linears, op_operand(op, 0)), type);
    case OP_ARITH_INDEX_CASTUI:
    case OP_ARITH_EXTUI:
        return if_fits(if_not_negative(linear_of(linears, op_operand(op, 0))), type);
    default:
        return op_has(op, ON_INTEGERS) && op_has(op, SAME_TYPE) && op->operand_count == 2
                   ? as_computed(linears, op, of_binary(linears, op))
                   : NULL;
    }
}

/* Of a value that is an atom. */
static Interval value_interval(const Value *value) {
    const Op *op = value_op(value);
    bool is_zero_extended = op_is(op, OP_ARITH_EXTUI) || op_is(op, OP_ARITH_INDEX_CASTUI);
    unsigned width = is_zero_extended ? op_operand(op, 0)->type->width : 0;
    if (width && width < 63 && width < value->type->width)
        return (Interval){0, (INT64_C(1) << width) - 1};
    return type_interval(value->type);
}

static bool mentions_erased_op(const Linear *form) {
    for (size_t i = 0; form && i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        if (atom->value ? !value_block(atom->value)
                        : mentions_erased_op(atom->left) || mentions_erased_op(atom->right))
            return true;
    }
    return false;
}

const Linear *linear_of(Linears *linears, Value *value) {
    const Linear *form = value_map_get(&linears->of_value, value);
    if (form && !mentions_erased_op(form))
        return form;
    if (form)
        value_map_put(&linears->of_value, value, NULL);
    form = NULL;
    const Type *type = value->type;
    bool is_followed =
        type_is_integer_or_index(type) && type->width <= 64 && type->signedness == SIGNLESS;
    if (is_followed && linears->depth < MAX_CHAIN) {
        linears->depth++;
        if (value_op(value))
            form = of_result(linears, value_op(value), type);
        else if (value_loop(value))
            form = of_induction_variable(linears, value);
        linears->depth--;
    }
    if (!form)
        form = linear_of_atom(
            linears, (Atom){.kind = ATOM_VALUE, .value = value, .interval = value_interval(value)});
    value_map_put(&linears->of_value, value, (void *)form);
    return form;
}

static void forget(Linears *linears, const Value *value) {
    if (type_is_integer_or_index(value->type) && value_map_get(&linears->of_value, value))
        value_map_put(&linears->of_value, value, NULL);
}

void linears_forget(Linears *linears, const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op)) {
        for (size_t i = 0; i < op->result_count; i++)
            forget(linears, op_result(op, i));
        for (size_t r = 0; r < op->region_count; r++)
            for (const Block *block = op_region(op, r)->first; block; block = block->next)
                for (size_t i = 0; i < block->arg_count; i++)
                    forget(linears, block->args[i]);
    }
}

bool linear_steps_are_positive(Linears *linears, const Loop *loop) {
    for (size_t d = 0; d < loop->dim_count; d++) {
        MixedIndex step = loop->dims[d].step;
        if (step.value && linear_interval(linear_of(linears, step.value)).min < 1)
            return false;
    }
    return true;
}
