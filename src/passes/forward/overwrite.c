/* Computes a new state straight over the old one, where it would be copied there later.
 *
 *   for i: new[i] = f(old[i])          for i: old[i] = f(old[i])
 *   use(new)                     ->    use(old)
 *   for i: old[i] = new[i]
 *
 * Fusion would only make both stores in one loop, since `new` has another reader. */
#include "analysis/copies.h"
#include "passes/forward/producer.h"

enum { MAX_USERS = 256 };

/* Nothing needs the old elements once the producer has read each for its own successor, and nothing
 * else writes there while the new ones are needed. */
static bool old_state_is_free(Forwarder *f, const Temporary *t, const WholeCopy *copy) {
    const Producer *p = t->producers.items;
    OpVec users = {0};
    if (!allocation_is_local(copy->to, f->run->arena, &users) || users.count > MAX_USERS)
        return false;
    for (size_t i = 0; i < users.count; i++) {
        const Op *user = users.items[i], *top = op_ancestor_in(user, t->block);
        if (!top || user == copy->store || op_has(user, PURE) ||
            timeline_precedes(f->timeline, top, p->nest) ||
            timeline_precedes(f->timeline, t->last, top))
            continue;
        if (!op_is_load(user))
            return false;
        if (timeline_precedes(f->timeline, copy->nest, top))
            continue;
        Access old = access_of(f->analysis, user);
        Access place = p->store;
        place.base = copy->to;
        if (user->block != p->store.op->block || !op_is_before(user, p->store.op) ||
            !access_same_element(&old, &place))
            return false;
    }
    return true;
}

static void try_copy(Forwarder *f, const WholeCopy *copy) {
    Temporary t;
    if (copy->from->type != copy->to->type || !temporary_find(f, copy->from, 1, &t) ||
        t.loads.count < 2 || t.block != copy->nest->block)
        return;
    const Producer *p = t.producers.items;
    OpVec users = {0};
    allocation_is_local(copy->from, f->run->arena, &users);
    if (!op_starts_band(p->nest) || op_memref(p->store.op) != copy->from ||
        has_assumed_alignment(&users))
        return;
    Band band = band_of(f->analysis, p->nest);
    if (!band_covers(f->analysis, &band, p->store.op) || !old_state_is_free(f, &t, copy))
        return;
    if (f->run->settings.explain)
        pass_explain(f->run, copy->store, "dropped the copy: %s is computed over %s",
                     buffer_describe(f->analysis, copy->from),
                     buffer_describe(f->analysis, copy->to));
    op_erase(copy->store);
    buffer_replace(copy->from, copy->to);
    f->run->changes++;
}

void overwrite_states(PassRun *run, Analysis *analysis, Op *function) {
    Forwarder f = {run, analysis, timeline_create(analysis, function)};
    for (const Op *op = function; op; op = walk_next(function, op)) {
        for (size_t r = 0; op_iterates(op) && r < op->region_count; r++) {
            WholeCopies copies = whole_copies_in(analysis, op_region(op, r)->first);
            for (size_t i = 0; i < copies.count; i++)
                try_copy(&f, &copies.items[i]);
        }
    }
}
