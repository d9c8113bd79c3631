/* Follows what each cell holds, in the order of the text.
 *
 *   t[i] = a                 t[i] = b
 *   t[i] = b          ->     y[i] = b
 *   y[i] = t[i]
 *
 * Before the walk enters a loop, it forgets all that any iteration may overwrite. Inside, it then
 * compares accesses as in straight-line code. */
#include "passes/forward/forward.h"

#include "transform/branches.h"

/* Each access is compared with this many recent cells of its storage, which keeps the time linear.
 * That covers a 3x3x3 stencil. */
enum { MAX_RECENT_CELLS = 48 };

typedef struct {
    Access access;
    Value *value; /* NULL once it is forgotten */
    bool is_unread_store;
    uint32_t era;
} Cell;

/* The cells of one storage. Older ones are kept if their subscripts differ by constants alone, as
 * in unrolled code: such cells are apart unless they are equal, so they need no comparing. */
typedef struct {
    VEC(Cell) recent;
    HashSet older;       /* of Cells */
    const Cell *pattern; /* one of the older cells, or NULL */
    uint32_t older_read; /* the era in which any of them may last have been read */
} Cells;

typedef struct {
    PassRun *run;
    Analysis *analysis;
    Map cells_of; /* Storage -> Cells */
    /* Cells from before `all_since`, and exposed ones from before `exposed_since`, are forgotten.
     */
    uint32_t era, all_since, exposed_since;
} Tracker;

static void forget_all(Tracker *t) { t->all_since = ++t->era; }

static bool is_known_at(const Tracker *t, const Cell *cell, const Op *op) {
    return cell->value && cell->era >= t->all_since &&
           !(cell->access.storage->is_exposed && cell->era < t->exposed_since) &&
           op_ancestor_in(op, cell->access.op->block);
}

/* Leaves the recent cells that are still known at `op`. */
static Cells *cells_at(Tracker *t, const Storage *storage, const Op *op) {
    void **slot = map_slot(&t->cells_of, storage);
    if (!*slot)
        *slot = ARENA_NEW(t->run->arena, Cells);
    Cells *cells = *slot;
    size_t kept = 0;
    for (size_t i = 0; i < cells->recent.count; i++)
        if (is_known_at(t, &cells->recent.items[i], op))
            cells->recent.items[kept++] = cells->recent.items[i];
    cells->recent.count = kept;
    return cells;
}

static bool fits_pattern(const Cells *cells, const Access *access) {
    const Access *pattern = cells->pattern ? &cells->pattern->access : NULL;
    if (!pattern || pattern->base != access->base || !access->subscripts)
        return false;
    int64_t difference;
    for (size_t d = 0; d < access_rank(access); d++)
        if (!linear_difference(pattern->subscripts[d], access->subscripts[d], &difference))
            return false;
    return true;
}

static uint64_t hash_of(const Access *access) {
    uint64_t hash = 0;
    for (size_t d = 0; d < access_rank(access); d++)
        hash = hash_mix(hash, (uint64_t)access->subscripts[d]->constant);
    return hash;
}

static bool is_cell_of(const void *cell, const void *access) {
    return access_same_element(&((const Cell *)cell)->access, access);
}

static Cell *find_older(const Cells *cells, const Access *access) {
    return fits_pattern(cells, access)
               ? hash_set_find(&cells->older, hash_of(access), is_cell_of, access)
               : NULL;
}

/* A cell of another pattern is forgotten, unless the present one is out of date. */
static void retire(Tracker *t, Cells *cells, Cell cell, const Op *op) {
    bool fits = fits_pattern(cells, &cell.access);
    if (!fits && cells->pattern && is_known_at(t, cells->pattern, op))
        return;
    if (!fits)
        cells->older = (HashSet){.arena = t->run->arena};
    Cell *place = fits ? find_older(cells, &cell.access) : NULL;
    if (!place) {
        place = ARENA_NEW(t->run->arena, Cell);
        hash_set_add(&cells->older, hash_of(&cell.access), place);
    }
    *place = cell;
    place->era = t->era;
    cells->pattern = place;
}

static void disturb_older(Tracker *t, Cells *cells, const Access *access, const Op *scope) {
    if (fits_pattern(cells, access) && access_is_invariant(access, scope)) {
        Cell *cell = find_older(cells, access);
        if (cell)
            cell->is_unread_store = false;
        if (cell && access_writes(access))
            cell->value = NULL;
    } else if (access_writes(access)) {
        cells->pattern = NULL;
    } else if (cells->pattern) {
        cells->older_read = ++t->era;
    }
}

/* Takes account of an access that `op` makes, at any time in a run of `scope`. */
static void disturb(Tracker *t, const Access *access, const Op *op, const Op *scope) {
    if (!access->storage) {
        forget_all(t);
        return;
    }
    Cells *cells = cells_at(t, access->storage, op);
    disturb_older(t, cells, access, scope);
    for (size_t i = 0; i < cells->recent.count; i++) {
        Cell *cell = &cells->recent.items[i];
        if (!(access_writes(access) || cell->is_unread_store) ||
            !accesses_may_overlap(t->analysis, &cell->access, access, scope))
            continue;
        cell->is_unread_store = false;
        cell->value = access_writes(access) ? NULL : cell->value;
    }
}

static void disturb_all(Tracker *t, const Footprint *footprint, const Op *op, bool only_writes) {
    if (footprint->unknown)
        t->exposed_since = ++t->era;
    for (size_t i = 0; i < footprint->accesses.count; i++)
        if (!only_writes || access_writes(&footprint->accesses.items[i]))
            disturb(t, &footprint->accesses.items[i], op, op);
}

static Cell *find_cell(Tracker *t, const Access *access) {
    Cells *cells = cells_at(t, access->storage, access->op);
    for (size_t i = cells->recent.count; i-- > 0;)
        if (access_same_element(&cells->recent.items[i].access, access))
            return &cells->recent.items[i];
    Cell *cell = find_older(cells, access);
    if (!cell || !is_known_at(t, cell, access->op))
        return NULL;
    cell->is_unread_store &= cell->era >= cells->older_read;
    return cell;
}

static void remember(Tracker *t, const Access *access, Value *value) {
    Cells *cells = cells_at(t, access->storage, access->op);
    Cell *recent = cells->recent.items;
    if (cells->recent.count == MAX_RECENT_CELLS) {
        retire(t, cells, *recent, access->op);
        memmove(recent, recent + 1, --cells->recent.count * sizeof(Cell));
    }
    VEC_PUSH(t->run->arena, &cells->recent,
             (Cell){*access, value, op_is_store(access->op), t->era});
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
        if (!op_is_branch(op))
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
