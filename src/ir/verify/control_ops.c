/* The rules of scf and cf, and of the loops and regions of gml_st and lmhlo. */
#include "ir/verify/verify.h"

#include <stdlib.h>

void require_carried_values(Verifier *v, size_t variable_count, OperandRange inits) {
    const Op *op = v->op;
    require_same_types(v, operand_run("initial values", op, inits), result_run(op));
    require_same_types(v, argument_run(op_body(op), variable_count), result_run(op));
    if (!op_is(op, OP_SCF_FORALL))
        require_yield(v, op_region(op, 0), result_run(op));
}

void require_branches(Verifier *v) {
    const Op *op = v->op;
    for (size_t i = 0; i < op->region_count; i++) {
        const Region *region = op_region(op, i);
        require(v, region->first || op->result_count == 0, "an else region, since it has results");
        if (region->first) {
            require_count(v, "block arguments", region->first->arg_count, 0);
            require_yield(v, region, result_run(op));
        }
    }
}

void require_loop_rank(const Verifier *v, size_t rank) {
    if (rank > MAX_RANK)
        reject(v, "has %zu dimensions, but the limit is %d", rank, MAX_RANK);
}

static void check_for(Verifier *v) {
    const Block *body = op_body(v->op);
    require(v, body->arg_count > 0, "an induction variable");
    require_type(v, "an induction variable", body->args[0]->type, operand_type(v->op, 0));
    require_carried_values(v, 1, v->groups[3]);
}

/* For the loops whose first three groups are lower bounds, upper bounds and steps. */
static size_t check_listed_bounds(const Verifier *v) {
    size_t rank = v->groups[0].count;
    require(v, rank > 0, "at least one dimension");
    require_loop_rank(v, rank);
    require_count(v, "upper bounds", v->groups[1].count, rank);
    require_count(v, "steps", v->groups[2].count, rank);
    require_index_arguments(v, op_body(v->op), rank);
    for (size_t i = 0; i < rank; i++) {
        int64_t step;
        if (value_as_integer(op_operand(v->op, 2 * rank + i), &step))
            require(v, step > 0, "positive steps");
    }
    return rank;
}

static void check_parallel(Verifier *v) {
    const Op *op = v->op;
    require_count(v, "block arguments", op_body(op)->arg_count, check_listed_bounds(v));
    require_same_types(v, operand_run("initial values", op, v->groups[3]), result_run(op));
    require_yield(v, op_region(op, 0), result_run(op));
}

static void check_reduce(Verifier *v) {
    const Op *op = v->op;
    require_count(v, "regions", op->region_count, op->operand_count);
    for (size_t i = 0; i < op->region_count; i++) {
        const Type *types[] = {operand_type(op, i), operand_type(op, i)};
        require_same_types(v, argument_run(op_region(op, i)->first, 0),
                           type_run("values to combine", (TypeList){types, 2}));
        require_yield(v, op_region(op, i), type_run("reduced values", (TypeList){types, 1}));
    }
}

static void check_forall(Verifier *v) {
    static const char *const lists[] = {"staticLowerBound", "staticUpperBound", "staticStep"};
    size_t rank = op_attr(v->op, lists[0])->count;
    require_loop_rank(v, rank);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        require_count(v, "bounds or steps", op_attr(v->op, lists[i])->count, rank);
        require_mixed_list(v, lists[i], i);
    }
    require_index_arguments(v, op_body(v->op), rank);
    require_carried_values(v, rank, v->groups[3]);
}

static void check_while(Verifier *v) {
    const Op *op = v->op, *condition = op_body(op)->last;
    TypeRun inits = operand_run("initial values", op, v->groups[0]);
    require_same_types(v, argument_run(op_body(op), 0), inits);
    require_same_types(v, argument_run(op_region(op, 1)->first, 0), result_run(op));
    require_yield(v, op_region(op, 1), inits);
    v->op = condition;
    require(v, condition->operand_count > 0, "a condition");
    require_same_types(v,
                       operand_run("further operands", condition, op_operands_from(condition, 1)),
                       result_run(op));
}

static void check_execute_region(Verifier *v) {
    const Op *op = v->op;
    require_count(v, "block arguments", op_body(op)->arg_count, 0);
    for (Block *block = op_body(op); block; block = block->next)
        if (op_is(block->last, OP_SCF_YIELD))
            require_yield(v, &(Region){.last = block}, result_run(op));
}

static int compare_numbers(const void *a, const void *b) {
    int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

static void check_index_switch(Verifier *v) {
    const Attr *cases = op_attr(v->op, "cases");
    require_count(v, "regions", v->op->region_count, cases->count + 1);
    int64_t *sorted = arena_copy(&v->arena, cases->numbers, cases->count * sizeof *sorted);
    qsort(sorted, cases->count, sizeof *sorted, compare_numbers);
    for (size_t i = 1; i < cases->count; i++)
        require(v, sorted[i - 1] != sorted[i], "its cases to differ");
    require_branches(v);
}

static void check_branch(const Verifier *v, size_t successor, OperandRange range) {
    require_same_types(v, operand_run("operands", v->op, range),
                       argument_run(v->op->extras->successors[successor], 0));
}

static void check_switch(const Verifier *v) {
    const Op *op = v->op;
    const Attr *values = op_attr(op, "case_values"), *sizes = op_attr(op, "case_operand_segments");
    size_t count = op->extras->successor_count - 1;
    require_count(v, "case values", values ? attr_list_length(values) : 0, count);
    require_count(v, "'case_operand_segments'", sizes->count, count);
    OperandRange range = v->groups[1];
    check_branch(v, 0, range);
    for (size_t i = 0; i < count; i++) {
        range = (OperandRange){range.start + range.count, (size_t)sizes->numbers[i]};
        require(v, range.count <= op->operand_count - range.start, "an operand for each segment");
        check_branch(v, i + 1, range);
    }
    require_count(v, "operands", op->operand_count, range.start + range.count);
}

static void check_tiled_loop(Verifier *v) {
    const Op *op = v->op;
    size_t rank = check_listed_bounds(v);
    require_same_types(v, argument_run(op_body(op), rank),
                       operand_run("ins and outs", op, op_operands_from(op, 3 * rank)));
    require_tensor_results(v, v->groups[4]);
    require_yield(v, op_region(op, 0), result_run(op));
    const Attr *iterators = op_attr(op, "iterator_types");
    if (iterators)
        require_iterators(v, iterators, rank);
}

void verify_control_op(Verifier *v) {
    switch (op_kind(v->op)) {
    case OP_SCF_FOR:
        check_for(v);
        break;
    case OP_SCF_PARALLEL:
        check_parallel(v);
        break;
    case OP_SCF_REDUCE:
        check_reduce(v);
        break;
    case OP_SCF_IF:
        require_branches(v);
        break;
    case OP_SCF_INDEX_SWITCH:
        check_index_switch(v);
        break;
    case OP_SCF_EXECUTE_REGION:
        check_execute_region(v);
        break;
    case OP_SCF_FORALL:
        check_forall(v);
        break;
    case OP_SCF_FORALL_IN_PARALLEL:
    case OP_LMHLO_FUSION:
        require_count(v, "block arguments", op_body(v->op)->arg_count, 0);
        break;
    case OP_SCF_WHILE:
        check_while(v);
        break;
    case OP_CF_BR:
        check_branch(v, 0, v->groups[0]);
        break;
    case OP_CF_COND_BR:
        check_branch(v, 0, v->groups[1]);
        check_branch(v, 1, v->groups[2]);
        break;
    case OP_CF_SWITCH:
        check_switch(v);
        break;
    case OP_GML_ST_LOOP:
        check_tiled_loop(v);
        break;
    case OP_LMHLO_REDUCE:
    case OP_LMHLO_REDUCE_WINDOW:
        require(v, v->op->operand_count > 0 && v->op->operand_count % 3 == 0,
                "as many inputs as initial values and outputs");
        break;
    default:
        break;
    }
}
