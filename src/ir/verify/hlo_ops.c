/* The rules of StableHLO and CHLO, after the constraints of StableHLO's specification. They cover
 * ops on plain types, which are those that anything later computes with. Of the others, only what
 * the printer relies on is checked. */
#include "ir/hlo.h"
#include "ir/verify/verify.h"

static const Type *tensor_of_shape(const Verifier *v, const Type *element, const DimList *shape) {
    for (int d = 0; d < shape->count; d++)
        require(v, shape->items[d] >= 0, "sizes that are not negative and do not overflow");
    const Type *type = type_tensor(v->cx, element, shape->count, shape->items);
    require(v, type_element_count(type) != DYNAMIC, "sizes whose product does not overflow");
    return type;
}

static const Type *scalar_tensor(const Verifier *v, const Type *element) {
    return type_tensor(v->cx, element, 0, NULL);
}

static void require_shape(const Verifier *v, const char *what, const Type *type,
                          const DimList *shape) {
    require_type(v, what, type, tensor_of_shape(v, type->element, shape));
}

static void require_result(const Verifier *v, const Type *element, const DimList *shape) {
    require_type(v, "a result", result_type(v->op, 0), tensor_of_shape(v, element, shape));
}

static void require_length(const Verifier *v, const char *name, const DimList *list, int length) {
    if (list->count != length)
        reject(v, "needs %d entr%s in '%s'", length, length == 1 ? "y" : "ies", name);
}

static DimList list_of_length(const Verifier *v, const char *name, int length) {
    DimList list = hlo_list(v->op, name);
    require_length(v, name, &list, length);
    return list;
}

static void append(const Verifier *v, DimList *list, int64_t item) {
    require_loop_rank(v, (size_t)list->count + 1);
    list->items[list->count++] = item;
}

/* The lists together, of which the second may be NULL, name no dimension twice. */
static void require_dimensions(const Verifier *v, const char *what, int rank, const DimList *first,
                               const DimList *second) {
    if (first->count < 0 || (second && second->count < 0) ||
        dim_list_others(rank, first, second).count !=
            rank - first->count - (second ? second->count : 0))
        reject(v, "needs %s to name different dimensions, each below %d", what, rank);
}

static int require_dimension(const Verifier *v, const char *name, int rank) {
    int64_t dimension = op_attr(v->op, name)->integer;
    if (dimension < 0 || dimension >= rank)
        reject(v, "needs '%s' to be a dimension below %d", name, rank);
    return (int)dimension;
}

static void require_integers(const Verifier *v, const Type *type) {
    require(v, hlo_element_class(type->element) & (HLO_SIGNED | HLO_UNSIGNED), "integer indices");
}

/* Elementwise ops */

static bool may_be_scalar(OpKind kind, size_t operand) {
    return (kind == OP_HLO_SELECT && operand == 0) || (kind == OP_HLO_CLAMP && operand != 1);
}

static void check_elementwise(Verifier *v) {
    const Op *op = v->op;
    HloFunction function = hlo_function(op);
    DimList shape = dim_list_of_shape(result_type(op, 0));
    if (!(hlo_element_classes(function.kind) & hlo_element_class(function.operand)))
        reject(v, "is not defined for elements of type %s", function.operand->text.chars);
    for (size_t i = 0; i < op->operand_count; i++) {
        const Type *type = operand_type(op, i);
        const Type *element =
            function.kind == OP_HLO_SELECT && i == 0 ? type_bool(v->cx) : function.operand;
        bool is_scalar = type->rank == 0 && may_be_scalar(function.kind, i);
        require_type(v, "an operand", type,
                     is_scalar ? scalar_tensor(v, element) : tensor_of_shape(v, element, &shape));
    }
    if (function.kind != OP_HLO_CONVERT)
        require_result(v, hlo_is_test(function.kind) ? type_bool(v->cx) : function.operand, &shape);
    require(v, function.direction != HLO_NO_DIRECTION, "a direction: EQ, NE, LT, LE, GT or GE");
    if (function.kind == OP_HLO_REDUCE_PRECISION)
        require(v, function.exponent_bits >= 1 && function.mantissa_bits >= 0,
                "at least one exponent bit, and no negative number of mantissa bits");
}

/* Moving elements */

static void check_dimension_size(Verifier *v, const Type *source) {
    require_dimension(v, "dimension", source->rank);
    require_result(v, type_integer(v->cx, 32), &(DimList){0});
}

static void check_bitcast(Verifier *v, const Type *from) {
    const Type *to = result_type(v->op, 0);
    const Type *wide = from->element->width > to->element->width ? from : to;
    const Type *narrow = wide == from ? to : from;
    require(v, wide->element->width % narrow->element->width == 0,
            "one element's width to be a multiple of the other's");
    DimList shape = dim_list_of_shape(wide);
    if (wide->element->width != narrow->element->width)
        append(v, &shape, wide->element->width / narrow->element->width);
    require_shape(v, "its narrower elements in a tensor", narrow, &shape);
}

static void check_broadcast(Verifier *v, const Type *source) {
    DimList shape = hlo_list(v->op, "broadcast_sizes");
    require(v, shape.count >= 0, "fewer 'broadcast_sizes'");
    for (int d = 0; d < source->rank; d++)
        append(v, &shape, source->shape[d]);
    require_result(v, source->element, &shape);
}

static void check_broadcast_in_dim(Verifier *v, const Type *source) {
    DimList shape = dim_list_of_shape(result_type(v->op, 0));
    DimList dims = list_of_length(v, "broadcast_dimensions", source->rank);
    require_dimensions(v, "'broadcast_dimensions'", shape.count, &dims, NULL);
    for (int d = 0; d < source->rank; d++)
        if (source->shape[d] != 1)
            shape.items[dims.items[d]] = source->shape[d];
    require_result(v, source->element, &shape);
}

static void check_reshape(Verifier *v, const Type *source) {
    const Type *result = result_type(v->op, 0);
    require_type(v, "elements", result->element, source->element);
    require(v, type_element_count(source) == type_element_count(result),
            "as many elements in its result as in its operand");
}

static void check_transpose(Verifier *v, const Type *source) {
    DimList shape = list_of_length(v, "permutation", source->rank);
    require_dimensions(v, "'permutation'", source->rank, &shape, NULL);
    for (int d = 0; d < source->rank; d++)
        shape.items[d] = source->shape[shape.items[d]];
    require_result(v, source->element, &shape);
}

static void check_reverse(Verifier *v, const Type *source) {
    DimList dims = hlo_list(v->op, "dimensions");
    require_dimensions(v, "'dimensions'", source->rank, &dims, NULL);
    require_type(v, "a result", result_type(v->op, 0), source);
}

static void check_slice(Verifier *v, const Type *source) {
    DimList starts = list_of_length(v, "start_indices", source->rank);
    DimList limits = hlo_list(v->op, "limit_indices"), strides = hlo_list(v->op, "strides");
    DimList shape = {.count = source->rank};
    for (int d = 0; d < source->rank; d++) {
        int64_t start = starts.items[d], limit = limits.items[d];
        require(v, start >= 0 && start <= limit && limit <= source->shape[d],
                "ranges within its operand");
        require(v, strides.items[d] > 0, "positive strides");
        shape.items[d] = limit > start ? (limit - start - 1) / strides.items[d] + 1 : 0;
    }
    require_result(v, source->element, &shape);
}

/* So that no subscript that is computed from them can overflow. */
static void require_moderate(const Verifier *v, const char *what, const DimList *list,
                             int64_t least) {
    for (int i = 0; i < list->count; i++)
        if (list->items[i] < least || list->items[i] > INT32_MAX)
            reject(v, "needs %s from %lld to %lld", what, (long long)least, (long long)INT32_MAX);
}

static void check_pad(Verifier *v, const Type *source) {
    DimList low = list_of_length(v, "edge_padding_low", source->rank);
    DimList high = list_of_length(v, "edge_padding_high", source->rank);
    DimList interior = list_of_length(v, "interior_padding", source->rank);
    require_moderate(v, "padding", &low, -INT32_MAX);
    require_moderate(v, "padding", &high, -INT32_MAX);
    require_moderate(v, "interior padding", &interior, 0);
    require_type(v, "a padding value", operand_type(v->op, 1), scalar_tensor(v, source->element));
    DimList shape = {.count = source->rank};
    for (int d = 0; d < source->rank; d++)
        shape.items[d] =
            hlo_padded_size(source->shape[d], low.items[d], high.items[d], interior.items[d]);
    require_result(v, source->element, &shape);
}

static void check_concatenate(Verifier *v, const Type *first) {
    int dimension = require_dimension(v, "dimension", first->rank);
    DimList shape = dim_list_of_shape(first);
    int64_t total = 0;
    for (size_t i = 0; i < v->op->operand_count; i++) {
        const Type *part = operand_type(v->op, i);
        require(v, part->rank == first->rank, "operands of one rank");
        shape.items[dimension] = part->shape[dimension];
        require_type(v, "an operand", part, tensor_of_shape(v, first->element, &shape));
        total = dynamic_add(total, part->shape[dimension]);
    }
    shape.items[dimension] = total;
    require_result(v, first->element, &shape);
}

static void require_part(const Verifier *v, const Type *whole, const DimList *sizes) {
    require(v, sizes->count == whole->rank, "a slice of its operand's rank");
    for (int d = 0; d < whole->rank; d++)
        require(v, sizes->items[d] >= 0 && sizes->items[d] <= whole->shape[d],
                "a slice no larger than its operand");
}

static void require_start_indices(const Verifier *v, size_t first) {
    const Op *op = v->op;
    require_count(v, "start indices", op->operand_count - first, (size_t)operand_type(op, 0)->rank);
    for (size_t i = first; i < op->operand_count; i++) {
        require_integers(v, operand_type(op, i));
        require_shape(v, "a start index", operand_type(op, i), &(DimList){0});
    }
}

static void check_dynamic_slice(Verifier *v, const Type *source) {
    DimList sizes = hlo_list(v->op, "slice_sizes");
    require_part(v, source, &sizes);
    require_start_indices(v, 1);
    require_result(v, source->element, &sizes);
}

static void check_dynamic_update_slice(Verifier *v, const Type *source) {
    require(v, v->op->operand_count >= 2, "an operand and an update");
    DimList sizes = dim_list_of_shape(operand_type(v->op, 1));
    require_part(v, source, &sizes);
    require_type(v, "an update's elements", operand_type(v->op, 1)->element, source->element);
    require_start_indices(v, 2);
    require_type(v, "a result", result_type(v->op, 0), source);
}

/* Checks how the indices fit the operand, and returns the shape of a gather's result or of a
 * scatter's updates. `sizes` has the window's size for each dimension of the operand. */
static DimList indexed_shape(const Verifier *v, const HloIndexing *x, const Type *operand,
                             const Type *indices, const DimList *sizes) {
    require_integers(v, indices);
    require(v, x->index_vector_dim >= 0 && x->index_vector_dim <= indices->rank,
            "an 'index_vector_dim' within the rank of its indices");
    bool has_vectors = x->index_vector_dim < indices->rank;
    DimList vector_dim = {has_vectors, {x->index_vector_dim}};
    require_dimensions(v, "its map of indices", operand->rank, &x->index_map, &x->operand_batching);
    require_dimensions(v, "its batching dimensions", indices->rank, &x->indices_batching,
                       &vector_dim);
    require(v, x->index_map.count == (has_vectors ? indices->shape[x->index_vector_dim] : 1),
            "a dimension of its operand for each entry of an index vector");
    require(v, x->operand_batching.count == x->indices_batching.count,
            "as many batching dimensions in its operand as in its indices");
    for (int i = 0; i < x->operand_batching.count; i++)
        require(v,
                operand->shape[x->operand_batching.items[i]] ==
                    indices->shape[x->indices_batching.items[i]],
                "batching dimensions of equal sizes");
    DimList kept = dim_list_others(operand->rank, &x->collapsed, &x->operand_batching);
    DimList batch = dim_list_others(indices->rank, &vector_dim, NULL), shape = {0};
    for (int window = 0, outer = 0; window + outer < kept.count + batch.count;) {
        bool is_window = window < kept.count && x->window.items[window] == shape.count;
        require(v, is_window || outer < batch.count, "its window dimensions in order");
        append(v, &shape,
               is_window ? sizes->items[kept.items[window++]]
                         : indices->shape[batch.items[outer++]]);
    }
    return shape;
}

static HloIndexing require_indexing(const Verifier *v, const Type *operand) {
    HloIndexing x = hlo_indexing(v->op);
    require(v, x.window.count >= 0, "dimension numbers");
    require_dimensions(v, "its collapsed and batching dimensions", operand->rank, &x.collapsed,
                       &x.operand_batching);
    require(v, x.window.count + x.collapsed.count + x.operand_batching.count == operand->rank,
            "each dimension of its operand to be a window, collapsed or batching dimension");
    return x;
}

static void check_gather(Verifier *v, const Type *source) {
    HloIndexing x = require_indexing(v, source);
    DimList sizes = hlo_list(v->op, "slice_sizes");
    require_part(v, source, &sizes);
    DimList shape = indexed_shape(v, &x, source, operand_type(v->op, 1), &sizes);
    require_result(v, source->element, &shape);
    bool is_empty = type_element_count(result_type(v->op, 0)) == 0;
    for (int d = 0; d < source->rank; d++)
        if (dim_list_find(&x.collapsed, d) >= 0 || dim_list_find(&x.operand_batching, d) >= 0)
            require(v, sizes.items[d] == 1 || (sizes.items[d] == 0 && is_empty),
                    "a slice of size 1 in each collapsed or batching dimension");
}

/* Combining elements */

static void check_dot(Verifier *v, const Type *left) {
    HloDot dot = hlo_dot(v->op);
    const Type *sides[] = {left, operand_type(v->op, 1)};
    DimList shape = {0};
    for (int side = 0; side < 2; side++)
        require_dimensions(v, "its batching and contracting dimensions", sides[side]->rank,
                           &dot.batching[side], &dot.contracting[side]);
    for (int is_sum = 0; is_sum < 2; is_sum++) {
        const DimList *pair = is_sum ? dot.contracting : dot.batching;
        require(v, pair[0].count == pair[1].count, "its dimensions in pairs");
        for (int i = 0; i < pair[0].count; i++) {
            int64_t size = sides[0]->shape[pair[0].items[i]];
            require(v, size == sides[1]->shape[pair[1].items[i]], "paired sizes to be equal");
            if (!is_sum)
                append(v, &shape, size);
        }
    }
    for (int side = 0; side < 2; side++) {
        DimList kept =
            dim_list_others(sides[side]->rank, &dot.batching[side], &dot.contracting[side]);
        for (int i = 0; i < kept.count; i++)
            append(v, &shape, sides[side]->shape[kept.items[i]]);
    }
    require_shape(v, "a result", result_type(v->op, 0), &shape);
}

static void require_window(const Verifier *v, const HloWindow *w, int rank) {
    const DimList *lists[] = {&w->stride, &w->base_dilation, &w->dilation, &w->low, &w->high};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        bool is_padding = lists[i] == &w->low || lists[i] == &w->high;
        require(v, lists[i]->count == rank && w->size.count == rank,
                "a size, a stride, dilations and two paddings for each dimension of its window");
        require_moderate(v, is_padding ? "padding" : "strides and dilations", lists[i],
                         is_padding ? -INT32_MAX : 1);
    }
}

static int64_t window_count(const Verifier *v, const HloWindow *w, int d, int64_t size) {
    int64_t padded =
        hlo_padded_size(size, w->low.items[d], w->high.items[d], w->base_dilation.items[d] - 1);
    int64_t span = hlo_padded_size(w->size.items[d], 0, 0, w->dilation.items[d] - 1);
    require(v, padded != DYNAMIC && span != DYNAMIC, "sizes that do not overflow");
    return padded <= 0 || span > padded ? 0 : (padded - span) / w->stride.items[d] + 1;
}

static DimList shape_of_windows(const Verifier *v, const Type *source) {
    HloWindow window = hlo_window(v->op);
    require_window(v, &window, source->rank);
    require_moderate(v, "window sizes", &window.size, 1);
    DimList shape = {.count = source->rank};
    for (int d = 0; d < source->rank; d++)
        shape.items[d] = window_count(v, &window, d, source->shape[d]);
    return shape;
}

static void require_layout(const Verifier *v, const HloLayout *layout, const Type *type, int rank) {
    require(v, type->rank == rank && layout->spatial.count == rank - 2,
            "a layout for each dimension of its operands and result");
    require_dimensions(v, "each layout", rank, &layout->spatial,
                       &(DimList){2, {layout->batch, layout->feature}});
}

static void check_convolution(Verifier *v, const Type *input) {
    HloConvolution c = hlo_convolution(v->op);
    const Type *kernel = operand_type(v->op, 1), *result = result_type(v->op, 0);
    require_layout(v, &c.input, input, input->rank);
    require_layout(v, &c.kernel, kernel, input->rank);
    require_layout(v, &c.output, result, input->rank);
    require_window(v, &c.window, input->rank - 2);
    require_length(v, "window_reversal", &c.reversal, input->rank - 2);
    require(v,
            c.feature_groups > 0 && c.batch_groups > 0 &&
                (c.feature_groups == 1 || c.batch_groups == 1),
            "a positive 'feature_group_count' and 'batch_group_count', one of them 1");
    int64_t batch = input->shape[c.input.batch], outputs = kernel->shape[c.kernel.batch];
    require(v, batch % c.batch_groups == 0 && outputs % (c.feature_groups * c.batch_groups) == 0,
            "groups that divide its batch and its output features");
    require(v,
            dynamic_mul(kernel->shape[c.kernel.feature], c.feature_groups) ==
                input->shape[c.input.feature],
            "as many input features in each group as its kernel has");
    DimList shape = {.count = input->rank};
    shape.items[c.output.batch] = batch / c.batch_groups;
    shape.items[c.output.feature] = outputs;
    for (int d = 0; d < input->rank - 2; d++)
        shape.items[c.output.spatial.items[d]] =
            window_count(v, &c.window, d, input->shape[c.input.spatial.items[d]]);
    require_shape(v, "a result", result, &shape);
}

/* The region takes two scalars for each result, and returns one. */
static void require_combiner(Verifier *v, size_t region) {
    size_t count = v->op->result_count;
    const Type **types = ARENA_ARRAY(&v->arena, const Type *, 2 * count);
    for (size_t i = 0; i < count; i++)
        types[i] = types[count + i] = scalar_tensor(v, result_type(v->op, i)->element);
    require_same_types(v, argument_run(op_region(v->op, region)->first, 0),
                       type_run("elements to combine", (TypeList){types, 2 * count}));
    require_yield(v, op_region(v->op, region), type_run("elements", (TypeList){types, count}));
}

/* The first region takes `copies` elements of each of the first `count` operands. */
static void require_element_function(Verifier *v, size_t count, size_t copies, const Type *result) {
    const Type **types = ARENA_ARRAY(&v->arena, const Type *, copies *count);
    for (size_t i = 0; i < copies * count; i++)
        types[i] = scalar_tensor(v, operand_type(v->op, i / copies)->element);
    require_same_types(v, argument_run(op_body(v->op), 0),
                       type_run("elements", (TypeList){types, copies * count}));
    result = scalar_tensor(v, result);
    require_yield(v, op_region(v->op, 0), type_run("results", (TypeList){&result, 1}));
}

static void require_operand_shapes(const Verifier *v, size_t first, size_t count,
                                   const DimList *shape) {
    for (size_t i = first; i < first + count; i++)
        require_shape(v, "an operand", operand_type(v->op, i), shape);
}

static void require_result_shapes(const Verifier *v, const DimList *shape) {
    for (size_t i = 0; i < v->op->result_count; i++)
        require_shape(v, "a result", result_type(v->op, i), shape);
}

static void check_reduction(Verifier *v, const Type *first) {
    size_t count = v->op->result_count;
    require_count(v, "operands", v->op->operand_count, 2 * count);
    DimList shape = dim_list_of_shape(first);
    require_operand_shapes(v, 0, count, &shape);
    require_operand_shapes(v, count, count, &(DimList){0});
    if (op_is(v->op, OP_HLO_REDUCE)) {
        DimList dims = hlo_list(v->op, "dimensions");
        require_dimensions(v, "'dimensions'", first->rank, &dims, NULL);
        shape = dim_list_others(first->rank, &dims, NULL);
        for (int d = 0; d < shape.count; d++)
            shape.items[d] = first->shape[shape.items[d]];
    } else {
        shape = shape_of_windows(v, first);
    }
    require_result_shapes(v, &shape);
    require_combiner(v, 0);
}

static void check_select_and_scatter(Verifier *v, const Type *operand) {
    DimList windows = shape_of_windows(v, operand), shape = dim_list_of_shape(operand);
    require_operand_shapes(v, 1, 1, &windows);
    require_operand_shapes(v, 2, 1, &(DimList){0});
    require_result_shapes(v, &shape);
    require_element_function(v, 1, 2, type_bool(v->cx));
    require_combiner(v, 1);
}

static void check_scatter(Verifier *v, const Type *first) {
    size_t count = v->op->result_count;
    require(v, count > 0, "a result");
    require_count(v, "operands", v->op->operand_count, 2 * count + 1);
    HloIndexing x = require_indexing(v, first);
    const Type *updates = operand_type(v->op, count + 1);
    require_dimensions(v, "'update_window_dims'", updates->rank, &x.window, NULL);
    DimList kept = dim_list_others(first->rank, &x.collapsed, &x.operand_batching);
    DimList sizes = {.count = first->rank}, shape = dim_list_of_shape(first);
    for (int i = 0; i < kept.count; i++)
        sizes.items[kept.items[i]] = updates->shape[x.window.items[i]];
    require_part(v, first, &sizes);
    require_operand_shapes(v, 0, count, &shape);
    require_result_shapes(v, &shape);
    shape = indexed_shape(v, &x, first, operand_type(v->op, count), &sizes);
    require_operand_shapes(v, count + 1, count, &shape);
    require_combiner(v, 0);
}

static void check_sort(Verifier *v, const Type *first) {
    DimList shape = dim_list_of_shape(first);
    int64_t dimension = hlo_sort_dimension(v->op);
    require(v, dimension >= 0 && dimension < first->rank, "a dimension of its operands");
    require_operand_shapes(v, 0, v->op->operand_count, &shape);
    require_same_types(v, result_run(v->op),
                       operand_run("operands", v->op, op_operands_from(v->op, 0)));
    require_element_function(v, v->op->operand_count, 2, type_bool(v->cx));
}

static void check_map(Verifier *v, const Type *first) {
    DimList shape = dim_list_of_shape(first);
    require_result_shapes(v, &shape);
    require_operand_shapes(v, 0, v->op->operand_count, &shape);
    require_element_function(v, v->op->operand_count, 1, result_type(v->op, 0)->element);
}

static void check_top_k(Verifier *v, const Type *source) {
    int64_t k = op_attr(v->op, "k")->integer;
    require(v, source->rank > 0 && k >= 0 && k <= source->shape[source->rank - 1],
            "a 'k' within the last dimension of its operand");
    DimList shape = dim_list_of_shape(source);
    shape.items[source->rank - 1] = k;
    require_result(v, source->element, &shape);
    require_type(v, "indices", result_type(v->op, 1),
                 tensor_of_shape(v, type_integer(v->cx, 32), &shape));
}

static void check_batch_norm(Verifier *v, const Type *source) {
    DimList features = {1, {source->shape[require_dimension(v, "feature_index", source->rank)]}};
    require(v, source->element->kind == TYPE_FLOAT && op_attr(v->op, "epsilon")->kind == ATTR_FLOAT,
            "floats, and a float as 'epsilon'");
    const Type *per_feature = tensor_of_shape(v, source->element, &features);
    for (size_t i = 1; i < v->op->operand_count; i++)
        require_type(v, "an operand", operand_type(v->op, i), per_feature);
    for (size_t i = 1; i < v->op->result_count; i++)
        require_type(v, "a result", result_type(v->op, i), per_feature);
    require_type(v, "a result", result_type(v->op, 0), source);
}

/* Control */

static void check_while(Verifier *v) {
    const Type *condition = scalar_tensor(v, type_bool(v->cx));
    require_yield(v, op_region(v->op, 0), type_run("conditions", (TypeList){&condition, 1}));
    require_yield(v, op_region(v->op, 1), result_run(v->op));
}

static void check_branches(Verifier *v, const Type *selector) {
    unsigned width = op_is(v->op, OP_HLO_IF) ? 1 : 32;
    require_type(v, "an operand", selector, scalar_tensor(v, type_integer(v->cx, width)));
    require_branches(v);
}

static void check_composite(Verifier *v) {
    const Type *type = function_type(require_symbol(v, "decomposition", OP_FUNC_FUNC));
    require_same_types(v, operand_run("operands", v->op, op_operands_from(v->op, 0)),
                       type_run("decomposition's arguments", type->inputs));
    require_same_types(v, result_run(v->op), type_run("decomposition's results", type->results));
}

/* Each is given the type of the op's first operand. */
static void (*const checks[OP_KIND_COUNT])(Verifier *v, const Type *first) = {
    [OP_HLO_GET_DIMENSION_SIZE] = check_dimension_size,
    [OP_HLO_BITCAST_CONVERT] = check_bitcast,
    [OP_HLO_BROADCAST] = check_broadcast,
    [OP_HLO_BROADCAST_IN_DIM] = check_broadcast_in_dim,
    [OP_HLO_RESHAPE] = check_reshape,
    [OP_HLO_TRANSPOSE] = check_transpose,
    [OP_HLO_REVERSE] = check_reverse,
    [OP_HLO_SLICE] = check_slice,
    [OP_HLO_PAD] = check_pad,
    [OP_HLO_CONCATENATE] = check_concatenate,
    [OP_HLO_DYNAMIC_SLICE] = check_dynamic_slice,
    [OP_HLO_DYNAMIC_UPDATE_SLICE] = check_dynamic_update_slice,
    [OP_HLO_GATHER] = check_gather,
    [OP_HLO_DOT] = check_dot,
    [OP_HLO_DOT_GENERAL] = check_dot,
    [OP_HLO_CONVOLUTION] = check_convolution,
    [OP_HLO_REDUCE] = check_reduction,
    [OP_HLO_REDUCE_WINDOW] = check_reduction,
    [OP_HLO_SELECT_AND_SCATTER] = check_select_and_scatter,
    [OP_HLO_SCATTER] = check_scatter,
    [OP_HLO_SORT] = check_sort,
    [OP_HLO_MAP] = check_map,
    [OP_CHLO_TOP_K] = check_top_k,
    [OP_HLO_BATCH_NORM_INFERENCE] = check_batch_norm,
    [OP_HLO_BATCH_NORM_TRAINING] = check_batch_norm,
    [OP_HLO_IF] = check_branches,
    [OP_HLO_CASE] = check_branches,
};

static void check_plain_op(Verifier *v) {
    const Op *op = v->op;
    OpKind kind = op_kind(op);
    if (checks[kind]) {
        require(v, op->operand_count > 0, "an operand");
        checks[kind](v, operand_type(op, 0));
    } else if (hlo_is_elementwise(kind)) {
        check_elementwise(v);
    } else if (kind == OP_HLO_IOTA) {
        require_dimension(v, "iota_dimension", result_type(op, 0)->rank);
    } else if (kind == OP_HLO_WHILE) {
        check_while(v);
    }
}

/* JAX also ends the comparator of a custom call, which is a function, in this way. */
static void check_return(Verifier *v, TypeRun operands) {
    const Op *parent = op_parent(v->op);
    if (op_is(parent, OP_FUNC_FUNC))
        require_same_types(v, operands,
                           type_run("function's results", function_type(parent)->results));
    else
        require(v, op_is_hlo(parent) || op_is(parent, OP_UNKNOWN), "a StableHLO op around it");
}

static void require_keyword(const Verifier *v, const char *name) {
    const Attr *attr = op_attr(v->op, name);
    if (attr && (attr->kind != ATTR_OPAQUE || !text_starts_with(attr->text, "#stablehlo<")))
        reject(v, "needs '%s' to be a word of StableHLO", name);
}

static void check_any_op(Verifier *v) {
    const Op *op = v->op;
    TypeRun operands = operand_run("operands", op, op_operands_from(op, 0));
    switch (op_kind(op)) {
    case OP_HLO_CONSTANT:
    case OP_CHLO_CONSTANT:
        require(v, op_attr(op, "value")->type == result_type(op, 0),
                "a value of its result's type");
        require(v, op_attr(op, "value")->kind != ATTR_TYPE, "elements as its value");
        break;
    case OP_HLO_COMPARE:
        require_keyword(v, "compare_type");
        break;
    case OP_HLO_WHILE:
        require_same_types(v, argument_run(op_body(op), 0), operands);
        require_same_types(v, argument_run(op_region(op, 1)->first, 0), operands);
        require_same_types(v, result_run(op), operands);
        break;
    case OP_HLO_OPTIMIZATION_BARRIER:
        require_same_types(v, result_run(op), operands);
        break;
    case OP_HLO_COMPOSITE:
        check_composite(v);
        break;
    case OP_HLO_RETURN:
        check_return(v, operands);
        break;
    case OP_HLO_SLICE:
        list_of_length(v, "limit_indices", hlo_list(op, "start_indices").count);
        list_of_length(v, "strides", hlo_list(op, "start_indices").count);
        break;
    case OP_HLO_REDUCE:
        require(v, op->operand_count > 0 && op->operand_count % 2 == 0,
                "an initial value for each input");
        require_count(v, "block arguments", op_body(op)->arg_count, op->operand_count);
        break;
    default:
        break;
    }
}

void verify_hlo_op(Verifier *v) {
    check_any_op(v);
    if (!hlo_find_other_type(v->op))
        check_plain_op(v);
}
