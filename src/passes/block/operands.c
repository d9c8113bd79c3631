#include "passes/block/operands.h"

#include "analysis/cost.h"
#include "analysis/effects.h"
#include "analysis/stride.h"
#include "ir/limits.h"
#include "support/checked.h"

typedef struct {
    const Product *product;
    TileKernel *kernel;
    bool fast_math;
    int sum;
    Map is_visited; /* Value or Op */
} KernelSearch;

TileOperand *kernel_operand(const TileKernel *kernel, int sum, const Value *value) {
    for (size_t i = 0; i < kernel->operands.count; i++)
        if (kernel->operands.items[i].value == value && kernel->operands.items[i].sum == sum)
            return &kernel->operands.items[i];
    return NULL;
}

static bool varies_over_tile(const Product *product, TileAxes axes, const Value *value) {
    Variation variation = product_variation(product, value);
    return variation.is_carried || loop_set_has(variation.loops, axes.column);
}

const Op *fusable_product(const Product *product, const TileKernel *kernel, const Op *op) {
    if (!op_is(op, OP_ARITH_ADDF))
        return NULL;
    for (size_t i = 2; i-- > 0;) {
        const Value *term = op_operand(op, i);
        bool is_operand = false;
        for (int sum = 0; sum < product->sum_count; sum++)
            is_operand |= kernel_operand(kernel, sum, term) != NULL;
        if (op_is(value_op(term), OP_ARITH_MULF) && !term->uses->next && !is_operand &&
            value_block(term) == op->block && varies_over_tile(product, kernel->axes, term))
            return value_op(term);
    }
    return NULL;
}

static bool has_vector_type(const Type *type) {
    if (type->kind == TYPE_FLOAT)
        return type->format == FLOAT_F32 || type->format == FLOAT_F64;
    return type->kind == TYPE_INTEGER &&
           (type->width == 8 || type->width == 16 || type->width == 32 || type->width == 64);
}

/* These are one instruction wherever there are vectors. A compiler does better with the others if
 * it sees them in a plain loop over the lanes. */
static bool has_vector_op(const Op *op) {
    switch (op_kind(op)) {
    case OP_ARITH_ADDF:
    case OP_ARITH_SUBF:
    case OP_ARITH_MULF:
    case OP_ARITH_DIVF:
    case OP_ARITH_NEGF:
    case OP_ARITH_ADDI:
    case OP_ARITH_SUBI:
    case OP_ARITH_MULI:
    case OP_ARITH_ANDI:
    case OP_ARITH_ORI:
    case OP_ARITH_XORI:
        return true;
    default:
        return false;
    }
}

static void note_type(TileKernel *kernel, const Type *type) {
    kernel->has_vector_form &= has_vector_type(type);
    if (!kernel->widest_type || type->width > kernel->widest_type->width)
        kernel->widest_type = type;
}

/* The loops of the current sum that stand around the block. */
static LoopSet loops_around(const KernelSearch *search, const Block *block) {
    int loop = block->arg_count ? product_loop_of(search->product, block->args[0]) : NO_LOOP;
    return loop == NO_LOOP
               ? 0
               : search->product->loops[loop].enclosing & search->product->sums[search->sum].loops;
}

static int64_t stride_along(const Product *product, const Access *access, int loop) {
    return access_element_stride(product->analysis, access, product->loops[loop].iv);
}

/* A vector load runs along the last dimension of the memref that it names. */
static bool moves_in_last_dimension(const Product *product, const Op *load, int loop) {
    const Type *type = op_memref(load)->type;
    int64_t strides[MAX_RANK], offset;
    if (!op_is(load, OP_MEMREF_LOAD) || type->rank == 0 || !type_strides(type, strides, &offset) ||
        strides[type->rank - 1] != 1)
        return false;
    for (size_t i = 1; i + 1 < load->operand_count; i++)
        if (loop_set_has(product_variation(product, op_operand(load, i)).loops, loop))
            return false;
    return true;
}

static void describe_load(const KernelSearch *search, const Op *load, TileOperand *operand) {
    const Product *product = search->product;
    Access access = access_of(product->analysis, load);
    LoopSet loops = product_variation(product, op_result(load, 0)).loops;
    int column = search->kernel->axes.column;
    double bytes = (double)type_byte_size(op_result(load, 0)->type);
    double touched = bytes * product_trips(product, loops);
    double whole = cost_bytes(product->analysis, access.base).value;
    operand->bytes += touched < whole ? touched : whole;
    if (loop_set_has(loops, column)) {
        int64_t stride = stride_along(product, &access, column);
        if (stride < 0 || stride > 2)
            operand->column_stride = DYNAMIC;
        else if (operand->column_stride != DYNAMIC && stride > operand->column_stride)
            operand->column_stride = stride;
    }
    double nearest = 0;
    for (int i = product->level_count; i < product->loop_count; i++) {
        if (!loop_set_has(loops, i))
            continue;
        /* A stride that is not known is taken to be a long row. */
        int64_t stride = stride_along(product, &access, i);
        double step = bytes * (stride == DYNAMIC ? (double)product->analysis->machine->assumed_size
                                                 : (double)magnitude(stride));
        nearest = nearest == 0 || step < nearest ? step : nearest;
    }
    const Machine *machine = product->analysis->machine;
    operand->is_dense_along_sum |= nearest > 0 && nearest <= 2 * bytes;
    operand->is_scattered |= nearest > (double)(4 * machine->line_bytes);
}

/* Whether each step of the sum only moves the load's address by a fixed amount. */
static bool is_plain_load(const Product *product, const OpVec *formula) {
    if (formula->count == 0 || !op_is_load(formula->items[0]))
        return false;
    for (size_t i = 1; i < formula->count; i++)
        if (formula->items[i]->region_count)
            return false;
    const Op *load = formula->items[0];
    for (size_t d = 0; d < (size_t)op_memref(load)->type->rank; d++) {
        const Linear *subscript = op_subscript(&product->analysis->linears, load, d);
        for (size_t k = 0; subscript && k < subscript->count; k++) {
            const Atom *atom = subscript->terms[k].atom;
            for (int i = product->level_count; i < product->loop_count; i++)
                if (atom->kind != ATOM_IV && atom->kind != ATOM_PRODUCT &&
                    atom_varies_with(atom, product->loops[i].iv))
                    return false;
        }
        if (!subscript)
            return false;
    }
    return true;
}

static bool has_regions(const OpVec *formula) {
    for (size_t i = 0; i < formula->count; i++)
        if (formula->items[i]->region_count)
            return true;
    return false;
}

static bool is_stable(const Product *product, const OpVec *formula) {
    for (size_t i = 0; i < formula->count; i++)
        if (op_is_load(formula->items[i]) && !product_load_is_stable(product, formula->items[i]))
            return false;
    return true;
}

/* In ops on vectors. Without -fast-math, a function is called for each lane. */
static double vector_cost(const KernelSearch *search, const Op *op) {
    const Machine *machine = search->product->analysis->machine;
    int64_t cost = cost_arithmetic(machine, op);
    bool is_call = cost >= machine->function_cost && !search->fast_math && op->result_count;
    return (double)cost * (is_call ? (double)machine_lanes(machine, op_result(op, 0)->type) : 1);
}

static TileOperand describe_operand(const KernelSearch *search, Value *value,
                                    const OpVec *formula) {
    const Product *product = search->product;
    TileOperand operand = {.value = value,
                           .sum = search->sum,
                           .loops = product_variation(product, value).loops,
                           .uses =
                               product_trips(product, loops_around(search, value_block(value)))};
    for (size_t i = 0; i < formula->count; i++) {
        const Op *op = formula->items[i];
        operand.cost += vector_cost(search, op) + op_is_load(op);
        if (op_is_load(op))
            describe_load(search, op, &operand);
    }
    const Op *load = value_op(value);
    operand.vector_loop = NO_LOOP;
    if (formula->count == 0 || !op_is_load(load))
        return operand;
    Access access = access_of(product->analysis, load);
    for (int i = 0; i < product->loop_count; i++)
        if (loop_set_has(operand.loops, i) && operand.vector_loop != search->kernel->axes.column &&
            stride_along(product, &access, i) == 1 && moves_in_last_dimension(product, load, i))
            operand.vector_loop = i;
    return operand;
}

static bool add_operand(KernelSearch *search, TileOperand operand, OperandSource source) {
    operand.source = source;
    note_type(search->kernel, operand.value->type);
    VEC_PUSH(search->product->analysis->arena, &search->kernel->operands, operand);
    return true;
}

static bool visit(KernelSearch *search, Value *value);

static bool visit_operands(KernelSearch *search, const Op *op, size_t first) {
    for (size_t i = first; i < op->operand_count; i++)
        if (!visit(search, op_operand(op, i)))
            return false;
    return true;
}

/* The values that are carried while the loop runs. One that an outer loop only passes on to it
 * counts once. */
static int64_t live_sums(const Product *product, const Op *loop) {
    int64_t live = loop->result_count;
    if (loop->block == product->body)
        return live;
    for (size_t i = FOR_FIRST_INIT; i < loop->operand_count; i++) {
        const Value *init = op_operand(loop, i);
        live -= init->is_argument && init->index > 0 && !init->uses->next &&
                value_block(init) == loop->block;
    }
    return live + live_sums(product, loop->block->region->op);
}

static bool visit_loop(KernelSearch *search, const Op *loop) {
    if (map_get(&search->is_visited, loop))
        return true;
    map_put(&search->is_visited, loop, search);
    int64_t live = live_sums(search->product, loop);
    TileKernel *kernel = search->kernel;
    kernel->live_sums = live > kernel->live_sums ? live : kernel->live_sums;
    for (size_t i = 0; i < loop->result_count; i++)
        note_type(kernel, op_result(loop, i)->type);
    if (op_is_flat(loop))
        kernel->steps += product_trips(search->product, loops_around(search, op_body(loop)));
    return (loop->block == search->product->body || visit_operands(search, loop, FOR_FIRST_INIT)) &&
           visit_operands(search, op_body(loop)->last, 0);
}

/* An op that runs on every lane of the tile, also on those that hold no result. */
static bool visit_tile_op(KernelSearch *search, const Op *op) {
    if (!op || !op_has(op, ELEMENTWISE) || op->result_count != 1)
        return false;
    const Product *product = search->product;
    TileKernel *kernel = search->kernel;
    Variation variation = product_variation(product, op_result(op, 0));
    if ((variation.is_carried && !op_is_speculatable(op)) || !visit_operands(search, op, 0))
        return false;
    note_type(kernel, op_result(op, 0)->type);
    kernel->has_vector_form &= has_vector_op(op);
    bool is_fused = search->fast_math && fusable_product(product, kernel, op);
    double cost = is_fused ? 0 : vector_cost(search, op);
    bool has_rows = variation.is_carried || (variation.loops & kernel->axes.rows);
    *(has_rows ? &kernel->tile_cost : &kernel->column_cost) +=
        cost * product_trips(product, loops_around(search, op->block));
    return true;
}

static bool visit_carried(KernelSearch *search, Value *value) {
    const Op *op = value_op(value);
    if (!op)
        return true;
    int sum = product_sum_of(search->product, op);
    if (sum == NO_LOOP)
        return op_is_loop(op) ? visit_loop(search, op) : visit_tile_op(search, op);
    TileAxes axes = search->kernel->axes;
    TileOperand result = {.value = value,
                          .sum = search->sum,
                          .loops = axes.rows | loop_set_of(axes.column),
                          .column_stride = 1};
    return add_operand(search, result, SOURCE_SUM);
}

static bool read_columns_in_place(KernelSearch *search, TileOperand operand, const OpVec *formula) {
    const Product *product = search->product;
    TileKernel *kernel = search->kernel;
    if (operand.column_stride == DYNAMIC)
        return false;
    kernel->reads_in_place = true;
    kernel->has_vector_form &=
        operand.column_stride > 0 && op_is_load(formula->items[0]) &&
        moves_in_last_dimension(product, formula->items[0], kernel->axes.column);
    return add_operand(search, operand, SOURCE_FORMULA);
}

/* Whether the value goes through loops of the sum that none of its loads along the columns does, as
 * x[column, k] - c[j, k] goes through j. Those loads then make a smaller panel than it would. */
static bool outgrows_its_loads(const KernelSearch *search, const TileOperand *operand,
                               const OpVec *formula) {
    LoopSet loaded = 0;
    for (size_t i = 0; i < formula->count; i++) {
        if (!op_is_load(formula->items[i]))
            continue;
        LoopSet loops = product_variation(search->product, op_result(formula->items[i], 0)).loops;
        loaded |= loop_set_has(loops, search->kernel->axes.column) ? loops : 0;
    }
    return loaded && operand->loops & search->product->sums[search->sum].loops & ~loaded;
}

static bool visit(KernelSearch *search, Value *value) {
    if (map_get(&search->is_visited, value))
        return true;
    map_put(&search->is_visited, value, search);
    const Product *product = search->product;
    TileKernel *kernel = search->kernel;
    TileAxes axes = kernel->axes;
    if (product_variation(product, value).is_carried)
        return visit_carried(search, value);

    OpVec formula = product_formula(product, value);
    TileOperand operand = describe_operand(search, value, &formula);
    LoopSet sum_loops = product->sums[search->sum].loops;
    LoopSet in_block = operand.loops & (sum_loops | axes.rows | loop_set_of(axes.column));
    bool has_rows = operand_has_rows(kernel, &operand);
    bool has_columns = operand_has_columns(kernel, &operand);
    bool is_plain = is_plain_load(product, &formula);

    /* A window saves no work unless its formula has some, and no other copy is smaller. */
    if (!is_plain && (has_rows || !axes.packs_columns))
        operand.window = window_of(product, &formula, in_block, axes.column);
    if (operand.window.count && is_stable(product, &formula)) {
        kernel->reads_in_place |= has_columns;
        kernel->has_vector_form &= VEC_LAST(&operand.window).factors[axes.column] <= 2;
        return add_operand(search, operand, SOURCE_WINDOW);
    }
    if (!has_columns) {
        bool is_cheap = formula.count == 0 || !(operand.loops & sum_loops) ||
                        (is_plain && !(operand.is_scattered && has_rows));
        return add_operand(search, operand,
                           is_cheap && !has_regions(&formula) ? SOURCE_FORMULA : SOURCE_ROWS);
    }
    const Op *op = value_op(value);
    bool can_stay = op && (op_is_load(op) ? !has_regions(&formula) : op_has(op, ELEMENTWISE));
    /* With no rows to share it, arithmetic is no cheaper in the packing than in the tile. */
    bool is_packed = axes.packs_columns && (axes.rows || !op || !has_vector_op(op)) &&
                     !outgrows_its_loads(search, &operand, &formula);
    /* A tile that moves back over its neighbour's columns reads what that may be writing. */
    search->kernel->may_overlap_tiles &= is_stable(search->product, &formula);
    if (!has_rows && (is_packed || !can_stay || !(operand.loops & sum_loops)))
        return add_operand(search, operand, SOURCE_PANELS);
    if (!can_stay)
        return false;
    return op_is_load(op) ? read_columns_in_place(search, operand, &formula)
                          : visit_tile_op(search, op);
}

bool kernel_describe(const Product *product, TileAxes axes, bool fast_math, TileKernel *kernel) {
    *kernel = (TileKernel){.axes = axes, .has_vector_form = true, .may_overlap_tiles = true};
    for (int sum = 0; sum < product->sum_count; sum++) {
        KernelSearch search = {
            product, kernel, fast_math, sum, {.arena = product->analysis->arena}};
        if (!visit_loop(&search, product->sums[sum].op))
            return false;
    }
    return true;
}
