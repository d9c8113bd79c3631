#include "transform/primitives/expand.h"

#include "analysis/extremes.h"
#include "ir/limits.h"
#include "transform/indices.h"
#include "transform/temporaries.h"

/* A dimension of the new buffer. Its subscript is (iv - first) / step. */
typedef struct {
    Value *iv;
    const Linear *first, *size;
    int64_t step;
} Axis;

typedef VEC(Axis) AxisVec;

static Axis axis_of(Analysis *analysis, const Op *nest, Value *iv) {
    Linears *linears = &analysis->linears;
    Span span = loop_span(analysis, iv);
    Axis axis = {.iv = iv, .first = linear_extreme_over(linears, span.lower, nest, END_LEAST)};
    if (!linear_as_constant(span.step, &axis.step) || axis.step < 1 || iv->type->kind != TYPE_INDEX)
        return axis;
    const Linear *end = linear_extreme_over(linears, span.upper, nest, END_GREATEST);
    const Linear *length = linear_sub(linears, linear_max(linears, end, axis.first), axis.first);
    if (linear_fits(linears, end, &span, 1) && linear_fits(linears, axis.first, &span, 1) &&
        linear_fits(linears, linear_offset(linears, length, axis.step), &span, 1))
        axis.size = linear_ceil_div(linears, length, axis.step);
    return axis;
}

/* Outermost first. */
static AxisVec axes_of(Analysis *analysis, const Op *nest, const Op *op) {
    AxisVec axes = {0};
    if (op == nest)
        return axes;
    const Op *parent = op_parent(op);
    axes = axes_of(analysis, nest, parent);
    for (size_t d = 0; op_is_loop(parent) && d < loop_dim_count(parent); d++) {
        Axis axis = axis_of(analysis, nest, op_body(parent)->args[d]);
        VEC_PUSH(analysis->arena, &axes, axis);
    }
    return axes;
}

/* The size may be negative where the program never reaches the allocation. */
static const Linear *own_size(Linears *linears, Value *buffer, size_t dimension) {
    return linear_max(linears, linear_of_size(linears, buffer, dimension),
                      linear_constant(linears, 0));
}

static bool is_conditional(const Op *op, const Op *nest) {
    while (op != nest && op_is_loop(op_parent(op)))
        op = op_parent(op);
    return op != nest;
}

static bool is_subscript(const Statements *nest, const Value *iv) {
    for (size_t i = 0; i < nest->references.count; i++) {
        const Access *access = &nest->references.items[i].access;
        for (size_t d = 0; access->subscripts && d < access_rank(access); d++)
            if (linear_factor(access->subscripts[d], iv) && !is_conditional(access->op, nest->root))
                return true;
    }
    return false;
}

static bool is_only_accessed(const Value *buffer) {
    for (const Use *use = buffer->uses; use; use = use->next)
        if (!op_is_load(use->user) && !op_is_store(use->user) && !op_has(use->user, FREES))
            return false;
    return true;
}

static bool has_linear_subscripts(Linears *linears, const Value *buffer) {
    for (const Use *use = buffer->uses; use; use = use->next)
        for (int d = 0; !op_has(use->user, FREES) && d < buffer->type->rank; d++)
            if (!op_subscript(linears, use->user, (size_t)d))
                return false;
    return true;
}

static const Linear *axis_subscript(Linears *linears, Axis axis) {
    return linear_floor_div(linears, linear_sub(linears, linear_of(linears, axis.iv), axis.first),
                            axis.step);
}

Refusal expand_check(Analysis *analysis, const Statements *nest, Value *buffer) {
    Linears *linears = &analysis->linears;
    const Type *type = buffer->type;
    AxisVec axes = axes_of(analysis, nest->root, value_op(buffer));
    if (!is_only_accessed(buffer) || !type_is_scalar(type->element) ||
        type != type_memref(analysis->cx, type->element, type->rank, type->shape) ||
        op_attr(value_op(buffer), "alignment") || axes.count + (size_t)type->rank > MAX_RANK)
        return refuse("it is no plain array of scalars");
    if (!has_linear_subscripts(linears, buffer))
        return refuse("one of its subscripts is not linear");
    double bytes = (double)type_byte_size(type->element), row = 1;
    for (size_t d = 0; d < axes.count + (size_t)type->rank; d++) {
        const Linear *size =
            d < axes.count ? axes.items[d].size : own_size(linears, buffer, d - axes.count);
        if (!linear_is_invariant(size, nest->root) ||
            (d < axes.count && !axis_subscript(linears, axes.items[d])))
            return refuse("its size, or a trip count around it, has no bound before the nest");
        double most = (double)linear_greatest(linears, size);
        if (most > row && (d < axes.count ? is_subscript(nest, axes.items[d].iv)
                                          : !is_conditional(value_op(buffer), nest->root)))
            row = most;
        bytes *= most;
    }
    bool is_small = bytes <= (double)analysis->machine->l3_bytes ||
                    bytes / row <= (double)analysis->machine->l1_bytes;
    return refuse(is_small ? NULL : "it would grow too large");
}

void buffer_expand(Analysis *analysis, Op *nest, Value *buffer) {
    primitive_count(analysis, PRIMITIVE_EXPAND);
    Linears *linears = &analysis->linears;
    Arena *arena = analysis->arena;
    AxisVec axes = axes_of(analysis, nest, value_op(buffer));
    size_t rank = axes.count + (size_t)buffer->type->rank;
    Builder b = builder_before(analysis->cx, nest);
    const Linear *sizes[MAX_RANK], *subscripts[MAX_RANK];
    for (size_t d = 0; d < rank; d++)
        sizes[d] = d < axes.count ? axes.items[d].size : own_size(linears, buffer, d - axes.count);
    Value *expanded = build_temporary(&b, analysis, buffer->type->element, sizes, rank, nest);
    expanded->name = buffer->name;
    for (size_t d = 0; d < axes.count; d++)
        subscripts[d] = axis_subscript(linears, axes.items[d]);
    while (buffer->uses) {
        Op *user = buffer->uses->user;
        for (size_t d = axes.count; !op_has(user, FREES) && d < rank; d++)
            subscripts[d] = op_subscript(linears, user, d - axes.count);
        if (op_has(user, FREES))
            op_erase(user);
        else
            access_redirect(b.cx, arena, user, expanded, subscripts);
    }
    op_erase(value_op(buffer));
}
