/* Loads, stores and copies. An access that runs is in bounds, so its position cannot overflow and
 * is written with C's own operators, which is what vectorizers read best. */
#include "emit/c/memory.h"
#include "ir/reduction.h"
#include "ir/vector.h"

static CTerm element(Emitter *e, const Memref *memref, CTerm pointer, const CTerm *indices) {
    CTerm position = memref->offset;
    for (size_t i = 0; indices && i < memref->rank; i++)
        position = term_plain(e->arena, position, '+',
                              term_plain(e->arena, indices[i], '*', memref->strides[i]));
    return subscript(e, pointer,
                     term_plain(e->arena, position, '*', number(e, lane_count(memref->element))));
}

CTerm element_address(Emitter *e, const Memref *memref, CTerm pointer, const CTerm *indices) {
    CTerm place = element(e, memref, pointer, indices);
    return term_is(place.operands[1], 0) ? pointer : prefix(e, "&", place);
}

static bool needs_helper(const Emitter *e, const Memref *memref) {
    return e->mixes_types || memref->element->kind == TYPE_VECTOR;
}

/* MLIR's own lowering leaves the spare bits of an integer such as an i4 unspecified. */
static CTerm without_spare_bits(Emitter *e, const Type *type, CTerm loaded) {
    return type_is_integer_or_index(type) && type->width != held_width(type)
               ? wrap_to(e, type, loaded)
               : loaded;
}

CTerm load_element(Emitter *e, const Memref *memref, const CTerm *indices) {
    if (!is_missing(memref->splat))
        return memref->splat;
    /* gcc 12 does not vectorize a loop that selects by a bool from memory. */
    if (type_is_integer_or_index(memref->element) && memref->element->width == 1)
        return infix(e, element(e, memref, cast(e, "const uint8_t *", memref->pointer), indices),
                     "!=", number(e, 0));
    CTerm loaded = needs_helper(e, memref)
                       ? HELPER_CALL(e, "load", memref->element,
                                     element_address(e, memref, memref->pointer, indices))
                       : element(e, memref, memref->pointer, indices);
    return without_spare_bits(e, memref->element, loaded);
}

Variable *store_owner(Emitter *e, const Memref *memref) {
    Variable *function = e->listing.function;
    return memref->array && memref->array->serial > function->serial ? memref->array : function;
}

void store_element(Emitter *e, const Memref *memref, const CTerm *indices, CTerm value) {
    CTerm pointer = writable_pointer(e, memref);
    if (needs_helper(e, memref))
        OWNED_LINE(e, store_owner(e, memref), "$;",
                   HELPER_CALL(e, "store", memref->element,
                               element_address(e, memref, pointer, indices), value));
    else
        OWNED_LINE(e, store_owner(e, memref), "$ = $;", element(e, memref, pointer, indices),
                   value);
}

CTerm *access_subscripts(Emitter *e, const Op *op, size_t first, size_t rank) {
    ValueList operands = operands_from(e, op, first);
    bool is_affine = op_is(op, OP_AFFINE_LOAD) || op_is(op, OP_AFFINE_STORE) ||
                     op_is(op, OP_AFFINE_VECTOR_LOAD) || op_is(op, OP_AFFINE_VECTOR_STORE);
    CTerm *indices = ARENA_ARRAY(e->arena, CTerm, rank);
    for (size_t i = 0; i < rank; i++)
        indices[i] = is_affine ? affine_term(e, op_attr(op, "map")->map, i, operands)
                               : term_for(e, operands.items[i]);
    return indices;
}

/* The subscripts of an access whose memref is operand `at`. */
static const CTerm *subscripts(Emitter *e, const Op *op, size_t at) {
    return access_subscripts(e, op, at + 1, operand_memref(e, op, at)->rank);
}

/* Computes the new value from the old one until no other thread has come between. */
static void emit_atomic_update(Emitter *e, const Op *op) {
    bool has_body = op_is(op, OP_MEMREF_GENERIC_ATOMIC_RMW);
    const Memref *memref = operand_memref(e, op, !has_body);
    Value *result = op_result(op, 0);
    const Type *type = result->type;
    if (!type_is_scalar(type))
        emit_fail(e, "an atomic update of '%s' has no C form", type->text.chars);
    CTerm place =
        element_address(e, memref, writable_pointer(e, memref), subscripts(e, op, !has_body));
    CTerm seen = initialize(e, declare_for(e, result, ""), (CType){.name = c_type(e, type)},
                            HELPER_CALL(e, "atomic_load", type, place));
    bind_term(e, result, without_spare_bits(e, type, seen));
    plain_line(e, "for (;;) {");
    size_t scope = enter_scope(e);
    if (has_body) {
        bind_same(e, op_body(op)->args[0], result);
        emit_ops(e, op_body(op));
    }
    CTerm next = has_body ? operand_term(e, op_body(op)->last, 0)
                          : combine(e, reduction_op(op_attr(op, "kind")->integer), type,
                                    term_for(e, result), operand_term(e, op, 0));
    LINE(e, "if ($)", HELPER_CALL(e, "compare_exchange", type, place, prefix(e, "&", seen), next));
    plain_line(e, "    break;");
    leave_scope(e, scope, "}");
}

BoxLoops open_box(Emitter *e, const CTerm *sizes, size_t rank) {
    BoxLoops loops = {.indices = ARENA_ARRAY(e->arena, CTerm, rank)};
    for (size_t i = 0; i < rank; i++) {
        loops.indices[i] = number(e, 0);
        if (term_is(sizes[i], 1))
            continue;
        loops.scopes[loops.depth++] = e->listing.scope.count;
        CTerm index = term_variable(declare_named(e, FORMAT(e, "i%zu", i)));
        LINE(e, "for (int64_t $ = 0; $ < $; $++) {", index, index, sizes[i], index);
        enter_scope(e);
        loops.indices[i] = sizes[i].high > 1 ? term_within(index, 0, sizes[i].high - 1) : index;
    }
    return loops;
}

void close_box(Emitter *e, BoxLoops *loops) {
    while (loops->depth > 0)
        leave_scope(e, loops->scopes[--loops->depth], "}");
}

/* For static sizes. */
static bool is_contiguous(const Memref *memref, const CTerm *sizes) {
    int64_t run = 1;
    for (size_t i = memref->rank; i-- > 0;) {
        if (!term_is(sizes[i], 1) && !term_is(memref->strides[i], run))
            return false;
        run *= sizes[i].low;
    }
    return true;
}

static void copy_ranked(Emitter *e, const Memref *from, const Memref *to) {
    CTerm count = element_count(e, to);
    if (count.high <= 0)
        return;
    /* gcc warns of a memmove whose size it can imagine to be huge. */
    if (term_is_constant(count) && is_missing(from->splat) && is_contiguous(from, to->sizes) &&
        is_contiguous(to, to->sizes)) {
        OWNED_LINE(e, store_owner(e, to), "memmove($, $, sizeof($) * $);",
                   element_address(e, to, writable_pointer(e, to), NULL),
                   element_address(e, from, from->pointer, NULL), term_word(c_type(e, to->element)),
                   count);
        return;
    }
    BoxLoops loops = open_box(e, to->sizes, to->rank);
    store_element(e, to, loops.indices, load_element(e, from, loops.indices));
    close_box(e, &loops);
}

void copy_buffer(Emitter *e, const Memref *from, const Memref *to) {
    if (!is_missing(from->layout) && !is_missing(to->layout)) {
        LINE(e, "$;",
             CALL(e, "ploopt_copy_unranked", writable_pointer(e, to), to->layout, from->pointer,
                  from->layout, CALL(e, "sizeof", term_word(c_type(e, to->element)))));
        return;
    }
    Memref source = ranked_view(e, from, to->rank), target = ranked_view(e, to, from->rank);
    copy_ranked(e, &source, &target);
}

bool emit_access(Emitter *e, const Op *op) {
    switch (op_kind(op)) {
    case OP_MEMREF_LOAD:
    case OP_AFFINE_LOAD:
        define(e, op_result(op, 0),
               load_element(e, operand_memref(e, op, 0), subscripts(e, op, 0)));
        return true;
    case OP_MEMREF_STORE:
    case OP_AFFINE_STORE:
        store_element(e, operand_memref(e, op, 1), subscripts(e, op, 1), operand_term(e, op, 0));
        return true;
    case OP_MEMREF_ATOMIC_RMW:
    case OP_MEMREF_GENERIC_ATOMIC_RMW:
        emit_atomic_update(e, op);
        return true;
    case OP_MEMREF_COPY:
        copy_buffer(e, operand_memref(e, op, 0), operand_memref(e, op, 1));
        return true;
    default:
        return op_is(op, OP_MEMREF_PREFETCH) || op_is(op, OP_AFFINE_PREFETCH);
    }
}
