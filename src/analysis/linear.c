/* The algebra of linear forms. */
#include "analysis/linear.h"

#include "analysis/linear_limits.h"
#include "support/checked.h"

/* A form past one of these is unknown. The factor's limit keeps products with any index of a real
 * buffer from wrapping around, and the others keep each question about a form cheap. */
enum { MAX_TERMS = 24, MAX_ATOM_BULK = 64 };
#define MAX_FACTOR (INT64_C(1) << 31)
#define MAX_OFFSET (INT64_C(1) << 60)

typedef struct {
    int64_t constant;
    size_t count;
    LinearTerm terms[2 * MAX_TERMS];
} LinearDraft;

Linears linears_create(Arena *arena) {
    return (Linears){
        .arena = arena, .forms.arena = arena, .atoms.arena = arena, .of_value.arena = arena};
}

static bool form_matches(const void *item, const void *key) {
    const Linear *form = item;
    const LinearDraft *draft = key;
    if (form->constant != draft->constant || form->count != draft->count)
        return false;
    for (size_t i = 0; i < form->count; i++)
        if (form->terms[i].atom != draft->terms[i].atom ||
            form->terms[i].factor != draft->terms[i].factor)
            return false;
    return true;
}

static const Linear *intern(Linears *linears, const LinearDraft *draft) {
    if (draft->count > MAX_TERMS || (draft->count && magnitude(draft->constant) > MAX_OFFSET))
        return NULL;
    uint64_t hash = hash_mix(1, (uint64_t)draft->constant);
    for (size_t i = 0; i < draft->count; i++) {
        if (magnitude(draft->terms[i].factor) > MAX_FACTOR)
            return NULL;
        hash = hash_mix(hash_mix(hash, draft->terms[i].atom->id), (uint64_t)draft->terms[i].factor);
    }
    Linear *form = hash_set_find(&linears->forms, hash, form_matches, draft);
    if (form)
        return form;
    form = arena_alloc(linears->arena, sizeof(Linear) + draft->count * sizeof(LinearTerm));
    form->constant = draft->constant;
    form->count = draft->count;
    memcpy(form->terms, draft->terms, draft->count * sizeof(LinearTerm));
    hash_set_add(&linears->forms, hash, form);
    return form;
}

/* Leaves the terms uninitialized, since they are many and most drafts use one or two. */
static void draft_start(LinearDraft *draft, int64_t constant) {
    draft->constant = constant;
    draft->count = 0;
}

const Linear *linear_constant(Linears *linears, int64_t constant) {
    LinearDraft draft;
    draft_start(&draft, constant);
    return intern(linears, &draft);
}

static const Linear *form_of(Linears *linears, const Atom *atom) {
    LinearDraft draft;
    draft_start(&draft, 0);
    draft.terms[draft.count++] = (LinearTerm){atom, 1};
    return intern(linears, &draft);
}

const Linear *linear_add_scaled(Linears *linears, const Linear *a, const Linear *b,
                                int64_t factor) {
    LinearDraft sum;
    int64_t scaled;
    draft_start(&sum, 0);
    if (a && linear_is(b, 0))
        return a;
    if (!a || !b || !checked_mul(b->constant, factor, &scaled) ||
        !checked_add(a->constant, scaled, &sum.constant))
        return NULL;
    for (size_t i = 0, k = 0; i < a->count || k < b->count;) {
        LinearTerm term = {0};
        if (k == b->count || (i < a->count && a->terms[i].atom->id <= b->terms[k].atom->id))
            term = a->terms[i++];
        if (k < b->count && (!term.atom || term.atom == b->terms[k].atom)) {
            term.atom = b->terms[k].atom;
            if (!checked_mul(b->terms[k++].factor, factor, &scaled) ||
                !checked_add(term.factor, scaled, &term.factor))
                return NULL;
        }
        if (term.factor != 0)
            sum.terms[sum.count++] = term;
    }
    return intern(linears, &sum);
}

const Linear *linear_scale(Linears *linears, const Linear *a, int64_t factor) {
    return factor == 1 ? a : linear_add_scaled(linears, linear_constant(linears, 0), a, factor);
}

const Linear *linear_offset(Linears *linears, const Linear *a, int64_t constant) {
    return constant == 0 ? a : linear_add(linears, a, linear_constant(linears, constant));
}

/* Adds `factor` * `end` to one end of an interval, which is `none` if it has no bound. */
static int64_t extend_end(int64_t sum, int64_t end, int64_t factor, int64_t none) {
    int64_t product;
    bool is_bounded = sum != none && end != INT64_MIN && end != INT64_MAX &&
                      checked_mul(end, factor, &product) && checked_add(sum, product, &sum);
    return is_bounded ? sum : none;
}

Interval linear_interval(const Linear *a) {
    if (!a)
        return (Interval){INT64_MIN, INT64_MAX};
    Interval sum = {a->constant, a->constant};
    for (size_t i = 0; i < a->count; i++) {
        Interval atom = a->terms[i].atom->interval;
        int64_t factor = a->terms[i].factor;
        sum.min = extend_end(sum.min, factor > 0 ? atom.min : atom.max, factor, INT64_MIN);
        sum.max = extend_end(sum.max, factor > 0 ? atom.max : atom.min, factor, INT64_MAX);
    }
    return sum;
}

static Interval iv_interval(Span span) {
    Interval all = {linear_interval(span.lower).min, linear_interval(span.upper).max};
    if (all.max == INT64_MAX || all.max == INT64_MIN)
        return (Interval){all.min, INT64_MAX};
    all.max--;
    int64_t lower, step, length;
    if (linear_as_constant(span.lower, &lower) && linear_as_constant(span.step, &step) &&
        step > 1 && checked_sub(all.max, lower, &length) && length >= 0)
        all.max -= length % step;
    return all;
}

static Interval atom_interval(const Atom *atom) {
    Interval a = linear_interval(atom->left), b = linear_interval(atom->right);
    switch (atom->kind) {
    case ATOM_VALUE:
        return atom->interval;
    case ATOM_IV:
        return iv_interval(atom->span);
    case ATOM_SIZE:
        return (Interval){0, INT64_MAX};
    case ATOM_QUOTIENT:
        return (Interval){a.min == INT64_MIN ? a.min : floor_div(a.min, atom->number),
                          a.max == INT64_MAX ? a.max : floor_div(a.max, atom->number)};
    case ATOM_MIN:
        return (Interval){lesser(a.min, b.min), lesser(a.max, b.max)};
    case ATOM_MAX:
        return (Interval){greater(a.min, b.min), greater(a.max, b.max)};
    case ATOM_WRAPPED:
        return (Interval){INT64_MIN, INT64_MAX};
    case ATOM_PRODUCT:
        break;
    }
    if (a.min < 0 || b.min < 0)
        return (Interval){INT64_MIN, INT64_MAX};
    return (Interval){0, b.max == INT64_MAX ? b.max : extend_end(0, a.max, b.max, INT64_MAX)};
}

static uint32_t form_bulk(const Linear *a) {
    uint32_t bulk = 0;
    for (size_t i = 0; a && i < a->count; i++)
        bulk += a->terms[i].atom->bulk;
    return bulk;
}

bool linear_has_room(const Linear *a, const Linear *b) {
    return a && b && form_bulk(a) + form_bulk(b) <= MAX_ATOM_BULK / 2 &&
           a->count + b->count <= MAX_TERMS / 2 && magnitude(a->constant) <= MAX_OFFSET / 4 &&
           magnitude(b->constant) <= MAX_OFFSET / 4;
}

static bool atom_matches(const void *item, const void *key) {
    const Atom *a = item, *b = key;
    return a->kind == b->kind && a->value == b->value && a->number == b->number &&
           a->left == b->left && a->right == b->right;
}

const Linear *linear_of_atom(Linears *linears, Atom atom) {
    atom.bulk = 1 + form_bulk(atom.left) + form_bulk(atom.right);
    if (atom.bulk > MAX_ATOM_BULK)
        return NULL;
    bool is_shared = atom.kind != ATOM_VALUE && atom.kind != ATOM_IV;
    uint64_t hash = hash_mix(hash_mix(atom.kind, (uint64_t)atom.number), (uintptr_t)atom.value);
    hash = hash_mix(hash_mix(hash, (uintptr_t)atom.left), (uintptr_t)atom.right);
    Atom *kept = is_shared ? hash_set_find(&linears->atoms, hash, atom_matches, &atom) : NULL;
    if (!kept) {
        atom.id = linears->atom_count++;
        atom.interval = atom_interval(&atom);
        atom_find_limits(linears, &atom);
        kept = arena_copy(linears->arena, &atom, sizeof atom);
        if (is_shared)
            hash_set_add(&linears->atoms, hash, kept);
    }
    return form_of(linears, kept);
}

/* An order that does not depend on addresses. */
static bool form_precedes(const Linear *a, const Linear *b) {
    if (a->count != b->count)
        return a->count > b->count;
    for (size_t i = 0; i < a->count; i++) {
        if (a->terms[i].atom != b->terms[i].atom)
            return a->terms[i].atom->id < b->terms[i].atom->id;
        if (a->terms[i].factor != b->terms[i].factor)
            return a->terms[i].factor < b->terms[i].factor;
    }
    return a->constant < b->constant;
}

static const Linear *commutative_atom(Linears *linears, AtomKind kind, const Linear *a,
                                      const Linear *b) {
    bool in_order = form_precedes(a, b);
    return linear_of_atom(
        linears, (Atom){.kind = kind, .left = in_order ? a : b, .right = in_order ? b : a});
}

const Linear *linear_mul(Linears *linears, const Linear *a, const Linear *b) {
    if (!a || !b)
        return NULL;
    if (a->count == 0)
        return linear_scale(linears, b, a->constant);
    if (b->count == 0)
        return linear_scale(linears, a, b->constant);
    return commutative_atom(linears, ATOM_PRODUCT, a, b);
}

/* floor((divisor * whole + rest) / divisor) is whole + floor(rest / divisor). */
const Linear *linear_floor_div(Linears *linears, const Linear *a, int64_t divisor) {
    if (!a || divisor <= 0)
        return NULL;
    LinearDraft whole, rest;
    draft_start(&whole, floor_div(a->constant, divisor));
    draft_start(&rest, floor_mod(a->constant, divisor));
    for (size_t i = 0; i < a->count; i++) {
        LinearTerm term = a->terms[i];
        if (term.factor % divisor == 0)
            whole.terms[whole.count++] = (LinearTerm){term.atom, term.factor / divisor};
        else
            rest.terms[rest.count++] = term;
    }
    Atom quotient = {.kind = ATOM_QUOTIENT, .left = intern(linears, &rest), .number = divisor};
    if (!quotient.left)
        return NULL;
    Interval values = atom_interval(&quotient);
    return linear_add(linears, intern(linears, &whole),
                      values.min == values.max ? linear_constant(linears, values.min)
                                               : linear_of_atom(linears, quotient));
}

const Linear *linear_ceil_div(Linears *linears, const Linear *a, int64_t divisor) {
    if (divisor <= 0)
        return NULL;
    return linear_floor_div(linears, linear_offset(linears, a, divisor - 1), divisor);
}

const Linear *linear_mod(Linears *linears, const Linear *a, int64_t divisor) {
    if (divisor <= 0)
        return NULL;
    return linear_add_scaled(linears, a, linear_floor_div(linears, a, divisor), -divisor);
}

static const Linear *extremum(Linears *linears, AtomKind kind, const Linear *a, const Linear *b) {
    if (!a || !b)
        return NULL;
    Interval excess = linear_interval(linear_sub(linears, a, b));
    if (excess.max <= 0)
        return kind == ATOM_MIN ? a : b;
    if (excess.min >= 0)
        return kind == ATOM_MIN ? b : a;
    return commutative_atom(linears, kind, a, b);
}

const Linear *linear_min(Linears *linears, const Linear *a, const Linear *b) {
    return extremum(linears, ATOM_MIN, a, b);
}

const Linear *linear_max(Linears *linears, const Linear *a, const Linear *b) {
    return extremum(linears, ATOM_MAX, a, b);
}

static const Linear *atom_substitute(Linears *linears, const Atom *atom, ValueList from,
                                     const Linear *const *to) {
    if (atom->value) {
        for (size_t i = 0; i < from.count; i++)
            if (from.items[i] == atom->value)
                return atom->kind == ATOM_SIZE ? NULL : to[i];
        return form_of(linears, atom);
    }
    const Linear *left = linear_substitute(linears, atom->left, from, to);
    if (atom->kind == ATOM_QUOTIENT)
        return linear_floor_div(linears, left, atom->number);
    if (atom->kind == ATOM_WRAPPED)
        return linear_wrap(linears, left);
    const Linear *right = linear_substitute(linears, atom->right, from, to);
    return atom->kind == ATOM_PRODUCT ? linear_mul(linears, left, right)
                                      : extremum(linears, atom->kind, left, right);
}

const Linear *linear_substitute(Linears *linears, const Linear *a, ValueList from,
                                const Linear *const *to) {
    if (!a)
        return NULL;
    const Linear *sum = linear_constant(linears, a->constant);
    for (size_t i = 0; i < a->count; i++)
        sum = linear_add_scaled(linears, sum, atom_substitute(linears, a->terms[i].atom, from, to),
                                a->terms[i].factor);
    return sum;
}

const Linear *linear_without(Linears *linears, const Linear *a, const Atom *atom) {
    if (!a)
        return NULL;
    LinearDraft rest;
    draft_start(&rest, a->constant);
    for (size_t i = 0; i < a->count; i++)
        if (a->terms[i].atom != atom)
            rest.terms[rest.count++] = a->terms[i];
    return intern(linears, &rest);
}

const Linear *linear_unwrap(Linears *linears, const Linear *a) {
    const Linear *sum = a;
    for (size_t i = 0; a && i < a->count; i++) {
        const Atom *atom = a->terms[i].atom;
        if (atom->kind != ATOM_WRAPPED && atom->kind != ATOM_PRODUCT)
            continue;
        const Linear *inside = atom->kind == ATOM_WRAPPED
                                   ? atom->left
                                   : linear_mul(linears, linear_unwrap(linears, atom->left),
                                                linear_unwrap(linears, atom->right));
        const Linear *change = linear_sub(linears, inside, form_of(linears, atom));
        sum = linear_add_scaled(linears, sum, change, a->terms[i].factor);
    }
    return sum ? sum : a;
}

bool linear_difference(const Linear *a, const Linear *b, int64_t *difference) {
    if (!a || !b || a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (a->terms[i].atom != b->terms[i].atom || a->terms[i].factor != b->terms[i].factor)
            return false;
    return checked_sub(a->constant, b->constant, difference);
}

/* Nothing is known of a value whose op has been erased. */
static bool is_defined_outside(const Value *value, const Op *scope) {
    const Op *op = block_parent(value_block(value));
    while (op && op != scope && !op_has(op, ISOLATED))
        op = op_parent(op);
    return op && op != scope;
}

bool atom_is_invariant(const Atom *atom, const Op *scope) {
    if (atom->value)
        return !scope || is_defined_outside(atom->value, scope);
    return linear_is_invariant(atom->left, scope) &&
           (!atom->right || linear_is_invariant(atom->right, scope));
}

bool linear_is_invariant(const Linear *a, const Op *scope) {
    for (size_t i = 0; a && i < a->count; i++)
        if (!atom_is_invariant(a->terms[i].atom, scope))
            return false;
    return a != NULL;
}

bool linear_mentions(const Linear *a, const Value *value) {
    for (size_t i = 0; a && i < a->count; i++) {
        const Atom *atom = a->terms[i].atom;
        if (atom->value == value || linear_mentions(atom->left, value) ||
            linear_mentions(atom->right, value))
            return true;
    }
    return false;
}

int64_t linear_factor(const Linear *a, const Value *value) {
    for (size_t i = 0; a && i < a->count; i++)
        if (a->terms[i].atom->value == value && a->terms[i].atom->kind != ATOM_SIZE)
            return a->terms[i].factor;
    return 0;
}
