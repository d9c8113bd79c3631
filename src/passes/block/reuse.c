#include "passes/block/reuse.h"

#include "analysis/cost.h"
#include "passes/block/constants.h"

/* A copy that outgrows the shared cache is read from memory like the original, and saves little. */
static bool may_pack_whole(const Product *product, const TileOperand *operand) {
    for (int i = 0; i < product->loop_count; i++)
        if (loop_set_has(operand->loops, i) && !product_loop_is_static(&product->loops[i]))
            return false;
    return product_trips(product, operand->loops) * (double)type_byte_size(operand->value->type) <=
           (double)product->analysis->machine->l3_bytes;
}

static bool is_available_before(const Value *value, const Op *loop) {
    return !value_is_inside(value, loop) || op_is(value_op(value), OP_ARITH_CONSTANT) ||
           op_is(value_op(value), OP_MEMREF_GET_GLOBAL);
}

static bool inputs_are_invariant(const Product *product, const TileOperand *operand,
                                 const OpVec *formula, const Op *loop) {
    for (int i = 0; i < product->loop_count; i++)
        if (loop_set_has(operand->loops, i) && !is_available_before(product->loops[i].lower, loop))
            return false;
    for (size_t i = 0; i < formula->count; i++)
        for (size_t k = 0; k < formula->items[i]->operand_count; k++) {
            const Value *input = op_operand(formula->items[i], k);
            if (!value_is_inside(input, product->nest->op) && !is_available_before(input, loop))
                return false;
        }
    return true;
}

static bool memory_is_invariant(const Product *product, const OpVec *formula, const Op *loop) {
    Analysis *analysis = product->analysis;
    Footprint *footprint = map_get(product->footprints, loop);
    if (!footprint) {
        footprint = ARENA_NEW(analysis->arena, Footprint);
        *footprint = footprint_of(analysis, loop);
        map_put(product->footprints, loop, footprint);
    }
    for (size_t i = 0; i < formula->count; i++)
        for (size_t k = 0; op_is_load(formula->items[i]) && k < footprint->accesses.count; k++)
            if (access_writes(&footprint->accesses.items[k]) &&
                aliases_may_overlap(analysis->aliases, footprint->accesses.items[k].memref,
                                    op_memref(formula->items[i])))
                return false;
    return !footprint->unknown;
}

/* The outermost of the sequential loops right around the nest that leave the operand alone. Those
 * inside it are proved to run, so if it runs, packing reads nothing that the program would not. */
static Op *outermost_invariant_loop(const Product *product, const TileOperand *operand) {
    Analysis *analysis = product->analysis;
    for (int i = 0; i < product->level_count; i++)
        if (product->loops[i].least_trips == 0)
            return NULL;
    OpVec formula = product_formula(product, operand->value);
    Op *outermost = NULL;
    for (Op *loop = op_parent(product->nest->op); loop_is_sequential(loop);
         loop = op_parent(loop)) {
        const Level *level = band_of(analysis, loop).levels;
        if (level->is_unsigned || !level_has_value_bounds(level) ||
            cost_iterations(analysis, loop).value < 2 ||
            !inputs_are_invariant(product, operand, &formula, loop) ||
            !memory_is_invariant(product, &formula, loop))
            break;
        outermost = loop;
        Loop view = loop_view(analysis->arena, loop);
        if (!linear_loop_runs(&analysis->linears, &view))
            break;
    }
    return outermost;
}

void reuse_find(const Product *product, TileKernel *kernel) {
    for (size_t i = 0; i < kernel->operands.count; i++) {
        TileOperand *operand = &kernel->operands.items[i];
        if (operand->source != SOURCE_PANELS)
            continue;
        operand->is_constant = constant_can_pack(product, operand);
        if (!operand->is_constant && may_pack_whole(product, operand))
            operand->packed_before = outermost_invariant_loop(product, operand);
    }
}
