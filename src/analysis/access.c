#include "analysis/access.h"

#include "analysis/effects.h"
#include "analysis/view.h"
#include "ir/vector.h"

/* Each access is carried through its views anew, so a longer chain would take quadratic time. */
enum { MAX_VIEWS = 16 };

Analysis *analysis_create(Context *cx, Arena *arena, ModuleFacts *facts, const Op *function) {
    Analysis *analysis = ARENA_NEW(arena, Analysis);
    *analysis = (Analysis){.cx = cx,
                           .arena = arena,
                           .facts = facts,
                           .aliases = aliases_compute(facts, arena, function),
                           .linears = linears_create(arena),
                           .machine = machine_of(cx)};
    return analysis;
}

/* The subscripts are the operands from `first` on, or for an affine op its map of them. */
static const Linear *subscript_value(Linears *linears, const Op *op, size_t first,
                                     size_t dimension) {
    if (op_kind(op) < OP_AFFINE_LOAD || op_kind(op) > OP_AFFINE_VECTOR_STORE)
        return linear_of(linears, op_operand(op, first + dimension));
    const AffineMap *map = op_attr(op, "map")->map;
    const AffineExpr *expr = map->results[dimension];
    if (expr->kind == AFFINE_DIM)
        return linear_of(linears, op_operand(op, first + (size_t)expr->value));
    return linear_of_affine(linears, expr, map->dim_count,
                            op_operand_list(linears->arena, op, op_operands_from(op, first)));
}

const Linear *op_subscript(Linears *linears, const Op *op, size_t dimension) {
    return linear_unwrap(linears, subscript_value(linears, op, op_is_store(op) ? 2 : 1, dimension));
}

typedef const Linear **Subscripts;

static void through_subview(Linears *linears, const Op *op, Subscripts in, Subscripts out) {
    Slice slice = slice_describe(op);
    for (int d = 0; d < op_operand(op, 0)->type->rank; d++) {
        out[d] = linear_of_mixed(linears, slice.offsets[d]);
        if (!slice.is_dropped[d])
            out[d] =
                linear_add(linears, out[d],
                           linear_mul(linears, *in++, linear_of_mixed(linears, slice.strides[d])));
    }
}

static void through_expansion(Linears *linears, const Op *op, Subscripts in, Subscripts out) {
    for (size_t d = 0; d < (size_t)op_operand(op, 0)->type->rank; d++) {
        DimensionGroup group = reshape_group(op, d);
        out[d] = in[group.start];
        for (size_t i = group.start + 1; i < group.start + group.count; i++) {
            const Linear *size = linear_of_size(linears, op_result(op, 0), i);
            out[d] = linear_add(linears, linear_mul(linears, out[d], size), in[i]);
        }
    }
}

/* The subscript is in bounds, so the outermost dimension that is not a unit takes all the rest. */
static void through_collapse(Linears *linears, const Op *op, Subscripts in, Subscripts out) {
    const Type *source = op_operand(op, 0)->type;
    for (int d = 0; d < source->rank; d++)
        out[d] = linear_constant(linears, 0);
    for (size_t d = 0; d < (size_t)op_result(op, 0)->type->rank; d++) {
        DimensionGroup group = reshape_group(op, d);
        size_t outermost = group.start, last = group.start + group.count - 1;
        while (outermost < last && source->shape[outermost] == 1)
            outermost++;
        const Linear *rest = in[d];
        for (size_t i = last; i > outermost; i--) {
            out[i] = linear_mod(linears, rest, source->shape[i]);
            rest = linear_floor_div(linears, rest, source->shape[i]);
        }
        out[outermost] = rest;
    }
}

/* The subscripts of the same element in the view's source, or NULL. */
static Subscripts through_view(Linears *linears, Value *view, Subscripts in) {
    if (view_is_identity(view))
        return in;
    const Op *op = value_op(view);
    int rank = view_source(view)->type->rank;
    if (rank == UNRANKED)
        return NULL;
    Subscripts out = ARENA_ARRAY(linears->arena, const Linear *, (size_t)rank);
    if (op_is(op, OP_MEMREF_SUBVIEW)) {
        through_subview(linears, op, in, out);
    } else if (op_is(op, OP_MEMREF_EXPAND_SHAPE)) {
        through_expansion(linears, op, in, out);
    } else if (op_is(op, OP_MEMREF_COLLAPSE_SHAPE)) {
        through_collapse(linears, op, in, out);
    } else if (op_is(op, OP_MEMREF_TRANSPOSE)) {
        for (int d = 0; d < rank; d++)
            out[op_attr(op, "permutation")->map->results[d]->value] = in[d];
    } else {
        return NULL;
    }
    for (int d = 0; d < rank; d++) {
        out[d] = linear_unwrap(linears, out[d]);
        if (!out[d])
            return NULL;
    }
    return out;
}

static Access whole_access(Analysis *analysis, const Op *op, Value *memref, unsigned effects) {
    return (Access){.op = (Op *)op,
                    .effects = effects,
                    .memref = memref,
                    .storage = aliases_storage(analysis->aliases, memref),
                    .base = memref_root(memref)};
}

/* Gives a whole access the subscripts of its operand, carried beneath its views. */
static Access with_subscripts(Analysis *analysis, Access access, Subscripts subscripts) {
    Linears *linears = &analysis->linears;
    Value *base = access.memref;
    for (int d = 0; d < base->type->rank; d++)
        if (!subscripts[d])
            return access;
    for (size_t i = 0; i < MAX_VIEWS && view_source(base); i++) {
        Subscripts deeper = through_view(linears, base, subscripts);
        if (!deeper)
            break;
        subscripts = deeper;
        base = view_source(base);
    }
    if (aliases_is_injective(analysis->aliases, base)) {
        access.base = aliases_representative(analysis->aliases, base);
        access.subscripts = subscripts;
    }
    return access;
}

Access access_of(Analysis *analysis, const Op *op) {
    Value *memref = op_memref(op);
    size_t rank = (size_t)memref->type->rank;
    Subscripts subscripts = ARENA_ARRAY(analysis->arena, const Linear *, rank);
    for (size_t d = 0; d < rank; d++)
        subscripts[d] = op_subscript(&analysis->linears, op, d);
    unsigned effects = op_is_store(op) ? EFFECT_WRITE : EFFECT_READ;
    return with_subscripts(analysis, whole_access(analysis, op, memref, effects), subscripts);
}

/* Any number below `count`. It is an unknown value that the op defines, so it varies in
 * every scope around the op. */
static const Linear *any_lane(Linears *linears, const Op *op, const Type *index, int64_t count) {
    Value *unknown = ARENA_NEW(linears->arena, Value);
    *unknown = (Value){.type = index, .owner.op = (Op *)op};
    return linear_of_atom(linears,
                          (Atom){.kind = ATOM_VALUE, .value = unknown, .interval = {0, count - 1}});
}

/* MLIR leaves it to the target what lanes past the end of a row do. With LLVM they go on into the
 * next row, which a program whose constant bounds lead there may count on. */
static bool overruns_row(const Linear *subscript, int64_t size) {
    int64_t last = subscript ? linear_interval(subscript).max : INT64_MAX;
    return size != DYNAMIC && last != INT64_MAX && last >= size;
}

/* NULL where the lanes can't be told. A lane that a mask may turn off counts as touched. */
static const Access *lanes_of(Analysis *analysis, Access whole) {
    Linears *linears = &analysis->linears;
    const Op *op = whole.op;
    VectorAccess access = vector_access_of(op);
    const Type *memref = access.base->type, *vector = access.vector;
    if (vector->scalable || memref->element != vector->element)
        return NULL;
    Subscripts subscripts = ARENA_ARRAY(analysis->arena, const Linear *, (size_t)memref->rank);
    for (size_t d = 0; d < (size_t)memref->rank; d++)
        subscripts[d] =
            linear_unwrap(linears, subscript_value(linears, op, access.subscripts.start, d));
    for (int i = 0; i < vector->rank; i++) {
        int d = vector_access_dimension(op, i);
        if (d == BROADCAST_DIMENSION && op_is(op, OP_VECTOR_TRANSFER_READ))
            continue;
        if (d == BROADCAST_DIMENSION)
            return NULL;
        subscripts[d] =
            linear_add(linears, subscripts[d],
                       any_lane(linears, op, type_index(analysis->cx), vector->shape[i]));
        if (d > 0 && !access.mask && !op_is_transfer(op) &&
            overruns_row(subscripts[d], memref->shape[d]))
            return NULL;
    }
    Access lanes = with_subscripts(analysis, whole, subscripts);
    return arena_copy(analysis->arena, &lanes, sizeof lanes);
}

bool access_same_element(const Access *a, const Access *b) {
    if (a->base != b->base || !a->subscripts || !b->subscripts)
        return false;
    for (size_t d = 0; d < access_rank(a); d++)
        if (a->subscripts[d] != b->subscripts[d])
            return false;
    return true;
}

bool access_base_is_invariant(const Access *access, const Op *scope) {
    return !scope || op_is(value_op(access->base), OP_MEMREF_GET_GLOBAL) ||
           !value_is_inside(access->base, scope);
}

bool access_is_invariant(const Access *access, const Op *scope) {
    if (!access->subscripts || !access_base_is_invariant(access, scope))
        return false;
    for (size_t d = 0; d < access_rank(access); d++)
        if (!linear_is_invariant(access->subscripts[d], scope))
            return false;
    return true;
}

void footprint_add_op(Analysis *analysis, Footprint *footprint, const Op *op) {
    if (op_has(op, PURE))
        return;
    if (op_is_load(op) || op_is_store(op)) {
        Access access = access_of(analysis, op);
        VEC_PUSH(analysis->arena, &footprint->accesses, access);
        return;
    }
    const uint8_t *of_call =
        op_is(op, OP_FUNC_CALL) ? facts_call_effects(analysis->facts, op) : NULL;
    bool is_unknown = !of_call && !op_has_known_effects(op);
    if (is_unknown && !footprint->unknown)
        footprint->unknown = op;
    bool may_not_end =
        of_call ? facts_call_may_not_end(analysis->facts, op) : !op_is_sure_to_end(op);
    if ((is_unknown || may_not_end) && !footprint->barrier)
        footprint->barrier = op;
    for (size_t i = 0; i < op->operand_count; i++) {
        if (!type_is_memref(op_operand(op, i)->type))
            continue;
        unsigned effects = is_unknown ? EFFECT_READ | EFFECT_WRITE | EFFECT_FREE
                           : of_call  ? of_call[i]
                                      : op_operand_effects(op, i);
        if (!effects)
            continue;
        Access access = whole_access(analysis, op, op_operand(op, i), effects);
        access.lanes = op_is_vector_access(op) ? lanes_of(analysis, access) : NULL;
        VEC_PUSH(analysis->arena, &footprint->accesses, access);
    }
}

Footprint footprint_of(Analysis *analysis, const Op *root) {
    Footprint footprint = {0};
    for (const Op *op = root; op; op = walk_next(root, op))
        footprint_add_op(analysis, &footprint, op);
    return footprint;
}
