#include "passes/lower/lmhlo/forms.h"

#include "ir/resource.h"
#include "ir/scalar.h"
#include "passes/lower/lmhlo/scalars.h"

static const Type *type_of(const Op *op, size_t operand) { return op_operand(op, operand)->type; }

static bool sizes_fit(int64_t a, int64_t b) { return a == b || a == DYNAMIC || b == DYNAMIC; }

/* In every dimension but `skipped`, which may be none of them. */
static bool shapes_fit(const Type *a, const Type *b, int64_t skipped) {
    if (a->rank != b->rank)
        return false;
    for (int d = 0; d < a->rank; d++)
        if (d != skipped && !sizes_fit(a->shape[d], b->shape[d]))
            return false;
    return true;
}

static bool is_dimension(int64_t dimension, const Type *type) {
    return dimension >= 0 && dimension < type->rank;
}

bool form_dimension_map(const Op *op, int64_t *followed) {
    const Type *input = type_of(op, 0), *output = lmhlo_result(op)->type;
    if (op_is(op, OP_LMHLO_BROADCAST)) {
        for (int d = 0; d < input->rank; d++)
            followed[d] = output->rank - input->rank + d;
        return input->rank <= output->rank;
    }
    if (!op_is(op, OP_LMHLO_TRANSPOSE))
        return lmhlo_integers(op, "broadcast_dimensions", input->rank, 0, followed);
    int64_t permutation[MAX_RANK];
    if (input->rank != output->rank ||
        !lmhlo_integers(op, "permutation", input->rank, 0, permutation))
        return false;
    for (int d = 0; d < input->rank; d++)
        followed[d] = -1;
    for (int d = 0; d < input->rank; d++)
        if (is_dimension(permutation[d], input))
            followed[permutation[d]] = d;
    return true;
}

uint32_t form_reduced_dimensions(const Op *op) {
    const Attr *dimensions = op_attr(op, "dimensions");
    uint32_t reduced = 0;
    for (size_t i = 0; i < attr_list_length(dimensions); i++)
        if (is_dimension(attr_list_integer(dimensions, i), type_of(op, 0)))
            reduced |= UINT32_C(1) << attr_list_integer(dimensions, i);
    return reduced;
}

static bool window_fits(const Op *op) {
    HloWindow w = hlo_window(op);
    const DimList *lists[] = {&w.size, &w.low, &w.high, &w.stride, &w.dilation, &w.base_dilation};
    const int64_t least[] = {0, INT64_MIN, INT64_MIN, 1, 1, 1};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (lists[i]->count != type_of(op, 0)->rank)
            return false;
        for (int d = 0; d < lists[i]->count; d++)
            if (lists[i]->items[d] < least[i])
                return false;
    }
    return true;
}

bool form_is_splat(const Op *op) {
    const Attr *value = op_attr(op, "value");
    return value->kind == ATTR_DENSE && value->count == 1;
}

static Text constant_digits(const Op *op) {
    const Op *module = op;
    while (op_parent(module))
        module = op_parent(module);
    return resource_digits(module, op_attr(op, "value"));
}

uint64_t form_constant_bits(const Op *op, size_t position) {
    const Attr *value = op_attr(op, "value");
    if (value->kind == ATTR_DENSE)
        return attr_dense_bits(value, position);
    return resource_bits(constant_digits(op), type_byte_size(type_of(op, 0)->element), position);
}

static const char *constant_refusal(const Op *op) {
    const Attr *value = op_attr(op, "value");
    const Type *type = type_of(op, 0);
    if ((value->kind != ATTR_DENSE && value->kind != ATTR_RESOURCE) ||
        !scalar_type_is_supported(type->element))
        return "its value is not a list of integers or floats";
    size_t count = value->kind == ATTR_DENSE
                       ? value->count
                       : constant_digits(op).length / (2 * type_byte_size(type->element));
    if (value->type->element != type->element ||
        (!form_is_splat(op) && (uint64_t)type_element_count(type) != count))
        return "its value does not hold the elements of its buffer";
    return NULL;
}

static bool pointwise_fits(const Op *op) {
    bool has_one_condition = op_is(op, OP_LMHLO_SELECT) && type_of(op, 0)->rank == 0;
    for (size_t i = has_one_condition; i < lmhlo_first_output(op); i++)
        if (!shapes_fit(type_of(op, i), lmhlo_result(op)->type, -1))
            return false;
    return true;
}

static bool dimension_map_fits(const Op *op) {
    const Type *input = type_of(op, 0), *output = lmhlo_result(op)->type;
    int64_t followed[MAX_RANK] = {0};
    if (!form_dimension_map(op, followed))
        return false;
    for (int d = 0; d < input->rank; d++) {
        bool is_stretched = input->shape[d] == 1 && !op_is(op, OP_LMHLO_TRANSPOSE);
        if (!is_dimension(followed[d], output) ||
            (!is_stretched && !sizes_fit(input->shape[d], output->shape[followed[d]])))
            return false;
    }
    return true;
}

/* Whether the operand can hold an integer for each dimension of the output. */
static bool is_list(const Op *op, size_t operand) {
    const Type *list = type_of(op, operand);
    return list->rank == 1 && type_is_integer_or_index(list->element) &&
           scalar_type_is_supported(list->element) &&
           sizes_fit(list->shape[0], lmhlo_result(op)->type->rank);
}

static bool concatenation_fits(const Op *op) {
    const Type *output = lmhlo_result(op)->type;
    int64_t dimension = op_attr(op, "dimension")->integer, total = 0;
    if (!is_dimension(dimension, output) || op->operand_count < 2)
        return false;
    for (size_t i = 0; i < lmhlo_first_output(op); i++) {
        const Type *part = type_of(op, i);
        if (part->element != output->element || !shapes_fit(part, output, dimension))
            return false;
        total = dynamic_add(total, part->shape[dimension]);
    }
    return sizes_fit(total, output->shape[dimension]);
}

static bool reduced_shape_fits(const Op *op) {
    const Type *input = type_of(op, 0), *output = lmhlo_result(op)->type;
    if (attr_list_length(op_attr(op, "dimensions")) + (size_t)output->rank != (size_t)input->rank)
        return false;
    uint32_t reduced = form_reduced_dimensions(op);
    for (int d = 0, kept = 0; d < input->rank; d++)
        if (!(reduced >> d & 1) &&
            (kept == output->rank || !sizes_fit(input->shape[d], output->shape[kept++])))
            return false;
    return true;
}

static bool reduction_fits(const Op *op) {
    size_t count = op->operand_count / 3;
    const Type *output = lmhlo_result(op)->type;
    for (size_t i = 0; i < count; i++) {
        const Type *init = type_of(op, count + i);
        if (!shapes_fit(type_of(op, i), type_of(op, 0), -1) || init->rank != 0 ||
            !shapes_fit(type_of(op, 2 * count + i), output, -1) ||
            init->element != type_of(op, i)->element ||
            init->element != type_of(op, 2 * count + i)->element)
            return false;
    }
    if (op_is(op, OP_LMHLO_REDUCE))
        return reduced_shape_fits(op);
    return type_of(op, 0)->rank == output->rank && window_fits(op);
}

/* For the ops that only move the elements of their first operand. */
static bool movement_fits(const Op *op) {
    const Type *input = type_of(op, 0), *output = lmhlo_result(op)->type;
    int64_t list[MAX_RANK];
    if (input->element != output->element)
        return false;
    switch (op_kind(op)) {
    case OP_LMHLO_RESHAPE:
    case OP_LMHLO_DYNAMIC_RESHAPE:
        return sizes_fit(type_element_count(input), type_element_count(output));
    case OP_LMHLO_SLICE:
        return input->rank == output->rank &&
               lmhlo_integers(op, "start_indices", input->rank, 0, list) &&
               lmhlo_integers(op, "strides", input->rank, 1, list);
    case OP_LMHLO_REAL_DYNAMIC_SLICE:
        return input->rank == output->rank && is_list(op, 1) && is_list(op, 3);
    case OP_LMHLO_DYNAMIC_PAD:
        return input->rank == output->rank && type_of(op, 1)->rank == 0 &&
               type_of(op, 1)->element == output->element && is_list(op, 2) && is_list(op, 4);
    default:
        return dimension_map_fits(op);
    }
}

static bool operands_fit(const Op *op) {
    const Type *output = lmhlo_result(op)->type;
    if (op_is_pointwise(op))
        return pointwise_fits(op);
    if (lmhlo_is_reduction(op))
        return reduction_fits(op);
    if (op_is(op, OP_LMHLO_CONCATENATE))
        return concatenation_fits(op);
    if (op_is(op, OP_LMHLO_DYNAMIC_IOTA))
        return is_dimension(op_attr(op, "iota_dimension")->integer, output) &&
               scalar_type_is_supported(output->element);
    return movement_fits(op);
}

const char *form_refusal(const Op *op) {
    if (op_is(op, OP_LMHLO_GATHER) || op_is(op, OP_LMHLO_DYNAMIC_GATHER))
        return "gathers have no lowering";
    if (op_is(op, OP_LMHLO_CONSTANT))
        return constant_refusal(op);
    if (!operands_fit(op))
        return "its operands and attributes do not fit together";
    return op_is_pointwise(op) ? lmhlo_function_fault(op) : NULL;
}
