/* The piecewise pass: computes elementwise ops on padded and concatenated tensors without making
 * those. It cuts the result into boxes at the seams, and in each box reads the parts directly.
 * Rolls and stencils with a border become one large nest and some thin ones.
 *
 *   %r = concat(%x[1:n], %x[0:1])            %y[0:n-1] = %x[1:n] - %x[0:n-1]
 *   %y = %r - %x                       ->    %y[n-1:n] = %x[0:1] - %x[n-1:n]
 */
#include "analysis/cost.h"
#include "analysis/effects.h"
#include "ir/clone.h"
#include "ir/linalg.h"
#include "ir/tensor_builder.h"
#include "passes/pass.h"
#include "transform/dead_code.h"

/* Each box gets a copy of the expression. This many boxes take a stencil of radius 1 in three
 * dimensions, or of radius 2 in two. The bound on the expression keeps the time linear. */
enum { MAX_BOXES = 27, MAX_EXPRESSION = 512 };

typedef struct {
    int64_t starts[MAX_RANK], sizes[MAX_RANK];
} Box;

static bool is_static_tensor(const Type *type) {
    return type->kind == TYPE_TENSOR && !type->layout && type_element_count(type) > 0;
}

/* An op that computes each element of its one result afresh, from elements that it picks by
 * permuting and dropping subscripts. */
static bool is_elementwise(Context *cx, const Op *op) {
    if (!op_has(op, STRUCTURED) || op->result_count != 1 || !op_is_pure(op))
        return false;
    Structured form = linalg_describe(cx, op);
    if (form.output_count != 1 || !affine_map_is_identity(form.maps[form.input_count]) ||
        form.body->args[form.input_count]->uses)
        return false;
    for (size_t i = 0; i < op->operand_count; i++) {
        const Type *type = op_operand(op, i)->type;
        if (type_is_shaped(type) && !is_static_tensor(type))
            return false;
        for (size_t d = 0; d < form.maps[i]->result_count; d++) {
            const AffineExpr *subscript = form.maps[i]->results[d];
            if (subscript->kind != AFFINE_DIM &&
                (subscript->kind != AFFINE_CONSTANT || type->shape[d] != 1))
                return false;
        }
    }
    return true;
}

static bool is_plain_slice(const Op *op) {
    if (!op_is(op, OP_TENSOR_EXTRACT_SLICE) || op->operand_count != 1 ||
        op_result(op, 0)->type->rank != op_operand(op, 0)->type->rank)
        return false;
    const Type *whole = op_operand(op, 0)->type;
    for (int d = 0; d < whole->rank; d++) {
        int64_t start = op_attr(op, "static_offsets")->numbers[d];
        if (op_attr(op, "static_strides")->numbers[d] != 1 || start < 0 ||
            whole->shape[d] == DYNAMIC ||
            start > whole->shape[d] - op_result(op, 0)->type->shape[d])
            return false;
    }
    return is_static_tensor(whole);
}

static Value *padding_value(const Op *pad) { return op_operand(op_body(pad)->last, 0); }

static bool has_seams(const Op *op) {
    if (!op_is(op, OP_TENSOR_CONCAT) && !op_is(op, OP_TENSOR_PAD))
        return false;
    for (size_t i = 0; i < op->operand_count; i++)
        if (!is_static_tensor(op_operand(op, i)->type))
            return false;
    return op_is(op, OP_TENSOR_CONCAT) ||
           (op_is_pure(op) &&
            (value_constant(padding_value(op)) || !value_is_inside(padding_value(op), op)));
}

typedef struct {
    Context *cx;
    Arena *arena;
    Op *root;
    size_t ops_left;
    Map opened; /* the ops that are computed anew for each box */
    /* By the root's dimensions: where its boxes start, in order. */
    int64_t cuts[MAX_RANK][MAX_BOXES];
    size_t cut_counts[MAX_RANK], box_count;
} Expression;

/* A tensor that something else needs whole is made anyway, and is best read as it is. */
static bool is_only_read_in_parts(Expression *e, const Value *tensor) {
    for (const Use *use = tensor->uses; use; use = use->next) {
        const Op *user = use->user;
        if (e->ops_left == 0)
            return false;
        e->ops_left--;
        if (is_plain_slice(user) || has_seams(user) ? !is_only_read_in_parts(e, op_result(user, 0))
                                                    : !is_elementwise(e->cx, user))
            return false;
    }
    return true;
}

static void add_cut(Expression *e, int dimension, int64_t at) {
    int64_t *cuts = e->cuts[dimension];
    size_t count = e->cut_counts[dimension], place = 0;
    assert(count > 0);
    while (place < count && cuts[place] < at)
        place++;
    if (place < count && cuts[place] == at)
        return;
    if (e->box_count <= MAX_BOXES)
        e->box_count += e->box_count / count;
    if (e->box_count > MAX_BOXES)
        return;
    memmove(cuts + place + 1, cuts + place, (count - place) * sizeof *cuts);
    cuts[place] = at;
    e->cut_counts[dimension]++;
}

/* The part of a tensor that the root reads. In each dimension, its subscript is the root's in the
 * dimension that it `follows` plus `shifts`. Where that is negative, it has one element. */
typedef struct {
    Box box;
    int follows[MAX_RANK];
    int64_t shifts[MAX_RANK];
    bool is_exclusive; /* nothing else reads these elements */
} ReadPart;

/* Where operand `index` of a slice, a pad or a concatenation starts in the op's result. `previous`
 * is the same for the operand before. */
static Box operand_box(const Op *op, size_t index, const Box *previous) {
    const Type *type = op_operand(op, index)->type;
    Box box = {0};
    for (int d = 0; d < type->rank; d++) {
        box.sizes[d] = type->shape[d];
        if (op_is(op, OP_TENSOR_EXTRACT_SLICE))
            box.starts[d] = -op_attr(op, "static_offsets")->numbers[d];
        else if (op_is(op, OP_TENSOR_PAD))
            box.starts[d] = op_attr(op, "static_low")->numbers[d];
        else if (index > 0 && d == op_attr(op, "dim")->integer)
            box.starts[d] = previous->starts[d] + previous->sizes[d];
    }
    return box;
}

/* What `box` has of `operand`, in the operand's own subscripts. False if it has nothing. */
static bool intersect(int rank, const Box *box, const Box *operand, Box *common) {
    bool has_any = true;
    for (int d = 0; d < rank; d++) {
        int64_t start = box->starts[d] - operand->starts[d], end = start + box->sizes[d];
        common->starts[d] = start > 0 ? start : 0;
        common->sizes[d] = (end < operand->sizes[d] ? end : operand->sizes[d]) - common->starts[d];
        has_any &= common->sizes[d] > 0;
    }
    return has_any;
}

static Box mapped_box(const AffineMap *map, const Box *box) {
    Box mapped = {0};
    for (size_t d = 0; d < map->result_count; d++) {
        const AffineExpr *subscript = map->results[d];
        mapped.starts[d] = subscript->kind == AFFINE_DIM ? box->starts[subscript->value] : 0;
        mapped.sizes[d] = subscript->kind == AFFINE_DIM ? box->sizes[subscript->value] : 1;
    }
    return mapped;
}

static void find_cuts(Expression *e, Value *tensor, ReadPart part);

static void find_cuts_of_movement(Expression *e, const Op *op, const ReadPart *part) {
    int rank = op_result(op, 0)->type->rank;
    Box operand = {0};
    for (size_t i = 0; i < op->operand_count; i++) {
        ReadPart inner = *part;
        operand = operand_box(op, i, &operand);
        if (!intersect(rank, &part->box, &operand, &inner.box))
            continue;
        for (int d = 0; d < rank; d++) {
            int64_t start = inner.box.starts[d] + operand.starts[d],
                    end = start + inner.box.sizes[d];
            if (start > part->box.starts[d])
                add_cut(e, part->follows[d], start - part->shifts[d]);
            if (end < part->box.starts[d] + part->box.sizes[d])
                add_cut(e, part->follows[d], end - part->shifts[d]);
            inner.shifts[d] -= operand.starts[d];
        }
        find_cuts(e, op_operand(op, i), inner);
    }
}

static void find_cuts_of_inputs(Expression *e, const Op *op, const ReadPart *part) {
    Structured form = linalg_describe(e->cx, op);
    for (size_t i = 0; i < form.input_count; i++) {
        const AffineMap *map = form.maps[i];
        ReadPart inner = {.box = mapped_box(map, &part->box),
                          .is_exclusive =
                              part->is_exclusive && map->result_count == map->dim_count};
        for (size_t d = 0; d < map->result_count; d++) {
            bool is_loop = map->results[d]->kind == AFFINE_DIM;
            inner.follows[d] = is_loop ? part->follows[map->results[d]->value] : -1;
            inner.shifts[d] = is_loop ? part->shifts[map->results[d]->value] : 0;
            inner.is_exclusive &= is_loop;
        }
        if (map->result_count > 0)
            find_cuts(e, op_operand(op, i), inner);
    }
}

/* An op is opened on every path from the root or on none, so all its seams are among the cuts. */
static void find_cuts(Expression *e, Value *tensor, ReadPart part) {
    Op *op = value_op(tensor);
    if (!op || op->block != e->root->block || e->ops_left == 0)
        return;
    e->ops_left--;
    part.is_exclusive &= !tensor->uses->next;
    bool moves = is_plain_slice(op) ||
                 (has_seams(op) && (map_get(&e->opened, op) || is_only_read_in_parts(e, tensor)));
    if (!moves && !(part.is_exclusive && is_elementwise(e->cx, op)))
        return;
    map_put(&e->opened, op, op);
    (moves ? find_cuts_of_movement : find_cuts_of_inputs)(e, op, &part);
}

/* Building a box */

typedef struct {
    MixedIndex offsets[MAX_RANK], sizes[MAX_RANK], strides[MAX_RANK];
} BoxLists;

static BoxLists lists_of(const Box *box) {
    BoxLists lists;
    for (int d = 0; d < MAX_RANK; d++) {
        lists.offsets[d] = (MixedIndex){.constant = box->starts[d]};
        lists.sizes[d] = (MixedIndex){.constant = box->sizes[d]};
        lists.strides[d] = (MixedIndex){.constant = 1};
    }
    return lists;
}

static Value *build_slice(Builder *b, Value *tensor, const Box *box) {
    BoxLists lists = lists_of(box);
    return build_extract_slice(b, tensor, lists.offsets, lists.sizes, lists.strides);
}

static Value *build_empty_box(Builder *b, const Type *whole, const Box *box) {
    BoxLists lists = lists_of(box);
    return build_empty(b, whole->element, lists.sizes, whole->rank);
}

static Value *build_part(Expression *e, Builder *b, Value *tensor, const Box *box);

static void offset_indices(Context *cx, Op *copy, const Box *box) {
    for (Op *op = copy; op; op = walk_next(copy, op)) {
        if (!op_is(op, OP_LINALG_INDEX) || op_parent(op) != copy)
            continue;
        Builder b = builder_after(cx, op);
        Value *index = op_result(op, 0),
              *start = build_index(&b, box->starts[op_attr(op, "dim")->integer]);
        Value *sum = build_binary(&b, OP_ARITH_ADDI, start, start);
        value_replace_uses(index, sum);
        use_set(&value_op(sum)->operands[0], index);
    }
}

static Value *build_copy_in_box(Expression *e, Builder *b, const Op *op, const Box *box,
                                Value *destination) {
    Structured form = linalg_describe(e->cx, op);
    Op *copy = op_clone(e->cx, op, &(Map){.arena = e->arena});
    for (size_t i = 0; i < form.input_count; i++) {
        Box read = mapped_box(form.maps[i], box);
        if (form.maps[i]->result_count > 0)
            use_set(&copy->operands[i], build_part(e, b, op_operand(op, i), &read));
    }
    use_set(&copy->operands[form.input_count], destination);
    op_result(copy, 0)->type = destination->type;
    op_move(copy, b->block, b->before);
    offset_indices(e->cx, copy, box);
    return op_result(copy, 0);
}

static Value *build_part(Expression *e, Builder *b, Value *tensor, const Box *box) {
    const Op *op = value_op(tensor);
    if (!op || !map_get(&e->opened, op))
        return build_slice(b, tensor, box);
    if (op_has(op, STRUCTURED))
        return build_copy_in_box(e, b, op, box, build_empty_box(b, tensor->type, box));
    Box operand = {0}, common;
    for (size_t i = 0; i < op->operand_count; i++) {
        operand = operand_box(op, i, &operand);
        if (intersect(tensor->type->rank, box, &operand, &common))
            return build_part(e, b, op_operand(op, i), &common);
    }
    Value *padding = padding_value(op);
    if (value_is_inside(padding, op))
        padding = build_constant(b, value_constant(padding));
    return build_fill(b, padding, build_empty_box(b, tensor->type, box));
}

static void build_boxes(Expression *e) {
    Builder b = builder_before(e->cx, e->root);
    Value *whole = op_operand(e->root, e->root->operand_count - 1);
    const Type *type = whole->type;
    for (size_t number = 0; number < e->box_count; number++) {
        Box box = {0};
        size_t rest = number;
        for (int d = type->rank; d-- > 0; rest /= e->cut_counts[d]) {
            size_t at = rest % e->cut_counts[d];
            box.starts[d] = e->cuts[d][at];
            box.sizes[d] =
                (at + 1 < e->cut_counts[d] ? e->cuts[d][at + 1] : type->shape[d]) - box.starts[d];
        }
        Value *part = build_copy_in_box(e, &b, e->root, &box, build_slice(&b, whole, &box));
        BoxLists lists = lists_of(&box);
        whole = build_insert_slice(&b, part, whole, lists.offsets, lists.sizes, lists.strides);
    }
    value_replace_uses(op_result(e->root, 0), whole);
}

static void try_root(PassRun *run, Op *root) {
    const Type *type = op_result(root, 0)->type;
    /* A copy that stays in the nearest cache costs less than the further nests would. */
    if ((double)type_element_count(type) * cost_element_bytes(type) <=
        (double)run->machine->l1_bytes)
        return;
    Expression e = {.cx = run->cx,
                    .arena = run->arena,
                    .root = root,
                    .ops_left = MAX_EXPRESSION,
                    .opened.arena = run->arena,
                    .box_count = 1};
    ReadPart all = {.is_exclusive = true};
    for (int d = 0; d < type->rank; d++) {
        all.box.sizes[d] = type->shape[d];
        all.follows[d] = d;
        e.cut_counts[d] = 1;
    }
    find_cuts_of_inputs(&e, root, &all);
    if (e.box_count == 1 || e.box_count > MAX_BOXES || e.ops_left == 0)
        return;
    pass_explain(run, root, "computed in %zu boxes, which read the parts of its inputs directly",
                 e.box_count);
    build_boxes(&e);
    erase_if_dead(run->arena, root);
    run->changes++;
}

static void piecewise_function(PassRun *run, Op *function) {
    OpVec ops = {0};
    bool follows_seams = false;
    for (Op *op = function; op; op = walk_next(function, op)) {
        follows_seams |= has_seams(op);
        if (follows_seams && is_elementwise(run->cx, op))
            VEC_PUSH(run->arena, &ops, op);
    }
    /* From the end, so that the largest expression is cut as one. */
    for (size_t i = ops.count; i-- > 0;) {
        ArenaMark mark = arena_mark(run->arena);
        if (ops.items[i]->block && op_has_uses(ops.items[i]))
            try_root(run, ops.items[i]);
        arena_release(run->arena, mark);
    }
}

const PassInfo piecewise_pass = {
    .name = "piecewise",
    .summary = "Cuts elementwise ops on tensors at the seams of padded and concatenated inputs.",
    .change_noun = "expressions cut",
    .run = piecewise_function};
