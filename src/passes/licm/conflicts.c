#include "passes/licm/conflicts.h"

#include "analysis/access_index.h"
#include "analysis/dependence.h"

/* Unlike an AccessIndex, it keeps repeats: a second store to a cell pins the first. */
typedef struct {
    AccessList reads, writes;
} ReadsAndWrites;

struct LoopMemory {
    Analysis *analysis;
    const Op *loop, *unknown;
    const Access *untracked; /* one that may touch any storage */
    Map by_storage;
    size_t pairs_left;
};

LoopMemory *loop_memory_of(Analysis *analysis, const Op *loop) {
    Arena *arena = analysis->arena;
    Footprint footprint = footprint_of(analysis, loop);
    LoopMemory *memory = ARENA_NEW(arena, LoopMemory);
    *memory = (LoopMemory){.analysis = analysis,
                           .loop = loop,
                           .unknown = footprint.unknown,
                           .by_storage.arena = arena,
                           .pairs_left = MAX_PAIRS_PER_ACCESS * footprint.accesses.count};
    for (size_t i = 0; i < footprint.accesses.count; i++) {
        const Access *access = &footprint.accesses.items[i];
        if (!access->storage) {
            memory->untracked = access;
            continue;
        }
        void **slot = map_slot(&memory->by_storage, access->storage);
        if (!*slot)
            *slot = ARENA_NEW(arena, ReadsAndWrites);
        ReadsAndWrites *lists = *slot;
        AccessList *list = access_writes(access) ? &lists->writes : &lists->reads;
        VEC_PUSH(arena, list, access);
    }
    return memory;
}

/* An op may write a cell twice. Its reads are judged against its writes when their turn comes. */
static MemoryConflict conflict_among(LoopMemory *memory, const Op *op, const Access *own,
                                     AccessList rivals) {
    for (size_t i = 0; i < rivals.count; i++) {
        const Access *other = rivals.items[i];
        if (memory->pairs_left == 0)
            return (MemoryConflict){.own = own};
        memory->pairs_left--;
        if (!(own->effects & EFFECT_READ) && op_contains(op, other->op))
            continue;
        if (accesses_may_overlap(memory->analysis, own, other, memory->loop))
            return (MemoryConflict){.own = own, .other = other};
    }
    return (MemoryConflict){0};
}

MemoryConflict loop_memory_conflict(LoopMemory *memory, const Op *op, const Footprint *footprint) {
    MemoryConflict conflict = {0};
    for (size_t i = 0; i < footprint->accesses.count && !conflict.own; i++) {
        const Access *own = &footprint->accesses.items[i];
        const ReadsAndWrites *rivals = map_get(&memory->by_storage, own->storage);
        if (memory->untracked || !rivals)
            return (MemoryConflict){.own = own, .other = memory->untracked};
        if (memory->unknown && access_is_exposed(own))
            return (MemoryConflict){.own = own, .unknown = memory->unknown};
        conflict = conflict_among(memory, op, own, rivals->writes);
        if (!conflict.own && access_writes(own))
            conflict = conflict_among(memory, op, own, rivals->reads);
    }
    return conflict;
}
