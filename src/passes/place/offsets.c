/* Packs live ranges into one block of memory: the largest first, each at the lowest offset where
 * it meets none that lives at the same time. Where too many live together for that, the later ones
 * lie above the rest, and share only with those of their own size. */
#include "passes/place/place.h"

#include <stdlib.h>

/* Pairs that live together are listed, up to a number that keeps the time linear. The fixed part
 * lets 1,000 buffers all live at once. */
enum { FIXED_PAIRS = 1 << 19, PAIRS_PER_RANGE = 32 };

/* No machine has the addresses for more, and sums of such sizes cannot overflow. */
#define LARGEST_WORKSPACE (INT64_C(1) << 46)

typedef VEC(LiveRange *) RangeList;

/* Returns the first ones, as far as the budget allows, and sets the neighbours of each. */
static RangeList find_neighbours(Arena *arena, LiveRangeVec ranges, RangeList *neighbours) {
    RangeList live = {0}, admitted = {0};
    size_t budget = FIXED_PAIRS + PAIRS_PER_RANGE * ranges.count;
    for (LiveRange *range = ranges.items; range < ranges.items + ranges.count; range++) {
        if (live.count > budget)
            break;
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

static void put_at(LiveRange *range, int64_t offset, int64_t *total) {
    if (offset == NO_ROOM || range->bytes > LARGEST_WORKSPACE - offset)
        return;
    range->offset = offset;
    *total = offset + range->bytes > *total ? offset + range->bytes : *total;
}

static int by_turn_and_end(const void *first, const void *second) {
    const LiveRange *a = *(LiveRange *const *)first, *b = *(LiveRange *const *)second;
    if (a->is_topmost != b->is_topmost || a->bytes != b->bytes || a->range.last == b->range.last)
        return by_turn(first, second);
    return a->range.last < b->range.last ? -1 : 1;
}

/* Each takes the place of the first one of its size that has ended, or else a new one. */
static void stack_by_size(Arena *arena, LiveRange *first, const LiveRange *end, int64_t *total) {
    RangeList starts = {0}, ends = {0};
    for (LiveRange *range = first; range < end; range++) {
        VEC_PUSH(arena, &starts, range);
        VEC_PUSH(arena, &ends, range);
    }
    sort(starts, by_turn);
    sort(ends, by_turn_and_end);
    int64_t top = 0;
    for (size_t i = 0, ended = 0; i < starts.count; i++) {
        LiveRange *range = starts.items[i];
        if (i == 0 || range->bytes != starts.items[i - 1]->bytes)
            ended = i;
        if (range->is_topmost) {
            put_at(range, top = top ? top : *total, total);
            continue;
        }
        bool inherits = ends.items[ended]->range.last < range->range.first;
        put_at(range, inherits ? ends.items[ended++]->offset : *total, total);
    }
}

int64_t assign_offsets(Arena *arena, LiveRangeVec ranges) {
    if (ranges.count == 0)
        return 0;
    for (size_t i = 0; i < ranges.count; i++)
        ranges.items[i].offset = NO_ROOM;
    RangeList *neighbours = ARENA_ARRAY(arena, RangeList, ranges.count);
    RangeList turns = find_neighbours(arena, ranges, neighbours);
    sort(turns, by_turn);
    int64_t total = 0;
    for (size_t i = 0; i < turns.count; i++)
        put_at(turns.items[i],
               lowest_offset(turns.items[i], neighbours[turns.items[i] - ranges.items]), &total);
    stack_by_size(arena, ranges.items + turns.count, ranges.items + ranges.count, &total);
    return total;
}
