#include "transform/loops.h"

#include "analysis/extremes.h"
#include "ir/affine_rules.h"
#include "ir/limits.h"
#include "transform/indices.h"

static bool is_affine(OpKind kind) { return kind == OP_AFFINE_FOR || kind == OP_AFFINE_PARALLEL; }

/* The forms whose greatest or least, as `kind` says, is this one plus `offset`. An offset goes into
 * the candidates only where it can't make one overflow that does not win. */
static void list_candidates(Arena *arena, const Linear *linear, AtomKind kind, int64_t offset,
                            LinearVec *list) {
    const LinearTerm *term = linear->count == 1 ? linear->terms : NULL;
    bool takes_offset =
        linear->constant == 0 || (offset == 0 && (linear->constant < 0) == (kind == ATOM_MIN));
    size_t size = sizeof *linear + linear->count * sizeof(LinearTerm);
    if (term && term->factor == 1 && term->atom->kind == kind && takes_offset) {
        list_candidates(arena, term->atom->left, kind, offset + linear->constant, list);
        list_candidates(arena, term->atom->right, kind, offset + linear->constant, list);
    } else {
        Linear *candidate = arena_copy(arena, linear, size);
        candidate->constant = (int64_t)((uint64_t)linear->constant + (uint64_t)offset);
        VEC_PUSH(arena, list, candidate);
    }
}

Bound build_bound(Builder *b, Arena *arena, OpKind kind, BoundSide side, const Linear *linear) {
    if (!is_affine(kind))
        return bound_of_value(build_linear(b, arena, linear));
    LinearVec forms = {0};
    list_candidates(arena, linear, side == BOUND_LOWER ? ATOM_MAX : ATOM_MIN, 0, &forms);
    Bound bound = {0};
    bound.map = build_linear_map(b, arena, forms.items, forms.count, &bound.operands);
    return bound;
}

LoopDim build_range(Builder *b, Arena *arena, OpKind kind, const Linear *lower,
                    const Linear *upper) {
    LoopDim dim = {.step.constant = 1};
    dim.lower = build_bound(b, arena, kind, BOUND_LOWER, lower);
    dim.upper = build_bound(b, arena, kind, BOUND_UPPER, upper);
    dim.is_parallel = kind == OP_SCF_PARALLEL || kind == OP_AFFINE_PARALLEL;
    return dim;
}

Value *build_bound_value(Builder *b, Bound bound, BoundSide side) {
    if (bound.value)
        return bound.value;
    if (bound.map.result_count == 0)
        return build_index(b, bound.constant);
    if (bound.map.result_count == 1)
        return build_expression(b, bound.map.results[0], &bound.map, bound.operands);
    return build_affine(b, side == BOUND_LOWER ? OP_AFFINE_MAX : OP_AFFINE_MIN, bound.map,
                        bound.operands);
}

Value *build_step_value(Builder *b, const LoopDim *dim) {
    return dim->step.value ? dim->step.value : build_index(b, dim->step.constant);
}

/* The bounds of all dimensions on one side, as an affine loop holds them. */
typedef struct {
    VEC(const AffineExpr *) results;
    ValueVec dims, symbols;
    VEC(int64_t) groups;
} JoinedBounds;

static const AffineExpr *joined_input(Builder *b, Arena *arena, JoinedBounds *joined, Value *value,
                                      bool is_symbol) {
    ValueVec *values = is_symbol ? &joined->symbols : &joined->dims;
    size_t at = 0;
    while (at < values->count && values->items[at] != value)
        at++;
    if (at == values->count)
        VEC_PUSH(arena, values, value);
    return is_symbol ? affine_symbol(b->cx, at) : affine_dim(b->cx, at);
}

static void join_bound(Builder *b, Arena *arena, JoinedBounds *joined, Bound bound) {
    VEC_PUSH(arena, &joined->groups,
             bound.value || !bound.map.result_count ? 1 : (int64_t)bound.map.result_count);
    int64_t constant = bound.constant;
    if (bound.value || bound.map.result_count == 0) {
        const AffineExpr *expr = !bound.value || value_as_integer(bound.value, &constant)
                                     ? affine_constant(b->cx, constant)
                                     : joined_input(b, arena, joined, bound.value,
                                                    affine_is_valid_symbol(bound.value, b->block));
        VEC_PUSH(arena, &joined->results, expr);
        return;
    }
    const AffineExpr **inputs = ARENA_ARRAY(arena, const AffineExpr *, bound.operands.count);
    for (size_t i = 0; i < bound.operands.count; i++)
        inputs[i] =
            joined_input(b, arena, joined, bound.operands.items[i], i >= bound.map.dim_count);
    for (size_t i = 0; i < bound.map.result_count; i++)
        VEC_PUSH(
            arena, &joined->results,
            affine_substitute(b->cx, bound.map.results[i], inputs, inputs + bound.map.dim_count));
}

static int64_t constant_step(const LoopDim *dim) {
    int64_t step = dim->step.constant;
    bool is_constant = !dim->step.value || value_as_integer(dim->step.value, &step);
    assert(is_constant);
    return step;
}

static void set_affine_bounds(Context *cx, Arena *arena, Op *op, const LoopDim *dims, size_t count,
                              ValueList inits) {
    static const char *const for_maps[] = {"lowerBoundMap", "upperBoundMap"};
    static const char *const parallel_maps[] = {"lowerBoundsMap", "upperBoundsMap"};
    static const char *const groups[] = {"lowerBoundsGroups", "upperBoundsGroups"};
    Builder b = builder_before(cx, op);
    bool is_for = op_is(op, OP_AFFINE_FOR);
    ValueVec operands = {0};
    int64_t segments[] = {0, 0, (int64_t)inits.count};
    for (size_t side = BOUND_LOWER; side <= BOUND_UPPER; side++) {
        JoinedBounds joined = {0};
        for (size_t d = 0; d < count; d++)
            join_bound(&b, arena, &joined, side == BOUND_LOWER ? dims[d].lower : dims[d].upper);
        AffineMap map = {joined.dims.count, joined.symbols.count, joined.results.count,
                         joined.results.items, NULL};
        op_set_attr(cx, op, (is_for ? for_maps : parallel_maps)[side], attr_affine_map(cx, map));
        if (!is_for)
            op_set_attr(cx, op, groups[side],
                        attr_dense_integers(cx, 32, joined.groups.items, count));
        for (size_t i = 0; i < joined.dims.count; i++)
            VEC_PUSH(arena, &operands, joined.dims.items[i]);
        for (size_t i = 0; i < joined.symbols.count; i++)
            VEC_PUSH(arena, &operands, joined.symbols.items[i]);
        segments[side] = (int64_t)affine_map_input_count(&map);
    }
    for (size_t i = 0; i < inits.count; i++)
        VEC_PUSH(arena, &operands, inits.items[i]);
    op_set_operands(cx, op, LIST_OF(operands));
    if (is_for)
        op_set_segments(cx, op, segments, 3);
}

/* A bound that was static becomes an operand. */
static void set_forall_bound(Context *cx, Arena *arena, const Loop *loop, size_t dim,
                             BoundSide side, Value *value) {
    Op *op = loop->op;
    const char *name = side == BOUND_LOWER ? "staticLowerBound" : "staticUpperBound";
    int64_t list[MAX_RANK], segments[4];
    memcpy(list, op_attr(op, name)->numbers, loop->dim_count * sizeof *list);
    memcpy(segments, op_attr(op, "operandSegmentSizes")->numbers, sizeof segments);
    size_t place = op_segment(op, side).start, added = list[dim] != DYNAMIC;
    for (size_t d = 0; d < dim; d++)
        place += list[d] == DYNAMIC;
    ValueVec operands = {0};
    for (size_t i = 0; i < op->operand_count + added; i++)
        VEC_PUSH(arena, &operands, i == place ? value : op_operand(op, i < place ? i : i - added));
    list[dim] = DYNAMIC;
    segments[side] += (int64_t)added;
    op_set_operands(cx, op, LIST_OF(operands));
    op_set_attr(cx, op, name, attr_dense_array(cx, 64, list, loop->dim_count));
    op_set_segments(cx, op, segments, COUNT_OF(segments));
}

void loop_set_bound(Context *cx, Arena *arena, Op *loop, size_t dim, BoundSide side, Bound bound) {
    Loop view = loop_view(arena, loop);
    if (!loop_is_affine(loop)) {
        Builder b = builder_before(cx, loop);
        Value *value = build_bound_value(&b, bound, side);
        if (op_is(loop, OP_SCF_FORALL))
            set_forall_bound(cx, arena, &view, dim, side, value);
        else
            use_set(&loop->operands[side * view.dim_count + dim], value);
        return;
    }
    *(side == BOUND_LOWER ? &view.dims[dim].lower : &view.dims[dim].upper) = bound;
    set_affine_bounds(cx, arena, loop, view.dims, view.dim_count,
                      op_operand_list(arena, loop, view.inits));
}

static Op *build_affine_loop(Builder *b, Arena *arena, OpKind kind, const LoopDim *dims,
                             size_t count) {
    Context *cx = b->cx;
    Op *op = build(b, (OpSpec){.info = op_info(kind), .region_count = 1});
    set_affine_bounds(cx, arena, op, dims, count, (ValueList){0});
    Builder body = {cx, block_create(cx), NULL, b->offset};
    region_append(op_region(op, 0), body.block);
    const Attr **steps = ARENA_ARRAY(arena, const Attr *, count);
    for (size_t d = 0; d < count; d++) {
        block_add_argument(cx, body.block, type_index(cx));
        steps[d] = attr_i64(cx, constant_step(&dims[d]));
    }
    build_op(&body, OP_AFFINE_YIELD, (ValueList){0});
    if (kind == OP_AFFINE_FOR) {
        op_set_attr(cx, op, "step", attr_integer(cx, type_index(cx), constant_step(dims)));
    } else {
        op_set_attr(cx, op, "steps", attr_array(cx, steps, count));
        op_set_attr(cx, op, "reductions", attr_array(cx, NULL, 0));
    }
    return op;
}

static Op *build_scf_loop(Builder *b, Arena *arena, OpKind kind, const LoopDim *dims,
                          size_t count) {
    Value **lowers = ARENA_ARRAY(arena, Value *, 3 * count);
    Value **uppers = lowers + count, **steps = uppers + count;
    for (size_t d = 0; d < count; d++) {
        lowers[d] = build_bound_value(b, dims[d].lower, BOUND_LOWER);
        uppers[d] = build_bound_value(b, dims[d].upper, BOUND_UPPER);
        steps[d] = build_step_value(b, &dims[d]);
    }
    if (kind == OP_SCF_FOR)
        return build_for(b, lowers[0], uppers[0], steps[0], (ValueList){0});
    return build_parallel(b, (ValueList){lowers, count}, (ValueList){uppers, count},
                          (ValueList){steps, count});
}

Op *build_loop(Builder *b, Arena *arena, OpKind kind, const LoopDim *dims, size_t count) {
    Op *op = is_affine(kind) ? build_affine_loop(b, arena, kind, dims, count)
                             : build_scf_loop(b, arena, kind, dims, count);
    for (size_t d = 0; d < count; d++) {
        if (!dims[d].iv)
            continue;
        op_body(op)->args[d] = dims[d].iv;
        dims[d].iv->owner.block = op_body(op);
        dims[d].iv->index = (unsigned)d;
    }
    return op;
}

OpKind loop_kind_like(const Op *loop, bool is_parallel) {
    if (loop_is_affine(loop))
        return is_parallel ? OP_AFFINE_PARALLEL : OP_AFFINE_FOR;
    return is_parallel ? OP_SCF_PARALLEL : OP_SCF_FOR;
}

static bool is_bound_attribute(const Name *name) {
    static const char *const names[] = {"operandSegmentSizes",
                                        "lowerBoundMap",
                                        "upperBoundMap",
                                        "step",
                                        "lowerBoundsMap",
                                        "upperBoundsMap",
                                        "lowerBoundsGroups",
                                        "upperBoundsGroups",
                                        "steps",
                                        "reductions",
                                        "unsignedCmp",
                                        "staticLowerBound",
                                        "staticUpperBound",
                                        "staticStep",
                                        "mapping"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_is(name->text, names[i]))
            return true;
    return false;
}

void loop_inherit(Context *cx, Op *heir, const Op *loop) {
    for (size_t i = 0; loop->attrs && i < loop->attrs->count; i++) {
        NamedAttr entry = loop->attrs->entries[i];
        if (!is_bound_attribute(entry.name))
            op_set_attr(cx, heir, entry.name->text.chars, entry.value);
    }
    heir->extras = loop->extras;
}

Op *nest_rebuild(Context *cx, Arena *arena, Op *outer, Op *inner, const LoopDim *dims, size_t count,
                 size_t cut) {
    Builder b = builder_before(cx, outer);
    Op *top = NULL;
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && end != cut; end++)
            if (!dims[start].is_parallel || !dims[end].is_parallel || end - start == MAX_RANK)
                break;
        const Op *model = dims[start].iv ? block_parent(dims[start].iv->owner.block) : outer;
        b.offset = model->offset;
        /* An scf loop can hold any bounds, and an affine one can't. */
        for (size_t d = start; d < end && loop_is_affine(model); d++)
            model = dims[d].iv ? value_loop(dims[d].iv) : model;
        Op *loop = build_loop(&b, arena, loop_kind_like(model, dims[start].is_parallel),
                              dims + start, end - start);
        loop_inherit(cx, loop, model);
        top = top ? top : loop;
        b = builder_at_end(cx, loop);
    }
    block_move_body(op_body(inner), b.block, b.before);
    op_erase(outer);
    return top;
}

bool forall_make_plain(Context *cx, Arena *arena, Op *op) {
    if (!op_is(op, OP_SCF_FORALL) || loop_is_opaque(op) || loop_dim_count(op) == 0)
        return false;
    Loop loop = loop_view(arena, op);
    nest_rebuild(cx, arena, op, op, loop.dims, loop.dim_count, 0);
    return true;
}

Op *loop_replace(Context *cx, Op *loop, OpKind kind, ValueList operands, TypeList results) {
    Builder b = builder_before(cx, loop);
    Op *heir = build(&b, (OpSpec){.info = op_info(kind),
                                  .operands = operands,
                                  .results = results,
                                  .attrs = kind == op_kind(loop) ? loop->attrs : NULL,
                                  .region_count = 1});
    loop_inherit(cx, heir, loop);
    region_take(op_region(heir, 0), op_region(loop, 0));
    for (size_t i = 0; i < loop->result_count && i < results.count; i++) {
        op_result(heir, i)->name = op_result(loop, i)->name;
        value_replace_uses(op_result(loop, i), op_result(heir, i));
    }
    op_erase(loop);
    return heir;
}

static ValueList operands_with(Arena *arena, const Op *op, ValueList more) {
    Value **all = ARENA_ARRAY(arena, Value *, op->operand_count + more.count);
    for (size_t i = 0; i < op->operand_count + more.count; i++)
        all[i] = i < op->operand_count ? op_operand(op, i) : more.items[i - op->operand_count];
    return (ValueList){all, op->operand_count + more.count};
}

static void count_carried(Context *cx, Op *loop) {
    if (!op_is(loop, OP_AFFINE_FOR))
        return;
    const int64_t *sizes = op_attr(loop, "operandSegmentSizes")->numbers;
    op_set_segments(cx, loop, (int64_t[]){sizes[0], sizes[1], loop->result_count}, 3);
}

Op *loop_drop_carried(Context *cx, Arena *arena, Op *loop, const bool *is_dropped) {
    Block *body = op_body(loop);
    size_t first_init = loop->operand_count - loop->result_count, count = 0;
    ValueVec operands = {0}, yielded = {0};
    const Type **types = ARENA_ARRAY(arena, const Type *, loop->result_count);
    for (size_t i = 0; i < first_init; i++)
        VEC_PUSH(arena, &operands, op_operand(loop, i));
    for (size_t i = 0; i < loop->result_count; i++) {
        if (is_dropped[i])
            continue;
        VEC_PUSH(arena, &operands, op_operand(loop, first_init + i));
        VEC_PUSH(arena, &yielded, op_operand(body->last, i));
        types[count] = op_result(loop, i)->type;
        op_result(loop, count)->name = op_result(loop, i)->name;
        value_replace_uses(op_result(loop, i), op_result(loop, count));
        body->args[++count] = body->args[1 + i];
        body->args[count]->index = (unsigned)count;
    }
    body->arg_count = (uint32_t)count + 1;
    op_set_operands(cx, body->last, LIST_OF(yielded));
    Op *heir = loop_replace(cx, loop, op_kind(loop), LIST_OF(operands), (TypeList){types, count});
    count_carried(cx, heir);
    return heir;
}

Op *loop_add_carried(Context *cx, Arena *arena, Op *loop, ValueList inits) {
    size_t old_count = loop->result_count, count = old_count + inits.count;
    const Type **types = ARENA_ARRAY(arena, const Type *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = (i < old_count ? op_result(loop, i) : inits.items[i - old_count])->type;
    Op *heir = loop_replace(cx, loop, op_kind(loop), operands_with(arena, loop, inits),
                            (TypeList){types, count});
    count_carried(cx, heir);
    Block *body = op_body(heir);
    for (size_t i = old_count; i < count; i++)
        block_add_argument(cx, body, types[i]);
    ValueList arguments = {body->args + 1 + old_count, inits.count};
    op_set_operands(cx, body->last, operands_with(arena, body->last, arguments));
    return heir;
}

void block_move_body(Block *from, Block *to, Op *before) {
    while (from->first && !op_has(from->first, TERMINATOR))
        op_move(from->first, to, before);
}
