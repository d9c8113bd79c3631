/* A value crosses a call, a branch or an iteration as a list of C values: a scalar as itself, and
 * a memref or a tensor as its pointer and whatever its type leaves open. */
#include "emit/c/memory.h"

/* No machine has the memory for more, and sums of such sizes cannot overflow. */
#define LARGEST_SIZE (INT64_C(1) << 56)

static void add_index_part(Emitter *e, PartVec *parts, PartKind kind, size_t dimension) {
    const char *suffix = kind == PART_OFFSET ? "_offset"
                         : kind == PART_SIZE ? FORMAT(e, "_size%zu", dimension)
                                             : FORMAT(e, "_stride%zu", dimension);
    VEC_PUSH(e->arena, parts, (Part){kind, dimension, {.name = "int64_t"}, suffix});
}

PartVec public_parts_of(Emitter *e, const Type *type) {
    PartVec parts = {0};
    if (!type_is_buffer(type)) {
        Part part = {PART_VALUE, 0, {.name = c_type(e, type)}, ""};
        if (type->kind == TYPE_VECTOR)
            part = (Part){
                PART_LANES, 0, {.name = FORMAT(e, "ploopt_lanes_%s", helper_suffix(e, type))}, ""};
        VEC_PUSH(e->arena, &parts, part);
        return parts;
    }
    Memref memref = memref_of_type(e, type, (CTerm){0});
    VEC_PUSH(e->arena, &parts, (Part){PART_POINTER, 0, pointer_type(e, type->element), ""});
    if (type->rank == UNRANKED)
        VEC_PUSH(e->arena, &parts, (Part){PART_LAYOUT, 0, {.name = "ploopt_layout"}, "_layout"});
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

PartVec parts_of(Emitter *e, const Type *type) {
    PartVec parts = public_parts_of(e, type);
    if (type->kind == TYPE_VECTOR)
        parts.items[0] = (Part){PART_VALUE, 0, {.name = c_type(e, type)}, ""};
    if (e->tracks_allocations && type_is_memref(type))
        VEC_PUSH(e->arena, &parts, (Part){PART_ALLOCATED, 0, {"void", .stars = 1}, "_allocated"});
    return parts;
}

PartVec unranked_parts_of_mlir(Emitter *e) {
    PartVec parts = {0};
    VEC_PUSH(e->arena, &parts, (Part){PART_RANK, 0, {.name = "int64_t"}, "_rank"});
    VEC_PUSH(e->arena, &parts, (Part){PART_DESCRIPTOR, 0, {"void", .stars = 1}, ""});
    return parts;
}

static CTerm *memref_part(Memref *memref, Part part) {
    switch (part.kind) {
    case PART_SIZE:
        return &memref->sizes[part.dimension];
    case PART_STRIDE:
        return &memref->strides[part.dimension];
    case PART_OFFSET:
        return &memref->offset;
    case PART_LAYOUT:
        return &memref->layout;
    case PART_ALLOCATED:
        return &memref->allocated;
    default:
        return &memref->pointer;
    }
}

CTerm part_term(Emitter *e, const Value *value, Part part) {
    if (part.kind == PART_VALUE)
        return term_for(e, value);
    if (part.kind == PART_LANES)
        return HELPER_CALL(e, "to_lanes", value->type, term_for(e, value));
    Memref memref = *memref_for(e, value);
    if (part.kind == PART_RANK)
        return member(e, memref.layout, "rank");
    if (part.kind == PART_DESCRIPTOR)
        return descriptor_of(e, &memref, false);
    if (part.kind == PART_POINTER && !part.type.is_const)
        return writable_pointer(e, &memref);
    return part.kind == PART_ALLOCATED ? allocated_pointer(e, &memref)
                                       : *memref_part(&memref, part);
}

CTermVec part_terms(Emitter *e, ValueList values) {
    CTermVec terms = {0};
    for (size_t i = 0; i < values.count; i++) {
        PartVec parts = parts_of(e, values.items[i]->type);
        for (size_t j = 0; j < parts.count; j++)
            VEC_PUSH(e->arena, &terms, part_term(e, values.items[i], parts.items[j]));
    }
    return terms;
}

void bind_parts(Emitter *e, const Value *value, PartVec parts, const CTerm *terms) {
    if (parts.items[0].kind == PART_LANES) {
        define(e, value, HELPER_CALL(e, "load", value->type, member(e, terms[0], "lanes")));
        return;
    }
    if (!type_is_buffer(value->type)) {
        bind_term(e, value, terms[0]);
        return;
    }
    Memref memref = memref_of_type(e, value->type, terms[0]);
    memref.is_constant = parts.items[0].type.is_const;
    for (size_t i = 1; i < parts.count; i++)
        *memref_part(&memref, parts.items[i]) =
            parts.items[i].kind == PART_SIZE ? term_within(terms[i], 0, LARGEST_SIZE) : terms[i];
    bind_memref(e, value, memref);
}

/* A stride that follows from sizes that get assigned cannot be worked out once and for all. */
static void derive_strides_at_uses(Emitter *e, const Value *value) {
    if (!type_is_buffer(value->type) || value->type->layout)
        return;
    const Memref *memref = memref_for(e, value);
    for (size_t i = memref->rank; i-- > 1;)
        if (!term_is_constant(memref->strides[i - 1]))
            memref->strides[i - 1] = wrapping(e, memref->sizes[i], '*', memref->strides[i]);
}

Variable *declare_part(Emitter *e, const Value *value, Part part, CTerm init) {
    bool is_struct = part.kind == PART_LAYOUT || value->type->kind == TYPE_VECTOR;
    Variable *variable = declare_for(e, value, part.suffix);
    initialize(e, variable, part.type,
               is_missing(init) ? term_word(is_struct ? "{0}" : "0") : init);
    return variable;
}

VariableVec declare_variables(Emitter *e, ValueList values, const CTerm *inits) {
    VariableVec variables = {0};
    for (size_t i = 0; i < values.count; i++) {
        PartVec parts = parts_of(e, values.items[i]->type);
        CTerm *names = ARENA_ARRAY(e->arena, CTerm, parts.count);
        for (size_t j = 0; j < parts.count; j++) {
            Variable *variable = declare_part(e, values.items[i], parts.items[j],
                                              inits ? inits[variables.count] : (CTerm){0});
            VEC_PUSH(e->arena, &variables, variable);
            names[j] = term_variable(variable);
        }
        bind_parts(e, values.items[i], parts, names);
        derive_strides_at_uses(e, values.items[i]);
    }
    return variables;
}

void assign_variables(Emitter *e, VariableVec variables, ValueList values) {
    CTermVec terms = part_terms(e, values);
    Map assigned = {.arena = e->arena};
    size_t at = 0;
    assert(terms.count == variables.count);
    for (size_t i = 0; terms.count && i < values.count; i++) {
        PartVec parts = parts_of(e, values.items[i]->type);
        for (size_t j = 0; j < parts.count; j++, at++) {
            CTerm *term = &terms.items[at];
            if (term_mentions_any(*term, &assigned)) {
                Variable *saved = declare_named(e, FORMAT(e, "next_%s", variables.items[at]->name));
                *term = initialize(e, saved, parts.items[j].type, *term);
            }
            map_put(&assigned, variables.items[at], term);
        }
    }
    for (size_t i = 0; i < terms.count; i++)
        if (terms.items[i].variable != variables.items[i])
            OWNED_LINE(e, variables.items[i], "$ = $;", term_variable(variables.items[i]),
                       terms.items[i]);
}
