/* Checks that each value is defined wherever it is used, and that branches stay in bounds.
 *
 * Ops in a module, and in an unknown op's region of one block, form a graph and may come in any
 * order. A block that nothing reaches may use the values of reachable blocks and of earlier ones,
 * so no value outside a graph depends on itself. */
#include "ir/verify/verify.h"

typedef struct FlowNode FlowNode;

struct FlowNode {
    const Block *block;
    size_t position;    /* in its region */
    size_t number;      /* in depth-first preorder, from 1; 0 if it is unreachable */
    size_t semi;        /* the number of its semidominator */
    size_t start, size; /* its subtree is an interval of the dominator tree's preorder */
    size_t next_start;
    size_t next_successor;
    FlowNode *parent, *ancestor, *least, *dominator;
    FlowNode *waiting,
        *next_waiting; /* the nodes that it semidominates, until they have a dominator */
    VEC(FlowNode *) predecessors;
};

typedef VEC(FlowNode *) FlowNodeVec;

static FlowNode *take_successor(const Verifier *v, FlowNode *node) {
    const OpExtras *extras = node->block->last ? node->block->last->extras : NULL;
    if (!extras || node->next_successor == extras->successor_count)
        return NULL;
    return map_get(&v->dominance, extras->successors[node->next_successor++]);
}

static FlowNodeVec number_depth_first(Verifier *v, FlowNode *entry) {
    FlowNodeVec order = {0};
    for (FlowNode *node = entry; node;) {
        if (!node->number) {
            VEC_PUSH(&v->arena, &order, node);
            node->number = node->semi = order.count;
        }
        FlowNode *next = take_successor(v, node);
        if (next)
            VEC_PUSH(&v->arena, &next->predecessors, node);
        if (next && !next->number)
            next->parent = node;
        node = !next ? node->parent : next->number ? node : next;
    }
    return order;
}

/* The node of the least semidominator on the linked path above `node`, which it compresses. */
static FlowNode *least_above(Verifier *v, FlowNode *node, FlowNodeVec *path) {
    for (FlowNode *at = node; at->ancestor && at->ancestor->ancestor; at = at->ancestor)
        VEC_PUSH(&v->arena, path, at);
    while (path->count > 0) {
        FlowNode *at = path->items[--path->count];
        if (at->ancestor->least->semi < at->least->semi)
            at->least = at->ancestor->least;
        at->ancestor = at->ancestor->ancestor;
    }
    return node->least;
}

/* Lengauer and Tarjan's algorithm, which stays near linear on any graph. */
static void find_dominators(Verifier *v, FlowNodeVec order) {
    FlowNodeVec path = {0};
    for (size_t i = order.count; i-- > 1;) {
        FlowNode *node = order.items[i], *parent = node->parent;
        for (size_t j = 0; j < node->predecessors.count; j++) {
            size_t semi = least_above(v, node->predecessors.items[j], &path)->semi;
            node->semi = semi < node->semi ? semi : node->semi;
        }
        FlowNode *semidominator = order.items[node->semi - 1];
        node->next_waiting = semidominator->waiting;
        semidominator->waiting = node;
        node->ancestor = parent;
        for (FlowNode *below = parent->waiting; below; below = below->next_waiting) {
            FlowNode *least = least_above(v, below, &path);
            below->dominator = least->semi < below->semi ? least : parent;
        }
        parent->waiting = NULL;
    }
    for (size_t i = 1; i < order.count; i++) {
        FlowNode *node = order.items[i];
        if (node->dominator->number != node->semi)
            node->dominator = node->dominator->dominator;
    }
}

static void build_tree(Verifier *v, const Region *region) {
    size_t position = 0;
    for (const Block *block = region->first; block; block = block->next) {
        FlowNode *node = ARENA_NEW(&v->arena, FlowNode);
        *node = (FlowNode){.block = block, .position = position++, .size = 1, .least = node};
        map_put(&v->dominance, block, node);
    }
    FlowNodeVec order = number_depth_first(v, map_get(&v->dominance, region->first));
    find_dominators(v, order);
    for (size_t i = order.count; i-- > 1;)
        order.items[i]->dominator->size += order.items[i]->size;
    for (size_t i = 0; i < order.count; i++) {
        FlowNode *node = order.items[i];
        if (node->dominator) {
            node->start = node->dominator->next_start;
            node->dominator->next_start += node->size;
        }
        node->next_start = node->start + 1;
    }
}

/* For two blocks of one region. */
static bool block_dominates(Verifier *v, const Block *a, const Block *b) {
    if (!map_get(&v->dominance, a))
        build_tree(v, a->region);
    const FlowNode *above = map_get(&v->dominance, a), *below = map_get(&v->dominance, b);
    if (!below->number)
        return above->number || above->position < below->position;
    return above->number && above->start <= below->start &&
           below->start < above->start + above->size;
}

static bool is_graph(const Region *region) {
    return region->first == region->last &&
           (op_is(region->op, OP_UNKNOWN) || op_is_module(region->op));
}

static _Noreturn void reject_use(const Verifier *v, size_t operand, const char *fault) {
    const Value *value = op_operand(v->op, operand);
    if (value && value->name)
        reject(v, "uses '%%%s', %s", value->name->text.chars, fault);
    reject(v, "uses a value as operand %zu, %s", operand + 1, fault);
}

static void check_use(Verifier *v, size_t operand) {
    const Value *value = op_operand(v->op, operand);
    const Block *home = value ? value_block(value) : NULL;
    if (!home)
        reject_use(v, operand, "which is not defined");
    const Op *user = v->op;
    while (user->block && user->block->region != home->region) {
        user = user->block->region->op;
        if (op_has(user, ISOLATED))
            reject_use(v, operand, "which is not defined in this function or module");
    }
    const Op *definition = value_op(value);
    if (user->block != home) {
        if (!user->block || !block_dominates(v, home, user->block))
            reject_use(v, operand, "whose definition does not dominate this use");
    } else if (definition && !op_is_before(definition, user) && !is_graph(home->region)) {
        reject_use(v, operand, "which is not defined before this use");
    }
}

static void check_successors(const Verifier *v) {
    const Op *op = v->op;
    for (size_t i = 0; i < op->extras->successor_count; i++) {
        const Block *target = op->extras->successors[i];
        if (op->next)
            reject(v, "has successors, so it must be the last op of its block");
        if (!op->block || target->region != op->block->region || target == target->region->first)
            reject(v, "can branch only to a block of its region, and not to the first");
    }
}

void verify_dominance(Verifier *v) {
    for (size_t i = 0; i < v->op->operand_count; i++)
        check_use(v, i);
    if (v->op->extras)
        check_successors(v);
}
