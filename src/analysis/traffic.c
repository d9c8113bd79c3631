/* An access touches a box of its buffer, which interval arithmetic on its subscripts gives. Where
 * it can't fill the box, as on a diagonal or in a triangle, the count of its runs is the limit. */
#include "analysis/traffic.h"

#include "ir/limits.h"

#include <math.h>

/* The least and the greatest value that a form takes. */
typedef struct {
    double low, high;
} Reach;

/* The bounds that one access may lead to. A chain of tiles doubles them at each level. */
enum { MAX_STEPS = 256 };

typedef struct {
    Analysis *analysis;
    Extent extent;
    Sample lengths;   /* for what makes the answer larger, and so less certain */
    Sample positions; /* for what only moves a box */
    /* Of the access at hand: */
    const Op *op;
    int steps_left;
    bool is_indirect;
} ExtentWalk;

static Reach form_reach(ExtentWalk *sweep, const Linear *form);

static double length_of(Reach reach) { return fmax(reach.high - reach.low + 1, 0); }

static bool loop_moves(const ExtentWalk *sweep, const Op *loop) {
    return loop && op_contains(sweep->extent.op, loop) &&
           !(sweep->extent.is_iteration && loop == sweep->extent.op);
}

/* How many values the variable takes in one run of its loop, within the extent. */
static double steps_taken(ExtentWalk *sweep, const Value *iv, Span span) {
    for (size_t i = 0; i < sweep->extent.tile_rank; i++)
        if (sweep->extent.tile[i].iv == iv)
            return fmin(sweep->extent.tile[i].trips, sample_trips(&sweep->positions, span));
    return loop_moves(sweep, value_loop(iv)) ? sample_trips(&sweep->lengths, span) : 1;
}

static Reach iv_reach(ExtentWalk *sweep, const Atom *iv) {
    int64_t step = 1;
    linear_as_constant(iv->span.step, &step);
    double steps = steps_taken(sweep, iv->value, iv->span), length = (steps - 1) * (double)step;
    if (!loop_moves(sweep, value_loop(iv->value)) ||
        steps < sample_trips(&sweep->positions, iv->span) || --sweep->steps_left < 0) {
        double low = sample_atom(&sweep->positions, iv) - floor(steps / 2) * (double)step;
        return (Reach){low, low + length};
    }
    double low = form_reach(sweep, iv->span.lower).low;
    return (Reach){low, fmax(form_reach(sweep, iv->span.upper).high - (double)step, low + length)};
}

static Reach symbol_reach(ExtentWalk *sweep, const Atom *symbol) {
    if (value_op(symbol->value) == sweep->op) /* the number of a lane */
        return (Reach){(double)symbol->interval.min, (double)symbol->interval.max};
    const Linear *likely = symbol_likely_form(&sweep->analysis->linears, symbol);
    if (likely && --sweep->steps_left >= 0)
        return form_reach(sweep, likely);
    const Op *parent = block_parent(value_block(symbol->value));
    if (parent && loop_moves(sweep, op_is_loop(parent) ? parent : op_enclosing_loop(parent))) {
        sweep->is_indirect = true;
        return (Reach){0, (double)INT64_MAX};
    }
    double value = sample_atom(&sweep->positions, symbol);
    return (Reach){value, value};
}

static Reach atom_reach(ExtentWalk *sweep, const Atom *atom) {
    if (atom->value)
        return atom->kind == ATOM_IV ? iv_reach(sweep, atom) : symbol_reach(sweep, atom);
    Reach a = form_reach(sweep, atom->left), b = atom->right ? form_reach(sweep, atom->right) : a;
    switch (atom->kind) {
    case ATOM_QUOTIENT:
        return (Reach){floor(a.low / (double)atom->number), floor(a.high / (double)atom->number)};
    case ATOM_MIN:
        return (Reach){fmin(a.low, b.low), fmin(a.high, b.high)};
    case ATOM_MAX:
        return (Reach){fmax(a.low, b.low), fmax(a.high, b.high)};
    case ATOM_PRODUCT:
        return (Reach){fmin(a.low * b.low, a.high * b.high), fmax(a.low * b.low, a.high * b.high)};
    default:
        return a;
    }
}

static Reach form_reach(ExtentWalk *sweep, const Linear *form) {
    if (!form)
        return (Reach){0, sample_value(&sweep->lengths, NULL)};
    Reach sum = {(double)form->constant, (double)form->constant};
    for (const LinearTerm *term = form->terms; term < form->terms + form->count; term++) {
        Reach part = atom_reach(sweep, term->atom);
        sum.low += (double)term->factor * (term->factor > 0 ? part.low : part.high);
        sum.high += (double)term->factor * (term->factor > 0 ? part.high : part.low);
    }
    return (Reach){fmax(sum.low, (double)INT64_MIN), fmin(sum.high, (double)INT64_MAX)};
}

/* Moves it into the dimension, rather than cutting it, as its position may be a guess. */
static Reach fit_into(Reach reach, double size) {
    double length = fmin(length_of(reach), size);
    double low = fmax(fmin(reach.low, size - length), 0);
    return (Reach){low, low + length - 1};
}

static bool access_mentions(const Access *access, const Value *iv) {
    for (size_t d = 0; d < access_rank(access); d++)
        if (linear_mentions(access->subscripts[d], iv))
            return true;
    return false;
}

/* No more than it has runs, nor than its variables have combinations of values. */
static double most_elements(ExtentWalk *sweep, const Access *access) {
    Linears *linears = &sweep->analysis->linears;
    Estimate runs = {.value = 1}, combinations = runs;
    for (const Op *op = op_enclosing_loop(access->op); op; op = op_enclosing_loop(op)) {
        if (!sweep->extent.tile_rank && !loop_moves(sweep, op))
            break;
        for (size_t d = 0; d < loop_dim_count(op); d++) {
            Value *iv = op_body(op)->args[d];
            const Linear *form = linear_of(linears, iv);
            const Atom *atom = form->count == 1 ? form->terms[0].atom : NULL;
            if (!atom || atom->kind != ATOM_IV || atom->value != iv)
                continue;
            runs = estimate_mul(runs, (Estimate){.value = steps_taken(sweep, iv, atom->span)});
            if (!sweep->is_indirect && access_mentions(access, iv))
                combinations = estimate_mul(combinations,
                                            (Estimate){.value = length_of(iv_reach(sweep, atom))});
        }
    }
    return sweep->is_indirect ? runs.value : fmin(runs.value, combinations.value);
}

/* A short row of a box takes a whole line, unless the buffer's own rows are shorter than that. */
static double box_bytes(const Machine *machine, const Type *type, const Reach *box) {
    double rows = 1, element = cost_element_bytes(type);
    if (type->rank < 1)
        return element;
    for (int d = 0; d + 1 < type->rank; d++)
        rows *= length_of(box[d]);
    double row = length_of(box[type->rank - 1]) * element, least = (double)machine->line_bytes;
    if (type->shape[type->rank - 1] != DYNAMIC)
        least = fmin(least, (double)type->shape[type->rank - 1] * element);
    return rows * (rows > 1 && row > 0 ? fmax(row, least) : row);
}

/* What the accesses so far touch of one buffer: no more than their sum, nor than the box around
 * them all. */
typedef struct {
    Value *base;
    Reach box[MAX_RANK];
    bool has_box;
    double sum_bytes;
    double whole_bytes; /* of the largest view that an op touches all of */
} Touched;

static void add_access(ExtentWalk *sweep, Touched *touched, const Access *access) {
    Analysis *analysis = sweep->analysis;
    const Type *type = access->base->type;
    double lanes = cost_lanes(access->op), line = (double)analysis->machine->line_bytes;
    double each = lanes * cost_element_bytes(type);
    sweep->op = access->op;
    sweep->steps_left = MAX_STEPS;
    sweep->is_indirect = !access->subscripts;
    if (!access->subscripts) {
        Estimate bytes = cost_bytes(analysis, access->memref);
        if (op_has(access->op, LOADS | STORES))
            bytes.value = fmin(bytes.value, most_elements(sweep, access) * fmax(each, line));
        sweep->lengths.certainty = certainty_worse(sweep->lengths.certainty, bytes.certainty);
        touched->whole_bytes = fmax(touched->whole_bytes, bytes.value);
        return;
    }
    Reach box[MAX_RANK] = {{0}};
    for (size_t d = 0; d < access_rank(access); d++) {
        box[d] = form_reach(sweep, access->subscripts[d]);
        if (type->shape[d] != DYNAMIC || sweep->is_indirect)
            box[d] =
                fit_into(box[d], sample_value(&sweep->lengths,
                                              linear_of_size(&analysis->linears, access->base, d)));
        Reach *all = &touched->box[d];
        *all = touched->has_box ? (Reach){fmin(all->low, box[d].low), fmax(all->high, box[d].high)}
                                : box[d];
    }
    touched->has_box = true;
    /* Elements that fill much of their box are neighbours, as in a triangle, which fills half, or
     * the corner of a cube, which fills a sixth. Fewer are apart, each on a line of its own. */
    double in_box = box_bytes(analysis->machine, type, box), count = most_elements(sweep, access);
    if (sweep->is_indirect || 8 * count * each < in_box)
        each = fmax(each, line);
    touched->sum_bytes += fmin(in_box, count * each);
}

Estimate cost_working_set(Analysis *analysis, AccessVec accesses, Extent extent) {
    ExtentWalk sweep = {analysis, extent, {.analysis = analysis}, .positions.analysis = analysis};
    Map of_base = {.arena = analysis->arena};
    VEC(Touched *) buffers = {0};
    for (size_t i = 0; i < accesses.count; i++) {
        const Access *access = access_by_lane(&accesses.items[i]);
        if (!(access->effects & (EFFECT_READ | EFFECT_WRITE)))
            continue;
        Touched *touched = map_get(&of_base, access->base);
        if (!touched) {
            map_put(&of_base, access->base, touched = ARENA_NEW(analysis->arena, Touched));
            touched->base = access->base;
            VEC_PUSH(analysis->arena, &buffers, touched);
        }
        add_access(&sweep, touched, access);
    }
    Estimate total = {.certainty = sweep.lengths.certainty};
    for (size_t i = 0; i < buffers.count; i++) {
        const Touched *t = buffers.items[i];
        double boxed = t->has_box
                           ? fmin(t->sum_bytes, box_bytes(analysis->machine, t->base->type, t->box))
                           : 0;
        total = estimate_add(total, (Estimate){.value = fmax(boxed, t->whole_bytes)});
    }
    return total;
}

/* Traffic */

typedef struct {
    Analysis *analysis;
    const Op *root;
    double cache_bytes;
} Cache;

static bool stays_in_cache(const Cache *cache, const Access *access) {
    Value *root = memref_root(access->memref);
    return value_op(root) && op_has(value_op(root), ALLOCATES) &&
           value_is_inside(root, cache->root) &&
           cost_bytes(cache->analysis, root).value <= cache->cache_bytes;
}

/* What is read comes in once, and what is written goes out once. */
static Estimate moved_once(const Cache *cache, AccessVec accesses, Extent extent) {
    AccessVec reads = {0}, writes = {0};
    for (size_t i = 0; i < accesses.count; i++) {
        if (stays_in_cache(cache, &accesses.items[i]))
            continue;
        if (accesses.items[i].effects & EFFECT_READ)
            VEC_PUSH(cache->analysis->arena, &reads, accesses.items[i]);
        if (accesses.items[i].effects & EFFECT_WRITE)
            VEC_PUSH(cache->analysis->arena, &writes, accesses.items[i]);
    }
    return estimate_add(cost_working_set(cache->analysis, reads, extent),
                        cost_working_set(cache->analysis, writes, extent));
}

/* The first dimension of a loop from which on all fit in the cache together, or their count. */
static size_t first_fitting_dimension(const Cache *cache, const Op *loop, AccessVec accesses,
                                      TileSide *fixed) {
    size_t count = 0;
    while (count < loop_dim_count(loop)) {
        fixed[count] = (TileSide){op_body(loop)->args[count], 1};
        Extent step = {loop, count + 1 == loop_dim_count(loop), fixed, count + 1};
        if (cost_working_set(cache->analysis, accesses, step).value <= cache->cache_bytes)
            break;
        count++;
    }
    return count;
}

static Estimate traffic_of(const Cache *cache, const Op *op, size_t depth) {
    Analysis *analysis = cache->analysis;
    AccessVec accesses = footprint_of(analysis, op).accesses;
    if (op_has(op, STRUCTURED) || op_is_flat(op) || depth == MAX_SAMPLED_DEPTH)
        return moved_once(cache, accesses, (Extent){.op = op});
    if (op_is_loop(op)) {
        Loop loop = loop_view(analysis->arena, op);
        TileSide *fixed = ARENA_ARRAY(analysis->arena, TileSide, loop.dim_count);
        size_t count = first_fitting_dimension(cache, op, accesses, fixed);
        if (count < loop.dim_count) {
            Estimate traffic = moved_once(cache, accesses, (Extent){op, false, fixed, count});
            for (size_t d = 0; d < count; d++)
                traffic = estimate_mul(
                    traffic, cost_trips(analysis, linear_span(&analysis->linears, &loop, d)));
            return traffic;
        }
    }
    Estimate each = {0};
    for (const Op *child = walk_next(op, op); child; child = walk_past(op, child))
        if (child->region_count || op_iterates(child))
            each = estimate_add(each, traffic_of(cache, child, depth + 1));
    return estimate_mul(each, cost_iterations(analysis, op));
}

Estimate cost_traffic(Analysis *analysis, const Op *op, double cache_bytes) {
    return traffic_of(&(Cache){analysis, op, cache_bytes}, op, 0);
}
