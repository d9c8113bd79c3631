#include "transform/dead_code.h"

#include "analysis/effects.h"

/* An op with no result and no region is there for a reason, even if the op table knows of none. */
static bool is_dead(const Op *op) {
    int64_t holds;
    if (op->block && op_is(op, OP_CF_ASSERT))
        return value_as_integer(op_operand(op, 0), &holds) && holds;
    return op->block && (op->result_count || op->region_count) && !op_has_uses(op) &&
           op_is_removable(op);
}

size_t erase_if_dead(Arena *arena, Op *op) {
    OpVec pending = {0};
    size_t count = 0;
    for (; op; op = pending.count ? pending.items[--pending.count] : NULL) {
        if (!is_dead(op))
            continue;
        for (size_t i = 0; i < op->operand_count; i++)
            if (value_op(op_operand(op, i)))
                VEC_PUSH(arena, &pending, value_op(op_operand(op, i)));
        op_erase(op);
        count++;
    }
    return count;
}

static bool is_only_freed(const Op *op) {
    const Use *use = op_is(op, OP_MEMREF_ALLOC) ? op_result(op, 0)->uses : NULL;
    return use && !use->next && op_is(use->user, OP_MEMREF_DEALLOC);
}

/* Users come after what they use, so one walk backwards finds whole chains. */
static size_t erase_dead_in_block(Arena *arena, Block *block) {
    size_t count = 0;
    for (Op *op = block->last, *earlier; op; op = earlier) {
        earlier = op->prev;
        if (op_has_open_regions(op))
            count += erase_dead_ops(arena, op);
        if (is_only_freed(op))
            op_erase(op_result(op, 0)->uses->user);
        if (is_dead(op)) {
            op_erase(op);
            count++;
        }
    }
    return count;
}

size_t erase_dead_ops(Arena *arena, Op *root) {
    size_t count = 0;
    for (size_t r = 0; r < root->region_count; r++) {
        Block *entry = op_region(root, r)->first;
        for (Block *block = entry ? entry->next : NULL; block; block = block->next)
            count += erase_dead_in_block(arena, block);
        if (entry)
            count += erase_dead_in_block(arena, entry);
    }
    return count;
}
