#include "analysis/access_index.h"

#include "ir/limits.h"

/* Repeats come from neighbouring statements, so they are looked for among the latest accesses. */
enum { MAX_LOOKBACK = 16 };

/* A long list is searched through a tree of bounding boxes, each around this many accesses or boxes
 * that are neighbours in the text. Ops that go through a buffer slice by slice make them tight.
 * Four levels keep the top one short up to a million accesses. */
enum { FANOUT = 16, TREE_HEIGHT = 4 };

typedef struct {
    AccessList list;
    size_t boxed;                     /* how many of the list are in the tree */
    VEC(Interval) boxes[TREE_HEIGHT]; /* an interval for each dimension of the first access */
    AccessList found;
    bool has_writes;
} StorageAccesses;

static bool repeats(const AccessList *list, const Access *access) {
    for (size_t i = 0; i < list->count && i < MAX_LOOKBACK; i++) {
        const Access *earlier = list->items[list->count - 1 - i];
        if (earlier->effects == access->effects && access_same_element(earlier, access))
            return true;
    }
    return false;
}

void access_index_add(AccessIndex *index, const Access *access) {
    Arena *arena = index->by_storage.arena;
    if (access->storage) {
        void **slot = map_slot(&index->by_storage, access->storage);
        if (!*slot)
            *slot = ARENA_NEW(arena, StorageAccesses);
        StorageAccesses *all = *slot;
        AccessList *list = &all->list;
        all->has_writes |= access_writes(access);
        if (repeats(list, access))
            return;
        VEC_PUSH(arena, list, access);
    }
    index->has_unknown_storage |= !access->storage;
    VEC_PUSH(arena, &index->all, access);
}

AccessIndex access_index_of(Arena *arena, const Footprint *footprint) {
    AccessIndex index = {.by_storage.arena = arena};
    for (size_t i = 0; i < footprint->accesses.count; i++)
        access_index_add(&index, &footprint->accesses.items[i]);
    return index;
}

/* Whether its subscripts can be compared with those of the first access, at any two times. */
static bool has_box(const StorageAccesses *all, const Access *access) {
    const Value *base = access->base;
    const Op *maker = value_op(base);
    bool is_one_buffer = maker ? op_has(maker, ALLOCATES) || op_is(maker, OP_MEMREF_GET_GLOBAL)
                               : op_has(block_parent(base->owner.block), ISOLATED) &&
                                     base->owner.block == base->owner.block->region->first;
    return access->subscripts && base == all->list.items[0]->base && is_one_buffer;
}

static void find_box(const StorageAccesses *all, const Access *access, size_t rank, Interval *box) {
    for (size_t d = 0; d < rank; d++)
        box[d] = linear_interval(has_box(all, access) ? access->subscripts[d] : NULL);
}

static void extend_tree(Arena *arena, StorageAccesses *all, size_t rank) {
    for (Interval box[MAX_RANK]; all->boxed < all->list.count; all->boxed++) {
        find_box(all, all->list.items[all->boxed], rank, box);
        for (size_t level = 0, span = FANOUT; level < TREE_HEIGHT; level++, span *= FANOUT) {
            for (size_t d = 0; all->boxed % span == 0 && d < rank; d++)
                VEC_PUSH(arena, &all->boxes[level], box[d]);
            Interval *hull = all->boxes[level].items + all->boxed / span * rank;
            for (size_t d = 0; d < rank; d++) {
                hull[d].min = box[d].min < hull[d].min ? box[d].min : hull[d].min;
                hull[d].max = box[d].max > hull[d].max ? box[d].max : hull[d].max;
            }
        }
    }
}

static bool boxes_meet(const Interval *a, const Interval *b, size_t rank) {
    for (size_t d = 0; d < rank; d++)
        if (a[d].max < b[d].min || b[d].max < a[d].min)
            return false;
    return true;
}

/* How many accesses from `position` on are sure to miss the box: those of the largest node that
 * starts there and misses it. */
static size_t count_missing(const StorageAccesses *all, size_t position, const Interval *wanted,
                            size_t rank) {
    size_t missing = 0;
    for (size_t level = 0, span = FANOUT; level < TREE_HEIGHT && position % span == 0;
         level++, span *= FANOUT) {
        if (boxes_meet(all->boxes[level].items + position / span * rank, wanted, rank))
            break;
        missing = span;
    }
    if (missing)
        return missing;
    Interval box[MAX_RANK];
    find_box(all, all->list.items[position], rank, box);
    return !boxes_meet(box, wanted, rank);
}

static AccessList search_tree(Arena *arena, StorageAccesses *all, const Access *access) {
    size_t rank = access_rank(access), last = all->list.count - 1;
    Interval wanted[MAX_RANK];
    extend_tree(arena, all, rank);
    find_box(all, access, rank, wanted);
    size_t steps = 0;
    all->found.count = 0;
    for (size_t position = 0, missing; position < last; position += missing ? missing : 1) {
        missing = count_missing(all, position, wanted, rank);
        if (!missing)
            VEC_PUSH(arena, &all->found, all->list.items[position]);
        if (++steps > MAX_PAIRS_PER_ACCESS)
            return all->list;
    }
    VEC_PUSH(arena, &all->found, all->list.items[last]);
    return all->found;
}

AccessList access_index_rivals(const AccessIndex *index, const Access *access) {
    if (!access->storage || index->has_unknown_storage)
        return index->all;
    StorageAccesses *all = map_get(&index->by_storage, access->storage);
    if (!all)
        return (AccessList){0};
    if (!all->has_writes && !access_writes(access) && all->list.count > FANOUT)
        return (AccessList){all->list.items, 1, 1};
    bool is_searched = all->list.count > FANOUT && has_box(all, access) && access_rank(access) > 0;
    return is_searched ? search_tree(index->by_storage.arena, all, access) : all->list;
}
