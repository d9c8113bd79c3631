/* The rules of the linalg dialect: first all that linalg_describe relies on, then the agreement of
 * the operands and the body with the description. */
#include "ir/linalg.h"
#include "ir/linalg_named.h"
#include "ir/verify/verify.h"

#include <inttypes.h>

static size_t rank_of(const Type *type) { return linalg_is_indexed(type) ? (size_t)type->rank : 0; }

void require_iterators(const Verifier *v, const Attr *iterators, size_t loop_count) {
    require_count(v, "iterator types", iterators->count, loop_count);
    for (size_t i = 0; i < loop_count; i++) {
        Text type = attr_enum_value(iterators->items[i]);
        require(v, text_is(type, "parallel") || text_is(type, "reduction"),
                "each iterator type to be \"parallel\" or \"reduction\"");
    }
}

void require_dimension_list(const Verifier *v, const char *name, size_t rank) {
    const Attr *list = op_attr(v->op, name);
    bool is_seen[MAX_RANK] = {0};
    for (size_t i = 0; i < list->count; i++) {
        int64_t dimension = list->numbers[i];
        if (dimension < 0 || dimension >= (int64_t)rank || is_seen[dimension])
            reject(v, "needs '%s' to name different dimensions, each below %zu", name, rank);
        is_seen[dimension] = true;
    }
}

static void check_given_maps(const Verifier *v, const Attr *maps) {
    const char *loops = linalg_named(op_kind(v->op))->loops;
    require_count(v, "indexing maps", maps->count, v->op->operand_count);
    size_t loop_count = loops ? strlen(loops) : maps->items[0]->map->dim_count;
    require_loop_rank(v, loop_count);
    if (op_is(v->op, OP_LINALG_GENERIC))
        require_iterators(v, op_attr(v->op, "iterator_types"), loop_count);
    for (size_t i = 0; i < maps->count; i++) {
        require_count(v, "dimensions in an indexing map", maps->items[i]->map->dim_count,
                      loop_count);
        require(v, maps->items[i]->map->symbol_count == 0, "indexing maps without symbols");
    }
}

static void check_window(const Verifier *v, const char *name) {
    const Attr *list = op_attr(v->op, name);
    size_t rank = linalg_window_rank(op_kind(v->op));
    if (list && rank > 0)
        require_count(v, name, attr_list_length(list), rank);
}

static void check_description(const Verifier *v) {
    const Op *op = v->op;
    require(v, op->operand_count > 0, "an operand");
    for (size_t i = 0; i < op->operand_count; i++)
        require(v, operand_type(op, i)->rank != UNRANKED, "ranked operands");
    size_t output_rank = rank_of(operand_type(op, op->operand_count - 1));
    if (linalg_named(op_kind(op))->formula != FORMULA_NONE) {
        require_count(v, "operands", op->operand_count, linalg_implied_operand_count(op));
        require_count(v, "outputs", v->groups[1].count, 1);
    }
    if (op_is(op, OP_LINALG_REDUCE)) {
        require(v, op->operand_count % 2 == 0, "as many inputs as outputs");
        require_dimension_list(v, "dimensions", rank_of(operand_type(op, 0)));
    } else if (op_is(op, OP_LINALG_BROADCAST)) {
        require_dimension_list(v, "dimensions", output_rank);
    } else if (op_is(op, OP_LINALG_TRANSPOSE)) {
        require_dimension_list(v, "permutation", output_rank);
        require_count(v, "entries in its permutation", op_attr(op, "permutation")->count,
                      output_rank);
    }
    const Attr *maps = linalg_takes_maps(op_kind(op)) ? op_attr(op, "indexing_maps") : NULL;
    if (maps)
        check_given_maps(v, maps);
    check_window(v, "strides");
    check_window(v, "dilations");
}

/* Where all trip counts are known, a subscript must be in bounds at both ends of the space. */
static void check_reach(const Verifier *v, const AffineExpr *subscript, const int64_t *lasts,
                        size_t operand, size_t dimension) {
    const int64_t firsts[MAX_RANK] = {0};
    const Type *type = operand_type(v->op, operand);
    for (size_t end = 0; end < 2; end++) {
        int64_t reached;
        if (affine_evaluate(subscript, end ? lasts : firsts, NULL, &reached) &&
            (reached < 0 || reached >= type->shape[dimension]))
            reject(v, "reaches element %" PRId64 " of dimension %zu of operand %zu, a %s", reached,
                   dimension, operand + 1, type->text.chars);
    }
}

static void check_shapes(const Verifier *v, const Structured *structured) {
    const Op *op = v->op;
    for (size_t i = 0; i < op->operand_count; i++)
        if (structured->maps[i]->result_count != rank_of(operand_type(op, i)))
            reject(v, "needs operand %zu to have rank %zu, but it is %s", i + 1,
                   structured->maps[i]->result_count, operand_type(op, i)->text.chars);
    int64_t extents[MAX_RANK], lasts[MAX_RANK];
    bool is_static = true;
    for (size_t loop = 0; loop < structured->loop_count; loop++) {
        OperandDim source = linalg_loop_extent(op, structured, loop);
        if (source.operand == op->operand_count)
            reject(v, "needs an operand that d%zu alone indexes, to give that loop its size", loop);
        extents[loop] = operand_type(op, source.operand)->shape[source.dimension];
        is_static &= extents[loop] > 0;
        lasts[loop] = is_static ? extents[loop] - 1 : 0;
    }
    for (size_t i = 0; i < op->operand_count; i++) {
        for (size_t d = 0; d < structured->maps[i]->result_count; d++) {
            const AffineExpr *subscript = structured->maps[i]->results[d];
            int64_t size = operand_type(op, i)->shape[d];
            if (subscript->kind == AFFINE_DIM && !sizes_may_match(size, extents[subscript->value]))
                reject(v,
                       "needs dimension %zu of operand %zu to have size %" PRId64 ", not %" PRId64,
                       d, i + 1, extents[subscript->value], size);
            if (subscript->kind != AFFINE_DIM && is_static && size > 0)
                check_reach(v, subscript, lasts, i, d);
        }
    }
}

static void check_structured(Verifier *v) {
    const Op *op = v->op;
    check_description(v);
    Structured structured = linalg_describe(v->cx, op);
    check_shapes(v, &structured);
    require_tensor_results(v, op_operands_from(op, structured.input_count));
    require_count(v, "block arguments", structured.body->arg_count, op->operand_count);
    for (size_t i = 0; i < op->operand_count; i++)
        require_type(v, "a block argument", structured.body->args[i]->type,
                     linalg_element_type(operand_type(op, i)));
    TypeRun outputs = argument_run(structured.body, structured.input_count);
    outputs.what = "outputs' elements";
    require_yield(v, op_region(op, 0), outputs);
}

static void check_index(const Verifier *v) {
    const Op *parent = op_parent(v->op);
    int64_t loop = op_attr(v->op, "dim")->integer;
    require(v, op_has(parent, STRUCTURED), "to stand directly in a structured linalg op");
    require(v, loop >= 0 && (size_t)loop < linalg_describe(v->cx, parent).loop_count,
            "the number of one of its parent's loops");
}

static void check_packing(const Verifier *v, bool packs) {
    const Type *plain = operand_type(v->op, !packs), *packed = operand_type(v->op, packs);
    const Attr *tiles = op_attr(v->op, "static_inner_tiles");
    require_mixed_list(v, "static_inner_tiles", packs ? 3 : 2);
    require_type(v, "elements", packed->element, plain->element);
    require_dimension_list(v, "inner_dims_pos", (size_t)plain->rank);
    if (op_attr(v->op, "outer_dims_perm"))
        require_dimension_list(v, "outer_dims_perm", (size_t)plain->rank);
    require_count(v, "inner tiles", tiles->count, op_attr(v->op, "inner_dims_pos")->count);
    require_count(v, "packed dimensions", (size_t)packed->rank, (size_t)plain->rank + tiles->count);
    for (size_t i = 0; i < tiles->count; i++)
        require(v, sizes_may_match(tiles->numbers[i], packed->shape[(size_t)plain->rank + i]),
                "a packed shape that ends in its inner tiles");
}

void verify_linalg_op(Verifier *v) {
    const Op *op = v->op;
    if (op_has(op, STRUCTURED)) {
        check_structured(v);
    } else if (op_is(op, OP_LINALG_INDEX)) {
        check_index(v);
    } else if (op_is(op, OP_LINALG_PACK) || op_is(op, OP_LINALG_UNPACK)) {
        check_packing(v, op_is(op, OP_LINALG_PACK));
    } else if (op_is(op, OP_LINALG_SOFTMAX)) {
        int64_t dimension = op_attr(op, "dimension")->integer;
        require_compatible_shapes(v, operand_type(op, 0), operand_type(op, 1));
        require(v, dimension >= 0 && dimension < operand_type(op, 0)->rank,
                "a dimension of its input");
        require_tensor_results(v, v->groups[1]);
    }
}
