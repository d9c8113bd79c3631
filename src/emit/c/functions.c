/* Functions and calls: which entries a function gets, and which one a call takes. */
#include "emit/c/entry.h"
#include "emit/c/memory.h"

bool symbol_is_external(const Op *symbol) {
    return op_is(symbol, OP_FUNC_FUNC) ? !op_body(symbol) : !op_attr(symbol, "initial_value");
}

static bool is_static(const Op *function) {
    return symbol_is_external(function) ? has_c_interface(function) : symbol_is_private(function);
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
    bool is_imported = symbol_is_external(symbol) && !(is_function && has_c_interface(symbol));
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

/* A callee whose effects are not known may reach a buffer by another way. */
static bool arguments_are_apart(Emitter *e, const Op *function) {
    if (!op_body(function) || facts_arguments_may_overlap(e->facts, function))
        return false;
    for (const Op *op = function; op; op = walk_next(function, op))
        if (op_is(op, OP_FUNC_CALL_INDIRECT) ||
            (op_is(op, OP_FUNC_CALL) && !facts_call_effects(e->facts, op)))
            return false;
    return true;
}

/* Whether only its pointer is used. Nobody has to state the layout of such an unranked memref. */
static bool is_only_reinterpreted(const Value *argument) {
    for (const Use *use = argument->uses; use; use = use->next)
        if (!op_is(use->user, OP_MEMREF_REINTERPRET_CAST))
            return false;
    return argument->uses != NULL;
}

static void drop_layout(PartVec *parts) { parts->items[1] = parts->items[--parts->count]; }

/* `aliases` is NULL unless the arguments are apart. */
static Entry *entry_of(Emitter *e, const Op *function, Aliases *aliases, PartsOf *parts) {
    Entry *entry = entry_create(e, function_type(function), parts);
    entry->is_static = is_static(function);
    entry->workspace = op_body(function) ? workspace_of(function) : (Workspace){0};
    bool is_imported =
        !op_body(function) && !has_c_interface(function) && !map_get(&e->pointed_to, function);
    for (size_t i = 0; is_imported && i < entry->type->inputs.count; i++)
        if (type_is_buffer(entry->type->inputs.items[i]) &&
            entry->type->inputs.items[i]->rank == UNRANKED)
            entry->arguments[i] = unranked_parts_of_mlir(e);
    for (size_t i = 0; op_body(function) && i < entry->type->inputs.count; i++) {
        Value *argument = op_body(function)->args[i];
        if (!type_is_memref(argument->type))
            continue;
        const Storage *storage = aliases ? aliases_storage(aliases, argument) : NULL;
        entry->arguments[i].items[0].type.is_restrict =
            storage && !storage->has_global && !map_get(&e->shared_arguments, argument);
        if (argument->type->rank == UNRANKED && is_only_reinterpreted(argument) &&
            !map_get(&e->pointed_to, function))
            drop_layout(&entry->arguments[i]);
    }
    return entry;
}

static bool has_kind(const Type *function, TypeKind kind) {
    for (size_t i = 0; i < function->inputs.count; i++)
        if (function->inputs.items[i]->kind == kind)
            return true;
    for (size_t i = 0; i < function->results.count; i++)
        if (function->results.items[i]->kind == kind)
            return true;
    return false;
}

static Variable *declare_beside(Emitter *e, const Variable *name, const char *suffix) {
    return listing_declare(&e->listing, FORMAT(e, "%s_%s", name->name, suffix));
}

/* An entry that is only called by name, and from this file. What to free is mostly the pointer
 * itself, which `restrict` would deny. */
static Entry *internal_entry(Emitter *e, const Op *op, Aliases *aliases, Variable *name) {
    Entry *entry = entry_of(e, op, e->tracks_allocations ? NULL : aliases, parts_of);
    entry->name = name;
    entry->is_static = true;
    entry->takes_workspace = !workspace_is_empty(entry->workspace);
    entry->is_outlined = op_attr(op, "no_inline") && op_body(op);
    return entry;
}

static void add_public_entries(Emitter *e, CFunction *function, Aliases *aliases, Variable *name) {
    const Op *op = function->op;
    const Type *type = function_type(op);
    function->body = function->plain = entry_of(e, op, aliases, public_parts_of);
    function->plain->name = name;
    if (!workspace_is_empty(function->plain->workspace) ||
        (op_body(op) && !is_static(op) && has_kind(type, TYPE_TENSOR))) {
        function->body = function->with_workspace = entry_of(e, op, aliases, public_parts_of);
        function->body->name = declare_beside(e, name, "with_workspace");
        function->body->takes_workspace = true;
        function->workspace_size = is_static(op) ? NULL : declare_beside(e, name, "workspace_size");
    }
    if (e->tracks_allocations && has_kind(type, TYPE_MEMREF) &&
        (op_body(op) || has_c_interface(op)))
        function->body = internal_entry(e, op, aliases, declare_beside(e, name, "body"));
}

void declare_entries(Emitter *e, const Op *op) {
    Variable *name = map_get(&e->symbol_names, op);
    e->op = op;
    if (has_kind(function_type(op), TYPE_VECTOR) && has_c_interface(op))
        emit_fail(e, "a vector has no C form in the signature of a '_mlir_ciface_' wrapper");
    Aliases *aliases = arguments_are_apart(e, op) ? aliases_compute(e->facts, e->arena, op) : NULL;
    CFunction *function = ARENA_NEW(e->arena, CFunction);
    map_put(&e->functions, op, function);
    function->op = op;
    if (is_static(op) && !map_get(&e->pointed_to, op))
        function->body = function->plain = internal_entry(e, op, aliases, name);
    else
        add_public_entries(e, function, aliases, name);
}

static void define_forwarder(Emitter *e, const CFunction *function, const Entry *entry) {
    const Block *block = op_body(function->op);
    ValueList arguments = block ? arguments_of(block, 0) : stand_ins(e, entry->type->inputs, "arg");
    ValueList results = stand_ins(e, entry->type->results, "value");
    size_t scope = begin_function(e, entry, arguments);
    for (size_t i = 0; i < results.count; i++)
        if (has_destination(results.items[i]->type))
            bind_parts(e, results.items[i], entry->results[i], e->result_pointers[i]);
    write_call(e, function->body, term_variable(function->body->name), arguments, results,
               e->workspace);
    write_results(e, results);
    leave_scope(e, scope, "}");
}

static void define_workspace_size(Emitter *e, const CFunction *function) {
    Variable *self = e->listing.function = function->workspace_size;
    listing_export(&e->listing, self);
    listing_add(&e->listing, SECTION_PROTOTYPES, self,
                PATTERN(e, "size_t $(void);", term_variable(self)));
    LINE(e, "\nsize_t $(void) { return $; }", term_variable(self),
         workspace_size(e, function->body->workspace, term_word("PLOOPT_THREADS")));
}

void emit_function(Emitter *e, const CFunction *function) {
    const Op *op = e->op = function->op;
    Variable *name = function->plain->name;
    e->label_count = 0;
    if (op_body(op)) {
        size_t scope = begin_function(e, function->body, arguments_of(op_body(op), 0));
        emit_region(e, op_region(op, 0), (VariableVec){0});
        leave_scope(e, scope, "}");
    } else if (!has_c_interface(op) &&
               name_claim(&e->names, text_of(name->name)) < NAME_IN_HEADER) {
        listing_add(&e->listing, SECTION_PROTOTYPES, name,
                    PATTERN(e, "$;", nameless_signature(e, function->plain, term_variable(name))));
    }
    e->op = op;
    if (function->with_workspace && function->with_workspace != function->body)
        define_forwarder(e, function, function->with_workspace);
    if (function->plain != function->body)
        define_forwarder(e, function, function->plain);
    if (function->workspace_size)
        define_workspace_size(e, function);
    if (has_c_interface(op))
        emit_c_interface(e, function);
}

static const CFunction *referenced_function(Emitter *e, const Op *user, const char *attribute) {
    const Attr *reference = op_attr(user, attribute);
    const CFunction *function = map_get(&e->functions, symbols_find(&e->symbols, user, reference));
    if (!function)
        emit_fail(e, "'@%s' has no C form", reference->text.chars);
    return function;
}

CTerm function_address(Emitter *e, const Op *constant) {
    return term_variable(referenced_function(e, constant, "value")->plain->name);
}

/* A tensor that a call returns and no op frees dies with the current frame. */
static void move_to_frame(Emitter *e, const Value *tensor) {
    const Memref *returned = memref_for(e, tensor);
    copy_buffer(e, returned, allocate_shaped_as(e, tensor, returned, true));
    LINE(e, "free($);", returned->pointer);
}

void emit_call(Emitter *e, const Op *op) {
    bool is_indirect = op_is(op, OP_FUNC_CALL_INDIRECT);
    const Entry *entry = is_indirect ? entry_create(e, op_operand(op, 0)->type, public_parts_of)
                                     : referenced_function(e, op, "callee")->body;
    ValueList results = results_of(e, op);
    for (size_t i = 0; i < results.count; i++)
        if (has_destination(results.items[i]->type))
            allocate_shaped_as(e, results.items[i], NULL, !tensor_is_freed(results.items[i]));
    BufferLocation location = buffer_location(op);
    write_call(e, entry, is_indirect ? operand_term(e, op, 0) : term_variable(entry->name),
               operands_from(e, op, is_indirect), results,
               location.kind == PLACE_WORKSPACE ? workspace_address(e, number(e, location.position))
                                                : (CTerm){0});
    for (size_t i = 0; i < results.count; i++)
        if (results.items[i]->type->kind == TYPE_TENSOR &&
            !has_destination(results.items[i]->type) && !tensor_is_freed(results.items[i]))
            move_to_frame(e, results.items[i]);
}
