#include "passes/group/order.h"

typedef struct {
    const Node *node;
    size_t place, awaited;
} Turn;

/* A binary heap with the earliest place on top. */
typedef VEC(Turn *) ReadyTurns;

static void push_ready(Arena *arena, ReadyTurns *ready, Turn *turn) {
    size_t at = ready->count;
    VEC_PUSH(arena, ready, turn);
    for (; at > 0 && ready->items[(at - 1) / 2]->place > turn->place; at = (at - 1) / 2)
        ready->items[at] = ready->items[(at - 1) / 2];
    ready->items[at] = turn;
}

static Turn *pop_ready(ReadyTurns *ready) {
    Turn **items = ready->items;
    Turn *earliest = items[0], *last = items[--ready->count];
    size_t at = 0;
    for (size_t child = 1; child < ready->count; at = child, child = 2 * at + 1) {
        child += child + 1 < ready->count && items[child + 1]->place < items[child]->place;
        if (last->place < items[child]->place)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return earliest;
}

void order_block(Arena *arena, const NodeVec *nodes) {
    Turn *turns = ARENA_ARRAY(arena, Turn, nodes->count);
    Map turn_of = {.arena = arena};
    for (size_t i = 0; i < nodes->count; i++) {
        turns[i] = (Turn){.node = node_current(nodes->items[i]), .place = i};
        map_put(&turn_of, turns[i].node, &turns[i]);
    }
    ReadyTurns ready = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        const Node *node = turns[i].node;
        if (map_get(&turn_of, node) != &turns[i])
            continue;
        for (size_t e = 0; e < node->edges[EARLIER].count; e++)
            turns[i].awaited += node_current(node->edges[EARLIER].items[e]) != node;
        if (turns[i].awaited == 0)
            push_ready(arena, &ready, &turns[i]);
    }
    while (ready.count > 0) {
        const Node *node = pop_ready(&ready)->node;
        op_move(node->nest.op, node->nest.op->block, NULL);
        for (size_t e = 0; e < node->edges[LATER].count; e++) {
            Turn *next = map_get(&turn_of, node_current(node->edges[LATER].items[e]));
            if (next->node != node && --next->awaited == 0)
                push_ready(arena, &ready, next);
        }
    }
}
