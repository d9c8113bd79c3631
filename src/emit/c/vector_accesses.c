/* Loads and stores of vectors. A row of neighbouring elements, or its first lanes, takes one
 * helper; any other access goes lane by lane. */
#include "emit/c/vectors.h"

typedef struct {
    const Op *op;
    VectorAccess access;
    const Memref *base;
    CTerm *start;
} LaneAccess;

/* The dimension of the base that the one dimension of a vector runs along with stride one, or -1.
 */
static int contiguous_dimension(const LaneAccess *t) {
    int dimension = t->access.vector->rank == 1 ? vector_access_dimension(t->op, 0) : -1;
    return dimension >= 0 && term_is(t->base->strides[dimension], 1) &&
                   is_missing(t->base->splat) &&
                   (t->base->element->width == held_width(t->base->element))
               ? dimension
               : -1;
}

static CTerm padding_vector(Emitter *e, const VectorAccess *access) {
    CTerm padding = term_for(e, access->padding);
    return access->padding->type->kind == TYPE_VECTOR
               ? padding
               : HELPER_CALL(e, "splat", access->vector, padding);
}

static bool emit_row(Emitter *e, const LaneAccess *t) {
    const VectorAccess *access = &t->access;
    const Type *type = access->vector;
    int dimension = contiguous_dimension(t);
    const CTerm *lanes_on = access->mask ? meaning_of(e, access->mask)->lanes_on : NULL;
    if (dimension < 0 || (access->mask && !lanes_on))
        return false;
    CTerm count = lanes_on ? *lanes_on : number(e, INT64_MAX);
    if (vector_access_is_clipped(t->op, 0))
        count = term_min(e->arena, count,
                         wrapping(e, t->base->sizes[dimension], '-', t->start[dimension]), 64);
    bool is_whole = count.low >= lane_count(type);
    if (access->stored) {
        CTerm place = element_address(e, t->base, writable_pointer(e, t->base), t->start);
        CTerm value = term_for(e, access->stored);
        OWNED_LINE(e, store_owner(e, t->base), "$;",
                   is_whole ? HELPER_CALL(e, "store", type, place, value)
                            : HELPER_CALL(e, "store_first", type, place, count, value));
        return true;
    }
    CTerm place = element_address(e, t->base, t->base->pointer, t->start);
    define(e, op_result(t->op, 0),
           is_whole ? HELPER_CALL(e, "load", type, place)
                    : HELPER_CALL(e, "load_first", type, place, count, padding_vector(e, access)));
    return true;
}

static CTerm both(Emitter *e, CTerm a, CTerm b) { return is_missing(a) ? b : infix(e, a, "&&", b); }

/* A transfer's mask has the dimensions in the order of the base, without those broadcast. */
static CTerm mask_lane(Emitter *e, const LaneAccess *t, const Memref *mask, const CTerm *lane) {
    if (!op_is_transfer(t->op))
        return load_element(e, mask, lane);
    CTerm at[MAX_RANK] = {number(e, 0)};
    size_t count = 0;
    for (int d = 0; d < (int)t->base->rank; d++)
        for (int i = 0; i < t->access.vector->rank; i++)
            if (vector_access_dimension(t->op, i) == d)
                at[count++] = lane[i];
    return load_element(e, mask, at);
}

/* Moves one lane between its array and memory, if `is_on` holds or is missing. */
static void move_lane(Emitter *e, const LaneAccess *t, CTerm is_on, const Memref *lanes,
                      const CTerm *lane) {
    size_t scope = 0;
    if (!is_missing(is_on)) {
        LINE(e, "if ($) {", is_on);
        scope = enter_scope(e);
    }
    if (t->access.stored)
        store_element(e, t->base, t->start, load_element(e, lanes, lane));
    else
        store_element(e, lanes, lane, load_element(e, t->base, t->start));
    if (!is_missing(is_on))
        leave_scope(e, scope, "}");
}

/* An array that holds what is stored, or what a load gives for the lanes that are off. */
static Memref initial_lanes(Emitter *e, const LaneAccess *t) {
    if (t->access.stored)
        return spill_lanes(e, t->access.stored);
    Memref lanes = declare_lanes(e, op_result(t->op, 0));
    if (t->access.padding)
        OWNED_LINE(e, lanes.array, "$;",
                   HELPER_CALL(e, "store", t->access.vector, lanes.pointer,
                               padding_vector(e, &t->access)));
    return lanes;
}

static void emit_by_lanes(Emitter *e, const LaneAccess *t) {
    Memref lanes = initial_lanes(e, t);
    Memref mask = t->access.mask ? spill_lanes(e, t->access.mask) : (Memref){0};
    BoxLoops loops = open_box(e, lanes.sizes, lanes.rank);
    CTerm is_on = t->access.mask ? mask_lane(e, t, &mask, loops.indices) : (CTerm){0};
    for (int i = 0; i < (int)lanes.rank; i++) {
        int d = vector_access_dimension(t->op, i);
        if (d == BROADCAST_DIMENSION)
            continue;
        t->start[d] = wrapping(e, t->start[d], '+', loops.indices[i]);
        if (vector_access_is_clipped(t->op, i))
            is_on = both(e, is_on, infix(e, t->start[d], "<", t->base->sizes[d]));
    }
    move_lane(e, t, is_on, &lanes, loops.indices);
    close_box(e, &loops);
    if (!t->access.stored)
        define_from_lanes(e, op_result(t->op, 0), &lanes);
}

/* The last subscript goes by a vector of offsets, or by the number of lanes that were on so far. */
static void emit_scattered(Emitter *e, const Op *op) {
    size_t count = op->operand_count;
    Value *given = op_operand(op, count - 1);
    bool loads = op->result_count > 0,
         has_offsets = op_is(op, OP_VECTOR_GATHER) || op_is(op, OP_VECTOR_SCATTER);
    const Memref *base = operand_memref(e, op, 0);
    if (base->rank == 0)
        emit_fail(e, "this '%s' has no C form", op->info->name.chars);
    LaneAccess t = {op,
                    {.vector = given->type, .stored = loads ? NULL : given, .padding = given},
                    base,
                    access_subscripts(e, op, 1, base->rank)};
    Memref lanes = initial_lanes(e, &t), mask = spill_lanes(e, op_operand(op, count - 2));
    Memref offsets = has_offsets ? spill_lanes(e, op_operand(op, count - 3)) : (Memref){0};
    CTerm taken =
        initialize(e, declare_named(e, "taken"), (CType){.name = "int64_t"}, term_word("0"));
    BoxLoops loops = open_box(e, lanes.sizes, lanes.rank);
    CTerm *last = &t.start[base->rank - 1], is_on = load_element(e, &mask, loops.indices);
    *last = wrapping(e, *last, '+', has_offsets ? load_element(e, &offsets, loops.indices) : taken);
    move_lane(e, &t, is_on, &lanes, loops.indices);
    OWNED_LINE(e, taken.variable, "$ += $;", taken, is_on);
    close_box(e, &loops);
    if (loads)
        define_from_lanes(e, op_result(op, 0), &lanes);
}

bool emit_vector_access(Emitter *e, const Op *op) {
    if (op_is(op, OP_VECTOR_GATHER) || op_is(op, OP_VECTOR_SCATTER) ||
        op_is(op, OP_VECTOR_EXPANDLOAD) || op_is(op, OP_VECTOR_COMPRESSSTORE)) {
        emit_scattered(e, op);
        return true;
    }
    if (!op_is_vector_access(op))
        return false;
    LaneAccess t = {.op = op, .access = vector_access_of(op)};
    t.access.mask = t.access.mask ? t.access.mask : enclosing_mask(op);
    t.base = memref_for(e, t.access.base);
    t.start = access_subscripts(e, op, t.access.subscripts.start, t.base->rank);
    (void)c_type(e, t.access.vector);
    if (t.base->element == t.access.vector && !op_is_transfer(op) && !t.access.mask) {
        if (t.access.stored)
            store_element(e, t.base, t.start, term_for(e, t.access.stored));
        else
            define(e, op_result(op, 0), load_element(e, t.base, t.start));
    } else if (t.base->element != t.access.vector->element) {
        emit_fail(e, "this '%s' of a memref of vectors has no C form", op->info->name.chars);
    } else if (!emit_row(e, &t)) {
        emit_by_lanes(e, &t);
    }
    return true;
}
