/* Collects every value that the start flows into, then checks that each is a partial result: the
 * start, combined by one kind of op with terms that do not depend on it. */
#include "analysis/reduction.h"

#include "ir/reduction.h"
#include "ir/scalar.h"

/* Bounds the time of a query. A sum that was unrolled 16 times, with a select each time, fits. */
enum { MAX_PARTIALS = 48 };

typedef struct {
    const Value *values[MAX_PARTIALS]; /* the first is the start */
    size_t count;
    const Use *end; /* where NULL, the first store of a partial result is taken */
} Partials;

static bool is_partial(const Partials *partials, const Value *value) {
    for (size_t i = 0; i < partials->count; i++)
        if (partials->values[i] == value)
            return true;
    return false;
}

static bool add_partial(Partials *partials, const Value *value) {
    if (is_partial(partials, value))
        return true;
    if (partials->count == MAX_PARTIALS)
        return false;
    partials->values[partials->count++] = value;
    return true;
}

/* The initial values are the last operands of both kinds of sequential loop. */
static size_t first_init(const Op *loop) { return loop->operand_count - loop->result_count; }

static bool add_carried(Partials *partials, const Op *loop, size_t index) {
    return add_partial(partials, op_body(loop)->args[1 + index]) &&
           add_partial(partials, op_result(loop, index));
}

static bool follow_use(Partials *partials, const Use *use) {
    const Op *user = use->user, *parent = op_parent(user);
    size_t position = (size_t)(use - user->operands);
    if (!partials->end && op_is_store(user) && position == 0)
        partials->end = use;
    if (use == partials->end)
        return true;
    if (loop_is_sequential(user))
        return position >= first_init(user) &&
               add_carried(partials, user, position - first_init(user));
    if (!op_has(user, TERMINATOR))
        return op_has(user, ELEMENTWISE) && user->result_count == 1 &&
               add_partial(partials, op_result(user, 0));
    if (value_is_inside(partials->values[0], parent))
        return false;
    if (loop_is_sequential(parent))
        return add_carried(partials, parent, position);
    return op_is(parent, OP_SCF_IF) && add_partial(partials, op_result(parent, position));
}

static bool collect_partials(Partials *partials) {
    for (size_t i = 0; i < partials->count; i++)
        for (const Use *use = partials->values[i]->uses; use; use = use->next)
            if (!follow_use(partials, use))
                return false;
    return partials->end && is_partial(partials, partials->end->value);
}

static bool is_comparison(const Op *op) {
    return op_is(op, OP_ARITH_CMPI) || op_is(op, OP_ARITH_CMPF);
}

/* The minimum or maximum that a select takes of the two values that its condition compares. */
static OpKind extremum_kind(const Op *select) {
    static const OpKind of_integers[][2] = {[CMPI_SLT] = {OP_ARITH_MINSI, OP_ARITH_MAXSI},
                                            [CMPI_SLE] = {OP_ARITH_MINSI, OP_ARITH_MAXSI},
                                            [CMPI_SGT] = {OP_ARITH_MAXSI, OP_ARITH_MINSI},
                                            [CMPI_SGE] = {OP_ARITH_MAXSI, OP_ARITH_MINSI},
                                            [CMPI_ULT] = {OP_ARITH_MINUI, OP_ARITH_MAXUI},
                                            [CMPI_ULE] = {OP_ARITH_MINUI, OP_ARITH_MAXUI},
                                            [CMPI_UGT] = {OP_ARITH_MAXUI, OP_ARITH_MINUI},
                                            [CMPI_UGE] = {OP_ARITH_MAXUI, OP_ARITH_MINUI}};
    const Op *comparison = value_op(op_operand(select, 0));
    if (!is_comparison(comparison))
        return OP_UNKNOWN;
    bool is_swapped = op_operand(comparison, 0) != op_operand(select, 1);
    if (op_operand(comparison, is_swapped) != op_operand(select, 1) ||
        op_operand(comparison, !is_swapped) != op_operand(select, 2))
        return OP_UNKNOWN;
    int64_t predicate = op_attr(comparison, "predicate")->integer;
    if (op_is(comparison, OP_ARITH_CMPI))
        return predicate >= CMPI_SLT ? of_integers[predicate][is_swapped] : OP_UNKNOWN;
    bool is_less = predicate == CMPF_OLT || predicate == CMPF_OLE || predicate == CMPF_ULT ||
                   predicate == CMPF_ULE;
    bool is_greater = predicate == CMPF_OGT || predicate == CMPF_OGE || predicate == CMPF_UGT ||
                      predicate == CMPF_UGE;
    if (!is_less && !is_greater)
        return OP_UNKNOWN;
    return is_less != is_swapped ? OP_ARITH_MINIMUMF : OP_ARITH_MAXIMUMF;
}

/* The kind of step that the op is, given a bit for each operand that is a partial result. */
static OpKind step_kind(const Op *op, unsigned operands) {
    enum { FIRST = 1, SECOND = 2, THIRD = 4 };
    switch (op_kind(op)) {
    case OP_ARITH_SUBF:
        return operands == FIRST ? OP_ARITH_ADDF : OP_UNKNOWN;
    case OP_ARITH_SUBI:
        return operands == FIRST ? OP_ARITH_ADDI : OP_UNKNOWN;
    case OP_MATH_FMA:
        return operands == THIRD ? OP_ARITH_ADDF : OP_UNKNOWN;
    case OP_ARITH_SELECT:
        return operands == (FIRST | SECOND) || operands == (FIRST | THIRD) ? extremum_kind(op)
                                                                           : OP_UNKNOWN;
    default:
        return op_has(op, COMMUTATIVE) && op_has(op, SAME_TYPE) &&
                       (operands == FIRST || operands == SECOND)
                   ? op_kind(op)
                   : OP_UNKNOWN;
    }
}

static bool yields_partial(const Partials *partials, const Op *op, size_t region, size_t index) {
    return is_partial(partials, op_operand(op_region(op, region)->first->last, index));
}

/* Whether the value only chooses among partial results. */
static bool merges_partials(const Partials *partials, const Value *value) {
    const Op *op = value->is_argument ? block_parent(value->owner.block) : value_op(value);
    size_t index = value->index - value->is_argument;
    if (loop_is_sequential(op))
        return is_partial(partials, op_operand(op, first_init(op) + index)) &&
               yields_partial(partials, op, 0, index);
    if (op_is(op, OP_SCF_IF))
        return yields_partial(partials, op, 0, index) && yields_partial(partials, op, 1, index);
    return op_is(op, OP_ARITH_SELECT) && !is_partial(partials, op_operand(op, 0)) &&
           is_partial(partials, op_operand(op, 1)) && is_partial(partials, op_operand(op, 2));
}

/* A comparison counts with the select that it steers. */
static bool only_steers_extremum(const Value *value) {
    const Use *use = value->uses;
    return is_comparison(value_op(value)) && use && !use->next && use == use->user->operands &&
           op_is(use->user, OP_ARITH_SELECT) && extremum_kind(use->user) != OP_UNKNOWN;
}

static Reduction classify(Partials *partials) {
    const Reduction none = {.combiner = OP_UNKNOWN};
    Reduction reduction = {.combiner = OP_UNKNOWN, .type = partials->values[0]->type};
    if (!collect_partials(partials))
        return none;
    for (size_t i = 1; i < partials->count; i++) {
        const Value *value = partials->values[i];
        if (merges_partials(partials, value) || only_steers_extremum(value))
            continue;
        const Op *op = value_op(value);
        if (!op || !op_has(op, ELEMENTWISE))
            return none;
        unsigned operands = 0;
        for (size_t k = 0; k < op->operand_count; k++)
            operands |= (unsigned)is_partial(partials, op_operand(op, k)) << k;
        OpKind kind = step_kind(op, operands);
        if (kind == OP_UNKNOWN || (reduction.combiner != OP_UNKNOWN && reduction.combiner != kind))
            return none;
        reduction.combiner = kind;
        reduction.may_overflow |= op_attr(op, "overflowFlags") != NULL;
    }
    return reduction;
}

Reduction reduction_between(const Value *start, const Use *end) {
    return classify(&(Partials){.values = {start}, .count = 1, .end = end});
}

Reduction reduction_of_result(const Op *loop, size_t result) {
    const Block *body = op_body(loop);
    if (loop_is_sequential(loop))
        return reduction_between(body->args[1 + result], &body->last->operands[result]);
    if (op_is(loop, OP_AFFINE_PARALLEL))
        return (Reduction){.combiner =
                               reduction_op(attr_list_integer(op_attr(loop, "reductions"), result)),
                           .type = op_result(loop, result)->type};
    if (!op_is(loop, OP_SCF_PARALLEL))
        return (Reduction){.combiner = OP_UNKNOWN};
    /* Partial results meet as both arguments, so the region must be one symmetric step. */
    const Block *block = op_region(body->last, result)->first;
    Reduction left = reduction_between(block->args[0], block->last->operands);
    Reduction right = reduction_between(block->args[1], block->last->operands);
    const Op *step = value_op(op_operand(block->last, 0));
    bool is_single = step && step->operand_count >= 2;
    for (size_t i = op_is(step, OP_ARITH_SELECT); is_single && i < step->operand_count; i++)
        is_single = op_operand(step, i)->is_argument && value_block(op_operand(step, i)) == block;
    return is_single && left.combiner == right.combiner ? left
                                                        : (Reduction){.combiner = OP_UNKNOWN};
}

bool reduction_may_reorder(Reduction reduction, bool fast_math) {
    if (reduction.combiner == OP_UNKNOWN || reduction.may_overflow ||
        !scalar_type_has_constants(reduction.type))
        return false;
    return reduction.type->kind != TYPE_FLOAT || fast_math;
}

static Update update_from_load(Analysis *analysis, Op *load, bool fast_math) {
    Partials partials = {.values = {op_result(load, 0)}, .count = 1};
    Reduction reduction = classify(&partials);
    if (!reduction_may_reorder(reduction, fast_math) || partials.end->user->block != load->block)
        return (Update){0};
    Op *store = partials.end->user;
    Access read = access_of(analysis, load), write = access_of(analysis, store);
    return access_same_element(&read, &write) ? (Update){load, store, reduction.combiner}
                                              : (Update){0};
}

/* Looks for the load among what the store's value is computed from, nearest first. */
static Update update_from_store(Analysis *analysis, const Op *store, bool fast_math) {
    Partials sources = {.values = {op_operand(store, 0)}, .count = 1};
    for (size_t i = 0; i < sources.count; i++) {
        Op *op = value_op(sources.values[i]);
        if (!op || op->block != store->block)
            continue;
        if (op_is_load(op)) {
            Update update = update_from_load(analysis, op, fast_math);
            if (update.store == store)
                return update;
            continue;
        }
        for (size_t k = 0; k < op->operand_count; k++)
            add_partial(&sources, op_operand(op, k));
        for (size_t k = 0; op_is(op, OP_SCF_IF) && k < op->region_count; k++)
            add_partial(&sources,
                        op_operand(op_region(op, k)->first->last, sources.values[i]->index));
    }
    return (Update){0};
}

Update update_of(Analysis *analysis, const Op *access, bool fast_math) {
    if (op_is_store(access))
        return update_from_store(analysis, access, fast_math);
    if (!op_is_load(access))
        return (Update){0};
    /* In `x = x + x` either load alone looks like the sum so far. The other must stay a plain read,
     * whose dependences then keep the order. */
    Update update = update_from_load(analysis, (Op *)access, fast_math);
    return update.store && update_from_store(analysis, update.store, fast_math).load == access
               ? update
               : (Update){0};
}
