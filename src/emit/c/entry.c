#include "emit/c/entry.h"

#include "emit/c/memory.h"

Entry *entry_create(Emitter *e, const Type *type, PartsOf *parts) {
    Entry *entry = ARENA_NEW(e->arena, Entry);
    *entry = (Entry){.type = type,
                     .arguments = ARENA_ARRAY(e->arena, PartVec, type->inputs.count),
                     .results = ARENA_ARRAY(e->arena, PartVec, type->results.count)};
    for (size_t i = 0; i < type->inputs.count; i++) {
        entry->arguments[i] = parts(e, type->inputs.items[i]);
        CType *first = &entry->arguments[i].items[0].type;
        first->is_const = first->is_restrict = type->inputs.items[i]->kind == TYPE_TENSOR;
    }
    for (size_t i = 0; i < type->results.count; i++) {
        entry->results[i] = parts(e, type->results.items[i]);
        entry->results[i].items[0].type.is_restrict = has_destination(type->results.items[i]);
    }
    return entry;
}

ValueList stand_ins(Emitter *e, TypeList types, const char *name) {
    ValueVec values = {0};
    for (size_t i = 0; i < types.count; i++) {
        const char *numbered = types.count > 1 ? FORMAT(e, "%s%zu", name, i) : name;
        Value value = {.type = types.items[i], .name = context_name(e->cx, text_of(numbered))};
        VEC_PUSH(e->arena, &values, arena_copy(e->arena, &value, sizeof value));
    }
    return LIST_OF(values);
}

/* The position of the result that the C function returns, or the number of results. */
static size_t returned_result(const Entry *entry) {
    TypeList types = entry->type->results;
    size_t last = 0, parts = 0;
    for (size_t i = 0; i < types.count; i++) {
        if (!has_destination(types.items[i])) {
            parts += entry->results[i].count;
            last = i;
        }
    }
    return parts == 1 ? last : types.count;
}

static CType result_parameter_type(const Entry *entry, size_t result, size_t part) {
    CType type = entry->results[result].items[part].type;
    type.stars += !has_destination(entry->type->results.items[result]);
    return type;
}

static CTerm signature(Emitter *e, const Entry *entry, CTerm name, CTermVec parameters) {
    size_t returned = returned_result(entry);
    CType type = returned < entry->type->results.count ? entry->results[returned].items[0].type
                                                       : (CType){.name = "void"};
    return PATTERN(e, "$($)", declaration(e, type, name),
                   parameters.count ? join(e, parameters, ", ") : term_word("void"));
}

static void add_nameless(Emitter *e, CTermVec *parameters, CType type) {
    type.is_restrict = false;
    VEC_PUSH(e->arena, parameters, declaration(e, type, (CTerm){0}));
}

CTerm nameless_signature(Emitter *e, const Entry *entry, CTerm name) {
    CTermVec parameters = {0};
    for (size_t i = 0; i < entry->type->inputs.count; i++)
        for (size_t j = 0; j < entry->arguments[i].count; j++)
            add_nameless(e, &parameters, entry->arguments[i].items[j].type);
    for (size_t i = 0, returned = returned_result(entry); i < entry->type->results.count; i++)
        for (size_t j = 0; i != returned && j < entry->results[i].count; j++)
            add_nameless(e, &parameters, result_parameter_type(entry, i, j));
    if (entry->takes_workspace)
        add_nameless(e, &parameters, (CType){"void", .stars = 1});
    return signature(e, entry, name, parameters);
}

const char *function_pointer_type(Emitter *e, const Type *type) {
    Variable *name = map_get(&e->function_types, type);
    if (!name) {
        name = listing_declare_for_good(&e->listing,
                                        FORMAT(e, "ploopt_function%zu", e->function_types.count));
        map_put(&e->function_types, type, name);
        CTerm declarator = nameless_signature(e, entry_create(e, type, public_parts_of),
                                              PATTERN(e, "(*$)", term_variable(name)));
        listing_add(&e->listing, SECTION_TYPES, name, PATTERN(e, "typedef $;", declarator));
    }
    return name->name;
}

static CTerm add_parameter(Emitter *e, Parameters *all, CTermVec *declarations, CType type,
                           Variable *variable) {
    variable->type = type;
    VEC_PUSH(e->arena, &all->variables, variable);
    VEC_PUSH(e->arena, declarations, declaration(e, type, term_variable(variable)));
    return term_variable(variable);
}

Parameters declare_parameters(Emitter *e, const Entry *entry, ValueList arguments) {
    ValueList results = stand_ins(e, entry->type->results, "result");
    Parameters all = {.arguments = ARENA_ARRAY(e->arena, CTerm *, arguments.count),
                      .result_pointers = ARENA_ARRAY(e->arena, CTerm *, results.count)};
    CTermVec declarations = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        PartVec parts = entry->arguments[i];
        all.arguments[i] = ARENA_ARRAY(e->arena, CTerm, parts.count);
        for (size_t j = 0; j < parts.count; j++)
            all.arguments[i][j] =
                add_parameter(e, &all, &declarations, parts.items[j].type,
                              declare_for(e, arguments.items[i], parts.items[j].suffix));
    }
    for (size_t i = 0, returned = returned_result(entry); i < results.count; i++) {
        PartVec parts = entry->results[i];
        all.result_pointers[i] = i == returned ? NULL : ARENA_ARRAY(e->arena, CTerm, parts.count);
        for (size_t j = 0; i != returned && j < parts.count; j++)
            all.result_pointers[i][j] =
                add_parameter(e, &all, &declarations, result_parameter_type(entry, i, j),
                              declare_for(e, results.items[i], parts.items[j].suffix));
    }
    if (entry->takes_workspace)
        all.workspace = add_parameter(e, &all, &declarations, (CType){"void", .stars = 1},
                                      declare_named(e, "workspace"));
    all.signature = signature(e, entry, term_word(entry->name->name), declarations);
    return all;
}

size_t begin_function(Emitter *e, const Entry *entry, ValueList arguments) {
    Variable *self = e->listing.function = entry->name;
    CTerm storage = term_word(entry->is_static ? "static " : "");
    if (!entry->is_static)
        listing_export(&e->listing, self);
    listing_add(
        &e->listing, SECTION_PROTOTYPES, self,
        PATTERN(e, "$$$;",
                entry->is_outlined ? PATTERN(e, "$ ", term_word("PLOOPT_NOINLINE")) : term_word(""),
                storage, nameless_signature(e, entry, term_variable(self))));
    size_t scope = e->listing.scope.count;
    Parameters all = declare_parameters(e, entry, arguments);
    listing_add_declaration(&e->listing, NULL, PATTERN(e, "\n$$ {", storage, all.signature));
    enter_scope(e);
    for (size_t i = 0; i < all.variables.count; i++)
        listing_add_declaration(&e->listing, all.variables.items[i],
                                PATTERN(e, "(void)$;", term_variable(all.variables.items[i])));
    for (size_t i = 0; i < arguments.count; i++)
        bind_parts(e, arguments.items[i], entry->arguments[i], all.arguments[i]);
    e->entry = entry;
    e->result_pointers = all.result_pointers;
    e->workspace = all.workspace;
    e->frame = NULL;
    return scope;
}

void write_results(Emitter *e, ValueList results) {
    const Entry *entry = e->entry;
    size_t returned = returned_result(entry);
    for (size_t i = 0; i < results.count; i++) {
        bool is_stored = i != returned && !has_destination(results.items[i]->type);
        for (size_t j = 0; is_stored && j < entry->results[i].count; j++)
            LINE(e, "*$ = $;", e->result_pointers[i][j],
                 part_term(e, results.items[i], entry->results[i].items[j]));
    }
    if (returned < results.count)
        LINE(e, "return $;",
             part_term(e, results.items[returned], entry->results[returned].items[0]));
}

static bool is_placed_as_result(const Op *op, size_t position) {
    BufferLocation location = buffer_location(op);
    return location.kind == PLACE_RESULT && location.position == (int64_t)position;
}

/* A tensor that was not computed in its final place is copied there. Returns what to hand over. */
static Value *deliver(Emitter *e, Value *tensor, size_t position) {
    const Op *origin = tensor_origin(tensor);
    bool owns_heap = origin && is_placed_as_result(value_op(tensor), position);
    if (origin &&
        (owns_heap ? !has_destination(tensor->type) : is_placed_as_result(origin, position)))
        return tensor;
    const Memref *source = memref_for(e, tensor);
    Value *copy = stand_ins(e, (TypeList){&tensor->type, 1}, "copy").items[0];
    if (has_destination(tensor->type))
        bind_parts(e, copy, e->entry->results[position], e->result_pointers[position]);
    else
        allocate_shaped_as(e, copy, source, false);
    copy_buffer(e, source, memref_for(e, copy));
    if (owns_heap)
        LINE(e, "free($);", allocated_pointer(e, source));
    return copy;
}

void write_return(Emitter *e, ValueList results, bool more_follows) {
    ValueVec delivered = {0};
    for (size_t i = 0; i < results.count; i++) {
        Value *result = results.items[i];
        VEC_PUSH(e->arena, &delivered,
                 result->type->kind == TYPE_TENSOR ? deliver(e, result, i) : result);
    }
    free_frame(e, NULL);
    write_results(e, LIST_OF(delivered));
    if (more_follows && returned_result(e->entry) == results.count)
        plain_line(e, "return;");
}

CTerm workspace_size(Emitter *e, Workspace workspace, CTerm threads) {
    if (workspace_is_empty(workspace))
        return number(e, 0);
    CTerm shared = number(e, workspace.shared + BUFFER_ALIGNMENT);
    if (!workspace.per_thread)
        return shared;
    return infix(e, shared, "+",
                 infix(e, cast(e, "size_t", threads), "*", number(e, workspace.per_thread)));
}

/* Declares the variables that the callee stores a result in, and adds their addresses. */
static CTerm *add_result_variables(Emitter *e, const Value *result, PartVec parts,
                                   CTermVec *terms) {
    CTerm *names = ARENA_ARRAY(e->arena, CTerm, parts.count);
    for (size_t i = 0; i < parts.count; i++) {
        names[i] = term_variable(declare_part(e, result, parts.items[i], (CTerm){0}));
        VEC_PUSH(e->arena, terms, prefix(e, "&", names[i]));
    }
    return names;
}

void write_call(Emitter *e, const Entry *entry, CTerm callee, ValueList arguments,
                ValueList results, CTerm workspace) {
    CTermVec terms = {0};
    for (size_t i = 0; i < arguments.count; i++)
        for (size_t j = 0; j < entry->arguments[i].count; j++)
            VEC_PUSH(e->arena, &terms,
                     part_term(e, arguments.items[i], entry->arguments[i].items[j]));
    size_t returned = returned_result(entry);
    CTerm **names = ARENA_ARRAY(e->arena, CTerm *, results.count);
    for (size_t i = 0; i < results.count; i++)
        if (has_destination(results.items[i]->type))
            VEC_PUSH(e->arena, &terms, memref_for(e, results.items[i])->pointer);
        else if (i != returned)
            names[i] = add_result_variables(e, results.items[i], entry->results[i], &terms);

    bool allocates =
        entry->takes_workspace && is_missing(workspace) && !workspace_is_empty(entry->workspace);
    if (allocates)
        workspace =
            initialize(e, declare_named(e, "workspace"), (CType){"void", .stars = 1},
                       CALL(e, "ploopt_allocate_workspace",
                            workspace_size(e, entry->workspace, term_word("PLOOPT_THREADS"))));
    if (entry->takes_workspace)
        VEC_PUSH(e->arena, &terms, is_missing(workspace) ? term_word("NULL") : workspace);

    CTerm call = call_of(e, callee, terms), value;
    if (returned < results.count) {
        value = initialize(e, declare_for(e, results.items[returned], ""),
                           entry->results[returned].items[0].type, call);
        listing_add_unless(&e->listing, value.variable, PATTERN(e, "(void)$;", call));
        names[returned] = &value;
    } else {
        LINE(e, "$;", call);
    }
    if (allocates)
        LINE(e, "free($);", workspace);
    for (size_t i = 0; i < results.count; i++)
        if (names[i])
            bind_parts(e, results.items[i], entry->results[i], names[i]);
}
