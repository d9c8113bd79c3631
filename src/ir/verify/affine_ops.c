/* The rules of the affine dialect. */
#include "ir/affine_rules.h"
#include "ir/verify/verify.h"

static AffineRole role_of(Verifier *v, const Value *value) {
    const Op *owner = block_parent(value_block(value));
    if (value->type->kind == TYPE_INDEX && op_is(owner, OP_FUNC_FUNC))
        return ROLE_SYMBOL;
    return affine_possible_role(value, v->op->block, &v->affine_roles);
}

static _Noreturn void reject_input(const Verifier *v, const Value *value, bool is_symbol) {
    reject(v, "cannot use '%%%s' as a %s", value->name ? value->name->text.chars : "?",
           is_symbol ? "symbol: a symbol must be fixed throughout the function"
                     : "dimension: a dimension must be a symbol, the variable of an affine loop, "
                       "or affine.apply of those");
}

static void check_inputs(Verifier *v, const AffineMap *map, OperandRange range) {
    require_count(v, "operands for its map", range.count, affine_map_input_count(map));
    for (size_t i = 0; i < range.count; i++) {
        const Value *value = op_operand(v->op, range.start + i);
        bool is_symbol = i >= map->dim_count;
        if (!is_symbol && affine_is_induction_variable(value))
            continue;
        if (role_of(v, value) < (is_symbol ? ROLE_SYMBOL : ROLE_DIM))
            reject_input(v, value, is_symbol);
    }
}

/* Its operands are held to the rules only where its result is used. */
static void check_apply(Verifier *v) {
    const AffineMap *map = op_attr(v->op, "map")->map;
    require_count(v, "operands for its map", v->op->operand_count, affine_map_input_count(map));
    if (!op_is(v->op, OP_AFFINE_APPLY)) {
        require(v, map->result_count > 0, "a map with a result");
        return;
    }
    require_count(v, "results in its map", map->result_count, 1);
    for (size_t i = map->dim_count; i < v->op->operand_count; i++)
        if (role_of(v, op_operand(v->op, i)) == ROLE_DIM)
            reject_input(v, op_operand(v->op, i), true);
}

static void check_subscripts(Verifier *v, const char *map_name, size_t group) {
    const AffineMap *map = op_attr(v->op, map_name)->map;
    const Type *memref = operand_type(v->op, v->groups[group].start - 1);
    require_count(v, "subscripts", map->result_count, (size_t)memref->rank);
    check_inputs(v, map, v->groups[group]);
}

static void check_vector_access(Verifier *v, const Type *vector, size_t group) {
    check_subscripts(v, "map", group);
    require_type(v, "vector elements", vector->element, operand_type(v->op, group - 1)->element);
}

static void check_for(Verifier *v) {
    static const char *const names[] = {"lowerBoundMap", "upperBoundMap"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const AffineMap *map = op_attr(v->op, names[i])->map;
        require(v, map->result_count > 0, "a result in the map of each bound");
        check_inputs(v, map, v->groups[i]);
    }
    require(v, op_attr(v->op, "step")->integer > 0, "a positive step");
    require_index_arguments(v, op_body(v->op), 1);
    require_carried_values(v, 1, v->groups[2]);
}

static void check_bound_groups(const Verifier *v, const char *name, const AffineMap *map) {
    const Attr *groups = op_attr(v->op, name);
    size_t rank = op_body(v->op)->arg_count, total = 0;
    require_count(v, "bounds", attr_list_length(groups), rank);
    for (size_t i = 0; i < rank; i++) {
        int64_t size = attr_list_integer(groups, i);
        require(v, size > 0 && size <= INT32_MAX, "an expression in each bound");
        total += (size_t)size;
    }
    require_count(v, "results in the map of its bounds", map->result_count, total);
}

static void check_reductions(const Verifier *v) {
    const AttrRule *rule = attr_rule_named(text_of("atomic"));
    const Attr *kinds = op_attr(v->op, "reductions");
    require_count(v, "reductions", attr_list_length(kinds), v->op->result_count);
    for (size_t i = 0; i < v->op->result_count; i++) {
        const Attr *kind = attr_i64(v->cx, attr_list_integer(kinds, i));
        require(v, attr_fits_rule(kind, rule), rule->description);
        require_reduction_type(v, kind, type_element_or_self(result_type(v->op, i)));
    }
}

static void check_parallel(Verifier *v) {
    const Op *op = v->op;
    const AffineMap *lower = op_attr(op, "lowerBoundsMap")->map;
    const AffineMap *upper = op_attr(op, "upperBoundsMap")->map;
    size_t rank = op_body(op)->arg_count, split = affine_map_input_count(lower);
    require_loop_rank(v, rank);
    require_index_arguments(v, op_body(op), rank);
    check_bound_groups(v, "lowerBoundsGroups", lower);
    check_bound_groups(v, "upperBoundsGroups", upper);
    require_count(v, "operands", op->operand_count, split + affine_map_input_count(upper));
    check_inputs(v, lower, (OperandRange){0, split});
    check_inputs(v, upper, op_operands_from(op, split));
    const Attr *steps = op_attr(op, "steps");
    require_count(v, "steps", attr_list_length(steps), rank);
    for (size_t i = 0; i < rank; i++)
        require(v, attr_list_integer(steps, i) > 0, "positive steps");
    check_reductions(v);
    require_yield(v, op_region(op, 0), result_run(op));
}

/* The outermost entry of the basis may be left out. */
static void check_basis(const Verifier *v, size_t index_count) {
    const Attr *basis = op_attr(v->op, "static_basis");
    require(v, index_count > 0 || op_is(v->op, OP_AFFINE_LINEARIZE_INDEX), "a result");
    require(v, index_count == basis->count || index_count == basis->count + 1,
            "an index for each entry of its basis, or one more");
    require_mixed_list(v, "static_basis", 1);
    for (size_t i = 0; op_is(v->op, OP_AFFINE_DELINEARIZE_INDEX) && i < basis->count; i++)
        require(v, basis->numbers[i] > 0 || basis->numbers[i] == DYNAMIC, "a positive basis");
}

void verify_affine_op(Verifier *v) {
    const Op *op = v->op;
    switch (op_kind(op)) {
    case OP_AFFINE_FOR:
        check_for(v);
        break;
    case OP_AFFINE_PARALLEL:
        check_parallel(v);
        break;
    case OP_AFFINE_IF:
        check_inputs(v, op_attr(op, "condition")->map, v->groups[0]);
        require_branches(v);
        break;
    case OP_AFFINE_APPLY:
    case OP_AFFINE_MIN:
    case OP_AFFINE_MAX:
        check_apply(v);
        break;
    case OP_AFFINE_DELINEARIZE_INDEX:
        check_basis(v, op->result_count);
        break;
    case OP_AFFINE_LINEARIZE_INDEX:
        check_basis(v, v->groups[0].count);
        break;
    case OP_AFFINE_LOAD:
    case OP_AFFINE_PREFETCH:
        check_subscripts(v, "map", 1);
        break;
    case OP_AFFINE_STORE:
        check_subscripts(v, "map", 2);
        break;
    case OP_AFFINE_VECTOR_LOAD:
        check_vector_access(v, result_type(op, 0), 1);
        break;
    case OP_AFFINE_VECTOR_STORE:
        check_vector_access(v, operand_type(op, 0), 2);
        break;
    case OP_AFFINE_DMA_WAIT:
        require_count(v, "operands for its map", v->groups[1].count,
                      affine_map_input_count(op_attr(op, "tag_map")->map));
        break;
    case OP_AFFINE_DMA_START:
        require_transfer(v);
        break;
    default:
        break;
    }
}
