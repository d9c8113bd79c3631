/* Weighs every short run of neighbouring nests as a group for transform/primitives/overlap.h, and
 * takes the groups with the greatest gain in all. */
#include "passes/fuse/tiles.h"

#include "analysis/effects.h"
#include "analysis/stride.h"
#include "analysis/traffic.h"
#include "transform/primitives/overlap.h"

#include <inttypes.h>
#include <math.h>

/* These bound the search. Attention takes three nests and a padded convolution two, and the loops
 * worth cutting are the outer ones: batch, heads and rows. */
enum { MAX_GROUP = 6, MAX_VARIABLES = 3, MAX_NEST_SIZE = 1024 };

typedef struct {
    StripDemand demands[MAX_GROUP];
    size_t count;
    int64_t length;
    double gain; /* in the cost model's units of work */
} OverlapGroup;

/* A buffer that only the candidates from `first` to `last` use. */
typedef struct {
    Value *buffer;
    size_t first, last;
    double bytes;
} LocalBuffer;

typedef struct {
    Nest nest;
    size_t position;
    VEC(LocalBuffer *) written;
    bool writes_others;
    OverlapGroup best; /* that ends with this nest; its count is 0 if it is better left alone */
    double gain_up_to; /* of the best groups among this nest and those before it */
} OverlapCandidate;

typedef struct {
    PassRun *run;
    Analysis *analysis;
    double fraction; /* of each temporary that the block works on: less than 1 in a strip */
    VEC(OverlapCandidate *) candidates;
    Map candidate_of; /* Op -> OverlapCandidate */
    Map temporary_of; /* Value -> LocalBuffer, whose buffer is NULL if it is none */
} OverlapSearch;

static LocalBuffer *temporary_of(OverlapSearch *t, Value *root, const Block *block) {
    void **slot = map_slot(&t->temporary_of, root);
    if (*slot)
        return *slot;
    LocalBuffer *temporary = *slot = ARENA_NEW(t->run->arena, LocalBuffer);
    OpVec users = {0};
    if (!op_is(value_op(root), OP_MEMREF_ALLOC) || value_block(root) != block ||
        type_element_count(root->type) == DYNAMIC ||
        !allocation_is_local(root, t->run->arena, &users))
        return temporary;
    temporary->first = SIZE_MAX;
    for (size_t i = 0; i < users.count; i++) {
        const Op *user = users.items[i];
        if (op_has(user, FREES) && user->block == block)
            continue;
        const Op *nest = op_ancestor_in(user, block);
        const OverlapCandidate *c =
            nest && !op_has(user, FREES) ? map_get(&t->candidate_of, nest) : NULL;
        if (!c)
            return temporary;
        temporary->first = c->position < temporary->first ? c->position : temporary->first;
        temporary->last = c->position > temporary->last ? c->position : temporary->last;
    }
    temporary->buffer = root;
    temporary->bytes = cost_bytes(t->analysis, root).value * t->fraction;
    return temporary;
}

static void find_written(OverlapSearch *t, OverlapCandidate *c) {
    const AccessVec *accesses = &c->nest.footprint.accesses;
    for (size_t i = 0; i < accesses->count; i++) {
        Value *root = memref_root(accesses->items[i].memref);
        bool is_own = value_is_inside(root, c->nest.op) && value_op(root) &&
                      op_has(value_op(root), ALLOCATES);
        if (!access_writes(&accesses->items[i]) || is_own)
            continue;
        LocalBuffer *temporary = temporary_of(t, root, c->nest.op->block);
        c->writes_others |= !temporary->buffer;
        size_t k = 0;
        while (k < c->written.count && c->written.items[k] != temporary)
            k++;
        if (k == c->written.count && temporary->buffer)
            VEC_PUSH(t->run->arena, &c->written, temporary);
    }
}

static OverlapCandidate *candidate_for(const OverlapSearch *t, const StripDemand *demand) {
    return map_get(&t->candidate_of, demand->nest->op);
}

/* Whether nothing outside the group uses what its nests, but for the last, write. */
static bool is_closed(const OverlapSearch *t, size_t first, size_t last) {
    for (size_t i = first; i < last; i++)
        for (size_t k = 0; k < t->candidates.items[i]->written.count; k++) {
            const LocalBuffer *temporary = t->candidates.items[i]->written.items[k];
            if (temporary->first < first || temporary->last > last)
                return false;
        }
    return true;
}

/* What one nest of a group costs and saves. */
typedef struct {
    double trips;
    double lanes; /* of a vector, if the loop goes along the rows of what it writes; otherwise 1 */
    double cut_work;     /* in the loop that is cut */
    double strip_work;   /* that each strip does anew: the rest, and fetching what does not move */
    double passed_bytes; /* that it is the first to write, and later nests read */
    double saved_work;   /* if those stay in cache */
} Share;

static Share share_of(const OverlapSearch *t, const StripDemand *demand, bool is_last) {
    Analysis *analysis = t->analysis;
    const Machine *machine = analysis->machine;
    const Op *nest = demand->nest->op, *loop = value_loop(demand->iv);
    Share share = {.trips = cost_trips(analysis, loop_span(analysis, demand->iv)).value,
                   .cut_work = cost_work(analysis, loop).arithmetic *
                               cost_runs(analysis, loop, nest->block).value};
    share.strip_work = fmax(cost_work(analysis, nest).arithmetic - share.cut_work, 0);
    const AccessVec *accesses = &demand->nest->footprint.accesses;
    share.lanes = 1;
    for (const Access *a = accesses->items; a < accesses->items + accesses->count; a++)
        if (access_writes(a) && access_stride(a, demand->iv) == STRIDE_UNIT)
            share.lanes = ceil((double)machine->vector_bytes / cost_element_bytes(a->base->type));
    for (Access *a = accesses->items; a < accesses->items + accesses->count; a++)
        if (access_stride(access_by_lane(a), demand->iv) == STRIDE_NONE)
            share.strip_work +=
                cost_working_set(analysis, (AccessVec){a, 1, 1}, (Extent){.op = nest}).value /
                cost_element_bytes(a->base->type) * (double)machine->memory_cost;
    const OverlapCandidate *c = candidate_for(t, demand);
    for (size_t i = 0; i < c->written.count && !is_last; i++) {
        const LocalBuffer *temporary = c->written.items[i];
        if (temporary->first != c->position || temporary->last == c->position)
            continue;
        share.passed_bytes += temporary->bytes;
        if (temporary->bytes > (double)machine_near_bytes(machine))
            share.saved_work += temporary->bytes / cost_element_bytes(temporary->buffer->type) *
                                (double)machine->memory_cost;
    }
    return share;
}

/* How much of the trip through memory a strip of these bytes saves. Half of it lies between a core
 * and the last cache, and half beyond. One iteration, such as one head, is the best to be had. */
static double part_saved(const Machine *machine, double bytes, double all_bytes, double length) {
    double in_last_cache = (double)machine->l3_bytes / 2;
    if (bytes <= (double)machine_near_bytes(machine))
        return 1;
    bool fits = bytes * (double)machine->threads <= in_last_cache;
    return all_bytes > in_last_cache && (fits || length == 1) ? 0.5 : 0;
}

/* Threads that have no strip in the last round stand idle, which counts as work. */
static double gain_with(const Machine *machine, const OverlapGroup *group, const Share *shares,
                        double length) {
    double threads = (double)machine->threads, saved = 0, added = 0, bytes = 0, all_bytes = 0;
    double strips = ceil(ceil(shares[group->count - 1].trips / length) / threads) * threads;
    for (size_t i = 0; i < group->count; i++) {
        const StripDemand *d = &group->demands[i];
        double part = fmin(((double)d->scale * (length - 1) + (double)(d->high - d->low + 1)) /
                               shares[i].trips,
                           1);
        bytes += part * shares[i].passed_bytes;
        all_bytes += shares[i].passed_bytes;
        saved += shares[i].saved_work;
        added +=
            fmax(part * strips - 1, 0) * shares[i].cut_work + (strips - 1) * shares[i].strip_work;
    }
    return saved * part_saved(machine, bytes, all_bytes, length) - added;
}

/* Tries lengths that give each thread 1, 2, 3, 4, 6, 9... strips, in whole vectors. */
static void choose_length(const Machine *machine, OverlapGroup *group, const Share *shares) {
    const Share *last = &shares[group->count - 1];
    group->gain = 0;
    for (int64_t each = 1;; each += each < 4 ? 1 : each / 2) {
        double vectors = ceil(last->trips / last->lanes / (double)(each * machine->threads));
        double gain = gain_with(machine, group, shares, vectors * last->lanes);
        if (gain > group->gain) {
            group->gain = gain;
            group->length = (int64_t)(vectors * last->lanes);
        }
        if (vectors <= 1)
            return;
    }
}

/* Grows a group backward from the nest at `last`, which is cut by `iv`. */
static void weigh_groups(OverlapSearch *t, size_t last, Value *iv) {
    OverlapCandidate *end = t->candidates.items[last];
    StripDemand demands[MAX_GROUP] = {[MAX_GROUP - 1] = {.nest = &end->nest, .iv = iv, .scale = 1}};
    Share shares[MAX_GROUP] = {[MAX_GROUP - 1] = share_of(t, &demands[MAX_GROUP - 1], true)};
    for (size_t count = 2; count <= MAX_GROUP && count <= last + 1; count++) {
        size_t first = last + 1 - count, at = MAX_GROUP - count, tried = 0;
        OverlapCandidate *c = t->candidates.items[first];
        if (c->writes_others)
            return;
        ValueVec ivs = overlap_variables(t->analysis, &c->nest, false, MAX_VARIABLES);
        for (; tried < ivs.count; tried++) {
            demands[at] = (StripDemand){.nest = &c->nest, .iv = ivs.items[tried]};
            if (overlap_find_demand(t->analysis, demands + at, count))
                break;
        }
        if (tried == ivs.count)
            return;
        shares[at] = share_of(t, &demands[at], false);
        if (!is_closed(t, first, last))
            continue;
        OverlapGroup group = {.count = count};
        memcpy(group.demands, demands + at, count * sizeof *demands);
        choose_length(t->analysis->machine, &group, shares + at);
        double total = group.gain + (first ? t->candidates.items[first - 1]->gain_up_to : 0);
        if (group.gain > 0 && total > end->gain_up_to) {
            end->best = group;
            end->gain_up_to = total;
        }
    }
}

static bool follows_large_temporary(const OverlapSearch *t, size_t last) {
    for (size_t i = last; i-- > 0 && last - i < MAX_GROUP;)
        for (size_t k = 0; k < t->candidates.items[i]->written.count; k++) {
            const LocalBuffer *temporary = t->candidates.items[i]->written.items[k];
            if (temporary->last > i && temporary->last <= last &&
                temporary->bytes > (double)machine_near_bytes(t->analysis->machine))
                return true;
        }
    return false;
}

static size_t fuse_block(PassRun *run, Analysis *analysis, Block *block, double fraction);

/* A strip that still overflows the cache, such as one head of attention, is cut again. */
static void rewrite(OverlapSearch *t, const OverlapGroup *group) {
    Value *iv = group->demands[group->count - 1].iv;
    double trips = cost_trips(t->analysis, loop_span(t->analysis, iv)).value;
    ValueVec buffers = {0};
    const Op *last = group->demands[group->count - 1].nest->op;
    for (size_t i = 0; i + 1 < group->count; i++) {
        const OverlapCandidate *c = candidate_for(t, &group->demands[i]);
        for (size_t k = 0; k < c->written.count; k++) {
            if (c->written.items[k]->buffer)
                VEC_PUSH(t->run->arena, &buffers, c->written.items[k]->buffer);
            c->written.items[k]->buffer = NULL;
        }
        if (t->run->settings.explain)
            pass_explain(t->run, group->demands[i + 1].nest->op,
                         "fused with the loop at %s, by strips of %" PRId64 " of the loop at %s",
                         op_place_describe(t->analysis, c->nest.op), group->length,
                         op_place_describe(t->analysis, last));
    }
    Op *strips =
        nests_overlap(t->analysis, group->demands, group->count, LIST_OF(buffers), group->length);
    fuse_block(t->run, t->analysis, op_body(strips), t->fraction * (double)group->length / trips);
}

/* For the candidates so far, between which nothing stands in the way. */
static size_t fuse_candidates(OverlapSearch *t) {
    size_t count = t->candidates.count, joins = 0;
    for (size_t i = 0; i < count && count > 1; i++) {
        OverlapCandidate *c = t->candidates.items[i];
        c->nest = nest_summarise(t->analysis, c->nest.op);
        c->writes_others = c->nest.size > MAX_NEST_SIZE;
        if (!c->writes_others)
            find_written(t, c);
        c->gain_up_to = i ? t->candidates.items[i - 1]->gain_up_to : 0;
        if (c->nest.size > MAX_NEST_SIZE || !follows_large_temporary(t, i))
            continue;
        ValueVec ivs = overlap_variables(t->analysis, &c->nest, true, MAX_VARIABLES);
        for (size_t v = 0; v < ivs.count; v++)
            weigh_groups(t, i, ivs.items[v]);
    }
    for (size_t end = count; end > 0;) {
        const OverlapGroup *group = &t->candidates.items[end - 1]->best;
        if (group->count) {
            rewrite(t, group);
            joins += group->count - 1;
        }
        end -= group->count ? group->count : 1;
    }
    return joins;
}

static size_t fuse_block(PassRun *run, Analysis *analysis, Block *block, double fraction) {
    const OverlapSearch empty = {run, analysis, fraction, .candidate_of.arena = run->arena,
                                 .temporary_of.arena = run->arena};
    OverlapSearch t = empty;
    size_t joins = 0;
    for (Op *op = block->first; op; op = op->next) {
        if (loop_is_parallel(op) && op->result_count == 0) {
            OverlapCandidate *c = ARENA_NEW(run->arena, OverlapCandidate);
            c->nest.op = op;
            c->position = t.candidates.count;
            VEC_PUSH(run->arena, &t.candidates, c);
            map_put(&t.candidate_of, op, c);
        } else if (!op->next ||
                   !(op_is_pure(op) || op_is(op, OP_MEMREF_ALLOC) || op_has(op, FREES))) {
            joins += fuse_candidates(&t);
            t = empty;
        }
    }
    return joins;
}

size_t fuse_by_tiles(PassRun *run, Analysis *analysis, Block *block) {
    return fuse_block(run, analysis, block, 1);
}
