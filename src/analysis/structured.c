#include "analysis/structured.h"

#include "analysis/effects.h"
#include "analysis/reduction.h"

const char *space_refusal(const Op *op) {
    bool is_copy = op_is(op, OP_MEMREF_COPY);
    if (!is_copy && !op_has(op, STRUCTURED))
        return "it has no indexing maps";
    size_t first_output = op->operand_count - (is_copy ? 1 : linalg_output_count(op));
    for (size_t i = 0; i < op->operand_count; i++) {
        const Type *type = op_operand(op, i)->type;
        if (type->kind == TYPE_TENSOR)
            return "it works on tensors";
        if (type->rank == UNRANKED)
            return "an operand has no rank";
        if (i >= first_output && !type_is_memref(type))
            return "an output is not a memref";
    }
    bool changes_rank = is_copy && op_operand(op, 0)->type->rank != op_operand(op, 1)->type->rank;
    return changes_rank ? "its operands differ in rank" : NULL;
}

static Structured describe_copy(Analysis *analysis, const Op *copy) {
    size_t rank = (size_t)op_operand(copy, 0)->type->rank;
    const AffineMap **maps = ARENA_ARRAY(analysis->arena, const AffineMap *, 2);
    maps[0] = maps[1] = attr_identity_map(analysis->cx, rank)->map;
    return (Structured){.input_count = 1, .output_count = 1, .loop_count = rank, .maps = maps};
}

int space_dimension_of(const Space *space, size_t operand, size_t loop) {
    const AffineMap *map = space->form.maps[operand];
    for (size_t d = 0; d < map->result_count; d++)
        if (map->results[d]->kind == AFFINE_DIM && map->results[d]->value == (int64_t)loop)
            return (int)d;
    return -1;
}

static bool overlaps_output(Analysis *analysis, const Space *space, Value *memref,
                            const AffineMap *map) {
    for (size_t i = space->form.input_count; i < space->op->operand_count; i++) {
        Value *output = op_operand(space->op, i);
        bool is_in_place = output == memref && space->form.maps[i] == map;
        if (!is_in_place && aliases_may_overlap(analysis->aliases, memref, output))
            return true;
    }
    return false;
}

static const char *body_obstacle(Analysis *analysis, const Space *space) {
    Footprint footprint = {0};
    for (Op *op = walk_next(space->op, space->op); op; op = walk_next(space->op, op))
        footprint_add_op(analysis, &footprint, op);
    if (footprint.unknown)
        return "its body holds an op whose effects are unknown";
    for (size_t i = 0; i < footprint.accesses.count; i++) {
        const Access *access = &footprint.accesses.items[i];
        if (value_is_inside(memref_root(access->memref), space->op) &&
            allocation_is_local(memref_root(access->memref), analysis->arena, NULL))
            continue;
        if (access_writes(access))
            return "its body writes memory";
        if (overlaps_output(analysis, space, access->memref, NULL))
            return "its body reads what may be an output";
    }
    return NULL;
}

static const char *find_obstacle(Analysis *analysis, const Space *space) {
    for (size_t i = 0; i < space->op->operand_count; i++) {
        Value *operand = op_operand(space->op, i);
        if (!type_is_memref(operand->type))
            continue;
        if (overlaps_output(analysis, space, operand, space->form.maps[i]))
            return "an output may overlap another operand";
        if (i >= space->form.input_count && !aliases_is_injective(analysis->aliases, operand))
            return "the elements of an output may overlap each other";
    }
    return space->has_pure_body ? NULL : body_obstacle(analysis, space);
}

static bool indexes_every_output(const Space *space, size_t loop) {
    for (size_t i = space->form.input_count; i < space->op->operand_count; i++)
        if (space_dimension_of(space, i, loop) < 0)
            return false;
    return true;
}

Space space_of(Analysis *analysis, Op *op) {
    Space space = {.op = op, .has_pure_body = true};
    space.form =
        op_is(op, OP_MEMREF_COPY) ? describe_copy(analysis, op) : linalg_describe(analysis->cx, op);
    for (const Op *inner = space.form.body ? space.form.body->first : NULL; inner;
         inner = inner->next)
        space.has_pure_body &= op_is_pure(inner);
    space.obstacle = find_obstacle(analysis, &space);
    for (size_t loop = 0; loop < space.form.loop_count; loop++) {
        OperandDim source = linalg_loop_extent(op, &space.form, loop);
        space.extents[loop] = op_operand(op, source.operand)->type->shape[source.dimension];
        space.is_parallel[loop] = !space.obstacle && !space.form.is_reduction[loop] &&
                                  (space.extents[loop] == 1 || indexes_every_output(&space, loop));
    }
    return space;
}

Value *build_extent(Builder *b, const Space *space, size_t loop) {
    OperandDim source = linalg_loop_extent(space->op, &space->form, loop);
    return build_dim(b, op_operand(space->op, source.operand), source.dimension);
}

/* Each output must be a reduction. That it is used by nothing else keeps the outputs apart. */
bool space_is_reorderable(const Space *space, bool fast_math) {
    const Block *body = space->form.body;
    if (space->obstacle || !body)
        return false;
    for (size_t i = 0; i < space->op->operand_count; i++)
        for (size_t o = space->form.input_count; o < space->op->operand_count; o++)
            if (i != o && op_operand(space->op, i) == op_operand(space->op, o))
                return false;
    for (size_t i = 0; i < space->form.output_count; i++) {
        const Value *old = body->args[space->form.input_count + i];
        if (!reduction_may_reorder(reduction_between(old, &body->last->operands[i]), fast_math))
            return false;
    }
    return true;
}
