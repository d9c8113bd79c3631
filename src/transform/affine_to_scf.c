#include "transform/affine_to_scf.h"

#include "analysis/access.h"
#include "ir/affine_rules.h"
#include "transform/indices.h"
#include "transform/loops.h"
#include "transform/reductions.h"

static TypeList result_types(Arena *arena, const Op *op) {
    const Type **types = ARENA_ARRAY(arena, const Type *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        types[i] = op_result(op, i)->type;
    return (TypeList){types, op->result_count};
}

static void convert_parallel(Context *cx, Arena *arena, Op *op, ValueVec operands) {
    Builder b = builder_before(cx, op);
    int64_t rank = op_body(op)->arg_count;
    OpKind *combiners = ARENA_ARRAY(arena, OpKind, op->result_count);
    for (size_t i = 0; i < op->result_count; i++) {
        combiners[i] = reduction_op(attr_list_integer(op_attr(op, "reductions"), i));
        VEC_PUSH(arena, &operands, build_neutral(&b, combiners[i], op_result(op, i)->type));
    }
    Op *loop = loop_replace(cx, op, OP_SCF_PARALLEL, LIST_OF(operands), result_types(arena, op));
    op_set_segments(cx, loop, (int64_t[]){rank, rank, rank, loop->result_count}, 4);
    Op *yield = op_body(loop)->last;
    b = builder_before(cx, yield);
    build_reduce(&b, op_operand_list(arena, yield, op_operands_from(yield, 0)), combiners);
    op_erase(yield);
}

static void convert_loop(Context *cx, Arena *arena, Op *op) {
    Builder b = builder_before(cx, op);
    Loop loop = loop_view(arena, op);
    ValueVec operands = {0};
    for (size_t d = 0; d < loop.dim_count; d++)
        VEC_PUSH(arena, &operands, build_bound_value(&b, loop.dims[d].lower, BOUND_LOWER));
    for (size_t d = 0; d < loop.dim_count; d++)
        VEC_PUSH(arena, &operands, build_bound_value(&b, loop.dims[d].upper, BOUND_UPPER));
    for (size_t d = 0; d < loop.dim_count; d++)
        VEC_PUSH(arena, &operands, build_step_value(&b, &loop.dims[d]));
    if (op_is(op, OP_AFFINE_PARALLEL) && loop.dim_count > 0) {
        convert_parallel(cx, arena, op, operands);
    } else if (op_is(op, OP_AFFINE_FOR)) {
        for (size_t i = 0; i < loop.inits.count; i++)
            VEC_PUSH(arena, &operands, op_operand(op, loop.inits.start + i));
        loop.body->last->info = op_info(OP_SCF_YIELD);
        loop_replace(cx, op, OP_SCF_FOR, LIST_OF(operands), result_types(arena, op));
    }
}

static void convert_if(Context *cx, Arena *arena, Op *op) {
    Builder b = builder_before(cx, op);
    const AffineMap *set = op_attr(op, "condition")->map;
    ValueList operands = op_operand_list(arena, op, op_operands_from(op, 0));
    Value *all = set->result_count ? NULL : build_integer(&b, type_bool(cx), -1);
    for (size_t i = 0; i < set->result_count; i++) {
        Value *slack = build_expression(&b, set->results[i], set, operands);
        Value *holds =
            build_cmpi(&b, set->is_equality[i] ? CMPI_EQ : CMPI_SGE, slack, build_index(&b, 0));
        all = all ? build_binary(&b, OP_ARITH_ANDI, all, holds) : holds;
    }
    op->info = op_info(OP_SCF_IF);
    op_set_attr(cx, op, "condition", NULL);
    op_set_operands(cx, op, VALUES(all));
    for (size_t r = 0; r < op->region_count; r++)
        if (op_region(op, r)->first)
            op_region(op, r)->first->last->info = op_info(OP_SCF_YIELD);
}

static size_t first_subscript(const Op *access) { return op_is_store(access) ? 2 : 1; }

static void convert_access(Context *cx, Arena *arena, Op *op) {
    Builder b = builder_before(cx, op);
    size_t first = first_subscript(op);
    const AffineMap *map = op_attr(op, "map")->map;
    ValueList inputs = op_operand_list(arena, op, op_operands_from(op, first));
    ValueVec operands = {0};
    for (size_t i = 0; i < first; i++)
        VEC_PUSH(arena, &operands, op_operand(op, i));
    for (size_t i = 0; i < map->result_count; i++)
        VEC_PUSH(arena, &operands, build_expression(&b, map->results[i], map, inputs));
    op->info = op_info(op_is_store(op) ? OP_MEMREF_STORE : OP_MEMREF_LOAD);
    op_set_attr(cx, op, "map", NULL);
    op_set_operands(cx, op, LIST_OF(operands));
}

static bool is_affine_access(const Op *op) {
    return op_is(op, OP_AFFINE_LOAD) || op_is(op, OP_AFFINE_STORE);
}

static bool is_convertible(const Op *op) {
    return loop_is_affine(op) || op_is(op, OP_AFFINE_IF) || is_affine_access(op);
}

static void convert(Context *cx, Arena *arena, Op *op) {
    if (loop_is_affine(op))
        convert_loop(cx, arena, op);
    else if (op_is(op, OP_AFFINE_IF))
        convert_if(cx, arena, op);
    else
        convert_access(cx, arena, op);
}

static bool inputs_are_valid(const Op *op, const char *map_name, size_t first) {
    const AffineMap *map = op_attr(op, map_name)->map;
    for (size_t i = 0; i < affine_map_input_count(map); i++) {
        const Value *input = op_operand(op, first + i);
        if (!(i < map->dim_count ? affine_is_valid_dim : affine_is_valid_symbol)(input, op->block))
            return false;
    }
    return true;
}

static bool keeps_rules(const Op *op) {
    if (is_affine_access(op))
        return inputs_are_valid(op, "map", first_subscript(op));
    if (op_is(op, OP_AFFINE_IF))
        return inputs_are_valid(op, "condition", 0);
    bool is_for = op_is(op, OP_AFFINE_FOR);
    const char *lower = is_for ? "lowerBoundMap" : "lowerBoundsMap";
    return inputs_are_valid(op, lower, 0) &&
           inputs_are_valid(op, is_for ? "upperBoundMap" : "upperBoundsMap",
                            affine_map_input_count(op_attr(op, lower)->map));
}

/* affine.apply takes any index as a symbol but one that is only a dimension. A sum is neither. */
static void disguise_dimensions(Context *cx, Op *apply) {
    Builder b = builder_before(cx, apply);
    for (size_t i = op_attr(apply, "map")->map->dim_count; i < apply->operand_count; i++) {
        Value *input = op_operand(apply, i);
        if (affine_is_valid_dim(input, b.block) && !affine_is_valid_symbol(input, b.block))
            use_set(&apply->operands[i],
                    build_binary(&b, OP_ARITH_ADDI, input, build_index(&b, 0)));
    }
}

/* Outermost first, since a loop's conversion takes the dimensions from those inside it. */
static OpVec affine_ops_in(Arena *arena, const Op *root) {
    OpVec ops = {0};
    for (Op *op = walk_next(root, root); op; op = walk_next(root, op))
        if (is_convertible(op) || op_is(op, OP_AFFINE_APPLY))
            VEC_PUSH(arena, &ops, op);
    return ops;
}

void affine_repair(Context *cx, Arena *arena, Op *root) {
    OpVec ops = affine_ops_in(arena, root);
    for (size_t i = 0; i < ops.count; i++) {
        if (op_is(ops.items[i], OP_AFFINE_APPLY))
            disguise_dimensions(cx, ops.items[i]);
        else if (!keeps_rules(ops.items[i]))
            convert(cx, arena, ops.items[i]);
    }
}

size_t affine_to_scf(Context *cx, Arena *arena, Op *root) {
    if (!affine_is_convertible(root))
        return 0;
    OpVec ops = affine_ops_in(arena, root);
    size_t count = 0;
    for (size_t i = 0; i < ops.count; i++) {
        if (!is_convertible(ops.items[i]))
            continue;
        convert(cx, arena, ops.items[i]);
        count++;
    }
    return count;
}
