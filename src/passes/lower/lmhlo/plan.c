/* Goes through the run backwards, so that all the demands on an op are known when its turn comes,
 * and a nest that is made later can run earlier. */
#include "passes/lower/lmhlo/plan.h"

#include "passes/lower/lmhlo/scalars.h"

/* Past either of the first two an op is stored and loaded: chains of stencils would otherwise
 * multiply the code, and chains of pads nest it without end. */
enum { MAX_DEMANDS = 16, MAX_GUARDS = 6, MAX_NESTS_TRIED = 8 };

/* What the run does with one buffer. */
typedef struct {
    size_t uses;
    PlannedOp *writer; /* the last */
    const PlannedOp *storer;
    bool is_input; /* its earlier contents are read */
} BufferUsage;

/* What the run does with one Storage. */
typedef struct {
    const Value *first;
    bool has_other_names, is_written;
} StorageUsage;

typedef struct {
    Lowering *lowering;
    Arena *arena;
    Shapes *shapes;
    Map usage_of, memory_of;
    Plan plan;
} Planner;

Reading reading_of(const Op *op, size_t operand) {
    switch (op_kind(op)) {
    case OP_LMHLO_REDUCE:
        return operand < op->operand_count / 3 ? READ_IN_STEP : READ_INITIAL;
    case OP_LMHLO_SELECT:
        return op_operand(op, operand)->type->rank == lmhlo_result(op)->type->rank ? READ_IN_STEP
                                                                                   : READ_ELSEWHERE;
    case OP_LMHLO_CONCATENATE:
        return READ_GUARDED;
    case OP_LMHLO_DYNAMIC_PAD:
        return operand < 2 ? READ_GUARDED : operand == 3 ? READ_NEVER : READ_LIST;
    case OP_LMHLO_REAL_DYNAMIC_SLICE:
        return operand == 0 ? READ_ELSEWHERE : operand == 2 ? READ_NEVER : READ_LIST;
    case OP_LMHLO_DYNAMIC_IOTA:
        return READ_NEVER;
    default:
        if (op_is_pointwise(op))
            return READ_IN_STEP;
        return operand > 0 ? READ_NEVER : lmhlo_is_reshape(op) ? READ_IN_STEP : READ_ELSEWHERE;
    }
}

static void *entry_of(Planner *p, Map *map, const void *key, size_t size) {
    void **slot = map_slot(map, key);
    if (!*slot)
        *slot = arena_alloc(p->arena, size);
    return *slot;
}

static BufferUsage *usage_of(Planner *p, const Value *buffer) {
    return entry_of(p, &p->usage_of, buffer, sizeof(BufferUsage));
}

/* The plan follows buffers by their values, so memory that is written must have just one. */
static void note_access(Planner *p, Value *buffer, bool writes) {
    Aliases *aliases = p->lowering->analysis->aliases;
    const Storage *storage = aliases_storage(aliases, buffer);
    if (!storage || (writes && !aliases_is_injective(aliases, buffer))) {
        p->plan.is_safe = false;
        return;
    }
    StorageUsage *memory = entry_of(p, &p->memory_of, storage, sizeof(StorageUsage));
    if (!memory->first)
        memory->first = buffer;
    memory->has_other_names |= memory->first != buffer;
    memory->is_written |= writes;
    p->plan.is_safe &= !memory->has_other_names || !memory->is_written;
}

/* Such an op reads elements that it has written itself, which no producer computes. */
static bool overwrites_own_input(Planner *p, const PlannedOp *planned) {
    const Op *op = planned->op;
    for (size_t i = 0; i < lmhlo_first_output(op); i++)
        if (usage_of(p, op_operand(op, i))->writer == planned &&
            (reading_of(op, i) != READ_IN_STEP || op_is(op, OP_LMHLO_REDUCE)))
            return true;
    return false;
}

static void start_op(Planner *p, PlannedOp *planned, Op *op) {
    size_t first_output = lmhlo_first_output(op);
    *planned = (PlannedOp){.op = op, .producers = ARENA_ARRAY(p->arena, PlannedOp *, first_output)};
    for (size_t i = 0; i < op->operand_count; i++) {
        BufferUsage *usage = usage_of(p, op_operand(op, i));
        usage->uses++;
        if (i >= first_output) {
            usage->writer = planned;
            note_access(p, op_operand(op, i), true);
        } else if (reading_of(op, i) != READ_NEVER) {
            planned->producers[i] = usage->writer;
            usage->is_input |= !usage->writer;
            note_access(p, op_operand(op, i), false);
        }
    }
    p->plan.is_safe &= !overwrites_own_input(p, planned);
}

/* The uses are counted once, before any of them has become loads and stores. */
static bool is_temporary(Planner *p, Value *buffer) {
    const BufferUsage *usage = usage_of(p, buffer);
    if (usage->is_input || !value_op(buffer) || !op_has(value_op(buffer), ALLOCATES))
        return false;
    return usage->uses == *(size_t *)map_get(&p->lowering->content_uses, buffer);
}

static ElementIndex *make_index(Planner *p, PlannedNest *nest, unsigned guard_count) {
    ElementIndex index = {.nest = nest, .guard_count = guard_count, .demand_of.arena = p->arena};
    return arena_copy(p->arena, &index, sizeof index);
}

static Demand *demand(Planner *p, PlannedOp *planned, ElementIndex *index) {
    Demand *demand = entry_of(p, &index->demand_of, planned, sizeof(Demand));
    if (!demand->planned) {
        *demand = (Demand){.planned = planned, .index = index};
        VEC_PUSH(p->arena, &planned->demands, demand);
    }
    return demand;
}

static Value *space_of_root(const Op *op) {
    return op_is(op, OP_LMHLO_REDUCE) ? op_operand(op, 0) : lmhlo_result(op);
}

static bool can_join(Planner *p, const PlannedNest *nest, const Op *op) {
    return nest->has_reduction && op_is(op, OP_LMHLO_REDUCE)
               ? shapes_same_shape(p->shapes, nest->space, space_of_root(op))
               : shapes_same_count(p->shapes, nest->space, space_of_root(op));
}

/* At best one whose every iteration computes the op anyway. */
static PlannedNest *find_nest(Planner *p, const PlannedOp *planned) {
    for (size_t i = 0; i < planned->demands.count; i++) {
        const ElementIndex *index = planned->demands.items[i]->index;
        if (index == index->nest->iteration)
            return index->nest;
    }
    for (size_t i = 1; i <= p->plan.nests.count && i <= MAX_NESTS_TRIED; i++) {
        PlannedNest *nest = p->plan.nests.items[p->plan.nests.count - i];
        if (can_join(p, nest, planned->op))
            return nest;
    }
    return NULL;
}

static PlannedNest *make_nest(Planner *p, const Op *root) {
    PlannedNest *nest = ARENA_NEW(p->arena, PlannedNest);
    *nest = (PlannedNest){.number = p->plan.nests.count,
                          .space = space_of_root(root),
                          .iteration = make_index(p, nest, 0),
                          .prologue = make_index(p, nest, 0)};
    VEC_PUSH(p->arena, &p->plan.nests, nest);
    return nest;
}

static void make_root(Planner *p, PlannedOp *planned, bool must_load) {
    const Op *op = planned->op;
    PlannedNest *nest = must_load ? NULL : find_nest(p, planned);
    if (!nest) {
        nest = make_nest(p, op);
        planned->is_loaded = true;
        planned->demands.count = 0;
    }
    planned->nest = nest;
    if (op_is(op, OP_LMHLO_REDUCE)) {
        nest->space = space_of_root(op);
        nest->has_reduction = true;
    }
    Demand *root = demand(p, planned, nest->iteration);
    VEC_PUSH(p->arena, &nest->roots, root);
    for (size_t i = lmhlo_first_output(op); i < op->operand_count; i++) {
        BufferUsage *usage = usage_of(p, op_operand(op, i));
        p->plan.is_safe &= !usage->storer;
        usage->storer = planned;
    }
}

static bool must_be_loaded(const PlannedOp *planned) {
    if (planned->is_listed || (op_is(planned->op, OP_LMHLO_REDUCE) && planned->demands.count > 0))
        return true;
    bool has_producer = false;
    for (size_t i = 0; i < lmhlo_first_output(planned->op); i++)
        has_producer |= planned->producers[i] != NULL;
    if (has_producer && planned->demands.count > MAX_DEMANDS)
        return true;
    for (size_t i = 0; i < planned->demands.count; i++)
        if (planned->demands.items[i]->index->guard_count == MAX_GUARDS &&
            reading_of(planned->op, 0) == READ_GUARDED)
            return true;
    return false;
}

static bool must_be_stored(Planner *p, const PlannedOp *planned) {
    bool is_needed = false;
    for (size_t i = lmhlo_first_output(planned->op); i < planned->op->operand_count; i++) {
        Value *output = op_operand(planned->op, i);
        if (usage_of(p, output)->writer != planned)
            continue;
        if (is_temporary(p, output))
            VEC_PUSH(p->arena, &p->plan.temporaries, output);
        else
            is_needed = true;
    }
    return is_needed;
}

static ElementIndex *index_of_input(Planner *p, ElementIndex *index, Reading reading) {
    switch (reading) {
    case READ_IN_STEP:
        return index;
    case READ_ELSEWHERE:
    case READ_GUARDED:
        return make_index(p, index->nest, index->guard_count + (reading == READ_GUARDED));
    case READ_INITIAL:
        return index->nest->prologue;
    default:
        return NULL;
    }
}

static void pass_on(Planner *p, Demand *wanted) {
    const PlannedOp *planned = wanted->planned;
    size_t input_count = lmhlo_first_output(planned->op);
    VEC_PUSH(p->arena, &wanted->index->nest->demands, wanted);
    wanted->inputs = ARENA_ARRAY(p->arena, ElementIndex *, input_count);
    for (size_t i = 0; i < input_count; i++) {
        wanted->inputs[i] = index_of_input(p, wanted->index, reading_of(planned->op, i));
        if (planned->producers[i] && wanted->inputs[i])
            demand(p, planned->producers[i], wanted->inputs[i]);
        else if (planned->producers[i])
            planned->producers[i]->is_listed = true;
    }
}

/* A buffer's earlier contents must be read in an earlier nest than the one that overwrites them, or
 * by the very iteration that does. */
static bool reads_in_time(Planner *p, const Demand *wanted) {
    const Op *op = wanted->planned->op;
    for (size_t i = 0; i < lmhlo_first_output(op); i++) {
        const PlannedOp *storer = usage_of(p, op_operand(op, i))->storer;
        if (!storer || wanted->planned->producers[i] || reading_of(op, i) == READ_NEVER)
            continue;
        bool is_in_place =
            wanted->inputs[i] == storer->nest->iteration && !op_is(storer->op, OP_LMHLO_REDUCE);
        if (!is_in_place && wanted->index->nest->number <= storer->nest->number)
            return false;
    }
    return true;
}

Plan plan_nests(Lowering *lowering, Shapes *shapes, Op *const *ops, size_t count) {
    Arena *arena = lowering->run->arena;
    Planner p = {lowering, arena, shapes, {.arena = arena}, {.arena = arena}, {.is_safe = true}};
    PlannedOp *planned_ops = ARENA_ARRAY(arena, PlannedOp, count);
    for (size_t i = 0; i < count; i++)
        start_op(&p, &planned_ops[i], ops[i]);
    if (!p.plan.is_safe && count > 1)
        return p.plan;
    for (size_t i = count; i-- > 0;) {
        PlannedOp *planned = &planned_ops[i];
        bool must_load = must_be_loaded(planned);
        if (must_be_stored(&p, planned) || must_load)
            make_root(&p, planned, must_load);
        for (size_t k = 0; k < planned->demands.count; k++)
            pass_on(&p, planned->demands.items[k]);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < planned_ops[i].demands.count; k++)
            p.plan.is_safe &= reads_in_time(&p, planned_ops[i].demands.items[k]);
    return p.plan;
}
