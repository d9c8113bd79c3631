#include "analysis/symbol_limits.h"

#include <math.h>

/* The forms that one subscript may lead to: enough for a few levels of tiles. */
enum { MAX_STEPS = 32 };

typedef struct {
    Analysis *analysis;
    int steps_left;
} Search;

/* The atom of a size is interned, but that of a value is made anew once it has been forgotten. */
static const void *key_of(const Atom *symbol) {
    return symbol->kind == ATOM_SIZE ? (const void *)symbol : symbol->value;
}

/* A value from inside a loop, such as the end of a sparse row, says nothing of a typical run. */
static void limit_symbol(Analysis *analysis, const Atom *symbol, double most) {
    const Op *parent = block_parent(value_block(symbol->value));
    if (most < 1 || !parent || op_is_loop(parent) || op_enclosing_loop(parent))
        return;
    void **slot = map_slot(analysis->symbol_limits, key_of(symbol));
    if (!*slot)
        *slot = arena_copy(analysis->arena, &most, sizeof most);
    double *limit = *slot;
    *limit = fmin(*limit, most);
}

static void limit_form(Search *search, const Linear *form, double most);

static void limit_atom(Search *search, const Atom *atom, double most) {
    int64_t step = 1;
    if (atom->kind == ATOM_IV) {
        linear_as_constant(atom->span.step, &step);
        limit_form(search, atom->span.upper, most + (double)step);
    } else if (atom->value) {
        limit_symbol(search->analysis, atom, most);
    } else if (atom->kind == ATOM_QUOTIENT) {
        limit_form(search, atom->left, (most + 1) * (double)atom->number - 1);
    } else if (atom->kind == ATOM_MIN) {
        /* The end of a tile, min(start + 32, n), reaches n. That of a window, min(32, n), need not.
         */
        if (atom->left->count && atom->right->count && atom->interval.max == INT64_MAX) {
            limit_form(search, atom->left, most);
            limit_form(search, atom->right, most);
        }
    } else if (atom->kind != ATOM_PRODUCT) {
        limit_form(search, atom->left, most);
        limit_form(search, atom->right, most);
    }
}

/* Each term is limited as if the others were 0. One that is subtracted may cancel the rest, as in
 * `i - start`, unless that is a symbol and it is a variable, as in `n - 1 - i`. */
static void limit_form(Search *search, const Linear *form, double most) {
    if (!form || search->steps_left-- <= 0)
        return;
    bool subtracts_variable = false;
    for (const LinearTerm *term = form->terms; term < form->terms + form->count; term++) {
        if (term->factor < 0 && (term->atom->kind != ATOM_IV || term->atom->interval.min != 0))
            return;
        subtracts_variable |= term->factor < 0;
    }
    for (const LinearTerm *term = form->terms; term < form->terms + form->count; term++)
        if (term->factor > 0 && (!subtracts_variable || term->atom->kind == ATOM_VALUE))
            limit_atom(search, term->atom,
                       floor((most - (double)form->constant) / (double)term->factor));
}

static void limit_by_access(Analysis *analysis, const Op *access) {
    const Type *type = op_memref(access)->type;
    for (int d = 0; d < type->rank; d++) {
        const Linear *subscript =
            type->shape[d] == DYNAMIC ? NULL : op_subscript(&analysis->linears, access, (size_t)d);
        /* A symbol that is itself a subscript picks a place, and is no size. */
        if (subscript && !linear_is_invariant(subscript, op_enclosing_loop(access)))
            limit_form(&(Search){analysis, MAX_STEPS}, subscript, (double)type->shape[d] - 1);
    }
}

/* An access under a condition inside a loop may keep to a small part of the loop's range. */
static void find_limits(Analysis *analysis, const Op *function) {
    for (const Op *op = function; op;) {
        if (op_is_load(op) || op_is_store(op))
            limit_by_access(analysis, op);
        bool is_guard = op->region_count && !op_is_loop(op) && op_enclosing_loop(op);
        op = is_guard ? walk_past(function, op) : walk_next(function, op);
    }
}

bool symbol_limit(Analysis *analysis, const Atom *symbol, double *limit) {
    if (!analysis->symbol_limits) {
        const Op *function = block_parent(value_block(symbol->value));
        while (function && !op_has(function, ISOLATED))
            function = op_parent(function);
        if (!function)
            return false;
        analysis->symbol_limits =
            arena_copy(analysis->arena, &(Map){.arena = analysis->arena}, sizeof(Map));
        find_limits(analysis, function);
    }
    const double *found = map_get(analysis->symbol_limits, key_of(symbol));
    if (found)
        *limit = *found;
    return found != NULL;
}
