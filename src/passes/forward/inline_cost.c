/* Weighs a producer's formula, run at each load, against one run and a trip through memory. */
#include "passes/forward/producer.h"

#include "analysis/locality.h"

/* A sum in its written order can't use vectors, but waits long enough to hide a few ops. */
enum { NEAR_STORE_COST = 2, FAR_LOAD_COST = 8, HIDDEN_BY_LATENCY = 4, LANES = 4 };

static double runs_in(Analysis *analysis, const Op *op, const Block *block) {
    double runs = 1;
    while (op->block != block) {
        op = op_parent(op);
        if (!op_is_loop(op)) {
            runs *= op_iterates(op) ? ASSUMED_SIZE : 1;
            continue;
        }
        Loop loop = loop_view(analysis->arena, op);
        for (size_t d = 0; d < loop.dim_count; d++) {
            Span span = linear_span(&analysis->linears, &loop, d);
            Level level = {.trips = span_trip_count(&analysis->linears, span)};
            runs *= (double)level_estimated_trips(&level);
        }
    }
    return runs;
}

static double access_cost(const Access *access, const Op *place) {
    const Op *loop = op_enclosing_loop(place);
    if (!loop || loop_dim_count(loop) == 0)
        return 1;
    Stride stride = access_stride(access, op_body(loop)->args[loop_dim_count(loop) - 1]);
    return stride == STRIDE_FAR ? FAR_LOAD_COST : stride == STRIDE_UNIT ? 1 : 0;
}

/* Of an op of the formula, at a consumer, or where it stands if that is NULL. */
static double formula_op_cost(Analysis *analysis, const Producer *p, const Op *op,
                              const Consumer *consumer) {
    if (!op_is_load(op))
        return (double)op_arithmetic_cost(op);
    Access access = access_of(analysis, op);
    if (!consumer || !access.subscripts)
        return access_cost(&access, op);
    const Linear **moved = ARENA_ARRAY(analysis->arena, const Linear *, access_rank(&access));
    for (size_t d = 0; d < access_rank(&access); d++) {
        moved[d] = linear_substitute(&analysis->linears, access.subscripts[d], LIST_OF(p->ivs),
                                     consumer->point);
        for (size_t i = 0; moved[d] && i < moved[d]->count; i++)
            if (moved[d]->terms[i].atom->kind == ATOM_QUOTIENT)
                return FUNCTION_COST;
        if (!moved[d] || !linear_is_invariant(moved[d], p->nest))
            return FAR_LOAD_COST;
    }
    access.subscripts = moved;
    return access_cost(&access, consumer->load.op);
}

/* Of the ops that would go from the producer, as nothing else there needs them. */
static double saved_cost(Analysis *analysis, const Producer *p) {
    Map goes = {.arena = analysis->arena};
    double cost = 0;
    map_put(&goes, p->store.op, p->store.op);
    for (size_t i = p->formula.count; i-- > 0;) {
        Op *op = p->formula.items[i];
        const Use *use = op_result(op, 0)->uses;
        while (use && map_get(&goes, use->user))
            use = use->next;
        if (use)
            continue;
        map_put(&goes, op, op);
        cost += formula_op_cost(analysis, p, op, NULL);
    }
    return cost;
}

static bool is_scalar_loop(const Op *loop, bool fast_math) {
    return !fast_math && (op_is(loop, OP_SCF_FOR) || op_is(loop, OP_AFFINE_FOR));
}

/* A small copy of part of a large buffer is there to stay in the cache. */
static bool gathers(const Producer *p) {
    return p->formula.count == 1 && op_is_load(p->formula.items[0]) &&
           estimated_bytes(op_memref(p->formula.items[0])->type) >
               estimated_bytes(p->store.base->type);
}

bool inlining_pays(Analysis *analysis, const Producer *p, bool fast_math) {
    double runs = runs_in(analysis, p->store.op, p->nest->block), added = 0;
    double bytes = runs * (double)type_byte_size(p->store.base->type->element);
    bool was_scalar = is_scalar_loop(op_enclosing_loop(p->store.op), fast_math);
    for (size_t i = 0; i < p->consumers.count; i++) {
        const Consumer *consumer = &p->consumers.items[i];
        const Op *load = consumer->load.op;
        double cost = 0;
        for (size_t k = 0; k < p->formula.count; k++)
            cost += formula_op_cost(analysis, p, p->formula.items[k], consumer);
        if (!was_scalar && cost > HIDDEN_BY_LATENCY &&
            is_scalar_loop(op_enclosing_loop(load), fast_math))
            cost += (cost - HIDDEN_BY_LATENCY) * (LANES - 1);
        /* Blocking may change which loop is innermost, so what looks free here is not. */
        double least = (double)(p->formula.count > 1 || gathers(p));
        cost -= access_cost(&consumer->load, load);
        added += (cost > least ? cost : least) * runs_in(analysis, load, p->nest->block);
    }
    double store_cost = bytes > NEAR_CACHE_BYTES ? MEMORY_COST : NEAR_STORE_COST;
    return added <= runs * (saved_cost(analysis, p) + store_cost);
}
