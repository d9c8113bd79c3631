/* Packs live ranges into one block of memory: the largest first, each at the lowest offset where
 * it meets none that lives at the same time. */
#include "passes/place/place.h"

#include <stdlib.h>

/* Pairs that live together are listed, up to a number that keeps the time linear. The fixed part
 * lets 2,000 buffers all live at once. */
enum { FIXED_PAIRS = 1 << 21, PAIRS_PER_RANGE = 32 };

/* No machine has the addresses for more, and sums of such sizes cannot overflow. */
#define LARGEST_WORKSPACE (INT64_C(1) << 46)

typedef VEC(LiveRange *) RangeList;

/* Returns those that the budget allowed, and sets the neighbours of each. */
static RangeList find_neighbours(Arena *arena, LiveRangeVec ranges, RangeList *neighbours) {
    RangeList live = {0}, admitted = {0};
    size_t budget = FIXED_PAIRS + PAIRS_PER_RANGE * ranges.count;
    for (LiveRange *range = ranges.items; range < ranges.items + ranges.count; range++) {
        range->offset = NO_ROOM;
        if (live.count > budget)
            continue;
        budget -= live.count;
        size_t kept = 0;
        for (size_t i = 0; i < live.count; i++) {
            LiveRange *other = live.items[i];
            if (other->range.last < range->range.first)
                continue;
            live.items[kept++] = other;
            VEC_PUSH(arena, &neighbours[range - ranges.items], other);
            VEC_PUSH(arena, &neighbours[other - ranges.items], range);
        }
        live.count = kept;
        VEC_PUSH(arena, &live, range);
        VEC_PUSH(arena, &admitted, range);
    }
    return admitted;
}

static int by_turn(const void *first, const void *second) {
    const LiveRange *a = *(LiveRange *const *)first, *b = *(LiveRange *const *)second;
    if (a->is_topmost != b->is_topmost)
        return a->is_topmost ? 1 : -1;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    return (a > b) - (a < b);
}

static int by_offset(const void *first, const void *second) {
    const LiveRange *a = *(LiveRange *const *)first, *b = *(LiveRange *const *)second;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void sort(RangeList list, int (*compare)(const void *, const void *)) {
    if (list.count)
        qsort((void *)list.items, list.count, sizeof(LiveRange *), compare);
}

static int64_t lowest_offset(const LiveRange *range, RangeList neighbours) {
    int64_t offset = 0;
    sort(neighbours, by_offset);
    for (size_t i = 0; i < neighbours.count; i++) {
        const LiveRange *other = neighbours.items[i];
        if (other->offset == NO_ROOM)
            continue;
        if (!range->is_topmost && other->offset - offset >= range->bytes)
            break;
        if (other->offset + other->bytes > offset)
            offset = other->offset + other->bytes;
    }
    return offset;
}

int64_t assign_offsets(Arena *arena, LiveRangeVec ranges) {
    if (ranges.count == 0)
        return 0;
    RangeList *neighbours = ARENA_ARRAY(arena, RangeList, ranges.count);
    RangeList turns = find_neighbours(arena, ranges, neighbours);
    sort(turns, by_turn);
    int64_t total = 0;
    for (size_t i = 0; i < turns.count; i++) {
        LiveRange *range = turns.items[i];
        int64_t offset = lowest_offset(range, neighbours[range - ranges.items]);
        if (range->bytes > LARGEST_WORKSPACE - offset)
            continue;
        range->offset = offset;
        total = offset + range->bytes > total ? offset + range->bytes : total;
    }
    return total;
}
