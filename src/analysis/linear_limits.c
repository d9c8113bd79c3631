/* Proves that a form stays within 64 bits.
 *
 * Intervals are not enough: they leave out what the types and MAX_EXTENT say, so that a caller can
 * tell a known bound from none, and they miss that `n - i` is positive in a loop up to n. */
#include "analysis/linear_limits.h"

#include "support/checked.h"

/* How many atoms in turn are replaced by what bounds them. Each may double the work; four reach
 * through a tile's minimum and the two loops that it comes from. */
enum { MAX_REPLACEMENTS = 4 };

typedef struct {
    Linears *linears;
    const Span *reached;
    size_t reached_count;
} Prover;

/* Whether a form with this limit stays within 64 bits at that end. */
static bool limit_fits(Limit limit, End end) {
    return end == END_LEAST ? limit.wraps >= 0 : limit.wraps <= 0;
}

/* Beyond any that a sum of 64-bit terms reaches. */
static Limit no_limit(End end) { return (Limit){.wraps = end == END_LEAST ? INT8_MIN : INT8_MAX}; }

static bool is_limited(Limit limit) { return limit.wraps != INT8_MIN && limit.wraps != INT8_MAX; }

static bool is_below(Limit a, Limit b) {
    return a.wraps != b.wraps ? a.wraps < b.wraps : a.value < b.value;
}

static Limit tighter(End end, Limit a, Limit b) {
    return is_below(a, b) == (end == END_GREATEST) ? a : b;
}

static Limit looser(End end, Limit a, Limit b) { return tighter(other_end(end), a, b); }

static Limit limit_add(Limit limit, int64_t addend) {
    if (is_limited(limit) && !checked_add(limit.value, addend, &limit.value)) {
        limit.value = sign_extend((uint64_t)limit.value + (uint64_t)addend, 64);
        limit.wraps += addend > 0 ? 1 : -1;
    }
    return limit;
}

static End end_of_atom(LinearTerm term, End end) { return term.factor > 0 ? end : other_end(end); }

static Limit sum_limit(const Linear *form, End end) {
    if (!form)
        return no_limit(end);
    Limit sum = {.value = form->constant};
    for (size_t i = 0; i < form->count; i++) {
        Limit atom = form->terms[i].atom->limits[end_of_atom(form->terms[i], end)];
        int64_t product;
        if (atom.wraps || !checked_mul(atom.value, form->terms[i].factor, &product))
            return no_limit(end);
        sum = limit_add(sum, product);
    }
    return sum;
}

bool linear_may_pass(const Linear *form, End end) { return !limit_fits(sum_limit(form, end), end); }

/* The most that `upper - lower` can be in a loop that the program reaches. */
static bool greatest_length(Span span, int64_t *length) {
    int64_t step;
    return linear_as_constant(span.step, &step) && step > 0 &&
           checked_mul(step, MAX_EXTENT, length);
}

/* Takes the form as the length of the span, or as its upper bound, plus a rest. */
static Limit limit_by_span(Linears *linears, const Linear *form, End end, Span span) {
    const Linear *rest = linear_sub(linears, form, span.upper);
    Limit limit = limit_add(sum_limit(rest, end), end == END_LEAST ? INT64_MIN : INT64_MAX);
    int64_t length;
    if (end == END_LEAST || !greatest_length(span, &length))
        return limit;
    rest = linear_add(linears, rest, span.lower);
    return tighter(end, limit, limit_add(sum_limit(rest, end), length));
}

static Limit prove_limit(const Prover *p, const Linear *form, End end, unsigned replacements);

static bool is_replaceable(LinearTerm term) {
    const Atom *atom = term.atom;
    return atom->kind == ATOM_IV || atom->kind == ATOM_MIN || atom->kind == ATOM_MAX ||
           (atom->kind == ATOM_QUOTIENT && term.factor % atom->number == 0);
}

static Limit limit_by_replacing(const Prover *p, const Linear *form, LinearTerm term, End end,
                                unsigned replacements) {
    Linears *linears = p->linears;
    const Atom *atom = term.atom;
    bool is_greatest = end_of_atom(term, end) == END_GREATEST;
    const Linear *rest = linear_without(linears, form, atom);
    if (atom->kind == ATOM_QUOTIENT) {
        const Linear *multiple =
            linear_offset(linears, atom->left, is_greatest ? 0 : 1 - atom->number);
        form = linear_add_scaled(linears, rest, multiple, term.factor / atom->number);
        return prove_limit(p, form, end, replacements);
    }
    if (atom->kind == ATOM_IV) {
        const Linear *bound =
            is_greatest ? linear_offset(linears, atom->span.upper, -1) : atom->span.lower;
        form = linear_add_scaled(linears, rest, bound, term.factor);
        return tighter(end, limit_by_span(linears, form, end, atom->span),
                       prove_limit(p, form, end, replacements));
    }
    Limit left = prove_limit(p, linear_add_scaled(linears, rest, atom->left, term.factor), end,
                             replacements);
    Limit right = prove_limit(p, linear_add_scaled(linears, rest, atom->right, term.factor), end,
                              replacements);
    return is_greatest == (atom->kind == ATOM_MAX) ? looser(end, left, right)
                                                   : tighter(end, left, right);
}

/* Stops at the first limit that fits. The newest atom is replaced first, since what bounds it may
 * cancel older ones. */
static Limit prove_limit(const Prover *p, const Linear *form, End end, unsigned replacements) {
    Limit limit = sum_limit(form, end);
    for (size_t i = 0; i < p->reached_count && !limit_fits(limit, end); i++)
        limit = tighter(end, limit, limit_by_span(p->linears, form, end, p->reached[i]));
    if (limit_fits(limit, end) || !form || replacements == 0)
        return limit;
    for (size_t i = form->count; i-- > 0;)
        if (is_replaceable(form->terms[i]))
            return tighter(end, limit,
                           limit_by_replacing(p, form, form->terms[i], end, replacements - 1));
    return limit;
}

static Limit linear_limit(Linears *linears, const Linear *form, End end) {
    if (form && form->count == 0)
        return (Limit){.value = form->constant};
    return prove_limit(&(Prover){.linears = linears}, form, end, MAX_REPLACEMENTS);
}

static bool value_fits(const Prover *p, const Linear *form) {
    return limit_fits(prove_limit(p, form, END_LEAST, MAX_REPLACEMENTS), END_LEAST) &&
           limit_fits(prove_limit(p, form, END_GREATEST, MAX_REPLACEMENTS), END_GREATEST);
}

/* Sums and products come out right if the whole fits, however their parts wrap around. Divisions
 * and comparisons need operands that fit. */
static bool operands_fit(const Prover *p, const Linear *form) {
    for (size_t i = 0; form && i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        if (atom->value)
            continue;
        bool may_wrap = atom->kind == ATOM_PRODUCT || atom->kind == ATOM_WRAPPED;
        if (!may_wrap &&
            !(value_fits(p, atom->left) && (!atom->right || value_fits(p, atom->right))))
            return false;
        if (!operands_fit(p, atom->left) || !operands_fit(p, atom->right))
            return false;
    }
    return true;
}

bool linear_fits(Linears *linears, const Linear *form, const Span *reached, size_t count) {
    Prover prover = {linears, reached, count};
    return form && value_fits(&prover, form) && operands_fit(&prover, form);
}

/* Most forms are such. */
static bool is_plain_value(const Linear *form) {
    return form->count == 0 || (linear_as_atom(form) && form->terms->atom->value);
}

const Linear *linear_wrap(Linears *linears, const Linear *form) {
    Prover prover = {.linears = linears};
    if (!form || is_plain_value(form) || value_fits(&prover, form))
        return form;
    form = linear_unwrap(linears, form);
    if (!form || value_fits(&prover, form))
        return form;
    return linear_of_atom(linears, (Atom){.kind = ATOM_WRAPPED, .left = form});
}

const Linear *linear_unwrap_below(Linears *linears, const Linear *form, int64_t ceiling) {
    const Atom *atom = linear_as_atom(form);
    if (!atom || atom->kind != ATOM_WRAPPED ||
        !limit_fits(linear_limit(linears, atom->left, END_GREATEST), END_GREATEST))
        return form;
    Limit least = linear_limit(linears, atom->left, END_LEAST);
    return least.wraps == -1 && least.value > ceiling ? atom->left : form;
}

const Linear *span_exact_upper(Linears *linears, Span span) {
    const Atom *atom = linear_as_atom(span.upper);
    int64_t length;
    if (!atom || atom->kind != ATOM_WRAPPED || !greatest_length(span, &length))
        return span.upper;
    Limit ceiling = limit_add(linear_limit(linears, span.lower, END_GREATEST), length);
    return ceiling.wraps ? span.upper : linear_unwrap_below(linears, span.upper, ceiling.value);
}

const Linear *span_running_end(Linears *linears, Span span) {
    const Atom *atom = linear_as_atom(span.upper);
    int64_t greatest;
    if (!atom || atom->kind != ATOM_WRAPPED || !greatest_length(span, &greatest))
        return NULL;
    const Linear *length = linear_sub(linears, atom->left, span.lower);
    return linear_fits(linears, length, NULL, 0) ? atom->left : NULL;
}

static Limit type_limit(End end) { return (Limit){end == END_LEAST ? INT64_MIN : INT64_MAX, 0}; }

static Limit iv_limit(Linears *linears, Span span, End end) {
    Limit lower = linear_limit(linears, span.lower, end);
    if (end == END_LEAST)
        return tighter(end, lower, type_limit(end));
    Limit upper = tighter(end, linear_limit(linears, span.upper, end), type_limit(end));
    int64_t length;
    if (greatest_length(span, &length))
        upper = tighter(end, upper, limit_add(lower, length));
    return limit_add(upper, -1);
}

/* Whether the form is a product of sizes of `*shaped`, none of them among `*dimensions` yet. */
static bool is_product_of_sizes(const Linear *form, const Value **shaped, uint64_t *dimensions) {
    const Atom *atom = linear_as_atom(form);
    if (atom && atom->kind == ATOM_PRODUCT)
        return is_product_of_sizes(atom->left, shaped, dimensions) &&
               is_product_of_sizes(atom->right, shaped, dimensions);
    if (!atom || atom->kind != ATOM_SIZE || (*shaped && *shaped != atom->value) ||
        *dimensions >> atom->number & 1)
        return false;
    *shaped = atom->value;
    *dimensions |= UINT64_C(1) << atom->number;
    return true;
}

static Limit product_limit(Linears *linears, const Atom *atom, End end) {
    const Value *shaped = NULL;
    uint64_t dimensions = 0;
    if (is_product_of_sizes(atom->left, &shaped, &dimensions) &&
        is_product_of_sizes(atom->right, &shaped, &dimensions))
        return (Limit){end == END_LEAST ? 0 : MAX_EXTENT, 0};
    Limit limit = no_limit(other_end(end));
    for (unsigned corner = 0; corner < 4; corner++) {
        Limit a = linear_limit(linears, atom->left, (End)(corner & 1));
        Limit b = linear_limit(linears, atom->right, (End)(corner >> 1));
        if (a.wraps || b.wraps || !checked_mul(a.value, b.value, &a.value))
            return no_limit(end);
        limit = looser(end, limit, a);
    }
    return limit;
}

static Limit quotient_limit(Limit dividend, int64_t divisor, End end) {
    if (dividend.wraps == 0)
        return (Limit){floor_div(dividend.value, divisor), 0};
    /* Rounding up adds to a dividend, which then passes 2^63 but not 2^64. */
    if (dividend.wraps == 1 && dividend.value < 0 && divisor > 1)
        return (Limit){(int64_t)((uint64_t)dividend.value / (uint64_t)divisor), 0};
    return no_limit(end);
}

static Limit atom_limit(Linears *linears, const Atom *atom, End end) {
    switch (atom->kind) {
    case ATOM_VALUE:
        return (Limit){end == END_LEAST ? atom->interval.min : atom->interval.max, 0};
    case ATOM_IV:
        return iv_limit(linears, atom->span, end);
    case ATOM_SIZE:
        return (Limit){end == END_LEAST ? 0 : MAX_EXTENT, 0};
    case ATOM_QUOTIENT:
        return quotient_limit(linear_limit(linears, atom->left, end), atom->number, end);
    case ATOM_MIN:
    case ATOM_MAX:
        return tighter(atom->kind == ATOM_MIN ? END_GREATEST : END_LEAST,
                       linear_limit(linears, atom->left, end),
                       linear_limit(linears, atom->right, end));
    case ATOM_PRODUCT:
        return product_limit(linears, atom, end);
    case ATOM_WRAPPED:
        break;
    }
    return type_limit(end);
}

void atom_find_limits(Linears *linears, Atom *atom) {
    Interval values = atom->interval;
    bool is_small = values.min > -MAX_EXTENT && values.max < MAX_EXTENT;
    atom->limits[END_LEAST] =
        is_small ? (Limit){values.min, 0} : atom_limit(linears, atom, END_LEAST);
    atom->limits[END_GREATEST] =
        is_small ? (Limit){values.max, 0} : atom_limit(linears, atom, END_GREATEST);
}
