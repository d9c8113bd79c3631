/* Weighs a producer's formula, run at each load, against one run and a trip through memory. */
#include "passes/forward/producer.h"

#include "analysis/cost.h"
#include "analysis/nest.h"
#include "analysis/stride.h"
#include "analysis/sums.h"
#include "analysis/wraps.h"
#include "ir/limits.h"

#include <math.h>

/* A subscript that wraps around once is as good as a straight one, when its loop has been cut. */
static const Linear *without_wraps(Linears *linears, const Linear *subscript) {
    const Linear *straight = subscript;
    for (size_t i = 0; subscript && i < subscript->count; i++)
        if (quotient_steps_once(subscript->terms[i].atom))
            straight = linear_without(linears, straight, subscript->terms[i].atom);
    return straight;
}

static bool divides(const Linear *form) {
    for (size_t i = 0; form && i < form->count; i++)
        if (form->terms[i].atom->kind == ATOM_QUOTIENT)
            return true;
    return false;
}

static double access_cost(Analysis *analysis, Access access, const Op *place) {
    const Op *loop = op_enclosing_loop(place);
    if (!loop || loop_dim_count(loop) == 0)
        return 1;
    const Linear *straight[MAX_RANK];
    for (size_t d = 0; access.subscripts && d < access_rank(&access); d++)
        straight[d] = without_wraps(&analysis->linears, access.subscripts[d]);
    access.subscripts = access.subscripts ? straight : NULL;
    Stride stride = access_stride(&access, op_body(loop)->args[loop_dim_count(loop) - 1]);
    return stride == STRIDE_FAR ? (double)analysis->machine->gather_cost : stride == STRIDE_UNIT;
}

/* A load that would give way to the formula, and the producer's variables there. */
typedef struct {
    const Access *load;
    const Linear *const *point;
} Consumer;

static double load_cost(Analysis *analysis, const Producer *p, const Op *op,
                        const Consumer *consumer) {
    Access access = access_of(analysis, op);
    if (!consumer || !access.subscripts)
        return access_cost(analysis, access, op);
    const Linear *moved[MAX_RANK];
    for (size_t d = 0; d < access_rank(&access); d++) {
        moved[d] = linear_substitute(&analysis->linears, access.subscripts[d], LIST_OF(p->ivs),
                                     consumer->point);
        if (divides(without_wraps(&analysis->linears, moved[d])))
            return (double)analysis->machine->function_cost;
        if (!moved[d] || !linear_is_invariant(moved[d], p->nest))
            return (double)analysis->machine->gather_cost;
    }
    access.subscripts = moved;
    return access_cost(analysis, access, consumer->load->op);
}

/* Of an op of the formula, at a consumer, or where it stands if that is NULL. */
static double formula_op_cost(Analysis *analysis, const Producer *p, const Op *root,
                              const Consumer *consumer) {
    double cost = 0;
    for (const Op *op = root; op; op = walk_next(root, op))
        cost += op_is_load(op) ? load_cost(analysis, p, op, consumer)
                               : (double)cost_arithmetic(analysis->machine, op);
    return cost;
}

/* Of the ops that would go from the producer, as nothing else there needs them. */
static double saved_cost(Analysis *analysis, const Producer *p) {
    Map goes = {.arena = analysis->arena};
    double cost = 0;
    map_put(&goes, p->store.op, p->store.op);
    for (size_t i = p->formula.count; i-- > 0;) {
        Op *op = p->formula.items[i];
        const Use *use = NULL;
        for (size_t r = 0; !use && r < op->result_count; r++)
            for (use = op_result(op, r)->uses; use && map_get(&goes, use->user);)
                use = use->next;
        if (use)
            continue;
        for (Op *inner = op; inner; inner = walk_next(op, inner))
            map_put(&goes, inner, inner);
        cost += formula_op_cost(analysis, p, op, NULL);
    }
    return cost;
}

/* A recurrence, or a sum that keeps its order. One that holds other loops runs a formula on scalars
 * in any case. */
static bool is_scalar_loop(Analysis *analysis, const Op *loop, bool fast_math) {
    return loop_is_sequential(loop) &&
           (!fast_math || !op_is_flat(loop) || !sums_of(analysis, loop, fast_math).are_all_ties);
}

/* A small copy of part of a large buffer is there to stay in the cache. */
static bool gathers(Analysis *analysis, const Producer *p) {
    return p->formula.count == 1 && op_is_load(p->formula.items[0]) &&
           cost_bytes(analysis, op_memref(p->formula.items[0])).value >
               cost_bytes(analysis, p->store.base).value;
}

/* Whether a tile of the product still finds a few whole vectors side by side. */
static bool keeps_columns(Analysis *analysis, const Producer *p, const Linear *coordinate) {
    double lanes = (double)machine_lanes(analysis->machine, p->store.base->type->element);
    for (size_t i = 0; i < coordinate->count; i++) {
        const LinearTerm *term = &coordinate->terms[i];
        if (term->atom->kind != ATOM_IV ||
            (coordinate->count == 1
                 ? term->factor != 1
                 : term->factor == 1 && cost_trips(analysis, term->atom->span).value < 2 * lanes))
            return false;
    }
    return true;
}

/* Whether no operand of the sum is used again along the variable, so that tiles lose nothing if it
 * runs sequentially. */
static bool is_batch(const Producer *p, const Consumer *consumer, const Value *iv) {
    for (const Op *op = p->nest; op; op = walk_next(p->nest, op)) {
        bool varies = !op_is_load(op);
        for (size_t v = 0; !varies && v < p->ivs.count; v++)
            varies = linear_mentions(consumer->point[v], iv) &&
                     value_varies_with(op_result(op, 0), p->ivs.items[v]);
        if (!varies)
            return false;
    }
    return true;
}

/* A sum moves to its one reader if it runs there no more often, and is as good to tile: the reader
 * becomes its epilogue, in whatever shape and order. */
static bool sum_may_move(Analysis *analysis, const Temporary *t, const Consumer *consumer) {
    const Producer *p = t->producers.items;
    const Op *load = consumer->load->op;
    Op *reader = op_ancestor_in(load, t->block), *place = op_parent(load);
    if (t->loads.count > 1 || !op_starts_band(reader) ||
        cost_runs(analysis, load, t->block).value >
            cost_runs(analysis, p->store.op, t->block).value)
        return false;
    for (const Op *op = p->nest; op; op = walk_next(p->nest, op))
        if (op_is_store(op) && op != p->store.op)
            return false;
    if (loop_is_sequential(place) && is_batch(p, consumer, op_body(place)->args[0]))
        place = op_parent(place);
    Band band = band_of(analysis, reader);
    for (size_t i = 0; i < band.count; i++)
        if (!loop_is_parallel(band.levels[i].op) || band.levels[i].op->result_count)
            return false;
    for (size_t v = 0; v < p->ivs.count; v++)
        if (!keeps_columns(analysis, p, consumer->point[v]))
            return false;
    return place == band.inner;
}

/* Dequantization takes a widening, a zero point, a conversion and a scale, and two ops more for
 * numbers that share a byte. */
enum { MAX_PACKED_OPS = 6 };

/* Whether the op's result changes from one element of a row of the temporary to the next. */
static bool is_along_row(const Producer *p, const Op *op) {
    const Linear *last = p->store.subscripts[access_rank(&p->store) - 1];
    for (size_t v = 0; v < p->ivs.count; v++)
        if (linear_mentions(last, p->ivs.items[v]) &&
            value_varies_with(op_result(op, 0), p->ivs.items[v]))
            return true;
    return false;
}

/* The elements that the load reads, for each that is stored. */
static double share_read(Analysis *analysis, const Producer *p, const Op *load) {
    double share = 1;
    for (size_t v = 0; v < p->ivs.count; v++) {
        const Atom *iv = linear_as_atom(linear_of(&analysis->linears, p->ivs.items[v]));
        if (iv && iv->kind == ATOM_IV && !value_varies_with(op_result(load, 0), iv->value))
            share /= fmax(cost_trips(analysis, iv->span).value, 1);
    }
    return share;
}

/* Whether the form is cheap to follow along the variable, and a window of it is still a box. */
static bool divides_simply(const Linear *form, const Linear *dense) {
    for (size_t i = 0; form && i < form->count; i++) {
        const Atom *atom = form->terms[i].atom;
        const Atom *divided = atom->kind == ATOM_QUOTIENT ? linear_as_atom(atom->left) : NULL;
        if (atom->kind == ATOM_QUOTIENT &&
            (!divided || divided->kind != ATOM_IV || linear_mentions(dense, divided->value)))
            return false;
    }
    return form != NULL;
}

/* A product packs its operands, so it evaluates a formula once for each block and not for each
 * term. That suits one which gathers, repeats or widens what it reads, with vectors. */
static bool can_be_packed(Analysis *analysis, const Temporary *t, const Consumer *consumer) {
    const Producer *p = t->producers.items;
    const Access *load = consumer->load;
    if (access_rank(load) == 0)
        return false;
    const Linear *dense = load->subscripts[access_rank(load) - 1];
    double bytes = 0, arithmetic = 0;
    for (size_t i = 0; i < p->formula.count; i++) {
        const Op *op = p->formula.items[i];
        if (op->region_count)
            return false;
        if (!op_is_load(op)) {
            arithmetic += is_along_row(p, op) ? (double)cost_arithmetic(analysis->machine, op) : 0;
            continue;
        }
        Access input = access_of(analysis, op);
        if (!input.subscripts)
            return false;
        bytes += is_along_row(p, op)
                     ? cost_element_bytes(input.base->type) * share_read(analysis, p, op)
                     : 0;
        for (size_t d = 0; d < access_rank(&input); d++)
            if (!divides_simply(linear_substitute(&analysis->linears, input.subscripts[d],
                                                  LIST_OF(p->ivs), consumer->point),
                                dense))
                return false;
        if (access_cost(analysis, input, op) > 1)
            return false;
    }
    double stored = cost_element_bytes(t->buffer->type);
    return (arithmetic == 0 ? bytes <= stored : arithmetic <= MAX_PACKED_OPS && bytes < stored) &&
           load_is_in_product(analysis, t, load->op);
}

static double added_cost(Analysis *analysis, const Producer *p, const Consumer *consumer,
                         bool fast_math) {
    const Op *load = consumer->load->op;
    double cost = 0;
    for (size_t k = 0; k < p->formula.count; k++)
        cost += formula_op_cost(analysis, p, p->formula.items[k], consumer);
    /* A sum in its written order can't use vectors, but each step waits long enough to hide a few
     * ops. */
    double unhidden = cost - (double)analysis->machine->ops_per_wait;
    if (unhidden > 0 && !is_scalar_loop(analysis, op_enclosing_loop(p->store.op), fast_math) &&
        is_scalar_loop(analysis, op_enclosing_loop(load), fast_math))
        cost += unhidden * (double)(analysis->machine->scalar_slowdown - 1);
    /* Blocking may change which loop is innermost, so what looks free here is not. */
    double least = (double)(p->formula.count > 1 || gathers(analysis, p));
    cost -= access_cost(analysis, *consumer->load, load);
    return cost > least ? cost : least;
}

/* A mask such as `i >= j` takes two conversions, an offset and a comparison. Half of them leave the
 * innermost loop, and the rest cost what loading a flag and widening it would. */
enum { MAX_PATTERN_COST = 4 };

bool producer_is_pattern(const Machine *machine, const Producer *p) {
    int64_t cost = 0;
    for (size_t i = 0; i < p->formula.count; i++) {
        const Op *op = p->formula.items[i];
        if (!op_has(op, PURE) || op->region_count)
            return false;
        cost += cost_arithmetic(machine, op);
    }
    return cost > 0 && cost <= MAX_PATTERN_COST;
}

bool inlining_pays(Analysis *analysis, const Temporary *t, const Linear **const *points,
                   bool fast_math) {
    const Producer *p = t->producers.items;
    if (p->has_loop)
        return sum_may_move(analysis, t, &(Consumer){t->loads.items, points[0]});
    if (t->loads.count == 1 && can_be_packed(analysis, t, &(Consumer){t->loads.items, points[0]}))
        return true;
    if (producer_is_pattern(analysis->machine, p))
        return true;
    double runs = cost_runs(analysis, p->store.op, t->block).value, added = 0;
    for (size_t i = 0; i < t->loads.count; i++)
        added += added_cost(analysis, p, &(Consumer){&t->loads.items[i], points[i]}, fast_math) *
                 cost_runs(analysis, t->loads.items[i].op, t->block).value;
    bool is_near =
        runs * cost_element_bytes(t->buffer->type) <= (double)machine_near_bytes(analysis->machine);
    double store_cost =
        (double)(is_near ? analysis->machine->cache_cost : analysis->machine->memory_cost);
    return added <= runs * (saved_cost(analysis, p) + store_cost);
}
