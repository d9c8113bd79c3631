#include "passes/shrink/fold.h"

#include "analysis/constraints.h"

/* A wider window would leave the cache in any case, and this keeps offsets far from overflow. */
enum { MAX_FOLDED_SIZE = 1 << 16 };

/* How many loops that start from each other's variables are followed: tiles for each cache. */
enum { MAX_NESTED_BOUNDS = 4 };

/* The subscript at the start of the loops in `top`, or NULL. */
static const Linear *first_value(Linears *linears, const Linear *subscript, const Op *top,
                                 unsigned depth) {
    if (!subscript || linear_is_invariant(subscript, top))
        return subscript;
    const Linear *first = subscript;
    for (size_t i = 0; i < subscript->count; i++) {
        const Atom *atom = subscript->terms[i].atom;
        if (atom_is_invariant(atom, top))
            continue;
        if (atom->kind != ATOM_IV || depth == MAX_NESTED_BOUNDS)
            return NULL;
        const Linear *lower = first_value(linears, atom->span.lower, top, depth + 1);
        first = linear_substitute(linears, first, VALUES(atom->value), &lower);
    }
    return first;
}

/* The new subscripts are built where the accesses stand, so the origin must be known at each. */
static bool is_known_throughout(const Linear *form, const Block *scope) {
    for (size_t i = 0; form && i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        if (atom->value ? value_op(atom->value) && value_block(atom->value) == scope
                        : !is_known_throughout(atom->left, scope) ||
                              !is_known_throughout(atom->right, scope))
            return false;
    }
    return true;
}

static Range offsets_from(Analysis *analysis, const Linear *offset) {
    if (offset && offset->count == 0)
        return (Range){false, true, true, offset->constant, offset->constant};
    ArenaMark mark = arena_mark(analysis->arena);
    Constraints c = constraints_create(analysis->arena, NULL, NULL);
    Range range = constraints_range(&c, (Summand){offset, SIDE_FIRST, 1},
                                    (Summand){&(Linear){0}, SIDE_FIRST, 0});
    arena_release(analysis->arena, mark);
    return range;
}

static bool is_modest(int64_t offset) {
    return offset > -MAX_FOLDED_SIZE && offset < MAX_FOLDED_SIZE;
}

/* All the subscripts lie within a constant of one that is fixed in a run of the scope. */
static Fold find_box(Analysis *analysis, const AccessVec *accesses, const Block *scope, size_t d) {
    Linears *linears = &analysis->linears;
    const Linear *origin = first_value(linears, accesses->items->subscripts[d],
                                       op_ancestor_in(accesses->items->op, scope), 0);
    Interval box = {0, 0};
    if (!origin || origin->count == 0 || !is_known_throughout(origin, scope))
        return (Fold){0};
    for (size_t i = 0; i < accesses->count; i++) {
        Range range =
            offsets_from(analysis, linear_sub(linears, accesses->items[i].subscripts[d], origin));
        if (!range.has_min || !range.has_max || !is_modest(range.min) || !is_modest(range.max))
            return (Fold){0};
        box.min = range.min < box.min ? range.min : box.min;
        box.max = range.max > box.max ? range.max : box.max;
    }
    origin = linear_offset(linears, origin, box.min);
    return origin ? (Fold){box.max - box.min + 1, origin} : (Fold){0};
}

static bool is_sequential(const Op *op) {
    return loop_is_sequential(op) && !op_attr(op, "unsignedCmp");
}

/* How far the subscript of a write can be ahead of that of a later access. */
static Range lead(Analysis *analysis, const Access *write, const Access *later, const Block *scope,
                  size_t d) {
    Op *first = op_ancestor_in(write->op, scope), *second = op_ancestor_in(later->op, scope);
    if (first != second && op_is_before(second, first))
        return (Range){.is_empty = true};
    const Linear *iv = first == second && is_sequential(first)
                           ? linear_of(&analysis->linears, op_body(first)->args[0])
                           : NULL;
    ArenaMark mark = arena_mark(analysis->arena);
    Constraints c = constraints_create(analysis->arena, first, second);
    constraints_add(&c, (Summand){iv, SIDE_SECOND, 1}, (Summand){iv, SIDE_FIRST, -1},
                    (Constraint){0});
    Range range = constraints_range(&c, (Summand){write->subscripts[d], SIDE_FIRST, 1},
                                    (Summand){later->subscripts[d], SIDE_SECOND, -1});
    arena_release(analysis->arena, mark);
    return range;
}

static bool rolls(const AccessVec *accesses, const Block *scope, size_t d) {
    for (size_t i = 0; i < accesses->count; i++) {
        const Op *top = op_ancestor_in(accesses->items[i].op, scope);
        if (!access_writes(&accesses->items[i]) || !is_sequential(top) ||
            !linear_mentions(accesses->items[i].subscripts[d], op_body(top)->args[0]))
            continue;
        for (size_t k = 0; k < accesses->count; k++)
            if (!access_writes(&accesses->items[k]) && op_contains(top, accesses->items[k].op))
                return true;
    }
    return false;
}

/* Suppose no write is W or more ahead of any later access, and that subscript y overwrites x modulo
 * W between a write and a read of x. If y > x, y is W ahead of that read; if y < x, the write of x
 * is W ahead of y. So it does not happen, and a window of W is enough. */
static Fold find_window(Analysis *analysis, const AccessVec *accesses, const Block *scope,
                        size_t d) {
    int64_t most = 0;
    for (const Access *write = accesses->items; write < accesses->items + accesses->count; write++)
        for (size_t k = 0; access_writes(write) && k < accesses->count; k++) {
            Range range = lead(analysis, write, &accesses->items[k], scope, d);
            if (range.is_empty)
                continue;
            if (!range.has_max || range.max >= MAX_FOLDED_SIZE)
                return (Fold){0};
            most = range.max > most ? range.max : most;
        }
    return (Fold){.size = most + 1};
}

Fold find_fold(Analysis *analysis, const AccessVec *accesses, const Block *scope,
               size_t dimension) {
    int64_t size = accesses->items->base->type->shape[dimension];
    Fold fold = find_box(analysis, accesses, scope, dimension);
    if (fold.size == 0 || (size != DYNAMIC && fold.size >= size))
        fold = (Fold){0};
    size = fold.size ? fold.size : size;
    if (size == 1 || !rolls(accesses, scope, dimension))
        return fold;
    /* Remainders cost time, so a window must save at least half. */
    Fold window = find_window(analysis, accesses, scope, dimension);
    return window.size && (size == DYNAMIC || 2 * window.size <= size) ? window : fold;
}
