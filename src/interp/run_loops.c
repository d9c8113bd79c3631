/* Runs counted loops. Parallel ones run in order too, while race.h watches. */
#include "interp/compute.h"
#include "interp/formula.h"
#include "interp/program.h"
#include "interp/race.h"
#include "ir/execution.h"
#include "support/checked.h"

#include <inttypes.h>

/* Iterations are counted, so that an induction variable never overflows. */
typedef struct {
    uint64_t lower, step, count;
    uint64_t done;
    uint32_t slot;
} LoopCounter;

static LoopCounter range_of(Interpreter *m, int64_t lower, int64_t upper, int64_t step) {
    if (step <= 0)
        interp_fault(m, FAULT_UNDEFINED, "the step %" PRId64 " is not positive", step);
    uint64_t count =
        lower < upper ? ((uint64_t)upper - (uint64_t)lower - 1) / (uint64_t)step + 1 : 0;
    return (LoopCounter){.lower = (uint64_t)lower, .step = (uint64_t)step, .count = count};
}

/* For a loop that lists its lower bounds, then its upper bounds, then its steps. */
static LoopCounter listed_range(Interpreter *m, const Instruction *in, size_t dim,
                                size_t dim_count) {
    int64_t lower = operand_integer(m, in, dim, "a loop bound");
    int64_t upper = operand_integer(m, in, dim_count + dim, "a loop bound");
    return range_of(m, lower, upper, operand_integer(m, in, 2 * dim_count + dim, "a step"));
}

static LoopCounter unsigned_range(Interpreter *m, const Instruction *in, unsigned width) {
    uint64_t bounds[3];
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        bounds[i] = zero_extend((uint64_t)operand_integer(m, in, i, "a loop bound"), width);
    if (bounds[2] == 0)
        interp_fault(m, FAULT_UNDEFINED, "the step 0 is not positive");
    uint64_t count = bounds[0] < bounds[1] ? (bounds[1] - bounds[0] - 1) / bounds[2] + 1 : 0;
    return (LoopCounter){.lower = bounds[0], .step = bounds[2], .count = count};
}

/* The carried values start as the op's last operands. Vector lanes can race as threads can. */
static void run_sequential(Interpreter *m, const Instruction *in, LoopCounter range,
                           unsigned width) {
    const Code *body = in->regions[0];
    size_t carried = in->op->result_count;
    const uint32_t *values = in->operands + in->op->operand_count - carried;
    ParallelSection section;
    bool is_simd = execution_of(in->op).is_simd;
    if (is_simd)
        race_enter_loop(m, &section);
    for (uint64_t bits = range.lower; range.count--; bits += range.step) {
        if (is_simd)
            race_next_iteration(m);
        if (carried)
            assign_slots(m, body->first_argument + 1, values, carried);
        m->slots[body->first_argument] = slot_of_integer(sign_extend(bits, width));
        values = run_region(m, body)->operands;
    }
    if (is_simd)
        race_leave_loop(m);
    assign_slots(m, in->first_result, values, carried);
}

static void run_for(Interpreter *m, const Instruction *in) {
    const Type *type = op_operand(in->op, 0)->type;
    if (!scalar_type_is_supported(type))
        interp_fault_unsupported(m);
    LoopCounter range =
        in->attrs[0] ? unsigned_range(m, in, type->width) : listed_range(m, in, 0, 1);
    run_sequential(m, in, range, type->width);
}

typedef struct {
    const Formulas *lower, *upper;
    const Attr *lower_groups, *upper_groups; /* of affine.parallel */
} AffineBounds;

static void prepare_bounds(Program *program, Instruction *in) {
    bool is_parallel = op_is(in->op, OP_AFFINE_PARALLEL);
    const AffineMap *lower = op_attr(in->op, is_parallel ? "lowerBoundsMap" : "lowerBoundMap")->map;
    const AffineMap *upper = op_attr(in->op, is_parallel ? "upperBoundsMap" : "upperBoundMap")->map;
    AffineBounds *bounds = ARENA_NEW(program->arena, AffineBounds);
    *bounds = (AffineBounds){
        formulas_of(program->arena, lower, in->operands),
        formulas_of(program->arena, upper, in->operands + affine_map_input_count(lower)),
        op_attr(in->op, "lowerBoundsGroups"), op_attr(in->op, "upperBoundsGroups")};
    in->data = bounds;
}

static void run_affine_for(Interpreter *m, const Instruction *in) {
    const AffineBounds *bounds = in->data;
    int64_t lower = formulas_extreme(m, bounds->lower, 0, bounds->lower->map->result_count, true);
    int64_t upper = formulas_extreme(m, bounds->upper, 0, bounds->upper->map->result_count, false);
    run_sequential(m, in, range_of(m, lower, upper, in->attrs[0]->integer), 64);
}

/* The points of a loop of several dimensions. Its parallel dimensions are added first. */
typedef struct {
    LoopCounter *ranges;
    size_t count, parallel_count;
    bool is_empty, has_begun;
    ParallelSection section;
    ArenaMark mark;
} LoopPoints;

static LoopPoints space_create(Interpreter *m, size_t dim_count) {
    LoopPoints space = {.mark = arena_mark(&m->stack)};
    space.ranges = ARENA_ARRAY(&m->stack, LoopCounter, dim_count);
    return space;
}

static void space_add(LoopPoints *space, const Instruction *in, size_t dim, LoopCounter range,
                      bool is_parallel) {
    range.slot = in->regions[0]->first_argument + (uint32_t)dim;
    space->ranges[space->count++] = range;
    space->parallel_count += is_parallel;
    space->is_empty |= range.count == 0;
}

/* Sets the induction variables to the next point. False after the last, which ends the space. */
static bool space_next(Interpreter *m, LoopPoints *space) {
    size_t changed = 0;
    if (!space->has_begun) {
        space->has_begun = true;
        race_enter_loop(m, &space->section);
    } else {
        for (changed = space->count; changed > 0; changed--) {
            LoopCounter *range = &space->ranges[changed - 1];
            if (++range->done < range->count)
                break;
            range->done = 0;
        }
        space->is_empty = changed-- == 0;
    }
    if (space->is_empty) {
        race_leave_loop(m);
        arena_release(&m->stack, space->mark);
        return false;
    }
    if (changed < space->parallel_count)
        race_next_iteration(m);
    for (const LoopCounter *range = space->ranges + changed; range < space->ranges + space->count;
         range++)
        m->slots[range->slot] = slot_of_bits(range->lower + range->done * range->step);
    return true;
}

static void run_parallel(Interpreter *m, const Instruction *in) {
    const Code *body = in->regions[0];
    size_t dim_count = body->argument_count;
    LoopPoints space = space_create(m, dim_count);
    for (size_t d = 0; d < dim_count; d++)
        space_add(&space, in, d, listed_range(m, in, d, dim_count), true);
    assign_slots(m, in->first_result, in->operands + 3 * dim_count, in->op->result_count);
    while (space_next(m, &space)) {
        const Instruction *reduce = run_region(m, body);
        for (uint32_t r = 0; r < in->op->result_count; r++) {
            const Code *combiner = reduce->regions[r];
            uint32_t total = in->first_result + r;
            assign_slots(m, combiner->first_argument, &total, 1);
            assign_slots(m, combiner->first_argument + 1, &reduce->operands[r], 1);
            assign_slots(m, total, run_region(m, combiner)->operands, 1);
        }
    }
}

static int64_t take_group(Interpreter *m, const Formulas *formulas, const Attr *groups, size_t dim,
                          size_t *next, bool is_greatest) {
    size_t count = (size_t)attr_list_integer(groups, dim);
    *next += count;
    return formulas_extreme(m, formulas, *next - count, count, is_greatest);
}

static void run_affine_parallel(Interpreter *m, const Instruction *in) {
    const AffineBounds *bounds = in->data;
    const Attr *steps = in->attrs[0], *reductions = in->attrs[1];
    const Code *body = in->regions[0];
    LoopPoints space = space_create(m, body->argument_count);
    for (size_t d = 0, lowers = 0, uppers = 0; d < body->argument_count; d++) {
        int64_t lower = take_group(m, bounds->lower, bounds->lower_groups, d, &lowers, true);
        int64_t upper = take_group(m, bounds->upper, bounds->upper_groups, d, &uppers, false);
        space_add(&space, in, d, range_of(m, lower, upper, attr_list_integer(steps, d)), true);
    }
    Slot *totals = &m->slots[in->first_result];
    for (size_t r = 0; r < in->op->result_count; r++)
        totals[r] =
            reduction_identity(m, attr_list_integer(reductions, r), op_result(in->op, r)->type);
    while (space_next(m, &space)) {
        const Instruction *yield = run_region(m, body);
        for (size_t r = 0; r < in->op->result_count; r++)
            totals[r] =
                compute_reduction(m, attr_list_integer(reductions, r), op_result(in->op, r)->type,
                                  totals[r], operand_slot(m, yield, r));
    }
}

/* Each shared output is copied once, and tensor.parallel_insert_slice then writes it in place. */
static void run_forall(Interpreter *m, const Instruction *in) {
    const Code *body = in->regions[0];
    size_t dim_count = in->attrs[0]->count, next = 0;
    LoopPoints space = space_create(m, dim_count);
    int64_t *bounds = ARENA_ARRAY(&m->stack, int64_t, 3 * dim_count);
    for (size_t i = 0; i < 3; i++)
        read_mixed(m, in, in->attrs[i]->numbers, dim_count, &next, bounds + i * dim_count);
    for (size_t d = 0; d < dim_count; d++)
        space_add(&space, in, d,
                  range_of(m, bounds[d], bounds[dim_count + d], bounds[2 * dim_count + d]), true);
    for (size_t r = 0; r < in->op->result_count; r++) {
        Slot output = slot_of_array(array_clone(m, operand_array(m, in, next + r)));
        set_result(m, in, r, output);
        slot_assign(m, &m->slots[body->first_argument + dim_count + r], output);
    }
    while (space_next(m, &space)) {
        const Instruction *end = run_region(m, body);
        if (end->regions[0])
            run_region(m, end->regions[0]);
    }
}

static bool is_reduction(const Attr *iterators, size_t dim) {
    return iterators && text_is(attr_enum_value(iterators->items[dim]), "reduction");
}

/* Gives each tensor among the outs the value of the next result. */
static void pass_tensors(Interpreter *m, const Instruction *in, OperandRange outs,
                         uint32_t first_slot) {
    for (size_t i = 0, r = 0; i < outs.count; i++)
        if (op_operand(in->op, outs.start + i)->type->kind == TYPE_TENSOR)
            slot_assign(m, &m->slots[first_slot + i], m->slots[in->first_result + r++]);
}

static void run_gml_loop(Interpreter *m, const Instruction *in) {
    const Code *body = in->regions[0];
    size_t dim_count = op_segment(in->op, 0).count;
    OperandRange outs = op_segment(in->op, 4);
    LoopPoints space = space_create(m, dim_count);
    for (int is_parallel = 1; is_parallel >= 0; is_parallel--)
        for (size_t d = 0; d < dim_count; d++)
            if (is_reduction(in->attrs[0], d) != is_parallel)
                space_add(&space, in, d, listed_range(m, in, d, dim_count), is_parallel);
    assign_slots(m, body->first_argument + (uint32_t)dim_count, in->operands + 3 * dim_count,
                 body->argument_count - dim_count);
    for (size_t i = outs.start, r = 0; i < outs.start + outs.count; i++)
        if (op_operand(in->op, i)->type->kind == TYPE_TENSOR)
            set_result(m, in, r++, operand_slot(m, in, i));
    while (space_next(m, &space)) {
        pass_tensors(m, in, outs,
                     body->first_argument + body->argument_count - (uint32_t)outs.count);
        assign_slots(m, in->first_result, run_region(m, body)->operands, in->op->result_count);
    }
}

const Rule loop_rules[] = {
    {OP_SCF_FOR, run_for, NULL, {"unsignedCmp"}},
    {OP_AFFINE_FOR, run_affine_for, prepare_bounds, {"step"}},
    {OP_SCF_PARALLEL, run_parallel, NULL, {0}},
    {OP_AFFINE_PARALLEL, run_affine_parallel, prepare_bounds, {"steps", "reductions"}},
    {OP_SCF_FORALL, run_forall, NULL, {"staticLowerBound", "staticUpperBound", "staticStep"}},
    {OP_GML_ST_LOOP, run_gml_loop, NULL, {"iterator_types"}},
    {0},
};
