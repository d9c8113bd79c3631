/* Follows what each cell holds, in the order of the text.
 *
 * Before the walk enters a loop, it forgets all that any iteration may overwrite. Inside, it then
 * compares accesses as in straight-line code. */
#include "passes/forward/forward.h"

enum { MAX_CELLS = 48 }; /* for each storage; the oldest makes way */

typedef struct {
    Access access;
    Value *value;
    bool is_unread_store;
    uint32_t era;
} Cell;

typedef VEC(Cell) CellVec;

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Map cells_of; /* Storage -> CellVec */
    /* Cells from before `all_since`, and exposed ones from before `exposed_since`, are forgotten.
     */
    uint32_t era, all_since, exposed_since;
} Tracker;

static void forget_all(Tracker *t) { t->all_since = ++t->era; }

/* Those of the storage that are still known at `op`. */
static CellVec *cells_at(Tracker *t, const Storage *storage, const Op *op) {
    void **slot = map_slot(&t->cells_of, storage);
    if (!*slot)
        *slot = ARENA_NEW(t->run->arena, CellVec);
    CellVec *cells = *slot;
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        const Cell *cell = &cells->items[i];
        if (cell->era >= t->all_since && !(storage->is_exposed && cell->era < t->exposed_since) &&
            op_ancestor_in(op, cell->access.op->block))
            cells->items[kept++] = *cell;
    }
    cells->count = kept;
    return cells;
}

/* Takes account of an access that `op` makes, at any time in a run of `scope`. */
static void disturb(Tracker *t, const Access *access, const Op *op, const Op *scope) {
    if (!access->storage) {
        forget_all(t);
        return;
    }
    CellVec *cells = cells_at(t, access->storage, op);
    size_t kept = 0;
    for (size_t i = 0; i < cells->count; i++) {
        Cell cell = cells->items[i];
        bool overlaps = (access_writes(access) || cell.is_unread_store) &&
                        accesses_may_overlap(t->analysis, &cell.access, access, scope);
        cell.is_unread_store &= !overlaps;
        if (!(overlaps && access_writes(access)))
            cells->items[kept++] = cell;
    }
    cells->count = kept;
}

static void disturb_all(Tracker *t, const Footprint *footprint, const Op *op, bool only_writes) {
    if (footprint->unknown)
        t->exposed_since = ++t->era;
    for (size_t i = 0; i < footprint->accesses.count; i++)
        if (!only_writes || access_writes(&footprint->accesses.items[i]))
            disturb(t, &footprint->accesses.items[i], op, op);
}

static Cell *find_cell(Tracker *t, const Access *access) {
    CellVec *cells = cells_at(t, access->storage, access->op);
    for (size_t i = cells->count; i-- > 0;)
        if (access_same_element(&cells->items[i].access, access))
            return &cells->items[i];
    return NULL;
}

static void remember(Tracker *t, const Access *access, Value *value) {
    CellVec *cells = cells_at(t, access->storage, access->op);
    if (cells->count == MAX_CELLS)
        memmove(cells->items, cells->items + 1, --cells->count * sizeof(Cell));
    VEC_PUSH(t->run->arena, cells, (Cell){*access, value, op_is_store(access->op), t->era});
}

static void drop(Tracker *t, const Access *access, const char *why, const Access *cause) {
    if (t->run->settings.explain)
        pass_explain(t->run, access->op, "dropped %s: %s %s", access_describe(t->analysis, access),
                     why, access_describe(t->analysis, cause));
    op_erase(access->op);
    t->run->changes++;
}

static void visit_access(Tracker *t, Op *op) {
    Access access = access_of(t->analysis, op);
    bool is_tracked =
        access.storage && access.subscripts && !type_is_memref(op_memref(op)->type->element);
    Cell *cell = is_tracked ? find_cell(t, &access) : NULL;
    if (cell && op_is_load(op)) {
        value_replace_uses(op_result(op, 0), cell->value);
        drop(t, &access, "its value is known from", &cell->access);
        return;
    }
    if (cell && cell->value == op_operand(op, 0)) {
        drop(t, &access, "the cell holds that value since", &cell->access);
        return;
    }
    if (cell && cell->is_unread_store && cell->access.op->block == op->block)
        drop(t, &cell->access, "nothing reads it before", &access);
    disturb(t, &access, op, NULL);
    if (is_tracked)
        remember(t, &access, op_is_load(op) ? op_result(op, 0) : op_operand(op, 0));
}

static void visit_regions(Tracker *t, Op *op);

static void visit_op(Tracker *t, Op *op) {
    if (op_is_load(op) || op_is_store(op)) {
        visit_access(t, op);
    } else if (!op_has(op, PURE)) {
        bool is_entered = op_has(op, NESTED_EFFECTS);
        Footprint footprint = {0};
        if (!op_is(op, OP_SCF_IF) && !op_is(op, OP_AFFINE_IF))
            footprint = footprint_of(t->analysis, op);
        disturb_all(t, &footprint, op, is_entered);
        if (is_entered)
            visit_regions(t, op);
    }
}

static void visit_regions(Tracker *t, Op *op) {
    for (size_t r = 0; r < op->region_count; r++)
        for (Block *block = op_region(op, r)->first; block; block = block->next) {
            for (Op *inner = block->first, *next; inner; inner = next) {
                next = inner->next;
                visit_op(t, inner);
            }
            if (block->next)
                forget_all(t);
        }
}

void forward_cells(PassRun *run, Analysis *analysis, Op *function) {
    Tracker tracker = {.run = run, .analysis = analysis, .cells_of.arena = run->arena};
    visit_regions(&tracker, function);
}
