#include "analysis/loop.h"

#include "analysis/view.h"

static size_t group_size(const Op *op, const char *groups, size_t dim) {
    return (size_t)attr_list_integer(op_attr(op, groups), dim);
}

/* The bounds of all dimensions are consecutive results of one map. */
static Bound take_bound(Bound *rest, size_t result_count) {
    Bound bound = *rest;
    bound.map.result_count = result_count;
    rest->map.results += result_count;
    return bound;
}

static void view_affine_parallel(Arena *arena, Loop *loop) {
    const Op *op = loop->op;
    Bound lowers = {.map = *op_attr(op, "lowerBoundsMap")->map};
    Bound uppers = {.map = *op_attr(op, "upperBoundsMap")->map};
    size_t split = affine_map_input_count(&lowers.map);
    lowers.operands = op_operand_list(arena, op, (OperandRange){0, split});
    uppers.operands = op_operand_list(arena, op, op_operands_from(op, split));
    for (size_t d = 0; d < loop->dim_count; d++)
        loop->dims[d] = (LoopDim){
            .lower = take_bound(&lowers, group_size(op, "lowerBoundsGroups", d)),
            .upper = take_bound(&uppers, group_size(op, "upperBoundsGroups", d)),
            .step.constant = attr_list_integer(op_attr(op, "steps"), d),
            .is_parallel = true,
        };
}

static void view_affine_for(Arena *arena, Loop *loop) {
    const Op *op = loop->op;
    loop->dims[0] = (LoopDim){
        .lower = {.map = *op_attr(op, "lowerBoundMap")->map,
                  .operands = op_operand_list(arena, op, op_segment(op, 0))},
        .upper = {.map = *op_attr(op, "upperBoundMap")->map,
                  .operands = op_operand_list(arena, op, op_segment(op, 1))},
        .step.constant = op_attr(op, "step")->integer,
    };
    loop->inits = op_segment(op, 2);
}

static MixedIndex forall_entry(const Op *op, const char *list, size_t segment, size_t dim) {
    return mixed_list_entry(op, op_attr(op, list)->numbers, dim, op_segment(op, segment).start);
}

static void view_forall(Loop *loop) {
    for (size_t d = 0; d < loop->dim_count; d++) {
        MixedIndex lower = forall_entry(loop->op, "staticLowerBound", 0, d);
        MixedIndex upper = forall_entry(loop->op, "staticUpperBound", 1, d);
        loop->dims[d] = (LoopDim){.lower = {.value = lower.value, .constant = lower.constant},
                                  .upper = {.value = upper.value, .constant = upper.constant},
                                  .step = forall_entry(loop->op, "staticStep", 2, d),
                                  .is_parallel = true};
    }
    loop->inits = op_segment(loop->op, 3);
}

static bool is_parallel(const Op *op, size_t dim) {
    const Attr *iterators = op_is(op, OP_GML_ST_LOOP) ? op_attr(op, "iterator_types") : NULL;
    if (iterators)
        return !text_is(attr_enum_value(iterators->items[dim]), "reduction");
    return !op_is(op, OP_SCF_FOR) && !op_is(op, OP_AFFINE_FOR);
}

/* The other kinds all list their lower bounds, their upper bounds and their steps. */
static void view_listed_bounds(Loop *loop) {
    const Op *op = loop->op;
    size_t count = loop->dim_count;
    for (size_t d = 0; d < count; d++)
        loop->dims[d] = (LoopDim){
            .lower.value = op_operand(op, d),
            .upper.value = op_operand(op, count + d),
            .step.value = op_operand(op, 2 * count + d),
            .is_parallel = is_parallel(op, d),
        };
    loop->inits = op_is(op, OP_GML_ST_LOOP) ? op_segment(op, 4) : op_operands_from(op, 3 * count);
    loop->is_unsigned = op_is(op, OP_SCF_FOR) && op_attr(op, "unsignedCmp");
}

void loop_view_into(Arena *arena, const Op *op, Loop *loop, LoopDim *dims) {
    *loop =
        (Loop){.op = (Op *)op, .body = op_body(op), .dims = dims, .dim_count = loop_dim_count(op)};
    if (op_is(op, OP_AFFINE_FOR))
        view_affine_for(arena, loop);
    else if (op_is(op, OP_AFFINE_PARALLEL))
        view_affine_parallel(arena, loop);
    else if (op_is(op, OP_SCF_FORALL))
        view_forall(loop);
    else
        view_listed_bounds(loop);
    for (size_t d = 0; d < loop->dim_count; d++)
        dims[d].iv = loop->body->args[d];
}

Loop loop_view(Arena *arena, const Op *op) {
    Loop loop;
    loop_view_into(arena, op, &loop, ARENA_ARRAY(arena, LoopDim, loop_dim_count(op)));
    return loop;
}

size_t loop_dim_count(const Op *loop) {
    if (loop_is_sequential(loop))
        return 1;
    if (op_is(loop, OP_SCF_FORALL))
        return op_body(loop)->arg_count - loop->result_count;
    return op_is(loop, OP_GML_ST_LOOP) ? op_segment(loop, 0).count : op_body(loop)->arg_count;
}

Op *value_loop(const Value *value) {
    Op *owner = value->is_argument ? block_parent(value->owner.block) : NULL;
    return op_is_loop(owner) && value->index < loop_dim_count(owner) ? owner : NULL;
}

bool iv_is_parallel(const Value *iv) { return is_parallel(value_loop(iv), iv->index); }

Op *op_enclosing_loop(const Op *op) {
    Op *parent = op_parent(op);
    while (parent && !op_is_loop(parent))
        parent = op_parent(parent);
    return parent;
}

bool op_is_flat(const Op *op) {
    for (const Op *inner = walk_next(op, op); inner; inner = walk_next(op, inner))
        if (op_iterates(inner))
            return false;
    return true;
}

OpVec loops_in(Arena *arena, const Op *root) {
    OpVec loops = {0};
    for (const Op *op = root; op; op = walk_next(root, op))
        if (op_is_loop(op))
            VEC_PUSH(arena, &loops, (Op *)op);
    return loops;
}

OpVec outermost_loops_in(Arena *arena, const Op *root) {
    OpVec loops = {0};
    for (Op *op = walk_next(root, root); op;) {
        bool is_found = op_is_loop(op) && loop_dim_count(op) > 0;
        if (is_found)
            VEC_PUSH(arena, &loops, op);
        op = is_found || op_has(op, ISOLATED) ? walk_past(root, op) : walk_next(root, op);
    }
    return loops;
}

bool op_is_in_parallel_loop(const Op *op) {
    for (op = op_enclosing_loop(op); op; op = op_enclosing_loop(op))
        if (loop_is_parallel(op))
            return true;
    return false;
}

bool op_is_repeated(const Op *op) {
    for (op = op_parent(op); op; op = op_parent(op))
        if (op_iterates(op))
            return true;
    return false;
}

bool op_holds_loop(const Op *root) {
    for (const Op *op = walk_next(root, root); op; op = walk_next(root, op))
        if (op_is_loop(op))
            return true;
    return false;
}
