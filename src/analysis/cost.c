#include "analysis/cost.h"

#include "ir/linalg.h"

#include <math.h>

/* The iteration space of one op. An op that is no counted loop has made-up spans. */
typedef struct {
    Span *spans;
    size_t count;
} Domain;

static Span span_up_to(Linears *linears, const Linear *size) {
    return (Span){linear_constant(linears, 0), size, linear_constant(linears, 1)};
}

static Domain domain_of_shape(Analysis *analysis, Value *shaped) {
    Linears *linears = &analysis->linears;
    bool is_ranked = shaped->type->rank != UNRANKED;
    size_t count = is_ranked ? (size_t)shaped->type->rank : 1;
    Domain domain = {ARENA_ARRAY(analysis->arena, Span, count), count};
    for (size_t d = 0; d < count; d++)
        domain.spans[d] =
            span_up_to(linears, is_ranked ? linear_of_size(linears, shaped, d) : NULL);
    return domain;
}

/* The array that an op on whole arrays, other than linalg's, goes through once. Or NULL. */
static Value *swept_array(const Op *op) {
    if (op_has(op, COPIES) && op->operand_count > 0)
        return op_operand(op, op->operand_count - 1);
    bool makes_tensor = op->result_count && op_result(op, 0)->type->kind == TYPE_TENSOR;
    return makes_tensor && op_has(op, ELEMENTWISE) ? op_result(op, 0) : NULL;
}

static Domain domain_of(Analysis *analysis, const Op *op) {
    Linears *linears = &analysis->linears;
    Domain domain = {0};
    if (op_is_loop(op)) {
        Loop loop = loop_view(analysis->arena, op);
        domain = (Domain){ARENA_ARRAY(analysis->arena, Span, loop.dim_count), loop.dim_count};
        for (size_t d = 0; d < domain.count; d++)
            domain.spans[d] = linear_span(linears, &loop, d);
    } else if (op_has(op, STRUCTURED)) {
        Structured form = linalg_describe(analysis->cx, op);
        domain = (Domain){ARENA_ARRAY(analysis->arena, Span, form.loop_count), form.loop_count};
        for (size_t d = 0; d < domain.count; d++) {
            OperandDim extent = linalg_loop_extent(op, &form, d);
            domain.spans[d] = span_up_to(
                linears, linear_of_size(linears, op_operand(op, extent.operand), extent.dimension));
        }
    } else if (swept_array(op) && type_is_shaped(swept_array(op)->type)) {
        domain = domain_of_shape(analysis, swept_array(op));
    } else if (op_iterates(op)) {
        domain = (Domain){ARENA_NEW(analysis->arena, Span), 1};
        domain.spans[0] = span_up_to(linears, NULL);
    }
    return domain;
}

static double sample_domain(Sample *sample, Domain domain) {
    Estimate product = {.value = 1};
    for (size_t d = 0; d < domain.count; d++)
        product = estimate_mul(product, (Estimate){.value = sample_trips(sample, domain.spans[d])});
    return product.value;
}

static Estimate mean_size(Analysis *analysis, Domain domain) {
    Estimate sum = {0};
    for (unsigned number = 0; number < SAMPLE_COUNT; number++) {
        Sample sample = {.analysis = analysis, .number = number};
        double size = sample_domain(&sample, domain);
        sum = estimate_add(sum, (Estimate){size, sample.certainty});
        if (!sample.has_varied)
            return sum;
    }
    return (Estimate){sum.value / SAMPLE_COUNT, sum.certainty};
}

Estimate cost_trips(Analysis *analysis, Span span) {
    return mean_size(analysis, (Domain){&span, 1});
}

Estimate cost_iterations(Analysis *analysis, const Op *op) {
    return mean_size(analysis, domain_of(analysis, op));
}

Estimate cost_runs(Analysis *analysis, const Op *op, const Block *block) {
    VEC(Span) spans = {0};
    for (; op->block != block; op = op_parent(op)) {
        Domain domain = domain_of(analysis, op_parent(op));
        for (size_t d = 0; d < domain.count; d++)
            VEC_PUSH(analysis->arena, &spans, domain.spans[d]);
    }
    return mean_size(analysis, (Domain){spans.items, spans.count});
}

static double lanes_of(const Type *type) {
    int64_t count = type->kind == TYPE_VECTOR ? type_element_count(type) : 1;
    return count == DYNAMIC ? 1 : (double)count;
}

double cost_lanes(const Op *op) {
    if (op->result_count)
        return lanes_of(op_result(op, 0)->type);
    double most = 1;
    for (size_t i = 0; i < op->operand_count; i++)
        most = fmax(most, lanes_of(op_operand(op, i)->type));
    return most;
}

double cost_element_bytes(const Type *shaped) {
    enum { POINTER_BYTES = 8 };
    const Type *scalar = type_element_or_self(shaped->element);
    return type_is_scalar(scalar) ? lanes_of(shaped->element) * (double)type_byte_size(scalar)
                                  : POINTER_BYTES;
}

Estimate cost_bytes(Analysis *analysis, Value *shaped) {
    return estimate_mul(mean_size(analysis, domain_of_shape(analysis, shaped)),
                        (Estimate){.value = cost_element_bytes(shaped->type)});
}

int64_t cost_arithmetic(const Machine *machine, const Op *op) {
    switch (op_kind(op)) {
    case OP_ARITH_DIVF:
    case OP_MATH_SQRT:
    case OP_MATH_RSQRT:
        return machine->division_cost;
    case OP_ARITH_REMF:
    case OP_FUNC_CALL:
    case OP_FUNC_CALL_INDIRECT:
        return machine->function_cost;
    case OP_MATH_ABSF:
    case OP_MATH_ABSI:
    case OP_MATH_COPYSIGN:
    case OP_MATH_FMA:
    case OP_VECTOR_FMA:
    case OP_VECTOR_OUTERPRODUCT:
    case OP_VECTOR_CONTRACT:
    case OP_MATH_FLOOR:
    case OP_MATH_CEIL:
        return 1;
    default:
        break;
    }
    if (!op_has(op, ELEMENTWISE) || op->result_count == 0)
        return 0;
    if (op_has(op, MAY_TRAP) || text_starts_with(op->info->name, "math."))
        return machine->function_cost;
    return op_result(op, 0)->type->kind != TYPE_INDEX;
}

/* An op that iterates, with what stands directly in it summed up, so that a sample is quick. */
typedef struct WorkNode {
    Domain domain;
    double arithmetic, accesses; /* of one iteration, without the children's */
    struct WorkNode *first_child, *next;
} WorkNode;

static void add_own_work(Analysis *analysis, WorkNode *node, const Op *op) {
    double lanes = cost_lanes(op);
    node->arithmetic += lanes * (double)cost_arithmetic(analysis->machine, op);
    if (op_has(op, STRUCTURED | COPIES))
        node->accesses += op->operand_count;
    else if (op_has(op, LOADS | STORES))
        node->accesses += lanes;
}

/* Both branches of a condition count, as they do where it becomes a select of vectors. */
static WorkNode *work_tree(Analysis *analysis, const Op *root) {
    WorkNode *node = ARENA_NEW(analysis->arena, WorkNode);
    node->domain = domain_of(analysis, root);
    add_own_work(analysis, node, root);
    for (const Op *op = walk_next(root, root); op;) {
        if (op_iterates(op) || swept_array(op)) {
            WorkNode *child = work_tree(analysis, op);
            child->next = node->first_child;
            node->first_child = child;
            op = walk_past(root, op);
        } else {
            add_own_work(analysis, node, op);
            op = walk_next(root, op);
        }
    }
    return node;
}

static void sample_work(Sample *sample, const WorkNode *node, Estimate runs, Work *sum) {
    runs = estimate_mul(runs, (Estimate){.value = sample_domain(sample, node->domain)});
    sum->arithmetic += runs.value * node->arithmetic;
    sum->accesses += runs.value * node->accesses;
    for (const WorkNode *child = node->first_child; child; child = child->next)
        sample_work(sample, child, runs, sum);
}

static Work mean_work(Analysis *analysis, const WorkNode *tree) {
    Work mean = {0};
    for (unsigned number = 0; number < SAMPLE_COUNT; number++) {
        Sample sample = {.analysis = analysis, .number = number};
        Work one = {0};
        sample_work(&sample, tree, (Estimate){.value = 1}, &one);
        if (!sample.has_varied)
            return (Work){one.arithmetic, one.accesses, work_total(one), sample.certainty};
        mean.arithmetic += one.arithmetic / SAMPLE_COUNT;
        mean.accesses += one.accesses / SAMPLE_COUNT;
        mean.most = fmax(mean.most, work_total(one));
        mean.certainty = certainty_worse(mean.certainty, sample.certainty);
    }
    return mean;
}

Work cost_work(Analysis *analysis, const Op *op) {
    return mean_work(analysis, work_tree(analysis, op));
}

Work cost_iteration_work(Analysis *analysis, const Op *loop) {
    WorkNode *tree = work_tree(analysis, loop);
    tree->domain.count = 0;
    return mean_work(analysis, tree);
}

/* Looks at the middle of each third. Shares within a fifth of each other count as even. */
bool cost_is_uneven(Analysis *analysis, const Op *loop) {
    WorkNode *tree = work_tree(analysis, loop);
    tree->domain.count = 0;
    double least = INFINITY, most = 0;
    for (int third = 0; third < 3; third++) {
        Sample sample = {
            .analysis = analysis, .pinned = loop, .pinned_progress = (third + 0.5) / 3};
        Work one = {0};
        sample_work(&sample, tree, (Estimate){.value = 1}, &one);
        least = fmin(least, work_total(one));
        most = fmax(most, work_total(one));
    }
    return least < 0.8 * most;
}
