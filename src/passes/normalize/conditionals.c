/* If-conversion: a conditional that only chooses between cheap values becomes a select, which is
 * what the analyses of reductions and the vectorizers know.
 *
 *   x = a[i]                            x = a[i]
 *   r = if x < y { a[i] }       ->      r = select(x < y, x, y)
 *       else { y }
 */
#include "passes/normalize/normalize.h"

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "ir/builder.h"
#include "transform/loops.h"

/* Front ends repeat the operands of a comparison in its branches, just after computing them. */
enum { MAX_LOOKBACK = 32 };

/* A load of the same element just before the conditional, with no write since. */
static Value *loaded_before(Analysis *analysis, const Op *conditional, const Op *load) {
    Access wanted = access_of(analysis, load);
    const Op *op = conditional->prev;
    for (size_t i = 0; op && i < MAX_LOOKBACK && (op_is_load(op) || op_is_pure(op));
         i++, op = op->prev) {
        Access earlier = op_is_load(op) ? access_of(analysis, op) : (Access){0};
        if (earlier.op && access_same_element(&earlier, &wanted))
            return op_result(op, 0);
    }
    return NULL;
}

/* Both branches will run, so together they may cost no more than the mispredicted branch that they
 * save, which is about a division. */
static bool is_cheap_choice(Analysis *analysis, const Op *conditional) {
    int64_t cost = 0;
    for (size_t i = 0; i < conditional->result_count; i++)
        if (!type_is_scalar(op_result(conditional, i)->type))
            return false;
    for (const Op *op = walk_next(conditional, conditional); op; op = walk_next(conditional, op)) {
        if (op->region_count ||
            (op_is_load(op) ? !loaded_before(analysis, conditional, op)
                            : !op_has(op, TERMINATOR) && !op_is_speculatable(op)))
            return false;
        cost += cost_arithmetic(analysis->machine, op);
    }
    return conditional->result_count > 0 && cost < analysis->machine->division_cost;
}

static void convert(Analysis *analysis, Op *conditional) {
    OpVec loads = {0};
    for (Op *op = walk_next(conditional, conditional); op; op = walk_next(conditional, op))
        if (op_is_load(op))
            VEC_PUSH(analysis->arena, &loads, op);
    for (size_t i = 0; i < loads.count; i++) {
        value_replace_uses(op_result(loads.items[i], 0),
                           loaded_before(analysis, conditional, loads.items[i]));
        op_erase(loads.items[i]);
    }
    Block *branches[] = {op_region(conditional, 0)->first, op_region(conditional, 1)->first};
    for (size_t i = 0; i < COUNT_OF(branches); i++)
        block_move_body(branches[i], conditional->block, conditional);
    Builder b = builder_before(analysis->cx, conditional);
    for (size_t i = 0; i < conditional->result_count; i++) {
        Value *chosen =
            build_select(&b, op_operand(conditional, 0), op_operand(branches[0]->last, i),
                         op_operand(branches[1]->last, i));
        chosen->name = conditional->result_count == 1 ? op_result(conditional, 0)->name : NULL;
        value_replace_uses(op_result(conditional, i), chosen);
    }
    op_erase(conditional);
}

void convert_conditionals(PassRun *run, Analysis *analysis, Op *loop) {
    OpVec conditionals = {0};
    for (Op *op = loop; op; op = walk_next(loop, op))
        if (op_is(op, OP_SCF_IF))
            VEC_PUSH(run->arena, &conditionals, op);
    while (conditionals.count) {
        Op *conditional = conditionals.items[--conditionals.count];
        if (!is_cheap_choice(analysis, conditional))
            continue;
        pass_explain(run, conditional, "turned the conditional into a select");
        convert(analysis, conditional);
        run->changes++;
    }
}
