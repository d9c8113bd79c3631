#include "ir/op.h"

#include "ir/symbols.h"

static void use_link(Use *use, Value *value) {
    use->value = value;
    if (!value)
        return;
    use->next = value->uses;
    use->link = &value->uses;
    if (use->next)
        use->next->link = &use->next;
    value->uses = use;
}

void use_set(Use *use, Value *value) {
    if (use->value) {
        *use->link = use->next;
        if (use->next)
            use->next->link = use->link;
    }
    use_link(use, value);
}

static void link_operands(Op *op, ValueList operands) {
    op->operand_count = (uint32_t)operands.count;
    for (size_t i = 0; i < operands.count; i++) {
        op->operands[i].user = op;
        use_link(&op->operands[i], operands.items[i]);
    }
}

static void drop_operands(Op *op) {
    for (size_t i = 0; i < op->operand_count; i++)
        use_set(&op->operands[i], NULL);
}

Op *op_create(Context *cx, const OpSpec *spec) {
    size_t fixed =
        sizeof(Op) + spec->results.count * sizeof(Value) + spec->region_count * sizeof(Region);
    Op *op = arena_alloc_uninitialized(&cx->arena, fixed + spec->operands.count * sizeof(Use));
    *op = (Op){
        .info = spec->info,
        .attrs = spec->attrs,
        .operands = (Use *)((char *)op + fixed),
        .offset = spec->offset,
        .id = cx->op_count++,
        .result_count = (uint32_t)spec->results.count,
        .region_count = (uint32_t)spec->region_count,
    };
    for (uint32_t i = 0; i < op->result_count; i++)
        *op_result(op, i) = (Value){
            .type = spec->results.items[i], .owner.op = op, .id = cx->value_count++, .index = i};
    for (size_t i = 0; i < op->region_count; i++)
        *op_region(op, i) = (Region){.op = op};
    link_operands(op, spec->operands);
    cx->has_function_users |=
        op_is(op, OP_FUNC_CALL) || op_is(op, OP_GPU_LAUNCH_FUNC) || op_may_name_functions(op);
    return op;
}

OpExtras *op_extras(Context *cx, Op *op) {
    if (!op->extras)
        op->extras = ARENA_NEW(&cx->arena, OpExtras);
    return op->extras;
}

void op_set_attr(Context *cx, Op *op, const char *name, const Attr *value) {
    op->attrs = dictionary_with(cx, op->attrs, name, value);
}

OperandRange op_segment(const Op *op, size_t segment) {
    const int64_t *sizes = op_attr(op, "operandSegmentSizes")->numbers;
    OperandRange range = {0, (size_t)sizes[segment]};
    for (size_t i = 0; i < segment; i++)
        range.start += (size_t)sizes[i];
    return range;
}

ValueList op_operand_list(Arena *arena, const Op *op, OperandRange range) {
    Value **items = ARENA_ARRAY(arena, Value *, range.count);
    for (size_t i = 0; i < range.count; i++)
        items[i] = op_operand(op, range.start + i);
    return (ValueList){items, range.count};
}

void op_set_operands(Context *cx, Op *op, ValueList operands) {
    Use *uses = op->operands;
    if (operands.count > op->operand_count)
        uses = ARENA_ARRAY(&cx->arena, Use, operands.count);
    drop_operands(op);
    op->operands = uses;
    link_operands(op, operands);
}

static void unlink_op(Op *op) {
    if (!op->block)
        return;
    *(op->prev ? &op->prev->next : &op->block->first) = op->next;
    *(op->next ? &op->next->prev : &op->block->last) = op->prev;
    op->block = NULL;
    op->prev = op->next = NULL;
}

void op_move(Op *op, Block *block, Op *before) {
    if (op == before)
        return;
    unlink_op(op);
    op->block = block;
    op->next = before;
    op->prev = before ? before->prev : block->last;
    *(op->prev ? &op->prev->next : &block->first) = op;
    *(before ? &before->prev : &block->last) = op;
    if (before)
        block->is_numbered = false;
    else
        op->order = op->prev ? op->prev->order + 1 : 0;
}

void op_erase(Op *op) {
    drop_operands(op);
    for (Op *inner = walk_next(op, op); inner; inner = walk_next(op, inner))
        drop_operands(inner);
    unlink_op(op);
}

bool op_has_uses(const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        if (op_result(op, i)->uses)
            return true;
    return false;
}

bool op_is_before(const Op *a, const Op *b) {
    assert(a->block == b->block);
    if (!a->block->is_numbered) {
        uint32_t order = 0;
        for (Op *op = a->block->first; op; op = op->next)
            op->order = order++;
        a->block->is_numbered = true;
    }
    return a->order < b->order;
}

bool op_contains(const Op *outer, const Op *inner) {
    while (inner && inner != outer)
        inner = op_parent(inner);
    return inner != NULL;
}

Op *op_ancestor_in(const Op *op, const Block *block) {
    while (op && op->block != block)
        op = op_parent(op);
    return (Op *)op;
}

const Attr *value_constant(const Value *value) {
    const Op *op = value_op(value);
    return op_is(op, OP_ARITH_CONSTANT) ? op_attr(op, "value") : NULL;
}

bool value_as_integer(const Value *value, int64_t *integer) {
    const Attr *constant = value_constant(value);
    if (!constant || constant->kind != ATTR_INTEGER)
        return false;
    *integer = constant->integer;
    return true;
}

void value_replace_uses(Value *old, Value *replacement) {
    while (old != replacement && old->uses)
        use_set(old->uses, replacement);
}

Block *block_create(Context *cx) {
    Block *block = ARENA_NEW(&cx->arena, Block);
    block->is_numbered = true;
    return block;
}

Value *block_add_argument(Context *cx, Block *block, const Type *type) {
    /* The array holds at least the next power of two, so it needs no capacity of its own. */
    size_t count = block->arg_count;
    if (count == 0 || (count >= 2 && (count & (count - 1)) == 0)) {
        Value **args = ARENA_ARRAY(&cx->arena, Value *, count ? 2 * count : 2);
        for (size_t i = 0; i < count; i++)
            args[i] = block->args[i];
        block->args = args;
    }
    Value *arg = ARENA_NEW(&cx->arena, Value);
    *arg = (Value){.type = type,
                   .owner.block = block,
                   .id = cx->value_count++,
                   .index = block->arg_count,
                   .is_argument = true};
    block->args[block->arg_count++] = arg;
    return arg;
}

void region_append(Region *region, Block *block) {
    block->region = region;
    block->next = NULL;
    *(region->last ? &region->last->next : &region->first) = block;
    region->last = block;
}

void region_take(Region *region, Region *from) {
    assert(!region->first);
    region->first = from->first;
    region->last = from->last;
    from->first = from->last = NULL;
    for (Block *block = region->first; block; block = block->next)
        block->region = region;
}

/* The first op in `block`, the blocks after it, or the regions of `op` from `next_region` on. */
static Op *first_op_from(const Op *op, const Block *block, size_t next_region) {
    for (;;) {
        for (; block; block = block->next)
            if (block->first)
                return block->first;
        if (next_region >= op->region_count)
            return NULL;
        block = op_region(op, next_region++)->first;
    }
}

Op *walk_past(const Op *root, const Op *op) {
    for (; op != root; op = op_parent(op)) {
        if (op->next)
            return op->next;
        const Region *region = op->block->region;
        size_t index = (size_t)(region - op_region(region->op, 0));
        Op *next = first_op_from(region->op, op->block->next, index + 1);
        if (next)
            return next;
    }
    return NULL;
}

Op *op_first_child(const Op *op) { return first_op_from(op, NULL, 0); }

TypeList types_of_values(Arena *arena, ValueList values) {
    const Type **types = ARENA_ARRAY(arena, const Type *, values.count);
    for (size_t i = 0; i < values.count; i++)
        types[i] = values.items[i]->type;
    return (TypeList){types, values.count};
}

bool op_has_operand_from(const Op *op, const Op *scope) {
    for (size_t i = 0; i < op->operand_count; i++)
        if (value_is_inside(op_operand(op, i), scope))
            return true;
    return false;
}

size_t op_size(const Op *root) {
    size_t size = 0;
    for (const Op *op = root; op; op = walk_next(root, op))
        size++;
    return size;
}

void op_replace(Op *op, Value *value) {
    value_replace_uses(op_result(op, 0), value);
    op_erase(op);
}
