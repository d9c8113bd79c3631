/* The precompute pass: computes at compile time the tensors that depend only on constants.
 *
 *   %w = arith.constant dense<[[1, 2], [3, 4]]>
 *   %t = linalg.transpose %w                       ->    %t = arith.constant dense<[[1, 3], [2,
 * 4]]>
 *
 * A program's constants don't grow by it. Weights that are widened or broadcast stay small, and are
 * expanded where they are used. */
#include "ir/builder.h"
#include "passes/pass.h"
#include "passes/precompute/evaluate.h"
#include "transform/dead_code.h"

/* A handful of ops on each weight is usual, and a product of two weights is not: its time would not
 * be linear in the input. The steps also bound the memory for intermediate results. */
enum { STEPS_PER_WEIGHT = 16, FREE_STEPS = 1 << 16 };

/* An op whose results could be computed. */
typedef struct {
    uint64_t freed_bytes; /* of the constants that only it needs */
    bool reads_weights;   /* whether it depends on more than splats and subscripts */
} Computable;

typedef struct {
    PassRun *run;
    const Op *module;
    Map candidates; /* Op -> Computable */
    uint64_t steps_left;
} Precomputer;

static uint64_t byte_count(const Type *tensor) {
    uint64_t count = (uint64_t)type_element_count(tensor), size = type_byte_size(tensor->element);
    return count > UINT64_MAX / size ? UINT64_MAX : count * size;
}

static bool holds_weights(const Precomputer *p, const Value *value) {
    return type_is_shaped(value->type) && is_readable_constant(p->module, value) &&
           value_constant(value)->count != 1;
}

static void consider(Precomputer *p, Op *op) {
    Computable candidate = {0};
    for (size_t i = 0; i < op->operand_count; i++) {
        const Value *operand = op_operand(op, i);
        if (op_has(op, STRUCTURED) && !is_read_operand(op, i))
            continue;
        const Computable *producer =
            value_op(operand) ? map_get(&p->candidates, value_op(operand)) : NULL;
        if (!producer && !is_readable_constant(p->module, operand))
            return;
        bool is_only_use = !operand->uses->next && value_op(operand)->result_count == 1;
        if (is_only_use && (producer || holds_weights(p, operand)))
            candidate.freed_bytes += producer ? producer->freed_bytes : byte_count(operand->type);
        candidate.reads_weights |= producer ? producer->reads_weights : holds_weights(p, operand);
    }
    if (is_evaluable(p->run->cx, op))
        map_put(&p->candidates, op, arena_copy(p->run->arena, &candidate, sizeof candidate));
}

/* Evaluates what the op needs first, without recursion, since a chain may be of any length. */
static bool evaluate_with_producers(const Precomputer *p, Evaluator *e, Op *root) {
    OpVec pending = {0};
    VEC_PUSH(e->arena, &pending, root);
    while (pending.count > 0) {
        Op *op = VEC_LAST(&pending);
        size_t count = pending.count;
        bool is_done = value_map_get(&e->elements, op_result(op, 0)) != NULL;
        for (size_t i = 0; !is_done && i < op->operand_count; i++) {
            Value *operand = op_operand(op, i);
            if (is_read_operand(op, i) && map_get(&p->candidates, value_op(operand)) &&
                !value_map_get(&e->elements, operand))
                VEC_PUSH(e->arena, &pending, value_op(operand));
        }
        if (e->steps_left == 0)
            return false;
        e->steps_left--;
        if (!is_done && pending.count == count && !evaluate_op(e, op))
            return false;
        pending.count -= pending.count == count;
    }
    return true;
}

/* Less than a cache line is no growth. */
static bool is_worth_storing(const Precomputer *p, const Op *op, const Computable *candidate) {
    uint64_t room = candidate->freed_bytes;
    if (room < (uint64_t)p->run->machine->line_bytes)
        room = (uint64_t)p->run->machine->line_bytes;
    for (size_t i = 0; i < op->result_count; i++) {
        if (byte_count(op_result(op, i)->type) > room)
            return false;
        room -= byte_count(op_result(op, i)->type);
    }
    return candidate->reads_weights;
}

static void replace_by_constants(Precomputer *p, Op *op) {
    PassRun *run = p->run;
    ArenaMark mark = arena_mark(run->arena);
    Evaluator e = {run->cx, run->arena, p->module, {.arena = run->arena}, p->steps_left};
    if (evaluate_with_producers(p, &e, op)) {
        Builder b = builder_before(run->cx, op);
        for (size_t i = 0; i < op->result_count; i++) {
            Value *result = op_result(op, i);
            Attr elements = {.kind = ATTR_DENSE,
                             .type = result->type,
                             .bytes = value_map_get(&e.elements, result),
                             .count = (size_t)type_element_count(result->type)};
            value_replace_uses(result, build_constant(&b, attr_get(run->cx, &elements)));
        }
    }
    p->steps_left = e.steps_left;
    arena_release(run->arena, mark);
    if (!op_has_uses(op)) {
        pass_explain(run, op, "computed at compile time");
        erase_if_dead(run->arena, op);
        run->changes++;
    }
}

static void precompute_function(PassRun *run, Op *function) {
    if (!run->cx->has_tensors)
        return;
    Precomputer p = {run, function, {.arena = run->arena}, FREE_STEPS};
    while (op_parent(p.module))
        p.module = op_parent(p.module);
    OpVec ops = {0};
    for (Op *op = function; op; op = walk_next(function, op)) {
        if (op->result_count == 0 || op_result(op, 0)->type->kind != TYPE_TENSOR)
            continue;
        if (holds_weights(&p, op_result(op, 0)))
            p.steps_left += STEPS_PER_WEIGHT * (uint64_t)type_element_count(op_result(op, 0)->type);
        consider(&p, op);
        if (map_get(&p.candidates, op))
            VEC_PUSH(run->arena, &ops, op);
    }
    /* From the end, so that only the last op of a chain leaves a constant. */
    for (size_t i = ops.count; i-- > 0;) {
        Op *op = ops.items[i];
        if (op->block && op_has_uses(op) && is_worth_storing(&p, op, map_get(&p.candidates, op)))
            replace_by_constants(&p, op);
    }
}

const PassInfo precompute_pass = {.name = "precompute",
                                  .summary = "Computes the tensors that depend only on constants.",
                                  .change_noun = "tensors computed",
                                  .run = precompute_function};
