#include "passes/fuse/sweep.h"

const Name *place_key(const Fuser *fuser, const Op *op) {
    return context_name(fuser->run->cx, (Text){(const char *)&op->offset, sizeof op->offset});
}

void explain_refusal(Fuser *fuser, const Node *first, const Node *second, const char *reason) {
    /* Parts of one loop of the input, or of loops that a shift fused, mean nothing to its author.
     */
    const void *chain = map_get(&fuser->chain_at, place_key(fuser, first->nest.op));
    if (first->nest.op->offset != second->nest.op->offset &&
        (!chain || chain != map_get(&fuser->chain_at, place_key(fuser, second->nest.op))))
        pass_explain_apart(fuser->run, second->nest.op, first->nest.op,
                           "not fused with the loop at %s: %s",
                           op_place_describe(fuser->analysis, first->nest.op), reason);
}

static void explain_path(Fuser *fuser, Node *first, Node *second, Path path) {
    Analysis *analysis = fuser->analysis;
    if (!path.blocker) {
        explain_refusal(fuser, first, second, "too many ops would have to move");
        return;
    }
    const Op *blocker = path.blocker->nest.op;
    Sharing sharing = nests_share(analysis, &first->nest, &second->nest);
    const char *evidence = "";
    if (sharing.conflicts.count)
        evidence = text_format(analysis->arena, ", which separates %s from %s",
                               access_describe(analysis, sharing.conflicts.items->first),
                               access_describe(analysis, sharing.conflicts.items->second));
    explain_refusal(fuser, first, second,
                    text_format(analysis->arena, "'%s' at %s must stay between them%s",
                                blocker->info->name.chars, op_place_describe(analysis, blocker),
                                evidence));
}

static Node *offer(Fuser *fuser, Node *node, Node *other, Join join) {
    if (other == node || !(other->data || op_starts_band(other->nest.op)))
        return NULL;
    Node *first = other->label < node->label ? other : node;
    Node *second = first == other ? node : other;
    Path path = block_graph_find_path(&fuser->graph, first, second);
    if (path.is_clear)
        return join(fuser, first, second);
    if (fuser->explains_refusals)
        explain_path(fuser, first, second, path);
    return NULL;
}

static bool was_offered(const BlockGraph *graph, const Node *node) {
    for (size_t i = 0; i < graph->partners.count; i++)
        if (graph->partners.items[i] == node)
            return true;
    return false;
}

/* Loops that share data come first, since joining a stranger might keep them apart. */
static size_t place_loop(Fuser *fuser, Node *node, Join join) {
    const BlockGraph *graph = &fuser->graph;
    size_t joins = 0;
    for (size_t i = 0; i < graph->partners.count; i++) {
        Node *joined = offer(fuser, node, node_current(graph->partners.items[i]), join);
        node = joined ? joined : node;
        joins += joined != NULL;
    }
    while (node && node->neighbour[EARLIER] && !was_offered(graph, node->neighbour[EARLIER])) {
        node = offer(fuser, node, node->neighbour[EARLIER], join);
        joins += node != NULL;
    }
    return joins;
}

size_t sweep_block(Fuser *fuser, Block *block, Join join) {
    fuser->graph = block_graph_create(fuser->analysis);
    const Op *end = block->last;
    while (end && !op_starts_band(end))
        end = end->prev;
    end = end ? end->next : block->first;
    size_t joins = 0;
    for (Op *op = block->first, *next; op != end; op = next) {
        next = op->next;
        Node *node = block_graph_add(&fuser->graph, op);
        if (op_starts_band(op))
            joins += place_loop(fuser, node, join);
    }
    return joins;
}
