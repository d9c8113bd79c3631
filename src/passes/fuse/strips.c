/* Keeps a chain parallel. A stage that writes only temporaries of the chain is a feeder:
 * running it twice is harmless once each strip has temporaries of its own. All other stages run
 * each iteration once, so what they exchange must stay within one time.
 *
 *   t = alloc(n)                    parallel s in 0..n-1 step 64
 *   parallel i in 0..n                t = alloc(n)
 *     t[i] = f(i)             ->      for i in s..min(s+65, n): t[i] = f(i)
 *   parallel j in 0..n-1              for j in s..min(s+64, n-1): g(t[j], t[j + 1])
 *     g(t[j], t[j + 1])
 *
 * A strip's temporary is as large as the original until shrink contracts it, so the memory in use
 * grows at most by the number of threads, and a thread touches only its strip's part. */
#include "passes/fuse/chain.h"

#include "transform/loops.h"
#include "transform/primitives/overlap.h"
#include "transform/primitives/split.h"

/* Iterations that a strip may compute again. Stencils need a few. */
enum { MAX_WARM_UP = 32 };

/* Then no value passes through the buffer from one run of the chain to the next. */
static bool is_fresh_at(const Op *allocation, const Op *holder) {
    for (const Op *op = holder; op->block != allocation->block; op = op_parent(op))
        if (!loop_is_parallel(op_parent(op)))
            return false;
    return true;
}

static bool is_written_only_by(Value *buffer, const Op *loop, const Op *holder) {
    if (!op_is(value_op(buffer), OP_MEMREF_ALLOC) || !is_fresh_at(value_op(buffer), holder))
        return false;
    for (const Use *use = buffer->uses; use; use = use->next) {
        const Op *user = use->user;
        bool is_allowed =
            op_is_store(user) ? op_operand(user, 0) != buffer && op_contains(loop, user)
            : op_is_load(user)
                ? op_contains(holder, user)
                : op_is(user, OP_MEMREF_DEALLOC) && user->block == value_op(buffer)->block;
        if (!is_allowed)
            return false;
    }
    return true;
}

static bool writes_only_temporaries(const Member *member, const Op *holder) {
    const AccessVec *accesses = &member->nest.footprint.accesses;
    for (size_t i = 0; i < accesses->count; i++)
        if (access_writes(&accesses->items[i]) &&
            (value_is_inside(accesses->items[i].memref, holder) ||
             !is_written_only_by(accesses->items[i].memref, member->nest.op, holder)))
            return false;
    return !member->nest.footprint.unknown;
}

/* Whether all that passes between them is what the first writes and the second reads. */
static bool only_feeds(Analysis *analysis, Member *source, Member *sink) {
    Sharing sharing = nests_share(analysis, &source->nest, &sink->nest);
    for (size_t i = 0; i < sharing.conflicts.count; i++)
        if (access_writes(sharing.conflicts.items[i].second))
            return false;
    return true;
}

static void find_feeders(Analysis *analysis, Chain *members, const Op *holder, int64_t *warm_up) {
    for (size_t i = 0; i < members->count; i++) {
        Member *member = &members->items[i];
        bool is_feeder = i + 1 < members->count && writes_only_temporaries(member, holder);
        for (size_t k = 0; is_feeder && k < members->count; k++) {
            Member *other = &members->items[k];
            if (k > i)
                is_feeder = only_feeds(analysis, member, other);
            else if (k < i && warm_up[k] < 0)
                is_feeder = members_distance(analysis, other, member).is_empty;
        }
        warm_up[i] = is_feeder ? 0 : -1;
    }
}

static void collect_buffers(Analysis *analysis, const Member *member, ValueVec *buffers) {
    const AccessVec *accesses = &member->nest.footprint.accesses;
    for (size_t i = 0; i < accesses->count; i++) {
        bool is_new = access_writes(&accesses->items[i]);
        for (size_t k = 0; is_new && k < buffers->count; k++)
            is_new = buffers->items[k] != accesses->items[i].memref;
        if (is_new)
            VEC_PUSH(analysis->arena, buffers, accesses->items[i].memref);
    }
}

bool strips_plan(Analysis *analysis, Chain *members, const Op *holder, StripPlan *plan) {
    *plan = (StripPlan){.warm_up = ARENA_ARRAY(analysis->arena, int64_t, members->count)};
    int64_t *warm_up = plan->warm_up;
    find_feeders(analysis, members, holder, warm_up);
    for (size_t i = members->count; i-- > 0;) {
        Member *source = &members->items[i];
        if (!source->level.dim.is_parallel)
            return false;
        for (size_t k = i + 1; k < members->count; k++) {
            Range distance = members_distance(analysis, source, &members->items[k]);
            if (distance.is_empty)
                continue;
            if (!distance.has_max)
                return false;
            int64_t lag = distance.max + members->items[k].delay - source->delay;
            int64_t needed = lag + (warm_up[k] > 0 ? warm_up[k] : 0);
            if (needed > (warm_up[i] < 0 ? 0 : MAX_WARM_UP))
                return false;
            if (warm_up[i] >= 0 && needed > warm_up[i])
                warm_up[i] = needed;
        }
        if (warm_up[i] >= 0)
            collect_buffers(analysis, source, &plan->buffers);
    }
    return true;
}

void strips_cut(Analysis *analysis, Stage *stages, size_t count, const StripPlan *plan,
                int64_t length) {
    Linears *linears = &analysis->linears;
    const Linear *start = stages[count - 1].start, *end = stages[count - 1].end;
    for (size_t i = 0; i < count; i++)
        if (plan->warm_up[i] < 0) {
            start = linear_min(linears, start, stages[i].start);
            end = linear_max(linears, end, stages[i].end);
        }
    if (linear_proves_at_most(linears, end, linear_offset(linears, start, length)))
        return;
    /* A loop over the chain's time is split, and the stages take the place of its inner part. */
    Span whole = {start, end, linear_constant(linears, 1)};
    Value *time = loop_wrap(analysis, stages->loop, whole, true, NULL);
    op_move_before(stages->loop, value_loop(time));
    if (split_check(analysis, time, length).reason) {
        op_erase(value_loop(time));
        return;
    }
    Op *strips = value_loop(loop_split(analysis, time, length));
    Span strip = loop_span(analysis, time);
    op_erase(value_loop(time));
    for (size_t i = 0; i < count; i++) {
        Stage *stage = &stages[i];
        int64_t warm_up = plan->warm_up[i] > 0 ? plan->warm_up[i] : 0;
        const Linear *first = linear_offset(linears, strip.lower, -warm_up);
        op_move_before(stage->loop, op_body(strips)->last);
        stage->start = linear_proves_at_most(linears, stage->start, first)
                           ? first
                           : linear_max(linears, first, stage->start);
        stage->end = linear_min(linears, strip.upper, stage->end);
    }
    for (size_t i = 0; i < plan->buffers.count; i++)
        buffer_move_into(analysis->cx, plan->buffers.items[i], strips);
}
