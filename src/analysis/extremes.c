#include "analysis/extremes.h"

/* Each minimum or maximum in a sum doubles the cases. Bounds have a few, and more are not opened.
 */
enum { MAX_CASES = 16 };

/* Whether the term makes its form the least or the greatest of two others. */
static bool term_chooses(LinearTerm term, End end) {
    bool takes_least = (end == END_LEAST) == (term.factor > 0);
    return term.atom->kind == (takes_least ? ATOM_MIN : ATOM_MAX);
}

static const Linear *with_term_replaced(Linears *linears, const Linear *form, LinearTerm term,
                                        const Linear *replacement) {
    return linear_add_scaled(linears, linear_without(linears, form, term.atom), replacement,
                             term.factor);
}

static const Linear *extreme_over(Linears *linears, const Linear *form, const Op *scope, End end,
                                  unsigned cases);

static const Linear *extreme_of_choice(Linears *linears, const Linear *form, LinearTerm term,
                                       const Op *scope, End end, unsigned cases) {
    const Linear *sides[] = {term.atom->left, term.atom->right};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        sides[i] = extreme_over(linears, with_term_replaced(linears, form, term, sides[i]), scope,
                                end, cases / 2);
    if (term_chooses(term, end))
        return linear_extreme(linears, sides[0], sides[1], end);
    if (!sides[0] || !sides[1])
        return sides[0] ? sides[0] : sides[1];
    return linear_extreme(linears, sides[0], sides[1], other_end(end));
}

/* An atom is younger than those in its bounds. Taking the youngest first lets them cancel, so that
 * j - i is at least 0 where j starts at i. */
static const Linear *extreme_over(Linears *linears, const Linear *form, const Op *scope, End end,
                                  unsigned cases) {
    size_t at = form && cases ? form->count : 0;
    while (at > 0 && atom_is_invariant(form->terms[at - 1].atom, scope))
        at--;
    if (at == 0)
        return cases ? form : NULL;
    LinearTerm term = form->terms[at - 1];
    const Atom *atom = term.atom;
    End atom_end = term.factor > 0 ? end : other_end(end);
    const Linear *bound = NULL;
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX)
        return extreme_of_choice(linears, form, term, scope, end, cases);
    if (atom->kind == ATOM_IV)
        bound =
            atom_end == END_LEAST ? atom->span.lower : linear_offset(linears, atom->span.upper, -1);
    if (atom->kind == ATOM_QUOTIENT)
        bound = linear_floor_div(linears, extreme_over(linears, atom->left, scope, atom_end, cases),
                                 atom->number);
    return extreme_over(linears, with_term_replaced(linears, form, term, bound), scope, end, cases);
}

const Linear *linear_extreme_over(Linears *linears, const Linear *form, const Op *scope, End end) {
    return extreme_over(linears, form, scope, end, MAX_CASES);
}

const Linear *linear_tight_extreme(Linears *linears, const Linear *a, const Linear *b, End end) {
    const Linear *either = linear_extreme(linears, a, b, end);
    if (either == a || either == b || !either)
        return either;
    if (linear_proves_at_most(linears, a, b))
        return end == END_LEAST ? a : b;
    if (linear_proves_at_most(linears, b, a))
        return end == END_LEAST ? b : a;
    return either;
}

static void add_candidates(Linears *linears, const Linear *form, End end, unsigned cases,
                           LinearVec *list) {
    for (size_t i = 0; form && cases > 1 && i < form->count; i++) {
        LinearTerm term = form->terms[i];
        if (!term_chooses(term, end))
            continue;
        const Linear *left = with_term_replaced(linears, form, term, term.atom->left);
        const Linear *right = with_term_replaced(linears, form, term, term.atom->right);
        if (!left || !right)
            break;
        add_candidates(linears, left, end, cases / 2, list);
        add_candidates(linears, right, end, cases / 2, list);
        return;
    }
    VEC_PUSH(linears->arena, list, form);
}

LinearVec linear_candidates(Linears *linears, const Linear *form, End end) {
    LinearVec list = {0};
    add_candidates(linears, form, end, MAX_CASES, &list);
    return list;
}

static bool wins_over(Linears *linears, const Linear *a, const Linear *b, End end) {
    return end == END_LEAST ? linear_proves_at_most(linears, a, b)
                            : linear_proves_at_most(linears, b, a);
}

const Linear *linear_tighten(Linears *linears, const Linear *form, End end) {
    LinearVec list = linear_candidates(linears, form, end);
    const Linear *tight = NULL;
    bool has_dropped = false;
    for (size_t i = 0; i < list.count; i++) {
        for (size_t k = 0; k < list.count && list.items[i]; k++)
            if (k != i && list.items[k] && wins_over(linears, list.items[k], list.items[i], end))
                list.items[i] = NULL;
        has_dropped |= !list.items[i];
        if (list.items[i] &&
            !(tight = linear_extreme(linears, tight ? tight : list.items[i], list.items[i], end)))
            return form;
    }
    return has_dropped && linear_fits(linears, tight, NULL, 0) ? tight : form;
}

static int64_t greatest(Linears *linears, const Linear *form, unsigned cases) {
    int64_t most = linear_interval(form).max;
    size_t at = form && cases > 1 ? form->count : 0;
    while (at > 0 && form->terms[at - 1].atom->kind != ATOM_MIN &&
           form->terms[at - 1].atom->kind != ATOM_MAX && form->terms[at - 1].atom->kind != ATOM_IV)
        at--;
    if (at == 0)
        return most;
    LinearTerm term = form->terms[at - 1];
    const Atom *atom = term.atom;
    int64_t opened;
    if (atom->kind == ATOM_IV) {
        const Linear *bound =
            term.factor < 0 ? atom->span.lower : linear_offset(linears, atom->span.upper, -1);
        opened = greatest(linears, with_term_replaced(linears, form, term, bound), cases - 1);
    } else {
        int64_t left =
            greatest(linears, with_term_replaced(linears, form, term, atom->left), cases / 2);
        int64_t right =
            greatest(linears, with_term_replaced(linears, form, term, atom->right), cases / 2);
        opened = term_chooses(term, END_GREATEST) == (left > right) ? left : right;
    }
    return opened < most ? opened : most;
}

int64_t linear_greatest(Linears *linears, const Linear *form) {
    return greatest(linears, form, MAX_CASES * MAX_CASES);
}

const Linear *span_last(Linears *linears, Span span) {
    const Linear *last = linear_offset(linears, span.upper, -1);
    if (linear_fits(linears, last, &span, 1))
        return last;
    return linear_offset(linears, linear_max(linears, span.upper, span.lower), -1);
}
