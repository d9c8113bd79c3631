/* Makes one temporary of two that always hold the same, as fusion leaves them of a value and its
 * copy.
 *
 *   for i: v = f(i); a[i] = v; b[i] = v    ->    for i: a[i] = f(i)
 *   use(a); use(b)                               use(a); use(a)
 */
#include "passes/forward/producer.h"

/* A value that is used more often than this is a constant, and each store of it would be compared
 * with all the others. */
enum { MAX_USES = 16 };

/* The other store of the same value to the same place of an earlier buffer of that type, or NULL.
 */
static const Op *find_twin(Forwarder *f, const Producer *p) {
    const Op *store = p->store.op, *allocation = value_op(p->store.base);
    size_t count = 0;
    for (const Use *use = op_operand(store, 0)->uses; use && count++ < MAX_USES; use = use->next) {
        const Op *other = use->user;
        if (other == store || other->block != store->block || !op_is_store(other) ||
            use != other->operands)
            continue;
        Access place = access_of(f->analysis, other);
        const Op *earlier = value_op(place.base);
        if (!op_is(earlier, OP_MEMREF_ALLOC) || earlier->block != allocation->block ||
            place.base->type != p->store.base->type || earlier->attrs != allocation->attrs ||
            earlier->operand_count > 0 || !timeline_precedes(f->timeline, earlier, allocation))
            continue;
        place.base = p->store.base;
        if (access_same_element(&place, &p->store))
            return other;
    }
    return NULL;
}

static void try_buffer(Forwarder *f, Value *buffer) {
    Temporary dropped, kept;
    if (!op_is(value_op(buffer), OP_MEMREF_ALLOC) || !temporary_find(f, buffer, 1, &dropped))
        return;
    const Op *twin = find_twin(f, dropped.producers.items);
    if (!twin || !temporary_find(f, memref_root(op_memref(twin)), 1, &kept) ||
        kept.block != value_block(buffer) || dropped.block != kept.block)
        return;
    /* Stores outside any loop may have a load between them. */
    if (timeline_precedes(f->timeline, dropped.producers.items->nest, kept.producers.items->nest))
        return;
    OpVec frees = {0};
    for (const Use *use = kept.buffer->uses; use; use = use->next) {
        if (op_has(use->user, FREES) && use->user->block != kept.block)
            return;
        if (op_has(use->user, FREES) && timeline_precedes(f->timeline, use->user, dropped.last))
            VEC_PUSH(f->run->arena, &frees, use->user);
    }
    if (f->run->settings.explain)
        pass_explain(f->run, value_op(buffer), "dropped %s, which holds the same as %s",
                     buffer_describe(f->analysis, buffer),
                     buffer_describe(f->analysis, kept.buffer));
    timeline_postpone(f->timeline, &frees, dropped.last);
    op_erase(dropped.producers.items->store.op);
    buffer_replace(buffer, kept.buffer);
    f->run->changes++;
}

static bool is_stored_twice(const Value *value) {
    size_t count = 0, stores = 0;
    for (const Use *use = value->uses; use && count++ < MAX_USES; use = use->next)
        stores += op_is_store(use->user) && use == use->user->operands;
    return stores > 1;
}

void merge_twins(PassRun *run, Analysis *analysis, Op *function) {
    ValueVec buffers = {0};
    for (const Op *op = function; op; op = walk_next(function, op))
        if (op_is_store(op) && is_stored_twice(op_operand(op, 0)))
            VEC_PUSH(run->arena, &buffers, memref_root(op_memref(op)));
    if (buffers.count == 0)
        return;
    Forwarder f = {run, analysis, timeline_create(analysis, function)};
    for (size_t i = 0; i < buffers.count; i++)
        try_buffer(&f, buffers.items[i]);
}
