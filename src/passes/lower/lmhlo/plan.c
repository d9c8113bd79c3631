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
    Task *writer; /* the last */
    const Task *storer;
    bool is_input; /* its earlier contents are read */
} Holding;

/* What the run does with one Storage. */
typedef struct {
    const Value *first;
    bool has_other_names, is_written;
} Memory;

typedef struct {
    Lowering *lowering;
    Arena *arena;
    Shapes *shapes;
    Map holding_of, memory_of;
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

static Holding *holding_of(Planner *p, const Value *buffer) {
    return entry_of(p, &p->holding_of, buffer, sizeof(Holding));
}

/* The plan follows buffers by their values, so memory that is written must have just one. */
static void note_access(Planner *p, Value *buffer, bool writes) {
    Aliases *aliases = p->lowering->analysis->aliases;
    const Storage *storage = aliases_storage(aliases, buffer);
    if (!storage || (writes && !aliases_is_injective(aliases, buffer))) {
        p->plan.is_safe = false;
        return;
    }
    Memory *memory = entry_of(p, &p->memory_of, storage, sizeof(Memory));
    if (!memory->first)
        memory->first = buffer;
    memory->has_other_names |= memory->first != buffer;
    memory->is_written |= writes;
    p->plan.is_safe &= !memory->has_other_names || !memory->is_written;
}

/* Such an op reads elements that it has written itself, which no producer computes. */
static bool overwrites_own_input(Planner *p, const Task *task) {
    const Op *op = task->op;
    for (size_t i = 0; i < lmhlo_first_output(op); i++)
        if (holding_of(p, op_operand(op, i))->writer == task &&
            (reading_of(op, i) != READ_IN_STEP || op_is(op, OP_LMHLO_REDUCE)))
            return true;
    return false;
}

static void start_task(Planner *p, Task *task, Op *op) {
    size_t first_output = lmhlo_first_output(op);
    *task = (Task){.op = op, .producers = ARENA_ARRAY(p->arena, Task *, first_output)};
    for (size_t i = 0; i < op->operand_count; i++) {
        Holding *holding = holding_of(p, op_operand(op, i));
        holding->uses++;
        if (i >= first_output) {
            holding->writer = task;
            note_access(p, op_operand(op, i), true);
        } else if (reading_of(op, i) != READ_NEVER) {
            task->producers[i] = holding->writer;
            holding->is_input |= !holding->writer;
            note_access(p, op_operand(op, i), false);
        }
    }
    p->plan.is_safe &= !overwrites_own_input(p, task);
}

/* The uses are counted once, before any of them has become loads and stores. */
static bool is_temporary(Planner *p, Value *buffer) {
    const Holding *holding = holding_of(p, buffer);
    if (holding->is_input || !value_op(buffer) || !op_has(value_op(buffer), ALLOCATES))
        return false;
    return holding->uses == *(size_t *)map_get(&p->lowering->content_uses, buffer);
}

static Spot *make_spot(Planner *p, PlannedNest *nest, unsigned guard_count) {
    Spot spot = {.nest = nest, .guard_count = guard_count, .demand_of.arena = p->arena};
    return arena_copy(p->arena, &spot, sizeof spot);
}

static Demand *demand(Planner *p, Task *task, Spot *spot) {
    Demand *demand = entry_of(p, &spot->demand_of, task, sizeof(Demand));
    if (!demand->task) {
        *demand = (Demand){.task = task, .spot = spot};
        VEC_PUSH(p->arena, &task->demands, demand);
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

/* At best one whose every iteration computes the task anyway. */
static PlannedNest *find_nest(Planner *p, const Task *task) {
    for (size_t i = 0; i < task->demands.count; i++) {
        const Spot *spot = task->demands.items[i]->spot;
        if (spot == spot->nest->iteration)
            return spot->nest;
    }
    for (size_t i = 1; i <= p->plan.nests.count && i <= MAX_NESTS_TRIED; i++) {
        PlannedNest *nest = p->plan.nests.items[p->plan.nests.count - i];
        if (can_join(p, nest, task->op))
            return nest;
    }
    return NULL;
}

static PlannedNest *make_nest(Planner *p, const Op *root) {
    PlannedNest *nest = ARENA_NEW(p->arena, PlannedNest);
    *nest = (PlannedNest){.number = p->plan.nests.count,
                          .space = space_of_root(root),
                          .iteration = make_spot(p, nest, 0),
                          .prologue = make_spot(p, nest, 0)};
    VEC_PUSH(p->arena, &p->plan.nests, nest);
    return nest;
}

static void make_root(Planner *p, Task *task, bool must_load) {
    const Op *op = task->op;
    PlannedNest *nest = must_load ? NULL : find_nest(p, task);
    if (!nest) {
        nest = make_nest(p, op);
        task->is_loaded = true;
        task->demands.count = 0;
    }
    task->nest = nest;
    if (op_is(op, OP_LMHLO_REDUCE)) {
        nest->space = space_of_root(op);
        nest->has_reduction = true;
    }
    Demand *root = demand(p, task, nest->iteration);
    VEC_PUSH(p->arena, &nest->roots, root);
    for (size_t i = lmhlo_first_output(op); i < op->operand_count; i++) {
        Holding *holding = holding_of(p, op_operand(op, i));
        p->plan.is_safe &= !holding->storer;
        holding->storer = task;
    }
}

static bool must_be_loaded(const Task *task) {
    if (task->is_listed || (op_is(task->op, OP_LMHLO_REDUCE) && task->demands.count > 0))
        return true;
    bool has_producer = false;
    for (size_t i = 0; i < lmhlo_first_output(task->op); i++)
        has_producer |= task->producers[i] != NULL;
    if (has_producer && task->demands.count > MAX_DEMANDS)
        return true;
    for (size_t i = 0; i < task->demands.count; i++)
        if (task->demands.items[i]->spot->guard_count == MAX_GUARDS &&
            reading_of(task->op, 0) == READ_GUARDED)
            return true;
    return false;
}

static bool must_be_stored(Planner *p, const Task *task) {
    bool is_needed = false;
    for (size_t i = lmhlo_first_output(task->op); i < task->op->operand_count; i++) {
        Value *output = op_operand(task->op, i);
        if (holding_of(p, output)->writer != task)
            continue;
        if (is_temporary(p, output))
            VEC_PUSH(p->arena, &p->plan.temporaries, output);
        else
            is_needed = true;
    }
    return is_needed;
}

static Spot *spot_of_input(Planner *p, Spot *spot, Reading reading) {
    switch (reading) {
    case READ_IN_STEP:
        return spot;
    case READ_ELSEWHERE:
    case READ_GUARDED:
        return make_spot(p, spot->nest, spot->guard_count + (reading == READ_GUARDED));
    case READ_INITIAL:
        return spot->nest->prologue;
    default:
        return NULL;
    }
}

static void pass_on(Planner *p, Demand *wanted) {
    const Task *task = wanted->task;
    size_t input_count = lmhlo_first_output(task->op);
    VEC_PUSH(p->arena, &wanted->spot->nest->demands, wanted);
    wanted->inputs = ARENA_ARRAY(p->arena, Spot *, input_count);
    for (size_t i = 0; i < input_count; i++) {
        wanted->inputs[i] = spot_of_input(p, wanted->spot, reading_of(task->op, i));
        if (task->producers[i] && wanted->inputs[i])
            demand(p, task->producers[i], wanted->inputs[i]);
        else if (task->producers[i])
            task->producers[i]->is_listed = true;
    }
}

/* A buffer's earlier contents must be read in an earlier nest than the one that overwrites them, or
 * by the very iteration that does. */
static bool reads_in_time(Planner *p, const Demand *wanted) {
    const Op *op = wanted->task->op;
    for (size_t i = 0; i < lmhlo_first_output(op); i++) {
        const Task *storer = holding_of(p, op_operand(op, i))->storer;
        if (!storer || wanted->task->producers[i] || reading_of(op, i) == READ_NEVER)
            continue;
        bool is_in_place =
            wanted->inputs[i] == storer->nest->iteration && !op_is(storer->op, OP_LMHLO_REDUCE);
        if (!is_in_place && wanted->spot->nest->number <= storer->nest->number)
            return false;
    }
    return true;
}

Plan plan_nests(Lowering *lowering, Shapes *shapes, Op *const *ops, size_t count) {
    Arena *arena = lowering->run->arena;
    Planner p = {lowering, arena, shapes, {.arena = arena}, {.arena = arena}, {.is_safe = true}};
    Task *tasks = ARENA_ARRAY(arena, Task, count);
    for (size_t i = 0; i < count; i++)
        start_task(&p, &tasks[i], ops[i]);
    if (!p.plan.is_safe && count > 1)
        return p.plan;
    for (size_t i = count; i-- > 0;) {
        Task *task = &tasks[i];
        bool must_load = must_be_loaded(task);
        if (must_be_stored(&p, task) || must_load)
            make_root(&p, task, must_load);
        for (size_t k = 0; k < task->demands.count; k++)
            pass_on(&p, task->demands.items[k]);
    }
    for (size_t i = 0; i < count; i++)
        for (size_t k = 0; k < tasks[i].demands.count; k++)
            p.plan.is_safe &= reads_in_time(&p, tasks[i].demands.items[k]);
    return p.plan;
}
