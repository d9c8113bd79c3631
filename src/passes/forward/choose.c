/* Has the readers of a temporary that is filled piece by piece choose the piece themselves.
 *
 *   for i in 0..10: t[i] = 0
 *   for i in 0..8:  t[i+1] = x[i]     ->    for i in 0..10:
 *   for i in 0..10: y[i] = f(t[i])            y[i] = f(if 1 <= i < 9 then x[i-1] else 0)
 *
 * Two pieces of one buffer, as in a roll, need no test: they are x[(i + 1) mod n]. The linearize
 * pass then cuts the loops where the choice changes. */
#include "analysis/wraps.h"
#include "passes/forward/pieces.h"
#include "transform/indices.h"

/* The element comes from this piece if no form is negative. */
typedef struct {
    const Piece *piece;
    const Linear *tests[2 * MAX_RANK];
    size_t test_count;
    const Linear **point;
} Alternative;

/* From the last piece back. The final one has no tests. */
typedef VEC(Alternative) PieceChoice;

static bool is_at_most(Linears *linears, const Linear *a, const Linear *b) {
    return linear_interval(linear_sub(linears, b, a)).min >= 0;
}

/* Takes the piece away from `rest` where that leaves a box. True if nothing is left. */
static bool box_subtract(Linears *linears, Box *rest, const Box *piece, size_t rank) {
    size_t partial = rank;
    for (size_t d = 0; d < rank; d++) {
        if (is_at_most(linears, piece->start[d], rest->start[d]) &&
            is_at_most(linears, rest->end[d], piece->end[d]))
            continue;
        if (partial < rank)
            return false;
        partial = d;
    }
    if (partial == rank)
        return true;
    if (piece->start[partial] == rest->start[partial] &&
        is_at_most(linears, rest->start[partial], piece->end[partial]))
        rest->start[partial] = piece->end[partial];
    else if (piece->end[partial] == rest->end[partial] &&
             is_at_most(linears, piece->start[partial], rest->end[partial]))
        rest->end[partial] = piece->start[partial];
    return false;
}

typedef enum { PIECE_MAY_HOLD, PIECE_MISSES, PIECE_UNKNOWN } Overlap;

/* The load is in bounds and in no later piece, so it is within `rest`. */
static Overlap find_tests(Linears *linears, const Access *load, const Box *rest, Alternative *a) {
    const Box *box = &a->piece->box;
    for (size_t i = 0; i < 2 * access_rank(load); i++) {
        size_t d = i / 2;
        const Linear *at = load->subscripts[d];
        if (i % 2 ? is_at_most(linears, rest->end[d], box->end[d])
                  : is_at_most(linears, box->start[d], rest->start[d]))
            continue;
        const Linear *test = i % 2 ? linear_sub(linears, box->end[d], linear_offset(linears, at, 1))
                                   : linear_sub(linears, at, box->start[d]);
        if (!test || !linear_fits(linears, test, NULL, 0))
            return PIECE_UNKNOWN;
        if (linear_interval(test).max < 0)
            return PIECE_MISSES;
        if (!linear_proves_at_most(linears, linear_constant(linears, 0), test))
            a->tests[a->test_count++] = test;
    }
    return PIECE_MAY_HOLD;
}

static bool find_point(Forwarder *f, const Access *load, Alternative *a) {
    Linears *linears = &f->analysis->linears;
    const ValueVec *ivs = &a->piece->producer->ivs;
    a->point = ARENA_ARRAY(f->run->arena, const Linear *, ivs->count);
    for (size_t v = 0; v < ivs->count; v++) {
        a->point[v] = linear_of(linears, ivs->items[v]);
        for (size_t d = 0; d < access_rank(load); d++)
            if (a->piece->iv[d] == ivs->items[v])
                a->point[v] = linear_sub(linears, load->subscripts[d], a->piece->offset[d]);
        if (!a->point[v])
            return false;
    }
    return true;
}

/* False if the load may read an element that no piece wrote. */
static bool find_choice(Forwarder *f, const Assembly *assembly, const Access *load,
                        PieceChoice *choice) {
    Linears *linears = &f->analysis->linears;
    Box rest = {0};
    for (size_t d = 0; d < assembly->rank; d++) {
        rest.start[d] = linear_constant(linears, 0);
        rest.end[d] = linear_of_size(linears, load->base, d);
    }
    for (size_t i = assembly->temporary.producers.count; i-- > 0;) {
        Alternative a = {.piece = &assembly->pieces[i]};
        Overlap overlap = find_tests(linears, load, &rest, &a);
        if (overlap == PIECE_UNKNOWN || !find_point(f, load, &a))
            return false;
        if (overlap == PIECE_MAY_HOLD)
            VEC_PUSH(f->run->arena, choice, a);
        if (overlap == PIECE_MAY_HOLD && a.test_count == 0)
            return true;
        if (box_subtract(linears, &rest, &a.piece->box, assembly->rank))
            return false;
    }
    return false;
}

static bool can_be_cut_out(const Linear *test) {
    for (size_t i = 0; i < test->count; i++)
        if (quotient_steps_once(test->terms[i].atom) && !can_be_cut_out(test->terms[i].atom->left))
            return false;
    return boundary_variable(test) != NULL;
}

static bool choice_is_cheap(Forwarder *f, const Temporary *t, const Op *load,
                            const PieceChoice *choice, bool may_test_each_element) {
    for (size_t i = 0; i < choice->count; i++)
        for (size_t k = 0; k < choice->items[i].test_count; k++)
            if (!can_be_cut_out(choice->items[i].tests[k]))
                return may_test_each_element && load_is_in_product(f->analysis, t, load);
    return true;
}

/* The one load that is all of the alternative's formula, at its point. */
static bool find_copied(Forwarder *f, const Alternative *a, Access *copied) {
    const Producer *p = a->piece->producer;
    const Op *load = value_op(op_operand(p->store.op, 0));
    if (!op_is_load(load) || !op_contains(p->nest, load))
        return false;
    *copied = access_of(f->analysis, load);
    if (!copied->subscripts || copied->base != memref_root(copied->memref) ||
        value_is_inside(copied->base, p->nest))
        return false;
    const Linear **moved = ARENA_ARRAY(f->run->arena, const Linear *, access_rank(copied));
    for (size_t d = 0; d < access_rank(copied); d++) {
        moved[d] = linear_substitute(&f->analysis->linears, copied->subscripts[d], LIST_OF(p->ivs),
                                     a->point);
        if (!moved[d] || !linear_is_invariant(moved[d], p->nest))
            return false;
    }
    copied->subscripts = moved;
    return true;
}

/* `held` where the test holds and `failed` elsewhere, or NULL. In a piece that is one element thick
 * the test has one value, so its subscript can be given the slope of the other. */
static const Linear *blend(Linears *linears, const Linear *test, const Linear *minus_failure,
                           const Linear *held, const Linear *failed) {
    Interval range = linear_interval(test);
    int64_t jump;
    for (int64_t slope = -1; slope <= 1; slope++) {
        const Linear *when_held =
            range.max == 0 ? linear_add_scaled(linears, held, test, slope) : held;
        const Linear *when_failed =
            range.max != 0 && range.min == -1
                ? linear_add_scaled(linears, failed, linear_offset(linears, test, 1), slope)
                : failed;
        if (linear_difference(when_held, when_failed, &jump))
            return linear_add_scaled(linears, when_held, minus_failure, jump);
    }
    return NULL;
}

/* With n above the test's magnitude, floor(test / n) is 0 where it holds and -1 where it fails. */
static bool wrap_around(Forwarder *f, Op *load, const PieceChoice *choice) {
    Linears *linears = &f->analysis->linears;
    Access held, failed;
    if (choice->count != 2 || choice->items[0].test_count != 1 ||
        !find_copied(f, &choice->items[0], &held) || !find_copied(f, &choice->items[1], &failed) ||
        held.base != failed.base)
        return false;
    const Linear *test = choice->items[0].tests[0];
    Interval range = linear_interval(test);
    if (range.min < -MAX_EXTENT || range.max > MAX_EXTENT)
        return false;
    const Linear *minus_failure = linear_floor_div(linears, test, range.max - range.min + 1);
    const Linear *subscripts[MAX_RANK];
    for (size_t d = 0; d < access_rank(&held); d++) {
        subscripts[d] =
            blend(linears, test, minus_failure, held.subscripts[d], failed.subscripts[d]);
        if (!subscripts[d])
            return false;
    }
    access_redirect(f->run->cx, f->run->arena, load, held.base, subscripts);
    return true;
}

static Value *build_choice(Forwarder *f, Builder *b, const Alternative *a) {
    if (a->test_count == 0)
        return build_formula(f, b, a->piece->producer, a->point);
    Value *holds = NULL, *zero = build_index(b, 0);
    for (size_t i = 0; i < a->test_count; i++) {
        Value *test = build_cmpi(b, CMPI_SGE, build_linear(b, f->run->arena, a->tests[i]), zero);
        holds = holds ? build_binary(b, OP_ARITH_ANDI, holds, test) : test;
    }
    const Type *type = a->piece->producer->store.base->type->element;
    Op *branch = build_if(b, holds, (TypeList){&type, 1}, true);
    for (size_t r = 0; r < 2; r++) {
        Builder inside = builder_before(b->cx, op_region(branch, r)->first->last);
        Value *element = r == 0 ? build_formula(f, &inside, a->piece->producer, a->point)
                                : build_choice(f, &inside, a + 1);
        op_set_operands(b->cx, inside.before, VALUES(element));
    }
    return op_result(branch, 0);
}

bool assembly_inline(Forwarder *f, const Assembly *assembly, bool may_test_each_element) {
    const Temporary *t = &assembly->temporary;
    OpVec frees = {0};
    for (size_t i = 0; i < t->producers.count; i++)
        if (!assembly->pieces[i].is_move ||
            !producer_inputs_stay(f, t, &t->producers.items[i], &frees))
            return false;
    PieceChoice *choices = ARENA_ARRAY(f->run->arena, PieceChoice, t->loads.count);
    for (size_t i = 0; i < t->loads.count; i++)
        if (!find_choice(f, assembly, &t->loads.items[i], &choices[i]) ||
            !choice_is_cheap(f, t, t->loads.items[i].op, &choices[i], may_test_each_element))
            return false;
    if (f->run->settings.explain)
        pass_explain(f->run, value_op(t->buffer), "inlined the %zu pieces of %s into its readers",
                     t->producers.count, buffer_describe(f->analysis, t->buffer));
    timeline_postpone(f->timeline, &frees, t->last);
    Value **elements = ARENA_ARRAY(f->run->arena, Value *, t->loads.count);
    for (size_t i = 0; i < t->loads.count; i++) {
        Op *load = t->loads.items[i].op;
        if (wrap_around(f, load, &choices[i]))
            continue;
        Builder b = builder_before(f->run->cx, load);
        elements[i] = build_choice(f, &b, choices[i].items);
    }
    temporary_replace_loads(t, elements);
    for (size_t i = 0; i < t->producers.count; i++)
        producer_erase(f, &t->producers.items[i]);
    return true;
}
