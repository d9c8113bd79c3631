/* Runs the vector ops that work on values alone. */
#include "interp/compute.h"
#include "interp/vector.h"
#include "ir/lanes.h"
#include "ir/reduction.h"
#include "ir/vector.h"

Array *create_vector(Interpreter *m, const Instruction *in, size_t result) {
    const Type *type = op_result(in->op, result)->type;
    if (type->scalable)
        interp_fault_unsupported(m);
    Array *vector = array_create(m, STORAGE_VALUE, type->element, type->rank, type->shape);
    set_result(m, in, result, slot_of_array(vector));
    return vector;
}

static Slot flat_lane(Interpreter *m, Slot value, int64_t lane) {
    return value.kind == SLOT_ARRAY ? array_load(m, value.array, (uint64_t)lane) : value;
}

/* Fills a result, which is a vector or a scalar, with what `compute` gives for each lane. */
typedef Slot LaneFunction(Interpreter *m, const Instruction *in, size_t result, const Cursor *at,
                          int64_t lane);

static void fill_results(Interpreter *m, const Instruction *in, LaneFunction *compute) {
    for (size_t r = 0; r < in->op->result_count; r++) {
        if (op_result(in->op, r)->type->kind != TYPE_VECTOR) {
            set_result(m, in, r, compute(m, in, r, &(Cursor){0}, 0));
            continue;
        }
        const Array *vector = create_vector(m, in, r);
        int64_t lane = 0;
        for (Cursor c = cursor_over(m, vector); c.left; cursor_next(&c), lane++)
            array_store(m, vector, (uint64_t)lane, compute(m, in, r, &c, lane));
    }
}

static Slot moved_lane(Interpreter *m, const Instruction *in, size_t result, const Cursor *at,
                       int64_t lane) {
    (void)at;
    int64_t position[MAX_RANK];
    size_t next = op_is(in->op, OP_VECTOR_INSERT) ? 2 : 1;
    if (in->attrs[0])
        read_mixed(m, in, in->attrs[0]->numbers, in->attrs[0]->count, &next, position);
    LaneSource source = lane_source(in->op, result, lane, position);
    if (source.lane == POISON_LANE)
        return interp_undefined(m, SLOT_POISON);
    return flat_lane(m, operand_slot(m, in, source.operand), source.lane);
}

static void run_move(Interpreter *m, const Instruction *in) { fill_results(m, in, moved_lane); }

static void run_step(Interpreter *m, const Instruction *in) {
    const Array *vector = create_vector(m, in, 0);
    for (Cursor c = cursor_over(m, vector); c.left; cursor_next(&c))
        array_write(m, vector, c.at, slot_of_integer(c.at[0]));
}

static Slot mask_lane(Interpreter *m, const Instruction *in, size_t result, const Cursor *at,
                      int64_t lane) {
    (void)result, (void)lane;
    bool is_on = true;
    for (size_t d = 0; d == 0 || d < (size_t)at->rank; d++) {
        Slot size =
            in->attrs[0] ? slot_of_integer(in->attrs[0]->numbers[d]) : operand_slot(m, in, d);
        if (size.kind != SLOT_DEFINED)
            return size;
        is_on &= at->at[d] < size.integer;
    }
    return slot_of_integer(is_on ? -1 : 0);
}

static void run_new_mask(Interpreter *m, const Instruction *in) { fill_results(m, in, mask_lane); }

/* Lanes are packed from the lowest bit up, as on every machine that the C output is for. */
static Slot recast_lane(Interpreter *m, const Instruction *in, size_t result, const Cursor *at,
                        int64_t lane) {
    (void)result, (void)at;
    const Type *to = result_type(in)->element;
    int64_t from_width = op_operand(in->op, 0)->type->element->width;
    uint64_t bits = 0;
    for (int64_t i = 0, bit = lane * to->width; i < to->width; i++, bit++) {
        Slot part = flat_lane(m, operand_slot(m, in, 0), bit / from_width);
        if (part.kind != SLOT_DEFINED)
            return part;
        bits |= (part.bits >> bit % from_width & 1) << i;
    }
    return slot_of_bits(scalar_from_bits(to, bits));
}

static void run_bitcast(Interpreter *m, const Instruction *in) { fill_results(m, in, recast_lane); }

static Slot fused(Interpreter *m, const Type *type, Slot a, Slot b, Slot c) {
    ScalarOp fma = {.kind = OP_MATH_FMA, .operand = type, .result = type};
    return compute_scalar(m, &fma, (Slot[]){a, b, c}, 3);
}

static Slot fma_lane(Interpreter *m, const Instruction *in, size_t result, const Cursor *at,
                     int64_t lane) {
    (void)result, (void)at;
    return fused(m, result_type(in)->element, flat_lane(m, operand_slot(m, in, 0), lane),
                 flat_lane(m, operand_slot(m, in, 1), lane),
                 flat_lane(m, operand_slot(m, in, 2), lane));
}

static void run_fma(Interpreter *m, const Instruction *in) { fill_results(m, in, fma_lane); }

static Slot multiply(Interpreter *m, const Type *type, Slot left, Slot right) {
    return compute_binary(m, type->kind == TYPE_FLOAT ? OP_ARITH_MULF : OP_ARITH_MULI, type, left,
                          right);
}

/* A sum of floats rounds once, as in MLIR's lowering. */
static Slot add_product(Interpreter *m, const Op *op, const Type *type, Slot total, Slot left,
                        Slot right) {
    OpKind combiner = vector_combiner(op, type);
    if (combiner == OP_ARITH_ADDF)
        return fused(m, type, left, right, total);
    return compute_binary(m, combiner, type, total, multiply(m, type, left, right));
}

static Slot product_lane(Interpreter *m, const Instruction *in, size_t result, const Cursor *at,
                         int64_t lane) {
    (void)result;
    const Type *type = result_type(in)->element;
    Slot left = flat_lane(m, operand_slot(m, in, 0), at->at[0]);
    Slot right = flat_lane(m, operand_slot(m, in, 1), at->at[1]);
    if (in->op->operand_count == 2)
        return multiply(m, type, left, right);
    return add_product(m, in->op, type, flat_lane(m, operand_slot(m, in, 2), lane), left, right);
}

static void run_outer_product(Interpreter *m, const Instruction *in) {
    fill_results(m, in, product_lane);
}

/* In the order of the lanes. Without an accumulator, a sum of floats starts from +0. */
static void run_reduction(Interpreter *m, const Instruction *in) {
    const Array *vector = operand_array(m, in, 0);
    const Slot *mask = enclosing_mask(m, in);
    OpKind combiner = vector_combiner(in->op, vector->element);
    bool has_total = in->op->operand_count == 2 || combiner == OP_ARITH_ADDF;
    Slot total = in->op->operand_count == 2 ? operand_slot(m, in, 1) : slot_of_bits(0);
    for (Cursor c = cursor_over(m, vector); c.left; cursor_next(&c)) {
        if (mask && !is_lane_on(m, *mask, c.at))
            continue;
        Slot value = array_read(m, vector, c.at);
        total = has_total ? compute_binary(m, combiner, vector->element, total, value) : value;
        has_total = true;
    }
    set_result(m, in, 0,
               has_total ? total : slot_of_bits(reduction_neutral(combiner, vector->element)));
}

/* A copy of an accumulator, which may be a scalar, to add into. */
static Array *start_totals(Interpreter *m, const Instruction *in, size_t operand) {
    const Type *type = op_operand(in->op, operand)->type;
    if (type->kind == TYPE_VECTOR)
        return array_clone(m, operand_array(m, in, operand));
    Array *totals = array_create(m, STORAGE_VALUE, type, 0, NULL);
    array_store(m, totals, 0, operand_slot(m, in, operand));
    return totals;
}

static void finish_totals(Interpreter *m, const Instruction *in, size_t result, Array *totals) {
    bool is_vector = op_result(in->op, result)->type->kind == TYPE_VECTOR;
    set_result(m, in, result, is_vector ? slot_of_array(totals) : array_load(m, totals, 0));
    array_discard(m, totals);
}

/* The subscripts of a point without those whose bits are set in `dropped`. */
static void project(const Cursor *point, uint64_t dropped, int64_t *at) {
    for (int d = 0; d < point->rank; d++)
        if (!(dropped >> d & 1))
            *at++ = point->at[d];
}

static void run_multi_reduction(Interpreter *m, const Instruction *in) {
    const Array *source = operand_array(m, in, 0);
    const Slot *mask = enclosing_mask(m, in);
    Array *totals = start_totals(m, in, 1);
    OpKind combiner = vector_combiner(in->op, source->element);
    uint64_t reduced = 0;
    for (size_t i = 0; i < in->attrs[0]->count; i++)
        reduced |= UINT64_C(1) << in->attrs[0]->numbers[i];
    int64_t at[MAX_RANK] = {0};
    for (Cursor c = cursor_over(m, source); c.left; cursor_next(&c)) {
        project(&c, reduced, at);
        if (!mask || is_lane_on(m, *mask, c.at))
            array_write(m, totals, at,
                        compute_binary(m, combiner, source->element, array_read(m, totals, at),
                                       array_read(m, source, c.at)));
    }
    finish_totals(m, in, 0, totals);
}

static void subscripts_by_map(const AffineMap *map, const Cursor *point, int64_t *at) {
    for (size_t d = 0; d < map->result_count; d++)
        at[d] = point->at[map->results[d]->value];
}

static void run_contraction(Interpreter *m, const Instruction *in) {
    const Array *factors[] = {operand_array(m, in, 0), operand_array(m, in, 1)};
    const Slot *mask = enclosing_mask(m, in);
    const Attr *const *maps = in->attrs[0]->items;
    Array *totals = start_totals(m, in, 2);
    int64_t sizes[MAX_RANK] = {0}, at[3][MAX_RANK] = {{0}};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        if (factors[i]->element != totals->element)
            interp_fault_unsupported(m);
        for (int d = 0; d < factors[i]->rank; d++)
            sizes[maps[i]->map->results[d]->value] = factors[i]->dims[d].size;
    }
    for (Cursor c = cursor_in(m, (int)maps[0]->map->dim_count, sizes); c.left; cursor_next(&c)) {
        for (size_t i = 0; i < COUNT_OF(at); i++)
            subscripts_by_map(maps[i]->map, &c, at[i]);
        if (!mask || is_lane_on(m, *mask, c.at))
            array_write(m, totals, at[2],
                        add_product(m, in->op, totals->element, array_read(m, totals, at[2]),
                                    array_read(m, factors[0], at[0]),
                                    array_read(m, factors[1], at[1])));
    }
    finish_totals(m, in, 0, totals);
}

static void run_mask(Interpreter *m, const Instruction *in) {
    const Instruction *yield = run_region(m, in->regions[0]);
    assign_slots(m, in->first_result, yield->operands, in->op->result_count);
}

/* Tells the masked op where its mask is. Only some ops look, and none takes a pass-through. */
static void prepare_mask(Program *program, Instruction *in) {
    (void)program;
    Instruction *masked = (Instruction *)in->regions[0]->instructions;
    masked->data = in->operands;
    bool looks = op_is_transfer(masked->op) || masked->run == run_reduction ||
                 masked->run == run_multi_reduction || masked->run == run_contraction;
    if (!looks || in->op->operand_count > 1)
        in->run = run_unsupported;
}

const Rule lane_moving_rule = {OP_UNKNOWN, run_move, NULL, {"static_position"}};

const Rule vector_rules[] = {
    {OP_VECTOR_STEP, run_step, NULL, {0}},
    {OP_VECTOR_CREATE_MASK, run_new_mask, NULL, {0}},
    {OP_VECTOR_CONSTANT_MASK, run_new_mask, NULL, {"mask_dim_sizes"}},
    {OP_VECTOR_BITCAST, run_bitcast, NULL, {0}},
    {OP_VECTOR_FMA, run_fma, NULL, {0}},
    {OP_VECTOR_OUTERPRODUCT, run_outer_product, NULL, {0}},
    {OP_VECTOR_REDUCTION, run_reduction, NULL, {0}},
    {OP_VECTOR_MULTI_REDUCTION, run_multi_reduction, NULL, {"reduction_dims"}},
    {OP_VECTOR_CONTRACT, run_contraction, NULL, {"indexing_maps"}},
    {OP_VECTOR_MASK, run_mask, prepare_mask, {0}},
    {0},
};
