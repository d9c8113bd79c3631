/* Chooses the scratch cells and rows that become private to an iteration. */
#include "passes/normalize/normalize.h"

#include "analysis/dependence_graph.h"
#include "transform/primitives/privatize.h"

/* Each candidate costs a walk of the loop. Hand-written nests have a handful. */
enum { MAX_CANDIDATES = 32 };

static bool is_listed(ValueVec values, const Value *value) {
    for (size_t i = 0; i < values.count; i++)
        if (values.items[i] == value)
            return true;
    return false;
}

static bool stays_in_place(Analysis *analysis, const Op *store, const Value *iv) {
    for (size_t d = 0; d < (size_t)op_memref(store)->type->rank; d++)
        if (linear_mentions(op_subscript(&analysis->linears, store, d), iv))
            return false;
    return true;
}

static ValueVec candidates_in(Analysis *analysis, const Op *loop) {
    ValueVec buffers = {0};
    for (const Op *op = loop; op && buffers.count < MAX_CANDIDATES; op = walk_next(loop, op))
        if (op_is_store(op) && !is_listed(buffers, op_memref(op)) &&
            !value_is_inside(op_memref(op), loop) &&
            stays_in_place(analysis, op, op_body(loop)->args[0]))
            VEC_PUSH(analysis->arena, &buffers, op_memref(op));
    return buffers;
}

static bool carries_only(const DependenceGraph *graph, ValueVec buffers) {
    for (size_t i = 0; i < graph->edges.count; i++)
        if (graph->edges.items[i].carrier == 0 &&
            !is_listed(buffers, graph->edges.items[i].source->access.memref))
            return false;
    return !graph->statements.obstacle && graph->statements.root->result_count == 0;
}

static bool is_single_cell(const Privatization *plan) {
    for (size_t d = 0; d < (size_t)plan->buffer->type->rank; d++)
        if (plan->box[d].step)
            return false;
    return true;
}

/* A private cell ends in a register, so it is always a gain. A private row, or a last iteration
 * that stands apart, only pays if the loop can then be parallel. */
static void privatize_in(PassRun *run, Analysis *analysis, Value *iv) {
    ValueVec candidates = candidates_in(analysis, value_loop(iv)), possible = {0};
    bool has_costly = false;
    for (size_t i = 0; i < candidates.count; i++) {
        Privatization plan = privatization_plan(analysis, value_loop(iv), candidates.items[i]);
        if (plan.refusal.reason)
            continue;
        VEC_PUSH(run->arena, &possible, plan.buffer);
        has_costly |= plan.is_live_after || !is_single_cell(&plan);
    }
    bool frees_loop = has_costly && !op_is_flat(value_loop(iv)) &&
                      carries_only(dependence_graph_of(analysis, value_loop(iv), false), possible);
    for (size_t i = 0; i < possible.count; i++) {
        Privatization plan = privatization_plan(analysis, value_loop(iv), possible.items[i]);
        if (plan.refusal.reason || (!frees_loop && (plan.is_live_after || !is_single_cell(&plan))))
            continue;
        pass_explain(run, plan.home, "gave each iteration its own copy of %s",
                     run->settings.explain ? buffer_describe(analysis, plan.buffer) : "");
        buffer_privatize(analysis, &plan);
        run->changes++;
    }
}

void privatize_scratch(PassRun *run, Analysis *analysis, Op *loop) {
    Value *iv = op_body(loop)->args[0];
    if (!iv_is_parallel(iv))
        privatize_in(run, analysis, iv);
    OpVec inner = outermost_loops_in(run->arena, value_loop(iv));
    for (size_t i = 0; i < inner.count; i++)
        privatize_scratch(run, analysis, inner.items[i]);
}
