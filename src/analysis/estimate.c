#include "analysis/estimate.h"

#include "analysis/symbol_limits.h"
#include "ir/builder.h"

#include <math.h>

/* Far above any real count, and its square is still finite. */
#define MAX_ESTIMATE 1e100

Estimate estimate_add(Estimate a, Estimate b) {
    return (Estimate){fmin(a.value + b.value, MAX_ESTIMATE),
                      certainty_worse(a.certainty, b.certainty)};
}

Estimate estimate_mul(Estimate a, Estimate b) {
    return (Estimate){fmin(a.value * b.value, MAX_ESTIMATE),
                      certainty_worse(a.certainty, b.certainty)};
}

/* Ops can form long chains in which each is used twice, so a trip count follows only so many. */
enum { MAX_FORMS_FOLLOWED = 512 };

static double assume(Sample *sample) {
    sample->certainty = SIZES_ASSUMED;
    return (double)sample->analysis->machine->assumed_size;
}

const Linear *symbol_likely_form(Linears *linears, const Atom *symbol) {
    const Op *op = symbol->kind == ATOM_VALUE ? value_op(symbol->value) : NULL;
    if (!op || op->operand_count != 2 || !op_has(op, ON_INTEGERS) ||
        symbol->value->type->kind != TYPE_INDEX)
        return NULL;
    const Linear *a = linear_of(linears, op_operand(op, 0)),
                 *b = linear_of(linears, op_operand(op, 1));
    int64_t divisor = 0;
    linear_as_constant(b, &divisor);
    switch (op_kind(op)) {
    case OP_ARITH_DIVUI:
    case OP_ARITH_DIVSI:
        return linear_floor_div(linears, a, divisor);
    case OP_ARITH_CEILDIVUI:
        return linear_ceil_div(linears, a, divisor);
    case OP_ARITH_REMUI:
    case OP_ARITH_REMSI:
        return linear_mod(linears, a, divisor);
    case OP_ARITH_MINUI:
        return linear_min(linears, a, b);
    case OP_ARITH_MAXUI:
        return linear_max(linears, a, b);
    default:
        return NULL;
    }
}

/* Fails, and leaves the sample as certain as it was, if the number would be a guess. */
static bool exact_value(Sample *sample, Value *value, double *number) {
    if (value->type->kind != TYPE_INDEX || sample->forms_followed++ >= MAX_FORMS_FOLLOWED)
        return false;
    Certainty before = sample->certainty;
    sample->certainty = SIZES_KNOWN;
    *number = sample_value(sample, linear_of(&sample->analysis->linears, value));
    bool is_exact = sample->certainty == SIZES_KNOWN;
    sample->certainty = before;
    return is_exact;
}

static bool exact_operands(Sample *sample, const Op *op, double *a, double *b) {
    return exact_value(sample, op_operand(op, 0), a) && exact_value(sample, op_operand(op, 1), b);
}

static bool exact_condition(Sample *sample, const Value *condition, bool *holds) {
    const Op *op = value_op(condition);
    if (op_is(op, OP_ARITH_ANDI) || op_is(op, OP_ARITH_ORI))
        return sample->forms_followed++ < MAX_FORMS_FOLLOWED &&
               exact_condition(sample, op_operand(op, 0), holds) &&
               (*holds == op_is(op, OP_ARITH_ORI) ||
                exact_condition(sample, op_operand(op, 1), holds));
    double a, b;
    if (!op_is(op, OP_ARITH_CMPI) || !exact_operands(sample, op, &a, &b))
        return false;
    int64_t predicate = op_attr(op, "predicate")->integer;
    const bool outcomes[] = {[CMPI_EQ] = a == b,
                             [CMPI_NE] = a != b,
                             [CMPI_SLT] = a<b, [CMPI_SLE] = a <= b, [CMPI_SGT] = a> b,
                             [CMPI_SGE] = a >= b,
                             [CMPI_ULT] = a<b, [CMPI_ULE] = a <= b, [CMPI_UGT] = a> b,
                             [CMPI_UGE] = a >= b};
    *holds = outcomes[predicate];
    return predicate < CMPI_ULT || (a >= 0 && b >= 0);
}

const Region *sample_branch(Sample *sample, const Op *choice) {
    bool holds;
    return op_is(choice, OP_SCF_IF) && exact_condition(sample, op_operand(choice, 0), &holds)
               ? op_region(choice, !holds)
               : NULL;
}

/* A branch or a quotient of two variables has no linear form, but a number in each sample. */
static bool computed_value(Sample *sample, const Atom *symbol, double *number) {
    const Op *op = symbol->kind == ATOM_VALUE ? value_op(symbol->value) : NULL;
    const Region *branch = op ? sample_branch(sample, op) : NULL;
    if (branch)
        return exact_value(sample, op_operand(branch->first->last, symbol->value->index), number);
    bool is_quotient = op_is(op, OP_ARITH_DIVUI) || op_is(op, OP_ARITH_DIVSI);
    bool is_remainder = op_is(op, OP_ARITH_REMUI) || op_is(op, OP_ARITH_REMSI);
    double a, b;
    if ((!is_quotient && !is_remainder) || !exact_operands(sample, op, &a, &b) || a < 0 || b < 0)
        return false;
    /* A sample may ask for an iteration in which a guard keeps the division from running. */
    *number = b == 0 ? 0 : is_quotient ? floor(a / b) : fmod(a, b);
    return true;
}

static double symbol_value(Sample *sample, const Atom *symbol) {
    if (symbol == sample->zero)
        return 0;
    double value;
    const Linear *likely = symbol_likely_form(&sample->analysis->linears, symbol);
    if (likely && sample->forms_followed++ < MAX_FORMS_FOLLOWED)
        return sample_value(sample, likely);
    if (computed_value(sample, symbol, &value))
        return value;
    if (symbol_limit(sample->analysis, symbol, &value))
        sample->certainty = certainty_worse(sample->certainty, SIZES_BOUNDED);
    else
        value = assume(sample);
    return fmax(fmin(value, (double)symbol->interval.max), (double)symbol->interval.min);
}

/* How far through its loop the variable is, between 0 and 1. The samples form a Korobov lattice
 * with a dimension for each depth; 12 spreads 31 points best over two and three dimensions. */
static double progress(const Sample *sample, const Value *iv) {
    enum { MULTIPLIER = 12 };
    size_t depth = iv->index;
    const Op *loop = value_loop(iv);
    if (loop && loop == sample->pinned)
        return sample->pinned_progress;
    for (loop = loop ? op_enclosing_loop(loop) : NULL; loop; loop = op_enclosing_loop(loop))
        depth += loop_dim_count(loop);
    unsigned position = sample->number;
    while (depth-- > 0)
        position = position * MULTIPLIER % SAMPLE_COUNT;
    return ((position + SAMPLE_COUNT / 2) % SAMPLE_COUNT + 0.5) / SAMPLE_COUNT;
}

static double step_of(Sample *sample, Span span) {
    int64_t step;
    if (linear_as_constant(span.step, &step))
        return fmax((double)step, 1);
    sample->certainty = SIZES_ASSUMED;
    return 1;
}

/* Each variable's bounds name those around it, so a chain of tiles would take exponential time if
 * their values were not kept. */
static double iv_value(Sample *sample, const Atom *iv) {
    sample->has_varied = true;
    for (size_t i = 0; i < sample->known_count; i++)
        if (sample->known[i].iv == iv)
            return sample->known[i].value;
    if (sample->depth == MAX_SAMPLED_DEPTH)
        return assume(sample);
    sample->depth++;
    double trip = floor(sample_trips(sample, iv->span) * progress(sample, iv->value));
    double value = sample_value(sample, iv->span.lower) + trip * step_of(sample, iv->span);
    sample->depth--;
    size_t place = sample->next_place++ % COUNT_OF(sample->known);
    sample->known_count += sample->known_count < COUNT_OF(sample->known);
    sample->known[place] = (SampledVariable){iv, value};
    return value;
}

double sample_atom(Sample *sample, const Atom *atom) {
    if (atom->kind == ATOM_IV)
        return iv_value(sample, atom);
    if (atom->value)
        return symbol_value(sample, atom);
    double left = sample_value(sample, atom->left);
    switch (atom->kind) {
    case ATOM_QUOTIENT:
        return floor(left / (double)atom->number);
    case ATOM_MIN:
        return fmin(left, sample_value(sample, atom->right));
    case ATOM_MAX:
        return fmax(left, sample_value(sample, atom->right));
    case ATOM_PRODUCT:
        return left * sample_value(sample, atom->right);
    default:
        return left;
    }
}

double sample_value(Sample *sample, const Linear *form) {
    if (!form)
        return assume(sample);
    double sum = (double)form->constant;
    for (size_t i = 0; i < form->count; i++)
        sum += (double)form->terms[i].factor * sample_atom(sample, form->terms[i].atom);
    return fmax(fmin(sum, (double)INT64_MAX), (double)INT64_MIN);
}

/* Subtracts the forms where it can, because a double can't tell large bounds apart. */
static double length_of(Sample *sample, Span span) {
    const Linear *length = linear_sub(&sample->analysis->linears, span.upper, span.lower);
    return length ? sample_value(sample, length)
                  : sample_value(sample, span.upper) - sample_value(sample, span.lower);
}

double sample_trips(Sample *sample, Span span) {
    if (!span.lower || !span.upper)
        return assume(sample);
    if (sample->depth == 0)
        sample->forms_followed = 0;
    double length = length_of(sample, span);
    /* A loop from one symbol to another, as over a sparse row, is not likely to be empty. */
    const Atom *start = span.lower->count ? span.lower->terms[0].atom : NULL;
    if (length <= 0 && start && start->value && start->kind != ATOM_IV) {
        const Atom *outer_zero = sample->zero;
        sample->zero = start;
        length = length_of(sample, span);
        sample->zero = outer_zero;
    }
    return fmax(ceil(length / step_of(sample, span)), 0);
}
