/* Builds a planned nest: its loops, the subscripts of its element indices from the roots down, the
 * elements from the inputs up, and last the stores. */
#include "passes/lower/lmhlo/nests.h"

#include "passes/lower/lmhlo/element_index.h"
#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/reducer.h"
#include "passes/lower/lmhlo/scalars.h"

typedef struct {
    int rank;
    Value *subscripts[MAX_RANK];
    int serial[MAX_RANK], serial_count; /* the dimensions that run in order, outermost first */
    Builder before[MAX_RANK];           /* each of their loops */
    Builder body;
} Loops;

static bool has_dimension(uint32_t set, int dimension) { return set >> dimension & 1; }

/* The dimensions that nothing reduces go outside. The others keep their order, so each total takes
 * in its elements in the same order as before. */
static Loops build_loops(NestBuilder *builder, const PlannedNest *nest, bool is_safe) {
    uint32_t serial = is_safe && !builder->lowering->is_sequential ? 0 : UINT32_MAX;
    for (size_t i = 0; i < nest->roots.count; i++)
        if (op_is(nest->roots.items[i]->planned->op, OP_LMHLO_REDUCE))
            serial |= form_reduced_dimensions(nest->roots.items[i]->planned->op);
    Loops loops = {.rank = nest->space->type->rank};
    NestLevel levels[MAX_RANK];
    size_t count = 0;
    for (int d = 0; d < loops.rank; d++)
        if (!has_dimension(serial, d))
            levels[count++] = loop_up_to(builder, shared_size(builder, nest->space, d), true);
    loops.body = lowering_build_nest(builder->lowering, builder->loops, levels, count);
    const NestLevel *next_parallel = levels;
    for (int d = 0; d < loops.rank; d++) {
        if (!has_dimension(serial, d)) {
            loops.subscripts[d] = next_parallel++->iv;
            continue;
        }
        NestLevel level = loop_up_to(builder, shared_size(builder, nest->space, d), false);
        loops.body = lowering_build_nest(builder->lowering, loops.body, &level, 1);
        loops.subscripts[d] = level.iv;
        loops.before[loops.serial_count] =
            builder_before(loops.body.cx, block_parent(loops.body.block));
        loops.serial[loops.serial_count++] = d;
    }
    return loops;
}

static Value *input_element(NestBuilder *builder, const Demand *demand, size_t operand) {
    const ElementIndex *index = demand->inputs[operand];
    const PlannedOp *producer = demand->planned->producers[operand];
    if (producer && !producer->is_loaded)
        return ((const Demand *)map_get(&index->demand_of, producer))->value;
    Value *buffer = op_operand(demand->planned->op, operand);
    Value *element = map_get(&index->code->loaded, buffer);
    if (!element) {
        element = build_load(&index->code->b, buffer, element_subscripts(builder, index, buffer));
        map_put(&index->code->loaded, buffer, element);
    }
    return element;
}

/* Of the first `count` inputs. */
static Value **input_elements(NestBuilder *builder, const Demand *demand, size_t count) {
    Value **elements = ARENA_ARRAY(builder->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = input_element(builder, demand, i);
    return elements;
}

static void yield_guarded_inputs(NestBuilder *builder, const Demand *demand) {
    for (size_t i = 0; i < lmhlo_first_output(demand->planned->op); i++)
        if (demand->inputs[i]) {
            const Builder *branch = &demand->inputs[i]->code->b;
            op_set_operands(branch->cx, branch->before, VALUES(input_element(builder, demand, i)));
        }
}

static Value *build_demanded(NestBuilder *builder, const Demand *demand) {
    const Op *op = demand->planned->op;
    Builder *b = &demand->index->code->b;
    Value *output = lmhlo_result(op);
    b->offset = op->offset;
    if (demand->value) {
        yield_guarded_inputs(builder, demand);
        return demand->value;
    }
    if (op_is_pointwise(op))
        return build_pointwise(b, op, input_elements(builder, demand, lmhlo_first_output(op)));
    if (op_is(op, OP_LMHLO_CONSTANT))
        return build_element(b, output->type->element, form_constant_bits(op, 0));
    if (op_is(op, OP_LMHLO_DYNAMIC_IOTA)) {
        ValueList at = element_subscripts(builder, demand->index, output);
        Value *subscript = at.items[op_attr(op, "iota_dimension")->integer];
        const Type *type = output->type->element;
        return build_sign_cast(b, build_hlo_conversion(b, subscript, subscript->type, type), type);
    }
    return input_element(builder, demand, 0);
}

/* The point within all the loops over kept dimensions and outside all the others. False if a loop
 * over a reduced dimension holds one over a kept dimension. */
static bool find_start(const Loops *loops, uint32_t reduced, Builder *start) {
    int level = loops->serial_count;
    while (level > 0 && has_dimension(reduced, loops->serial[level - 1]))
        level--;
    *start = level < loops->serial_count ? loops->before[level] : loops->body;
    while (level-- > 0)
        if (has_dimension(reduced, loops->serial[level]))
            return false;
    return true;
}

static void build_reduction(NestBuilder *builder, Loops *loops, const Demand *root, bool is_safe) {
    const Op *op = root->planned->op;
    uint32_t reduced = form_reduced_dimensions(op);
    Value *kept[MAX_RANK];
    ValueList subscripts = {kept, 0};
    for (int d = 0; d < loops->rank; d++)
        if (!has_dimension(reduced, d))
            kept[subscripts.count++] = loops->subscripts[d];
    Builder start;
    bool starts_inside = is_safe && find_start(loops, reduced, &start);
    size_t count = op->operand_count / 3;
    for (size_t i = 0; i < count; i++) {
        Value *init = input_element(builder, root, count + i),
              *output = op_operand(op, 2 * count + i);
        if (starts_inside)
            build_store(&start, init, output, subscripts);
        else
            fill_in_prologue(builder, output, init);
    }
    build_accumulation(&loops->body, builder->arena, op, input_elements(builder, root, count),
                       subscripts);
}

void build_planned_nest(NestBuilder *builder, const PlannedNest *nest, bool is_safe) {
    Loops loops = build_loops(builder, nest, is_safe);
    start_element_index(builder, nest->iteration, loops.body, nest->space, loops.subscripts);
    start_element_index(builder, nest->prologue, builder->prologue, NULL, NULL);
    for (size_t i = 0; i < nest->demands.count; i++)
        start_input_indices(builder, nest->demands.items[i]);
    for (size_t i = nest->demands.count; i-- > 0;) {
        Demand *demand = nest->demands.items[i];
        if (op_is(demand->planned->op, OP_LMHLO_REDUCE))
            build_reduction(builder, &loops, demand, is_safe);
        else
            demand->value = build_demanded(builder, demand);
    }
    for (size_t i = nest->roots.count; i-- > 0;) {
        const Demand *root = nest->roots.items[i];
        Value *output = lmhlo_result(root->planned->op);
        loops.body.offset = root->planned->op->offset;
        if (root->value)
            build_store(&loops.body, root->value, output,
                        element_subscripts(builder, root->index, output));
    }
}
