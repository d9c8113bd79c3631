#include "analysis/access_index.h"

enum { MAX_LOOKBACK = 16 };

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
            *slot = ARENA_NEW(arena, AccessList);
        AccessList *list = *slot;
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

AccessList access_index_rivals(const AccessIndex *index, const Access *access) {
    if (!access->storage || index->has_unknown_storage)
        return index->all;
    const AccessList *list = map_get(&index->by_storage, access->storage);
    return list ? *list : (AccessList){0};
}
