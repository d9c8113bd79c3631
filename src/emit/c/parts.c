/* A value crosses a call, a branch or an iteration as a list of C values: a scalar as itself, and
 * a memref as its pointer and whatever its type leaves open. */
#include "emit/c/emitter.h"

/* No machine has the memory for more, and sums of such sizes cannot overflow. */
#define LARGEST_SIZE (INT64_C(1) << 56)

static void add_index_part(Emitter *e, PartVec *parts, PartKind kind, size_t dimension) {
    const char *suffix = kind == PART_OFFSET ? "_offset"
                         : kind == PART_SIZE ? FORMAT(e, "_size%zu", dimension)
                                             : FORMAT(e, "_stride%zu", dimension);
    VEC_PUSH(e->arena, parts, (Part){kind, dimension, "int64_t", suffix});
}

PartVec parts_of(Emitter *e, const Type *type) {
    PartVec parts = {0};
    if (!type_is_memref(type)) {
        VEC_PUSH(e->arena, &parts, (Part){PART_SCALAR, 0, c_type(e, type), ""});
        return parts;
    }
    Memref memref = memref_of_type(e, type, "");
    const char *pointer = FORMAT(e, "%s *", c_type(e, type->element));
    VEC_PUSH(e->arena, &parts, (Part){PART_POINTER, 0, pointer, ""});
    if (!term_is_constant(memref.offset))
        add_index_part(e, &parts, PART_OFFSET, 0);
    for (size_t i = 0; i < memref.rank; i++)
        if (!term_is_constant(memref.sizes[i]))
            add_index_part(e, &parts, PART_SIZE, i);
    for (size_t i = 0; type->layout && i < memref.rank; i++)
        if (!term_is_constant(memref.strides[i]))
            add_index_part(e, &parts, PART_STRIDE, i);
    return parts;
}

static CTerm *index_part(Memref *memref, Part part) {
    if (part.kind == PART_OFFSET)
        return &memref->offset;
    return (part.kind == PART_SIZE ? memref->sizes : memref->strides) + part.dimension;
}

void add_part_terms(Emitter *e, const Value *value, CTermVec *terms) {
    PartVec parts = parts_of(e, value->type);
    if (!type_is_memref(value->type)) {
        VEC_PUSH(e->arena, terms, term_for(e, value));
        return;
    }
    Memref *memref = &meaning_of(e, value)->memref;
    VEC_PUSH(e->arena, terms, term_of(writable_pointer(e, memref)));
    for (size_t i = 1; i < parts.count; i++)
        VEC_PUSH(e->arena, terms, *index_part(memref, parts.items[i]));
}

CTermVec part_terms(Emitter *e, ValueList values) {
    CTermVec terms = {0};
    for (size_t i = 0; i < values.count; i++)
        add_part_terms(e, values.items[i], &terms);
    return terms;
}

void bind_parts(Emitter *e, const Value *value, const CTerm *terms) {
    if (!type_is_memref(value->type)) {
        bind_term(e, value, terms[0]);
        return;
    }
    PartVec parts = parts_of(e, value->type);
    Memref memref = memref_of_type(e, value->type, terms[0].text);
    for (size_t i = 1; i < parts.count; i++) {
        bool is_size = parts.items[i].kind == PART_SIZE;
        *index_part(&memref, parts.items[i]) =
            is_size ? (CTerm){terms[i].text, terms[i].binding, 0, LARGEST_SIZE} : terms[i];
    }
    bind_memref(e, value, memref);
}

/* A stride that follows from sizes that get assigned cannot be worked out once and for all. */
static void derive_strides_at_uses(Emitter *e, const Value *value) {
    if (!type_is_memref(value->type) || value->type->layout)
        return;
    const Memref *memref = &meaning_of(e, value)->memref;
    for (size_t i = memref->rank; i-- > 1;)
        if (!term_is_constant(memref->strides[i - 1]))
            memref->strides[i - 1] = parenthesized(
                e, term_wrapping(e->arena, memref->sizes[i], '*', memref->strides[i], 64));
}

VariableVec declare_variables(Emitter *e, ValueList values, const CTerm *inits) {
    VariableVec variables = {0};
    for (size_t i = 0; i < values.count; i++) {
        PartVec parts = parts_of(e, values.items[i]->type);
        CTerm *names = ARENA_ARRAY(e->arena, CTerm, parts.count);
        for (size_t j = 0; j < parts.count; j++) {
            Variable *variable = declare_for(e, values.items[i], parts.items[j].suffix);
            OWNED_LINE(e, variable, "%s = %s;", declaration(e, parts.items[j].type, variable->name),
                       inits ? inits[variables.count].text : "0");
            VEC_PUSH(e->arena, &variables, variable);
            names[j] = term_of(variable->name);
        }
        bind_parts(e, values.items[i], names);
        derive_strides_at_uses(e, values.items[i]);
    }
    return variables;
}

/* Whether the text holds the name of a variable that is marked in `assigned`. */
static bool mentions_any(Emitter *e, const char *text, const Map *assigned) {
    while (*text) {
        int length = 0;
        while (is_identifier_char(text[length]))
            length++;
        Variable *variable = listing_find(&e->listing, FORMAT(e, "%.*s", length, text));
        if (variable && map_get(assigned, variable))
            return true;
        text += length ? length : 1;
    }
    return false;
}

void assign_variables(Emitter *e, VariableVec variables, ValueList values) {
    CTermVec terms = part_terms(e, values);
    Map assigned = {.arena = e->arena};
    size_t at = 0;
    assert(terms.count == variables.count);
    for (size_t i = 0; i < values.count; i++) {
        PartVec parts = parts_of(e, values.items[i]->type);
        for (size_t j = 0; j < parts.count; j++, at++) {
            CTerm *term = &terms.items[at];
            if (mentions_any(e, term->text, &assigned)) {
                Variable *saved = declare_named(e, FORMAT(e, "next_%s", variables.items[at]->name));
                OWNED_LINE(e, saved, "%s = %s;", declaration(e, parts.items[j].type, saved->name),
                           term->text);
                *term = term_of(saved->name);
            }
            map_put(&assigned, variables.items[at], term);
        }
    }
    for (size_t i = 0; i < terms.count; i++)
        if (strcmp(variables.items[i]->name, terms.items[i].text) != 0)
            OWNED_LINE(e, variables.items[i], "%s = %s;", variables.items[i]->name,
                       unparenthesized(e, terms.items[i].text));
}

ValueList results_of(Emitter *e, const Op *op) {
    Value **results = ARENA_ARRAY(e->arena, Value *, op->result_count);
    for (size_t i = 0; i < op->result_count; i++)
        results[i] = op_result(op, i);
    return (ValueList){results, op->result_count};
}
