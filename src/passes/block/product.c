#include "passes/block/product.h"

#include "analysis/cost.h"
#include "analysis/dependence.h"
#include "analysis/effects.h"
#include "analysis/extremes.h"
#include "ir/scalar.h"

Variation product_variation(const Product *product, const Value *value) {
    const Variation *variation = map_get(&product->variations, value);
    return variation ? *variation : (Variation){0};
}

static void set_variation(Product *product, const Value *value, Variation variation) {
    map_put(&product->variations, value,
            arena_copy(product->analysis->arena, &variation, sizeof variation));
}

static Variation joined(Variation a, Variation b) {
    return (Variation){a.loops | b.loops, a.is_carried || b.is_carried, a.is_fixed || b.is_fixed};
}

int product_loop_of(const Product *product, const Value *iv) {
    for (int i = 0; i < product->loop_count; i++)
        if (product->loops[i].iv == iv)
            return i;
    return NO_LOOP;
}

int product_sum_of(const Product *product, const Op *op) {
    for (int i = 0; i < product->sum_count; i++)
        if (product->sums[i].op == op)
            return i;
    return NO_LOOP;
}

double product_trips(const Product *product, LoopSet loops) {
    double trips = 1;
    for (int i = 0; i < product->loop_count; i++)
        if (loop_set_has(loops, i))
            trips *= (double)product->loops[i].trips;
    return trips;
}

static bool add_loop(Product *product, const Level *level, LoopSet enclosing) {
    if (product->loop_count == MAX_PRODUCT_LOOPS || !level->trips || level->is_unsigned ||
        !level_has_value_bounds(level) || !linear_is(level->span.step, 1) ||
        level->dim.iv->type->kind != TYPE_INDEX)
        return false;
    Interval trips = {linear_interval(level->trips).min,
                      linear_greatest(&product->analysis->linears, level->trips)};
    if (trips.max <= 0 || trips.min >= MAX_EXTENT)
        return false;
    int position = product->loop_count++;
    ProductLoop *loop = &product->loops[position];
    *loop = (ProductLoop){.op = level->op,
                          .iv = level->dim.iv,
                          .lower = level->dim.lower.value,
                          .upper = level->dim.upper.value,
                          .least_trips = trips.min > 0 ? trips.min : 0,
                          .most_trips = trips.max < MAX_EXTENT ? trips.max : INT64_MAX,
                          .enclosing = enclosing | loop_set_of(position)};
    /* Where the trips have a small bound, as in a tile, it is the full tiles that matter. */
    double mean = cost_trips(product->analysis, level->span).value;
    bool is_near_bound = 2 * mean > (double)loop->most_trips || mean >= (double)MAX_EXTENT;
    loop->trips = is_near_bound ? loop->most_trips : mean > 1 ? (int64_t)mean : 1;
    loop->trips = loop->trips < MAX_EXTENT ? loop->trips : MAX_EXTENT;
    set_variation(product, loop->iv, (Variation){.loops = loop_set_of(position)});
    return true;
}

/* `before` is NULL, or the op of the body that the writes in question precede. */
static bool may_be_written(const Product *product, const Op *load, const Op *before) {
    Analysis *analysis = product->analysis;
    const AccessVec *accesses = &product->nest->footprint.accesses;
    Access read = access_of(analysis, load);
    for (const Access *other = accesses->items; other < accesses->items + accesses->count; other++)
        if (access_writes(other) &&
            (!before || op_is_before(op_ancestor_in(other->op, product->body), before)) &&
            accesses_may_overlap(analysis, other, &read, product->nest->op))
            return true;
    return false;
}

bool product_load_is_stable(const Product *product, const Op *load) {
    return !may_be_written(product, load, NULL);
}

static bool can_evaluate_elsewhere(const Product *product, const Op *op) {
    if (op_is_load(op))
        return !may_be_written(product, op, op_ancestor_in(op, product->body));
    return op_is(op, OP_SCF_IF) || (op_has(op, PURE) && op->region_count == 0);
}

/* Of an op that is no loop of a sum, with all that its regions use. */
static Variation describe_op(Product *product, const Op *op) {
    Variation variation = {.is_fixed = !can_evaluate_elsewhere(product, op)};
    for (size_t i = 0; i < op->operand_count; i++)
        variation = joined(variation, product_variation(product, op_operand(op, i)));
    for (size_t i = 0; op_is(op, OP_SCF_IF) && i < op->region_count; i++) {
        const Block *block = op_region(op, i)->first;
        for (const Op *inner = block ? block->first : NULL; inner; inner = inner->next)
            variation = joined(variation, describe_op(product, inner));
    }
    for (size_t i = 0; i < op->result_count; i++)
        variation.is_fixed |= !scalar_type_is_supported(op_result(op, i)->type);
    for (size_t i = 0; i < op->result_count; i++)
        set_variation(product, op_result(op, i), variation);
    return variation;
}

static bool has_rectangular_bounds(Product *product, const Level *level) {
    Variation bounds = joined(product_variation(product, level->dim.lower.value),
                              product_variation(product, level->dim.upper.value));
    product->bounding_levels |= bounds.loops;
    return !bounds.is_carried && !bounds.is_fixed && bounds.loops >> product->level_count == 0;
}

static bool continues_outer_loop(const Op *loop) {
    const Op *outer = op_parent(loop);
    if (outer->result_count != loop->result_count)
        return false;
    for (size_t i = 0; i < loop->result_count; i++) {
        const Value *carried = op_body(outer)->args[1 + i];
        if (op_operand(loop, FOR_FIRST_INIT + i) != carried || carried->uses->next ||
            op_operand(op_body(outer)->last, i) != op_result(loop, i))
            return false;
    }
    return true;
}

static bool describe_sum_loop(Product *product, Op *loop, LoopSet enclosing) {
    if (loop->result_count == 0)
        return false;
    const Level *level = band_of(product->analysis, loop).levels;
    if (!add_loop(product, level, enclosing) || !has_rectangular_bounds(product, level))
        return false;
    ProductLoop *added = &product->loops[product->loop_count - 1];
    added->continues_outer = (added - 1)->op == op_parent(loop) && continues_outer_loop(loop);
    for (size_t i = 0; i < loop->result_count; i++) {
        if (!scalar_type_is_supported(op_result(loop, i)->type) ||
            product_variation(product, op_operand(loop, FOR_FIRST_INIT + i)).is_fixed)
            return false;
        set_variation(product, op_body(loop)->args[1 + i], (Variation){.is_carried = true});
        set_variation(product, op_result(loop, i), (Variation){.is_carried = true});
    }
    for (Op *op = op_body(loop)->first; op; op = op->next) {
        if (loop_is_sequential(op)) {
            if (!describe_sum_loop(product, op, added->enclosing))
                return false;
            continue;
        }
        Variation variation = describe_op(product, op);
        if (variation.is_fixed)
            return false;
        /* What may be undefined must not run unless the loops around it do. */
        if (op_is_speculatable(op))
            continue;
        for (int i = product->level_count; i < product->loop_count; i++)
            if (loop_set_has(added->enclosing, i) && product->loops[i].least_trips == 0)
                variation.loops |= loop_set_of(i);
        for (size_t i = 0; i < op->result_count; i++)
            set_variation(product, op_result(op, i), variation);
    }
    return true;
}

static bool add_sum(Product *product, Op *loop) {
    int first = product->loop_count;
    LoopSet bounding_levels = product->bounding_levels;
    if (product->sum_count == MAX_PRODUCT_SUMS || !describe_sum_loop(product, loop, 0)) {
        product->loop_count = first;
        product->bounding_levels = bounding_levels;
        return false;
    }
    product->sums[product->sum_count++] =
        (SumNest){loop, first, loop_set_of(product->loop_count) - loop_set_of(first)};
    return true;
}

bool product_find(Analysis *analysis, Nest *nest, Map *footprints, Product *product) {
    const Band *band = nest_band(analysis, nest);
    *product = (Product){.analysis = analysis,
                         .nest = nest,
                         .body = op_body(band->inner),
                         .variations.arena = analysis->arena,
                         .footprints = footprints};
    for (size_t i = 0; i < band->count; i++)
        if (!add_loop(product, &band->levels[i], 0))
            return false;
    product->level_count = product->loop_count;
    for (Op *op = product->body->first; op; op = op->next)
        if (!loop_is_sequential(op) || !add_sum(product, op))
            describe_op(product, op);
    if (product->sum_count == 0)
        return false;
    product->roles = contraction_of(analysis, nest, NULL).roles;
    return true;
}

OpVec product_formula(const Product *product, Value *value) {
    Arena *arena = product->analysis->arena;
    Map seen = {.arena = arena};
    OpVec ops = {0};
    ValueVec pending = {0};
    VEC_PUSH(arena, &pending, value);
    while (pending.count) {
        Value *next = pending.items[--pending.count];
        Op *root = value_op(next);
        if (!root || !value_is_inside(next, product->nest->op) || map_get(&seen, root))
            continue;
        for (Op *op = root; op; op = walk_next(root, op)) {
            map_put(&seen, op, op);
            VEC_PUSH(arena, &ops, op);
            for (size_t i = 0; i < op->operand_count; i++)
                VEC_PUSH(arena, &pending, op_operand(op, i));
        }
    }
    return ops;
}
