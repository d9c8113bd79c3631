/* Chooses where each buffer lives, for the C emitter (ir/placement.h).
 *
 *   a = alloc 1 MiB ... dealloc a         a = alloc {ploopt.offset = 0}
 *   b = alloc 1 MiB ... dealloc b    ->   b = alloc {ploopt.offset = 0}
 *   c = alloc 64 B  ... dealloc c         c = alloc {ploopt.stack}
 *
 * The function's workspace also holds those of the functions that it calls. It is as large as the
 * packing of its live ranges, each of which the program would have allocated anyway. */
#include "passes/place/place.h"

#include "analysis/alias.h"
#include "analysis/loop.h"
#include "ir/execution.h"
#include "ir/placement.h"
#include "ir/symbols.h"

/* The smallest stacks that threads commonly get have 512 KiB. */
enum {
    LARGEST_ARRAY = 64 * 1024,
    ARRAYS_AT_ONCE = 256 * 1024,
    ARRAYS_IF_NESTED = 1024,     /* in a function that both calls and is called */
    ARRAYS_IN_ALL = 1024 * 1024, /* an unoptimized build gives each array its own place */
    /* Untouched memory costs nothing, but a request for more than this might be refused. */
    LARGEST_IF_CONDITIONAL = 1 << 28,
};

typedef struct {
    Op *op;
    VEC(size_t) callers;
    size_t callees_left; /* calls to functions that are not placed yet */
    bool is_called, has_calls, is_placed;
} CallNode;

typedef struct {
    PassRun *run;
    Lifetimes *lifetimes;
    Map nodes; /* function -> CallNode */

    /* Of the function at hand */
    const CallNode *node;
    Map ranges; /* Op -> OpRange */
    LiveRangeVec shared, per_thread;
    int64_t stack_left, callee_per_thread;
    Aliases *aliases;
    Map freed; /* the Storages that some op may free */
} Placer;

typedef struct {
    int64_t stack_left;
    bool in_loop, in_threads, in_team, is_conditional;
} Surroundings;

static CallNode *callee_of(Placer *p, const Op *op) {
    if (!op_is(op, OP_FUNC_CALL) && !op_is(op, OP_FUNC_CONSTANT))
        return NULL;
    const Attr *name = op_attr(op, op_is(op, OP_FUNC_CALL) ? "callee" : "value");
    const Op *function = symbols_find(&p->lifetimes->symbols, op, name);
    return function ? map_get(&p->nodes, function) : NULL;
}

static OpRange range_of(const Placer *p, const Op *op) {
    return *(OpRange *)map_get(&p->ranges, op);
}

/* The op of its own block with which the buffer dies, or NULL. */
static const Op *end_of_life(Placer *p, const Op *allocation) {
    const Block *block = allocation->block;
    if (op_is(allocation, OP_MEMREF_ALLOC))
        return dealloc_in_block(op_result(allocation, 0));
    OpVec users = {0};
    const Op *last =
        buffer_stays_local(p->lifetimes, op_result(allocation, 0), &users) ? allocation : NULL;
    for (size_t i = 0; last && i < users.count; i++) {
        const Op *step = op_ancestor_in(users.items[i], block);
        if (!step || range_of(p, step).first > range_of(p, last).first)
            last = step;
    }
    if (last || block != block->region->first || !region_is_alloca_scope(block->region))
        return last;
    return block->region->last->last;
}

static void note_frees(Placer *p, const Op *function) {
    for (const Op *op = function; op; op = walk_next(function, op)) {
        const uint8_t *effects =
            op_is(op, OP_FUNC_CALL) ? facts_call_effects(p->run->facts, op) : NULL;
        for (size_t i = 0; i < op->operand_count; i++) {
            bool may_free = op_has(op, FREES) || op_is(op, OP_MEMREF_REALLOC) ||
                            op_is(op, OP_MEMREF_EXTRACT_ALIGNED_POINTER_AS_INDEX) ||
                            (op_is(op, OP_FUNC_CALL) && (!effects || effects[i] & EFFECT_FREE));
            Storage *storage = may_free && type_is_memref(op_operand(op, i)->type)
                                   ? aliases_storage(p->aliases, op_operand(op, i))
                                   : NULL;
            if (storage)
                map_put(&p->freed, storage, storage);
        }
    }
}

static const Storage *storage_of(Placer *p, Value *memref) {
    if (!p->aliases) {
        p->aliases = aliases_compute(p->run->facts, p->run->arena, p->node->op);
        note_frees(p, p->node->op);
    }
    return aliases_storage(p->aliases, memref);
}

/* Whether a buffer that flows through regions or branches is neither freed nor let out. */
static bool is_leaked(Placer *p, const Op *allocation) {
    const Storage *storage = storage_of(p, op_result(allocation, 0));
    return storage && !storage->is_exposed && !storage->is_visible && !map_get(&p->freed, storage);
}

static void place_buffer(Placer *p, Op *op, Surroundings *around) {
    const Op *end = end_of_life(p, op);
    bool is_alloca = op_is(op, OP_MEMREF_ALLOCA),
         may_recur = p->node->callees_left && p->node->is_called;
    int64_t bytes =
        alignment_of(op) > BUFFER_ALIGNMENT ? DYNAMIC : stored_buffer_bytes(op_result(op, 0)->type);
    PlaceKind kind = is_alloca || (!end && is_leaked(p, op)) ? PLACE_FRAME : PLACE_HEAP;
    if (end && bytes >= 0 && bytes <= LARGEST_ARRAY && bytes <= around->stack_left &&
        bytes <= p->stack_left) {
        kind = PLACE_STACK;
        around->stack_left -= bytes;
        p->stack_left -= bytes;
    } else if (end) {
        /* It stays so if the workspace has no room. */
        kind = around->in_loop ? PLACE_REUSED : kind;
        if (bytes >= 0 && !may_recur &&
            bytes <= (around->is_conditional ? LARGEST_IF_CONDITIONAL : INT64_MAX / 2)) {
            bytes = (bytes / BUFFER_ALIGNMENT + 1) * BUFFER_ALIGNMENT;
            VEC_PUSH(
                p->run->arena, around->in_threads ? &p->per_thread : &p->shared,
                (LiveRange){op, {range_of(p, op).first, range_of(p, end).last}, bytes, false, 0});
        }
    }
    p->run->changes += end || kind != PLACE_HEAP;
    buffer_location_set(p->run->cx, op, (BufferLocation){kind, 0});
}

/* Threads that call a function at once each let it allocate its own workspace. */
static void place_call(Placer *p, Op *call, const Surroundings *around) {
    const CallNode *callee = callee_of(p, call);
    Workspace workspace = callee && callee->is_placed ? workspace_of(callee->op) : (Workspace){0};
    if (workspace_is_empty(workspace) || around->in_threads || around->in_team ||
        (around->is_conditional && workspace.shared > LARGEST_IF_CONDITIONAL))
        return;
    VEC_PUSH(p->run->arena, &p->shared,
             (LiveRange){call, range_of(p, call), workspace.shared, workspace.per_thread > 0, 0});
    if (workspace.per_thread > p->callee_per_thread)
        p->callee_per_thread = workspace.per_thread;
}

static void place_in_region(Placer *p, const Region *region, Surroundings around) {
    const Op *parent = region->op;
    Execution execution = execution_of(parent);
    around.in_loop |= op_is_loop(parent);
    around.in_threads |= execution.threaded > 0;
    around.in_team |= execution.is_team;
    around.is_conditional |= parent != p->node->op || region->first != region->last;
    for (const Block *block = region->first; block; block = block->next) {
        for (Op *op = block->first; op; op = op->next) {
            if ((op_is(op, OP_MEMREF_ALLOC) || op_is(op, OP_MEMREF_ALLOCA)) &&
                buffer_location(op).kind != PLACE_RESULT)
                place_buffer(p, op, &around);
            else if (op_is(op, OP_FUNC_CALL))
                place_call(p, op, &around);
            for (size_t i = 0;
                 i < op->region_count && !op_has(op, ISOLATED) && op_kind(op) != OP_UNKNOWN; i++)
                place_in_region(p, op_region(op, i), around);
        }
    }
}

/* Whether bufferize handed the tensor a buffer that is the function's own on every path. */
static bool owns_buffer(Placer *p, const Op *to_tensor) {
    return op_attr(to_tensor, "writable") && !op_result(to_tensor, 0)->uses->next &&
           buffer_is_own(p->lifetimes, op_operand(to_tensor, 0));
}

/* A returned tensor is computed where the caller wants it. With several blocks, another return
 * might need the buffer's old contents, or that place for another value. */
static void place_results(Placer *p, Op *function) {
    const Block *body = op_body(function);
    for (size_t i = 0; !body->next && i < body->last->operand_count; i++) {
        Value *tensor = op_operand(body->last, i);
        Op *origin = tensor_origin(tensor);
        BufferLocation result = {PLACE_RESULT, (int64_t)i};
        if (op_is(origin, OP_MEMREF_ALLOC) && buffer_location(origin).kind == PLACE_HEAP &&
            !dealloc_in_block(op_result(origin, 0)))
            buffer_location_set(p->run->cx, origin, result);
        else if (origin && origin->region_count && owns_buffer(p, value_op(tensor)))
            buffer_location_set(p->run->cx, value_op(tensor), result);
    }
}

static int64_t pack(Placer *p, LiveRangeVec ranges, PlaceKind kind) {
    int64_t bytes = assign_offsets(p->run->arena, ranges);
    for (size_t i = 0; i < ranges.count; i++)
        if (ranges.items[i].offset != NO_ROOM)
            buffer_location_set(p->run->cx, ranges.items[i].op,
                                (BufferLocation){kind, ranges.items[i].offset});
    return bytes;
}

static void place_function(Placer *p, CallNode *node) {
    PassRun *run = p->run;
    place_tensors(p->lifetimes, node->op);
    tighten_lifetimes(p->lifetimes, node->op);
    *p = (Placer){run,
                  p->lifetimes,
                  p->nodes,
                  node,
                  number_ops(run->arena, node->op),
                  .stack_left =
                      node->is_called && node->has_calls ? ARRAYS_IF_NESTED : ARRAYS_IN_ALL,
                  .freed = {.arena = run->arena}};
    place_results(p, node->op);
    place_in_region(p, op_region(node->op, 0), (Surroundings){.stack_left = ARRAYS_AT_ONCE});
    Workspace workspace = {pack(p, p->shared, PLACE_WORKSPACE),
                           pack(p, p->per_thread, PLACE_THREAD)};
    if (p->callee_per_thread > workspace.per_thread)
        workspace.per_thread = p->callee_per_thread;
    workspace_set(run->cx, node->op, workspace);
    node->is_placed = true;
    if (!workspace_is_empty(workspace) && !function_is_outlined(node->op))
        pass_explain(run, node->op,
                     "its temporaries share a workspace of %lld bytes, and %lld for each thread",
                     (long long)workspace.shared, (long long)workspace.per_thread);
}

static CallNode *build_call_graph(Placer *p, OpVec functions) {
    CallNode *nodes = ARENA_ARRAY(p->run->arena, CallNode, functions.count);
    for (size_t i = 0; i < functions.count; i++)
        map_put(&p->nodes, nodes[i].op = functions.items[i], &nodes[i]);
    for (size_t i = 0; i < functions.count; i++) {
        for (const Op *op = nodes[i].op; op; op = walk_next(nodes[i].op, op)) {
            CallNode *callee = callee_of(p, op);
            nodes[i].has_calls |= op_is(op, OP_FUNC_CALL) || op_is(op, OP_FUNC_CALL_INDIRECT);
            nodes[i].callees_left += callee || op_is(op, OP_FUNC_CALL_INDIRECT);
            if (callee) {
                callee->is_called = true;
                VEC_PUSH(p->run->arena, &callee->callers, i);
            }
        }
    }
    return nodes;
}

/* Callees first. What is left then may reach a cycle of calls. */
static void run_place(PassRun *run, Op *module) {
    Lifetimes lifetimes = {run, .symbols = {{.arena = run->arena}},
                           .origins = {.arena = run->arena}};
    Placer placer = {run, &lifetimes, .nodes = {.arena = run->arena}};
    OpVec functions = functions_with_bodies(run->arena, module);
    CallNode *nodes = build_call_graph(&placer, functions);
    VEC(size_t) ready = {0};
    for (size_t i = 0; i < functions.count; i++)
        if (nodes[i].callees_left == 0)
            VEC_PUSH(run->arena, &ready, i);
    for (size_t i = 0; i < ready.count; i++) {
        CallNode *node = &nodes[ready.items[i]];
        place_function(&placer, node);
        for (size_t j = 0; j < node->callers.count; j++)
            if (--nodes[node->callers.items[j]].callees_left == 0)
                VEC_PUSH(run->arena, &ready, node->callers.items[j]);
    }
    for (size_t i = 0; i < functions.count; i++)
        if (!nodes[i].is_placed)
            place_function(&placer, &nodes[i]);
}

const PassInfo place_pass = {
    .name = "place",
    .summary = "put each temporary on the stack or in one workspace, and free those that leak",
    .change_noun = "buffers placed",
    .keeps_execution = true,
    .is_for_cpus = true,
    .run_module = run_place,
};
