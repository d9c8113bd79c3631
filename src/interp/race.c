/* Each cell remembers one access of each kind. That is enough where loops nest: an access is
 * replaced only by one that it precedes, and whatever is concurrent with the older one is then
 * concurrent with the newer one too. */
#include "interp/race.h"

enum { ACCESS_KINDS = ACCESS_ATOMIC + 1 };

struct RaceHistory {
    uint64_t times[ACCESS_KINDS]; /* 0 for never */
    SourceOffset offsets[ACCESS_KINDS];
};

static bool is_concurrent(const Interpreter *m, uint64_t time) {
    const ParallelSection *section = m->section;
    while (section && time < section->start)
        section = section->outer;
    return section && time < section->iteration_start;
}

_Noreturn static void fault(Interpreter *m, const RaceHistory *history, AccessKind earlier,
                            AccessKind kind) {
    interp_note(m, history->offsets[earlier], "the other iteration's access is here");
    interp_fault(
        m, FAULT_UNDEFINED, "race in a parallel loop: this %s an element that another iteration %s",
        kind == ACCESS_READ ? "reads" : "writes", earlier == ACCESS_READ ? "reads" : "writes");
}

void race_record(Interpreter *m, Allocation *storage, uint64_t cell, AccessKind kind) {
    if (storage->kind == STORAGE_CONSTANT || storage->kind == STORAGE_VALUE)
        return;
    if (!storage->histories) {
        storage->histories = interp_allocate(m, storage->count, sizeof(RaceHistory));
        memset(storage->histories, 0, (size_t)storage->count * sizeof(RaceHistory));
    }
    RaceHistory *history = &storage->histories[cell];
    bool is_covered = false;
    for (AccessKind earlier = ACCESS_READ; earlier <= ACCESS_ATOMIC; earlier++) {
        if (!history->times[earlier] || !is_concurrent(m, history->times[earlier]))
            continue;
        if (earlier != kind || kind == ACCESS_WRITE)
            fault(m, history, earlier, kind);
        is_covered = true;
    }
    if (!is_covered) {
        history->times[kind] = m->clock;
        history->offsets[kind] = m->op->offset;
    }
}

void race_forget(Interpreter *m, Allocation *storage) {
    interp_release(m, storage->histories, storage->count, sizeof(RaceHistory));
    storage->histories = NULL;
}
