/* The group pass: wraps kLoop and kInput groups of lmhlo ops in lmhlo.fusion.
 *
 * A fusion runs its ops in their old order, so only the moves that bring them together could
 * change a result, and the block graph allows no such move. While groups grow, one op of each
 * stands for it in the graph; the others join it at the end. */
#include "analysis/dependence.h"
#include "passes/group/order.h"
#include "passes/group/rules.h"
#include "passes/pass.h"

enum { OPTION_MAX_ARGS };

/* A merge can allow one that was refused. Few blocks need a third sweep. */
enum { DEFAULT_MAX_ARGS = 64, MAX_SWEEPS = 8 };

/* An op that can be in a group. It is the `data` of its node. */
typedef struct {
    Op *op;
    Node *node;
    /* Of the member that stands for its group */
    Group group;
    Op *fusion;
} GroupMember;

/* The consumer reads a buffer that the producer wrote last. */
typedef struct {
    GroupMember *producer, *consumer;
    MergeVerdict verdict;
} Link;

typedef struct {
    PassRun *run;
    Rules *rules;
    BlockGraph graph;
    NodeVec nodes; /* in the order of the input */
    Map writer_of; /* Value -> GroupMember */
    VEC(GroupMember *) members;
    VEC(Link) links;
} Grouping;

static GroupMember *leader_of(const GroupMember *member) {
    return node_current(member->node)->data;
}

static void add_member(Grouping *g, Op *op, Node *node) {
    Arena *arena = g->run->arena;
    GroupMember *member = node->data = ARENA_NEW(arena, GroupMember);
    *member = (GroupMember){.op = op, .node = node, .group = group_of_op(g->rules, op)};
    VEC_PUSH(arena, &g->members, member);
    for (size_t i = 0; i < lmhlo_first_output(op); i++) {
        GroupMember *producer = map_get(&g->writer_of, op_operand(op, i));
        if (producer && (i == 0 || op_operand(op, i) != op_operand(op, i - 1)))
            VEC_PUSH(arena, &g->links, (Link){.producer = producer, .consumer = member});
    }
}

static void add_op(Grouping *g, Op *op) {
    Node *node = block_graph_add(&g->graph, op);
    VEC_PUSH(g->run->arena, &g->nodes, node);
    if (!op_is_lmhlo(op))
        return;
    shapes_learn(&g->rules->shapes, op);
    const char *refusal = group_refusal(op);
    if (refusal)
        pass_explain(g->run, op, "not grouped: %s", refusal);
    else
        add_member(g, op, node);
    for (size_t i = lmhlo_first_output(op); i < op->operand_count; i++)
        map_put(&g->writer_of, op_operand(op, i), node->data);
}

static MergeVerdict try_merge(Grouping *g, GroupMember *first, GroupMember *second) {
    MergeVerdict verdict = group_check_merge(g->rules, &first->group, &second->group);
    if (verdict.reason != MERGE_OK)
        return verdict;
    Path path = block_graph_find_path(&g->graph, first->node, second->node);
    if (path.blocker)
        return (MergeVerdict){.reason = MERGE_CYCLE, .blocker = path.blocker->nest.op};
    if (!path.is_clear)
        return (MergeVerdict){.reason = MERGE_TOO_FAR};
    block_graph_bring_together(&g->graph, first->node, second->node);
    GroupMember *kept = first->group.op_count >= second->group.op_count ? first : second;
    GroupMember *gone = kept == first ? second : first;
    block_graph_merge(&g->graph, kept->node, gone->node);
    group_merge(g->rules, &kept->group, &gone->group);
    return verdict;
}

/* Returns whether any groups merged. */
static bool sweep(Grouping *g, bool is_backward) {
    bool has_merged = false;
    for (size_t i = 0; i < g->links.count; i++) {
        Link *link = &g->links.items[is_backward ? g->links.count - 1 - i : i];
        GroupMember *first = leader_of(link->producer), *second = leader_of(link->consumer);
        if (first == second)
            continue;
        link->verdict = try_merge(g, first, second);
        has_merged |= link->verdict.reason == MERGE_OK;
    }
    return has_merged;
}

static const char *op_words(Analysis *analysis, const Op *op) {
    return text_format(analysis->arena, "%s at %s", op->info->name.chars,
                       op_place_describe(analysis, op));
}

static const char *verdict_words(const Grouping *g, const MergeVerdict *verdict) {
    Analysis *analysis = g->graph.analysis;
    switch (verdict->reason) {
    case MERGE_READS_REDUCTION:
        return text_format(analysis->arena, "the group would read %s, which it reduces into",
                           buffer_describe(analysis, verdict->buffer));
    case MERGE_CONSTANT_RESULT:
        return text_format(analysis->arena, "the constant %s is used outside the group",
                           buffer_describe(analysis, verdict->buffer));
    case MERGE_SHAPES_DIFFER:
    case MERGE_COUNTS_DIFFER:
        return text_format(analysis->arena, "%s and %s may differ in %s",
                           buffer_describe(analysis, verdict->buffer),
                           buffer_describe(analysis, verdict->other),
                           verdict->reason == MERGE_SHAPES_DIFFER ? "shape" : "element count");
    case MERGE_TOO_MANY_BUFFERS:
        return text_format(analysis->arena, "the group would touch more than %zu outside buffers",
                           g->rules->max_args);
    case MERGE_TOO_SMALL:
        return "a group needs two ops besides constants";
    case MERGE_CYCLE:
        return text_format(analysis->arena, "%s must run between them",
                           op_words(analysis, verdict->blocker));
    default:
        return "too many ops would have to step aside";
    }
}

static void explain_refusals(const Grouping *g) {
    for (size_t i = 0; i < g->links.count; i++) {
        const Link *link = &g->links.items[i];
        if (leader_of(link->producer) != leader_of(link->consumer))
            pass_explain(g->run, link->consumer->op, "not grouped with %s: %s",
                         op_words(g->graph.analysis, link->producer->op),
                         verdict_words(g, &link->verdict));
    }
}

/* The fusion takes the leader's place in the block, and the place in the source of `first`. */
static Op *build_fusion(PassRun *run, const GroupMember *leader, const Op *first) {
    Builder b = builder_before(run->cx, leader->op);
    b.offset = first->offset;
    Op *fusion = build(&b, (OpSpec){.info = op_info(OP_LMHLO_FUSION), .region_count = 1});
    region_append(op_region(fusion, 0), block_create(run->cx));
    b = builder_at_end(run->cx, fusion);
    build_op(&b, OP_LMHLO_TERMINATOR, (ValueList){0});
    pass_explain(run, fusion, "made a %s group of %zu ops",
                 leader->group.has_reduce ? "kInput" : "kLoop", leader->group.op_count);
    run->changes++;
    return fusion;
}

static void wrap_groups(const Grouping *g) {
    for (size_t i = 0; i < g->members.count; i++) {
        const GroupMember *member = g->members.items[i];
        GroupMember *leader = leader_of(member);
        if (leader->group.op_count == 1)
            continue;
        if (!leader->fusion)
            leader->fusion = build_fusion(g->run, leader, member->op);
        op_move_before(member->op, op_body(leader->fusion)->last);
    }
}

static void group_block(PassRun *run, Analysis *analysis, Rules *rules, const Block *block) {
    Grouping g = {.run = run,
                  .rules = rules,
                  .graph = block_graph_create(analysis),
                  .writer_of.arena = run->arena};
    rules->shapes = shapes_create(&analysis->linears);
    for (Op *op = block->first; op; op = op->next)
        add_op(&g, op);
    size_t sweeps = 0;
    while (sweeps < MAX_SWEEPS && sweep(&g, sweeps % 2 == 1))
        sweeps++;
    if (run->settings.explain)
        explain_refusals(&g);
    if (sweeps == 0)
        return;
    order_block(run->arena, &g.nodes);
    wrap_groups(&g);
}

static bool is_left_alone(const Op *op) {
    return op_has(op, ISOLATED) || op_is_lmhlo(op) || op_is(op, OP_LMHLO_FUSION);
}

static void group_function(PassRun *run, Op *function) {
    VEC(Block *) blocks = {0};
    Map is_listed = {.arena = run->arena};
    for (Op *op = walk_next(function, function); op;
         op = is_left_alone(op) ? walk_past(function, op) : walk_next(function, op))
        if (op_is_lmhlo(op) && !map_get(&is_listed, op->block)) {
            map_put(&is_listed, op->block, op);
            VEC_PUSH(run->arena, &blocks, op->block);
        }
    if (blocks.count == 0)
        return;
    const OptionValue *max_args = &run->options[OPTION_MAX_ARGS];
    Rules rules = {.arena = run->arena,
                   .max_args = max_args->is_set ? (size_t)max_args->integers[0] : DEFAULT_MAX_ARGS,
                   .facts_of.arena = run->arena};
    Analysis *analysis = analysis_create(run->cx, run->arena, run->facts, function);
    for (size_t i = 0; i < blocks.count; i++)
        group_block(run, analysis, &rules, blocks.items[i]);
}

static const OptionInfo options[] = {
    [OPTION_MAX_ARGS] = {"max-args", OPTION_INTEGER,
                         "the most inputs and results that a group may have (64)", 1},
};

const PassInfo group_pass = {.name = "group",
                             .summary =
                                 "Wraps kLoop and kInput groups of lmhlo ops in lmhlo.fusion.",
                             .change_noun = "groups made",
                             .options = options,
                             .option_count = COUNT_OF(options),
                             .run = group_function};
