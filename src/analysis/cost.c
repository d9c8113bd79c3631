#include "analysis/cost.h"

#include "ir/linalg.h"

#include <math.h>

/* The iteration space of one op. An op that is no counted loop has made-up spans. */
typedef struct {
    Span *spans;
    size_t count;
    Certainty certainty; /* of made-up spans */
    OpVec guarded;       /* ops that stand directly in an scf.if, whose branch must be taken */
} Domain;

static Span span_up_to(Linears *linears, const Linear *size) {
    return (Span){linear_constant(linears, 0), size, linear_constant(linears, 1)};
}

static Domain domain_of_shape(Analysis *analysis, Value *shaped) {
    Linears *linears = &analysis->linears;
    bool is_ranked = shaped->type->rank != UNRANKED;
    size_t count = is_ranked ? (size_t)shaped->type->rank : 1;
    Domain domain = {ARENA_ARRAY(analysis->arena, Span, count), .count = count};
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

/* Whether the value is an argument of an scf.while's body to which each iteration adds a constant.
 */
static bool is_counter(Linears *linears, const Op *loop, const Value *value) {
    const Block *before = op_region(loop, 0)->first, *after = op_region(loop, 1)->first;
    if (!value->is_argument || value_block(value) != after)
        return false;
    const Value *passed = op_operand(before->last, value->index + 1);
    if (!passed->is_argument || value_block(passed) != before)
        return false;
    const Op *next = value_op(op_operand(after->last, passed->index));
    int64_t step;
    return (op_is(next, OP_ARITH_ADDI) || op_is(next, OP_ARITH_SUBI)) &&
           op_operand(next, 0) == value &&
           linear_as_constant(linear_of(linears, op_operand(next, 1)), &step) && step != 0;
}

/* An scf.while whose counter is a subscript runs no longer than that dimension is. Or NULL. */
static const Linear *most_trips_of_while(Linears *linears, const Op *loop) {
    for (const Op *op = op_region(loop, 1)->first->first; op; op = op->next) {
        if (!op_is(op, OP_MEMREF_LOAD) && !op_is(op, OP_MEMREF_STORE))
            continue;
        const Type *type = op_memref(op)->type;
        size_t rank = (size_t)type->rank;
        for (size_t d = 0; d < rank; d++)
            if (type->shape[d] != DYNAMIC &&
                is_counter(linears, loop, op_operand(op, op->operand_count - rank + d)))
                return linear_constant(linears, type->shape[d]);
    }
    return NULL;
}

static Domain domain_of(Analysis *analysis, const Op *op) {
    Linears *linears = &analysis->linears;
    Domain domain = {0};
    if (op_is_loop(op)) {
        Loop loop = loop_view(analysis->arena, op);
        domain =
            (Domain){ARENA_ARRAY(analysis->arena, Span, loop.dim_count), .count = loop.dim_count};
        for (size_t d = 0; d < domain.count; d++)
            domain.spans[d] = linear_span(linears, &loop, d);
    } else if (op_has(op, STRUCTURED)) {
        Structured form = linalg_describe(analysis->cx, op);
        domain =
            (Domain){ARENA_ARRAY(analysis->arena, Span, form.loop_count), .count = form.loop_count};
        for (size_t d = 0; d < domain.count; d++) {
            OperandDim extent = linalg_loop_extent(op, &form, d);
            domain.spans[d] = span_up_to(
                linears, linear_of_size(linears, op_operand(op, extent.operand), extent.dimension));
        }
    } else if (swept_array(op) && type_is_shaped(swept_array(op)->type)) {
        domain = domain_of_shape(analysis, swept_array(op));
    } else if (op_iterates(op)) {
        domain = (Domain){ARENA_NEW(analysis->arena, Span), .count = 1, .certainty = SIZES_BOUNDED};
        domain.spans[0] =
            span_up_to(linears, op_is(op, OP_SCF_WHILE) ? most_trips_of_while(linears, op) : NULL);
    }
    return domain;
}

/* Adds the conditions under which the op runs in `block`. */
static void add_guards(Analysis *analysis, Domain *domain, const Op *op, const Block *block) {
    for (; op->block != block; op = op_parent(op))
        if (op_is(op_parent(op), OP_SCF_IF))
            VEC_PUSH(analysis->arena, &domain->guarded, (Op *)op);
}

static double sample_domain(Sample *sample, Domain domain) {
    for (size_t i = 0; i < domain.guarded.count; i++) {
        const Op *op = domain.guarded.items[i];
        const Region *taken = sample_branch(sample, op_parent(op));
        if (taken && taken != op->block->region)
            return 0;
    }
    sample->certainty = certainty_worse(sample->certainty, domain.certainty);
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
    return mean_size(analysis, (Domain){&span, .count = 1});
}

Estimate cost_iterations(Analysis *analysis, const Op *op) {
    return mean_size(analysis, domain_of(analysis, op));
}

static Domain domain_around(Analysis *analysis, const Op *op, const Block *block) {
    VEC(Span) spans = {0};
    Certainty certainty = SIZES_KNOWN;
    for (; op->block != block; op = op_parent(op)) {
        Domain domain = domain_of(analysis, op_parent(op));
        certainty = certainty_worse(certainty, domain.certainty);
        for (size_t d = 0; d < domain.count; d++)
            VEC_PUSH(analysis->arena, &spans, domain.spans[d]);
    }
    return (Domain){spans.items, spans.count, .certainty = certainty};
}

Estimate cost_runs(Analysis *analysis, const Op *op, const Block *block) {
    return mean_size(analysis, domain_around(analysis, op, block));
}

Estimate cost_runs_taken(Analysis *analysis, const Op *op, const Block *block) {
    Domain domain = domain_around(analysis, op, block);
    add_guards(analysis, &domain, op, block);
    return mean_size(analysis, domain);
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

/* Both branches of a condition count, as they do where it becomes a select of vectors. A loop in
 * one counts only in the samples that may take that branch. */
static WorkNode *work_tree(Analysis *analysis, const Op *root) {
    WorkNode *node = ARENA_NEW(analysis->arena, WorkNode);
    node->domain = domain_of(analysis, root);
    add_own_work(analysis, node, root);
    for (const Op *op = walk_next(root, root); op;) {
        if (op_iterates(op) || swept_array(op)) {
            WorkNode *child = work_tree(analysis, op);
            const Op *outermost = op;
            while (op_parent(outermost) != root)
                outermost = op_parent(outermost);
            add_guards(analysis, &child->domain, op, outermost->block);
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
