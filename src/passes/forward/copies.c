/* Reads the source of a copy in the place of a temporary that holds nothing else.
 *
 *   copy a to t; f(t)    ->    f(a)
 */
#include "passes/forward/forward.h"

#include "analysis/effects.h"
#include "transform/timeline.h"

/* The last op of the copy's block that reads the temporary, if all other uses only read it after
 * the copy, or free it. Otherwise NULL. */
static Op *last_reader(Timeline *timeline, Op *copy, const OpVec *users) {
    const Value *buffer = op_operand(copy, 1);
    Op *last = NULL;
    for (size_t i = 0; i < users->count; i++) {
        Op *user = users->items[i], *reader = op_ancestor_in(user, copy->block);
        if (user == copy || (op_is(user, OP_MEMREF_DEALLOC) && op_operand(user, 0) == buffer))
            continue;
        if (!reader || op_has(reader, TERMINATOR) || !timeline_precedes(timeline, copy, reader))
            return NULL;
        for (size_t k = 0; k < user->operand_count; k++)
            if ((op_operand_effects(user, k) & ~EFFECT_READ) &&
                memref_root(op_operand(user, k)) == buffer)
                return NULL;
        if (!last || timeline_precedes(timeline, last, reader))
            last = reader;
    }
    return last;
}

bool has_assumed_alignment(const OpVec *users) {
    for (size_t i = 0; i < users->count; i++)
        if (op_is(users->items[i], OP_MEMREF_ASSUME_ALIGNMENT) ||
            op_attr(users->items[i], "alignment"))
            return true;
    return false;
}

static void bypass(PassRun *run, Analysis *analysis, Timeline *timeline, Op *copy) {
    Value *source = op_operand(copy, 0), *buffer = op_operand(copy, 1);
    OpVec users = {0}, frees = {0};
    if (source->type != buffer->type || memref_root(source) == buffer ||
        !allocation_is_local(buffer, run->arena, &users) || has_assumed_alignment(&users))
        return;
    Op *last = last_reader(timeline, copy, &users);
    Access read = {.storage = aliases_storage(analysis->aliases, source)};
    if (!last || !timeline_is_quiet(timeline, &read, copy, last, &frees))
        return;
    if (run->settings.explain)
        pass_explain(run, copy, "dropped the copy: %s is read in place of %s",
                     buffer_describe(analysis, source), buffer_describe(analysis, buffer));
    timeline_postpone(timeline, &frees, last);
    for (size_t i = 0; i < users.count; i++)
        if (users.items[i] == copy || op_is(users.items[i], OP_MEMREF_DEALLOC))
            op_erase(users.items[i]);
    value_replace_uses(buffer, source);
    run->changes++;
}

void bypass_copies(PassRun *run, Analysis *analysis, Op *function) {
    OpVec copies = {0};
    for (Op *op = function; op; op = walk_next(function, op))
        if (op_is(op, OP_MEMREF_COPY) && op_is(value_op(op_operand(op, 1)), OP_MEMREF_ALLOC))
            VEC_PUSH(run->arena, &copies, op);
    Timeline *timeline = copies.count ? timeline_create(analysis, function) : NULL;
    for (size_t i = 0; i < copies.count; i++)
        bypass(run, analysis, timeline, copies.items[i]);
}
