/* Traces the nests and buffers of the input into the result. */
#include "emit/dot/graph.h"

#include "analysis/fusion.h"

typedef struct {
    Graph graph;
    Analysis *before, *after;
    Arena *arena;
    Map nest_at; /* place -> NestNode */
} Tracer;

/* One address for each place in the source, to serve as a key. */
static const Name *place_of(const Tracer *t, const Op *op) {
    return context_name(t->before->cx, (Text){(const char *)&op->offset, sizeof op->offset});
}

/* Integer ops and constants are merged and moved between nests, and a loop outlives the work that
 * it came with, so they tell no origin. */
static bool shows_origin(const Op *op) {
    if (op_is(op, OP_ARITH_CONSTANT) || op_has(op, TERMINATOR) || op_starts_band(op))
        return false;
    return !op_has(op, PURE) ||
           (op->result_count && op_result(op, 0)->type->kind != TYPE_INDEX && !op_has(op, VIEW));
}

static void add_nests(Tracer *t, const FunctionCost *cost) {
    Graph *graph = &t->graph;
    graph->nest_count = cost->nests.count;
    graph->nests = ARENA_ARRAY(t->arena, NestNode, graph->nest_count);
    for (size_t i = 0; i < graph->nest_count; i++) {
        const Op *root = (graph->nests[i].cost = &cost->nests.items[i])->op;
        for (const Op *op = root; op; op = walk_next(root, op))
            map_put(&t->nest_at, place_of(t, op), &graph->nests[i]);
    }
}

static void find_origins(Tracer *t, Box *box) {
    Map seen = {.arena = t->arena};
    for (const Op *op = box->cost->op; op; op = walk_next(box->cost->op, op)) {
        NestNode *nest = shows_origin(op) ? map_get(&t->nest_at, place_of(t, op)) : NULL;
        if (nest && !map_get(&seen, nest)) {
            map_put(&seen, nest, nest);
            VEC_PUSH(t->arena, &box->nests, box->origin = nest);
        }
    }
    /* A loop of integer ops alone has only its own place to go by. */
    if (!box->origin && (box->origin = map_get(&t->nest_at, place_of(t, box->cost->op))))
        VEC_PUSH(t->arena, &box->nests, box->origin);
}

/* A nest that was peeled or recomputed is in several boxes, and is drawn in the fullest. */
static void add_boxes(Tracer *t, const FunctionCost *cost) {
    Graph *graph = &t->graph;
    graph->box_count = cost->nests.count;
    graph->boxes = ARENA_ARRAY(t->arena, Box, graph->box_count);
    for (size_t i = 0; i < graph->box_count; i++) {
        Box *box = &graph->boxes[i];
        box->cost = &cost->nests.items[i];
        find_origins(t, box);
        for (size_t j = 0; j < box->nests.count; j++) {
            NestNode *nest = box->nests.items[j];
            if (!nest->box || nest->box->nests.count < box->nests.count)
                nest->box = box;
        }
    }
    for (size_t i = 0; i < graph->box_count; i++)
        graph->boxes[i].nests.count = 0;
    for (size_t i = 0; i < graph->nest_count; i++) {
        Box *box = graph->nests[i].box;
        if (box)
            VEC_PUSH(t->arena, &box->nests, box->origin = &graph->nests[i]);
    }
}

/* A pass that replaces an allocation keeps its name, or else its place. */
static const void *allocation_key(const Tracer *t, const Value *value) {
    return value->name ? value->name : place_of(t, value_op(value));
}

static BufferNode *add_buffer(Tracer *t, Value *root, const Map *allocations) {
    BufferNode *buffer = ARENA_NEW(t->arena, BufferNode);
    *buffer = (BufferNode){.root = root, .number = t->graph.buffers.count};
    const Storage *storage = aliases_storage(t->before->aliases, root);
    if (value_op(root) && op_has(value_op(root), ALLOCATES) && storage && !storage->is_visible) {
        buffer->is_temporary = true;
        buffer->remains = map_get(allocations, allocation_key(t, root));
    }
    map_put(&t->graph.buffer_of, root, buffer);
    VEC_PUSH(t->arena, &t->graph.buffers, buffer);
    return buffer;
}

static void add_buffers(Tracer *t, const Op *result) {
    Graph *graph = &t->graph;
    Map allocations = {.arena = t->arena};
    for (const Op *op = result; op; op = walk_next(result, op))
        if (op_has(op, ALLOCATES))
            map_put(&allocations, allocation_key(t, op_result(op, 0)), op_result(op, 0));
    for (size_t i = 0; i < graph->nest_count; i++) {
        const NestNode *nest = &graph->nests[i];
        for (size_t j = 0; j < nest->cost->uses.count; j++) {
            Value *root = nest->cost->uses.items[j].root;
            BufferNode *buffer = map_get(&graph->buffer_of, root);
            if (!buffer)
                (buffer = add_buffer(t, root, &allocations))->box = nest->box;
            if (!buffer->is_temporary || buffer->box != nest->box)
                buffer->box = NULL;
        }
    }
    for (size_t i = 0; i < graph->buffers.count; i++) {
        BufferNode *buffer = graph->buffers.items[i];
        if (buffer->box)
            VEC_PUSH(t->arena, &buffer->box->buffers, buffer);
    }
}

/* The nest of the input that an access of the box comes from. */
static const NestNode *owner(const Tracer *t, const Box *box, const Access *access) {
    const NestNode *nest = access ? map_get(&t->nest_at, place_of(t, access->op)) : NULL;
    return nest && nest->box == box ? nest : box->origin;
}

static void add_obstacle(Tracer *t, Box *first, Box *second) {
    if (!first || first->last_partner == second ||
        first->cost->op->block != second->cost->op->block || !first->summary.op ||
        !second->summary.op)
        return;
    first->last_partner = second;
    Verdict verdict = fusion_check(t->after, &first->summary, &second->summary, (FusionPolicy){0});
    if (verdict.reason == FUSE_OK || verdict.reason == FUSE_NO_SHARED_DATA)
        return;
    Obstacle obstacle = {owner(t, first, verdict.dependence.source),
                         owner(t, second, verdict.dependence.sink),
                         verdict_describe(t->after, &verdict, false)};
    /* The leftover iterations of a blocked loop are nests of their own, but are drawn in its box.
     */
    if (obstacle.from->box != obstacle.to->box)
        VEC_PUSH(t->arena, &t->graph.obstacles, obstacle);
}

/* Asks of each nest and the last one before it that it conflicts with, buffer by buffer. */
static void add_obstacles(Tracer *t) {
    Map last_writers = {.arena = t->arena}, last_users = {.arena = t->arena};
    for (size_t i = 0; i < t->graph.box_count; i++) {
        Box *box = &t->graph.boxes[i];
        if (box->origin && op_starts_band(box->cost->op))
            box->summary = nest_summarise(t->after, box->cost->op);
        for (size_t j = 0; j < box->cost->uses.count; j++) {
            const BufferUse *use = &box->cost->uses.items[j];
            add_obstacle(t, map_get(use->writes ? &last_users : &last_writers, use->root), box);
            map_put(&last_users, use->root, box);
            if (use->writes)
                map_put(&last_writers, use->root, box);
        }
    }
}

Graph graph_build(Analysis *before, const Op *input, Analysis *after, const Op *result) {
    Arena *arena = before->arena;
    Tracer t = {{.buffer_of = {.arena = arena}}, before, after, arena, {.arena = arena}};
    FunctionCost old = cost_of_function(before, input), new = cost_of_function(after, result);
    add_nests(&t, &old);
    add_boxes(&t, &new);
    add_buffers(&t, result);
    add_obstacles(&t);
    return t.graph;
}
