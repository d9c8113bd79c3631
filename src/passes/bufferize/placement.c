/* Allocates, copies and frees the buffers that tensors live in. */
#include "passes/bufferize/bufferize.h"

Placement placement_of(Bufferizer *z, const Value *tensor) {
    const TensorInfo *info = tensor_info(z, tensor);
    assert(info->block);
    return info->placement;
}

void place_tensor(Bufferizer *z, Value *tensor, Placement placement) {
    TensorInfo *info = tensor_info(z, tensor);
    info->placement = placement;
    info->block = z->b.block;
    if (placement.backing)
        VEC_PUSH(z->arena, &placement.backing->tensors, tensor);
}

const MixedIndex *sizes_copy(Bufferizer *z, const MixedIndex *sizes, int rank) {
    return rank > 0 ? arena_copy(z->arena, sizes, (size_t)rank * sizeof *sizes) : NULL;
}

static Backing *backing_create(Bufferizer *z, Value *memref, Backing initial) {
    Backing *backing = arena_copy(z->arena, &initial, sizeof initial);
    backing->memref = memref;
    VEC_PUSH(z->arena, &z->backings, backing);
    return backing;
}

Placement placement_in(Bufferizer *z, Value *memref, Backing backing) {
    MixedIndex sizes[MAX_RANK];
    build_sizes(&z->b, memref, sizes);
    Placement placement = placement_uniform(z, memref->type, sizes, NULL);
    placement.backing = backing_create(z, memref, backing);
    placement.memref = memref;
    return placement;
}

Placement placement_uniform(Bufferizer *z, const Type *type, const MixedIndex *sizes, Value *fill) {
    return (Placement){.fill = fill,
                       .element = type->element,
                       .rank = type->rank,
                       .sizes = sizes_copy(z, sizes, type->rank)};
}

Placement allocate_like(Bufferizer *z, const Placement *shape) {
    Value *memref = build_sized_alloc(&z->b, shape->element, shape->sizes, shape->rank);
    Backing backing = {.scope = z->scope, .is_owned = true};
    return (Placement){.backing = backing_create(z, memref, backing),
                       .memref = memref,
                       .element = shape->element,
                       .rank = shape->rank,
                       .sizes = shape->sizes};
}

void copy_into(Bufferizer *z, const Placement *source, Value *memref) {
    if (source->fill)
        build_fill(&z->b, source->fill, memref);
    else if (source->memref && source->memref != memref)
        build_op(&z->b, OP_MEMREF_COPY, VALUES(source->memref, memref));
}

Placement copy_of(Bufferizer *z, const Placement *source) {
    Placement copy = allocate_like(z, source);
    copy_into(z, source, copy.memref);
    return copy;
}

Placement readable(Bufferizer *z, const Value *tensor) {
    Placement placement = placement_of(z, tensor);
    return placement.memref ? placement : copy_of(z, &placement);
}

Placement contiguous(Bufferizer *z, const Value *tensor) {
    Placement placement = placement_of(z, tensor);
    return placement.memref && !placement.memref->type->layout ? placement : copy_of(z, &placement);
}

Placement writable(Bufferizer *z, const Value *tensor, bool needs_elements) {
    Placement placement = placement_of(z, tensor);
    bool is_temporary = placement.backing && placement.backing->is_owned && !placement.slice;
    if (z->prefers_new_buffers && is_temporary && !needs_elements)
        return allocate_like(z, &placement);
    if (placement.backing && may_overwrite(z, &placement, placement.slice, needs_elements)) {
        placement.backing->claimed_at = z->position;
        return placement;
    }
    if (!needs_elements)
        return allocate_like(z, &placement);
    if (placement.backing)
        pass_explain(z->run, z->b.before, "works on a copy: %s",
                     placement.backing->scope == z->scope ? "its destination is needed again"
                     : placement.backing->scope ? "its destination comes from outside the loop"
                                                : "its destination may not be written");
    return copy_of(z, &placement);
}

Value *hand_over(Bufferizer *z, const Placement *source) {
    Placement given = *source;
    const Backing *backing = source->backing;
    if (!backing || !backing->is_owned || source->slice || source->memref->type->layout ||
        value_block(backing->memref) != z->b.block)
        given = copy_of(z, source);
    given.backing->is_owned = false;
    return given.memref;
}

/* What a use of a buffer, or of what may share its memory, makes that may share it too. An op that
 * stays may give back its operand, until that has been copied. */
static void add_aliases(Arena *arena, const Use *use, ValueVec *aliases) {
    const Op *user = use->user;
    bool is_lent = op_is(value_op(use->value), OP_BUFFERIZATION_TO_TENSOR);
    bool shares = op_has(user, VIEW) || op_is(user, OP_BUFFERIZATION_TO_TENSOR) ||
                  op_is(user, OP_BUFFERIZATION_TO_BUFFER);
    for (size_t i = 0; i < user->result_count; i++)
        if (shares ? i == 0 : is_lent && is_tensor(op_result(user, i)))
            VEC_PUSH(arena, aliases, op_result(user, i));
}

/* The last op of the buffer's own block, short of the terminator, in which it may be used. */
static Op *last_user(Arena *arena, Value *buffer) {
    Op *last = value_op(buffer);
    ValueVec aliases = {0};
    VEC_PUSH(arena, &aliases, buffer);
    for (size_t i = 0; i < aliases.count; i++)
        for (const Use *use = aliases.items[i]->uses; use; use = use->next) {
            add_aliases(arena, use, &aliases);
            Op *user = op_ancestor_in(use->user, last->block);
            if (op_has(user, TERMINATOR) && user->region_count == 0)
                user = user->prev;
            last = op_is_before(last, user) ? user : last;
        }
    return last;
}

/* All the places are found first, since an insertion makes a block number its ops again. */
void free_buffers(Bufferizer *z) {
    Op **last = ARENA_ARRAY(z->arena, Op *, z->backings.count);
    for (size_t i = 0; i < z->backings.count; i++)
        if (z->backings.items[i]->is_owned)
            last[i] = last_user(z->arena, z->backings.items[i]->memref);
    for (size_t i = z->backings.count; i-- > 0;) {
        if (!last[i] || op_has(last[i], TERMINATOR))
            continue;
        Builder b = builder_after(z->cx, last[i]);
        build_op(&b, OP_MEMREF_DEALLOC, VALUES(z->backings.items[i]->memref));
    }
}
