#include "transform/block_graph.h"

#include "analysis/effects.h"

#include <stdlib.h>

/* These keep the time for a block linear. Passing one loses a fusion, never a dependence. */
enum { MAX_PARTNERS = 16, MAX_FELLOW_READERS = 4, MAX_SEARCHED_EDGES = 1024, FEW_EDGES = 64 };

/* Moved nodes take labels a small step apart, so that a gap has room for many moves. */
#define LABEL_GAP (UINT64_C(1) << 32)
#define LABEL_STEP (UINT64_C(1) << 12)

static Direction opposite(Direction direction) { return direction == EARLIER ? LATER : EARLIER; }

BlockGraph block_graph_create(Analysis *analysis) {
    return (BlockGraph){.analysis = analysis,
                        .node_of.arena = analysis->arena,
                        .history_of.arena = analysis->arena};
}

Node *node_current(Node *node) {
    while (node->merged_into) {
        if (node->merged_into->merged_into)
            node->merged_into = node->merged_into->merged_into;
        node = node->merged_into;
    }
    return node;
}

/* The newest node must follow `earlier`. */
static void add_edge(BlockGraph *graph, Node *earlier) {
    earlier = node_current(earlier);
    if (earlier->stamp == graph->stamp)
        return;
    earlier->stamp = graph->stamp;
    VEC_PUSH(graph->analysis->arena, &graph->last->edges[EARLIER], earlier);
    VEC_PUSH(graph->analysis->arena, &earlier->edges[LATER], graph->last);
}

static void add_partner(BlockGraph *graph, Node *node) {
    node = node_current(node);
    if (node == graph->last || node->nest.loop_count == 0 || graph->partners.count == MAX_PARTNERS)
        return;
    for (size_t i = 0; i < graph->partners.count; i++)
        if (graph->partners.items[i] == node)
            return;
    VEC_PUSH(graph->analysis->arena, &graph->partners, node);
}

static void record(BlockGraph *graph, History *history, bool writes) {
    if (history->writer)
        add_edge(graph, history->writer);
    if (!writes) {
        if (history->readers.count == 0 || VEC_LAST(&history->readers) != graph->last)
            VEC_PUSH(graph->analysis->arena, &history->readers, graph->last);
        return;
    }
    for (size_t i = 0; i < history->readers.count; i++)
        add_edge(graph, history->readers.items[i]);
    history->readers.count = 0;
    history->writer = graph->last;
}

static History *history_of(BlockGraph *graph, const Storage *storage) {
    void **slot = map_slot(&graph->history_of, storage);
    if (!*slot)
        *slot = ARENA_NEW(graph->analysis->arena, History);
    return *slot;
}

static int compare_latest_first(const void *a, const void *b) {
    uint64_t first = (*(Node *const *)a)->label, second = (*(Node *const *)b)->label;
    return (first < second) - (first > second);
}

static void sort_latest_first(NodeVec *nodes) {
    if (nodes->count > 1)
        qsort((void *)nodes->items, nodes->count, sizeof(Node *), compare_latest_first);
}

static void find_partners(BlockGraph *graph, const AccessVec *accesses) {
    const NodeVec *sources = &graph->last->edges[EARLIER];
    for (size_t i = sources->count; i-- > 0;)
        add_partner(graph, sources->items[i]);
    sort_latest_first(&graph->partners);
    for (size_t i = 0; i < accesses->count; i++) {
        if (!accesses->items[i].storage)
            continue;
        const NodeVec *readers = &history_of(graph, accesses->items[i].storage)->readers;
        for (size_t k = 1; k <= readers->count && k <= MAX_FELLOW_READERS + 1; k++)
            add_partner(graph, readers->items[readers->count - k]);
    }
}

static void add_memory_edges(BlockGraph *graph, Node *node) {
    const Footprint *footprint = &node->nest.footprint;
    bool is_barrier = footprint->barrier != NULL;
    for (size_t i = 0; i < footprint->accesses.count; i++) {
        const Access *access = &footprint->accesses.items[i];
        is_barrier |= !access->storage;
        if (access->storage)
            record(graph, history_of(graph, access->storage), access_writes(access));
    }
    if (op_is_loop(node->nest.op))
        find_partners(graph, &footprint->accesses);
    if (is_barrier || footprint->accesses.count ||
        !(op_has(node->nest.op, ALLOCATES) || op_is_speculatable(node->nest.op)))
        record(graph, &graph->world, is_barrier);
}

static void add_value_edges(BlockGraph *graph, const Op *root) {
    for (const Op *op = root; op; op = walk_next(root, op))
        for (size_t i = 0; i < op->operand_count; i++) {
            const Op *maker = value_op(op_operand(op, i));
            Node *node = maker && maker->block == root->block
                             ? value_map_get(&graph->node_of, op_result(maker, 0))
                             : NULL;
            if (node)
                add_edge(graph, node);
        }
}

static void link_beside(BlockGraph *graph, Node *node, Node *anchor, Direction side) {
    Node *beyond = anchor->neighbour[side];
    node->neighbour[side] = beyond;
    node->neighbour[opposite(side)] = anchor;
    anchor->neighbour[side] = node;
    if (beyond)
        beyond->neighbour[opposite(side)] = node;
    else if (side == LATER)
        graph->last = node;
}

static void unlink_node(BlockGraph *graph, Node *node) {
    Node *earlier = node->neighbour[EARLIER], *later = node->neighbour[LATER];
    if (earlier)
        earlier->neighbour[LATER] = later;
    *(later ? &later->neighbour[EARLIER] : &graph->last) = earlier;
}

Node *block_graph_add(BlockGraph *graph, Op *op) {
    Node *node = ARENA_NEW(graph->analysis->arena, Node);
    node->nest = nest_summarise(graph->analysis, op);
    node->label = (graph->last ? graph->last->label : 0) + LABEL_GAP;
    node->stamp = ++graph->stamp;
    if (graph->last)
        link_beside(graph, node, graph->last, LATER);
    graph->last = node;
    graph->partners.count = 0;
    add_memory_edges(graph, node);
    add_value_edges(graph, op);
    if (op->result_count)
        value_map_put(&graph->node_of, op_result(op, 0), node);
    return node;
}

/* Collects what `start` is tied to, in one direction, short of `goal`. That must pass the goal. */
static Path search(BlockGraph *graph, Node *start, const Node *goal, Direction direction) {
    NodeVec *movers = &graph->movers;
    size_t budget = MAX_SEARCHED_EDGES;
    movers->count = 0;
    graph->movers_go = direction;
    start->stamp = ++graph->stamp;
    for (size_t done = 0; done <= movers->count; done++) {
        const Node *from = done == 0 ? start : movers->items[done - 1];
        if (from->edges[direction].count > budget)
            return (Path){0};
        budget -= from->edges[direction].count;
        for (size_t i = 0; i < from->edges[direction].count; i++) {
            Node *to = node_current(from->edges[direction].items[i]);
            if (to == goal && from != start)
                return (Path){.blocker = from};
            bool is_between =
                direction == EARLIER ? to->label > goal->label : to->label < goal->label;
            if (is_between && to->stamp != graph->stamp) {
                to->stamp = graph->stamp;
                VEC_PUSH(graph->analysis->arena, movers, to);
            }
        }
    }
    return (Path){.is_clear = true};
}

Path block_graph_find_path(BlockGraph *graph, Node *first, Node *second) {
    graph->movers.count = 0;
    graph->movers_go = EARLIER;
    if (first->neighbour[LATER] == second)
        return (Path){.is_clear = true};
    bool hoists = second->edges[EARLIER].count <= FEW_EDGES;
    Path path =
        hoists ? search(graph, second, first, EARLIER) : search(graph, first, second, LATER);
    if (path.is_clear || path.blocker)
        return path;
    return hoists ? search(graph, first, second, LATER) : search(graph, second, first, EARLIER);
}

/* Spreads out the labels of the nearest nodes that have room, the more the more they are. That
 * takes logarithmic time on average. */
static void relabel_around(Node *node) {
    Node *first = node, *last = node;
    uint64_t count = 1, low, room;
    do {
        for (uint64_t i = count; i > 0; i--) {
            count += (first->neighbour[EARLIER] != NULL) + (last->neighbour[LATER] != NULL);
            first = first->neighbour[EARLIER] ? first->neighbour[EARLIER] : first;
            last = last->neighbour[LATER] ? last->neighbour[LATER] : last;
        }
        low = first->neighbour[EARLIER] ? first->neighbour[EARLIER]->label : 0;
        room = last->neighbour[LATER] ? (last->neighbour[LATER]->label - low) / (count + 1)
                                      : LABEL_GAP;
    } while (last->neighbour[LATER] && room < LABEL_STEP * count);
    for (; count > 0; count--, first = first->neighbour[LATER])
        first->label = low += room;
}

/* A node's ops are its own and those that a rewrite has built just before that, such as bounds. */
static Op *first_op_of(const Node *node) {
    const Node *earlier = node->neighbour[EARLIER];
    return earlier ? earlier->nest.op->next : node->nest.op->block->first;
}

static void move_ops(Op *first, const Op *last, Op *before) {
    for (Op *op = first, *next; op; op = next) {
        next = op == last ? NULL : op->next;
        op_move(op, op->block, before);
    }
}

/* The label lies near the far end of the gap, which leaves the most room beside the anchor. */
static void move_beside(BlockGraph *graph, Node *node, Node *anchor, Direction side) {
    if (anchor->neighbour[side] == node)
        return;
    move_ops(first_op_of(node), node->nest.op,
             side == EARLIER ? first_op_of(anchor) : anchor->nest.op->next);
    unlink_node(graph, node);
    link_beside(graph, node, anchor, side);
    uint64_t low = node->neighbour[EARLIER] ? node->neighbour[EARLIER]->label : 0;
    uint64_t high = node->neighbour[LATER] ? node->neighbour[LATER]->label : low + 2 * LABEL_GAP;
    uint64_t step = (high - low) / 2 < LABEL_STEP ? (high - low) / 2 : LABEL_STEP;
    node->label = side == EARLIER ? low + step : high - step;
    if (step == 0)
        relabel_around(node);
}

void block_graph_bring_together(BlockGraph *graph, Node *first, Node *second) {
    NodeVec *movers = &graph->movers;
    sort_latest_first(movers);
    if (graph->movers_go == EARLIER) {
        for (size_t i = movers->count; i-- > 0;)
            move_beside(graph, movers->items[i], first, EARLIER);
        move_beside(graph, second, first, LATER);
    } else {
        for (size_t i = 0; i < movers->count; i++)
            move_beside(graph, movers->items[i], second, LATER);
        move_beside(graph, first, second, EARLIER);
    }
    if (first_op_of(second) != second->nest.op)
        move_ops(first_op_of(second), second->nest.op->prev, first->nest.op);
}

void block_graph_merge(BlockGraph *graph, Node *kept, Node *gone) {
    gone->merged_into = kept;
    unlink_node(graph, gone);
    for (size_t side = EARLIER; side <= LATER; side++) {
        NodeVec few = gone->edges[side];
        if (few.count > kept->edges[side].count) {
            few = kept->edges[side];
            kept->edges[side] = gone->edges[side];
        }
        NodeVec *edges = &kept->edges[side];
        while (edges->count && node_current(VEC_LAST(edges)) == kept)
            edges->count--;
        for (size_t i = 0; i < few.count; i++)
            if (node_current(few.items[i]) != kept)
                VEC_PUSH(graph->analysis->arena, edges, few.items[i]);
    }
    if (kept->nest.op->result_count)
        value_map_put(&graph->node_of, op_result(kept->nest.op, 0), kept);
}
