/* Regions, conditionals, `while` loops and branches between blocks. */
#include "emit/c/entry.h"
#include "emit/c/memory.h"

typedef VEC(const Block *) BlockVec;

static size_t successor_count(const Block *block) {
    return block->last->extras ? block->last->extras->successor_count : 0;
}

/* The blocks that can be reached, last first, so that backwards each follows its dominators. */
static BlockVec postorder(Emitter *e, const Region *region) {
    typedef struct {
        const Block *block;
        size_t left;
    } Visit;
    VEC(Visit) path = {0};
    BlockVec order = {0};
    Map seen = {.arena = e->arena};
    VEC_PUSH(e->arena, &path, (Visit){region->first, successor_count(region->first)});
    while (path.count) {
        Visit *visit = &VEC_LAST(&path);
        if (visit->left == 0) {
            VEC_PUSH(e->arena, &order, visit->block);
            path.count--;
            continue;
        }
        Block *next = visit->block->last->extras->successors[--visit->left];
        if (!map_get(&seen, next)) {
            map_put(&seen, next, next);
            VEC_PUSH(e->arena, &path, (Visit){next, successor_count(next)});
        }
    }
    return order;
}

static Variable *new_label(Emitter *e) {
    return declare_named(e, FORMAT(e, "block%u", ++e->label_count));
}

typedef struct {
    Variable *label;
    VariableVec arguments;
} Target;

static void jump(Emitter *e, const Op *branch, size_t successor, OperandRange operands) {
    const Target *target = map_get(&e->labels, branch->extras->successors[successor]);
    assign_variables(e, target->arguments, operands_in(e, branch, operands));
    LINE(e, "goto $;", term_variable(target->label));
}

static void jump_if(Emitter *e, CTerm condition, const Op *branch, size_t successor,
                    OperandRange operands) {
    LINE(e, "if ($) {", condition);
    size_t scope = enter_scope(e);
    jump(e, branch, successor, operands);
    leave_scope(e, scope, "}");
}

static void emit_cf_switch(Emitter *e, const Op *op) {
    const Type *type = op_operand(op, 0)->type;
    OperandRange operands = {op_segment(op, 2).start, 0};
    for (size_t i = 1; i < op->extras->successor_count; i++) {
        uint64_t bits = (uint64_t)attr_list_integer(op_attr(op, "case_values"), i - 1);
        operands.start += operands.count;
        operands.count = op->extras->successors[i]->arg_count;
        jump_if(e, infix(e, operand_term(e, op, 0), "==", literal(e, type, bits)), op, i, operands);
    }
    jump(e, op, 0, op_segment(op, 1));
}

/* `end` is where a yield goes, or NULL if that is the next line. */
static void emit_terminator(Emitter *e, const Op *op, VariableVec results, Variable *end,
                            const Variable *outer_frame) {
    switch (op_kind(op)) {
    case OP_CF_BR:
        jump(e, op, 0, op_operands_from(op, 0));
        break;
    case OP_CF_COND_BR:
        jump_if(e, operand_term(e, op, 0), op, 0, op_segment(op, 1));
        jump(e, op, 1, op_segment(op, 2));
        break;
    case OP_CF_SWITCH:
        emit_cf_switch(e, op);
        break;
    case OP_FUNC_RETURN:
        write_return(e, operands_from(e, op, 0), end != NULL);
        break;
    case OP_SCF_YIELD:
    case OP_AFFINE_YIELD:
    case OP_MEMREF_ALLOCA_SCOPE_RETURN:
        assign_variables(e, results, operands_from(e, op, 0));
        free_frame(e, outer_frame);
        if (end)
            LINE(e, "goto $;", term_variable(end));
        break;
    default:
        emit_fail(e, "'%s' has no C form", op->info->name.chars);
    }
}

void emit_region(Emitter *e, const Region *region, VariableVec results) {
    Variable *outer_frame = open_frame(e, region);
    BlockVec order = postorder(e, region);
    assert(order.count > 0);
    for (size_t i = order.count - 1; i-- > 0;) {
        Target *target = ARENA_NEW(e->arena, Target);
        *target =
            (Target){new_label(e), declare_variables(e, arguments_of(order.items[i], 0), NULL)};
        map_put(&e->labels, order.items[i], target);
    }
    Variable *end = order.count > 1 ? new_label(e) : NULL;
    for (size_t i = order.count; i-- > 0;) {
        const Block *block = order.items[i];
        const Target *target = map_get(&e->labels, block);
        if (target)
            OWNED_LINE(e, target->label, "$:;", term_variable(target->label));
        emit_ops(e, block);
        emit_terminator(e, block->last, results, i ? end : NULL, outer_frame);
    }
    if (end)
        OWNED_LINE(e, end, "$:;", term_variable(end));
    e->frame = outer_frame;
}

static void emit_arm(Emitter *e, const Region *region, VariableVec results, const char *closing) {
    size_t scope = enter_scope(e);
    emit_region(e, region, results);
    leave_scope(e, scope, closing);
}

static CTerm affine_condition(Emitter *e, const Op *op) {
    const AffineMap *set = op_attr(op, "condition")->map;
    ValueList operands = operands_from(e, op, 0);
    CTerm all = number(e, 1);
    for (size_t i = 0; i < set->result_count; i++) {
        CTerm term = affine_term(e, set, i, operands);
        bool is_equality = set->is_equality[i];
        if (term.high < 0 || (is_equality && term.low > 0))
            return number(e, 0);
        if (term.low < 0 || (is_equality && term.high > 0)) {
            CTerm test = infix(e, term, is_equality ? "==" : ">=", number(e, 0));
            all = term_is(all, 1) ? test : infix(e, all, "&&", test);
        }
    }
    return all;
}

static void emit_if(Emitter *e, const Op *op) {
    CTerm condition = op_is(op, OP_SCF_IF) ? operand_term(e, op, 0) : affine_condition(e, op);
    VariableVec results = declare_variables(e, results_of(e, op), NULL);
    const Region *otherwise = op_region(op, 1);
    if (term_is_constant(condition)) {
        if (condition.low || otherwise->first)
            emit_region(e, op_region(op, !condition.low), results);
        return;
    }
    bool has_else =
        otherwise->first && (results.count || otherwise->first->first != otherwise->first->last);
    LINE(e, "if ($) {", condition);
    emit_arm(e, op_region(op, 0), results, has_else ? "} else {" : "}");
    if (has_else)
        emit_arm(e, otherwise, results, "}");
}

/* Its first region is the default. */
static void emit_index_switch(Emitter *e, const Op *op) {
    VariableVec results = declare_variables(e, results_of(e, op), NULL);
    LINE(e, "switch ($) {", operand_term(e, op, 0));
    for (size_t i = 1; i < op->region_count; i++) {
        int64_t value = attr_list_integer(op_attr(op, "cases"), i - 1);
        LINE(e, "case $: {", number(e, value));
        emit_arm(e, op_region(op, i), results, "} break;");
    }
    plain_line(e, "default: {");
    emit_arm(e, op_region(op, 0), results, "}");
    plain_line(e, "}");
}

static void emit_while(Emitter *e, const Op *op) {
    const Block *before = op_body(op), *after = op_region(op, 1)->first;
    VariableVec carried =
        declare_variables(e, arguments_of(before, 0), part_terms(e, operands_from(e, op, 0)).items);
    VariableVec results = declare_variables(e, results_of(e, op), NULL);
    plain_line(e, "for (;;) {");
    size_t scope = enter_scope(e);
    emit_ops(e, before);
    assign_variables(e, results, operands_from(e, before->last, 1));
    LINE(e, "if ($)", prefix(e, "!", operand_term(e, before->last, 0)));
    plain_line(e, "    break;");
    for (size_t i = 0; i < op->result_count; i++)
        bind_same(e, after->args[i], op_result(op, i));
    emit_region(e, op_region(op, 1), carried);
    leave_scope(e, scope, "}");
}

static void emit_scope(Emitter *e, const Op *op) {
    VariableVec results = declare_variables(e, results_of(e, op), NULL);
    plain_line(e, "{");
    emit_arm(e, op_region(op, 0), results, "}");
}

bool emit_branching(Emitter *e, const Op *op) {
    if (op_is(op, OP_SCF_IF) || op_is(op, OP_AFFINE_IF))
        emit_if(e, op);
    else if (op_is(op, OP_SCF_INDEX_SWITCH))
        emit_index_switch(e, op);
    else if (op_is(op, OP_SCF_WHILE))
        emit_while(e, op);
    else if (op_is(op, OP_SCF_EXECUTE_REGION) || op_is(op, OP_MEMREF_ALLOCA_SCOPE))
        emit_scope(e, op);
    else
        return false;
    return true;
}
