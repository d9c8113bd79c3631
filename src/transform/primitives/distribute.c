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

/* No copy of the nest would keep it, though it may never end. */
static bool has_stray_call(const Statements *nest) {
    for (const Op *op = nest->root; op; op = walk_next(nest->root, op))
        if (op_is(op, OP_FUNC_CALL) && !statements_owning(nest, op))
            return true;
    return false;
}

Distribution distribution_plan(const DependenceGraph *graph, StatementGroups tied,
                               bool may_expand) {
    const Statements *nest = &graph->statements;
    Arena *arena = graph->analysis->arena;
    if (nest->obstacle || nest->root->result_count)
        return (Distribution){.refusal.reason =
                                  nest->obstacle ? nest->obstacle : "it carries values"};
    if (has_stray_call(nest))
        return (Distribution){.refusal =
                                  refuse("it makes a call that none of its statements needs")};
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

/* `copy` has the regions of `original`, or is that op itself. What no kept statement needs must go
 * even if it is not dead, as a call is not, since it would find memory in another state. Going
 * backwards takes users first, which leaves the subscripts that an expansion has added. */
static void keep_statements(const Statements *nest, const Op *original, const Op *copy,
                            StatementSet kept) {
    for (size_t r = 0; r < original->region_count; r++) {
        const Block *block = op_region(original, r)->first;
        Op *op = block ? block->last : NULL, *twin = block ? op_region(copy, r)->first->last : NULL;
        while (op) {
            Op *earlier = op->prev, *earlier_twin = twin->prev;
            if ((statements_owning(nest, op) & kept) || op_has(op, TERMINATOR) || op_has_uses(twin))
                keep_statements(nest, op, twin, kept);
            else
                op_erase(twin);
            op = earlier, twin = earlier_twin;
        }
    }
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
        keep_statements(nest, nest->root, loop, groups.items[i]);
        erase_dead_ops(analysis->arena, loop);
        VEC_PUSH(analysis->arena, &loops, loop);
    }
    return loops;
}
