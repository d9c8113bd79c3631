#include "ir/remarks.h"

static bool is_refusal(const char *text) {
    const char *negation = strstr(text, "not ");
    return text_starts_with(text_of(text), "kept ") ||
           (negation && (size_t)(negation - text) < strcspn(text, ":,;"));
}

void remarks_add(Remarks *remarks, const Op *op, const Op *partner, Text text) {
    const char *copy = text_copy(remarks->arena, text).chars;
    VEC_PUSH(remarks->arena, &remarks->list,
             (Remark){.text = copy,
                      .offset = op->offset,
                      .partner = partner ? partner->offset : NO_OFFSET,
                      .op = op,
                      .step = remarks->step,
                      .is_refusal = is_refusal(copy)});
}

const char *remark_reason(Arena *arena, const Remark *remark) {
    const char *colon = strstr(remark->text, ": ");
    Text reason = text_of(colon ? colon + 2 : remark->text);
    reason.length = strcspn(reason.chars, ",;");
    return text_copy(arena, reason).chars;
}

void remarks_retract(Remarks *remarks, const Op *op) {
    size_t kept = remarks->step_start;
    for (size_t i = kept; i < remarks->list.count; i++)
        if (!remarks->list.items[i].is_refusal || remarks->list.items[i].op != op)
            remarks->list.items[kept++] = remarks->list.items[i];
    remarks->list.count = kept;
}

static bool is_in_module(const Op *op) {
    while (op_parent(op))
        op = op_parent(op);
    return op_is(op, OP_BUILTIN_MODULE);
}

void remarks_end_step(Remarks *remarks, const void *pass) {
    for (; remarks->step_start < remarks->list.count; remarks->step_start++) {
        Remark *remark = &remarks->list.items[remarks->step_start];
        remark->pass = pass;
        remark->outlived_step = is_in_module(remark->op);
    }
    remarks->step++;
}

/* One address for each place in the source and each subject, to serve as a key. */
static const Name *key_of(HashSet *keys, SourceOffset offset, const void *subject) {
    uintptr_t words[] = {offset, (uintptr_t)subject};
    return name_intern(keys, (Text){(const char *)words, sizeof words});
}

/* A refusal falls if its op has gone since, or if its pass has spoken at that place in a later
 * step, since a pass says again what still holds. */
void remarks_settle(Remarks *remarks, const Op *module) {
    if (remarks->list.count == 0)
        return;
    Arena *arena = remarks->arena;
    HashSet keys = {.arena = arena}, texts = {.arena = arena};
    Map latest = {.arena = arena}, remains = {.arena = arena}, shown = {.arena = arena};
    for (const Op *op = module; op; op = walk_next(module, op))
        map_put(&remains, key_of(&keys, op->offset, NULL), remarks);
    Remark *all = arena_copy(arena, remarks->list.items, remarks->list.count * sizeof(Remark));
    size_t count = remarks->list.count;
    for (size_t i = 0; i < count; i++)
        map_put(&latest, key_of(&keys, all[i].offset, all[i].pass), &all[i]);
    remarks->list.count = 0;
    for (size_t i = 0; i < count; i++) {
        const Remark *remark = &all[i];
        bool is_gone = module && remark->outlived_step &&
                       !map_get(&remains, key_of(&keys, remark->offset, NULL));
        const Remark *last = map_get(&latest, key_of(&keys, remark->offset, remark->pass));
        if (remark->is_refusal && (is_gone || last->step > remark->step))
            continue;
        const Name *key = key_of(&keys, remark->offset, name_intern(&texts, text_of(remark->text)));
        if (!map_get(&shown, key))
            remarks->list.items[remarks->list.count++] = *remark;
        map_put(&shown, key, remarks);
    }
}
