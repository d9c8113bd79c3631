#include "interp/workspace.h"

#include "ir/placement.h"

static bool overlap(WorkspaceRange a, WorkspaceRange b) {
    return a.owner == b.owner && a.is_of_thread == b.is_of_thread && a.start < b.end &&
           b.start < a.end;
}

static void evict(Interpreter *m, WorkspaceRange range) {
    for (Allocation *storage = m->in_workspaces, *next; storage; storage = next) {
        interp_spend(m, 1);
        next = storage->next_in_workspace;
        if (overlap(storage->range, range))
            storage_free(m, storage);
    }
}

static WorkspaceRange range_at(const Interpreter *m, BufferLocation location, int64_t bytes) {
    uint64_t start = (uint64_t)location.position;
    return (WorkspaceRange){m->slots, location.kind == PLACE_THREAD, start,
                            start + (uint64_t)bytes};
}

void workspace_admit(Interpreter *m, const Op *allocation, Allocation *storage) {
    BufferLocation location = buffer_location(allocation);
    int64_t bytes = stored_buffer_bytes(op_result(allocation, 0)->type);
    if ((location.kind != PLACE_WORKSPACE && location.kind != PLACE_THREAD) || bytes == DYNAMIC)
        return;
    storage->range = range_at(m, location, bytes);
    evict(m, storage->range);
    storage->next_in_workspace = m->in_workspaces;
    if (m->in_workspaces)
        m->in_workspaces->workspace_link = &storage->next_in_workspace;
    storage->workspace_link = &m->in_workspaces;
    m->in_workspaces = storage;
}

void workspace_lend(Interpreter *m, const Op *call, const Op *callee) {
    BufferLocation location = buffer_location(call);
    if (location.kind != PLACE_WORKSPACE || !callee)
        return;
    Workspace workspace = workspace_of(callee);
    evict(m, range_at(m, location, workspace.per_thread ? INT64_MAX : workspace.shared));
}

void workspace_forget(Allocation *storage) {
    if (!storage->workspace_link)
        return;
    *storage->workspace_link = storage->next_in_workspace;
    if (storage->next_in_workspace)
        storage->next_in_workspace->workspace_link = storage->workspace_link;
    storage->workspace_link = NULL;
}
