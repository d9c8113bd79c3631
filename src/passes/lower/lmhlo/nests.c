/* Builds a planned nest: its loops, the subscripts of its spots from the roots down, the elements
 * from the inputs up, and last the stores. */
#include "passes/lower/lmhlo/nests.h"

#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/reducer.h"
#include "passes/lower/lmhlo/scalars.h"
#include "passes/lower/lmhlo/spots.h"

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
static Loops build_loops(Site *site, const PlannedNest *nest, bool is_safe) {
    uint32_t serial = is_safe && !site->lowering->is_sequential ? 0 : UINT32_MAX;
    for (size_t i = 0; i < nest->roots.count; i++)
        if (op_is(nest->roots.items[i]->task->op, OP_LMHLO_REDUCE))
            serial |= form_reduced_dimensions(nest->roots.items[i]->task->op);
    Loops loops = {.rank = nest->space->type->rank};
    NestLevel levels[MAX_RANK];
    size_t count = 0;
    for (int d = 0; d < loops.rank; d++)
        if (!has_dimension(serial, d))
            levels[count++] = site_level(site, site_size(site, nest->space, d), true);
    loops.body = lowering_build_nest(site->lowering, site->loops, levels, count);
    const NestLevel *next_parallel = levels;
    for (int d = 0; d < loops.rank; d++) {
        if (!has_dimension(serial, d)) {
            loops.subscripts[d] = next_parallel++->iv;
            continue;
        }
        NestLevel level = site_level(site, site_size(site, nest->space, d), false);
        loops.body = lowering_build_nest(site->lowering, loops.body, &level, 1);
        loops.subscripts[d] = level.iv;
        loops.before[loops.serial_count] =
            builder_before(loops.body.cx, block_parent(loops.body.block));
        loops.serial[loops.serial_count++] = d;
    }
    return loops;
}

static Value *input_element(Site *site, const Demand *demand, size_t operand) {
    const Spot *spot = demand->inputs[operand];
    const Task *producer = demand->task->producers[operand];
    if (producer && !producer->is_loaded)
        return ((const Demand *)map_get(&spot->demand_of, producer))->value;
    Value *buffer = op_operand(demand->task->op, operand);
    Value *element = map_get(&spot->code->loaded, buffer);
    if (!element) {
        element = build_load(&spot->code->b, buffer, spot_subscripts(site, spot, buffer));
        map_put(&spot->code->loaded, buffer, element);
    }
    return element;
}

/* Of the first `count` inputs. */
static Value **input_elements(Site *site, const Demand *demand, size_t count) {
    Value **elements = ARENA_ARRAY(site->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        elements[i] = input_element(site, demand, i);
    return elements;
}

static void yield_guarded_inputs(Site *site, const Demand *demand) {
    for (size_t i = 0; i < lmhlo_first_output(demand->task->op); i++)
        if (demand->inputs[i]) {
            const Builder *branch = &demand->inputs[i]->code->b;
            op_set_operands(branch->cx, branch->before, VALUES(input_element(site, demand, i)));
        }
}

static Value *build_demanded(Site *site, const Demand *demand) {
    const Op *op = demand->task->op;
    Builder *b = &demand->spot->code->b;
    Value *output = lmhlo_result(op);
    b->offset = op->offset;
    if (demand->value) {
        yield_guarded_inputs(site, demand);
        return demand->value;
    }
    if (op_is_pointwise(op))
        return build_pointwise(b, op, input_elements(site, demand, lmhlo_first_output(op)));
    if (op_is(op, OP_LMHLO_CONSTANT))
        return build_element(b, output->type->element, form_constant_bits(op, 0));
    if (op_is(op, OP_LMHLO_DYNAMIC_IOTA)) {
        ValueList at = spot_subscripts(site, demand->spot, output);
        Value *index = at.items[op_attr(op, "iota_dimension")->integer];
        const Type *type = output->type->element;
        return build_sign_cast(b, build_hlo_conversion(b, index, index->type, type), type);
    }
    return input_element(site, demand, 0);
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

static void build_reduction(Site *site, Loops *loops, const Demand *root, bool is_safe) {
    const Op *op = root->task->op;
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
        Value *init = input_element(site, root, count + i), *output = op_operand(op, 2 * count + i);
        if (starts_inside)
            build_store(&start, init, output, subscripts);
        else
            site_fill(site, output, init);
    }
    build_accumulation(&loops->body, site->arena, op, input_elements(site, root, count),
                       subscripts);
}

void build_planned_nest(Site *site, const PlannedNest *nest, bool is_safe) {
    Loops loops = build_loops(site, nest, is_safe);
    spot_start(site, nest->iteration, loops.body, nest->space, loops.subscripts);
    spot_start(site, nest->prologue, site->prologue, NULL, NULL);
    for (size_t i = 0; i < nest->demands.count; i++)
        spot_start_inputs(site, nest->demands.items[i]);
    for (size_t i = nest->demands.count; i-- > 0;) {
        Demand *demand = nest->demands.items[i];
        if (op_is(demand->task->op, OP_LMHLO_REDUCE))
            build_reduction(site, &loops, demand, is_safe);
        else
            demand->value = build_demanded(site, demand);
    }
    for (size_t i = nest->roots.count; i-- > 0;) {
        const Demand *root = nest->roots.items[i];
        Value *output = lmhlo_result(root->task->op);
        loops.body.offset = root->task->op->offset;
        if (root->value)
            build_store(&loops.body, root->value, output,
                        spot_subscripts(site, root->spot, output));
    }
}
