/* The rules of memref and tensor. The views and slices of both are in view_ops.c. */
#include "ir/verify/verify.h"

void require_subscripts(const Verifier *v, size_t group) {
    OperandRange subscripts = v->groups[group];
    require_count(v, "subscripts", subscripts.count,
                  (size_t)operand_type(v->op, subscripts.start - 1)->rank);
}

void require_dynamic_sizes(const Verifier *v, size_t group) {
    require_count(v, "dynamic sizes", v->groups[group].count,
                  type_dynamic_size_count(result_type(v->op, 0)));
}

void require_reduction_type(const Verifier *v, const Attr *kind, const Type *type) {
    const char *name = attr_rule_named(text_of("atomic"))->words[enum_position(kind)];
    bool is_on_floats = name[strlen(name) - 1] == 'f';
    bool fits = is_on_floats ? type->kind == TYPE_FLOAT : type_is_integer_or_index(type);
    if (!fits && strcmp(name, "assign") != 0)
        reject(v, "cannot apply '%s' to %s", name, type->text.chars);
}

void require_transfer(const Verifier *v) {
    static const char *const maps[] = {"src_map", "dst_map", "tag_map"};
    const Op *op = v->op;
    bool is_affine = op_is(op, OP_AFFINE_DMA_START);
    size_t next = 0, memref_count = 0;
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        next += i == 2 && !is_affine;
        const Type *type = next < op->operand_count ? operand_type(op, next) : NULL;
        require(v, type && type_is_memref(type) && type->rank != UNRANKED,
                "a source, a destination and a tag, each with its subscripts");
        next += 1 + (is_affine ? affine_map_input_count(op_attr(op, maps[i])->map)
                               : (size_t)type->rank);
    }
    next += is_affine;
    require(v, op->operand_count == next || op->operand_count == next + 2,
            "a size, and two further operands or none");
    for (size_t i = 0; i < op->operand_count; i++)
        memref_count += operand_type(op, i)->kind != TYPE_INDEX;
    require(v, memref_count == COUNT_OF(maps), "subscripts and sizes of type index");
}

static void check_global(const Verifier *v) {
    const Type *type = op_attr(v->op, "type")->type;
    const Attr *value = op_attr(v->op, "initial_value");
    require_visibility(v);
    require(v, type_is_memref(type) && type_element_count(type) != DYNAMIC,
            "a memref type with a static shape");
    if (!value || value->kind == ATTR_UNIT)
        return;
    bool is_text =
        value->kind == ATTR_OPAQUE && value->type &&
        (text_starts_with(value->text, "dense") || text_starts_with(value->text, "sparse"));
    require(v, value->kind == ATTR_DENSE || value->kind == ATTR_RESOURCE || is_text,
            "dense elements as its initial value");
    require_compatible_shapes(v, value->type, type);
}

static void check_get_global(Verifier *v) {
    const Attr *type = op_attr(require_symbol(v, "name", OP_MEMREF_GLOBAL), "type");
    require(v, type && type->kind == ATTR_TYPE, "a global that has a 'type'");
    require_type(v, "a result", result_type(v->op, 0), type->type);
}

static void check_generic_atomic(Verifier *v) {
    require_subscripts(v, 1);
    require_same_types(v, argument_run(op_body(v->op), 0), result_run(v->op));
    require_yield(v, op_region(v->op, 0), result_run(v->op));
}

static void check_realloc(const Verifier *v) {
    const Type *source = operand_type(v->op, 0), *result = result_type(v->op, 0);
    require(v,
            source->rank == 1 && result->rank == 1 && has_identity_layout(source) &&
                has_identity_layout(result),
            "memrefs of one dimension, without a layout");
    require_type(v, "elements", result->element, source->element);
    require_dynamic_sizes(v, 1);
}

/* The region computes an element from its subscripts. */
static void check_element_region(Verifier *v) {
    const Type *result = result_type(v->op, 0);
    require_count(v, "block arguments", op_body(v->op)->arg_count, (size_t)result->rank);
    require_index_arguments(v, op_body(v->op), (size_t)result->rank);
    require_yield(v, op_region(v->op, 0), type_run("elements", (TypeList){&result->element, 1}));
}

static void check_pad(Verifier *v) {
    const Type *source = operand_type(v->op, 0), *result = result_type(v->op, 0);
    const Attr *low = op_attr(v->op, "static_low"), *high = op_attr(v->op, "static_high");
    require_type(v, "elements", result->element, source->element);
    require_count(v, "dimensions", (size_t)result->rank, (size_t)source->rank);
    require_count(v, "low paddings", low->count, (size_t)source->rank);
    require_count(v, "high paddings", high->count, (size_t)source->rank);
    require_mixed_list(v, "static_low", 1);
    require_mixed_list(v, "static_high", 2);
    for (int i = 0; i < source->rank; i++) {
        int64_t size =
            dynamic_add(source->shape[i], dynamic_add(low->numbers[i], high->numbers[i]));
        require(v, sizes_may_match(size, result->shape[i]), "a result of the padded shape");
    }
    check_element_region(v);
}

static void check_concat(const Verifier *v) {
    const Op *op = v->op;
    const Type *result = result_type(op, 0);
    int64_t dimension = op_attr(op, "dim")->integer, total = 0;
    require(v, op->operand_count > 0, "an operand");
    require(v, dimension >= 0 && dimension < result->rank, "a dimension of its result");
    for (size_t i = 0; i < op->operand_count; i++) {
        const Type *part = operand_type(op, i);
        require_type(v, "elements", part->element, result->element);
        require_count(v, "dimensions", (size_t)part->rank, (size_t)result->rank);
        for (int d = 0; d < part->rank; d++)
            require(v, d == dimension || sizes_may_match(part->shape[d], result->shape[d]),
                    "equal sizes in the other dimensions");
        total = dynamic_add(total, part->shape[dimension]);
    }
    require(v, sizes_may_match(total, result->shape[dimension]), "a result of the joined size");
}

void verify_shaped_op(Verifier *v) {
    const Op *op = v->op;
    switch (op_kind(op)) {
    case OP_MEMREF_LOAD:
    case OP_MEMREF_PREFETCH:
    case OP_MEMREF_DMA_WAIT:
    case OP_TENSOR_EXTRACT:
        require_subscripts(v, 1);
        break;
    case OP_MEMREF_STORE:
    case OP_TENSOR_INSERT:
        require_subscripts(v, 2);
        break;
    case OP_MEMREF_ATOMIC_RMW:
        require_subscripts(v, 2);
        require_reduction_type(v, op_attr(op, "kind"), result_type(op, 0));
        break;
    case OP_MEMREF_ALLOC:
    case OP_MEMREF_ALLOCA:
    case OP_TENSOR_EMPTY:
        require_dynamic_sizes(v, 0);
        break;
    case OP_TENSOR_SPLAT:
        require_dynamic_sizes(v, 1);
        break;
    case OP_MEMREF_COPY:
        require_compatible_shapes(v, operand_type(op, 0), operand_type(op, 1));
        break;
    case OP_MEMREF_GLOBAL:
        check_global(v);
        break;
    case OP_MEMREF_GET_GLOBAL:
        check_get_global(v);
        break;
    case OP_MEMREF_ALLOCA_SCOPE:
        require_branches(v);
        break;
    case OP_MEMREF_GENERIC_ATOMIC_RMW:
        check_generic_atomic(v);
        break;
    case OP_MEMREF_REALLOC:
        check_realloc(v);
        break;
    case OP_MEMREF_DISTINCT_OBJECTS:
        require(v, op->operand_count > 0, "an operand");
        require_same_types(v, result_run(op), operand_run("operands", op, v->groups[0]));
        break;
    case OP_MEMREF_DMA_START:
        require_transfer(v);
        break;
    case OP_TENSOR_FROM_ELEMENTS:
        require(v, type_element_count(result_type(op, 0)) == (int64_t)op->operand_count,
                "a static shape, and an operand for each element");
        break;
    case OP_TENSOR_GENERATE:
        require_dynamic_sizes(v, 0);
        check_element_region(v);
        break;
    case OP_TENSOR_PAD:
        check_pad(v);
        break;
    case OP_TENSOR_GATHER:
        require_dimension_list(v, "gather_dims", (size_t)operand_type(op, 0)->rank);
        break;
    case OP_TENSOR_SCATTER:
        require_dimension_list(v, "scatter_dims", (size_t)operand_type(op, 1)->rank);
        break;
    case OP_TENSOR_CONCAT:
        check_concat(v);
        break;
    default:
        verify_view_op(v);
    }
}
