/*   while                        t = alloc
 *     t = alloc                  while
 *     S(t)               ->        S(t)
 *     dealloc t                  dealloc t
 *
 * A new buffer may hold anything, so the last iteration's will do if nothing can still reach that.
 */
#include "passes/licm/buffers.h"

#include "analysis/effects.h"
#include "analysis/loop.h"

/* An access, or a view that is only accessed. */
static bool is_plain_use(const Use *use, Arena *arena) {
    OpVec users = {0};
    if (!use_is_local(use, arena, &users))
        return false;
    for (size_t i = 0; i < users.count; i++)
        if (op_has(users.items[i], FREES))
            return false;
    return true;
}

/* Whether the memref, which is the buffer, reaches no later iteration. It may leave an scf.while
 * as a result, since only the last buffer does. */
static bool stays_in_iteration(Arena *arena, const Value *memref, BufferReuse *reuse) {
    for (const Use *use = memref->uses; use; use = use->next) {
        Op *user = use->user;
        if (op_is(user, OP_SCF_CONDITION) && user->block == value_block(memref)) {
            const Block *after = op_region(op_parent(user), 1)->first;
            if (!stays_in_iteration(arena, after->args[use - user->operands - 1], reuse))
                return false;
        } else if (op_is(user, OP_MEMREF_DEALLOC)) {
            if (reuse->free || memref->is_argument || user->block != value_block(memref))
                return false;
            reuse->free = user;
        } else if (!is_plain_use(use, arena)) {
            return false;
        }
    }
    return true;
}

/* Then keeping the buffer for the whole loop does not raise the program's peak. */
static bool is_only_allocation(const Op *loop, const Op *alloc) {
    for (const Op *op = loop; op; op = walk_next(loop, op))
        if (op != alloc && (op_has(op, ALLOCATES) || !op_has_known_effects(op)))
            return false;
    return true;
}

BufferReuse buffer_reuse_plan(Arena *arena, const Op *alloc) {
    BufferReuse reuse = {0};
    reuse.is_possible = op_is(alloc, OP_MEMREF_ALLOC) &&
                        stays_in_iteration(arena, op_result(alloc, 0), &reuse) &&
                        (!reuse.free || is_only_allocation(op_parent(alloc), alloc));
    return reuse;
}
