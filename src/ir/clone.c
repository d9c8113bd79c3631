/* A copy is made in two steps, its structure and then its operands, because a use may stand
 * before its definition where a region has several blocks. */
#include "ir/clone.h"

enum { FEW = 16 };

static void copy_regions(Context *cx, const Op *op, Op *copy, Map *mapping);

/* The copy still uses the original's operands and successors. */
static Op *copy_structure(Context *cx, const Op *op, Map *mapping) {
    const Type *few_types[FEW];
    Value *few_operands[FEW];
    const Type **types = op->result_count <= FEW
                             ? few_types
                             : ARENA_ARRAY(mapping->arena, const Type *, op->result_count);
    Value **operands = op->operand_count <= FEW
                           ? few_operands
                           : ARENA_ARRAY(mapping->arena, Value *, op->operand_count);
    for (size_t i = 0; i < op->result_count; i++)
        types[i] = op_result(op, i)->type;
    for (size_t i = 0; i < op->operand_count; i++)
        operands[i] = op_operand(op, i);
    Op *copy = op_create(cx, &(OpSpec){.info = op->info,
                                       .offset = op->offset,
                                       .operands = {operands, op->operand_count},
                                       .results = {types, op->result_count},
                                       .attrs = op->attrs,
                                       .region_count = op->region_count});
    if (op->extras)
        *op_extras(cx, copy) = *op->extras;
    for (size_t i = 0; i < op->result_count; i++) {
        op_result(copy, i)->name = op_result(op, i)->name;
        map_put(mapping, op_result(op, i), op_result(copy, i));
    }
    copy_regions(cx, op, copy, mapping);
    return copy;
}

static Block *copy_block(Context *cx, const Block *block, Map *mapping) {
    Block *copy = block_create(cx);
    copy->name = block->name;
    map_put(mapping, block, copy);
    for (size_t i = 0; i < block->arg_count; i++) {
        Value *arg = block_add_argument(cx, copy, block->args[i]->type);
        arg->name = block->args[i]->name;
        map_put(mapping, block->args[i], arg);
    }
    for (const Op *op = block->first; op; op = op->next)
        op_move(copy_structure(cx, op, mapping), copy, NULL);
    return copy;
}

static void copy_regions(Context *cx, const Op *op, Op *copy, Map *mapping) {
    for (size_t i = 0; i < op->region_count; i++)
        for (const Block *block = op_region(op, i)->first; block; block = block->next)
            region_append(op_region(copy, i), copy_block(cx, block, mapping));
}

static void remap_successors(Context *cx, OpExtras *extras, const Map *mapping) {
    Block **successors = ARENA_ARRAY(&cx->arena, Block *, extras->successor_count);
    for (size_t i = 0; i < extras->successor_count; i++) {
        Block *mapped = map_get(mapping, extras->successors[i]);
        successors[i] = mapped ? mapped : extras->successors[i];
    }
    extras->successors = successors;
}

Op *op_clone(Context *cx, const Op *op, Map *mapping) {
    Op *copy = copy_structure(cx, op, mapping);
    for (Op *inner = copy; inner; inner = walk_next(copy, inner)) {
        for (size_t i = 0; i < inner->operand_count; i++) {
            Value *mapped = map_get(mapping, op_operand(inner, i));
            if (mapped)
                use_set(&inner->operands[i], mapped);
        }
        if (inner->extras && inner->extras->successor_count)
            remap_successors(cx, inner->extras, mapping);
    }
    return copy;
}

Op *build_clone(Builder *b, const Op *op, Map *mapping) {
    Op *copy = op_clone(b->cx, op, mapping);
    op_move(copy, b->block, b->before);
    return copy;
}

void build_block_clone(Builder *b, const Block *block, Map *mapping) {
    for (const Op *op = block->first; op && !op_has(op, TERMINATOR); op = op->next)
        build_clone(b, op, mapping);
}
