#include "analysis/dependence.h"

#include "analysis/access_index.h"
#include "analysis/constraints.h"
#include "support/checked.h"

static const Range independent = {.is_empty = true};
static const Range any_distance = {0};

static Range exactly(int64_t distance) {
    return (Range){.has_min = true, .has_max = true, .min = distance, .max = distance};
}

static bool is_shared(const Atom *atom, const DependenceQuery *query) {
    return atom_is_invariant(atom, query->first_scope) &&
           atom_is_invariant(atom, query->second_scope);
}

static bool all_shared(const Linear *form, const DependenceQuery *query) {
    return linear_is_invariant(form, query->first_scope) &&
           linear_is_invariant(form, query->second_scope);
}

/* The multiple of `part` that would cancel its first varying term in `whole`, or 0. */
static int64_t multiple_in(const Linear *whole, const Linear *part, const DependenceQuery *query) {
    for (size_t i = 0; part && i < part->count; i++) {
        if (is_shared(part->terms[i].atom, query))
            continue;
        for (size_t k = 0; k < whole->count; k++)
            if (whole->terms[k].atom == part->terms[i].atom)
                return whole->terms[k].factor / part->terms[i].factor;
        break;
    }
    return 0;
}

/* Takes one multiple of a quantity from each side's subscript, and returns the multiple. */
static int64_t cancel(Linears *linears, LinearPair *subscripts, LinearPair quantity,
                      const DependenceQuery *query) {
    if (!subscripts->first || !quantity.second)
        return 0;
    int64_t multiple = multiple_in(subscripts->first, quantity.first, query);
    if (multiple) {
        subscripts->first =
            linear_add_scaled(linears, subscripts->first, quantity.first, -multiple);
        subscripts->second =
            linear_add_scaled(linears, subscripts->second, quantity.second, -multiple);
    }
    return multiple;
}

/* The test for the common case, where in one dimension the subscripts are the same multiple of the
 * measured quantity, but for a constant. */
static Range distance_in_dimension(Linears *linears, LinearPair subscripts,
                                   const DependenceQuery *query) {
    Interval first = linear_interval(subscripts.first), second = linear_interval(subscripts.second);
    if (first.max < second.min || second.max < first.min)
        return independent;
    int64_t multiple = cancel(linears, &subscripts, query->measured, query), gap;
    for (size_t i = 0; i < query->equal_count; i++)
        cancel(linears, &subscripts, query->equal[i], query);
    if (!linear_difference(subscripts.first, subscripts.second, &gap) || gap == INT64_MIN ||
        !all_shared(subscripts.first, query))
        return any_distance;
    if (multiple == 0)
        return gap == 0 ? any_distance : independent;
    return gap % multiple == 0 ? exactly(gap / multiple) : independent;
}

static void add_equal(Constraints *constraints, LinearPair pair, Constraint extra) {
    extra.is_equality = true;
    constraints_add(constraints, (Summand){pair.first, SIDE_FIRST, 1},
                    (Summand){pair.second, SIDE_SECOND, -1}, extra);
}

static bool can_hold(System *system, Term term, int64_t constant) {
    system_add(system, (Constraint){&term, 1, constant, false});
    bool is_possible = system_solve(system) != SOLVER_EMPTY;
    system->constraints.count--;
    return is_possible;
}

/* A projection may be wider than the integer solutions, so the ends that matter are tried. */
static Range narrow(System *system, uint32_t distance, Range range, Interval harmless) {
    if (range_within(range, harmless))
        return range;
    if (system_solve(system) == SOLVER_EMPTY)
        return independent;
    if (harmless.min > harmless.max)
        return range;
    if (harmless.min != INT64_MIN && (!range.has_min || range.min < harmless.min) &&
        !can_hold(system, (Term){distance, -1}, harmless.min - 1)) {
        range.has_min = true;
        range.min = harmless.min;
    }
    if (harmless.max != INT64_MAX && (!range.has_max || range.max > harmless.max) &&
        !can_hold(system, (Term){distance, 1}, -harmless.max - 1)) {
        range.has_max = true;
        range.max = harmless.max;
    }
    return range;
}

static Range solve(Arena *arena, const Access *first, const Access *second,
                   const DependenceQuery *query) {
    ArenaMark mark = arena_mark(arena);
    Constraints c = constraints_create(arena, query->first_scope, query->second_scope);
    for (size_t d = 0; d < access_rank(first); d++)
        add_equal(&c, (LinearPair){first->subscripts[d], second->subscripts[d]}, (Constraint){0});
    for (size_t i = 0; i < query->equal_count; i++)
        add_equal(&c, query->equal[i], (Constraint){0});
    constraints_add(&c, (Summand){query->later.second, SIDE_SECOND, 1},
                    (Summand){query->later.first, SIDE_FIRST, -1}, (Constraint){.constant = -1});
    Term distance = {system_new_variable(&c.system), 1};
    add_equal(&c, query->measured, (Constraint){.terms = &distance, .term_count = 1});
    Range range = query->measured.first ? system_range(&c.system, distance.variable) : any_distance;
    range = narrow(&c.system, distance.variable, range, query->harmless);
    arena_release(arena, mark);
    return range;
}

/* A base that is defined in a scope may be another view each time. An allocation is another buffer
 * or the same one, so there equal subscripts still have to hold. */
static bool are_comparable(const Access *first, const Access *second,
                           const DependenceQuery *query) {
    if (first->base != second->base || !first->subscripts || !second->subscripts)
        return false;
    const Op *maker = value_op(first->base);
    return (maker && op_has(maker, ALLOCATES)) ||
           (access_base_is_invariant(first, query->first_scope) &&
            access_base_is_invariant(first, query->second_scope));
}

Range dependence_distance(Analysis *analysis, const Access *first, const Access *second,
                          const DependenceQuery *query) {
    first = access_by_lane(first);
    second = access_by_lane(second);
    if (first->base != second->base &&
        !aliases_may_overlap(analysis->aliases, first->memref, second->memref))
        return independent;
    if (!are_comparable(first, second, query))
        return any_distance;
    /* The commonest case: in some dimension, the subscripts are the measured quantity itself. */
    for (size_t d = 0; range_within(exactly(0), query->harmless) && d < access_rank(first); d++)
        if (first->subscripts[d] == query->measured.first &&
            second->subscripts[d] == query->measured.second)
            return exactly(0);
    Range known = any_distance;
    for (size_t d = 0; d < access_rank(first); d++) {
        LinearPair subscripts = {first->subscripts[d], second->subscripts[d]};
        Range range = distance_in_dimension(&analysis->linears, subscripts, query);
        if (range_within(range, query->harmless))
            return range;
        known = range.has_min ? range : known;
    }
    Range solved = solve(analysis->arena, first, second, query);
    return known.has_min && !solved.is_empty ? known : solved;
}

bool accesses_may_overlap(Analysis *analysis, const Access *a, const Access *b, const Op *scope) {
    if (access_same_element(a, b))
        return true;
    DependenceQuery query = {.first_scope = scope, .second_scope = scope, .harmless = {1, 0}};
    return !dependence_distance(analysis, a, b, &query).is_empty;
}

static bool is_private(const Access *access, const Op *loop) {
    Value *root = memref_root(access->memref);
    return value_op(root) && op_has(value_op(root), ALLOCATES) && value_is_inside(root, loop) &&
           loop->result_count == 0 && !access_is_exposed(access);
}

Dependence dependence_across(Analysis *analysis, const Footprint *footprint, const Op *scope,
                             Value *iv) {
    const Linear *position = linear_of(&analysis->linears, iv);
    DependenceQuery query = {
        .first_scope = scope, .second_scope = scope, .measured = {position, position}};
    if (linear_is_invariant(position, scope))
        return (Dependence){0};
    AccessIndex index = access_index_of(analysis->arena, footprint);
    size_t pairs = 0;
    for (size_t i = 0; i < index.all.count; i++) {
        const Access *write = index.all.items[i];
        if (!access_writes(write) || is_private(write, value_loop(iv)))
            continue;
        AccessList rivals = access_index_rivals(&index, write);
        for (size_t k = 0; k < rivals.count; k++) {
            const Access *other = rivals.items[k];
            if (is_private(other, value_loop(iv)))
                continue;
            Range range = ++pairs > MAX_PAIRS_PER_ACCESS * index.all.count
                              ? any_distance
                              : dependence_distance(analysis, write, other, &query);
            if (!range_within(range, query.harmless))
                return (Dependence){write, other, range};
        }
    }
    return (Dependence){0};
}

const char *op_place_describe(Analysis *analysis, const Op *op) {
    Place place = diagnostics_place(&analysis->cx->diagnostics, op->offset);
    return text_format(analysis->arena, "%u:%u", (unsigned)place.line, (unsigned)place.column);
}

const char *buffer_describe(Analysis *analysis, const Value *memref) {
    if (memref->name)
        return text_format(analysis->arena, "%%%s", memref->name->text.chars);
    const Op *maker = value_op(memref) ? value_op(memref) : block_parent(memref->owner.block);
    return text_format(analysis->arena, "the buffer from %s", op_place_describe(analysis, maker));
}

const char *access_describe(Analysis *analysis, const Access *access) {
    const Op *op = access->op;
    const char *what = op_is_store(op) ? "store to"
                       : op_is_load(op)
                           ? "load of"
                           : text_format(analysis->arena, "%s on", op->info->name.chars);
    return text_format(analysis->arena, "the %s %s at %s", what,
                       buffer_describe(analysis, access->memref), op_place_describe(analysis, op));
}

const char *distance_describe(Analysis *analysis, Range distance) {
    /* An end this far out is that of an integer type, and says nothing about the program. */
    enum { FAR = 1 << 30 };
    long long min = distance.min, max = distance.max;
    distance.has_min &= min > -FAR;
    distance.has_max &= max < FAR;
    if (distance.has_min && distance.has_max)
        return min == max ? text_format(analysis->arena, "distance %lld", min)
                          : text_format(analysis->arena, "distance %lld to %lld", min, max);
    if (distance.has_min)
        return text_format(analysis->arena, "distance %lld or more", min);
    if (distance.has_max)
        return text_format(analysis->arena, "distance %lld or less", max);
    return "distance unknown";
}
