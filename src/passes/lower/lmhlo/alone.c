/* The lmhlo ops that become loops, or plain stores, by themselves. */
#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/nests.h"
#include "passes/lower/lmhlo/reducer.h"
#include "passes/lower/lmhlo/scalars.h"

bool op_stands_alone(const Op *op) {
    return op_is(op, OP_LMHLO_REDUCE_WINDOW) ||
           (op_is(op, OP_LMHLO_CONSTANT) && !form_is_splat(op));
}

static bool outputs_are_apart(const NestBuilder *builder, const Op *op) {
    Aliases *aliases = builder->lowering->analysis->aliases;
    for (size_t i = lmhlo_first_output(op); i < op->operand_count; i++) {
        if (!aliases_is_injective(aliases, op_operand(op, i)))
            return false;
        for (size_t other = 0; other < i; other++)
            if (aliases_may_overlap(aliases, op_operand(op, i), op_operand(op, other)))
                return false;
    }
    return true;
}

static void build_table(NestBuilder *builder, const Op *op) {
    Value *output = lmhlo_result(op), *subscripts[MAX_RANK];
    const Type *type = output->type;
    for (int64_t position = 0, count = type_element_count(type); position < count; position++) {
        int64_t rest = position;
        for (int d = type->rank; d-- > 0; rest /= type->shape[d])
            subscripts[d] = shared_index(builder, rest % type->shape[d]);
        Value *element =
            build_element(&builder->loops, type->element, form_constant_bits(op, (size_t)position));
        build_store(&builder->loops, element, output, subscripts_of(output, subscripts));
    }
}

static void build_concatenation(NestBuilder *builder, const Op *op) {
    int dimension = (int)op_attr(op, "dimension")->integer;
    bool is_parallel = outputs_are_apart(builder, op);
    Value *output = lmhlo_result(op), *offset = shared_index(builder, 0), *subscripts[MAX_RANK];
    for (size_t i = 0; i < lmhlo_first_output(op); i++) {
        Value *part = op_operand(op, i);
        if (i > 0)
            offset = build_sum(&builder->setup, offset,
                               shared_size(builder, op_operand(op, i - 1), dimension));
        Builder b = build_loops_over(builder, builder->loops, part, is_parallel, subscripts);
        Value *element = build_load(&b, part, subscripts_of(part, subscripts));
        subscripts[dimension] = build_sum(&b, subscripts[dimension], offset);
        build_store(&b, element, output, subscripts_of(output, subscripts));
    }
}

static bool windows_stay_inside(const Op *op, const HloWindow *window, size_t d) {
    int64_t size = op_operand(op, 0)->type->shape[d], count = lmhlo_result(op)->type->shape[d];
    int64_t last = dynamic_add(dynamic_mul(dynamic_add(count, -1), window->stride.items[d]),
                               dynamic_mul(window->size.items[d] - 1, window->dilation.items[d]));
    return window->low.items[d] == 0 && window->base_dilation.items[d] == 1 && size != DYNAMIC &&
           last != DYNAMIC && last < size;
}

static Value **load_each(NestBuilder *builder, Builder *b, const Op *op, size_t first,
                         Value *const *subscripts) {
    size_t count = op->operand_count / 3;
    Value **elements = ARENA_ARRAY(builder->arena, Value *, count);
    for (size_t i = 0; i < count; i++) {
        Value *buffer = op_operand(op, first + i);
        elements[i] = build_load(b, buffer, subscripts_of(buffer, subscripts));
    }
    return elements;
}

/* The padding holds the initial values. */
static Value **load_padded(NestBuilder *builder, Builder *b, const Op *op, Value *is_inside,
                           Value *const *subscripts) {
    size_t count = op->operand_count / 3;
    const Type **types = ARENA_ARRAY(builder->arena, const Type *, count);
    Value **elements = ARENA_ARRAY(builder->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = op_operand(op, i)->type->element;
    Op *choice = build_if(b, is_inside, (TypeList){types, count}, true);
    for (size_t side = 0; side < 2; side++) {
        Builder branch = builder_in_branch(b->cx, choice, side);
        Value **loaded = load_each(builder, &branch, op, side * count, subscripts);
        op_set_operands(b->cx, branch.before, (ValueList){loaded, count});
    }
    for (size_t i = 0; i < count; i++)
        elements[i] = op_result(choice, i);
    return elements;
}

static void build_windows(NestBuilder *builder, const Op *op) {
    HloWindow window = hlo_window(op);
    size_t count = op->operand_count / 3;
    for (size_t i = count; i < 2 * count; i++)
        fill_in_prologue(builder, op_operand(op, count + i),
                         build_load(&builder->prologue, op_operand(op, i), (ValueList){0}));
    Value *output = lmhlo_result(op), *at[MAX_RANK], *subscripts[MAX_RANK], *is_inside = NULL;
    size_t rank = (size_t)output->type->rank;
    Builder b =
        build_loops_over(builder, builder->loops, output, outputs_are_apart(builder, op), at);
    NestLevel levels[MAX_RANK];
    for (size_t d = 0; d < rank; d++)
        levels[d] = loop_up_to(builder, shared_index(builder, window.size.items[d]), false);
    b = lowering_build_nest(builder->lowering, b, levels, rank);
    for (size_t d = 0; d < rank; d++) {
        Value *start = build_product(&b, at[d], shared_index(builder, window.stride.items[d]));
        Value *step =
            build_product(&b, levels[d].iv, shared_index(builder, window.dilation.items[d]));
        subscripts[d] = build_sum(&b, start, step);
        if (windows_stay_inside(op, &window, d))
            continue;
        Value *low = shared_index(builder, window.low.items[d]);
        Value *dilation = shared_index(builder, window.base_dilation.items[d]);
        Padding padding = {low, dilation, shared_size(builder, op_operand(op, 0), (int)d)};
        subscripts[d] = build_unpadded_index(builder, &b, padding, subscripts[d], &is_inside);
    }
    Value **elements = is_inside ? load_padded(builder, &b, op, is_inside, subscripts)
                                 : load_each(builder, &b, op, 0, subscripts);
    build_accumulation(&b, builder->arena, op, elements, subscripts_of(output, at));
}

void build_alone(NestBuilder *builder, const Op *op) {
    if (op_is(op, OP_LMHLO_CONSTANT))
        build_table(builder, op);
    else if (op_is(op, OP_LMHLO_CONCATENATE))
        build_concatenation(builder, op);
    else
        build_windows(builder, op);
}
