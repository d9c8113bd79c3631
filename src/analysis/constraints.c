#include "analysis/constraints.h"

#include "support/checked.h"

/* Past this, atoms come without their facts: leaving constraints out only adds solutions. */
enum { MAX_DESCRIBED_ATOMS = 64 };

static const Linear zero = {0};
static const Summand nothing = {&zero, SIDE_FIRST, 0};

Constraints constraints_create(Arena *arena, const Op *first_scope, const Op *second_scope) {
    return (Constraints){.system.arena = arena, .scopes = {first_scope, second_scope}};
}

/* factor * variable + part + constant >= 0 */
static void add_inequality(Constraints *c, Term term, Summand part, int64_t constant) {
    constraints_add(c, part, nothing, (Constraint){&term, 1, constant, false});
}

static void describe_iv(Constraints *c, Span span, Side side, uint32_t variable) {
    add_inequality(c, (Term){variable, 1}, (Summand){span.lower, side, -1}, 0);
    add_inequality(c, (Term){variable, -1}, (Summand){span.upper, side, 1}, -1);
    int64_t step;
    if (linear_as_constant(span.step, &step) && step > 1) {
        Term terms[] = {{variable, -1}, {system_new_variable(&c->system), step}};
        constraints_add(c, (Summand){span.lower, side, 1}, nothing,
                        (Constraint){terms, 2, 0, true});
    }
}

static void describe(Constraints *c, const Atom *atom, Side side, uint32_t variable) {
    if (atom->kind == ATOM_IV) {
        describe_iv(c, atom->span, side, variable);
        add_inequality(c, (Term){variable, -1}, (Summand){atom->end, side, 1}, -1);
        return;
    }
    if (atom->kind == ATOM_QUOTIENT) {
        add_inequality(c, (Term){variable, -atom->number}, (Summand){atom->left, side, 1}, 0);
        add_inequality(c, (Term){variable, atom->number}, (Summand){atom->left, side, -1},
                       atom->number - 1);
        return;
    }
    /* What can pass only one end of the type can only wrap towards the other. */
    if (atom->kind == ATOM_WRAPPED && !linear_may_pass(atom->left, END_LEAST))
        add_inequality(c, (Term){variable, -1}, (Summand){atom->left, side, 1}, 0);
    if (atom->kind == ATOM_WRAPPED && !linear_may_pass(atom->left, END_GREATEST))
        add_inequality(c, (Term){variable, 1}, (Summand){atom->left, side, -1}, 0);
    if (atom->kind == ATOM_MIN || atom->kind == ATOM_MAX) {
        int64_t sign = atom->kind == ATOM_MIN ? 1 : -1;
        add_inequality(c, (Term){variable, -sign}, (Summand){atom->left, side, sign}, 0);
        add_inequality(c, (Term){variable, -sign}, (Summand){atom->right, side, sign}, 0);
    }
    if (atom->interval.min != INT64_MIN)
        add_inequality(c, (Term){variable, 1}, nothing, -atom->interval.min);
    if (atom->interval.max != INT64_MAX)
        add_inequality(c, (Term){variable, -1}, nothing, atom->interval.max);
}

static uint32_t variable_of(Constraints *c, const Atom *atom, Side side) {
    bool is_shared = atom_is_invariant(atom, c->scopes[SIDE_FIRST]) &&
                     atom_is_invariant(atom, c->scopes[SIDE_SECOND]);
    for (size_t i = 0; i < c->variables.count; i++) {
        AtomVariable known = c->variables.items[i];
        if (known.atom == atom && (is_shared || known.side == side))
            return known.variable;
    }
    uint32_t variable = system_new_variable(&c->system);
    VEC_PUSH(c->system.arena, &c->variables, (AtomVariable){atom, side, variable});
    if (c->variables.count <= MAX_DESCRIBED_ATOMS)
        describe(c, atom, side, variable);
    return variable;
}

static bool append(Constraints *c, Constraint *sum, Term *terms, Summand part) {
    int64_t constant;
    if (!checked_mul(part.form->constant, part.factor, &constant) ||
        !checked_add(sum->constant, constant, &sum->constant))
        return false;
    for (size_t i = 0; i < part.form->count; i++) {
        Term *term = &terms[sum->term_count++];
        term->variable = variable_of(c, part.form->terms[i].atom, part.side);
        if (!checked_mul(part.form->terms[i].factor, part.factor, &term->coefficient))
            return false;
    }
    return true;
}

void constraints_add(Constraints *constraints, Summand a, Summand b, Constraint extra) {
    if (!a.form || !b.form)
        return;
    size_t count = a.form->count + b.form->count + extra.term_count;
    Term *terms = ARENA_ARRAY(constraints->system.arena, Term, count);
    for (size_t i = 0; i < extra.term_count; i++)
        terms[i] = extra.terms[i];
    extra.terms = terms;
    if (append(constraints, &extra, terms, a) && append(constraints, &extra, terms, b))
        system_add(&constraints->system, extra);
}

Range constraints_range(Constraints *constraints, Summand a, Summand b) {
    Term sum = {system_new_variable(&constraints->system), -1};
    constraints_add(constraints, a, b, (Constraint){&sum, 1, 0, true});
    return system_range(&constraints->system, sum.variable);
}

static bool solver_proves_not_negative(Linears *linears, const Linear *slack) {
    ArenaMark mark = arena_mark(linears->arena);
    Constraints c = constraints_create(linears->arena, NULL, NULL);
    constraints_add(&c, (Summand){slack, SIDE_FIRST, -1}, nothing, (Constraint){.constant = -1});
    bool is_proved = system_solve(&c.system) == SOLVER_EMPTY;
    arena_release(linears->arena, mark);
    return is_proved;
}

/* The solver knows that a minimum is below both its operands, but not that it is one of them. So a
 * minimum that adds to the slack, or a maximum that takes from it, is tried both ways. */
static bool proves_not_negative(Linears *linears, const Linear *slack, unsigned splits_left) {
    Interval values = linear_interval(slack);
    if (values.min >= 0 || values.max < 0 || !slack)
        return values.min >= 0;
    if (solver_proves_not_negative(linears, slack))
        return true;
    for (size_t i = 0; splits_left && i < slack->count; i++) {
        LinearTerm term = slack->terms[i];
        if (term.atom->kind != (term.factor > 0 ? ATOM_MIN : ATOM_MAX))
            continue;
        const Linear *rest =
            linear_add_scaled(linears, slack, linear_of_atom(linears, *term.atom), -term.factor);
        const Linear *left = linear_add_scaled(linears, rest, term.atom->left, term.factor);
        const Linear *right = linear_add_scaled(linears, rest, term.atom->right, term.factor);
        return proves_not_negative(linears, left, splits_left - 1) &&
               proves_not_negative(linears, right, splits_left - 1);
    }
    return false;
}

bool linear_proves_at_most(Linears *linears, const Linear *a, const Linear *b) {
    enum { MAX_SPLITS = 4 };
    return proves_not_negative(linears, linear_sub(linears, b, a), MAX_SPLITS);
}
