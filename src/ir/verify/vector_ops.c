/* The rules of the vector ops that work on values alone. */
#include "ir/lanes.h"
#include "ir/vector.h"
#include "ir/verify/verify.h"

/* The shape of a vector that is being worked out. */
typedef struct {
    int rank;
    int64_t sizes[2 * MAX_RANK];
    uint64_t scalable;
} Shape;

static bool is_scalable(const Type *vector, int dimension) {
    return vector->scalable >> dimension & 1;
}

static void add_dimension(Shape *shape, const Type *vector, int dimension) {
    shape->scalable |= (uint64_t)is_scalable(vector, dimension) << shape->rank;
    shape->sizes[shape->rank++] = vector->shape[dimension];
}

/* Without the dimensions whose bits are set in `dropped`. */
static Shape shape_of(const Type *vector, uint64_t dropped) {
    Shape shape = {0};
    for (int d = 0; d < vector->rank; d++)
        if (!(dropped >> d & 1))
            add_dimension(&shape, vector, d);
    return shape;
}

/* A scalar has the shape of rank 0. */
static void require_shape(const Verifier *v, const char *what, const Type *type, Shape shape) {
    bool is_vector = type->kind == TYPE_VECTOR;
    bool fits = (is_vector ? type->rank : 0) == shape.rank && type->scalable == shape.scalable;
    for (int d = 0; fits && d < shape.rank; d++)
        fits = type->shape[d] == shape.sizes[d];
    if (!fits)
        reject(v, "has %s of the wrong shape: %s", what, type->text.chars);
}

static void require_lanes(const Verifier *v, const char *what, const Type *type, Shape shape,
                          const Type *element) {
    require_shape(v, what, type, shape);
    require_type(v, "elements", type->kind == TYPE_VECTOR ? type->element : type, element);
}

/* The masked op checks the mask around it, as only then is its own shape known to be sound. */
static void require_mask_shape(const Verifier *v, Shape shape) {
    if (op_is(op_parent(v->op), OP_VECTOR_MASK))
        require_shape(v, "a mask", operand_type(op_parent(v->op), 0), shape);
}

static void check_broadcast(const Verifier *v, const Type *from, const Type *to) {
    require_type(v, "elements", from->kind == TYPE_VECTOR ? from->element : from, to->element);
    if (from->kind != TYPE_VECTOR)
        return;
    int added = to->rank - from->rank;
    bool fits = added >= 0;
    for (int d = 0; fits && d < from->rank; d++)
        fits = (from->shape[d] == 1 && !is_scalable(from, d)) ||
               (from->shape[d] == to->shape[added + d] &&
                is_scalable(from, d) == is_scalable(to, added + d));
    if (!fits)
        reject(v, "cannot stretch %s to %s", from->text.chars, to->text.chars);
}

static void check_new_mask(const Verifier *v, const Type *mask) {
    const Attr *sizes =
        op_is(v->op, OP_VECTOR_CONSTANT_MASK) ? op_attr(v->op, "mask_dim_sizes") : NULL;
    require_type(v, "elements", mask->element, type_bool(v->cx));
    require_count(v, "sizes", sizes ? sizes->count : v->op->operand_count,
                  mask->rank ? (size_t)mask->rank : 1);
    for (size_t d = 0; sizes && d < sizes->count; d++) {
        int64_t size = sizes->numbers[d], most = mask->rank ? mask->shape[d] : 1;
        require(v, size >= 0 && size <= most, "sizes within those of its result");
        require(v, size == 0 || size == most || !is_scalable(mask, (int)d),
                "a scalable dimension to be all on or all off");
        require(v, (size == 0) == (sizes->numbers[0] == 0), "all of its sizes to be 0 if one is");
    }
}

static void check_position(const Verifier *v, const Type *part, const Type *whole, size_t group) {
    const Attr *position = op_attr(v->op, "static_position");
    require_mixed_list(v, "static_position", group);
    require(v, position->count <= (size_t)whole->rank, "at most one position for each dimension");
    for (size_t d = 0; d < position->count; d++) {
        int64_t at = position->numbers[d];
        require(v, at == DYNAMIC || (at >= POISON_LANE && at < whole->shape[d]),
                "positions within the vector");
    }
    require(v, part->kind != TYPE_VECTOR || part->rank > 0, "a scalar, not a vector of rank 0");
    Shape shape = shape_of(whole, (UINT64_C(1) << position->count) - 1);
    /* vector.extract takes a scalar and a vector of one lane for each other. */
    if (op_is(v->op, OP_VECTOR_EXTRACT) && shape.rank + (part->kind == TYPE_VECTOR) == 1)
        shape = shape.rank == 0 ? (Shape){1, {1}, 0} : shape.sizes[0] == 1 ? (Shape){0} : shape;
    require_lanes(v, "a part", part, shape, whole->element);
}

static void check_shuffle(const Verifier *v, const Type *first, const Type *result) {
    const Type *second = operand_type(v->op, 1);
    const Attr *mask = op_attr(v->op, "mask");
    require(v, first->rank == second->rank, "operands of one rank");
    require(v, !first->scalable && !second->scalable, "vectors of fixed length");
    Shape shape = shape_of(first, 0);
    shape.sizes[0] = first->rank ? second->shape[0] : 0;
    require_lanes(v, "an operand", second, shape, first->element);
    int64_t choices = first->rank ? dynamic_add(first->shape[0], second->shape[0]) : 2;
    for (size_t i = 0; i < mask->count; i++)
        require(v, mask->numbers[i] >= POISON_LANE && mask->numbers[i] < choices,
                "a mask that names lanes of its operands");
    shape.rank += shape.rank == 0;
    shape.sizes[0] = (int64_t)mask->count;
    require_lanes(v, "a result", result, shape, first->element);
}

static void check_interleaving(const Verifier *v, const Type *half, const Type *whole) {
    Shape shape = shape_of(half, 0);
    if (shape.rank < 1)
        shape = (Shape){1, {1}, 0};
    shape.sizes[shape.rank - 1] = dynamic_mul(shape.sizes[shape.rank - 1], 2);
    require_lanes(v, "an interleaved vector", whole, shape, half->element);
}

static void check_transpose(const Verifier *v, const Type *from, const Type *to) {
    const Attr *permutation = op_attr(v->op, "permutation");
    require_count(v, "entries in its permutation", permutation->count, (size_t)from->rank);
    require_dimension_list(v, "permutation", (size_t)from->rank);
    Shape shape = {0};
    for (int d = 0; d < from->rank; d++)
        add_dimension(&shape, from, (int)permutation->numbers[d]);
    require_lanes(v, "a result", to, shape, from->element);
}

static void check_bitcast(const Verifier *v, const Type *from, const Type *to) {
    uint64_t last = from->rank ? UINT64_C(1) << (from->rank - 1) : 0;
    require(v, from->rank == to->rank, "its operand and result to have one rank");
    Shape shape = shape_of(from, last);
    if (last)
        add_dimension(&shape, to, to->rank - 1);
    require_shape(v, "a result", to, shape);
    require(v,
            dynamic_mul(lane_count(from), from->element->width) ==
                dynamic_mul(lane_count(to), to->element->width),
            "as many bits on both sides");
}

static void require_within(const Verifier *v, int64_t offset, int64_t size, int64_t whole) {
    require(v, offset >= 0 && size >= 1 && size <= whole && offset <= whole - size,
            "a slice within the vector");
}

static void require_unit_strides(const Verifier *v, size_t count) {
    const Attr *strides = op_attr(v->op, "strides");
    require_count(v, "strides", attr_list_length(strides), count);
    for (size_t i = 0; i < count; i++)
        require(v, attr_list_integer(strides, i) == 1, "strides of 1");
}

static void check_extract_slice(const Verifier *v, const Type *whole, const Type *part) {
    const Attr *offsets = op_attr(v->op, "offsets"), *sizes = op_attr(v->op, "sizes");
    size_t count = attr_list_length(offsets);
    require(v, count <= (size_t)whole->rank, "at most one offset for each dimension");
    require_count(v, "sizes", attr_list_length(sizes), count);
    require_unit_strides(v, count);
    Shape shape = shape_of(whole, 0);
    for (size_t d = 0; d < count; d++) {
        shape.sizes[d] = attr_list_integer(sizes, d);
        require_within(v, attr_list_integer(offsets, d), shape.sizes[d], whole->shape[d]);
    }
    require_lanes(v, "a result", part, shape, whole->element);
}

static void check_insert_slice(const Verifier *v, const Type *part, const Type *whole) {
    const Attr *offsets = op_attr(v->op, "offsets");
    int added = whole->rank - part->rank;
    require(v, added >= 0, "a slice of at most the rank of the vector");
    require_type(v, "elements", part->element, whole->element);
    require_count(v, "offsets", attr_list_length(offsets), (size_t)whole->rank);
    require_unit_strides(v, (size_t)part->rank);
    for (int d = 0; d < whole->rank; d++)
        require_within(v, attr_list_integer(offsets, (size_t)d),
                       d < added ? 1 : part->shape[d - added], whole->shape[d]);
}

static void check_scalable_part(const Verifier *v, const Type *part, const Type *whole) {
    require(v, part->rank == 1 && whole->rank == 1 && whole->scalable,
            "a part of a scalable vector of one dimension");
    require_type(v, "elements", part->element, whole->element);
    require(v, op_attr(v->op, "pos")->integer % part->shape[0] == 0,
            "a position that is a multiple of the part's length");
}

static void check_kind(const Verifier *v, const Type *element) {
    const Attr *attr = op_attr(v->op, "kind");
    Text kind = attr ? attr_enum_value(attr) : text_of("add");
    bool is_on_floats = kind.chars[kind.length - 1] == 'f';
    bool is_on_both = text_is(kind, "add") || text_is(kind, "mul");
    if (element->kind == TYPE_FLOAT ? !is_on_floats && !is_on_both : is_on_floats)
        reject(v, "cannot apply '%.*s' to %s", TEXT_ARGS(kind), element->text.chars);
}

static void check_multi_reduction(const Verifier *v, const Type *from, const Type *to) {
    const Attr *dimensions = op_attr(v->op, "reduction_dims");
    require_dimension_list(v, "reduction_dims", (size_t)from->rank);
    uint64_t reduced = 0;
    for (size_t i = 0; i < dimensions->count; i++)
        reduced |= UINT64_C(1) << dimensions->numbers[i];
    require_lanes(v, "a result", to, shape_of(from, reduced), from->element);
    check_kind(v, from->element);
    require_mask_shape(v, shape_of(from, 0));
}

static void check_scan(const Verifier *v, const Type *source) {
    int64_t dimension = op_attr(v->op, "reduction_dim")->integer;
    require(v, op_attr(v->op, "inclusive")->type == type_bool(v->cx),
            "'inclusive' to be a boolean");
    require(v, dimension >= 0 && dimension < source->rank, "a reduction_dim below the rank");
    require_lanes(v, "an initial value", operand_type(v->op, 1),
                  shape_of(source, UINT64_C(1) << dimension), source->element);
    check_kind(v, source->element);
}

static void check_outer_product(const Verifier *v, const Type *left, const Type *result) {
    const Type *right = operand_type(v->op, 1);
    require(v, left->rank == 1 && (right->kind != TYPE_VECTOR || right->rank == 1),
            "vectors of one dimension");
    require_type(v, "elements", right->kind == TYPE_VECTOR ? right->element : right, left->element);
    Shape shape = shape_of(left, 0);
    if (right->kind == TYPE_VECTOR)
        add_dimension(&shape, right, 0);
    require_lanes(v, "a result", result, shape, left->element);
    check_kind(v, left->element);
}

/* Holds an operand to its map. `sizes` gathers the size of each loop, and is 0 where unknown. */
static void check_contraction_operand(const Verifier *v, const Type *type, const AffineMap *map,
                                      int64_t *sizes) {
    uint64_t seen = 0;
    require_count(v, "results in an indexing map", map->result_count,
                  type->kind == TYPE_VECTOR ? (size_t)type->rank : 0);
    for (size_t d = 0; d < map->result_count; d++) {
        const AffineExpr *expr = map->results[d];
        require(v, expr->kind == AFFINE_DIM && !(seen >> expr->value & 1),
                "indexing maps whose results are different dimensions");
        seen |= UINT64_C(1) << expr->value;
        require(v, !sizes[expr->value] || sizes[expr->value] == type->shape[d],
                "its operands to agree on the size of each dimension");
        sizes[expr->value] = type->shape[d];
    }
}

static void check_contraction(const Verifier *v) {
    const Attr *maps = op_attr(v->op, "indexing_maps"),
               *iterators = op_attr(v->op, "iterator_types");
    require_count(v, "indexing maps", maps->count, 3);
    require_loop_rank(v, iterators->count);
    for (size_t i = 0; i < iterators->count; i++)
        require(v,
                text_is(iterators->items[i]->text, "#vector.iterator_type<parallel>") ||
                    text_is(iterators->items[i]->text, "#vector.iterator_type<reduction>"),
                "iterator types that are parallel or reduction");
    int64_t sizes[MAX_RANK] = {0};
    for (size_t i = 0; i < maps->count; i++) {
        const AffineMap *map = maps->items[i]->map;
        require(v, map->symbol_count == 0, "indexing maps without symbols");
        require_count(v, "dimensions in an indexing map", map->dim_count, iterators->count);
        check_contraction_operand(v, operand_type(v->op, i), map, sizes);
    }
    check_kind(v, type_element_or_self(result_type(v->op, 0)));
    const Op *parent = op_parent(v->op);
    Shape loops = {.rank = (int)iterators->count};
    memcpy(loops.sizes, sizes, sizeof sizes);
    loops.scalable = op_is(parent, OP_VECTOR_MASK) ? operand_type(parent, 0)->scalable : 0;
    require_mask_shape(v, loops);
}

static void check_mask(Verifier *v) {
    const Op *op = v->op, *masked = op_body(op)->first, *yield = op_body(op)->last;
    require_type(v, "mask elements", operand_type(op, 0)->element, type_bool(v->cx));
    require_count(v, "block arguments", op_body(op)->arg_count, 0);
    require(v, masked == yield || masked->next == yield, "at most one op to mask");
    require_yield(v, op_region(op, 0), result_run(op));
    if (op->operand_count == 2)
        require_same_types(v, operand_run("pass-through values", op, v->groups[1]), result_run(op));
    if (masked == yield)
        return;
    require_count(v, "results", op->result_count, masked->result_count);
    require(v, masked->region_count == 0, "an op without regions to mask");
    for (size_t i = 0; i < masked->result_count; i++)
        require(v, op_operand(yield, i) == op_result(masked, i),
                "to yield the masked op's results");
}

void verify_vector_op(Verifier *v) {
    const Op *op = v->op;
    /* An op that lacks one does not look at it. */
    const Type *first = op->operand_count ? operand_type(op, 0) : type_index(v->cx);
    const Type *result = op->result_count ? result_type(op, 0) : type_index(v->cx);
    if (op_kind(op) <= OP_VECTOR_TYPE_CAST) {
        verify_vector_memory_op(v);
        if (op_is_transfer(op) && op_is(op_parent(op), OP_VECTOR_MASK))
            require_mask_shape(v, shape_of(transfer_mask_type(v->cx, op), 0));
        return;
    }
    switch (op_kind(op)) {
    case OP_VECTOR_BROADCAST:
        check_broadcast(v, first, result);
        break;
    case OP_VECTOR_FROM_ELEMENTS:
        require(v, !result->scalable, "a vector of fixed length");
        require_count(v, "elements", op->operand_count, (size_t)lane_count(result));
        break;
    case OP_VECTOR_TO_ELEMENTS:
        require_count(v, "results", op->result_count, (size_t)lane_count(first));
        break;
    case OP_VECTOR_STEP:
        require(v, result->rank == 1 && result->element->kind == TYPE_INDEX,
                "a vector of index with one dimension");
        break;
    case OP_VECTOR_CREATE_MASK:
    case OP_VECTOR_CONSTANT_MASK:
        check_new_mask(v, result);
        break;
    case OP_VECTOR_EXTRACT:
        check_position(v, result, first, 1);
        break;
    case OP_VECTOR_INSERT:
        check_position(v, first, result, 2);
        break;
    case OP_VECTOR_SHUFFLE:
        check_shuffle(v, first, result);
        break;
    case OP_VECTOR_INTERLEAVE:
        check_interleaving(v, first, result);
        break;
    case OP_VECTOR_DEINTERLEAVE:
        require(v, result->rank > 0, "results of at least one dimension");
        check_interleaving(v, result, first);
        break;
    case OP_VECTOR_TRANSPOSE:
        check_transpose(v, first, result);
        break;
    case OP_VECTOR_SHAPE_CAST:
        require_type(v, "elements", result->element, first->element);
        require(v, lane_count(first) == lane_count(result) && !first->scalable == !result->scalable,
                "as many lanes on both sides");
        break;
    case OP_VECTOR_BITCAST:
        check_bitcast(v, first, result);
        break;
    case OP_VECTOR_EXTRACT_STRIDED_SLICE:
        check_extract_slice(v, first, result);
        break;
    case OP_VECTOR_INSERT_STRIDED_SLICE:
        check_insert_slice(v, first, result);
        break;
    case OP_VECTOR_SCALABLE_EXTRACT:
        check_scalable_part(v, result, first);
        break;
    case OP_VECTOR_SCALABLE_INSERT:
        check_scalable_part(v, first, result);
        break;
    case OP_VECTOR_FMA:
        require(v, first->element->kind == TYPE_FLOAT, "vectors of floats");
        break;
    case OP_VECTOR_REDUCTION:
        require(v, first->rank <= 1, "a vector of at most one dimension");
        check_kind(v, first->element);
        require_mask_shape(v, shape_of(first, 0));
        break;
    case OP_VECTOR_MULTI_REDUCTION:
        check_multi_reduction(v, first, result);
        break;
    case OP_VECTOR_SCAN:
        check_scan(v, first);
        break;
    case OP_VECTOR_OUTERPRODUCT:
        check_outer_product(v, first, result);
        break;
    case OP_VECTOR_CONTRACT:
        check_contraction(v);
        break;
    case OP_VECTOR_MASK:
        check_mask(v);
        break;
    default:
        break;
    }
}
