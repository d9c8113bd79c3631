#include "transform/primitives/distribute.h"

#include "analysis/cost.h"
#include "ir/affine_rules.h"
#include "ir/clone.h"
#include "transform/dead_code.h"
#include "transform/primitives/expand.h"

static OpVec allocations_in(Arena *arena, const Op *root) {
    OpVec allocations = {0};
    for (const Op *op = root; op; op = walk_next(root, op))
        if (op_has(op, ALLOCATES))
            VEC_PUSH(arena, &allocations, (Op *)op);
    return allocations;
}

/* An edge against the order of the text closes each cycle. */
static Dependence find_cycle(const DependenceGraph *graph) {
    for (size_t i = 0; i < graph->edges.count; i++) {
        const Edge *edge = &graph->edges.items[i];
        if (!edge->is_reduction && edge->source->statements > edge->sink->statements)
            return edge_evidence(graph, edge, edge->carrier);
    }
    return (Dependence){0};
}

Distribution distribution_plan(const DependenceGraph *graph, StatementGroups tied,
                               bool may_expand) {
    const Statements *nest = &graph->statements;
    Arena *arena = graph->analysis->arena;
    if (nest->obstacle || nest->root->result_count)
        return (Distribution){.refusal.reason =
                                  nest->obstacle ? nest->obstacle : "it carries values"};
    OpVec allocations = allocations_in(arena, nest->root);
    may_expand = may_expand && affine_is_convertible(nest->root);
    StatementGroups all_tied = {0};
    for (size_t i = 0; i < tied.count; i++)
        VEC_PUSH(arena, &all_tied, tied.items[i]);
    for (size_t i = 0; i < allocations.count; i++)
        if (!may_expand ||
            expand_check(graph->analysis, nest, op_result(allocations.items[i], 0)).reason)
            VEC_PUSH(arena, &all_tied, statements_owning(nest, allocations.items[i]));
    Distribution plan = {.groups = graph_components(graph, all_tied)};
    if (plan.groups.count < 2)
        plan.refusal = nest->writers.count < 2
                           ? refuse("it has one statement")
                           : (Refusal){"its statements depend on each other", find_cycle(graph)};
    return plan;
}

StatementGroups statements_sharing_work(const DependenceGraph *graph) {
    const Statements *nest = &graph->statements;
    StatementGroups sets = {0};
    for (const Op *op = nest->root; op && !nest->obstacle; op = walk_next(nest->root, op)) {
        StatementSet owners = statements_owning(nest, op);
        if ((owners & (owners - 1)) && op->result_count &&
            cost_arithmetic(graph->analysis->machine, op) > 0)
            VEC_PUSH(graph->analysis->arena, &sets, owners);
    }
    return sets;
}

static bool stand_in_one_block(const Statements *nest, StatementSet statements) {
    const Block *block = NULL;
    for (size_t i = 0; i < nest->writers.count; i++) {
        if (!(statements & statement_bit(i)))
            continue;
        if (block && nest->writers.items[i]->block != block)
            return false;
        block = nest->writers.items[i]->block;
    }
    return true;
}

StatementGroups groups_joined_by_block(const DependenceGraph *graph, StatementGroups groups) {
    StatementGroups joined = {0};
    for (size_t i = 0; i < groups.count; i++) {
        if (joined.count &&
            stand_in_one_block(&graph->statements, VEC_LAST(&joined) | groups.items[i]))
            VEC_LAST(&joined) |= groups.items[i];
        else
            VEC_PUSH(graph->analysis->arena, &joined, groups.items[i]);
    }
    return joined;
}

static bool spans_groups(StatementSet statements, StatementGroups groups) {
    for (size_t i = 0; i < groups.count; i++)
        if (statements & groups.items[i])
            return (statements & ~groups.items[i]) != 0;
    return false;
}

/* `copy` has the ops of the nest in the same order, or is the nest itself. */
static void keep_statements(Analysis *analysis, const Statements *nest, Op *copy,
                            StatementSet kept) {
    OpVec dropped = {0};
    size_t next = 0;
    for (Op *op = nest->root, *twin = copy; op && next < nest->writers.count;
         op = walk_next(nest->root, op), twin = walk_next(copy, twin))
        if (op == nest->writers.items[next] && !(kept & statement_bit(next++)))
            VEC_PUSH(analysis->arena, &dropped, twin);
    for (size_t i = 0; i < dropped.count; i++)
        op_erase(dropped.items[i]);
    erase_dead_ops(analysis->arena, copy);
}

OpVec nest_distribute(const DependenceGraph *graph, StatementGroups groups) {
    Analysis *analysis = graph->analysis;
    const Statements *nest = &graph->statements;
    primitive_count(analysis, PRIMITIVE_DISTRIBUTE);
    OpVec allocations = allocations_in(analysis->arena, nest->root), loops = {0};
    for (size_t i = 0; i < allocations.count; i++)
        if (spans_groups(statements_owning(nest, allocations.items[i]), groups))
            buffer_expand(analysis, nest->root, op_result(allocations.items[i], 0));
    for (size_t i = 0; i < groups.count; i++) {
        Builder b = builder_before(analysis->cx, nest->root);
        Op *loop = i + 1 == groups.count
                       ? nest->root
                       : build_clone(&b, nest->root, &(Map){.arena = analysis->arena});
        keep_statements(analysis, nest, loop, groups.items[i]);
        VEC_PUSH(analysis->arena, &loops, loop);
    }
    return loops;
}
