/* The lmhlo ops that become loops, or plain stores, by themselves. */
#include "passes/lower/lmhlo/forms.h"
#include "passes/lower/lmhlo/nests.h"
#include "passes/lower/lmhlo/reducer.h"
#include "passes/lower/lmhlo/scalars.h"

bool op_stands_alone(const Op *op) {
    return op_is(op, OP_LMHLO_REDUCE_WINDOW) ||
           (op_is(op, OP_LMHLO_CONSTANT) && !form_is_splat(op));
}

static bool outputs_are_apart(const Site *site, const Op *op) {
    Aliases *aliases = site->lowering->analysis->aliases;
    for (size_t i = lmhlo_first_output(op); i < op->operand_count; i++) {
        if (!aliases_is_injective(aliases, op_operand(op, i)))
            return false;
        for (size_t other = 0; other < i; other++)
            if (aliases_may_overlap(aliases, op_operand(op, i), op_operand(op, other)))
                return false;
    }
    return true;
}

static void build_table(Site *site, const Op *op) {
    Value *output = lmhlo_result(op), *subscripts[MAX_RANK];
    const Type *type = output->type;
    for (int64_t position = 0, count = type_element_count(type); position < count; position++) {
        int64_t rest = position;
        for (int d = type->rank; d-- > 0; rest /= type->shape[d])
            subscripts[d] = site_index(site, rest % type->shape[d]);
        Value *element =
            build_element(&site->loops, type->element, form_constant_bits(op, (size_t)position));
        build_store(&site->loops, element, output, subscripts_of(output, subscripts));
    }
}

static void build_concatenation(Site *site, const Op *op) {
    int dimension = (int)op_attr(op, "dimension")->integer;
    bool is_parallel = outputs_are_apart(site, op);
    Value *output = lmhlo_result(op), *offset = site_index(site, 0), *subscripts[MAX_RANK];
    for (size_t i = 0; i < lmhlo_first_output(op); i++) {
        Value *part = op_operand(op, i);
        if (i > 0)
            offset =
                build_sum(&site->setup, offset, site_size(site, op_operand(op, i - 1), dimension));
        Builder b = site_sweep(site, site->loops, part, is_parallel, subscripts);
        Value *element = build_load(&b, part, subscripts_of(part, subscripts));
        subscripts[dimension] = build_sum(&b, subscripts[dimension], offset);
        build_store(&b, element, output, subscripts_of(output, subscripts));
    }
}

static bool windows_stay_inside(const Op *op, const Window *window, size_t d) {
    int64_t size = op_operand(op, 0)->type->shape[d], count = lmhlo_result(op)->type->shape[d];
    int64_t last = dynamic_add(dynamic_mul(dynamic_add(count, -1), window->strides[d]),
                               dynamic_mul(window->sizes[d] - 1, window->spacings[d]));
    return window->padding[2 * d] == 0 && window->dilations[d] == 1 && size != DYNAMIC &&
           last != DYNAMIC && last < size;
}

static Value **load_each(Site *site, Builder *b, const Op *op, size_t first,
                         Value *const *subscripts) {
    size_t count = op->operand_count / 3;
    Value **elements = ARENA_ARRAY(site->arena, Value *, count);
    for (size_t i = 0; i < count; i++) {
        Value *buffer = op_operand(op, first + i);
        elements[i] = build_load(b, buffer, subscripts_of(buffer, subscripts));
    }
    return elements;
}

/* The padding holds the initial values. */
static Value **load_padded(Site *site, Builder *b, const Op *op, Value *is_inside,
                           Value *const *subscripts) {
    size_t count = op->operand_count / 3;
    const Type **types = ARENA_ARRAY(site->arena, const Type *, count);
    Value **elements = ARENA_ARRAY(site->arena, Value *, count);
    for (size_t i = 0; i < count; i++)
        types[i] = op_operand(op, i)->type->element;
    Op *choice = build_if(b, is_inside, (TypeList){types, count}, true);
    for (size_t side = 0; side < 2; side++) {
        Builder branch = builder_in_branch(b->cx, choice, side);
        Value **loaded = load_each(site, &branch, op, side * count, subscripts);
        op_set_operands(b->cx, branch.before, (ValueList){loaded, count});
    }
    for (size_t i = 0; i < count; i++)
        elements[i] = op_result(choice, i);
    return elements;
}

static void build_windows(Site *site, const Op *op) {
    Window window;
    form_window(op, &window);
    size_t count = op->operand_count / 3;
    for (size_t i = count; i < 2 * count; i++)
        site_fill(site, op_operand(op, count + i),
                  build_load(&site->prologue, op_operand(op, i), (ValueList){0}));
    Value *output = lmhlo_result(op), *at[MAX_RANK], *subscripts[MAX_RANK], *is_inside = NULL;
    size_t rank = (size_t)output->type->rank;
    Builder b = site_sweep(site, site->loops, output, outputs_are_apart(site, op), at);
    NestLevel levels[MAX_RANK];
    for (size_t d = 0; d < rank; d++)
        levels[d] = site_level(site, site_index(site, window.sizes[d]), false);
    b = lowering_build_nest(site->lowering, b, levels, rank);
    for (size_t d = 0; d < rank; d++) {
        Value *start = build_product(&b, at[d], site_index(site, window.strides[d]));
        Value *step = build_product(&b, levels[d].iv, site_index(site, window.spacings[d]));
        subscripts[d] = build_sum(&b, start, step);
        if (windows_stay_inside(op, &window, d))
            continue;
        Value *low = site_index(site, window.padding[2 * d]);
        Value *dilation = site_index(site, window.dilations[d]);
        Padding padding = {low, dilation, site_size(site, op_operand(op, 0), (int)d)};
        subscripts[d] = site_unpad(site, &b, padding, subscripts[d], &is_inside);
    }
    Value **elements = is_inside ? load_padded(site, &b, op, is_inside, subscripts)
                                 : load_each(site, &b, op, 0, subscripts);
    build_accumulation(&b, site->arena, op, elements, subscripts_of(output, at));
}

void build_alone(Site *site, const Op *op) {
    if (op_is(op, OP_LMHLO_CONSTANT))
        build_table(site, op);
    else if (op_is(op, OP_LMHLO_CONCATENATE))
        build_concatenation(site, op);
    else
        build_windows(site, op);
}
