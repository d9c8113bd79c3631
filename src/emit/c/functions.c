/* Functions and calls. A function returns its result if that is one C value, and otherwise stores
 * all its results through pointers that follow its parameters. */
#include "emit/c/emitter.h"

bool symbol_is_external(const Op *symbol) {
    return op_is(symbol, OP_FUNC_FUNC) ? !op_body(symbol) : !op_attr(symbol, "initial_value");
}

static bool has_interface(const Op *function) {
    return op_attr(function, "llvm.emit_c_interface") != NULL;
}

static bool is_static(const Op *function) {
    return symbol_is_external(function) ? has_interface(function) : symbol_is_private(function);
}

static bool is_main_of_c(const Op *symbol) {
    if (!op_is(symbol, OP_FUNC_FUNC) || !text_is(symbol_name(symbol), "main") || is_static(symbol))
        return false;
    const Type *type = function_type(symbol);
    return type->inputs.count == 0 && type->results.count == 1 &&
           text_is(type->results.items[0]->text, "i32");
}

void declare_symbol(Emitter *e, const Op *symbol) {
    Text name = symbol_name(symbol);
    bool is_function = op_is(symbol, OP_FUNC_FUNC);
    bool is_imported = symbol_is_external(symbol) && !(is_function && has_interface(symbol));
    const char *wish = name_make_safe(&e->names, name, NAME_FREE);
    if (is_imported || is_main_of_c(symbol)) {
        e->op = symbol;
        if (!name_can_be_linked(&e->names, name))
            emit_fail(e, "the external name '%.*s' has no C form", TEXT_ARGS(name));
        wish = name.chars;
    }
    Variable *variable = is_imported ? listing_find(&e->listing, wish) : NULL;
    map_put(&e->symbol_names, symbol, variable ? variable : listing_declare(&e->listing, wish));
}

const char *referenced_name(Emitter *e, const Op *user, const Attr *reference) {
    const Variable *variable =
        map_get(&e->symbol_names, symbols_find(&e->symbols, user, reference));
    if (!variable)
        emit_fail(e, "'@%s' has no C form", reference->text.chars);
    return variable->name;
}

static PartVec parts_of_all(Emitter *e, TypeList types) {
    PartVec all = {0};
    for (size_t i = 0; i < types.count; i++) {
        PartVec parts = parts_of(e, types.items[i]);
        for (size_t j = 0; j < parts.count; j++)
            VEC_PUSH(e->arena, &all, parts.items[j]);
    }
    return all;
}

static const char *signature(Emitter *e, const Type *type, const char *name, CTermVec parameters) {
    PartVec results = parts_of_all(e, type->results);
    return FORMAT(e, "%s(%s)",
                  declaration(e, results.count == 1 ? results.items[0].type : "void", name),
                  parameters.count ? join(e, parameters, ", ") : "void");
}

static const char *nameless_signature(Emitter *e, const Type *type, const char *name) {
    PartVec inputs = parts_of_all(e, type->inputs), results = parts_of_all(e, type->results);
    CTermVec parameters = {0};
    for (size_t i = 0; i < inputs.count; i++)
        VEC_PUSH(e->arena, &parameters, term_of(inputs.items[i].type));
    for (size_t i = 0; results.count > 1 && i < results.count; i++)
        VEC_PUSH(e->arena, &parameters, term_of(declaration(e, results.items[i].type, "*")));
    return signature(e, type, name, parameters);
}

const char *function_pointer_type(Emitter *e, const Type *type) {
    Variable *name = map_get(&e->function_types, type);
    if (!name) {
        name = listing_declare_for_good(&e->listing,
                                        FORMAT(e, "ploopt_function%zu", e->function_types.count));
        map_put(&e->function_types, type, name);
        const char *text = nameless_signature(e, type, FORMAT(e, "(*%s)", name->name));
        listing_add(&e->listing, SECTION_TYPES, name, FORMAT(e, "typedef %s;", text));
    }
    return name->name;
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

static void note_shared_operands(Emitter *e, Aliases *aliases, const Op *call, const Block *entry) {
    Map receivers = {.arena = e->arena}; /* Storage -> the first argument that gets it */
    for (size_t i = 0; i < call->operand_count; i++) {
        Value *operand = op_operand(call, i), *argument = entry->args[i];
        if (!type_is_memref(operand->type))
            continue;
        const Storage *storage = aliases_storage(aliases, operand);
        Value *other = storage ? map_get(&receivers, storage) : argument;
        if (other) {
            map_put(&e->shared_arguments, other, other);
            map_put(&e->shared_arguments, argument, argument);
        } else {
            map_put(&receivers, storage, argument);
        }
    }
}

/* C lets two `restrict` pointers that are only read be equal, but gcc warns of such a call. */
void note_shared_arguments(Emitter *e, const Op *function) {
    Aliases *aliases = NULL;
    for (const Op *op = function; op; op = walk_next(function, op)) {
        const Op *callee =
            op_is(op, OP_FUNC_CALL) ? symbols_find(&e->symbols, op, op_attr(op, "callee")) : NULL;
        if (!op_is(callee, OP_FUNC_FUNC) || !op_body(callee))
            continue;
        aliases = aliases ? aliases : aliases_compute(e->facts, e->arena, function);
        note_shared_operands(e, aliases, op, op_body(callee));
    }
}

/* A callee that is not known may reach a buffer by another way. */
static bool arguments_are_apart(Emitter *e, const Op *function) {
    if (!op_body(function) || facts_arguments_may_overlap(e->facts, function))
        return false;
    for (const Op *op = function; e->calls_keep_order && op; op = walk_next(function, op))
        if (op_is(op, OP_FUNC_CALL_INDIRECT) ||
            (op_is(op, OP_FUNC_CALL) && !facts_call_effects(e->facts, op)))
            return false;
    return true;
}

typedef struct {
    CTermVec declarations;
    VariableVec variables;
} Parameters;

static const char *add_parameter(Emitter *e, Parameters *all, const Value *value, Part part) {
    Variable *variable = declare_for(e, value, part.suffix);
    VEC_PUSH(e->arena, &all->variables, variable);
    VEC_PUSH(e->arena, &all->declarations, term_of(declaration(e, part.type, variable->name)));
    return variable->name;
}

/* Returns the terms of its parts. */
static const CTerm *add_argument(Emitter *e, Parameters *all, const Value *argument,
                                 bool is_apart) {
    PartVec parts = parts_of(e, argument->type);
    CTerm *terms = ARENA_ARRAY(e->arena, CTerm, parts.count);
    if (is_apart && parts.items[0].kind == PART_POINTER && !map_get(&e->shared_arguments, argument))
        parts.items[0].type = FORMAT(e, "%srestrict", parts.items[0].type);
    for (size_t i = 0; i < parts.count; i++)
        terms[i] = term_of(add_parameter(e, all, argument, parts.items[i]));
    return terms;
}

static void add_results(Emitter *e, Parameters *all, TypeList types) {
    e->result_names.count = 0;
    if (parts_of_all(e, types).count == 1)
        return;
    ValueList results = stand_ins(e, types, "result");
    for (size_t i = 0; i < results.count; i++) {
        PartVec parts = parts_of(e, types.items[i]);
        for (Part *part = parts.items; part < parts.items + parts.count; part++) {
            part->type = declaration(e, part->type, "*");
            VEC_PUSH(e->arena, &e->result_names, add_parameter(e, all, results.items[i], *part));
        }
    }
}

size_t begin_function(Emitter *e, const Op *function, ValueList arguments) {
    const Type *type = function_type(function);
    Variable *self = e->listing.function = map_get(&e->symbol_names, function);
    const char *storage = is_static(function) ? "static " : "";
    listing_add(&e->listing, SECTION_PROTOTYPES, self,
                FORMAT(e, "%s%s;", storage, nameless_signature(e, type, self->name)));
    size_t scope = e->listing.scope.count;
    bool is_apart = arguments_are_apart(e, function);
    Parameters all = {0};
    const CTerm **terms = ARENA_ARRAY(e->arena, const CTerm *, arguments.count);
    for (size_t i = 0; i < arguments.count; i++)
        terms[i] = add_argument(e, &all, arguments.items[i], is_apart);
    add_results(e, &all, type->results);
    listing_add_plain(&e->listing, NULL, "");
    listing_add_plain(
        &e->listing, NULL,
        FORMAT(e, "%s%s {", storage, signature(e, type, self->name, all.declarations)));
    enter_scope(e);
    for (size_t i = 0; i < all.variables.count; i++)
        listing_add_plain(&e->listing, all.variables.items[i],
                          FORMAT(e, "(void)%s;", all.variables.items[i]->name));
    for (size_t i = 0; i < arguments.count; i++)
        bind_parts(e, arguments.items[i], terms[i]);
    return scope;
}

void write_return(Emitter *e, ValueList results) {
    CTermVec terms = part_terms(e, results);
    if (terms.count == 1) {
        LINE(e, "return %s;", terms.items[0].text);
        return;
    }
    for (size_t i = 0; i < terms.count; i++)
        LINE(e, "*%s = %s;", e->result_names.items[i], terms.items[i].text);
    const Region *body = op_region(e->function, 0);
    if (body->first != body->last)
        LINE(e, "return;");
}

static void emit_definition(Emitter *e, const Op *function) {
    place_buffers(e, function);
    size_t scope = begin_function(e, function, arguments_of(op_body(function), 0));
    emit_region(e, op_region(function, 0), (VariableVec){0});
    leave_scope(e, scope, "}");
}

void emit_function(Emitter *e, const Op *function) {
    Variable *self = map_get(&e->symbol_names, function);
    e->op = e->function = function;
    e->analysis = NULL;
    e->label_count = 0;
    if (op_body(function)) {
        emit_definition(e, function);
        if (!is_static(function))
            listing_export(&e->listing, self);
    } else if (!has_interface(function) &&
               name_claim(&e->names, text_of(self->name)) < NAME_IN_HEADER) {
        listing_add(&e->listing, SECTION_PROTOTYPES, self,
                    FORMAT(e, "%s;", nameless_signature(e, function_type(function), self->name)));
    }
    e->op = function;
    if (has_interface(function))
        emit_c_interface(e, function);
}

void write_call(Emitter *e, const char *callee, ValueList arguments, ValueList results) {
    CTermVec terms = part_terms(e, arguments);
    PartVec first = results.count == 1 ? parts_of(e, results.items[0]->type) : (PartVec){0};
    if (first.count != 1) {
        VariableVec variables = declare_variables(e, results, NULL);
        for (size_t i = 0; i < variables.count; i++)
            VEC_PUSH(e->arena, &terms, term_of(FORMAT(e, "&%s", variables.items[i]->name)));
        LINE(e, "%s(%s);", callee, join(e, terms, ", "));
        return;
    }
    const char *call = FORMAT(e, "%s(%s)", callee, join(e, terms, ", "));
    Variable *result = declare_for(e, results.items[0], "");
    OWNED_LINE(e, result, "%s = %s;", declaration(e, first.items[0].type, result->name), call);
    listing_add_unless(&e->listing, result, FORMAT(e, "(void)%s;", call));
    bind_parts(e, results.items[0], (CTerm[]){term_of(result->name)});
}

void emit_call(Emitter *e, const Op *op) {
    bool is_indirect = op_is(op, OP_FUNC_CALL_INDIRECT);
    const char *callee =
        is_indirect ? operand_term(e, op, 0).text : referenced_name(e, op, op_attr(op, "callee"));
    write_call(e, callee, operands_from(e, op, is_indirect), results_of(e, op));
}
