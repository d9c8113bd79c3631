/* The legalize pass: turns StableHLO and CHLO into linalg, tensor and scf ops.
 *
 *   %b = broadcast_in_dim %v, dims = [1]        %r = linalg.generic (i, j)
 *   %r = add %a, %b                        ->          yield %a[i, j] + %v[j]
 *
 * Where the specification leaves an order open, the one chosen here is the interpreter's. */
#include "passes/legalize/legalize.h"

#include "ir/clone.h"
#include "transform/dead_code.h"

static Legalization *const legalizations[OP_KIND_COUNT] = {
    [OP_HLO_CONSTANT] = legalize_constant,
    [OP_CHLO_CONSTANT] = legalize_constant,
    [OP_HLO_IOTA] = legalize_iota,
    [OP_HLO_GET_DIMENSION_SIZE] = legalize_dimension_size,
    [OP_HLO_BITCAST_CONVERT] = legalize_bitcast,
    [OP_HLO_BROADCAST] = legalize_broadcast,
    [OP_HLO_BROADCAST_IN_DIM] = legalize_broadcast,
    [OP_HLO_RESHAPE] = legalize_reshape,
    [OP_HLO_TRANSPOSE] = legalize_transpose,
    [OP_HLO_REVERSE] = legalize_reverse,
    [OP_HLO_SLICE] = legalize_slice,
    [OP_HLO_PAD] = legalize_pad,
    [OP_HLO_CONCATENATE] = legalize_concatenate,
    [OP_HLO_DYNAMIC_SLICE] = legalize_dynamic_slice,
    [OP_HLO_DYNAMIC_UPDATE_SLICE] = legalize_dynamic_update_slice,
    [OP_HLO_GATHER] = legalize_gather,
    [OP_HLO_DOT] = legalize_dot,
    [OP_HLO_DOT_GENERAL] = legalize_dot,
    [OP_HLO_CONVOLUTION] = legalize_convolution,
    [OP_HLO_REDUCE] = legalize_reduce,
    [OP_HLO_REDUCE_WINDOW] = legalize_reduce_window,
    [OP_HLO_SELECT_AND_SCATTER] = legalize_select_and_scatter,
    [OP_HLO_SCATTER] = legalize_scatter,
    [OP_HLO_SORT] = legalize_sort,
    [OP_HLO_MAP] = legalize_map,
    [OP_CHLO_TOP_K] = legalize_top_k,
    [OP_HLO_BATCH_NORM_INFERENCE] = legalize_batch_norm,
    [OP_HLO_BATCH_NORM_TRAINING] = legalize_batch_norm,
    [OP_HLO_WHILE] = legalize_while,
    [OP_HLO_IF] = legalize_branches,
    [OP_HLO_CASE] = legalize_branches,
    [OP_HLO_COMPOSITE] = legalize_composite,
};

/* These get a loop, or a dimension, beyond those of their result for each one of their operand. */
static bool has_too_many_loops(const Op *op) {
    switch (hlo_meaning(op)) {
    case OP_HLO_DOT_GENERAL:
    case OP_HLO_CONVOLUTION:
    case OP_HLO_REDUCE_WINDOW:
    case OP_HLO_SORT:
    case OP_CHLO_TOP_K:
        return op_operand(op, 0)->type->rank + op_result(op, 0)->type->rank > MAX_RANK;
    default:
        return false;
    }
}

static const char *refusal_of(Legalizer *l, const Op *op) {
    if (!hlo_is_computed(hlo_meaning(op)))
        return "ploopt only passes it through";
    const Type *other = hlo_find_other_type(op);
    if (other)
        return text_format(l->arena, "%s is not a static tensor of plain numbers",
                           other->text.chars);
    return has_too_many_loops(op) ? "it has too many dimensions" : NULL;
}

static bool computes_nothing(const Op *op) {
    for (size_t i = 0; i < op->result_count; i++)
        if (type_element_count(op_result(op, i)->type) != 0)
            return false;
    return hlo_meaning(op) < OP_HLO_WHILE;
}

static void legalize_op(Legalizer *l, Op *op) {
    const char *refusal = refusal_of(l, op);
    if (refusal) {
        pass_explain(l->run, op, "not legalized: %s", refusal);
        return;
    }
    OpKind kind = hlo_meaning(op);
    l->b = builder_before(l->cx, op);
    if (computes_nothing(op)) {
        for (size_t i = 0; i < op->result_count; i++)
            value_replace_uses(op_result(op, i), empty_tensor(&l->b, op_result(op, i)->type));
    } else if (kind == OP_HLO_OPTIMIZATION_BARRIER) {
        replace_results(l, op, op_operand_list(l->arena, op, op_operands_from(op, 0)));
    } else if (hlo_is_elementwise(kind)) {
        legalize_elementwise(l, op);
    } else {
        legalizations[kind](l, op);
    }
    op_erase(op);
    l->run->changes++;
}

void legalize_ops(Legalizer *l, Op *first, Op *end) {
    Builder outer = l->b;
    for (Op *op = first, *next; op != end; op = next) {
        next = op->next;
        if (op_is_hlo(op) && !op_is(op, OP_HLO_RETURN))
            legalize_op(l, op);
        else if (op_has_open_regions(op))
            for (size_t r = 0; r < op->region_count; r++)
                for (Block *block = op_region(op, r)->first; block; block = block->next)
                    legalize_ops(l, block->first, NULL);
    }
    l->b = outer;
}

ValueList apply_region(Legalizer *l, const Region *region, ValueList arguments) {
    const Block *block = region->first;
    Map copies = {.arena = l->arena};
    for (size_t i = 0; i < arguments.count; i++)
        map_put(&copies, block->args[i], wrap(l, arguments.items[i], block->args[i]->type));
    Op *first = build_clone(&l->b, block->first, &copies), *end = first;
    for (const Op *op = block->first->next; op; op = op->next)
        end = build_clone(&l->b, op, &copies);
    legalize_ops(l, first, end);
    Value **results = ARENA_ARRAY(l->arena, Value *, end->operand_count);
    for (size_t i = 0; i < end->operand_count; i++)
        results[i] = scalar_of(l, op_operand(end, i));
    size_t count = end->operand_count;
    op_erase(end);
    return (ValueList){results, count};
}

static void legalize_function(PassRun *run, Op *function) {
    if (!run->cx->has_tensors)
        return;
    Legalizer l = {.run = run,
                   .cx = run->cx,
                   .arena = run->arena,
                   .views.arena = run->arena,
                   .signless.arena = run->arena};
    size_t earlier_changes = run->changes;
    for (Block *block = op_body(function); block; block = block->next)
        legalize_ops(&l, block->first, NULL);
    if (run->changes > earlier_changes)
        erase_dead_ops(run->arena, function);
}

const PassInfo legalize_pass = {.name = "legalize",
                                .summary =
                                    "Turns StableHLO and CHLO into linalg, tensor and scf ops.",
                                .change_noun = "ops legalized",
                                .run = legalize_function};
