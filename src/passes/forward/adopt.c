/* Computes a temporary straight in the place to which it would be copied.
 *
 *   for i in 0..8:  t[i] = f(i)             for i in 0..8: p[i+1] = f(i)
 *   for i in 0..10: p[i] = 0          ->    p[0] = 0
 *   for i in 0..8:  p[i+1] = t[i]           p[9] = 0
 *
 * `p` is not read until all its pieces are written, and no other piece writes that place any more.
 * So the place holds what `t` would, for as long as `t` is needed. */
#include "passes/forward/pieces.h"
#include "transform/indices.h"
#include "transform/primitives/split.h"

typedef struct {
    Value *buffer;
    AccessVec accesses;
    Op *last; /* of the block's ops that use it */
} Copied;

/* The whole of a buffer, element for element. */
static Value *copied_buffer(Forwarder *f, const Assembly *assembly, const Piece *piece) {
    Linears *linears = &f->analysis->linears;
    const Producer *p = piece->producer;
    const Op *load =
        piece->is_move && p->store.op->block ? value_op(op_operand(p->store.op, 0)) : NULL;
    if (!op_is_load(load) || !op_contains(p->nest, load))
        return NULL;
    Access read = access_of(f->analysis, load);
    if (!read.subscripts || access_rank(&read) != assembly->rank ||
        read.base->type->memory_space != p->store.base->type->memory_space)
        return NULL;
    for (size_t d = 0; d < assembly->rank; d++)
        if (piece->box.start[d]->count > 0 || read.base->type->shape[d] <= 0 ||
            read.subscripts[d] !=
                linear_sub(linears, p->store.subscripts[d], piece->box.start[d]) ||
            !linear_is(linear_sub(linears, piece->box.end[d], piece->box.start[d]),
                       read.base->type->shape[d]))
            return NULL;
    return read.base;
}

static bool find_source(Forwarder *f, const Temporary *t, const Producer *copy, Copied *source) {
    OpVec users = {0};
    if (!allocation_is_local(source->buffer, f->run->arena, &users) ||
        value_block(source->buffer) != t->block)
        return false;
    source->last = copy->nest;
    for (size_t i = 0; i < users.count; i++) {
        Op *user = users.items[i], *top = op_ancestor_in(user, t->block);
        if (op_has(user, PURE | FREES))
            continue;
        if (!op_is_load(user) && !op_is_store(user))
            return false;
        Access access = access_of(f->analysis, user);
        if (access.base != source->buffer || !access.subscripts || op_has(top, TERMINATOR) ||
            (op_is_store(user) && !timeline_precedes(f->timeline, top, copy->nest)))
            return false;
        VEC_PUSH(f->run->arena, &source->accesses, access);
        source->last = timeline_precedes(f->timeline, source->last, top) ? top : source->last;
    }
    return true;
}

static bool boxes_are_apart(Linears *linears, const Box *a, const Box *b, size_t rank) {
    for (size_t d = 0; d < rank; d++)
        if (linear_interval(linear_sub(linears, a->start[d], b->end[d])).min >= 0 ||
            linear_interval(linear_sub(linears, b->start[d], a->end[d])).min >= 0)
            return true;
    return false;
}

/* Whether the nest is nothing but its store and the loops around that, so that cutting it and
 * dropping a part is safe. */
static bool can_leave_out(Forwarder *f, const Piece *piece, const Box *hole, size_t rank) {
    const Producer *p = piece->producer;
    for (const Op *op = p->nest; op; op = walk_next(p->nest, op))
        if (op->result_count > 0 || !(op_contains(op, p->store.op) || op_has(op, TERMINATOR)))
            return false;
    Linears *linears = &f->analysis->linears;
    for (size_t d = 0; d < rank; d++) {
        if (piece->box.start[d]->count || piece->box.end[d]->count)
            return false;
        const Linear *point = linear_sub(linears, hole->start[d], piece->offset[d]);
        if (piece->iv[d] && cut_check(f->analysis, piece->iv[d], point).reason)
            return false;
    }
    return true;
}

/* The part of each loop that crosses the hole is cut further, and what is left at last is erased.
 */
static void leave_out(Analysis *analysis, const Piece *piece, const Box *hole, size_t rank) {
    Linears *linears = &analysis->linears;
    ValueVec ivs = loop_variables_in(analysis->arena, piece->producer->nest);
    ValueVec remaining = ivs;
    Op *store = piece->producer->store.op;
    for (size_t i = 0; i < ivs.count; i++) {
        Value *iv = remaining.items[remaining.count - (ivs.count - i)];
        for (size_t d = 0; d < rank; d++) {
            if (piece->iv[d] != ivs.items[i])
                continue;
            iv = loop_cut(analysis, iv, linear_sub(linears, hole->end[d], piece->offset[d])).before;
            iv =
                loop_cut(analysis, iv, linear_sub(linears, hole->start[d], piece->offset[d])).after;
            remaining = loop_variables_in(analysis->arena, value_loop(iv));
            for (store = value_loop(iv); !op_is_store(store);)
                store = walk_next(value_loop(iv), store);
        }
    }
    op_erase(store);
}

/* `whole` is allocated before the source is first used, and freed after it is last. */
static void extend_life(Forwarder *f, const Temporary *t, const Copied *source) {
    Op *allocation = value_op(t->buffer);
    if (!timeline_precedes(f->timeline, allocation, value_op(source->buffer)))
        timeline_advance(f->timeline, allocation, value_op(source->buffer));
    OpVec frees = {0};
    for (const Use *use = t->buffer->uses; use; use = use->next)
        if (op_has(use->user, FREES) && timeline_precedes(f->timeline, use->user, source->last))
            VEC_PUSH(f->run->arena, &frees, use->user);
    timeline_postpone(f->timeline, &frees, source->last);
}

static bool life_can_be_extended(const Temporary *t) {
    for (const Use *use = t->buffer->uses; use; use = use->next)
        if (use->user->block != t->block && op_has(use->user, FREES))
            return false;
    return value_block(t->buffer) == t->block && op_is(value_op(t->buffer), OP_MEMREF_ALLOC) &&
           value_op(t->buffer)->operand_count == 0;
}

bool assembly_adopt(Forwarder *f, const Assembly *assembly, size_t chosen) {
    Linears *linears = &f->analysis->linears;
    const Temporary *t = &assembly->temporary;
    const Piece *piece = &assembly->pieces[chosen], *beneath = NULL;
    Copied source = {.buffer = copied_buffer(f, assembly, piece)};
    if (!source.buffer || !life_can_be_extended(t) || !find_source(f, t, piece->producer, &source))
        return false;
    for (size_t i = 0; i < t->producers.count; i++) {
        const Piece *other = &assembly->pieces[i];
        if (i == chosen || boxes_are_apart(linears, &other->box, &piece->box, assembly->rank))
            continue;
        if (i > chosen || beneath || t->producers.count > 2 ||
            !can_leave_out(f, other, &piece->box, assembly->rank))
            return false;
        beneath = other;
    }
    if (f->run->settings.explain)
        pass_explain(f->run, piece->producer->store.op, "dropped the copy: %s is now a part of %s",
                     buffer_describe(f->analysis, source.buffer),
                     buffer_describe(f->analysis, t->buffer));
    extend_life(f, t, &source);
    for (size_t i = 0; i < source.accesses.count; i++) {
        const Access *access = &source.accesses.items[i];
        const Linear *subscripts[MAX_RANK];
        for (size_t d = 0; d < assembly->rank; d++)
            subscripts[d] = linear_add(linears, access->subscripts[d], piece->box.start[d]);
        access_redirect(f->run->cx, f->run->arena, access->op, t->buffer, subscripts);
    }
    producer_erase(f, piece->producer);
    if (beneath)
        leave_out(f->analysis, beneath, &piece->box, assembly->rank);
    return true;
}
