/* The lower-affine pass: no op of the affine dialect is left, as after mlir-opt's. */
#include "analysis/view.h"
#include "ir/affine_rules.h"
#include "passes/pass.h"
#include "transform/affine_to_scf.h"

#include "transform/indices.h"

static ValueList map_inputs(Arena *arena, const Op *op, size_t first) {
    return op_operand_list(arena, op, op_operands_from(op, first));
}

/* The ops whose last operands are the inputs of their `map`. */
static void lower_access(Builder *b, Arena *arena, Op *op, OpKind kind) {
    const AffineMap *map = op_attr(op, "map")->map;
    size_t first = op->operand_count - affine_map_input_count(map);
    ValueVec operands = {0};
    for (size_t i = 0; i < first; i++)
        VEC_PUSH(arena, &operands, op_operand(op, i));
    for (size_t i = 0; i < map->result_count; i++)
        VEC_PUSH(
            arena, &operands,
            build_arithmetic(b, map->results[i], map->dim_count, map_inputs(arena, op, first)));
    op->info = op_info(kind);
    op_set_attr(b->cx, op, "map", NULL);
    op_set_operands(b->cx, op, LIST_OF(operands));
}

static void lower_map(Builder *b, Arena *arena, Op *op) {
    const AffineMap *map = op_attr(op, "map")->map;
    Value *result = NULL;
    for (size_t i = 0; i < map->result_count; i++) {
        Value *next =
            build_arithmetic(b, map->results[i], map->dim_count, map_inputs(arena, op, 0));
        result = result
                     ? build_binary(b, op_is(op, OP_AFFINE_MIN) ? OP_ARITH_MINSI : OP_ARITH_MAXSI,
                                    result, next)
                     : next;
    }
    op_replace(op, result);
}

/* The size of the digit at this place of `count`. The basis may leave out that of the first. */
static Value *build_radix(Builder *b, const Op *op, size_t place, size_t count,
                          size_t first_operand) {
    const Attr *basis = op_attr(op, "static_basis");
    MixedIndex size =
        mixed_list_entry(op, basis->numbers, place + basis->count - count, first_operand);
    return size.value ? size.value : build_index(b, size.constant);
}

static void lower_linearize(Builder *b, Op *op) {
    size_t count = op_segment(op, 0).count;
    Value *sum = count ? op_operand(op, 0) : build_index(b, 0);
    for (size_t i = 1; i < count; i++)
        sum = build_binary(b, OP_ARITH_ADDI,
                           build_binary(b, OP_ARITH_MULI, sum, build_radix(b, op, i, count, count)),
                           op_operand(op, i));
    value_replace_uses(op_result(op, 0), sum);
    op_erase(op);
}

static void lower_delinearize(Builder *b, Op *op) {
    Value *rest = op_operand(op, 0);
    for (size_t i = op->result_count - 1; i > 0; i--) {
        Value *radix = build_radix(b, op, i, op->result_count, 1);
        Value *quotient = build_binary(b, OP_ARITH_FLOORDIVSI, rest, radix);
        value_replace_uses(
            op_result(op, i),
            build_binary(b, OP_ARITH_SUBI, rest, build_binary(b, OP_ARITH_MULI, quotient, radix)));
        rest = quotient;
    }
    value_replace_uses(op_result(op, 0), rest);
    op_erase(op);
}

static bool lower_memory_op(PassRun *run, Op *op) {
    Builder b = builder_before(run->cx, op);
    OpKind kind = op_is(op, OP_AFFINE_VECTOR_LOAD)    ? OP_VECTOR_LOAD
                  : op_is(op, OP_AFFINE_VECTOR_STORE) ? OP_VECTOR_STORE
                  : op_is(op, OP_AFFINE_PREFETCH)     ? OP_MEMREF_PREFETCH
                                                      : OP_UNKNOWN;
    if (kind != OP_UNKNOWN)
        lower_access(&b, run->arena, op, kind);
    return kind != OP_UNKNOWN;
}

static bool lower_index_op(PassRun *run, Op *op) {
    Builder b = builder_before(run->cx, op);
    if (op_is(op, OP_AFFINE_APPLY) || op_is(op, OP_AFFINE_MIN) || op_is(op, OP_AFFINE_MAX))
        lower_map(&b, run->arena, op);
    else if (op_is(op, OP_AFFINE_LINEARIZE_INDEX))
        lower_linearize(&b, op);
    else if (op_is(op, OP_AFFINE_DELINEARIZE_INDEX))
        lower_delinearize(&b, op);
    else
        return false;
    return true;
}

static void lower_each(PassRun *run, Op *function, bool (*lower)(PassRun *, Op *)) {
    for (Op *op = walk_next(function, function), *next; op; op = next) {
        next = walk_next(function, op);
        run->changes += lower(run, op);
    }
}

static void lower_function(PassRun *run, Op *function) {
    lower_each(run, function, lower_memory_op);
    for (const Op *op = function; op; op = walk_next(function, op)) {
        if (op_is_affine_only(op)) {
            pass_explain(run, op, "the function is not lowered, as this op needs affine loops");
            return;
        }
    }
    run->changes += affine_to_scf(run->cx, run->arena, function);
    lower_each(run, function, lower_index_op);
}

const PassInfo lower_affine_pass = {.name = "lower-affine",
                                    .summary =
                                        "Turns affine ops into scf, arith, memref and vector ops.",
                                    .change_noun = "ops lowered",
                                    .run = lower_function};
