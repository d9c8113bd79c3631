#include "transform/timeline.h"

enum { MAX_WRITERS = 256 };

/* Even numbers in preorder, which leaves an odd one after each op for what is moved there. */
typedef struct {
    size_t start, end;
    size_t unknown_before, unknown_through; /* counts of ops that may write what they like */
} OpInterval;

struct Timeline {
    Analysis *analysis;
    Map intervals; /* Op -> OpInterval */
    Map writers;   /* Storage -> OpVec */
    size_t now, unknown_count;
    bool has_unknown_storage;
};

static void record_writes(Timeline *t, const Op *op) {
    Arena *arena = t->analysis->arena;
    Footprint footprint = {0};
    if (!op_is_load(op))
        footprint_add_op(t->analysis, &footprint, op);
    t->unknown_count += footprint.unknown != NULL;
    for (size_t i = 0; i < footprint.accesses.count; i++) {
        const Access *access = &footprint.accesses.items[i];
        t->has_unknown_storage |= !access->storage;
        if (!access_writes(access) || !access->storage)
            continue;
        void **slot = map_slot(&t->writers, access->storage);
        if (!*slot)
            *slot = ARENA_NEW(arena, OpVec);
        VEC_PUSH(arena, (OpVec *)*slot, (Op *)op);
    }
}

static void record_regions(Timeline *t, const Op *root) {
    for (size_t r = 0; r < root->region_count; r++)
        for (const Block *block = op_region(root, r)->first; block; block = block->next)
            for (const Op *op = block->first; op; op = op->next) {
                if (op_has(op, PURE) && op->region_count == 0)
                    continue;
                OpInterval *interval = ARENA_NEW(t->analysis->arena, OpInterval);
                *interval = (OpInterval){.start = t->now += 2, .unknown_before = t->unknown_count};
                map_put(&t->intervals, op, interval);
                record_writes(t, op);
                record_regions(t, op);
                interval->end = t->now;
                interval->unknown_through = t->unknown_count;
            }
}

Timeline *timeline_create(Analysis *analysis, const Op *function) {
    Timeline *t = ARENA_NEW(analysis->arena, Timeline);
    *t = (Timeline){
        .analysis = analysis, .intervals.arena = analysis->arena, .writers.arena = analysis->arena};
    record_regions(t, function);
    return t;
}

static OpInterval *interval_of(const Timeline *t, const Op *op) {
    return map_get(&t->intervals, op);
}

bool timeline_precedes(const Timeline *timeline, const Op *a, const Op *b) {
    const OpInterval *first = interval_of(timeline, a), *second = interval_of(timeline, b);
    return first && second ? first->start < second->start : op_is_before(a, b);
}

bool timeline_is_quiet(Timeline *timeline, const Access *access, const Op *first, const Op *last,
                       OpVec *frees) {
    const OpInterval *from = interval_of(timeline, first), *to = interval_of(timeline, last);
    if (!from || !to || !access->storage || timeline->has_unknown_storage ||
        (access->storage->is_exposed && from->unknown_before != to->unknown_through))
        return false;
    const OpVec *writers = map_get(&timeline->writers, access->storage);
    for (size_t i = 0; writers && i < writers->count; i++) {
        Op *writer = writers->items[i];
        size_t time = interval_of(timeline, writer)->start;
        if (i == MAX_WRITERS)
            return false;
        if (!writer->block || time < from->start || time > to->end)
            continue;
        if (!op_is(writer, OP_MEMREF_DEALLOC) || writer->block != first->block)
            return false;
        VEC_PUSH(timeline->analysis->arena, frees, writer);
    }
    return true;
}

void timeline_postpone(Timeline *timeline, const OpVec *frees, Op *last) {
    for (size_t i = 0; i < frees->count; i++) {
        op_move_after(frees->items[i], last);
        interval_of(timeline, frees->items[i])->start = interval_of(timeline, last)->end + 1;
    }
}

void timeline_advance(Timeline *timeline, Op *allocation, Op *earlier) {
    op_move_before(allocation, earlier);
    interval_of(timeline, allocation)->start = interval_of(timeline, earlier)->start;
}
