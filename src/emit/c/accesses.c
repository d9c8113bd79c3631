/* Loads, stores and copies. An access that runs is in bounds, so its position cannot overflow and
 * is written with C's own operators, which is what vectorizers read best. */
#include "emit/c/emitter.h"

#include "ir/limits.h"

static const char *element(Emitter *e, const Memref *memref, const char *pointer,
                           const CTerm *indices) {
    CTerm position = memref->offset;
    for (size_t i = 0; i < memref->rank; i++)
        position = term_plain(e->arena, position, '+',
                              term_plain(e->arena, indices[i], '*', memref->strides[i]));
    return FORMAT(e, "%s[%s]", pointer, unparenthesized(e, position.text));
}

const char *load_element(Emitter *e, const Memref *memref, const CTerm *indices) {
    const char *place = element(e, memref, memref->pointer, indices);
    return e->mixes_types
               ? FORMAT(e, "ploopt_load_%s(&%s)", helper_suffix(e, memref->element), place)
               : place;
}

/* Stores to an array that nothing reads go with it. */
static Variable *store_owner(Emitter *e, const Memref *memref) {
    return memref->array ? memref->array : e->listing.function;
}

static void store_element(Emitter *e, const Memref *memref, const CTerm *indices,
                          const char *value) {
    const char *place = element(e, memref, writable_pointer(e, memref), indices);
    value = unparenthesized(e, value);
    if (e->mixes_types)
        OWNED_LINE(e, store_owner(e, memref), "ploopt_store_%s(&%s, %s);",
                   helper_suffix(e, memref->element), place, value);
    else
        OWNED_LINE(e, store_owner(e, memref), "%s = %s;", place, value);
}

/* The subscripts of an access whose memref is operand `at`. */
static const CTerm *subscripts(Emitter *e, const Op *op, size_t at) {
    size_t rank = operand_memref(e, op, at)->rank;
    ValueList operands = operands_from(e, op, at + 1);
    bool is_affine = op_is(op, OP_AFFINE_LOAD) || op_is(op, OP_AFFINE_STORE);
    CTerm *indices = ARENA_ARRAY(e->arena, CTerm, rank);
    for (size_t i = 0; i < rank; i++)
        indices[i] = is_affine ? affine_term(e, op_attr(op, "map")->map, i, operands)
                               : term_for(e, operands.items[i]);
    return indices;
}

static void emit_load(Emitter *e, const Op *op, size_t at, const Value *result) {
    define(e, result, term_of(load_element(e, operand_memref(e, op, at), subscripts(e, op, at))));
}

/* A loop that holds an atomic update gets no threads, so a plain one does. */
static void emit_update(Emitter *e, const Op *op) {
    Value *old = op_result(op, 0);
    emit_load(e, op, 1, old);
    CTerm next = combine(e, reduction_op(op_attr(op, "kind")->integer), old->type, term_for(e, old),
                         operand_term(e, op, 0));
    store_element(e, operand_memref(e, op, 1), subscripts(e, op, 1), next.text);
}

static void emit_generic_update(Emitter *e, const Op *op) {
    const Block *body = op_body(op);
    emit_load(e, op, 0, body->args[0]);
    emit_ops(e, body);
    store_element(e, operand_memref(e, op, 0), subscripts(e, op, 0),
                  operand_term(e, body->last, 0).text);
    bind_same(e, op_result(op, 0), body->args[0]);
}

static bool is_contiguous(const Type *type, const Memref *memref) {
    double run = 1;
    for (size_t i = memref->rank; type->layout && i-- > 0;) {
        CTerm size = memref->sizes[i], stride = memref->strides[i];
        if (term_is(size, 1))
            continue;
        if (!term_is_constant(stride) || (double)stride.low != run)
            return false;
        run = term_is_constant(size) ? run * (double)size.low : 0.5;
    }
    return true;
}

static const char *first_element(Emitter *e, const char *pointer, CTerm offset) {
    return term_is(offset, 0) ? pointer : FORMAT(e, "&%s[%s]", pointer, offset.text);
}

static void emit_copy(Emitter *e, const Op *op) {
    const Memref *from = operand_memref(e, op, 0), *to = operand_memref(e, op, 1);
    CTerm count = element_count(e, to);
    if (count.high <= 0)
        return;
    /* gcc warns of a memmove whose size it can imagine to be huge. */
    if (term_is_constant(count) && is_contiguous(op_operand(op, 0)->type, from) &&
        is_contiguous(op_operand(op, 1)->type, to)) {
        OWNED_LINE(e, store_owner(e, to), "memmove(%s, %s, sizeof(%s) * %s);",
                   first_element(e, writable_pointer(e, to), to->offset),
                   first_element(e, from->pointer, from->offset), c_type(e, to->element),
                   count.text);
        return;
    }
    CTerm indices[MAX_RANK] = {0};
    size_t scopes[MAX_RANK], depth = 0;
    for (size_t i = 0; i < to->rank; i++) {
        indices[i] = term_integer(e->arena, 0);
        if (term_is(to->sizes[i], 1))
            continue;
        size_t scope = e->listing.scope.count;
        const char *name = declare_named(e, FORMAT(e, "i%zu", i))->name;
        LINE(e, "for (int64_t %s = 0; %s < %s; %s++) {", name, name, to->sizes[i].text, name);
        enter_scope(e);
        scopes[depth++] = scope;
        indices[i] = term_of(name);
    }
    store_element(e, to, indices, load_element(e, from, indices));
    while (depth > 0)
        leave_scope(e, scopes[--depth], "}");
}

bool emit_access(Emitter *e, const Op *op) {
    switch (op_kind(op)) {
    case OP_MEMREF_LOAD:
    case OP_AFFINE_LOAD:
        emit_load(e, op, 0, op_result(op, 0));
        return true;
    case OP_MEMREF_STORE:
    case OP_AFFINE_STORE:
        store_element(e, operand_memref(e, op, 1), subscripts(e, op, 1),
                      operand_term(e, op, 0).text);
        return true;
    case OP_MEMREF_ATOMIC_RMW:
        emit_update(e, op);
        return true;
    case OP_MEMREF_GENERIC_ATOMIC_RMW:
        emit_generic_update(e, op);
        return true;
    case OP_MEMREF_COPY:
        emit_copy(e, op);
        return true;
    default:
        return op_is(op, OP_MEMREF_PREFETCH) || op_is(op, OP_AFFINE_PREFETCH);
    }
}
